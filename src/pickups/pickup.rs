//! A stack on the ground.

use bevy::{
    ecs::{entity::MapEntities, entity_disabling::Disabled},
    prelude::*,
    reflect::serde::{ReflectDeserializeWithRegistry, ReflectSerializeWithRegistry},
};
use serde::{Deserialize, Serialize};

use super::{holder::Holder, settings::PickupSettings};
use crate::{ItemId, owned::Counts, rolling::DropEvent, support::reflection::reflect_as_json};

/// A stack on the ground. The plugin spawns it with a `Transform` in world space, and the game adds
/// its looks. It dereferences to its drop, whose `amount` is what lies here now.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn name_pickups(new: Query<(Entity, &Pickup), Added<Pickup>>, mut commands: Commands) {
///     for (entity, pickup) in &new {
///         commands.entity(entity).insert(Name::new(pickup.item.as_str()));
///     }
/// }
/// ```
///
/// Until it is collected, it counts among its recipient's [`OwnedItems`](crate::state::OwnedItems).
/// A despawn takes it out of them, so a unique item can drop again.
/// An unclaimed drop counts for the killer, and needs no `claim_drop`.
///
/// A recipient with a `LootId` may collect it after a respawn. If one without an id is despawned,
/// anyone may. `restart_player_loot` and `forget_loot` despawn the pickups that only their player
/// may collect, and so does `take_player_loot` in a game without a database.
///
/// To clear pickups with a state, call
/// `app.register_required_components_with::<Pickup, _>(|| DespawnOnExit(Screen::Game))`.
#[derive(Component, Reflect, Serialize, Deserialize, Deref, Clone, Debug, PartialEq)]
#[component(map_entities)]
#[require(Transform)]
#[reflect(opaque, Component, Clone, Debug, PartialEq)]
#[reflect(SerializeWithRegistry, DeserializeWithRegistry)]
#[type_path = "bevy_loot::plugin"]
pub struct Pickup {
    /// Its amount is 0 once it is collected or merged, until the despawn.
    #[deref]
    pub(super) drop: DropEvent,
    pub(super) settings: PickupSettings,
    pub(super) holder: Holder,
    /// Its place among the pickups of its roll.
    pub(super) index: u32,
    pub(super) landing: Vec3,
    pub(super) age: f32,
    pub(super) has_landed: bool,
    /// The collector that it flies to.
    pub(super) target: Option<Entity>,
}

/// Sorts pickups in the same way on every peer of a rollback game.
pub(super) type Order = (u64, u32, ItemId, u64, [u32; 3]);

reflect_as_json!(Pickup);

impl Pickup {
    /// The settings that it has.
    pub fn settings(&self) -> &PickupSettings {
        &self.settings
    }

    /// The seconds since it dropped. They grow without marking the component as changed.
    pub fn age(&self) -> f32 {
        self.age
    }

    /// Where its flight ends.
    pub fn landing(&self) -> Vec3 {
        self.landing
    }

    /// Whether its flight has ended. From then on only a magnet moves it.
    pub fn has_landed(&self) -> bool {
        self.has_landed
    }

    /// Whether its flight and its delay have passed.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.has_landed && self.age >= self.settings.flight + self.settings.delay
    }

    /// Makes it fly to a [`Collector`](super::Collector) from any distance, if that one may have it.
    #[doc(alias = "vacuum")]
    pub fn pull_to(&mut self, collector: Entity) {
        self.target = Some(collector);
    }

    pub(super) fn order(&self, position: Vec3) -> Order {
        let position = self.settings.plane.reached(Vec3::ZERO, position);
        let bits = position.to_array().map(f32::to_bits);
        (self.roll, self.index, self.item, self.amount, bits)
    }
}

impl MapEntities for Pickup {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.drop.map_entities(mapper);
        self.holder.key.map_entities(mapper);
        self.target.map_entities(mapper);
    }
}

pub(super) type Removal<'w, 's> = (
    Query<'w, 's, &'static Pickup, Allow<Disabled>>,
    Counts<'w, 's>,
);

/// Runs at once and not in a command, so that a rollback which despawns the pickup restores the
/// player after it.
pub(super) fn give_back((pickups, mut counts): Removal, entity: Entity) {
    if let Ok(pickup) = pickups.get(entity)
        && pickup.holder.is_counted
        && pickup.amount > 0
    {
        pickup.holder.give_back(&mut counts, pickup);
    }
}
