//! Takes down a death at the moment that it happens.

use bevy::{
    ecs::{component::ComponentId, world::DeferredWorld},
    prelude::*,
};
use smallvec::SmallVec;

use super::{
    LootOwner, LootTable, Slain, TableRef, WorldFacts, clock,
    queue::{Queue, Waiting, Wanted},
};
use crate::{
    Actor, Encounter, FactValue, LootFacts, LootId, Pity, Symbol,
    state::{ForcedDrops, Occasion, OwnedItems},
};

type EntityFact = Box<dyn Fn(EntityRef<'_>) -> Option<FactValue> + Send + Sync>;
type WorldFact = Box<dyn Fn(&World) -> Option<FactValue> + Send + Sync>;

/// The facts that a game reads from its own components and resources.
#[derive(Resource, Default)]
pub(super) struct FactProviders {
    pub(super) of_entities: Vec<(Symbol, EntityFact)>,
    pub(super) of_world: Vec<(Symbol, WorldFact)>,
    pub(super) components: Vec<ComponentId>,
}

/// A fact that is set outright wins over one that is provided.
fn with_provided<'a>(
    set: Option<&LootFacts>,
    provided: impl Iterator<Item = (&'a Symbol, Option<FactValue>)>,
) -> LootFacts {
    let mut facts = set.cloned().unwrap_or_default();
    for (name, value) in provided {
        if let Some(value) = value.filter(|_| set.is_none_or(|set| set.get(*name).is_none())) {
            facts.set(*name, value);
        }
    }
    facts
}

pub(super) fn world_facts(world: &World) -> LootFacts {
    let providers = world.get_resource::<FactProviders>().into_iter().flat_map(|providers| &providers.of_world);
    with_provided(
        world.get_resource::<WorldFacts>().map(|facts| &facts.0),
        providers.map(|(name, read)| (name, read(world))),
    )
}

/// An entity's id, facts, pity and forced drops. What it owns is large, and is read only when it is needed.
pub(super) fn actor(world: &World, entity: Entity) -> Actor {
    let Ok(entity) = world.get_entity(entity) else { return Actor::default() };
    let providers = world.get_resource::<FactProviders>().into_iter().flat_map(|providers| &providers.of_entities);
    Actor {
        id: entity.get::<LootId>().cloned(),
        facts: with_provided(entity.get(), providers.map(|(name, read)| (name, read(entity)))),
        pity: entity.get::<Pity>().cloned(),
        owned: entity.contains::<OwnedItems>().then(OwnedItems::default),
        forced: entity.get::<ForcedDrops>().cloned().unwrap_or_default(),
    }
}

/// Guards against a game's own cycles of owners or parents.
const LONGEST_CHAIN: usize = 256;

fn player_behind(world: &World, entity: Entity) -> Entity {
    let owners = std::iter::successors(Some(entity), |entity| world.get::<LootOwner>(*entity).map(|owner| owner.0));
    owners.take(LONGEST_CHAIN).last().unwrap_or(entity)
}

/// `GlobalTransform` lags a frame, and is zero on the frame of a spawn.
fn position(world: &World, entity: Entity) -> Vec3 {
    let Some(own) = world.get::<Transform>(entity) else {
        return world.get::<GlobalTransform>(entity).map_or(Vec3::ZERO, GlobalTransform::translation);
    };
    let parent = |entity: &Entity| world.get::<ChildOf>(*entity).map(ChildOf::parent);
    let ancestors = std::iter::successors(parent(&entity), parent).take(LONGEST_CHAIN);
    ancestors
        .map_while(|ancestor| world.get::<Transform>(ancestor))
        .fold(own.translation, |point, parent| parent.transform_point(point))
}

pub(super) fn waiting(
    world: &World,
    table: Wanted,
    occasion: Occasion,
    source: Option<Entity>,
    participants: impl Iterator<Item = Entity>,
) -> Waiting {
    let mut players: SmallVec<[Option<Entity>; 1]> = SmallVec::new();
    for player in participants.map(|entity| Some(player_behind(world, entity))) {
        if !players.contains(&player) {
            players.push(player);
        }
    }
    let encounter = Encounter {
        occasion,
        world: world_facts(world),
        source: source.map(|source| actor(world, source)).unwrap_or_default(),
        players: players.iter().flatten().map(|player| actor(world, *player)).collect(),
    };
    Waiting {
        table,
        encounter,
        clock: clock::now(world),
        position: source.or(players.first().copied().flatten()).map_or(Vec3::ZERO, |entity| position(world, entity)),
        source,
        players,
    }
}

pub(super) fn death(world: &mut DeferredWorld, entity: Entity, slain: &Slain) {
    let Some(table) = world.get::<LootTable>(entity).map(TableRef::from) else { return };
    let death = waiting(world, Wanted::Table(table), Occasion::Death, Some(entity), slain.participants());
    if let Some(mut queue) = world.get_resource_mut::<Queue>() {
        queue.waiting.push_back(death);
    }
}
