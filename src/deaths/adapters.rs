//! Turns the game's own health components and death markers into [`Slain`].
//!
//! They are read in `Detect`, not when they are inserted. By then a corpse from a scene has all its
//! components, including the `Slain` that says that it has dropped.

use std::sync::Arc;

use bevy::{
    ecs::{
        change_detection::Tick,
        component::ComponentId,
        entity_disabling::{DefaultQueryFilters, Disabled},
        schedule::InternedScheduleLabel,
        system::{ScheduleSystem, SystemChangeTick, SystemId},
        world::DeferredWorld,
    },
    prelude::*,
};
use bevy_loot_core::internal::IndexSet;

use super::slain::Slain;
use crate::{
    rolling::{enqueue, remember_parent},
    support::{lifecycle, resources::get_or_add, sets::LootSystems},
};

type IsDeadFn = Box<dyn Fn(EntityRef<'_>) -> Option<Slain> + Send + Sync>;

/// An index into [`DeathAdapters::checks`].
type AdapterIndex = usize;

#[derive(Resource, Default)]
struct DeathAdapters {
    checks: Vec<IsDeadFn>,
    /// The disabling components that have observers.
    disabling: Vec<ComponentId>,
    /// The entities that were disabled or enabled since the last `Detect`. Its queries skip a disabled
    /// entity, and so miss its changes.
    toggled: IndexSet<Entity>,
    /// When the latest `Detect` began.
    detect_tick: Tick,
    /// Every change before this has been turned into a `Slain`, if it was a death.
    seen_tick: Tick,
    /// Copies of the systems that find deaths, for use outside of `Detect`.
    on_demand: Vec<SystemId>,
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
    let mark_seen = |mut adapters: ResMut<DeathAdapters>| adapters.seen_tick = adapters.detect_tick;
    app.add_systems(
        schedule,
        (
            recheck_entities.in_set(LootSystems::Detect),
            mark_seen.in_set(LootSystems::Roll).ambiguous_with_all(),
        ),
    );
    let mut adapters = get_or_add::<DeathAdapters>(app.world_mut());
    adapters.schedule = Some(schedule);
    for system in std::mem::take(&mut adapters.early_systems) {
        add_check(app, schedule, system);
    }
}

fn add_check(app: &mut App, schedule: InternedScheduleLabel, system: ScheduleSystem) {
    let system = system.in_set(LootSystems::Detect);
    app.add_systems(schedule, system.after_ignore_deferred(recheck_entities));
}

/// Finds the deaths that `Detect` has not seen yet.
pub(crate) fn detect_now(world: &mut World) {
    for system in world.resource::<DeathAdapters>().on_demand.clone() {
        // This fails only if the system is running already.
        _ = world.run_system(system);
    }
}

pub(crate) fn add_death_adapter<C: Component>(
    app: &mut App,
    is_dead: impl Fn(&C) -> Option<Slain> + Send + Sync + 'static,
) {
    let is_dead = Arc::new(is_dead);
    let mut adapters = get_or_add::<DeathAdapters>(app.world_mut());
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
    let on_demand = app.register_system(check_changed.clone());
    let mut adapters = app.world_mut().resource_mut::<DeathAdapters>();
    adapters.on_demand.push(on_demand);
    let system: ScheduleSystem = Box::new(IntoSystem::into_system(check_changed));
    if let Some(schedule) = adapters.schedule {
        add_check(app, schedule, system);
    } else {
        adapters.early_systems.push(system);
    }

    if index == 0 {
        // Another plugin may add a disabling component later.
        observe_disabling(app.world_mut());
        app.add_systems(PreStartup, observe_disabling.ambiguous_with_all());
        lifecycle::on_despawn::<Children>(app, remember_parent);
    }
    lifecycle::on_insert::<C>(app, move |world, entity| on_inserted(world, entity, index));
    lifecycle::on_remove::<C>(app, move |world, entity| {
        let ticks = world.entity(entity).get_change_ticks::<C>();
        on_removed(world, entity, index, ticks.map(|ticks| ticks.changed));
    });
    lifecycle::on_despawn::<C>(app, move |world, entity| on_despawned(world, entity, index));
}

fn observe_disabling(world: &mut World) {
    let filters = world.resource::<DefaultQueryFilters>();
    for component in filters.disabling_ids().collect::<Vec<_>>() {
        let mut adapters = world.resource_mut::<DeathAdapters>();
        if !adapters.disabling.contains(&component) {
            adapters.disabling.push(component);
            lifecycle::on_toggle(world, component, on_disabled, recheck_later);
        }
    }
}

type ChangedCorpse = (Changed<Slain>, Allow<Disabled>);

fn recheck_entities(
    mut adapters: ResMut<DeathAdapters>,
    corpses: Query<(Entity, &Slain), ChangedCorpse>,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    adapters.detect_tick = ticks.this_run();
    let in_doubt = corpses
        .iter()
        .filter_map(|(entity, slain)| slain.lost_sign.and(Some(entity)));
    for entity in in_doubt.chain(adapters.toggled.drain(..)) {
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
        (_, Some(slain)) if slain.lost_sign.is_some() => set_lost_sign(&mut world.into(), id, None),
        _ => {}
    }
}

fn set_lost_sign(world: &mut DeferredWorld, id: Entity, adapter: Option<AdapterIndex>) {
    if let Some(mut slain) = world.get_mut::<Slain>(id) {
        slain.lost_sign = adapter;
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
    let is_back = |slain: &Slain| slain.is_adapted && slain.lost_sign == Some(adapter);
    if entity.get().is_some_and(is_back)
        && checks.all(|(index, is_dead)| index == adapter || is_dead(entity).is_none())
    {
        world.commands().entity(id).try_remove::<Slain>();
    }
}

/// `Detect` would miss a death whose component is removed before it runs.
fn on_removed(world: &mut DeferredWorld, id: Entity, adapter: AdapterIndex, changed: Option<Tick>) {
    let now = world.change_tick();
    let Some(adapters) = world.get_resource::<DeathAdapters>() else {
        return;
    };
    let entity = world.entity(id);
    match entity.get::<Slain>() {
        Some(slain) if slain.is_adapted => set_lost_sign(world, id, Some(adapter)),
        Some(_) => {}
        // That death has dropped. A rollback may remove its `Slain` before its marker.
        None if changed.is_some_and(|tick| adapters.seen_tick.is_newer_than(tick, now)) => {}
        None => {
            if let Some((_, mut slain)) = adapters.find_death(entity) {
                slain.lost_sign = Some(adapter);
                world.commands().entity(id).try_insert_if_new(slain);
            }
        }
    }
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
        enqueue(world, roll, false);
    }
}
