//! Finds the entries of a `pick` that count for a pity counter or for `at_least`.

use std::sync::Arc;

use crate::{
    ItemId, Rarity,
    support::{collections::HashMap, recursion::ensure_stack},
    table::{
        analyze,
        node::{Body, Node, Rules},
        rule_analysis::Certainty,
    },
};

/// Whether a chosen entry can drop nothing by chance. Such an entry cannot be a target.
pub(super) fn may_drop_nothing(entry: &Node) -> bool {
    analyze::certainty_once_chosen(entry) == Certainty::Uncertain
        && analyze::own_sure_amount(entry) == 0.0
}

/// Whether an entry can drop targets, and whether it can drop other items.
#[derive(Clone, Copy, Default)]
pub(super) struct EntryDrops {
    pub(super) hits: bool,
    pub(super) others: bool,
}

impl EntryDrops {
    fn or(self, other: Self) -> Self {
        Self {
            hits: self.hits | other.hits,
            others: self.others | other.others,
        }
    }
}

/// Finds what an entry drops. Items from `on_success` are a bonus to the hit, and do not count.
pub(super) struct TargetMatcher<'a> {
    is_hit: &'a dyn Fn(ItemId, Option<Rarity>) -> bool,
    tables: HashMap<(*const Rules, Option<Rarity>), EntryDrops>,
}

impl<'a> TargetMatcher<'a> {
    pub(super) fn new(is_hit: &'a dyn Fn(ItemId, Option<Rarity>) -> bool) -> Self {
        Self {
            is_hit,
            tables: HashMap::default(),
        }
    }

    pub(super) fn body(&mut self, node: &Node, outer: Option<Rarity>) -> EntryDrops {
        let rarity = node.rarity.or(outer);
        match &node.body {
            Body::Item(drop) => {
                let hits = (self.is_hit)(drop.item, rarity.or(drop.listed_rarity()));
                EntryDrops {
                    hits,
                    others: !hits,
                }
            }
            Body::Table(rules) => {
                let key = (Arc::as_ptr(rules), rarity);
                let drops = self
                    .tables
                    .get(&key)
                    .copied()
                    .unwrap_or_else(|| ensure_stack(|| self.list(&rules.nodes, rarity)));
                self.tables.insert(key, drops);
                drops
            }
            body => self.list(body.children(), rarity),
        }
    }

    fn list(&mut self, nodes: &[Node], rarity: Option<Rarity>) -> EntryDrops {
        nodes.iter().fold(EntryDrops::default(), |all, node| {
            let extras = node.extras();
            all.or(self.body(node, rarity))
                .or(self.list(&extras.on_failed_roll, rarity))
                .or(self.list(&extras.on_failed_condition, rarity))
        })
    }
}
