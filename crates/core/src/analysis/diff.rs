//! What did this edit change?
//!
//! Two comparisons answer it. That of the written keys misses nothing, and also says which tables
//! can have other odds. That of the figures says how much an edit matters.

mod figures;
mod files;
mod goals;
mod kept;
mod keys;
mod losses;
mod pairs;
pub(crate) mod plans;
mod scope;
mod situations;
mod summary;

use std::mem;

use serde::Serialize;

use self::plans::{PlanDiff, PlanPair};
pub use self::{
    figures::TableDiff,
    goals::GoalChange,
    keys::KeyChange,
    losses::{Loss, LossKind},
    pairs::{DiffStatus, Move, TablePair, TableVersion},
    summary::ChangeGroup,
};
use self::{files::FileChanges, kept::KeptChanges};
use super::{assumptions::Assumption, runner::Runner, scenario::Scenario};
use crate::support::collections::IndexSet;

/// The result of [`diff`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DiffReport {
    /// How many tables were compared.
    pub compared: usize,
    /// How many of them were added, removed or moved, or use an edited file.
    pub reached: usize,
    /// The changes in the tables that both versions have, the largest first. Like ones are together.
    pub summary: Vec<ChangeGroup>,
    /// What players have stored, and would lose.
    pub losses: Vec<Loss>,
    /// The goals that are new, or that have another status than before.
    pub goals: Vec<GoalChange>,
    /// The plans that the edit reaches, once [`add_plans`](Self::add_plans) has compared them.
    plans: Vec<PlanDiff>,
    /// Every key that changed, whether or not a figure shows it.
    pub keys: Vec<KeyChange>,
    /// The tables that only the new version has.
    pub added: Vec<String>,
    /// The tables that only the old version has.
    pub removed: Vec<String>,
    /// The tables that have another path than before.
    pub moved: Vec<Move>,
    /// The changes. A table has one entry for each set of facts that shows new ones.
    pub tables: Vec<TableDiff>,
    /// The tables that the edit reaches, but in which no compared figure changed.
    pub edited: Vec<String>,
    /// The changes of one figure that are alike in three or more tables, the most common first.
    pub groups: Vec<ChangeGroup>,
    /// The tables that have estimated figures, in which a small change cannot be seen.
    pub estimated: Vec<String>,
    /// What the figures of any table assume, apart from each entry's own facts.
    pub assumes: Vec<Assumption>,
}

impl DiffReport {
    /// Whether both versions are the same, apart from comments and layout.
    pub fn is_empty(&self) -> bool {
        self.plans.is_empty() && self.reached == 0
    }

    pub(crate) fn plans(&self) -> &[PlanDiff] {
        &self.plans
    }

    /// Plays both versions of each plan whose file or tables differ. One can take seconds.
    pub(crate) fn add_plans(&mut self, pairs: &[PlanPair], runner: &impl Runner) {
        for (plan, keys) in runner
            .map(pairs, "plans", plans::compare)
            .into_iter()
            .flatten()
        {
            self.plans.push(plan);
            self.keys.extend(keys);
        }
    }
}

/// Compares the keys, the odds and the goals of each pair of tables.
///
/// A removed table and an added one are compared with each other if the table seems to have moved.
///
/// Facts that the scenario does not set are also tried with other values: those of
/// [`fact_controls`](super::fact_controls()), and several across each number's range. Every value
/// is tried alone, and then up to 256 combinations of them.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Table, analysis::{self, Scenario, Sequential, TablePair, TableVersion}, state::Occasion};
///
/// let version = |text| Table::parse("bat.loot.ron", text).map(|bat| TableVersion::new(bat, Occasion::Death));
/// let pair = TablePair {
///     name: "bat.loot.ron".into(),
///     old: Some(version(r#"(drops: [(item: "gold", chance: "50%", amount: 10)])"#)?),
///     new: Some(version(r#"(drops: [(item: "gold", chance: "49%", amount: 1000)])"#)?),
/// };
/// let report = analysis::diff(&[pair], &Scenario::default(), &Sequential);
/// assert_eq!(report.summary[0].example.to_string(), "gold 5 -> 490 a kill on average");
/// assert_eq!(report.keys.len(), 2);
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
pub fn diff(pairs: &[TablePair], scenario: &Scenario, runner: &impl Runner) -> DiffReport {
    compare(pairs, scenario, KeptChanges::at_most(usize::MAX), runner)
}

/// A [`diff`] for a person to read, in bounded memory.
///
/// If more than 50,000 figures change, the longest lists keep only their largest changes, and
/// [count the rest](TableDiff::left_out). The summary and the groups have only those that are kept.
pub fn short_diff(pairs: &[TablePair], scenario: &Scenario, runner: &impl Runner) -> DiffReport {
    compare(pairs, scenario, KeptChanges::at_most(50_000), runner)
}

fn compare(
    pairs: &[TablePair],
    scenario: &Scenario,
    kept: KeptChanges,
    runner: &impl Runner,
) -> DiffReport {
    let pairs = pairs::join_moves(pairs);
    let files = FileChanges::find(&pairs, runner);
    let reached = Vec::from_iter((0..pairs.len()).filter(|index| files.reach(*index)));
    let results = runner.map(&reached, "tables", |&index| {
        let pair = &pairs[index].pair;
        let relevant = files.relevant_facts(index)?;
        let mut figures = figures::compare(pair, scenario, &relevant);
        let entries = mem::take(&mut figures.entries);
        let has_changes = !entries.is_empty();
        files.note_figures(index, entries.iter().flat_map(|entry| &entry.changes));
        kept.add(index, entries);
        Some((has_changes, figures, goals::changes(pair)))
    });

    let mut report = DiffReport {
        compared: pairs.len(),
        reached: reached.len(),
        losses: losses::find(reached.iter().map(|index| &pairs[*index])),
        tables: kept.into_entries(),
        ..DiffReport::default()
    };
    let mut assumes = IndexSet::default();
    for (index, result) in reached.into_iter().zip(results) {
        let (has_changes, figures, goals) = result.unwrap_or_default();
        let matched = &pairs[index];
        let name = &matched.pair.name;
        match matched.pair.status() {
            DiffStatus::Added => report.added.push(name.clone()),
            DiffStatus::Removed => report.removed.push(name.clone()),
            DiffStatus::Changed => report.moved.extend(matched.as_move()),
        }
        if !has_changes {
            report.edited.push(name.clone());
        }
        if figures.is_estimated {
            report.estimated.push(name.clone());
        }
        report.goals.extend(goals);
        assumes.extend(figures.assumes);
    }
    report.assumes = assumes.into_iter().collect();
    report.keys = files.into_keys();
    (report.summary, report.groups) = summary::summarize(&report.tables);
    report
}
