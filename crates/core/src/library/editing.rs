//! What an editor needs of a library, whose files come and go all day.

use super::{Library, link::compile};
use crate::{
    compile::files::Content,
    diagnostic::{Diagnostics, FilePath},
    support::collections::HashSet,
};

impl Library {
    /// A copy for another thread. It shares the files and the tables.
    pub(crate) fn copy(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            needed_by: self.needed_by.clone(),
            overlays: self.overlays.clone(),
            changed: self.changed.clone(),
            awaited: self.awaited.clone(),
            id_owners: self.id_owners.clone(),
            linking: self.linking.clone(),
            may_recover: self.may_recover.clone(),
            items: self.items.clone(),
            opened_by: self.opened_by.clone(),
            sheets: self.sheets.clone(),
            options: self.options.clone(),
        }
    }

    /// Removes a file with its last good tables, its items and its id. It is awaited again if
    /// another file needs it.
    pub(crate) fn forget(&mut self, path: FilePath) {
        if !self.entries.contains_key(&path) {
            return;
        }
        self.sheets.mappings.remove(&path);
        self.set_content(path, Content::Unreadable(String::new()));
        let entry = self.entries.remove(&path).expect("it was just set");
        for id in entry.owned_ids {
            self.id_owners.remove(&id);
        }
        let lists = entry.live_declarations.iter().flat_map(|live| &live.items);
        for item in lists.flat_map(|items| items.keys()) {
            self.items.entry(*item).or_default().remove(&path);
        }
        self.changed.remove(&path);
        self.may_recover.remove(&path);
        self.changed.extend(&self.may_recover);
        if self.is_needed(path) {
            self.expect(path);
        } else {
            self.needed_by.remove(&path);
        }
    }

    /// Forgets the missing files that nothing needs. Each key typed in a path makes one.
    pub(crate) fn forget_unneeded(&mut self) {
        let mut missing: Vec<_> = self.awaited();
        for (path, entry) in &self.entries {
            if matches!(entry.content, Content::Unreadable(_)) {
                missing.push(*path);
            }
        }
        for path in missing {
            if !self.is_needed(path) {
                self.forget(path);
            }
        }
        self.sheets.forget_missing();
    }

    /// The diagnostics of the only changed file, if many files need it and so must be linked too.
    pub(crate) fn preview(&self, file: FilePath) -> Option<Diagnostics> {
        const MANY_FILES: usize = 100;
        let alone = HashSet::from_iter([file]);
        if self.changed != alone || self.with_dependents([file].into_iter()).len() < MANY_FILES {
            return None;
        }
        let mut found = self.file_errors(file);
        found.extend(
            compile(self, &alone)
                .remove(&file)
                .into_iter()
                .flat_map(|own| own.diagnostics),
        );
        Some(found.into_iter().collect())
    }

    fn is_needed(&self, path: FilePath) -> bool {
        !self.needed_by.get(&path).is_none_or(HashSet::is_empty)
    }

    /// Whether the latest text of the file is the live one.
    pub(crate) fn is_good(&self, file: FilePath) -> bool {
        self.entries.get(&file).is_some_and(|entry| entry.is_good)
    }
}
