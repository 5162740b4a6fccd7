//! The files under one asset root, as an editor has them.

use std::{collections::BTreeSet, io, sync::Arc};

use bevy_loot_core::{
    Diagnostics, Library,
    format::{FilePath, TableFile, TextPosition, TextRange},
    internal::{LibraryExt, Source, TableFileExt, decode_lossy},
};

use super::{
    checks::Checks,
    completion::{self, Completion},
    files::{Files, Occurrence},
    rename::{self, Rename, RenameError},
    snapshot::{Contents, Snapshot},
};

/// The table files under one asset root, saved or not.
///
/// Give it files with [`insert`](Self::insert), and then call [`link`](Self::link). As in
/// `loot check`, a custom rule is a warning, and drops nothing.
pub struct Workspace {
    library: Library,
    files: Files,
    checks: Checks,
    /// The files that changed since the last link.
    changed: BTreeSet<FilePath>,
    /// Those that changed before it.
    edited: BTreeSet<FilePath>,
    snapshot: Option<Snapshot>,
}

impl Default for Workspace {
    fn default() -> Self {
        let mut library = Library::default();
        library.skip_unknown_rules();
        Self {
            library,
            files: Files::default(),
            checks: Checks::default(),
            changed: BTreeSet::new(),
            edited: BTreeSet::new(),
            snapshot: None,
        }
    }
}

/// Changing it.
impl Workspace {
    /// Adds a file, or replaces it. Returns `false` if it has the same text as before.
    pub fn insert(&mut self, file: FilePath, bytes: &[u8]) -> bool {
        let old = self.files.get(file);
        let content = match TableFile::parse(file, bytes) {
            Ok(parsed)
                if old
                    .and_then(|old| old.parsed())
                    .is_some_and(|old| old.is_same_as(&parsed)) =>
            {
                return false;
            }
            Ok(parsed) => {
                self.library.insert(parsed.clone());
                Ok(parsed)
            }
            Err(errors) => {
                self.library.reject(file, errors);
                Err(Source::new(file, decode_lossy(bytes).0))
            }
        };
        self.files.insert(file, content);
        self.changed.insert(file);
        true
    }

    /// Removes a file.
    pub fn remove(&mut self, file: FilePath) {
        self.library.forget(file);
        self.files.remove(file);
        self.changed.insert(file);
    }

    /// Compiles what has changed, and what depends on that.
    ///
    /// `read` is given the path, from the asset root, of each file that is needed and was not inserted.
    /// If a [`Cancellation`](super::Cancellation) stops it, the next call starts again.
    pub fn link(&mut self, mut read: impl FnMut(&str) -> io::Result<Vec<u8>>) {
        self.library.forget_unneeded();
        while !self.library.awaited().is_empty() {
            for file in self.library.awaited() {
                match read(file.as_str()) {
                    Ok(bytes) => {
                        self.insert(file, &bytes);
                    }
                    Err(error) => self.library.mark_failed_read(file, &error),
                }
            }
        }
        self.library.link();
        self.checks.forget(&self.changed);
        self.edited = std::mem::take(&mut self.changed);
        self.snapshot = None;
    }
}

/// Asking about it.
impl Workspace {
    /// Every file that it has, and every missing file that one of those needs.
    pub fn files(&self) -> impl Iterator<Item = FilePath> {
        self.library.files()
    }

    /// The text that a file's positions refer to. It has no byte-order mark, and its lines end in `\n`.
    pub fn text(&self, file: FilePath) -> Option<&str> {
        Some(&self.files.get(file)?.source().text)
    }

    /// The errors, warnings and notes of the last link, and those that [`Snapshot::check`] has found.
    pub fn diagnostics(&self) -> Diagnostics {
        let linked = self.library.diagnostics().into_iter();
        linked.chain(self.checks.diagnostics()).collect()
    }

    /// The diagnostics of an inserted file, before a [`link`](Self::link) that will be slow because
    /// many files need it. `None` in any other case.
    ///
    /// It misses what only the link finds, such as a cycle of references.
    pub fn preview(&self, file: FilePath) -> Option<Diagnostics> {
        self.library.preview(file)
    }

    /// What may be typed at a position. The caller filters it by what is typed already.
    pub fn completions(&self, file: FilePath, position: TextPosition) -> Vec<Completion> {
        completion::find(&self.files, file, position).unwrap_or_default()
    }

    /// Where the table, file, item, rarity, counter, deck or pool at a position is defined.
    pub fn definitions(&self, file: FilePath, position: TextPosition) -> Vec<Occurrence> {
        self.files.definitions(file, position)
    }

    /// Where the name at a position is used, in sheets too.
    pub fn references(
        &self,
        file: FilePath,
        position: TextPosition,
        with_definitions: bool,
    ) -> Vec<Occurrence> {
        self.files.references(file, position, with_definitions)
    }

    /// The name that [`rename`](Self::rename) would change at a position, with its range.
    pub fn name_to_rename(
        &self,
        file: FilePath,
        position: TextPosition,
    ) -> Result<(TextRange, String), RenameError> {
        rename::prepare(&self.files, file, position)
    }

    /// The edits that rename the item or the named table at a position. It changes nothing itself.
    pub fn rename(
        &self,
        file: FilePath,
        position: TextPosition,
        new_name: &str,
    ) -> Result<Rename, RenameError> {
        rename::rename(&self.files, file, position, new_name)
    }

    /// The workspace as of its last link. Only the first call after a link makes a copy.
    pub fn snapshot(&mut self) -> Snapshot {
        let copy = || {
            Snapshot(Arc::new(Contents {
                library: self.library.copy(),
                files: self.files.clone(),
                checks: self.checks.clone(),
                revision: self.checks.revision(),
                edited: self.edited.clone(),
            }))
        };
        self.snapshot.get_or_insert_with(copy).clone()
    }
}
