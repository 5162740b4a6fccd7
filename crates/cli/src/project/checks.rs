//! The diagnostics that take long to find: missed goals, and warnings about all files together.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use bevy_loot_core::{
    Diagnostic, Library,
    analysis::{self, TableVersion},
    format::{FilePath, TablePath},
    internal::{FileSet, HashMap, LibraryExt, TableVersionExt, cancel, check_table, lock},
};

/// What the checks have found so far. A workspace shares it with its snapshots.
#[derive(Clone, Default)]
pub(super) struct Checks(Arc<Mutex<Results>>);

#[derive(Default)]
struct Results {
    /// Counts the changes of files. A result for an earlier revision is dropped.
    revision: u64,
    lints: Vec<Diagnostic>,
    patches: Vec<Diagnostic>,
    tables: HashMap<TablePath, Measured>,
}

/// The result for one version of a table, so that it is measured only once.
struct Measured {
    version: TableVersion,
    diagnostics: Vec<Diagnostic>,
}

impl Checks {
    pub(super) fn revision(&self) -> u64 {
        lock(&self.0).revision
    }

    /// Drops what points into the old texts of `files`. The rest stays until it is found again.
    pub(super) fn forget(&self, files: &BTreeSet<FilePath>) {
        let is_kept = |found: &Diagnostic| !files.contains(&found.file);
        let mut results = lock(&self.0);
        results.revision += 1;
        results.lints.retain(is_kept);
        results.patches.retain(is_kept);
        results
            .tables
            .retain(|_, measured| measured.diagnostics.iter().all(is_kept));
    }

    pub(super) fn diagnostics(&self) -> Vec<Diagnostic> {
        let results = lock(&self.0);
        let of_tables = results
            .tables
            .values()
            .flat_map(|measured| &measured.diagnostics);
        results
            .lints
            .iter()
            .chain(&results.patches)
            .chain(of_tables)
            .cloned()
            .collect()
    }

    /// Runs every check on `library`, which is that of `revision`. The tables of `first` go first.
    pub(super) fn run(
        &self,
        library: &Library,
        revision: u64,
        first: &BTreeSet<FilePath>,
        on_change: impl Fn(),
    ) {
        // `change` says whether the diagnostics are now different.
        let store = |change: &mut dyn FnMut(&mut Results) -> bool| {
            let mut results = lock(&self.0);
            let has_changed = results.revision == revision && change(&mut results);
            drop(results);
            if has_changed {
                on_change();
            }
            cancel::check();
        };
        let files: BTreeSet<_> = library.files().collect();
        let mut lints: Vec<_> = library.lint().into_iter().collect();
        lints.extend(analysis::unused_items(library, &files));
        store(&mut |results| {
            let mut has_changed = replace(&mut results.lints, &lints);
            results.tables.retain(|path, measured| {
                let is_current = library.current(*path).is_some();
                has_changed |= !is_current && !measured.diagnostics.is_empty();
                is_current
            });
            has_changed
        });

        let mut tables: Vec<_> = library
            .tables()
            .filter(|table| library.is_good(table.path().file))
            .collect();
        tables.sort_by_key(|table| !first.contains(&table.path().file));
        for table in tables {
            let occasion = library.occasion(table.path());
            let version = TableVersion::new(table.clone(), occasion);
            let is_same = |known: &Measured| known.version.is_same(&version);
            if lock(&self.0).tables.get(&table.path()).is_some_and(is_same) {
                continue;
            }
            let diagnostics = check_table(table, occasion).diagnostics;
            store(&mut |results| {
                let measured = Measured {
                    version: version.clone(),
                    diagnostics: diagnostics.clone(),
                };
                let old = results.tables.insert(table.path(), measured);
                old.map(|old| old.diagnostics).unwrap_or_default() != diagnostics
            });
        }

        let mut patches = Vec::new();
        if analysis::has_patches(library, &files) {
            let mut library = library.clone();
            // One overlay at a time, since each links every table twice.
            for file in files {
                let overlay = BTreeSet::from([file]);
                if analysis::has_patches(&library, &overlay) {
                    cancel::check();
                    patches.extend(analysis::check_patches(&mut library, &overlay));
                }
            }
        }
        store(&mut |results| replace(&mut results.patches, &patches));
    }
}

/// Returns whether `old` was different.
fn replace(old: &mut Vec<Diagnostic>, new: &[Diagnostic]) -> bool {
    std::mem::replace(old, new.to_vec()) != new
}
