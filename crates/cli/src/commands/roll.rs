//! `loot roll`.

use std::path::{Path, PathBuf};

use bevy_loot_core::{
    format::printable,
    internal::text::{counted, grouped},
    playtest::{Replay, ReplayedRoll},
    roll::{Rolled, Step, StepKind},
};
use serde_json::{Map, Value, json};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{self, RollFlags, ScenarioFlags, playtest_log},
    project::{LoadFlags, Project},
    render::{
        output::{self, BAD, BOLD, warn_of_custom_rules},
        stacks::{describe_stacks, drops_json},
    },
};

/// What do these kills drop?
///
/// One player makes the kills, as in a game: pity counts, stock drains, and drops become owned.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot roll assets/loot/elite_camp.loot.json --kills 10
  loot roll boss.loot.ron --seed 7 --explain
  loot roll --replay playtest.jsonl")]
pub struct RollCommand {
    /// A table file, or file#name
    #[arg(required_unless_present = "replay")]
    table: Option<PathBuf>,
    /// How many kills
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::kills())]
    kills: u64,
    /// Shows each rule that ran, and its result
    #[arg(long)]
    explain: bool,
    /// Rolls a playtest log again, from the log alone, and fails if any drop differs
    #[arg(long, value_name = "LOG", conflicts_with_all = [
        "table", "kills", "seed", "rng", "kills_per_minute", "clock", "set", "no_pity", "overlay", "root",
    ])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    roll: RollFlags,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    #[command(flatten)]
    store: super::store::StoreRollFlags,
}

impl RollCommand {
    pub fn run(self) -> CommandResult {
        match (&self.replay, &self.table) {
            (Some(log), _) => self.replay(log),
            (None, table) => self.roll(table.as_deref().expect("it is required without a log")),
        }
    }

    fn roll(&self, table: &Path) -> CommandResult {
        let (project, table) = Project::open_table(table, &self.load)?;
        let encounter = self.scenario.encounter(&project, &table)?;
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if let Some(stored) = self
            .store
            .roll(&table, &encounter, &self.roll, self.explain)?
        {
            return self.print_stored(&project, stored);
        }
        let simulation = self.roll.simulation(&table, &encounter, self.roll.live());
        warn_of_custom_rules(table.missing_rules());
        let mut player = simulation.player(0);
        if self.explain {
            player = player.with_receipts();
        }
        let mut printer = KillPrinter::new(self.json, Some(&project));
        let unit = table.unit();
        for kill in (1..=self.kills).take_while(|_| !output::is_closed()) {
            printer.kill(&format!("{unit} {kill}"), player.kill(), None)?;
        }
        printer.finish()?;
        Ok(ExitStatus::Success)
    }

    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    fn print_stored(
        &self,
        project: &Project,
        stored: bevy_loot_core::store::StoredRoll,
    ) -> CommandResult {
        let mut rolled = Rolled::default();
        rolled.stacks = stored.stacks;
        rolled.cut_short = stored.cut_short;
        rolled.receipt = stored.receipt.as_deref().cloned();
        let mut printer = KillPrinter::new(self.json, Some(project));
        printer
            .fields
            .insert("request".to_owned(), json!(stored.request));
        printer
            .fields
            .insert("roll".to_owned(), json!(stored.number));
        printer.kill(&stored.request, &rolled, None)?;
        printer.finish()?;
        Ok(ExitStatus::Success)
    }

    fn replay(&self, log: &Path) -> CommandResult {
        let text = playtest_log::read(log)?;
        // Find errors first, so that a bad line does not leave half of a JSON document.
        for roll in playtest_log::rolls(log, Replay::new(&text), true) {
            roll?;
        }
        let mut replay = Replay::new(&text);
        if self.explain {
            replay = replay.with_receipts();
        }
        let mut printer = KillPrinter::new(self.json, None);
        let mut differing = 0;
        let mut missing = Vec::new();
        for roll in playtest_log::rolls(log, replay, false) {
            let roll = roll?;
            if !roll.matches() {
                differing += 1;
                missing.extend(roll.table.missing_rules());
            }
            let label = format!("line {}, {}", roll.line, roll.table.name());
            printer.kill(&label, &roll.replayed, Some(&roll))?;
        }
        let rolls = counted(printer.kills, "roll");
        printer.finish()?;
        warn_of_custom_rules(missing);
        if differing > 0 {
            return Err(Failure::Input(format!(
                "the log and the replay differ in {} of {rolls}",
                grouped(differing)
            )));
        }
        output::message(&format!("The replay matches the log in {rolls}.\n"));
        Ok(ExitStatus::Success)
    }
}

/// Prints kills as they are rolled, so that memory use does not grow with their number.
struct KillPrinter<'p> {
    is_json: bool,
    project: Option<&'p Project>,
    kills: u64,
    buffer: String,
    has_warned: bool,
    /// More fields for the JSON of each kill.
    fields: Map<String, Value>,
}

impl<'p> KillPrinter<'p> {
    fn new(is_json: bool, project: Option<&'p Project>) -> Self {
        let buffer = if is_json { "{\"kills\": [" } else { "" }.to_owned();
        Self {
            is_json,
            project,
            kills: 0,
            buffer,
            has_warned: false,
            fields: Map::new(),
        }
    }

    fn kill(
        &mut self,
        label: &str,
        rolled: &Rolled,
        logged: Option<&ReplayedRoll>,
    ) -> Result<(), Failure> {
        if let Some(limit) = rolled.cut_short.filter(|_| !self.has_warned) {
            output::warn(&format!("{label} was cut short at {limit}"));
            self.has_warned = true;
        }
        let steps = rolled
            .receipt
            .as_ref()
            .map(|receipt| receipt.steps.iter().map(|step| self.step(step)));
        let steps: Option<Vec<_>> = steps.map(Iterator::collect);
        let differing = logged.filter(|roll| !roll.matches());
        if self.is_json {
            let mut entry = Value::Object(self.fields.clone());
            entry["drops"] = drops_json(&rolled.stacks);
            if let Some(steps) = steps {
                entry["explain"] = steps.into();
            }
            if let Some(roll) = logged {
                entry["line"] = roll.line.into();
                entry["table"] = json!(roll.table.path());
                entry["matches"] = roll.matches().into();
                entry["logged"] = drops_json(&roll.logged);
            }
            self.buffer += if self.kills == 0 { "\n" } else { ",\n" };
            self.buffer += &output::to_json(&entry);
        } else {
            self.buffer += &format!(
                "{BOLD}{}:{BOLD:#} {}\n",
                printable(label),
                describe_stacks(&rolled.stacks)
            );
            if let Some(roll) = differing {
                self.buffer += &format!(
                    "  {BAD}the log has:{BAD:#} {}\n",
                    describe_stacks(&roll.logged)
                );
            }
            for step in steps.iter().flatten() {
                self.buffer += &format!("  {step}\n");
            }
        }
        self.kills += 1;
        if self.buffer.len() > 1 << 15 {
            output::styled_part(&std::mem::take(&mut self.buffer))
        } else {
            Ok(())
        }
    }

    fn step(&self, step: &Step) -> String {
        let mut text = step.kind.to_string();
        if let (StepKind::Rule { location, .. }, Some(project)) = (&step.kind, self.project) {
            let from = location.file();
            let to = project.display_path(from);
            text = text.replace(&format!("({from}:"), &format!("({}:", printable(&to)));
        }
        "  ".repeat(step.depth) + &text
    }

    fn finish(self) -> Result<(), Failure> {
        output::styled(&(self.buffer + if self.is_json { "\n]}\n" } else { "" }))
    }
}
