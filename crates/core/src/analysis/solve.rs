//! Which value meets this goal?

mod candidates;
mod parameter;

use std::io;

use serde::Serialize;

pub use self::{
    candidates::parameters_for,
    parameter::{Parameter, ParameterError, ParameterKey},
};
use crate::{
    Encounter, Library, Table,
    odds::{Figure, GoalBound, GoalResult, GoalStatus, GoalSubject},
    state::Occasion,
};

/// What [`solve`] aims for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SolveGoal {
    /// What the goal is about.
    pub subject: GoalSubject,
    /// What the goal requires.
    pub bound: GoalBound,
    /// The encounter that it is measured with.
    pub encounter: Encounter,
}

/// How one version of a table does against a [`SolveGoal`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The chance or the mean. For a goal on a wait, the share of players who succeed in time.
    pub share: Figure,
    /// Whether the goal is met.
    pub status: GoalStatus,
}

/// What [`solve`] found.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Solution {
    /// This value only just meets the goal.
    Value(f64, Trial),
    /// Every value meets the goal.
    Any,
    /// No value meets the goal. It holds the closest one, if the table compiles with that.
    Impossible(Option<(f64, Trial)>),
}

/// The result of [`solve`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SolveReport {
    /// How the table does as it is written.
    pub now: Trial,
    /// The value to use.
    pub solution: Solution,
}

/// Finds the value of `parameter` that only just meets `goal`, to four significant figures.
///
/// It assumes that the odds move in one direction as the value grows. If they are estimates,
/// the whole interval must meet the goal. The library is not changed.
pub fn solve(
    library: &Library,
    table: &Table,
    parameter: &Parameter,
    goal: &SolveGoal,
) -> SolveReport {
    let mut scratch = library.with_same_rules();
    for overlay in library.overlays() {
        scratch.add_overlay(*overlay);
    }
    // Only the files that the table needs are linked again for each value.
    scratch.expect(table.path().file);
    while let Some(path) = scratch.awaited().pop() {
        match library.file(path) {
            Some(file) => scratch.insert(file.clone()),
            None => scratch.mark_unreadable(path, "it is missing or has errors"),
        }
    }
    let try_value = |value| {
        parameter.set(&mut scratch, value);
        let edited = scratch.load(table.path(), |_| Err(io::ErrorKind::NotFound.into()));
        Some(goal.measure(&edited.ok()?))
    };
    SolveReport {
        now: goal.measure(table),
        solution: search(parameter.key, goal.bound, try_value),
    }
}

impl SolveGoal {
    /// Creates a goal.
    pub fn new(subject: GoalSubject, bound: GoalBound, encounter: Encounter) -> Self {
        Self {
            subject,
            bound,
            encounter,
        }
    }

    /// One of a table's own goals, from [`Table::goals_as`] with this occasion.
    pub fn from_result(result: &GoalResult, occasion: Occasion) -> Self {
        let mut encounter = Encounter::solo();
        encounter.occasion = occasion;
        for (name, value) in result.facts.iter() {
            encounter.set_everywhere(name, value.clone());
        }
        Self::new(result.subject, result.bound, encounter)
    }

    fn measure(&self, table: &Table) -> Trial {
        let odds = table.odds(&self.encounter);
        let until = self.bound.as_wait().map_or(u64::MAX, |(_, _, most)| most);
        let (_, share) = odds.goal_figures(self.subject, self.bound, until);
        Trial {
            share,
            status: odds.goal_status(self.subject, self.bound, share),
        }
    }
}

/// Searches the key's candidate values, ordered from the most generous to the least.
///
/// `try_value` returns `None` if the table does not compile. That only happens at the generous
/// end, for example when `hard` is too low for `keep_rate`.
fn search(
    key: ParameterKey,
    bound: GoalBound,
    mut try_value: impl FnMut(f64) -> Option<Trial>,
) -> Solution {
    let mut values = key.candidates();
    let last = values.len() - 1;
    if key.is_on_rule() {
        // The rule may compete with the goal's item, so the direction must be measured.
        let at_first = try_value(values[0]).map(|trial| trial.share.value);
        let at_last = try_value(values[last]).map(|trial| trial.share.value);
        if at_last > at_first {
            values.reverse();
        }
    }
    let wants_more = !bound.is_maximum();
    let generous_count = count_leading(&values, |value| {
        try_value(value).is_none_or(|trial| (trial.status == GoalStatus::Met) == wants_more)
    });

    let (index, all_meet_it) = if wants_more {
        (generous_count.saturating_sub(1), generous_count > last)
    } else {
        (generous_count.min(last), generous_count == 0)
    };
    let value = values[index];
    match try_value(value) {
        Some(trial) if trial.status == GoalStatus::Met && all_meet_it => Solution::Any,
        Some(trial) if trial.status == GoalStatus::Met => Solution::Value(value, trial),
        closest => Solution::Impossible(closest.map(|trial| (value, trial))),
    }
}

/// Like `partition_point`, but it first doubles its step from the start of the list. That avoids
/// the huge counters at the far end, which are slow to compute.
fn count_leading(values: &[f64], mut is_leading: impl FnMut(f64) -> bool) -> usize {
    let mut low = 0;
    let mut high = 1;
    while high <= values.len() && is_leading(values[high - 1]) {
        low = high;
        high *= 2;
    }
    high = (high - 1).min(values.len());
    while low < high {
        let middle = usize::midpoint(low, high);
        if is_leading(values[middle]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}
