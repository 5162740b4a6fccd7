//! The events of a pickup.

use bevy::{ecs::entity::MapEntities, prelude::*};
use serde::{Deserialize, Serialize};

use super::settings::PickupSettings;
use crate::rolling::DropEvent;

/// A drop is about to become a pickup. An observer may change its settings.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn spill_gold(mut new: On<BeforePickup>) {
///     if new.drop().item == "gold" {
///         new.settings.pieces = 8;
///     }
/// }
/// ```
#[derive(Event, Clone, Debug)]
pub struct BeforePickup {
    /// They start as a copy of the resource.
    pub settings: PickupSettings,
    pub(super) drop: DropEvent,
}

impl BeforePickup {
    /// What dropped.
    pub fn drop(&self) -> &DropEvent {
        &self.drop
    }
}

/// A player is about to collect a drop. An observer may lower the amount, as for a full bag.
///
/// The rest stays on the ground, where magnets no longer attract it. While a collector touches it,
/// this comes again in each frame.
#[derive(EntityEvent, Clone, Debug)]
pub struct BeforeCollect {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// How many the player takes. 0 refuses the drop.
    pub amount: u64,
    pub(super) drop: DropEvent,
}

impl BeforeCollect {
    /// What lies there.
    pub fn drop(&self) -> &DropEvent {
        &self.drop
    }
}

/// A player has collected a drop. It is a message, and an event for that player.
///
/// It also comes for a drop that never touched the ground, and for an offer that was taken, so one
/// handler can fill the inventory. It dereferences to the drop.
#[derive(
    EntityEvent,
    Message,
    Reflect,
    Serialize,
    Deserialize,
    Deref,
    MapEntities,
    Clone,
    Debug,
    PartialEq,
)]
#[reflect(Event, Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin"]
#[non_exhaustive]
pub struct CollectEvent {
    /// The player. If a pet has collected the drop, this is its owner.
    #[event_target]
    #[entities]
    pub player: Entity,
    /// The pickup, if there was one. It is despawned after the observers have run.
    #[entities]
    pub pickup: Option<Entity>,
    /// What was collected, and where. Its recipient is the player.
    #[deref]
    #[entities]
    pub drop: DropEvent,
}

impl CollectEvent {
    /// Creates an event without a pickup, as for a test.
    pub fn new(player: Entity, drop: DropEvent) -> Self {
        Self {
            player,
            pickup: None,
            drop,
        }
    }
}

pub(super) fn has_pickups(world: &World) -> bool {
    let has_pickups = world.contains_resource::<Messages<CollectEvent>>();
    if !has_pickups {
        error_once!("pickups need `LootPlugin::with_pickups`");
    }
    has_pickups
}
