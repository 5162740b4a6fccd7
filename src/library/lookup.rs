//! What the library can tell of its tables and files.

use std::sync::Arc;

use super::{Content, Library, TableStatus, unreadable};
use crate::{
    ItemId,
    collections::IndexSet,
    compile::link::written_table,
    diagnostic::{Diagnostic, Diagnostics, FilePath, Problem, Severity, TablePath},
    format::TableFile,
    table::{ItemInfo, Table, occasion::Occasion},
};

/// Looking things up.
impl Library {
    /// A table's last good version.
    pub fn table(&self, path: impl Into<TablePath>) -> Option<&Table> {
        let path = path.into();
        self.entries.get(&path.file)?.live.get(&path.name)
    }

    /// The last good version of every table that a file wrote, by path. Files that only declare things have none.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let is_written =
            |table: &&Table| table.path().name.is_some() || table.file().document().drops.is_some();
        self.entries
            .values()
            .flat_map(|entry| entry.live.values())
            .filter(is_written)
    }

    /// Whether a table can be rolled.
    pub fn status(&self, path: impl Into<TablePath>) -> TableStatus {
        let path = path.into();
        match self.table(path) {
            Some(_) => TableStatus::Ready,
            None if self.changed.contains(&path.file) || !self.entries.contains_key(&path.file) => {
                TableStatus::Loading
            }
            None => TableStatus::Failed(self.errors(path)),
        }
    }

    /// The errors that keep a table's latest text from going live, in its file or in any that it needs.
    pub fn errors(&self, path: impl Into<TablePath>) -> Diagnostics {
        let path = path.into();
        let mut errors: Vec<Diagnostic> = match self.content(path.file) {
            Some(Content::Parsed(parsed)) => written_table(&parsed.file, path.name)
                .err()
                .map(|problem| problem.in_file(Severity::Error, path.file)),
            Some(Content::Unreadable(reason)) => Some(unreadable(path.file, reason)),
            _ => None,
        }
        .into_iter()
        .collect();
        let mut files: IndexSet<FilePath> = std::iter::once(path.file)
            .chain(self.overlays.iter().copied())
            .collect();
        let mut next = 0;
        while let Some(&file) = files.get_index(next) {
            if let Some(entry) = self.entries.get(&file).filter(|entry| !entry.is_good) {
                errors.extend(self.own_diagnostics(file).filter(Diagnostic::is_error));
                files.extend(&entry.needs);
            }
            next += 1;
        }
        errors.into_iter().collect()
    }

    /// Every error, warning and note that stands. See also [`lint`](Self::lint).
    pub fn diagnostics(&self) -> Diagnostics {
        self.entries
            .keys()
            .flat_map(|file| self.own_diagnostics(*file))
            .collect()
    }

    /// The latest text of a file, if it parsed.
    pub fn file(&self, path: impl Into<FilePath>) -> Option<&TableFile> {
        if let Content::Parsed(parsed) = self.content(path.into())? {
            Some(&parsed.file)
        } else {
            None
        }
    }

    /// Every file that it has or awaits, by path.
    pub fn files(&self) -> impl Iterator<Item = FilePath> {
        self.entries.keys().copied()
    }

    /// What the live `items` lists say of an item. Of several, the first by path holds.
    pub fn item(&self, item: impl Into<ItemId>) -> Option<&ItemInfo> {
        self.items
            .get(&item.into())?
            .values()
            .next()
            .map(Arc::as_ref)
    }

    /// How a table is meant to be rolled: as an opening if a listed [`item`](Self::item) `opens`
    /// it, and otherwise as a death.
    #[doc(alias = "is_bag")]
    pub fn occasion(&self, table: impl Into<TablePath>) -> Occasion {
        let table = table.into();
        let mut candidates = self.opened_by.get(&table).into_iter().flatten();
        if candidates.any(|item| {
            self.item(*item)
                .is_some_and(|info| info.opens == Some(table))
        }) {
            Occasion::Opening
        } else {
            Occasion::Death
        }
    }

    /// Whether no file is awaited, and every change is linked.
    pub fn is_settled(&self) -> bool {
        self.changed.is_empty()
    }

    pub(super) fn own_diagnostics(&self, file: FilePath) -> impl Iterator<Item = Diagnostic> {
        self.entries[&file].findings.diagnostics.iter().cloned()
    }

    pub(crate) fn content(&self, file: FilePath) -> Option<&Content> {
        self.entries.get(&file).map(|entry| &entry.content)
    }

    /// A table, only if its latest text is what is live.
    pub(crate) fn current(&self, path: TablePath) -> Option<&Table> {
        self.table(path)
            .filter(|_| self.entries[&path.file].is_good)
    }

    pub(crate) fn check_item(&self, item: ItemId) -> Result<(), Problem> {
        let refusal = |reason| {
            Problem::new(format!(
                "the game does not take the item `{item}`: {reason}"
            ))
        };
        self.item_check
            .as_ref()
            .map_or(Ok(()), |check| check(&item).map_err(refusal))
    }
}
