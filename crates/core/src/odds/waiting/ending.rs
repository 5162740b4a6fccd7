//! How long a plan takes to end, and what a player gains and spends on the way.

use super::{
    curve,
    flow::Flow,
    model::Model,
    sample::{Cohort, Effort, Watcher, unless_cut_off},
    wait::Wait,
};
use crate::{
    ItemId,
    odds::math::{
        budget::{Budget, CHAIN_BUDGET, Exactly, Intractable, WORK_BUDGET},
        interval::Interval,
    },
    plan::{Entry, Plan, Turn},
    support::collections::IndexMap,
};

/// Something that adds up while a player plays.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Total {
    /// The ticks in a stage.
    Stage(usize),
    Item(Entry, ItemId),
}

pub(crate) struct Ending {
    /// In ticks.
    pub(crate) wait: Wait,
    /// Each mean, with its interval if it is an estimate. It is empty unless all players finish.
    pub(crate) totals: IndexMap<Total, (f64, Option<Interval>)>,
}

impl Plan {
    /// The plan must have a kill to begin with.
    pub(crate) fn ending(&self) -> Ending {
        // Items that the end does not depend on may need far more state than it does.
        let all = self.exact_ending(true).ok().filter(|own| own.wait.exact);
        if let Some(all) = all {
            return all;
        }
        let exact = self.exact_ending(false).ok();
        let (wait, mut totals) = exact.map(|own| (own.wait, own.totals)).unzip();
        if let Some(wait) = wait
            .clone()
            .filter(|own| own.exact && own.mean.is_infinite())
        {
            let totals = IndexMap::default();
            return Ending { wait, totals };
        }
        let mut watcher = TotalWatcher::default();
        let cohort = Cohort::follow(self, Effort::usual(u64::MAX), &mut watcher);
        watcher.begin();
        let totals = totals.get_or_insert_default();
        if cohort.ends.len() as u64 == cohort.players {
            let players = cohort.players as f64;
            let has_others = !totals.is_empty();
            for (total, [sum, squares]) in watcher.sums {
                if !has_others || matches!(total, Total::Item(Entry::Gained, _)) {
                    let interval = Interval::of_mean(sum, squares, players);
                    totals.insert(total, (sum / players, Some(interval)));
                }
            }
        } else {
            totals.clear();
        }
        Ending {
            wait: unless_cut_off(wait, u64::MAX, || cohort.wait(cohort.ends.clone())),
            totals: std::mem::take(totals),
        }
    }

    fn exact_ending(&self, has_all_items: bool) -> Exactly<Ending> {
        let model = Model::for_end(self, has_all_items)?;
        let mut evaluator = model.evaluator();
        let group = model.groups(&mut evaluator).pop().ok_or(Intractable)?;
        let mut budget = Budget(CHAIN_BUDGET);
        let mut work = WORK_BUDGET / if has_all_items { 32 } else { 4 };
        model.solve(&mut evaluator, &group, &mut work, |moves| {
            let flow = Flow::new(moves)?.counting();
            let (curve, means) = curve::wait_of(flow, moves, u64::MAX, &mut budget)?;
            let wait = Wait::from(curve);
            let stages = (0..self.stages.len()).map(Total::Stage);
            let items = moves.entries.iter().map(|own| Total::Item(own.0, own.1));
            let means = stages.chain(items).zip(means);
            let means = means.filter(|_| wait.exact && wait.mean.is_finite());
            let mut totals: IndexMap<_, _> = means.map(|(own, mean)| (own, (mean, None))).collect();
            // One of some alike items stands for them all.
            for (total, mean) in totals.clone() {
                if let Total::Item(Entry::Gained, item) = total {
                    let others = model.all.survey.alike.others(item).iter();
                    totals.extend(others.map(|other| (Total::Item(Entry::Gained, *other), mean)));
                }
            }
            Ok(Ending { wait, totals })
        })
    }
}

#[derive(Default)]
struct TotalWatcher {
    tick: u64,
    /// Those of the present player.
    totals: IndexMap<Total, f64>,
    /// The sum over the earlier players, and the sum of the squares.
    sums: IndexMap<Total, [f64; 2]>,
}

impl Watcher for TotalWatcher {
    fn begin(&mut self) {
        self.tick = 0;
        for (total, own) in self.totals.drain(..) {
            let [sum, squares] = self.sums.entry(total).or_default();
            *sum += own;
            *squares += own * own;
        }
    }

    fn see(&mut self, turn: &Turn) -> (u64, bool) {
        let ticks = turn.tick - std::mem::replace(&mut self.tick, turn.tick);
        *self.totals.entry(Total::Stage(turn.stage)).or_default() += ticks as f64;
        let drops = turn
            .stacks
            .iter()
            .map(|own| (Entry::Gained, own.item, own.amount));
        for (entry, item, amount) in drops.chain(turn.entries.iter().copied()) {
            *self.totals.entry(Total::Item(entry, item)).or_default() += amount as f64;
        }
        (turn.tick, false)
    }
}
