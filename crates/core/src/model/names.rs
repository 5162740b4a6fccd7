//! Interned names: the size of a pointer, `Copy`, and compared without reading the text.
//!
//! An interned name is never freed. A function that stores a name takes `impl Into<Symbol>`. One that
//! only searches for a name takes `impl Lookup<Symbol>`, which interns nothing.

use std::{
    cmp::Ordering,
    collections::HashMap,
    fmt,
    hash::{Hash, Hasher},
    ops::Deref,
    sync::{LazyLock, Mutex, MutexGuard},
};

#[cfg(feature = "bevy")]
use bevy_reflect::{Reflect, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::support::{hash::hash_text, mutex::lock};

struct InternedText {
    text: String,
    /// The first eight bytes of the text, so that most comparisons need not read it.
    prefix: u64,
    hash: u64,
}

/// Each distinct name is stored once, so reloading a table uses no more memory.
#[derive(Clone, Copy)]
struct Interned(&'static InternedText);

impl Interned {
    fn all() -> MutexGuard<'static, HashMap<&'static str, Self>> {
        static ALL: LazyLock<Mutex<HashMap<&'static str, Interned>>> =
            LazyLock::new(Mutex::default);
        lock(&ALL)
    }

    fn new(text: &str) -> Self {
        let mut all = Self::all();
        if let Some(&known) = all.get(text) {
            return known;
        }
        let entry: &'static InternedText = Box::leak(Box::new(InternedText {
            text: text.into(),
            prefix: prefix(text),
            hash: hash_text(text),
        }));
        all.insert(&entry.text, Self(entry));
        Self(entry)
    }
}

/// A name or a path to search for: an `N`, such as an [`ItemId`], or its text.
///
/// A name stays in memory until the program ends, so a search never creates one. It is safe to
/// search for any text that a player types.
///
/// ```
/// # use bevy_loot_core::{ItemId, state::OwnedItems};
/// let owned = OwnedItems::from_iter(["sword"]);
/// assert!(owned.contains("sword") && owned.contains(ItemId::new("sword")));
/// assert!(!owned.contains("no such item"));
/// ```
pub trait Lookup<N>: Into<N> {
    /// Returns the name. If nothing has created it, returns its text as the error.
    fn lookup(&self) -> Result<N, &str>;
}

impl<N: Copy> Lookup<N> for N {
    #[inline]
    fn lookup(&self) -> Result<N, &str> {
        Ok(*self)
    }
}

fn prefix(text: &str) -> u64 {
    let mut bytes = [0; 8];
    for (slot, byte) in bytes.iter_mut().zip(text.bytes()) {
        *slot = byte;
    }
    u64::from_be_bytes(bytes)
}

impl PartialEq for Interned {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Interned {}

impl Hash for Interned {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Interned {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            Ordering::Equal
        } else if self.0.prefix != other.0.prefix {
            self.0.prefix.cmp(&other.0.prefix)
        } else {
            self.0.text.cmp(&other.0.text)
        }
    }
}

impl PartialOrd for Interned {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! lookup_by_text {
    ($name:ident: $($text:ty),*) => {$(
        impl Lookup<$name> for $text {
            fn lookup(&self) -> Result<$name, &str> {
                let text: &str = self;
                Interned::all().get(text).copied().map($name).ok_or(text)
            }
        }
    )*};
}

macro_rules! interned_name {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(
            feature = "bevy",
            derive(Reflect), type_path = "bevy_loot::names",
            reflect(opaque, Clone, Debug, PartialEq, Hash, Serialize, Deserialize)
        )]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String", inline))]
        pub struct $name(Interned);

        impl $name {
            /// Creates a name from its text, which stays in memory until the program ends.
            pub fn new(text: &str) -> Self {
                Self(Interned::new(text))
            }

            /// Returns the name as text.
            pub fn as_str(self) -> &'static str {
                &self.0.0.text
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                self.as_str()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                self.as_str()
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self::new(text)
            }
        }

        impl From<&String> for $name {
            fn from(text: &String) -> Self {
                Self::new(text)
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self::new(&text)
            }
        }

        lookup_by_text!($name: &str, &String, String);

        impl PartialEq<str> for $name {
            fn eq(&self, text: &str) -> bool {
                self.as_str() == text
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, text: &&str) -> bool {
                self.as_str() == *text
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer).map(Self::from)
            }
        }
    };
}

interned_name! {
    /// The id of an item. It can be compared with text: `drop.item == "gold"`.
    ItemId
}

interned_name! {
    /// A rarity, such as `"legendary"`.
    Rarity
}

interned_name! {
    /// Identifies a table in random streams and saves: its `id`, or its path if it has none.
    TableId
}

interned_name! {
    /// The name of a fact, pity counter, stock pool, prop or named table.
    #[doc(alias = "Name")]
    Symbol
}

impl ItemId {
    #[inline]
    pub(crate) fn stable_hash(self) -> u64 {
        self.0.0.hash
    }
}

impl Symbol {
    #[inline]
    pub(crate) fn stable_hash(self) -> u64 {
        self.0.0.hash
    }
}

impl TableId {
    /// A hash that is the same on every platform and in every release.
    pub(crate) fn stable_hash(self) -> u64 {
        self.0.0.hash
    }
}
