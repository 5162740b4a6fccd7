//! What do many kills give a new player?

use serde::Serialize;

use super::runner::{Runner, SIMULATION_BUDGET, for_players, simulate_kills};
use crate::{
    Encounter, ItemId, Odds,
    odds::{Figure, Interval, Wait},
    sim::{Play, Simulation, Tally, Target},
};

/// The result of [`totals`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// The number of kills.
    pub kills: u64,
    /// Each item that a player can get.
    pub items: Vec<ItemTotal>,
    /// The mean number of those items that have not dropped.
    pub lacking: f64,
    /// The range of the true number.
    pub lacking_interval: Interval,
}

/// What a number of kills gives of one item.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemTotal {
    /// The item.
    pub item: ItemId,
    /// The chance of at least one.
    pub chance: f64,
    /// Whether `chance` is exact.
    pub exact: bool,
    /// The lowest that the true chance may be.
    pub low: f64,
    /// The highest that it may be.
    pub high: f64,
    /// The mean total amount.
    pub mean: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// Whether `mean` is exact.
    pub mean_exact: bool,
}

/// What a new player's first `kills` give. `odds` must be the odds for `encounter`.
///
/// Pity, `kills` and owned items carry over from kill to kill. Stock stays full.
pub fn totals(odds: &Odds, encounter: &Encounter, kills: u64, runner: &impl Runner) -> Totals {
    // If a kill affects later ones, a new player's amounts differ from the long-run means.
    let simulated = (!odds.are_kills_alike())
        .then(|| simulate_totals(&new_players(odds, encounter), kills, runner));
    let items = runner.map(&obtainable_items(odds), "items", |&item| {
        let chance = odds.wait(item).chance_by_figure(kills);
        let mean = match (&simulated, odds.item(item)) {
            _ if chance == Figure::exactly(0.0) => chance,
            (Some(tallies), _) => mean_per_kill(tallies, item),
            (None, row) => row.map_or(Figure::exactly(0.0), |row| row.mean_figure()),
        };
        ItemTotal {
            item,
            chance: chance.value,
            exact: chance.exact,
            low: chance.interval.low,
            high: chance.interval.high,
            mean: mean.value * kills as f64,
            mean_interval: Interval {
                low: mean.interval.low * kills as f64,
                high: mean.interval.high * kills as f64,
            },
            mean_exact: mean.exact,
        }
    });
    let lacking = |chance: fn(&ItemTotal) -> f64| {
        items
            .iter()
            .fold(0.0, |sum, item| sum + (1.0 - chance(item)))
    };
    Totals {
        kills,
        lacking: lacking(|item| item.chance),
        lacking_interval: Interval {
            low: lacking(|item| item.high),
            high: lacking(|item| item.low),
        },
        items,
    }
}

/// Returns tallies of equal size: one for each player, or else the batches of one long play.
fn simulate_totals(simulation: &Simulation, kills: u64, runner: &impl Runner) -> Vec<Tally> {
    const MIN_PLAYERS: u64 = 20;
    const MAX_PLAYERS: u64 = 20_000;
    let affordable = simulation.kills_within(SIMULATION_BUDGET / 4) / kills.max(1);
    if affordable <= 1 {
        return simulate_kills(runner, simulation, kills).batches;
    }
    for_players(
        runner,
        affordable.clamp(MIN_PLAYERS, MAX_PLAYERS),
        |player| {
            let mut player = simulation.player(player);
            let mut tally = Tally::default();
            for _ in 0..kills {
                tally.record(player.kill());
            }
            tally
        },
    )
}

fn mean_per_kill(tallies: &[Tally], item: ItemId) -> Figure {
    let mut amount = 0.0;
    let mut kills = 0.0;
    let mut squares = 0.0;
    for tally in tallies {
        let own = tally.item(item).amount as f64;
        amount += own;
        kills += tally.kills as f64;
        squares += (own / tally.kills as f64).powi(2);
    }
    let mean = amount / kills;
    let count = tallies.len() as f64;
    let interval = if amount > 0.0 {
        Interval::of_mean(mean * count, squares, count)
    } else {
        Interval {
            low: 0.0,
            high: f64::INFINITY,
        }
    };
    Figure::new(mean, interval, false)
}

/// The result of [`collection`]: the kills until a new player has every item.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Collection {
    /// The number of items to collect.
    pub items: usize,
    /// The mean. `None` if it has no formula, and some simulated players did not finish.
    pub mean: Option<f64>,
    /// Whether `mean` is exact. The quantiles are always simulated.
    pub exact: bool,
    /// The lowest that the true mean may be.
    pub low: f64,
    /// The highest that it may be. It is infinite if no bound is known.
    pub high: f64,
    /// The simulated wait, which has the intervals of the quantiles.
    pub simulated: Option<Wait>,
    /// The kills by which half of the simulated players had finished.
    pub p50: Option<u64>,
    /// The same for 90% of them.
    pub p90: Option<u64>,
    /// The same for 99% of them.
    pub p99: Option<u64>,
    /// The number of simulated players. It is 0 if simulating would take too long.
    pub players: u64,
    /// The item with the longest mean wait.
    pub slowest_item: ItemId,
    /// That mean. The whole collection takes at least as long.
    pub slowest_mean: f64,
    /// Whether that mean is exact.
    pub slowest_exact: bool,
}

/// How long a new player takes to get every item in `odds`. `None` if there are no items.
///
/// `odds` must be the odds for `encounter`. To collect fewer items, remove the others from it.
pub fn collection(odds: &Odds, encounter: &Encounter, runner: &impl Runner) -> Option<Collection> {
    const MIN_PLAYERS: u64 = 100;
    const MAX_PLAYERS: u64 = 4000;
    let items = obtainable_items(odds);
    let item_count = items.len();
    let means = runner.map(&items, "items", |item| {
        (*item, odds.wait(*item).mean_figure())
    });
    let (slowest_item, slowest) = means
        .into_iter()
        .max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    let slowest_mean = slowest.value;
    let exact_mean = odds.mean_kills_to_collect(&items);

    let simulation = new_players(odds, encounter);
    let rough_mean = exact_mean.unwrap_or(slowest_mean * (1.0 + (item_count as f64).ln()));
    let affordable = (simulation.kills_within(SIMULATION_BUDGET) as f64 / rough_mean) as u64;
    let players = if affordable < MIN_PLAYERS {
        0
    } else {
        affordable.min(MAX_PLAYERS)
    };
    let max_kills = (40.0 * rough_mean) as u64;
    let target = Target::Items(items);
    let waits = for_players(runner, players, |player| {
        simulation.wait(player, &target, max_kills)
    });
    let finished = waits.into_iter().flatten().collect();
    let simulated = (players > 0).then(|| Wait::of_sample(finished, players, max_kills));
    let (mean, interval) = match (exact_mean, &simulated) {
        (Some(mean), _) => (Some(mean), Interval::exactly(mean)),
        (None, Some(wait)) => (
            wait.known_until.is_none().then_some(wait.mean),
            wait.mean_interval,
        ),
        (None, None) => (
            None,
            Interval {
                low: slowest.interval.low,
                high: f64::INFINITY,
            },
        ),
    };
    let quantile = |share| simulated.as_ref()?.quantile(share);
    Some(Collection {
        items: item_count,
        mean,
        exact: exact_mean.is_some(),
        low: interval.low,
        high: interval.high,
        p50: quantile(0.5),
        p90: quantile(0.9),
        p99: quantile(0.99),
        simulated,
        slowest_exact: slowest.exact,
        players,
        slowest_item,
        slowest_mean,
    })
}

fn new_players(odds: &Odds, encounter: &Encounter) -> Simulation {
    let mut simulation = Simulation::new(odds.table().clone(), encounter.clone(), "collecting");
    simulation.ignores_names = true;
    simulation.with_play(Play::LikeWaits)
}

/// The items in [`Odds::unavailable`] that a later kill can drop, with the same facts.
pub fn later_items(odds: &Odds) -> Vec<ItemId> {
    let depends_on = odds.table().dependencies();
    if !(depends_on.kills || depends_on.owned || depends_on.pity) {
        return Vec::new();
    }
    let mut items = odds.unavailable.clone();
    items.retain(|item| odds.wait(*item).chance_by(1 << 50) > 0.0);
    items
}

fn obtainable_items(odds: &Odds) -> Vec<ItemId> {
    let now = odds.items.iter().map(|odds| odds.item);
    now.chain(later_items(odds)).collect()
}
