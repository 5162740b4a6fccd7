//! Compiles the files that changed, and publishes those without errors.

use std::sync::Arc;

use super::{Library, LinkReport, Published, entry::FileEntry, item_names, unreadable};
use crate::{
    compile::{
        files::{Content, FileSet, table_id},
        findings::Findings,
        linker::Linker,
    },
    diagnostic::{Diagnostic, Diagnostics, FilePath, Location, Problem, TablePath},
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        sort::ColdSort,
    },
    table::Table,
};

/// What compiling found in each file.
pub type Compiled = HashMap<FilePath, Findings>;

/// Compiles the `stale` files. The others keep the tables of their last link.
pub(super) fn compile(files: &dyn FileSet, stale: &HashSet<FilePath>) -> Compiled {
    let mut linker = Linker::new(files, stale);
    for file in sorted(stale) {
        #[cfg(feature = "cli")]
        crate::support::cancel::check();
        linker.link_file(file);
        if let (Some(parsed), Some(found)) = (files.file(file), linker.findings.get_mut(&file)) {
            found.diagnostics.extend(item_names::check(parsed, files));
        }
    }
    if let Some(types) = &files.options().type_check {
        types.check(files, &mut linker.findings);
    }
    linker.findings
}

fn sorted(files: &HashSet<FilePath>) -> Vec<FilePath> {
    let mut sorted: Vec<_> = files.iter().copied().collect();
    sorted.cold_sort();
    sorted
}

impl Library {
    /// Compiles the files that changed and those that depend on them.
    ///
    /// A file goes live once it and every file that it needs have no errors.
    pub fn link(&mut self) -> LinkReport {
        // The files stay marked as changed while they compile, in case that is cancelled.
        let changed = self.changed.clone();
        let stale = self.take_stale();
        let waiting = std::mem::replace(&mut self.changed, changed);
        let compiled = compile(self, &stale);
        self.changed = waiting;
        self.apply(&stale, compiled)
    }

    /// The files to compile now. Those that wait for another file stay marked as changed.
    pub(super) fn take_stale(&mut self) -> HashSet<FilePath> {
        if self.changed.is_empty() {
            return HashSet::default();
        }
        let sources = self.changed.iter().chain(&self.may_recover);
        let mut stale = self.with_dependents(sources.copied());
        let mappings = self.sheets.waiting().map(|(mapping, _)| mapping);
        let waiting = self.with_dependents(self.awaited.iter().copied().chain(mappings));
        self.changed = stale.extract_if(|file| waiting.contains(file)).collect();
        stale
    }

    /// Publishes what was compiled from the `stale` files.
    pub(super) fn apply(
        &mut self,
        stale: &HashSet<FilePath>,
        mut findings: Compiled,
    ) -> LinkReport {
        let order = sorted(stale);
        let reported_before: HashSet<Diagnostic> = order
            .iter()
            .flat_map(|file| self.own_diagnostics(*file))
            .collect();
        for &file in &order {
            self.release_ids(file);
        }
        for &file in &order {
            let mut found = findings
                .remove(&file)
                .unwrap_or_else(|| Findings::new(file));
            found.diagnostics.extend(
                self.file_errors(file)
                    .into_iter()
                    .chain(self.claim_id(file)),
            );
            if (self.options.item_check.is_some() || self.options.type_check.is_some())
                && found.diagnostics.iter().any(Diagnostic::is_error)
            {
                self.may_recover.insert(file);
            }
            self.entry(file).findings = found;
        }

        let is_broken = |file: &FilePath| {
            let entry = &self.entries[file];
            let has_bad_need = entry
                .needs
                .iter()
                .chain(&self.overlays)
                .any(|need| !stale.contains(need) && !self.entries[need].is_good);
            let has_error = entry.findings.diagnostics.iter().any(Diagnostic::is_error);
            has_bad_need
                || has_error
                || entry.findings.incomplete
                || !matches!(entry.content, Content::Parsed(_))
        };
        let bad = self.with_dependents(order.iter().copied().filter(is_broken));
        let published = order
            .iter()
            .flat_map(|file| self.publish(*file, !bad.contains(file)))
            .collect();
        let diagnostics = order
            .iter()
            .flat_map(|file| self.own_diagnostics(*file))
            .filter(|found| !reported_before.contains(found));
        LinkReport {
            published,
            diagnostics: diagnostics.collect(),
        }
    }

    /// Compiles one table, even if the rest of its file has errors.
    pub(crate) fn link_only(&self, table: TablePath) -> Result<Table, Diagnostics> {
        let stale = self.entries.keys().copied().collect();
        let mut linker = Linker::new(self, &stale);
        linker.root(table).ok_or_else(|| {
            linker
                .findings
                .into_values()
                .flat_map(|found| found.diagnostics)
                .filter(Diagnostic::is_error)
                .collect()
        })
    }

    fn entry(&mut self, file: FilePath) -> &mut FileEntry {
        self.entries
            .get_mut(&file)
            .expect("only files with an entry are linked")
    }

    /// `files`, and all that need them. Every file needs the overlays.
    pub(super) fn with_dependents(
        &self,
        files: impl Iterator<Item = FilePath>,
    ) -> HashSet<FilePath> {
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

    /// Why a file has no content. A missing file is reported by the files that refer to it, if any.
    pub(super) fn file_errors(&self, file: FilePath) -> Vec<Diagnostic> {
        match &self.entries[&file].content {
            Content::Rejected(errors) => errors.to_vec(),
            Content::Unreadable(reason)
                if self.needed_by.get(&file).is_none_or(HashSet::is_empty) =>
            {
                vec![unreadable(file, reason)]
            }
            _ => Vec::new(),
        }
    }

    fn release_ids(&mut self, file: FilePath) {
        let entry = self.entry(file);
        if !entry.claims_its_live_id() {
            for id in std::mem::take(&mut entry.owned_ids) {
                self.id_owners.remove(&id);
            }
        }
    }

    fn claim_id(&mut self, path: FilePath) -> Option<Diagnostic> {
        self.may_recover.remove(&path);
        let file = self.file(path)?.clone();
        let id = table_id(&file, None);
        let owner = *self.id_owners.entry(id).or_insert(path);
        if owner == path {
            let owned = &mut self.entry(path).owned_ids;
            if !owned.contains(&id) {
                owned.push(id);
            }
            return None;
        }
        self.may_recover.insert(path);
        let location = self.file(owner).map_or_else(
            || owner.to_string(),
            |other| Location(other.root().key("id")).to_string(),
        );
        let problem = Problem::new(format!("the id `{id}` is taken by {location}"))
            .help("give each file its own, or leave it out");
        Some(file.root().key("id").error(problem))
    }

    fn publish(&mut self, file: FilePath, is_good: bool) -> Vec<Published> {
        let entry = self.entry(file);
        let tables = std::mem::take(&mut entry.findings.tables);
        entry.is_good = is_good;
        let declarations = match &entry.content {
            Content::Parsed(declarations) if is_good => declarations.clone(),
            _ => return Vec::new(),
        };
        let replaced = std::mem::replace(&mut entry.live, Arc::new(tables));
        let published = entry
            .live
            .iter()
            .map(|(name, table)| Published {
                table: table.clone(),
                replaced: replaced.get(name).cloned(),
            })
            .collect();
        let before = entry.live_declarations.replace(declarations.clone());
        for item in before
            .iter()
            .filter_map(|before| before.items.as_ref())
            .flat_map(IndexMap::keys)
        {
            self.items.entry(*item).or_default().remove(&file);
        }
        for (item, info) in declarations.items.iter().flatten() {
            self.items
                .entry(*item)
                .or_default()
                .insert(file, info.clone());
            if let Some(bag) = info.opens {
                self.opened_by.entry(bag).or_default().insert(*item);
            }
        }
        published
    }
}
