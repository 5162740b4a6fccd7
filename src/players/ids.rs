//! Hands state over between the [`LootRun`] and entities, and between entities with the same id.
//!
//! Each [`LootId`] has at most one owner: the living entity whose components hold that id's state.
//! When the last entity with an id is despawned, its state moves into the run, and the next entity
//! with that id receives it. Several entities can share an id, as a corpse and its respawn do. The
//! owner is then the one that most recently got the id or took part in a roll.
//!
//! An entity that is spawned with a bundle gets its state at once. A scene or a rollback inserts one
//! component at a time, and may replace the run after that. So after a single insert, the state is
//! handed over only in [`settle`], or when a roll needs it. By then a restored run has nothing to
//! hand over, and the abandoned run cannot reach the restored player.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_loot_core::internal::{ColdSort, LootMemoryExt, keep_edits, merge_states};

use super::{
    cache::update_cached_entities,
    components::state_of_entity,
    index::{ATTACHED, IdIndex},
    seed::sync_seed,
    state::{Players, with_players},
};
use crate::{
    LootId, LootMemory,
    run::{LootClock, LootRun, RollHandoff, StateKey},
    state::PlayerState,
    support::{lifecycle, resources::AddResource},
};

pub(super) fn setup(app: &mut App) {
    app.add_resource::<IdIndex>();
    lifecycle::on_insert_with::<LootId, Players>(app, |mut players, entity, is_in_bundle| {
        players.add_id(entity, is_in_bundle);
    });
    lifecycle::on_remove_with::<LootId, Players>(app, |mut players, entity| {
        players.remove_id(entity);
    });

    // The game may have spawned entities before it added the plugin.
    let world = app.world_mut();
    let mut with_id = world.query_filtered::<Entity, (With<LootId>, Allow<Disabled>)>();
    for entity in with_id.iter(world).collect::<Vec<_>>() {
        with_players(world, |players| players.add_id(entity, true));
    }
}

pub(super) fn observe_component<C: Component>(app: &mut App) {
    lifecycle::on_insert_with::<C, Players>(app, |mut players, entity, is_in_bundle| {
        // The observer of an id in the same bundle may run later.
        players.add_id(entity, is_in_bundle);
    });
    lifecycle::on_remove::<C>(app, |world, entity| {
        if let Some(mut index) = world.get_resource_mut::<IdIndex>() {
            index.ranks.remove(&entity);
        }
    });
}

impl Players<'_, '_> {
    /// Takes note of an entity that got an id or a state component.
    fn add_id(&mut self, entity: Entity, is_in_bundle: bool) {
        match self.ids.get(entity).ok().cloned() {
            None => self.index.add_rank(entity, 0),
            Some(id) if self.index.by_entity.get(&entity) == Some(&id) => {}
            Some(id) => {
                self.remove_id(entity);
                self.index.by_entity.insert(entity, id.clone());
                self.index.by_id.entry(id).or_default().push(entity);
            }
        }
        self.index.mark_arrived(entity);
        if is_in_bundle {
            self.hand_over(entity);
        }
    }

    fn remove_id(&mut self, entity: Entity) {
        let Some(id) = self.index.by_entity.get(&entity).cloned() else {
            return;
        };
        if self.index.arrivals.contains_key(&entity) {
            self.hand_over(entity);
        }
        let mut others = self.index.by_id[&id].iter().copied();
        match others.rfind(|other| *other != entity) {
            Some(_) if self.run.outdated.contains_key(&entity) => {}
            Some(next) => self.make_owner(&id, next),
            None => {
                debug!("keeping the state of {id:?}, which no entity has now");
                let key = StateKey::Id(id.clone());
                let state = merge_states(self.read(entity), self.run.take_kept(&key));
                self.run.keep(key, state);
            }
        }
        self.run.outdated.remove(&entity);
        self.index.by_entity.remove(&entity);
        if let Some(entities) = self.index.by_id.get_mut(&id) {
            entities.retain(|other| *other != entity);
            if entities.is_empty() {
                self.index.by_id.remove(&id);
            }
        }
    }

    /// Makes sure that an entity which takes part in a roll has the latest state of `key`.
    #[inline]
    pub(super) fn prepare_for_roll(&mut self, entity: Entity, key: &StateKey) {
        if self.index.has_arrivals() {
            let owner = key.id().and_then(|id| self.index.owner(id));
            for entity in [entity].into_iter().chain(owner) {
                if self.index.arrivals.contains_key(&entity) {
                    self.hand_over(entity);
                }
            }
        }
        if self.run.outdated.contains_key(&entity)
            && let Some(id) = key.id()
            && self.index.by_entity.get(&entity) == Some(id)
        {
            self.make_owner(id, entity);
        }
    }

    /// An entity without components that acts as a player is the next saved player without an id.
    #[inline]
    pub(crate) fn claim_unnamed_state(&mut self, entity: Entity) {
        let key = StateKey::Entity(entity);
        if self.run.awaits_unnamed_players()
            && self.index.key(entity) == key
            && !self.run.kept.contains_key(&key)
            && !self.sources.contains(entity)
            && matches!(self.states.get(entity), Ok((None, None, None, None)))
        {
            let place = StateKey::Unnamed(self.unnamed().len());
            let state = self.run.take_kept(&place);
            if state != PlayerState::default() {
                self.attach_later(entity, state, true);
            }
        }
    }

    /// Gives an entity what is due to it, as far as it has the components.
    fn hand_over(&mut self, entity: Entity) {
        let key = self.index.key(entity);
        let mut state = PlayerState::default();
        match &key {
            StateKey::Id(id) if self.run.outdated.contains_key(&entity) => {
                if let Some(entities) = self.index.by_id.get_mut(id) {
                    entities.cold_sort_by_key(|other| !self.run.outdated.contains_key(other));
                }
                return;
            }
            StateKey::Id(id) => {
                if self.run.imported.remove(id) {
                    self.reset(entity);
                }
                if !self.run.mailbox.get(&key).is_empty() {
                    self.run.mailbox.to_check.push(key.clone());
                }
                self.make_owner(id, entity);
                // It may have made a kill before it got the id.
                state = self.run.take_kept(&StateKey::Entity(entity));
            }
            _ if self.run.awaits_unnamed_players() => {
                if let Some(place) = self.unnamed().iter().position(|one| *one == entity) {
                    state = self.run.take_kept(&StateKey::Unnamed(place));
                }
            }
            _ => {}
        }
        if state != PlayerState::default() || self.run.kept.contains_key(&key) {
            self.give(entity, key, state, &default());
        }
    }

    /// Moves the state of `id` to `entity`, if another entity holds it.
    fn make_owner(&mut self, id: &LootId, entity: Entity) {
        let base = self.run.outdated.remove(&entity).unwrap_or_default();
        let Some(entities) = self.index.by_id.get_mut(id) else {
            return;
        };
        entities.cold_sort_by_key(|other| *other == entity);
        let holds_state =
            |other: &Entity| *other != entity && !self.run.outdated.contains_key(other);
        if let Some(previous) = entities.iter().copied().find(holds_state) {
            debug!("moving the state of {id:?} from {previous} to {entity}");
            let state = self.read(previous);
            self.run.outdated.insert(previous, state.clone());
            self.give(entity, StateKey::Id(id.clone()), state, &base);
        }
    }

    /// Writes `state` and what is kept under `key` to an entity. A component that the game has
    /// edited since `base` keeps its value.
    fn give(&mut self, entity: Entity, key: StateKey, state: PlayerState, base: &PlayerState) {
        let mut state = merge_states(state, self.run.take_kept(&key));
        keep_edits(&mut state, self.read(entity), base);
        let rest = self.write(entity, state);
        if rest != PlayerState::default() {
            self.run.kept.insert(key, rest);
            self.index.mark_arrived(entity);
        }
    }

    /// Keeps the state that an entity has no components for, until [`settle`] inserts them.
    pub(super) fn attach_later(&mut self, entity: Entity, rest: PlayerState, needs_pity: bool) {
        self.run.kept.insert(self.index.key(entity), rest);
        self.index.add_rank(entity, ATTACHED);
        *self.index.arrivals.entry(entity).or_default() |= needs_pity;
    }

    /// Settles the entities that have arrived, and returns the components that each of them lacks.
    fn settle_arrivals(&mut self) -> Vec<(Entity, PlayerState)> {
        let mut missing = Vec::new();
        for (entity, needs_pity) in std::mem::take(&mut self.index.arrivals) {
            if !self.states.contains(entity) {
                self.index.ranks.remove(&entity);
                if self.run.kept.contains_key(&StateKey::Entity(entity)) {
                    let despawned = self.run.despawned.entry(entity).or_default();
                    despawned.participant.entity = Some(entity);
                    despawned
                        .participant
                        .key
                        .get_or_insert(StateKey::Entity(entity));
                }
                continue;
            }
            self.hand_over(entity);
            let mut state = PlayerState::default();
            if !self.run.outdated.contains_key(&entity) {
                let key = self.index.key(entity);
                state = self.run.take_kept(&key);
                // Until a roll needs it, the game may still insert an empty `Pity` of its own.
                if !needs_pity {
                    let mut counters = PlayerState::default();
                    counters.pity = state.pity.take();
                    self.run.keep(key, counters);
                }
            }
            missing.push((entity, state));
        }
        self.index.arrivals.clear();
        missing
    }
}

/// Gives each new player the state that is kept for it, and inserts the components for that.
pub(crate) fn settle(world: &mut World) {
    if !world.resource::<IdIndex>().has_arrivals() {
        return;
    }
    // Game time starts at 0 in each world, so a time from another world can be far ahead.
    let is_local = !world.contains_resource::<RollHandoff>();
    let is_game_time = matches!(world.get_resource(), Some(LootClock::GameTime)) && is_local;
    let clock = world.resource::<LootRun>().state().clock();

    for (id, state) in with_players(world, |players| players.settle_arrivals()) {
        insert(world, id, state.pity);
        insert(world, id, state.owned);
        insert(world, id, Some(state.forced).filter(|all| !all.is_empty()));
        insert(world, id, Some(state.memory).filter(|all| !all.is_empty()));
        if is_game_time
            && let Some(mut memory) = world.get_mut::<LootMemory>(id)
            && let Some(limited) = memory.with_times_up_to(clock)
        {
            *memory = limited;
        }
        sync_seed(&mut world.into(), id);
        update_cached_entities(world, [id].into_iter());
    }
    world.flush();
}

fn insert(world: &mut World, entity: Entity, component: Option<impl Component>) {
    if let Some(component) = component
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        entity.insert(component);
    }
}

/// A copy of the state of an id, wherever it is.
pub(crate) fn state_of_id(world: &World, id: &LootId) -> PlayerState {
    let run = world.resource::<LootRun>();
    let entities = world.resource::<IdIndex>().by_id.get(id).into_iter();
    // An entity that has just got the id may not have been given its state yet.
    let mut holders = entities
        .flatten()
        .filter(|one| !run.outdated.contains_key(*one));
    match holders.next() {
        Some(holder) if !run.imported.contains(id) => state_of_entity(world, world.entity(*holder)),
        _ => run.copy_kept(&StateKey::Id(id.clone())),
    }
}

/// Replaces the state of an id, wherever it is. With `None`, nothing of it remains.
pub(crate) fn replace_state_of_id(world: &mut World, id: &LootId, state: Option<PlayerState>) {
    with_players(world, |players| {
        let key = StateKey::Id(id.clone());
        let entities = players.index.by_id.get(id).cloned().unwrap_or_default();
        players.run.kept.remove(&key);
        players.run.imported.remove(id);
        for (index, entity) in entities.iter().rev().enumerate() {
            players.reset(*entity);
            if index > 0 {
                players.run.outdated.insert(*entity, default());
            }
        }
        if let Some(state) = state {
            players.run.keep(key, state);
            if entities.is_empty() {
                players.run.imported.insert(id.clone());
            }
        }
    });
    settle(world);
}
