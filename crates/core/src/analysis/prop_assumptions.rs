//! What a question about props assumes, beyond the odds of the items.

use super::assumptions::{Assumption, is_set};
use crate::{Encounter, LootFacts, Table};

impl Assumption {
    /// The facts that the table's props read, and that the encounter leaves at their defaults.
    pub fn of_props(table: &Table, encounter: &Encounter) -> Option<Self> {
        let read = table.prop_facts();
        let mut defaults = table.facts();
        defaults.retain(|(name, _)| {
            read.contains(name)
                && !matches!(name.as_str(), "kills" | "first_kill" | "players")
                && !is_set(encounter, name)
        });
        let defaults: LootFacts = defaults.into_iter().collect();
        (!defaults.is_empty()).then_some(Self::Defaults(defaults))
    }
}
