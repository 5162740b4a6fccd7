//! Which value meets this goal?

mod candidates;
mod grid;
mod outcome;
mod parameter;
mod search;
mod spelling;
mod used_rules;

use std::io;

use self::search::{Found, Search};
pub use self::{
    candidates::parameters_for,
    outcome::{Solution, SolveReport, Trial},
    parameter::{Parameter, ParameterError, ParameterKey},
};
use super::assumptions::Assumption;
use crate::{
    Encounter, Library, Odds, Table,
    odds::{GoalBound, GoalResult, GoalStatus, GoalSubject, OddsOptions},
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

/// Finds the value of `parameter` that only just meets `goal`. Of several, it is the nearest to the
/// present one.
///
/// The value has four significant figures. If the file has a fraction or a whole weight, it is the
/// next such value, unless that is more than 5% further. If the odds are estimates, the whole
/// interval must meet the goal. The library is not changed.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Library, analysis::{self, Parameter, Solution, SolveGoal}};
/// use bevy_loot::odds::{GoalBound, GoalSubject};
///
/// let mut library = Library::default();
/// let text = r#"(drops: [(item: "wand", chance: "1 in 100")])"#;
/// let table = library.load("bat.loot.ron", |_| Ok(text.into()))?;
/// let chance = Parameter::on_rule(&table, "wand", None)?;
/// let by_60 = GoalBound::wait(1, 0.9, 60);
/// let goal = SolveGoal::new(GoalSubject::Item("wand".into()), by_60, Encounter::solo());
/// let report = analysis::solve(&library, &table, &chance, &goal);
/// let Solution::Value(number, _) = report.solution else { panic!() };
/// assert_eq!(chance.value(number).to_string(), "1 in 26");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve(
    library: &Library,
    table: &Table,
    parameter: &Parameter,
    goal: &SolveGoal,
) -> SolveReport {
    let mut scratch = scratch_library(library, table);
    let mut try_value = |value| {
        parameter.set(&mut scratch, value);
        let edited = scratch.load(table.path(), |_| Err(io::ErrorKind::NotFound.into()));
        Some(goal.measure(&goal.odds(&edited.ok()?)))
    };
    let odds = goal.odds(table);
    let now = goal.measure(&odds);
    SolveReport {
        now,
        solution: find(parameter, goal, now, &mut try_value),
        assumes: goal.assumptions(&odds),
    }
}

/// Has only the files that the table needs, since they are linked again for each value.
fn scratch_library(library: &Library, table: &Table) -> Library {
    let mut scratch = library.with_same_rules();
    for overlay in library.overlays() {
        scratch.add_overlay(*overlay);
    }
    scratch.expect(table.path().file);
    while let Some(path) = scratch.awaited().pop() {
        match library.file(path) {
            Some(file) => scratch.insert(file.clone()),
            None => scratch.mark_unreadable(path, "it is missing or has errors"),
        }
    }
    scratch
}

fn find(
    parameter: &Parameter,
    goal: &SolveGoal,
    now: Trial,
    try_value: &mut dyn FnMut(f64) -> Option<Trial>,
) -> Solution {
    let grid = parameter.grid;
    let margin = |trial: Trial| goal.margin(trial);
    let mut search = Search::new(grid, try_value, &margin);
    let unwritten = match parameter.key {
        ParameterKey::Base | ParameterKey::Step => 0.01,
        _ => 1.0,
    };
    let start = grid.index_of(parameter.number().unwrap_or(unwritten));
    if parameter.number() == Some(grid.value(start)) {
        search.know(start, now);
    }
    let (met, missed) = match search.run(start, &parameter.jumps) {
        Found::Edge { met, missed } => (met, missed),
        Found::MetEverywhere => return Solution::Any,
        Found::MetNowhere(closest) => {
            let closest = closest.and_then(|at| Some((grid.value(at), search.trial(at)?)));
            return Solution::Impossible(closest);
        }
    };
    let trial = search.trial(met).expect("it met the goal");
    let (met, missed) = (grid.value(met), grid.value(missed));
    for value in parameter.spelling().simpler(met, missed) {
        let found = if value == met {
            Some(trial)
        } else {
            try_value(value)
        };
        if let Some(found) = found.filter(|own| own.status == GoalStatus::Met) {
            return Solution::Value(value, found);
        }
    }
    Solution::Value(met, trial)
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

    /// A wait for stacks does not need the long run, which can take far longer to compute.
    fn odds(&self, table: &Table) -> Odds {
        let mut options = OddsOptions::default();
        if self.bound.as_wait().is_some() && !matches!(self.subject, GoalSubject::Counter(_)) {
            options = options.next_kill();
        }
        table.odds_with(&self.encounter, options)
    }

    fn measure(&self, odds: &Odds) -> Trial {
        let until = self.bound.as_wait().map_or(u64::MAX, |(_, _, most)| most);
        let (_, share) = odds.goal_figures(self.subject, self.bound, until);
        Trial {
            share,
            status: odds.goal_status(self.subject, self.bound, share),
        }
    }

    /// How far a trial is on the good side of the goal.
    fn margin(&self, trial: Trial) -> f64 {
        let range = trial.share.interval;
        match self.bound {
            GoalBound::ChanceAtMost(max) | GoalBound::MeanAtMost(max) => max - range.high,
            GoalBound::ChanceAtLeast(min)
            | GoalBound::MeanAtLeast(min)
            | GoalBound::WaitAtMost { share: min, .. }
            | GoalBound::AmountBy { share: min, .. } => range.low - min,
        }
    }

    fn assumptions(&self, odds: &Odds) -> Vec<Assumption> {
        let mut list = Assumption::list(odds, &self.encounter);
        // A wait follows pity, variables and `kills` from the start.
        let is_followed = |own: &Assumption| {
            use Assumption::{FirstKill, LongRunMemory, LongRunPity, NextKill, Unsettled};
            matches!(
                own,
                FirstKill | LongRunMemory | LongRunPity | NextKill(_) | Unsettled(_)
            )
        };
        list.retain(|own| self.bound.as_wait().is_none() || !is_followed(own));
        list
    }
}
