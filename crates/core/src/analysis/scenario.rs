//! The situation that an analysis is about.

use crate::{
    Actor, Diagnostics, Encounter, FactValue, Library, Symbol, Table,
    plan::{Farm, FarmSource, Plan, PlanFile},
    state::Occasion,
};

/// The situation that an analysis is about: one new player, and some facts.
///
/// Unlike an [`Encounter`], it can be used with many tables that declare different facts.
/// The default has fresh pity counters, and leaves every fact at its default value.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    facts: Vec<(Symbol, FactValue)>,
    without_pity: bool,
    starts: Vec<(Symbol, i64)>,
    owed: Vec<Symbol>,
}

impl Scenario {
    /// Sets a fact in every table that declares it with this type.
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }

    pub(super) fn has_fact(&self, name: Symbol) -> bool {
        self.facts.iter().any(|(own, _)| *own == name)
    }

    /// Starts from this many misses of a pity counter, or from this value of a variable.
    #[must_use]
    pub fn with_start(mut self, name: impl Into<Symbol>, value: i64) -> Self {
        self.starts.push((name.into(), value));
        self
    }

    /// Makes the next hit of a pity counter a featured one, as after one that was not.
    #[must_use]
    pub fn owing_featured(mut self, counter: impl Into<Symbol>) -> Self {
        self.owed.push(counter.into());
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
        let mut encounter = self.player();
        self.apply(table, &mut encounter);
        encounter.occasion = occasion;
        encounter
    }

    /// One encounter for several tables, such as those of a farm with its bags.
    pub(crate) fn encounter_for<'t>(
        &self,
        tables: impl IntoIterator<Item = &'t Table>,
    ) -> Encounter {
        let mut encounter = self.player();
        for table in tables {
            self.apply(table, &mut encounter);
        }
        encounter
    }

    /// The farm of this player, on these sources.
    pub fn farm(&self, sources: impl IntoIterator<Item = FarmSource>) -> Farm {
        let sources = Vec::from_iter(sources);
        let mut farm = Farm::new(self.encounter_for(sources.iter().map(|own| &own.table)));
        farm.sources = sources;
        farm
    }

    /// The plan of a file, for this player. These facts replace the file's.
    pub(crate) fn plan(&self, file: &PlanFile, library: &Library) -> Result<Plan, Diagnostics> {
        let written = Plan::from_file(file, library, self.player())?;
        let mut encounter = self.encounter_for(written.tables());
        self.set_facts(written.facts(), &mut encounter);
        Plan::from_file(file, library, encounter)
    }

    fn player(&self) -> Encounter {
        if self.without_pity {
            Encounter::by(Actor::default())
        } else {
            Encounter::solo()
        }
    }

    fn set_facts(&self, declared: Vec<(Symbol, FactValue)>, encounter: &mut Encounter) {
        for (declared, default) in declared {
            for (name, value) in &self.facts {
                if *name == declared && value.kind() == default.kind() {
                    encounter.set_for_odds(*name, value.clone());
                }
            }
        }
    }

    /// Sets the facts and the state that `table` declares.
    fn apply(&self, table: &Table, encounter: &mut Encounter) {
        self.set_facts(table.facts(), encounter);
        for (name, value) in &self.starts {
            if table.variable_definition(*name).is_some() {
                encounter.set_variable(*name, *value);
            }
        }
        let counters = &table.dependencies().counters;
        for pity in encounter
            .players
            .iter_mut()
            .filter_map(|own| own.pity.as_mut())
        {
            for (name, misses) in self
                .starts
                .iter()
                .filter(|(name, _)| counters.contains(name))
            {
                if let Some(counter) = table.definitions().counter(*name) {
                    pity.set_drawn(&counter.rules, (*misses).max(0).unsigned_abs());
                }
            }
            for name in self.owed.iter().filter(|name| counters.contains(name)) {
                pity.set_owes_featured(*name, true);
            }
        }
    }
}
