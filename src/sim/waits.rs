//! How long simulated players wait.

use super::Simulation;
use crate::{ItemId, Symbol, chance::ROUNDING, collections::HashSet, odds::Wait};

/// What a simulated player waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// At least one of each of these, counted in kills.
    Items(Vec<ItemId>),
    /// A hit of this counter, counted in its draws.
    Hit(Symbol),
}

impl Simulation {
    /// One player's wait, or `None` if `patience` kills were not enough.
    pub fn wait(&self, player: u64, target: &Target, patience: u64) -> Option<u64> {
        let mut player = self.player(player);
        match target {
            Target::Items(items) => {
                let mut lacking: HashSet<_> = items.iter().copied().collect();
                (1..=patience).find(|_| {
                    for stack in player
                        .kill()
                        .stacks
                        .iter()
                        .filter(|stack| stack.player == 0)
                    {
                        lacking.remove(&stack.item);
                    }
                    lacking.is_empty()
                })
            }
            Target::Hit(counter) => {
                let mut draws = 0;
                (0..patience).find_map(|_| {
                    let own = player
                        .kill()
                        .draws
                        .iter()
                        .filter(|draw| draw.player == 0 && draw.counter == *counter);
                    own.inspect(|_| draws += 1)
                        .any(|draw| draw.hit)
                        .then_some(draws)
                })
            }
        }
    }
}

/// Many players' waits. Collect it from [`Simulation::wait`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Waits {
    /// Sorted.
    ended: Vec<u64>,
    players: usize,
}

impl FromIterator<Option<u64>> for Waits {
    fn from_iter<I: IntoIterator<Item = Option<u64>>>(waits: I) -> Self {
        let mut players = 0;
        let mut ended: Vec<_> = waits
            .into_iter()
            .inspect(|_| players += 1)
            .flatten()
            .collect();
        ended.sort_unstable();
        Self { ended, players }
    }
}

impl Waits {
    /// How many players there were.
    pub fn players(&self) -> usize {
        self.players
    }

    /// How many ran out of patience.
    pub fn given_up(&self) -> usize {
        self.players - self.ended.len()
    }

    /// The mean, if nobody gave up.
    pub fn mean(&self) -> Option<f64> {
        let total: f64 = self.ended.iter().map(|wait| *wait as f64).sum();
        (self.players > 0 && self.given_up() == 0).then(|| total / self.players as f64)
    }

    /// The least count by which this share of the players, from 0 to 1, had it.
    pub fn quantile(&self, share: f64) -> Option<u64> {
        let rank = ((share - ROUNDING) * self.players as f64).ceil() as usize;
        self.ended.get(rank.saturating_sub(1)).copied()
    }

    /// The share of players who had it within `count` tries.
    pub fn share_by(&self, count: u64) -> f64 {
        self.ended.partition_point(|wait| *wait <= count) as f64 / self.players.max(1) as f64
    }

    /// At most this share of honest samples lie as far from `exact`, by the Dvoretzky-Kiefer-Wolfowitz bound.
    /// It looks no further than `until`, which must be a count that nobody gave up before.
    #[doc(hidden)]
    pub fn p_value(&self, exact: &Wait, until: u64) -> f64 {
        let steps = self
            .ended
            .iter()
            .flat_map(|wait| [wait - 1, *wait])
            .chain(self.quantile(1.0).or(Some(until)));
        let gaps = steps
            .filter(|count| *count <= until)
            .map(|count| self.share_by(count) - exact.chance_by(count));
        let widest = gaps.map(f64::abs).fold(0.0, f64::max);
        (2.0 * (-2.0 * self.players as f64 * widest * widest).exp()).min(1.0)
    }
}
