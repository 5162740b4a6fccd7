//! What one rule leaves behind for the next, and what the rules around it have set.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    ItemId, LootMemory, Pity, Rarity, Symbol,
    collections::IndexSet,
    format::Rounding,
    fraction::Fraction,
    table::{definitions::Pool, fact_scope::Bindings},
};

/// A player's counters and history, as indices into [`States`].
///
/// The two are kept apart, since most rules read only one of them. Such a rule is evaluated once
/// for all values of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    pity: u32,
    history: u32,
}

impl State {
    /// Fresh counters, nothing dropped, and the variables and decks as they are at the start.
    pub(super) const EMPTY: Self = Self {
        pity: 0,
        history: 0,
    };

    pub(super) fn with_pity_of(self, other: Self) -> Self {
        Self {
            pity: other.pity,
            ..self
        }
    }

    pub(super) fn without_pity(self) -> Self {
        self.with_pity_of(Self::EMPTY)
    }
}

/// What has dropped so far, as far as a later rule may ask.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct History {
    /// The dropped items that a `skip_owned` may ask about.
    pub(super) gained: BTreeSet<ItemId>,
    /// The amount taken from each stock pool.
    pub(super) taken: BTreeMap<Symbol, u64>,
    /// The items dropped below the enclosing `unique_items`.
    pub(super) unique: BTreeSet<ItemId>,
    /// The stacks that the enclosing `limit` still allows.
    pub(super) room: Option<u64>,
    /// The killer's and the world's variables and decks.
    pub(super) memory: LootMemory,
    /// The `exclusive` groups that have dropped in this kill.
    pub(super) groups: BTreeSet<Symbol>,
    /// Each running `at_least` that is not met yet, by its address.
    pub(super) guarantees: BTreeMap<usize, OpenGuarantee>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct OpenGuarantee {
    pub(super) missing: u64,
    pub(super) rolls_left: u64,
}

impl History {
    /// Counts one roll toward a guarantee.
    pub(super) fn count_roll(&mut self, guarantee: usize, is_target: bool) {
        if let Some(open) = self.guarantees.get_mut(&guarantee) {
            open.missing -= u64::from(is_target);
            open.rolls_left -= 1;
            if open.missing == 0 || open.rolls_left == 0 {
                self.guarantees.remove(&guarantee);
            }
        }
    }

    pub(super) fn stock_left(&self, pool: &Pool) -> u64 {
        pool.schedule.full() - self.taken.get(&pool.name).copied().unwrap_or(0)
    }
}

/// Every distinct value of the counters and of the history.
pub(super) struct States {
    pities: IndexSet<Pity>,
    histories: IndexSet<History>,
}

impl States {
    pub(super) fn new(memory: &LootMemory) -> Self {
        let start = History {
            memory: memory.clone(),
            ..History::default()
        };
        Self {
            pities: IndexSet::from_iter([Pity::default()]),
            histories: IndexSet::from_iter([start]),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.pities.len().max(self.histories.len())
    }

    pub(super) fn pity(&self, state: State) -> &Pity {
        &self.pities[state.pity as usize]
    }

    pub(super) fn history(&self, state: State) -> &History {
        &self.histories[state.history as usize]
    }

    pub(super) fn with_pity(&mut self, state: State, pity: Pity) -> State {
        State {
            pity: self.pities.insert_full(pity).0 as u32,
            ..state
        }
    }

    pub(super) fn with_history(&mut self, state: State, history: History) -> State {
        State {
            history: self.histories.insert_full(history).0 as u32,
            ..state
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ContextId(pub(super) u32);

/// What the rules around a rule have set.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Context {
    pub(super) bound: Bindings,
    pub(super) scale: Fraction,
    pub(super) round: Rounding,
    pub(super) rarity: Option<Rarity>,
    pub(super) unique_items: bool,
    pub(super) skip_owned: bool,
    /// What drops here happens, but is left out of the figures.
    pub(super) is_muted: bool,
    /// A `first`, a chain or an `update` depends on whether anything drops here, for any player.
    pub(super) is_observed: bool,
    /// The props that can affect the question's targets, innermost first.
    pub(super) props: Vec<PropInScope>,
}

/// The rule that decides one prop of a stack.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PropInScope {
    pub(super) name: Symbol,
    /// The address of its `PropRule`.
    pub(super) address: usize,
    /// The facts that `with` has set where it is written.
    pub(super) bound: Bindings,
}

impl Context {
    pub(super) fn root(is_muted: bool) -> Self {
        Self {
            bound: Bindings::new(),
            scale: Fraction::ONE,
            round: Rounding::Down,
            rarity: None,
            unique_items: false,
            skip_owned: false,
            is_muted,
            is_observed: false,
            props: Vec::new(),
        }
    }
}
