//! Finds where an entity is at the moment that it dies.

use bevy::{
    ecs::{entity::EntityHashMap, world::DeferredWorld},
    prelude::*,
};

/// Stops the search if the game has a cycle of parents.
const MAX_DEPTH: usize = 256;

/// The world transforms of the parents that were despawned in this frame. Bevy despawns a child
/// after its parent is gone.
#[derive(Resource, Default)]
pub(super) struct DespawnedParents(pub(super) EntityHashMap<GlobalTransform>);

/// Computed from `Transform`s, because `GlobalTransform` is one frame old, and zero after a spawn.
#[inline]
pub(crate) fn world_position(world: &World, entity: EntityRef<'_>) -> Vec3 {
    let Some(transform) = entity.get::<Transform>() else {
        let global = entity.get::<GlobalTransform>();
        return global.map_or(Vec3::ZERO, GlobalTransform::translation);
    };
    match entity.get::<ChildOf>() {
        Some(child_of) => {
            world_transform(world, child_of.parent()).transform_point(transform.translation)
        }
        None => transform.translation,
    }
}

fn world_transform(world: &World, mut entity: Entity) -> GlobalTransform {
    let mut result = GlobalTransform::IDENTITY;
    for _ in 0..MAX_DEPTH {
        let Some(transform) = world.get::<Transform>(entity) else {
            let despawned = world.resource::<DespawnedParents>().0.get(&entity);
            return despawned.map_or(result, |parent| *parent * result);
        };
        result = GlobalTransform::from(*transform) * result;
        match world.get::<ChildOf>(entity) {
            Some(child_of) => entity = child_of.parent(),
            None => break,
        }
    }
    result
}

/// Call this when an entity with children is despawned.
pub(crate) fn remember_parent(world: &mut DeferredWorld, entity: Entity) {
    if world.get::<Transform>(entity).is_some() && world.contains_resource::<DespawnedParents>() {
        let transform = world_transform(world, entity);
        let mut parents = world.resource_mut::<DespawnedParents>();
        parents.0.insert(entity, transform);
    }
}
