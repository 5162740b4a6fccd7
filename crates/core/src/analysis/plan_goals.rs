//! Does a plan meet its goals?

use std::fmt;

use serde::{Serialize, Serializer};

use super::plan::PlanReport;
use crate::{
    chance::ROUNDING,
    diagnostic::{Diagnostic, Problem, Severity, printable},
    format::percent,
    odds::{Figure, GoalStatus},
    plan::{Plan, PlanFile, PlanGoal, PlayTime},
    table::Unit,
};

/// The result of checking one bound of a plan's goals. It displays as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanGoalResult {
    /// The bound.
    pub goal: PlanGoal,
    /// The mean or the quantile, in kills or hours. It is infinite if too few players ever finish.
    pub figure: Figure,
    /// Whether the goal is met, missed or undecided.
    pub status: GoalStatus,
    unit: Unit,
}

/// Holds the goals of `file` against `report`, the result of [`plan()`](super::plan()) for its `plan`.
pub fn plan_goals(file: &PlanFile, plan: &Plan, report: &PlanReport) -> Vec<PlanGoalResult> {
    let wait = &report.wait;
    let results = file.goals().iter().map(|goal| {
        let most = goal.most.value();
        let (figure, meets) = match goal.share {
            Some(share) => {
                let done = wait.chance_by(most).interval;
                let meets = [done.low, done.high].map(|end| end >= share - ROUNDING);
                (wait.quantile(share), meets)
            }
            None => {
                let mean = wait.mean.interval;
                let meets = [mean.low, mean.high].map(|end| end <= most * (1.0 + 1e-9));
                (wait.mean, meets)
            }
        };
        PlanGoalResult {
            goal: goal.clone(),
            figure,
            status: GoalStatus::of_ends(meets),
            unit: plan.unit(),
        }
    });
    results.collect()
}

impl PlanGoalResult {
    /// The result as a message that points at the goal's line.
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let problem = Problem::new(format!("goal {}: {self}", self.status));
        self.goal.location.site().diagnostic(severity, problem)
    }

    /// The figure with its unit, which is that of the goal.
    fn measured(&self) -> String {
        let (figure, unit) = match self.goal.most {
            PlayTime::Kills(_) => (self.figure, self.unit.clone()),
            PlayTime::Time(span) => (
                self.figure.times(span.unit.per_hour()),
                Unit::new(&span.unit.to_string()),
            ),
        };
        unit.after(&figure.number())
    }
}

impl fmt::Display for PlanGoalResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_endless = self.figure.exact && self.figure.value.is_infinite();
        let measured = self.measured();
        let mut sentence = match (self.goal.share.map(percent), is_endless) {
            (Some(share), true) => format!("fewer than {share} of players ever finish"),
            (Some(share), false) => format!("{share} of players are done after {measured}"),
            (None, true) => "some players never finish, so the mean has no end".to_owned(),
            (None, false) => format!("it takes {measured} on average"),
        };
        sentence += &format!(", and the goal is {}", self.goal.most);
        if self.status == GoalStatus::Undecided {
            sentence += "; the estimate is not precise enough to decide";
        }
        f.write_str(&printable(&sentence))
    }
}

impl Serialize for PlanGoalResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.status.serialize_goal(self, self.figure, serializer)
    }
}
