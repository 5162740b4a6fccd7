//! The result of a request, and how it is stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{database::RollRow, error::StoreError, request::Request};
use crate::{
    Actor, Encounter, Limit, LootId, Stack, Table, TableId,
    diagnostic::TablePath,
    roll::{PityDraw, Receipt, Rolled},
    state::{Assignment, UndeliveredDrops},
    support::hash::hash_text,
};

/// The data of a request that was an edit and not a roll. A player's is a checksum of the id. That
/// shows an id that was used for two players, and is too short to tell who an erased player was.
pub(super) fn edit_data(player: Option<&LootId>) -> String {
    player.map_or("null".to_owned(), |id| {
        (hash_text(id.as_str()) as u16).to_string()
    })
}

fn is_edit(row: &RollRow) -> bool {
    row.data == edit_data(None) || row.data.parse::<u16>().is_ok()
}

/// Checks that the earlier request with this id was an edit of the same player.
pub(super) fn check_edit(row: &RollRow, player: Option<&LootId>) -> Result<(), StoreError> {
    // Release 0.1.1 wrote no checksum.
    if row.data == edit_data(player) || row.data == edit_data(None) {
        return Ok(());
    }
    Err(StoreError::Conflict {
        request: row.request.clone(),
        difference: if is_edit(row) {
            "for another player"
        } else {
            "for a roll"
        },
    })
}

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
    pub(super) is_draft: bool,
}

impl StoredRoll {
    /// Whether the game may still edit its stacks.
    pub(crate) fn is_draft(&self) -> bool {
        self.is_draft && self.is_pending
    }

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
    pub(super) encounter: Encounter,
    assignment: Assignment,
    is_offer: bool,
    position: [f32; 3],
    pub(super) stacks: Vec<Stack>,
    draws: Vec<PityDraw>,
    cut_short: Option<Limit>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_draft: bool,
}

impl Record {
    pub(super) fn new(request: &Request, rolled: &Rolled) -> Self {
        Self {
            table: request.table.path(),
            table_id: request.table.id(),
            extra_tables: request
                .table
                .extra_tables()
                .iter()
                .map(Table::path)
                .collect(),
            encounter: request.encounter_without_state(),
            assignment: request.assignment,
            is_offer: request.is_offer,
            position: request.position,
            stacks: rolled.stacks.clone(),
            draws: rolled.draws.clone(),
            cut_short: rolled.cut_short,
            is_draft: request.is_draft,
        }
    }

    /// Drops that another world rolled for the player `id`.
    pub(super) fn imported(id: &LootId, drops: &UndeliveredDrops) -> Self {
        let actor = |id: &Option<LootId>| Actor::new(id.clone(), Default::default());
        let mut players = vec![actor(&Some(id.clone()))];
        if drops.killer != drops.recipient {
            players.insert(0, actor(&drops.killer));
        }
        let mut stacks = drops.stacks.clone();
        for stack in &mut stacks {
            stack.player = players.len() - 1;
        }
        let source = actor(&drops.source);
        Self {
            table: drops.table,
            table_id: drops.table_id,
            extra_tables: Vec::new(),
            encounter: Encounter::new(drops.occasion, Default::default(), source, players),
            assignment: Assignment::Killer,
            is_offer: false,
            position: drops.position,
            stacks,
            draws: Vec::new(),
            cut_short: None,
            is_draft: false,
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
        if is_edit(row) {
            return Err(conflict("for an edit"));
        }
        let record = Self::read(row)?;
        match record.difference(request) {
            Some(difference) => Err(conflict(difference)),
            None => Ok(record),
        }
    }

    /// Only what shows that two requests got one id by mistake is compared. The rules, the facts, the
    /// party and the joined tables can all change before a client tries again.
    fn difference(&self, request: &Request) -> Option<&'static str> {
        let (table, encounter) = (&request.table, &request.encounter);
        // A file may have been renamed, or given an id.
        if self.table_id != table.id() && self.table != table.path() {
            Some("with another table")
        } else if self.encounter.player_id(0) != encounter.player_id(0) {
            Some("with other players")
        } else if self.encounter.occasion != encounter.occasion || self.is_offer != request.is_offer
        {
            Some("for another kind of roll")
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
        // An edit that is under way would bring the drops back.
        self.is_draft = false;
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
            is_draft: self.is_draft,
        }
    }
}
