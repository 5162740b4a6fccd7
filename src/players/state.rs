//! Maps a [`PlayerState`] to the components of an entity.
//!
//! To add a kind of state, add its field to `PlayerState`. The compiler then reports each function
//! here. Also add its component to [`HasState`] and to `PlayersPlugin`.

use bevy::{ecs::component::Mutable, prelude::*};
use bevy_loot_core::internal::{is_filled, state_of};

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
    state_of(
        entity.get().cloned(),
        entity.get().cloned(),
        entity.get().cloned().unwrap_or_default(),
        entity.get().cloned().unwrap_or_default(),
    )
}

/// Writes to the components that the entity has, and returns the fields that it has no component
/// for. A field that is `None` is not written.
#[inline]
pub(super) fn write_state(entity: &mut EntityMut<'_>, state: PlayerState) -> PlayerState {
    state_of(
        state.pity.and_then(|pity| write_component(entity, pity)),
        state.owned.and_then(|owned| write_component(entity, owned)),
        write_component(entity, state.forced).unwrap_or_default(),
        write_component(entity, state.memory).unwrap_or_default(),
    )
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
        owned,
        forced,
        memory,
        ..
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
