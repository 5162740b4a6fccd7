//! Interned names: one pointer wide, `Copy`, and compared without reading the text.

use std::{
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

struct Entry {
    text: Box<str>,
    hash: u64,
}

/// Each distinct name is kept until the program ends, so reloading a table adds nothing.
#[derive(Clone, Copy)]
struct Interned(&'static Entry);

impl Interned {
    fn new(text: &str) -> Self {
        static ALL: LazyLock<Mutex<HashMap<&'static str, Interned>>> =
            LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = all.get(text) {
            return known;
        }
        let entry: &'static Entry = Box::leak(Box::new(Entry {
            text: text.into(),
            hash: hash_text(text),
        }));
        all.insert(&entry.text, Self(entry));
        Self(entry)
    }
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
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            Ordering::Equal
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
            /// Makes the name from its text.
            pub fn new(text: &str) -> Self {
                Self(Interned::new(text))
            }

            /// The name as written.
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
    /// An item's id, as tables write it. It compares with text: `drop.item == "gold"`.
    ItemId
}

interned_name! {
    /// A rarity, such as `"legendary"`.
    Rarity
}

interned_name! {
    /// What streams and saves call a table: its `id`, or else its path.
    TableId
}

interned_name! {
    /// The name of a fact, pity counter, stock pool, prop or named table.
    Symbol
}

impl ItemId {
    #[inline]
    pub(crate) fn stable_hash(self) -> u64 {
        self.0.0.hash
    }
}

impl TableId {
    /// The same on every platform and in every release.
    pub(crate) fn stable_hash(self) -> u64 {
        self.0.0.hash
    }
}
