//! The wait for a need from simulated players, for what exceeds the budget.

use crate::odds::{
    asking::{
        farm::{Farm, FarmPlayer},
        wanted::{Need, Wanted},
    },
    waiting::wait::Wait,
};

/// The rule visits of all players together.
const VISITS: u64 = 20_000_000;
/// No player may use more than their share of the visits would be among this many.
const MIN_PLAYERS: u64 = 24;
const MAX_PLAYERS: u64 = 10_000;
/// If none of this many first players finishes, more would show nothing.
const TRIAL_PLAYERS: u64 = 6;

/// Nobody is followed past kill `until`.
pub(crate) fn wait(farm: &Farm, needs: &[Need], until: u64) -> Wait {
    let wanted = Wanted::joint(needs.to_vec());
    let rules = farm.all_rules();
    let mut player = FarmPlayer::new(farm, &rules);
    let mut waits = Vec::new();
    let mut players = 0;
    // The fewest kills after which a player who was still waiting was stopped.
    let mut patience = until;
    while players < MAX_PLAYERS && player.visits < VISITS {
        if players == TRIAL_PLAYERS && waits.is_empty() && patience < until {
            break;
        }
        players += 1;
        player.restart();
        let last_visit = player.visits + VISITS / MIN_PLAYERS;
        let mut missing = wanted.caps.to_vec();
        let mut open_targets = missing.len();
        for kill in 1.. {
            for stack in player.kill().1.stacks.iter().filter(|own| own.player == 0) {
                for target in wanted.covering(stack.item, stack.rarity) {
                    if missing[target] > 0 && needs[target].filter.matches(stack) {
                        missing[target] = missing[target].saturating_sub(stack.amount);
                        open_targets -= usize::from(missing[target] == 0);
                    }
                }
            }
            if open_targets == 0 {
                waits.push(kill);
                break;
            }
            if kill >= patience || player.visits >= last_visit {
                patience = kill;
                break;
            }
        }
    }
    if patience == u64::MAX {
        patience = waits.iter().copied().max().unwrap_or(0);
    }
    Wait::of_sample(waits, players, patience)
}
