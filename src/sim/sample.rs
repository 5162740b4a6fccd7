//! Counting drops.

use std::fmt;

use super::{Play, Player, Simulation};
use crate::{
    Generator, ItemId, Limit, Symbol, collections::IndexMap, roll::Rolled, state::StockLevel,
};

/// How often one item dropped for the killer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ItemCount {
    /// The kills that dropped it.
    pub kills: u64,
    /// Its stacks.
    pub stacks: u64,
    /// Their amounts together.
    pub amount: u128,
    /// The kill that last dropped it, from 1.
    last_kill: u64,
}

/// What some kills dropped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// How many kills.
    pub kills: u64,
    /// A limit that cut one of them short.
    pub cut_short: Option<Limit>,
    items: IndexMap<ItemId, ItemCount>,
    hints: Hints,
}

/// Where an item was last found, by the low bits of its hash. It is quicker than the map, and no part of the count.
#[derive(Clone, Eq)]
struct Hints([u8; 256]);

impl Default for Hints {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl fmt::Debug for Hints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl PartialEq for Hints {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Tally {
    /// One item's counts.
    pub fn item(&self, item: impl Into<ItemId>) -> ItemCount {
        self.items.get(&item.into()).copied().unwrap_or_default()
    }

    /// The items that dropped, in the order that they first did.
    pub fn items(&self) -> impl Iterator<Item = ItemId> {
        self.items.keys().copied()
    }

    /// Counts one more kill.
    #[inline]
    pub fn record(&mut self, rolled: &Rolled) {
        self.kills += 1;
        self.cut_short = self.cut_short.or(rolled.cut_short);
        for stack in rolled.stacks.iter().filter(|stack| stack.player == 0) {
            let hint = &mut self.hints.0[usize::from(stack.item.stable_hash() as u8)];
            let count = match self.items.get_index_mut(usize::from(*hint)) {
                Some((item, count)) if *item == stack.item => count,
                _ => {
                    std::hint::cold_path();
                    let entry = self.items.entry(stack.item);
                    *hint = entry.index() as u8;
                    entry.or_default()
                }
            };
            count.kills +=
                u64::from(std::mem::replace(&mut count.last_kill, self.kills) != self.kills);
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

/// What happened to a pool in one of its slices.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SliceCount {
    /// The pool.
    pub pool: Symbol,
    /// The slice, from 0 in each window.
    pub slice: u64,
    /// The loot clock at the slice's first kill.
    pub start: f64,
    /// The kills in it.
    pub kills: u64,
    /// What the first of them found.
    pub stock: u64,
    /// What the last of them left.
    pub left: u64,
    /// The loot clock at the kill that emptied it.
    pub sold_out: Option<f64>,
    /// Tells one window's slice from the next window's.
    next_refill: Option<f64>,
}

/// The kills of a simulation. Collect the samples of its runs, in order, to get the whole.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The kills in order, in up to a hundred stretches of nearly one length.
    pub batches: Vec<Tally>,
    /// How many players shared them, each starting afresh.
    pub runs: u64,
    /// Under [`Play::Live`], each slice that a kill fell in.
    pub slices: Vec<SliceCount>,
}

impl Sample {
    /// All the batches together.
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.batches.iter().for_each(|batch| total.add(batch));
        total
    }
}

impl FromIterator<Self> for Sample {
    fn from_iter<I: IntoIterator<Item = Self>>(runs: I) -> Self {
        runs.into_iter().fold(Self::default(), |mut all, run| {
            all.batches.extend(run.batches);
            all.slices.extend(run.slices);
            Self {
                runs: all.runs + run.runs,
                ..all
            }
        })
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

    /// How many independent runs share this many kills. There is one up to 100,000 kills, and always one where the
    /// order matters: in play that remembers, and on a generator that has to match another program.
    #[doc(hidden)]
    pub fn runs(&self, kills: u64) -> u64 {
        let can_split = self.generator == Generator::Keyed && self.play == Play::LikeOdds;
        if can_split {
            kills.div_ceil(100_000).clamp(1, MAX_BATCHES)
        } else {
            1
        }
    }

    /// Rolls one of the [`runs`](Self::runs) of `kills`, on any thread. Now and then, `progress` is given the kills since its last call.
    #[doc(hidden)]
    pub fn count(&self, kills: u64, run: u64, mut progress: impl FnMut(u64)) -> Sample {
        const STRIDE: u64 = 4096;
        let (batches, runs) = (kills.min(MAX_BATCHES), self.runs(kills));
        let pools = if matches!(self.play, Play::Live { .. }) {
            self.table.pools()
        } else {
            Vec::new()
        };
        let mut drains: Vec<_> = pools
            .into_iter()
            .map(|pool| Drain {
                pool,
                slices: Vec::new(),
            })
            .collect();
        let mut player = self.player(run);
        let count_batch = |batch| {
            let mut tally = Tally::default();
            for _ in boundary(kills, batches, batch)..boundary(kills, batches, batch + 1) {
                drains
                    .iter_mut()
                    .for_each(|drain| drain.before_kill(&mut player));
                tally.record(player.kill());
                drains
                    .iter_mut()
                    .for_each(|drain| drain.after_kill(&player));
                if tally.kills % STRIDE == 0 {
                    progress(STRIDE);
                }
            }
            progress(tally.kills % STRIDE);
            tally
        };
        let own = boundary(batches, runs, run)..boundary(batches, runs, run + 1).min(batches);
        let batches = own.map(count_batch).collect();
        Sample {
            batches,
            runs: 1,
            slices: drains.into_iter().flat_map(|drain| drain.slices).collect(),
        }
    }
}

/// Watches one pool.
struct Drain {
    pool: Symbol,
    slices: Vec<SliceCount>,
}

impl Drain {
    fn open_slice(&self, player: &Player<'_>) -> Option<(u64, StockLevel, f64)> {
        let state = player.state();
        let level = state.stock(player.table(), self.pool)?;
        Some((level.slice?, level, state.clock()))
    }

    fn before_kill(&mut self, player: &mut Player<'_>) {
        player.prepare();
        let Some((
            slice,
            StockLevel {
                left, next_refill, ..
            },
            start,
        )) = self.open_slice(player)
        else {
            return;
        };
        if self
            .slices
            .last()
            .is_none_or(|last| (last.slice, last.next_refill) != (slice, next_refill))
        {
            let pool = self.pool;
            self.slices.push(SliceCount {
                pool,
                slice,
                start,
                kills: 0,
                stock: left,
                left,
                sold_out: None,
                next_refill,
            });
        }
    }

    fn after_kill(&mut self, player: &Player<'_>) {
        if let Some(((_, level, clock), count)) =
            self.open_slice(player).zip(self.slices.last_mut())
        {
            count.kills += 1;
            count.sold_out = count
                .sold_out
                .or((level.left == 0 && count.left > 0).then_some(clock));
            count.left = level.left;
        }
    }
}
