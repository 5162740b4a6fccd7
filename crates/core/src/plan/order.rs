//! The order and the times of the kills of several sources.

use num_integer::Integer;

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

    /// The order after this many kills of all sources together.
    pub(crate) fn at(&self, kills: u64) -> Self {
        if let [rate] = self.rates[..] {
            return Self {
                rates: vec![rate],
                done: vec![kills],
            };
        }
        let hours = kills.saturating_sub(1) as f64 / self.rate();
        let mut order = Self {
            rates: self.rates.clone(),
            done: self.counts_by(hours).collect(),
        };
        // Rounding down has left each source less than one kill short.
        let made = order.done.iter().copied().fold(0, u64::saturating_add);
        for _ in 0..kills.saturating_sub(made).min(self.rates.len() as u64 + 1) {
            order.advance();
        }
        order
    }

    pub(crate) fn rates(&self) -> &[f64] {
        &self.rates
    }
}

/// The least number that each of `lengths` divides. `None` if one is no simple fraction of another.
pub(crate) fn common_period(lengths: &[f64]) -> Option<f64> {
    const MAX_MULTIPLE: u64 = 1 << 40;
    let longest = lengths.iter().copied().reduce(f64::max)?;
    let mut multiple = 1_u64;
    for length in lengths {
        let own = denominator(longest / length)?;
        multiple = (multiple / multiple.gcd(&own)).checked_mul(own)?;
    }
    (multiple <= MAX_MULTIPLE).then_some(longest * multiple as f64)
}

/// The least whole number that makes `ratio` whole, by its continued fraction.
fn denominator(ratio: f64) -> Option<u64> {
    const MAX: f64 = 100_000.0;
    let [mut before, mut last] = [0.0, 1.0];
    let mut rest = ratio;
    while last <= MAX {
        let product = ratio * last;
        if (product - product.round()).abs() <= 2e-15 * product {
            return Some(last as u64);
        }
        rest = 1.0 / rest.fract();
        [before, last] = [last, rest.floor() * last + before];
    }
    None
}
