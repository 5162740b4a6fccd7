//! Is anything wrong in this plan file?

use super::{check::CheckReport, plan::plan, plan_goals::plan_goals};
use crate::{
    Encounter, Library,
    diagnostic::{Problem, Severity},
    odds::GoalStatus,
    plan::{Plan, PlanFile},
};

/// Finds the mistakes of a plan file, plays it for a new player, and measures its goals.
///
/// A plan that no player can finish is an error, and one that is too large to answer is a warning.
pub fn check_plan(file: &PlanFile, library: &Library) -> CheckReport {
    let mut diagnostics = file.warnings().to_vec();
    let mut goals_met = 0;
    let linked = Plan::from_file(file, library, Encounter::solo());
    match linked.map(|own| (plan(&own), own)) {
        Err(errors) => diagnostics.extend(errors),
        Ok((Err(error), _)) => {
            let problem = Problem::new(error.to_string());
            diagnostics.push(if error.is_impossible() {
                file.end().error(problem)
            } else {
                file.end().warning(problem)
            });
        }
        Ok((Ok(report), plan)) => {
            for goal in plan_goals(file, &plan, &report) {
                match goal.status {
                    GoalStatus::Met => goals_met += 1,
                    GoalStatus::Missed => diagnostics.push(goal.diagnostic(Severity::Error)),
                    GoalStatus::Undecided => diagnostics.push(goal.diagnostic(Severity::Warning)),
                }
            }
        }
    }
    CheckReport {
        diagnostics,
        goals_met,
    }
}
