//! Stores a value in a scene as one JSON text.
//!
//! Reflection erases serde's types, which makes about sixty functions for each nested struct. For the
//! run alone, that would add over a megabyte to every game.

/// The type must be reflected as `opaque`, with `SerializeWithRegistry` and `DeserializeWithRegistry`.
macro_rules! reflect_as_json {
    ($type:ty) => {
        const _: () = {
            use bevy::reflect::{TypeRegistry, serde as reflected};
            use serde::{Deserialize, Deserializer, Serializer, de, ser};
            use $crate::serde_json;

            impl reflected::SerializeWithRegistry for $type {
                fn serialize<S: Serializer>(
                    &self,
                    output: S,
                    _: &TypeRegistry,
                ) -> Result<S::Ok, S::Error> {
                    output.serialize_str(&serde_json::to_string(self).map_err(ser::Error::custom)?)
                }
            }

            impl<'de> reflected::DeserializeWithRegistry<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(
                    input: D,
                    _: &TypeRegistry,
                ) -> Result<Self, D::Error> {
                    serde_json::from_str(&String::deserialize(input)?).map_err(de::Error::custom)
                }
            }
        };
    };
}

pub(crate) use reflect_as_json;
