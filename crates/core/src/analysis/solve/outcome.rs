//! What solving a goal gives.

use serde::Serialize;

use crate::{
    analysis::assumptions::Assumption,
    odds::{Figure, GoalStatus},
};

/// How one version of a table does against a [`SolveGoal`](super::SolveGoal).
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The chance or the mean. For a goal on a wait, the share of players who succeed in time.
    pub share: Figure,
    /// Whether the goal is met.
    pub status: GoalStatus,
}

/// What [`solve`](super::solve()) found.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Solution {
    /// This value only just meets the goal. [`Parameter::value`](super::Parameter::value) spells it.
    Value(f64, Trial),
    /// Every value meets the goal.
    Any,
    /// No value meets the goal. It holds the closest one, if the table compiles with any.
    Impossible(Option<(f64, Trial)>),
}

/// The result of [`solve`](super::solve()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SolveReport {
    /// How the table does as it is written.
    pub now: Trial,
    /// The value to use.
    pub solution: Solution,
    /// What both assume. It is the same for every parameter of one goal.
    pub assumes: Vec<Assumption>,
}
