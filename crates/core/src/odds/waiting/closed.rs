//! Waits that have a formula. They need kills that are all alike, and no state.

mod amount;
mod set;

use super::moves::Moves;
use crate::odds::math::{
    budget::{Budget, Exactly},
    joint::{Amounts, JointAmounts},
    survival::Survival,
};

/// A set with fewer targets is as quick to follow state by state.
pub(super) const LEAST_SET: usize = 7;

/// The wait for the goal of `moves`, if it has a formula that is quicker than a flow.
pub(super) fn wait(moves: &mut dyn Moves, budget: &mut Budget) -> Exactly<Option<Survival>> {
    /// A flow takes about the amount times the square of the spread of one kill.
    const LEAST_AMOUNT: u64 = 2000;
    let goal = moves.goal().amounts.clone();
    let amount = goal.iter().map(|(_, amount)| amount).max().unwrap_or(0);
    let is_large = goal.len() == 1 && amount >= LEAST_AMOUNT;
    if !is_large && goal.len() < LEAST_SET {
        return Ok(None);
    }
    let kill = moves.kill(1, budget)?;
    if kill.last.is_some() || moves.event(0, 1).is_some() {
        return Ok(None);
    }
    let start = moves.start();
    let mut steps: Vec<Vec<(Amounts, f64)>> = Vec::new();
    for step in kill.steps.iter() {
        match &moves.from(*step, start)?.moves[..] {
            [only] if only.to == start => steps.push(only.gains.clone()),
            _ => return Ok(None),
        }
    }
    steps.retain(|gains| gains.iter().any(|(amounts, _)| amounts.len() > 0));
    if !is_large {
        let are_alike = steps.windows(2).all(|pair| pair[0] == pair[1]);
        let roll = steps.first().filter(|_| are_alike);
        return Ok(roll.and_then(|gains| set::wait(gains, steps.len() as u64, &goal)));
    }
    let caps = &moves.goal().caps;
    let mut kill = JointAmounts::NONE;
    for gains in steps {
        kill = kill.then(1.0, &JointAmounts::new(caps, gains), 1.0);
        budget.spend(kill.work())?;
    }
    let total = |amounts: &Amounts| amounts.iter().map(|(_, amount)| amount).sum();
    let terms = kill.terms(1.0);
    let terms: Vec<(u64, f64)> = terms.iter().map(|(own, p)| (total(own), *p)).collect();
    amount::wait(&terms, amount, budget)
}
