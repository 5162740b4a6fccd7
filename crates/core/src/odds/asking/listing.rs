//! What some rules may drop, whatever their conditions.

use std::{cell::RefCell, ptr, sync::Arc};

use super::{filter::StackFilter, keys::Key};
use crate::{
    ItemId, Rarity, Symbol, Table,
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        recursion::ensure_stack,
    },
    table::{
        node,
        node::{Body, Node, RuleAddress},
    },
};

/// The items, rarities and counters that some rules name, in file order.
#[derive(Clone, Default)]
pub(crate) struct Listing {
    /// Each item, with the rarities that it can have.
    pub(crate) items: IndexMap<ItemId, IndexSet<Option<Rarity>>>,
    pub(crate) rarities: IndexSet<Rarity>,
    pub(crate) counters: IndexSet<Symbol>,
    /// Whether a custom rule may drop items that are not listed.
    pub(crate) has_custom_code: bool,
    /// Empty unless figures are kept for rules.
    pub(crate) rules: IndexSet<RuleAddress>,
}

impl Listing {
    /// Adds `nodes` and all that they may run. `rarity` is the one that a rule around them sets.
    pub(crate) fn add<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        rarity: Option<Rarity>,
        with_hidden: bool,
    ) {
        let mut waiting: Vec<_> = nodes.into_iter().map(|node| (node, rarity)).collect();
        waiting.reverse();
        let mut tables = HashSet::default();
        while let Some((node, outer)) = waiting.pop() {
            if node.extras().hidden && !with_hidden {
                continue;
            }
            let rarity = node.rarity.or(outer);
            self.counters
                .extend(node.tiers().iter().map(|tier| tier.counter.rules.name));
            let mut children = node.body.children();
            match &node.body {
                Body::Item(drop) => {
                    let rarity = rarity.or(drop.listed_rarity());
                    self.items.entry(drop.item).or_default().insert(rarity);
                    self.rarities.extend(rarity);
                }
                Body::Custom(custom) => self.has_custom_code |= custom.code.is_some(),
                Body::Table(rules) if !tables.insert((Arc::as_ptr(rules), rarity)) => {
                    children = &[]
                }
                _ => {}
            }
            let first_new = waiting.len();
            waiting.extend(children.iter().map(|child| (child, rarity)));
            waiting.extend(node.extras().chains().map(|chained| (chained, outer)));
            waiting[first_new..].reverse();
        }
    }

    /// Adds the addresses of `nodes` and of all that they may run.
    pub(crate) fn add_rules(&mut self, nodes: &[Node]) {
        let rules = node::descendants(nodes);
        self.rules.extend(rules.into_iter().map(Node::address));
    }

    pub(crate) fn is_empty(&self) -> bool {
        let has_names =
            !(self.items.is_empty() && self.rarities.is_empty() && self.counters.is_empty());
        !has_names && self.rules.is_empty() && !self.has_custom_code
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (item, rarities) in other.items {
            self.items.entry(item).or_default().extend(rarities);
        }
        self.rarities.extend(other.rarities);
        self.counters.extend(other.counters);
        self.has_custom_code |= other.has_custom_code;
        self.rules.extend(other.rules);
    }

    /// Whether the item needs figures for each of its rarities.
    pub(crate) fn has_several_rarities(&self, item: ItemId) -> bool {
        let rarities = self.items.get(&item);
        self.has_custom_code || rarities.is_some_and(|rarities| rarities.len() > 1)
    }

    /// Whether the rules may cause `key`.
    pub(crate) fn covers(&self, key: Key) -> bool {
        if let Some(counter) = key.counter() {
            return self.counters.contains(&counter);
        }
        if let Some(rule) = key.rule() {
            return self.rules.contains(&rule);
        }
        let is_listed = match key {
            Key::Rarity(rarity) => self.rarities.contains(&rarity),
            Key::Match => !self.items.is_empty(),
            _ => key
                .item()
                .is_some_and(|item| self.items.contains_key(&item)),
        };
        is_listed || self.has_custom_code
    }

    /// Whether the rules may drop a stack that `filter` selects, if its props are right.
    pub(crate) fn may_match(&self, filter: &StackFilter) -> bool {
        let has = |item: &ItemId| {
            let mut rarities = self.items.get(item).into_iter().flatten();
            rarities.any(|rarity| filter.covers(*item, *rarity))
        };
        self.has_custom_code
            || filter.items.iter().any(has)
            || (filter.items.is_empty() && self.items.keys().any(has))
    }

    /// The keys of every listed stack.
    pub(crate) fn stack_keys(&self) -> impl Iterator<Item = (Key, Option<Rarity>)> {
        self.items.iter().flat_map(move |(item, rarities)| {
            let by_rarity = self.has_several_rarities(*item);
            rarities.iter().flat_map(move |rarity| {
                let keys = Key::of_stack(*item, *rarity, by_rarity);
                keys.into_iter().map(|key| (key, *rarity))
            })
        })
    }
}

impl Table {
    /// Every item that its rules name, with each rarity that it can have.
    pub(crate) fn item_rarities(&self) -> IndexMap<ItemId, IndexSet<Option<Rarity>>> {
        let mut listing = Listing::default();
        for rules in self.lists() {
            listing.add(&rules.nodes, None, true);
        }
        listing.items
    }
}

/// Searches rules for one that passes a test, and remembers the answers.
#[derive(Default)]
pub(crate) struct RuleSearch(RefCell<HashMap<(*const Node, Option<Rarity>), bool>>);

impl RuleSearch {
    /// Whether `node`, or a rule that it may run, passes `test`, which must be the same each time.
    ///
    /// `outer` is the rarity that is set around `node`, and `test` gets the one inside a rule.
    pub(crate) fn finds(
        &self,
        node: &Node,
        outer: Option<Rarity>,
        test: &impl Fn(&Node, Option<Rarity>) -> bool,
    ) -> bool {
        let rarity = node.rarity.or(outer);
        if test(node, rarity) {
            return true;
        }
        let children = node.body.children();
        if children.is_empty() && !node.extras().has_chains() {
            return false;
        }
        let key = (ptr::from_ref(node), outer);
        if let Some(known) = self.0.borrow().get(&key) {
            return *known;
        }
        let found = ensure_stack(|| {
            let mut chains = node.extras().chains();
            children.iter().any(|child| self.finds(child, rarity, test))
                || chains.any(|chained| self.finds(chained, outer, test))
        });
        self.0.borrow_mut().insert(key, found);
        found
    }
}
