//! The sources of `loot need` and `loot income`.

use std::path::{Path, PathBuf};

use bevy_loot_core::{
    Table,
    analysis::{Farm, FarmSource, Scenario},
    format::{Rate, TimeUnit},
    internal::{RateExt, ScenarioExt, UnitExt, text::number},
};
use serde_json::{Value, json};

use super::start::StartFlags;
use crate::{
    failure::Failure,
    flags::{self, ScenarioFlags},
    project::{LoadFlags, Project},
    render::output,
};

#[derive(clap::Args)]
pub struct FarmFlags {
    /// A table to kill, with its rate if it has one, as in wolf.loot.ron@60/h; can be repeated
    #[arg(long, required = true, value_name = "TABLE[@RATE]", value_parser = path_and_rate)]
    from: Vec<(PathBuf, Option<Rate>)>,
    #[command(flatten)]
    play: PlayFlags,
    #[command(flatten)]
    pub start: StartFlags,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
}

/// How the sources of a question are played.
#[derive(clap::Args)]
pub struct PlayFlags {
    /// Leaves the bags that drop closed
    #[arg(long, display_order = 30)]
    pub closed_bags: bool,
    /// The loot clock at the start: seconds, or a time such as 3days [default: 0]
    #[arg(long, value_name = "TIME", value_parser = flags::seconds, allow_negative_numbers = true, display_order = 30)]
    pub clock: Option<f64>,
}

/// Parses `PATH` or `PATH@RATE`.
pub fn path_and_rate(text: &str) -> Result<(PathBuf, Option<Rate>), String> {
    // A path may contain `@` too.
    let file = text.rsplit_once('#').map_or(text, |(file, _)| file);
    let is_path = Path::new(text).exists()
        || (file.contains('@') && !text[file.len()..].contains('@') && Path::new(file).exists());
    let Some((table, rate)) = text.rsplit_once('@').filter(|_| !is_path) else {
        return Ok((text.into(), None));
    };
    let rate = rate.parse::<Rate>().map_err(|error| error.to_string())?;
    Ok((table.into(), Some(rate)))
}

/// A farm, and the files that each of its sources was read from.
pub struct LoadedFarm {
    pub farm: Farm,
    pub projects: Vec<Project>,
    rates: Vec<Option<Rate>>,
}

impl FarmFlags {
    /// `needs_rates` is true if even a source that is alone must have a rate.
    pub fn load(&self, needs_rates: bool) -> Result<LoadedFarm, Failure> {
        let mut projects = Vec::new();
        let mut sources = Vec::new();
        for (path, rate) in &self.from {
            if rate.is_none() && (needs_rates || self.from.len() > 1) {
                let path = path.display();
                let message = format!("`{path}` needs a rate, as in --from {path}@60/h");
                return Err(Failure::Usage(message));
            }
            let (project, table) = Project::open_table(path, &self.load)?;
            let mut source = FarmSource::new(&table);
            source.rate = rate.map(Rate::per_hour);
            source.occasion = Some(project.library().occasion(table.path()));
            sources.push(source);
            projects.push(project);
        }
        let mut farm = Scenario::default().farm(sources);
        for project in projects.iter().filter(|_| !self.play.closed_bags) {
            farm = farm.opening_bags(project.library());
        }
        if let Some(seconds) = self.play.clock {
            farm = farm.at_clock(seconds);
        }
        let tables: Vec<&Table> = farm.tables().collect();
        output::warn_of_custom_rules(tables.iter().flat_map(|table| table.missing_rules()));
        let scenario = self.scenario.scenario(tables.iter().copied())?;
        let scenario = self.start.apply(scenario, &tables, self.scenario.no_pity)?;
        farm.encounter = scenario.encounter_for(tables);
        Ok(LoadedFarm {
            farm,
            projects,
            rates: self.from.iter().map(|(_, rate)| *rate).collect(),
        })
    }
}

impl LoadedFarm {
    /// The unit to show times in. `None` if the source has no rate.
    pub fn time_unit(&self) -> Option<TimeUnit> {
        Rate::common_unit(self.rates.iter().flatten().copied())
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        self.projects.iter().flat_map(Project::inputs).collect()
    }

    pub fn path(&self, source: usize) -> String {
        self.projects[source].display_path(self.farm.sources[source].table.path())
    }

    /// The sources in a sentence, such as `wolf.loot.ron at 60 kills an hour`.
    pub fn describe(&self) -> String {
        let mut phrases = Vec::new();
        for (index, source) in self.farm.sources.iter().enumerate() {
            let path = self.path(index);
            let Some(Rate { kills, per }) = self.rates[index] else {
                phrases.push(path);
                continue;
            };
            let kills = source.table.unit().after(&number(kills));
            phrases.push(if per.count == 1.0 {
                format!("{path} at {kills} {}", per.unit.each())
            } else {
                format!("{path} at {kills} in {per}")
            });
        }
        phrases.join(", ")
    }

    pub fn json(&self) -> Value {
        let sources = self.farm.sources.iter().enumerate();
        sources
            .map(|(index, source)| json!({"table": self.path(index), "rate": source.rate}))
            .collect()
    }
}
