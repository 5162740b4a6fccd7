//! Which counts of owned items a table can tell apart.
//!
//! Under `skip_owned: 3`, a player with three whips has the same odds as one with thirty. So states
//! and caches count each item only up to its horizon.

use std::collections::{BTreeMap, BTreeSet};

use super::node::{self, Body, Node};
use crate::{ItemId, formula::Formula, model::owned::OwnedItems};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OwnedCounts {
    horizons: BTreeMap<ItemId, u64>,
    /// The horizon of every item, since custom code may drop any.
    of_any: u64,
    /// Whether a formula has `owned`.
    pub(crate) is_in_formula: bool,
}

impl OwnedCounts {
    /// `nodes` is every rule of a table.
    pub(crate) fn new(nodes: &[&Node]) -> Self {
        let mut counts = Self::default();
        if !nodes.iter().any(|node| node.analysis.uses.owned) {
            return counts;
        }
        let limit = |node: &&Node| node.extras().skip_owned;
        let limits: BTreeSet<_> = nodes.iter().filter_map(limit).collect();
        for &count in &limits {
            let skipping = nodes.iter().filter(|node| limit(node) == Some(count));
            let below = node::descendants(skipping.copied()).into_iter();
            for drop in below.filter_map(Node::item) {
                counts.raise(drop.item, count.get().into());
            }
        }
        let formulas = nodes.iter().flat_map(|node| node.all_formulas());
        for (item, horizon) in formulas.flat_map(Formula::owned_items) {
            counts.raise(item, horizon);
            counts.is_in_formula = true;
        }
        if nodes
            .iter()
            .any(|node| matches!(node.body, Body::Custom(_)))
        {
            counts.of_any = limits.last().map_or(1, |count| count.get().into());
        }
        counts
    }

    pub(crate) fn raise(&mut self, item: ItemId, horizon: u64) {
        let known = self.horizons.entry(item).or_default();
        *known = horizon.max(*known);
    }

    /// Every count from this one up has the same effects. It is 0 if no rule asks about the item.
    pub(crate) fn horizon(&self, item: ItemId) -> u64 {
        let own = self.horizons.get(&item).copied();
        own.unwrap_or(0).max(self.of_any)
    }

    /// Each item that a rule asks about, with its [horizon](Self::horizon).
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ItemId, u64)> {
        self.horizons
            .keys()
            .map(|item| (*item, self.horizon(*item)))
    }

    pub(crate) fn has_any(&self) -> bool {
        self.has_all() || !self.horizons.is_empty()
    }

    pub(crate) fn has_all(&self) -> bool {
        self.of_any > 0
    }

    /// The lowest counts with the same effects.
    pub(crate) fn reduce(&self, owned: &OwnedItems) -> OwnedItems {
        let capped = |item: ItemId| (item, owned.count(item).min(self.horizon(item)));
        if self.has_all() {
            OwnedItems::from_counts(owned.iter().map(capped))
        } else {
            OwnedItems::from_counts(self.horizons.keys().copied().map(capped))
        }
    }
}
