//! Reads values that have more than one shape.

use std::{fmt, marker::PhantomData};

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::facts::FactValue;
use crate::support::json_number::{self, MapOrNumber};

/// A type that is read from a scalar, a map or a list. `serde(untagged)` would lose the message and
/// the place of an error, and cannot read RON that has struct names.
pub(crate) trait FromShape: Sized {
    const EXPECTING: &str;

    fn from_scalar(value: FactValue) -> Self;

    fn from_map<'de, A: MapAccess<'de>>(mut map: A) -> Result<Self, A::Error> {
        // The first key shows whether the map is really a number.
        map.next_key::<de::IgnoredAny>()?;
        Err(de::Error::invalid_type(
            de::Unexpected::Map,
            &Self::EXPECTING,
        ))
    }

    fn from_list<'de, A: SeqAccess<'de>>(_: A) -> Result<Self, A::Error> {
        Err(de::Error::invalid_type(
            de::Unexpected::Seq,
            &Self::EXPECTING,
        ))
    }
}

pub(crate) fn deserialize<'de, T: FromShape, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    deserializer.deserialize_any(ShapeVisitor(PhantomData))
}

struct ShapeVisitor<T>(PhantomData<T>);

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $scalar) -> Result<T, E> {
            FactValue::deserialize(de::IntoDeserializer::into_deserializer(value)).map(T::from_scalar)
        }
    )*};
}

impl<'de, T: FromShape> Visitor<'de> for ShapeVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::EXPECTING)
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        let mut access = MapOrNumber {
            map,
            is_number: false,
        };
        let result = T::from_map(&mut access);
        if access.is_number {
            return self.visit_f64(json_number::next_number(&mut access.map)?);
        }
        result
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
        T::from_list(list)
    }
}
