//! Variables, decks and guarantees.

use std::ptr;

use super::Evaluator;
use crate::{
    FactValue,
    formula::FormulaScope,
    memory::MemoryKey,
    model::fraction::Fraction,
    odds::{
        asking::{
            cards::{self, CardClasses, CardEffect},
            keys::{ContextId, Key},
            slice::Slice,
        },
        kill::{
            distribution::{Combine, Distribution},
            state::{OpenGuarantee, State},
        },
        math::budget::Exactly,
    },
    table::{
        choice::Weights,
        memory_rules::Update,
        node::{Body, Choice, Node},
        rule_analysis::Certainty,
    },
};

/// The key of a `pick` in `History::guarantees`, if it has `at_least`.
pub(super) fn guarantee_address(body: &Body) -> Option<usize> {
    match body {
        Body::Choice(choice) if choice.guarantee.is_some() => Some(ptr::from_ref(&**choice).addr()),
        _ => None,
    }
}

impl<'t> Evaluator<'t> {
    fn follows(&self, key: MemoryKey) -> bool {
        self.slice
            .as_ref()
            .is_none_or(|slice| slice.has_memory(key))
    }

    fn follows_update(&self, update: &Update) -> bool {
        let name = update.variable.name;
        self.question.survey.memory.has(name) && self.follows(MemoryKey::Variable(name))
    }

    /// Whether the amounts that the body of `node` drops must be added up for its `update`.
    pub(super) fn follows_amount(&self, node: &Node) -> bool {
        let mut updates = node.extras().update.iter();
        updates.any(|update| update.reads_amount && self.follows_update(update))
    }

    /// The state after a rule's `update` and `exclusive`. `context` is that of its body.
    pub(super) fn apply_effects(
        &mut self,
        node: &Node,
        context: ContextId,
        state: State,
    ) -> Exactly<State> {
        let tracked = &self.question.survey.memory;
        let extras = node.extras();
        let mut values = Vec::new();
        let facts = self.facts(context, state);
        let amount = |_| state.total().map(FactValue::from);
        let facts = FormulaScope::new(&facts, &amount, 0);
        for update in extras.update.iter().filter(|own| self.follows_update(own)) {
            let variable = &update.variable;
            values.push((variable, variable.fit(update.formula.number(&facts))));
        }
        let group = extras
            .exclusive
            .filter(|group| self.follows(MemoryKey::Group(*group)));
        self.change_history(state, |history| {
            history.groups.extend(group);
            for (variable, value) in values {
                tracked.store(variable, value, &mut history.memory);
            }
        })
    }

    /// The state before the first of a rule's `rolls`.
    pub(crate) fn open_guarantee(
        &mut self,
        node: &Node,
        rolls: u64,
        state: State,
    ) -> Exactly<State> {
        let Body::Choice(choice) = &node.body else {
            return Ok(state);
        };
        let Some(guarantee) = choice.guarantee.as_ref().filter(|_| rolls > 0) else {
            return Ok(state);
        };
        let open = OpenGuarantee {
            missing: guarantee.count,
            rolls_left: rolls,
        };
        self.change_history(state, |history| {
            history
                .guarantees
                .insert(ptr::from_ref(&**choice).addr(), open);
        })
    }

    /// Like [`choose`](Self::choose), where the choice itself changes the state.
    pub(super) fn choose_and_remember(
        &mut self,
        choice: &'t Choice,
        weighed: &Weights,
        mut weights: Vec<f64>,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let address = ptr::from_ref(choice).addr();
        let tracked = &self.question.survey.memory;
        let total: f64 = weights.iter().sum();
        if total == 0.0 {
            let after = self.change_history(state, |history| history.count_roll(address, false))?;
            return Ok(Distribution::nothing(after));
        }
        if let Some(classes) = self.card_classes(choice, context, state) {
            cards::merge(&classes, &mut weights);
        }
        self.merge_alike(choice, &mut weights, state);
        let shares = weights.iter().map(|weight| weight / total).enumerate();
        self.mix(shares, |this, index| {
            let after = this.change_history(state, |history| {
                history.count_roll(address, weighed.is_target.get(index) == Some(&true));
                if let Some(rule) = &choice.deck {
                    tracked.draw(rule, index, weighed.refills_deck, &mut history.memory);
                }
            })?;
            this.rule(&choice.entries[index], context, after)
        })
    }

    /// The entries of a deck that the slice need not tell apart.
    fn card_classes(
        &mut self,
        choice: &Choice,
        context: ContextId,
        state: State,
    ) -> Option<CardClasses> {
        let deck = choice.deck.as_ref()?.deck.name;
        let slice = self.slice.as_ref()?;
        let uses = self.question.table.0.analysis.uses;
        // With these, any entry may be removed from the choice, or its amount may count.
        if uses.owned
            || uses.unique_items
            || uses.amount
            || slice.has_grown
            || !slice.deck_classes.can_merge(deck)
        {
            return None;
        }
        // A `limit` changes the classes, and is not part of the context.
        let known = slice
            .deck_classes
            .get(choice, context)
            .filter(|_| !uses.many_states);
        if known.is_some() {
            return known;
        }
        let classes = cards::classes(choice, |entry| {
            self.card_effect(entry, slice, context, state)
        });
        let slice = self.slice.as_mut()?;
        slice.has_grown |= !slice.deck_classes.add(deck, choice, context, &classes);
        Some(classes)
    }

    fn card_effect(
        &self,
        entry: &Node,
        slice: &Slice,
        context: ContextId,
        state: State,
    ) -> Option<CardEffect> {
        if self.question.options.by_rule && slice.has_rule(entry, self.context(context).rarity) {
            return None;
        }
        let is_blank = cards::is_blank(entry);
        let is_on_offer = is_blank || entry.analysis.certainty == Certainty::Sure;
        if is_on_offer && self.skips(entry, context, state) {
            return Some(CardEffect::Unseen);
        }
        if is_blank {
            return Some(CardEffect::Nothing);
        }
        let amount = cards::plain_amount(entry)?;
        let context = self.context(context);
        let is_key = slice.has_rule(entry, context.rarity);
        // The mean amount of a rarity is added up from its items afterwards.
        let ignores_amount =
            !is_key || (slice.is_for_figures && matches!(slice.key, Key::Rarity(_)));
        let wanted = self.question.wanted.as_ref().filter(|_| is_key);
        if wanted.is_some_and(|wanted| !wanted.props.is_empty()) {
            return None;
        }
        let item = entry.item()?.item;
        Some(CardEffect::Stack {
            is_key,
            target: wanted.and_then(|wanted| wanted.is_joint_target(item).then_some(item)),
            is_hidden: entry.extras().hidden,
            rarity: entry
                .rarity
                .or(context.rarity)
                .or(entry.item()?.listed_rarity())
                .filter(|_| is_key),
            amount: (!ignores_amount || context.scale != Fraction::ONE).then_some(amount),
        })
    }
}
