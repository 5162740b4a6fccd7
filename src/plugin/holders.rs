//! Who holds which counters: an entity, or the plugin while the entity is away.

use std::collections::BTreeMap;

use bevy::{
    ecs::{component::Mutable, entity::EntityHashMap, world::DeferredWorld},
    prelude::*,
};

use super::{LootTable, lifecycle, queue::Queue};
use crate::{
    Actor, LootId, Pity,
    collections::HashMap,
    state::{ForcedDrops, OwnedItems},
};

pub(super) type HasState = Or<(With<Pity>, With<OwnedItems>, With<ForcedDrops>)>;

#[derive(Resource, Default)]
pub(super) struct Holders {
    /// The entities with each id, by their turn of arrival. The latest holds the state.
    by_id: HashMap<LootId, BTreeMap<u64, Entity>>,
    turns: EntityHashMap<u64>,
    arrivals: u64,
    /// The state of entities without an id that were despawned while deaths waited. It ends with the queue.
    pub(super) departed: EntityHashMap<Actor>,
    /// State whose entity is gone, or has not come yet. The key `None` is the one player without an id.
    pub(super) parked: BTreeMap<Option<LootId>, Actor>,
}

fn holdings(entity: EntityRef<'_>) -> Actor {
    Actor {
        id: entity.get::<LootId>().cloned(),
        pity: entity.get::<Pity>().cloned(),
        owned: entity.get::<OwnedItems>().cloned(),
        forced: entity.get::<ForcedDrops>().cloned().unwrap_or_default(),
        ..default()
    }
}

/// An actor's lasting state, if it has any.
pub(super) fn state_of(entity: EntityRef<'_>) -> Option<Actor> {
    Some(holdings(entity)).filter(|actor| !is_fresh(actor))
}

fn is_fresh(actor: &Actor) -> bool {
    let has_progress = actor
        .pity
        .as_ref()
        .is_some_and(|pity| pity.iter().next().is_some());
    !has_progress
        && actor
            .owned
            .as_ref()
            .is_none_or(|owned| owned.iter().next().is_none())
        && actor.forced.is_empty()
}

impl Holders {
    pub(super) fn of(&self, id: &LootId) -> Option<Entity> {
        self.by_id.get(id)?.values().next_back().copied()
    }

    /// The holder of each id.
    pub(super) fn named(&self) -> impl Iterator<Item = Entity> {
        self.by_id.keys().filter_map(|id| self.of(id))
    }

    /// Parks an actor. Counters that wait for it stay if it has no `Pity`.
    pub(super) fn keep(&mut self, mut actor: Actor) {
        actor.pity = actor
            .pity
            .or_else(|| self.parked.get(&actor.id)?.pity.clone());
        self.park(actor);
    }

    pub(super) fn park(&mut self, actor: Actor) {
        if is_fresh(&actor) {
            self.parked.remove(&actor.id);
        } else {
            self.parked.insert(
                actor.id.clone(),
                Actor {
                    facts: default(),
                    ..actor
                },
            );
        }
    }
}

pub(super) fn observe(app: &mut App) {
    fn observe_state<C: Component>(app: &mut App) {
        lifecycle::on_insert::<C>(app, offer_parked_state);
        lifecycle::on_despawn::<C>(app, depart);
    }
    observe_state::<Pity>(app);
    observe_state::<OwnedItems>(app);
    observe_state::<ForcedDrops>(app);
    lifecycle::on_insert::<LootId>(app, take_id);
    lifecycle::on_discard::<LootId>(app, give_up_id);
}

/// The state follows the id, so a respawn may come before the old entity goes.
fn take_id(world: &mut DeferredWorld, entity: Entity) {
    let (Some(id), Some(holders)) = (
        world.get::<LootId>(entity).cloned(),
        world.get_resource::<Holders>(),
    ) else {
        return;
    };
    let inherited = holders
        .of(&id)
        .and_then(|earlier| world.get_entity(earlier).ok())
        .map(holdings);
    let holders = world.resource_mut::<Holders>().into_inner();
    inherited.into_iter().for_each(|state| holders.keep(state));
    holders.arrivals += 1;
    holders.turns.insert(entity, holders.arrivals);
    holders
        .by_id
        .entry(id)
        .or_default()
        .insert(holders.arrivals, entity);
    offer_parked_state(world, entity);
}

fn give_up_id(world: &mut DeferredWorld, entity: Entity) {
    let Ok(state) = world.get_entity(entity).map(holdings) else {
        return;
    };
    let Some(holders) = world.get_resource_mut::<Holders>().map(Mut::into_inner) else {
        return;
    };
    let (Some(id), Some(turn)) = (&state.id, holders.turns.remove(&entity)) else {
        return;
    };
    let Some(sharing) = holders.by_id.get_mut(id) else {
        return;
    };
    sharing.remove(&turn);
    if sharing.is_empty() {
        holders.by_id.remove(id);
        holders.keep(state);
    }
}

fn depart(world: &mut DeferredWorld, id: Entity) {
    if world
        .get_resource::<Queue>()
        .is_some_and(|queue| !queue.waiting.is_empty())
        && let Some(state) = world
            .get_entity(id)
            .ok()
            .map(holdings)
            .filter(|state| state.id.is_none())
    {
        world.resource_mut::<Holders>().departed.insert(id, state);
    }
}

fn offer_parked_state(world: &mut DeferredWorld, entity: Entity) {
    if world
        .get_resource::<Holders>()
        .is_some_and(|holders| !holders.parked.is_empty())
    {
        world
            .commands()
            .queue(move |world: &mut World| claim(world, entity));
    }
}

/// The players that have loot state and no id. A save has room for one.
pub(super) fn unnamed_players(world: &mut World) -> Vec<Entity> {
    world
        .query_filtered::<Entity, (HasState, Without<LootId>, Without<LootTable>)>()
        .iter(world)
        .collect()
}

/// Hands an entity the state that was kept for it. Progress that the game gave it itself is left alone.
pub(super) fn claim(world: &mut World, entity: Entity) {
    let Ok(id) = world
        .get_entity(entity)
        .map(|entity| entity.get::<LootId>().cloned())
    else {
        return;
    };
    if !world.resource::<Holders>().parked.contains_key(&id)
        || (id.is_none() && unnamed_players(world) != [entity])
    {
        return;
    }
    let Some(mut kept) = world.resource_mut::<Holders>().parked.remove(&id) else {
        return;
    };
    let mut entity = world.entity_mut(entity);
    // Without `Pity` the entity plays without it, and its counters wait.
    if let Some(mut pity) = entity.get_mut::<Pity>()
        && let Some(kept) = kept.pity.take().filter(|_| *pity == Pity::default())
    {
        *pity = kept;
    }
    if let Some(owned) = kept.owned.take() {
        fill(&mut entity, owned);
    }
    if !kept.forced.is_empty() {
        fill(&mut entity, std::mem::take(&mut kept.forced));
    }
    world.resource_mut::<Holders>().park(kept);
}

fn fill<C: Component<Mutability = Mutable> + Default + PartialEq>(
    entity: &mut EntityWorldMut<'_>,
    kept: C,
) {
    if entity.get::<C>().is_none_or(|own| *own == C::default()) {
        entity.insert(kept);
    }
}

pub(super) fn reset(world: &mut World, entity: Entity) {
    fn clear<C: Component<Mutability = Mutable> + Default>(world: &mut World, entity: Entity) {
        if let Some(mut component) = world.get_mut::<C>(entity) {
            *component = C::default();
        }
    }
    clear::<Pity>(world, entity);
    clear::<OwnedItems>(world, entity);
    clear::<ForcedDrops>(world, entity);
}
