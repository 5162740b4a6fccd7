//! Adds lifecycle observers. Their syntax differs between Bevy versions, so only this file uses it.

use bevy::{ecs::world::DeferredWorld, prelude::*};

#[cfg(not(feature = "bevy_0_20"))]
macro_rules! On {
    ($event:ident, $component:ty) => { On<$event, $component> };
}

#[cfg(feature = "bevy_0_20")]
macro_rules! On {
    ($event:ident, $component:ty) => { On<$event<$component>> };
}

/// Runs `react` when `C` is inserted.
pub(crate) fn on_insert<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |insert: On![Insert, C], mut world: DeferredWorld| {
        react(&mut world, insert.entity)
    });
}

/// Runs `react` just before `C` is removed or its entity despawned.
pub(crate) fn on_remove<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |remove: On![Remove, C], mut world: DeferredWorld| {
        react(&mut world, remove.entity)
    });
}

/// Runs `react` just before an entity with `C` is despawned.
pub(crate) fn on_despawn<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |despawn: On![Despawn, C], mut world: DeferredWorld| {
        react(&mut world, despawn.entity)
    });
}

/// Runs `react` just before `C` is replaced or removed, or its entity despawned.
pub(crate) fn on_discard<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |discard: On![Discard, C], mut world: DeferredWorld| {
        react(&mut world, discard.entity)
    });
}

/// Runs `react` when `C` is inserted on an existing entity, but not when it is spawned with `C`.
pub(crate) fn on_insert_after_spawn<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |insert: On![Insert, C], mut world: DeferredWorld| {
        if insert.trigger().old_archetype.is_some() {
            react(&mut world, insert.entity);
        }
    });
}
