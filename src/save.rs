//! Converts between a [`LootSave`] and the run with its players.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_loot_core::internal::{ActorExt, EncounterExt, WaitingRollExt, has_progress};

use crate::{
    Actor, Encounter, FactValue, LootSave, LootState, Seed,
    players::{self, IdIndex, state_of_entity, state_of_id, with_players},
    rolling,
    run::{Delivery, LootRun, Participant, PendingRoll, RunReplaced, StateKey},
    state::{PlayerState, WaitingRoll},
    tables::TableRequest,
};

/// The fact of a saved actor that holds its entry of `LootRun::paid_rows`.
const PAID_ROW: &str = "bevy_loot:paid_row";

/// The fact of the world that marks a saved roll as a request for offers.
const OFFER: &str = "bevy_loot:offer";

pub(crate) fn save(world: &mut World) -> LootSave {
    players::settle(world);
    rolling::pin_tables(world);
    rolling::sort_found_deaths(world);
    let unnamed = with_players(world, |players| players.unnamed());
    let run = world.resource::<LootRun>();

    let is_saved = |key: &StateKey| !matches!(key, StateKey::Entity(_) | StateKey::Saved(_));
    let mut states: BTreeMap<_, _> = run.kept.clone();
    states.retain(|key, _| is_saved(key));
    for id in world
        .resource::<IdIndex>()
        .ids()
        .chain(run.paid_rows.keys())
    {
        states.insert(StateKey::Id(id.clone()), state_of_id(world, id));
    }
    for (place, entity) in unnamed.iter().enumerate() {
        let state = state_of_entity(world, world.entity(*entity));
        states.insert(StateKey::Unnamed(place), state);
    }
    let actors = states.into_iter().filter_map(|(key, state)| {
        let actor = Actor::new(key.to_saved(), default());
        match key.id().and_then(|id| run.paid_rows.get(id)) {
            Some(row) => Some(actor.with_fact(PAID_ROW, row.as_str()).with_state(state)),
            None => has_progress(&state).then(|| actor.with_state(state)),
        }
    });

    let mut save = LootSave::new(run.state().clone(), actors);
    let waiting = run.pending.iter();
    save.waiting = waiting
        .filter_map(|roll| save_roll(world, roll, &unnamed))
        .collect();
    for mut request in run
        .offers
        .iter()
        .filter_map(|roll| save_roll(world, roll, &unnamed))
    {
        request.encounter.world.set(OFFER, true);
        save.waiting.push(request);
    }
    save.undelivered = run.mailbox.clone().into();
    save
}

/// `unnamed` lists the players without an id.
pub(crate) fn save_roll(
    world: &World,
    pending: &PendingRoll,
    unnamed: &[Entity],
) -> Option<WaitingRoll> {
    let run = world.resource::<LootRun>();
    let to_actor = |participant: &Participant| {
        participant.to_actor(match &participant.key {
            Some(StateKey::Id(id)) => state_of_id(world, id),
            Some(StateKey::Entity(entity)) if let Ok(entity) = world.get_entity(*entity) => {
                state_of_entity(world, entity)
            }
            Some(key) => run.copy_kept(key),
            None => default(),
        })
    };
    let to_player = |player: &Participant| {
        let mut actor = to_actor(player);
        let key = match &player.key {
            Some(StateKey::Entity(entity)) => {
                // A trap may not come back after a load, and its drops must not wait for it.
                let is_attached = world.resource::<IdIndex>().is_attached(*entity);
                match unnamed.iter().position(|one| one == entity) {
                    Some(place) if place == 0 || !is_attached => StateKey::Unnamed(place),
                    None if unnamed.is_empty() && has_progress(&actor.state()) => {
                        StateKey::Unnamed(0)
                    }
                    _ => StateKey::Nobody,
                }
            }
            Some(key) => key.clone(),
            None => return actor,
        };
        if key == StateKey::Unnamed(0) {
            // An actor without an id and without state is nobody.
            if actor.state() == PlayerState::default() {
                actor.owned = Some(default());
            }
        }
        actor.id = key.to_saved();
        actor
    };
    let players = &pending.players;
    let encounter = Encounter::new(
        pending.occasion,
        pending.world_facts.clone(),
        to_actor(&pending.source),
        players.iter().map(to_player).collect(),
    );
    let (table, extra_tables) = match pending.table.path(world) {
        Some(path) => (path, pending.table.extra_paths(world)),
        None => (*pending.table.to_paths().first()?, Vec::new()),
    };
    let mut roll = WaitingRoll::of(table, encounter, pending.clock);
    roll.extra_tables = extra_tables;
    roll.position = pending.finite_position();
    roll.assignment = pending.assignment;
    let is_absent = |index: &usize| players[*index].delivery == Delivery::Discard;
    roll.absent = (0..players.len()).filter(is_absent).collect();
    Some(roll)
}

pub(crate) fn load(world: &mut World, save: LootSave) {
    replace_run(world, save, true);
    for entity in world.resource::<IdIndex>().entities() {
        players::restore_seed(world, entity);
    }
    players::settle(world);
    players::update_cache(world);
}

pub(crate) fn restart(world: &mut World, seed: Seed) {
    let generator = world.resource::<LootRun>().state().generator();
    replace_run(
        world,
        LootSave::new(LootState::new(seed, generator), []),
        false,
    );
    players::settle(world);
    players::update_cache(world);
}

fn replace_run(world: &mut World, save: LootSave, spare_sources: bool) {
    debug!(
        "loading a save with {} actors and {} pending rolls",
        save.actors.len(),
        save.waiting.len()
    );
    rolling::record_state(world, &save.state);
    let mut run = LootRun::new(save.state);
    for mut actor in save.actors {
        if let (Some(id), Some(FactValue::Text(row))) = (&actor.id, actor.facts.get(PAID_ROW)) {
            run.paid_rows.insert(id.clone(), row.to_string());
        }
        let state = actor.take_state();
        run.keep(StateKey::from_saved(actor.id), state);
    }
    for roll in save.waiting {
        load_roll(&mut run, roll);
    }
    run.mailbox = save.undelivered.into();
    with_players(world, |players| {
        *players.run = run;
        players.reset_all(spare_sources);
    });
    world.trigger(RunReplaced);
}

/// Adds a saved roll to the pending ones.
pub(crate) fn load_roll(run: &mut LootRun, mut roll: WaitingRoll) {
    let is_offer = roll.encounter.world.get(OFFER).is_some();
    roll.encounter.world.remove(OFFER);
    let tables = [roll.table].into_iter().chain(roll.extra_tables);
    let mut pending = PendingRoll {
        table: TableRequest::from(tables.collect::<Vec<_>>()),
        occasion: roll.encounter.occasion,
        assignment: roll.assignment,
        world_facts: roll.encounter.world,
        clock: roll.clock,
        position: roll.position.into(),
        is_unordered: false,
        source: default(),
        players: default(),
    };
    let is_free = |key: &StateKey| !run.kept.contains_key(key);
    let source_key = (run.pending.len() + run.offers.len()..)
        .map(StateKey::Saved)
        .find(is_free);
    pending.source = load_participant(run, roll.encounter.source, source_key);

    let mut unnamed = 0;
    for (index, actor) in roll.encounter.players.into_iter().enumerate() {
        let is_absent = roll.absent.contains(&index);
        let key = (!is_absent).then_some(StateKey::Unnamed(unnamed));
        let mut player = load_participant(run, actor, key.clone());
        unnamed += usize::from(player.key == key && !is_absent);
        if is_absent {
            player.make_absent();
        }
        pending.players.push(player);
    }
    run.push(pending, is_offer);
}

/// The state of an actor with an id is in `LootSave::actors`. Without an id, this may be its only
/// copy, which is then kept under `key`.
fn load_participant(run: &mut LootRun, mut actor: Actor, key: Option<StateKey>) -> Participant {
    let state = actor.take_state();
    let mut participant = Participant {
        has_pity: state.pity.is_some(),
        has_owned_items: state.owned.is_some(),
        has_memory: !state.memory.is_empty(),
        facts: actor.facts,
        ..default()
    };
    if actor.id.is_some() {
        participant.key = Some(StateKey::from_saved(actor.id));
    } else if let Some(key) = key.filter(|_| state != PlayerState::default()) {
        if !run.kept.contains_key(&key) {
            run.keep(key.clone(), state);
        }
        participant.key = Some(key);
    }
    participant
}
