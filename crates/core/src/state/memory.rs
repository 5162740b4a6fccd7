//! Reads variables and decks as a table defines them, at the time on the loot clock.

use serde::{Deserialize, Serialize};

use super::{encounter::Encounter, loot_state::LootState};
use crate::{
    LootMemory, Symbol, Table, memory::Per, model::names::Lookup, support::collections::IndexMap,
};

/// What is left in a deck.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeckLevel {
    /// The entries, in file order.
    pub entries: Vec<DeckEntry>,
    /// The time on the loot clock of its next reset, if it has `reset_seconds`.
    pub next_reset: Option<f64>,
}

/// One entry of a [`DeckLevel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeckEntry {
    /// Its `id`, or else its `item` or `table`.
    pub name: Symbol,
    /// The copies that have not been drawn.
    pub left: u64,
    /// The copies in a full deck.
    pub copies: u64,
}

impl DeckLevel {
    /// The copies of all entries that have not been drawn.
    pub fn left(&self) -> u64 {
        self.entries
            .iter()
            .fold(0, |sum, entry| sum.saturating_add(entry.left))
    }

    /// The copies in a full deck.
    pub fn copies(&self) -> u64 {
        self.entries
            .iter()
            .fold(0, |sum, entry| sum.saturating_add(entry.copies))
    }

    /// The deck as `memory` has it, with no reset applied. `None` if no rule draws from it.
    pub(crate) fn new(
        table: &Table,
        name: Symbol,
        memory: &LootMemory,
        clock: f64,
    ) -> Option<Self> {
        let picks = table.deck_picks(name);
        let reset = picks.first()?.0.deck.reset;
        let mut entries = IndexMap::default();
        for (rule, _) in picks {
            for (index, card) in rule.cards.iter().enumerate() {
                let left = rule.copies_left(index, memory);
                entries.entry(card.name).or_insert(DeckEntry {
                    name: card.name,
                    left,
                    copies: card.copies,
                });
            }
        }
        Some(Self {
            entries: entries.into_values().collect(),
            next_reset: reset.map(|reset| reset.next_after(clock)),
        })
    }
}

impl LootState {
    /// The variables and decks that have `per: "world"`.
    pub fn memory(&self) -> &LootMemory {
        &self.memory
    }

    /// Like [`memory`](Self::memory), but mutable.
    pub fn memory_mut(&mut self) -> &mut LootMemory {
        &mut self.memory
    }

    /// The value that a roll of `table` would now read for a player whose memory is `own`.
    /// `None` if the table does not define the variable.
    pub fn variable(
        &self,
        table: &Table,
        name: impl Lookup<Symbol>,
        own: &LootMemory,
    ) -> Option<i64> {
        let variable = table.0.definitions.variable(name.lookup().ok()?)?;
        Some(self.live_memory(table, variable.per, own).value(variable))
    }

    /// What is now left in a deck for a player whose memory is `own`. `None` if no rule of `table`
    /// draws from it.
    pub fn deck(
        &self,
        table: &Table,
        name: impl Lookup<Symbol>,
        own: &LootMemory,
    ) -> Option<DeckLevel> {
        let deck = table.0.definitions.deck(name.lookup().ok()?)?;
        DeckLevel::new(
            table,
            deck.name,
            &self.live_memory(table, deck.per, own),
            self.clock(),
        )
    }

    /// A copy of `encounter` that has the world's variables and decks, every reset that is due, and
    /// the `clock`. Its odds are those of a roll in this run, now.
    pub fn encounter_for_odds(&self, table: &Table, encounter: &Encounter) -> Encounter {
        let mut live = encounter.clone();
        if table.0.analysis.uses.clock {
            live.clock = self.clock().floor() as i64;
        }
        if live.world_memory.is_empty() {
            live.world_memory = self.live_memory(table, Per::World, &self.memory);
        }
        for player in 0..live.party_size() {
            let own = self.live_memory(table, Per::Player, live.own_memory(player));
            *live.own_memory_mut(player) = own;
        }
        live
    }

    fn live_memory(&self, table: &Table, per: Per, own: &LootMemory) -> LootMemory {
        let mut memory = match per {
            Per::Player => own.clone(),
            Per::World => self.memory.clone(),
        };
        if table.0.has_resets {
            memory.apply_resets(self.clock(), |key| table.0.definitions.reset_of(key));
        }
        memory
    }
}
