//! The picks whose rolls leave nothing behind that another rule reads.
//!
//! Three of 100 affixes can come in 161,700 sets. If no other rule asks which of them came, those sets
//! need no states.

use std::sync::Arc;

use crate::{
    ItemId, Symbol, Table,
    support::{
        collections::{HashMap, HashSet},
        recursion::ensure_stack,
    },
    table::node::{Body, Node, RuleAddress, Rules},
};

/// What only one pick has. The pick runs at most once in a kill.
#[derive(Clone, Copy, Default)]
pub(crate) struct OwnState {
    /// Its entries have `exclusive` groups, and no other rule has any of them.
    pub(crate) groups: bool,
    /// Each item of its entries is named only once in the table.
    pub(crate) items: bool,
}

#[derive(Clone, Default)]
pub(crate) struct LonePicks(HashMap<RuleAddress, OwnState>);

impl LonePicks {
    /// `nodes` is every rule of `table`.
    pub(crate) fn find(table: &Table, nodes: &[&Node]) -> Self {
        let uses = table.0.analysis.uses;
        let mut picks = nodes.to_vec();
        picks.retain(|node| matches!(node.body, Body::Choice(_)) && rolls_again(node));
        if picks.is_empty() || !(uses.memory || uses.owned || uses.unique_items) {
            return Self::default();
        }
        let mut runs = RunCounter::default();
        table.lists().for_each(|rules| runs.table(rules, false));
        let groups = count_groups(nodes.iter().copied());
        let mut items: HashMap<ItemId, usize> = HashMap::default();
        for drop in nodes.iter().filter_map(|node| node.item()) {
            *items.entry(drop.item).or_default() += 1;
        }
        let has_code = nodes
            .iter()
            .any(|node| matches!(node.body, Body::Custom(_)));

        picks.retain(|pick| !runs.repeated.contains(&pick.address()));
        let own_state = |pick: &Node| {
            let entries = pick.body.children();
            let own = count_groups(entries);
            let mut drops = entries.iter().filter_map(Node::item);
            let state = OwnState {
                groups: !own.is_empty() && own.iter().all(|(group, uses)| groups[group] == *uses),
                items: !has_code && drops.all(|drop| items[&drop.item] == 1),
            };
            (pick.address(), state)
        };
        Self(picks.into_iter().map(own_state).collect())
    }

    pub(crate) fn own_state(&self, node: &Node) -> OwnState {
        self.0.get(&node.address()).copied().unwrap_or_default()
    }
}

fn rolls_again(node: &Node) -> bool {
    node.rolls.bounds().is_none_or(|rolls| rolls.max > 1)
}

fn count_groups<'n>(nodes: impl IntoIterator<Item = &'n Node>) -> HashMap<Symbol, usize> {
    let mut counts = HashMap::default();
    for group in nodes.into_iter().filter_map(|node| node.extras().exclusive) {
        *counts.entry(group).or_default() += 1;
    }
    counts
}

/// Finds the picks that one kill may run more than once.
#[derive(Default)]
struct RunCounter {
    repeated: HashSet<RuleAddress>,
    /// For each table that was met, whether it is known to repeat.
    tables: HashMap<*const Rules, bool>,
}

impl RunCounter {
    fn table(&mut self, rules: &Arc<Rules>, repeats: bool) {
        let known = self.tables.get(&Arc::as_ptr(rules)).copied();
        if known != Some(true) {
            let repeats = repeats || known.is_some();
            self.tables.insert(Arc::as_ptr(rules), repeats);
            ensure_stack(|| self.list(&rules.nodes, repeats));
        }
    }

    fn list<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>, outer_repeats: bool) {
        for node in nodes {
            let repeats = outer_repeats || node.extras().each_player.is_some();
            if repeats && matches!(node.body, Body::Choice(_)) {
                self.repeated.insert(node.address());
            }
            let body_repeats = repeats || rolls_again(node) || matches!(node.body, Body::Custom(_));
            match &node.body {
                Body::Table(rules) => self.table(rules, body_repeats),
                body => self.list(body.children(), body_repeats),
            }
            self.list(node.extras().chains(), repeats);
        }
    }
}
