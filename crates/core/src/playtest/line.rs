//! The lines of a log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Encounter, LootState,
    diagnostic::{FilePath, TablePath},
    format::Document,
    roll::Stack,
};

/// The version of the logs that this build writes. It reads this and every earlier one.
pub const LOG_VERSION: u32 = 2;

/// How each kind of line starts.
pub(super) const LINE_STARTS: [&str; 6] = [
    r#"{"start":"#,
    r#"{"state":"#,
    r#"{"file":"#,
    r#"{"table":"#,
    r#"{"reload":"#,
    r#"{"roll":"#,
];

/// Generic, so that writing can borrow what reading owns.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum LogLine<
    State = LootState,
    Written = Document,
    Kill = Encounter,
    Stacks = Vec<Stack>,
> {
    /// The first line.
    Start { version: u32, state: State },
    /// The run was restarted, or a save was loaded.
    State(State),
    /// One version of a file, given once.
    File {
        path: FilePath,
        version: String,
        document: Written,
    },
    /// The table that later rolls of this path use, with the version of each file in it.
    Table {
        path: TablePath,
        overlays: Vec<FilePath>,
        files: BTreeMap<FilePath, String>,
    },
    /// A table was reloaded.
    Reload { path: TablePath },
    Roll {
        id: u64,
        table: TablePath,
        clock: f64,
        /// The tables that were joined to `table`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        extra_tables: Vec<TablePath>,
        /// The part of the run's state that the roll started from. With it, the roll does not
        /// depend on earlier rolls in the log. Version 1 does not have it.
        state: Option<State>,
        /// As it was before the roll.
        encounter: Kill,
        /// The outputs of the game's own generator, if it has one.
        outputs: Option<Vec<u64>>,
        /// Before any hook changed them.
        stacks: Stacks,
    },
}
