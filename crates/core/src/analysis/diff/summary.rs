//! Puts like changes on one line, and the largest lines first.

use std::{cmp::Reverse, collections::BTreeSet, hash::Hash, mem};

use serde::Serialize;

use super::{figures::TableDiff, pairs::DiffStatus, situations::shape};
use crate::{
    LootFacts,
    odds::{Change, ChangeKind},
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
    },
    table::Unit,
};

/// A figure that changed by about the same factor in one table or more.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChangeGroup {
    /// The largest of the changes, which is that of the first name in the first table.
    pub example: Change,
    /// Their [summary](Change::summary), such as `up 36%`, or `up 18%-22%` if they differ.
    pub summary: String,
    /// The facts that were set for the example, in addition to those of the scenario.
    pub with: LootFacts,
    /// Whether the player was given all the items that the rules ask about.
    pub owns_all: bool,
    /// The [subjects](crate::odds::ChangeKind::subject). There are several if many changed alike.
    pub names: Vec<String>,
    /// The names of the tables.
    pub tables: Vec<String>,
    /// What one roll of the first table is called.
    #[serde(skip)]
    pub unit: Unit,
}

/// Changes with their tables, the largest first.
type Line<'a> = Vec<(&'a Change, &'a TableDiff)>;

const MIN_TABLES: usize = 3;
const MIN_NAMES: usize = 5;

/// The whole summary, and the figures that changed alike in several tables.
pub(super) fn summarize(entries: &[TableDiff]) -> (Vec<ChangeGroup>, Vec<ChangeGroup>) {
    let mut lines = Vec::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.status == DiffStatus::Changed)
    {
        // An item's chance comes before those at its rarities, which often only repeat it.
        let mut whole = None;
        for change in &entry.changes {
            let told = (change.kind.item(), change.direction(), rank(change));
            match change.kind {
                ChangeKind::ChanceAtRarity(..) if whole == Some(told) => continue,
                ChangeKind::Chance(_) => whole = Some(told),
                _ => {}
            }
            lines.push(vec![(change, entry)]);
        }
    }
    // Rounded amounts and different numbers of rolls spread the effect of one edit widely.
    let by_figure = join(lines, MIN_TABLES, 2.0, |line| line[0].0.kind);
    let shared = by_figure.iter().filter(|line| line.len() >= MIN_TABLES);
    let mut groups = Vec::from_iter(shared.map(describe));
    groups.cold_sort_by_key(|group| Reverse(group.tables.len()));

    // One heavier entry of a large pick makes all the others a little rarer.
    let lines = join(by_figure, MIN_NAMES, 1.25, |line| {
        let tables = BTreeSet::from_iter(line.iter().map(|(_, entry)| &entry.table));
        (mem::discriminant(&line[0].0.kind), tables)
    });
    (lines.iter().map(describe).collect(), groups)
}

/// Sorts by size. Sizes that differ only by rounding error are equal.
pub(super) fn rank(change: &Change) -> Reverse<u64> {
    Reverse((change.size() * 1e9).round() as u64)
}

/// Joins each `least` or more lines that have the same key, facts and direction, and whose sizes
/// differ by a factor of `spread` at most. The result has the largest first.
fn join<'a, K: Hash + Eq>(
    mut lines: Vec<Line<'a>>,
    least: usize,
    spread: f64,
    key: impl Fn(&Line<'a>) -> K,
) -> Vec<Line<'a>> {
    lines.cold_sort_by_key(|line| rank(line[0].0));
    let mut alike: IndexMap<_, Vec<Line>> = IndexMap::default();
    for line in lines {
        let (change, entry) = line[0];
        let direction = (change.direction(), change.percent().is_some());
        let key = (key(&line), shape(&entry.with), entry.owns_all, direction);
        alike.entry(key).or_default().push(line);
    }
    let mut joined = Vec::new();
    for lines in alike.values() {
        let mut rest = &lines[..];
        while let Some(first) = rest.first() {
            let smallest = first[0].0.size() / spread;
            let count = rest.partition_point(|line| line[0].0.size() >= smallest);
            let (own, after) = rest.split_at(if count >= least { count } else { 1 });
            joined.push(own.concat());
            rest = after;
        }
    }
    joined.cold_sort_by_key(|line| {
        let (change, entry) = line[0];
        (rank(change), entry.owns_all || !entry.with.is_empty())
    });
    joined
}

fn describe(line: &Line) -> ChangeGroup {
    let (example, entry) = line[0];
    let changes = line.iter().map(|(change, _)| *change);
    let smallest = changes.clone().max_by_key(|change| rank(change));
    let summary = match (smallest.and_then(Change::percent), example.percent()) {
        (Some(low), Some(high)) if low != high => format!("{} {low}-{high}", example.direction()),
        _ => example.summary(),
    };
    let kinds = IndexSet::from_iter(changes.map(|change| change.kind));
    let tables = IndexSet::from_iter(line.iter().map(|(_, entry)| &entry.table));
    ChangeGroup {
        example: *example,
        summary,
        with: entry.with.clone(),
        owns_all: entry.owns_all,
        names: kinds.into_iter().map(|kind| kind.subject()).collect(),
        tables: tables.into_iter().cloned().collect(),
        unit: entry.unit.clone(),
    }
}
