//! A map of counts that can be found quickly both by a roll and by a player's id.

use std::collections::BTreeSet;

use super::actor::LootId;
use crate::{rng::StreamKey, support::collections::IndexMap};

const RECENT: usize = 32;

/// A value in an [`IdMap`].
pub(crate) trait HasIds {
    fn key(&self) -> StreamKey;

    /// The ids that are part of its key. The first is its owner, with whom it moves between worlds.
    fn ids(&self) -> impl Iterator<Item = &LootId>;
}

#[derive(Clone, Debug)]
pub(crate) struct IdMap<V> {
    values: IndexMap<StreamKey, V>,
    /// The hash of each id in each value, with the value's key.
    by_id: BTreeSet<(u64, StreamKey)>,
    /// The indices that were found lately, by the low bits of their keys. They are tried before a
    /// key is hashed.
    recent: [u32; RECENT],
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self {
            values: IndexMap::default(),
            by_id: BTreeSet::new(),
            recent: [0; RECENT],
        }
    }
}

impl<V: HasIds> IdMap<V> {
    #[inline]
    pub(crate) fn get(&self, key: StreamKey) -> Option<&V> {
        self.values.get(&key)
    }

    /// The value at an index from [`index_of`](Self::index_of). Removing a value changes the indices.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> &V {
        &self.values[index]
    }

    #[inline]
    pub(crate) fn at_mut(&mut self, index: usize) -> &mut V {
        &mut self.values[index]
    }

    #[inline(always)]
    pub(crate) fn index_of(&mut self, key: StreamKey) -> Option<usize> {
        let index = self.recent[key.low_bits() % RECENT] as usize;
        match self.values.get_index(index) {
            Some((found, _)) if *found == key => Some(index),
            _ => self.look_up(key),
        }
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, key: StreamKey) -> Option<usize> {
        let index = self.values.get_index_of(&key)?;
        self.recent[key.low_bits() % RECENT] = index as u32;
        Some(index)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &V> {
        self.values.values()
    }

    /// Adds a value whose key is new, and returns its index.
    pub(super) fn add(&mut self, value: V) -> usize {
        self.insert(value);
        self.values.len() - 1
    }

    /// Returns the value that it replaces.
    pub(super) fn insert(&mut self, value: V) -> Option<V> {
        let key = value.key();
        for id in value.ids() {
            self.by_id.insert((id.stable_hash(), key));
        }
        self.values.insert(key, value)
    }

    /// The values that have `id` in their key.
    pub(super) fn with_id(&self, id: &LootId) -> impl Iterator<Item = &V> {
        let hash = id.stable_hash();
        let keys = self
            .by_id
            .range((hash, StreamKey::MIN)..=(hash, StreamKey::MAX));
        keys.map(|(_, key)| &self.values[key])
    }

    pub(super) fn owned_by(&self, id: &LootId) -> impl Iterator<Item = &V> {
        self.with_id(id)
            .filter(move |value| value.ids().next() == Some(id))
    }

    pub(super) fn remove_with_id(&mut self, id: &LootId) {
        self.remove_all(self.with_id(id).map(V::key).collect());
    }

    pub(super) fn remove_owned_by(&mut self, id: &LootId) {
        self.remove_all(self.owned_by(id).map(V::key).collect());
    }

    /// Returns how many values it removed.
    pub(super) fn remove_if(&mut self, mut should_remove: impl FnMut(&V) -> bool) -> usize {
        let before = self.values.len();
        let removed = self.values().filter(|value| should_remove(value));
        self.remove_all(removed.map(V::key).collect());
        before - self.values.len()
    }

    fn remove_all(&mut self, keys: Vec<StreamKey>) {
        for key in keys {
            if let Some(value) = self.values.swap_remove(&key) {
                for id in value.ids() {
                    self.by_id.remove(&(id.stable_hash(), key));
                }
            }
        }
    }
}
