//! Compares and merges the states of one player.

use super::{ForcedDrops, OwnedItems, Pity, PlayerState};
use crate::LootMemory;

/// The state with these fields.
#[inline]
pub fn state_of(
    pity: Option<Pity>,
    owned: Option<OwnedItems>,
    forced: ForcedDrops,
    memory: LootMemory,
) -> PlayerState {
    PlayerState {
        pity,
        owned,
        forced,
        memory,
    }
}

/// The state of a new player. Writing it resets every component that an entity has.
pub fn initial_state() -> PlayerState {
    PlayerState {
        pity: Some(Default::default()),
        owned: Some(Default::default()),
        forced: Default::default(),
        memory: Default::default(),
    }
}

/// Whether anything differs from the state of a new player.
#[inline]
pub fn has_progress(state: &PlayerState) -> bool {
    let PlayerState {
        pity,
        owned,
        forced,
        memory,
    } = state;
    is_filled(pity) || is_filled(owned) || !forced.is_empty() || !memory.is_empty()
}

/// Fills the fields that are missing or empty in `state` from `stored`.
#[inline]
pub fn merge_states(state: PlayerState, stored: PlayerState) -> PlayerState {
    fn merge<C: Default + PartialEq>(own: Option<C>, stored: Option<C>) -> Option<C> {
        if is_filled(&own) { own } else { stored.or(own) }
    }
    PlayerState {
        pity: merge(state.pity, stored.pity),
        owned: merge(state.owned, stored.owned),
        forced: if state.forced.is_empty() {
            stored.forced
        } else {
            state.forced
        },
        memory: if state.memory.is_empty() {
            stored.memory
        } else {
            state.memory
        },
    }
}

/// Copies into `state` each field of `current` that the game has edited since `base`.
///
/// An empty value is not an edit: it is how the game gives a component to a new entity.
pub fn keep_edits(state: &mut PlayerState, current: PlayerState, base: &PlayerState) {
    let PlayerState {
        pity,
        owned,
        forced,
        memory,
    } = current;
    if is_filled(&pity) && pity != base.pity {
        state.pity = pity;
    }
    if is_filled(&owned) && owned != base.owned {
        state.owned = owned;
    }
    if !forced.is_empty() && forced != base.forced {
        state.forced = forced;
    }
    if !memory.is_empty() && memory != base.memory {
        state.memory = memory;
    }
}

/// Whether the field is there, and differs from its default.
#[inline]
pub fn is_filled<C: Default + PartialEq>(field: &Option<C>) -> bool {
    field.as_ref().is_some_and(|value| *value != C::default())
}
