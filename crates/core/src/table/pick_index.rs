//! Splits a choice into the entries whose weights are constant and those that vary, so that a roll
//! weighs only the second kind.

use smallvec::SmallVec;

use super::{
    choice::{ChoiceKind, FixedWeights, Group, PickIndex},
    node::{Choice, Node},
    op::Mode,
    rule_analysis::SEARCH_COST,
};
use crate::{ItemId, chance::WeightSums, formula::DefaultFacts, support::collections::IndexMap};

impl Choice {
    /// Its weights, if all its rolls have the same in this mode.
    #[inline]
    pub(crate) fn fixed_weights(&self, mode: Mode) -> Option<&FixedWeights> {
        let can_lose_entries = self.unique || mode.has(Mode::EXCLUDING);
        self.fixed.as_ref().filter(|_| !can_lose_entries)
    }

    #[inline]
    pub(crate) fn index(&self, excludes_items: bool) -> &PickIndex {
        self.indices[usize::from(excludes_items)]
            .get_or_init(|| Box::new(PickIndex::new(self, excludes_items)))
    }

    #[inline]
    pub(crate) fn group(&self, entry: usize) -> Group {
        self.groups.get(entry).copied().unwrap_or(Group::MISS)
    }

    /// Whether an entry is a target of `at_least`.
    #[inline]
    pub(crate) fn is_target(&self, entry: usize) -> bool {
        self.guarantee
            .as_ref()
            .is_some_and(|own| own.is_target[entry])
    }
}

impl PickIndex {
    fn new(choice: &Choice, excludes_items: bool) -> Self {
        let mut varying = Vec::new();
        let mut constant_work = 0;
        let mut first_entry = None;
        let may_run_out = choice.deck.as_ref().is_some_and(|rule| !rule.deck.refill);
        let mut weights = vec![0.0; choice.entries.len()];
        let mut entries_of: IndexMap<_, SmallVec<_>> = IndexMap::default();
        for (index, (entry, share)) in choice.entries.iter().zip(&choice.shares).enumerate() {
            let item = sure_item(entry);
            let is_searched =
                excludes_items || choice.group(index) != Group::MISS || choice.is_target(index);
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
            if index == 0 && weights[0] > 0.0 && !may_run_out {
                first_entry = Some((item.filter(|_| excludes_items), constant_work));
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
            first_entry,
            has_only_weights: choice.kind == ChoiceKind::Pick
                && choice.tiers.is_empty()
                && choice.deck.is_none()
                && choice.guarantee.is_none(),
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
