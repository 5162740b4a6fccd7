//! `loot roll`.

use std::path::{Path, PathBuf};

use bevy_loot::{
    Stack,
    format::printable,
    playtest::{Replay, ReplayEvent, ReplayedRoll},
    roll::{Rolled, Step, StepKind},
};
use serde_json::{Value, json};

use crate::{
    args::{self, Loading, Rolling, Setting},
    failure::{Failure, Outcome, Status},
    figures::{counted, grouped},
    output::{self, BAD, BOLD},
    project::{Project, warn_of_custom_rules},
};

/// What do these kills drop?
///
/// One player kills in a row, as in a game: pity moves, stock drains, and drops become owned.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot roll assets/loot/elite_camp.loot.json --kills 10
  loot roll boss.loot.ron --seed 7 --explain
  loot roll --replay playtest.jsonl")]
pub struct Roll {
    /// A table file, or file#name
    #[arg(required_unless_present = "replay")]
    table: Option<PathBuf>,
    /// How many kills
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = args::kills())]
    kills: u64,
    /// Shows each rule that ran, and how it went
    #[arg(long)]
    explain: bool,
    /// Rolls a playtest log again, from the log alone, and fails if any drop differs
    #[arg(long, value_name = "LOG", conflicts_with_all = [
        "table", "kills", "seed", "rng", "kills_per_minute", "clock", "set", "no_pity", "overlay", "root",
    ])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    rolling: Rolling,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl Roll {
    pub fn run(self) -> Outcome {
        match (&self.replay, &self.table) {
            (Some(log), _) => self.replay(log),
            (None, table) => self.roll(table.as_deref().expect("it is required without a log")),
        }
    }

    fn roll(&self, table: &Path) -> Outcome {
        let (project, table) = Project::open_table(table, &self.loading)?;
        let simulation = self.rolling.simulation(
            &table,
            &self.setting.encounter(&project, &table)?,
            self.rolling.live(),
        );
        warn_of_custom_rules(table.missing_rules());
        let mut player = if self.explain {
            simulation.player(0).with_receipts()
        } else {
            simulation.player(0)
        };
        let mut printer = Printer::new(self.json, Some(&project));
        for kill in 1..=self.kills {
            printer.kill(&format!("kill {kill}"), player.kill(), None)?;
        }
        printer.finish().map(|()| Status::Fine)
    }

    fn replay(&self, log: &Path) -> Outcome {
        let text = read_log(log)?;
        // Read once for errors, so that a bad line leaves no half of a document.
        replayed(log, Replay::new(&text)).try_for_each(|roll| roll.map(drop))?;
        let replay = if self.explain {
            Replay::new(&text).with_receipts()
        } else {
            Replay::new(&text)
        };
        let (mut printer, mut differing, mut missing) =
            (Printer::new(self.json, None), 0, Vec::new());
        for roll in replayed(log, replay) {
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
        output::rendered(&format!("The replay matches the log in {rolls}.\n"));
        Ok(Status::Fine)
    }
}

/// A game that crashed may have left half a line at the end, which should not cost the rest.
pub fn read_log(log: &Path) -> Result<String, Failure> {
    let mut text = String::from_utf8_lossy(&output::read(log)?).into_owned();
    if let Some((whole, last)) = text.rsplit_once('\n')
        && !last.trim().is_empty()
        && serde_json::from_str::<Value>(last).is_err_and(|error| error.is_eof())
    {
        output::warn(&format!(
            "{}:{}: the last line is cut off, and left out",
            log.display(),
            text.lines().count()
        ));
        text.truncate(whole.len());
    }
    Ok(text)
}

pub fn replayed(
    log: &Path,
    replay: Replay<'_>,
) -> impl Iterator<Item = Result<Box<ReplayedRoll>, Failure>> {
    replay.filter_map(move |event| match event {
        Ok(ReplayEvent::Roll(roll)) => Some(Ok(roll)),
        Ok(_) => None,
        Err(error) => Some(Err(Failure::Input(format!(
            "{}:{}: {}",
            log.display(),
            error.line,
            error.message
        )))),
    })
}

/// Prints kills as they come, so that any number of them takes the same memory.
struct Printer<'p> {
    is_json: bool,
    project: Option<&'p Project>,
    kills: u64,
    waiting: String,
    has_warned: bool,
}

impl<'p> Printer<'p> {
    fn new(is_json: bool, project: Option<&'p Project>) -> Self {
        let waiting = if is_json { "{\"kills\": [" } else { "" }.to_owned();
        Self {
            is_json,
            project,
            kills: 0,
            waiting,
            has_warned: false,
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
            let mut entry = json!({"drops": drops_json(&rolled.stacks)});
            if let Some(steps) = steps {
                entry["explain"] = steps.into();
            }
            if let Some(roll) = logged {
                entry["line"] = roll.line.into();
                entry["table"] = json!(roll.table.path());
                entry["matches"] = roll.matches().into();
                entry["logged"] = drops_json(&roll.logged);
            }
            self.waiting += if self.kills == 0 { "\n" } else { ",\n" };
            self.waiting += &output::to_json(&entry);
        } else {
            self.waiting += &format!(
                "{BOLD}{}:{BOLD:#} {}\n",
                printable(label),
                in_words(&rolled.stacks)
            );
            self.waiting
                .extend(differing.map(|roll| {
                    format!("  {BAD}the log has:{BAD:#} {}\n", in_words(&roll.logged))
                }));
            self.waiting
                .extend(steps.iter().flatten().map(|step| format!("  {step}\n")));
        }
        self.kills += 1;
        if self.waiting.len() > 1 << 15 {
            output::styled(&std::mem::take(&mut self.waiting))
        } else {
            Ok(())
        }
    }

    fn step(&self, step: &Step) -> String {
        let mut text = step.kind.to_string();
        if let (StepKind::Rule { location, .. }, Some(project)) = (&step.kind, self.project) {
            let [from, to] = [location.file().to_string(), project.shown(location.file())];
            text = text.replace(&format!("({from}:"), &format!("({}:", printable(&to)));
        }
        "  ".repeat(step.depth) + &text
    }

    fn finish(self) -> Result<(), Failure> {
        output::styled(&(self.waiting + if self.is_json { "\n]}\n" } else { "" }))
    }
}

fn drops_json(stacks: &[Stack]) -> Value {
    let drop = |stack: &Stack| {
        let Stack {
            item,
            amount,
            rarity,
            player,
            props,
            pity,
            ..
        } = stack;
        json!({"item": item, "amount": amount, "rarity": rarity, "player": player, "props": props, "pity": pity})
    };
    stacks.iter().map(drop).collect()
}

fn in_words(stacks: &[Stack]) -> String {
    let stack = |stack: &Stack| {
        let mut notes: Vec<_> = stack
            .props
            .iter()
            .map(|(name, value)| format!("{name}: {value}"))
            .collect();
        notes.extend(
            stack
                .pity
                .map(|hit| format!("{} on draw {}", hit.counter, hit.draw)),
        );
        notes.extend((stack.player > 0).then(|| format!("for player {}", stack.player + 1)));
        let notes = if notes.is_empty() {
            String::new()
        } else {
            format!(" ({})", notes.join("; "))
        };
        format!("{} x{}{notes}", stack.item, stack.amount)
    };
    let stacks: Vec<_> = stacks.iter().map(stack).collect();
    if stacks.is_empty() {
        "nothing".to_owned()
    } else {
        printable(&stacks.join(", ")).into_owned()
    }
}
