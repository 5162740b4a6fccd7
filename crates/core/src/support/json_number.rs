//! Support for the `arbitrary_precision` feature of `serde_json`, which any crate can turn on.
//!
//! With it, `deserialize_any` passes a number such as `1.5` as the map `{KEY: "1.5"}`.

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess};

pub(crate) const KEY: &str = "$serde_json::private::Number";

/// Reads the value that follows [`KEY`].
pub(crate) fn next_number<'de, A: MapAccess<'de>>(map: &mut A) -> Result<f64, A::Error> {
    map.next_value::<String>()?
        .parse()
        .map_err(de::Error::custom)
}

/// Passes a map on to a visitor, but ends it early if it is really a number.
pub(crate) struct MapOrNumber<A> {
    pub(crate) map: A,
    pub(crate) is_number: bool,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for MapOrNumber<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let key = self.map.next_key_seed(UnlessNumberKey(seed))?;
        self.is_number = matches!(key, Some(None));
        Ok(key.flatten())
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

/// Gives `None` for [`KEY`]. It runs inside the map's own call, so that errors keep their place.
struct UnlessNumberKey<S>(S);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for UnlessNumberKey<S> {
    type Value = Option<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let key = String::deserialize(deserializer)?;
        if key == KEY {
            return Ok(None);
        }
        self.0.deserialize(key.into_deserializer()).map(Some)
    }
}
