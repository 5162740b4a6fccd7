//! What do many kills give a new player?

use serde::Serialize;

use super::runner::{Runner, SIMULATION_BUDGET, for_players, simulate_kills};
use crate::{
    Encounter, ItemId, Odds,
    odds::{
        Figure, Interval, Need, Wait,
        waiting::need::{NeedOptions, mean_totals},
    },
    sim::{Play, Simulation, Tally},
    support::collections::HashMap,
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
    let obtainable = obtainable_items(odds);
    // If a kill affects later ones, a new player's amounts differ from the long-run means.
    let mut computed = HashMap::default();
    let mut simulated = None;
    if !odds.are_kills_alike() {
        let means = mean_totals(&odds.farm(), &obtainable, kills);
        if means.contains(&None) {
            simulated = Some(simulate_totals(
                &new_players(odds, encounter),
                kills,
                runner,
            ));
        }
        computed.extend(
            obtainable
                .iter()
                .zip(means)
                .filter_map(|(item, mean)| Some((*item, mean?))),
        );
    }
    let items = runner.map(&obtainable, "items", |&item| {
        let chance = odds.wait(item).chance_by_figure(kills);
        let mean = match (computed.get(&item), &simulated, odds.item(item)) {
            _ if chance == Figure::exactly(0.0) => chance,
            (Some(total), ..) => Figure::exactly(*total),
            (None, Some(tallies), _) => mean_per_kill(tallies, item).times(kills as f64),
            (None, None, Some(row)) => row.mean_figure().times(kills as f64),
            (None, None, None) => Figure::exactly(0.0),
        };
        ItemTotal {
            item,
            chance: chance.value,
            exact: chance.exact,
            low: chance.interval.low,
            high: chance.interval.high,
            mean: mean.value,
            mean_interval: mean.interval,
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
    /// The mean. `None` if some players never finish, or had not when an estimate stopped.
    pub mean: Option<f64>,
    /// Whether `mean` is exact. `wait` says whether the quantiles are.
    pub exact: bool,
    /// The lowest that the true mean may be.
    pub low: f64,
    /// The highest that it may be. It is infinite if no bound is known.
    pub high: f64,
    /// The whole wait, which has the intervals of the quantiles. `None` if no player finishes.
    pub wait: Option<Wait>,
    /// The kills by which half of all players have finished.
    pub p50: Option<u64>,
    /// The same for 90% of them.
    pub p90: Option<u64>,
    /// The same for 99% of them.
    pub p99: Option<u64>,
    /// The number of simulated players. It is 0 if none was simulated.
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
/// It is a [`need`](super::need()) for one of each. To collect fewer items, remove the others from `odds`.
pub fn collection(odds: &Odds, runner: &impl Runner) -> Option<Collection> {
    let items = obtainable_items(odds);
    let item_count = items.len();
    let means = runner.map(&items, "items", |item| {
        (*item, odds.wait(*item).mean_figure())
    });
    let (slowest_item, slowest) = means
        .into_iter()
        .max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    let needs: Vec<Need> = items.iter().map(|item| Need::new(*item, 1)).collect();
    let wait = odds.farm().wait(&needs, NeedOptions::default()).ok();
    let mut mean = wait
        .as_ref()
        .map_or(Figure::exactly(f64::INFINITY), Wait::mean_figure);
    if !mean.exact {
        // Too many different items for a flow may still have a formula for their mean.
        mean = odds
            .mean_kills_to_collect(&items)
            .map_or(mean, Figure::exactly);
    }
    let quantile = |share| wait.as_ref()?.quantile(share);
    Some(Collection {
        items: item_count,
        mean: mean.interval.high.is_finite().then_some(mean.value),
        exact: mean.exact,
        low: if mean.exact {
            mean.value
        } else {
            mean.interval
                .low
                .max(slowest.interval.low)
                .min(mean.interval.high)
        },
        high: mean.interval.high,
        p50: quantile(0.5),
        p90: quantile(0.9),
        p99: quantile(0.99),
        players: wait.as_ref().and_then(Wait::players).unwrap_or(0),
        wait,
        slowest_exact: slowest.exact,
        slowest_item,
        slowest_mean: slowest.value,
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
    if !(depends_on.kills || depends_on.owned || depends_on.pity || depends_on.has_memory()) {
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
