//! What did this edit change?

use std::collections::BTreeSet;

use serde::Serialize;

use super::{runner::Runner, scenario::Scenario};
use crate::{LootFacts, Odds, Table, odds::Change, state::Occasion};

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
/// Each true-or-false fact that the scenario does not set is also tried with its other value, one
/// fact at a time.
pub fn diff(pairs: &[TablePair], scenario: &Scenario, runner: &impl Runner) -> DiffReport {
    let edited: Vec<_> = pairs.iter().filter(|pair| pair.is_edited()).collect();
    let results = runner.map(&edited, "tables", |pair| pair.compare(scenario));
    let mut report = DiffReport::default();
    for (pair, entries) in edited.into_iter().zip(results) {
        if entries.is_empty() {
            report.edited.push(pair.name.clone());
        }
        report.tables.extend(entries);
    }
    report
}

impl TablePair {
    /// The versions that exist.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let versions = self.old.iter().chain(&self.new);
        versions.map(|version| &version.table)
    }

    fn is_edited(&self) -> bool {
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => !old.table.is_written_like(&new.table),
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

    fn compare(&self, scenario: &Scenario) -> Vec<TableDiff> {
        let mut entries: Vec<TableDiff> = Vec::new();
        for facts in self.facts_to_try(scenario) {
            let before = odds(self.old.as_ref(), scenario, &facts);
            let after = odds(self.new.as_ref(), scenario, &facts);
            let mut changes = after.changes_from(&before);
            for earlier in &entries {
                changes.retain(|change| !earlier.changes.iter().any(|known| known.is_like(change)));
            }
            if !changes.is_empty() {
                entries.push(TableDiff {
                    table: self.name.clone(),
                    status: self.status(),
                    with: facts,
                    changes,
                });
            }
        }
        entries
    }

    /// First no facts, and then each free true-or-false fact at the opposite of its default.
    fn facts_to_try(&self, scenario: &Scenario) -> Vec<LootFacts> {
        let mut opposites = BTreeSet::new();
        for table in self.tables() {
            let given = scenario.encounter(table, Occasion::Death).world;
            for (name, default) in table.facts() {
                if let Some(default) = default.as_bool()
                    && table.dependencies().reads_fact(name)
                    && given.get(name).is_none()
                {
                    opposites.insert((name, !default));
                }
            }
        }
        let mut sets = vec![LootFacts::default()];
        sets.extend(
            opposites
                .into_iter()
                .map(|fact| LootFacts::from_iter([fact])),
        );
        sets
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
