//! A copy of the players' facts and state, so that [`Loot`](crate::plugin::Loot) borrows no
//! component. A player is copied again only when one of its components changes.

use std::sync::{Mutex, MutexGuard};

use bevy::{
    ecs::{
        change_detection::Tick,
        component::ComponentMutability,
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        schedule::{ScheduleLabel, SingleThreadedExecutor},
        system::SystemChangeTick,
        world::DeferredWorld,
    },
    prelude::*,
};

use bevy_loot_core::internal::{ActorExt, lock};

use super::{
    components::{HasState, NoPity, state_of_entity},
    despawned,
    facts::FactReader,
};
use crate::{
    Actor, LootFacts, LootId, Pity,
    support::{
        lifecycle,
        resources::{AddResource, get_or_add},
    },
    tables::LootTable,
};

/// Monsters are left out, unless they have `Pity`.
type IsPlayer = Or<(
    With<Pity>,
    (
        Or<(HasState, With<LootFacts>, With<LootId>, With<NoPity>)>,
        Without<LootTable>,
    ),
)>;

/// Finds and copies the changed players. It is a schedule because the game can add components.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct UpdateCache;

#[derive(Resource, Default)]
pub(crate) struct PlayerCache {
    pub(crate) world_facts: LootFacts,
    actors: EntityHashMap<Actor>,
    /// The entities that match `IsPlayer` and are not disabled.
    players: EntityHashSet,
    /// The other entities that `Loot` was asked about. No query finds them, so each update copies
    /// them again.
    requested: Mutex<EntityHashSet>,
    changed: EntityHashSet,
}

impl PlayerCache {
    /// An unknown entity gives `None`, and is known after the next update.
    pub(crate) fn actor(&self, entity: Entity) -> Option<&Actor> {
        let actor = self.actors.get(&entity);
        if actor.is_none() {
            self.requested().insert(entity);
        }
        actor
    }

    pub(super) fn actor_mut(&mut self, entity: Entity) -> Option<&mut Actor> {
        self.actors.get_mut(&entity)
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = Entity> {
        self.players.iter().copied()
    }

    fn requested(&self) -> MutexGuard<'_, EntityHashSet> {
        lock(&self.requested)
    }
}

pub(super) fn setup(app: &mut App) {
    app.add_resource::<PlayerCache>()
        .add_systems(UpdateCache, copy_changed)
        .edit_schedule(UpdateCache, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    // These decide whether an entity is a player.
    lifecycle::on_insert::<LootTable>(app, mark_if_cached);
    lifecycle::on_remove::<LootTable>(app, mark_if_it_has_loot_components);
    lifecycle::on_insert::<Disabled>(app, mark_if_cached);
    lifecycle::on_remove::<Disabled>(app, mark_if_it_has_loot_components);
}

/// Copies a player again whenever its `C` is inserted, changed or removed.
pub(crate) fn track_component<C: Component>(app: &mut App) {
    let world = app.world_mut();
    let id = world.register_component::<C>();
    let mut reader = get_or_add::<FactReader>(world);
    if reader.component_ids.contains(&id) {
        return;
    }
    reader.component_ids.push(id);
    lifecycle::on_despawn::<C>(app, despawned::remember);
    lifecycle::on_remove::<C>(app, mark_if_cached);
    if C::Mutability::MUTABLE {
        app.add_systems(
            UpdateCache,
            mark_changed::<C>.before(copy_changed).ambiguous_with_all(),
        );
    } else {
        // Every change of an immutable component is an insert.
        lifecycle::on_insert::<C>(app, mark_if_it_has_loot_components);
        let world = app.world_mut();
        let mut query = world.query_filtered::<Entity, (With<C>, Allow<Disabled>)>();
        let existing: Vec<_> = query.iter(world).collect();
        get_or_add::<PlayerCache>(world).changed.extend(existing);
    }
}

/// Updates the cache with every change since the last update.
pub(crate) fn update_cache(world: &mut World) {
    world.run_schedule(UpdateCache);
}

/// Updates only these entities, at a cost that does not depend on the number of players.
pub(crate) fn update_cached_entities(world: &mut World, entities: impl Iterator<Item = Entity>) {
    for entity in entities {
        let actor = read_actor(world, entity);
        let mut cache = world.resource_mut::<PlayerCache>();
        if let (Some(cached), Some(actor)) = (cache.actors.get_mut(&entity), actor) {
            *cached = actor;
        }
    }
}

/// Bevy has no hook for a mutation, so this compares one change tick for each player. Comparing a
/// whole chunk at once is several times faster than a `Changed` filter.
fn mark_changed<C: Component>(
    players: Query<(Entity, Ref<C>, Has<Disabled>), IsPlayer>,
    ticks: SystemChangeTick,
    mut cache: ResMut<PlayerCache>,
) {
    const CHUNK_SIZE: usize = 256;
    let Ok(tables) = players.contiguous_iter() else {
        // `C` is stored in a sparse set.
        let changed = players
            .iter()
            .filter(|(_, component, _)| component.is_changed());
        cache.changed.extend(changed.map(|(entity, ..)| entity));
        return;
    };
    let is_new = |tick: &Tick| tick.is_newer_than(ticks.last_run(), ticks.this_run());
    for (entities, components, _) in tables {
        let tick_chunks = components.changed_ticks_slice().chunks(CHUNK_SIZE);
        for (entities, ticks) in entities.chunks(CHUNK_SIZE).zip(tick_chunks) {
            // Unlike `any`, this has no early exit, so the compiler can vectorize it.
            if ticks.iter().fold(false, |any, tick| any | is_new(tick)) {
                let changed = entities.iter().zip(ticks).filter(|(_, tick)| is_new(tick));
                cache.changed.extend(changed.map(|(entity, _)| *entity));
            }
        }
    }
}

fn mark_if_cached(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut cache) = world.get_resource_mut::<PlayerCache>()
        && cache.actors.contains_key(&entity)
    {
        cache.changed.insert(entity);
    }
}

fn mark_if_it_has_loot_components(world: &mut DeferredWorld, entity: Entity) {
    if let Some(reader) = world.get_resource::<FactReader>()
        && reader.has_loot_components(world.entity(entity))
        && let Some(mut cache) = world.get_resource_mut::<PlayerCache>()
    {
        cache.changed.insert(entity);
    }
}

fn copy_changed(world: &mut World, players: &mut QueryState<Has<Disabled>, IsPlayer>) {
    let mut cache = std::mem::take(&mut *world.resource_mut::<PlayerCache>());
    cache.world_facts = world.resource::<FactReader>().world_facts(world);
    let mut requested = std::mem::take(&mut *cache.requested());
    cache.changed.extend(requested.iter());
    for entity in cache.changed.drain() {
        // `None` if it is not a player.
        let is_disabled = players.get(world, entity).ok();
        let is_wanted = is_disabled.is_some() || requested.contains(&entity);
        let actor = if is_wanted || cache.actors.contains_key(&entity) {
            read_actor(world, entity)
        } else {
            None
        };
        cache.players.remove(&entity);
        requested.remove(&entity);
        let Some(actor) = actor else {
            cache.actors.remove(&entity);
            continue;
        };
        cache.actors.insert(entity, actor);
        if is_disabled == Some(false) {
            cache.players.insert(entity);
        } else if is_disabled.is_none() {
            requested.insert(entity);
        }
    }
    *cache.requested() = requested;
    *world.resource_mut::<PlayerCache>() = cache;
}

fn read_actor(world: &World, entity: Entity) -> Option<Actor> {
    let entity = world.get_entity(entity).ok()?;
    let facts = world.resource::<FactReader>().entity_facts(entity);
    let id = entity.get().cloned();
    let mut state = state_of_entity(world, entity);
    state.pity = (!entity.contains::<NoPity>()).then(|| state.pity.unwrap_or_default());
    Some(Actor::new(id, facts).with_state(state))
}
