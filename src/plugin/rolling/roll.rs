//! One roll: loads the participants' state, rolls the table, and stores the state again.

use bevy::prelude::*;

use super::{
    opening::Opening,
    pending::{Participant, PendingRoll},
    runtime::{LootRuntime, Recording},
};
use crate::{
    Actor, Encounter, Stack, Table,
    plugin::{
        players::{StateKey, StateLocation, unnamed_players, update_cached_entities},
        tables::NotRolled,
    },
    roll::Rolled,
    state::{ForcedDrops, OwnedItems},
};

/// The input and output of a roll. It is reused, so that the next roll does not allocate.
#[derive(Default)]
pub(super) struct RollBuffers {
    encounter: Encounter,
    pub(super) rolled: Rolled,
    /// One for each player.
    player_locations: Vec<Option<StateLocation>>,
    source_location: Option<StateLocation>,
}

impl RollBuffers {
    #[inline]
    pub(super) fn roll(
        &mut self,
        world: &mut World,
        recording: Recording,
        pending: &mut PendingRoll,
        table: &Table,
    ) {
        self.load_state(world, pending, table);
        self.roll_table(world, recording, pending, table);
        self.store_state(world);
    }

    /// Builds the encounter. A participant whose id has moved to a new entity gets that entity.
    #[inline]
    fn load_state(&mut self, world: &mut World, pending: &mut PendingRoll, table: &Table) {
        self.encounter.occasion = pending.occasion;
        self.encounter.world = std::mem::take(&mut pending.world_facts);
        self.encounter.players.clear();
        self.player_locations.clear();
        for player in &mut pending.players {
            let location = locate_player(world, player);
            if table.dependencies().owned {
                start_tracking_items(world, player);
            }
            let actor = player.to_actor(world, location.as_ref());
            self.encounter.players.push(actor);
            self.player_locations.push(location);
        }

        let location = pending.source.locate(world);
        if let Some(StateLocation::Entity(entity)) = location {
            pending.source.entity.get_or_insert(entity);
        }
        self.encounter.source = pending.source.to_actor(world, location.as_ref());
        self.source_location = location;
        // An entity that killed itself has only one state, which the roll uses as the player's.
        if self.player_locations.contains(&self.source_location) {
            self.encounter.source.forced = ForcedDrops::default();
            self.source_location = None;
        }
    }

    #[inline]
    fn roll_table(
        &mut self,
        world: &mut World,
        recording: Recording,
        pending: &PendingRoll,
        table: &Table,
    ) {
        let (encounter, rolled) = (&mut self.encounter, &mut self.rolled);
        LootRuntime::roll(world, recording, table, encounter, pending.clock, rolled);
    }

    #[inline]
    fn store_state(&mut self, world: &mut World) {
        let locations = self.player_locations.iter().chain([&self.source_location]);
        for (actor, location) in actors(&mut self.encounter).zip(locations) {
            if let Some(location) = location {
                location.store_state(world, actor.take_state());
            }
        }
    }

    /// Adds the dropped items to the `OwnedItems` of each recipient who has that component.
    #[inline]
    pub(super) fn record_owned_items(&self, world: &mut World, pending: &PendingRoll) {
        for (index, player) in pending.players.iter().enumerate() {
            if !player.has_owned_items {
                continue;
            }
            let Some(location) = &self.player_locations[index] else {
                continue;
            };
            // Loaded again, because an observer of `BeforeDrops` may have changed it.
            let mut state = location.load_state(world);
            let received = self.rolled.stacks.iter();
            let received = received.filter(|stack| stack.player == index);
            let owned = state.owned.get_or_insert_default();
            owned.extend(received.map(|stack| stack.item));
            location.store_state(world, state);
        }
    }
}

#[inline]
fn actors(encounter: &mut Encounter) -> impl Iterator<Item = &mut Actor> {
    encounter.players.iter_mut().chain([&mut encounter.source])
}

/// Finds a player's state, and updates the player to match the entity that holds it.
#[inline]
fn locate_player(world: &mut World, player: &mut Participant) -> Option<StateLocation> {
    // A saved player without an id is the world's only player without one.
    if let Some(StateKey::Saved(_)) = player.key {
        match unnamed_players(world)[..] {
            [] => player.key = Some(StateKey::Unnamed),
            [only] => player.entity = Some(only),
            _ => {}
        }
    }
    let location = player.locate(world);
    if let Some(StateLocation::Entity(entity)) = location {
        player.entity = Some(entity);
        player.has_owned_items = world.get::<OwnedItems>(entity).is_some();
    }
    location
}

/// Gives a player the `OwnedItems` that `skip_owned` needs.
fn start_tracking_items(world: &mut World, player: &mut Participant) {
    if !player.has_owned_items
        && let Some(entity) = player.entity
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        entity.insert_if_new(OwnedItems::default());
    }
    player.has_owned_items = true;
}

/// Rolls an opening immediately, without events.
pub(in crate::plugin) fn roll_offers(
    world: &mut World,
    opening: Opening,
) -> Result<Vec<Stack>, NotRolled> {
    let mut pending = opening.capture(world);
    let table = pending.table.find(world)?;
    let mut buffers = RollBuffers::default();
    buffers.load_state(world, &mut pending, &table);

    // The player may decline an offer, so it uses only a forced drop that names its table.
    let mut withheld = Vec::new();
    for actor in actors(&mut buffers.encounter) {
        let for_this_table = actor.forced.take_naming(table.id());
        let offered = for_this_table.into_iter().collect();
        withheld.push(std::mem::replace(&mut actor.forced, offered));
    }
    buffers.roll_table(world, Recording::read(world), &pending, &table);
    for (actor, forced) in actors(&mut buffers.encounter).zip(withheld) {
        actor.forced = forced;
    }

    buffers.store_state(world);
    let participants = pending.players.iter().chain([&pending.source]);
    update_cached_entities(world, participants.filter_map(|one| one.entity));
    Ok(buffers.rolled.stacks)
}
