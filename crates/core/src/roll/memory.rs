//! What a roll does to variables, decks and `exclusive` groups.

use smallvec::SmallVec;

use super::{context::RollContext, receipt::StepKind, scope::RuleScope};
use crate::{
    Encounter, LootMemory, LootState, Table,
    table::{
        memory_rules::DeckRule,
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

/// Applies the `exclusive` and `update` of a rule whose `when` and `chance` have passed.
pub(super) fn apply_effects(
    roll: &mut RollContext<'_>,
    node: &Node,
    has_dropped: bool,
    scope: &RuleScope<'_>,
) {
    if !has_dropped && !matches!(node.body, Body::Nothing) {
        return;
    }
    let extras = node.extras();
    if let Some(group) = extras.exclusive {
        roll.close_group(group, scope);
    }
    // Every formula reads the values from before the update.
    let facts = roll.facts(scope);
    let results: SmallVec<[f64; 4]> = node
        .update_formulas()
        .map(|formula| formula.number(&facts))
        .collect();
    for (update, result) in extras.update.iter().zip(results) {
        let variable = &update.variable;
        let memory = roll.memory_mut(variable.per, scope);
        let before = memory.value(variable);
        let after = variable.fit(result);
        memory.update(variable.name, after);
        roll.record(|| StepKind::Updated {
            variable: variable.name,
            before,
            after,
        });
    }
}

pub(super) fn draw_card(
    roll: &mut RollContext<'_>,
    rule: &DeckRule,
    index: usize,
    refills_first: bool,
    scope: &RuleScope<'_>,
) {
    let deck = rule.deck.name;
    let card = &rule.cards[index];
    let memory = roll.memory_mut(rule.deck.per, scope);
    let before = if refills_first {
        card.copies
    } else {
        rule.copies_left(index, memory)
    };
    rule.draw(index, refills_first, memory);
    roll.record(|| StepKind::Drawn {
        deck,
        entry: card.name,
        left: before - 1,
    });
    if card.refills {
        roll.record(|| StepKind::Refilled(deck));
    }
}
