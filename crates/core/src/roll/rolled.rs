//! The result of a roll.

use std::{num::NonZeroUsize, ops::Range};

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
    /// The stacks that a rule or the game meant for one player, in order.
    pub(super) personal: Vec<Range<usize>>,
}

impl Rolled {
    /// Clears it for the next roll of the run, and keeps its buffers.
    #[inline(always)]
    pub(super) fn begin(&mut self, state: &mut LootState, with_receipt: bool) {
        self.id = state.rolls;
        self.cut_short = None;
        self.lacked_pity = false;
        if with_receipt || self.receipt.is_some() {
            self.reset_receipt(with_receipt);
        }
        self.stacks.clear();
        self.draws.clear();
        self.personal.clear();
        state.rolls = state.rolls.wrapping_add(1);
    }

    #[cold]
    fn reset_receipt(&mut self, with_receipt: bool) {
        self.receipt = with_receipt.then(Receipt::default);
    }

    /// Makes room for this many stacks in all.
    #[inline(always)]
    pub(super) fn make_room(&mut self, stacks: usize) {
        if stacks > self.stacks.capacity() {
            std::hint::cold_path();
            self.stacks.reserve(stacks - self.stacks.len());
        }
    }

    /// Marks the stacks from `first` on as meant for their players.
    pub(super) fn keep_personal(&mut self, first: usize) {
        if first < self.stacks.len() {
            while self.personal.pop_if(|inner| inner.start >= first).is_some() {}
            self.personal.push(first..self.stacks.len());
        }
    }

    /// Credits the stacks from `first` on to the draw with the number `hit`, unless a hit further
    /// inside caused them.
    #[inline]
    pub(super) fn credit_hit(&mut self, hit: Option<NonZeroUsize>, first: usize) {
        if let Some(hit) = hit {
            std::hint::cold_path();
            for stack in &mut self.stacks[first..] {
                stack.pity.get_or_insert(self.draws[hit.get() - 1]);
            }
        }
    }
}
