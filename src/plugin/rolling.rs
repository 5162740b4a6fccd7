//! Rolls deaths and openings in the order that they happened.

use bevy::prelude::*;

use super::{
    LootLibrary, LootRolled, NotRolled,
    capture::Capture,
    holders,
    outbox::Outbox,
    parts::Parts,
    queue::{Queue, Waiting, Wanted},
    roster,
    run::{Notice, Records, Run},
};
use crate::{Diagnostics, Encounter, Table, roll::Rolled};

/// Buffers that outlive a roll only so that the next need not allocate them.
#[derive(Default)]
pub(super) struct Bench {
    pub(super) encounter: Encounter,
    pub(super) rolled: Rolled,
    /// The entity that holds each player's state now.
    holders: Vec<Option<Entity>>,
}

/// What observers add meanwhile waits for the next run, so that a bag which holds itself cannot freeze a frame.
pub(super) fn roll_waiting(world: &mut World, mut bench: Local<Bench>, mut outbox: Local<Outbox>) {
    let parts = world.resource::<Capture>().parts;
    let mut left = world.resource::<Queue>().waiting.len();
    while left > 0 {
        // None of the game's code runs between unobserved deaths, so what is read here holds for many.
        let (records, batch) = (Records::of(world), outbox.open(world).min(left));
        let mut latest: Option<(Wanted, Table)> = None;
        left -= batch;
        for _ in 0..batch {
            let Some(mut next) = world.resource_mut::<Queue>().waiting.pop_front() else { break };
            let table = match &mut latest {
                Some((wanted, table)) if *wanted == next.table => table,
                latest => match next.table.find(world) {
                    Ok(table) => &latest.insert((next.table.clone(), table)).1,
                    Err(NotRolled::Failed(errors)) => {
                        outbox.finish(next.release(world, errors));
                        continue;
                    }
                    Err(NotRolled::Loading) => {
                        world.resource_mut::<Queue>().waiting.push_front(next);
                        left = 0;
                        break;
                    }
                },
            };
            bench.roll(world, &parts, records, &mut next, table);
            outbox.announce(world, &parts, &next, table, &mut bench);
        }
        outbox.send(world);
    }
    roster::refresh(world);
}

impl Bench {
    /// Rolls with the counters as they are now, and writes them back. It takes the facts and actors out of `waiting`.
    #[inline]
    pub(super) fn roll(
        &mut self,
        world: &mut World,
        parts: &Parts,
        records: Records,
        waiting: &mut Waiting,
        table: &Table,
    ) {
        let Self { encounter, rolled, holders } = self;
        let needs_owned = table.0.footprint.uses.skip_owned;
        (encounter.occasion, encounter.world) = (waiting.occasion, std::mem::take(&mut waiting.world));
        encounter.source = waiting.source.take_actor();
        let source_holder = holders::check_out(world, parts, waiting.source.entity, &mut encounter.source, false);
        waiting.source.entity = waiting.source.entity.or(source_holder);

        encounter.players.clear();
        holders.clear();
        for player in &mut waiting.players {
            let actor = encounter.players.push_mut(player.take_actor());
            if player.entity.is_none() && actor.id.is_none() && (actor.pity.is_some() || actor.owned.is_some()) {
                player.entity = <[Entity; 1]>::try_from(holders::unnamed_players(world)).ok().map(|[only]| only);
            }
            let holder = holders::check_out(world, parts, player.entity, actor, needs_owned);
            player.entity = holder.or(player.entity);
            holders.push(holder);
        }
        // What killed itself must not be forced twice, nor have its counters written over by a stale copy.
        let source_is_player = source_holder.is_some() && holders.contains(&source_holder);
        if source_is_player {
            encounter.source.forced = default();
        }

        Run::roll(world, records, table, encounter, waiting.clock, rolled);

        if !source_is_player {
            holders::check_in(world, parts, source_holder, &encounter.source);
        }
        for (holder, actor) in holders.iter().zip(&encounter.players) {
            holders::check_in(world, parts, *holder, actor);
        }
    }
}

impl Waiting {
    fn release(&mut self, world: &mut World, errors: Diagnostics) -> LootRolled {
        let table = self.table.path(world);
        if world.resource_mut::<Run>().told.insert(Notice::Failed(table)) {
            let reported = world.resource::<LootLibrary>().diagnostics();
            errors.iter().filter(|error| !reported.contains(error)).for_each(|error| error!("{error}"));
            warn!("{} drops nothing, since its table has errors", self.target());
        }
        let source_facts = self.source.take_actor().facts;
        LootRolled { error: Some(errors), ..self.summary(table, source_facts) }
    }
}
