//! Limits the changes that a diff keeps. An edit of a shared table can move every item of every table.

use std::sync::Mutex;

use super::{figures::TableDiff, summary::rank};
use crate::support::sort::ColdSort;

const MIN_FOR_EACH: usize = 20;

/// The entries of all tables. What is kept does not depend on the order in which they are added.
pub(super) struct KeptChanges(Mutex<Kept>);

struct Kept {
    /// Each has the index of its table.
    entries: Vec<(usize, TableDiff)>,
    count: usize,
    most: usize,
    most_for_each: usize,
}

impl KeptChanges {
    pub(super) fn at_most(most: usize) -> Self {
        Self(Mutex::new(Kept {
            entries: Vec::new(),
            count: 0,
            most,
            most_for_each: most,
        }))
    }

    pub(super) fn add(&self, table: usize, entries: Vec<TableDiff>) {
        let kept = &mut *self.0.lock().expect("no job panics");
        for mut entry in entries {
            keep_largest(&mut entry, kept.most_for_each);
            kept.count += entry.changes.len();
            kept.entries.push((table, entry));
        }
        while kept.count > kept.most && kept.most_for_each > MIN_FOR_EACH {
            kept.most_for_each = (kept.most_for_each * 3 / 4).max(MIN_FOR_EACH);
            kept.count = 0;
            for (_, entry) in &mut kept.entries {
                keep_largest(entry, kept.most_for_each);
                kept.count += entry.changes.len();
            }
        }
    }

    /// In the order of the tables.
    pub(super) fn into_entries(self) -> Vec<TableDiff> {
        let mut entries = self.0.into_inner().expect("no job panics").entries;
        entries.cold_sort_by_key(|(table, _)| *table);
        entries.into_iter().map(|(_, entry)| entry).collect()
    }
}

/// The changes stay in their order. Of equal ones, the first are kept.
fn keep_largest(entry: &mut TableDiff, most: usize) {
    if entry.changes.len() <= most {
        return;
    }
    let mut indices = Vec::from_iter(0..entry.changes.len());
    indices.cold_sort_by_key(|index| rank(&entry.changes[*index]));
    indices.truncate(most);
    indices.sort_unstable();
    entry.left_out += entry.changes.len() - most;
    entry.changes = indices.iter().map(|index| entry.changes[*index]).collect();
}
