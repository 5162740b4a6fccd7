//! Do simulated drops agree with the odds?

use serde::{Serialize, Serializer};

use super::{
    consistency::{
        chi_square, correct_for_tests, is_consistent, simulated_p_value, wilson_interval,
    },
    runner::{Runner, simulate_kills},
};
use crate::{
    ItemId, Limit, Odds,
    odds::{Figure, Interval},
    sim::{Play, Simulation, SliceCount, Tally},
};

/// The result of [`compare_drops`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DropComparison {
    /// The number of kills.
    pub kills: u64,
    /// The number of new players who shared the kills.
    pub players: u64,
    /// Each item that can drop, or that did drop.
    pub items: Vec<ItemComparison>,
    /// Whether the kills were played as the odds assume.
    pub is_comparable: bool,
    /// The test of all items together. `None` if no item could be tested.
    pub verdict: Option<DropVerdict>,
    /// With [`Play::Live`], what happened to each stock pool.
    pub stock: Vec<SliceCount>,
    /// A limit that some kills exceeded.
    #[serde(skip)]
    pub cut_short: Option<Limit>,
    #[serde(skip)]
    batches: Vec<Tally>,
}

/// One item's simulated counts, beside its odds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemComparison {
    /// The item.
    pub item: ItemId,
    /// The kills that dropped it.
    pub kills: u64,
    /// The stacks that dropped.
    pub stacks: u64,
    /// Their total amount.
    #[serde(serialize_with = "serialize_amount")]
    pub amount: u128,
    /// The expected chance in a kill.
    pub chance: f64,
    /// The expected mean amount in a kill.
    pub mean: f64,
    /// Whether `chance` and `mean` are exact.
    pub exact: bool,
    /// The lowest that the true chance may be.
    pub low: f64,
    /// The highest that it may be.
    pub high: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// The 95% Wilson interval of the share of kills that dropped it.
    pub interval: [f64; 2],
    /// Pearson's statistic, with one degree of freedom. `None` if the item was not tested.
    pub chi_square: Option<f64>,
    /// The chance of a count this far from the odds. `None` if the item was not tested.
    pub p_value: Option<f64>,
}

/// JSON readers store an integer above 2⁶⁴ as a float anyway.
fn serialize_amount<S: Serializer>(amount: &u128, serializer: S) -> Result<S::Ok, S::Error> {
    match u64::try_from(*amount) {
        Ok(amount) => serializer.serialize_u64(amount),
        Err(_) => serializer.serialize_f64(*amount as f64),
    }
}

/// Whether luck explains the simulated counts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DropVerdict {
    /// Whether `p_value` [is consistent](is_consistent) with the odds.
    pub agrees: bool,
    /// The smallest p-value of any item, corrected for the number of items.
    pub p_value: f64,
    /// The item that has it.
    pub furthest: ItemId,
    /// Pearson's statistic of that item.
    pub chi_square: f64,
}

impl DropVerdict {
    fn of(items: &[ItemComparison]) -> Option<Self> {
        let tested = items
            .iter()
            .filter_map(|own| Some((own.item, own.p_value?, own.chi_square?)));
        let (furthest, p_value, chi_square) = tested
            .clone()
            .min_by(|(_, a, a_chi), (_, b, b_chi)| a.total_cmp(b).then(b_chi.total_cmp(a_chi)))?;
        let p_value = correct_for_tests(p_value, tested.count());
        Some(Self {
            agrees: is_consistent(p_value),
            p_value,
            furthest,
            chi_square,
        })
    }
}

/// Simulates `kills`, and tests the counts against `odds`, which must be for the same encounter.
pub fn compare_drops(
    simulation: &Simulation,
    odds: &Odds,
    kills: u64,
    runner: &impl Runner,
) -> DropComparison {
    let dependencies = odds.table().dependencies();
    let odds_can_drift =
        dependencies.stock || dependencies.kills || dependencies.owned || odds.table().has_resets();
    let is_comparable = simulation.play == Play::LikeOdds || !odds_can_drift;
    let sample = simulate_kills(runner, simulation, kills);
    let total = sample.total();

    let compare = |item| {
        let count = total.item(item);
        let (seen, kills) = (count.kills as f64, total.kills as f64);
        let [chance, mean] = match odds.item(item) {
            Some(row) => [row.chance_figure(), row.mean_figure()],
            None => [Figure::exactly(0.0); 2],
        };
        let p_value = simulated_p_value(&sample, odds, item, seen, kills).filter(|_| is_comparable);
        ItemComparison {
            item,
            kills: count.kills,
            stacks: count.stacks,
            amount: count.amount,
            chance: chance.value,
            mean: mean.value,
            exact: chance.exact,
            low: chance.interval.low,
            high: chance.interval.high,
            mean_interval: mean.interval,
            interval: wilson_interval(seen, kills),
            chi_square: p_value.map(|_| chi_square(seen, kills, chance.value)),
            p_value,
        }
    };
    let expected = odds.items.iter().map(|odds| odds.item);
    let unexpected = total.items().filter(|item| odds.item(*item).is_none());
    let items = Vec::from_iter(expected.chain(unexpected).map(compare));
    DropComparison {
        kills,
        players: sample.runs,
        verdict: DropVerdict::of(&items),
        items,
        is_comparable,
        stock: sample.slices,
        cut_short: total.cut_short,
        batches: sample.batches,
    }
}

impl DropComparison {
    /// False only if the verdict says that luck does not explain the counts.
    pub fn agrees(&self) -> bool {
        self.verdict.as_ref().is_none_or(|verdict| verdict.agrees)
    }

    /// Up to 100 points for a plot: the kills so far, and the share of them that dropped `item`.
    pub fn running_share(&self, item: ItemId) -> Vec<(u64, f64)> {
        let mut points = Vec::new();
        let mut kills = 0;
        let mut seen = 0;
        for batch in &self.batches {
            kills += batch.kills;
            seen += batch.item(item).kills;
            points.push((kills, seen as f64 / kills as f64));
        }
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Encounter, Table, analysis::Sequential};

    fn table(rules: &str) -> Table {
        Table::parse("t.loot.ron", rules).unwrap()
    }

    fn verdict(rolled: &Table, claimed: &Odds, kills: u64, seed: u64) -> DropVerdict {
        let simulation = Simulation::new(rolled.clone(), Encounter::solo(), seed);
        compare_drops(&simulation, claimed, kills, &Sequential)
            .verdict
            .unwrap()
    }

    #[test]
    fn correct_samples_with_pity_rarely_fail() {
        let pity =
            table(r#"(pity: {"p": (hard: 40)}, drops: [(item: "key", chance: "1%", pity: "p")])"#);
        let odds = pity.odds(&Encounter::solo());
        let failed = (0..200)
            .filter(|seed| verdict(&pity, &odds, 300, *seed).p_value < 0.05)
            .count();
        assert!(failed <= 10, "{failed}");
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
                .agrees
            );
        }
    }
}
