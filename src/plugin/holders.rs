//! Who holds which counters: an entity, or the plugin while the entity is away.

use std::collections::BTreeMap;

use bevy::{ecs::component::Mutable, prelude::*};

use super::LootTable;
use crate::{
    Actor, LootId, Pity,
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
pub(super) fn check_out(
    world: &mut World,
    captured: Option<Entity>,
    actor: &mut Actor,
    needs_owned: bool,
) -> Option<Entity> {
    let successor = || world.resource::<Holders>().by_id.get(actor.id.as_ref()?).copied();
    let holder = captured.filter(|entity| world.get_entity(*entity).is_ok()).or_else(successor);
    if let Some(entity) = holder.and_then(|holder| world.get_entity(holder).ok()) {
        actor.pity = entity.get::<Pity>().cloned();
        actor.forced = entity.get::<ForcedDrops>().cloned().unwrap_or_default();
        actor.owned = entity.get::<OwnedItems>().filter(|_| needs_owned).cloned();
    } else if actor.id.is_some() {
        let kept = world.resource::<Holders>().parked.get(&actor.id).cloned().unwrap_or_default();
        actor.pity = actor.pity.take().map(|_| kept.pity.unwrap_or_default());
        (actor.owned, actor.forced) = (kept.owned.or(needs_owned.then(OwnedItems::default)), kept.forced);
    }
    holder
}

/// Writes back the counters and forced drops that a roll moved.
pub(super) fn check_in(world: &mut World, holder: Option<Entity>, actor: &Actor) {
    fn update<C: Component<Mutability = Mutable> + Clone + PartialEq>(
        entity: &mut EntityWorldMut<'_>,
        value: Option<&C>,
    ) {
        if let Some((mut own, value)) = entity.get_mut::<C>().zip(value).filter(|(own, value)| **own != **value) {
            own.clone_from(value);
        }
    }
    match holder.and_then(|holder| world.get_entity_mut(holder).ok()) {
        Some(mut entity) => {
            update(&mut entity, actor.pity.as_ref());
            update(&mut entity, Some(&actor.forced));
        }
        None if actor.id.is_some() => {
            let mut holders = world.resource_mut::<Holders>();
            let waiting_pity = holders.parked.get(&actor.id).and_then(|kept| kept.pity.clone());
            holders.park(Actor { pity: actor.pity.clone().or(waiting_pity), ..actor.clone() });
        }
        None => {}
    }
}
