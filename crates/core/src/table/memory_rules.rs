//! How a compiled rule uses variables, decks and guarantees.

use std::sync::Arc;

use crate::{
    LootMemory, Symbol,
    formula::Formula,
    memory::{Deck, Variable},
    support::collections::HashMap,
};

/// One entry of a rule's `update`.
pub(crate) struct Update {
    pub(crate) variable: Arc<Variable>,
    pub(crate) formula: Formula,
    /// Whether the formula reads the `amount` that dropped.
    pub(crate) reads_amount: bool,
}

/// A deck as one `pick` uses it.
pub(crate) struct DeckRule {
    pub(crate) deck: Arc<Deck>,
    /// One for each entry of the `pick`.
    pub(crate) cards: Vec<Card>,
    /// The index of each card, by its name.
    pub(crate) index_of: HashMap<Symbol, usize>,
}

/// An entry of a `pick` that has a deck.
pub(crate) struct Card {
    /// What saves and `refill_on` call it.
    pub(crate) name: Symbol,
    pub(crate) copies: u64,
    /// Whether its draw puts every copy back.
    pub(crate) refills: bool,
}

impl DeckRule {
    pub(crate) fn copies_left(&self, index: usize, memory: &LootMemory) -> u64 {
        let card = &self.cards[index];
        card.copies
            .saturating_sub(memory.drawn(self.deck.name, card.name))
    }

    /// Takes one copy of an entry. `refills_first` is set if nothing was left to draw.
    pub(crate) fn draw(&self, index: usize, refills_first: bool, memory: &mut LootMemory) {
        let card = &self.cards[index];
        if refills_first || card.refills {
            memory.refill_deck(self.deck.name);
        }
        if !card.refills {
            memory.draw(self.deck.name, card.name);
        }
    }
}

/// A compiled `at_least`.
pub(crate) struct Guarantee {
    pub(crate) count: u64,
    /// One for each entry of the `pick`.
    pub(crate) is_target: Vec<bool>,
}
