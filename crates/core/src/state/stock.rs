//! What has been taken from each pool.

use serde::{Deserialize, Serialize};

use crate::{
    Symbol, Table,
    chance::{Moment, Schedule, UNIX_CLOCK},
    support::sorted_map::SortedMap,
    table::definitions::Pool,
};

const OPENED: &str = " (opened)";

/// The state of a pool at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StockLevel {
    /// The amount that can drop now.
    pub left: u64,
    /// The amount in a whole window.
    pub total: u64,
    /// The open slice, from 0, or `None` outside the window.
    pub slice: Option<u64>,
    /// How many slices a window has.
    pub slices: u64,
    /// The time on the loot clock at which the next slice opens, if one ever does.
    pub next_refill: Option<f64>,
}

/// Records what was taken and when, not what is left, so that an edit of a pool's size or slices
/// applies at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct StockLedger(SortedMap<Symbol, TakenStock>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
// RON can store the name of a struct.
#[serde(rename = "Takings", deny_unknown_fields)]
pub(crate) struct TakenStock {
    /// When stock was last taken. For this pool, an earlier clock counts as this time.
    latest: f64,
    in_slice: u64,
    in_window: u64,
}

impl StockLedger {
    /// The entry whose `latest` is when a pool without a `start` opened.
    pub(crate) fn opening_of(pool: Symbol) -> Symbol {
        format!("{pool}{OPENED}").into()
    }

    /// On a clock that counts from 1970, a pool without a `start` opens when it is first taken from.
    fn schedule(&self, pool: &Pool, clock: f64) -> Schedule {
        let mut schedule = pool.schedule;
        if clock >= UNIX_CLOCK && schedule.lacks_start() {
            if let Some(opening) = self.0.get(&Self::opening_of(pool.name)) {
                schedule.start = opening.latest;
            } else if !self.0.contains_key(&pool.name) {
                schedule.start = clock;
            }
        }
        schedule
    }

    /// The open slice, and what has been taken from it and from its window.
    fn current(&self, pool: &Pool, clock: f64) -> Option<(Moment, TakenStock)> {
        let schedule = self.schedule(pool, clock);
        let open_at = |time| {
            let moment = schedule.moment(time);
            moment.filter(|moment| moment.slice < schedule.slices())
        };
        open_at(clock)?;
        let mut taken = self.0.get(&pool.name).copied().unwrap_or(TakenStock {
            latest: clock,
            in_slice: 0,
            in_window: 0,
        });
        let then = schedule.moment(taken.latest);
        taken.latest = taken.latest.max(clock);
        let now = open_at(taken.latest)?;
        if then != Some(now) {
            taken.in_slice = 0;
        }
        if then.is_none_or(|then| then.window != now.window) {
            taken.in_window = 0;
        }
        Some((now, taken))
    }

    pub(crate) fn left(&self, pool: &Pool, clock: f64) -> u64 {
        let Some((now, taken)) = self.current(pool, clock) else {
            return 0;
        };
        let schedule = &pool.schedule;
        let released = schedule.released_by(now.slice + 1);
        let in_window = released.saturating_sub(taken.in_window);
        let in_slice = (released - schedule.released_by(now.slice)).saturating_sub(taken.in_slice);
        if schedule.carry_over {
            in_window
        } else {
            in_slice.min(schedule.total.saturating_sub(taken.in_window))
        }
    }

    /// `amount` must be at most what is [`left`](Self::left).
    pub(crate) fn take(&mut self, pool: &Pool, clock: f64, amount: u64) {
        if let Some((_, mut taken)) = self.current(pool, clock) {
            if self.schedule(pool, clock).start != pool.schedule.start {
                self.0.get_or_insert(Self::opening_of(pool.name), taken);
            }
            taken.in_slice = taken.in_slice.saturating_add(amount);
            taken.in_window = taken.in_window.saturating_add(amount);
            self.0.insert(pool.name, taken);
        }
    }

    pub(crate) fn level(&self, pool: &Pool, clock: f64) -> StockLevel {
        let latest = self
            .0
            .get(&pool.name)
            .map_or(clock, |taken| clock.max(taken.latest));
        StockLevel {
            left: self.left(pool, clock),
            total: pool.schedule.total,
            slice: self.current(pool, clock).map(|(now, _)| now.slice),
            slices: pool.schedule.slices(),
            next_refill: self.schedule(pool, clock).next_refill(latest),
        }
    }

    pub(super) fn ahead_of_clock(&self, table: &Table, clock: f64) -> Vec<Symbol> {
        let mut names = Vec::new();
        for (&name, taken) in self.0.iter() {
            if taken.latest > clock
                && let Some(pool) = table.pool(name)
                && let schedule = self.schedule(pool, taken.latest)
                && schedule.moment(taken.latest) > schedule.moment(clock)
            {
                names.push(name);
            }
        }
        names
    }

    pub(super) fn reset(&mut self, pool: Symbol) {
        self.0.remove(&pool);
        self.0.remove(&Self::opening_of(pool));
    }

    /// A copy with only the pools that `table` defines or includes.
    pub(super) fn for_table(&self, table: &Table) -> Self {
        let used = self.0.iter().filter(|(name, _)| {
            let pool = name.strip_suffix(OPENED).map_or(**name, Symbol::from);
            table.pool(pool).is_some()
        });
        Self(used.map(|(name, taken)| (*name, *taken)).collect())
    }

    pub(super) fn is_valid(&self) -> bool {
        self.0.values().all(TakenStock::is_valid)
    }
}

impl TakenStock {
    fn is_valid(&self) -> bool {
        self.latest.is_finite() && self.in_slice <= self.in_window
    }
}

/// For a database, which has one row for each pool.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
impl StockLedger {
    pub(crate) fn taken(&self, pool: Symbol) -> Option<TakenStock> {
        self.0.get(&pool).copied()
    }

    pub(crate) fn put(&mut self, pool: Symbol, taken: TakenStock) -> Result<(), &'static str> {
        if !taken.is_valid() {
            return Err("its amounts are impossible");
        }
        self.0.insert(pool, taken);
        Ok(())
    }
}
