//! Rolls deaths and openings in the order that they happened.

use bevy::prelude::*;

use super::{
    LootLibrary, LootRolled, NotRolled,
    capture::Capture,
    holders::Holders,
    lending::Holder,
    outbox::Outbox,
    parts::Parts,
    queue::{Queue, Waiting, Wanted},
    roster,
    run::{Notice, Records, Run},
};
use crate::{Actor, Diagnostics, Encounter, Table, roll::Rolled, state::ForcedDrops};

/// Buffers that outlive a roll only so that the next need not allocate them.
#[derive(Default)]
pub(super) struct Bench {
    pub(super) encounter: Encounter,
    pub(super) rolled: Rolled,
    /// One for each player.
    pub(super) holders: Vec<Holder>,
    is_for_offers: bool,
}

/// What observers add meanwhile waits for the next run, so that a bag which holds itself cannot freeze a frame.
pub(super) fn roll_waiting(world: &mut World, mut bench: Local<Bench>, mut outbox: Local<Outbox>) {
    let parts = world.resource::<Capture>().parts;
    let mut left = world.resource::<Queue>().waiting.len();
    while left > 0 {
        // No observer of loot events runs between unobserved deaths, so what is read here serves many.
        let (records, batch) = (Records::of(world), outbox.open(world).min(left));
        let mut latest: Option<(Wanted, Table)> = None;
        left -= batch;
        for _ in 0..batch {
            let Some(mut next) = world.resource_mut::<Queue>().waiting.pop_front() else {
                break;
            };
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
    if world.resource::<Queue>().waiting.is_empty() {
        world.resource_mut::<Holders>().departed.clear();
    }
    roster::refresh(world);
}

impl Bench {
    pub(super) fn for_offers() -> Self {
        Self {
            is_for_offers: true,
            ..default()
        }
    }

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
        let Self {
            encounter,
            rolled,
            holders,
            is_for_offers,
        } = self;
        let needs_owned = table.0.analysis.uses.skip_owned;
        (encounter.occasion, encounter.world) =
            (waiting.occasion, std::mem::take(&mut waiting.world));
        encounter.players.clear();
        holders.clear();
        for player in &mut waiting.players {
            let actor = encounter.players.push_mut(player.take_actor());
            let holder = Holder::of_player(world, player.entity, actor);
            if needs_owned {
                holder.start_owning(world, parts);
            }
            holder.check_out(world, parts, actor, needs_owned);
            player.entity = holder.entity().or(player.entity);
            holders.push(holder);
        }
        encounter.source = waiting.source.take_actor();
        let mut source_holder = Holder::find(world, waiting.source.entity, &encounter.source);
        source_holder.check_out(world, parts, &mut encounter.source, false);
        waiting.source.entity = waiting.source.entity.or(source_holder.entity());
        // What killed itself must not be forced twice, nor have its counters written over by a stale copy.
        let is_same = |(holder, player): (&Holder, &Actor)| {
            *holder == source_holder
                && (*holder != Holder::Parked || player.id == encounter.source.id)
        };
        if source_holder != Holder::Nobody && holders.iter().zip(&encounter.players).any(is_same) {
            (encounter.source.forced, source_holder) = (default(), Holder::Nobody);
        }

        let withheld = is_for_offers.then(|| withhold_forced(encounter, table));
        Run::roll(world, records, table, encounter, waiting.clock, rolled);
        if let Some(withheld) = withheld {
            actors(encounter)
                .zip(withheld)
                .for_each(|(actor, forced)| actor.forced = forced);
        }

        source_holder.check_in(world, parts, &encounter.source);
        for (holder, actor) in holders.iter().zip(&encounter.players) {
            holder.check_in(world, parts, actor);
        }
    }
}

fn actors(encounter: &mut Encounter) -> impl Iterator<Item = &mut Actor> {
    encounter.players.iter_mut().chain([&mut encounter.source])
}

/// An offer may be turned down, so it cannot keep a promise that was made of any drop.
fn withhold_forced(encounter: &mut Encounter, table: &Table) -> Vec<ForcedDrops> {
    let withhold = |actor: &mut Actor| {
        let named = actor.forced.take_naming(table.id());
        std::mem::replace(&mut actor.forced, named.into_iter().collect())
    };
    actors(encounter).map(withhold).collect()
}

impl Waiting {
    fn release(&mut self, world: &mut World, errors: Diagnostics) -> LootRolled {
        let table = self.table.path(world);
        if world
            .resource_mut::<Run>()
            .told
            .insert(Notice::Failed(table))
        {
            let reported = world.resource::<LootLibrary>().diagnostics();
            errors
                .iter()
                .filter(|error| !reported.contains(error))
                .for_each(|error| error!("{error}"));
            warn!(
                "{} drops nothing, since its table has errors",
                self.target()
            );
        }
        let source_facts = self.source.take_actor().facts;
        LootRolled {
            error: Some(errors),
            ..self.summary(table, source_facts)
        }
    }
}
