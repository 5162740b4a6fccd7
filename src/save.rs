//! Converts between a [`LootSave`] and the run with its players.

pub(crate) mod travel;

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_loot_core::internal::{ActorExt, EncounterExt, WaitingRollExt, has_progress};

use crate::{
    Actor, Encounter, FactValue, LootSave, LootState, Seed,
    players::{self, IdIndex, state_of_entity, state_of_id, with_players},
    rolling,
    run::{Delivery, LootRun, OFFER, Participant, PendingRoll, RunReplaced, StateKey, load_roll},
    state::{PlayerState, WaitingRoll},
};

/// The fact of a saved actor that holds its entry of `LootRun::paid_rows`.
const PAID_ROW: &str = "bevy_loot:paid_row";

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
fn save_roll(world: &World, pending: &PendingRoll, unnamed: &[Entity]) -> Option<WaitingRoll> {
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
