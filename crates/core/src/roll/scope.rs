//! What a rule inherits from the rules around it.

use std::num::NonZeroU32;

use super::dice::Stream;
use crate::{
    FactValue, Rarity, Symbol,
    format::Rounding,
    model::{fraction::Fraction, stack::PityDraw},
    table::node::{Choice, PropRule},
};

/// What the rules around a rule have set.
#[derive(Clone, Copy)]
pub(super) struct RuleScope<'s> {
    /// The facts that `with` has set.
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) scale: Fraction,
    pub(super) round: Rounding,
    pub(super) rarity: Option<Rarity>,
    pub(super) props: Option<&'s PropLayer<'s>>,
    pub(super) stream: Stream,
    pub(super) player: usize,
    pub(super) hit: Option<&'s PityDraw>,
    /// The number of stacks at which the enclosing `limit` is reached.
    pub(super) stop_at: usize,
    /// The index of the first stack inside the enclosing `unique_items`.
    pub(super) unique_from: Option<usize>,
    pub(super) skip_owned: Option<NonZeroU32>,
    /// Whether the game has left items out of this roll.
    pub(super) has_exclusions: bool,
    /// Whether what drops here must stay with its player.
    pub(super) is_personal: bool,
    pub(super) copy_to_party: bool,
    pub(super) hidden: bool,
    pub(super) global: bool,
    /// How many props' tables it is inside.
    pub(super) prop_depth: u8,
    /// Inside a prop's `table`, whose drops only become a list of ids.
    pub(super) keeps_only_ids: bool,
    /// Whether a stack is added as it is rolled: nothing scales or copies it, and it has no props. It
    /// is also false in a prop, in a reroll, and with a receipt.
    pub(super) is_plain: bool,
}

/// Whose earlier drops a rule can see.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DropOwner {
    Player(usize),
    /// The stack whose props are being rolled at this depth.
    Props(u8),
}

impl RuleScope<'_> {
    pub(super) fn new(stream: Stream) -> Self {
        Self {
            bound: &[],
            scale: Fraction::ONE,
            round: Rounding::Down,
            rarity: None,
            props: None,
            stream,
            player: 0,
            hit: None,
            stop_at: usize::MAX,
            unique_from: None,
            skip_owned: None,
            has_exclusions: false,
            is_personal: false,
            copy_to_party: false,
            hidden: false,
            global: false,
            prop_depth: 0,
            keeps_only_ids: false,
            is_plain: false,
        }
    }

    #[inline]
    pub(super) fn in_prop(&self) -> bool {
        self.prop_depth > 0
    }

    pub(super) fn owner(&self) -> DropOwner {
        if self.in_prop() {
            DropOwner::Props(self.prop_depth)
        } else {
            DropOwner::Player(self.player)
        }
    }

    /// Whether the choice can use its fixed weights here, because no entry can be removed from it.
    #[inline]
    pub(super) fn uses_fixed_weights(&self, choice: &Choice) -> bool {
        choice.fixed.is_some() && !choice.unique && !self.excludes_items()
    }

    #[inline]
    pub(super) fn excludes_items(&self) -> bool {
        self.unique_from.is_some() || self.skip_owned.is_some() || self.has_exclusions
    }
}

/// One rule's props, with the facts that were set at that rule.
pub(super) struct PropLayer<'s> {
    pub(super) rules: &'s [PropRule],
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) outer: Option<&'s PropLayer<'s>>,
}
