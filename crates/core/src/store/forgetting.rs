//! Removes ids and streams that are gone for good.

use std::{collections::BTreeMap, time::Instant};

use super::{
    client::Store,
    database::{Reads, RollFilter, Writes},
    error::StoreError,
    record::Record,
    snapshot::{RowKey, Snapshot, link_prefix},
};
use crate::LootId;

/// How many rows one transaction locks, so that rolls do not wait for long.
const PAGE: usize = 256;

/// This row says that every player's row has its links. Release 0.1.1 wrote none.
const IS_LINKED: &str = "linked";

/// Forgetting.
impl Store {
    /// Removes a player or a source, such as a chest: its state, the streams that players have for
    /// it, and its id, facts and drops in every result. Returns whether the database had anything of it.
    ///
    /// The request ids stay, so a late repeat is not rolled again.
    #[doc(alias = "forget", alias = "delete")]
    pub fn erase_player(&mut self, id: &LootId) -> Result<bool, StoreError> {
        let was_known = self.erase_rows(id)?;
        let start = Instant::now();
        while !self.empty_log()? {
            if start.elapsed() > self.connection.config.timeout {
                return Err(StoreError::unavailable(
                    "the id is erased, but another program keeps the file's log in use, and the \
                     id may still be in there; erase it again",
                ));
            }
        }
        Ok(was_known)
    }

    /// Returns false if a reader still needs the old pages in SQLite's log.
    pub(crate) fn empty_log(&mut self) -> Result<bool, StoreError> {
        self.connection.run(|open| open.database.empty_log())
    }

    pub(crate) fn erase_rows(&mut self, id: &LootId) -> Result<bool, StoreError> {
        let key = RowKey::Player(id.clone());
        key.check()?;
        let was_source = self.forget_source(id)?;
        let keys = RowKey::by_text([key]);
        let player = id.as_str();
        self.connection.run(|open| {
            let loaded = open.begin(&Reads::locking(keys.keys().map(String::as_str).collect()))?;
            let mut snapshot = Snapshot::load(&open.start, &keys, &loaded.state);
            snapshot.remove_player(id);
            let mut writes = snapshot.writes(&keys, &loaded.state, |_| true);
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
                writes.replaced.push((row.request.clone(), data));
                if !has_others {
                    unwanted.push(row.request.as_str());
                }
            }
            database.acknowledge(&unwanted)?;
            database.remove_history(player)?;
            database.commit(&writes)?;
            Ok(was_source || !rows.is_empty() || !loaded.state.is_empty())
        })
    }

    /// Removes the streams that players have for a source. Returns whether there were any.
    fn forget_source(&mut self, source: &LootId) -> Result<bool, StoreError> {
        self.link_all_players()?;
        let prefix = link_prefix(source);
        let mut had_any = false;
        loop {
            let players = self.names_after(&prefix, "")?;
            if players.is_empty() {
                return Ok(had_any);
            }
            had_any = true;
            self.change_rows(&RowKey::players(&players), |snapshot| {
                snapshot.forget_source(source);
                // A damaged row is not written, and its link must go too.
                players.iter().map(|id| format!("{prefix}{id}")).collect()
            })?;
        }
    }

    fn link_all_players(&mut self) -> Result<(), StoreError> {
        let is_linked = self.connection.run(|open| {
            let loaded = open.begin(&Reads {
                keys: vec![IS_LINKED],
                ..Reads::default()
            })?;
            open.database.rollback()?;
            Ok(!loaded.state.is_empty())
        })?;
        if is_linked {
            return Ok(());
        }
        let mut after = Some(String::new());
        while let Some(last) = &after {
            after = self.change_page(last, Snapshot::assume_no_links)?;
        }
        self.connection.run(|open| {
            open.begin(&Reads::locking(vec![IS_LINKED]))?;
            open.database.commit(&Writes {
                state: vec![(IS_LINKED.to_owned(), "true".to_owned())],
                ..Writes::default()
            })?;
            Ok(())
        })
    }

    /// Forgets the positions of the streams whose name `matches`, for every player and source. Use it
    /// for names that will not come again, such as `"shop{day}"` for a past day.
    ///
    /// It reads every player, in short transactions, so servers go on rolling.
    pub fn forget_streams(
        &mut self,
        mut matches: impl FnMut(&str) -> bool,
    ) -> Result<(), StoreError> {
        let mut after = Some(String::new());
        while let Some(last) = &after {
            after = self.forget_some_streams(last, &mut matches)?;
        }
        Ok(())
    }

    /// One transaction of [`forget_streams`](Self::forget_streams). `after` is empty at first, and
    /// then what the last call returned.
    pub(crate) fn forget_some_streams(
        &mut self,
        after: &str,
        matches: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Option<String>, StoreError> {
        self.change_page(after, |snapshot| {
            snapshot.roller.state_mut().forget_streams(&mut *matches);
        })
    }

    /// Changes the next players after an id, and returns the last one's id. When none are left, it
    /// changes the streams that have no id.
    fn change_page(
        &mut self,
        after: &str,
        mut change: impl FnMut(&mut Snapshot),
    ) -> Result<Option<String>, StoreError> {
        let mut players = self.names_after(RowKey::PLAYERS, after)?;
        let keys = match players[..] {
            [] => RowKey::by_text([RowKey::Streams]),
            _ => RowKey::players(&players),
        };
        self.change_rows(&keys, |snapshot| {
            change(snapshot);
            Vec::new()
        })?;
        Ok(players.pop())
    }

    /// A page of the keys that start with `prefix`, without it.
    fn names_after(&mut self, prefix: &str, after: &str) -> Result<Vec<String>, StoreError> {
        self.connection.run(|open| {
            open.begin(&Reads::default())?;
            let rows = open.rows_under(prefix, after, PAGE)?;
            open.database.rollback()?;
            let name = |key: String| key[prefix.len()..].to_owned();
            Ok(rows.into_keys().map(name).collect())
        })
    }

    /// `change` returns more keys to remove.
    fn change_rows(
        &mut self,
        keys: &BTreeMap<String, RowKey>,
        mut change: impl FnMut(&mut Snapshot) -> Vec<String>,
    ) -> Result<(), StoreError> {
        self.connection.run(|open| {
            let loaded = open.begin(&Reads::locking(keys.keys().map(String::as_str).collect()))?;
            let mut snapshot = Snapshot::load(&open.start, keys, &loaded.state);
            let removed = StoreError::catch_panic(|| change(&mut snapshot))?;
            let mut writes = snapshot.writes(keys, &loaded.state, |_| true);
            writes.removed.extend(removed);
            open.database.commit(&writes)?;
            Ok(())
        })
    }
}
