//! What a player kills, and how often.

use super::{
    model::{Plan, Stage, common_unit, find_bags},
    source::FarmSource,
};
use crate::{
    Encounter, ItemId, Library, Table, diagnostic::TablePath, format::Rate,
    support::collections::IndexMap, table::Unit,
};

/// A party, and the tables that they kill again and again.
///
/// The sources share the players' counters, variables and owned items. Stock drains. With rates the
/// loot clock runs, so that resets and refills happen. The answers are about the first player.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Farm {
    /// The player as they are now, the party and the facts.
    pub encounter: Encounter,
    /// Kills that come at the same time are in this order.
    pub sources: Vec<FarmSource>,
    bags: IndexMap<ItemId, Table>,
    clock: Option<f64>,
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
    #[error("{}", Rate::out_of_range(*.0))]
    BadRate(f64),
    /// A bag gives more bags than it takes.
    #[error("opening `{0}` gives more bags without end")]
    EndlessBags(ItemId),
}

impl Farm {
    /// Creates a farm with no source yet.
    pub fn new(encounter: Encounter) -> Self {
        Self {
            encounter,
            sources: Vec::new(),
            bags: IndexMap::default(),
            clock: None,
        }
    }

    /// Adds a source.
    #[must_use]
    pub fn with_source(mut self, source: FarmSource) -> Self {
        self.sources.push(source);
        self
    }

    /// Opens the bags that the sources drop, right after each kill. Add the sources first.
    ///
    /// A bag whose table is a source stays closed.
    #[must_use]
    pub fn opening_bags(mut self, library: &Library) -> Self {
        let sources: Vec<_> = self.sources.iter().collect();
        find_bags(&sources, Vec::new(), library, &mut self.bags);
        self
    }

    /// Sets the loot clock at the start, in seconds. The default is that of the encounter.
    #[must_use]
    pub fn at_clock(self, seconds: f64) -> Self {
        Self {
            clock: Some(seconds).filter(|seconds| seconds.is_finite()),
            ..self
        }
    }

    /// The tables of its sources, and then those of the bags that it opens.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let sources = self.sources.iter().map(|source| &source.table);
        sources.chain(self.bags.values())
    }

    /// What a kill is called: the sources' unit, if they all have the same.
    pub fn unit(&self) -> Unit {
        common_unit(self.sources.iter())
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

    /// It must have a source.
    pub(crate) fn plan(&self) -> Plan {
        let stage = Stage {
            name: None,
            sources: self.sources.clone(),
            until: None,
        };
        let mut plan = Plan::new(self.encounter.clone(), vec![stage]);
        plan.clock = self.clock.unwrap_or(plan.clock);
        plan.bags.clone_from(&self.bags);
        plan
    }
}
