//! What one rule can leave behind for the next, and what the rules around it have set.

use std::collections::{BTreeMap, BTreeSet};

use super::Evaluator;
use crate::{
    Encounter, ItemId, Pity, Rarity, Symbol,
    fraction::Fraction,
    table::{definitions::Pool, eval_context::Availability, fact_scope::Bindings},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::odds) struct StateId(u32);

impl StateId {
    /// Stands for any state, in rules that do not depend on one.
    pub(in crate::odds) const BLANK: Self = Self(0);
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(in crate::odds) struct State {
    pub(in crate::odds) pity: Pity,
    pub(in crate::odds) kills: u64,
    /// The watched items that have dropped.
    pub(in crate::odds) gained: BTreeSet<ItemId>,
    pub(in crate::odds) taken: BTreeMap<Symbol, u64>,
    /// The items dropped below the enclosing `unique_items`.
    pub(in crate::odds) unique: BTreeSet<ItemId>,
    /// The stacks that the enclosing `limit` still allows.
    pub(in crate::odds) room: Option<u64>,
    /// Keeps the blank state apart from a real one in which nothing has happened yet.
    pub(in crate::odds) is_blank: bool,
}

impl State {
    pub(super) fn blank(kills: u64) -> Self {
        Self {
            kills,
            is_blank: true,
            ..Self::default()
        }
    }

    pub(super) fn stock_left(&self, pool: &Pool) -> u64 {
        pool.schedule.full() - self.taken.get(&pool.name).copied().unwrap_or(0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::odds) struct ContextId(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::odds) struct Context {
    pub(super) bound: Bindings,
    pub(super) scale: Fraction,
    pub(super) rarity: Option<Rarity>,
    pub(super) unique_items: bool,
    pub(super) skip_owned: bool,
    /// What drops here happens, but is left out of the figures.
    pub(super) is_muted: bool,
    /// A `first` or a chain depends on whether anything drops here, for any player.
    pub(super) is_observed: bool,
}

impl Context {
    pub(in crate::odds) fn root(is_muted: bool) -> Self {
        let bound = Bindings::new();
        Self {
            bound,
            scale: Fraction::ONE,
            rarity: None,
            unique_items: false,
            skip_owned: false,
            is_muted,
            is_observed: false,
        }
    }
}

impl Evaluator<'_> {
    pub(in crate::odds) fn state(&self, id: StateId) -> &State {
        &self.states[id.0 as usize]
    }

    pub(in crate::odds) fn intern(&mut self, state: State) -> StateId {
        // Large sets cost more to copy than a tally's row does.
        self.work += 4 * (state.gained.len() + state.unique.len()) as u64;
        StateId(self.states.insert_full(state).0 as u32)
    }

    pub(super) fn context(&self, id: ContextId) -> &Context {
        &self.contexts[id.0 as usize]
    }

    pub(in crate::odds) fn intern_context(&mut self, context: Context) -> ContextId {
        ContextId(self.contexts.insert_full(context).0 as u32)
    }
}

pub(super) struct Supplied<'a> {
    pub(super) state: &'a State,
    pub(super) encounter: &'a Encounter,
}

impl Availability for Supplied<'_> {
    fn is_repeat(&self, item: ItemId) -> bool {
        self.state.unique.contains(&item)
    }

    fn is_owned(&self, item: ItemId) -> bool {
        self.state.gained.contains(&item) || self.encounter.owns(0, item)
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        self.state.stock_left(pool)
    }
}
