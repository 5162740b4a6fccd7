//! Interned names: the size of a pointer, `Copy`, and compared without reading the text.
//!
//! An interned name is never freed. A function that stores a name converts it with `into`. A
//! function that only searches for one converts it with [`lookup`], which interns nothing.

use std::{
    cell::Cell,
    cmp::Ordering,
    collections::HashMap,
    fmt,
    hash::{Hash, Hasher},
    ops::Deref,
    sync::{LazyLock, Mutex, PoisonError},
};

#[cfg(feature = "bevy")]
use bevy::reflect::{Reflect, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::hash::hash_text;

struct InternedText {
    text: String,
    /// The first eight bytes of the text, so that most comparisons need not read it.
    prefix: u64,
    hash: u64,
}

/// The placeholder that [`lookup`] returns for text that was never interned.
static UNKNOWN: InternedText = InternedText {
    text: String::new(),
    prefix: 0,
    hash: 0,
};

thread_local! {
    /// Whether this thread is inside [`lookup_with_text`].
    static IS_LOOKUP: Cell<bool> = const { Cell::new(false) };
    /// The text that the current lookup did not find.
    static UNKNOWN_TEXT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Each distinct name is stored once, so reloading a table uses no more memory.
#[derive(Clone, Copy)]
struct Interned(&'static InternedText);

impl Interned {
    fn new(text: &str) -> Self {
        static ALL: LazyLock<Mutex<HashMap<&'static str, Interned>>> =
            LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = all.get(text) {
            return known;
        }
        if IS_LOOKUP.get() {
            UNKNOWN_TEXT.set(Some(text.to_owned()));
            return Self(&UNKNOWN);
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

/// Converts a name or a path in order to search for it, without interning it.
///
/// Text that was never interned becomes a placeholder that equals no real name, so the search
/// finds nothing. Do not store or print the result.
#[inline]
pub(crate) fn lookup<N>(name: impl Into<N>) -> N {
    lookup_with_text(name).0
}

/// Like [`lookup`], and also returns the text that became the placeholder, for an error message.
/// For `file#name`, that is `name` if both are unknown.
#[inline]
pub(crate) fn lookup_with_text<N, T: Into<N>>(name: T) -> (N, Option<String>) {
    // `Into` takes no options, so the request goes through a thread-local. It is made only for
    // this crate's own conversions: a game's conversion might cache the placeholder.
    let text_types = [
        typeid::of::<&str>(),
        typeid::of::<&String>(),
        typeid::of::<String>(),
    ];
    if !text_types.contains(&typeid::of::<T>()) {
        return (name.into(), None);
    }
    IS_LOOKUP.set(true);
    let name = name.into();
    IS_LOOKUP.set(false);
    (name, UNKNOWN_TEXT.take())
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
            // Only the placeholder and the empty name have equal text. Their hashes differ.
            (&self.0.text, self.0.hash).cmp(&(&other.0.text, other.0.hash))
        }
    }
}

impl PartialOrd for Interned {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! interned_name {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(
            feature = "bevy",
            derive(Reflect),
            reflect(opaque, Clone, Debug, PartialEq, Hash, Serialize, Deserialize)
        )]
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

impl TableId {
    /// A hash that is the same on every platform and in every release.
    pub(crate) fn stable_hash(self) -> u64 {
        self.0.0.hash
    }
}
