//! What a player kills, and how often.

use super::schedule::KillOrder;
use crate::{
    Encounter, FactValue, LootFacts, Roller, Symbol, Table,
    diagnostic::TablePath,
    roll::{
        Rolled,
        play::{Play, Player},
    },
    state::{ForcedDrops, Occasion},
    table::{Unit, rule_analysis::VISIT_COST},
};

/// One player, and the tables that they kill again and again.
///
/// The sources share the player's counters, variables and owned items. Stock stays full, and the
/// loot clock stands still.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Farm {
    /// The player as they are now, the party and the facts.
    pub encounter: Encounter,
    /// Kills that come at the same time are in this order.
    pub sources: Vec<FarmSource>,
}

/// One table of a [`Farm`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FarmSource {
    /// The table.
    pub table: Table,
    /// Its kills an hour. After t hours it has had ⌊rate · t⌋ kills.
    pub rate: Option<f64>,
    /// Why it is rolled, if that differs from the farm's encounter.
    pub occasion: Option<Occasion>,
    /// Facts of this source, such as its level. They replace those of the encounter's source.
    pub facts: LootFacts,
    /// The player's earlier kills of it, which `kills` and `first_kill` read.
    pub earlier_kills: u64,
}

/// Why a [`Farm`] cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FarmError {
    /// It has no source.
    #[error("there is no source")]
    NoSources,
    /// This source has no rate, and the question is in hours or has several sources.
    #[error("`{0}` needs a rate in kills an hour")]
    NoRate(TablePath),
    /// A rate is outside [`FarmSource::RATES`].
    #[error("a rate must be from 0.000001 to 1,000,000,000 kills an hour, and one is {0}")]
    BadRate(f64),
}

impl FarmSource {
    /// The kills an hour that a source may have.
    pub const RATES: std::ops::RangeInclusive<f64> = 1e-6..=1e9;

    /// Creates a source without a rate.
    pub fn new(table: &Table) -> Self {
        Self {
            table: table.clone(),
            rate: None,
            occasion: None,
            facts: LootFacts::default(),
            earlier_kills: 0,
        }
    }

    /// Sets [`rate`](Self::rate).
    #[must_use]
    pub fn per_hour(self, kills: f64) -> Self {
        Self {
            rate: Some(kills),
            ..self
        }
    }

    /// Sets one of the [`facts`](Self::facts).
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        self.facts.set(name, value);
        self
    }

    /// Sets [`earlier_kills`](Self::earlier_kills).
    #[must_use]
    pub fn after_kills(self, earlier_kills: u64) -> Self {
        Self {
            earlier_kills,
            ..self
        }
    }
}

impl Farm {
    /// Creates a farm with no source yet.
    pub fn new(encounter: Encounter) -> Self {
        Self {
            encounter,
            sources: Vec::new(),
        }
    }

    /// Adds a source.
    #[must_use]
    pub fn with_source(mut self, source: FarmSource) -> Self {
        self.sources.push(source);
        self
    }

    /// What a kill is called: the sources' unit, if they all have the same.
    pub fn unit(&self) -> Unit {
        let mut units = self.sources.iter().map(|source| source.table.unit());
        let first = units.next().unwrap_or_default();
        if units.all(|unit| unit == first) {
            first
        } else {
            Unit::default()
        }
    }

    /// Only one source that is alone may lack a rate, and only if `needs_hours` is false.
    pub(crate) fn check(&self, needs_hours: bool) -> Result<(), FarmError> {
        if self.sources.is_empty() {
            return Err(FarmError::NoSources);
        }
        for source in &self.sources {
            match source.rate {
                Some(rate) if !FarmSource::RATES.contains(&rate) => {
                    return Err(FarmError::BadRate(rate));
                }
                None if needs_hours || self.sources.len() > 1 => {
                    return Err(FarmError::NoRate(source.table.path()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn order(&self) -> KillOrder {
        let rates = self.sources.iter().map(|source| source.rate.unwrap_or(1.0));
        KillOrder::new(rates.collect())
    }

    /// The encounter for the first kill of one source.
    pub(crate) fn encounter_with(&self, source: &FarmSource) -> Encounter {
        let mut encounter = self.encounter.clone();
        encounter.occasion = source.occasion.unwrap_or(encounter.occasion);
        for (name, value) in source.facts.iter() {
            encounter.source.facts.set(name, value.clone());
        }
        encounter
    }

    /// A table with the rules of every source.
    pub(crate) fn all_rules(&self) -> Table {
        let lists = self.sources.iter().flat_map(|source| source.table.lists());
        self.sources[0].table.with_lists(lists)
    }
}

/// A simulated player on a farm. The seed is fixed, and no name of a file affects the drops.
pub(crate) struct FarmPlayer<'f> {
    farm: &'f Farm,
    encounters: Vec<Encounter>,
    player: Player<'f>,
    pub(crate) order: KillOrder,
    /// The rule visits of all kills so far, those of earlier players too.
    pub(crate) visits: u64,
}

impl<'f> FarmPlayer<'f> {
    /// `all_rules` is [`Farm::all_rules`].
    pub(crate) fn new(farm: &'f Farm, all_rules: &'f Table) -> Self {
        let mut encounter = farm.encounter.clone();
        for actor in encounter.players.iter_mut().chain([&mut encounter.source]) {
            actor.forced = ForcedDrops::default();
        }
        let sources = farm.sources.iter();
        Self {
            farm,
            encounters: sources.map(|source| farm.encounter_with(source)).collect(),
            player: Player::new(all_rules, encounter, Roller::new("farm"), Play::LikeWaits)
                .ignoring_names(),
            order: farm.order(),
            visits: 0,
        }
    }

    /// Goes on as a new player, with other luck.
    pub(crate) fn restart(&mut self) {
        self.player.restart();
        self.order.done.fill(0);
    }

    /// Rolls the next kill, and returns its source and its drops.
    pub(crate) fn kill(&mut self) -> (usize, &Rolled) {
        let is_first = self.order.done[0] == 0;
        let index = self.order.advance();
        if is_first || self.farm.sources.len() > 1 {
            let source = &self.farm.sources[index];
            let mut kills = source.earlier_kills;
            if !self.encounters[index].is_reroll() {
                kills = kills.saturating_add(self.order.done[index] - 1);
            }
            self.player
                .switch_to(&source.table, &self.encounters[index], kills);
        }
        let rolled = self.player.kill();
        self.visits += rolled.work / VISIT_COST + 1;
        (index, rolled)
    }
}
