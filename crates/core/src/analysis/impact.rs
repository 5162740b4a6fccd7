//! What would saving these files do?

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use serde::Serialize;

use super::{
    diff::{DiffReport, GoalChange, TablePair, TableVersion, short_diff},
    runner::Runner,
    scenario::Scenario,
};
use crate::{
    Diagnostic, Diagnostics, Library, Symbol,
    diagnostic::{FilePath, TablePath},
};

/// The result of [`impact()`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Impact {
    /// The number of tables that the edit reaches.
    pub reached: usize,
    /// What changes in those tables.
    pub diff: DiffReport,
    /// The goals that are new, or that have another status than before.
    pub goals: Vec<GoalChange>,
    /// The edited overlays that the library does not apply. They are applied for these figures. If other
    /// files are edited too, each table is compared both without them and with them.
    pub overlays: Vec<FilePath>,
}

/// The errors that a game would report if the `edited` files were saved.
///
/// `after` is a linked clone of `before` that has their new text. The errors are those that keep an
/// edited file from going live, and those that the edit causes in files that had none.
pub fn edit_errors(before: &Library, after: &Library, edited: &BTreeSet<FilePath>) -> Diagnostics {
    let overlays = unapplied_overlays(before, after, edited);
    let before = with_overlays(before, &overlays);
    let after = with_overlays(after, &overlays);
    let old_errors = before
        .diagnostics()
        .into_iter()
        .filter(Diagnostic::is_error);
    let already_broken: BTreeSet<_> = old_errors.map(|error| error.file).collect();
    let mut errors: Vec<_> = after.diagnostics().into_iter().collect();
    errors.retain(|found| found.is_error() && !already_broken.contains(&found.file));
    for &file in edited {
        // A file may have named tables only. Any of its tables has the errors of the whole file.
        let names = after.file(file).map(|file| &file.document().tables);
        let name = names.and_then(|tables| tables.keys().next().map(Symbol::from));
        errors.extend(after.errors(TablePath { file, name }));
    }
    errors.into_iter().collect()
}

/// Compares the odds and the goals of every table that the `edited` files reach.
///
/// `after` is a linked clone of `before` that has their new text. Ask [`edit_errors`] first, since a
/// table with errors keeps its last good version, and so shows no change here.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Library, analysis::{self, Sequential}, odds::GoalStatus};
///
/// let mut before = Library::default();
/// before.insert_bytes("gems.loot.ron", r#"(drops: [(item: "ruby", chance: "1/2")])"#);
/// let bat = r#"(drops: [(table: "gems.loot.ron")], goals: [(item: "ruby", chance_min: "40%")])"#;
/// before.insert_bytes("bat.loot.ron", bat);
/// before.link();
///
/// let mut after = before.clone();
/// after.insert_bytes("gems.loot.ron", r#"(drops: [(item: "ruby", chance: "1/4")])"#);
/// after.link();
///
/// let impact = analysis::impact(&before, &after, &["gems.loot.ron".into()].into(), &Sequential);
/// assert_eq!(impact.reached, 2);
/// assert_eq!(impact.goals[0].after.status, GoalStatus::Missed);
/// ```
pub fn impact(
    before: &Library,
    after: &Library,
    edited: &BTreeSet<FilePath>,
    runner: &impl Runner,
) -> Impact {
    let overlays = unapplied_overlays(before, after, edited);
    let mut pairs = edited_pairs(
        &with_overlays(before, &overlays),
        &with_overlays(after, &overlays),
    );
    // An overlay may hide what the other files do to a game without it.
    if !overlays.is_empty() && overlays.len() < edited.len() {
        pairs
            .iter_mut()
            .for_each(|pair| pair.name += " (with overlay)");
        pairs.splice(..0, edited_pairs(before, after));
    }
    let diff = short_diff(&pairs, &Scenario::default(), runner);
    Impact {
        reached: diff.reached,
        goals: diff.goals.clone(),
        diff,
        overlays,
    }
}

fn unapplied_overlays(
    before: &Library,
    after: &Library,
    edited: &BTreeSet<FilePath>,
) -> Vec<FilePath> {
    let mut overlays = Vec::new();
    for &path in edited {
        let is_overlay = |library: &Library| library.file(path).is_some_and(|own| own.is_overlay());
        if (is_overlay(before) || is_overlay(after)) && !after.overlays().contains(&path) {
            overlays.push(path);
        }
    }
    overlays
}

/// Applies those of `overlays` that the library has.
fn with_overlays<'l>(library: &'l Library, overlays: &[FilePath]) -> Cow<'l, Library> {
    if overlays.is_empty() {
        return Cow::Borrowed(library);
    }
    let mut library = library.clone();
    for &overlay in overlays {
        if library.file(overlay).is_some() {
            library.add_overlay(overlay);
        }
    }
    library.link();
    Cow::Owned(library)
}

fn edited_pairs(before: &Library, after: &Library) -> Vec<TablePair> {
    let mut pairs: BTreeMap<TablePath, TablePair> = BTreeMap::new();
    for table in before.tables() {
        let version = TableVersion::new(table.clone(), before.occasion(table.path()));
        pairs.entry(table.path()).or_default().old = Some(version);
    }
    for table in after.tables() {
        let version = TableVersion::new(table.clone(), after.occasion(table.path()));
        pairs.entry(table.path()).or_default().new = Some(version);
    }
    let edited = pairs.into_iter().filter(|(_, pair)| is_edited(pair));
    edited
        .map(|(path, pair)| TablePair {
            name: path.to_string(),
            ..pair
        })
        .collect()
}

fn is_edited(pair: &TablePair) -> bool {
    let (Some(old), Some(new)) = (&pair.old, &pair.new) else {
        return true;
    };
    // The libraries share each file that the edit has left alone.
    let has_same_files = || {
        let [old, new] = [old, new].map(|version| version.table.sources());
        old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| old.is_same_as(new))
    };
    old.occasion != new.occasion || !(old.table.is_same(&new.table) || has_same_files())
}
