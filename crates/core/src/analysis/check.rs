//! Is anything wrong in these files?

use std::collections::BTreeSet;

use serde::Serialize;

use super::{assumptions::default_facts, runner::Runner, scenario::Scenario};
use crate::{
    Diagnostic, Library, Table,
    chance::ROUNDING,
    diagnostic::{FilePath, Problem, Severity},
    format::percent,
    odds::{GoalResult, GoalStatus},
    state::Occasion,
    table::values::Number,
};

/// The result of [`check`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Every error, warning and note. A missed goal is an error, and an undecided one a warning.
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
    let results = runner.map(&tables, "tables", |table| {
        check_table(table, library.occasion(table.path()))
    });
    let mut goals_met = 0;
    for report in results {
        diagnostics.extend(report.diagnostics);
        goals_met += report.goals_met;
    }
    CheckReport {
        diagnostics,
        goals_met,
    }
}

/// The part of [`check`] that needs one table's odds.
pub fn check_table(table: &Table, occasion: Occasion) -> CheckReport {
    let mut diagnostics = empty_hit_warnings(table, occasion);
    let mut goals_met = 0;
    for goal in table.goals_as(occasion) {
        match goal.status {
            GoalStatus::Met => goals_met += 1,
            GoalStatus::Missed => diagnostics.push(goal_diagnostic(table, &goal, Severity::Error)),
            GoalStatus::Undecided => {
                diagnostics.push(goal_diagnostic(table, &goal, Severity::Warning))
            }
        }
    }
    CheckReport {
        diagnostics,
        goals_met,
    }
}

fn goal_diagnostic(table: &Table, goal: &GoalResult, severity: Severity) -> Diagnostic {
    let mut encounter = crate::Encounter::solo();
    encounter.world = goal.facts.clone();
    let defaults = default_facts(table, &encounter);
    let mut diagnostic = goal.diagnostic(severity);
    if !defaults.is_empty() {
        let help = format!("this assumes {defaults}; the goal's `with` can set other values",);
        diagnostic.help = Some(crate::diagnostic::printable(&help).into_owned());
    }
    diagnostic
}

/// Warns if a `scale` formula rounds the reward of a pity hit down to nothing. A constant one gets
/// its warning on load.
fn empty_hit_warnings(table: &Table, occasion: Occasion) -> Vec<Diagnostic> {
    let has_scale = || {
        table
            .nodes()
            .iter()
            .any(|node| matches!(node.extras().scale, Some(Number::Formula(_))))
    };
    if !table.dependencies().pity || !has_scale() {
        return Vec::new();
    }
    let files = table.sources();
    let mut warnings = Vec::new();
    for counter in table
        .odds(&Scenario::default().encounter(table, occasion))
        .pity
    {
        let name = counter.name.as_str();
        if let Some(share) = counter.empty_share.filter(|share| *share > ROUNDING)
            && let Some(file) = files
                .iter()
                .find(|file| file.document().pity.contains_key(name))
        {
            let message = format!(
                "in {}, {} of the hits of `{name}` drop nothing",
                table.path(),
                percent(share)
            );
            let site = file.location().key("pity").key(name).0;
            let mut warning = site.diagnostic(Severity::Warning, Problem::new(message));
            warning.help = Some(
                "`scale` rounds an amount down, so 1 can become 0; raise the amount or the scale"
                    .into(),
            );
            warnings.push(warning);
        }
    }
    warnings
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
    file.is_some_and(|file| file.patches_others())
}

fn lint(library: &Library, is_wanted: impl Fn(FilePath) -> bool) -> Vec<Diagnostic> {
    let warnings = library.lint().into_iter();
    warnings.filter(|warning| is_wanted(warning.file)).collect()
}
