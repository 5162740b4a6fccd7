//! Rolls a batch of requests in one transaction.
//!
//! 1. Lock the participants' rows. All locks are taken in one step and in the order of their keys,
//!    so parties that overlap cannot deadlock.
//! 2. Read those rows, the world's rows that the tables use, and earlier results for the ids.
//! 3. Roll in memory, with the same `Roller` as any game.
//! 4. Write the rows that changed, with the results, and commit.
//!
//! Most rolls read a pool and take nothing from it. So the first attempt does not lock the world's
//! rows, and such rolls run side by side. An attempt that changes one of them is rolled back, and is
//! made again with those rows locked too. A roll is a pure function, so the first attempt leaves no
//! trace.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    connection::OpenDatabase,
    database::{DatabaseError, DatabaseResult, Reads, RollRow, Writes},
    error::StoreError,
    record::{Record, StoredRoll},
    request::Request,
    snapshot::{RowKey, Snapshot},
};
use crate::{Generator, Table, support::collections::HashMap};

pub(super) struct RolledBatch {
    /// One for each request.
    pub(super) results: Vec<Result<StoredRoll, StoreError>>,
    /// The state after the last roll.
    #[cfg_attr(not(feature = "bevy"), expect(dead_code))]
    pub(super) snapshot: Snapshot,
}

/// `locks_world` is the guess that the batch changes a row of the world. It is corrected for the
/// next attempt, or the next batch.
pub(super) fn roll(
    open: &mut OpenDatabase,
    server: &str,
    requests: &[Request],
    locks_world: &mut bool,
) -> DatabaseResult<RolledBatch> {
    let needed = needed_rows(requests, open.start.generator());
    let mut keys = BTreeMap::new();
    let mut ids = Vec::new();
    for (request, needed) in requests.iter().zip(&needed) {
        if let Ok(needed) = needed {
            keys.extend(needed.iter().map(|key| (key.to_text(), key.clone())));
            ids.push(request.id());
        }
    }
    let is_world_locked = *locks_world || open.database.locks_everything();
    let is_locked = |key: &RowKey| is_world_locked || !key.is_world();
    let locked = keys.iter().filter(|(_, key)| is_locked(key));
    let loaded = open.begin(&Reads {
        is_writer: true,
        locks: locked.map(|(text, _)| text.as_str()).collect(),
        keys: keys.keys().map(String::as_str).collect(),
        requests: ids,
    })?;

    let mut snapshot = Snapshot::load(&open.start, &keys, &loaded.state);
    let earlier = loaded.rolls.iter().map(|row| (row.request.as_str(), row));
    let earlier: HashMap<_, _> = earlier.collect();
    // The index in `writes.rolls` of each id that this batch has rolled.
    let mut added: HashMap<&str, usize> = HashMap::default();
    let mut writes = Writes::default();
    let mut roll_once = |index: usize| {
        let request = &requests[index];
        let needed = needed[index].as_ref().map_err(StoreError::clone)?;
        let in_batch = added.get(request.id()).map(|index| &writes.rolls[*index]);
        if let Some(row) = earlier.get(request.id()).copied().or(in_batch) {
            return Ok(Record::read_for(row, request)?.into_roll(row));
        }
        for key in needed {
            snapshot.check(key)?;
        }
        let mut rolled = snapshot.roll(request, loaded.clock);
        let record = Record::new(request, &rolled);
        let row = RollRow {
            number: 0,
            request: request.id.clone(),
            server: server.to_owned(),
            time: loaded.clock,
            is_pending: !request.is_offer,
            data: record.to_json(),
        };
        let roll = StoredRoll {
            is_repeat: false,
            receipt: rolled.receipt.take().map(Arc::new),
            ..record.into_roll(&row)
        };
        added.insert(request.id(), writes.rolls.len());
        writes.rolls.push(row);
        let participants = request.participants().map(|id| (id.as_str(), request.id()));
        writes.history.extend(participants);
        Ok(roll)
    };
    let mut results: Vec<_> = (0..requests.len()).map(&mut roll_once).collect();
    if writes.rolls.is_empty() {
        open.database.rollback()?;
        return Ok(RolledBatch { results, snapshot });
    }
    // A source can be one of the players.
    writes.history.sort_unstable();
    writes.history.dedup();

    let mut changes_world = false;
    for (text, key) in &keys {
        if snapshot.check(key).is_err() {
            continue;
        }
        let after = snapshot.row(key);
        let has_changed = after.as_ref() != loaded.state.get(text);
        changes_world |= has_changed && key.is_world();
        match after {
            Some(data) if has_changed => writes.state.push((text, data)),
            None if is_locked(key) => writes.removed.push(text),
            _ => {}
        }
    }
    if keys.values().any(RowKey::is_world) {
        *locks_world = changes_world;
    }
    if changes_world && !is_world_locked {
        return Err(DatabaseError::Retry);
    }

    let numbers = open.database.commit(&writes)?;
    for roll in results.iter_mut().flatten() {
        if let Some(index) = added.get(roll.request.as_str()) {
            roll.number = numbers[*index] as u64;
        }
    }
    Ok(RolledBatch { results, snapshot })
}

/// The rows of each request, or the reason why it cannot be stored.
fn needed_rows(requests: &[Request], generator: Generator) -> Vec<Result<Vec<RowKey>, StoreError>> {
    // Finding a table's rows visits all its rules, and a batch has few tables.
    let mut tables: Vec<(&Table, Vec<RowKey>)> = Vec::new();
    let mut needed = Vec::new();
    for request in requests {
        let table = &request.table;
        let known = tables.iter().position(|(known, _)| known.is_same(table));
        let index = known.unwrap_or_else(|| {
            tables.push((table, RowKey::of_table(table)));
            tables.len() - 1
        });
        let mut keys = RowKey::of_participants(request, generator);
        keys.extend_from_slice(&tables[index].1);
        let checked = request.check().and(keys.iter().try_for_each(RowKey::check));
        needed.push(checked.map(|()| keys));
    }
    needed
}
