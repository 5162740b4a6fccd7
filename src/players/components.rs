//! The components of a player that only the plugin has. The engine defines those with state.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_loot_core::internal::{merge_states, state_of};
use serde::{Deserialize, Serialize};

use crate::{
    LootMemory, Pity,
    run::{LootRun, StateKey},
    state::{ForcedDrops, OwnedItems, PlayerState},
};

/// Turns pity off for a player, so that the plain chances apply. On a source, it turns pity off for
/// all who roll it. The counters in a [`Pity`] stay as they are.
///
/// Without it, a killer gets a `Pity` from the first table that has pity.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin"]
pub struct NoPity;

/// The player who owns an arrow, a pet or a trap. Its kills use that player's facts and pity, and
/// that player gets the drops. An owner can have an owner too.
///
/// The arrow may be despawned on the hit, if the death follows in that frame or the next.
#[derive(
    Component, Reflect, MapEntities, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq,
)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin::components"]
pub struct LootOwner(#[entities] pub Entity);

/// Matches an entity that has any component of a [`PlayerState`].
pub(super) type HasState = Or<(
    With<Pity>,
    With<OwnedItems>,
    With<ForcedDrops>,
    With<LootMemory>,
)>;

/// A copy of all the state of an entity.
pub(crate) fn state_of_entity(world: &World, entity: EntityRef<'_>) -> PlayerState {
    let held = state_of(
        entity.get().cloned(),
        entity.get().cloned(),
        entity.get().cloned().unwrap_or_default(),
        entity.get().cloned().unwrap_or_default(),
    );
    let key = StateKey::of(entity.id(), entity.get());
    merge_states(held, world.resource::<LootRun>().copy_kept(&key))
}
