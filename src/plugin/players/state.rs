//! Maps a [`PlayerState`] to the components of an entity.
//!
//! To add a kind of state, add its field to `PlayerState`. The compiler then reports each function
//! here. Also add its component to [`HasState`] and to `PlayersPlugin`.

use bevy::{ecs::component::Mutable, prelude::*};

use crate::{
    LootMemory, Pity,
    state::{ForcedDrops, OwnedItems, PlayerState},
};

/// Matches an entity that has any component of a [`PlayerState`].
pub(super) type HasState = Or<(
    With<Pity>,
    With<OwnedItems>,
    With<ForcedDrops>,
    With<LootMemory>,
)>;

#[inline]
pub(super) fn read_state(entity: EntityRef<'_>) -> PlayerState {
    PlayerState {
        pity: entity.get().cloned(),
        owned: entity.get().cloned(),
        forced: entity.get().cloned().unwrap_or_default(),
        memory: entity.get().cloned().unwrap_or_default(),
    }
}

/// Writes to the components that the entity has, and returns the fields that it has no component
/// for. A field that is `None` is not written.
#[inline]
pub(super) fn write_state(entity: &mut EntityMut<'_>, state: PlayerState) -> PlayerState {
    PlayerState {
        pity: state.pity.and_then(|pity| write_component(entity, pity)),
        owned: state.owned.and_then(|owned| write_component(entity, owned)),
        forced: write_component(entity, state.forced).unwrap_or_default(),
        memory: write_component(entity, state.memory).unwrap_or_default(),
    }
}

/// Returns the value if the entity has no such component. An equal value is not marked as changed.
#[inline]
fn write_component<C: Component<Mutability = Mutable> + PartialEq>(
    entity: &mut EntityMut<'_>,
    value: C,
) -> Option<C> {
    let Some(mut component) = entity.get_mut::<C>() else {
        return Some(value);
    };
    component.set_if_neq(value);
    None
}

/// Inserts an empty component for each field of `state` that holds progress.
pub(super) fn insert_components(mut entity: EntityCommands<'_>, state: &PlayerState) {
    // Only the game inserts `Pity`: an entity without it plays without pity.
    let PlayerState {
        pity: _,
        owned,
        forced,
        memory,
    } = state;
    if is_filled(owned) {
        entity.try_insert_if_new(OwnedItems::default());
    }
    if !forced.is_empty() {
        entity.try_insert_if_new(ForcedDrops::default());
    }
    if !memory.is_empty() {
        entity.try_insert_if_new(LootMemory::default());
    }
}

/// The state of a new player. Writing it resets every component that an entity has.
pub(super) fn initial_state() -> PlayerState {
    PlayerState {
        pity: Some(default()),
        owned: Some(default()),
        forced: default(),
        memory: default(),
    }
}

/// Whether anything differs from the state of a new player.
#[inline]
pub(super) fn has_progress(state: &PlayerState) -> bool {
    let PlayerState {
        pity,
        owned,
        forced,
        memory,
    } = state;
    is_filled(pity) || is_filled(owned) || !forced.is_empty() || !memory.is_empty()
}

/// Fills the fields that `state` lacks from `stored`.
pub(super) fn merge_states(state: PlayerState, stored: PlayerState) -> PlayerState {
    PlayerState {
        pity: state.pity.or(stored.pity),
        owned: state.owned.or(stored.owned),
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
pub(super) fn keep_edits(state: &mut PlayerState, current: PlayerState, base: &PlayerState) {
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

#[inline]
fn is_filled<C: Default + PartialEq>(field: &Option<C>) -> bool {
    field.as_ref().is_some_and(|value| *value != C::default())
}
