//! Turns a game's own health and death markers into [`Slain`].
//!
//! They are read in `Detect` and not as they are inserted, so that a corpse from a scene has its own `Slain` by then.

use std::sync::Arc;

use bevy::{ecs::world::DeferredWorld, prelude::*};

use super::{Slain, capture, lifecycle};
use crate::collections::IndexMap;

type Reader = Box<dyn Fn(EntityRef<'_>) -> Option<Slain> + Send + Sync>;

/// An index into [`Deaths::readers`].
#[derive(Clone, Copy, PartialEq)]
struct Adapter(usize);

#[derive(Resource, Default)]
pub(super) struct Deaths {
    readers: Vec<Reader>,
    /// Corpses that have lost a component since the last `Detect`. They stay dead until then, as another may follow.
    stripped: IndexMap<Entity, Adapter>,
}

impl Deaths {
    /// The first adapter that names a killer, or else the first that says dead.
    fn verdict(&self, entity: EntityRef<'_>) -> Option<(Adapter, Slain)> {
        let verdicts = self
            .readers
            .iter()
            .enumerate()
            .filter_map(|(index, read)| Some((Adapter(index), read(entity)?)));
        verdicts.min_by_key(|(_, slain)| slain.killer().is_none())
    }
}

type Polled<C> = (Entity, &'static C, Option<&'static Slain>);

/// Registers `C`, and gives the system that polls it.
pub(super) fn watch<C: Component>(
    app: &mut App,
    is_dead: impl Fn(&C) -> Option<Slain> + Send + Sync + 'static,
) -> impl FnMut(Query<Polled<C>, Changed<C>>, Commands) + Send + Sync + 'static {
    let is_dead = Arc::new(is_dead);
    let mut deaths = app.world_mut().get_resource_or_init::<Deaths>();
    let (adapter, read) = (Adapter(deaths.readers.len()), is_dead.clone());
    deaths
        .readers
        .push(Box::new(move |entity| read(entity.get()?)));
    lifecycle::on_insert::<C>(app, move |world, entity| inserted(world, entity, adapter));
    lifecycle::on_remove::<C>(app, move |world, entity| removed(world, entity, adapter));
    lifecycle::on_despawn::<C>(app, move |world, entity| despawned(world, entity, adapter));
    move |changed, mut commands| {
        for (entity, component, slain) in &changed {
            let is_dead = is_dead(component).is_some();
            if slain.map_or(is_dead, |slain| slain.is_adapted() && !is_dead) {
                commands.queue(move |world: &mut World| settle(world, entity));
            }
        }
    }
}

pub(super) fn settle_stripped(mut deaths: ResMut<Deaths>, mut commands: Commands) {
    for (entity, _) in deaths.stripped.drain(..) {
        commands.queue(move |world: &mut World| settle(world, entity));
    }
}

/// Makes `Slain` agree with the adapters. One that the game inserted itself stays.
fn settle(world: &mut World, id: Entity) {
    let Ok(entity) = world.get_entity(id) else {
        return;
    };
    match (
        world.resource::<Deaths>().verdict(entity),
        entity.get::<Slain>(),
    ) {
        (Some((_, slain)), None) => _ = world.entity_mut(id).insert(slain.adapted()),
        (None, Some(slain)) if slain.is_adapted() => _ = world.entity_mut(id).remove::<Slain>(),
        _ => {}
    }
}

/// A component that was taken away and comes back starts a new life, unless another still says dead.
fn inserted(world: &mut DeferredWorld, id: Entity, adapter: Adapter) {
    let (Some(deaths), Ok(entity)) = (world.get_resource::<Deaths>(), world.get_entity(id)) else {
        return;
    };
    let mut others = deaths
        .readers
        .iter()
        .enumerate()
        .filter(|(index, _)| Adapter(*index) != adapter);
    if deaths.stripped.get(&id) == Some(&adapter)
        && entity.get().is_some_and(Slain::is_adapted)
        && others.all(|(_, read)| read(entity).is_none())
    {
        world.resource_mut::<Deaths>().stripped.swap_remove(&id);
        world.commands().entity(id).try_remove::<Slain>();
    }
}

/// Polling would miss a death whose component is gone by then.
fn removed(world: &mut DeferredWorld, id: Entity, adapter: Adapter) {
    let (Some(deaths), Ok(entity)) = (world.get_resource::<Deaths>(), world.get_entity(id)) else {
        return;
    };
    match entity.get::<Slain>() {
        Some(slain) if slain.is_adapted() => {}
        Some(_) => return,
        None => {
            let Some((_, slain)) = deaths.verdict(entity) else {
                return;
            };
            world
                .commands()
                .entity(id)
                .try_insert_if_new(slain.adapted());
        }
    }
    world.resource_mut::<Deaths>().stripped.insert(id, adapter);
}

/// There is no time left to insert `Slain`. Each adapter comes here, and the one with the verdict acts.
fn despawned(world: &mut DeferredWorld, id: Entity, adapter: Adapter) {
    let (Some(deaths), Ok(entity)) = (world.get_resource::<Deaths>(), world.get_entity(id)) else {
        return;
    };
    if !entity.contains::<Slain>()
        && let Some((_, slain)) = deaths
            .verdict(entity)
            .filter(|(deciding, _)| *deciding == adapter)
        && let Some(table) = capture::table_of(world, id)
    {
        capture::death(world, id, table, &slain);
    }
}
