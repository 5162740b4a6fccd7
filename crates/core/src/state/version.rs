//! Reads a saved struct of any earlier version, in any serde format.
//!
//! A new version only adds fields at the end of a struct, each with `#[serde(default)]`. That is
//! enough for a format that names its fields. Postcard and bincode store only the values, one after
//! another, so the reader must know how many there are. The first field says so:
//!
//! - A struct that always had a version starts with a [`Version`].
//! - Some structs had no version in version 1, and started with a text field. They now start with a
//!   [`VersionTag`], which a binary format stores as a special text. Any other text is the first
//!   field of version 1.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{
        self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};

use crate::diagnostic::printable;

/// The version of the saves that this build writes. It reads this and every earlier one.
pub const SAVE_VERSION: u32 = 2;

/// Why a save cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// A later release wrote it.
    #[error(
        "this loot save is version {version}, and this build reads up to version \
         {SAVE_VERSION}: update the game"
    )]
    #[non_exhaustive]
    Newer {
        /// The save's version.
        version: u64,
    },
    /// It is cut off, altered, or not a loot save.
    #[error("this loot save is damaged: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong, with the line and column.
        reason: String,
    },
}

fn check_version(version: u64) -> Result<(), SaveError> {
    if version == 0 {
        let reason = "there is no version 0".to_owned();
        return Err(SaveError::Damaged { reason });
    }
    if version > u64::from(SAVE_VERSION) {
        return Err(SaveError::Newer { version });
    }
    Ok(())
}

/// Reads JSON whose top level has a `version`.
pub(super) fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, SaveError> {
    #[derive(Deserialize)]
    #[serde(expecting = "a loot save")]
    struct VersionField {
        version: u64,
    }
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
    let damaged = |error: serde_json::Error| SaveError::Damaged {
        reason: printable(&error.to_string()).into_owned(),
    };
    // A later version may have any layout, so read only its number first.
    let field: VersionField = serde_json::from_slice(json).map_err(damaged)?;
    check_version(field.version)?;
    serde_json::from_slice(json).map_err(damaged)
}

/// Is written as the current version, and read from any known version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Version;

impl TryFrom<u32> for Version {
    type Error = SaveError;

    fn try_from(version: u32) -> Result<Self, SaveError> {
        check_version(version.into()).map(|()| Self)
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        SAVE_VERSION
    }
}

/// Like [`Version`], but binary formats store it as text.
#[derive(Default, PartialEq)]
pub(super) struct VersionTag;

impl VersionTag {
    /// No seed or path starts like this.
    const PREFIX: &str = "\0loot";

    fn parse(text: &str) -> Option<u32> {
        text.strip_prefix(Self::PREFIX)?.parse().ok()
    }
}

impl Serialize for VersionTag {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            Version.serialize(serializer)
        } else {
            serializer.serialize_str(&format!("{}{SAVE_VERSION}", Self::PREFIX))
        }
    }
}

impl<'de> Deserialize<'de> for VersionTag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let version = if deserializer.is_human_readable() {
            u32::deserialize(deserializer)?
        } else {
            Self::parse(&String::deserialize(deserializer)?).unwrap_or(0)
        };
        check_version(version.into()).map_err(de::Error::custom)?;
        Ok(Self)
    }
}

/// A struct with a derived `Deserialize`, whose first field is its version.
pub(super) trait Versioned: DeserializeOwned {
    /// Its name for serde.
    const NAME: &str;
    const FIELDS: &[&str];
    /// How many fields follow the version, in each version from 1.
    const FIELD_COUNTS: [usize; SAVE_VERSION as usize];
    /// Whether the version is a [`VersionTag`].
    const IS_TAGGED: bool;
}

/// Deserializes a `T` of any version.
pub(super) struct AnyVersion<T>(pub(super) T);

impl<'de, T: Versioned> Deserialize<'de> for AnyVersion<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let visitor = VersionedVisitor(PhantomData);
        deserializer
            .deserialize_struct(T::NAME, T::FIELDS, visitor)
            .map(Self)
    }
}

struct VersionedVisitor<T>(PhantomData<T>);

impl<'de, T: Versioned> de::Visitor<'de> for VersionedVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "struct {}", T::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<T, A::Error> {
        let is_empty = || de::Error::invalid_length(0, &self);
        let (version, first_text) = if T::IS_TAGGED {
            let text: String = input.next_element()?.ok_or_else(is_empty)?;
            match VersionTag::parse(&text) {
                Some(version) => (version, None),
                None => (1, Some(text)),
            }
        } else {
            (input.next_element()?.ok_or_else(is_empty)?, None)
        };
        check_version(version.into()).map_err(de::Error::custom)?;
        T::deserialize(SeqAccessDeserializer::new(StoredFields {
            version: Some(version),
            unread: T::FIELD_COUNTS[version as usize - 1] - usize::from(first_text.is_some()),
            first_text,
            input,
        }))
    }
}

/// Gives the fields that were already read, then the others that the stored version has.
struct StoredFields<A> {
    version: Option<u32>,
    first_text: Option<String>,
    unread: usize,
    input: A,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for StoredFields<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        if let Some(version) = self.version.take() {
            return seed.deserialize(version.into_deserializer()).map(Some);
        }
        if let Some(text) = self.first_text.take() {
            return seed.deserialize(text.into_deserializer()).map(Some);
        }
        if self.unread == 0 {
            return Ok(None);
        }
        self.unread -= 1;
        self.input.next_element_seed(seed)
    }
}
