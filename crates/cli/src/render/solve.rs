//! Puts a goal, and the values that were tried for it, into words.

use bevy_loot_core::{
    analysis::{Parameter, SolveGoal, Trial},
    format::percent,
    internal::{
        ParameterExt,
        text::{grouped, number},
    },
    odds::{GoalBound, GoalSubject},
    table::Unit,
};

/// Where to write a number that a mapping's `values` give, or that several drops share.
pub fn advice_without_cell(parameter: &Parameter, value: f64) -> Option<String> {
    parameter.table_without_cell()?;
    let how = match parameter.patch(value) {
        Some(patch) => format!("so add `{patch}` to the mapping file's `patches`"),
        None => "and no patch can select it alone, so it needs a cell of its own".to_owned(),
    };
    let key = parameter.key.name();
    Some(format!("no cell has the {key} of only this drop, {how}"))
}

/// What the goal asks for, as a sentence.
pub fn describe_goal(goal: &SolveGoal, unit: &Unit) -> String {
    let wanted = match goal.bound {
        GoalBound::WaitAtMost { share, .. } | GoalBound::AmountBy { share, .. } => percent(share),
        GoalBound::MeanAtLeast(min) => format!("{} or more", number(min)),
        GoalBound::MeanAtMost(max) => format!("{} or less", number(max)),
        GoalBound::ChanceAtLeast(min) => format!("{} or more", percent(min)),
        GoalBound::ChanceAtMost(max) => format!("{} or less", percent(max)),
        _ => unreachable!("no flag gives another bound"),
    };
    describe(goal, &wanted, unit)
}

/// What a version of the table gives, in the words of the goal.
pub fn describe_trial(goal: &SolveGoal, trial: Trial, unit: &Unit) -> String {
    match goal.bound {
        GoalBound::MeanAtLeast(_) | GoalBound::MeanAtMost(_) => {
            describe(goal, &trial.share.number(), unit)
        }
        _ => describe(goal, &trial.share.percent(), unit),
    }
}

/// The goal as a sentence, with `figure` as its percentage or its mean.
fn describe(goal: &SolveGoal, figure: &str, unit: &Unit) -> String {
    if let Some((amount, _, most)) = goal.bound.as_wait() {
        let name = goal.subject.describe(amount);
        return format!(
            "{figure} of players have {name} by {unit} {}",
            grouped(most)
        );
    }
    let name = goal.subject.describe(1);
    let each = unit.each();
    match goal.bound {
        _ if goal.subject == GoalSubject::Value => format!("{each} is worth {figure} on average"),
        GoalBound::MeanAtLeast(_) | GoalBound::MeanAtMost(_) => {
            format!("{each} gives {figure} of {name} on average")
        }
        _ => format!("{name} comes at {figure} {each}"),
    }
}
