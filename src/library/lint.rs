//! Warnings that hold only for a whole set of files.

use super::{Content, Library};
use crate::{
    collections::HashSet,
    compile::link::patch::PatchId,
    diagnostic::{Diagnostic, Diagnostics, Problem, Severity},
    table::definitions::Definitions,
};

impl Library {
    /// Warnings about the files taken together: definitions that differ or are never used, and patches that match nothing.
    ///
    /// They mean something only when the library has all of a game's files.
    pub fn lint(&self) -> Diagnostics {
        // A broken file may well use what seems unused.
        let is_whole = self.entries.values().all(|entry| entry.is_good);
        let unused = is_whole.then(|| self.unused_definitions().chain(self.idle_patches()));
        self.differing_definitions()
            .into_iter()
            .chain(unused.into_iter().flatten())
            .collect()
    }

    fn definitions_by_file(&self) -> impl Iterator<Item = &Definitions> {
        self.entries
            .values()
            .filter_map(|entry| match &entry.content {
                Content::Parsed(parsed) => Some(&parsed.definitions),
                _ => None,
            })
    }

    fn differing_definitions(&self) -> Vec<Diagnostic> {
        let errors: HashSet<_> = self.diagnostics().into_iter().collect();
        let mut all = Definitions::default();
        let clashes = self.definitions_by_file().flat_map(|own| all.absorb(own));
        let not_errors =
            clashes.filter(|clash| !errors.contains(&clash.diagnostic(Severity::Error)));
        not_errors
            .map(|clash| clash.diagnostic(Severity::Warning))
            .collect()
    }

    fn unused_definitions(&self) -> impl Iterator<Item = Diagnostic> {
        let used: HashSet<_> = self
            .entries
            .values()
            .flat_map(|entry| &entry.findings.used)
            .copied()
            .collect();
        // A file of declarations that nothing here includes is being checked alone.
        let has_users = |file| {
            let document = self.file(file).map(|file| file.document());
            document.is_some_and(|document| document.drops.is_some() || !document.tables.is_empty())
                || self
                    .needed_by
                    .get(&file)
                    .is_some_and(|users| !users.is_empty())
        };
        let declared = self.definitions_by_file().flat_map(Definitions::iter);
        declared
            .filter(move |declared| {
                !used.contains(&declared.key()) && has_users(declared.site.file())
            })
            .map(|declared| {
                let (namespace, name) = declared.key();
                declared.site.key_diagnostic(
                    Severity::Warning,
                    Problem::new(format!("no rule uses the {namespace} `{name}`")),
                )
            })
    }

    fn idle_patches(&self) -> impl Iterator<Item = Diagnostic> {
        let applied: HashSet<_> = self
            .entries
            .values()
            .flat_map(|entry| &entry.findings.patched_by)
            .copied()
            .collect();
        let overlays = self
            .overlays()
            .iter()
            .filter_map(|overlay| self.file(*overlay));
        let patches = overlays
            .flat_map(|file| (0..file.document().patches.len()).map(move |index| (file, index)));
        patches.filter(move |(file, index)| !applied.contains(&PatchId { overlay: file.path(), index: *index })).map(
            |(file, index)| {
                let problem = Problem::new("this patch matches nothing").help(
                    "its `table` starts from this file's folder, and `rule` or `item` must stand in that table itself",
                );
                file.root().key("patches").index(index).warning(problem)
            },
        )
    }
}
