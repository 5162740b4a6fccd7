//! A player or a source, as a roll sees it.

use std::{collections::BTreeSet, fmt, sync::Arc};

#[cfg(feature = "bevy")]
use bevy::prelude::{
    Component, Reflect, ReflectComponent, ReflectDefault, ReflectDeserialize, ReflectSerialize,
};
use serde::{Deserialize, Serialize};

use super::{ForcedDrops, Pity};
use crate::{FactValue, ItemId, LootFacts, Symbol, hash::hash_text};

/// A name that is the same in every run, such as `"player-1"` or `"crypt/chest-3"`.
///
/// It gives its holder streams and kill counts of its own, and a place in saves. Those without one share the world's.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
    component(immutable),
    reflect(
        opaque,
        Component,
        Clone,
        Debug,
        PartialEq,
        Hash,
        Serialize,
        Deserialize
    )
)]
pub struct LootId {
    name: Arc<str>,
    hash: u64,
}

impl LootId {
    /// Makes the id from its text.
    pub fn new(name: impl AsRef<str>) -> Self {
        Self {
            name: name.as_ref().into(),
            hash: hash_text(name.as_ref()),
        }
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.name
    }

    #[inline]
    pub(crate) fn stable_hash(&self) -> u64 {
        self.hash
    }
}

impl From<&str> for LootId {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<String> for LootId {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl From<LootId> for String {
    fn from(id: LootId) -> Self {
        id.as_str().to_owned()
    }
}

impl fmt::Display for LootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

impl fmt::Debug for LootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LootId").field(&self.name).finish()
    }
}

/// The items that `skip_owned` passes over for a player.
///
/// The plugin adds each item that drops for the holder. Remove an item when the player loses it, so that it can drop again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
    reflect(
        opaque,
        Component,
        Clone,
        Debug,
        Default,
        PartialEq,
        Serialize,
        Deserialize
    )
)]
pub struct OwnedItems(BTreeSet<ItemId>);

impl OwnedItems {
    /// Adds an item, and says whether it is new.
    pub fn insert(&mut self, item: impl Into<ItemId>) -> bool {
        self.0.insert(item.into())
    }

    /// Takes an item away, and says whether it was there.
    pub fn remove(&mut self, item: impl Into<ItemId>) -> bool {
        self.0.remove(&item.into())
    }

    /// Whether the item is owned.
    pub fn contains(&self, item: impl Into<ItemId>) -> bool {
        self.0.contains(&item.into())
    }

    /// The items, by id.
    pub fn iter(&self) -> impl Iterator<Item = ItemId> {
        self.0.iter().copied()
    }
}

impl<I: Into<ItemId>> Extend<I> for OwnedItems {
    fn extend<T: IntoIterator<Item = I>>(&mut self, items: T) {
        self.0.extend(items.into_iter().map(Into::into));
    }
}

impl<I: Into<ItemId>> FromIterator<I> for OwnedItems {
    fn from_iter<T: IntoIterator<Item = I>>(items: T) -> Self {
        Self(items.into_iter().map(Into::into).collect())
    }
}

/// A player, or the source of a drop. The default has no id, no facts and no pity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Actor {
    /// Keys its streams and kill counts.
    pub id: Option<LootId>,
    /// Its facts.
    pub facts: LootFacts,
    /// Its counters. With none on the recipient or the source, the plain weights and chances apply.
    pub pity: Option<Pity>,
    /// What it owns, if that is tracked.
    pub owned: Option<OwnedItems>,
    /// Drops that its next rolls must give.
    pub forced: ForcedDrops,
}

impl Actor {
    /// A player with fresh pity counters.
    pub fn player() -> Self {
        Self::default().with_pity(Pity::default())
    }

    /// Sets [`id`](Self::id).
    #[must_use]
    pub fn with_id(self, id: impl Into<LootId>) -> Self {
        Self {
            id: Some(id.into()),
            ..self
        }
    }

    /// Sets one of the [`facts`](Self::facts).
    #[must_use]
    pub fn with_fact(self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        Self {
            facts: self.facts.with(name, value),
            ..self
        }
    }

    /// Sets [`pity`](Self::pity).
    #[must_use]
    pub fn with_pity(self, pity: Pity) -> Self {
        Self {
            pity: Some(pity),
            ..self
        }
    }

    /// Sets [`owned`](Self::owned).
    #[must_use]
    pub fn with_owned(self, owned: OwnedItems) -> Self {
        Self {
            owned: Some(owned),
            ..self
        }
    }
}
