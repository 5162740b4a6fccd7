//! Deciding which files go live after a change.

use super::{Content, Entry, Library, LinkReport, Published, unreadable};
use crate::{
    collections::{HashSet, IndexMap, IndexSet},
    compile::link::{Linker, table_id},
    diagnostic::{Diagnostic, Diagnostics, FilePath, Location, Problem, TablePath},
    table::Table,
};

/// Linking.
impl Library {
    /// Compiles the files that changed and those that depend on them. A file goes live once it and all it needs are good.
    pub fn link(&mut self) -> LinkReport {
        if self.changed.is_empty() {
            return LinkReport::default();
        }
        let mut stale =
            self.with_dependents(self.changed.iter().chain(&self.id_claimants).copied());
        let waiting = self.with_dependents(self.awaited.iter().copied());
        self.changed = stale.extract_if(|file| waiting.contains(file)).collect();
        let mut order: Vec<_> = stale.iter().copied().collect();
        order.sort();

        let mut linker = Linker::new(self, &stale);
        order.iter().for_each(|file| linker.link_file(*file));
        let mut findings = linker.findings;
        let stood_before: HashSet<Diagnostic> = order
            .iter()
            .flat_map(|file| self.own_diagnostics(*file))
            .collect();
        order.iter().for_each(|file| self.release_ids(*file));
        for &file in &order {
            let mut found = findings.remove(&file).unwrap_or_default();
            found.diagnostics.extend(
                self.file_errors(file)
                    .into_iter()
                    .chain(self.claim_id(file)),
            );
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
            has_bad_need
                || has_error
                || entry.findings.incomplete
                || !matches!(entry.content, Content::Parsed(_))
        };
        let bad = self.with_dependents(order.iter().copied().filter(is_faulty));
        let published = order
            .iter()
            .flat_map(|file| self.publish(*file, !bad.contains(file)))
            .collect();
        let diagnostics = order
            .iter()
            .flat_map(|file| self.own_diagnostics(*file))
            .filter(|found| !stood_before.contains(found));
        LinkReport {
            published,
            diagnostics: diagnostics.collect(),
        }
    }

    /// Compiles one table, whatever the rest of its file lacks.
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

    fn entry(&mut self, file: FilePath) -> &mut Entry {
        self.entries
            .get_mut(&file)
            .expect("only files with an entry are linked")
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
            for id in std::mem::take(&mut entry.held_ids) {
                self.id_holders.remove(&id);
            }
        }
    }

    fn claim_id(&mut self, path: FilePath) -> Option<Diagnostic> {
        self.id_claimants.remove(&path);
        let file = self.file(path)?.clone();
        let id = table_id(&file, None);
        let holder = *self.id_holders.entry(id).or_insert(path);
        if holder == path {
            let held = &mut self.entry(path).held_ids;
            if !held.contains(&id) {
                held.push(id);
            }
            return None;
        }
        self.id_claimants.insert(path);
        let place = self.file(holder).map_or_else(
            || holder.to_string(),
            |other| Location(other.root().key("id")).to_string(),
        );
        let problem = Problem::new(format!("the id `{id}` is taken by {place}"))
            .help("give each file its own, or leave it out");
        Some(file.root().key("id").error(problem))
    }

    fn publish(&mut self, file: FilePath, is_good: bool) -> Vec<Published> {
        let entry = self.entry(file);
        let tables = std::mem::take(&mut entry.findings.tables);
        entry.is_good = is_good;
        let (true, Content::Parsed(declarations)) = (is_good, &entry.content) else {
            return Vec::new();
        };
        let declarations = declarations.clone();
        let replaced = std::mem::replace(&mut entry.live, tables);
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

impl Entry {
    /// Whether the file still wants the id that it is live under, or is too broken to say.
    fn claims_its_live_id(&self) -> bool {
        let Some(live) = &self.live_declarations else {
            return false;
        };
        match &self.content {
            Content::Parsed(now) => table_id(&now.file, None) == table_id(&live.file, None),
            _ => true,
        }
    }
}
