//! Which files an edit changed, and which tables each change reaches.

use std::{ptr, sync::Mutex};

use super::{
    keys::{KeyChange, KeyChanges},
    pairs::{MatchedPair, TablePair},
    scope::Relevant,
};
use crate::{
    ItemId, Table,
    analysis::runner::Runner,
    format::TableFile,
    odds::Change,
    state::Occasion,
    support::collections::{HashMap, HashSet, IndexMap, IndexSet},
};

/// The two versions of a file. Many tables may use it, and it is compared once.
struct FilePair {
    files: [TableFile; 2],
    /// What the report writes before a path from the asset root.
    root: String,
    changes: KeyChanges,
    /// The items that have another figure in a table that uses it.
    moved_items: Mutex<HashSet<ItemId>>,
}

pub(super) struct FileChanges<'a> {
    pairs: &'a [MatchedPair],
    files: Vec<FilePair>,
    /// For each of `pairs`, the indices of its edited files.
    edited: Vec<Vec<usize>>,
    /// For each of `pairs`, what differs although no key of a file shows it.
    others: Vec<Vec<KeyChange>>,
}

impl<'a> FileChanges<'a> {
    pub(super) fn find(pairs: &'a [MatchedPair], runner: &impl Runner) -> Self {
        let mut unique = IndexMap::default();
        let mut used = Vec::new();
        let mut unmatched = Vec::new();
        for MatchedPair { pair, .. } in pairs {
            let (matched, rest) = pair.both().map(match_files).unwrap_or_default();
            let mut indices = Vec::new();
            for files in matched {
                let address = files
                    .each_ref()
                    .map(|file| ptr::from_ref(file.document()).addr());
                let entry = unique.entry(address);
                indices.push(entry.index());
                entry.or_insert_with(|| FilePair {
                    files,
                    root: root_of(pair),
                    changes: KeyChanges::default(),
                    moved_items: Mutex::default(),
                });
            }
            used.push(indices);
            unmatched.push(rest);
        }

        let mut files = Vec::from_iter(unique.into_values());
        let changes = runner.map(&files, "files", |own| {
            KeyChanges::of_files(own.files.each_ref())
        });
        for (file, changes) in files.iter_mut().zip(changes) {
            file.changes = changes;
        }
        let mut others = Vec::new();
        for ((matched, edited), unmatched) in pairs.iter().zip(&mut used).zip(unmatched) {
            edited.retain(|index| !files[*index].changes.list.is_empty());
            others.push(other_changes(&matched.pair, unmatched, edited.is_empty()));
        }
        Self {
            pairs,
            files,
            edited: used,
            others,
        }
    }

    /// Whether anything differs between the versions of a table, or in a file that it uses.
    pub(super) fn reach(&self, index: usize) -> bool {
        self.differs_itself(index) || !self.edited[index].is_empty()
    }

    fn differs_itself(&self, index: usize) -> bool {
        let MatchedPair { pair, moved_from } = &self.pairs[index];
        pair.both().is_none() || moved_from.is_some() || !self.others[index].is_empty()
    }

    /// `None` if the edits are all in parts of its files that the table does not use.
    pub(super) fn relevant_facts(&self, index: usize) -> Option<Relevant> {
        let tables = self.pairs[index].pair.both();
        let Some(tables) = tables.filter(|_| !self.differs_itself(index)) else {
            return Some(Relevant::AllFacts);
        };
        Relevant::find(tables, |side, path, scope| {
            let mut edited = self.edited[index].iter().map(|file| &self.files[*file]);
            edited.any(|file| {
                path.is_none_or(|path| path == file.files[side].path())
                    && file.changes.scopes.contains(&scope)
            })
        })
    }

    /// Notes the figures that moved in a table.
    pub(super) fn note_figures<'c>(&self, index: usize, changes: impl Iterator<Item = &'c Change>) {
        let items = Vec::from_iter(changes.filter_map(|change| change.kind.item()));
        for file in &self.edited[index] {
            let moved_items = self.files[*file].moved_items.lock();
            moved_items.expect("no job panics").extend(&items);
        }
    }

    pub(super) fn into_keys(self) -> Vec<KeyChange> {
        let mut keys = Vec::new();
        for file in self.files {
            let moved_items = file.moved_items.into_inner().expect("no job panics");
            for mut key in file.changes.list {
                key.file.insert_str(0, &file.root);
                key.is_in_figures = key.item.is_some_and(|item| moved_items.contains(&item));
                keys.push(key);
            }
        }
        keys.extend(IndexSet::from_iter(self.others.into_iter().flatten()));
        keys
    }
}

/// The start of the pair's name, if the rest is the path of its table.
fn root_of(pair: &TablePair) -> String {
    let path = pair.tables().last().map(|table| table.path().to_string());
    let root = path.and_then(|path| pair.name.strip_suffix(&path));
    root.unwrap_or_default().to_owned()
}

/// The files that both versions of a table use, its own first, and those that only one uses.
fn match_files(tables: [&Table; 2]) -> (Vec<[TableFile; 2]>, [Vec<TableFile>; 2]) {
    let mut matched = vec![tables.map(|table| table.file().clone())];
    let [mut old, mut new] = tables.map(|table| {
        let mut files = table.sources();
        files.retain(|file| file.path() != table.path().file);
        files
    });
    let signs: [fn(&TableFile) -> Option<&str>; 3] = [
        |file| Some(file.path().as_str()),
        |file| file.document().id.as_deref(),
        |file| file.path().as_str().rsplit('/').next(),
    ];
    for sign in signs {
        let mut by_sign: HashMap<_, _> = old
            .iter()
            .filter_map(|file| Some((sign(file)?, file)))
            .collect();
        let mut taken = HashSet::default();
        new.retain(|file| {
            let partner = sign(file).and_then(|sign| by_sign.remove(sign));
            taken.extend(partner.map(TableFile::path));
            matched.extend(partner.map(|partner| [partner.clone(), file.clone()]));
            partner.is_none()
        });
        old.retain(|file| !taken.contains(&file.path()));
    }
    (matched, [old, new])
}

/// `unmatched` are the files that only one version uses. An edited key usually says why.
fn other_changes(
    pair: &TablePair,
    unmatched: [Vec<TableFile>; 2],
    has_no_keys: bool,
) -> Vec<KeyChange> {
    let (Some(old), Some(new)) = (&pair.old, &pair.new) else {
        return Vec::new();
    };
    let tables = [&old.table, &new.table];
    let mut changes = Vec::new();
    if old.table.path().name != new.table.path().name {
        changes = KeyChanges::of_tables(tables).list;
        changes
            .iter_mut()
            .for_each(|change| change.file.insert_str(0, &root_of(pair)));
    }
    let change = |file: String, key: &str, [before, after]: [Option<String>; 2]| KeyChange {
        file,
        key: key.to_owned(),
        before,
        after,
        ..KeyChange::default()
    };
    if old.occasion != new.occasion {
        let word = |occasion| {
            if occasion == Occasion::Death {
                "a death"
            } else {
                "an opening"
            }
        };
        let words = [old, new].map(|version| Some(word(version.occasion).to_owned()));
        changes.push(change(pair.name.clone(), "rolled as", words));
    }
    for (side, files) in unmatched.iter().enumerate() {
        for path in files.iter().map(TableFile::path) {
            let mut texts = [None, None];
            texts[side] = Some(path.to_string());
            if tables[side].overlays().contains(&path) {
                changes.push(change(path.to_string(), "overlay", texts));
            } else if has_no_keys {
                changes.push(change(pair.name.clone(), "uses the file", texts));
            }
        }
    }
    changes
}
