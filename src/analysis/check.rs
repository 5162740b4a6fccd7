//! Is anything wrong in these files?

use std::collections::BTreeSet;

use serde::Serialize;

use super::runner::Runner;
use crate::{
    Diagnostic, Library,
    diagnostic::{FilePath, Severity},
};

/// The result of [`check`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Every error, warning and note. A missed goal is an error.
    pub diagnostics: Vec<Diagnostic>,
    /// The number of goals that are met.
    pub goals_met: usize,
}

/// Finds the problems in a linked library, and measures the goals of all its tables.
///
/// Unused definitions are reported only in `files`. Any other file was loaded as a dependency, and
/// may have users that are not loaded. Overlays are checked by [`check_patches`].
pub fn check(library: &Library, files: &BTreeSet<FilePath>, runner: &impl Runner) -> CheckReport {
    let mut diagnostics: Vec<_> = library.diagnostics().into_iter().collect();
    diagnostics.extend(lint(library, |file| {
        files.contains(&file) && !library.overlays().contains(&file)
    }));

    let tables: Vec<_> = library.tables().collect();
    let goals = runner.map(&tables, "tables", |table| table.goals());
    let mut goals_met = 0;
    for goal in goals.iter().flatten() {
        if goal.is_met {
            goals_met += 1;
        } else {
            diagnostics.push(goal.diagnostic(Severity::Error));
        }
    }
    CheckReport {
        diagnostics,
        goals_met,
    }
}

/// Whether any of `files`, or any applied overlay, has patches for [`check_patches`] to check.
pub fn has_patches(library: &Library, files: &BTreeSet<FilePath>) -> bool {
    let mut candidates = files.iter().chain(library.overlays());
    candidates.any(|file| file_has_patches(library, *file))
}

/// Checks the applied overlays, and tries each of `files` that has patches as an overlay.
///
/// First load every table that a patch might match, or it is reported as matching nothing. The
/// library has its original overlays again when this returns.
pub fn check_patches(library: &mut Library, files: &BTreeSet<FilePath>) -> Vec<Diagnostic> {
    let applied = library.overlays().to_vec();
    let mut diagnostics = lint(library, |file| applied.contains(&file));
    for &overlay in files {
        if applied.contains(&overlay) || !file_has_patches(library, overlay) {
            continue;
        }
        library.add_overlay(overlay);
        diagnostics.extend(library.link().diagnostics);
        diagnostics.extend(lint(library, |file| file == overlay));
        library.remove_overlay(overlay);
        library.link();
    }
    diagnostics
}

fn file_has_patches(library: &Library, file: FilePath) -> bool {
    let file = library.file(file);
    file.is_some_and(|file| !file.document().patches.is_empty())
}

fn lint(library: &Library, is_wanted: impl Fn(FilePath) -> bool) -> Vec<Diagnostic> {
    let warnings = library.lint().into_iter();
    warnings.filter(|warning| is_wanted(warning.file)).collect()
}
