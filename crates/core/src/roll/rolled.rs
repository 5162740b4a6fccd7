//! The result of a roll.

use super::receipt::Receipt;
use crate::{
    Limit, LootState, Symbol,
    model::stack::{PityDraw, Stack},
};

/// The result of one kill.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rolled {
    /// The roll's number in its run, from 0.
    pub id: u64,
    /// What dropped, in the order of the rules. Stacks are not merged.
    pub stacks: Vec<Stack>,
    /// Every draw of a pity counter, in order.
    pub draws: Vec<PityDraw>,
    /// The limit that the roll exceeded because of a formula, if any.
    #[doc(alias = "truncated")]
    pub cut_short: Option<Limit>,
    /// Whether a rule had pity, and neither its recipient nor the source had counters.
    pub lacked_pity: bool,
    /// A fact that was given a value of the wrong type, so that its default was used.
    pub mistyped_fact: Option<Symbol>,
    /// The explanation, if receipts are on.
    pub receipt: Option<Receipt>,
    /// The work that the roll took, in the units of the limit on work.
    pub(crate) work: u64,
    /// The indices of the stacks that a rule or the game meant for one player, in order.
    pub(super) personal: Vec<usize>,
}

impl Rolled {
    /// Clears it for the next roll of the run, and keeps its buffers.
    #[inline(always)]
    pub(super) fn begin(&mut self, state: &mut LootState, with_receipt: bool) {
        self.id = state.rolls;
        self.cut_short = None;
        self.lacked_pity = false;
        if with_receipt || self.receipt.is_some() {
            self.receipt = with_receipt.then(Receipt::default);
        }
        self.stacks.clear();
        self.draws.clear();
        self.personal.clear();
        state.rolls = state.rolls.wrapping_add(1);
    }
}
