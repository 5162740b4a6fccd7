//! What a store needs from a database. Each has the same four tables:
//!
//! | Table | One row for each |
//! |---|---|
//! | `loot_meta` | database: the schema version, the seed and the generator |
//! | `loot_state` | player, pool, world variable, world deck and running server, as JSON under a key; and link from a source to a player who has a stream for it |
//! | `loot_rolls` | request id, with the result as JSON |
//! | `loot_history` | participant of a roll |

use std::collections::BTreeMap;

use super::error::StoreError;

pub(super) type DatabaseResult<T> = Result<T, DatabaseError>;

pub(super) enum DatabaseError {
    /// Another server got there first. The transaction starts again.
    Retry,
    Failed(StoreError),
}

impl From<StoreError> for DatabaseError {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

/// The row of `loot_meta`, apart from its version.
pub(super) struct Settings {
    pub(super) seed: String,
    pub(super) generator: String,
}

/// What a transaction reads when it begins.
#[derive(Default)]
pub(super) struct Reads<'a> {
    /// Whether the transaction may write.
    #[cfg_attr(
        not(feature = "sqlite"),
        expect(dead_code, reason = "PostgreSQL locks rows instead")
    )]
    pub(super) is_writer: bool,
    /// The keys to lock before anything is read. They are sorted, so that no two transactions can
    /// wait for each other. A key without a row is locked too.
    #[cfg_attr(
        not(feature = "postgres"),
        expect(dead_code, reason = "SQLite locks the whole database instead")
    )]
    pub(super) locks: Vec<&'a str>,
    pub(super) keys: Vec<&'a str>,
    pub(super) requests: Vec<&'a str>,
}

impl<'a> Reads<'a> {
    /// For a transaction that changes these rows.
    pub(super) fn locking(keys: Vec<&'a str>) -> Self {
        Self {
            is_writer: true,
            locks: keys.clone(),
            keys,
            requests: Vec::new(),
        }
    }
}

pub(super) struct Loaded {
    pub(super) version: Option<i64>,
    /// The database's time after the locks were taken, in seconds since 1970.
    pub(super) clock: f64,
    /// The JSON of each key that has a row.
    pub(super) state: BTreeMap<String, String>,
    pub(super) rolls: Vec<RollRow>,
}

#[derive(Clone)]
pub(super) struct RollRow {
    /// The database chooses it on insert.
    pub(super) number: i64,
    pub(super) request: String,
    pub(super) server: String,
    pub(super) time: f64,
    pub(super) is_pending: bool,
    pub(super) data: String,
}

#[derive(Default)]
pub(super) struct Writes<'a> {
    pub(super) state: Vec<(String, String)>,
    /// The locked keys that must end without a row.
    pub(super) removed: Vec<String>,
    /// A request id, and the new data of its row.
    pub(super) replaced: Vec<(String, String)>,
    /// New rolls, in order.
    pub(super) rolls: Vec<RollRow>,
    /// A participant's id and a request id.
    pub(super) history: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Copy)]
pub(super) enum RollFilter<'a> {
    /// The pending rolls of a server, oldest first.
    Pending { server: &'a str },
    /// The latest rolls of a player, newest first.
    History { player: &'a str, limit: i64 },
    /// All rolls of a player, locked, so that erasing two members of a party loses neither change.
    ToErase { player: &'a str },
}

/// One connection. The methods after `begin` run inside its transaction.
pub(super) trait Database: Send {
    /// The version in `loot_meta`, or `None` if there is no such table.
    fn version(&mut self) -> DatabaseResult<Option<i64>>;

    /// Creates the tables, unless another server just did. Returns where it made them.
    fn create(&mut self, settings: &Settings) -> DatabaseResult<Option<String>>;

    fn settings(&mut self) -> DatabaseResult<Settings>;

    /// Whether a writer has the whole database to itself, whatever its `locks` are.
    fn locks_everything(&self) -> bool;

    fn begin(&mut self, reads: &Reads<'_>) -> DatabaseResult<Loaded>;

    /// The first `limit` rows whose keys are above `low` and below `high`.
    fn rows_between(
        &mut self,
        low: &str,
        high: &str,
        limit: i64,
    ) -> DatabaseResult<BTreeMap<String, String>>;

    fn rolls(&mut self, filter: RollFilter<'_>) -> DatabaseResult<Vec<RollRow>>;

    /// Returns the requests that were pending until now.
    fn acknowledge(&mut self, requests: &[&str]) -> DatabaseResult<Vec<String>>;

    fn remove_history(&mut self, player: &str) -> DatabaseResult<()>;

    /// Removes at most `limit` acknowledged rolls from before `time`, and returns their number.
    fn prune(&mut self, time: f64, limit: i64) -> DatabaseResult<u64>;

    /// Returns the number of each new roll, in order.
    fn commit(&mut self, writes: &Writes<'_>) -> DatabaseResult<Vec<i64>>;

    fn rollback(&mut self) -> DatabaseResult<()>;

    /// Removes the old versions of rows from the files, if a client can. It runs outside a
    /// transaction, and returns false if it must be tried again.
    fn empty_log(&mut self) -> DatabaseResult<bool> {
        Ok(true)
    }
}
