//! Reading a log, and rolling it again.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    line::{LOG_VERSION, LogLine},
    log::FromFn,
};
use crate::{
    Encounter, Library, LootState, Roller, Table,
    collections::HashMap,
    diagnostic::{FilePath, TablePath, printable},
    format::TableFile,
    roll::{Rolled, Stack},
};

/// A line of a log that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct LogError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub message: String,
}

/// What a line of a log says happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ReplayEvent {
    /// The run began, was restarted, or loaded a save.
    State(Box<LootState>),
    /// A table was reloaded.
    Reload(TablePath),
    /// A table was rolled.
    Roll(Box<ReplayedRoll>),
}

/// A logged roll, and the result of replaying it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplayedRoll {
    /// Its line in the log, from 1.
    pub line: usize,
    /// The table as it was then.
    pub table: Table,
    /// Who was there, with their facts and counters before the roll.
    pub encounter: Encounter,
    /// The killer's earlier rolls of this table.
    pub kills: u64,
    /// The loot clock.
    pub clock: f64,
    /// Whether each pool of the table was full, as the odds assume, or had more than this roll
    /// could take.
    pub had_full_stock: bool,
    /// What the log says dropped.
    pub logged: Vec<Stack>,
    /// What the seed and the tables give.
    pub replayed: Rolled,
}

impl ReplayedRoll {
    /// Whether the log and the replay agree.
    pub fn matches(&self) -> bool {
        self.logged == self.replayed.stacks
    }
}

/// Rolls a log again, from the log alone. It ends after its first error.
pub struct Replay<'a> {
    lines: std::iter::Enumerate<std::str::Lines<'a>>,
    rules: Library,
    receipts: bool,
    roller: Option<Roller>,
    files: HashMap<(FilePath, String), TableFile>,
    tables: HashMap<TablePath, Table>,
    has_failed: bool,
}

impl<'a> Replay<'a> {
    /// Replays `log`. Custom rules drop nothing, unless [`with_rules_of`](Self::with_rules_of)
    /// gives their code.
    pub fn new(log: &'a str) -> Self {
        let mut rules = Library::default();
        rules.skip_unknown_rules();
        let lines = log.trim_start_matches('\u{FEFF}').lines().enumerate();
        Self {
            lines,
            rules,
            receipts: false,
            roller: None,
            files: HashMap::default(),
            tables: HashMap::default(),
            has_failed: false,
        }
    }

    /// Uses the custom rules that `library` has.
    #[must_use]
    pub fn with_rules_of(self, library: &Library) -> Self {
        Self {
            rules: library.with_same_rules(),
            ..self
        }
    }

    /// Gives each replayed roll a receipt.
    #[must_use]
    pub fn with_receipts(self) -> Self {
        Self {
            receipts: true,
            ..self
        }
    }

    fn read(&mut self, line: usize, text: &str) -> Result<Option<ReplayEvent>, String> {
        if self.roller.is_none() {
            check_start(text)?;
        }
        let parsed: LogLine = serde_json::from_str(text).map_err(|error| {
            if error.is_eof() {
                "this line is cut off".to_owned()
            } else {
                error.to_string().replace(" at line 1 ", " at ")
            }
        })?;
        Ok(match parsed {
            LogLine::Start { version, .. } if version > LOG_VERSION => {
                return Err(newer(version.into()));
            }
            LogLine::Start { state, .. } | LogLine::State(state) => {
                self.roller
                    .insert(state.clone().into())
                    .set_receipts(self.receipts);
                Some(ReplayEvent::State(Box::new(state)))
            }
            LogLine::File {
                path,
                version,
                document,
            } => {
                self.files
                    .insert((path, version), TableFile::from_document(path, document));
                None
            }
            LogLine::Table {
                path,
                overlays,
                files,
            } => {
                self.tables.insert(path, self.link(path, &overlays, files)?);
                None
            }
            LogLine::Reload { path } => Some(ReplayEvent::Reload(path)),
            LogLine::Roll {
                id: _,
                table,
                clock,
                encounter,
                outputs,
                stacks,
            } => {
                let table = self
                    .tables
                    .get(&table)
                    .ok_or_else(|| format!("no earlier line gives the table `{table}`"))?
                    .clone();
                let roller = self.roller.as_mut().ok_or("the log has no start")?;
                roller.state_mut().set_clock(clock);
                let state = roller.state();
                let kills = state.kills(table.id(), encounter.player_id(0));
                let had_full_stock = state.has_full_stock(&table, &encounter);
                let replayed = match outputs.map(Vec::into_iter) {
                    Some(mut outputs) => roller.roll_with(
                        &table,
                        &mut encounter.clone(),
                        &mut FromFn(|| outputs.next().unwrap_or(0)),
                    ),
                    None => roller.roll(&table, &mut encounter.clone()),
                }
                .clone();
                Some(ReplayEvent::Roll(Box::new(ReplayedRoll {
                    line,
                    table,
                    encounter,
                    kills,
                    clock,
                    had_full_stock,
                    logged: stacks,
                    replayed,
                })))
            }
        })
    }

    fn link(
        &self,
        table: TablePath,
        overlays: &[FilePath],
        files: BTreeMap<FilePath, String>,
    ) -> Result<Table, String> {
        let mut library = self.rules.with_same_rules();
        for key in files {
            library.insert(
                self.files
                    .get(&key)
                    .ok_or_else(|| format!("no earlier line gives this version of `{}`", key.0))?
                    .clone(),
            );
        }
        for overlay in overlays {
            library.add_overlay(*overlay);
        }
        library
            .link_only(table)
            .map_err(|errors| format!("the table `{table}` does not compile: {errors}"))
    }
}

/// A later version may have any layout, so this reads only its number.
fn check_start(text: &str) -> Result<(), String> {
    #[derive(Deserialize)]
    struct FirstLine {
        start: Start,
    }
    #[derive(Deserialize)]
    struct Start {
        version: u64,
    }
    let FirstLine {
        start: Start { version },
    } = serde_json::from_str(text).map_err(|_| "this is not the start of a playtest log")?;
    if version > LOG_VERSION.into() {
        Err(newer(version))
    } else {
        Ok(())
    }
}

fn newer(version: u64) -> String {
    format!("this log is version {version}, and this build reads up to version {LOG_VERSION}")
}

impl Iterator for Replay<'_> {
    type Item = Result<ReplayEvent, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_failed {
            let (line, result) = match self.lines.find(|(_, text)| !text.trim().is_empty()) {
                Some((index, text)) => (index + 1, self.read(index + 1, text)),
                None if self.roller.is_none() => (1, Err("the log is empty".to_owned())),
                None => break,
            };
            self.has_failed = result.is_err();
            if let Some(result) = result.transpose() {
                return Some(result.map_err(|message| LogError {
                    line,
                    message: printable(&message).into_owned(),
                }));
            }
        }
        None
    }
}
