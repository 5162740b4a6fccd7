//! What a rule inherits from the rules around it.

use super::dice::Stream;
use crate::{
    FactValue, Rarity, Symbol,
    fraction::Fraction,
    stack::PityDraw,
    table::node::{Choice, PropRule},
};

/// What the rules around a rule have set.
#[derive(Clone, Copy)]
pub(super) struct RuleScope<'s> {
    /// The facts that `with` has set.
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) scale: Fraction,
    pub(super) rarity: Option<Rarity>,
    pub(super) props: Option<&'s PropLayer<'s>>,
    pub(super) stream: Stream,
    pub(super) player: usize,
    pub(super) hit: Option<&'s PityDraw>,
    /// The number of stacks at which the enclosing `limit` is reached.
    pub(super) stop_at: usize,
    /// The index of the first stack inside the enclosing `unique_items`.
    pub(super) unique_from: Option<usize>,
    pub(super) skip_owned: bool,
    /// Inside an `each_player` of either kind.
    pub(super) each_player: bool,
    pub(super) copy_to_party: bool,
    pub(super) hidden: bool,
    pub(super) global: bool,
    /// Inside a prop's table, whose drops only become a list of ids.
    pub(super) in_prop: bool,
}

impl RuleScope<'_> {
    pub(super) fn new(stream: Stream) -> Self {
        Self {
            bound: &[],
            scale: Fraction::ONE,
            rarity: None,
            props: None,
            stream,
            player: 0,
            hit: None,
            stop_at: usize::MAX,
            unique_from: None,
            skip_owned: false,
            each_player: false,
            copy_to_party: false,
            hidden: false,
            global: false,
            in_prop: false,
        }
    }

    /// Whose stacks count as repeats: a player's, or with `None` those of a prop's table.
    pub(super) fn repeat_owner(&self) -> Option<usize> {
        (!self.in_prop).then_some(self.player)
    }

    /// Whether the choice can use its fixed weights here, because no entry can be removed from it.
    #[inline]
    pub(super) fn uses_fixed_weights(&self, choice: &Choice) -> bool {
        choice.fixed.is_some() && !choice.unique && !self.excludes_items()
    }

    #[inline]
    pub(super) fn excludes_items(&self) -> bool {
        self.unique_from.is_some() || self.skip_owned
    }
}

/// One rule's props, with the facts that were set at that rule.
pub(super) struct PropLayer<'s> {
    pub(super) rules: &'s [PropRule],
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) outer: Option<&'s PropLayer<'s>>,
}
