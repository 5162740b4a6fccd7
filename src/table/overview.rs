//! What tools ask of a table, besides its odds.

use super::{
    Table,
    choice::Group,
    node::{self, Body},
};
use crate::{
    ItemId, Symbol,
    format::{StockDefinition, TableFile},
};

/// What one kill of a table can pass on to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Carried {
    /// It draws a pity counter.
    pub pity: bool,
    /// It takes from a stock pool.
    pub stock: bool,
    /// It reads `kills` or `first_kill`.
    pub kills: bool,
    /// It has `skip_owned`.
    pub owned: bool,
}

impl Table {
    /// The ways in which earlier kills can change a later one.
    #[doc(hidden)]
    pub fn carried(&self) -> Carried {
        let (uses, horizon) = (self.0.analysis.uses, self.0.analysis.kills_horizon);
        Carried {
            pity: uses.pity,
            stock: uses.stock,
            kills: horizon > 0,
            owned: uses.skip_owned,
        }
    }

    /// A pool that the table defines or includes, with its defaults filled in.
    #[doc(hidden)]
    pub fn pool_definition(&self, name: impl Into<Symbol>) -> Option<StockDefinition> {
        let pool = self.pool(name.into())?;
        let schedule = pool.schedule;
        Some(StockDefinition {
            total: schedule.total,
            start: Some(schedule.start),
            slices: schedule.slicing.map(|slicing| slicing.slices),
            slice_seconds: schedule.slicing.map(|slicing| slicing.seconds),
            repeat_seconds: schedule.repeat_seconds,
            carry_over: Some(schedule.carry_over),
            redraw: Some(pool.redraw),
            note: None,
        })
    }

    /// The items that its rules take from a pool.
    #[doc(hidden)]
    pub fn pool_items(&self, name: impl Into<Symbol>) -> Vec<ItemId> {
        let name = name.into();
        self.gather(|node| {
            node.item()
                .filter(|drop| drop.stock.as_ref().is_some_and(|pool| pool.name == name))
                .map(|drop| drop.item)
        })
    }

    /// The items that a featured hit of a counter can drop.
    pub fn featured_items(&self, counter: impl Into<Symbol>) -> Vec<ItemId> {
        let counter = counter.into();
        self.gather(|node| {
            let Body::Choice(choice) = &node.body else {
                return Vec::new();
            };
            let rank = choice
                .tiers
                .iter()
                .position(|tier| tier.counter.rules.name == counter);
            let featured = rank.map(|rank| Group::target(rank, true));
            let entries = choice
                .entries
                .iter()
                .zip(&choice.groups)
                .filter(|(_, group)| Some(**group) == featured);
            let below = node::descendants(entries.map(|(entry, _)| entry));
            below
                .into_iter()
                .filter_map(|node| Some(node.item()?.item))
                .collect()
        })
    }

    /// The custom rules that it names, and that have no code here.
    pub fn missing_rules(&self) -> Vec<Symbol> {
        self.gather(|node| match &node.body {
            Body::Custom(custom) if custom.code.is_none() => Some(custom.name),
            _ => None,
        })
    }

    /// Whether both were compiled from files that say the same, wherever those files are.
    #[doc(hidden)]
    pub fn is_written_like(&self, other: &Self) -> bool {
        self.sources()
            .iter()
            .map(TableFile::document)
            .eq(other.sources().iter().map(TableFile::document))
    }
}
