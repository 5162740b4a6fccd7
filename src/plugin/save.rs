//! Takes a snapshot of the world's loot state, and puts one back.

use bevy::prelude::*;

use super::{
    LootLog,
    holders::{self, HasState, Holders},
    queue::{Participant, Queue, Waiting, Wanted},
    roster,
    run::Run,
};
use crate::{Encounter, LootId, LootSave, LootState, Seed, state::WaitingRoll};

/// The entities that a save has a place for.
fn savable(world: &mut World) -> Vec<Entity> {
    let mut unnamed = holders::unnamed_players(world);
    if unnamed.len() > 1 {
        warn_once!(
            "{} players have loot state and no `LootId`, so a save cannot tell them apart and leaves them out",
            unnamed.len()
        );
        unnamed.clear();
    }
    let mut named: Vec<_> = world
        .query_filtered::<Entity, (HasState, With<LootId>)>()
        .iter(world)
        .collect();
    // Of several entities with one id, the latest comes last, and so is the one saved.
    named.extend(world.resource::<Holders>().named());
    named.into_iter().chain(unnamed).collect()
}

pub(super) fn snapshot(world: &mut World) -> LootSave {
    // A table built in code gets its path at the first link after it is asked for, so each one is asked for.
    let unknown = world
        .resource::<Queue>()
        .waiting
        .iter()
        .filter(|waiting| waiting.table.path(world).is_none());
    if unknown.count() > 0 {
        super::link::update(world);
    }

    let mut actors = world.resource::<Holders>().parked.clone();
    for mut actor in savable(world)
        .into_iter()
        .filter_map(|entity| holders::state_of(world.get_entity(entity).ok()?))
    {
        actor.pity = actor.pity.or_else(|| actors.get(&actor.id)?.pity.clone());
        actors.insert(actor.id.clone(), actor);
    }
    let mut save = LootSave::new(
        world.resource::<Run>().roller.state().clone(),
        actors.into_values(),
    );
    let waiting_roll = |waiting: &Waiting| {
        let position = waiting
            .position
            .to_array()
            .map(|axis| if axis.is_finite() { axis } else { 0.0 });
        let actor =
            |participant: &Participant| participant.actor.as_deref().cloned().unwrap_or_default();
        Some(WaitingRoll {
            table: waiting.table.path(world)?,
            encounter: Encounter {
                occasion: waiting.occasion,
                world: waiting.world.clone(),
                source: actor(&waiting.source),
                players: waiting.players.iter().map(actor).collect(),
            },
            clock: waiting.clock,
            position,
        })
    };
    save.waiting = world
        .resource::<Queue>()
        .waiting
        .iter()
        .filter_map(waiting_roll)
        .collect();
    save
}

pub(super) fn restore(world: &mut World, save: LootSave) {
    let LootSave {
        state,
        actors,
        waiting,
        ..
    } = save;
    if let Some(log) = world
        .get_resource_mut::<LootLog>()
        .and_then(|log| log.into_inner().0.as_mut())
    {
        log.note_state(&state);
    }
    *world.resource_mut::<Run>().roller.state_mut() = state;

    let absent = |actor| Participant {
        entity: None,
        actor: Some(Box::new(actor)),
    };
    let resume = |WaitingRoll {
                      table,
                      encounter,
                      clock,
                      position,
                  }| Waiting {
        table: Wanted::Table(table.into()),
        occasion: encounter.occasion,
        world: encounter.world,
        source: absent(encounter.source),
        players: encounter.players.into_iter().map(absent).collect(),
        position: position.into(),
        clock,
    };
    world.resource_mut::<Queue>().waiting = waiting.into_iter().map(resume).collect();

    let mut holders = world.resource_mut::<Holders>();
    holders.parked.clear();
    holders.departed.clear();
    actors.into_iter().for_each(|actor| holders.park(actor));
    let entities = savable(world);
    entities
        .iter()
        .for_each(|entity| holders::reset(world, *entity));
    entities
        .iter()
        .rev()
        .for_each(|entity| holders::claim(world, *entity));
    roster::refresh(world);
}

pub(super) fn restart(world: &mut World, seed: Seed) {
    let everyone: Vec<_> = world
        .query_filtered::<Entity, HasState>()
        .iter(world)
        .collect();
    everyone
        .into_iter()
        .for_each(|entity| holders::reset(world, entity));
    let generator = world.resource::<Run>().roller.state().generator();
    restore(world, LootSave::new(LootState::new(seed, generator), []));
}
