//! The queue of pending rolls, and the system that rolls it.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::{
    offers::OfferQueue,
    outbox::{self, Outbox},
    pending::PendingRoll,
    position::DespawnedParents,
    roll::RollBuffers,
    runtime::{LootRuntime, Recording, RollWarning},
};
use crate::{
    Diagnostics, Table,
    players::{StateStore, update_cache},
    tables::{LootLibrary, NotRolled, TableRequest},
};

/// How many rolls share one write of messages, when no observer needs to see each roll alone.
const BATCH_SIZE: usize = 64;

/// The pending rolls, oldest first.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct RollQueue(VecDeque<PendingRoll>);

pub(super) fn has_pending(queue: Res<RollQueue>) -> bool {
    !queue.is_empty()
}

/// Rolls the queue in order, and stops at a table that is still loading.
///
/// Rolls that observers add wait for the next run, so a bag that contains itself cannot freeze the
/// game.
pub(super) fn roll_pending(world: &mut World, mut batch: Local<RollBatch>) {
    let count = world.resource::<RollQueue>().len();
    batch.roll_all(world, count);
    update_cache(world);
}

/// Rolls the first `count` rolls of the queue now, and stops at a table that is still loading.
pub(crate) fn roll_first(world: &mut World, count: usize) {
    RollBatch::default().roll_all(world, count);
}

pub(super) fn remove_temporary_state(
    queue: Res<RollQueue>,
    offers: Res<OfferQueue>,
    mut store: ResMut<StateStore>,
    mut parents: ResMut<DespawnedParents>,
) {
    parents.0.clear();
    if queue.is_empty() && offers.is_empty() {
        store.remove_temporary();
    }
}

/// Rolls several deaths in a row. No observer runs between them, so they share lookups.
#[derive(Default)]
pub(super) struct RollBatch {
    buffers: RollBuffers,
    outbox: Outbox,
}

impl RollBatch {
    fn roll_all(&mut self, world: &mut World, mut remaining: usize) {
        if super::handoff::hand_off(world) {
            return;
        }
        while remaining > 0 {
            match self.roll(world, remaining) {
                0 => break,
                count => remaining -= count,
            }
        }
    }

    /// Takes at most `limit` rolls from the queue, sends their events, and returns their number.
    fn roll(&mut self, world: &mut World, limit: usize) -> usize {
        let recording = Recording::read(world);
        let is_observed = outbox::has_observers(world);
        let size = if is_observed { 1 } else { BATCH_SIZE };
        let mut last_table = None;
        let mut count = 0;
        while count < size.min(limit)
            && let Some(mut pending) = world.resource_mut::<RollQueue>().pop_front()
        {
            match find_table(world, &pending.table, &mut last_table) {
                Ok(table) => {
                    self.buffers.roll(world, recording, &mut pending, table);
                    let rolled = &mut self.buffers.rolled;
                    if is_observed {
                        outbox::trigger_before_drops(world, &pending, table, rolled);
                    }
                    debug!(
                        "roll {} of {:?} for {} dropped {} stacks",
                        rolled.id,
                        table.id(),
                        pending.target(),
                        rolled.stacks.len()
                    );
                    self.buffers.record_owned_items(world, &pending);
                    self.outbox
                        .add_roll(world, pending, table, &mut self.buffers.rolled);
                }
                Err(NotRolled::Failed(errors)) => self.fail(world, pending, errors),
                Err(NotRolled::Loading) => {
                    debug!("the pending rolls wait for {:?} to load", pending.table);
                    world.resource_mut::<RollQueue>().push_front(pending);
                    break;
                }
            }
            count += 1;
        }
        self.outbox.send(world);
        count
    }

    fn fail(&mut self, world: &mut World, pending: PendingRoll, errors: Diagnostics) {
        let table = pending.table.path(world);
        let mut runtime = world.resource_mut::<LootRuntime>();
        if runtime.warned.insert(RollWarning::TableFailed(table)) {
            let already_logged = world.resource::<LootLibrary>().diagnostics();
            for error in errors.iter() {
                if !already_logged.contains(error) {
                    error!("{error}");
                }
            }
            let source = pending.target();
            warn!("{source} drops nothing, because its table has errors");
        }
        self.outbox.add_failure(world, pending, table, errors);
    }
}

/// Deaths of one table often come together, so `last` remembers the previous lookup.
#[inline]
fn find_table<'a>(
    world: &mut World,
    request: &TableRequest,
    last: &'a mut Option<(TableRequest, Table)>,
) -> Result<&'a Table, NotRolled> {
    let entry = match last.take() {
        Some(entry) if entry.0 == *request => entry,
        _ => (request.clone(), request.find(world)?),
    };
    Ok(&last.insert(entry).1)
}
