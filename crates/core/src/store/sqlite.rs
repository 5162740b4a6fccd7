//! SQLite. One writer at a time has the whole file, so no row needs a lock.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, params};

use super::{
    config::StoreConfig,
    database::{
        Database, DatabaseError, DatabaseResult, Loaded, Reads, RollFilter, RollRow, Settings,
        Writes,
    },
    error::{SCHEMA_VERSION, StoreError},
};

const SCHEMA: &str = "
    CREATE TABLE loot_meta (
        id INTEGER PRIMARY KEY CHECK (id = 1),
        version INTEGER NOT NULL,
        seed TEXT NOT NULL,
        generator TEXT NOT NULL
    ) STRICT;
    CREATE TABLE loot_state (key TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT;
    CREATE TABLE loot_rolls (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        request TEXT NOT NULL UNIQUE,
        server TEXT NOT NULL,
        time REAL NOT NULL,
        pending INTEGER NOT NULL,
        data TEXT NOT NULL
    ) STRICT;
    CREATE INDEX loot_rolls_pending ON loot_rolls (server) WHERE pending;
    CREATE INDEX loot_rolls_done ON loot_rolls (time) WHERE NOT pending;
    CREATE TABLE loot_history (
        number INTEGER NOT NULL,
        player TEXT NOT NULL,
        PRIMARY KEY (number, player)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX loot_history_player ON loot_history (player, number);
";

/// SQLite's own waits grow to 100 ms, which lets a busy server shut the others out.
const LOCK_POLL: Duration = Duration::from_millis(1);

/// Every writer waits while the log is emptied, so a slow reader is not waited for.
const LOG_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Sqlite {
    connection: Connection,
    timeout: Duration,
}

impl Sqlite {
    pub(super) fn connect(path: &str, config: &StoreConfig) -> DatabaseResult<Self> {
        if path.is_empty() {
            return Err(StoreError::config("write a file after `sqlite:`").into());
        }
        // A `?` alone may be part of a Windows path.
        if path.contains('?') && path.contains('=') {
            let reason = "a `sqlite:` URL takes no options: remove the `?` and what follows it";
            return Err(StoreError::config(reason).into());
        }
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        if config.may_create {
            flags |= OpenFlags::SQLITE_OPEN_CREATE;
        } else if !Path::new(path).exists() {
            return Err(StoreError::config(format!("there is no file `{path}`")).into());
        }
        let connection = Connection::open_with_flags(path, flags).map_err(StoreError::config)?;
        let mut sqlite = Self {
            connection,
            timeout: config.timeout,
        };
        sqlite.wait_for_locks(config.timeout)?;
        let connection = &sqlite.connection;
        connection.set_prepared_statement_cache_capacity(32);
        // A commit must survive a power cut, and an erased player must leave the file.
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")?;
        Ok(sqlite)
    }

    fn wait_for_locks(&mut self, timeout: Duration) -> rusqlite::Result<()> {
        let mut waiting_since = Instant::now();
        self.connection.busy_handler(Some(move |earlier_calls| {
            if earlier_calls == 0 {
                waiting_since = Instant::now();
            }
            std::thread::sleep(LOCK_POLL);
            waiting_since.elapsed() < timeout
        }))
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> DatabaseResult<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    fn query<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> DatabaseResult<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let rows = statement.query_map(params, read)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// With a write-ahead log, readers do not wait for the writer.
    fn use_write_ahead_log(&self) -> rusqlite::Result<()> {
        let start = Instant::now();
        loop {
            // If two servers do this at once, SQLite fails one without calling the busy handler.
            match self.connection.pragma_update(None, "journal_mode", "WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && start.elapsed() < self.timeout =>
                {
                    std::thread::sleep(LOCK_POLL);
                }
                result => return result,
            }
        }
    }
}

impl Database for Sqlite {
    fn version(&mut self) -> DatabaseResult<Option<i64>> {
        // Unlike `table_exists`, this sees a table that was created while `create` waited.
        let sql = "SELECT 1 FROM sqlite_schema WHERE name = 'loot_meta'";
        if self.query(sql, [], |_| Ok(()))?.is_empty() {
            return Ok(None);
        }
        let sql = "SELECT coalesce(max(version), 0) FROM loot_meta";
        Ok(self.connection.query_one(sql, [], |row| row.get(0))?)
    }

    fn create(&mut self, settings: &Settings) -> DatabaseResult<Option<String>> {
        self.use_write_ahead_log()?;
        self.execute("BEGIN IMMEDIATE", [])?;
        let is_new = self.version()?.is_none();
        if is_new {
            self.connection.execute_batch(SCHEMA)?;
            self.execute(
                "INSERT INTO loot_meta VALUES (1, ?, ?, ?)",
                params![SCHEMA_VERSION, settings.seed, settings.generator],
            )?;
        }
        self.execute("COMMIT", [])?;
        // SQLite has made the path absolute. A database in memory has none.
        let path = self.connection.path().filter(|path| !path.is_empty());
        Ok(is_new.then(|| path.unwrap_or("memory").to_owned()))
    }

    fn settings(&mut self) -> DatabaseResult<Settings> {
        let sql = "SELECT seed, generator FROM loot_meta";
        Ok(self.connection.query_one(sql, [], |row| {
            Ok(Settings {
                seed: row.get(0)?,
                generator: row.get(1)?,
            })
        })?)
    }

    fn locks_everything(&self) -> bool {
        true
    }

    fn begin(&mut self, reads: &Reads<'_>) -> DatabaseResult<Loaded> {
        if reads.is_writer {
            self.execute("BEGIN IMMEDIATE", [])?;
        } else {
            self.execute("BEGIN", [])?;
        }
        let sql = "SELECT (SELECT version FROM loot_meta), unixepoch('subsec')";
        let mut statement = self.connection.prepare_cached(sql)?;
        let (version, clock) = statement.query_one([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut loaded = Loaded {
            version,
            clock,
            state: BTreeMap::new(),
            rolls: Vec::new(),
        };
        if version != Some(SCHEMA_VERSION) {
            return Ok(loaded);
        }
        let sql = "SELECT data FROM loot_state WHERE key = ?";
        let mut statement = self.connection.prepare_cached(sql)?;
        for key in &reads.keys {
            if let Some(data) = statement.query_one([key], |row| json(row, 0)).optional()? {
                loaded.state.insert((*key).to_owned(), data);
            }
        }
        let sql = "SELECT number, request, server, time, pending, data FROM loot_rolls
            WHERE request = ?";
        for request in &reads.requests {
            loaded.rolls.extend(self.query(sql, [request], read_roll)?);
        }
        Ok(loaded)
    }

    fn rows_between(
        &mut self,
        low: &str,
        high: &str,
        limit: i64,
    ) -> DatabaseResult<BTreeMap<String, String>> {
        let sql = "SELECT key, data FROM loot_state WHERE key > ? AND key < ? ORDER BY key LIMIT ?";
        let read = |row: &Row<'_>| Ok((row.get(0)?, json(row, 1)?));
        let rows = self.query(sql, params![low, high, limit], read)?;
        Ok(rows.into_iter().collect())
    }

    fn rolls(&mut self, filter: RollFilter<'_>) -> DatabaseResult<Vec<RollRow>> {
        match filter {
            RollFilter::Pending { server } => self.query(
                "SELECT number, request, server, time, pending, data FROM loot_rolls
                 WHERE pending AND server = ? ORDER BY number",
                [server],
                read_roll,
            ),
            RollFilter::History { player, limit } => self.query(
                "SELECT number, request, server, time, pending, data
                 FROM loot_history JOIN loot_rolls USING (number)
                 WHERE player = ? ORDER BY number DESC LIMIT ?",
                params![player, limit],
                read_roll,
            ),
            RollFilter::ToErase { player } => self.rolls(RollFilter::History {
                player,
                limit: i64::MAX,
            }),
        }
    }

    fn acknowledge(&mut self, requests: &[&str]) -> DatabaseResult<Vec<String>> {
        let sql = "UPDATE loot_rolls SET pending = 0 WHERE request = ? AND pending";
        let mut changed = Vec::new();
        for request in requests {
            if self.execute(sql, [request])? > 0 {
                changed.push((*request).to_owned());
            }
        }
        Ok(changed)
    }

    fn remove_history(&mut self, player: &str) -> DatabaseResult<()> {
        self.execute("DELETE FROM loot_history WHERE player = ?", [player])?;
        Ok(())
    }

    fn prune(&mut self, time: f64, limit: i64) -> DatabaseResult<u64> {
        let numbers: Vec<i64> = self.query(
            "SELECT number FROM loot_rolls WHERE NOT pending AND time <= ? LIMIT ?",
            params![time, limit],
            |row| row.get(0),
        )?;
        for number in &numbers {
            self.execute("DELETE FROM loot_rolls WHERE number = ?", [number])?;
            self.execute("DELETE FROM loot_history WHERE number = ?", [number])?;
        }
        Ok(numbers.len() as u64)
    }

    fn commit(&mut self, writes: &Writes<'_>) -> DatabaseResult<Vec<i64>> {
        for (key, data) in &writes.state {
            self.execute(
                "INSERT INTO loot_state VALUES (?, ?)
                 ON CONFLICT (key) DO UPDATE SET data = excluded.data",
                params![key, data],
            )?;
        }
        for key in &writes.removed {
            self.execute("DELETE FROM loot_state WHERE key = ?", [key])?;
        }
        for (request, data) in &writes.replaced {
            let sql = "UPDATE loot_rolls SET data = ? WHERE request = ?";
            self.execute(sql, [data, request])?;
        }
        let mut numbers = Vec::new();
        for row in &writes.rolls {
            self.execute(
                "INSERT INTO loot_rolls (request, server, time, pending, data)
                 VALUES (?, ?, ?, ?, ?)",
                params![row.request, row.server, row.time, row.is_pending, row.data],
            )?;
            numbers.push(self.connection.last_insert_rowid());
        }
        for (player, request) in &writes.history {
            self.execute(
                "INSERT INTO loot_history SELECT number, ? FROM loot_rolls WHERE request = ?",
                [player, request],
            )?;
        }
        self.execute("COMMIT", [])?;
        Ok(numbers)
    }

    fn rollback(&mut self) -> DatabaseResult<()> {
        if !self.connection.is_autocommit() {
            self.execute("ROLLBACK", [])?;
        }
        Ok(())
    }

    fn empty_log(&mut self) -> DatabaseResult<bool> {
        self.wait_for_locks(LOG_WAIT)?;
        let is_busy = self.query("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        self.wait_for_locks(self.timeout)?;
        Ok(!is_busy?.contains(&true))
    }
}

fn read_roll(row: &Row<'_>) -> rusqlite::Result<RollRow> {
    Ok(RollRow {
        number: row.get(0)?,
        request: row.get(1)?,
        server: row.get(2)?,
        time: row.get(3)?,
        is_pending: row.get(4)?,
        data: json(row, 5)?,
    })
}

/// SQLite does not check that text is UTF-8. Such a row must fail alone, as JSON that is not valid.
fn json(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    let text = row.get_ref(column)?.as_str();
    Ok(text.unwrap_or_default().to_owned())
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Failed(match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
                StoreError::config(error)
            }
            Some(ErrorCode::DatabaseCorrupt) => StoreError::damaged("a page of the file", error),
            Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig) => StoreError::rejected(error),
            _ => StoreError::unavailable(error),
        })
    }
}
