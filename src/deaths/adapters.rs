//! Turns the game's own health components and death markers into [`Slain`].
//!
//! They are read in `Detect`, not when they are inserted. By then a corpse from a scene has all its
//! components, including the `Slain` that says that it has dropped.

use std::sync::Arc;

use bevy::{
    ecs::{
        entity_disabling::Disabled, schedule::InternedScheduleLabel, system::ScheduleSystem,
        world::DeferredWorld,
    },
    prelude::*,
};
use bevy_loot_core::internal::{IndexMap, IndexSet};

use super::slain::Slain;
use crate::{
    lifecycle,
    rolling::{RollQueue, remember_parent},
    sets::LootSystems,
};

type IsDeadFn = Box<dyn Fn(EntityRef<'_>) -> Option<Slain> + Send + Sync>;

/// An index into [`DeathAdapters::checks`].
type AdapterIndex = usize;

#[derive(Resource, Default)]
struct DeathAdapters {
    checks: Vec<IsDeadFn>,
    /// The corpses that have lost an adapted component since the last `Detect`. They stay dead until
    /// then, because the game may be replacing one sign of death with another.
    lost_component: IndexMap<Entity, AdapterIndex>,
    /// The entities that were disabled or enabled since the last `Detect`. Its queries skip a disabled
    /// entity, and so miss its changes.
    toggled: IndexSet<Entity>,
    /// The plugin's schedule, once the plugin has been added.
    schedule: Option<InternedScheduleLabel>,
    /// The systems that wait for the schedule to be known.
    early_systems: Vec<ScheduleSystem>,
}

impl DeathAdapters {
    /// Returns the first adapter that names a killer, or else the first that reports a death.
    fn find_death(&self, entity: EntityRef<'_>) -> Option<(AdapterIndex, Slain)> {
        let checks = self.checks.iter().enumerate();
        let deaths = checks.filter_map(|(index, is_dead)| Some((index, is_dead(entity)?)));
        let (index, mut slain) = deaths.min_by_key(|(_, slain)| slain.killer().is_none())?;
        slain.is_adapted = true;
        Some((index, slain))
    }
}

pub(super) fn setup(app: &mut App, schedule: InternedScheduleLabel) {
    app.add_systems(schedule, recheck_entities.in_set(LootSystems::Detect));
    let mut adapters = app.world_mut().get_resource_or_init::<DeathAdapters>();
    adapters.schedule = Some(schedule);
    for system in std::mem::take(&mut adapters.early_systems) {
        app.add_systems(schedule, system.in_set(LootSystems::Detect));
    }
}

pub(crate) fn add_death_adapter<C: Component>(
    app: &mut App,
    is_dead: impl Fn(&C) -> Option<Slain> + Send + Sync + 'static,
) {
    let is_dead = Arc::new(is_dead);
    let mut adapters = app.world_mut().get_resource_or_init::<DeathAdapters>();
    let index = adapters.checks.len();
    let check = is_dead.clone();
    adapters
        .checks
        .push(Box::new(move |entity| check(entity.get()?)));

    let check_changed = move |changed: Query<(Entity, &C, Option<&Slain>), Changed<C>>,
                              mut commands: Commands| {
        for (entity, component, slain) in &changed {
            let is_dead = is_dead(component).is_some();
            let is_outdated = match slain {
                None => is_dead,
                Some(slain) => slain.is_adapted && !is_dead,
            };
            if is_outdated {
                commands.queue(move |world: &mut World| update_slain(world, entity));
            }
        }
    };
    let system: ScheduleSystem = Box::new(IntoSystem::into_system(check_changed));
    if let Some(schedule) = adapters.schedule {
        app.add_systems(schedule, system.in_set(LootSystems::Detect));
    } else {
        adapters.early_systems.push(system);
    }

    if index == 0 {
        lifecycle::on_insert_after_spawn::<Disabled>(app, on_disabled);
        lifecycle::on_remove::<Disabled>(app, recheck_later);
        lifecycle::on_despawn::<Children>(app, remember_parent);
    }
    lifecycle::on_insert::<C>(app, move |world, entity| on_inserted(world, entity, index));
    lifecycle::on_remove::<C>(app, move |world, entity| on_removed(world, entity, index));
    lifecycle::on_despawn::<C>(app, move |world, entity| on_despawned(world, entity, index));
}

fn recheck_entities(mut adapters: ResMut<DeathAdapters>, mut commands: Commands) {
    let DeathAdapters {
        lost_component,
        toggled,
        ..
    } = &mut *adapters;
    let corpses = lost_component.drain(..).map(|(entity, _)| entity);
    for entity in corpses.chain(toggled.drain(..)) {
        commands.queue(move |world: &mut World| update_slain(world, entity));
    }
}

/// Inserts or removes `Slain` to match the adapters. A `Slain` that the game inserted stays.
fn update_slain(world: &mut World, id: Entity) {
    let Ok(entity) = world.get_entity(id) else {
        return;
    };
    let death = world.resource::<DeathAdapters>().find_death(entity);
    match (death, entity.get::<Slain>()) {
        (Some((_, slain)), None) => {
            world.entity_mut(id).insert(slain);
        }
        (None, Some(slain)) if slain.is_adapted => {
            debug!("{id} is alive again");
            world.entity_mut(id).remove::<Slain>();
        }
        _ => {}
    }
}

/// A component that is removed and inserted again starts a new life, unless another adapter still
/// reports a death.
fn on_inserted(world: &mut DeferredWorld, id: Entity, adapter: AdapterIndex) {
    let Some(adapters) = world.get_resource::<DeathAdapters>() else {
        return;
    };
    let entity = world.entity(id);
    let mut checks = adapters.checks.iter().enumerate();
    if adapters.lost_component.get(&id) == Some(&adapter)
        && entity.get::<Slain>().is_some_and(|slain| slain.is_adapted)
        && checks.all(|(index, is_dead)| index == adapter || is_dead(entity).is_none())
    {
        let mut adapters = world.resource_mut::<DeathAdapters>();
        adapters.lost_component.swap_remove(&id);
        world.commands().entity(id).try_remove::<Slain>();
    }
}

/// `Detect` would miss a death whose component is removed before it runs.
fn on_removed(world: &mut DeferredWorld, id: Entity, adapter: AdapterIndex) {
    let Some(adapters) = world.get_resource::<DeathAdapters>() else {
        return;
    };
    let entity = world.entity(id);
    match entity.get::<Slain>() {
        Some(slain) if slain.is_adapted => {}
        Some(_) => return,
        None => {
            let Some((_, slain)) = adapters.find_death(entity) else {
                return;
            };
            world.commands().entity(id).try_insert_if_new(slain);
        }
    }
    let mut adapters = world.resource_mut::<DeathAdapters>();
    adapters.lost_component.insert(id, adapter);
}

/// A game that pools its monsters disables them as they die, and may refill their health at once.
/// A spare monster that is spawned disabled does not count, whatever its health is.
fn on_disabled(world: &mut DeferredWorld, id: Entity) {
    if let Some(adapters) = world.get_resource::<DeathAdapters>()
        && let Some((_, slain)) = adapters.find_death(world.entity(id))
    {
        world.commands().entity(id).try_insert_if_new(slain);
    }
    recheck_later(world, id);
}

fn recheck_later(world: &mut DeferredWorld, id: Entity) {
    if let Some(mut adapters) = world.get_resource_mut::<DeathAdapters>() {
        adapters.toggled.insert(id);
    }
}

/// It is too late to insert `Slain`, so this queues the roll directly. It runs once for each
/// adapter, and only the adapter that reports the death acts.
fn on_despawned(world: &mut DeferredWorld, id: Entity, adapter: AdapterIndex) {
    let entity = world.entity(id);
    if !entity.contains::<Slain>()
        && let Some(adapters) = world.get_resource::<DeathAdapters>()
        && let Some((reporter, slain)) = adapters.find_death(entity)
        && reporter == adapter
        && let Some(roll) = slain.capture(world, id)
    {
        world.resource_mut::<RollQueue>().push_back(roll);
    }
}
