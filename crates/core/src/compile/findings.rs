//! What linking found out about one file.

use super::patch::PatchId;
use crate::{
    Symbol, Table,
    diagnostic::{Diagnostic, FilePath, Severity},
    support::collections::{HashSet, IndexMap},
    table::definitions::{Definitions, Namespace},
};

#[derive(Clone)]
pub struct Findings {
    file: FilePath,
    pub(crate) diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// Whether something that it needs is broken, even if the error is in another file.
    pub(crate) incomplete: bool,
    pub(crate) tables: IndexMap<Option<Symbol>, Table>,
    pub(crate) used: HashSet<(Namespace, Symbol)>,
    pub(crate) patched_by: HashSet<PatchId>,
    /// The entries that its `pick_items` have made.
    pub(super) picked_items: u64,
}

impl Findings {
    /// Each error costs a search for a similar name, and a mistake in a column repeats on every
    /// row.
    pub(super) const MAX_ERRORS: usize = 100;

    pub(crate) fn new(file: FilePath) -> Self {
        Self {
            file,
            diagnostics: Vec::new(),
            errors: 0,
            incomplete: false,
            tables: IndexMap::default(),
            used: HashSet::default(),
            patched_by: HashSet::default(),
            picked_items: 0,
        }
    }

    pub(crate) fn has_max_errors(&self) -> bool {
        self.errors >= Self::MAX_ERRORS
    }

    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        let is_error = diagnostic.is_error();
        self.errors += usize::from(is_error);
        self.diagnostics.push(diagnostic);
        if is_error && self.errors == Self::MAX_ERRORS {
            let message = format!(
                "this file is checked only as far as its first {} errors",
                self.errors
            );
            self.diagnostics
                .push(Diagnostic::new(Severity::Error, self.file, message));
        }
    }

    /// Merges definitions and reports their conflicts. Returns whether they agree.
    pub(super) fn merge(&mut self, into: &mut Definitions, other: &Definitions) -> bool {
        let conflicts = into.merge(other);
        for conflict in &conflicts {
            self.report(conflict.diagnostic(Severity::Error));
        }
        conflicts.is_empty()
    }
}
