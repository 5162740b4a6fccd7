//! Keeps the state that no living entity holds, and moves state between entities with the same id.
//!
//! Each [`LootId`] has at most one owner: the living entity whose components hold that id's state.
//! When the last entity with an id is despawned, its state moves into the [`StateStore`], and the
//! next entity with that id receives it.
//!
//! Several entities can share an id, as a corpse and its respawn do. The owner is then the one that
//! most recently got the id or took part in a roll, and the others hold an outdated copy.

use std::collections::BTreeMap;

use bevy::{
    ecs::{entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};
use bevy_loot_core::internal::{
    ActorExt, HashMap, HashSet, IndexMap, has_progress, initial_state, keep_edits, merge_states,
};

use super::{
    cache::update_cached_entities,
    state::{HasState, insert_components, read_state, write_state},
};
use crate::{Actor, LootId, lifecycle, state::PlayerState, tables::LootTable};

/// Identifies a state in the [`StateStore`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StateKey {
    Id(LootId),
    /// The only player without an id, between loading a save and spawning that player.
    Unnamed,
    /// A despawned entity without an id. The state is kept only while rolls are pending.
    Entity(Entity),
    /// A participant without an id, in a pending roll from a save. It is kept just as long.
    Saved(usize),
}

impl StateKey {
    #[inline]
    pub(crate) fn id(&self) -> Option<&LootId> {
        match self {
            Self::Id(id) => Some(id),
            Self::Unnamed | Self::Entity(_) | Self::Saved(_) => None,
        }
    }

    fn is_temporary(&self) -> bool {
        matches!(self, Self::Entity(_) | Self::Saved(_))
    }
}

#[derive(Resource, Default)]
pub(crate) struct StateStore {
    /// The state that no living entity holds. This includes the counters of an owner without `Pity`.
    states: HashMap<StateKey, PlayerState>,
    /// The keys to remove when no roll is pending.
    temporary_keys: Vec<StateKey>,
    saved_keys: usize,
    /// The ids whose stored state came from another world. It overrides whatever state the next
    /// entity with that id is spawned with.
    imported: HashSet<LootId>,
    owners: HashMap<LootId, Owner>,
}

struct Owner {
    entity: Entity,
    /// The other living entities with this id, each with its state when it stopped being the owner.
    /// If its components differ from that, the game has edited them.
    former: IndexMap<Entity, PlayerState>,
}

impl Owner {
    fn entities(&self) -> impl Iterator<Item = Entity> {
        self.former.keys().copied().chain([self.entity])
    }
}

impl StateStore {
    #[inline]
    pub(crate) fn owner(&self, id: &LootId) -> Option<Entity> {
        self.owners.get(id).map(|owner| owner.entity)
    }

    /// Every entity that owns an id.
    pub(crate) fn owners(&self) -> impl Iterator<Item = Entity> {
        self.owners.values().map(|owner| owner.entity)
    }

    /// Replaces a stored state. If the new one has no `Pity`, the stored counters stay.
    #[inline]
    fn store(&mut self, key: &StateKey, mut state: PlayerState) {
        match self.states.remove(key) {
            Some(previous) => state.pity = state.pity.or(previous.pity),
            None if key.is_temporary() && has_progress(&state) => {
                self.temporary_keys.push(key.clone());
            }
            None => {}
        }
        if has_progress(&state) {
            self.states.insert(key.clone(), state);
        }
    }

    fn take(&mut self, key: &StateKey) -> PlayerState {
        self.states.remove(key).unwrap_or_default()
    }

    /// Stores the state of a saved participant without an id, and returns its new key.
    pub(crate) fn store_saved(&mut self, state: PlayerState) -> StateKey {
        self.saved_keys += 1;
        let key = StateKey::Saved(self.saved_keys);
        self.store(&key, state);
        key
    }

    /// Forgets the state that was kept only for pending rolls.
    pub(crate) fn remove_temporary(&mut self) {
        for key in self.temporary_keys.drain(..) {
            self.states.remove(&key);
        }
    }
}

/// Where a state is now.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StateLocation {
    Entity(Entity),
    Stored(StateKey),
}

impl StateLocation {
    /// Finds the state of `key`. `entity` is the entity that had this key, if it is known.
    #[inline]
    pub(crate) fn find(world: &World, entity: Option<Entity>, key: &StateKey) -> Self {
        let living = match key {
            StateKey::Id(id) => world.resource::<StateStore>().owner(id),
            _ => entity.filter(|entity| world.get_entity(*entity).is_ok()),
        };
        match living {
            Some(entity) => Self::Entity(entity),
            None => Self::Stored(key.clone()),
        }
    }

    #[inline]
    pub(crate) fn load_state(&self, world: &World) -> PlayerState {
        let state = match self {
            Self::Entity(entity) => world.get_entity(*entity).ok().map(read_state),
            Self::Stored(key) => world.resource::<StateStore>().states.get(key).cloned(),
        };
        state.unwrap_or_default()
    }

    #[inline]
    pub(crate) fn store_state(&self, world: &mut World, state: PlayerState) {
        match self {
            Self::Entity(entity) => {
                let Ok(mut entity) = world.get_entity_mut(*entity) else {
                    return;
                };
                let unwritten = write_state(&mut entity.as_mutable(), state);
                // Variables and decks need no set-up by the game.
                if !unwritten.memory.is_empty() {
                    entity.insert(unwritten.memory);
                }
            }
            Self::Stored(key) => world.resource_mut::<StateStore>().store(key, state),
        }
    }
}

pub(super) fn setup(app: &mut App) {
    app.init_resource::<StateStore>();
    lifecycle::on_insert::<LootId>(app, on_id_inserted);
    lifecycle::on_discard::<LootId>(app, on_id_discarded);

    // The game may have spawned entities before it added the plugin.
    let world = app.world_mut();
    let mut with_id = world.query_filtered::<Entity, (With<LootId>, Allow<Disabled>)>();
    for entity in with_id.iter(world).collect::<Vec<_>>() {
        on_id_inserted(&mut world.into(), entity);
    }
}

pub(super) fn observe_component<C: Component>(app: &mut App) {
    lifecycle::on_insert::<C>(app, give_stored_state);
    lifecycle::on_despawn::<C>(app, keep_for_pending_rolls);
}

fn on_id_inserted(world: &mut DeferredWorld, entity: Entity) {
    let Some(id) = world.get::<LootId>(entity).cloned() else {
        return;
    };
    let Some(mut store) = world.get_resource_mut::<StateStore>() else {
        return;
    };
    if let Some(owner) = store.owners.get_mut(&id) {
        owner.former.insert(entity, PlayerState::default());
        transfer_ownership(world, &id, entity);
    } else {
        let former = IndexMap::default();
        let is_imported = store.imported.remove(&id);
        store.owners.insert(id, Owner { entity, former });
        if is_imported {
            write_state(&mut world.entity_mut(entity), initial_state());
        }
        give_stored_state(world, entity);
    }
}

fn on_id_discarded(world: &mut DeferredWorld, entity: Entity) {
    let Some(id) = world.get::<LootId>(entity).cloned() else {
        return;
    };
    let store = world.get_resource::<StateStore>();
    let Some(owner) = store.and_then(|store| store.owners.get(&id)) else {
        return;
    };
    if owner.entity == entity {
        let Some((&next, _)) = owner.former.last() else {
            debug!("storing the state of {id:?}, which no entity has now");
            let state = read_state(world.entity(entity));
            let mut store = world.resource_mut::<StateStore>();
            store.owners.remove(&id);
            let key = StateKey::Id(id);
            let state = merge_states(state, store.take(&key));
            store.store(&key, state);
            return;
        };
        transfer_ownership(world, &id, next);
    }
    if let Some(owner) = world.resource_mut::<StateStore>().owners.get_mut(&id) {
        owner.former.swap_remove(&entity);
    }
}

/// Makes `entity` the owner of `id`, if it has that id and another entity is the owner.
#[inline]
pub(crate) fn transfer_ownership(world: &mut DeferredWorld, id: &LootId, entity: Entity) {
    let previous = match world.resource::<StateStore>().owners.get(id) {
        Some(owner) if owner.former.contains_key(&entity) => owner.entity,
        _ => return,
    };
    debug!("moving the state of {id:?} from {previous} to {entity}");
    let state = StateLocation::Entity(previous).load_state(world);
    let mut store = world.resource_mut::<StateStore>();
    let Some(owner) = store.owners.get_mut(id) else {
        return;
    };
    let base = owner.former.swap_remove(&entity).unwrap_or_default();
    owner.former.insert(previous, state.clone());
    owner.entity = entity;
    give_state(world, entity, &StateKey::Id(id.clone()), state, &base);
}

/// Gives an entity the state that is stored for it, if there is any.
fn give_stored_state(world: &mut DeferredWorld, entity: Entity) {
    let Some(store) = world.get_resource::<StateStore>() else {
        return;
    };
    if let Some(id) = world.get::<LootId>(entity) {
        let key = StateKey::Id(id.clone());
        if store.states.contains_key(&key) && store.owner(id) == Some(entity) {
            debug!("giving the stored state of {id:?} to {entity}");
            give_state(world, entity, &key, default(), &default());
        }
    } else if store.states.contains_key(&StateKey::Unnamed) {
        world.commands().queue(move |world: &mut World| {
            if unnamed_players(world) == [entity] {
                debug!("giving the stored state of the player without an id to {entity}");
                let key = StateKey::Unnamed;
                give_state(&mut world.into(), entity, &key, default(), &default());
            }
        });
    }
}

/// Writes `state` and what is stored under `key` to an entity. A component that the game has
/// edited since `base` keeps its value.
fn give_state(
    world: &mut DeferredWorld,
    entity: Entity,
    key: &StateKey,
    state: PlayerState,
    base: &PlayerState,
) {
    let mut state = merge_states(state, world.resource_mut::<StateStore>().take(key));
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        keep_edits(&mut state, read_state(entity.as_readonly()), base);
        state = write_state(&mut entity, state);
    }
    // Inserting a component calls `give_stored_state`, which fills it.
    insert_components(world.commands().entity(entity), &state);
    world.resource_mut::<StateStore>().store(key, state);
}

fn keep_for_pending_rolls(world: &mut DeferredWorld, entity: Entity) {
    if world.get::<LootId>(entity).is_some() {
        return;
    }
    let state = StateLocation::Entity(entity).load_state(world);
    if let Some(mut store) = world.get_resource_mut::<StateStore>() {
        store.store(&StateKey::Entity(entity), state);
    }
}

/// The players that have state and no id. A save can hold only one such player.
///
/// Disabled ones count only if none is enabled, so that a pool of spare entities does not hide the
/// real player.
pub(crate) fn unnamed_players(world: &mut World) -> Vec<Entity> {
    type IsUnnamed = (HasState, Without<LootId>, Without<LootTable>);
    let mut query = world.query_filtered::<(Entity, Has<Disabled>), IsUnnamed>();
    let mut players: Vec<_> = query.iter(world).collect();
    if players.iter().any(|(_, is_disabled)| !is_disabled) {
        players.retain(|(_, is_disabled)| !is_disabled);
    }
    players.into_iter().map(|(entity, _)| entity).collect()
}

/// The player without an id whose state is saved and loaded.
fn saved_unnamed_player(world: &mut World) -> Option<Entity> {
    let players = unnamed_players(world);
    if players.len() > 1 {
        warn_once!(
            "{} players have loot state and no `LootId`, so saves leave them out",
            players.len()
        );
        return None;
    }
    players.first().copied()
}

/// Returns the state of every id and of the player without one, sorted by id.
pub(crate) fn save_players(world: &mut World) -> Vec<Actor> {
    let unnamed = saved_unnamed_player(world);
    let store = world.resource::<StateStore>();
    let mut states = BTreeMap::new();
    for (key, state) in &store.states {
        if !key.is_temporary() {
            states.insert(key.id(), state.clone());
        }
    }
    let owners = store.owners.iter();
    let owners = owners.map(|(id, owner)| (Some(id), owner.entity));
    for (id, entity) in owners.chain(unnamed.map(|entity| (None, entity))) {
        let state = StateLocation::Entity(entity).load_state(world);
        if has_progress(&state) {
            let stored = states.remove(&id).unwrap_or_default();
            states.insert(id, merge_states(state, stored));
        }
    }
    let mut actors = Vec::new();
    for (id, state) in states {
        let id = id.cloned();
        actors.push(Actor::new(id, default()).with_state(state));
    }
    actors
}

/// Replaces the state of every id and of the player without one.
pub(crate) fn restore_players(world: &mut World, actors: Vec<Actor>) {
    let mut entities = Vec::from_iter(saved_unnamed_player(world));
    let mut store = world.resource_mut::<StateStore>();
    store.states.clear();
    store.imported.clear();
    for mut actor in actors {
        let state = actor.take_state();
        store.store(&actor.id.map_or(StateKey::Unnamed, StateKey::Id), state);
    }
    entities.extend(store.owners.values().flat_map(Owner::entities));
    reset_to_stored_state(world, &entities);
}

/// A copy of the state of an id, wherever it is.
pub(crate) fn state_of_id(world: &World, id: &LootId) -> PlayerState {
    let key = StateKey::Id(id.clone());
    let held = StateLocation::find(world, None, &key).load_state(world);
    merge_states(held, StateLocation::Stored(key).load_state(world))
}

/// Replaces the state of an id, wherever it is. With `None`, nothing of it remains.
pub(crate) fn replace_state_of_id(world: &mut World, id: &LootId, state: Option<PlayerState>) {
    let key = StateKey::Id(id.clone());
    let mut store = world.resource_mut::<StateStore>();
    store.states.remove(&key);
    store.imported.remove(id);
    let entities: Vec<_> = store
        .owners
        .get(id)
        .into_iter()
        .flat_map(Owner::entities)
        .collect();
    if let Some(state) = state {
        store.store(&key, state);
        if entities.is_empty() {
            store.imported.insert(id.clone());
        }
    }
    reset_to_stored_state(world, &entities);
}

fn reset_to_stored_state(world: &mut World, entities: &[Entity]) {
    for &entity in entities {
        StateLocation::Entity(entity).store_state(world, initial_state());
        give_stored_state(&mut world.into(), entity);
    }
    world.flush();
    update_cached_entities(world, entities.iter().copied());
}

/// Resets the state of every entity, including those that a save leaves out.
pub(crate) fn reset_all_entities(world: &mut World) {
    let mut entities = world.query_filtered::<Entity, (HasState, Allow<Disabled>)>();
    for entity in entities.iter(world).collect::<Vec<_>>() {
        StateLocation::Entity(entity).store_state(world, initial_state());
    }
}
