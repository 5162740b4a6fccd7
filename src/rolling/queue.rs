//! Rolls the pending deaths and openings.

use bevy::prelude::*;
use bevy_loot_core::internal::HashMap;

use super::{
    events::{BeforeDrops, DropEvent, LootRolled, is_observed},
    order::sort_found_deaths,
    outbox::{Outbox, trigger_before_drops},
    roll::with_rolls,
};
use crate::{
    Diagnostics, Table,
    players::{settle, update_cache},
    run::{LootRun, RollHandoff},
    support::warnings::Warnings,
    tables::{LootLibrary, NotRolled, TableRequest},
};

/// How many rolls share one write of messages, when no observer needs to see each roll alone.
const BATCH_SIZE: usize = 64;

/// Rolls the queue in order, and stops at a table that is still loading.
///
/// Rolls that observers add wait for the next run, so a bag that contains itself cannot freeze the
/// game.
pub(super) fn roll_pending(world: &mut World) {
    let count = world.resource::<LootRun>().pending.len();
    if count > 0 {
        sort_found_deaths(world);
        roll_first(world, count);
        update_cache(world);
    }
}

/// Gives the queues to the database, if there is one. Returns whether there is.
pub(super) fn hand_off(world: &mut World) -> bool {
    let take_rolls = world
        .get_resource::<RollHandoff>()
        .map(|handoff| handoff.take_rolls);
    take_rolls.map(|take_rolls| take_rolls(world)).is_some()
}

/// Rolls the first `count` rolls of the queue now, and stops at a table that is still loading.
pub(crate) fn roll_first(world: &mut World, mut count: usize) {
    if hand_off(world) {
        return;
    }
    let mut tables = HashMap::default();
    let mut outbox = Outbox::default();
    while count > 0
        && let Some(next) = world.resource::<LootRun>().pending.front()
    {
        if !tables.contains_key(&next.table) {
            let request = next.table.clone();
            match request.find(world) {
                Ok(table) => _ = tables.insert(request, table),
                Err(NotRolled::Failed(errors)) => {
                    fail_next(world, &mut outbox, errors);
                    count -= 1;
                }
                Err(NotRolled::Loading) => {
                    debug!("the pending rolls wait for {request:?} to load");
                    return;
                }
            }
        } else if is_observed::<BeforeDrops>(world) {
            roll_with_edits(world, &tables, &mut outbox);
            count -= 1;
        } else {
            let is_observed = is_observed::<DropEvent>(world)
                || super::followers::are_observed::<DropEvent>(world)
                || is_observed::<LootRolled>(world);
            let size = if is_observed { 1 } else { BATCH_SIZE };
            count -= roll_batch(world, &tables, &mut outbox, count.min(size));
        }
        outbox.send(world);
    }
}

/// Rolls until it meets a table that is not in `tables`. Returns how many it rolled.
fn roll_batch(
    world: &mut World,
    tables: &HashMap<TableRequest, Table>,
    outbox: &mut Outbox,
    limit: usize,
) -> usize {
    let mut count = 0;
    let mut must_settle = false;
    with_rolls(world, &mut |rolls, mut rng| {
        // A roll is large, so it stays where it is.
        let mut queue = std::mem::take(&mut rolls.players.run.pending);
        let mut last: Option<(&TableRequest, &Table)> = None;
        let mut batch = queue.iter_mut().take(limit).peekable();
        while let Some(pending) = batch.next() {
            last = last.filter(|(request, _)| **request == pending.table);
            last = last.or_else(|| tables.get_key_value(&pending.table));
            let Some((_, table)) = last else { break };
            let next = batch.peek().map(|next| &**next);
            rolls.roll(pending, next, table, rng.as_deref_mut());
            outbox.add_roll(rolls, pending, table);
            count += 1;
        }
        queue.drain(..count);
        rolls.players.run.pending = queue;
        must_settle = rolls.players.index.has_arrivals();
    });
    if must_settle {
        settle(world);
    }
    count
}

/// Rolls the next roll, and lets the observers of [`BeforeDrops`] edit its stacks.
fn roll_with_edits(world: &mut World, tables: &HashMap<TableRequest, Table>, outbox: &mut Outbox) {
    let Some(mut pending) = world.resource_mut::<LootRun>().pending.pop_front() else {
        return;
    };
    let table = &tables[&pending.table];
    // An observer may roll offers, which would reuse the buffer.
    let mut rolled = default();
    with_rolls(world, &mut |rolls, rng| {
        rolls.roll(&mut pending, None, table, rng);
        std::mem::swap(&mut rolls.runtime.rolled, &mut rolled);
    });
    settle(world);
    trigger_before_drops(world, &pending, table, &mut rolled.stacks);
    with_rolls(world, &mut |rolls, _| {
        std::mem::swap(&mut rolls.runtime.rolled, &mut rolled);
        outbox.add_roll(rolls, &mut pending, table);
    });
}

fn fail_next(world: &mut World, outbox: &mut Outbox, errors: Diagnostics) {
    let Some(pending) = world.resource_mut::<LootRun>().pending.pop_front() else {
        return;
    };
    let table = pending.table.path(world);
    let message = || {
        format!(
            "{} drops nothing, because its table has errors",
            pending.target()
        )
    };
    if world
        .resource::<Warnings>()
        .once(("failed", table), message)
    {
        let already_logged = world.resource::<LootLibrary>().diagnostics();
        for error in errors
            .iter()
            .filter(|error| !already_logged.contains(error))
        {
            error!("{error}");
        }
    }
    outbox.add_failure(LootRolled {
        error: Some(errors),
        extra_tables: pending.table.extra_paths(world),
        ..LootRolled::of(&pending, table)
    });
}
