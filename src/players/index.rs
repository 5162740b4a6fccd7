//! Finds the entities that have an id.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_loot_core::internal::{ColdSort, HashMap, IndexMap};
use smallvec::SmallVec;

use crate::{LootId, run::StateKey};

/// Ranks the entities that got their first state from a roll, such as traps, after the players.
pub(super) const ATTACHED: u64 = 1 << 63;

/// Finds the entities of an id, and remembers those that may have state to receive.
#[derive(Resource, Default)]
pub(crate) struct IdIndex {
    /// The owner is the last.
    pub(super) by_id: HashMap<LootId, SmallVec<[Entity; 1]>>,
    pub(super) by_entity: EntityHashMap<LootId>,
    /// The entities to settle, each with whether a roll has asked for its `Pity`.
    pub(super) arrivals: IndexMap<Entity, bool>,
    /// The order in which entities without an id got their state. A save knows them by it.
    pub(super) ranks: EntityHashMap<u64>,
    last_rank: u64,
}

impl IdIndex {
    #[inline]
    pub(crate) fn owner(&self, id: &LootId) -> Option<Entity> {
        self.by_id.get(id)?.last().copied()
    }

    /// Every id that an entity has.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &LootId> {
        self.by_id.keys()
    }

    /// Every entity with an id. It is sorted, so that no order of inserts depends on a hash map.
    pub(crate) fn entities(&self) -> Vec<Entity> {
        let mut entities: Vec<_> = self.by_entity.keys().copied().collect();
        entities.cold_sort();
        entities
    }

    pub(super) fn former_owners(&self) -> impl Iterator<Item = Entity> {
        let lists = self.by_id.values();
        lists.flat_map(|entities| entities.iter().rev().skip(1).copied())
    }

    #[inline]
    pub(crate) fn key(&self, entity: Entity) -> StateKey {
        StateKey::of(entity, self.by_entity.get(&entity))
    }

    pub(super) fn rank(&self, entity: Entity) -> u64 {
        self.ranks.get(&entity).copied().unwrap_or(0)
    }

    /// Whether an entity without an id has state only because it made a kill.
    pub(crate) fn is_attached(&self, entity: Entity) -> bool {
        self.rank(entity) >= ATTACHED
    }

    pub(super) fn add_rank(&mut self, entity: Entity, class: u64) {
        if !self.by_entity.contains_key(&entity) {
            self.last_rank += 1;
            self.ranks.entry(entity).or_insert(class | self.last_rank);
        }
    }

    pub(super) fn mark_arrived(&mut self, entity: Entity) {
        self.arrivals.entry(entity).or_default();
    }

    #[inline]
    pub(crate) fn has_arrivals(&self) -> bool {
        !self.arrivals.is_empty()
    }
}
