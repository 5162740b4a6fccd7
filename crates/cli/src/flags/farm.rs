//! The sources of `loot need` and `loot income`.

use std::path::{Path, PathBuf};

use bevy_loot_core::{
    Table,
    analysis::{Farm, FarmError, FarmSource},
    internal::text::number,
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
    #[arg(long, required = true, value_name = "TABLE[@RATE]", value_parser = source)]
    from: Vec<(PathBuf, Option<f64>)>,
    #[command(flatten)]
    pub start: StartFlags,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
}

fn source(text: &str) -> Result<(PathBuf, Option<f64>), String> {
    const EXAMPLE: &str = "write a rate such as 60/h, 2/min, 3/day or 1/week";
    // A path may contain `@` too.
    let file = text.rsplit_once('#').map_or(text, |(file, _)| file);
    let is_path = Path::new(text).exists()
        || (file.contains('@') && !text[file.len()..].contains('@') && Path::new(file).exists());
    let Some((table, rate)) = text.rsplit_once('@').filter(|_| !is_path) else {
        return Ok((text.into(), None));
    };
    let (count, unit) = rate.rsplit_once('/').ok_or(EXAMPLE)?;
    let count = flags::number(count).map_err(|_| EXAMPLE)?;
    let rate = match unit.trim().to_lowercase().as_str() {
        "s" | "sec" | "second" => count * 3600.0,
        "m" | "min" | "minute" => count * 60.0,
        "h" | "hr" | "hour" => count,
        "d" | "day" => count / 24.0,
        "w" | "week" => count / 168.0,
        _ => return Err(EXAMPLE.into()),
    };
    if !FarmSource::RATES.contains(&rate) {
        return Err(FarmError::BadRate(rate).to_string());
    }
    Ok((table.into(), Some(rate)))
}

/// A farm, and the files that each of its sources was read from.
pub struct LoadedFarm {
    pub farm: Farm,
    pub projects: Vec<Project>,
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
            source.rate = *rate;
            source.occasion = Some(project.library().occasion(table.path()));
            sources.push(source);
            projects.push(project);
        }
        let tables: Vec<&Table> = sources.iter().map(|source| &source.table).collect();
        output::warn_of_custom_rules(tables.iter().flat_map(|table| table.missing_rules()));
        // A fixed `kills` would give a first kill's drops on every kill, so it says where to start.
        let earlier_kills = self.scenario.earlier_kills()?;
        let scenario = self
            .scenario
            .without_kills()
            .scenario(tables.iter().copied())?;
        let scenario = self.start.apply(scenario, &tables, self.scenario.no_pity)?;
        let sources = sources
            .into_iter()
            .map(|own| own.after_kills(earlier_kills));
        Ok(LoadedFarm {
            farm: scenario.farm(sources),
            projects,
        })
    }
}

impl LoadedFarm {
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.farm.sources.iter().map(|source| &source.table)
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
            let unit = source.table.unit();
            phrases.push(match source.rate {
                Some(1.0) => format!("{path} at 1 {unit} an hour"),
                Some(rate) => format!("{path} at {} {} an hour", number(rate), unit.plural()),
                None => path,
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
