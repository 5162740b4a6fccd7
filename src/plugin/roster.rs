//! A copy of what [`Loot`](super::Loot) needs to know of the players, so that it borrows no component.

use std::sync::{Mutex, PoisonError};

use bevy::{
    ecs::{archetype::ArchetypeId, change_detection::Tick, entity::EntityHashMap},
    prelude::*,
};

use super::{LootTable, capture::Capture};
use crate::{
    Actor, LootFacts, LootId, Pity,
    state::{ForcedDrops, OwnedItems},
};

/// Monsters are left out, however many there are, unless they keep pity or are asked about.
type IsPlayer = Or<(
    With<Pity>,
    (
        Or<(
            With<LootFacts>,
            With<LootId>,
            With<OwnedItems>,
            With<ForcedDrops>,
        )>,
        Without<LootTable>,
    ),
)>;

#[derive(Resource)]
pub(super) struct Roster {
    pub(super) world: LootFacts,
    members: EntityHashMap<Option<Member>>,
    asked_about: Mutex<Vec<Entity>>,
    players: Vec<Entity>,
    query: Option<QueryState<Entity, IsPlayer>>,
    refreshed: Tick,
}

struct Member {
    actor: Actor,
    /// A removal leaves no change tick, but moves the entity.
    archetype: ArchetypeId,
}

impl Default for Roster {
    fn default() -> Self {
        Self {
            world: default(),
            members: default(),
            asked_about: default(),
            players: Vec::new(),
            query: None,
            refreshed: Tick::new(0),
        }
    }
}

impl Roster {
    /// An entity that is not known is taken as having nothing, and is known from the next refresh.
    pub(super) fn actor(&self, entity: Entity) -> Actor {
        let known = self.members.get(&entity).and_then(Option::as_ref);
        known.map(|member| member.actor.clone()).unwrap_or_else(|| {
            self.asked_about
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(entity);
            Actor::default()
        })
    }

    pub(super) fn players(&self) -> impl Iterator<Item = Entity> {
        self.players.iter().copied()
    }
}

pub(super) fn refresh(world: &mut World) {
    let mut roster = std::mem::take(&mut *world.resource_mut::<Roster>());
    let asked_about = std::mem::take(
        roster
            .asked_about
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner),
    );
    roster.players.clear();
    roster.players.extend(
        roster
            .query
            .get_or_insert_with(|| world.query_filtered())
            .iter(world),
    );
    for entity in roster.players.iter().copied().chain(asked_about) {
        roster.members.entry(entity).or_default();
    }

    let (since, now) = (roster.refreshed, world.increment_change_tick());
    let capture = world.resource::<Capture>();
    roster.members.retain(|&id, member| {
        let Ok(entity) = world.get_entity(id) else {
            return false;
        };
        let archetype = entity.archetype().id();
        let is_changed = |component| {
            entity
                .get_change_ticks_by_id(component)
                .is_some_and(|ticks| ticks.is_changed(since, now))
        };
        if member
            .as_ref()
            .is_none_or(|member| member.archetype != archetype)
            || capture.watched.iter().copied().any(is_changed)
        {
            *member = Some(Member {
                actor: Actor {
                    owned: entity.get().cloned(),
                    ..capture.actor(entity)
                },
                archetype,
            });
        }
        true
    });
    (roster.world, roster.refreshed) = (capture.facts_of(world), now);
    *world.resource_mut::<Roster>() = roster;
}
