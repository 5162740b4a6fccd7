//! Simulated hours, for the figures that are not computed.

use crate::{
    ItemId,
    odds::{Farm, FarmPlayer, Figure, Interval},
    support::collections::{HashMap, IndexMap},
};

/// The rule visits of all players together.
const VISITS: u64 = 12_000_000;
const MAX_HOURS: u64 = 20_000;
/// For the long run, the hours are shared among this many players.
const PLAYERS: u64 = 32;

#[derive(Default)]
pub(super) struct HourSample {
    /// The value of each hour.
    values: Vec<f64>,
    /// For each item, its amount in each hour that had any.
    amounts: HashMap<ItemId, Vec<f64>>,
    /// For each item and source, the sum of the players' means an hour, and of their squares.
    sums: HashMap<(ItemId, usize), [f64; 2]>,
    players: f64,
    /// For each source, the items that it may drop.
    listed: Vec<Vec<ItemId>>,
}

impl HourSample {
    /// It has no hours if even one takes too long.
    pub(super) fn new(farm: &Farm, values: &HashMap<ItemId, f64>, is_first_hour: bool) -> Self {
        let rules = farm.all_rules();
        let mut player = FarmPlayer::new(farm, &rules);
        let mut sample = Self {
            listed: farm.sources.iter().map(|own| own.table.items()).collect(),
            ..Self::default()
        };
        // A trial shows how many hours each player can have.
        let most_hours = if is_first_hour {
            1
        } else {
            MAX_HOURS / PLAYERS
        };
        let mut kills = 0;
        let most_kills = player.order.kills_by(most_hours as f64);
        while kills < most_kills && player.visits < VISITS / PLAYERS {
            player.kill();
            kills += 1;
        }
        let affordable = (1..=most_hours).rev();
        let mut affordable =
            affordable.filter(|hours| player.order.kills_by(*hours as f64) <= kills);
        let Some(hours) = affordable.next() else {
            return sample;
        };
        // The first hours of a long play still show the state that it started in.
        let skipped = hours / 4;
        let players = if is_first_hour { MAX_HOURS } else { PLAYERS };
        while (sample.players as u64) < players && player.visits < 2 * VISITS {
            player.restart();
            for _ in 0..player.order.kills_by(skipped as f64) {
                player.kill();
            }
            let before = player.order.done.clone();
            let totals = sample.play(&mut player, skipped..hours, values);
            for ((item, source), total) in totals {
                let mut mean = total;
                if !is_first_hour {
                    let kills = player.order.done[source] - before[source];
                    mean *= farm.sources[source].rate.unwrap_or(1.0) / kills as f64;
                }
                let sums = sample.sums.entry((item, source)).or_default();
                sums[0] += mean;
                sums[1] += mean * mean;
            }
            sample.players += 1.0;
        }
        sample
    }

    /// Records some hours of one player, and returns the total of each item from each source.
    fn play(
        &mut self,
        player: &mut FarmPlayer<'_>,
        hours: std::ops::Range<u64>,
        values: &HashMap<ItemId, f64>,
    ) -> IndexMap<(ItemId, usize), f64> {
        let mut totals = IndexMap::default();
        let mut in_hour: IndexMap<ItemId, f64> = IndexMap::default();
        for hour in hours {
            let order = &player.order;
            for _ in order.kills_by(hour as f64)..order.kills_by((hour + 1) as f64) {
                let (source, rolled) = player.kill();
                for stack in rolled.stacks.iter().filter(|stack| stack.player == 0) {
                    *in_hour.entry(stack.item).or_default() += stack.amount as f64;
                    *totals.entry((stack.item, source)).or_default() += stack.amount as f64;
                }
            }
            let mut value = 0.0;
            for (item, amount) in in_hour.drain(..) {
                value += amount * values.get(&item).unwrap_or(&0.0);
                self.amounts.entry(item).or_default().push(amount);
            }
            self.values.push(value);
        }
        totals
    }

    /// The mean an hour from each source.
    pub(super) fn means(&self, item: ItemId) -> Vec<Figure> {
        let unknown = Interval {
            low: 0.0,
            high: f64::INFINITY,
        };
        let sources = self.listed.iter().enumerate();
        let mean = |(source, listed): (usize, &Vec<ItemId>)| match self.sums.get(&(item, source)) {
            Some(&[sum, squares]) => Figure::new(
                sum / self.players,
                Interval::of_mean(sum, squares, self.players),
                false,
            ),
            None if listed.contains(&item) => Figure::new(0.0, unknown, false),
            None => Figure::exactly(0.0),
        };
        sources.map(mean).collect()
    }

    pub(super) fn tenths(&self, item: ItemId) -> Option<[Figure; 2]> {
        let mut amounts = self.amounts.get(&item).cloned().unwrap_or_default();
        amounts.resize(self.values.len(), 0.0);
        tenths_of(amounts)
    }

    pub(super) fn value_tenths(&self) -> Option<[Figure; 2]> {
        tenths_of(self.values.clone())
    }
}

/// Each interval runs between the values whose ranks the true quantile lies within.
fn tenths_of(mut values: Vec<f64>) -> Option<[Figure; 2]> {
    /// With fewer, the lowest value may be above the true tenth.
    const LEAST_HOURS: usize = 100;
    if values.len() < LEAST_HOURS {
        return None;
    }
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let at = |share: f64| values[((share * count).ceil() as usize).clamp(1, values.len()) - 1];
    Some([0.1, 0.9].map(|share| {
        let shares = Interval::of_share(share * count, count);
        let interval = Interval {
            low: at(shares.low),
            high: at(shares.high),
        };
        Figure::new(at(share), interval, false)
    }))
}
