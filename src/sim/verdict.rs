//! Whether a sample agrees with the odds.
//!
//! The items of one kill depend on each other, so their chi-squares cannot be added. Each item is tested alone, on the
//! kills that dropped it, and the least p-value is multiplied by the number of items.

use statrs::function::{beta::beta_reg, erf::erfc};

use super::Sample;
use crate::{ItemId, Odds};

/// One item, seen against expected.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemFit {
    /// The item.
    pub item: ItemId,
    /// The 95% Wilson interval of the share of kills that dropped it.
    pub interval: [f64; 2],
    /// Pearson's statistic, with one degree of freedom.
    pub chi_square: f64,
    /// The chance of a count this far out. `None` where the odds are themselves simulated.
    pub p_value: Option<f64>,
}

/// A sample, held against the odds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// Each item that can drop or did.
    pub items: Vec<ItemFit>,
    /// The chance that an honest sample has an item as far out as the furthest here.
    pub p_value: f64,
}

impl Verdict {
    /// Honest samples fail at most this often.
    pub const FALSE_ALARMS: f64 = 0.001;

    /// Tests a sample that was played [`LikeOdds`](super::Play::LikeOdds).
    pub fn new(sample: &Sample, odds: &Odds) -> Self {
        let total = sample.total();
        let unexpected = total.items().filter(|item| odds.item(*item).is_none());
        let fit = |item: ItemId| {
            let (seen, kills, chance) = (
                total.item(item).kills as f64,
                total.kills as f64,
                odds.chance(item),
            );
            let gap = seen - kills * chance;
            let p_value = if odds.pity.is_empty() || chance == 0.0 || chance == 1.0 {
                two_sided(seen, kills, chance)
            } else {
                // Pity ties kills together. A fresh counter is up to a featured cycle, two hits, off the long run,
                // and where the batches vary more than independent kills would, the kills count for less.
                let forgiven =
                    seen - gap.clamp(-2.0 * sample.runs as f64, 2.0 * sample.runs as f64);
                let dispersion = dispersion(sample, item, seen / kills);
                two_sided(forgiven / dispersion, kills / dispersion, chance)
            };
            ItemFit {
                item,
                interval: wilson(seen, kills),
                chi_square: if gap == 0.0 {
                    0.0
                } else {
                    gap * gap / (kills * chance * (1.0 - chance))
                },
                p_value: odds
                    .item(item)
                    .is_none_or(|odds| odds.exact)
                    .then_some(p_value),
            }
        };
        let items: Vec<_> = odds
            .items
            .iter()
            .map(|odds| odds.item)
            .chain(unexpected)
            .map(fit)
            .collect();
        let tested = || items.iter().filter_map(|fit| fit.p_value);
        let p_value = (tested().fold(1.0, f64::min) * tested().count().max(1) as f64).min(1.0);
        Self { items, p_value }
    }

    /// Whether luck explains the sample.
    pub fn agrees(&self) -> bool {
        self.p_value >= Self::FALSE_ALARMS
    }

    /// The tested item that is furthest from its odds.
    pub fn furthest(&self) -> Option<&ItemFit> {
        let tested = self
            .items
            .iter()
            .filter_map(|fit| Some((fit, fit.p_value?)));
        tested
            .min_by(|a, b| {
                a.1.total_cmp(&b.1)
                    .then(b.0.chi_square.total_cmp(&a.0.chi_square))
            })
            .map(|(fit, _)| fit)
    }
}

/// The chi-square test where counts are large, and the exact binomial test where its curve would mislead.
fn two_sided(seen: f64, kills: f64, chance: f64) -> f64 {
    const LARGE: f64 = 1000.0;
    let (expected, variance) = (kills * chance, kills * chance * (1.0 - chance));
    if variance == 0.0 {
        return f64::from(u8::from(seen == expected));
    }
    if variance >= LARGE {
        return erfc((seen - expected).abs() / (2.0 * variance).sqrt());
    }
    let at_least = |hits: f64, chance| {
        if hits <= 0.0 {
            1.0
        } else {
            beta_reg(hits, kills - hits + 1.0, chance)
        }
    };
    (2.0 * at_least(seen, chance).min(at_least(kills - seen, 1.0 - chance))).min(1.0)
}

/// The variance between batches, as a multiple of what independent kills give. Never below 1.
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

fn wilson(seen: f64, kills: f64) -> [f64; 2] {
    const Z: f64 = 1.959_963_984_540_054;
    let middle = (seen + Z * Z / 2.0) / (kills + Z * Z);
    let half = Z * (seen * (kills - seen) / kills + Z * Z / 4.0).sqrt() / (kills + Z * Z);
    [
        if seen == 0.0 { 0.0 } else { middle - half },
        if seen == kills { 1.0 } else { middle + half },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Encounter, Table, sim::Simulation};

    fn table(rules: &str) -> Table {
        Table::parse("t.loot.ron", rules).unwrap()
    }

    fn verdict(rolled: &Table, claimed: &Odds, kills: u64, seed: u64) -> Verdict {
        Verdict::new(
            &Simulation::new(rolled.clone(), Encounter::solo(), seed).count(kills, 0, |_| {}),
            claimed,
        )
    }

    #[test]
    fn one_lucky_rare_drop_is_no_alarm() {
        // Pearson's statistic is 98 here, which his curve puts at 1e-23.
        let at_least_one = 1.0 - (1.0f64 - 1e-6).powi(10_000);
        assert!((two_sided(1.0, 10_000.0, 1e-6) - 2.0 * at_least_one).abs() < 1e-9);
        assert!((two_sided(0.0, 10.0, 0.5) - 2.0 / 1024.0).abs() < 1e-12);
        assert_eq!(
            (two_sided(1.0, 10.0, 0.0), two_sided(9.0, 10.0, 1.0)),
            (0.0, 0.0)
        );
    }

    #[test]
    fn honest_samples_with_pity_seldom_look_odd() {
        let pity =
            table(r#"(pity: {"p": (hard: 40)}, drops: [(item: "key", chance: "1%", pity: "p")])"#);
        let odds = pity.odds(&Encounter::solo());
        let odd = (0..200)
            .filter(|seed| verdict(&pity, &odds, 300, *seed).p_value < 0.05)
            .count();
        assert!(odd <= 10, "{odd}");
    }

    #[test]
    fn wrong_odds_are_caught_with_and_without_pity() {
        for (rolled, claimed) in [
            (
                r#"(drops: [(item: "a", chance: "12%")])"#,
                r#"(drops: [(item: "a", chance: "10%")])"#,
            ),
            (
                r#"(pity: {"p": (hard: 20)}, drops: [(item: "a", chance: "1%", pity: "p")])"#,
                r#"(pity: {"p": (hard: 30)}, drops: [(item: "a", chance: "1%", pity: "p")])"#,
            ),
        ] {
            assert!(
                !verdict(
                    &table(rolled),
                    &table(claimed).odds(&Encounter::solo()),
                    10_000,
                    1
                )
                .agrees()
            );
        }
    }
}
