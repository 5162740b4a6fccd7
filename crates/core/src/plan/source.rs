//! One table that a player kills, and how often.

use crate::{
    Encounter, FactValue, ItemId, LootFacts, Symbol, Table, format::Rate, state::Occasion,
};

/// One table of a [`Farm`](super::Farm).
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
    /// What is paid before each kill. Only a plan file sets it.
    pub(crate) cost: Vec<(ItemId, u64)>,
    /// If the roll is an offer: the items that the player likes best, in order.
    pub(crate) take: Option<Vec<ItemId>>,
}

impl FarmSource {
    /// The kills an hour that a source may have.
    pub const RATES: std::ops::RangeInclusive<f64> = Rate::RANGE;

    /// Creates a source without a rate.
    pub fn new(table: &Table) -> Self {
        Self {
            table: table.clone(),
            rate: None,
            occasion: None,
            facts: LootFacts::default(),
            earlier_kills: 0,
            cost: Vec::new(),
            take: None,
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

    /// The encounter of `party` with this source.
    pub(crate) fn encounter(&self, party: &Encounter) -> Encounter {
        let mut encounter = party.clone();
        encounter.occasion = self.occasion.unwrap_or(encounter.occasion);
        for (name, value) in self.facts.iter() {
            // A fact that is set everywhere would hide the source's own.
            if encounter.source.facts.get(name).is_some() && encounter.world.get(name).is_some() {
                for player in &mut encounter.players {
                    if player.facts.get(name) == party.world.get(name) {
                        player.facts.remove(name);
                    }
                }
            }
            encounter.source.facts.set(name, value.clone());
        }
        encounter
    }

    /// Sets a fact that a plan works out, unless this source has its own.
    pub(crate) fn set_fact_of_plan(&self, party: &mut Encounter, name: Symbol, value: FactValue) {
        if self.facts.get(name).is_none() {
            party.set_everywhere(name, value);
        }
    }
}
