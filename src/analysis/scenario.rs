//! The situation that an analysis is about.

use crate::{Actor, Encounter, FactValue, Symbol, Table, state::Occasion};

/// The situation that an analysis is about: one new player, and some facts.
///
/// Unlike an [`Encounter`], it can be used with many tables that declare different facts.
/// The default has fresh pity counters, and leaves every fact at its default value.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    facts: Vec<(Symbol, FactValue)>,
    without_pity: bool,
}

impl Scenario {
    /// Sets a fact in every table that declares it with this type.
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// Removes the player's pity counters, so that the plain weights and chances apply.
    #[must_use]
    pub fn without_pity(mut self) -> Self {
        self.without_pity = true;
        self
    }

    /// The encounter for one table. [`Library::occasion`](crate::Library::occasion) gives the
    /// occasion.
    pub fn encounter(&self, table: &Table, occasion: Occasion) -> Encounter {
        let mut encounter = if self.without_pity {
            Encounter::by(Actor::default())
        } else {
            Encounter::solo()
        };
        encounter.occasion = occasion;
        for (declared, default) in table.facts() {
            for (name, value) in &self.facts {
                if *name == declared && value.kind() == default.kind() {
                    encounter.set_everywhere(*name, value.clone());
                }
            }
        }
        encounter
    }
}
