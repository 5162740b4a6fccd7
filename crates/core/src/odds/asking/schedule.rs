//! The order and the times of the kills of several sources.

use crate::model::fraction::round_down;

/// Kill k of a source comes at k / rate hours. Kills at one time are in the order of the sources.
#[derive(Clone, Debug)]
pub(crate) struct KillOrder {
    rates: Vec<f64>,
    /// The kills so far of each source.
    pub(crate) done: Vec<u64>,
}

impl KillOrder {
    pub(crate) fn new(rates: Vec<f64>) -> Self {
        Self {
            done: vec![0; rates.len()],
            rates,
        }
    }

    /// The kills an hour of all sources together.
    pub(crate) fn rate(&self) -> f64 {
        self.rates.iter().sum()
    }

    /// Makes the next kill, and returns its source.
    pub(crate) fn advance(&mut self) -> usize {
        let time = |source: usize| (self.done[source] + 1) as f64 / self.rates[source];
        let mut next = 0;
        for source in 1..self.rates.len() {
            // Times that differ only by float error are equal.
            if time(source) < time(next) * (1.0 - 1e-14) {
                next = source;
            }
        }
        self.done[next] += 1;
        next
    }

    /// The time of the last kill that was made.
    pub(crate) fn hours(&self) -> f64 {
        let times = self.done.iter().zip(&self.rates);
        let times = times.map(|(done, rate)| *done as f64 / rate);
        times.fold(0.0, f64::max)
    }

    /// The kills of all sources together in the first `hours`.
    pub(crate) fn kills_by(&self, hours: f64) -> u64 {
        self.counts_by(hours).fold(0, u64::saturating_add)
    }

    fn counts_by(&self, hours: f64) -> impl Iterator<Item = u64> {
        let rates = self.rates.iter();
        rates.map(move |rate| round_down(rate * hours) as u64)
    }

    /// The time by which all sources together have had `kills`.
    pub(crate) fn hours_at(&self, kills: u64) -> f64 {
        let mut order = Self {
            rates: self.rates.clone(),
            done: self.counts_by(kills as f64 / self.rate()).collect(),
        };
        // Rounding down has left each source less than one kill short.
        let made = order.done.iter().copied().fold(0, u64::saturating_add);
        for _ in 0..kills.saturating_sub(made).min(self.rates.len() as u64) {
            order.advance();
        }
        order.hours()
    }

    /// The least number of hours after which the order repeats, if it is at most `max`.
    pub(crate) fn period(&self, max: u64) -> Option<u64> {
        (1..=max).find(|hours| {
            self.rates.iter().all(|rate| {
                let kills = rate * *hours as f64;
                (kills - round_down(kills)).abs() <= 1e-14 * kills
            })
        })
    }
}
