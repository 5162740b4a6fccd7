//! Converts between the world's loot state and a [`LootSave`].

use bevy::prelude::*;

use super::{
    players::{self, StateKey, StateStore},
    rolling::{LootLog, LootRuntime, Participant, PendingRoll, RollQueue},
    tables::{TableRequest, link_tables},
};
use crate::{
    Actor, Encounter, LootSave, LootState, Seed,
    state::{PlayerState, WaitingRoll},
};

pub(super) fn save(world: &mut World) -> LootSave {
    // A table that was built in code gets its path in the first link after it is requested.
    let mut needs_link = false;
    for pending in world.resource::<RollQueue>().iter() {
        needs_link |= pending.table.path(world).is_none();
    }
    if needs_link {
        link_tables(world);
    }

    let queue = std::mem::take(&mut *world.resource_mut::<RollQueue>());
    let waiting = queue.iter().filter_map(|roll| save_roll(world, roll));
    let waiting = waiting.collect();
    *world.resource_mut::<RollQueue>() = queue;

    let state = world.resource::<LootRuntime>().roller.state().clone();
    let mut save = LootSave::new(state, players::save_players(world));
    save.waiting = waiting;
    save
}

fn save_roll(world: &mut World, pending: &PendingRoll) -> Option<WaitingRoll> {
    let table = pending.table.path(world)?;
    let mut to_actor = |participant: &Participant| {
        let location = participant.locate(world);
        participant.to_actor(world, location.as_ref())
    };
    let position = pending.position.to_array();
    Some(WaitingRoll {
        more_tables: Vec::new(),
        assignment: default(),
        absent: Vec::new(),
        table,
        encounter: Encounter {
            occasion: pending.occasion,
            world: pending.world_facts.clone(),
            source: to_actor(&pending.source),
            players: pending.players.iter().map(to_actor).collect(),
        },
        clock: pending.clock,
        // JSON has no infinity or NaN.
        position: position.map(|axis| if axis.is_finite() { axis } else { 0.0 }),
    })
}

pub(super) fn load(world: &mut World, save: LootSave) {
    debug!(
        "loading a save with {} actors and {} pending rolls",
        save.actors.len(),
        save.waiting.len()
    );
    if let Some(mut log) = world.get_resource_mut::<LootLog>() {
        log.record_state(&save.state);
    }
    *world.resource_mut::<LootRuntime>().roller.state_mut() = save.state;
    players::restore_players(world, save.actors);

    let mut store = world.resource_mut::<StateStore>();
    let mut queue = RollQueue::default();
    for roll in save.waiting {
        queue.push_back(load_roll(&mut store, roll));
    }
    *world.resource_mut::<RollQueue>() = queue;
    players::update_cache(world);
}

fn load_roll(store: &mut StateStore, roll: WaitingRoll) -> PendingRoll {
    let players = roll.encounter.players.into_iter();
    PendingRoll {
        table: TableRequest::Table(roll.table.into()),
        occasion: roll.encounter.occasion,
        world_facts: roll.encounter.world,
        clock: roll.clock,
        position: roll.position.into(),
        source: load_participant(store, roll.encounter.source),
        players: players
            .map(|player| load_participant(store, player))
            .collect(),
    }
}

/// The state of an actor with an id is in `LootSave::actors`. Without an id, this is its only copy.
fn load_participant(store: &mut StateStore, mut actor: Actor) -> Participant {
    let has_pity = actor.pity.is_some();
    let has_owned_items = actor.owned.is_some();
    let state = actor.take_state();
    let key = match actor.id {
        Some(id) => Some(StateKey::Id(id)),
        None if state != PlayerState::default() => Some(store.store_saved(state)),
        None => None,
    };
    Participant {
        entity: None,
        key,
        facts: actor.facts,
        has_pity,
        has_owned_items,
    }
}

pub(super) fn restart(world: &mut World, seed: Seed) {
    players::reset_all_entities(world);
    let generator = world.resource::<LootRuntime>().roller.state().generator();
    load(world, LootSave::new(LootState::new(seed, generator), []));
}
