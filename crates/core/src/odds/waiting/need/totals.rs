//! The exact amount of an item that a number of kills, or an hour, gives.

use std::collections::BTreeMap;

use super::{bounds::Prospects, flow::Flow, groups::Plan, moves::Moves};
use crate::{
    ItemId,
    chance::ROUNDING,
    odds::{
        asking::{
            farm::Farm, options::OddsOptions, question::Question, schedule::KillOrder, wanted::Need,
        },
        kill::state::State,
        math::budget::{Budget, CHAIN_BUDGET, Exactly, Intractable, WORK_BUDGET},
    },
    support::collections::{HashMap, IndexMap, IndexSet},
};

/// The only target of these questions.
const TARGET: usize = 0;
/// An amount that no player reaches, so that everyone stays in the flow.
const NO_CAP: u64 = u64::MAX;
/// The players are spread the same as before when they differ by less than this in all.
const TOLERANCE: f64 = 1e-12;

/// What an hour gives of one item.
#[derive(Clone)]
pub(crate) struct ItemHour {
    /// The mean from each source.
    pub(crate) by_source: Vec<f64>,
    /// The amounts that 10% and 90% of hours do not exceed, if they fit in the budget.
    pub(crate) tenths: Option<[u64; 2]>,
    /// Whether the item stops dropping for good. The figures are then those of the first hour.
    pub(crate) runs_out: bool,
}

/// For each item, an hour of the long run, or else the first hour. `None` where that takes too long.
pub(crate) fn hourly_amounts(
    farm: &Farm,
    items: &[ItemId],
    is_first_hour: bool,
) -> Vec<Option<ItemHour>> {
    for_each_item(farm, items, |moves, budget| {
        hourly(moves, farm, is_first_hour, budget)
    })
}

/// For each item, the mean amount from the first `kills` of the farm's only source.
pub(crate) fn mean_totals(farm: &Farm, items: &[ItemId], kills: u64) -> Vec<Option<f64>> {
    for_each_item(farm, items, |moves, budget| {
        let mut at = StateShares::start(moves);
        let mut total = 0.0;
        let mut done = 0;
        while done < kills {
            let before = at.clone();
            let mean = at.kill(moves, 0, done, budget)?;
            // If the kill left the players as they were, the rest of its run gives the same.
            let mut end = done + 1;
            if at.distance_from(&before) < TOLERANCE {
                let run = moves.enter_run(0, done, budget)?;
                end = run.end.unwrap_or(kills).min(kills);
            }
            total += mean * (end - done) as f64;
            done = end;
        }
        Ok(total)
    })
}

/// Solves one item of each class of alike items. They share one budget.
fn for_each_item<T: Clone>(
    farm: &Farm,
    items: &[ItemId],
    solve: impl Fn(&mut Moves<'_, '_>, &mut Budget) -> Exactly<T>,
) -> Vec<Option<T>> {
    /// Each class takes a pass over all rules, so a large table may have fewer.
    const MAX_RULES_VISITED: usize = 400_000;
    let rules = farm.all_rules();
    let nodes = rules.nodes();
    let survey = Question::new(&rules, &farm.encounter, OddsOptions::default()).survey;
    let alike = &survey.alike;
    let classes: IndexSet<ItemId> = items.iter().map(|item| alike.first(*item)).collect();
    let mut results = HashMap::default();
    if classes.len() * nodes.len() <= MAX_RULES_VISITED {
        let share = 2 * classes.len().max(4) as u64;
        for item in classes {
            let Ok(plan) = Plan::new(farm, &[Need::new(item, NO_CAP)]) else {
                break;
            };
            let mut evaluator = plan.evaluator();
            let Some(group) = plan.groups(&mut evaluator).pop() else {
                continue;
            };
            let mut work = WORK_BUDGET / 2 / share;
            let mut budget = Budget(CHAIN_BUDGET / share);
            let result = Moves::solve(&mut evaluator, &plan, &group, &mut work, |moves| {
                solve(moves, &mut budget)
            });
            results.extend(result.ok().map(|result| (item, result)));
        }
    }
    let result = |item: &ItemId| results.get(&alike.first(*item)).cloned();
    items.iter().map(result).collect()
}

/// The share of players in each state. A mean needs no more than this.
#[derive(Clone)]
struct StateShares(IndexMap<State, f64>);

impl StateShares {
    fn start(moves: &Moves<'_, '_>) -> Self {
        Self(IndexMap::from_iter([(moves.start, 1.0)]))
    }

    /// Makes one kill of a source that has had `done`, and returns its mean amount.
    fn kill(
        &mut self,
        moves: &mut Moves<'_, '_>,
        source: usize,
        done: u64,
        budget: &mut Budget,
    ) -> Exactly<f64> {
        budget.spend(32)?;
        moves.enter_run(source, done, budget)?;
        let mut mean = 0.0;
        for step in moves.steps(source) {
            let mut next = IndexMap::default();
            for (state, share) in &self.0 {
                let ways = moves.from(step, *state)?;
                budget.spend(16 * (1 + ways.len() as u64))?;
                for way in ways.iter() {
                    mean += share * way.amount;
                    *next.entry(way.to).or_default() += share * way.chance;
                }
            }
            self.0 = next;
        }
        Ok(mean)
    }

    fn distance_from(&self, other: &Self) -> f64 {
        let gap =
            |(state, share): (&State, &f64)| (share - other.0.get(state).unwrap_or(&0.0)).abs();
        self.0.iter().map(gap).sum()
    }

    /// Moves the players half of the way to `other`. This stops a cycle from oscillating.
    fn average_with(&mut self, other: &Self) {
        for share in self.0.values_mut() {
            *share /= 2.0;
        }
        for (state, share) in &other.0 {
            *self.0.entry(*state).or_default() += share / 2.0;
        }
    }
}

fn hourly(
    moves: &mut Moves<'_, '_>,
    farm: &Farm,
    is_first_hour: bool,
    budget: &mut Budget,
) -> Exactly<ItemHour> {
    /// The most hours after which the order of kills repeats: a few weeks.
    const MAX_PERIOD: u64 = 1000;
    let mut hours = Hours {
        at: StateShares::start(moves),
        order: farm.order(),
        count: 1,
        earlier: vec![0; farm.sources.len()],
    };
    let mut runs_out = false;
    if !is_first_hour {
        // The kills before the last run are played as they come, since they can change the state.
        let mut order = farm.order();
        let mut at = hours.at.clone();
        while !moves.enter_runs(&order.done, budget)? {
            let source = order.advance();
            at.kill(moves, source, order.done[source] - 1, budget)?;
        }
        runs_out = Prospects::new(moves, at.0.keys().copied(), budget)?.runs_out(TARGET);
        if !runs_out {
            hours.at = at;
            hours.earlier = order.done;
            hours.count = hours.order.period(MAX_PERIOD).ok_or(Intractable)?;
            hours.settle(moves, budget)?;
        }
    }
    let (by_source, _) = hours.play(moves, budget)?;
    let tenths = hours.tenths(moves, budget).map(Some);
    Ok(ItemHour {
        by_source,
        tenths: moves.unless_grown(tenths)?,
        runs_out,
    })
}

/// Some whole hours, which can be played again and again.
struct Hours {
    /// The players at their start.
    at: StateShares,
    order: KillOrder,
    count: u64,
    /// The kills of each source before them.
    earlier: Vec<u64>,
}

impl Hours {
    /// Plays them until the players are spread over the states as in the long run.
    fn settle(&mut self, moves: &mut Moves<'_, '_>, budget: &mut Budget) -> Exactly<()> {
        loop {
            let (_, after) = self.play(moves, budget)?;
            if after.distance_from(&self.at) < TOLERANCE {
                return Ok(());
            }
            self.at.average_with(&after);
        }
    }

    /// Returns the mean amount an hour from each source, and the players at the end.
    fn play(
        &self,
        moves: &mut Moves<'_, '_>,
        budget: &mut Budget,
    ) -> Exactly<(Vec<f64>, StateShares)> {
        let mut sums = vec![0.0; self.earlier.len()];
        let mut at = self.at.clone();
        let mut order = self.order.clone();
        for _ in 0..order.kills_by(self.count as f64) {
            let source = order.advance();
            let done = self.earlier[source] + order.done[source] - 1;
            sums[source] += at.kill(moves, source, done, budget)?;
        }
        Ok((sums.iter().map(|sum| sum / self.count as f64).collect(), at))
    }

    fn tenths(&self, moves: &mut Moves<'_, '_>, budget: &mut Budget) -> Exactly<[u64; 2]> {
        let mut shares: BTreeMap<u64, f64> = BTreeMap::new();
        let mut flow = Flow::new(moves);
        let mut at = self.at.0.clone();
        let mut order = self.order.clone();
        for hour in 1..=self.count {
            flow.restart(at.drain(..))?;
            for _ in order.kills_by((hour - 1) as f64)..order.kills_by(hour as f64) {
                let source = order.advance();
                let done = self.earlier[source] + order.done[source] - 1;
                flow.kill(moves, source, done, budget)?;
            }
            for &(node, share) in &flow.at {
                let (state, amounts) = flow.node(node);
                *shares.entry(amounts.get(TARGET)).or_default() += share / self.count as f64;
                *at.entry(*state).or_default() += share;
            }
        }
        Ok([0.1, 0.9].map(|wanted| {
            let mut sum = 0.0;
            let reached = shares.iter().find(|(_, share)| {
                sum += **share;
                sum >= wanted - ROUNDING
            });
            reached.map_or(0, |(amount, _)| *amount)
        }))
    }
}
