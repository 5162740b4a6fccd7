//! What one rule leaves behind for the next, and what the rules around it have set.

use std::{collections::BTreeSet, num::NonZeroU32};

use crate::{
    ItemId, LootMemory, Pity, Rarity, Symbol,
    format::Rounding,
    model::{fraction::Fraction, owned::Gained},
    odds::math::budget::{Exactly, Intractable},
    support::collections::IndexSet,
    support::sorted_map::SortedMap,
    table::{definitions::Pool, fact_scope::Bindings},
};

/// A player's counters and history, as indices into [`States`].
///
/// The two are kept apart, since most rules read only one of them. Such a rule is evaluated once
/// for all values of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pity: u32,
    history: u32,
    /// One more than the amount that has dropped inside an `update` that reads it, or 0 outside.
    total: u32,
}

impl State {
    /// Fresh counters, nothing dropped, and the variables and decks as they are at the start.
    pub(crate) const EMPTY: Self = Self {
        pity: 0,
        history: 0,
        total: 0,
    };

    /// Like [`EMPTY`](Self::EMPTY), but the counters are unknown. The next draw has every result with
    /// a chance of 1, and leaves a state that tells the [`result`](Self::result).
    pub(crate) const BEFORE_DRAW: Self = Self {
        pity: 1 << 31,
        ..Self::EMPTY
    };

    pub(crate) fn has_unknown_counters(self) -> bool {
        self.pity >= Self::BEFORE_DRAW.pity
    }

    /// After a draw with unknown counters, its index in the evaluator's `results`.
    pub(crate) fn result(self) -> Option<usize> {
        let index = self.pity.checked_sub(Self::BEFORE_DRAW.pity + 1)?;
        Some(index as usize)
    }

    pub(crate) fn with_result(self, index: usize) -> Self {
        Self {
            pity: Self::BEFORE_DRAW.pity + 1 + index as u32,
            ..self
        }
    }

    /// The amount that has dropped since the innermost `update` that reads `amount` began.
    pub(crate) fn total(self) -> Option<u64> {
        self.total.checked_sub(1).map(u64::from)
    }

    pub(crate) fn with_total(self, total: Option<u64>) -> Exactly<Self> {
        let total = total.map_or(Ok(0), |total| u32::try_from(total + 1));
        Ok(Self {
            total: total.map_err(|_| Intractable)?,
            ..self
        })
    }

    pub(crate) fn with_pity_of(self, other: Self) -> Self {
        Self {
            pity: other.pity,
            ..self
        }
    }

    pub(crate) fn without_pity(self) -> Self {
        self.with_pity_of(Self::EMPTY)
    }
}

/// What has dropped so far, as far as a later rule may ask.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct History {
    /// The dropped items that a rule may ask about, each up to its horizon.
    pub(crate) gained: Gained,
    /// `gained` as it was when this kill began, if a formula has `owned`.
    pub(crate) gained_before: Gained,
    /// If stock drains: what each pool held when this kill began.
    pub(crate) stock: SortedMap<Symbol, u64>,
    /// Set while the roll is an offer.
    pub(crate) offer: Option<Offer>,
    /// The amount taken from each stock pool in this kill.
    pub(crate) taken: SortedMap<Symbol, u64>,
    /// The items dropped below the enclosing `unique_items`.
    pub(crate) unique: BTreeSet<ItemId>,
    /// The stacks that the enclosing `limit` still allows.
    pub(crate) room: Option<u64>,
    /// The killer's and the world's variables and decks.
    pub(crate) memory: LootMemory,
    /// The `exclusive` groups that have dropped in this kill.
    pub(crate) groups: BTreeSet<Symbol>,
    /// Each running `at_least` that is not met yet, by its address.
    pub(crate) guarantees: SortedMap<usize, OpenGuarantee>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Offer {
    /// The stack that the player would take so far: its rank in their list, its item and its amount.
    pub(crate) best: Option<(usize, ItemId, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct OpenGuarantee {
    pub(crate) missing: u64,
    pub(crate) rolls_left: u64,
}

impl History {
    /// Counts one roll toward a guarantee.
    pub(crate) fn count_roll(&mut self, guarantee: usize, is_target: bool) {
        if let Some(open) = self.guarantees.get_mut(&guarantee) {
            open.missing -= u64::from(is_target);
            open.rolls_left -= 1;
            if open.missing == 0 || open.rolls_left == 0 {
                self.guarantees.remove(&guarantee);
            }
        }
    }

    pub(crate) fn stock_left(&self, pool: &Pool) -> u64 {
        let before = self.stock.get(&pool.name).copied();
        before.unwrap_or(pool.schedule.full()) - self.taken.get(&pool.name).copied().unwrap_or(0)
    }
}

/// Every distinct value of the counters and of the history.
pub(crate) struct States {
    pities: IndexSet<Pity>,
    histories: IndexSet<History>,
}

impl States {
    pub(crate) fn new(memory: &LootMemory) -> Self {
        let start = History {
            memory: memory.clone(),
            ..History::default()
        };
        Self {
            pities: IndexSet::from_iter([Pity::default()]),
            histories: IndexSet::from_iter([start]),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.pities.len().max(self.histories.len())
    }

    pub(crate) fn pity(&self, state: State) -> &Pity {
        &self.pities[state.pity as usize]
    }

    pub(crate) fn history(&self, state: State) -> &History {
        &self.histories[state.history as usize]
    }

    pub(crate) fn with_pity(&mut self, state: State, pity: Pity) -> State {
        State {
            pity: self.pities.insert_full(pity).0 as u32,
            ..state
        }
    }

    pub(crate) fn with_history(&mut self, state: State, history: History) -> State {
        State {
            history: self.histories.insert_full(history).0 as u32,
            ..state
        }
    }
}

/// What the rules around a rule have set.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Context {
    pub(crate) bound: Bindings,
    pub(crate) scale: Fraction,
    pub(crate) round: Rounding,
    pub(crate) rarity: Option<Rarity>,
    pub(crate) unique_items: bool,
    /// Whether the nearest rule with keys of its own is the outermost with `unique_items`.
    pub(crate) starts_unique: bool,
    pub(crate) skip_owned: Option<NonZeroU32>,
    /// What drops here happens, but is left out of the figures.
    pub(crate) is_muted: bool,
    /// A `first`, a chain or an `update` depends on whether anything drops here, for any player.
    pub(crate) is_observed: bool,
    /// The props that can affect the question's targets, innermost first.
    pub(crate) props: Vec<PropInScope>,
}

/// The rule that decides one prop of a stack.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PropInScope {
    pub(crate) name: Symbol,
    /// The address of its `PropRule`.
    pub(crate) address: usize,
    /// The facts that `with` has set where it is written.
    pub(crate) bound: Bindings,
}

impl Context {
    pub(crate) fn root(is_muted: bool) -> Self {
        Self {
            bound: Bindings::new(),
            scale: Fraction::ONE,
            round: Rounding::Down,
            rarity: None,
            unique_items: false,
            starts_unique: false,
            skip_owned: None,
            is_muted,
            is_observed: false,
            props: Vec::new(),
        }
    }
}
