//! How long until something first happens.

use std::{fmt, sync::Arc};

use crate::odds::math::{
    interval::Interval,
    survival::{Survival, SurvivalBuilder},
};

/// The kills, or draws, until a first success, counting the one that succeeds.
///
/// A wait is exact, or else an estimate with intervals. An estimate never extrapolates: it says
/// nothing of the tries after [`known_until`](Self::known_until).
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Wait {
    /// The mean. Infinite if some players never succeed. A lower bound if `known_until` is set.
    pub mean: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// The least count by which half of all players have it. `None` if they never do, or not by
    /// `known_until`.
    pub p50: Option<u64>,
    /// The same for 90% of players.
    pub p90: Option<u64>,
    /// The same for 99% of players.
    pub p99: Option<u64>,
    /// The count by which everyone has it. `None` if there is no guarantee, or none is known.
    pub worst: Option<u64>,
    /// True if computed, and false if estimated.
    pub exact: bool,
    /// The try at which an estimate stopped, if some players were still waiting then.
    pub known_until: Option<u64>,
    survival: Arc<Survival>,
    /// The number of players, if they were simulated.
    players: Option<u64>,
}

impl Wait {
    /// The chance of having it within `count` tries. After `known_until`, a lower bound.
    pub fn chance_by(&self, count: u64) -> f64 {
        1.0 - self.chance_to_lack(count)
    }

    /// The chance of still lacking it after `count` tries: how rare a dry streak of that length is.
    pub fn chance_to_lack(&self, count: u64) -> f64 {
        self.survival.at(count)
    }

    /// The least count by which this share of players, from 0 to 1, has it.
    pub fn quantile(&self, share: f64) -> Option<u64> {
        self.survival.quantile(share)
    }

    /// The range of the true [`chance_by`](Self::chance_by).
    pub fn chance_by_interval(&self, count: u64) -> Interval {
        let chance = self.chance_by(count);
        let mut interval = match self.players {
            Some(players) if count > 0 => {
                Interval::of_share((chance * players as f64).round(), players as f64)
            }
            _ => Interval::exactly(chance),
        };
        if self.known_until.is_some_and(|known| count > known) {
            interval.high = 1.0;
        }
        interval
    }

    /// The range of the true [`quantile`](Self::quantile). Infinity stands for "never".
    pub fn quantile_interval(&self, share: f64) -> Interval {
        let quantile = self.quantile(share).map(|count| count as f64);
        if self.players.is_none() {
            let beyond = self.known_until.map(|known| known as f64 + 1.0);
            return Interval {
                low: quantile.or(beyond).unwrap_or(f64::INFINITY),
                high: quantile.unwrap_or(f64::INFINITY),
            };
        }
        Interval {
            low: first_count(|count| self.chance_by_interval(count).high >= share),
            high: first_count(|count| self.chance_by_interval(count).low >= share),
        }
    }

    /// The number of players, if they were simulated.
    pub(crate) fn players(&self) -> Option<u64> {
        self.players
    }

    pub(crate) fn never() -> Self {
        Survival::never().into()
    }

    /// From simulated players, of whom some may have been followed for only `patience` tries.
    pub(crate) fn of_sample(mut waits: Vec<u64>, players: u64, patience: u64) -> Self {
        waits.retain(|wait| *wait <= patience);
        waits.sort_unstable();
        let mut curve = SurvivalBuilder::default();
        let mut waiting = players;
        for equal in waits.chunk_by(|a, b| a == b) {
            curve.push(0.0, equal[0] - 1 - curve.tries());
            curve.push(equal.len() as f64 / waiting as f64, 1);
            waiting -= equal.len() as u64;
        }
        if waiting > 0 {
            curve.push(0.0, patience - curve.tries());
        }

        let mut sum = 0.0;
        let mut squares = 0.0;
        let unfinished = std::iter::repeat_n(patience + 1, waiting as usize);
        for wait in waits.into_iter().chain(unfinished) {
            sum += wait as f64;
            squares += (wait as f64).powi(2);
        }
        let mut mean_interval = Interval::of_mean(sum, squares, players as f64);
        // A sample in which all waits are equal can still hide a few players who differ.
        let unseen = Interval::of_share(0.0, players as f64).high;
        let mean = sum / players as f64;
        mean_interval.low = mean_interval.low.min(mean * (1.0 - unseen)).max(1.0);
        mean_interval.high = mean_interval.high.max(mean * (1.0 + unseen));
        if waiting > 0 {
            mean_interval.high = f64::INFINITY;
        }
        Self {
            mean_interval,
            exact: false,
            players: Some(players),
            ..curve.cut_off().into()
        }
    }
}

/// The first count that passes `test`, which stays true from then on. Infinite if none does.
fn first_count(test: impl Fn(u64) -> bool) -> f64 {
    let mut passing = 1 << 53;
    if !test(passing) {
        return f64::INFINITY;
    }
    let mut failing = 0;
    while passing - failing > 1 {
        let middle = u64::midpoint(failing, passing);
        if test(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    passing as f64
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Wait");
        fields
            .field("mean", &self.mean)
            .field("p50", &self.p50)
            .field("p90", &self.p90)
            .field("p99", &self.p99)
            .field("worst", &self.worst)
            .field("exact", &self.exact);
        if !self.exact {
            fields
                .field("mean_interval", &self.mean_interval)
                .field("known_until", &self.known_until);
        }
        fields.finish()
    }
}

impl From<Survival> for Wait {
    fn from(survival: Survival) -> Self {
        let mean = survival.mean();
        let mut mean_interval = Interval::exactly(mean);
        if survival.known_until.is_some() {
            mean_interval.high = survival.worst.map_or(f64::INFINITY, |worst| worst as f64);
        }
        Self {
            mean,
            mean_interval,
            p50: survival.quantile(0.5),
            p90: survival.quantile(0.9),
            p99: survival.quantile(0.99),
            worst: survival.worst,
            exact: survival.known_until.is_none(),
            known_until: survival.known_until,
            survival: Arc::new(survival),
            players: None,
        }
    }
}
