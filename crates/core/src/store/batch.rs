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
use crate::{Generator, Table, roll::Rolled, support::collections::HashMap};

pub(super) struct RolledBatch {
    /// One for each request.
    pub(super) results: Vec<Result<StoredRoll, StoreError>>,
    /// The state after the last roll.
    pub(super) snapshot: Snapshot,
}

/// `locks_world` is the guess that the batch changes a row of the world. It is corrected for the
/// next attempt, or the next batch.
pub(super) fn roll(
    open: &mut OpenDatabase,
    server: &str,
    counts_unclaimed: bool,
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

    let earlier = loaded.rolls.iter().map(|row| (row.request.as_str(), row));
    let earlier: HashMap<_, _> = earlier.collect();
    let mut failures: Vec<_> = needed
        .iter()
        .map(|keys| keys.as_ref().err().cloned())
        .collect();
    let (snapshot, mut results, rolls, added) = 'batch: loop {
        let mut snapshot = Snapshot::load(&open.start, &keys, &loaded.state);
        let mut results = Vec::new();
        let mut rolls: Vec<RollRow> = Vec::new();
        // The index in `rolls` and the request of each id that this batch has rolled.
        let mut added: HashMap<&str, (usize, &Request)> = HashMap::default();
        for (index, request) in requests.iter().enumerate() {
            let in_batch = added.get(request.id()).map(|(index, _)| &rolls[*index]);
            let mut keys = needed[index].iter().flatten();
            results.push(if let Some(error) = &failures[index] {
                Err(error.clone())
            } else if let Some(row) = earlier.get(request.id()).copied().or(in_batch) {
                Record::read_for(row, request).map(|record| record.into_roll(row))
            } else if let Err(error) = keys.try_for_each(|key| snapshot.check(key)) {
                Err(error)
            } else {
                let roll = || snapshot.roll(request, loaded.clock, counts_unclaimed);
                match StoreError::catch_panic(roll) {
                    Ok(rolled) => {
                        let (row, roll) = to_result(request, rolled, server, loaded.clock);
                        added.insert(request.id(), (rolls.len(), request));
                        rolls.push(row);
                        Ok(roll)
                    }
                    // The roll has left the state half changed, so the others start again.
                    Err(error) => {
                        failures[index] = Some(error);
                        continue 'batch;
                    }
                }
            });
        }
        break (snapshot, results, rolls, added);
    };
    if rolls.is_empty() {
        open.database.rollback()?;
        return Ok(RolledBatch { results, snapshot });
    }

    let mut writes: Writes<'_> = snapshot.writes(&keys, &loaded.state, is_locked);
    let written = writes.state.iter().map(|(key, _)| key);
    let removed = writes.removed.iter();
    let mut changed = written.chain(removed.filter(|key| loaded.state.contains_key(*key)));
    let changes_world = changed.any(|key| key.starts_with(RowKey::WORLD));
    if keys.values().any(RowKey::is_world) {
        *locks_world = changes_world;
    }
    if changes_world && !is_world_locked {
        return Err(DatabaseError::Retry);
    }

    writes.rolls = rolls;
    for (id, (_, request)) in &added {
        let participants = request.participants().map(|one| (one.as_str(), *id));
        writes.history.extend(participants);
    }
    // A source can be one of the players.
    writes.history.sort_unstable();
    writes.history.dedup();
    let numbers = open.database.commit(&writes)?;
    for roll in results.iter_mut().flatten() {
        if let Some((index, _)) = added.get(roll.request.as_str()) {
            roll.number = numbers[*index] as u64;
        }
    }
    Ok(RolledBatch { results, snapshot })
}

fn to_result(request: &Request, rolled: Rolled, server: &str, time: f64) -> (RollRow, StoredRoll) {
    let record = Record::new(request, &rolled);
    let row = RollRow {
        number: 0,
        request: request.id.clone(),
        server: server.to_owned(),
        time,
        is_pending: !request.is_offer,
        data: record.to_json(),
    };
    let roll = StoredRoll {
        is_repeat: false,
        receipt: rolled.receipt.map(Arc::new),
        ..record.into_roll(&row)
    };
    (row, roll)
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
