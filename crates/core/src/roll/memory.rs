//! What a roll does to variables, decks and `exclusive` groups.

use smallvec::SmallVec;

use super::{context::Roll, receipt::StepKind, scope::Scope};
use crate::{
    Encounter, LootMemory, LootState, Table,
    memory::Per,
    table::{
        memory_rules::{DeckRule, Update},
        node::{Body, Node},
    },
};

/// Applies the resets that are due. For a reroll, it returns a copy of every memory.
pub(super) fn before_roll(
    table: &Table,
    encounter: &mut Encounter,
    state: &mut LootState,
) -> Vec<LootMemory> {
    apply_resets(table, encounter, state);
    if encounter.is_reroll() {
        return memories(encounter, state)
            .map(|memory| memory.clone())
            .collect();
    }
    Vec::new()
}

/// Undoes the changes of a reroll, and gives new values their time.
pub(super) fn after_roll(
    table: &Table,
    encounter: &mut Encounter,
    state: &mut LootState,
    before: Vec<LootMemory>,
) {
    for (memory, before) in memories(encounter, state).zip(before) {
        *memory = before;
    }
    apply_resets(table, encounter, state);
}

fn apply_resets(table: &Table, encounter: &mut Encounter, state: &mut LootState) {
    if table.0.has_resets {
        let clock = state.clock();
        for memory in memories(encounter, state) {
            memory.apply_resets(clock, |key| table.0.definitions.reset_of(key));
        }
    }
}

fn memories<'a>(
    encounter: &'a mut Encounter,
    state: &'a mut LootState,
) -> impl Iterator<Item = &'a mut LootMemory> {
    let source = encounter
        .players
        .is_empty()
        .then_some(&mut encounter.source);
    let actors = encounter.players.iter_mut().chain(source);
    actors
        .map(|actor| &mut actor.memory)
        .chain([&mut state.memory])
}

impl Roll<'_> {
    /// Applies the `exclusive` and `update` of a rule whose `when` and `chance` have passed.
    #[inline(never)]
    pub(super) fn apply_effects(&mut self, node: &Node, first_stack: usize, scope: &Scope<'_>) {
        if self.stacks() == first_stack && !matches!(node.body, Body::Nothing) {
            return;
        }
        let extras = node.extras();
        if let Some(group) = extras.exclusive {
            let players = if scope.copy_to_party {
                0..self.encounter.party_size()
            } else {
                scope.player..scope.player + 1
            };
            let closed = players.map(|player| (scope.owner(player), group));
            self.scratch.is_used = true;
            self.scratch.closed_groups.extend(closed);
        }
        // Every formula reads the values from before the update.
        let facts = self.facts(scope);
        let result = |update: &Update| {
            if update.reads_amount {
                self.update_by_amount(update, first_stack, scope)
            } else {
                update.formula.number(&facts)
            }
        };
        let results: SmallVec<[f64; 4]> = extras.update.iter().map(result).collect();
        for (update, result) in extras.update.iter().zip(results) {
            let variable = &update.variable;
            let memory = self.memory_mut(variable.per, scope);
            let before = memory.value(variable);
            let after = variable.fit(result);
            memory.update(variable.name, after);
            self.record(|| StepKind::Updated {
                variable: variable.name,
                before,
                after,
            });
        }
    }

    pub(super) fn draw_card(
        &mut self,
        rule: &DeckRule,
        index: usize,
        refills_first: bool,
        scope: &Scope<'_>,
    ) {
        let deck = rule.deck.name;
        let card = &rule.cards[index];
        let memory = self.memory_mut(rule.deck.per, scope);
        let before = if refills_first {
            card.copies
        } else {
            rule.copies_left(index, memory)
        };
        rule.draw(index, refills_first, memory);
        self.record(|| StepKind::Drawn {
            deck,
            entry: card.name,
            left: before - 1,
        });
        if card.refills {
            self.record(|| StepKind::Refilled(deck));
        }
    }

    fn memory_mut(&mut self, per: Per, scope: &Scope<'_>) -> &mut LootMemory {
        match per {
            Per::Player => self.encounter.own_memory_mut(scope.player),
            Per::World => self.world_memory,
        }
    }
}
