//! Do simulated drops agree with the odds?

use serde::{Serialize, Serializer};

use super::{
    consistency::Verdict,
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
    /// Whether `p_value` [is consistent](super::consistency::is_consistent) with the odds.
    pub agrees: bool,
    /// The smallest p-value of any item, corrected for the number of items.
    pub p_value: f64,
    /// The item that has it.
    pub furthest: ItemId,
    /// Pearson's statistic of that item.
    pub chi_square: f64,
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
    let test = Verdict::new(&sample, odds);

    let items = test.items.iter().map(|fit| {
        let count = total.item(fit.item);
        let [chance, mean] = match odds.item(fit.item) {
            Some(row) => [row.chance_figure(), row.mean_figure()],
            None => [Figure::exactly(0.0); 2],
        };
        let p_value = fit.p_value.filter(|_| is_comparable);
        ItemComparison {
            item: fit.item,
            kills: count.kills,
            stacks: count.stacks,
            amount: count.amount,
            chance: chance.value,
            mean: mean.value,
            exact: chance.exact,
            low: chance.interval.low,
            high: chance.interval.high,
            mean_interval: mean.interval,
            interval: fit.interval,
            chi_square: p_value.map(|_| fit.chi_square),
            p_value,
        }
    });
    let furthest = test.furthest().filter(|_| is_comparable);
    DropComparison {
        kills,
        players: sample.runs,
        items: items.collect(),
        is_comparable,
        verdict: furthest.map(|fit| DropVerdict {
            agrees: test.agrees(),
            p_value: test.p_value,
            furthest: fit.item,
            chi_square: fit.chi_square,
        }),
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
