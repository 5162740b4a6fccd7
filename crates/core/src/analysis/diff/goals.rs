//! Which goals an edit breaks or repairs.

use serde::Serialize;

use super::pairs::{TablePair, TableVersion};
use crate::{
    diagnostic::TablePath,
    odds::{GoalResult, GoalStatus},
};

/// A goal whose status an edit changes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GoalChange {
    /// The table that has the goal.
    pub table: TablePath,
    /// The [name](TablePair::name) of that table.
    pub name: String,
    /// Its status before the edit. `None` if the edit added the goal, or changed its bound.
    pub before: Option<GoalStatus>,
    /// Its result after the edit.
    pub after: GoalResult,
}

pub(super) fn changes(pair: &TablePair) -> Vec<GoalChange> {
    let Some(new) = pair.new.as_ref().filter(|new| new.table.has_goals()) else {
        return Vec::new();
    };
    let goals = |version: &TableVersion| version.table.goals_as(version.occasion);
    let old_goals = pair.old.as_ref().map(goals).unwrap_or_default();
    let mut changes = Vec::new();
    for goal in goals(new) {
        let same_goal = old_goals.iter().find(|old| {
            old.subject == goal.subject && old.bound == goal.bound && old.facts == goal.facts
        });
        let before = same_goal.map(|old| old.status);
        if before != Some(goal.status) {
            changes.push(GoalChange {
                table: new.table.path(),
                name: pair.name.clone(),
                before,
                after: goal,
            });
        }
    }
    changes
}
