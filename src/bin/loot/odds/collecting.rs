//! What many kills give a new player.

use bevy_loot::{
    Encounter, ItemId, Odds,
    sim::{Play, Simulation, Tally, Target},
};
use serde::Serialize;

use crate::{
    figures::{counted, grouped, marked, number, percent, tries},
    page::{Grid, Page, figure, words},
    work,
};

const MAX_PLAYERS: u64 = 4000;

fn new_players(odds: &Odds, encounter: &Encounter) -> Simulation {
    Simulation::new(odds.table().clone(), encounter.clone(), "collecting")
        .with_play(Play::LikeWaits)
}

/// The items that can drop now, and those that only later kills open up.
fn obtainable(odds: &Odds) -> Vec<ItemId> {
    let later = odds
        .unavailable
        .iter()
        .copied()
        .filter(|item| !odds.are_kills_alike() && odds.wait(*item).chance_by(1 << 40) > 0.0);
    odds.items
        .iter()
        .map(|odds| odds.item)
        .chain(later)
        .collect()
}

#[derive(Serialize)]
pub struct Haul {
    kills: u64,
    items: Vec<Gain>,
    /// The mean count of the items that have not dropped.
    lacking: f64,
}

#[derive(Serialize)]
struct Gain {
    item: ItemId,
    chance: f64,
    exact: bool,
    mean: f64,
    mean_exact: bool,
}

impl Haul {
    pub fn new(odds: &Odds, encounter: &Encounter, kills: u64) -> Self {
        let played = (!odds.are_kills_alike()).then(|| Self::play(odds, encounter, kills));
        let items = work::each(&obtainable(odds), "items", |&item| {
            let (wait, own) = (odds.wait(item), odds.item(item));
            let mean = match &played {
                Some(tally) => tally.item(item).amount as f64 / tally.kills as f64,
                None => own.map_or(0.0, |odds| odds.mean),
            };
            let mean_exact = played.is_none() && own.is_none_or(|odds| odds.exact);
            Gain {
                item,
                chance: wait.chance_by(kills),
                exact: wait.exact,
                mean: mean * kills as f64,
                mean_exact,
            }
        });
        Self {
            kills,
            lacking: items.iter().fold(0.0, |sum, gain| sum + 1.0 - gain.chance),
            items,
        }
    }

    /// A new player's kills differ from the long run, so their amounts are found by playing them.
    fn play(odds: &Odds, encounter: &Encounter, kills: u64) -> Tally {
        let simulation = new_players(odds, encounter);
        let players = (simulation.kills_within(work::BUDGET / 4) / kills).clamp(1, 5 * MAX_PLAYERS);
        if players == 1 {
            return work::sample(&simulation, kills).total();
        }
        let tallies = work::numbered(players as usize, "players", |player| {
            let (mut player, mut tally) = (simulation.player(player as u64), Tally::default());
            (0..kills).for_each(|_| tally.record(player.kill()));
            tally
        });
        let mut total = Tally::default();
        tallies.iter().for_each(|tally| total.add(tally));
        total
    }

    pub fn add_to(&self, page: &mut Page) {
        let rows = self.items.iter().map(|gain| {
            [
                gain.item.to_string(),
                marked(percent(gain.chance), gain.exact),
                marked(number(gain.mean), gain.mean_exact),
            ]
        });
        let grid = Grid::new(
            [words("item"), figure("at least one"), figure("mean total")],
            rows,
        );
        page.section(
            format!("A new player's first {}", counted(self.kills, "kill")),
            grid,
        );
        let lacking = marked(
            number((self.lacking * 1e9).round() / 1e9),
            self.items.iter().all(|gain| gain.exact),
        );
        page.text(format!(
            "Still lacking on average: {lacking} of {}.",
            counted(self.items.len(), "item")
        ));
        if !self.items.iter().all(|gain| gain.exact && gain.mean_exact) {
            page.aside("~ marks a simulated figure.");
        }
    }
}

/// The kills until a new player has every item.
#[derive(Serialize)]
pub struct Collection {
    items: usize,
    mean: Option<f64>,
    /// Whether `mean` is exact. The quantiles are always simulated.
    exact: bool,
    p50: Option<u64>,
    p90: Option<u64>,
    p99: Option<u64>,
    players: u64,
    slowest_item: ItemId,
    /// No collection is quicker than its slowest item.
    slowest_mean: f64,
}

impl Collection {
    pub fn new(odds: &Odds, encounter: &Encounter) -> Option<Self> {
        const FEWEST_PLAYERS: u64 = 100;
        let items = obtainable(odds);
        let means = work::each(&items, "items", |item| (*item, odds.wait(*item).mean));
        let (slowest_item, slowest_mean) = means.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let exact_mean = odds.mean_kills_to_collect(&items);

        let simulation = new_players(odds, encounter);
        let likely = exact_mean.unwrap_or(slowest_mean * (1.0 + (items.len() as f64).ln()));
        let players =
            ((simulation.kills_within(work::BUDGET) as f64 / likely) as u64).min(MAX_PLAYERS);
        let players = if players < FEWEST_PLAYERS { 0 } else { players };
        let count = items.len();
        let waits = work::waits(
            &simulation,
            &Target::Items(items),
            players,
            (40.0 * likely) as u64,
        );
        let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| waits.quantile(share));
        let (mean, exact) = (exact_mean.or(waits.mean()), exact_mean.is_some());
        Some(Self {
            items: count,
            mean,
            exact,
            p50,
            p90,
            p99,
            players,
            slowest_item,
            slowest_mean,
        })
    }

    pub fn add_to(&self, page: &mut Page) {
        page.heading(format!("Kills to collect {}", counted(self.items, "item")));
        let slowest = self.slowest_item;
        page.text(match self.mean {
            Some(mean) => format!("{} on average.", marked(number(mean), self.exact)),
            None if self.slowest_mean.is_infinite() => {
                format!("Some players never finish: `{slowest}` may never drop.")
            }
            None => format!(
                "Too many to simulate: `{slowest}` alone takes {} on average.",
                number(self.slowest_mean)
            ),
        });
        if self.players > 0 {
            let [p50, p90, p99] = [self.p50, self.p90, self.p99].map(tries);
            let players = grouped(self.players);
            page.text(format!(
                "Of {players} simulated players, half were done by {p50}, 90% by {p90} and 99% by {p99}."
            ));
        }
    }
}
