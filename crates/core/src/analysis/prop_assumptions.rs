//! What a question about props assumes, beyond the odds of the items.

use super::assumptions::Assumption;
use crate::{Encounter, LootFacts, Table};

impl Assumption {
    /// The facts that the table's props read, and that the encounter leaves at their defaults.
    pub fn of_props(table: &Table, encounter: &Encounter) -> Option<Self> {
        let read = table.prop_facts();
        let actors = encounter.players.iter().take(1).chain([&encounter.source]);
        let given: Vec<_> = actors
            .map(|own| &own.facts)
            .chain([&encounter.world])
            .collect();
        let mut defaults = table.facts();
        defaults.retain(|(name, _)| {
            read.contains(name)
                && !matches!(name.as_str(), "kills" | "first_kill" | "players")
                && given.iter().all(|facts| facts.get(*name).is_none())
        });
        let defaults: LootFacts = defaults.into_iter().collect();
        (!defaults.is_empty()).then_some(Self::Defaults(defaults))
    }
}
