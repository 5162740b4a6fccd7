//! What passes down from a rule to those inside it.

use super::{PityDraw, dice::Stream, props::PropLayer};
use crate::{FactValue, Rarity, Symbol, fraction::Fraction};

/// What the rules around a rule have set.
#[derive(Clone, Copy)]
pub(super) struct Scope<'s> {
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) scale: Fraction,
    pub(super) rarity: Option<Rarity>,
    pub(super) props: Option<&'s PropLayer<'s>>,
    pub(super) stream: Stream,
    pub(super) player: usize,
    pub(super) hit: Option<&'s PityDraw>,
    /// The count of stacks at which the enclosing `limit` is reached.
    pub(super) stop_at: usize,
    /// The first stack below the enclosing `unique_items`.
    pub(super) unique_from: Option<usize>,
    pub(super) skip_owned: bool,
    pub(super) copies: bool,
    pub(super) hidden: bool,
    pub(super) global: bool,
    /// In a prop's table, whose drops are only names.
    pub(super) naming: bool,
}

impl Scope<'_> {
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
            copies: false,
            hidden: false,
            global: false,
            naming: false,
        }
    }

    /// Whose repeats count: a player's, or those among a prop's names.
    pub(super) fn bucket(&self) -> Option<usize> {
        (!self.naming).then_some(self.player)
    }
}
