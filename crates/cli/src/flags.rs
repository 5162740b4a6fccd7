//! The flags that several commands have.

pub(crate) mod farm;
pub(crate) mod over;
pub(crate) mod playtest_log;
pub(crate) mod props;
pub(crate) mod start;
pub(crate) mod wait;

use std::ops::RangeInclusive;

use bevy_loot_core::{
    Encounter, FactKind, FactValue, Generator, ItemId, Seed, Symbol, Table,
    analysis::Scenario,
    format::{TimeSpan, parse_count, parse_number},
    internal::MAX_PARTY,
    odds::GoalResult,
    sim::{Play, Simulation},
};
use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use indexmap::IndexSet;

use crate::{failure::Failure, project::Project, render::output};

#[derive(Args, Clone)]
pub struct ScenarioFlags {
    /// Sets a fact; can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value, display_order = 40)]
    set: Vec<(String, String)>,
    /// Plays in a party of this many, and answers for the first; the same as --set players=N
    #[arg(long, value_name = "N", value_parser = count(1..=MAX_PARTY), display_order = 40)]
    party: Option<u64>,
    /// Uses the plain weights and chances, as for a killer with no pity counters
    #[arg(long, display_order = 40)]
    pub no_pity: bool,
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write a name and a value, as in expert=true")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl ScenarioFlags {
    /// Parses each fact as the type that `tables` declare for it.
    pub fn scenario<'t>(
        &self,
        tables: impl IntoIterator<Item = &'t Table>,
    ) -> Result<Scenario, Failure> {
        let tables = tables.into_iter().filter(|_| !self.set.is_empty());
        let tables: Vec<&Table> = tables.collect();
        self.with_facts(&tables, tables.iter().flat_map(|table| table.facts()))
    }

    /// The same, where `declared` has each fact that can be set, with a value of its type.
    pub fn with_facts(
        &self,
        tables: &[&Table],
        declared: impl IntoIterator<Item = (Symbol, FactValue)>,
    ) -> Result<Scenario, Failure> {
        let mut scenario = Scenario::default();
        if self.no_pity {
            scenario = scenario.without_pity();
        }
        if let Some(size) = self.party {
            scenario = scenario.with_fact("players", size);
        }
        let declared: IndexSet<_> = declared.into_iter().collect();
        for (name, text) in &self.set {
            self.check_count(name, text)?;
            let mut errors = IndexSet::new();
            let mut is_set = false;
            for (_, default) in declared.iter().filter(|(fact, _)| *fact == **name) {
                let kind = default.kind();
                if let Some(value) = fact_value(text, kind) {
                    scenario = scenario.with_fact(name, value);
                    is_set = true;
                } else {
                    errors.insert(format!("the fact `{name}` is {kind}, and `{text}` is not"));
                }
            }
            match errors.pop() {
                Some(error) if is_set => output::warn(&format!("in some tables, {error}")),
                Some(error) => return Err(Failure::Usage(error)),
                None if is_set => {}
                None if tables
                    .iter()
                    .any(|own| own.variable_definition(name).is_some()) =>
                {
                    return Err(Failure::usage(format!(
                        "`{name}` is a variable, and not a fact; `loot odds`, `need` and `plan` set one with --start"
                    )));
                }
                None => {
                    let names: IndexSet<_> = declared.iter().map(|(name, _)| *name).collect();
                    return Err(Failure::unknown("fact", name, names));
                }
            }
        }
        Ok(scenario)
    }

    /// `kills` is where a count starts, and `players` makes a party, so both must be whole.
    fn check_count(&self, name: &str, text: &str) -> Result<(), Failure> {
        let reason = match (name, parse_count(text)) {
            ("players", _) if self.party.is_some() => "--party sets it already".to_owned(),
            ("kills" | "players", Err(error)) => error.to_string(),
            ("players", Ok(size)) if size > MAX_PARTY => {
                output::warn(&format!(
                    "a party has at most {MAX_PARTY} players, so this sets only the fact, and one player takes part"
                ));
                return Ok(());
            }
            _ => return Ok(()),
        };
        Err(Failure::usage(format!("--set {name}={text}: {reason}")))
    }

    /// The encounter for a command that has one table.
    pub fn encounter(&self, project: &Project, table: &Table) -> Result<Encounter, Failure> {
        let occasion = project.library().occasion(table.path());
        Ok(self.scenario([table])?.encounter(table, occasion))
    }

    /// Goals are measured with pity, so they would mislead beside odds without it.
    pub fn goals(&self, table: &Table, encounter: &Encounter) -> Vec<GoalResult> {
        if self.no_pity {
            Vec::new()
        } else {
            table.goals_as(encounter.occasion)
        }
    }
}

pub fn fact_value(text: &str, kind: FactKind) -> Option<FactValue> {
    match kind {
        FactKind::Bool => text.trim().parse::<bool>().ok().map(FactValue::from),
        FactKind::Number => number(text).ok().map(FactValue::from),
        _ => Some(text.into()),
    }
}

/// Finds a name among the `known` ones of its kind.
pub fn find<T: AsRef<str> + Copy>(kind: &str, name: &str, known: &[T]) -> Result<T, Failure> {
    let found = known.iter().find(|own| own.as_ref() == name);
    found
        .copied()
        .ok_or_else(|| Failure::unknown(kind, name, known))
}

pub fn find_fact(table: &Table, name: &str) -> Result<(Symbol, FactKind), Failure> {
    let facts = table.facts();
    let found = facts.iter().find(|(fact, _)| fact == name);
    let found = found.map(|(fact, default)| (*fact, default.kind()));
    found.ok_or_else(|| Failure::unknown("fact", name, facts.iter().map(|(fact, _)| fact)))
}

pub fn find_items(table: &Table, ids: &[String]) -> Result<Vec<ItemId>, Failure> {
    ids.iter()
        .map(|id| find("item", id, &table.items()))
        .collect()
}

#[derive(Args)]
pub struct RollFlags {
    /// A number or a text code [default: a flat file's own, else 1]
    #[arg(long, display_order = 20)]
    pub seed: Option<String>,
    /// The generator [default: mulberry32 for a flat file, else keyed]
    #[arg(long, value_parser = generator(), display_order = 20)]
    pub rng: Option<Generator>,
    /// Runs the loot clock, so that timed stock opens, drains and refills
    #[arg(long, value_name = "N", value_parser = positive, display_order = 30)]
    pub kills_per_minute: Option<f64>,
    /// The loot clock at the first kill: seconds, or a time such as 3days [default: 0]
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_negative_numbers = true, display_order = 30)]
    pub clock: Option<f64>,
}

impl RollFlags {
    pub fn seed(&self, table: &Table) -> Seed {
        if let Some(seed) = &self.seed {
            return seed.as_str().into();
        }
        let defaults = table.file().sim_defaults();
        defaults
            .and_then(|defaults| defaults.seed)
            .unwrap_or(1)
            .into()
    }

    pub fn generator(&self, table: &Table) -> Generator {
        match self.rng {
            Some(generator) => generator,
            None if table.file().sim_defaults().is_some() => Generator::Mulberry32,
            None => Generator::Keyed,
        }
    }

    pub fn live(&self) -> Play {
        Play::Live {
            start: self.clock.unwrap_or(0.0),
            kills_per_minute: self.kills_per_minute,
        }
    }

    pub fn simulation(&self, table: &Table, encounter: &Encounter, play: Play) -> Simulation {
        let simulation = Simulation::new(table.clone(), encounter.clone(), self.seed(table));
        simulation
            .with_generator(self.generator(table))
            .with_play(play)
    }
}

fn generator() -> impl TypedValueParser<Value = Generator> {
    PossibleValuesParser::new(Generator::ALL.iter().map(|generator| generator.name()))
        .try_map(|name| name.parse())
}

pub const MAX_KILLS: u64 = 1_000_000_000_000;

pub fn kills() -> impl TypedValueParser<Value = u64> {
    count(1..=MAX_KILLS)
}

/// A whole number, in any spelling that a file accepts.
pub fn count(range: RangeInclusive<u64>) -> impl TypedValueParser<Value = u64> {
    move |text: &str| match parse_count(text) {
        Ok(count) if range.contains(&count) => Ok(count),
        Ok(_) => Err(format!(
            "write a number from {}",
            bevy_loot_core::internal::text::range(&range)
        )),
        Err(error) => Err(error.to_string()),
    }
}

/// A number, in any spelling that a file accepts. A plain one may exceed a file's limits.
pub fn number(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => parse_number(text).map_err(|error| error.to_string()),
    }
}

/// A time on the loot clock: a number of seconds, or a time with its unit.
pub fn seconds(text: &str) -> Result<f64, String> {
    number(text).or_else(|_| {
        let span = text.parse::<TimeSpan>();
        span.map(TimeSpan::seconds)
            .map_err(|error| error.to_string())
    })
}

pub fn positive(text: &str) -> Result<f64, String> {
    match number(text)? {
        number @ 1e-9.. => Ok(number),
        _ => Err("write a number above 0".into()),
    }
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    match number(text)? {
        number @ 0.0.. => Ok(number),
        _ => Err("write a number from 0 up".into()),
    }
}

pub fn chance(text: &str) -> Result<f64, String> {
    match number(text)? {
        chance if chance > 0.0 && chance <= 1.0 => Ok(chance),
        _ => Err("write a chance such as 90%, 1/50 or 0.25".into()),
    }
}
