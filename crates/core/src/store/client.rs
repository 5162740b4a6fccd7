//! The public face of a database.

use std::{collections::BTreeMap, fmt};

use super::{
    batch::{self, RolledBatch},
    config::StoreConfig,
    connection::Connection,
    database::{DatabaseResult, Reads, RollFilter, RollRow, Writes},
    edit::Edit,
    error::{StoreError, check_name},
    record::{EDIT_DATA, Record, StoredRoll},
    request::Request,
    snapshot::{RowKey, Snapshot},
};
use crate::{LootId, LootState, PlayerLoot, Symbol, state::PlayerState};

/// One result for each item of a call. An item can fail while the others succeed.
type EachResult<T> = Vec<Result<T, StoreError>>;

/// A connection to the database that servers share. It takes the place of a
/// [`Roller`](crate::Roller).
///
/// Each call is one transaction, and blocks until it ends. Open one `Store` for each thread. In async
/// code, use and drop it on a blocking thread. After a failure, the next call connects again.
#[doc(alias = "database")]
pub struct Store {
    connection: Connection,
    /// Whether the latest batch changed a row of the world, so that the next probably does too.
    locks_world: bool,
}

impl Store {
    /// Connects, and creates the tables on first use.
    pub fn open(config: StoreConfig) -> Result<Self, StoreError> {
        Ok(Self {
            connection: Connection::open(config)?,
            locks_world: false,
        })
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
    /// A request with a conflict or a damaged row fails alone.
    pub fn roll_batch(
        &mut self,
        requests: &[Request],
    ) -> Result<Vec<Result<StoredRoll, StoreError>>, StoreError> {
        Ok(self.roll_requests(requests)?.results)
    }

    fn roll_requests(&mut self, requests: &[Request]) -> Result<RolledBatch, StoreError> {
        let server = self.connection.config.server.clone();
        self.connection
            .run(|open| batch::roll(open, &server, requests, &mut self.locks_world))
    }

    /// Records that the game has granted the drops of these requests. Returns those that were still
    /// pending, so each id is returned only once, to one server.
    pub fn acknowledge(&mut self, requests: &[impl AsRef<str>]) -> Result<Vec<String>, StoreError> {
        let mut requests: Vec<_> = requests.iter().map(AsRef::as_ref).collect();
        // No roll can have an id that is not valid.
        requests.retain(|request| check_name("a request id", request).is_ok());
        self.connection.run(|open| {
            open.begin(&writer())?;
            let changed = open.database.acknowledge(&requests)?;
            open.database.commit(&Writes::default())?;
            Ok(changed)
        })
    }

    /// The results of a server that have not been acknowledged, oldest first. Call it when that server
    /// starts, and grant them again.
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
            let now = open.begin(&writer())?.clock;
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
        let keys = ids.iter().cloned().map(RowKey::Player);
        let valid = keys.filter(|key| key.check().is_ok());
        let keys: BTreeMap<_, _> = valid.map(|key| (key.to_text(), key)).collect();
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
        self.edit(None, &mut Edit::PutPlayer(Box::new(loot.clone())), None)
    }

    /// Changes a player's pity, owned items, forced drops, variables or decks. Like a roll, it happens
    /// once for each `request` id, so it is safe to send again.
    ///
    /// `edit` may run more than once, each time on a fresh copy of the state.
    pub fn edit_player(
        &mut self,
        request: &str,
        id: &LootId,
        mut edit: impl FnMut(&mut PlayerState) + Send,
    ) -> Result<(), StoreError> {
        let mut edit = Edit::Player(id.clone(), Box::new(|state, _| edit(state)));
        self.edit(Some(request), &mut edit, None)
    }

    /// Starts one player's run again. The player keeps their own seed and their history.
    pub fn restart_player(&mut self, id: &LootId) -> Result<(), StoreError> {
        self.edit(None, &mut Edit::RestartPlayer(id.clone()), None)
    }

    /// Removes a player's state, and removes their id, facts and drops from every result. Returns
    /// whether the database had anything of them.
    ///
    /// The request ids stay, so a late repeat is a conflict and not a second roll.
    #[doc(alias = "forget", alias = "delete")]
    pub fn erase_player(&mut self, id: &LootId) -> Result<bool, StoreError> {
        let key = RowKey::Player(id.clone());
        key.check()?;
        let key = key.to_text();
        let player = id.as_str();
        self.connection.run(|open| {
            let loaded = open.begin(&Reads {
                locks: vec![&key],
                keys: vec![&key],
                ..writer()
            })?;
            let database = &mut open.database;
            let rows = database.rolls(RollFilter::ToErase { player })?;
            let mut unwanted = Vec::new();
            for row in &rows {
                // A result that cannot be read may still have the id in it.
                let (data, has_others) = match Record::read(row) {
                    Ok(mut record) => {
                        let has_others = record.erase(id);
                        (record.to_json(), has_others)
                    }
                    Err(_) => (String::new(), false),
                };
                database.replace_roll(&row.request, &data)?;
                if !has_others {
                    unwanted.push(row.request.as_str());
                }
            }
            database.acknowledge(&unwanted)?;
            database.remove_history(player)?;
            database.commit(&Writes {
                removed: vec![&key],
                ..Writes::default()
            })?;
            Ok(!rows.is_empty() || !loaded.state.is_empty())
        })
    }
}

/// What all players share.
impl Store {
    /// The stock and the world's variables and decks, with the database's time as the clock. Read them
    /// with [`LootState::stock`], [`LootState::variable`] and [`LootState::deck`].
    pub fn world(&mut self) -> Result<LootState, StoreError> {
        self.connection.run(|open| {
            let clock = open.begin(&Reads::default())?.clock;
            let rows = open.database.world_rows()?;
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
        self.edit(None, &mut Edit::ResetPool(pool.into()), None)
    }

    /// Sets a variable that has `per: "world"`.
    pub fn set_variable(&mut self, name: impl Into<Symbol>, value: i64) -> Result<(), StoreError> {
        self.edit(None, &mut Edit::SetVariable(name.into(), value), None)
    }

    /// Puts every copy back into a deck that has `per: "world"`.
    pub fn refill_deck(&mut self, name: impl Into<Symbol>) -> Result<(), StoreError> {
        self.edit(None, &mut Edit::RefillDeck(name.into()), None)
    }
}

impl Store {
    /// With a `request` id, a repeat does nothing. `clock` replaces the database's.
    pub(crate) fn edit(
        &mut self,
        request: Option<&str>,
        edit: &mut Edit<'_>,
        clock: Option<f64>,
    ) -> Result<(), StoreError> {
        let key = edit.key();
        key.check()?;
        if let Some(request) = request {
            check_name("a request id", request)?;
        }
        let text = key.to_text();
        let keys = BTreeMap::from([(text.clone(), key.clone())]);
        let server = self.connection.config.server.clone();
        self.connection.run(|open| -> DatabaseResult<()> {
            let loaded = open.begin(&Reads {
                is_writer: true,
                locks: vec![&text],
                keys: vec![&text],
                requests: request.into_iter().collect(),
            })?;
            if let Some(earlier) = loaded.rolls.first() {
                if earlier.data != EDIT_DATA {
                    let request = earlier.request.clone();
                    let difference = "for a roll";
                    return Err(StoreError::Conflict {
                        request,
                        difference,
                    }
                    .into());
                }
                return open.database.rollback();
            }
            let mut snapshot = Snapshot::load(&open.start, &keys, &loaded.state);
            edit.apply(&mut snapshot, clock.unwrap_or(loaded.clock))?;
            let mut writes = Writes::default();
            match snapshot.row(&key) {
                Some(data) => writes.state.push((&text, data)),
                None => writes.removed.push(&text),
            }
            writes.rolls.extend(request.map(|request| RollRow {
                number: 0,
                request: request.to_owned(),
                server: server.clone(),
                time: loaded.clock,
                is_pending: false,
                data: EDIT_DATA.to_owned(),
            }));
            open.database.commit(&writes)?;
            Ok(())
        })
    }

    /// Like [`roll_batch`](Self::roll_batch), and also returns each participant's new state.
    #[cfg(feature = "bevy")]
    pub(crate) fn roll_batch_with_players(
        &mut self,
        requests: &[Request],
    ) -> Result<(EachResult<StoredRoll>, Vec<PlayerLoot>), StoreError> {
        let RolledBatch { results, snapshot } = self.roll_requests(requests)?;
        let mut ids = std::collections::BTreeSet::new();
        for (request, result) in requests.iter().zip(&results) {
            if result.is_ok() {
                ids.extend(request.participants());
            }
        }
        let players = ids.into_iter().flat_map(|id| read_player(&snapshot, id));
        Ok((results, players.collect()))
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = &self.connection.config;
        f.debug_tuple("Store").field(config).finish()
    }
}

fn writer<'a>() -> Reads<'a> {
    Reads {
        is_writer: true,
        ..Reads::default()
    }
}

fn read_player(snapshot: &Snapshot, id: &LootId) -> Result<PlayerLoot, StoreError> {
    let key = RowKey::Player(id.clone());
    key.check()?;
    snapshot.check(&key)?;
    Ok(snapshot.player(id))
}
