//! The set of files, and the last good tables made from them.

mod editing;
mod entry;
mod item_names;
pub(crate) mod job;
pub(crate) mod link;
mod lint;
mod sheets;

use std::{collections::BTreeMap, io, sync::Arc};

use self::{
    entry::FileEntry,
    sheets::{MappedSheets, SheetContent},
};
use crate::{
    ItemId, TableId,
    compile::{
        declarations::Declarations,
        files::{CompileOptions, Content, FileSet, TypeCheck, written_table},
        references,
    },
    diagnostic::{Diagnostic, Diagnostics, FilePath, Severity, TablePath},
    format::{Document, TableFile},
    model::names::Lookup,
    support::{
        collections::{HashMap, HashSet, IndexSet},
        sort::ColdSort,
    },
    table::{CustomRule, ItemInfo, Table, occasion::Occasion},
};

/// Whether a table can be rolled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableStatus {
    /// It, or something that it needs, has not arrived.
    Loading,
    /// It can be rolled. After a bad save, this is still its last good version.
    Ready,
    /// It has never loaded without errors. These are the errors, which may be in files that it
    /// needs.
    Failed(Diagnostics),
}

/// What one [`Library::link`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkReport {
    /// The tables that went live.
    pub published: Vec<Published>,
    /// The errors, warnings and notes that are new.
    pub diagnostics: Diagnostics,
}

/// A table that went live.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Published {
    /// The version that rolls from now on.
    pub table: Table,
    /// The version before it.
    pub replaced: Option<Table>,
}

/// Links files into tables, and keeps the last good tables when an edit has errors.
///
/// It does no I/O itself. A clone shares the files and the tables, so it is a cheap way to try an
/// edit.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::Library;
/// # std::env::set_current_dir("../..").unwrap();
/// let mut library = Library::default();
/// let read = |path: &str| std::fs::read(format!("assets/{path}"));
/// let camp = library.load("loot/elite_camp.loot.json", read)?;
/// assert_eq!(camp.name(), "Elite camp");
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Clone, Default)]
pub struct Library {
    entries: BTreeMap<FilePath, FileEntry>,
    needed_by: HashMap<FilePath, HashSet<FilePath>>,
    overlays: Vec<FilePath>,
    changed: HashSet<FilePath>,
    awaited: HashSet<FilePath>,
    id_owners: HashMap<TableId, FilePath>,
    /// The files that a background job is compiling.
    linking: HashSet<FilePath>,
    /// Files with an error that a change to any other file may fix: their id is taken, or the game
    /// refused an item that may become an affix.
    may_recover: HashSet<FilePath>,
    items: HashMap<ItemId, BTreeMap<FilePath, Arc<ItemInfo>>>,
    /// For each table, the items that any version of a file has listed as opening it.
    opened_by: HashMap<TablePath, HashSet<ItemId>>,
    sheets: MappedSheets,
    options: CompileOptions,
}

/// Setting up.
impl Library {
    /// Adds an overlay, after the existing ones. No table goes live until every overlay is good.
    pub fn add_overlay(&mut self, path: impl Into<FilePath>) {
        let path = path.into();
        if !self.overlays.contains(&path) {
            self.overlays.push(path);
            self.expect(path);
            self.mark_all_changed();
        }
    }

    /// Stops applying an overlay.
    pub fn remove_overlay(&mut self, path: impl Lookup<FilePath>) {
        let path = path.lookup();
        self.overlays.retain(|overlay| Ok(*overlay) != path);
        self.mark_all_changed();
    }

    /// The overlays, in the order that they apply.
    pub fn overlays(&self) -> &[FilePath] {
        &self.overlays
    }

    /// Registers the code for `custom: "name"`.
    pub fn register_rule(&mut self, name: impl Into<String>, rule: impl CustomRule) {
        self.options
            .custom_rules
            .insert(name.into(), Arc::new(rule));
        self.mark_all_changed();
    }

    /// For tools without the game's code: an unknown custom rule gives a warning instead of an
    /// error, and drops nothing.
    pub fn skip_unknown_rules(&mut self) {
        self.options.skips_unknown_rules = true;
        self.mark_all_changed();
    }

    /// Validates item ids against the game's own registry. An error is shown at the item's line.
    pub fn check_items(
        &mut self,
        check: impl Fn(&str) -> Result<(), String> + Send + Sync + 'static,
    ) {
        self.options.item_check = Some(Arc::new(check));
        self.mark_all_changed();
    }

    pub(crate) fn set_type_check(&mut self, check: Option<Arc<dyn TypeCheck>>) {
        self.options.type_check = check;
        self.mark_all_changed();
    }

    /// The ids that the game's [item types](Self::check_item_types) have for the tables of a file.
    pub(crate) fn game_items(&self, file: FilePath) -> Vec<ItemId> {
        let check = self.options.type_check.as_ref();
        check.map(|check| check.ids(file)).unwrap_or_default()
    }

    fn mark_all_changed(&mut self) {
        self.changed.extend(self.entries.keys());
    }

    /// A library with the same custom rules, and no files.
    pub(crate) fn with_same_rules(&self) -> Self {
        Self {
            options: CompileOptions {
                custom_rules: self.options.custom_rules.clone(),
                skips_unknown_rules: self.options.skips_unknown_rules,
                ..CompileOptions::default()
            },
            ..Self::default()
        }
    }
}

/// Adding files. Nothing changes until [`link`](Self::link).
impl Library {
    /// Reads the file of `table` and all other awaited files, links them, and returns the table or
    /// its errors.
    ///
    /// `read` is given paths from the asset root. A file that the library has is not read again.
    pub fn load(
        &mut self,
        table: impl Into<TablePath>,
        read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Table, Diagnostics> {
        let table = table.into();
        self.expect(table.file);
        self.fetch(read);
        self.link();
        self.current(table)
            .cloned()
            .ok_or_else(|| self.errors(table))
    }

    /// Reads every awaited file, and the files that those need.
    pub fn fetch(&mut self, mut read: impl FnMut(&str) -> io::Result<Vec<u8>>) {
        while !self.awaited().is_empty() {
            for path in self.awaited() {
                match read(path.as_str()) {
                    Ok(bytes) => self.insert_bytes(path, bytes),
                    Err(error) => self.mark_failed_read(path, &error),
                }
            }
        }
    }

    pub(crate) fn mark_failed_read(&mut self, path: FilePath, error: &io::Error) {
        self.mark_unreadable(path, read_failure(error));
    }

    /// Marks a file as awaited, unless the library has it already.
    pub fn expect(&mut self, path: impl Into<FilePath>) {
        let path = path.into();
        if !self.entries.contains_key(&path) {
            self.set_content(path, Content::Awaited);
        }
    }

    /// The files that are expected or referred to, and have not been given. They include the sheets
    /// that mapping files name.
    #[doc(alias = "pending", alias = "missing")]
    pub fn awaited(&self) -> Vec<FilePath> {
        let mut awaited: Vec<_> = self.awaited.iter().copied().collect();
        awaited.extend(self.sheets.waiting().map(|(_, sheet)| sheet));
        awaited.cold_sort();
        awaited.dedup();
        awaited
    }

    /// Adds a file, or replaces it.
    pub fn insert(&mut self, file: TableFile) {
        let path = file.path();
        if file.needed_sheet().is_none() {
            self.sheets.mappings.remove(&path);
            return self.set_parsed(path, file.check_mapping().map(|()| file));
        }
        match self.sheets.join(&file) {
            Some(joined) => self.set_parsed(path, joined),
            None => {
                // It has been given, so only its sheet is awaited.
                self.set_content(path, Content::Awaited);
                self.awaited.remove(&path);
            }
        }
        self.sheets.mappings.insert(path, file);
    }

    /// Parses a file's text or bytes, and adds it or its errors. The file may also be an
    /// [awaited](Self::awaited) sheet, or a new version of one.
    pub fn insert_bytes(&mut self, path: impl Into<FilePath>, bytes: impl AsRef<[u8]>) {
        let path = path.into();
        self.insert_sheet(path, Ok(bytes.as_ref()));
        if !self.is_only_sheet(path) {
            match TableFile::parse(path, bytes) {
                Ok(file) => self.insert(file),
                Err(errors) => self.reject(path, errors),
            }
        }
    }

    /// Records that a file did not parse.
    pub fn reject(&mut self, path: impl Into<FilePath>, errors: Diagnostics) {
        let path = path.into();
        self.sheets.mappings.remove(&path);
        self.set_content(path, Content::Rejected(errors));
    }

    /// Records that a file could not be read. The error is shown where other files refer to it.
    pub fn mark_unreadable(&mut self, path: impl Into<FilePath>, reason: impl Into<String>) {
        let (path, reason) = (path.into(), reason.into());
        self.insert_sheet(path, Err(&reason));
        if !self.is_only_sheet(path) {
            self.sheets.mappings.remove(&path);
            self.set_content(path, Content::Unreadable(reason));
        }
    }

    /// If `path` is a mapped sheet, reads it again for each of its mapping files, and returns those.
    pub(crate) fn insert_sheet(
        &mut self,
        path: FilePath,
        bytes: Result<&[u8], &str>,
    ) -> Vec<FilePath> {
        let content = || -> SheetContent { bytes.map(Arc::from).map_err(str::to_owned) };
        if !self.sheets.has(path) || !self.sheets.set(path, content()) {
            return Vec::new();
        }
        let readers = self.sheets.readers(path);
        let joined = readers.filter_map(|file| Some((file.path(), self.sheets.join(file)?)));
        let mut changed = Vec::new();
        for (owner, file) in Vec::from_iter(joined) {
            self.set_parsed(owner, file);
            changed.push(owner);
        }
        changed
    }

    /// Whether a mapping file has named this path, and nothing uses it as a table file.
    pub(crate) fn is_only_sheet(&self, path: FilePath) -> bool {
        self.sheets.has(path) && !self.entries.contains_key(&path)
    }

    /// The sheets that mapping files have named.
    pub(crate) fn sheets(&self) -> Vec<FilePath> {
        self.sheets.paths().collect()
    }

    fn set_parsed(&mut self, path: FilePath, file: Result<TableFile, Diagnostics>) {
        match file {
            Ok(file) if self.file(path).is_some_and(|known| known.is_same_as(&file)) => {}
            Ok(file) => self.set_content(path, Content::Parsed(Arc::new(Declarations::new(file)))),
            Err(errors) => self.set_content(path, Content::Rejected(errors)),
        }
    }

    fn set_content(&mut self, path: FilePath, content: Content) {
        let needs = if let Content::Parsed(parsed) = &content {
            references::needed_files(&parsed.file)
        } else {
            Vec::new()
        };
        if matches!(content, Content::Awaited) {
            self.awaited.insert(path);
        } else {
            self.awaited.remove(&path);
        }
        let entry = self
            .entries
            .entry(path)
            .or_insert_with(|| FileEntry::new(path));
        entry.content = content;
        for needed in std::mem::replace(&mut entry.needs, needs.clone()) {
            self.needed_by.entry(needed).or_default().remove(&path);
        }
        for needed in needs {
            self.needed_by.entry(needed).or_default().insert(path);
            self.expect(needed);
        }
        self.changed.insert(path);
    }
}

/// The parts of a table's path. A message needs the name even if no table has it.
fn file_and_name(path: &impl Lookup<TablePath>) -> (Option<FilePath>, Option<&str>) {
    match path.lookup().map_err(crate::diagnostic::split_name) {
        Ok(path) => (Some(path.file), path.name.map(|name| name.as_str())),
        Err((file, name)) => (file.lookup().ok(), name),
    }
}

/// Looking things up.
impl Library {
    /// A table's last good version.
    pub fn table(&self, path: impl Lookup<TablePath>) -> Option<&Table> {
        let path = path.lookup().ok()?;
        self.entries.get(&path.file)?.live.get(&path.name)
    }

    /// The last good version of every table, sorted by path. A file with only declarations has
    /// none.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let is_written =
            |table: &&Table| table.path().name.is_some() || table.file().document().drops.is_some();
        self.entries
            .values()
            .flat_map(|entry| entry.live.values())
            .filter(is_written)
    }

    /// Whether a table can be rolled.
    pub fn status(&self, path: impl Lookup<TablePath>) -> TableStatus {
        match (
            path.lookup().ok().and_then(|path| self.table(path)),
            file_and_name(&path),
        ) {
            (Some(_), _) => TableStatus::Ready,
            (None, (Some(file), _))
                if !self.is_unlinked(file) && self.entries.contains_key(&file) =>
            {
                TableStatus::Failed(self.errors(path))
            }
            _ => TableStatus::Loading,
        }
    }

    /// The errors that keep a table's latest text from going live, in its file or in any file that
    /// it needs.
    pub fn errors(&self, path: impl Lookup<TablePath>) -> Diagnostics {
        let (file, name) = file_and_name(&path);
        let own_error = file.and_then(|file| match self.content(file)? {
            Content::Parsed(parsed) => {
                let problem = written_table(&parsed.file, name).err()?;
                Some(Diagnostic::from_problem(Severity::Error, file, problem))
            }
            Content::Unreadable(reason) => Some(unreadable(file, reason)),
            _ => None,
        });
        let mut errors = Vec::from_iter(own_error);
        let mut files: IndexSet<FilePath> = file
            .into_iter()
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

    /// The current errors, warnings and notes. See also [`lint`](Self::lint).
    pub fn diagnostics(&self) -> Diagnostics {
        self.entries
            .keys()
            .flat_map(|file| self.own_diagnostics(*file))
            .collect()
    }

    /// The latest text of a file, if it parsed.
    pub fn file(&self, path: impl Lookup<FilePath>) -> Option<&TableFile> {
        FileSet::file(self, path.lookup().ok()?)
    }

    /// Every file that it has or awaits, by path.
    pub fn files(&self) -> impl Iterator<Item = FilePath> {
        self.entries.keys().copied()
    }

    /// An item's entry in the live `items` lists. If several files list it, the first by path is
    /// used.
    pub fn item(&self, item: impl Lookup<ItemId>) -> Option<&ItemInfo> {
        self.items
            .get(&item.lookup().ok()?)?
            .values()
            .next()
            .map(Arc::as_ref)
    }

    /// The ids that [`item`](Self::item) knows.
    pub(crate) fn listed_items(&self) -> impl Iterator<Item = ItemId> {
        self.items.keys().copied()
    }

    /// How a table is meant to be rolled: as an opening if a listed [`item`](Self::item) `opens`
    /// it, and otherwise as a death.
    #[doc(alias = "is_bag")]
    pub fn occasion(&self, table: impl Lookup<TablePath>) -> Occasion {
        let Ok(table) = table.lookup() else {
            return Occasion::Death;
        };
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

    /// Warnings about all files together: definitions that differ or are never used, and patches
    /// that match nothing.
    ///
    /// They are only meaningful when the library has all of a game's files.
    pub fn lint(&self) -> Diagnostics {
        let mut warnings = lint::differing_definitions(&self.entries, &self.diagnostics());
        // A broken file may use what seems unused.
        if self.entries.values().all(|entry| entry.is_good) {
            warnings.extend(lint::unused_definitions(&self.entries));
            warnings.extend(self.unused_patches());
        }
        warnings.into_iter().collect()
    }

    /// A warning for each patch of an overlay that matches none of the library's tables.
    pub(crate) fn unused_patches(&self) -> Vec<Diagnostic> {
        let overlays = self.overlays.iter().filter_map(|path| self.file(*path));
        lint::unused_patches(&self.entries, overlays)
    }

    /// Whether no file is awaited, and every change is linked.
    #[doc(alias = "is_loaded", alias = "is_idle")]
    pub fn is_settled(&self) -> bool {
        self.changed.is_empty() && self.linking.is_empty()
    }

    fn is_unlinked(&self, file: FilePath) -> bool {
        self.changed.contains(&file) || self.linking.contains(&file)
    }

    pub(crate) fn own_diagnostics(&self, file: FilePath) -> impl Iterator<Item = Diagnostic> {
        let entry = self.entries.get(&file).into_iter();
        entry.flat_map(|entry| entry.findings.diagnostics.iter().cloned())
    }
}

/// What the plugin needs to choose between a file on disk and the game's replacement for it.
impl Library {
    /// Whether the file was given, with or without errors.
    pub(crate) fn has_content(&self, file: FilePath) -> bool {
        matches!(
            self.content(file),
            Some(Content::Parsed(_) | Content::Rejected(_))
        )
    }

    /// Whether any version of the file has been published.
    pub(crate) fn has_gone_live(&self, file: FilePath) -> bool {
        let entry = self.entries.get(&file);
        entry.is_some_and(|entry| entry.live_declarations.is_some())
    }

    /// Whether the latest text is linked, and has errors that are not those of another file.
    pub(crate) fn has_own_errors(&self, file: FilePath) -> bool {
        self.entries.contains_key(&file)
            && !self.is_unlinked(file)
            && self.own_diagnostics(file).any(|found| found.is_error())
    }
}

impl FileSet for Library {
    fn paths(&self) -> Vec<FilePath> {
        self.files().collect()
    }

    fn content(&self, file: FilePath) -> Option<&Content> {
        self.entries.get(&file).map(|entry| &entry.content)
    }

    fn current(&self, path: TablePath) -> Option<&Table> {
        self.table(path)
            .filter(|_| self.entries[&path.file].is_good)
    }

    fn overlays(&self) -> &[FilePath] {
        &self.overlays
    }

    fn options(&self) -> &CompileOptions {
        &self.options
    }
}

// These constructors are here because they need a library.
impl Table {
    /// Compiles one file that refers to no other. The path's ending names the format.
    pub fn parse(path: &str, text: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        let path = TablePath::new(path);
        Self::from_single_file(TableFile::parse(path.file, text)?, path)
    }

    /// Compiles a document that was built in code and refers to no file.
    pub fn from_document(path: &str, document: Document) -> Result<Self, Diagnostics> {
        let path = TablePath::new(path);
        Self::from_single_file(TableFile::from_document(path.file, document), path)
    }

    fn from_single_file(file: TableFile, path: TablePath) -> Result<Self, Diagnostics> {
        let mut library = Library::default();
        library.insert(file);
        library.load(path, |_| {
            Err(std::io::Error::other(
                "use a `Library` for tables that span files",
            ))
        })
    }
}

/// Why a file cannot be read, for a message.
pub fn read_failure(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file".to_owned(),
        _ => error.to_string(),
    }
}

fn unreadable(file: FilePath, reason: &str) -> Diagnostic {
    Diagnostic::new(
        Severity::Error,
        file,
        format!("cannot read this file: {reason}"),
    )
}
