//! The flags that commands share.

use std::{collections::BTreeSet, path::PathBuf};

use bevy_loot::{
    Actor, Encounter, FactKind, FactValue, Generator, ItemId, LootFacts, Seed, Symbol, Table,
    format::TablePath,
    odds::GoalResult,
    sim::{Play, Simulation},
};
use clap::{
    Args,
    builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser},
};

use crate::{failure::Failure, project::Project};

#[derive(Args)]
pub struct Loading {
    /// Applies an overlay's global rules and patches; repeat it for more
    #[arg(long, value_name = "FILE", display_order = 50)]
    pub overlay: Vec<PathBuf>,
    /// The asset root [default: the nearest `assets` folder above the file, else the file's folder]
    #[arg(long, value_name = "DIR", display_order = 50)]
    pub root: Option<PathBuf>,
}

#[derive(Args)]
pub struct Setting {
    /// Sets a fact; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, display_order = 40)]
    set: Vec<Assignment>,
    /// Uses the plain weights and chances, as for a killer with no pity counters
    #[arg(long, display_order = 40)]
    pub no_pity: bool,
}

#[derive(Clone)]
struct Assignment {
    name: String,
    value: String,
}

fn assignment(text: &str) -> Result<Assignment, &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write a name and a value, as in expert=true")?;
    Ok(Assignment {
        name: name.trim().to_owned(),
        value: value.to_owned(),
    })
}

impl Assignment {
    fn read_as(&self, kind: FactKind) -> Result<FactValue, Failure> {
        let Self { name, value } = self;
        let read = match kind {
            FactKind::Bool => value.trim().parse::<bool>().ok().map(FactValue::from),
            FactKind::Number => fraction(value).map(FactValue::from),
            _ => Some(value.as_str().into()),
        };
        read.ok_or_else(|| {
            Failure::usage(format!("the fact `{name}` is {kind}, and `{value}` is not"))
        })
    }
}

impl Setting {
    /// Refuses a fact that none of `tables` has.
    pub fn check<'t>(&self, tables: impl IntoIterator<Item = &'t Table>) -> Result<(), Failure> {
        if self.set.is_empty() {
            return Ok(());
        }
        let known: BTreeSet<_> = tables
            .into_iter()
            .flat_map(Table::facts)
            .map(|(name, _)| name)
            .collect();
        let unknown = self
            .set
            .iter()
            .find(|given| !known.contains(&Symbol::new(&given.name)));
        unknown.map_or(Ok(()), |given| {
            Err(Failure::unknown("fact", &given.name, known))
        })
    }

    /// Like [`encounter_among`](Self::encounter_among), for a table that may be one of the `bags`.
    pub fn occasion(
        &self,
        table: &Table,
        bags: &BTreeSet<TablePath>,
    ) -> Result<Encounter, Failure> {
        let encounter = self.encounter_among(table)?;
        Ok(if bags.contains(&table.path()) {
            encounter.opening()
        } else {
            encounter
        })
    }

    /// One player's kill, with those of the given facts that `table` has.
    pub fn encounter_among(&self, table: &Table) -> Result<Encounter, Failure> {
        let mut encounter = if self.no_pity {
            Encounter::by(Actor::default())
        } else {
            Encounter::solo()
        };
        for given in &self.set {
            if let Some((name, default)) = table
                .facts()
                .into_iter()
                .find(|(name, _)| *name == *given.name)
            {
                encounter.set_everywhere(name, given.read_as(default.kind())?);
            }
        }
        Ok(encounter)
    }

    /// Goals are measured with pity, so beside plain odds they would mislead.
    pub fn goals(&self, table: &Table) -> Vec<GoalResult> {
        if self.no_pity {
            Vec::new()
        } else {
            table.goals()
        }
    }

    /// For the one table of a command.
    pub fn encounter(&self, project: &Project, table: &Table) -> Result<Encounter, Failure> {
        self.check([table])?;
        self.occasion(table, &project.bags())
    }
}

pub fn facts_in_words(facts: &LootFacts) -> String {
    facts
        .iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The item that `written` names in `table`.
pub fn item_of(table: &Table, written: &str) -> Result<ItemId, Failure> {
    let items = table.items();
    items
        .iter()
        .copied()
        .find(|item| *item == written)
        .ok_or_else(|| Failure::unknown("item", written, items))
}

#[derive(Args)]
pub struct Rolling {
    /// A number or a text code [default: a flat file's own, else 1]
    #[arg(long, display_order = 20)]
    seed: Option<String>,
    /// The generator [default: mulberry32 for a flat file, else keyed]
    #[arg(long, value_parser = generator(), display_order = 20)]
    rng: Option<Generator>,
    /// Runs the loot clock, so that timed stock opens, drains and refills
    #[arg(long, value_name = "N", value_parser = pace, display_order = 30)]
    pub kills_per_minute: Option<f64>,
    /// The loot clock at the first kill [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = finite, allow_negative_numbers = true, display_order = 30)]
    pub clock: Option<f64>,
}

impl Rolling {
    pub fn seed(&self, table: &Table) -> Seed {
        let own = table
            .file()
            .sim_defaults()
            .and_then(|defaults| defaults.seed);
        self.seed
            .as_deref()
            .map_or_else(|| own.unwrap_or(1).into(), Seed::from)
    }

    pub fn generator(&self, table: &Table) -> Generator {
        self.rng
            .unwrap_or(if table.file().sim_defaults().is_some() {
                Generator::Mulberry32
            } else {
                Generator::Keyed
            })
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

pub fn kills() -> RangedU64ValueParser {
    RangedU64ValueParser::new().range(1..=MAX_KILLS)
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or("write a number")
}

fn pace(text: &str) -> Result<f64, &'static str> {
    finite(text)
        .ok()
        .filter(|pace| *pace >= 1e-9)
        .ok_or("write a number above 0")
}

/// A number, a percentage or a quotient.
fn fraction(text: &str) -> Option<f64> {
    let plain = |text: &str| finite(text).ok();
    let value = match (
        text.trim().strip_suffix('%'),
        text.split_once('/').or_else(|| text.split_once(" in ")),
    ) {
        (Some(percent), _) => plain(percent)? / 100.0,
        (None, Some((above, below))) => plain(above)? / plain(below)?,
        (None, None) => plain(text)?,
    };
    value.is_finite().then_some(value)
}

pub fn chance(text: &str) -> Result<f64, &'static str> {
    fraction(text)
        .filter(|chance| *chance > 0.0 && *chance <= 1.0)
        .ok_or("write a chance such as 90%, 1/50 or 0.25")
}
