//! What a plan does with the items that a player has: facts, costs, choices and trades.

use std::cell::Cell;

use super::{
    model::{Plan, Trade},
    source::FarmSource,
};
use crate::{
    ItemId,
    formula::Formula,
    model::owned::OwnedItems,
    table::fact_scope::{Bindings, FactScope},
};

/// How an amount of an item came or went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    Gained,
    Spent,
    Bought,
}

impl Trade {
    /// How many of an item one trade gives.
    pub(crate) fn gets(&self, item: ItemId) -> u64 {
        let found = self.get.iter().find(|(own, _)| *own == item);
        found.map_or(0, |(_, amount)| *amount)
    }

    fn times(&self, owned: &OwnedItems) -> u64 {
        let mut times = None;
        for &(item, amount) in &self.give {
            let Some(spare) = owned.count(item).checked_sub(amount) else {
                return 0;
            };
            if let Some(more) = spare.checked_div(amount.saturating_sub(self.gets(item))) {
                times = Some(times.unwrap_or(u64::MAX).min(more + 1));
            }
        }
        times.unwrap_or(0)
    }
}

impl FarmSource {
    /// The place of an offered item in the player's list. Of equal ranks, the first stack is taken.
    pub(crate) fn rank(take: &[ItemId], item: ItemId) -> usize {
        let listed = take.iter().position(|own| *own == item);
        listed.unwrap_or(take.len())
    }
}

impl Plan {
    /// Pays for a kill. Returns false, and changes nothing, if the player cannot.
    pub(crate) fn pay(
        &self,
        source: &FarmSource,
        owned: &mut OwnedItems,
        mut record: impl FnMut(Entry, ItemId, u64),
    ) -> bool {
        if self.lacks(source, owned).is_some() {
            return false;
        }
        for &(item, amount) in &source.cost {
            let lacking = amount - owned.subtract(item, amount);
            if lacking > 0 {
                record(Entry::Bought, item, lacking);
            }
            record(Entry::Spent, item, amount);
        }
        true
    }

    /// A cost of a source that the player can neither pay nor buy.
    pub(crate) fn lacks(&self, source: &FarmSource, owned: &OwnedItems) -> Option<(ItemId, u64)> {
        let mut costs = source.cost.iter().copied();
        costs.find(|(item, amount)| owned.count(*item) < *amount && !self.buy.contains(item))
    }

    /// Makes each trade as often as it can be made, in order.
    pub(crate) fn trade(&self, owned: &mut OwnedItems, mut record: impl FnMut(Entry, ItemId, u64)) {
        for trade in &self.trades {
            let times = trade.times(owned);
            if times == 0 {
                continue;
            }
            for &(item, amount) in &trade.get {
                owned.add(item, amount.saturating_mul(times));
                record(Entry::Gained, item, amount.saturating_mul(times));
            }
            for &(item, amount) in &trade.give {
                owned.subtract(item, amount.saturating_mul(times));
                record(Entry::Spent, item, amount.saturating_mul(times));
            }
        }
    }

    /// The values of the plan's formulas of facts, for a player who owns this at this time.
    pub(crate) fn facts_at(&self, owned: &OwnedItems, clock: f64) -> Bindings {
        let mut values = Bindings::new();
        for (name, formula) in &self.facts {
            let value = self.read(&values, owned, clock, |facts| formula.value(facts));
            values.push((*name, value.finite()));
        }
        values
    }

    pub(super) fn holds(&self, until: Option<&Formula>, owned: &OwnedItems, clock: f64) -> bool {
        until.is_some_and(|until| {
            let values = self.facts_at(owned, clock);
            self.read(&values, owned, clock, |facts| until.holds(facts))
        })
    }

    fn read<T>(
        &self,
        values: &Bindings,
        owned: &OwnedItems,
        clock: f64,
        read: impl FnOnce(&FactScope<'_>) -> T,
    ) -> T {
        let mistyped = Cell::new(None);
        read(&FactScope {
            owned: Some(owned),
            clock,
            ..self.encounter.facts(0, 0, values, &mistyped)
        })
    }
}
