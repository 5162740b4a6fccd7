//! Item ids as a game's own enum.

use std::fmt::Display;

use serde::de::{self, DeserializeOwned, value::StrDeserializer};

use crate::{
    ItemId,
    diagnostic::{did_you_mean, printable},
};

impl ItemId {
    /// Converts the id to the variant of the game's enum that has this name in serde.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::ItemId;
    /// #[derive(serde::Deserialize, Debug, PartialEq)]
    /// #[serde(rename_all = "snake_case")]
    /// enum Item { Gold, HeroShard }
    ///
    /// assert_eq!(ItemId::new("hero_shard").to_enum(), Ok(Item::HeroShard));
    /// let error = ItemId::new("glod").to_enum::<Item>().unwrap_err();
    /// assert_eq!(error.to_string(), "no variant is spelt `glod`; did you mean `gold`?");
    /// ```
    pub fn to_enum<T: DeserializeOwned>(self) -> Result<T, UnknownItem> {
        T::deserialize(StrDeserializer::new(self.as_str()))
    }
}

/// An id that matches no variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", printable(.0))]
pub struct UnknownItem(String);

impl de::Error for UnknownItem {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn unknown_variant(id: &str, variants: &'static [&'static str]) -> Self {
        let advice = did_you_mean(id, variants).map(|advice| format!("; {advice}"));
        Self(format!(
            "no variant is spelt `{id}`{}",
            advice.unwrap_or_default()
        ))
    }
}
