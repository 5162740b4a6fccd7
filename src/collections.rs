//! Maps and sets with a fast hasher. Where the order affects a result, iterate only over an
//! `IndexMap` or `IndexSet`.

use std::hash::Hash;

use foldhash::fast::FixedState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, FixedState>;
pub(crate) type HashSet<K> = std::collections::HashSet<K, FixedState>;
pub(crate) type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;
pub(crate) type IndexSet<K> = indexmap::IndexSet<K, FixedState>;

/// An index map that compares with the last used key before hashing. Consecutive kills often use
/// the same table.
#[derive(Clone, Debug)]
pub(crate) struct RecentMap<K, V> {
    pub(crate) map: IndexMap<K, V>,
    latest: usize,
}

impl<K, V> Default for RecentMap<K, V> {
    fn default() -> Self {
        Self {
            map: IndexMap::default(),
            latest: 0,
        }
    }
}

impl<K: Hash + Eq, V> RecentMap<K, V> {
    /// Returns the index and value of `key`, and inserts it first if it is new.
    #[inline]
    pub(crate) fn find(&mut self, key: K, new: impl FnOnce() -> V) -> (usize, &mut V) {
        if self
            .map
            .get_index(self.latest)
            .is_none_or(|(latest, _)| *latest != key)
        {
            self.find_by_hash(key, new);
        }
        (self.latest, &mut self.map[self.latest])
    }

    #[inline(never)]
    fn find_by_hash(&mut self, key: K, new: impl FnOnce() -> V) {
        let entry = self.map.entry(key);
        self.latest = entry.index();
        entry.or_insert_with(new);
    }
}
