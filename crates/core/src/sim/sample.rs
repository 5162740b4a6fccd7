//! Counts simulated drops.

use std::fmt;

use serde::Serialize;

use super::{Play, Player, Simulation};
use crate::{
    Generator, ItemId, Limit, Symbol, model::names::Lookup, roll::Rolled, state::StockLevel,
    support::collections::IndexMap,
};

/// How often one item dropped for the killer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ItemCount {
    /// The kills that dropped it.
    pub kills: u64,
    /// The number of its stacks.
    pub stacks: u64,
    /// Their total amount.
    pub amount: u128,
    /// The last kill that dropped it, counted from 1.
    last_kill: u64,
}

/// The drops of a number of kills.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The number of kills.
    pub kills: u64,
    /// A limit that one of the kills exceeded.
    pub cut_short: Option<Limit>,
    items: IndexMap<ItemId, ItemCount>,
    index_cache: IndexCache,
}

/// Caches each item's index by the low bits of its hash, which is faster than a lookup in the map.
/// It does not affect equality.
#[derive(Clone, Eq)]
struct IndexCache([u8; 256]);

impl Default for IndexCache {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl fmt::Debug for IndexCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl PartialEq for IndexCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Tally {
    /// One item's counts.
    pub fn item(&self, item: impl Lookup<ItemId>) -> ItemCount {
        let count = item.lookup().ok().and_then(|item| self.items.get(&item));
        count.copied().unwrap_or_default()
    }

    /// The items that dropped, in the order that they first did.
    pub fn items(&self) -> impl Iterator<Item = ItemId> {
        self.items.keys().copied()
    }

    /// Counts one more kill.
    #[inline]
    pub fn record(&mut self, rolled: &Rolled) {
        self.record_where(rolled, |_| true);
    }

    #[inline]
    pub(crate) fn record_where(&mut self, rolled: &Rolled, counts: impl Fn(&crate::Stack) -> bool) {
        self.kills += 1;
        self.cut_short = self.cut_short.or(rolled.cut_short);
        for stack in rolled
            .stacks
            .iter()
            .filter(|stack| stack.player == 0 && counts(stack))
        {
            let cached = &mut self.index_cache.0[usize::from(stack.item.stable_hash() as u8)];
            let count = match self.items.get_index_mut(usize::from(*cached)) {
                Some((item, count)) if *item == stack.item => count,
                _ => {
                    std::hint::cold_path();
                    let entry = self.items.entry(stack.item);
                    *cached = entry.index() as u8;
                    entry.or_default()
                }
            };
            count.kills += u64::from(count.last_kill != self.kills);
            count.last_kill = self.kills;
            count.stacks += 1;
            count.amount += u128::from(stack.amount);
        }
    }

    /// Adds the kills of `other`.
    pub fn add(&mut self, other: &Self) {
        self.kills += other.kills;
        self.cut_short = self.cut_short.or(other.cut_short);
        for (item, more) in &other.items {
            let count = self.items.entry(*item).or_default();
            count.kills += more.kills;
            count.stacks += more.stacks;
            count.amount += more.amount;
        }
    }
}

/// What happened to a stock pool in one of its time slices.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SliceCount {
    /// The pool.
    pub pool: Symbol,
    /// The slice, counted from 0 in each window.
    pub slice: u64,
    /// The loot clock at the slice's first kill.
    pub start: f64,
    /// The number of kills in the slice.
    pub kills: u64,
    /// The stock before the first kill.
    pub stock: u64,
    /// The stock that the kills took.
    pub dropped: u64,
    /// The stock after the last kill.
    pub left: u64,
    /// The loot clock at the kill that emptied it.
    pub sold_out: Option<f64>,
    /// Distinguishes slices that have the same number in different windows.
    #[serde(skip)]
    next_refill: Option<f64>,
}

/// The kills of a simulation. Collect the samples of its runs, in order, to get the whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sample {
    /// The kills in order, in up to 100 batches of almost equal size.
    pub batches: Vec<Tally>,
    /// The number of new players who shared the kills.
    pub runs: u64,
    /// With [`Play::Live`], each slice in which there was a kill.
    pub slices: Vec<SliceCount>,
}

impl Sample {
    /// The sum of all batches.
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        for batch in &self.batches {
            total.add(batch);
        }
        total
    }
}

impl FromIterator<Self> for Sample {
    fn from_iter<I: IntoIterator<Item = Self>>(runs: I) -> Self {
        let mut all = Self::default();
        for run in runs {
            all.batches.extend(run.batches);
            all.slices.extend(run.slices);
            all.runs += run.runs;
        }
        all
    }
}

const MAX_BATCHES: u64 = 100;

/// Where part `index` of `parts` starts.
fn boundary(total: u64, parts: u64, index: u64) -> u64 {
    (u128::from(total) * u128::from(index) / u128::from(parts)) as u64
}

impl Simulation {
    /// What this many kills drop for the killer, as `loot sim` counts them.
    pub fn tally(&self, kills: u64) -> Tally {
        (0..self.runs(kills))
            .map(|run| self.count(kills, run, |_| {}))
            .collect::<Sample>()
            .total()
    }

    /// The number of independent runs that share this many kills.
    ///
    /// It is 1 up to 100,000 kills. It is also 1 if the order matters: when kills affect later
    /// ones, or when the generator must match another program.
    pub(crate) fn runs(&self, kills: u64) -> u64 {
        let can_split = self.generator == Generator::Keyed && self.play == Play::LikeOdds;
        if can_split {
            kills.div_ceil(100_000).clamp(1, MAX_BATCHES)
        } else {
            1
        }
    }

    /// Rolls one of the [`runs`](Self::runs) of `kills`. It calls `progress` regularly with the
    /// number of kills since the last call.
    pub(crate) fn count(&self, kills: u64, run: u64, mut progress: impl FnMut(u64)) -> Sample {
        const PROGRESS_STEP: u64 = 4096;
        let batches = kills.min(MAX_BATCHES);
        let runs = self.runs(kills);
        let mut watchers = Vec::new();
        if matches!(self.play, Play::Live { .. }) {
            watchers.extend(self.table.pools().into_iter().map(PoolWatcher::new));
        }
        let mut player = self.player(run);
        let count_batch = |batch| {
            let mut tally = Tally::default();
            for _ in boundary(kills, batches, batch)..boundary(kills, batches, batch + 1) {
                for watcher in &mut watchers {
                    watcher.before_kill(&mut player);
                }
                tally.record(player.kill());
                for watcher in &mut watchers {
                    watcher.after_kill(&player);
                }
                if tally.kills % PROGRESS_STEP == 0 {
                    progress(PROGRESS_STEP);
                }
            }
            progress(tally.kills % PROGRESS_STEP);
            tally
        };
        let own = boundary(batches, runs, run)..boundary(batches, runs, run + 1).min(batches);
        let batches = own.map(count_batch).collect();
        Sample {
            batches,
            runs: 1,
            slices: watchers
                .into_iter()
                .flat_map(|watcher| watcher.slices)
                .collect(),
        }
    }
}

/// Records how one stock pool drains.
struct PoolWatcher {
    pool: Symbol,
    slices: Vec<SliceCount>,
}

impl PoolWatcher {
    fn new(pool: Symbol) -> Self {
        Self {
            pool,
            slices: Vec::new(),
        }
    }

    /// The current slice, its stock and the clock. `None` while the pool is closed.
    fn open_slice(&self, player: &Player<'_>) -> Option<(u64, StockLevel, f64)> {
        let state = player.state();
        let level = state.stock(player.table(), self.pool)?;
        Some((level.slice?, level, state.clock()))
    }

    fn before_kill(&mut self, player: &mut Player<'_>) {
        player.prepare();
        let Some((slice, level, clock)) = self.open_slice(player) else {
            return;
        };
        let last = self.slices.last();
        if last.is_none_or(|last| last.slice != slice || last.next_refill != level.next_refill) {
            self.slices.push(SliceCount {
                pool: self.pool,
                slice,
                start: clock,
                kills: 0,
                stock: level.left,
                dropped: 0,
                left: level.left,
                sold_out: None,
                next_refill: level.next_refill,
            });
        }
    }

    fn after_kill(&mut self, player: &Player<'_>) {
        if let Some((_, level, clock)) = self.open_slice(player)
            && let Some(count) = self.slices.last_mut()
        {
            if level.left == 0 && count.left > 0 {
                count.sold_out = Some(clock);
            }
            count.kills += 1;
            count.left = level.left;
            count.dropped = count.stock - level.left;
        }
    }
}
