//! Questions about a table's variables and decks.

use super::{
    Table,
    memory_rules::DeckRule,
    node::{Body, Node},
};
use crate::{
    Symbol,
    format::{DeckDefinition, VariableDefinition},
    memory::Variable,
    model::names::Lookup,
};

impl Table {
    /// The variables that its rules read or update, sorted by name.
    pub fn variables(&self) -> Vec<Symbol> {
        self.dependencies().variables.iter().copied().collect()
    }

    /// The decks that its rules draw from, sorted by name.
    pub fn decks(&self) -> Vec<Symbol> {
        self.dependencies().decks.iter().copied().collect()
    }

    /// The definition of a variable, as this table sees it. Defaults are filled in.
    pub fn variable_definition(&self, name: impl Lookup<Symbol>) -> Option<VariableDefinition> {
        let variable = self.variable(name.lookup().ok()?)?;
        Some(VariableDefinition {
            max: variable.max,
            min: Some(variable.min),
            start: Some(variable.start),
            per: Some(variable.per),
            reset_seconds: variable.reset.map(|reset| reset.seconds),
            reset_at: variable.reset.map(|reset| reset.at),
            note: None,
        })
    }

    pub(crate) fn variable(&self, name: Symbol) -> Option<&Variable> {
        self.0
            .definitions
            .variable(name)
            .map(|variable| &**variable)
    }

    /// The definition of a deck, as this table sees it. Defaults are filled in.
    pub fn deck_definition(&self, name: impl Lookup<Symbol>) -> Option<DeckDefinition> {
        let deck = self.0.definitions.deck(name.lookup().ok()?)?;
        Some(DeckDefinition {
            refill: Some(deck.refill),
            refill_on: deck.refill_on.iter().map(Symbol::to_string).collect(),
            per: Some(deck.per),
            reset_seconds: deck.reset.map(|reset| reset.seconds),
            reset_at: deck.reset.map(|reset| reset.at),
            note: None,
        })
    }

    /// Each `pick` that draws from a deck: how it does, and its entries.
    pub(crate) fn deck_picks(&self, name: Symbol) -> Vec<(&DeckRule, &[Node])> {
        let mut picks = Vec::new();
        for node in self.nodes() {
            if let Body::Choice(choice) = &node.body
                && let Some(rule) = &choice.deck
                && rule.deck.name == name
            {
                picks.push((rule, &choice.entries[..]));
            }
        }
        picks
    }
}
