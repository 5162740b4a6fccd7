//! What a player has.

use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

#[cfg(feature = "bevy")]
use bevy_ecs::prelude::{Component, ReflectComponent};
#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{Reflect, ReflectDefault, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::names::{ItemId, Lookup};
use crate::support::{collections::HashMap, hash::mix};

/// How many of each item a player has, for `skip_owned` and `owned('item')`.
///
/// The plugin adds the amount of each stack that the player gets. Subtract what the player loses, so
/// that it can drop again.
#[derive(Clone, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
    type_path = "bevy_loot::state::actor",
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
pub struct OwnedItems(
    /// `None` when empty, so that the default allocates nothing. No count is 0.
    Option<Arc<HashMap<ItemId, u64>>>,
);

impl OwnedItems {
    /// How many the player has.
    #[inline]
    pub fn count(&self, item: impl Lookup<ItemId>) -> u64 {
        let counts = self.0.as_ref().zip(item.lookup().ok());
        counts.map_or(0, |(counts, item)| counts.get(&item).copied().unwrap_or(0))
    }

    /// Whether the player has at least one.
    pub fn contains(&self, item: impl Lookup<ItemId>) -> bool {
        self.count(item) > 0
    }

    /// Adds to a count.
    pub fn add(&mut self, item: impl Into<ItemId>, amount: u64) {
        if amount > 0 {
            let counts = Arc::make_mut(self.0.get_or_insert_default());
            let count = counts.entry(item.into()).or_default();
            *count = count.saturating_add(amount);
        }
    }

    /// Lowers a count, but not below 0. Returns how many were taken.
    pub fn subtract(&mut self, item: impl Lookup<ItemId>, amount: u64) -> u64 {
        let (Some(counts), Ok(item)) = (&mut self.0, item.lookup()) else {
            return 0;
        };
        let Some(&count) = counts.get(&item) else {
            return 0;
        };
        if amount < count {
            Arc::make_mut(counts).insert(item, count - amount);
        } else if counts.len() > 1 {
            Arc::make_mut(counts).remove(&item);
        } else {
            self.0 = None;
        }
        amount.min(count)
    }

    /// Gives the player one, unless they have any. Returns whether the item is new.
    pub fn insert(&mut self, item: impl Into<ItemId>) -> bool {
        let item = item.into();
        let is_new = !self.contains(item);
        self.add(item, is_new.into());
        is_new
    }

    /// Removes all of an item, and returns whether there was any.
    pub fn remove(&mut self, item: impl Lookup<ItemId>) -> bool {
        self.subtract(item, u64::MAX) > 0
    }

    /// The items, sorted by id.
    pub fn iter(&self) -> impl Iterator<Item = ItemId> {
        self.counts().map(|(item, _)| item)
    }

    /// The items with their counts, sorted by id.
    pub fn counts(&self) -> impl Iterator<Item = (ItemId, u64)> {
        let mut counts: Vec<_> = self.unsorted().collect();
        counts.sort_unstable();
        counts.into_iter()
    }

    pub(crate) fn unsorted(&self) -> impl Iterator<Item = (ItemId, u64)> {
        let counts = self
            .0
            .as_ref()
            .map(|counts| counts.iter())
            .unwrap_or_default();
        counts.map(|(item, count)| (*item, *count))
    }

    /// How many different items it has.
    pub(crate) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |counts| counts.len())
    }

    /// Adds up these amounts.
    pub fn from_counts(counts: impl IntoIterator<Item = (impl Into<ItemId>, u64)>) -> Self {
        let mut owned = Self::default();
        for (item, count) in counts {
            owned.add(item, count);
        }
        owned
    }
}

impl fmt::Debug for OwnedItems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.counts()).finish()
    }
}

impl Hash for OwnedItems {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let hashes = self
            .unsorted()
            .map(|(item, count)| mix(item.stable_hash() ^ count));
        state.write_u64(hashes.fold(0, u64::wrapping_add));
    }
}

/// [Inserts](OwnedItems::insert) each item.
impl<I: Into<ItemId>> Extend<I> for OwnedItems {
    fn extend<T: IntoIterator<Item = I>>(&mut self, items: T) {
        for item in items {
            self.insert(item);
        }
    }
}

/// One of each item.
impl<I: Into<ItemId>> FromIterator<I> for OwnedItems {
    fn from_iter<T: IntoIterator<Item = I>>(items: T) -> Self {
        let mut owned = Self::default();
        owned.extend(items);
        owned
    }
}

/// In a binary format, the first text of a list in which each id is followed by its count.
const COUNTS_TAG: &str = "\0counts";

/// One of each is a list of ids. Other counts are a map in a text format. A binary format cannot
/// tell a map from a list, so there they follow `COUNTS_TAG`.
impl Serialize for OwnedItems {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let counts: Vec<_> = self.counts().collect();
        let mut entries = counts.iter();
        if entries.all(|(item, count)| *count == 1 && *item != COUNTS_TAG) {
            serializer.collect_seq(counts.iter().map(|(item, _)| item))
        } else if serializer.is_human_readable() {
            serializer.collect_map(counts)
        } else {
            let mut texts = vec![COUNTS_TAG.to_owned()];
            for (item, count) in counts {
                texts.extend([item.to_string(), count.to_string()]);
            }
            serializer.collect_seq(texts)
        }
    }
}

impl<'de> Deserialize<'de> for OwnedItems {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(OwnedVisitor)
        } else {
            deserializer.deserialize_seq(OwnedVisitor)
        }
    }
}

struct OwnedVisitor;

impl<'de> de::Visitor<'de> for OwnedVisitor {
    type Value = OwnedItems;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of item ids, or a map from ids to counts")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<OwnedItems, A::Error> {
        let mut owned = OwnedItems::default();
        while let Some((item, count)) = map.next_entry::<ItemId, u64>()? {
            owned.add(item, count);
        }
        Ok(owned)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<OwnedItems, A::Error> {
        let mut owned = OwnedItems::default();
        let mut has_counts = false;
        while let Some(text) = list.next_element::<String>()? {
            if has_counts {
                let count = list.next_element::<String>()?.unwrap_or_default();
                owned.add(text, count.parse().map_err(de::Error::custom)?);
            } else if text == COUNTS_TAG {
                has_counts = true;
            } else {
                owned.insert(text);
            }
        }
        Ok(owned)
    }
}

/// The amounts that one player has received since a kill or a wait began, sorted by id.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gained(Vec<(ItemId, u64)>);

impl Gained {
    pub(crate) const NONE: &Self = &Self(Vec::new());

    #[inline]
    fn position(&self, item: ItemId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&item, |(item, _)| *item)
    }

    #[inline]
    pub(crate) fn count(&self, item: ItemId) -> u64 {
        self.position(item).map_or(0, |index| self.0[index].1)
    }

    /// The count stops at `max`.
    pub(crate) fn add(&mut self, item: ItemId, amount: u64, max: u64) {
        match self.position(item) {
            Ok(index) => self.0[index].1 = self.0[index].1.saturating_add(amount).min(max),
            Err(index) => self.0.insert(index, (item, amount.min(max))),
        }
    }

    pub(crate) fn set(&mut self, item: ItemId, count: u64) {
        self.0.retain(|(own, _)| *own != item);
        if count > 0 {
            self.add(item, count, count);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
