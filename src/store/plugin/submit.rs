//! Sends the pending rolls to the worker, in order.

use bevy::prelude::*;
use bevy_loot_core::{
    internal::{
        EncounterExt, Nobody, RequestExt, SHARED_ID, StoreConfigExt, StoreErrorExt, has_progress,
    },
    store::{Request, StoreError},
};

use super::{
    copies,
    protocol::{Job, Order},
    resource::{LootStore, QueuedRoll, Unsent},
    results::{send_failure, send_unrolled},
};
use crate::{
    Encounter, Table, deaths,
    players::state_of_entity,
    rolling::{BeforeDrops, LootLog, LootSettings, Opening, is_observed, sort_found_deaths},
    run::{Delivery, LootClock, LootRun, Participant, PendingRoll, RollHandoff, StateKey},
    state::{Occasion, PlayerState},
    support::sealed::Sealed,
    tables::NotRolled,
};

/// Openings that the game names itself, on [`Commands`] and on a [`World`].
pub trait LootStoreExt: Sealed {
    /// Like [`open_loot`](crate::plugin::LootWorldExt::open_loot), but it happens only once for each
    /// `request` id, on any server. Use it for a paid pull that a client may send again.
    ///
    /// A repeat sends a [`RollCommitted`](super::RollCommitted) with the first result, and no drop
    /// events, whatever facts have changed since. The same id with another table or opener is a
    /// [`StoreFailed`](super::StoreFailed).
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
        take_roll(self, Some(request.into()), pending, false);
        count_waiting(self);
    }
}

/// Moves the world's queues to the store's.
pub(super) fn take_rolls(world: &mut World) {
    sort_found_deaths(world);
    while let Some(pending) = world.resource_mut::<LootRun>().pending.pop_front() {
        take_roll(world, None, pending, false);
    }
    while let Some(pending) = world.resource_mut::<LootRun>().offers.pop_front() {
        take_roll(world, None, pending, true);
    }
    count_waiting(world);
}

fn take_roll(world: &mut World, request: Option<String>, pending: PendingRoll, is_offer: bool) {
    // The roll must see what the game has changed until now.
    let participants = pending.players.iter().chain([&pending.source]);
    for id in participants.filter_map(Participant::id) {
        copies::send_changes(&mut *world, id);
    }
    if pending.killer_id().is_none() {
        copies::send_changes(&mut *world, &SHARED_ID);
    }
    let mut source_state = match &pending.source.key {
        None | Some(StateKey::Id(_)) => PlayerState::default(),
        Some(key @ StateKey::Entity(entity)) => match world.get_entity(*entity) {
            Ok(entity) => state_of_entity(world, entity),
            Err(_) => world.resource::<LootRun>().copy_kept(key),
        },
        Some(key) => world.resource_mut::<LootRun>().take_kept(key),
    };
    // The next opening would start from the same state.
    if pending.occasion != Occasion::Death {
        let state = std::mem::take(&mut source_state);
        if has_progress(&state) || state.pity.is_some() {
            warn_once!("a source has loot state but no `LootId`, so the database cannot use it");
        }
    }
    let mut store = world.resource_mut::<LootStore>();
    let is_named = request.is_some();
    let request = request.unwrap_or_else(|| store.new_request_id());
    store.push_roll(QueuedRoll {
        request,
        pending,
        is_offer,
        is_named,
        source_state,
        restarted: Vec::new(),
    });
}

fn count_waiting(world: &mut World) {
    world.resource_mut::<RollHandoff>().waiting = world.resource::<LootStore>().rolls;
}

pub(super) fn submit(world: &mut World) {
    world.resource_mut::<LootStore>().has_rolled = true;
    if world.contains_resource::<LootLog>() {
        warn_once!("`LootLog` records nothing with a database: use `loot store history`");
    }
    #[cfg(feature = "live")]
    if world.contains_resource::<crate::rolling::LiveLog>() {
        warn_once!("the live link sends no kills with a database: use `loot store history`");
    }
    take_rolls(world);
    send_unsent(world, false);
}

/// Every system has now had the events of this frame.
pub(super) fn end_frame(world: &mut World) {
    copies::send_all_changes(world, false);
    send_unsent(world, false);
    let mut store = world.resource_mut::<LootStore>();
    for request in std::mem::take(&mut store.to_acknowledge) {
        store.acknowledge(request);
    }
}

/// No later frame would send the deaths that came after `LootSystems::Roll`, or that are behind a
/// table that is still loading.
pub(super) fn submit_last(world: &mut World) {
    deaths::detect_now(world);
    take_rolls(world);
    copies::send_all_changes(world, true);
    send_unsent(world, true);
}

fn send_unsent(world: &mut World, is_last: bool) {
    // What observers add waits for the next frame.
    let count = world.resource_mut::<LootStore>().unsent().len();
    for _ in 0..count {
        let Some(roll) = submit_next(world) else {
            continue;
        };
        let mut store = world.resource_mut::<LootStore>();
        if !is_last {
            store.unsent().push_front(Unsent::Roll(roll));
            break;
        }
        store.rolls -= 1;
        let error = StoreError::unavailable("the app closed before the table had loaded");
        error!("{error}");
        send_failure(world, Some(*roll), error);
    }
    request_players(world);

    let mut store = world.resource_mut::<LootStore>();
    let error = StoreError::queue_full(store.config.queue_limit());
    let refused = std::mem::take(&mut store.refused);
    if !refused.is_empty() {
        error!("{error}, so {} more are lost", refused.len());
    }
    for roll in refused {
        send_failure(world, Some(roll), error.clone());
    }
    count_waiting(world);
}

/// Only one such job is under way at a time, so they do not pile up while the database is away.
fn request_players(world: &mut World) {
    let store = world.resource_mut::<LootStore>().into_inner();
    let ids = &mut store.to_load;
    ids.retain(|id| store.tracked.contains_key(id));
    if !store.is_loading && !ids.is_empty() {
        store.is_loading = true;
        let job = Job::Load(ids.drain(..ids.len().min(1024)).collect());
        store.send(Order::Job(job));
    }
}

/// Returns the next roll if it waits for its table.
fn submit_next(world: &mut World) -> Option<Box<QueuedRoll>> {
    let mut store = world.resource_mut::<LootStore>();
    let mut roll = match store.unsent().pop_front()? {
        Unsent::Roll(roll) => roll,
        Unsent::Change(change) => {
            store.send(Order::Job(Job::Change(change)));
            return None;
        }
    };
    match roll.pending.table.find(world) {
        Ok(table) => {
            debug!("sending the request {:?} to the database", roll.request);
            let request = to_request(world, &mut roll, &table);
            let mut store = world.resource_mut::<LootStore>();
            store.send(Order::Job(Job::Roll(Box::new(request))));
            store.sent.push_back(*roll);
        }
        // The first try may have been committed before its chest was despawned.
        Err(NotRolled::Failed(errors)) if roll.is_named => {
            let mut store = world.resource_mut::<LootStore>();
            store.send(Order::Job(Job::Repeat {
                request: roll.request.clone(),
                opener: roll.pending.killer_id(),
                otherwise: StoreError::invalid(errors.to_string()),
            }));
            store.sent.push_back(*roll);
        }
        Err(NotRolled::Failed(errors)) => {
            warn_once!(
                "a death or an opening drops nothing, because its table has errors: {errors}"
            );
            world.resource_mut::<LootStore>().rolls -= 1;
            send_unrolled(world, &roll, errors);
        }
        Err(NotRolled::Loading) => return Some(roll),
    }
    None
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

    let nobody = Nobody {
        has_pity: !pending.source.has_pity && !pending.source.refuses_pity,
        has_sources_memory: pending.source.has_memory,
    };
    let source = (pending.source).to_actor(std::mem::take(&mut roll.source_state));
    let mut players = Vec::new();
    for player in &pending.players {
        if player.id().is_none() && player.entity.is_some() {
            warn_once!(
                "a player has no `LootId`, so the loot database does not use that player's \
                 components, and all killers without an id share one state"
            );
        }
        players.push(player.to_actor(default()));
    }
    let facts = pending.world_facts.clone();
    let encounter = Encounter::new(pending.occasion, facts, source, players);
    let mut request = Request::new(&roll.request, table, encounter)
        .with_assignment(pending.assignment)
        .with_position(pending.position.to_array())
        .allowing_no_ids(nobody);
    let is_split = (pending.players.iter()).any(|player| player.delivery == Delivery::Discard);
    if roll.is_offer {
        request = request.offers();
    } else if is_split || is_observed::<BeforeDrops>(world) {
        request = request.draft();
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
    request
}
