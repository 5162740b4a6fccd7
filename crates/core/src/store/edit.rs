//! Changes of stored state that are not rolls.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{
    error::StoreError,
    snapshot::{RowKey, Snapshot},
};
use crate::{LootId, PlayerLoot, Symbol, state::PlayerState};

/// Gets the loot clock too. It runs again if its transaction starts again.
pub(crate) type PlayerEdit<'a> = Box<dyn FnMut(&mut PlayerState, f64) + Send + 'a>;

/// A change of one row.
pub enum Edit<'a> {
    Player(LootId, PlayerEdit<'a>),
    PutPlayer(Box<PlayerLoot>),
    RestartPlayer(LootId),
    ResetPool(Symbol),
    SetVariable(Symbol, i64),
    RefillDeck(Symbol),
}

impl Edit<'_> {
    #[cfg(feature = "bevy")]
    pub fn player(&self) -> Option<&LootId> {
        match self {
            Self::Player(id, _) | Self::RestartPlayer(id) => Some(id),
            Self::PutPlayer(loot) => Some(&loot.id),
            Self::ResetPool(_) | Self::SetVariable(..) | Self::RefillDeck(_) => None,
        }
    }

    pub(super) fn key(&self) -> RowKey {
        match self {
            Self::Player(id, _) | Self::RestartPlayer(id) => RowKey::Player(id.clone()),
            Self::PutPlayer(loot) => RowKey::Player(loot.id.clone()),
            Self::ResetPool(name) => RowKey::Pool(*name),
            Self::SetVariable(name, _) => RowKey::Variable(*name),
            Self::RefillDeck(name) => RowKey::Deck(*name),
        }
    }

    pub(super) fn apply(&mut self, snapshot: &mut Snapshot, clock: f64) -> Result<(), StoreError> {
        match self {
            Self::Player(..) | Self::RestartPlayer(_) => snapshot.check(&self.key())?,
            // These replace the whole row, so they also repair it.
            _ => snapshot.discard_damaged(&self.key()),
        }
        let state = snapshot.roller.state_mut();
        match self {
            Self::Player(id, edit) => edit(snapshot.player_mut(id), clock),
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
            Self::RestartPlayer(id) => {
                state.restart_player(id);
                *snapshot.player_mut(id) = PlayerState::default();
            }
            Self::ResetPool(name) => state.reset_pool(*name),
            Self::SetVariable(name, value) => state.memory.set_variable_at(*name, *value, clock),
            Self::RefillDeck(name) => state.memory.refill_deck(*name),
        }
        Ok(())
    }
}
