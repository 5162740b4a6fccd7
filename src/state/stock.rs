//! What has been taken from each pool.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Symbol, chance::Moment, table::definitions::Pool};

/// A pool at one time.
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

/// It records takings and times, not what is left, so that an edit of a pool's size or slices applies at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Ledger(BTreeMap<Symbol, Takings>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Takings {
    /// The time of the latest taking. The pool's clock never runs back past it.
    latest: f64,
    in_slice: u64,
    in_window: u64,
}

impl Ledger {
    /// The open slice, and the takings that count against it.
    fn standing(&self, pool: &Pool, clock: f64) -> Option<(Moment, Takings)> {
        let open_at = |time| {
            pool.schedule
                .moment(time)
                .filter(|moment| moment.slice < pool.schedule.slices())
        };
        let now = open_at(clock)?;
        let Some(&before) = self.0.get(&pool.name) else {
            return Some((
                now,
                Takings {
                    latest: clock,
                    in_slice: 0,
                    in_window: 0,
                },
            ));
        };
        let latest = clock.max(before.latest);
        let (now, then) = (open_at(latest)?, pool.schedule.moment(before.latest));
        let in_slice = if then == Some(now) {
            before.in_slice
        } else {
            0
        };
        let in_window = if then.is_some_and(|then| then.window == now.window) {
            before.in_window
        } else {
            0
        };
        Some((
            now,
            Takings {
                latest,
                in_slice,
                in_window,
            },
        ))
    }

    pub(crate) fn left(&self, pool: &Pool, clock: f64) -> u64 {
        let Some((now, taken)) = self.standing(pool, clock) else {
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
        if let Some((_, taken)) = self.standing(pool, clock) {
            let [in_slice, in_window] =
                [taken.in_slice, taken.in_window].map(|before| before.saturating_add(amount));
            self.0.insert(
                pool.name,
                Takings {
                    in_slice,
                    in_window,
                    ..taken
                },
            );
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
            slice: self.standing(pool, clock).map(|(now, _)| now.slice),
            slices: pool.schedule.slices(),
            next_refill: pool.schedule.next_refill(latest),
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.0
            .values()
            .all(|taken| taken.latest.is_finite() && taken.in_slice <= taken.in_window)
    }
}
