//! Who collects pickups.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use super::{events::has_pickups, settings::check};
use crate::{
    players::find_owner, rolling::world_position, run::StateKey, support::warnings::Warnings,
};

/// Collects the pickups near it that its player may have. On a pet with a
/// [`LootOwner`](crate::plugin::LootOwner), it collects for the owner.
///
/// If several reach a pickup in the same frame, the nearest gets it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[require(Transform)]
#[component(on_add = check_pickups)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin"]
#[non_exhaustive]
pub struct Collector {
    /// It collects pickups within this distance.
    pub radius: f32,
    /// Pickups within this distance start to fly to it, and follow it until they arrive.
    pub magnet_radius: f32,
    /// How far they fly in a second.
    pub magnet_speed: f32,
}

impl Collector {
    /// A collector without a magnet.
    pub fn new(radius: f32) -> Self {
        Self {
            radius,
            ..default()
        }
    }

    /// Adds a magnet. Make it faster than the player.
    #[must_use]
    pub fn with_magnet(self, radius: f32, speed: f32) -> Self {
        Self {
            magnet_radius: radius,
            magnet_speed: speed,
            ..self
        }
    }
}

/// A collector in this frame, with checked values.
pub(super) struct Reach {
    pub(super) entity: Entity,
    pub(super) player: StateKey,
    pub(super) position: Vec3,
    pub(super) collector: Collector,
}

/// They are sorted by player, which decides a tie.
pub(super) fn find_collectors(
    world: &World,
    collectors: Query<(Entity, &Collector)>,
) -> Vec<Reach> {
    let warnings = world.resource::<Warnings>();
    let check = |value, field| check(value, field, warnings).unwrap_or(0.0);
    let mut found: Vec<Reach> = Vec::new();
    for (entity, collector) in &collectors {
        let position = world_position(world, world.entity(entity));
        if !position.is_finite() {
            warnings.once("collector at", || {
                format!("the `Collector` {entity} is at {position}, so it collects nothing")
            });
            continue;
        }
        let owner = find_owner(world, entity);
        let player = StateKey::of(owner, world.get(owner));
        let place = found.partition_point(|other| other.player <= player);
        let collector = Collector {
            radius: check(collector.radius, "Collector::radius"),
            magnet_radius: check(collector.magnet_radius, "Collector::magnet_radius"),
            magnet_speed: check(collector.magnet_speed, "Collector::magnet_speed"),
        };
        let reach = Reach {
            entity,
            player,
            position,
            collector,
        };
        found.insert(place, reach);
    }
    found
}

fn check_pickups(world: DeferredWorld, _: HookContext) {
    has_pickups(&world);
}
