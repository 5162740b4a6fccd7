//! PostgreSQL. A roll usually takes two round trips: the statements of `begin` are sent together, and so
//! are those of `commit`.
//!
//! A pooler may give each transaction another connection, and share that with the game. So behind one,
//! nothing outlives a transaction: no setting, and no prepared statement.

use std::{collections::BTreeMap, error::Error as _, time::Duration};

use futures_util::future::try_join_all;
use tokio::runtime::Runtime;
use tokio_postgres::{
    Client, Error, Row, Statement,
    error::SqlState,
    types::{FromSql, ToSql, Type},
};

use super::{
    config::StoreConfig,
    database::{
        Database, DatabaseError, DatabaseResult, Loaded, Reads, RollFilter, RollRow, Settings,
        Writes,
    },
    error::{SCHEMA_VERSION, StoreError},
    pooler, url,
};
use crate::support::collections::HashMap;

// `loot_state.data` is null only inside a transaction that has locked a key without a row.
const SCHEMA: &str = r#"
    CREATE TABLE loot_meta (
        id integer PRIMARY KEY CHECK (id = 1),
        version bigint NOT NULL,
        seed text NOT NULL,
        generator text NOT NULL
    );
    CREATE TABLE loot_state (key text COLLATE "C" PRIMARY KEY, data text) WITH (fillfactor = 70);
    CREATE TABLE loot_rolls (
        number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        request text COLLATE "C" NOT NULL UNIQUE,
        server text COLLATE "C" NOT NULL,
        time double precision NOT NULL,
        pending boolean NOT NULL,
        data text NOT NULL
    );
    CREATE INDEX loot_rolls_pending ON loot_rolls (server) WHERE pending;
    CREATE INDEX loot_rolls_done ON loot_rolls (time) WHERE NOT pending;
    CREATE TABLE loot_history (
        number bigint NOT NULL,
        player text COLLATE "C" NOT NULL,
        PRIMARY KEY (number, player)
    );
    CREATE INDEX loot_history_player ON loot_history (player, number);
"#;

const BEGIN: &str = "BEGIN";

/// Inserts each missing row, and locks each of the others without changing it.
const LOCK: &str = "
    INSERT INTO loot_state (key) SELECT unnest($1::text[])
    ON CONFLICT (key) DO UPDATE SET data = NULL WHERE false";

const READ: &str = "
    SELECT (SELECT version FROM loot_meta WHERE id = 1), date_part('epoch', clock_timestamp()),
        coalesce(array_agg(key), '{}'), coalesce(array_agg(data), '{}')
    FROM loot_state WHERE key = ANY($1) AND data IS NOT NULL";

/// `LOCK` and `READ` for one key that has a row. Without arrays, it costs PostgreSQL half as much.
///
/// It can miss a result that is committed while it waits for the lock. The insert of that id then
/// fails, and the transaction starts again.
const READ_ONE: &str = "
    SELECT version, date_part('epoch', clock_timestamp()),
        (SELECT data FROM loot_state WHERE key = $1 FOR UPDATE),
        EXISTS (SELECT FROM loot_rolls WHERE request = $2)
    FROM loot_meta WHERE id = 1";

const WRITE_STATE: &str = "
    INSERT INTO loot_state SELECT unnest($1::text[]), unnest($2::text[])
    ON CONFLICT (key) DO UPDATE SET data = excluded.data";

const WRITE_ROLLS: &str = "
    WITH rolls AS (
        INSERT INTO loot_rolls (request, server, time, pending, data)
        SELECT * FROM unnest($1::text[], $2::text[], $3::float8[], $4::boolean[], $5::text[])
        RETURNING request, number
    ), history AS (
        INSERT INTO loot_history
        SELECT number, player
        FROM unnest($6::text[], $7::text[]) AS participants (player, request)
        JOIN rolls USING (request)
    )
    SELECT request, number FROM rolls";

/// `WRITE_ROLLS` for one roll, which needs no join.
const WRITE_ONE_ROLL: &str = "
    WITH roll AS (
        INSERT INTO loot_rolls (request, server, time, pending, data) VALUES ($1, $2, $3, $4, $5)
        RETURNING request, number
    ), history AS (
        INSERT INTO loot_history SELECT number, unnest($6::text[]) FROM roll
    )
    SELECT request, number FROM roll";

const PRUNE: &str = "
    WITH rolls AS (
        DELETE FROM loot_rolls WHERE number = ANY(ARRAY(
            SELECT number FROM loot_rolls WHERE NOT pending AND time <= $1
            LIMIT $2 FOR UPDATE SKIP LOCKED
        )) RETURNING number
    ), history AS (
        DELETE FROM loot_history WHERE number = ANY(ARRAY(SELECT number FROM rolls))
    )
    SELECT count(*) FROM rolls";

const REPLACE_ROLLS: &str = "
    UPDATE loot_rolls SET data = new.data
    FROM unnest($1::text[], $2::text[]) AS new (request, data)
    WHERE loot_rolls.request = new.request";

/// A statement and its parameters.
type Query<'a> = (&'static str, Vec<Param<'a>>);

/// To ask the server for the type would cost a round trip.
type Param<'a> = (&'a (dyn ToSql + Sync), Type);

fn text(value: &(dyn ToSql + Sync)) -> Param<'_> {
    (value, Type::TEXT)
}

fn texts(values: &(dyn ToSql + Sync)) -> Param<'_> {
    (values, Type::TEXT_ARRAY)
}

pub(super) struct Postgres {
    client: Client,
    /// It drives the connection during a call, on the caller's thread.
    runtime: Runtime,
    timeout: Duration,
    session: Session,
}

enum Session {
    Own(HashMap<&'static str, Statement>),
    /// A pooler's. These statements begin each transaction.
    Shared(String),
}

impl Postgres {
    pub(super) fn connect(config: &StoreConfig) -> DatabaseResult<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(StoreError::unavailable)?;
        let timeout = config.timeout;
        let (address, connect) = url::parse(&config.url, config.connector.as_ref())?;
        let client = wait(&runtime, timeout, connect(address))?;
        let is_direct = wait(&runtime, timeout, pooler::is_direct(&client))?;
        // The timeouts free the locks of a server that has frozen or lost its network. Every
        // statement reads by a key, but a plan that was made for empty tables would scan them.
        let milliseconds = timeout.as_millis();
        let scope = if is_direct { "SESSION" } else { "LOCAL" };
        let settings = format!(
            "SET {scope} statement_timeout = {milliseconds};
             SET {scope} idle_in_transaction_session_timeout = {milliseconds};
             SET {scope} plan_cache_mode = force_generic_plan;
             SET {scope} enable_seqscan = off;
             SET {scope} jit = off"
        );
        let session = if is_direct {
            let all = format!("{settings}; SET default_transaction_isolation = 'read committed'");
            wait(&runtime, timeout, client.batch_execute(&all))?;
            Session::Own(HashMap::default())
        } else {
            Session::Shared(format!("BEGIN ISOLATION LEVEL READ COMMITTED; {settings}"))
        };
        Ok(Self {
            client,
            runtime,
            timeout,
            session,
        })
    }

    /// Runs the queries in order, in one round trip, and returns the rows of each.
    fn pipeline(&mut self, queries: &[Query<'_>]) -> DatabaseResult<Vec<Vec<Row>>> {
        for (sql, params) in queries {
            if let Session::Own(prepared) = &mut self.session
                && !prepared.contains_key(sql)
            {
                let types: Vec<_> = params.iter().map(|(_, kind)| kind.clone()).collect();
                let statement = self.client.prepare_typed(sql, &types);
                prepared.insert(sql, wait(&self.runtime, self.timeout, statement)?);
            }
        }
        // Each is sent when it is first polled.
        let (client, session) = (&self.client, &self.session);
        let sent = queries.iter().map(|(sql, params)| async move {
            match session {
                Session::Own(prepared) => {
                    let values: Vec<_> = params.iter().map(|(value, _)| *value).collect();
                    client.query(&prepared[sql], &values).await
                }
                Session::Shared(begin) if *sql == BEGIN => {
                    client.batch_execute(begin).await.map(|()| Vec::new())
                }
                Session::Shared(_) => client.query_typed(sql, params).await,
            }
        });
        wait(&self.runtime, self.timeout, try_join_all(sent))
    }

    fn query(&mut self, sql: &'static str, params: &[Param<'_>]) -> DatabaseResult<Vec<Row>> {
        Ok(self.pipeline(&[(sql, params.to_vec())])?.remove(0))
    }

    /// Begins a transaction. Returns `None` if the key has no row, or the request has one.
    fn begin_with_one(&mut self, key: &str, request: &str) -> DatabaseResult<Option<Loaded>> {
        let read = (READ_ONE, vec![text(&key), text(&request)]);
        let results = self.pipeline(&[(BEGIN, vec![]), read])?;
        let Some(row) = results[1].first() else {
            return Ok(None);
        };
        let (Some(data), false) = (row.try_get(2)?, row.try_get(3)?) else {
            return Ok(None);
        };
        Ok(Some(Loaded {
            version: row.try_get(0)?,
            clock: row.try_get(1)?,
            state: BTreeMap::from([(key.to_owned(), data)]),
            rolls: Vec::new(),
        }))
    }
}

fn wait<T>(
    runtime: &Runtime,
    timeout: Duration,
    future: impl Future<Output = Result<T, Error>>,
) -> DatabaseResult<T> {
    match runtime.block_on(async { tokio::time::timeout(timeout, future).await }) {
        Ok(result) => Ok(result?),
        Err(_) => Err(StoreError::unavailable(format!("no answer in {timeout:?}")).into()),
    }
}

impl Database for Postgres {
    fn version(&mut self) -> DatabaseResult<Option<i64>> {
        // Unlike `to_regclass`, this sees a table that was created while `create` waited.
        let sql = "SELECT 1 FROM pg_tables
            WHERE tablename = 'loot_meta' AND schemaname = ANY(current_schemas(false))";
        if self.query(sql, &[])?.is_empty() {
            return Ok(None);
        }
        let sql = "SELECT coalesce(max(version), 0)::bigint FROM loot_meta";
        first(&self.query(sql, &[])?, 0)
    }

    fn create(&mut self, settings: &Settings) -> DatabaseResult<Option<String>> {
        let lock = "SELECT current_database()::text, pg_advisory_xact_lock(hashtext('bevy_loot'))";
        let name: String = first(&self.pipeline(&[(BEGIN, vec![]), (lock, vec![])])?[1], 0)?;
        let is_new = self.version()?.is_none();
        if is_new {
            let schema = self.client.batch_execute(SCHEMA);
            wait(&self.runtime, self.timeout, schema)?;
            let Settings { seed, generator } = settings;
            self.query(
                "INSERT INTO loot_meta VALUES (1, $1, $2, $3)",
                &[(&SCHEMA_VERSION, Type::INT8), text(seed), text(generator)],
            )?;
        }
        self.query("COMMIT", &[])?;
        Ok(is_new.then(|| format!("the PostgreSQL database {name:?}")))
    }

    fn settings(&mut self) -> DatabaseResult<Settings> {
        let rows = self.query("SELECT seed, generator FROM loot_meta", &[])?;
        Ok(Settings {
            seed: first(&rows, 0)?,
            generator: first(&rows, 1)?,
        })
    }

    fn locks_everything(&self) -> bool {
        false
    }

    fn begin(&mut self, reads: &Reads<'_>) -> DatabaseResult<Loaded> {
        let mut queries: Vec<Query<'_>> = vec![(BEGIN, vec![])];
        // Most single requests are for one player who has rolled before.
        if let ([_], [key], [request]) = (&reads.locks[..], &reads.keys[..], &reads.requests[..]) {
            if let Some(loaded) = self.begin_with_one(key, request)? {
                return Ok(loaded);
            }
            queries.clear();
        }
        if !reads.locks.is_empty() {
            queries.push((LOCK, vec![texts(&reads.locks)]));
        }
        // Each statement sees all that was committed before it, so these see the locked rows as
        // their last owner left them.
        let read_index = queries.len();
        queries.push((READ, vec![texts(&reads.keys)]));
        if !reads.requests.is_empty() {
            let sql = "SELECT number, request, server, time, pending, data FROM loot_rolls
                WHERE request = ANY($1)";
            queries.push((sql, vec![texts(&reads.requests)]));
        }
        let results = self.pipeline(&queries)?;
        let read = &results[read_index];
        let keys: Vec<String> = first(read, 2)?;
        let data: Vec<String> = first(read, 3)?;
        Ok(Loaded {
            version: first(read, 0)?,
            clock: first(read, 1)?,
            state: keys.into_iter().zip(data).collect(),
            rolls: read_rolls(results.get(read_index + 1).map_or(&[], Vec::as_slice))?,
        })
    }

    fn rows_between(
        &mut self,
        low: &str,
        high: &str,
        limit: i64,
    ) -> DatabaseResult<BTreeMap<String, String>> {
        let sql = "SELECT key, data FROM loot_state
            WHERE key > $1 AND key < $2 AND data IS NOT NULL ORDER BY key LIMIT $3";
        let mut state = BTreeMap::new();
        for row in self.query(sql, &[text(&low), text(&high), (&limit, Type::INT8)])? {
            state.insert(row.try_get(0)?, row.try_get(1)?);
        }
        Ok(state)
    }

    fn rolls(&mut self, filter: RollFilter<'_>) -> DatabaseResult<Vec<RollRow>> {
        read_rolls(&match filter {
            // With a plain `ORDER BY number`, the planner may scan all rolls in that order.
            RollFilter::Pending { server } => self.query(
                "SELECT number, request, server, time, pending, data FROM loot_rolls
                 WHERE pending AND server = $1 ORDER BY number + 0",
                &[text(&server)],
            )?,
            RollFilter::History { player, limit } => self.query(
                "SELECT number, request, server, time, pending, data FROM loot_rolls
                 WHERE number = ANY(ARRAY(
                     SELECT number FROM loot_history WHERE player = $1
                     ORDER BY number DESC LIMIT $2
                 )) ORDER BY number DESC",
                &[text(&player), (&limit, Type::INT8)],
            )?,
            RollFilter::ToErase { player } => self.query(
                "SELECT number, request, server, time, pending, data FROM loot_rolls
                 WHERE number = ANY(ARRAY(SELECT number FROM loot_history WHERE player = $1))
                 ORDER BY number FOR UPDATE",
                &[text(&player)],
            )?,
        })
    }

    fn acknowledge(&mut self, requests: &[&str]) -> DatabaseResult<Vec<String>> {
        // With a plain `AND pending`, the planner may scan the index of all pending rolls.
        let sql = "UPDATE loot_rolls SET pending = false
            WHERE request = ANY($1) AND pending IS NOT FALSE RETURNING request";
        let rows = self.query(sql, &[texts(&requests)])?;
        let changed = rows.iter().map(|row| row.try_get(0));
        Ok(changed.collect::<Result<_, _>>()?)
    }

    fn remove_history(&mut self, player: &str) -> DatabaseResult<()> {
        self.query(
            "DELETE FROM loot_history WHERE player = $1",
            &[text(&player)],
        )?;
        Ok(())
    }

    fn prune(&mut self, time: f64, limit: i64) -> DatabaseResult<u64> {
        let rows = self.query(PRUNE, &[(&time, Type::FLOAT8), (&limit, Type::INT8)])?;
        let count: i64 = first(&rows, 0)?;
        Ok(count as u64)
    }

    fn commit(&mut self, writes: &Writes<'_>) -> DatabaseResult<Vec<i64>> {
        let (keys, state) = columns(&writes.state);
        let (replaced, replacements) = columns(&writes.replaced);
        let rolls = &writes.rolls;
        let requests: Vec<_> = rolls.iter().map(|row| &row.request).collect();
        let servers: Vec<_> = rolls.iter().map(|row| &row.server).collect();
        let times: Vec<_> = rolls.iter().map(|row| row.time).collect();
        let pending: Vec<_> = rolls.iter().map(|row| row.is_pending).collect();
        let data: Vec<_> = rolls.iter().map(|row| &row.data).collect();
        let (players, of_requests): (Vec<_>, Vec<_>) = writes.history.iter().copied().unzip();

        let mut queries: Vec<Query<'_>> = Vec::new();
        if let [row] = &rolls[..] {
            queries.push((
                WRITE_ONE_ROLL,
                vec![
                    text(&row.request),
                    text(&row.server),
                    (&row.time, Type::FLOAT8),
                    (&row.is_pending, Type::BOOL),
                    text(&row.data),
                    texts(&players),
                ],
            ));
        } else if !rolls.is_empty() {
            queries.push((
                WRITE_ROLLS,
                vec![
                    texts(&requests),
                    texts(&servers),
                    (&times, Type::FLOAT8_ARRAY),
                    (&pending, Type::BOOL_ARRAY),
                    texts(&data),
                    texts(&players),
                    texts(&of_requests),
                ],
            ));
        }
        if !keys.is_empty() {
            queries.push((WRITE_STATE, vec![texts(&keys), texts(&state)]));
        }
        if !replaced.is_empty() {
            queries.push((REPLACE_ROLLS, vec![texts(&replaced), texts(&replacements)]));
        }
        if !writes.removed.is_empty() {
            let sql = "DELETE FROM loot_state WHERE key = ANY($1)";
            queries.push((sql, vec![texts(&writes.removed)]));
        }
        // After a statement that failed, this is a rollback.
        queries.push(("COMMIT", vec![]));

        let mut numbers: HashMap<String, i64> = HashMap::default();
        for row in self.pipeline(&queries)?.remove(0) {
            numbers.insert(row.try_get(0)?, row.try_get(1)?);
        }
        let number_of = |request: &&String| match numbers.get(*request) {
            Some(number) => Ok(*number),
            None => Err(StoreError::unavailable("it did not store a result").into()),
        };
        requests.iter().map(number_of).collect()
    }

    fn rollback(&mut self) -> DatabaseResult<()> {
        self.query("ROLLBACK", &[])?;
        Ok(())
    }
}

fn columns(rows: &[(String, String)]) -> (Vec<&String>, Vec<&String>) {
    rows.iter().map(|(key, data)| (key, data)).unzip()
}

/// A column of a query that returns one row.
fn first<'a, T: FromSql<'a>>(rows: &'a [Row], column: usize) -> DatabaseResult<T> {
    match rows.first() {
        Some(row) => Ok(row.try_get(column)?),
        None => Err(StoreError::unavailable("a query returned no row").into()),
    }
}

fn read_rolls(rows: &[Row]) -> DatabaseResult<Vec<RollRow>> {
    let read = |row: &Row| {
        Ok(RollRow {
            number: row.try_get(0)?,
            request: row.try_get(1)?,
            server: row.try_get(2)?,
            time: row.try_get(3)?,
            is_pending: row.try_get(4)?,
            data: row.try_get(5)?,
        })
    };
    rows.iter().map(read).collect()
}

impl From<Error> for DatabaseError {
    fn from(error: Error) -> Self {
        let Some(answer) = error.as_db_error() else {
            return Self::Failed(StoreError::unavailable(match error.source() {
                Some(cause) => format!("{error}: {cause}"),
                None => error.to_string(),
            }));
        };
        match *answer.code() {
            // Two servers got one request id at the same time, for different players.
            SqlState::UNIQUE_VIOLATION | SqlState::T_R_DEADLOCK_DETECTED => Self::Retry,
            SqlState::INVALID_PASSWORD
            | SqlState::INVALID_AUTHORIZATION_SPECIFICATION
            | SqlState::INVALID_CATALOG_NAME
            | SqlState::INSUFFICIENT_PRIVILEGE => {
                Self::Failed(StoreError::config(answer.message()))
            }
            // The classes of bad data, constraints, limits of size, and errors that triggers raise.
            ref code if matches!(code.code().get(..2), Some("22" | "23" | "54" | "P0")) => {
                Self::Failed(StoreError::rejected(answer.message()))
            }
            _ => Self::Failed(StoreError::unavailable(answer.message())),
        }
    }
}
