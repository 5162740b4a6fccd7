//! Which props the stacks of a table can have.

use std::ptr;

use super::{
    Table,
    node::{self, Node, PropRule, PropSource},
    values::{Number, Quantity},
};
use crate::{
    ItemId, Symbol,
    formula::{BuiltIn, Formula},
    support::collections::{HashSet, IndexMap, IndexSet},
};

impl PropRule {
    /// The ids that its table may list.
    pub(crate) fn ids(&self) -> Vec<ItemId> {
        let nodes = self.source.table().into_iter().flat_map(|own| &own.nodes);
        let nodes = node::descendants(nodes).into_iter();
        nodes.filter_map(|node| Some(node.item()?.item)).collect()
    }

    pub(crate) fn reads_kills(&self) -> bool {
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
        let nodes = self.source.table().into_iter().flat_map(|own| &own.nodes);
        let in_table = node::descendants(nodes)
            .into_iter()
            .flat_map(Node::all_formulas);
        let mut facts = in_table.chain(self.formulas()).flat_map(Formula::facts);
        facts.any(|fact| fact.variable.is_some())
    }

    /// Its own formulas, without those of its table.
    pub(crate) fn formulas(&self) -> Vec<&Formula> {
        let mut numbers: Vec<&Number> = self.chance.iter().map(|chance| &chance.plain).collect();
        let mut formulas = Vec::new();
        match &self.source {
            PropSource::Formula(formula) => formulas.push(formula),
            PropSource::Range(Quantity::Formulas { ends, .. }) => formulas.extend(ends.iter()),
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
        let mut by_item: IndexMap<ItemId, Vec<&PropRule>> = IndexMap::default();
        for node in self.nodes() {
            for rule in &node.extras().props {
                for item in items_under(node, rule.name) {
                    by_item.entry(item).or_default().push(rule);
                }
            }
        }
        by_item
    }

    /// The facts that its props read, and that can therefore change which stacks a filter selects.
    pub(crate) fn prop_facts(&self) -> HashSet<Symbol> {
        let mut facts = HashSet::default();
        for rule in self.prop_rules() {
            let read = rule.formulas().into_iter().flat_map(Formula::facts);
            facts.extend(read.map(|fact| fact.name));
            let luck = rule.chance.as_ref().and_then(|chance| chance.luck.as_ref());
            facts.extend(luck.map(|luck| luck.fact.name));
        }
        let tables = self.prop_rules().into_iter();
        let tables = self.with_lists(tables.filter_map(|rule| rule.source.table()));
        facts.extend(&tables.dependencies().facts);
        facts
    }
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
