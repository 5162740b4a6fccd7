//! Rolls and drops that a save catches on their way to a player.

use serde::{Deserialize, Serialize};

use super::{
    actor::LootId,
    encounter::Encounter,
    turns::Assignment,
    version::{AnyVersion, VersionTag, Versioned},
};
use crate::{
    Table, TableId, diagnostic::TablePath, model::stack::Stack, table::occasion::Occasion,
};

/// A death or an opening that was captured and not yet rolled.
#[doc(alias = "pending")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "AnyVersion<StoredRoll>", into = "StoredRoll")]
#[non_exhaustive]
pub struct WaitingRoll {
    /// The table to roll.
    pub table: TablePath,
    /// Who was there, and their facts at the time.
    pub encounter: Encounter,
    /// The loot clock at the time.
    pub clock: f64,
    /// Where it happened.
    pub position: [f32; 3],
    /// The tables to [`join`](crate::Table::join) to `table`.
    pub extra_tables: Vec<TablePath>,
    /// Who gets the shared drops.
    pub assignment: Assignment,
    /// The players whose share is rolled in another world, as indices into
    /// [`Encounter::players`]. Their stacks from this roll are discarded.
    pub absent: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "WaitingRoll", deny_unknown_fields)]
struct StoredRoll {
    #[serde(default)]
    version: VersionTag,
    table: TablePath,
    encounter: Encounter,
    clock: f64,
    position: [f32; 3],
    #[serde(default)]
    extra_tables: Vec<TablePath>,
    #[serde(default)]
    assignment: Assignment,
    #[serde(default)]
    absent: Vec<usize>,
}

impl Versioned for StoredRoll {
    const NAME: &str = "WaitingRoll";
    const FIELDS: &[&str] = &[
        "version",
        "table",
        "encounter",
        "clock",
        "position",
        "extra_tables",
        "assignment",
        "absent",
    ];
    const FIELD_COUNTS: [usize; 2] = [4, 7];
    const IS_TAGGED: bool = true;
}

impl From<WaitingRoll> for StoredRoll {
    fn from(roll: WaitingRoll) -> Self {
        let WaitingRoll {
            table,
            encounter,
            clock,
            position,
            extra_tables,
            assignment,
            absent,
        } = roll;
        Self {
            version: VersionTag,
            table,
            encounter,
            clock,
            position,
            extra_tables,
            assignment,
            absent,
        }
    }
}

impl From<AnyVersion<StoredRoll>> for WaitingRoll {
    fn from(AnyVersion(stored): AnyVersion<StoredRoll>) -> Self {
        Self {
            table: stored.table,
            encounter: stored.encounter,
            clock: stored.clock,
            position: stored.position,
            extra_tables: stored.extra_tables,
            assignment: stored.assignment,
            absent: stored.absent,
        }
    }
}

/// Stacks that were rolled for a player who was not there to get them: the player had logged out,
/// or was not spawned yet after a load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct UndeliveredDrops {
    /// The player who gets them.
    pub recipient: Option<LootId>,
    /// The killer or opener.
    pub killer: Option<LootId>,
    /// What died or was opened.
    pub source: Option<LootId>,
    /// The table that was rolled.
    pub table: TablePath,
    /// The id of that table.
    pub table_id: TableId,
    /// The roll's number in its run.
    pub roll: u64,
    /// Why the table was rolled.
    pub occasion: Occasion,
    /// Where it happened.
    pub position: [f32; 3],
    /// What dropped.
    pub stacks: Vec<Stack>,
}

impl WaitingRoll {
    pub(crate) fn of(table: TablePath, encounter: Encounter, clock: f64) -> Self {
        Self {
            table,
            encounter,
            clock,
            position: [0.0; 3],
            extra_tables: Vec::new(),
            assignment: Assignment::default(),
            absent: Vec::new(),
        }
    }
}

impl UndeliveredDrops {
    pub(crate) fn of(table: &Table, roll: u64, occasion: Occasion, stacks: Vec<Stack>) -> Self {
        Self {
            recipient: None,
            killer: None,
            source: None,
            table: table.path(),
            table_id: table.id(),
            roll,
            occasion,
            position: [0.0; 3],
            stacks,
        }
    }
}
