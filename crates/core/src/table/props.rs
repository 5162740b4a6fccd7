//! Which props the stacks of a table can have.

use std::ptr;

use super::{
    Table,
    node::{self, Node, PropRule, PropSource},
    values::Number,
};
use crate::{
    ItemId, Symbol,
    formula::{BuiltIn, Formula},
    support::collections::{HashSet, IndexMap, IndexSet},
};

impl PropRule {
    /// The ids that its table may list.
    pub(crate) fn ids(&self) -> Vec<ItemId> {
        let nodes = self.nodes().into_iter();
        nodes.filter_map(|node| Some(node.item()?.item)).collect()
    }

    /// The rules of its table.
    fn nodes(&self) -> Vec<&Node> {
        node::descendants(self.source.table().into_iter().flat_map(|own| &own.nodes))
    }

    /// Each id of its table, with the rules that may roll that id's props.
    pub(crate) fn props_by_id(&self) -> IndexMap<ItemId, Vec<&Self>> {
        props_by_item(self.nodes())
    }

    /// It, and the props of the stacks inside it, at any depth.
    fn with_inner(&self) -> Vec<&Self> {
        let mut all = vec![self];
        let mut seen = HashSet::default();
        let mut next = 0;
        while let Some(&rule) = all.get(next) {
            next += 1;
            let inner = rule
                .nodes()
                .into_iter()
                .flat_map(|node| &node.extras().props);
            all.extend(inner.filter(|rule| seen.insert(ptr::from_ref(*rule))));
        }
        all
    }

    pub(crate) fn reads_kills(&self) -> bool {
        self.with_inner().into_iter().any(Self::itself_reads_kills)
    }

    fn itself_reads_kills(&self) -> bool {
        let luck = self.chance.as_ref().and_then(|chance| chance.luck.as_ref());
        let table = self.source.table();
        luck.is_some_and(|luck| luck.fact.built_in == Some(BuiltIn::Kills))
            || table.is_some_and(|rules| rules.analysis.kills_horizon > 0)
            || self.formulas().iter().any(|own| own.kills_horizon() > 0)
    }

    /// Whether it reads a variable or an owned item.
    pub(crate) fn reads_state(&self) -> bool {
        if self
            .formulas()
            .iter()
            .any(|own| !own.owned_items().is_empty())
        {
            return true;
        }
        let in_table = self.nodes().into_iter().flat_map(Node::all_formulas);
        let mut facts = in_table.chain(self.formulas()).flat_map(Formula::facts);
        facts.any(|fact| fact.variable.is_some())
    }

    /// Its own formulas, without those of its table.
    pub(crate) fn formulas(&self) -> Vec<&Formula> {
        let mut numbers: Vec<&Number> = self.chance.iter().map(|chance| &chance.plain).collect();
        let mut formulas = Vec::new();
        match &self.source {
            PropSource::Formula(formula) => formulas.push(formula),
            PropSource::Range(range) => formulas.extend(range.formulas()),
            PropSource::Choose(options) => numbers.extend(options.iter().map(|(_, weight)| weight)),
            _ => {}
        }
        for number in numbers {
            if let Number::Formula(formula) = number {
                formulas.push(formula);
            }
        }
        formulas
    }
}

impl Table {
    /// Every rule that rolls a prop.
    pub(crate) fn prop_rules(&self) -> Vec<&PropRule> {
        let nodes = self.nodes().into_iter();
        nodes.flat_map(|node| &node.extras().props).collect()
    }

    /// Each item, with the rules that may roll its props.
    pub(crate) fn props_by_item(&self) -> IndexMap<ItemId, Vec<&PropRule>> {
        props_by_item(self.nodes())
    }

    /// The facts that its props read, and that can therefore change which stacks a filter selects.
    pub(crate) fn prop_facts(&self) -> HashSet<Symbol> {
        let mut facts = HashSet::default();
        let rules = self.prop_rules().into_iter();
        let rules: Vec<_> = rules.flat_map(PropRule::with_inner).collect();
        for rule in &rules {
            let read = rule.formulas().into_iter().flat_map(Formula::facts);
            facts.extend(read.map(|fact| fact.name));
            let luck = rule.chance.as_ref().and_then(|chance| chance.luck.as_ref());
            facts.extend(luck.map(|luck| luck.fact.name));
        }
        let tables = rules.into_iter();
        let tables = self.with_lists(tables.filter_map(|rule| rule.source.table()));
        facts.extend(&tables.dependencies().facts);
        facts
    }
}

fn props_by_item(nodes: Vec<&Node>) -> IndexMap<ItemId, Vec<&PropRule>> {
    let mut by_item: IndexMap<ItemId, Vec<&PropRule>> = IndexMap::default();
    for node in nodes {
        for rule in &node.extras().props {
            for item in items_under(node, rule.name) {
                by_item.entry(item).or_default().push(rule);
            }
        }
    }
    by_item
}

/// The items in the body of `node` for which no inner rule sets `prop` again.
fn items_under(node: &Node, prop: Symbol) -> IndexSet<ItemId> {
    let mut items: IndexSet<ItemId> = node.item().map(|drop| drop.item).into_iter().collect();
    let mut waiting: Vec<&Node> = node.body.children().iter().rev().collect();
    let mut seen = HashSet::default();
    while let Some(inner) = waiting.pop() {
        if !seen.insert(ptr::from_ref(inner)) {
            continue;
        }
        // A rule's chains do not get its props.
        waiting.extend(inner.extras().chains());
        if inner.extras().props.iter().all(|rule| rule.name != prop) {
            items.extend(inner.item().map(|drop| drop.item));
            waiting.extend(inner.body.children().iter().rev());
        }
    }
    items
}
