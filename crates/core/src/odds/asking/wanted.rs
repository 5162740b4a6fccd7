//! The stacks that one question counts.

use std::sync::Arc;

use super::{alike::AlikeItems, filter::StackFilter};
use crate::{
    ItemId, Rarity, Symbol,
    support::collections::{HashMap, HashSet},
};

/// An amount of some stacks that a player needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Need {
    /// The stacks that count.
    pub filter: StackFilter,
    /// The sum of their amounts that must drop.
    pub amount: u64,
}

impl Need {
    /// Creates a need for `amount` of an item, or of the stacks that a filter selects.
    pub fn new(filter: impl Into<StackFilter>, amount: u64) -> Self {
        Self {
            filter: filter.into(),
            amount,
        }
    }
}

/// A target is known by its index in `targets`.
pub(crate) struct Wanted {
    pub(crate) targets: Vec<Need>,
    /// Each target's amount. More of it makes no difference.
    pub(crate) caps: Arc<[u64]>,
    /// Whether amounts are followed jointly. If not, there is one target, and it has a row of sums.
    pub(crate) is_joint: bool,
    /// Whether it makes no difference which of some alike items is which.
    pub(crate) is_symmetric: bool,
    /// The props that a target tests, and those that their formulas read.
    pub(crate) props: HashSet<Symbol>,
    /// The targets that name each item.
    by_item: HashMap<ItemId, Vec<usize>>,
    for_any_item: Vec<usize>,
}

impl Wanted {
    pub(crate) fn joint(targets: Vec<Need>) -> Self {
        let mut by_item: HashMap<ItemId, Vec<usize>> = HashMap::default();
        let mut for_any_item = Vec::new();
        let mut props = HashSet::default();
        for (index, Need { filter, .. }) in targets.iter().enumerate() {
            if filter.items.is_empty() {
                for_any_item.push(index);
            }
            for item in filter.items.iter().collect::<HashSet<_>>() {
                by_item.entry(*item).or_default().push(index);
            }
            props.extend(filter.tests.iter().map(|test| test.prop));
        }
        Self {
            caps: targets.iter().map(|target| target.amount).collect(),
            targets,
            is_joint: true,
            is_symmetric: true,
            props,
            by_item,
            for_any_item,
        }
    }

    /// For the stacks in a prop. Tests can ask for one and against another, so each stays apart.
    pub(crate) fn each_of(filters: impl IntoIterator<Item = StackFilter>) -> Self {
        Self {
            is_symmetric: false,
            ..Self::joint(filters.into_iter().map(|own| Need::new(own, 1)).collect())
        }
    }

    pub(crate) fn matching(filter: &StackFilter) -> Self {
        Self {
            is_joint: false,
            ..Self::joint(vec![Need::new(filter.clone(), 1)])
        }
    }

    /// The targets that name `item`.
    pub(crate) fn naming(&self, item: ItemId) -> &[usize] {
        self.by_item.get(&item).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_joint_target(&self, item: ItemId) -> bool {
        self.is_joint && !self.naming(item).is_empty()
    }

    /// The targets that such a stack counts for, if its props are right.
    pub(crate) fn covering(
        &self,
        item: ItemId,
        rarity: Option<Rarity>,
    ) -> impl Iterator<Item = usize> {
        let candidates = self.naming(item).iter().chain(&self.for_any_item).copied();
        candidates.filter(move |target| self.targets[*target].filter.covers(item, rarity))
    }

    pub(crate) fn covers(&self, item: ItemId, rarity: Option<Rarity>) -> bool {
        self.covering(item, rarity).next().is_some()
    }

    /// The items that a target names, and that are only counted because others are like them.
    pub(crate) fn counted_items(&self, alike: &AlikeItems) -> impl Iterator<Item = ItemId> {
        let items = self.by_item.keys().copied();
        items.filter(|item| self.is_joint && alike.is_in_class(*item))
    }

    /// The amount that is needed of `item`, if one target asks for it and for nothing else.
    pub(crate) fn plain_amount(&self, item: ItemId) -> Option<u64> {
        let [target] = self.naming(item) else {
            return None;
        };
        let Need { filter, amount } = &self.targets[*target];
        filter.only_item().map(|_| *amount)
    }
}
