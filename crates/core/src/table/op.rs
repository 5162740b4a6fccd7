//! The program that a rule is lowered to on load: the operations that a roll runs for it.

use crate::{ItemId, Rarity, Symbol, format::spelling::Span};

/// One step of a rule. A program has each at most once, and runs them in this order. Each runs the
/// rest of the program inside itself, so it can also act after the body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    /// Adds the rule to the receipt.
    Record,
    EachPlayer,
    Hide,
    /// Goes back to the stream of the rules around it afterwards.
    KeepStream,
    Chains,
    With,
    /// A `with` that has a random function.
    RandomWith,
    /// `when` and `exclusive`.
    Condition,
    Stream,
    /// `limit`, `round`, `unique_items` and `skip_owned`.
    Restrict,
    Scale,
    /// `rarity` and `props`.
    Decorate,
    /// Keeps the stacks with their player.
    Personal,
    /// Fails if the stock is sold out, or a `pick` has no entry.
    Available,
    /// A `chance` that is a constant fraction.
    FixedChance,
    Chance,
    /// `update` and `exclusive`.
    Effects,

    // A program ends with one of these bodies. The last can run any body.
    /// One [`FixedDrop`], once.
    Drop,
    /// One [`FixedDrop`], with constant `rolls`.
    Drops,
    /// A `pick` among [`FixedDrop`]s, with fixed weights, constant `rolls` and at most one tier of pity.
    PickDrops,
    /// Any item, once.
    Item,
    /// `all` or `table`, once.
    Call,
    /// Any choice with fixed weights, once.
    Entry,
    Repeat,
}

/// A set of operations, with one bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Ops(u32);

impl Ops {
    pub(crate) fn with(self, op: Op, is_needed: bool) -> Self {
        Self(self.0 | u32::from(is_needed) << op as u32)
    }

    #[inline]
    pub(crate) fn has(self, op: Op) -> bool {
        self.0 & 1 << op as u32 != 0
    }

    /// The number of the first operation, and the others.
    #[inline(always)]
    pub(crate) fn split_first(self) -> (usize, Self) {
        let first = (self.0 | 1 << 31).trailing_zeros() as usize;
        (first, Self(self.0 & self.0.wrapping_sub(1)))
    }
}

/// What the rules around a rule ask of it. A shared table can run in any mode, so a rule has a
/// program for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mode(u8);

impl Mode {
    pub(crate) const PLAIN: Self = Self(0);
    /// Stacks are scaled, copied or given props.
    pub(crate) const DECORATED: Self = Self(1);
    /// `unique_items`, `skip_owned` or the game can leave items out.
    pub(crate) const EXCLUDING: Self = Self(2);
    /// The roll has a receipt.
    pub(crate) const TRACED: Self = Self(4);

    pub(crate) const ALL: [Self; 8] = {
        let (mut all, mut bits) = ([Self::PLAIN; 8], 0);
        while bits < 8 {
            all[bits] = Self(bits as u8);
            bits += 1;
        }
        all
    };

    /// Its index in [`ALL`](Self::ALL).
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0 % 8)
    }

    #[inline]
    pub(crate) const fn with(self, other: Self, is_needed: bool) -> Self {
        Self(if is_needed { self.0 | other.0 } else { self.0 })
    }

    #[inline]
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Default)]
pub(crate) struct Program {
    /// In the order of [`Mode::ALL`].
    pub(super) by_mode: [Ops; 8],
    /// For [`Op::FixedChance`]: it passes if a random number below the second is below the first.
    pub(crate) chance: [u64; 2],
    pub(crate) drops: Drops,
    /// The names of its props, sorted.
    pub(crate) prop_names: Box<[Symbol]>,
}

impl Program {
    #[inline(always)]
    pub(crate) fn ops(&self, mode: Mode) -> Ops {
        self.by_mode[mode.index()]
    }
}

#[derive(Default)]
pub(crate) enum Drops {
    #[default]
    None,
    One(FixedDrop),
    /// One for each entry of a choice.
    All(Box<[FixedDrop]>),
    /// The same, with `None` for an entry that does more than drop.
    Some(Box<[Option<FixedDrop>]>),
}

/// A stack that needs only a random amount. It is small, so that a large `pick` stays in the
/// processor's cache.
#[derive(Clone, Copy)]
pub(crate) struct FixedDrop {
    /// `None` drops nothing.
    pub(crate) item: Option<ItemId>,
    pub(crate) amount: Span,
    /// The rarity of its own rule. It overrides that of the rules around it.
    pub(crate) own_rarity: Option<Rarity>,
    /// The rarity in `items`, for when no rule gives one.
    pub(crate) listed_rarity: Option<Rarity>,
}
