//! The set of files, and the last good tables made from them.

mod linking;
mod lint;
mod lookup;

use std::{collections::BTreeMap, io, sync::Arc};

use crate::{
    ItemId, Symbol, TableId,
    collections::{HashMap, HashSet, IndexMap},
    compile::link::{Findings, declarations::Declarations, references},
    diagnostic::{Diagnostic, Diagnostics, FilePath, Severity, TablePath},
    format::TableFile,
    table::{CustomRule, ItemInfo, Table},
};

/// Whether a table can be rolled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableStatus {
    /// It, or something that it needs, has not arrived.
    Loading,
    /// It can be rolled. After a bad save, this is still its last good version.
    Ready,
    /// It has never been good. These are the errors, which may be in files that it needs.
    Failed(Diagnostics),
}

/// What one [`Library::link`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkReport {
    /// The tables that went live.
    pub published: Vec<Published>,
    /// The errors, warnings and notes that did not stand before.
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

pub(crate) enum Content {
    Awaited,
    Parsed(Arc<Declarations>),
    Rejected(Diagnostics),
    Unreadable(String),
}

pub(crate) struct Entry {
    pub(crate) content: Content,
    needs: Vec<FilePath>,
    /// From the last time that it was linked, good or bad. Its tables have moved to `live`.
    pub(crate) findings: Findings,
    pub(crate) is_good: bool,
    live: IndexMap<Option<Symbol>, Table>,
    live_declarations: Option<Arc<Declarations>>,
    /// Its keys in `id_holders`.
    held_ids: Vec<TableId>,
}

type ItemCheck = dyn Fn(&str) -> Result<(), String> + Send + Sync;

/// Links files into tables, and keeps the last good ones through bad edits. It reads no file itself.
///
/// ```
/// # use bevy_loot::Library;
/// let mut library = Library::default();
/// let read = |path: &str| std::fs::read(format!("assets/{path}"));
/// let camp = library.load("loot/elite_camp.loot.json", read)?;
/// assert_eq!(camp.name(), "Elite camp");
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Default)]
pub struct Library {
    pub(crate) entries: BTreeMap<FilePath, Entry>,
    pub(crate) needed_by: HashMap<FilePath, HashSet<FilePath>>,
    overlays: Vec<FilePath>,
    changed: HashSet<FilePath>,
    awaited: HashSet<FilePath>,
    id_holders: HashMap<TableId, FilePath>,
    /// Files that wanted an id which another held. Any change may free it.
    id_claimants: HashSet<FilePath>,
    items: HashMap<ItemId, BTreeMap<FilePath, Arc<ItemInfo>>>,
    /// For each table, the items that any version of a file has listed as opening it.
    opened_by: HashMap<TablePath, HashSet<ItemId>>,
    pub(crate) custom_rules: BTreeMap<String, Arc<dyn CustomRule>>,
    pub(crate) skips_unknown_rules: bool,
    item_check: Option<Arc<ItemCheck>>,
}

/// Setting up.
impl Library {
    /// Adds an overlay, after those that it has. No table goes live until every overlay is good.
    pub fn add_overlay(&mut self, path: impl Into<FilePath>) {
        let path = path.into();
        if !self.overlays.contains(&path) {
            self.overlays.push(path);
            self.expect(path);
            self.change_all();
        }
    }

    /// Stops applying an overlay.
    pub fn remove_overlay(&mut self, path: impl Into<FilePath>) {
        let path = path.into();
        self.overlays.retain(|overlay| *overlay != path);
        self.change_all();
    }

    /// The overlays, in the order that they apply.
    pub fn overlays(&self) -> &[FilePath] {
        &self.overlays
    }

    /// Gives the code behind `custom: "name"`.
    pub fn register_rule(&mut self, name: impl Into<String>, rule: impl CustomRule) {
        self.custom_rules.insert(name.into(), Arc::new(rule));
        self.change_all();
    }

    /// For tools without the game's code: an unknown custom rule warns and drops nothing, where it would be an error.
    pub fn skip_unknown_rules(&mut self) {
        self.skips_unknown_rules = true;
        self.change_all();
    }

    /// Holds every item id against the game's own registry. The message of an `Err` is shown at the item's line.
    pub fn check_items(
        &mut self,
        check: impl Fn(&str) -> Result<(), String> + Send + Sync + 'static,
    ) {
        self.item_check = Some(Arc::new(check));
        self.change_all();
    }

    fn change_all(&mut self) {
        self.changed.extend(self.entries.keys());
    }

    /// A library with the same custom rules, and no files.
    pub(crate) fn with_same_rules(&self) -> Self {
        Self {
            custom_rules: self.custom_rules.clone(),
            skips_unknown_rules: self.skips_unknown_rules,
            ..Self::default()
        }
    }
}

/// Giving it files. Nothing changes until [`link`](Self::link).
impl Library {
    /// Reads the file of `table` and all else that is awaited, links, and gives the table or its errors.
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

    /// Reads every awaited file, and those that they need in turn.
    pub fn fetch(&mut self, mut read: impl FnMut(&str) -> io::Result<Vec<u8>>) {
        while !self.awaited.is_empty() {
            for path in self.awaited() {
                match read(path.as_str()) {
                    Ok(bytes) => self.insert_bytes(path, bytes),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        self.mark_unreadable(path, "there is no such file")
                    }
                    Err(error) => self.mark_unreadable(path, error.to_string()),
                }
            }
        }
    }

    /// Says that a file is on its way, unless the library has it already.
    pub fn expect(&mut self, path: impl Into<FilePath>) {
        let path = path.into();
        if !self.entries.contains_key(&path) {
            self.set_content(path, Content::Awaited);
        }
    }

    /// The files that are expected or referred to, and have not been given.
    pub fn awaited(&self) -> Vec<FilePath> {
        let mut awaited: Vec<_> = self.awaited.iter().copied().collect();
        awaited.sort();
        awaited
    }

    /// Adds a file, or replaces it.
    pub fn insert(&mut self, file: TableFile) {
        if !self
            .file(file.path())
            .is_some_and(|known| known.is_same_as(&file))
        {
            self.set_content(
                file.path(),
                Content::Parsed(Arc::new(Declarations::new(file))),
            );
        }
    }

    /// Parses a file's text or bytes, and adds it or its errors.
    pub fn insert_bytes(&mut self, path: impl Into<FilePath>, bytes: impl AsRef<[u8]>) {
        let path = path.into();
        match TableFile::parse(path, bytes) {
            Ok(file) => self.insert(file),
            Err(errors) => self.reject(path, errors),
        }
    }

    /// Says that a file did not parse.
    pub fn reject(&mut self, path: impl Into<FilePath>, errors: Diagnostics) {
        self.set_content(path.into(), Content::Rejected(errors));
    }

    /// Says that a file could not be read. The error is shown where other files refer to it.
    pub fn mark_unreadable(&mut self, path: impl Into<FilePath>, reason: impl Into<String>) {
        self.set_content(path.into(), Content::Unreadable(reason.into()));
    }

    fn set_content(&mut self, path: FilePath, content: Content) {
        let needs = if let Content::Parsed(parsed) = &content {
            references::of(&parsed.file)
        } else {
            Vec::new()
        };
        if matches!(content, Content::Awaited) {
            self.awaited.insert(path)
        } else {
            self.awaited.remove(&path)
        };
        let entry = self.entries.entry(path).or_insert_with(|| Entry {
            content: Content::Awaited,
            needs: Vec::new(),
            findings: Findings::default(),
            is_good: false,
            live: IndexMap::default(),
            live_declarations: None,
            held_ids: Vec::new(),
        });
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

fn unreadable(file: FilePath, reason: &str) -> Diagnostic {
    Diagnostic::new(
        Severity::Error,
        file,
        format!("cannot read this file: {reason}"),
    )
}
