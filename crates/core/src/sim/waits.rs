//! Simulates how long players wait.

use super::Simulation;
use crate::{ItemId, Symbol, chance::ROUNDING, odds::Wait, support::collections::HashSet};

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
    /// Simulates one player's wait. It is `None` if the player still waits after `max_kills`.
    pub fn wait(&self, player: u64, target: &Target, max_kills: u64) -> Option<u64> {
        let mut player = self.player(player);
        match target {
            Target::Items(items) => {
                let mut missing: HashSet<_> = items.iter().copied().collect();
                for kill in 1..=max_kills {
                    for stack in &player.kill().stacks {
                        if stack.player == 0 {
                            missing.remove(&stack.item);
                        }
                    }
                    if missing.is_empty() {
                        return Some(kill);
                    }
                }
            }
            Target::Hit(counter) => {
                let mut draws = 0;
                for _ in 0..max_kills {
                    for draw in &player.kill().draws {
                        if draw.player == 0 && draw.counter == *counter {
                            draws += 1;
                            if draw.hit {
                                return Some(draws);
                            }
                        }
                    }
                }
            }
        }
        None
    }
}

/// The waits of many players. Collect it from [`Simulation::wait`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Waits {
    /// The waits that ended, sorted.
    ended: Vec<u64>,
    players: usize,
}

impl FromIterator<Option<u64>> for Waits {
    fn from_iter<I: IntoIterator<Item = Option<u64>>>(waits: I) -> Self {
        let waits: Vec<_> = waits.into_iter().collect();
        let players = waits.len();
        let mut ended: Vec<_> = waits.into_iter().flatten().collect();
        ended.sort_unstable();
        Self { ended, players }
    }
}

impl Waits {
    /// The number of players.
    pub fn players(&self) -> usize {
        self.players
    }

    /// The number of players who still waited when the simulation stopped.
    pub fn given_up(&self) -> usize {
        self.players - self.ended.len()
    }

    /// The mean, if nobody gave up.
    pub fn mean(&self) -> Option<f64> {
        let total: f64 = self.ended.iter().map(|wait| *wait as f64).sum();
        (self.players > 0 && self.given_up() == 0).then(|| total / self.players as f64)
    }

    /// The smallest count by which this share of the players, from 0 to 1, had succeeded.
    pub fn quantile(&self, share: f64) -> Option<u64> {
        let rank = ((share - ROUNDING) * self.players as f64).ceil() as usize;
        self.ended.get(rank.saturating_sub(1)).copied()
    }

    /// The share of players who succeeded within `count` tries.
    pub fn share_by(&self, count: u64) -> f64 {
        self.ended.partition_point(|wait| *wait <= count) as f64 / self.players.max(1) as f64
    }

    /// The p-value of these waits if `exact` is right, by the Dvoretzky-Kiefer-Wolfowitz bound.
    ///
    /// It compares counts up to `until`. No player may have given up before that.
    pub(crate) fn p_value(&self, exact: &Wait, until: u64) -> f64 {
        let steps = self
            .ended
            .iter()
            .flat_map(|wait| [wait - 1, *wait])
            .chain(self.quantile(1.0).or(Some(until)));
        let gaps = steps
            .filter(|count| *count <= until)
            .map(|count| self.share_by(count) - exact.chance_by(count));
        let largest_gap = gaps.map(f64::abs).fold(0.0, f64::max);
        (2.0 * (-2.0 * self.players as f64 * largest_gap * largest_gap).exp()).min(1.0)
    }
}
