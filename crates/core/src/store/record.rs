//! The result of a request, and how it is stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    database::RollRow,
    error::StoreError,
    request::{Request, participants},
};
use crate::{
    Actor, Encounter, Limit, LootId, Stack, Table, TableId,
    diagnostic::TablePath,
    roll::{PityDraw, Receipt, Rolled},
    state::Assignment,
};

/// The data of a request that was an edit and not a roll.
pub(super) const EDIT_DATA: &str = "null";

/// A roll that is committed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoredRoll {
    /// The id of the request. Grant the drops under this key, so that a second offer adds nothing.
    pub request: String,
    /// The roll's number, which no other roll in the database has. Numbers may be skipped.
    pub number: u64,
    /// The server that rolled it.
    pub server: String,
    /// When it was rolled, by the database's clock, in seconds since 1970.
    pub time: f64,
    /// The table.
    pub table: TablePath,
    /// The id of that table.
    pub table_id: TableId,
    /// The tables that were [joined](Table::join) to it.
    pub extra_tables: Vec<TablePath>,
    /// Who was there, with their ids and facts. It does not have their state.
    pub encounter: Encounter,
    /// How the killer's drops were shared.
    pub assignment: Assignment,
    /// Whether the stacks are [offers](Request::offers).
    pub is_offer: bool,
    /// The [position](Request::with_position) of the request.
    pub position: [f32; 3],
    /// What dropped.
    pub stacks: Vec<Stack>,
    /// Every draw of a pity counter, in order.
    pub draws: Vec<PityDraw>,
    /// The limit that the roll exceeded because of a formula, if any.
    pub cut_short: Option<Limit>,
    /// The explanation, if the request [asked for one](Request::with_receipt). It is not stored, so
    /// a repeat has none.
    pub receipt: Option<Arc<Receipt>>,
    /// Whether it was read back, and not rolled by this call.
    pub is_repeat: bool,
    /// Whether it still waits to be [acknowledged](super::Store::acknowledge).
    pub is_pending: bool,
}

impl StoredRoll {
    /// The id of the player who gets one of its stacks.
    pub fn recipient(&self, stack: &Stack) -> Option<&LootId> {
        self.encounter.player_id(stack.player)
    }
}

/// The JSON in `loot_rolls`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    table: TablePath,
    table_id: TableId,
    extra_tables: Vec<TablePath>,
    encounter: Encounter,
    assignment: Assignment,
    is_offer: bool,
    position: [f32; 3],
    stacks: Vec<Stack>,
    draws: Vec<PityDraw>,
    cut_short: Option<Limit>,
}

impl Record {
    pub(super) fn new(request: &Request, rolled: &Rolled) -> Self {
        Self {
            table: request.table.path(),
            table_id: request.table.id(),
            extra_tables: extra_paths(&request.table),
            encounter: request.encounter_without_state(),
            assignment: request.assignment,
            is_offer: request.is_offer,
            position: request.position,
            stacks: rolled.stacks.clone(),
            draws: rolled.draws.clone(),
            cut_short: rolled.cut_short,
        }
    }

    pub(super) fn read(row: &RollRow) -> Result<Self, StoreError> {
        let damaged =
            |reason: String| StoreError::damaged(format!("the request {:?}", row.request), reason);
        let record: Self =
            serde_json::from_str(&row.data).map_err(|error| damaged(error.to_string()))?;
        for stack in &record.stacks {
            if !stack.is_unclaimed() && stack.player >= record.encounter.party_size() {
                return Err(damaged(format!("the {} has no recipient", stack.item)));
            }
        }
        Ok(record)
    }

    /// Reads the earlier result of a request with this id, if it was the same request.
    pub(super) fn read_for(row: &RollRow, request: &Request) -> Result<Self, StoreError> {
        let conflict = |difference| StoreError::Conflict {
            request: request.id.clone(),
            difference,
        };
        if row.data == EDIT_DATA {
            return Err(conflict("for an edit"));
        }
        let record = Self::read(row)?;
        match record.difference(request) {
            Some(difference) => Err(conflict(difference)),
            None => Ok(record),
        }
    }

    /// The rules are not compared, so that a repeat works after an edit of the table.
    fn difference(&self, request: &Request) -> Option<&'static str> {
        let table = &request.table;
        let encounter = request.encounter_without_state();
        // A file may have been renamed, or given an id.
        let is_same_table = self.table_id == table.id() || self.table == table.path();
        if !is_same_table || self.extra_tables != extra_paths(table) {
            Some("with another table")
        } else if !participants(&self.encounter).eq(request.participants()) {
            Some("with other players")
        } else if self.encounter.occasion != encounter.occasion
            || self.is_offer != request.is_offer
            || self.assignment != request.assignment
        {
            Some("for another kind of roll")
        } else if self.encounter != encounter {
            Some("with other facts or pity")
        } else {
            None
        }
    }

    /// Removes a participant's id, facts and drops. Returns whether anybody else has an id.
    pub(super) fn erase(&mut self, id: &LootId) -> bool {
        let Encounter {
            players, source, ..
        } = &mut self.encounter;
        if source.id.as_ref() == Some(id) {
            *source = Actor::default();
        }
        let Some(index) = players.iter().position(|one| one.id.as_ref() == Some(id)) else {
            return true;
        };
        players[index] = Actor::default();
        self.stacks.retain(|stack| stack.player != index);
        self.draws.retain(|draw| draw.player != index);
        players.iter().any(|player| player.id.is_some())
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record has only text keys")
    }

    pub(super) fn into_roll(self, row: &RollRow) -> StoredRoll {
        StoredRoll {
            request: row.request.clone(),
            number: row.number as u64,
            server: row.server.clone(),
            time: row.time,
            table: self.table,
            table_id: self.table_id,
            extra_tables: self.extra_tables,
            encounter: self.encounter,
            assignment: self.assignment,
            is_offer: self.is_offer,
            position: self.position,
            stacks: self.stacks,
            draws: self.draws,
            cut_short: self.cut_short,
            receipt: None,
            is_repeat: true,
            is_pending: row.is_pending,
        }
    }
}

fn extra_paths(table: &Table) -> Vec<TablePath> {
    table.extra_tables().iter().map(Table::path).collect()
}
