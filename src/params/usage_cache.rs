//! A cache that keeps whatever is in use, however much that is.

use std::{
    hash::{Hash, Hasher},
    sync::Mutex,
};

use bevy_loot_core::internal::{HashMap, HashSet, lock};

use crate::{Table, format::TablePath};

/// The number of entries that can be used before unused ones are removed.
const TRIM_THRESHOLD: usize = 256;

/// Caches a value for a table and a key. Systems share it, so every method takes `&self`.
///
/// A fixed capacity would fail as soon as a game has more players than entries: each frame would
/// push out what the next one needs. So entries are removed only between frames, and only if they
/// have not been used since the previous removal.
pub(super) struct UsageCache<K, V>(Mutex<Generations<K, V>>);

struct Generations<K, V> {
    recent: HashMap<(TableKey, K), V>,
    /// The entries that have not been used since the last trim.
    old: HashMap<(TableKey, K), V>,
}

/// One version of one table.
struct TableKey(Table);

impl PartialEq for TableKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_same(&other.0)
    }
}

impl Eq for TableKey {}

impl Hash for TableKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.path().hash(hasher);
    }
}

impl<K, V> Default for UsageCache<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Generations {
            recent: HashMap::default(),
            old: HashMap::default(),
        }))
    }
}

impl<K: Hash + Eq, V: Default> UsageCache<K, V> {
    /// Calls `use_value` with an entry, which is the default if it is new. The cache is locked
    /// during the call.
    pub(super) fn with<T>(&self, table: &Table, key: K, use_value: impl FnOnce(&mut V) -> T) -> T {
        let Generations { recent, old } = &mut *lock(&self.0);
        let entry = recent.entry((TableKey(table.clone()), key));
        use_value(entry.or_insert_with_key(|key| old.remove(key).unwrap_or_default()))
    }

    /// Also removes the entries of the `reloaded` tables. Call this at most once in a frame.
    pub(super) fn trim(&self, reloaded: &HashSet<TablePath>) {
        let Generations { recent, old } = &mut *lock(&self.0);
        if !reloaded.is_empty() {
            for entries in [&mut *recent, &mut *old] {
                entries.retain(|(TableKey(table), _), _| {
                    let mut parts = table.extra_tables().iter().chain([table]);
                    !parts.any(|part| reloaded.contains(&part.path()))
                });
            }
        }
        if recent.len() >= TRIM_THRESHOLD {
            std::mem::swap(recent, old);
            recent.clear();
        }
    }
}
