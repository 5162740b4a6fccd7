//! `--start`: the state that a player is in now.

use bevy_loot_core::{Table, analysis::Scenario, format::parse_count};
use indexmap::IndexSet;

use crate::{
    failure::Failure,
    flags::{self, name_and_value},
    render::page::Page,
};

#[derive(clap::Args)]
pub struct StartFlags {
    /// Starts from a counter's misses or a variable's value. COUNTER.featured=1 makes the next hit
    /// a featured one. Can be repeated
    #[arg(long, value_name = "NAME=N", value_parser = name_and_value,  display_order = 40)]
    start: Vec<(String, String)>,
}

impl StartFlags {
    pub fn apply(
        &self,
        mut scenario: Scenario,
        tables: &[&Table],
        no_pity: bool,
    ) -> Result<Scenario, Failure> {
        let counters: IndexSet<&str> = tables
            .iter()
            .flat_map(|table| table.counters())
            .map(|name| name.as_str())
            .collect();
        for (name, text) in &self.start {
            let wrong = |reason: &str| Failure::usage(format!("--start {name}={text}: {reason}"));
            let owing = name.strip_suffix(".featured");
            let variable = tables
                .iter()
                .find_map(|table| table.variable_definition(name));
            if let Some(variable) = variable {
                let min = variable.min.unwrap_or(0);
                let value = flags::number(text).map_err(|error| wrong(&error))?;
                if value.fract() != 0.0 || value < min as f64 || value > variable.max as f64 {
                    let max = variable.max;
                    return Err(wrong(&format!(
                        "this variable is a whole number from {min} to {max}"
                    )));
                }
                scenario = scenario.with_start(name, value as i64);
            } else if no_pity && counters.contains(owing.unwrap_or(name)) {
                return Err(wrong("with --no-pity there are no counters"));
            } else if counters.contains(name.as_str()) {
                let misses = parse_count(text).map_err(|error| wrong(&error.to_string()))?;
                let misses = i64::try_from(misses).map_err(|_| wrong("it is too large"))?;
                scenario = scenario.with_start(name, misses);
            } else if let Some(counter) = owing.filter(|name| counters.contains(name)) {
                let mut definitions = tables
                    .iter()
                    .filter_map(|own| own.counter_definition(counter));
                if definitions.all(|own| own.featured.is_none()) {
                    return Err(wrong("this counter has no `featured`"));
                }
                match text.trim() {
                    "1" | "true" => scenario = scenario.owing_featured(counter),
                    "0" | "false" => {}
                    _ => return Err(wrong("write 1 or 0")),
                }
            } else {
                let variables = tables.iter().flat_map(|table| table.variables());
                let mut known = counters.clone();
                known.extend(variables.map(|name| name.as_str()));
                return Err(Failure::unknown("counter or variable", name, known));
            }
        }
        Ok(scenario)
    }

    /// Says where the counters start. Variables are among the assumptions.
    pub fn add_to<'t>(&self, page: &mut Page, tables: impl IntoIterator<Item = &'t Table>) {
        let mut starts: Vec<_> = self.start.iter().collect();
        for table in tables {
            starts.retain(|(name, _)| table.variable_definition(name).is_none());
        }
        let starts: Vec<_> = starts
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        if !starts.is_empty() {
            page.aside(format!("Starts from {}.", starts.join(", ")));
        }
    }
}
