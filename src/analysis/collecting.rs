//! What do many kills give a new player?

use serde::Serialize;

use super::runner::{Runner, SIMULATION_BUDGET, for_players, simulate_kills, simulate_waits};
use crate::{
    Encounter, ItemId, Odds,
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
    /// The mean total amount.
    pub mean: f64,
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
        let wait = odds.wait(item);
        let (mean_per_kill, mean_exact) = match (&simulated, odds.item(item)) {
            (Some(tally), _) => (tally.item(item).amount as f64 / tally.kills as f64, false),
            (None, Some(figures)) => (figures.mean, figures.exact),
            (None, None) => (0.0, true),
        };
        ItemTotal {
            item,
            chance: wait.chance_by(kills),
            exact: wait.exact,
            mean: mean_per_kill * kills as f64,
            mean_exact,
        }
    });
    Totals {
        kills,
        lacking: items.iter().fold(0.0, |sum, item| sum + 1.0 - item.chance),
        items,
    }
}

fn simulate_totals(simulation: &Simulation, kills: u64, runner: &impl Runner) -> Tally {
    const MAX_PLAYERS: u64 = 20_000;
    let affordable_kills = simulation.kills_within(SIMULATION_BUDGET / 4);
    let players = (affordable_kills / kills.max(1)).clamp(1, MAX_PLAYERS);
    if players == 1 {
        return simulate_kills(runner, simulation, kills).total();
    }
    let tallies = for_players(runner, players, |player| {
        let mut player = simulation.player(player);
        let mut tally = Tally::default();
        for _ in 0..kills {
            tally.record(player.kill());
        }
        tally
    });
    let mut total = Tally::default();
    for tally in &tallies {
        total.add(tally);
    }
    total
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
}

/// How long a new player takes to get every item in `odds`. `None` if there are no items.
///
/// `odds` must be the odds for `encounter`. To collect fewer items, remove the others from it.
pub fn collection(odds: &Odds, encounter: &Encounter, runner: &impl Runner) -> Option<Collection> {
    const MIN_PLAYERS: u64 = 100;
    const MAX_PLAYERS: u64 = 4000;
    let items = obtainable_items(odds);
    let item_count = items.len();
    let means = runner.map(&items, "items", |item| (*item, odds.wait(*item).mean));
    let (slowest_item, slowest_mean) = means.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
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
    let waits = simulate_waits(
        runner,
        &simulation,
        &Target::Items(items),
        players,
        max_kills,
    );
    Some(Collection {
        items: item_count,
        mean: exact_mean.or(waits.mean()),
        exact: exact_mean.is_some(),
        p50: waits.quantile(0.5),
        p90: waits.quantile(0.9),
        p99: waits.quantile(0.99),
        players,
        slowest_item,
        slowest_mean,
    })
}

fn new_players(odds: &Odds, encounter: &Encounter) -> Simulation {
    Simulation::new(odds.table().clone(), encounter.clone(), "collecting")
        .with_play(Play::LikeWaits)
}

/// The items that can drop now, and those that can only drop on a later kill.
fn obtainable_items(odds: &Odds) -> Vec<ItemId> {
    let mut items: Vec<_> = odds.items.iter().map(|odds| odds.item).collect();
    for &item in &odds.unavailable {
        if !odds.are_kills_alike() && odds.wait(item).chance_by(1 << 40) > 0.0 {
            items.push(item);
        }
    }
    items
}
