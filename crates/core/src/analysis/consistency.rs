//! Is what was seen consistent with what was expected?
//!
//! Which test is valid depends on how the kills were collected:
//!
//! | The kills | Use |
//! |---|---|
//! | are independent, and a reader wants a range to compare a count with | [`normal_range`] |
//! | come from a simulation whose length was chosen in advance | [`compare_drops`](super::compare_drops) |
//! | come from real play, where the odds change and the player stops at any time | [`SequentialTest`] |
//!
//! The items of one kill depend on each other, so their statistics cannot be added up. Each item
//! is tested alone, and its p-value is multiplied by the number of tests (Bonferroni's correction).

use std::ops::RangeInclusive;

use statrs::function::{beta::beta_reg, erf::erfc};

use crate::{ItemId, Odds, sim::Sample, support::collections::IndexMap};

/// The significance level: a correct table fails a test at most this often.
const FALSE_ALARMS: f64 = 0.001;

/// Whether luck explains a result with this p-value. A correct table fails at most once in 1,000.
pub fn is_consistent(p_value: f64) -> bool {
    p_value >= FALSE_ALARMS
}

/// Corrects the p-value of one test for the number of tests that were made.
pub(super) fn correct_for_tests(p_value: f64, tests: usize) -> f64 {
    (p_value * tests.max(1) as f64).min(1.0)
}

/// The binomial chance of `hits` or more successes. The counts may be fractional.
fn chance_of_at_least(hits: f64, tries: f64, chance: f64) -> f64 {
    if hits <= 0.0 {
        1.0
    } else if tries - hits + 1.0 <= 0.0 {
        0.0
    } else {
        beta_reg(hits, tries - hits + 1.0, chance)
    }
}

/// The counts of successes that at least 99% of players see in `tries` independent tries.
///
/// Its ends are the 0.5% and 99.5% quantiles of the binomial distribution.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// assert_eq!(bevy_loot::analysis::consistency::normal_range(100, 0.5), 37..=63);
/// ```
pub fn normal_range(tries: u64, chance: f64) -> RangeInclusive<u64> {
    const TAIL: f64 = 0.005;
    if chance.is_nan() || chance <= 0.0 {
        return 0..=0;
    }
    if chance >= 1.0 {
        return tries..=tries;
    }
    // Each count's weight is relative to that of the mode. Going outwards, it soon is negligible.
    let n = tries as f64;
    let odds = chance / (1.0 - chance);
    let mode = (((n + 1.0) * chance) as u64).min(tries);
    let next_weight = |weight: &mut f64, ratio: f64| {
        *weight *= ratio;
        (*weight > 1e-12).then_some(*weight)
    };
    let ratios_below = (1..=mode)
        .rev()
        .map(|k| k as f64 / (n - k as f64 + 1.0) / odds);
    let ratios_above = (mode..tries).map(|k| (n - k as f64) / (k as f64 + 1.0) * odds);
    let mut weights: Vec<_> = ratios_below.scan(1.0, next_weight).collect();
    let first = mode - weights.len() as u64;
    weights.reverse();
    weights.push(1.0);
    weights.extend(ratios_above.scan(1.0, next_weight));

    // Turn the weights into running totals.
    let mut total = 0.0;
    for weight in &mut weights {
        total += *weight;
        *weight = total;
    }
    let quantile = |share: f64| first + weights.partition_point(|sum| *sum < share * total) as u64;
    quantile(TAIL)..=quantile(1.0 - TAIL)
}

/// The chance of a count as far from the odds as `seen` of the sample's `kills`. It allows for pity.
///
/// The sample must have been played with [`Play::LikeOdds`](crate::sim::Play::LikeOdds). `None` if
/// the odds are simulated too, or if variables and decks keep the sample from reaching the long run.
pub(super) fn simulated_p_value(
    sample: &Sample,
    odds: &Odds,
    item: ItemId,
    seen: f64,
    kills: f64,
) -> Option<f64> {
    let round_trip = odds.round_trip(item);
    let is_exact = odds.item(item).is_none_or(|odds| odds.exact);
    let is_long_run =
        round_trip.is_none_or(|round_trip| kills / sample.runs as f64 >= 20.0 * round_trip);
    if !is_exact || !is_long_run {
        return None;
    }
    let chance = odds.chance(item);
    let is_independent = odds.pity.is_empty() && round_trip.is_none();
    if is_independent || chance == 0.0 || chance == 1.0 {
        return Some(two_sided_p_value(seen, kills, chance));
    }
    // With pity, kills are not independent. A run that starts from a fresh counter can differ from
    // the long run by two hits, which is one featured cycle. And if the batches vary more than
    // independent kills would, the effective sample is smaller.
    let allowance = 2.0 * sample.runs as f64;
    let adjusted = seen - (seen - kills * chance).clamp(-allowance, allowance);
    let dispersion = dispersion(sample, item, seen / kills);
    Some(two_sided_p_value(
        adjusted / dispersion,
        kills / dispersion,
        chance,
    ))
}

/// Pearson's statistic, with one degree of freedom.
pub(super) fn chi_square(seen: f64, kills: f64, chance: f64) -> f64 {
    let gap = seen - kills * chance;
    if gap == 0.0 {
        return 0.0;
    }
    gap * gap / (kills * chance * (1.0 - chance))
}

/// The chi-square test for large counts, and the exact binomial test for small ones.
fn two_sided_p_value(seen: f64, kills: f64, chance: f64) -> f64 {
    const LARGE_VARIANCE: f64 = 1000.0;
    let expected = kills * chance;
    let variance = expected * (1.0 - chance);
    if variance == 0.0 {
        return if seen == expected { 1.0 } else { 0.0 };
    }
    if variance >= LARGE_VARIANCE {
        return erfc((seen - expected).abs() / (2.0 * variance).sqrt());
    }
    let upper_tail = chance_of_at_least(seen, kills, chance);
    let lower_tail = chance_of_at_least(kills - seen, kills, 1.0 - chance);
    (2.0 * upper_tail.min(lower_tail)).min(1.0)
}

/// The variance between batches, as a multiple of that of independent kills. It is at least 1.
fn dispersion(sample: &Sample, item: ItemId, share: f64) -> f64 {
    if sample.batches.len() < 2 || share == 0.0 || share == 1.0 {
        return 1.0;
    }
    let squares = sample.batches.iter().map(|batch| {
        let expected = batch.kills as f64 * share;
        (batch.item(item).kills as f64 - expected).powi(2) / (expected * (1.0 - share))
    });
    (squares.sum::<f64>() / (sample.batches.len() - 1) as f64).max(1.0)
}

pub(super) fn wilson_interval(seen: f64, kills: f64) -> [f64; 2] {
    // The 97.5% quantile of the standard normal distribution.
    const Z: f64 = 1.959_963_984_540_054;
    let middle = (seen + Z * Z / 2.0) / (kills + Z * Z);
    let half = Z * (seen * (kills - seen) / kills + Z * Z / 4.0).sqrt() / (kills + Z * Z);
    let low = if seen == 0.0 { 0.0 } else { middle - half };
    let high = if seen == kills { 1.0 } else { middle + half };
    [low, high]
}

/// The test of one item's drops in real play, where each kill may have a different chance.
///
/// Pity makes a kill's odds depend on earlier kills, and a tester often stops after a dry streak.
/// Both break an ordinary binomial test. This test averages the likelihood ratios of 16
/// alternatives, from "far rarer than the table says" to "far more common". If the table is right,
/// that average ever reaches 1/p with a chance of at most p (Ville's inequality). So the p-value is
/// valid however the odds came about, and whenever the play stops.
#[derive(Clone, Debug, Default)]
pub struct SequentialTest {
    seen: u64,
    /// The number of kills at each chance. The key is the chance's bits.
    kills_by_chance: IndexMap<u64, u64>,
    /// An item dropped at 0%, or did not drop at 100%.
    saw_impossible: bool,
}

impl SequentialTest {
    /// Adds one kill, with the chance that the item had just before it.
    pub fn record(&mut self, chance: f64, dropped: bool) {
        self.seen += u64::from(dropped);
        *self.kills_by_chance.entry(chance.to_bits()).or_default() += 1;
        self.saw_impossible |= (dropped && chance == 0.0) || (!dropped && chance == 1.0);
    }

    /// The number of kills that dropped the item.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// The expected number of kills that drop the item.
    pub fn expected(&self) -> f64 {
        self.sum_over_kills(|chance| chance)
    }

    /// The p-value for [`is_consistent`], if this is one of `tests` items that are tested together.
    pub fn p_value(&self, tests: usize) -> f64 {
        /// In each alternative, the item's odds are e^x times what the table says.
        const LOG_ODDS_RATIOS: [f64; 16] = [
            -8.0, -2.0, -1.0, -0.5, -0.25, -0.12, -0.06, -0.02, 0.02, 0.06, 0.15, 0.35, 0.8, 1.6,
            3.5, 8.0,
        ];
        if self.saw_impossible {
            return 0.0;
        }
        let mut likelihood_ratios = 0.0;
        for x in LOG_ODDS_RATIOS {
            let normalizer = self.sum_over_kills(|chance| (chance * x.exp_m1()).ln_1p());
            likelihood_ratios += (x * self.seen as f64 - normalizer).exp();
        }
        correct_for_tests(LOG_ODDS_RATIOS.len() as f64 / likelihood_ratios, tests)
    }

    /// The approximate share of players who would see fewer drops. `None` if no kill was random.
    ///
    /// It uses the binomial distribution with the same mean and variance, and counts half the ties.
    pub fn luckier_than(&self) -> Option<f64> {
        let certain = self.sum_over_kills(|chance| if chance == 1.0 { 1.0 } else { 0.0 });
        let mean = self.expected() - certain;
        let squares = self.sum_over_kills(|chance| chance * chance) - certain;
        if mean <= 0.0 || squares <= 0.0 {
            return None;
        }
        let at_least =
            |hits| chance_of_at_least(hits, mean * mean / squares, (squares / mean).min(1.0));
        let seen = self.seen as f64 - certain;
        Some(1.0 - f64::midpoint(at_least(seen), at_least(seen + 1.0)))
    }

    fn sum_over_kills(&self, term: impl Fn(f64) -> f64) -> f64 {
        let groups = self.kills_by_chance.iter();
        groups
            .map(|(bits, kills)| *kills as f64 * term(f64::from_bits(*bits)))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_lucky_rare_drop_is_consistent() {
        // Pearson's statistic is 98 here, which the chi-square approximation puts at 1e-23.
        let at_least_one = 1.0 - (1.0f64 - 1e-6).powi(10_000);
        assert!((two_sided_p_value(1.0, 10_000.0, 1e-6) - 2.0 * at_least_one).abs() < 1e-9);
        assert!((two_sided_p_value(0.0, 10.0, 0.5) - 2.0 / 1024.0).abs() < 1e-12);
        assert_eq!(
            (
                two_sided_p_value(1.0, 10.0, 0.0),
                two_sided_p_value(9.0, 10.0, 1.0)
            ),
            (0.0, 0.0)
        );
    }

    /// The expected ends are from sums of exact fractions.
    #[test]
    fn the_ends_of_the_normal_range_are_the_binomial_quantiles() {
        for (tries, chance, range) in [
            (0, 0.3, 0..=0),
            (5, 0.0, 0..=0),
            (5, 1.0, 5..=5),
            (10, 0.5, 1..=9),
            (20, 0.01, 0..=2),
            (1000, 0.129, 102..=157),
            (3000, 0.999, 2992..=3000),
        ] {
            assert_eq!(normal_range(tries, chance), range);
        }
    }
}
