//! Finds the player behind a killer, even if that killer has just been despawned.

use bevy::{ecs::world::DeferredWorld, prelude::*};

use super::{
    components::{LootOwner, state_of_entity},
    facts::FactReader,
};
use crate::{
    run::{Despawned, LootRun, StateKey},
    state::PlayerState,
    tables::LootTable,
};

/// Stops the search if the game has a cycle of owners.
pub(crate) const MAX_OWNERS: usize = 256;

#[inline]
pub(crate) fn find_owner(world: &World, mut entity: Entity) -> Entity {
    for _ in 0..MAX_OWNERS {
        let owner = match world.get_entity(entity) {
            Ok(living) => living.get::<LootOwner>().map(|owner| owner.0),
            Err(_) => {
                let despawned = world.resource::<LootRun>().despawned.get(&entity);
                despawned.and_then(|despawned| despawned.owner)
            }
        };
        match owner {
            Some(owner) => entity = owner,
            None => break,
        }
    }
    entity
}

/// Runs for each loot component of an entity that is being despawned.
pub(super) fn remember(world: &mut DeferredWorld, id: Entity) {
    let run = world.get_resource::<LootRun>();
    if run.is_none_or(|run| run.despawned.contains_key(&id)) {
        return;
    }
    let entity = world.entity(id);
    let owner = entity.get::<LootOwner>().map(|owner| owner.0);
    let state = state_of_entity(world, entity);
    // An ordinary monster has only facts, and thousands may be despawned in one frame.
    let has_only_facts = owner.is_none() && state == PlayerState::default();
    if has_only_facts && entity.contains::<LootTable>() && !entity.contains::<crate::LootId>() {
        return;
    }
    let participant = world.resource::<FactReader>().participant(entity);
    let mut run = world.resource_mut::<LootRun>();
    // The state of an id is kept when the id is removed.
    if participant.id().is_none() {
        run.keep(StateKey::Entity(id), state);
    }
    let despawned = Despawned {
        owner,
        participant,
        is_old: false,
    };
    run.despawned.insert(id, despawned);
}
