//! Takes down a death at the moment that it happens.

use bevy::{
    ecs::{component::ComponentId, world::DeferredWorld},
    prelude::*,
};
use smallvec::SmallVec;

use super::{
    LootTable, Slain, TableRef, WorldFacts, clock,
    parts::Parts,
    queue::{Participant, Queue, Waiting, Wanted},
};
use crate::{
    Actor, FactValue, LootFacts, Symbol,
    state::{Occasion, OwnedItems},
};

type EntityFact = Box<dyn Fn(EntityRef<'_>) -> Option<FactValue> + Send + Sync>;
type WorldFact = Box<dyn Fn(&World) -> Option<FactValue> + Send + Sync>;

/// Reads players, sources and the world, with the facts that a game supplies from its own types.
#[derive(Resource)]
pub(super) struct Capture {
    pub(super) parts: Parts,
    pub(super) entity_facts: Vec<(Symbol, EntityFact)>,
    pub(super) world_facts: Vec<(Symbol, WorldFact)>,
    /// Every component that can make an actor differ from the default.
    pub(super) watched: Vec<ComponentId>,
}

impl FromWorld for Capture {
    fn from_world(world: &mut World) -> Self {
        let parts = Parts::new(world);
        Self {
            parts,
            entity_facts: Vec::new(),
            world_facts: Vec::new(),
            watched: parts.of_actors().into(),
        }
    }
}

/// Guards against a game's own cycles of owners or parents.
const LONGEST_CHAIN: usize = 256;

impl Capture {
    pub(super) fn facts_of(&self, world: &World) -> LootFacts {
        let set = world.get_resource::<WorldFacts>().map(|facts| &facts.0);
        with_provided(
            set,
            self.world_facts
                .iter()
                .map(|(name, read)| (name, read(world))),
        )
    }

    /// An entity's id, facts, pity and forced drops. What it owns is large, and is read only when it is needed.
    pub(super) fn actor(&self, entity: EntityRef<'_>) -> Actor {
        let Parts {
            id,
            facts,
            pity,
            owned,
            forced,
            ..
        } = self.parts;
        Actor {
            id: id.of(entity).cloned(),
            facts: with_provided(
                facts.of(entity),
                self.entity_facts
                    .iter()
                    .map(|(name, read)| (name, read(entity))),
            ),
            pity: pity.of(entity).cloned(),
            owned: owned.is_on(entity).then(OwnedItems::default),
            forced: forced.of(entity).cloned().unwrap_or_default(),
        }
    }

    #[inline]
    fn participant(&self, id: Entity, entity: Option<EntityRef<'_>>) -> Participant {
        let telling = entity.filter(|entity| {
            self.watched
                .iter()
                .any(|component| entity.contains_id(*component))
        });
        Participant {
            entity: Some(id),
            actor: telling.map(|entity| Box::new(self.actor(entity))),
        }
    }

    #[inline]
    fn player_behind(&self, world: &World, mut id: Entity) -> Participant {
        for _ in 0..LONGEST_CHAIN {
            let entity = world.get_entity(id).ok();
            match entity.and_then(|entity| self.parts.owner.of(entity)) {
                Some(owner) => id = owner.0,
                None => return self.participant(id, entity),
            }
        }
        self.participant(id, world.get_entity(id).ok())
    }

    /// `GlobalTransform` lags a frame, and is zero on the frame of a spawn.
    #[inline]
    fn position(&self, world: &World, entity: EntityRef<'_>) -> Vec3 {
        let Some(own) = entity.get::<Transform>() else {
            return entity
                .get::<GlobalTransform>()
                .map_or(Vec3::ZERO, GlobalTransform::translation);
        };
        let parent = |entity: &EntityRef<'_>| {
            world
                .get_entity(self.parts.parent.of(*entity)?.parent())
                .ok()
        };
        let ancestors = std::iter::successors(parent(&entity), parent).take(LONGEST_CHAIN);
        ancestors
            .map_while(|ancestor| ancestor.get::<Transform>())
            .fold(own.translation, |point, parent| {
                parent.transform_point(point)
            })
    }

    #[inline]
    pub(super) fn waiting(
        &self,
        world: &World,
        table: Wanted,
        occasion: Occasion,
        source: Option<Entity>,
        participants: impl Iterator<Item = Entity>,
    ) -> Waiting {
        let mut players: SmallVec<[Participant; 1]> = SmallVec::new();
        for player in participants.map(|entity| self.player_behind(world, entity)) {
            if players
                .iter()
                .all(|earlier| earlier.entity != player.entity)
            {
                players.push(player);
            }
        }
        let place = source
            .or_else(|| players.first()?.entity)
            .and_then(|entity| world.get_entity(entity).ok());
        Waiting {
            table,
            occasion,
            world: self.facts_of(world),
            clock: clock::now(world),
            position: place.map_or(Vec3::ZERO, |entity| self.position(world, entity)),
            source: source
                .map(|source| self.participant(source, place))
                .unwrap_or_default(),
            players,
        }
    }
}

/// A fact that is set outright wins over one that is provided.
#[inline]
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

#[inline]
pub(super) fn death(world: &mut DeferredWorld, entity: Entity, table: TableRef, slain: &Slain) {
    let Some(capture) = world.get_resource::<Capture>() else {
        return;
    };
    let death = capture.waiting(
        world,
        Wanted::Table(table),
        Occasion::Death,
        Some(entity),
        slain.participants(),
    );
    if let Some(mut queue) = world.get_resource_mut::<Queue>() {
        queue.waiting.push_back(death);
    }
}

#[inline]
pub(super) fn table_of(world: &World, entity: Entity) -> Option<TableRef> {
    world.get::<LootTable>(entity).map(TableRef::from)
}
