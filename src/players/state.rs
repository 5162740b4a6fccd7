//! Reads and writes a [`PlayerState`], in the components of an entity and in the [`LootRun`].
//!
//! To add a kind of state, add its field to `PlayerState`, and its component here, to
//! `components.rs` and to `PlayersPlugin`.

use std::mem::{swap, take};

use bevy::{
    ecs::{component::Mutable, entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use bevy_loot_core::internal::{ColdSort, initial_state, merge_states, state_of};

use super::{cache::PlayerCache, components::HasState, index::IdIndex};
use crate::{
    Actor, LootId, LootMemory, Pity,
    run::{Delivery, LootRun, Participant, StateKey},
    state::{ForcedDrops, OwnedItems, PlayerState},
    support::param::with_param,
    tables::LootTable,
};

type StateComponents = (
    Option<&'static mut Pity>,
    Option<&'static mut OwnedItems>,
    Option<&'static mut ForcedDrops>,
    Option<&'static mut LootMemory>,
);

type IsUnnamed = (HasState, Without<LootId>, Without<LootTable>);

/// Where a state is now.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Entity(Entity),
    Kept(StateKey),
    Nowhere,
}

/// The components that a roll may have changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Changes {
    pub(crate) pity: bool,
    pub(crate) forced: bool,
    pub(crate) memory: bool,
}

/// The state of every player and source.
#[derive(SystemParam)]
pub(crate) struct Players<'w, 's> {
    pub(crate) run: ResMut<'w, LootRun>,
    pub(crate) index: ResMut<'w, IdIndex>,
    pub(crate) cache: ResMut<'w, PlayerCache>,
    pub(super) states: Query<'w, 's, StateComponents, Allow<Disabled>>,
    pub(super) ids: Query<'w, 's, &'static LootId, Allow<Disabled>>,
    pub(super) sources: Query<'w, 's, (), (With<LootTable>, Allow<Disabled>)>,
    with_state: Query<'w, 's, Entity, (HasState, Allow<Disabled>)>,
    unnamed: Query<'w, 's, (Entity, Has<Disabled>), IsUnnamed>,
}

pub(crate) fn with_players<T>(world: &mut World, use_players: impl FnOnce(&mut Players) -> T) -> T {
    with_param::<Players, T>(world, |mut players| use_players(&mut players))
}

impl Players<'_, '_> {
    /// The players that have state and no id, in the order that they got it.
    ///
    /// Disabled ones count only if none is enabled, so that a pool of spare entities does not hide
    /// the real player.
    pub(crate) fn unnamed(&self) -> Vec<Entity> {
        let has_enabled = self.unnamed.iter().any(|(_, is_disabled)| !is_disabled);
        let players = self.unnamed.iter();
        let mut players: Vec<_> = players
            .filter_map(|(entity, is_disabled)| (is_disabled != has_enabled).then_some(entity))
            .collect();
        players.cold_sort_by_key(|entity| (self.index.rank(*entity), entity.index_u32()));
        players
    }

    /// The living entity that holds the state of `key`.
    #[inline]
    pub(crate) fn holder(&self, key: &StateKey) -> Option<Entity> {
        match key {
            StateKey::Id(id) => self.index.owner(id),
            StateKey::Entity(entity) => self.states.contains(*entity).then_some(*entity),
            StateKey::Unnamed(place) => self.unnamed().get(*place).copied(),
            StateKey::Nobody | StateKey::Saved(_) => None,
        }
    }

    #[inline]
    pub(crate) fn may_have_state(&self, source: &Participant) -> bool {
        let Some(key @ StateKey::Entity(entity)) = &source.key else {
            return true;
        };
        source.has_pity
            || source.has_owned_items
            || source.has_memory
            || self.with_state.contains(*entity)
            || self.run.kept.contains_key(key)
    }

    /// Finds a participant's state. One whose id has moved to a new entity gets that entity.
    #[inline]
    pub(crate) fn locate(&mut self, participant: &mut Participant, is_player: bool) -> Place {
        let Some(key) = &participant.key else {
            return Place::Nowhere;
        };
        if let Some(entity) = participant.entity {
            self.prepare_for_roll(entity, key);
        }
        if let Some(holder) = self.holder(key) {
            if is_player || participant.entity.is_none() {
                participant.entity = Some(holder);
            }
            return Place::Entity(holder);
        }
        match key {
            StateKey::Entity(entity) if !self.run.despawned.contains_key(entity) => {
                if is_player {
                    Place::Kept(StateKey::Nobody)
                } else {
                    Place::Nowhere
                }
            }
            // A player from a save or from another world has not been spawned yet.
            StateKey::Id(_) | StateKey::Unnamed(_) if is_player && participant.entity.is_none() => {
                participant.delivery = Delivery::Keep;
                Place::Kept(key.clone())
            }
            _ => Place::Kept(key.clone()),
        }
    }

    /// Moves a state from its place into `actor`, which has none. [`put_back`](Self::put_back) must
    /// follow. A state is large, so only the components that exist are moved, and each only once.
    #[inline]
    pub(crate) fn lend(&mut self, place: &Place, actor: &mut Actor) {
        let entity = match place {
            Place::Entity(entity) => *entity,
            Place::Kept(key) => return actor.set_state(self.run.take_kept(key)),
            Place::Nowhere => return,
        };
        let (pity, owned, forced, memory) = self.states.get_mut(entity).unwrap_or_default();
        if let Some(mut pity) = pity {
            actor.pity = Some(take(pity.bypass_change_detection()));
        }
        if let Some(mut owned) = owned {
            actor.owned = Some(take(owned.bypass_change_detection()));
        }
        if let Some(mut forced) = forced {
            swap(&mut actor.forced, forced.bypass_change_detection());
        }
        if let Some(mut memory) = memory {
            swap(&mut actor.memory, memory.bypass_change_detection());
        }
        if !self.run.kept.is_empty()
            && let Some(kept) = self.run.kept.remove(&self.index.key(entity))
        {
            let state = merge_states(actor.take_state(), kept);
            actor.set_state(state);
        }
    }

    /// Leaves `actor` without state.
    #[inline]
    pub(crate) fn put_back(&mut self, place: &Place, actor: &mut Actor, changes: Changes) {
        fn put<C>(component: Option<Mut<C>>, has_changed: bool, value: impl FnOnce() -> C) {
            if let Some(mut component) = component {
                *component.bypass_change_detection() = value();
                if has_changed {
                    component.set_changed();
                }
            }
        }
        let entity = match place {
            Place::Entity(entity) => *entity,
            // A saved source is in only one roll.
            Place::Nowhere | Place::Kept(StateKey::Saved(_)) => return actor.set_state(default()),
            Place::Kept(key) => return self.run.keep(key.clone(), actor.take_state()),
        };
        let (pity, owned, forced, memory) = self.states.get_mut(entity).unwrap_or_default();
        put(pity, changes.pity, || actor.pity.take().unwrap_or_default());
        put(owned, false, || actor.owned.take().unwrap_or_default());
        put(forced, changes.forced, || take(&mut actor.forced));
        put(memory, changes.memory, || take(&mut actor.memory));
        let has_rest = actor.pity.is_some() || actor.owned.is_some();
        if has_rest || !actor.forced.is_empty() || !actor.memory.is_empty() {
            self.attach_later(entity, actor.take_state(), changes.pity);
        }
    }

    /// Changes the state of a place, and adds the components that it then needs.
    pub(crate) fn edit(&mut self, place: &Place, changes: Changes, edit: impl FnOnce(&mut Actor)) {
        let mut actor = Actor::default();
        self.lend(place, &mut actor);
        edit(&mut actor);
        self.put_back(place, &mut actor, changes);
    }

    /// A copy of what is in the components of an entity.
    pub(super) fn read(&self, entity: Entity) -> PlayerState {
        let (pity, owned, forced, memory) = self.states.get(entity).unwrap_or_default();
        state_of(
            pity.cloned(),
            owned.cloned(),
            forced.cloned().unwrap_or_default(),
            memory.cloned().unwrap_or_default(),
        )
    }

    /// Writes to the components that the entity has, and returns the fields that it has no component
    /// for. A field that is `None` is not written, and an equal value is not marked as changed.
    pub(super) fn write(&mut self, entity: Entity, state: PlayerState) -> PlayerState {
        fn write<C: Component<Mutability = Mutable> + PartialEq>(
            component: Option<Mut<C>>,
            value: C,
        ) -> Option<C> {
            let Some(mut component) = component else {
                return Some(value);
            };
            component.set_if_neq(value);
            None
        }
        let (pity, owned, forced, memory) = self.states.get_mut(entity).unwrap_or_default();
        state_of(
            state.pity.and_then(|value| write(pity, value)),
            state.owned.and_then(|value| write(owned, value)),
            write(forced, state.forced).unwrap_or_default(),
            write(memory, state.memory).unwrap_or_default(),
        )
    }

    /// Empties the components of an entity. It gets what is kept for it when it is next settled.
    pub(super) fn reset(&mut self, entity: Entity) {
        self.write(entity, initial_state());
        self.index.mark_arrived(entity);
    }

    /// Resets every entity, or with `spare_sources` all that a save covers.
    pub(crate) fn reset_all(&mut self, spare_sources: bool) {
        let mut entities = if spare_sources {
            self.unnamed()
        } else {
            self.with_state.iter().collect()
        };
        entities.extend(self.index.entities());
        for entity in entities {
            self.reset(entity);
        }
        self.run.outdated = self
            .index
            .former_owners()
            .map(|entity| (entity, default()))
            .collect();
    }

    /// Changes the variables and decks of a living entity.
    pub(crate) fn edit_memory(&mut self, entity: Entity, edit: impl FnOnce(&mut LootMemory)) {
        let place = self.place_of(entity);
        let changes = Changes {
            memory: true,
            ..default()
        };
        self.edit(&place, changes, |actor| edit(&mut actor.memory));
    }

    /// The place of the state of an entity that the game names.
    pub(crate) fn place_of(&mut self, entity: Entity) -> Place {
        self.claim_unnamed_state(entity);
        let mut participant = Participant::plain(entity);
        participant.key = Some(self.index.key(entity));
        self.locate(&mut participant, false)
    }

    pub(super) fn place_of_key(&mut self, key: &StateKey) -> Place {
        match self.holder(key) {
            Some(entity) => self.place_of(entity),
            None => Place::Kept(key.clone()),
        }
    }

    /// The owned items of `key`, if it tracks them.
    pub(crate) fn owned(&self, key: &StateKey) -> Option<&OwnedItems> {
        let component = self
            .holder(key)
            .and_then(|entity| self.states.get(entity).ok()?.1);
        component.or_else(|| self.run.kept.get(key)?.owned.as_ref())
    }

    pub(crate) fn owned_by(&mut self, entity: Entity) -> Option<&OwnedItems> {
        self.place_of(entity);
        self.owned(&self.index.key(entity))
    }

    /// Changes the owned items of a place. Those of a living entity change only if it tracks them.
    pub(crate) fn edit_owned(&mut self, place: Place, edit: impl FnOnce(&mut OwnedItems)) {
        let entity = match place {
            Place::Entity(entity) => entity,
            Place::Nowhere | Place::Kept(StateKey::Saved(_)) => return,
            Place::Kept(key) => {
                let mut state = self.run.take_kept(&key);
                edit(state.owned.get_or_insert_default());
                return self.run.keep(key, state);
            }
        };
        let Ok((_, Some(mut owned), ..)) = self.states.get_mut(entity) else {
            let kept = self.run.kept.get_mut(&self.index.key(entity));
            if let Some(owned) = kept.and_then(|state| state.owned.as_mut()) {
                edit(owned);
            }
            return;
        };
        // While the cache shares the counts, a change would copy all of them.
        let mut cached = self.cache.actor_mut(entity);
        if let Some(actor) = &mut cached {
            actor.owned = None;
        }
        edit(&mut owned);
        if let Some(actor) = cached {
            actor.owned = Some(owned.clone());
        }
    }
}
