//! Who holds which counters: an entity, or the plugin while the entity is away.

use std::collections::BTreeMap;

use bevy::{ecs::component::Mutable, prelude::*};

use super::{LootTable, parts::Parts};
use crate::{
    Actor, ItemId, LootId, Pity,
    collections::HashMap,
    state::{ForcedDrops, OwnedItems},
};

pub(super) type HasState = Or<(With<Pity>, With<OwnedItems>, With<ForcedDrops>)>;

#[derive(Resource, Default)]
pub(super) struct Holders {
    /// Of several entities with one id, the latest.
    pub(super) by_id: HashMap<LootId, Entity>,
    /// State whose entity is gone, or has not come yet. The key `None` is the one player without an id.
    pub(super) parked: BTreeMap<Option<LootId>, Actor>,
}

/// An actor's lasting state, if it has any.
pub(super) fn state_of(entity: EntityRef<'_>) -> Option<Actor> {
    let actor = Actor {
        id: entity.get::<LootId>().cloned(),
        pity: entity.get::<Pity>().cloned(),
        owned: entity.get::<OwnedItems>().cloned(),
        forced: entity.get::<ForcedDrops>().cloned().unwrap_or_default(),
        ..default()
    };
    (!is_fresh(&actor)).then_some(actor)
}

fn is_fresh(actor: &Actor) -> bool {
    let has_progress = actor.pity.as_ref().is_some_and(|pity| pity.iter().next().is_some());
    !has_progress && actor.owned.as_ref().is_none_or(|owned| owned.iter().next().is_none()) && actor.forced.is_empty()
}

impl Holders {
    pub(super) fn park(&mut self, actor: Actor) {
        if is_fresh(&actor) {
            self.parked.remove(&actor.id);
        } else {
            self.parked.insert(actor.id.clone(), Actor { facts: default(), ..actor });
        }
    }
}

/// The players that have loot state and no id. A save has room for one.
pub(super) fn unnamed_players(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, (HasState, Without<LootId>, Without<LootTable>)>().iter(world).collect()
}

/// Hands an entity the state that was kept for it. Progress that the game gave it itself is left alone.
pub(super) fn claim(world: &mut World, entity: Entity) {
    let Ok(id) = world.get_entity(entity).map(|entity| entity.get::<LootId>().cloned()) else { return };
    if !world.resource::<Holders>().parked.contains_key(&id) || (id.is_none() && unnamed_players(world) != [entity]) {
        return;
    }
    let Some(mut kept) = world.resource_mut::<Holders>().parked.remove(&id) else { return };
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

fn fill<C: Component<Mutability = Mutable> + Default + PartialEq>(entity: &mut EntityWorldMut<'_>, kept: C) {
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

/// Brings a captured actor's state up to date, since earlier rolls may have moved it. Gives the entity that holds it now.
#[inline]
pub(super) fn check_out(
    world: &World,
    parts: &Parts,
    captured: Option<Entity>,
    actor: &mut Actor,
    needs_owned: bool,
) -> Option<Entity> {
    let successor = || actor.id.as_ref().and_then(|id| world.resource::<Holders>().by_id.get(id).copied());
    let alive = |entity| world.get_entity(entity).ok();
    let holder = captured.and_then(alive).or_else(|| successor().and_then(alive));
    if let Some(entity) = holder {
        follow(&mut actor.pity, parts.pity.of(entity));
        follow(&mut actor.owned, needs_owned.then(|| parts.owned.of(entity)).flatten());
        match parts.forced.of(entity) {
            None if actor.forced.is_empty() => {}
            forced => actor.forced = forced.cloned().unwrap_or_default(),
        }
    } else if actor.id.is_some() {
        let kept = world.resource::<Holders>().parked.get(&actor.id).cloned().unwrap_or_default();
        actor.pity = actor.pity.take().map(|_| kept.pity.unwrap_or_default());
        (actor.owned, actor.forced) = (kept.owned.or(needs_owned.then(OwnedItems::default)), kept.forced);
    }
    holder.map(|entity| entity.id())
}

#[inline]
fn follow<C: Clone>(copy: &mut Option<C>, original: Option<&C>) {
    if copy.is_some() || original.is_some() {
        *copy = original.cloned();
    }
}

/// Writes back the counters and forced drops that a roll moved.
#[inline]
pub(super) fn check_in(world: &mut World, parts: &Parts, holder: Option<Entity>, actor: &Actor) {
    fn update<C: Component<Mutability = Mutable> + Clone + PartialEq>(world: &mut World, entity: Entity, value: &C) {
        if let Some(mut own) = world.get_mut::<C>(entity).filter(|own| **own != *value) {
            own.clone_from(value);
        }
    }
    match holder.and_then(|holder| world.get_entity(holder).ok()) {
        Some(entity) => {
            let (entity, has_forced) = (entity.id(), parts.forced.is_on(entity));
            if let Some(pity) = &actor.pity {
                update(world, entity, pity);
            }
            if has_forced {
                update(world, entity, &actor.forced);
            }
        }
        None if actor.id.is_some() => {
            let mut holders = world.resource_mut::<Holders>();
            let waiting_pity = holders.parked.get(&actor.id).and_then(|kept| kept.pity.clone());
            holders.park(Actor { pity: actor.pity.clone().or(waiting_pity), ..actor.clone() });
        }
        None => {}
    }
}

/// Adds drops to what a player owns. With `starts_record`, a player who has no such record gets one.
#[inline]
pub(super) fn note_owned(
    world: &mut World,
    parts: &Parts,
    holder: Option<Entity>,
    actor: &Actor,
    items: impl Iterator<Item = ItemId>,
    starts_record: bool,
) {
    match holder.and_then(|holder| world.get_entity(holder).ok()) {
        Some(entity) if parts.owned.is_on(entity) => {
            let Some(mut owned) = world.get_mut::<OwnedItems>(entity.id()) else { return };
            for item in items {
                // Only a new item marks the component as changed.
                if !owned.contains(item) {
                    owned.insert(item);
                }
            }
        }
        Some(entity) if starts_record => {
            let (entity, owned) = (entity.id(), OwnedItems::from_iter(items));
            if owned != OwnedItems::default() {
                world.entity_mut(entity).insert(owned);
            }
        }
        None if actor.id.is_some() && actor.owned.is_some() => {
            let mut holders = world.resource_mut::<Holders>();
            let mut kept = holders.parked.get(&actor.id).unwrap_or(actor).clone();
            kept.owned.get_or_insert_default().extend(items);
            holders.park(kept);
        }
        _ => {}
    }
}
