//! Adds lifecycle observers. Their syntax differs between Bevy versions, so only this file uses it.
//!
//! An observer gets its component as an id, so that one compiled system serves all components.

use bevy::{
    ecs::{
        component::ComponentId,
        system::{StaticSystemParam, SystemParam, SystemParamItem},
        world::DeferredWorld,
    },
    prelude::*,
};

use super::param::seeing_disabled;

#[cfg(not(feature = "bevy_0_20"))]
macro_rules! On {
    ($event:ident) => { On<$event, ()> };
}

#[cfg(feature = "bevy_0_20")]
macro_rules! On {
    ($event:ident) => { On<$event<()>> };
}

type Reaction = Box<dyn Fn(&mut DeferredWorld, Entity) + Send + Sync>;

macro_rules! reaction {
    ($(#[$attribute:meta])* $name:ident, $event:ident) => {
        $(#[$attribute])*
        pub(crate) fn $name<C: Component>(
            app: &mut App,
            react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
        ) {
            fn observer(react: Reaction) -> Observer {
                Observer::new(move |event: On![$event], mut world: DeferredWorld| {
                    react(&mut world, event.entity)
                })
            }
            let component = app.world_mut().register_component::<C>();
            watch(app.world_mut(), component, observer(Box::new(react)));
        }
    };
}

reaction! {
    /// Runs `react` when an entity without `C` gets it, before any observer of the insert.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    on_add, Add
}

reaction! {
    /// Runs `react` when `C` is inserted.
    on_insert, Insert
}

reaction! {
    /// Runs `react` just before `C` is replaced or removed, or its entity despawned.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    on_discard, Discard
}

reaction! {
    /// Runs `react` just before `C` is removed or its entity despawned.
    on_remove, Remove
}

reaction! {
    /// Runs `react` just before an entity with `C` is despawned.
    on_despawn, Despawn
}

fn watch(world: &mut World, component: ComponentId, observer: Observer) {
    world.spawn(observer.with_component(component));
}

/// Like [`on_insert`], with a system parameter. The last argument is false if `C` alone was
/// inserted on an existing entity.
pub(crate) fn on_insert_with<C: Component, P: SystemParam + 'static>(
    app: &mut App,
    react: fn(SystemParamItem<P>, Entity, bool),
) {
    fn observer<P: SystemParam + 'static>(react: fn(SystemParamItem<P>, Entity, bool)) -> Observer {
        Observer::new(move |insert: On![Insert], param: StaticSystemParam<P>| {
            let trigger = insert.trigger();
            let is_in_bundle = trigger.old_archetype.is_none() || trigger.components.len() > 1;
            react(param.into_inner(), insert.entity, is_in_bundle);
        })
    }
    watch_with_disabled::<C>(app.world_mut(), observer::<P>(react));
}

/// Like [`on_remove`], with a system parameter.
pub(crate) fn on_remove_with<C: Component, P: SystemParam + 'static>(
    app: &mut App,
    react: fn(SystemParamItem<P>, Entity),
) {
    let observer = Observer::new(move |remove: On![Remove], param: StaticSystemParam<P>| {
        react(param.into_inner(), remove.entity);
    });
    watch_with_disabled::<C>(app.world_mut(), observer);
}

fn watch_with_disabled<C: Component>(world: &mut World, observer: Observer) {
    let component = world.register_component::<C>();
    seeing_disabled(world, |world| watch(world, component, observer));
}

/// Runs `on_insert` when `component` is inserted on an existing entity, but not when that is spawned
/// with it. Runs `on_remove` just before it is removed.
pub(crate) fn on_toggle(
    world: &mut World,
    component: ComponentId,
    on_insert: fn(&mut DeferredWorld, Entity),
    on_remove: fn(&mut DeferredWorld, Entity),
) {
    let inserted = Observer::new(move |insert: On![Insert], mut world: DeferredWorld| {
        if insert.trigger().old_archetype.is_some() {
            on_insert(&mut world, insert.entity);
        }
    });
    let removed = Observer::new(move |remove: On![Remove], mut world: DeferredWorld| {
        on_remove(&mut world, remove.entity);
    });
    watch(world, component, inserted);
    watch(world, component, removed);
}
