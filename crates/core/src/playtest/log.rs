//! Writing a log.

use std::convert::Infallible;

use rand_core::{Rng, TryRng, utils::fill_bytes_via_next_word};

use super::line::{LOG_VERSION, LogLine};
use crate::{
    Encounter, LootState, Roller, Table,
    diagnostic::{FilePath, TablePath},
    format::Document,
    roll::{Rolled, Stack},
    support::{
        collections::{HashMap, HashSet},
        hash::hash_text,
    },
};

/// Records rolls, with the tables and state that they used.
///
/// It keeps the text in memory, and the game stores it.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{Encounter, Roller, Table, playtest::PlaytestLog};
/// # let table = Table::parse("rat.loot.ron", r#"(drops: [(item: "tail")])"#)?;
/// let mut roller = Roller::new(7);
/// let mut log = PlaytestLog::new(roller.state());
/// log.roll(&mut roller, &table, &mut Encounter::solo());
/// assert!(log.text().contains("tail"));
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Debug)]
pub struct PlaytestLog {
    text: String,
    tables: HashMap<TablePath, Table>,
    files: HashSet<(FilePath, String)>,
}

type BorrowedLine<'a> = LogLine<&'a LootState, &'a Document, &'a Encounter, &'a [Stack]>;

impl PlaytestLog {
    /// Starts a log from the current state of a run.
    pub fn new(state: &LootState) -> Self {
        let mut log = Self {
            text: String::new(),
            tables: HashMap::default(),
            files: HashSet::default(),
        };
        log.write(&LogLine::Start {
            version: LOG_VERSION,
            state,
        });
        log
    }

    /// The lines that have not been taken.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Takes the lines so far, to append to a file. Later lines continue the same log.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// Rolls as [`Roller::roll`] does, and records it.
    pub fn roll<'r>(
        &mut self,
        roller: &'r mut Roller,
        table: &Table,
        encounter: &mut Encounter,
    ) -> &'r Rolled {
        Self::roll_for_each(&mut [Some(self)], roller, table, encounter, None)
    }

    /// Rolls as [`Roller::roll_with`] does, and records it with the generator's outputs.
    pub fn roll_with<'r>(
        &mut self,
        roller: &'r mut Roller,
        table: &Table,
        encounter: &mut Encounter,
        rng: &mut (impl Rng + ?Sized),
    ) -> &'r Rolled {
        let rng = &mut FromFn(|| rng.next_u64());
        Self::roll_for_each(&mut [Some(self)], roller, table, encounter, Some(rng))
    }

    /// Rolls once, and records it in each of `logs`.
    pub(crate) fn roll_for_each<'r>(
        logs: &mut [Option<&mut Self>],
        roller: &'r mut Roller,
        table: &Table,
        encounter: &mut Encounter,
        rng: Option<&mut dyn Rng>,
    ) -> &'r Rolled {
        let before = encounter.clone();
        let mut outputs = None;
        let (rolled, state) = match rng {
            None => roller.roll_with_excerpt(table, encounter, None),
            Some(rng) => {
                let outputs = outputs.insert(Vec::new());
                let mut recorder = FromFn(|| *outputs.push_mut(rng.next_u64()));
                roller.roll_with_excerpt(table, encounter, Some(&mut recorder))
            }
        };
        for log in logs.iter_mut().flatten() {
            log.write_roll(table, &before, &state, outputs.clone(), rolled);
        }
        rolled
    }

    /// Records that a new run began or a save was loaded. Other changes of the state need no
    /// record, because each roll records the state that it used.
    pub fn note_state(&mut self, state: &LootState) {
        self.write(&LogLine::State(state));
    }

    /// Records that a table was reloaded. Its new rules are recorded when it is next rolled.
    pub fn note_reload(&mut self, table: TablePath) {
        self.write(&LogLine::Reload { path: table });
    }

    fn write_roll(
        &mut self,
        table: &Table,
        encounter: &Encounter,
        state: &LootState,
        outputs: Option<Vec<u64>>,
        rolled: &Rolled,
    ) {
        for part in table.parts() {
            let logged = self.tables.get(&part.path());
            if !logged.is_some_and(|logged| logged.is_same(part)) {
                self.write_table(part);
            }
        }
        self.write(&LogLine::Roll {
            id: rolled.id,
            table: table.path(),
            clock: state.clock(),
            extra_tables: table.extra_tables().iter().map(Table::path).collect(),
            state: Some(state),
            encounter,
            outputs,
            stacks: &rolled.stacks,
        });
    }

    fn write_table(&mut self, table: &Table) {
        let mut files = std::collections::BTreeMap::new();
        for file in table.sources() {
            let path = file.path();
            let document = file.document();
            let version = format!("{:016x}", hash_text(&json(document)));
            if self.files.insert((path, version.clone())) {
                self.write(&LogLine::File {
                    path,
                    version: version.clone(),
                    document,
                });
            }
            files.insert(path, version);
        }
        self.write(&LogLine::Table {
            path: table.path(),
            overlays: table.overlays().to_vec(),
            files,
        });
        self.tables.insert(table.path(), table.clone());
    }

    fn write(&mut self, line: &BorrowedLine<'_>) {
        self.text += &json(line);
        self.text.push('\n');
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("a log has only text keys")
}

/// A generator that gets its outputs from a function.
pub(super) struct FromFn<F>(pub(super) F);

impl<F: FnMut() -> u64> TryRng for FromFn<F> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.0() >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}
