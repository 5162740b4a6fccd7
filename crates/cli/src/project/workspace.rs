//! Texts, and the tables that they link into. It reads no file.

use std::{
    collections::BTreeSet,
    io,
    sync::{Arc, OnceLock},
};

use bevy_loot_core::{
    Diagnostic, Diagnostics, ItemTypes, Library,
    format::{FilePath, Severity, TableFile},
    internal::{FileSet, LibraryExt, Source, TableFileExt, decode_lossy, read_failure},
};

use super::{
    checks::Checks,
    snapshot::Snapshot,
    texts::{File, Texts},
};

/// The table files under one asset root, saved or not.
///
/// Give it files with [`insert`](Self::insert), and then call [`link`](Self::link). As in
/// `loot check`, a custom rule is a warning, and drops nothing.
pub struct Workspace {
    pub(crate) library: Library,
    pub(crate) texts: Texts,
    checks: Checks,
    /// The files that changed since the last link.
    pub(super) changed: BTreeSet<FilePath>,
    /// Those that changed before it.
    edited: BTreeSet<FilePath>,
    snapshot: OnceLock<Snapshot>,
}

/// A file's bytes, after parsing.
#[derive(Clone)]
pub(super) enum Version {
    Parsed(TableFile),
    Broken(Arc<Source>, Diagnostics),
}

impl Version {
    pub(super) fn parse(file: FilePath, bytes: &[u8]) -> Self {
        match TableFile::parse(file, bytes) {
            Ok(parsed) => Self::Parsed(parsed),
            Err(errors) => Self::Broken(Source::new(file, decode_lossy(bytes).0).into(), errors),
        }
    }
}

impl Default for Workspace {
    fn default() -> Self {
        let mut library = Library::default();
        library.skip_unknown_rules();
        Self::of(library, Texts::default())
    }
}

/// Changing it.
impl Workspace {
    fn of(library: Library, texts: Texts) -> Self {
        Self {
            library,
            texts,
            checks: Checks::default(),
            changed: BTreeSet::new(),
            edited: BTreeSet::new(),
            snapshot: OnceLock::new(),
        }
    }

    /// A workspace with the same files, which changes apart from this one.
    pub(super) fn fork(&self) -> Self {
        Self::of(self.library.clone(), self.texts.clone())
    }

    /// Adds a file, or replaces it. Returns `false` if it has the same text as before.
    pub fn insert(&mut self, file: FilePath, bytes: &[u8]) -> bool {
        let is_new_sheet = self.put_sheet(file, Ok(bytes));
        (!self.library.is_only_sheet(file) && self.put(Version::parse(file, bytes))) || is_new_sheet
    }

    /// If a mapping file names `file`, gives it these bytes. Returns whether they are new.
    pub(super) fn put_sheet(&mut self, file: FilePath, bytes: Result<&[u8], &io::Error>) -> bool {
        let reason = bytes.err().map(read_failure).unwrap_or_default();
        let mappings = self.library.insert_sheet(file, bytes.map_err(|_| &*reason));
        self.changed.extend(mappings.first().map(|_| file));
        self.changed.extend(&mappings);
        !mappings.is_empty()
    }

    pub(super) fn put(&mut self, version: Version) -> bool {
        let (file, content) = match version {
            Version::Parsed(parsed) => {
                // The library has a mapping file with the tables of its sheet added.
                let old = match parsed.needed_sheet() {
                    Some(_) => self.texts.get(parsed.path()).and_then(|old| old.parsed()),
                    None => self.library.file(parsed.path()),
                };
                if old.is_some_and(|old| old.is_same_as(&parsed)) {
                    return false;
                }
                self.library.insert(parsed.clone());
                (parsed.path(), Ok(parsed))
            }
            Version::Broken(source, errors) => {
                self.library.reject(source.path, errors);
                (source.path, Err(source))
            }
        };
        self.texts.insert(file, content);
        self.changed.insert(file);
        true
    }

    /// Holds the tables against the game's item types. A description that cannot be read is an error
    /// of its own file, and the tables then have no such check.
    pub(super) fn put_types(&mut self, description: Option<&Result<Vec<u8>, String>>) {
        let file = FilePath::new(ItemTypes::FILE_NAME);
        let types = match description {
            None => Ok(ItemTypes::default()),
            Some(Ok(bytes)) => ItemTypes::from_json(bytes),
            Some(Err(reason)) => {
                let message = format!("cannot read the game's item types: {reason}");
                Err(Diagnostic::new(Severity::Error, file, message))
            }
        };
        self.library.forget(file);
        if let Err(error) = &types {
            self.library.reject(file, error.clone().into());
        }
        self.library.check_item_types(types.unwrap_or_default());
    }

    /// Removes a file that cannot be read, and gives the reason to whatever awaits it.
    pub(super) fn put_error(&mut self, file: FilePath, error: &io::Error) {
        if self.texts.get(file).is_some() {
            self.remove(file);
        }
        if self.library.content(file).is_some() {
            self.library.mark_failed_read(file, error);
        }
    }

    /// Removes a file.
    pub fn remove(&mut self, file: FilePath) {
        self.library.forget(file);
        self.texts.remove(file);
        self.changed.insert(file);
    }

    /// Compiles what has changed, and what depends on that.
    ///
    /// `read` is given the path, from the asset root, of each file that is needed and was not inserted.
    /// If a [`Cancellation`](crate::ide::Cancellation) stops it, the next call starts again.
    pub fn link(&mut self, mut read: impl FnMut(&str) -> io::Result<Vec<u8>>) {
        self.expect_only(&[]);
        while !self.library.awaited().is_empty() {
            for file in self.library.awaited() {
                match read(file.as_str()) {
                    Ok(bytes) => _ = self.insert(file, &bytes),
                    Err(error) => {
                        self.put_sheet(file, Err(&error));
                        self.put_error(file, &error);
                    }
                }
            }
        }
        self.compile();
    }

    /// Awaits `files`, and forgets every other missing file that no table needs.
    pub(super) fn expect_only(&mut self, files: &[FilePath]) {
        self.library.forget_unneeded();
        for &file in files {
            self.library.expect(file);
        }
    }

    pub(super) fn compile(&mut self) {
        self.library.link();
        self.texts.follow_sheets(&self.library);
        self.checks.forget(&self.changed);
        self.edited = std::mem::take(&mut self.changed);
        self.snapshot.take();
    }
}

/// Asking about it.
impl Workspace {
    /// Every file that it has, and every missing file that one of those needs.
    pub fn files(&self) -> impl Iterator<Item = FilePath> {
        self.library.files().chain(self.library.sheets())
    }

    /// The text that a file's positions refer to. It has no byte-order mark, and its lines end in `\n`.
    pub fn text(&self, file: FilePath) -> Option<&str> {
        let is_it = |sheet: &&File| sheet.path() == file;
        let found = self
            .texts
            .get(file)
            .or_else(|| self.texts.sheets().find(is_it));
        Some(&found?.source().text)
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

    /// The workspace as of its last link. Only the first call after a link makes a copy.
    pub fn snapshot(&self) -> Snapshot {
        let copy = || Snapshot {
            library: Arc::new(self.library.clone()),
            texts: Arc::new(self.texts.clone()),
            checks: self.checks.clone(),
            revision: self.checks.revision(),
            edited: Arc::new(self.edited.clone()),
        };
        self.snapshot.get_or_init(copy).clone()
    }
}
