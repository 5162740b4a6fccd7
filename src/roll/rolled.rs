//! What a roll gives.

use serde::{Deserialize, Serialize};

use super::{Props, Receipt};
use crate::{Encounter, ItemId, Limit, LootState, Rarity, Symbol};

/// The result of one kill.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rolled {
    /// The roll's number in its run, from 0.
    pub id: u64,
    /// What dropped, in the order of the rules. Stacks are not merged.
    pub stacks: Vec<Stack>,
    /// Every move of a pity counter, in order.
    pub draws: Vec<PityDraw>,
    /// The limit that a formula made the roll pass, if one did.
    pub cut_short: Option<Limit>,
    /// Whether a rule had pity, and neither its recipient nor the source had counters.
    pub lacked_pity: bool,
    /// A fact that was given a value of the wrong type, so that its default was used.
    pub mistyped_fact: Option<Symbol>,
    /// The explanation, if receipts are on.
    pub receipt: Option<Receipt>,
    pub(crate) work: u64,
}

impl Rolled {
    /// Empties it for the run's next roll, and keeps its buffers.
    #[inline(always)]
    pub(super) fn begin(&mut self, state: &mut LootState, with_receipt: bool) {
        (self.id, self.cut_short, self.lacked_pity) = (state.rolls, None, false);
        if with_receipt || self.receipt.is_some() {
            self.receipt = with_receipt.then(Receipt::default);
        }
        self.stacks.clear();
        self.draws.clear();
        state.rolls = state.rolls.wrapping_add(1);
    }
}

/// One stack of one item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stack {
    /// The item.
    pub item: ItemId,
    /// How many: at least 1.
    pub amount: u64,
    /// Its rarity, if the table gives one.
    pub rarity: Option<Rarity>,
    /// Who gets it, as an index into [`Encounter::players`].
    pub player: usize,
    /// Its props.
    pub props: Props,
    /// The hit that gave it, if a pity counter's did.
    pub pity: Option<PityDraw>,
    /// Whether a `hidden` rule dropped it.
    pub hidden: bool,
    /// Whether an overlay's global rule dropped it.
    pub global: bool,
}

impl Stack {
    /// A plain stack for the killer.
    #[inline]
    pub fn new(item: impl Into<ItemId>, amount: u64) -> Self {
        let props = Props::default();
        Self {
            item: item.into(),
            amount,
            rarity: None,
            player: 0,
            props,
            pity: None,
            hidden: false,
            global: false,
        }
    }
}

/// One draw of one pity counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "bevy", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
pub struct PityDraw {
    /// The counter.
    pub counter: Symbol,
    /// The number of this draw since the last hit, from 1.
    pub draw: u64,
    /// Whose draw it was, as an index into [`Encounter::players`].
    pub player: usize,
    /// Whether it hit.
    pub hit: bool,
    /// Whether the hit went to a featured entry.
    pub featured: bool,
}

impl Encounter {
    /// Adds what dropped to the [`owned`](crate::Actor::owned) items of each recipient who tracks them.
    pub fn collect(&mut self, stacks: &[Stack]) {
        for stack in stacks {
            if let Some(owned) = self
                .players
                .get_mut(stack.player)
                .and_then(|player| player.owned.as_mut())
            {
                owned.insert(stack.item);
            }
        }
    }
}
