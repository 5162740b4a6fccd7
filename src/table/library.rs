//! The set of files, and the last good tables made from them.

use std::{collections::BTreeMap, io, sync::Arc};

use super::{
    CustomRule, ItemInfo, Table,
    link::{Findings, Linker, declarations::Declarations, references, table_id, written_table},
};
use crate::{
    ItemId, Symbol, TableId,
    collections::{HashMap, HashSet, IndexMap, IndexSet},
    format::{Diagnostic, Diagnostics, FilePath, Location, Problem, Severity, TableFile, TablePath},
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
    /// The tables that went live, each with the version that it replaced.
    pub published: Vec<(Table, Option<Table>)>,
    /// The errors, warnings and notes that did not stand before.
    pub diagnostics: Diagnostics,
}

pub(super) enum Content {
    Awaited,
    Parsed(Arc<Declarations>),
    Rejected(Diagnostics),
    Unreadable(String),
}

pub(super) struct Entry {
    pub(super) content: Content,
    needs: Vec<FilePath>,
    /// From the last time that it was linked, good or bad. Its tables have moved to `live`.
    pub(super) findings: Findings,
    pub(super) is_good: bool,
    live: IndexMap<Option<Symbol>, Table>,
    live_declarations: Option<Arc<Declarations>>,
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
    pub(super) entries: BTreeMap<FilePath, Entry>,
    pub(super) needed_by: HashMap<FilePath, HashSet<FilePath>>,
    overlays: Vec<FilePath>,
    changed: HashSet<FilePath>,
    awaited: HashSet<FilePath>,
    id_holders: HashMap<TableId, FilePath>,
    /// Files that wanted an id which another held. Any change may free it.
    id_claimants: HashSet<FilePath>,
    items: HashMap<ItemId, BTreeMap<FilePath, Arc<ItemInfo>>>,
    pub(super) custom_rules: BTreeMap<String, Arc<dyn CustomRule>>,
    pub(super) skips_unknown_rules: bool,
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
    pub fn check_items(&mut self, check: impl Fn(&str) -> Result<(), String> + Send + Sync + 'static) {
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
        self.current(table).cloned().ok_or_else(|| self.errors(table))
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
        if !self.file(file.path()).is_some_and(|known| known.is_same_as(&file)) {
            self.set_content(file.path(), Content::Parsed(Arc::new(Declarations::new(file))));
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
        let needs = if let Content::Parsed(parsed) = &content { references::of(&parsed.file) } else { Vec::new() };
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

/// Linking.
impl Library {
    /// Compiles the files that changed and those that depend on them. A file goes live once it and all it needs are good.
    pub fn link(&mut self) -> LinkReport {
        if self.changed.is_empty() {
            return LinkReport::default();
        }
        let mut stale = self.with_dependents(self.changed.iter().chain(&self.id_claimants).copied());
        let waiting = self.with_dependents(self.awaited.iter().copied());
        self.changed = stale.extract_if(|file| waiting.contains(file)).collect();
        let mut order: Vec<_> = stale.iter().copied().collect();
        order.sort();

        let mut linker = Linker::new(self, &stale);
        order.iter().for_each(|file| linker.link_file(*file));
        let mut findings = linker.findings;
        let stood_before: HashSet<Diagnostic> = order.iter().flat_map(|file| self.own_diagnostics(*file)).collect();
        self.id_holders.retain(|_, holder| !stale.contains(holder) || self.entries[holder].claims_its_live_id());
        for &file in &order {
            let mut found = findings.remove(&file).unwrap_or_default();
            found.diagnostics.extend(self.file_errors(file).into_iter().chain(self.claim_id(file)));
            self.entry(file).findings = found;
        }

        let is_faulty = |file: &FilePath| {
            let entry = &self.entries[file];
            let has_bad_need = entry
                .needs
                .iter()
                .chain(&self.overlays)
                .any(|need| !stale.contains(need) && !self.entries[need].is_good);
            let has_error = entry.findings.diagnostics.iter().any(Diagnostic::is_error);
            has_bad_need || has_error || entry.findings.incomplete || !matches!(entry.content, Content::Parsed(_))
        };
        let bad = self.with_dependents(order.iter().copied().filter(is_faulty));
        let published = order.iter().flat_map(|file| self.publish(*file, !bad.contains(file))).collect();
        let diagnostics =
            order.iter().flat_map(|file| self.own_diagnostics(*file)).filter(|found| !stood_before.contains(found));
        LinkReport { published, diagnostics: diagnostics.collect() }
    }

    /// Compiles one table, whatever the rest of its file lacks.
    pub(crate) fn link_only(&self, table: TablePath) -> Result<Table, Diagnostics> {
        let stale = self.entries.keys().copied().collect();
        let mut linker = Linker::new(self, &stale);
        linker.root(table).ok_or_else(|| {
            linker.findings.into_values().flat_map(|found| found.diagnostics).filter(Diagnostic::is_error).collect()
        })
    }

    fn entry(&mut self, file: FilePath) -> &mut Entry {
        self.entries.get_mut(&file).expect("only files with an entry are linked")
    }

    /// `files`, and all that need them. Every file needs the overlays.
    fn with_dependents(&self, files: impl Iterator<Item = FilePath>) -> HashSet<FilePath> {
        let mut found: IndexSet<FilePath> = files.collect();
        let mut next = 0;
        while let Some(&file) = found.get_index(next) {
            if self.overlays.contains(&file) {
                return self.entries.keys().copied().collect();
            }
            found.extend(self.needed_by.get(&file).into_iter().flatten());
            next += 1;
        }
        found.into_iter().collect()
    }

    /// Why a file has no content. If it is missing and others refer to it, they tell of that.
    fn file_errors(&self, file: FilePath) -> Vec<Diagnostic> {
        match &self.entries[&file].content {
            Content::Rejected(errors) => errors.to_vec(),
            Content::Unreadable(reason) if self.needed_by.get(&file).is_none_or(HashSet::is_empty) => {
                vec![unreadable(file, reason)]
            }
            _ => Vec::new(),
        }
    }

    fn claim_id(&mut self, path: FilePath) -> Option<Diagnostic> {
        self.id_claimants.remove(&path);
        let file = self.file(path)?.clone();
        let id = table_id(&file, None);
        let holder = *self.id_holders.entry(id).or_insert(path);
        if holder == path {
            return None;
        }
        self.id_claimants.insert(path);
        let place =
            self.file(holder).map_or_else(|| holder.to_string(), |other| Location(other.root().key("id")).to_string());
        let problem =
            Problem::new(format!("the id `{id}` is taken by {place}")).help("give each file its own, or leave it out");
        Some(file.root().key("id").error(problem))
    }

    fn publish(&mut self, file: FilePath, is_good: bool) -> Vec<(Table, Option<Table>)> {
        let entry = self.entry(file);
        let tables = std::mem::take(&mut entry.findings.tables);
        entry.is_good = is_good;
        let (true, Content::Parsed(declarations)) = (is_good, &entry.content) else { return Vec::new() };
        let declarations = declarations.clone();
        let replaced = std::mem::replace(&mut entry.live, tables);
        let published = entry.live.iter().map(|(name, table)| (table.clone(), replaced.get(name).cloned())).collect();
        let before = entry.live_declarations.replace(declarations.clone());
        for item in before.iter().filter_map(|before| before.items.as_ref()).flat_map(IndexMap::keys) {
            self.items.entry(*item).or_default().remove(&file);
        }
        for (item, info) in declarations.items.iter().flatten() {
            self.items.entry(*item).or_default().insert(file, info.clone());
        }
        published
    }
}

impl Entry {
    /// Whether the file still wants the id that it is live under, or is too broken to say.
    fn claims_its_live_id(&self) -> bool {
        let Some(live) = &self.live_declarations else { return false };
        match &self.content {
            Content::Parsed(now) => table_id(&now.file, None) == table_id(&live.file, None),
            _ => true,
        }
    }
}

fn unreadable(file: FilePath, reason: &str) -> Diagnostic {
    Diagnostic::new(Severity::Error, file, format!("cannot read this file: {reason}"))
}

/// Looking things up.
impl Library {
    /// A table's last good version.
    pub fn table(&self, path: impl Into<TablePath>) -> Option<&Table> {
        let path = path.into();
        self.entries.get(&path.file)?.live.get(&path.name)
    }

    /// The last good version of every table that a file wrote, by path. Files that only declare things have none.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let is_written = |table: &&Table| table.path().name.is_some() || table.file().document().drops.is_some();
        self.entries.values().flat_map(|entry| entry.live.values()).filter(is_written)
    }

    /// Whether a table can be rolled.
    pub fn status(&self, path: impl Into<TablePath>) -> TableStatus {
        let path = path.into();
        match self.table(path) {
            Some(_) => TableStatus::Ready,
            None if self.changed.contains(&path.file) || !self.entries.contains_key(&path.file) => TableStatus::Loading,
            None => TableStatus::Failed(self.errors(path)),
        }
    }

    /// The errors that keep a table's latest text from going live, in its file or in any that it needs.
    pub fn errors(&self, path: impl Into<TablePath>) -> Diagnostics {
        let path = path.into();
        let mut errors: Vec<Diagnostic> = match self.content(path.file) {
            Some(Content::Parsed(parsed)) => {
                written_table(&parsed.file, path.name).err().map(|problem| problem.in_file(Severity::Error, path.file))
            }
            Some(Content::Unreadable(reason)) => Some(unreadable(path.file, reason)),
            _ => None,
        }
        .into_iter()
        .collect();
        let mut files: IndexSet<FilePath> = std::iter::once(path.file).chain(self.overlays.iter().copied()).collect();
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
        self.entries.keys().flat_map(|file| self.own_diagnostics(*file)).collect()
    }

    /// The latest text of a file, if it parsed.
    pub fn file(&self, path: impl Into<FilePath>) -> Option<&TableFile> {
        if let Content::Parsed(parsed) = self.content(path.into())? { Some(&parsed.file) } else { None }
    }

    /// Every file that it has or awaits, by path.
    pub fn files(&self) -> impl Iterator<Item = FilePath> {
        self.entries.keys().copied()
    }

    /// What the live `items` lists say of an item. Of several, the first by path holds.
    pub fn item(&self, item: impl Into<ItemId>) -> Option<&ItemInfo> {
        self.items.get(&item.into())?.values().next().map(Arc::as_ref)
    }

    /// Whether no file is awaited, and every change is linked.
    pub fn is_settled(&self) -> bool {
        self.changed.is_empty()
    }

    fn own_diagnostics(&self, file: FilePath) -> impl Iterator<Item = Diagnostic> {
        self.entries[&file].findings.diagnostics.iter().cloned()
    }

    pub(super) fn content(&self, file: FilePath) -> Option<&Content> {
        self.entries.get(&file).map(|entry| &entry.content)
    }

    /// A table, only if its latest text is what is live.
    pub(super) fn current(&self, path: TablePath) -> Option<&Table> {
        self.table(path).filter(|_| self.entries[&path.file].is_good)
    }

    pub(super) fn check_item(&self, item: ItemId) -> Result<(), Problem> {
        let refusal = |reason| Problem::new(format!("the game does not take the item `{item}`: {reason}"));
        self.item_check.as_ref().map_or(Ok(()), |check| check(&item).map_err(refusal))
    }
}
