//! Maps on a fast hasher. Only the `Index` kinds may be iterated where order can be seen.

use std::hash::Hash;

use foldhash::fast::FixedState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, FixedState>;
pub(crate) type HashSet<K> = std::collections::HashSet<K, FixedState>;
pub(crate) type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;
pub(crate) type IndexSet<K> = indexmap::IndexSet<K, FixedState>;

/// An index map that tries the key used last before it hashes. Kills of one table come in runs.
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
    /// The index and value of `key`, which is added if it is new.
    #[inline]
    pub(crate) fn find(&mut self, key: K, new: impl FnOnce() -> V) -> (usize, &mut V) {
        if self
            .map
            .get_index(self.latest)
            .is_none_or(|(latest, _)| *latest != key)
        {
            self.look_up(key, new);
        }
        (self.latest, &mut self.map[self.latest])
    }

    #[inline(never)]
    fn look_up(&mut self, key: K, new: impl FnOnce() -> V) {
        let entry = self.map.entry(key);
        self.latest = entry.index();
        entry.or_insert_with(new);
    }
}
