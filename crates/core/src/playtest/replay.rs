//! Reading a log, and rolling it again.

use std::collections::{BTreeMap, VecDeque};

use rand_core::Rng;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    line::{LINE_STARTS, LOG_VERSION, LogLine},
    log::FromFn,
};
use crate::{
    Encounter, Library, LootState, Roller, Table,
    diagnostic::{FilePath, TablePath, printable},
    format::TableFile,
    roll::{Rolled, Stack},
    support::collections::HashMap,
};

const NOT_A_LOG: &str = "this is not the start of a playtest log";
const CUT_OFF: &str = "this line is cut off";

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

impl LogError {
    fn new(line: usize, message: &str) -> Self {
        Self {
            line,
            message: printable(message).into_owned(),
        }
    }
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
    /// A line is cut off or rolls are missing, as after a crash. The replay goes on.
    Lost(LogError),
}

/// A logged roll, and the result of replaying it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplayedRoll {
    /// Its line in the log, from 1.
    pub line: usize,
    /// The table as it was then.
    pub table: Table,
    /// Who was there, with their facts, counters, variables and decks before the roll.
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
    /// Where the killer's random numbers came from: each stream, and the roll's number in it.
    pub(crate) streams: Vec<(u64, u64)>,
}

impl ReplayedRoll {
    /// Whether the log and the replay agree.
    pub fn matches(&self) -> bool {
        self.logged == self.replayed.stacks
    }
}

/// Rolls a log again, from the log alone.
///
/// A line that was cut off gives a [`ReplayEvent::Lost`], also if more was appended to it. Any
/// other problem gives an error, and ends the replay.
pub struct Replay<'a> {
    lines: std::str::Lines<'a>,
    /// The last line that was read, from 1.
    line: usize,
    rules: Library,
    receipts: bool,
    roller: Option<Roller>,
    files: HashMap<(FilePath, String), TableFile>,
    tables: HashMap<TablePath, Table>,
    /// The events of the current line that were not yet returned.
    events: VecDeque<ReplayEvent>,
    has_started: bool,
    has_lost_line: bool,
    has_failed: bool,
}

impl<'a> Replay<'a> {
    /// Replays `log`. Custom rules drop nothing, unless [`with_rules_of`](Self::with_rules_of)
    /// gives their code.
    pub fn new(log: &'a str) -> Self {
        let mut rules = Library::default();
        rules.skip_unknown_rules();
        Self {
            lines: log.trim_start_matches('\u{FEFF}').lines(),
            line: 0,
            rules,
            receipts: false,
            roller: None,
            files: HashMap::default(),
            tables: HashMap::default(),
            events: VecDeque::new(),
            has_started: false,
            has_lost_line: false,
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

    /// Goes on with later lines of the same log, in place of any that were not read.
    pub(crate) fn followed_by(self, lines: &str) -> Replay<'_> {
        Replay {
            lines: lines.lines(),
            line: self.line,
            rules: self.rules,
            receipts: self.receipts,
            roller: self.roller,
            files: self.files,
            tables: self.tables,
            events: self.events,
            has_started: self.has_started,
            has_lost_line: self.has_lost_line,
            has_failed: self.has_failed,
        }
    }

    /// Reads one line of text. After a crash it can hold the remains of several log lines.
    #[inline]
    fn read(&mut self, line: usize, text: &str) -> Result<(), String> {
        let is_first = !std::mem::replace(&mut self.has_started, true);
        // Saves are read from bytes too, so the two share one compiled reader.
        let error = match serde_json::from_slice(text.as_bytes()) {
            Ok(LogLine::Start { version, state }) => {
                return self.apply(line, LogLine::Start { version, state });
            }
            Ok(_) if is_first => return Err(NOT_A_LOG.to_owned()),
            Ok(parsed) => return self.apply(line, parsed),
            Err(error) => error,
        };
        let version = start_version(text);
        if let Some(version) = version {
            check_version(version)?;
        }
        if is_first && version.is_none() && !text.contains(LINE_STARTS[0]) {
            return Err(NOT_A_LOG.to_owned());
        }
        if !may_be_cut(text) {
            return Err(error.to_string().replace(" at line 1 ", " at "));
        }
        self.recover(line, text)
    }

    /// Uses each whole log line that is inside a damaged line of text.
    #[inline]
    fn recover(&mut self, line: usize, text: &str) -> Result<(), String> {
        let mut used_until = 0;
        for (start, _) in text.match_indices('{') {
            let rest = &text[start..];
            if start < used_until || !LINE_STARTS.iter().any(|key| rest.starts_with(key)) {
                continue;
            }
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            let Some(Ok(parsed)) = values.next() else {
                if let Some(version) = start_version(rest) {
                    check_version(version)?;
                }
                continue;
            };
            if start > used_until {
                self.lose_line(line, CUT_OFF.to_owned());
            }
            used_until = start + values.byte_offset();
            self.apply(line, parsed)?;
        }
        if used_until < text.trim_end().len() {
            self.lose_line(line, CUT_OFF.to_owned());
        }
        Ok(())
    }

    fn lose_line(&mut self, line: usize, message: String) {
        self.has_lost_line = true;
        self.events
            .push_back(ReplayEvent::Lost(LogError::new(line, &message)));
    }

    fn apply(&mut self, line: usize, parsed: LogLine) -> Result<(), String> {
        if let LogLine::Start { version, .. } = parsed {
            check_version(version.into())?;
        }
        match self.replay(line, parsed) {
            // It may need what the lost line had.
            Err(message) if self.has_lost_line => self.lose_line(line, message),
            result => result?,
        }
        Ok(())
    }

    fn replay(&mut self, line: usize, parsed: LogLine) -> Result<(), String> {
        match parsed {
            LogLine::Start { state, .. } | LogLine::State(state) => {
                self.roller = Some(state.clone().into());
                self.events.push_back(ReplayEvent::State(Box::new(state)));
            }
            LogLine::File {
                path,
                version,
                document,
            } => {
                self.files
                    .insert((path, version), TableFile::from_document(path, document));
            }
            LogLine::Table {
                path,
                overlays,
                files,
            } => {
                // If this version cannot be linked, later rolls must not use the one before.
                self.tables.remove(&path);
                self.tables.insert(path, self.link(path, &overlays, files)?);
            }
            LogLine::Reload { path } => self.events.push_back(ReplayEvent::Reload(path)),
            LogLine::Roll {
                id: _,
                table,
                clock,
                extra_tables,
                state,
                encounter,
                outputs,
                stacks,
            } => {
                if let Some(state) = state {
                    self.check_no_roll_is_missing(line, state.rolls());
                    self.roller = Some(state.into());
                }
                let table = self.table(table, &extra_tables)?;
                let roller = self.roller.as_mut().ok_or("the log has no start")?;
                roller.set_receipts(self.receipts);
                roller.state_mut().set_clock(clock);
                let state = roller.state();
                let kills = state.kills(table.id(), encounter.player_id(0));
                let had_full_stock = state.has_full_stock(&table, &encounter);
                let mut after = encounter.clone();
                let encounter = state.encounter_for_odds(&table, &encounter);
                let mut logged = outputs.iter().flatten().copied();
                let mut rng = FromFn(|| logged.next().unwrap_or(0));
                let rng = outputs.is_some().then_some(&mut rng as &mut dyn Rng);
                let (replayed, used) = roller.roll_with_excerpt(&table, &mut after, rng);
                let replayed = replayed.clone();
                let streams = match &outputs {
                    // A game's own generator has no position, so its first output names the roll.
                    Some(own) => Vec::from_iter(own.first().map(|first| (*first, 0))),
                    None => used.positions_of(encounter.player_id(0)),
                };
                self.events
                    .push_back(ReplayEvent::Roll(Box::new(ReplayedRoll {
                        line,
                        table,
                        encounter,
                        kills,
                        clock,
                        had_full_stock,
                        logged: stacks,
                        replayed,
                        streams,
                    })));
            }
        }
        Ok(())
    }

    fn check_no_roll_is_missing(&mut self, line: usize, roll: u64) {
        let expected = self
            .roller
            .as_ref()
            .map_or(roll, |roller| roller.state().rolls());
        let message = match roll.saturating_sub(expected) {
            0 => return,
            1 => format!("roll {expected} is missing before this line"),
            _ => format!(
                "rolls {expected} to {} are missing before this line",
                roll - 1
            ),
        };
        self.events
            .push_back(ReplayEvent::Lost(LogError::new(line, &message)));
    }

    fn table(&self, path: TablePath, extra_tables: &[TablePath]) -> Result<Table, String> {
        let find = |path: &TablePath| {
            let table = self.tables.get(path).cloned();
            table.ok_or_else(|| format!("no earlier line gives the table `{path}`"))
        };
        let extra_tables = extra_tables
            .iter()
            .map(find)
            .collect::<Result<Vec<_>, _>>()?;
        find(&path)?
            .join(&extra_tables)
            .map_err(|errors| format!("the tables cannot be joined: {errors}"))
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

/// Whether a crash could have left this text: a part of a log line, or the zeros of an unwritten
/// disk block.
fn may_be_cut(text: &str) -> bool {
    let is_log_text = |start: &&str| text.contains(start) || start.starts_with(text);
    (LINE_STARTS.iter().any(is_log_text) || text.contains('\0'))
        && serde_json::from_str::<IgnoredAny>(text).is_err()
}

/// The version, if `text` begins with a whole `start` line. A later version may have any layout,
/// so this reads only its number.
fn start_version(text: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct StartLine {
        start: StartVersion,
    }
    #[derive(Deserialize)]
    struct StartVersion {
        version: u64,
    }
    let line = StartLine::deserialize(&mut serde_json::Deserializer::from_str(text));
    Some(line.ok()?.start.version)
}

fn check_version(version: u64) -> Result<(), String> {
    if version > LOG_VERSION.into() {
        return Err(format!(
            "this log is version {version}, and this build reads up to version {LOG_VERSION}"
        ));
    }
    Ok(())
}

// `next`, `read` and `recover` are inline, so that only a crate that replays compiles the readers of
// every kind of line.
impl Iterator for Replay<'_> {
    type Item = Result<ReplayEvent, LogError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.events.is_empty() && !self.has_failed {
            let mut lines = self.lines.by_ref().inspect(|_| self.line += 1);
            let (line, result) = match lines.find(|text| !text.trim().is_empty()) {
                Some(text) => (self.line, self.read(self.line, text)),
                None if !self.has_started => (1, Err("the log is empty".to_owned())),
                None => break,
            };
            if let Err(message) = result {
                self.has_failed = true;
                self.events.clear();
                return Some(Err(LogError::new(line, &message)));
            }
        }
        self.events.pop_front().map(Ok)
    }
}
