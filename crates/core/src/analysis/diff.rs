//! What did this edit change?

use serde::Serialize;

use super::{assumptions::Assumption, facts::values_to_try, runner::Runner, scenario::Scenario};
use crate::{
    FactValue, LootFacts, Odds, Symbol, Table,
    odds::{Change, ChangeKind},
    state::Occasion,
    support::collections::{IndexMap, IndexSet},
};

/// One version of a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableVersion {
    /// The table.
    pub table: Table,
    /// How it is rolled.
    pub occasion: Occasion,
}

impl TableVersion {
    /// Takes the table, and the result of [`Library::occasion`](crate::Library::occasion) for it.
    pub fn new(table: Table, occasion: Occasion) -> Self {
        Self { table, occasion }
    }
}

/// One table, before and after an edit.
#[derive(Clone, Debug, Default)]
pub struct TablePair {
    /// What the report calls the table.
    pub name: String,
    /// The version before the edit. `None` if the table was added.
    pub old: Option<TableVersion>,
    /// The version after the edit. `None` if the table was removed.
    pub new: Option<TableVersion>,
}

/// The result of [`diff`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DiffReport {
    /// The changes. A table has one entry for each set of facts that shows new ones.
    pub tables: Vec<TableDiff>,
    /// The tables that use an edited file, but in which no compared figure changed.
    pub edited: Vec<String>,
    /// The changes in `tables` that are alike in three or more tables, the most common first.
    pub groups: Vec<ChangeGroup>,
    /// The tables that have estimated figures, in which a small change cannot be seen.
    pub estimated: Vec<String>,
    /// What the figures of any table assume, apart from each entry's own facts.
    pub assumes: Vec<Assumption>,
}

/// One figure that changed by the same factor in several tables.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChangeGroup {
    /// The change in the first of the tables.
    pub example: Change,
    /// The [summary](Change::summary) that they share, such as `up 36%`.
    pub summary: String,
    /// The facts that were set in addition to those of the scenario.
    pub with: LootFacts,
    /// The names of the tables.
    pub tables: Vec<String>,
}

/// The changes in one table, with one set of facts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TableDiff {
    /// The [name](TablePair::name) of the table.
    pub table: String,
    /// Whether it exists in both versions.
    pub status: DiffStatus,
    /// The facts that were set in addition to those of the scenario.
    pub with: LootFacts,
    /// The changes that no earlier entry of this table has.
    pub changes: Vec<Change>,
}

/// What an edit did to a table as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffStatus {
    /// Only the new version has it.
    Added,
    /// Only the old version has it.
    Removed,
    /// Both versions have it.
    Changed,
}

/// Compares the odds of each pair of tables.
///
/// Facts that the scenario does not set are also tried with other values: the opposite of a
/// true-or-false fact, each text that a fact is compared with, and the numbers on both sides of
/// each comparison. Every value is tried alone, and then up to 256 combinations of them.
pub fn diff(pairs: &[TablePair], scenario: &Scenario, runner: &impl Runner) -> DiffReport {
    let edited: Vec<_> = pairs.iter().filter(|pair| pair.is_edited()).collect();
    let results = runner.map(&edited, "tables", |pair| pair.compare(scenario));
    let mut report = DiffReport::default();
    let mut assumes = IndexSet::default();
    for result in results {
        report.tables.extend(result.tables);
        report.edited.extend(result.edited);
        report.estimated.extend(result.estimated);
        assumes.extend(result.assumes);
    }
    report.assumes = assumes.into_iter().collect();
    report.groups = group_changes(&report.tables);
    report
}

fn group_changes(entries: &[TableDiff]) -> Vec<ChangeGroup> {
    const MIN_TABLES: usize = 3;
    let mut groups: IndexMap<(ChangeKind, String, &LootFacts), ChangeGroup> = IndexMap::default();
    for entry in entries
        .iter()
        .filter(|entry| entry.status == DiffStatus::Changed)
    {
        for change in &entry.changes {
            let key = (change.kind, change.summary(), &entry.with);
            let group = groups.entry(key).or_insert_with(|| ChangeGroup {
                example: *change,
                summary: change.summary(),
                with: entry.with.clone(),
                tables: Vec::new(),
            });
            group.tables.push(entry.table.clone());
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.retain(|group| group.tables.len() >= MIN_TABLES);
    groups.sort_by_key(|group| std::cmp::Reverse(group.tables.len()));
    groups
}

impl TablePair {
    /// The versions that exist.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let versions = self.old.iter().chain(&self.new);
        versions.map(|version| &version.table)
    }

    pub(super) fn is_edited(&self) -> bool {
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => {
                let is_alike =
                    old.table.is_same(&new.table) || old.table.is_written_like(&new.table);
                old.occasion != new.occasion || !is_alike
            }
            _ => true,
        }
    }

    fn status(&self) -> DiffStatus {
        match (&self.old, &self.new) {
            (None, _) => DiffStatus::Added,
            (_, None) => DiffStatus::Removed,
            _ => DiffStatus::Changed,
        }
    }

    /// The report for this pair alone.
    fn compare(&self, scenario: &Scenario) -> DiffReport {
        let mut report = DiffReport::default();
        let mut reported: Vec<Change> = Vec::new();
        for facts in self.facts_to_try(scenario) {
            let before = odds(self.old.as_ref(), scenario, &facts);
            let after = odds(self.new.as_ref(), scenario, &facts);
            if facts.is_empty() {
                for odds in [&before, &after] {
                    report
                        .assumes
                        .extend(Assumption::list(odds, odds.encounter()));
                }
            }
            if !(before.is_exact() && after.is_exact()) {
                report.estimated = vec![self.name.clone()];
            }
            // Other facts are shown only if they add something: a change of another size, or for
            // a combination of facts, a figure that has not changed yet.
            let is_combination = facts.iter().count() > 1;
            let mut changes = after.changes_from(&before);
            changes.retain(|change| {
                let mut same_figure = reported.iter().filter(|known| known.kind == change.kind);
                !same_figure.any(|known| {
                    is_combination || known.is_like(change) || known.summary() == change.summary()
                })
            });
            if !changes.is_empty() {
                reported.extend(&changes);
                report.tables.push(TableDiff {
                    table: self.name.clone(),
                    status: self.status(),
                    with: facts,
                    changes,
                });
            }
        }
        if report.tables.is_empty() {
            report.edited.push(self.name.clone());
        }
        report
    }

    /// First no facts, then each value alone, then pairs, and so on.
    fn facts_to_try(&self, scenario: &Scenario) -> Vec<LootFacts> {
        const MAX_COMBINATIONS: usize = 256;
        let mut values: IndexSet<(Symbol, FactValue)> = IndexSet::default();
        for table in self.tables() {
            let given = scenario.encounter(table, Occasion::Death).world;
            for (name, own) in values_to_try(table) {
                if given.get(name).is_none() {
                    values.extend(own.into_iter().map(|value| (name, value)));
                }
            }
        }
        // Each set comes with the index of the first value that may be added to it.
        let max_sets = 1 + values.len() + MAX_COMBINATIONS;
        let mut sets = vec![(LootFacts::default(), 0)];
        let mut next = 0;
        while next < sets.len() && sets.len() < max_sets {
            let (facts, first) = sets[next].clone();
            for (index, (name, value)) in values.iter().enumerate().skip(first) {
                if facts.get(*name).is_none() {
                    sets.push((facts.clone().with(*name, value.clone()), index + 1));
                }
            }
            next += 1;
        }
        sets.into_iter()
            .take(max_sets)
            .map(|(facts, _)| facts)
            .collect()
    }
}

/// A version that does not exist counts as a table that drops nothing.
fn odds(version: Option<&TableVersion>, scenario: &Scenario, facts: &LootFacts) -> Odds {
    let TableVersion { table, occasion } = version.cloned().unwrap_or_else(|| {
        let empty = Table::from_document("empty.loot.ron", Default::default());
        TableVersion::new(empty.expect("an empty document is valid"), Occasion::Death)
    });
    let mut scenario = scenario.clone();
    for (name, value) in facts.iter() {
        scenario = scenario.with_fact(name, value.clone());
    }
    table.odds(&scenario.encounter(&table, occasion))
}
