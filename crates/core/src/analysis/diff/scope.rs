//! Which rules an edit touches, and so which tables and facts are worth comparing.

use crate::{
    ItemId, Symbol, Table,
    diagnostic::{FilePath, PathSegment, Site},
    formula::Formula,
    support::collections::HashSet,
    table::node::{self, Body, Node},
};

/// A part of a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    /// Something in this table of the file.
    Table(Option<Symbol>),
    /// One of the outermost rules of that table, or with `None` each of them.
    Rule(Option<Symbol>, Option<usize>),
    /// An entry of `items`.
    Item(ItemId),
    /// Something that any rule may use, such as a counter.
    All,
}

impl Scope {
    /// The parts that a key is in. There are none for a key that can change no figure.
    pub(super) fn of_key(site: &Site) -> Vec<Self> {
        let path = site.document_path();
        let key = |at: usize| match path.get(at) {
            Some(PathSegment::Key(key)) => Some(&**key),
            _ => None,
        };
        let rule = |table, at: usize| match path.get(at) {
            Some(PathSegment::Index(index)) => {
                vec![Self::Table(table), Self::Rule(table, Some(*index))]
            }
            _ => vec![Self::Table(table), Self::Rule(table, None)],
        };
        match (key(0), key(1), key(2)) {
            (Some("$schema" | "name" | "note" | "unit" | "version"), ..) => Vec::new(),
            (Some("items"), _, Some("name" | "note" | "data")) => Vec::new(),
            (Some("items"), Some(id), _) => vec![Self::Item(id.into())],
            (Some("drops"), ..) => rule(None, 1),
            (Some("tables"), Some(name), _) => rule(Some(name.into()), 2),
            _ => vec![Self::All],
        }
    }
}

/// The facts whose values can change what an edit does.
pub(super) enum Relevant {
    AllFacts,
    Facts(HashSet<Symbol>),
}

impl Relevant {
    pub(super) fn has(&self, fact: Symbol) -> bool {
        match self {
            Self::AllFacts => true,
            Self::Facts(facts) => facts.contains(&fact),
        }
    }

    /// `None` if the edit touches no rule of the table. `is_edited` takes the side (0 is old), a
    /// file unless any will do, and a part of it.
    pub(super) fn find(
        tables: [&Table; 2],
        is_edited: impl Fn(usize, Option<FilePath>, Scope) -> bool,
    ) -> Option<Self> {
        let mut outermost = Vec::new();
        for (side, table) in tables.into_iter().enumerate() {
            let own = table.path();
            if is_edited(side, None, Scope::All)
                || is_edited(side, Some(own.file), Scope::Rule(own.name, None))
            {
                return Some(Self::AllFacts);
            }
            for rule in table.lists().flat_map(|rules| &rules.nodes) {
                let mut parts = Scope::of_key(&rule.site).into_iter();
                let is_own_rule = |part: Scope| {
                    matches!(part, Scope::Rule(..)) && is_edited(side, Some(rule.site.file()), part)
                };
                let uses_edited = |node: &&Node| match &node.body {
                    Body::Table(rules) => {
                        is_edited(side, Some(rules.path.file), Scope::Table(rules.path.name))
                    }
                    Body::Item(drop) => is_edited(side, None, Scope::Item(drop.item)),
                    _ => false,
                };
                let nodes = node::descendants([rule]);
                let is_touched = parts.any(is_own_rule) || nodes.iter().any(uses_edited);
                outermost.push((is_touched, nodes));
            }
        }

        let touched = outermost.iter().filter(|(is_touched, _)| *is_touched);
        let subjects = HashSet::from_iter(
            touched
                .flat_map(|(_, nodes)| nodes)
                .flat_map(|node| subjects(node)),
        );
        let is_any_touched = outermost.iter().any(|(is_touched, _)| *is_touched);
        if !is_any_touched || tables.into_iter().any(has_linked_rules) {
            return is_any_touched.then_some(Self::AllFacts);
        }
        // Other rules count only if they add to the same figures.
        let mut facts = HashSet::default();
        for (_, nodes) in &outermost {
            if nodes
                .iter()
                .flat_map(|node| self::subjects(node))
                .any(|name| subjects.contains(name))
            {
                facts.extend(nodes.iter().flat_map(|node| facts_read(node)));
            }
        }
        Some(Self::Facts(facts))
    }
}

/// The item and the counters whose figures a rule adds to.
fn subjects(node: &Node) -> impl Iterator<Item = &'static str> {
    let counters = node
        .tiers()
        .iter()
        .map(|tier| tier.counter.rules.name.as_str());
    counters.chain(node.item().map(|drop| drop.item.as_str()))
}

fn facts_read(node: &Node) -> impl Iterator<Item = Symbol> {
    let luck = node
        .chances()
        .filter_map(|chance| Some(&chance.luck.as_ref()?.fact));
    let all = node.all_formulas().flat_map(Formula::facts).chain(luck);
    all.map(|fact| fact.name)
}

/// Whether a rule can change what another one does with other items.
fn has_linked_rules(table: &Table) -> bool {
    let reads = table.dependencies();
    let resets_a_counter = |node: &Node| {
        node.tiers()
            .iter()
            .any(|tier| tier.counter.rules.reset_by.is_some())
    };
    let is_linked = |node: &Node| node.extras().exclusive.is_some() || resets_a_counter(node);
    reads.has_memory()
        || reads.owned
        || reads.stock
        || reads.custom_code
        || table.nodes().into_iter().any(is_linked)
}
