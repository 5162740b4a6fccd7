//! Changes of stored state that are not rolls.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::collections::BTreeMap;

use super::{
    difference::Difference,
    error::StoreError,
    snapshot::{RowKey, Snapshot},
};
use crate::{LootId, PlayerLoot, Symbol, state::PlayerState};

/// Gets the loot clock too. It runs again if its transaction starts again.
pub(crate) type PlayerEdit<'a> = Box<dyn FnMut(&mut PlayerState, f64) + Send + 'a>;

/// A change of one player, pool, variable or deck.
pub enum Edit<'a> {
    Player(LootId, PlayerEdit<'a>),
    Merge(LootId, Box<Difference>),
    PutPlayer(Box<PlayerLoot>),
    /// Does nothing if the database has the player. Undelivered drops become pending results.
    Import(Box<PlayerLoot>),
    RestartPlayer(LootId),
    ResetPool(Symbol),
    SetVariable(Symbol, i64),
    RefillDeck(Symbol),
}

impl Edit<'_> {
    pub fn player(&self) -> Option<&LootId> {
        match self {
            Self::Player(id, _) | Self::Merge(id, _) | Self::RestartPlayer(id) => Some(id),
            Self::PutPlayer(loot) | Self::Import(loot) => Some(&loot.id),
            Self::ResetPool(_) | Self::SetVariable(..) | Self::RefillDeck(_) => None,
        }
    }

    pub(super) fn keys(&self) -> BTreeMap<String, RowKey> {
        match self {
            Self::ResetPool(name) => RowKey::by_text(RowKey::of_pool(*name)),
            Self::SetVariable(name, _) => RowKey::by_text([RowKey::Variable(*name)]),
            Self::RefillDeck(name) => RowKey::by_text([RowKey::Deck(*name)]),
            _ => RowKey::by_text(self.player().cloned().map(RowKey::Player)),
        }
    }

    /// Returns false if there is nothing to do.
    pub(super) fn apply(
        &mut self,
        snapshot: &mut Snapshot,
        clock: f64,
    ) -> Result<bool, StoreError> {
        for key in self.keys().values() {
            match self {
                Self::Player(..) | Self::Merge(..) | Self::Import(_) | Self::RestartPlayer(_) => {
                    snapshot.check(key)?;
                }
                // These replace the whole row, so they also repair it.
                _ => snapshot.discard_damaged(key),
            }
        }
        let state = snapshot.roller.state_mut();
        match self {
            Self::Player(id, edit) => {
                StoreError::catch_panic(|| edit(snapshot.player_mut(id), clock))?;
            }
            Self::Merge(id, difference) => {
                let mut player = std::mem::take(snapshot.player_mut(id));
                difference.apply(id, &mut player, snapshot.roller.state_mut());
                *snapshot.player_mut(id) = player;
            }
            Self::PutPlayer(loot) => {
                if !loot.waiting.is_empty() || !loot.undelivered.is_empty() {
                    return Err(StoreError::invalid(format!(
                        "{:?} has deaths or drops that are still on their way: roll or deliver \
                         them, and then store the player",
                        loot.id.as_str()
                    )));
                }
                snapshot.put_player(PlayerLoot::clone(loot));
            }
            Self::Import(loot) => {
                if snapshot.has_row(&loot.id) {
                    return Ok(false);
                }
                snapshot.put_player(PlayerLoot::clone(loot));
            }
            Self::RestartPlayer(id) => {
                state.restart_player(id);
                *snapshot.player_mut(id) = PlayerState::default();
            }
            Self::ResetPool(name) => state.reset_pool(*name),
            Self::SetVariable(name, value) => state.memory.set_variable_at(*name, *value, clock),
            Self::RefillDeck(name) => state.memory.refill_deck(*name),
        }
        Ok(true)
    }
}
