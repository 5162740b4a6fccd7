//! A stack of items that dropped.

use serde::{Deserialize, Serialize};

use super::props::Props;
use crate::{ItemId, Rarity, Symbol};

/// One stack of one item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::stack",
    reflect(Clone, Debug, PartialEq)
)]
#[non_exhaustive]
pub struct Stack {
    /// The item.
    pub item: ItemId,
    /// How many: at least 1.
    pub amount: u64,
    /// Its rarity, if the table gives one.
    pub rarity: Option<Rarity>,
    /// Who gets it: an index into [`Encounter::players`](crate::Encounter::players), or
    /// [`UNCLAIMED`](Self::UNCLAIMED).
    pub player: usize,
    /// Its props.
    pub props: Props,
    /// The pity hit that caused it, if any.
    pub pity: Option<PityDraw>,
    /// Whether a `hidden` rule dropped it.
    pub hidden: bool,
    /// Whether an overlay's global rule dropped it.
    pub global: bool,
}

impl Stack {
    /// The [`player`](Self::player) of a stack that nobody has claimed. It is the same on 32-bit
    /// and 64-bit platforms.
    pub const UNCLAIMED: usize = u32::MAX as usize;

    /// Whether it was left for anyone to claim. See [`Roller::assign`](crate::Roller::assign).
    pub fn is_unclaimed(&self) -> bool {
        self.player == Self::UNCLAIMED
    }

    /// A plain stack for the killer.
    #[inline]
    pub fn new(item: impl Into<ItemId>, amount: u64) -> Self {
        Self {
            item: item.into(),
            amount,
            rarity: None,
            player: 0,
            props: Props::default(),
            pity: None,
            hidden: false,
            global: false,
        }
    }
}

/// One draw of one pity counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
// Scenes store the type path, so it must not follow this file.
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::roll::rolled"
)]
#[non_exhaustive]
pub struct PityDraw {
    /// The counter.
    pub counter: Symbol,
    /// The number of this draw since the last hit, from 1.
    pub draw: u64,
    /// Whose draw it was, as an index into [`Encounter::players`](crate::Encounter::players).
    pub player: usize,
    /// Whether it hit.
    pub hit: bool,
    /// Whether the hit went to a featured entry.
    pub featured: bool,
}
