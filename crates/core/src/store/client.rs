//! The public face of a database.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use super::{
    batch::{self, RolledBatch},
    config::StoreConfig,
    connection::Connection,
    database::{Reads, RollFilter, RollRow, Writes},
    edit::Edit,
    error::{StoreError, check_name},
    record::{Record, StoredRoll, check_edit, edit_data},
    request::{Request, participants},
    snapshot::{RowKey, Snapshot},
};
use crate::{LootId, LootState, PlayerLoot, Seed, Symbol, state::PlayerState};

/// One result for each item of a call. An item can fail while the others succeed.
pub type EachResult<T> = Vec<Result<T, StoreError>>;

/// A connection to the database that servers share. It takes the place of a
/// [`Roller`](crate::Roller).
///
/// Each call is one transaction, and blocks until it ends. Open one `Store` for each thread. In async
/// code, use and drop it on a blocking thread. After a failure, the next call connects again.
#[doc(alias = "database")]
pub struct Store {
    pub(super) connection: Connection,
    /// Tells this store from others that have its server's name.
    pub(super) token: String,
    /// Whether the latest batch changed a row of the world, so that the next probably does too.
    locks_world: bool,
}

impl Store {
    /// Connects, and creates the tables on first use.
    pub fn open(config: StoreConfig) -> Result<Self, StoreError> {
        Ok(Self {
            connection: Connection::open(config)?,
            token: Seed::random().into(),
            locks_world: false,
        })
    }

    /// Where [`open`](Self::open) has created a new database, or `None` if it found one. Log it: a
    /// relative path or a mistyped name starts a new world.
    pub fn created(&self) -> Option<&str> {
        self.connection.created.as_deref()
    }

    /// Rolls a request, or returns its first result if the id was used before.
    ///
    /// The id, the result, the participants' state and the stock are committed together.
    pub fn roll(&mut self, request: &Request) -> Result<StoredRoll, StoreError> {
        self.roll_batch(std::slice::from_ref(request))?.remove(0)
    }

    /// Rolls requests in order, in one transaction, which is much faster than one for each. A few
    /// hundred is a good size.
    ///
    /// A request that fails for a reason of its own, such as a conflict, fails alone.
    pub fn roll_batch(
        &mut self,
        requests: &[Request],
    ) -> Result<Vec<Result<StoredRoll, StoreError>>, StoreError> {
        self.together_or_alone(requests, &mut |store, requests| {
            Ok(store.roll_requests(requests)?.results)
        })
    }

    /// Like [`roll_batch`](Self::roll_batch), and also returns each participant's new state.
    pub(crate) fn roll_batch_with_players(
        &mut self,
        requests: &[Request],
    ) -> Result<(EachResult<StoredRoll>, Vec<PlayerLoot>), StoreError> {
        let mut players = BTreeMap::new();
        let results = self.together_or_alone(requests, &mut |store, requests| {
            let RolledBatch { results, snapshot } = store.roll_requests(requests)?;
            let rolled = requests.iter().zip(&results).filter(|(_, one)| one.is_ok());
            let ids: BTreeSet<_> = rolled.flat_map(|(one, _)| one.state_ids()).collect();
            let loot = ids.into_iter().flat_map(|id| read_player(&snapshot, id));
            players.extend(loot.map(|loot| (loot.id.clone(), loot)));
            Ok(results)
        })?;
        Ok((results, players.into_values().collect()))
    }

    /// Runs one transaction for all items. The database does not say which item it rejects, so after
    /// that each half is tried by itself.
    pub(super) fn together_or_alone<I, T>(
        &mut self,
        items: &[I],
        run: &mut impl FnMut(&mut Self, &[I]) -> Result<EachResult<T>, StoreError>,
    ) -> Result<EachResult<T>, StoreError> {
        match (run(self, items), items.len()) {
            (Err(error @ StoreError::Rejected { .. }), 1) => Ok(vec![Err(error)]),
            (Err(StoreError::Rejected { .. }), 2..) => {
                let (first, second) = items.split_at(items.len() / 2);
                let mut results = self.together_or_alone(first, run)?;
                results.extend(self.together_or_alone(second, run)?);
                Ok(results)
            }
            (result, _) => result,
        }
    }

    fn roll_requests(&mut self, requests: &[Request]) -> Result<RolledBatch, StoreError> {
        let config = &self.connection.config;
        let (server, counts_unclaimed) = (config.server.clone(), config.counts_unclaimed);
        let locks_world = &mut self.locks_world;
        self.connection
            .run(|open| batch::roll(open, &server, counts_unclaimed, requests, locks_world))
    }

    /// The first result of a request whose table can no longer be found, if the same player made it.
    pub(crate) fn earlier_opening(
        &mut self,
        request: &str,
        opener: Option<&LootId>,
    ) -> Result<Option<StoredRoll>, StoreError> {
        check_name("a request id", request)?;
        let rows = self.connection.run(|open| {
            let loaded = open.begin(&Reads {
                requests: vec![request],
                ..Reads::default()
            })?;
            open.database.rollback()?;
            Ok(loaded.rolls)
        })?;
        let read = |row| Some(Record::read(row).ok()?.into_roll(row));
        let roll = rows.first().and_then(read);
        Ok(roll.filter(|roll| roll.encounter.player_id(0) == opener))
    }

    /// Records that the game has granted the drops of these requests. Returns those that were still
    /// pending, so each id is returned only once, to one server.
    pub fn acknowledge(&mut self, requests: &[impl AsRef<str>]) -> Result<Vec<String>, StoreError> {
        let mut requests: Vec<_> = requests.iter().map(AsRef::as_ref).collect();
        // No roll can have an id that is not valid.
        requests.retain(|request| check_name("a request id", request).is_ok());
        self.connection.run(|open| {
            open.begin(&Reads::locking(Vec::new()))?;
            let changed = open.database.acknowledge(&requests)?;
            open.database.commit(&Writes::default())?;
            Ok(changed)
        })
    }

    /// The results of a server that have not been acknowledged, oldest first. Call it when that server
    /// starts and [has its name](Self::hold_name), and grant them again.
    pub fn pending(&mut self, server: &str) -> Result<Vec<StoredRoll>, StoreError> {
        self.each_pending(server)?.into_iter().collect()
    }

    pub(crate) fn each_pending(
        &mut self,
        server: &str,
    ) -> Result<EachResult<StoredRoll>, StoreError> {
        check_name("the name of a server", server)?;
        self.read_rolls(RollFilter::Pending { server })
    }

    /// The latest rolls that a player or a source took part in, newest first.
    pub fn history(&mut self, id: &LootId, limit: usize) -> Result<Vec<StoredRoll>, StoreError> {
        let player = id.as_str();
        check_name("a `LootId`", player)?;
        let limit = limit.try_into().unwrap_or(i64::MAX);
        let rolls = self.read_rolls(RollFilter::History { player, limit })?;
        rolls.into_iter().collect()
    }

    fn read_rolls(&mut self, filter: RollFilter<'_>) -> Result<EachResult<StoredRoll>, StoreError> {
        let rows = self.connection.run(|open| {
            open.begin(&Reads::default())?;
            let rows = open.database.rolls(filter)?;
            open.database.rollback()?;
            Ok(rows)
        })?;
        let read = |row| Ok(Record::read(row)?.into_roll(row));
        Ok(rows.iter().map(read).collect())
    }

    /// Removes the acknowledged results that are older than the
    /// [retention](StoreConfig::with_retention), and returns their number. Their ids can then be used
    /// again. The Bevy plugin does this by itself.
    pub fn prune(&mut self) -> Result<u64, StoreError> {
        let mut total = 0;
        loop {
            match self.prune_some()? {
                0 => return Ok(total),
                count => total += count,
            }
        }
    }

    /// One short transaction, so that rolls do not wait for long.
    pub(crate) fn prune_some(&mut self) -> Result<u64, StoreError> {
        let retention = self.connection.config.retention.as_secs_f64();
        self.connection.run(|open| {
            let now = open.begin(&Reads::locking(Vec::new()))?.clock;
            let count = open.database.prune(now - retention, 1000)?;
            open.database.commit(&Writes::default())?;
            Ok(count)
        })
    }
}

/// Players.
impl Store {
    /// A player's state. For an id that has never rolled, it is [`PlayerLoot::new`].
    pub fn player(&mut self, id: &LootId) -> Result<PlayerLoot, StoreError> {
        self.players(std::slice::from_ref(id))?.remove(0)
    }

    pub(crate) fn players(&mut self, ids: &[LootId]) -> Result<EachResult<PlayerLoot>, StoreError> {
        self.together_or_alone(ids, &mut Self::read_players)
    }

    fn read_players(&mut self, ids: &[LootId]) -> Result<EachResult<PlayerLoot>, StoreError> {
        let keys = ids.iter().cloned().map(RowKey::Player);
        let keys = RowKey::by_text(keys.filter(|key| key.check().is_ok()));
        let snapshot = self.connection.run(|open| {
            let loaded = open.begin(&Reads {
                keys: keys.keys().map(String::as_str).collect(),
                ..Reads::default()
            })?;
            open.database.rollback()?;
            Ok(Snapshot::load(&open.start, &keys, &loaded.state))
        })?;
        Ok(ids.iter().map(|id| read_player(&snapshot, id)).collect())
    }

    /// Replaces a player's state, as when the player comes from another database.
    pub fn put_player(&mut self, loot: &PlayerLoot) -> Result<(), StoreError> {
        self.edit_now(Edit::PutPlayer(Box::new(loot.clone())))
    }

    /// Changes a player's pity, owned items, forced drops, variables or decks. Like a roll, it happens
    /// once for each `request` id, so it is safe to send again. Each player needs another id.
    ///
    /// `edit` may run more than once, each time on a fresh copy of the state.
    pub fn edit_player(
        &mut self,
        request: &str,
        id: &LootId,
        mut edit: impl FnMut(&mut PlayerState) + Send,
    ) -> Result<(), StoreError> {
        let mut edit = Edit::Player(id.clone(), Box::new(|state, _| edit(state)));
        self.edit(Some(request), &mut edit, None).map(drop)
    }

    /// Starts one player's run again. The player keeps their own seed and their history.
    pub fn restart_player(&mut self, id: &LootId) -> Result<(), StoreError> {
        self.edit_now(Edit::RestartPlayer(id.clone()))
    }
}

/// What all players share.
impl Store {
    /// The stock and the world's variables and decks, with the database's time as the clock. Read them
    /// with [`LootState::stock`], [`LootState::variable`] and [`LootState::deck`].
    pub fn world(&mut self) -> Result<LootState, StoreError> {
        self.connection.run(|open| {
            let clock = open.begin(&Reads::default())?.clock;
            let rows = open.rows_under(RowKey::WORLD, "", usize::MAX)?;
            let parse = |text: &String| Some((text.clone(), RowKey::parse_world(text)?));
            let keys: BTreeMap<_, _> = rows.keys().filter_map(parse).collect();
            let snapshot = Snapshot::load(&open.start, &keys, &rows);
            keys.values().try_for_each(|key| snapshot.check(key))?;
            open.database.rollback()?;
            let mut state = snapshot.roller.state().clone();
            state.set_clock(clock);
            Ok(state)
        })
    }

    /// Forgets what was taken from a pool. It is then as full as its schedule allows.
    pub fn reset_pool(&mut self, pool: impl Into<Symbol>) -> Result<(), StoreError> {
        self.edit_now(Edit::ResetPool(pool.into()))
    }

    /// Sets a variable that has `per: "world"`.
    pub fn set_variable(&mut self, name: impl Into<Symbol>, value: i64) -> Result<(), StoreError> {
        self.edit_now(Edit::SetVariable(name.into(), value))
    }

    /// Puts every copy back into a deck that has `per: "world"`.
    pub fn refill_deck(&mut self, name: impl Into<Symbol>) -> Result<(), StoreError> {
        self.edit_now(Edit::RefillDeck(name.into()))
    }
}

impl Store {
    fn edit_now(&mut self, mut edit: Edit<'_>) -> Result<(), StoreError> {
        self.edit(None, &mut edit, None).map(drop)
    }

    /// With a `request` id, a repeat does nothing. `clock` replaces the database's. Returns false for
    /// an import that came too late.
    pub(crate) fn edit(
        &mut self,
        request: Option<&str>,
        edit: &mut Edit<'_>,
        clock: Option<f64>,
    ) -> Result<bool, StoreError> {
        let keys = edit.keys();
        keys.values().try_for_each(RowKey::check)?;
        let mut imported = Vec::new();
        if let Some(request) = request {
            check_name("a request id", request)?;
            if let Edit::Import(loot) = edit {
                for (index, drops) in loot.undelivered.iter().enumerate() {
                    let record = Record::imported(&loot.id, drops);
                    imported.push((format!("{request}-{index}"), record));
                }
            }
        }
        let server = self.connection.config.server.clone();
        self.connection.run(|open| {
            let loaded = open.begin(&Reads {
                requests: request.into_iter().collect(),
                ..Reads::locking(keys.keys().map(String::as_str).collect())
            })?;
            if let Some(earlier) = loaded.rolls.first() {
                check_edit(earlier, edit.player())?;
                return open.database.rollback().map(|()| true);
            }
            let mut snapshot = Snapshot::load(&open.start, &keys, &loaded.state);
            if !edit.apply(&mut snapshot, clock.unwrap_or(loaded.clock))? {
                return open.database.rollback().map(|()| false);
            }
            let mut writes: Writes<'_> = snapshot.writes(&keys, &loaded.state, |_| true);
            let row = |request: &str, data: Option<String>| RollRow {
                number: 0,
                request: request.to_owned(),
                server: server.clone(),
                time: loaded.clock,
                is_pending: data.is_some(),
                data: data.unwrap_or_else(|| edit_data(edit.player())),
            };
            writes.rolls.extend(request.map(|id| row(id, None)));
            for (request, record) in &imported {
                writes.rolls.push(row(request, Some(record.to_json())));
                let ids: BTreeSet<_> = participants(&record.encounter).collect();
                let history = ids.into_iter().map(|id| (id.as_str(), request.as_str()));
                writes.history.extend(history);
            }
            open.database.commit(&writes)?;
            Ok(true)
        })
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = &self.connection.config;
        f.debug_tuple("Store").field(config).finish()
    }
}

fn read_player(snapshot: &Snapshot, id: &LootId) -> Result<PlayerLoot, StoreError> {
    let key = RowKey::Player(id.clone());
    key.check()?;
    snapshot.check(&key)?;
    Ok(snapshot.player(id))
}
