//! Tells rules what has dropped, while their odds are evaluated.

use std::cell::RefCell;

use super::state::History;
use crate::{
    Encounter, ItemId, Symbol,
    odds::asking::slice::Slice,
    table::{definitions::Pool, eval_context::Availability},
};

pub(crate) struct HistorySupply<'a> {
    history: &'a History,
    encounter: &'a Encounter,
    slice: Option<&'a Slice>,
    /// Whether an item outside the slice counts as dropped.
    pub(crate) assumes_dropped: bool,
    pub(crate) sold_out: &'a [Symbol],
    /// The items outside the slice that a rule has asked about.
    pub(crate) unknown: RefCell<Vec<ItemId>>,
    /// The same for pools.
    pub(crate) pools: RefCell<Vec<Symbol>>,
}

impl<'a> HistorySupply<'a> {
    pub(crate) fn new(
        history: &'a History,
        encounter: &'a Encounter,
        slice: Option<&'a Slice>,
    ) -> Self {
        Self {
            history,
            encounter,
            slice,
            assumes_dropped: false,
            sold_out: &[],
            unknown: RefCell::default(),
            pools: RefCell::default(),
        }
    }

    fn is_assumed_dropped(&self, item: ItemId) -> bool {
        if self.slice.is_none_or(|slice| slice.has_item(item)) {
            return false;
        }
        self.unknown.borrow_mut().push(item);
        self.assumes_dropped
    }
}

impl Availability for HistorySupply<'_> {
    fn is_repeat(&self, item: ItemId) -> bool {
        self.history.unique.contains(&item) || self.is_assumed_dropped(item)
    }

    fn owned(&self, item: ItemId) -> u64 {
        if self.is_assumed_dropped(item) {
            return u64::MAX;
        }
        let before = self.encounter.owned(0, item);
        before.saturating_add(self.history.gained.count(item))
    }

    fn has_group_dropped(&self, group: Symbol) -> bool {
        self.history.groups.contains(&group)
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        if self.sold_out.contains(&pool.name) {
            return 0;
        }
        if self.slice.is_some_and(|slice| !slice.has_pool(pool.name)) {
            self.pools.borrow_mut().push(pool.name);
        }
        self.history.stock_left(pool)
    }
}
