//! Sends the pending rolls to the worker, in order.

use bevy::{ecs::world::DeferredWorld, prelude::*};
use bevy_loot_core::{
    internal::{EncounterExt, StoreErrorExt},
    store::{Request, StoreError},
};

use super::{
    receive::{send_failure, send_unrolled},
    resource::{LootStore, QueuedRoll, Unsent},
    worker::Job,
};
use crate::{
    Actor, Encounter, LootId, Table,
    players::IdIndex,
    players::LootSeed,
    plugin::sealed::Sealed,
    rolling::{LootSettings, Opening},
    run::{LootClock, LootRun, Participant, RollHandoff},
    state::PlayerState,
    tables::NotRolled,
};

/// Openings that the game names itself, on [`Commands`] and on a [`World`].
pub trait LootStoreExt: Sealed {
    /// Like [`open_loot`](crate::plugin::LootWorldExt::open_loot), but it happens only once for each
    /// `request` id, on any server. Use it for a paid pull that a client may send again.
    ///
    /// A repeat sends a [`RollCommitted`](super::RollCommitted) with the first result, and no drop
    /// events. The same id with another table, player or fact is a [`StoreFailed`](super::StoreFailed).
    fn open_loot_once(&mut self, request: impl Into<String>, opening: Opening);
}

impl LootStoreExt for Commands<'_, '_> {
    fn open_loot_once(&mut self, request: impl Into<String>, opening: Opening) {
        let request = request.into();
        self.queue(move |world: &mut World| world.open_loot_once(request, opening));
    }
}

impl LootStoreExt for World {
    fn open_loot_once(&mut self, request: impl Into<String>, opening: Opening) {
        if !self.contains_resource::<LootStore>() {
            error_once!("`open_loot_once` needs `LootPlugin::with_store`");
            return;
        }
        // It comes after the pending deaths, like any opening.
        take_rolls(self);
        let pending = opening.capture(self);
        let mut store = self.resource_mut::<LootStore>();
        store.push_roll(Some(request.into()), pending, false);
        count_waiting(self);
    }
}

pub(super) fn load_player(world: &mut DeferredWorld, entity: Entity) {
    if let Some(id) = world.get::<LootId>(entity).cloned()
        && let Some(mut store) = world.get_resource_mut::<LootStore>()
    {
        store.to_load.insert(id);
    }
}

/// Moves the world's queues to the store's.
pub(super) fn take_rolls(world: &mut World) {
    while let Some(pending) = world.resource_mut::<LootRun>().pending.pop_front() {
        let mut store = world.resource_mut::<LootStore>();
        store.push_roll(None, pending, false);
    }
    while let Some(pending) = world.resource_mut::<LootRun>().offers.pop_front() {
        let mut store = world.resource_mut::<LootStore>();
        store.push_roll(None, pending, true);
    }
    count_waiting(world);
}

fn count_waiting(world: &mut World) {
    world.resource_mut::<RollHandoff>().waiting = world.resource::<LootStore>().rolls;
}

pub(super) fn submit(world: &mut World) {
    take_rolls(world);
    request_players(world);
    // What observers add waits for the next frame.
    let count = world.resource_mut::<LootStore>().unsent().len();
    for _ in 0..count {
        if !submit_next(world) {
            break;
        }
    }

    let mut store = world.resource_mut::<LootStore>();
    let error = StoreError::queue_full(store.limit);
    let refused = std::mem::take(&mut store.refused);
    if !refused.is_empty() {
        error!("{error}, so {} more are lost", refused.len());
    }
    for roll in refused {
        send_failure(world, roll, error.clone());
    }
    count_waiting(world);
}

/// Only one such job is under way at a time, so they do not pile up while the database is away.
fn request_players(world: &mut World) {
    let mut ids = std::mem::take(&mut world.resource_mut::<LootStore>().to_load);
    let states = world.resource::<IdIndex>();
    ids.retain(|id| states.owner(id).is_some());
    let mut store = world.resource_mut::<LootStore>();
    if !store.is_loading && !ids.is_empty() {
        store.is_loading = true;
        store.send(Job::Load(ids.drain(..ids.len().min(1024)).collect()));
    }
    store.to_load = ids;
}

/// Returns false if the next roll waits for its table.
fn submit_next(world: &mut World) -> bool {
    let mut store = world.resource_mut::<LootStore>();
    let mut roll = match store.unsent().pop_front() {
        Some(Unsent::Roll(roll)) => roll,
        Some(Unsent::Change(change)) => {
            store.send(Job::Change(change));
            return true;
        }
        None => return false,
    };
    match roll.pending.table.find(world) {
        Ok(table) => {
            debug!("sending the request {:?} to the database", roll.request);
            let request = to_request(world, &mut roll, &table);
            let mut store = world.resource_mut::<LootStore>();
            store.send(Job::Roll(Box::new(request)));
            store.sent.push_back(*roll);
        }
        Err(NotRolled::Failed(errors)) => {
            warn_once!(
                "a death or an opening drops nothing, because its table has errors: {errors}"
            );
            world.resource_mut::<LootStore>().rolls -= 1;
            send_unrolled(world, &roll, errors);
        }
        Err(NotRolled::Loading) => {
            let mut store = world.resource_mut::<LootStore>();
            store.unsent().push_front(Unsent::Roll(roll));
            return false;
        }
    }
    true
}

fn to_request(world: &World, roll: &mut QueuedRoll, table: &Table) -> Request {
    let pending = &mut roll.pending;
    // A corpse and its respawn can both be in a party.
    let mut ids = Vec::new();
    pending.players.retain(|player| {
        let id = player.id().cloned();
        let is_first = id.is_none() || !ids.contains(&id);
        ids.push(id);
        is_first
    });

    let players = pending.players.iter();
    let encounter = Encounter::new(
        pending.occasion,
        pending.world_facts.clone(),
        to_actor(&pending.source),
        players.map(to_actor).collect(),
    );
    let mut request = Request::new(&roll.request, table, encounter)
        .with_assignment(pending.assignment)
        .with_position(pending.position.to_array());
    if roll.is_offer {
        request = request.offers();
    }
    if let Some(LootClock::Manual) = world.get_resource() {
        request = request.with_clock(pending.clock);
    }
    if world
        .get_resource::<LootSettings>()
        .is_some_and(|settings| settings.receipts)
    {
        request = request.with_receipt();
    }
    for player in &pending.players {
        if let (Some(id), Some(entity)) = (player.id(), player.entity)
            && let Some(seed) = world.get::<LootSeed>(entity)
        {
            request = request.with_player_seed(id.clone(), seed.seed().clone());
        }
    }
    request
}

fn to_actor(participant: &Participant) -> Actor {
    let mut actor = participant.to_actor(default());
    if actor.id.is_none() && actor.take_state() != PlayerState::default() {
        warn_once!(
            "an entity has `Pity` or `OwnedItems` but no `LootId`, so the loot database cannot \
             keep them, and it is rolled without them"
        );
    }
    actor
}
