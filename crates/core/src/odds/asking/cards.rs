//! Entries of a deck that a slice need not tell apart.
//!
//! For the odds of one item, it does not matter which of the other entries was drawn, only how many
//! of them. So a draw of any of those is treated as a draw of the first one that has a copy left. A
//! box of 100 then has about 100 states for each item, however many entries it has.

use std::{ptr, rc::Rc};

use super::keys::ContextId;
use crate::{
    ItemId, Rarity, Symbol,
    format::spelling::Span,
    support::collections::{HashMap, HashSet},
    table::{
        node::{Body, Choice, Node},
        rule_analysis::Certainty,
    },
};

/// Everything that drawing an entry does, as far as a slice can see.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum CardEffect {
    Nothing,
    /// Nothing in the slice depends on what it drops, or on whether it does.
    Unseen,
    /// It drops one stack.
    Stack {
        is_key: bool,
        /// Its item, if the question counts that apart from others.
        target: Option<ItemId>,
        is_hidden: bool,
        /// `None` where these make no difference.
        rarity: Option<Rarity>,
        amount: Option<Span>,
    },
}

/// Whether `entry` is always on offer and surely does nothing.
pub(crate) fn is_blank(entry: &Node) -> bool {
    let extras = entry.extras();
    matches!(entry.body, Body::Nothing)
        && !extras.is_conditional()
        && !extras.has_effects()
        && !extras.has_chains()
}

/// The amount, if `entry` does nothing but drop one stack.
pub(crate) fn plain_amount(entry: &Node) -> Option<Span> {
    let extras = entry.extras();
    let is_plain = entry.analysis.certainty == Certainty::Sure
        && entry.rolls_once()
        && extras.scale.is_none()
        && !extras.has_effects()
        && !extras.has_chains();
    entry.item()?.amount.constant().filter(|_| is_plain)
}

/// For each entry, the index of the first one that has the same effects.
pub(crate) type CardClasses = Rc<[usize]>;

/// `effect_of` gives `None` for an entry that is like no other.
pub(crate) fn classes(
    choice: &Choice,
    effect_of: impl Fn(&Node) -> Option<CardEffect>,
) -> CardClasses {
    let mut firsts = HashMap::default();
    let mut classes = Vec::new();
    for (index, entry) in choice.entries.iter().enumerate() {
        let refills = choice
            .deck
            .as_ref()
            .is_some_and(|rule| rule.cards[index].refills);
        let is_target = choice
            .guarantee
            .as_ref()
            .is_some_and(|guarantee| guarantee.is_target[index]);
        classes.push(match effect_of(entry) {
            Some(effect) => *firsts.entry((effect, refills, is_target)).or_insert(index),
            None => index,
        });
    }
    classes.into()
}

/// Moves the weight of each class to its first entry that can be drawn.
pub(crate) fn merge(classes: &[usize], weights: &mut [f64]) {
    let mut targets = vec![None; classes.len()];
    for (index, class) in classes.iter().enumerate() {
        if weights[index] > 0.0 {
            let target = *targets[*class].get_or_insert(index);
            if target != index {
                weights[target] += weights[index];
                weights[index] = 0.0;
            }
        }
    }
}

/// The classes that one slice has used. They are valid only if every draw from a deck has the same.
#[derive(Default)]
pub(crate) struct DeckClasses {
    by_context: HashMap<(*const Choice, ContextId), CardClasses>,
    by_deck: HashMap<Symbol, (*const Choice, CardClasses)>,
    /// The decks whose draws have disagreed.
    unmerged: HashSet<Symbol>,
}

impl DeckClasses {
    pub(crate) fn can_merge(&self, deck: Symbol) -> bool {
        !self.unmerged.contains(&deck)
    }

    pub(crate) fn get(&self, choice: &Choice, context: ContextId) -> Option<CardClasses> {
        self.by_context
            .get(&(ptr::from_ref(choice), context))
            .cloned()
    }

    /// Returns false if another draw from the deck has used other classes.
    pub(crate) fn add(
        &mut self,
        deck: Symbol,
        choice: &Choice,
        context: ContextId,
        classes: &CardClasses,
    ) -> bool {
        let own = (ptr::from_ref(choice), classes.clone());
        self.by_context.insert((own.0, context), classes.clone());
        let agrees = *self.by_deck.entry(deck).or_insert_with(|| own.clone()) == own;
        if !agrees {
            self.unmerged.insert(deck);
        }
        agrees
    }

    pub(crate) fn restart(&mut self) {
        self.by_context.clear();
        self.by_deck.clear();
    }
}
