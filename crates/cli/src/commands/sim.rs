//! `loot sim`.

mod drops;
mod stock;
mod waits;

use std::path::PathBuf;

use bevy_loot_core::{
    Roller, Table,
    analysis::{self, Assumption, WaitComparison},
    internal::SimulationExt,
    odds::GoalStatus,
    sim::{Play, Simulation},
};
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus},
    flags::{self, MAX_KILLS, RollFlags, ScenarioFlags},
    project::{LoadFlags, Project, write::Destination},
    render::{output, page::Page, progress::Parallel, view},
};

/// Do many kills agree with the odds?
///
/// Counts the drops of many kills, and then the waits of many new players. The result depends on
/// the seed, and not on the number of cores.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot sim assets/loot/elite_camp.loot.json
  loot sim boss.loot.ron --kills 10000000 --csv drops.csv --plot convergence.svg
  loot sim boss.loot.ron --item wand --players 50000 --plot-wait wait.svg
  loot sim festival.loot.ron --kills-per-minute 30")]
pub struct SimCommand {
    /// A table file, or file#name
    table: PathBuf,
    /// How many kills [default: a flat file's own, else 100000, or fewer if they are slow; with
    /// --kills-per-minute, one window of stock]
    #[arg(long, value_name = "N", value_parser = flags::kills())]
    kills: Option<u64>,
    /// How many new players wait for a first drop; 0 for none [default: a flat file's own, else
    /// up to 10000]
    #[arg(long, value_name = "N", value_parser = flags::count(0..=WaitComparison::MAX_PLAYERS))]
    players: Option<u64>,
    /// An item to wait for and to plot; can be repeated [default: the goals and counters, else
    /// the rarest item]
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// Plays as a game does: `kills` counts up, drops become owned and stock drains. The clock
    /// flags imply it
    #[arg(long, display_order = 30)]
    live: bool,
    /// Writes the counts as CSV
    #[arg(long, value_name = "FILE", display_order = 60)]
    csv: Option<PathBuf>,
    /// Writes an SVG plot of how the counts approach the odds
    #[arg(long, value_name = "FILE", display_order = 60)]
    plot: Option<PathBuf>,
    /// Writes an SVG plot of the wait for a first drop
    #[arg(long, value_name = "FILE", display_order = 60)]
    plot_wait: Option<PathBuf>,
    #[command(flatten)]
    roll: RollFlags,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

impl SimCommand {
    pub fn run(self) -> CommandResult {
        let (project, table) = Project::open_table(&self.table, &self.load)?;
        let encounter = self.scenario.encounter(&project, &table)?;
        // The odds are those at the start of the clock.
        let mut start = Roller::new(0);
        start.state_mut().set_clock(self.roll.clock.unwrap_or(0.0));
        let encounter = start.state().encounter_for_odds(&table, &encounter);
        let items = flags::find_items(&table, &self.item)?;
        let outputs = [&self.csv, &self.plot, &self.plot_wait];
        let [csv, plot, plot_wait] = Destination::of(outputs, &project.inputs())?;
        let odds = table.odds(&encounter);
        output::warn_of_custom_rules(table.missing_rules());

        let is_live =
            self.live || self.roll.kills_per_minute.is_some() || self.roll.clock.is_some();
        let play = if is_live {
            self.roll.live()
        } else {
            Play::LikeOdds
        };
        let simulation = self.roll.simulation(&table, &encounter, play);
        let kills = self.kills(&table, &simulation);
        let drops = analysis::compare_drops(&simulation, &odds, kills, &Parallel);
        if let Some(limit) = drops.cut_short {
            output::warn(&format!("some kills were cut short at {limit}"));
        }
        let goals = self.scenario.goals(&table, &encounter);
        let waits =
            analysis::compare_waits(&simulation, &odds, &items, &goals, self.players, &Parallel);

        if let Some(file) = csv {
            file.write(&drops::csv(&drops))?;
        }
        if let Some(file) = plot {
            file.write(drops::chart(&drops, &items, &table).svg().as_str())?;
        }
        if let Some(file) = plot_wait {
            file.write(waits::chart(&waits, &table).svg().as_str())?;
        }

        let seed = self.roll.seed(&table);
        let generator = self.roll.generator(&table);
        let mut assumes = Assumption::list(&odds, &encounter);
        if !drops.is_comparable {
            assumes.retain(|one| matches!(one, Assumption::Facts(_) | Assumption::Defaults(_)));
        }
        if self.json {
            let mut document = json!(drops);
            document["seed"] = json!(seed);
            document["rng"] = json!(generator);
            document["live"] = json!(is_live);
            document["assumes"] = json!(assumes);
            document["waits"] = json!(waits);
            document["goals"] = json!(goals);
            output::json(&document)?;
        } else {
            let mut page = Page::default();
            page.title(project.title(&table));
            let mut size = table.unit().counted(kills);
            if drops.players > 1 {
                size += &format!(" by {} players", drops.players);
            }
            page.aside(format!("{size}, seed {seed}, {generator}."));
            view::add_assumptions(&mut page, &assumes);
            let depends_on = table.dependencies();
            if !is_live && (depends_on.stock || depends_on.kills || depends_on.owned) {
                page.aside(
                    "Each kill is rolled as the odds assume. --live or --kills-per-minute plays as a game does.",
                );
            }
            drops::add_to(&mut page, &drops, &table.unit());
            if is_live && depends_on.stock {
                stock::add_to(&mut page, &drops.stock);
            }
            waits::add_to(&mut page, &waits, &table);
            view::add_goals(&mut page, &goals);
            page.print()?;
        }
        Ok(ExitStatus::success_if(
            drops.agrees()
                && waits.iter().all(WaitComparison::agrees)
                && goals.iter().all(|goal| goal.status != GoalStatus::Missed),
        ))
    }

    fn kills(&self, table: &Table, simulation: &Simulation) -> u64 {
        let in_window = self.roll.kills_per_minute.and_then(|rate| {
            let seconds = stock::window_end(table)? - self.roll.clock.unwrap_or(0.0);
            (seconds > 0.0).then(|| (seconds * rate / 60.0).ceil() as u64)
        });
        let in_file = table
            .file()
            .sim_defaults()
            .and_then(|defaults| defaults.kills);
        let given = self.kills.or(in_window).or(in_file);
        let kills = given.unwrap_or_else(|| simulation.affordable_kills(100_000));
        kills.clamp(1, MAX_KILLS)
    }
}
