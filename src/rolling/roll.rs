//! One roll: loads the participants' state, rolls the table, and stores the state again.

use bevy::prelude::*;

use super::{
    pending::{Delivery, Participant, PendingRoll, find_owner},
    runtime::{LootRuntime, Recording},
    seed::LootSeed,
};
use crate::{
    Actor, Encounter, ItemId, LootId, LootMemory, Table,
    players::{
        StateKey, StateLocation, add_owned_items, transfer_ownership, unnamed_players,
        update_cached_entities,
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
    pub(super) fn load_state(
        &mut self,
        world: &mut World,
        pending: &mut PendingRoll,
        table: &Table,
    ) {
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

        let location = locate(world, &pending.source);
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
    pub(super) fn roll_table(
        &mut self,
        world: &mut World,
        recording: Recording,
        pending: &PendingRoll,
        table: &Table,
    ) {
        LootRuntime::roll(
            world,
            recording,
            table,
            &mut self.encounter,
            pending.clock,
            pending.assignment,
            &mut self.rolled,
        );
    }

    #[inline]
    pub(super) fn store_state(&mut self, world: &mut World) {
        let locations = self.player_locations.iter().chain([&self.source_location]);
        let actors = self
            .encounter
            .players
            .iter_mut()
            .chain([&mut self.encounter.source]);
        for (actor, location) in actors.zip(locations) {
            if let Some(location) = location {
                location.store_state(world, actor.take_state());
            }
        }
    }

    pub(super) fn actors(&mut self) -> impl Iterator<Item = &mut Actor> {
        let Encounter {
            players, source, ..
        } = &mut self.encounter;
        players.iter_mut().chain([source])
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
            let received = self.rolled.stacks.iter();
            let received = received.filter(|stack| stack.player == index);
            let items = received.map(|stack| stack.item);
            if let StateLocation::Entity(entity) = location {
                add_owned_items(world, *entity, items);
                continue;
            }
            // Loaded again, because an observer of `BeforeDrops` may have changed it.
            let mut state = location.load_state(world);
            state.owned.get_or_insert_default().extend(items);
            location.store_state(world, state);
        }
    }
}

/// Finds a participant's state, and moves it to the entity that takes part in the roll.
#[inline]
fn locate(world: &mut World, participant: &Participant) -> Option<StateLocation> {
    if let (Some(id), Some(entity)) = (participant.id(), participant.entity) {
        transfer_ownership(&mut world.into(), id, entity);
    }
    participant.locate(world)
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
    let location = locate(world, player);
    match location {
        Some(StateLocation::Entity(entity)) => {
            if player.id().is_none() && world.get::<LootSeed>(entity).is_some() {
                warn_once!("{entity} has a `LootSeed` but no `LootId`, so the seed is not used");
            }
            player.entity = Some(entity);
            player.has_owned_items = world.get::<OwnedItems>(entity).is_some();
        }
        // A player from a save or from another world has not been spawned yet.
        Some(StateLocation::Stored(StateKey::Id(_) | StateKey::Unnamed))
            if player.entity.is_none() =>
        {
            player.delivery = Delivery::Keep;
        }
        _ => {}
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

/// Adds an item to the `OwnedItems` of a player, if it has that component.
pub(crate) fn claim_item(world: &mut World, player: Entity, item: ItemId) {
    let player = state_holder(world, player);
    add_owned_items(world, player, std::iter::once(item));
}

/// Changes the variables and decks of a player, or with `None` those of the world.
pub(crate) fn edit_memory(
    world: &mut World,
    player: Option<Entity>,
    edit: impl FnOnce(&mut LootMemory),
) {
    let Some(player) = player else {
        edit(
            world
                .resource_mut::<LootRuntime>()
                .roller
                .state_mut()
                .memory_mut(),
        );
        return;
    };
    let player = state_holder(world, player);
    let location = StateLocation::Entity(player);
    let mut state = location.load_state(world);
    edit(&mut state.memory);
    location.store_state(world, state);
    update_cached_entities(world, [player].into_iter());
}

/// The entity whose components hold the state of `player`, or of its owner.
fn state_holder(world: &mut World, player: Entity) -> Entity {
    let player = find_owner(world, player);
    if let Some(id) = world.get::<LootId>(player).cloned() {
        transfer_ownership(&mut world.into(), &id, player);
    }
    player
}
