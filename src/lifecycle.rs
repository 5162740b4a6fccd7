//! Adds lifecycle observers. Their syntax differs between Bevy versions, so only this file uses it.

use bevy::{
    ecs::{
        component::ComponentId,
        system::{StaticSystemParam, SystemParam, SystemParamItem},
        world::DeferredWorld,
    },
    prelude::*,
};

use crate::param::seeing_disabled;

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

/// Runs `react` just before `C` is replaced or removed, or its entity despawned.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) fn on_discard<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |discard: On![Discard, C], mut world: DeferredWorld| {
        react(&mut world, discard.entity)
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

/// Like [`on_insert`], with a system parameter. The last argument is false if `C` alone was
/// inserted on an existing entity.
pub(crate) fn on_insert_with<C: Component, P: SystemParam + 'static>(
    app: &mut App,
    react: fn(SystemParamItem<P>, Entity, bool),
) {
    let observer = move |insert: On![Insert, C], param: StaticSystemParam<P>| {
        let trigger = insert.trigger();
        let is_in_bundle = trigger.old_archetype.is_none() || trigger.components.len() > 1;
        react(param.into_inner(), insert.entity, is_in_bundle);
    };
    seeing_disabled(app.world_mut(), |world| _ = world.add_observer(observer));
}

/// Like [`on_remove`], with a system parameter.
pub(crate) fn on_remove_with<C: Component, P: SystemParam + 'static>(
    app: &mut App,
    react: fn(SystemParamItem<P>, Entity),
) {
    let observer = move |remove: On![Remove, C], param: StaticSystemParam<P>| {
        react(param.into_inner(), remove.entity);
    };
    seeing_disabled(app.world_mut(), |world| _ = world.add_observer(observer));
}

/// Runs `on_insert` when `component` is inserted on an existing entity, but not when that is spawned
/// with it. Runs `on_remove` just before it is removed.
pub(crate) fn on_toggle(
    world: &mut World,
    component: ComponentId,
    on_insert: fn(&mut DeferredWorld, Entity),
    on_remove: fn(&mut DeferredWorld, Entity),
) {
    let inserted = Observer::new(move |insert: On![Insert, ()], mut world: DeferredWorld| {
        if insert.trigger().old_archetype.is_some() {
            on_insert(&mut world, insert.entity);
        }
    });
    let removed = Observer::new(move |remove: On![Remove, ()], mut world: DeferredWorld| {
        on_remove(&mut world, remove.entity);
    });
    world.spawn(inserted.with_component(component));
    world.spawn(removed.with_component(component));
}
