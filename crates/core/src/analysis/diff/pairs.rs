//! The two versions of a table, and how those of a moved table find each other.

use serde::Serialize;

use crate::{
    Table,
    compile::files::written_table,
    state::Occasion,
    support::{
        collections::{HashMap, IndexMap},
        sort::ColdSort,
    },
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

    /// Whether results for `other` hold for this too.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.table.is_same(&other.table) && self.occasion == other.occasion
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

/// What an edit did to a table or a plan as a whole.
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

impl DiffStatus {
    pub(super) fn of(has_old: bool, has_new: bool) -> Self {
        match (has_old, has_new) {
            (false, _) => Self::Added,
            (_, false) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// A table that has another path than before.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// Its old [name](TablePair::name).
    pub from: String,
    /// Its new one.
    pub to: String,
}

impl TablePair {
    /// The versions that exist.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let versions = self.old.iter().chain(&self.new);
        versions.map(|version| &version.table)
    }

    /// The old and the new table, if both exist.
    pub(super) fn both(&self) -> Option<[&Table; 2]> {
        Some([&self.old.as_ref()?.table, &self.new.as_ref()?.table])
    }

    pub(super) fn status(&self) -> DiffStatus {
        DiffStatus::of(self.old.is_some(), self.new.is_some())
    }
}

pub(super) struct MatchedPair {
    pub(super) pair: TablePair,
    /// The name that the old version had, if the table has moved.
    pub(super) moved_from: Option<String>,
}

impl MatchedPair {
    pub(super) fn as_move(&self) -> Option<Move> {
        Some(Move {
            from: self.moved_from.clone()?,
            to: self.pair.name.clone(),
        })
    }
}

/// What a table may keep when it moves, the surest sign first.
const SIGNS: [fn(&Table) -> Option<String>; 5] = [
    |table| Some(table.id().to_string()),
    |table| Some(format!("{} {}", base_name(table), rules_text(table)?)),
    rules_text,
    |table| Some(base_name(table)),
    |table| {
        let mut items = table.items();
        items.cold_sort();
        (!items.is_empty()).then(|| format!("{items:?}"))
    },
];

/// Its path without the folder and the format.
fn base_name(table: &Table) -> String {
    let path = table.path();
    let file = path.file.as_str().rsplit('/').next().unwrap_or_default();
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    format!("{stem}#{}", path.name.as_deref().unwrap_or_default())
}

fn rules_text(table: &Table) -> Option<String> {
    let (rules, _) = written_table(table.file(), table.path().name.as_deref()).ok()?;
    serde_json::to_string(rules)
        .ok()
        .filter(|_| !rules.is_empty())
}

/// Makes one pair of each removed table and the added table that alone shares a sign with it.
pub(super) fn join_moves(pairs: &[TablePair]) -> Vec<MatchedPair> {
    let mut all = IndexMap::default();
    for (index, pair) in pairs.iter().cloned().enumerate() {
        let moved_from = None;
        all.insert(index, MatchedPair { pair, moved_from });
    }
    for sign in SIGNS {
        let mut by_sign: HashMap<String, [Vec<usize>; 2]> = HashMap::default();
        for (index, MatchedPair { pair, .. }) in &all {
            if pair.both().is_none()
                && let Some(sign) = pair.tables().next().and_then(sign)
            {
                by_sign.entry(sign).or_default()[usize::from(pair.old.is_none())].push(*index);
            }
        }
        for [removed, added] in by_sign.into_values() {
            if let ([removed], [added]) = (&removed[..], &added[..])
                && let Some(MatchedPair { pair, .. }) = all.swap_remove(removed)
            {
                all[added].pair.old = pair.old;
                all[added].moved_from = Some(pair.name);
            }
        }
    }
    all.sort_keys();
    all.into_values().collect()
}
