//! Follows simulated players, for what exceeds the budget.

use super::wait::Wait;
use crate::plan::{Next, Plan, PlanPlayer, Turn};

/// How many players are followed, and for how long.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) players: u64,
    /// No player uses more of the visits than their share would be among this many.
    pub(super) least_players: u64,
    /// The most kills of one player.
    pub(super) kills: u64,
    /// The rule visits of all players together.
    pub(super) visits: u64,
}

impl Effort {
    /// As many players as take about a second, each followed for at most this many kills.
    pub(super) fn usual(kills: u64) -> Self {
        Self {
            players: 10_000,
            least_players: 24,
            kills,
            visits: 20_000_000,
        }
    }
}

/// What simulated players wait for.
pub(super) trait Watcher {
    /// A new player begins.
    fn begin(&mut self);

    /// Returns the tries that the player has made, and whether they have all that they wait for.
    fn see(&mut self, turn: &Turn) -> (u64, bool);
}

/// Simulated players.
pub(super) struct Cohort {
    pub(super) players: u64,
    /// The tries of each player who got to the end.
    pub(super) ends: Vec<u64>,
    /// The fewest tries after which a player who was still waiting was stopped.
    patience: u64,
}

impl Cohort {
    /// A player is also at the end when the plan is.
    pub(super) fn follow(plan: &Plan, effort: Effort, watcher: &mut dyn Watcher) -> Self {
        /// If none of this many first players gets to the end, more would show nothing.
        const TRIAL_PLAYERS: u64 = 6;
        let is_flexible = effort.least_players < effort.players;
        let mut player = PlanPlayer::new(plan);
        let mut cohort = Self {
            players: 0,
            ends: Vec::new(),
            patience: u64::MAX,
        };
        while cohort.players < effort.players && player.visits < effort.visits {
            let is_too_long = cohort.ends.is_empty() && player.visits >= effort.visits / 4;
            if is_flexible && cohort.players >= TRIAL_PLAYERS && is_too_long {
                break;
            }
            cohort.players += 1;
            player.restart();
            watcher.begin();
            // Work that earlier players did not need goes to this one.
            let saved = effort.visits / effort.players * cohort.players;
            let last_visit = saved.max(player.visits + effort.visits / effort.least_players);
            let mut kills = 0;
            while let Some(turn) = player.kill() {
                let (tries, has_all) = watcher.see(turn);
                kills += 1;
                if has_all || player.next == Next::Done {
                    cohort.ends.push(tries);
                    break;
                }
                let is_past_others = is_flexible && tries >= cohort.patience;
                if kills >= effort.kills || player.visits >= last_visit || is_past_others {
                    cohort.patience = cohort.patience.min(tries);
                    break;
                }
            }
        }
        cohort
    }

    /// The wait for something that players first had after these tries.
    pub(super) fn wait(&self, firsts: Vec<u64>) -> Wait {
        let longest = firsts.iter().copied().max().unwrap_or(0);
        let is_whole = firsts.len() as u64 == self.players || self.patience == u64::MAX;
        let patience = if is_whole { longest } else { self.patience };
        Wait::of_sample(firsts, self.players, patience)
    }
}

/// The better of a wait that the budget may have cut off, and one from simulated players.
pub(super) fn unless_cut_off(
    wait: Option<Wait>,
    until: u64,
    sample: impl FnOnce() -> Wait,
) -> Wait {
    let reach = |wait: &Wait| wait.known_until.unwrap_or(u64::MAX);
    match wait {
        // If the budget ran out only in the last 1% of players, a sample would miss that tail.
        Some(wait) if reach(&wait) >= until || wait.p99.is_some() => wait,
        Some(wait) => std::cmp::max_by_key(sample(), wait, reach),
        None => sample(),
    }
}
