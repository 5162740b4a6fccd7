//! `loot sim`.

mod drops;
mod stock;
mod waits;

use std::path::PathBuf;

use bevy_loot::{Table, sim::Play};
use serde_json::json;

use self::{drops::Drops, waits::Study};
use crate::{
    args::{self, Loading, MAX_KILLS, Rolling, Setting},
    failure::{Failure, Outcome, Status},
    figures::counted,
    odds::view,
    output::{self, Destination},
    page::Page,
    project::{Project, warn_of_custom_rules},
    work,
};

/// Do many kills agree with the odds?
///
/// Counts the drops of many kills, and then the waits of many new players. The result depends on the seed, and not on
/// the number of cores.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot sim assets/loot/elite_camp.loot.json
  loot sim boss.loot.ron --kills 10000000 --csv drops.csv --plot convergence.svg
  loot sim boss.loot.ron --item wand --players 50000 --plot-wait wait.svg
  loot sim festival.loot.ron --kills-per-minute 30")]
pub struct Sim {
    /// A table file, or file#name
    table: PathBuf,
    /// How many kills [default: a flat file's own, else 100000; with --kills-per-minute, one window of stock]
    #[arg(long, value_name = "N", value_parser = args::kills())]
    kills: Option<u64>,
    /// How many new players wait for a first drop; 0 for none [default: a flat file's own, else up to 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=waits::MAX_PLAYERS))]
    players: Option<u64>,
    /// An item to wait for and to plot; repeat it for more [default: the goals and counters, else the rarest item]
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// Plays as a game does: `kills` counts up, drops become owned and stock drains. The clock flags imply it
    #[arg(long, display_order = 30)]
    live: bool,
    /// Writes the counts as CSV
    #[arg(long, value_name = "FILE", display_order = 60)]
    csv: Option<PathBuf>,
    /// Writes an SVG plot of the counts closing in on the odds
    #[arg(long, value_name = "FILE", display_order = 60)]
    plot: Option<PathBuf>,
    /// Writes an SVG plot of the wait for a first drop
    #[arg(long, value_name = "FILE", display_order = 60)]
    plot_wait: Option<PathBuf>,
    #[command(flatten)]
    rolling: Rolling,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

impl Sim {
    pub fn run(self) -> Outcome {
        let (project, table) = Project::open_table(&self.table, &self.loading)?;
        let encounter = self.setting.encounter(&project, &table)?;
        let items = self
            .item
            .iter()
            .map(|item| args::item_of(&table, item))
            .collect::<Result<Vec<_>, _>>()?;
        let [csv, plot, plot_wait] = self.destinations(&project)?;
        let odds = table.odds(&encounter);
        warn_of_custom_rules(table.missing_rules());

        let is_live =
            self.live || self.rolling.kills_per_minute.is_some() || self.rolling.clock.is_some();
        let play = if is_live {
            self.rolling.live()
        } else {
            Play::LikeOdds
        };
        let kills = self.kills(&table);
        let sample = work::sample(&self.rolling.simulation(&table, &encounter, play), kills);
        let carried = table.carried();
        let drifts = carried.stock || carried.kills || carried.owned;
        let drops = Drops::new(&sample, &odds, !(is_live && drifts));
        let goals = self.setting.goals(&table);
        let studies = Study::all(&self, &odds, &encounter, &items, &goals);

        csv.map(|file| file.write(&drops.csv())).transpose()?;
        plot.map(|file| file.write(drops.chart(&items).svg().as_str()))
            .transpose()?;
        plot_wait
            .map(|file| file.write(waits::chart(&studies).svg().as_str()))
            .transpose()?;

        let (seed, generator) = (self.rolling.seed(&table), self.rolling.generator(&table));
        if self.json {
            output::json(&json!({
                "kills": kills, "seed": seed, "rng": generator, "live": is_live,
                "items": drops.items_json(),
                "verdict": drops.verdict_json(),
                "waits": studies.iter().map(Study::json).collect::<Vec<_>>(),
                "goals": view::goals_json(&goals),
                "stock": stock::json(&sample.slices),
            }))?;
        } else {
            let mut page = Page::default();
            page.title(view::title(&project, &table));
            let shared = if sample.runs > 1 {
                format!(" by {} players", sample.runs)
            } else {
                String::new()
            };
            page.aside(format!(
                "{}{shared}, seed {seed}, {generator}.",
                counted(kills, "kill")
            ));
            view::assumptions(&odds, &encounter)
                .filter(|_| !(is_live && drifts))
                .inspect(|text| page.aside(text));
            if drifts && !is_live {
                page.aside(
                    "Each kill is rolled as the odds assume. --live or --kills-per-minute plays as a game does.",
                );
            }
            drops.add_to(&mut page);
            stock::add_to(&mut page, &sample.slices, is_live && carried.stock);
            waits::add_to(&mut page, &studies);
            view::add_goals(&mut page, &goals);
            page.print()?;
        }
        Ok(Status::fine_if(
            drops.agrees()
                && studies.iter().all(Study::agrees)
                && goals.iter().all(|goal| goal.is_met),
        ))
    }

    fn kills(&self, table: &Table) -> u64 {
        let window = self.rolling.kills_per_minute.and_then(|pace| {
            let seconds = stock::window_end(table)? - self.rolling.clock.unwrap_or(0.0);
            (seconds > 0.0).then(|| (seconds * pace / 60.0).ceil() as u64)
        });
        let own = table
            .file()
            .sim_defaults()
            .and_then(|defaults| defaults.kills);
        self.kills
            .or(window)
            .or(own)
            .unwrap_or(100_000)
            .clamp(1, MAX_KILLS)
    }

    fn destinations(&self, project: &Project) -> Result<[Option<Destination>; 3], Failure> {
        let paths = [&self.csv, &self.plot, &self.plot_wait];
        let [csv, plot, wait] = paths.map(|path| {
            path.as_ref()
                .map(|path| Destination::new(path, &project.inputs()))
        });
        let all = [csv.transpose()?, plot.transpose()?, wait.transpose()?];
        let is_repeated = |index: usize| all[index].is_some() && all[..index].contains(&all[index]);
        if (0..all.len()).any(is_repeated) {
            return Err(Failure::usage(
                "--csv, --plot and --plot-wait each need a file of their own",
            ));
        }
        Ok(all)
    }
}
