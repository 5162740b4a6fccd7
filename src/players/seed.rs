//! A player's own seed.

use bevy::{ecs::world::DeferredWorld, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{LootId, Seed, run::LootRun, support::lifecycle};

/// Replaces the run's seed and the player's id for that player's random streams.
///
/// All players with the same `LootSeed` get the same drops, as in a daily run. The player also
/// needs a [`LootId`]. When it is removed or replaced and later comes back, the streams go on from
/// where they were. [`restart_player_loot`](crate::plugin::LootWorldExt::restart_player_loot) starts
/// them again.
///
/// It follows the id: a player who is spawned without it gets the seed that this id had before.
#[doc(alias = "daily run")]
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[component(immutable)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin"]
pub struct LootSeed(Seed);

impl LootSeed {
    /// Creates it from a number or a text code.
    pub fn new(seed: impl Into<Seed>) -> Self {
        Self(seed.into())
    }

    /// The seed.
    pub fn seed(&self) -> &Seed {
        &self.0
    }
}

pub(super) fn setup(app: &mut App) {
    lifecycle::on_insert::<LootSeed>(app, sync_seed);
    lifecycle::on_remove::<LootSeed>(app, on_seed_removed);
    // After a single insert, the run may still be replaced, so the seed waits like the other state.
    lifecycle::on_insert_with::<LootId, Commands>(app, |mut commands, entity, is_in_bundle| {
        if is_in_bundle {
            commands.queue(move |world: &mut World| sync_seed(&mut world.into(), entity));
        }
    });
}

/// Copies an entity's `LootSeed` to the state of the run. If it has none, it gets the stored one.
pub(super) fn sync_seed(world: &mut DeferredWorld, entity: Entity) {
    let Some(id) = world.get::<LootId>(entity).cloned() else {
        return;
    };
    if let Some(LootSeed(seed)) = world.get(entity).cloned() {
        let mut run = world.resource_mut::<LootRun>();
        run.state_mut().set_player_seed(&id, Some(seed));
    } else if let Some(seed) = world
        .resource::<LootRun>()
        .state()
        .player_seed(&id)
        .cloned()
    {
        let mut commands = world.commands();
        commands.entity(entity).try_insert_if_new(LootSeed(seed));
    }
}

/// A despawn also removes the component, but keeps the seed. The command tells them apart.
fn on_seed_removed(world: &mut DeferredWorld, entity: Entity) {
    world.commands().queue(move |world: &mut World| {
        if world.get::<LootSeed>(entity).is_none()
            && let Some(id) = world.get::<LootId>(entity).cloned()
            && let Some(mut run) = world.get_resource_mut::<LootRun>()
        {
            run.state_mut().set_player_seed(&id, None);
        }
    });
}

/// Makes an entity's `LootSeed` match the state of the run, after that state was replaced.
pub(crate) fn restore_seed(world: &mut World, entity: Entity) {
    let Some(id) = world.get::<LootId>(entity) else {
        return;
    };
    let state = world.resource::<LootRun>().state();
    let seed = state.player_seed(id).cloned().map(LootSeed);
    if world.get::<LootSeed>(entity) != seed.as_ref() {
        match seed {
            Some(seed) => world.entity_mut(entity).insert(seed),
            None => world.entity_mut(entity).remove::<LootSeed>(),
        };
    }
}
