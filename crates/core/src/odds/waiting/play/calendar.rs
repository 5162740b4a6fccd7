//! When the odds change for everyone: with `kills`, with the clock, and at resets and refills.

use std::collections::BTreeMap;

use crate::{
    chance::{Moment, Schedule, UNIX_CLOCK},
    memory::{MemoryKey, Reset},
    odds::{
        asking::{formulas::KillsFormulas, slice::Slice},
        kill::parts::Part,
        math::budget::{Budget, Exactly, Intractable},
        waiting::model::{Aim, Model},
    },
    state::StockLedger,
    support::collections::IndexMap,
    table::{definitions::Pool, node},
};

/// A number that rises as a player plays, cut into runs that have the same odds.
pub(super) struct Axis<'t> {
    /// `None` if its runs are not searched for: it has one, or each value is one.
    formulas: Option<KillsFormulas<'t>>,
    /// The value from which the odds repeat, and the length of a round.
    pub(super) repeat: Option<(u64, u64)>,
    /// The runs that are known: each one's first value, and the value after it.
    runs: BTreeMap<u64, Option<u64>>,
}

impl<'t> Axis<'t> {
    /// No value below `first` is asked for.
    pub(super) fn new(formulas: KillsFormulas<'t>, first: u64) -> Self {
        if formulas.is_empty() {
            return Self::still(first);
        }
        Self {
            repeat: formulas.repeat(first),
            formulas: Some(formulas),
            runs: BTreeMap::new(),
        }
    }

    /// Every value has the odds of this one.
    pub(super) fn still(value: u64) -> Self {
        Self {
            repeat: Some((value, 1)),
            ..Self::restless()
        }
    }

    /// Every value may have odds of its own.
    pub(super) fn restless() -> Self {
        Self {
            formulas: None,
            repeat: None,
            runs: BTreeMap::new(),
        }
    }

    pub(super) fn is_still(&self) -> bool {
        self.formulas.is_none() && self.repeat.is_some()
    }

    /// The lowest value that has the same odds as `value`, and the same ones after it.
    pub(super) fn in_first_round(&self, value: u64) -> u64 {
        match self.repeat {
            Some((start, period)) if value > start => start + (value - start) % period,
            _ => value,
        }
    }

    /// A value that stands for the run of `value`, and how many from `value` on are in that run.
    pub(super) fn run(&mut self, value: u64, budget: &mut Budget) -> Exactly<(u64, Option<u64>)> {
        /// What finding a run and evaluating it costs, in multiplications.
        const WORK_PER_RUN: u64 = 4000;
        let value = self.in_first_round(value);
        let Some(formulas) = &self.formulas else {
            budget.spend(if self.repeat.is_none() {
                WORK_PER_RUN
            } else {
                0
            })?;
            return Ok((value, self.repeat.is_none().then_some(1)));
        };
        let known = self.runs.range(..=value).next_back();
        let (first, end) = match known.filter(|(_, end)| end.is_none_or(|end| value < end)) {
            Some((first, end)) => (*first, *end),
            None => {
                budget.spend(WORK_PER_RUN)?;
                let end = formulas.run_length(value).map(|length| value + length);
                self.runs.insert(value, end);
                (value, end)
            }
        };
        Ok((first, end.map(|end| end - value)))
    }
}

/// What the clock does to a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    Reset(MemoryKey),
    /// A pool's amount is replaced.
    Stock(crate::Symbol, u64),
    /// A slice adds to what a pool has carried over.
    MoreStock(crate::Symbol, u64),
}

/// The resets and the pools that matter to a group.
pub(super) struct Timers<'t> {
    resets: Vec<(MemoryKey, Reset)>,
    /// The pools that drain.
    pub(super) pools: Vec<&'t Pool>,
    is_running: bool,
}

impl<'t> Timers<'t> {
    pub(super) fn new(
        model: &'t Model<'t>,
        part: &Part<'t>,
        slice: Option<&Slice>,
    ) -> Exactly<Self> {
        let Model { plan, all, .. } = model;
        let mut pools = IndexMap::default();
        if plan.drains() && all.survey.tracks_stock {
            let nodes = node::descendants(part.steps.iter().flat_map(|step| step.nodes));
            for pool in nodes
                .iter()
                .filter_map(|node| node.item()?.stock.as_deref())
            {
                if slice.is_none_or(|slice| slice.has_pool(pool.name))
                    && !outlasts_need(model, pool)
                {
                    pools.insert(pool.name, pool);
                }
            }
        }
        // Such a pool opens at its first drop, which differs from player to player.
        if plan.clock >= UNIX_CLOCK && pools.values().any(|pool| pool.schedule.lacks_start()) {
            return Err(Intractable);
        }
        let mut resets = Vec::new();
        if plan.has_rates() && all.table.has_resets() {
            let memory = &all.survey.memory;
            resets.extend(all.table.used_resets().filter(|&(key, _)| match key {
                MemoryKey::Variable(name) if !memory.has(name) => {
                    memory.start.variable(name).is_some()
                }
                _ => slice.is_none_or(|slice| slice.has_memory(key)),
            }));
        }
        let is_timed = |pool: &&Pool| {
            let schedule = pool.schedule;
            schedule.start > plan.clock
                || schedule.repeat_seconds.is_some()
                || schedule.slicing.is_some()
        };
        Ok(Self {
            is_running: !resets.is_empty() || (plan.has_rates() && pools.values().any(is_timed)),
            resets,
            pools: pools.into_values().collect(),
        })
    }

    /// Whether anything ever changes.
    pub(super) fn runs(&self) -> bool {
        self.is_running
    }

    fn schedules(&self) -> impl Iterator<Item = Schedule> {
        let pools = self.pools.iter().filter(|_| self.is_running);
        pools.map(|pool| pool.schedule)
    }

    /// The times after which the changes of each pool repeat, or stop.
    pub(super) fn starts(&self) -> impl Iterator<Item = f64> {
        self.schedules().map(|own| match own.repeat_seconds {
            Some(_) => own.start,
            None => own.start + window_seconds(own).unwrap_or(0.0),
        })
    }

    pub(super) fn periods(&self) -> impl Iterator<Item = f64> {
        let resets = self.resets.iter().map(|(_, reset)| reset.seconds);
        resets.chain(self.schedules().filter_map(|own| own.repeat_seconds))
    }

    /// The time of the next change.
    pub(super) fn next_after(&self, clock: f64) -> Option<f64> {
        let resets = self.resets.iter().map(|(_, reset)| reset.next_after(clock));
        let refills = self.schedules().filter_map(|own| own.next_refill(clock));
        let closings = self.schedules().filter_map(|own| {
            let now = own.moment(clock).filter(|now| now.slice < own.slices())?;
            let opened = own.start + now.window as f64 * own.repeat_seconds.unwrap_or(0.0);
            Some(opened + window_seconds(own)?)
        });
        resets.chain(refills).chain(closings).reduce(f64::min)
    }

    pub(super) fn between(&self, before: f64, now: f64) -> Vec<Change> {
        let due = self
            .resets
            .iter()
            .filter(|(_, own)| own.is_due(before, now));
        let mut changes: Vec<Change> = due.map(|(key, _)| Change::Reset(*key)).collect();
        for pool in &self.pools {
            let schedule = pool.schedule;
            let open_at = |time| {
                let moment: Option<Moment> = schedule.moment(time);
                moment.filter(|moment| moment.slice < schedule.slices())
            };
            match [before, now].map(open_at) {
                [then, now] if then == now => {}
                [Some(then), Some(now)] if schedule.carry_over && then.window == now.window => {
                    let [old, new] = [then, now].map(|own| schedule.released_by(own.slice + 1));
                    changes.push(Change::MoreStock(pool.name, new - old));
                }
                _ => changes.push(Change::Stock(pool.name, untouched(pool, now))),
            }
        }
        changes
    }
}

/// Whether a pool is always open, and holds more than a player can take before they are done.
fn outlasts_need(model: &Model<'_>, pool: &Pool) -> bool {
    let Model { plan, all, .. } = model;
    let (Aim::Needs(1), Some(wanted)) = (model.aim, &all.wanted) else {
        return false;
    };
    let (need, schedule) = (&wanted.targets[0], pool.schedule);
    schedule.slicing.is_none()
        && schedule.start <= plan.clock
        && plan.encounter.players.len() <= 1
        && model.bags.is_empty()
        && need.amount as f64 + all.table.max_stock_taken() < schedule.total as f64
        && need
            .filter
            .only_item()
            .is_some_and(|item| all.table.pool_items(pool.name) == [item])
}

/// What is in a pool that nobody has taken from.
pub(super) fn untouched(pool: &Pool, clock: f64) -> u64 {
    StockLedger::default().left(pool, clock)
}

fn window_seconds(schedule: Schedule) -> Option<f64> {
    let slicing = schedule.slicing?;
    Some(slicing.slices as f64 * slicing.seconds)
}
