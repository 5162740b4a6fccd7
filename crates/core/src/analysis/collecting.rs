//! What do many kills give a new player?

use serde::Serialize;

use super::runner::{Runner, SIMULATION_BUDGET, for_players, simulate_kills};
use crate::{
    Encounter, ItemId, Odds, Rarity, Stack,
    odds::{
        Figure, Interval, Need, Wait, answers::matching::matching, asking::filter::StackFilter,
        waiting::need::NeedOptions,
    },
    sim::{Play, Simulation, Tally},
    support::collections::HashMap,
};

/// An item that a new player can get, and the rarities at which it counts.
#[derive(Clone, Debug)]
pub struct Collectible {
    item: ItemId,
    /// Empty if every stack of the item counts.
    rarities: Vec<Rarity>,
}

impl Collectible {
    fn filter(&self) -> StackFilter {
        let rarities = self.rarities.iter().copied();
        rarities.fold(StackFilter::item(self.item), StackFilter::with_rarity)
    }

    fn wait(&self, odds: &Odds) -> Wait {
        match self.rarities[..] {
            [] => odds.wait(self.item),
            [rarity] => odds.wait_at_rarity(self.item, rarity),
            _ => {
                let needs = [Need::new(self.filter(), 1)];
                let wait = odds.plan().wait(&needs, NeedOptions::default());
                wait.unwrap_or_else(|_| Wait::never())
            }
        }
    }
}

/// What a new player can get, on the first kill or a later one: each of `items`, and every other
/// item at these `rarities`. If both are empty, it is every item.
pub fn collectibles(odds: &Odds, items: &[ItemId], rarities: &[Rarity]) -> Vec<Collectible> {
    let listed = odds.table().item_rarities();
    let is_selected = |rarity: &Option<Rarity>| rarity.is_some_and(|own| rarities.contains(&own));
    let select = |item: ItemId| {
        let mut one = Collectible {
            item,
            rarities: Vec::new(),
        };
        if items.contains(&item) || (items.is_empty() && rarities.is_empty()) {
            return Some(one);
        }
        let mut rows = odds
            .item(item)
            .into_iter()
            .flat_map(|row| row.by_rarity.iter().chain([row]));
        let drops_now = rows.any(|row| is_selected(&row.rarity));
        // Only a custom rule drops an item that no rule names.
        let Some(own) = listed.get(&item) else {
            return drops_now.then_some(one);
        };
        if own.iter().all(is_selected) {
            return Some(one);
        }
        one.rarities
            .extend(own.iter().copied().filter(is_selected).flatten());
        let can_drop = !one.rarities.is_empty() && (drops_now || ever_ends(&one.wait(odds)));
        can_drop.then_some(one)
    };
    let now = odds.items.iter().map(|odds| odds.item);
    now.chain(later_items(odds)).filter_map(select).collect()
}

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
    totals_of(
        odds,
        encounter,
        &collectibles(odds, &[], &[]),
        kills,
        runner,
    )
}

/// The [`totals`] of some [`collectibles`].
pub fn totals_of(
    odds: &Odds,
    encounter: &Encounter,
    wanted: &[Collectible],
    kills: u64,
    runner: &impl Runner,
) -> Totals {
    // If a kill affects later ones, a new player's amounts differ from the long-run means.
    let mut computed = HashMap::default();
    let mut simulated = None;
    if !odds.are_kills_alike() {
        let whole = wanted.iter().filter(|one| one.rarities.is_empty());
        let whole = Vec::from_iter(whole.map(|one| one.item));
        let means = whole.iter().zip(odds.plan().mean_totals(&whole, kills));
        computed.extend(means.filter_map(|(item, mean)| Some((*item, mean?))));
        if computed.len() < wanted.len() {
            let players = new_players(odds, encounter);
            simulated = Some(simulate_totals(&players, wanted, kills, runner));
        }
    }
    let items = runner.map(wanted, "items", |one| {
        let item = one.item;
        let chance = one.wait(odds).chance_by_figure(kills);
        let mean = match (computed.get(&item), &simulated, odds.item(item)) {
            _ if chance == Figure::exactly(0.0) => chance,
            (Some(total), ..) => Figure::exactly(*total),
            (None, Some(tallies), _) => mean_per_kill(tallies, item).times(kills as f64),
            (None, None, Some(row)) if one.rarities.is_empty() => {
                row.mean_figure().times(kills as f64)
            }
            (None, None, _) => matching(odds.table(), encounter, &one.filter())
                .mean
                .times(kills as f64),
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
fn simulate_totals(
    simulation: &Simulation,
    wanted: &[Collectible],
    kills: u64,
    runner: &impl Runner,
) -> Vec<Tally> {
    const MIN_PLAYERS: u64 = 20;
    const MAX_PLAYERS: u64 = 20_000;
    let narrowed = wanted.iter().filter(|one| !one.rarities.is_empty());
    let filters: HashMap<_, _> = narrowed.map(|one| (one.item, one.filter())).collect();
    let affordable = simulation.kills_within(SIMULATION_BUDGET / 4) / kills.max(1);
    if affordable <= 1 && filters.is_empty() {
        return simulate_kills(runner, simulation, kills).batches;
    }
    let counts = |stack: &Stack| {
        filters
            .get(&stack.item)
            .is_none_or(|own| own.matches(stack))
    };
    let players = affordable.clamp(MIN_PLAYERS, MAX_PLAYERS);
    for_players(runner, players, |player| {
        let mut player = simulation.player(player);
        let mut tally = Tally::default();
        for _ in 0..kills {
            tally.record_where(player.kill(), counts);
        }
        tally
    })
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
        Interval::ANY_COUNT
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
/// It is a [`need`](super::need()) for one of each.
pub fn collection(odds: &Odds, runner: &impl Runner) -> Option<Collection> {
    collection_of(odds, &collectibles(odds, &[], &[]), runner)
}

/// The [`collection`] of some [`collectibles`].
pub fn collection_of(
    odds: &Odds,
    wanted: &[Collectible],
    runner: &impl Runner,
) -> Option<Collection> {
    let means = runner.map(wanted, "items", |one| {
        (one.item, one.wait(odds).mean_figure())
    });
    let (slowest_item, slowest) = means
        .into_iter()
        .max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    let needs: Vec<Need> = wanted
        .iter()
        .map(|one| Need::new(one.filter(), 1))
        .collect();
    let wait = odds.plan().wait(&needs, NeedOptions::default()).ok();
    let mean = wait
        .as_ref()
        .map_or(Figure::exactly(f64::INFINITY), Wait::mean_figure);
    let quantile = |share| wait.as_ref()?.quantile(share);
    Some(Collection {
        items: wanted.len(),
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
    items.retain(|item| ever_ends(&odds.wait(*item)));
    items
}

fn ever_ends(wait: &Wait) -> bool {
    wait.chance_by(1 << 50) > 0.0
}
