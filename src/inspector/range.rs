//! How far a count may stray by luck alone.

use std::ops::RangeInclusive;

/// The counts of successes that at least 99% of players see in `tries` independent tries at `chance`.
///
/// Its ends are the binomial distribution's 0.5% and 99.5% quantiles.
///
/// ```
/// assert_eq!(bevy_loot::inspector::normal_range(100, 0.5), 37..=63);
/// ```
pub fn normal_range(tries: u64, chance: f64) -> RangeInclusive<u64> {
    const TAIL: f64 = 0.005;
    if chance.is_nan() || chance <= 0.0 {
        return 0..=0;
    }
    if chance >= 1.0 {
        return tries..=tries;
    }
    // Weights relative to the likeliest count, outwards until they no longer matter.
    let (n, odds) = (tries as f64, chance / (1.0 - chance));
    let mode = (((n + 1.0) * chance) as u64).min(tries);
    let outwards = |weight: &mut f64, ratio: f64| {
        *weight *= ratio;
        (*weight > 1e-12).then_some(*weight)
    };
    let below: Vec<_> = (1..=mode)
        .rev()
        .map(|k| k as f64 / (n - k as f64 + 1.0) / odds)
        .scan(1.0, outwards)
        .collect();
    let above = (mode..tries)
        .map(|k| (n - k as f64) / (k as f64 + 1.0) * odds)
        .scan(1.0, outwards);
    let weights = below.iter().rev().copied().chain([1.0]).chain(above);
    let running: Vec<f64> = weights
        .scan(0.0, |sum, weight| {
            *sum += weight;
            Some(*sum)
        })
        .collect();
    let (first, total) = (mode - below.len() as u64, running[running.len() - 1]);
    let quantile = |share: f64| first + running.partition_point(|sum| *sum < share * total) as u64;
    quantile(TAIL)..=quantile(1.0 - TAIL)
}

#[cfg(test)]
mod tests {
    use super::normal_range;

    /// The expected ends are from sums of exact fractions.
    #[test]
    fn the_ends_are_the_binomial_quantiles() {
        let asked = [
            (0, 0.3),
            (5, 0.0),
            (5, 1.0),
            (10, 0.5),
            (20, 0.01),
            (1000, 0.129),
            (3000, 0.999),
        ];
        assert_eq!(
            asked.map(|(tries, chance)| normal_range(tries, chance)),
            [0..=0, 0..=0, 5..=5, 1..=9, 0..=2, 102..=157, 2992..=3000]
        );
    }
}
