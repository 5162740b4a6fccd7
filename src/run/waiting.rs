//! Turns the waiting rolls of a save, or of a player from another world, into pending ones.

use bevy::prelude::*;

use super::{
    LootRun,
    pending::{Participant, PendingRoll, StateKey},
};
use crate::{
    Actor,
    state::{PlayerState, WaitingRoll},
    tables::TableRequest,
};

/// The fact of the world that marks a saved roll as a request for offers.
pub(crate) const OFFER: &str = "bevy_loot:offer";

/// Adds rolls from another world. Its clock may be far ahead, which would empty this world's pools.
pub(crate) fn import_rolls(run: &mut LootRun, rolls: Vec<WaitingRoll>, now: f64) {
    for mut roll in rolls {
        roll.clock = roll.clock.min(now);
        load_roll(run, roll);
    }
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
