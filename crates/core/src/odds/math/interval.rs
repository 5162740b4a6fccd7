//! How far off an estimate may be.

use serde::{Deserialize, Serialize};

/// 99% of a normal distribution lies within this many standard deviations of its mean.
const Z: f64 = 2.576;

/// The range that holds a true figure, with 99% confidence. For an exact figure, `low` and `high`
/// are that figure.
#[doc(alias = "confidence interval")]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::odds::interval"
)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Interval {
    /// The least that the figure may be.
    pub low: f64,
    /// The most that it may be. Infinite if no upper bound is known.
    pub high: f64,
}

impl Interval {
    /// Of a chance about which nothing is known.
    pub(crate) const ANY_CHANCE: Self = Self {
        low: 0.0,
        high: 1.0,
    };

    /// Of an amount or a wait about which nothing is known.
    pub(crate) const ANY_COUNT: Self = Self {
        low: 0.0,
        high: f64::INFINITY,
    };

    pub(crate) const fn exactly(value: f64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    /// From the interval of a chance, that of its opposite.
    pub(crate) fn complement(self) -> Self {
        Self {
            low: 1.0 - self.high,
            high: 1.0 - self.low,
        }
    }

    /// Whether `value` is inside, ends included.
    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The chance of something that happened in `hits` of `trials` independent trials.
    ///
    /// This is the likelihood-ratio interval, widened by one hit on each side so that it also
    /// holds for very few hits.
    pub(crate) fn of_share(hits: f64, trials: f64) -> Self {
        Self {
            low: lowest_chance(hits, trials),
            high: 1.0 - lowest_chance(trials - hits, trials),
        }
    }

    /// The mean of `count` positive values, from their sum and the sum of their squares.
    ///
    /// Waits and amounts have a long upper tail, so the interval is symmetric on a log scale.
    pub(crate) fn of_mean(sum: f64, squares: f64, count: f64) -> Self {
        if count < 2.0 {
            return Self::ANY_COUNT;
        }
        let mean = sum / count;
        let variance = (squares - sum * mean).max(0.0) / (count - 1.0);
        // A small sample tends to miss the tail, and so shows too little variance.
        let z = Z * (1.0 + 6.0 / count);
        let factor = (z * (variance / count).sqrt() / mean).exp();
        Self {
            low: mean / factor,
            high: mean * factor,
        }
    }
}

fn lowest_chance(hits: f64, trials: f64) -> f64 {
    if hits <= 0.0 {
        return 0.0;
    }
    let share = (hits - 1.0).max(0.0) / trials;
    let (mut low, mut high) = (0.0, share);
    for _ in 0..60 {
        let chance = f64::midpoint(low, high);
        let divergence =
            share * (share / chance).ln() + (1.0 - share) * ((-share).ln_1p() - (-chance).ln_1p());
        if 2.0 * trials * divergence > Z * Z {
            low = chance;
        } else {
            high = chance;
        }
    }
    // Below this chance, even one hit would come in under 0.5% of samples.
    low.max(0.005 * hits.min(1.0) / trials)
}

#[cfg(test)]
mod tests {
    use super::Interval;

    #[test]
    fn a_share_is_covered_99_times_in_100() {
        for (trials, chance) in [(40, 0.5), (200, 0.01), (1000, 0.0005), (1000, 0.97_f64)] {
            let mut covered = 0.0;
            // The binomial distribution, term by term, in logarithms.
            let mut log_chance = f64::from(trials) * (1.0 - chance).ln();
            for hits in 0..=trials {
                if Interval::of_share(hits.into(), trials.into()).contains(chance) {
                    covered += log_chance.exp();
                }
                let ways = f64::from(trials - hits) / f64::from(hits + 1);
                log_chance += (ways * chance / (1.0 - chance)).ln();
            }
            assert!((0.99..0.9999).contains(&covered), "{chance}: {covered}");
        }
    }
}
