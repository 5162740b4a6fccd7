//! Splits a `pick` into the entries whose weights are constant and those that vary, so that a roll
//! weighs only the second kind.

use smallvec::SmallVec;

use super::{
    choice::{Group, PickIndex},
    node::{Choice, Node},
    rule_analysis::SEARCH_COST,
};
use crate::{ItemId, chance::WeightSums, formula::DefaultFacts, support::collections::IndexMap};

impl Choice {
    /// The index of a `pick`.
    #[inline]
    pub(crate) fn index(&self, excludes_items: bool) -> &PickIndex {
        self.indices[usize::from(excludes_items)]
            .get_or_init(|| Box::new(PickIndex::new(self, excludes_items)))
    }

    #[inline]
    pub(crate) fn group(&self, entry: usize) -> Group {
        self.groups.get(entry).copied().unwrap_or(Group::MISS)
    }
}

impl PickIndex {
    fn new(choice: &Choice, excludes_items: bool) -> Self {
        let mut varying = Vec::new();
        let mut constant_work = 0;
        let mut weights = vec![0.0; choice.entries.len()];
        let mut entries_of: IndexMap<_, SmallVec<_>> = IndexMap::default();
        for (index, (entry, share)) in choice.entries.iter().zip(&choice.shares).enumerate() {
            let item = sure_item(entry);
            let is_searched = excludes_items || choice.group(index) != Group::MISS;
            if share.constant().is_none()
                || may_be_removed(entry)
                || (is_searched && item.is_none())
            {
                varying.push(index);
                continue;
            }
            weights[index] = share.value(&DefaultFacts);
            constant_work += 1 + choice.share_costs[index];
            if let Some(item) = item
                && excludes_items
                && weights[index] > 0.0
            {
                constant_work += SEARCH_COST + entry.formula_cost;
                entries_of.entry(item).or_default().push(index);
            }
        }
        let within = |group: usize| {
            let entries = weights.iter().zip(&choice.groups);
            let kept = entries.map(|(weight, own)| if own.0 == group { *weight } else { 0.0 });
            WeightSums::new(kept.collect())
        };
        let by_group = match choice.tiers.len() {
            0 => Box::default(),
            tiers => (0..=2 * tiers).map(within).collect(),
        };
        Self {
            varying: varying.into(),
            constant_work,
            by_group,
            all: WeightSums::new(weights.into()),
            entries_of,
        }
    }
}

/// Whether the entry's own keys can remove it from its choice, or read facts while it is weighed.
fn may_be_removed(entry: &Node) -> bool {
    let extras = entry.extras();
    let has_stock = entry.item().is_some_and(|drop| drop.stock.is_some());
    extras.is_conditional() || extras.skip_owned.is_some() || !extras.with.is_empty() || has_stock
}

/// The item of an entry that can always drop it, and drops nothing else in its place.
fn sure_item(entry: &Node) -> Option<ItemId> {
    let drop = entry.item()?;
    let is_sure = entry.chance.is_none()
        && entry.rolls.constant()?.max > 0
        && drop.amount.constant()?.max > 0
        && entry.extras().failure_chains().next().is_none();
    is_sure.then_some(drop.item)
}
