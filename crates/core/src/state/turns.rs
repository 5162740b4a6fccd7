//! Who gets the drops that a party shares.

use serde::{Deserialize, Serialize};

use super::actor::{Actor, LootId};
use crate::support::collections::HashMap;

/// Who gets a roll's shared stacks. See [`Roller::assign`](crate::Roller::assign).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::state::turns"
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Assignment {
    /// The killer gets them all.
    #[default]
    Killer,
    /// Each stack goes to the participant who has waited longest for one. Turns continue from one
    /// kill to the next.
    ///
    /// That needs a [`LootId`] on every participant. Otherwise stacks go round in the order of the
    /// participants.
    #[doc(alias = "round robin")]
    InTurn,
    /// Nobody gets them, and nobody owns them until they are claimed.
    #[doc(alias = "free for all")]
    Unclaimed,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Turns {
    /// The number of each player's latest turn. It is always higher than those of the others in
    /// the party at that time, so it needs no counter of the world and can move between worlds.
    pub(super) latest: HashMap<LootId, u64>,
    /// How many turns parties without ids have taken.
    pub(super) without_ids: u64,
}

impl Turns {
    /// Takes one turn, and returns the index of the player who gets it.
    pub(crate) fn next(&mut self, players: &[Actor]) -> usize {
        if players.len() < 2 {
            return 0;
        }
        let mut next: Option<(usize, &LootId, u64)> = None;
        let mut highest = 0;
        for (index, player) in players.iter().enumerate() {
            let Some(id) = &player.id else {
                let turn = self.without_ids;
                self.without_ids = turn.wrapping_add(1);
                return (turn % players.len() as u64) as usize;
            };
            let turn = self.latest.get(id).copied().unwrap_or(0);
            highest = highest.max(turn);
            if next.is_none_or(|(_, _, lowest)| turn < lowest) {
                next = Some((index, id, turn));
            }
        }
        let Some((index, id, _)) = next else {
            return 0;
        };
        self.latest.insert(id.clone(), highest.saturating_add(1));
        index
    }
}
