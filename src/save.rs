//! Converts between the world's loot state and a [`LootSave`].

use bevy::prelude::*;
use smallvec::SmallVec;

use bevy_loot_core::internal::{EncounterExt, WaitingRollExt};

use super::{
    players::{self, StateKey, StateStore},
    rolling::{
        self, Delivery, DropMailbox, LootLog, LootRuntime, OfferQueue, Participant, PendingRoll,
        RollQueue,
    },
    tables::{TableRef, TableRequest, link_tables},
};
use crate::{
    Actor, Encounter, LootSave, LootState, Seed,
    state::{PlayerState, WaitingRoll},
};

pub(crate) fn save(world: &mut World) -> LootSave {
    // A table that was built in code gets its path in the first link after it is requested.
    let mut needs_link = false;
    for pending in world.resource::<RollQueue>().iter() {
        needs_link |= pending.table.path(world).is_none();
    }
    if needs_link {
        link_tables(world);
    }

    let state = world.resource::<LootRuntime>().roller.state().clone();
    let mut save = LootSave::new(state, players::save_players(world));
    let queue = world.resource::<RollQueue>().iter();
    save.waiting = queue.filter_map(|roll| save_roll(world, roll)).collect();
    save.undelivered = world.resource::<DropMailbox>().iter().cloned().collect();
    save
}

pub(crate) fn save_roll(world: &World, pending: &PendingRoll) -> Option<WaitingRoll> {
    let to_actor =
        |participant: &Participant| participant.to_actor(world, participant.locate(world).as_ref());
    let players = &pending.players;
    let is_absent = |index: &usize| players[*index].delivery == Delivery::Discard;
    let encounter = Encounter::new(
        pending.occasion,
        pending.world_facts.clone(),
        to_actor(&pending.source),
        players.iter().map(to_actor).collect(),
    );
    let mut roll = WaitingRoll::of(pending.table.path(world)?, encounter, pending.clock);
    roll.extra_tables = pending.table.extra_paths(world);
    roll.position = pending.finite_position();
    roll.assignment = pending.assignment;
    roll.absent = (0..players.len()).filter(is_absent).collect();
    Some(roll)
}

pub(crate) fn load(world: &mut World, save: LootSave) {
    replace_state(world, save);
    for entity in owners(world) {
        rolling::restore_seed(world, entity);
    }
}

fn owners(world: &World) -> Vec<Entity> {
    let mut owners: Vec<_> = world.resource::<StateStore>().owners().collect();
    // Inserting components in the order of a hash map would make the order of queries random.
    owners.sort();
    owners
}

fn replace_state(world: &mut World, save: LootSave) {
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
    world.resource_mut::<OfferQueue>().clear();

    let mut mailbox = DropMailbox::default();
    for drops in save.undelivered {
        mailbox.add(drops);
    }
    *world.resource_mut::<DropMailbox>() = mailbox;
    players::update_cache(world);
}

pub(crate) fn load_roll(store: &mut StateStore, roll: WaitingRoll) -> PendingRoll {
    let mut players = SmallVec::new();
    for (index, actor) in roll.encounter.players.into_iter().enumerate() {
        let mut player = load_participant(store, actor);
        if roll.absent.contains(&index) {
            player.make_absent();
        }
        players.push(player);
    }
    PendingRoll {
        table: TableRequest::Table(TableRef::from(roll.table).join(roll.extra_tables)),
        occasion: roll.encounter.occasion,
        assignment: roll.assignment,
        world_facts: roll.encounter.world,
        clock: roll.clock,
        position: roll.position.into(),
        source: load_participant(store, roll.encounter.source),
        players,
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
        delivery: Delivery::Send,
    }
}

pub(crate) fn restart(world: &mut World, seed: Seed) {
    players::reset_all_entities(world);
    let generator = world.resource::<LootRuntime>().roller.state().generator();
    replace_state(world, LootSave::new(LootState::new(seed, generator), []));
    for entity in owners(world) {
        rolling::sync_seed(&mut world.into(), entity);
    }
}
