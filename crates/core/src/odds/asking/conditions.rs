//! Finds the conditions under which each item can drop.
//!
//! A route is the list of requirements on one way to an item. Routes are collected from the inside
//! out, so that a shared table is walked once. When a route passes out through a `with`, the facts
//! that it sets are replaced by their formulas, and whatever that decides is removed.

use std::sync::Arc;

use super::{condition::Condition, options::OddsOptions};
use crate::{
    Encounter, ItemId, Symbol, Table,
    formula::{BuiltIn, Comparison, DefaultFacts, FactOwner, Formula, describe_condition},
    support::{collections::HashMap, recursion::ensure_stack},
    table::{
        analyze::certainty_once_chosen,
        choice::ChoiceKind,
        node::{Body, Node, Rules},
        rule_analysis::Certainty,
    },
};

/// One item's condition, in English and as data.
pub(crate) struct ItemCondition {
    pub(crate) words: String,
    pub(crate) data: Condition,
}

/// Finds the condition of each item that has one.
pub(crate) fn find(
    table: &Table,
    encounter: &Encounter,
    options: OddsOptions,
) -> HashMap<ItemId, ItemCondition> {
    let has_condition = |node: &&Node| {
        let extras = node.extras();
        extras.when.is_some() || extras.label.is_some() || !extras.on_failed_condition.is_empty()
    };
    if !table.nodes().iter().any(has_condition) {
        return HashMap::default();
    }
    let mut walk = ConditionWalk {
        options,
        tables: HashMap::default(),
    };
    let mut all = RoutesByItem::default();
    for (rules, counts) in options.lists(table, encounter) {
        if counts {
            walk.list(&rules.nodes, &Route::new(), &mut all);
        }
    }
    all.into_iter()
        .filter(|(_, routes)| !routes.iter().any(Vec::is_empty))
        .map(|(item, routes)| (item, ItemCondition::new(&routes)))
        .collect()
}

impl ItemCondition {
    fn new(routes: &[Route]) -> Self {
        let mut sentences = Vec::new();
        let mut alternatives = Vec::new();
        for route in routes {
            let phrases = route.iter().map(|requirement| {
                if route.len() > 1 && requirement.words.contains(" or ") {
                    format!("({})", requirement.words)
                } else {
                    requirement.words.clone()
                }
            });
            sentences.push(phrases.collect::<Vec<_>>().join(" and "));
            let parts = route.iter().map(|requirement| requirement.data());
            alternatives.push(only_or(parts.collect(), Condition::All));
        }
        Self {
            words: if routes.is_empty() {
                "never".to_owned()
            } else {
                sentences.join("; or ")
            },
            data: only_or(alternatives, Condition::Any),
        }
    }
}

fn only_or(mut parts: Vec<Condition>, combine: fn(Vec<Condition>) -> Condition) -> Condition {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        combine(parts)
    }
}

/// One thing that must hold on a route.
struct Requirement {
    words: String,
    /// A formula that must be true.
    formula: Option<Formula>,
    kind: RequirementKind,
}

#[derive(Clone, Copy, PartialEq)]
enum RequirementKind {
    When,
    Label,
    NothingElseLeft,
    Several,
}

impl PartialEq for Requirement {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}

impl Requirement {
    fn when(formula: Formula) -> Arc<Self> {
        Arc::new(Self {
            words: describe_condition(&formula, true),
            formula: Some(formula),
            kind: RequirementKind::When,
        })
    }

    fn other(kind: RequirementKind, words: &str, formula: Option<Formula>) -> Arc<Self> {
        Arc::new(Self {
            words: words.to_owned(),
            formula,
            kind,
        })
    }

    fn several() -> Arc<Self> {
        Self::other(RequirementKind::Several, "one of several conditions", None)
    }

    fn data(&self) -> Condition {
        let when = self
            .formula
            .as_ref()
            .map(|formula| Condition::from_formula(formula, true));
        match self.kind {
            RequirementKind::Label => Condition::Label {
                text: self.words.clone(),
                when: when.map(Box::new),
            },
            RequirementKind::NothingElseLeft => Condition::NothingElseLeft,
            RequirementKind::When | RequirementKind::Several => when.unwrap_or(Condition::Several),
        }
    }
}

/// The requirements on one way to an item, outermost first.
type Route = Vec<Arc<Requirement>>;
/// An item without any route can never drop.
type RoutesByItem = HashMap<ItemId, Vec<Route>>;
/// The facts that a `with` sets.
type With = [(Symbol, Formula)];

struct ConditionWalk {
    options: OddsOptions,
    tables: HashMap<*const Rules, Arc<RoutesByItem>>,
}

impl ConditionWalk {
    fn list(&mut self, nodes: &[Node], route: &Route, found: &mut RoutesByItem) {
        for node in nodes {
            if self.options.hidden || !node.extras().hidden {
                self.rule(node, route, found);
            }
        }
    }

    fn rule(&mut self, node: &Node, route: &Route, found: &mut RoutesByItem) {
        let extras = node.extras();
        let when = extras.when.as_ref().map(|when| when.formula.clone());
        let own = match extras.label.as_deref() {
            Some(label) => Some(Requirement::other(RequirementKind::Label, label, when)),
            None => when.map(Requirement::when),
        };
        let inside = extended(route, own.as_slice(), &extras.with);

        let mut in_body = RoutesByItem::default();
        match &node.body {
            Body::Item(drop) => {
                in_body.insert(drop.item, vec![Route::new()]);
            }
            Body::Table(rules) => add_all(found, inside.as_ref(), &self.table(rules), &extras.with),
            Body::First(entries) => self.first(entries, &mut in_body),
            body => self.list(body.children(), &Route::new(), &mut in_body),
        }
        add_all(found, inside.as_ref(), &in_body, &extras.with);

        // Chained rules do not see this rule's `with`.
        let mut chained = RoutesByItem::default();
        self.list(&extras.on_success, &Route::new(), &mut chained);
        self.list(&extras.on_failed_roll, &Route::new(), &mut chained);
        add_all(found, inside.as_ref(), &chained, &[]);

        if extras.on_failed_condition.is_empty() {
            return;
        }
        // Walk the chain once. One walk for each reason would double the work at every level.
        let mut fallback = RoutesByItem::default();
        self.list(&extras.on_failed_condition, &Route::new(), &mut fallback);
        if let Some(opposite) = opposite_of_when(node) {
            let route = extended(route, &[opposite], &extras.with);
            add_all(found, route.as_ref(), &fallback, &[]);
        }
        if extras.when.is_none() || may_run_out(node) {
            let ran_out = Requirement::other(
                RequirementKind::NothingElseLeft,
                "nothing else is left",
                None,
            );
            add_all(
                found,
                extended(route, &[ran_out], &[]).as_ref(),
                &fallback,
                &[],
            );
        }
    }

    /// If an entry always drops when its condition holds, later entries need the opposite.
    fn first(&mut self, entries: &[Node], found: &mut RoutesByItem) {
        const MAX_REQUIREMENTS: usize = 16;
        let mut route = Route::new();
        for entry in entries {
            self.list(std::slice::from_ref(entry), &route, found);
            if (self.options.hidden || !entry.extras().hidden)
                && route.len() < MAX_REQUIREMENTS
                && certainty_once_chosen(entry) == Certainty::Sure
                && entry.extras().exclusive.is_none()
                && let Some(opposite) = opposite_of_when(entry)
                && let Some(longer) = extended(&route, &[opposite], &entry.extras().with)
            {
                route = longer;
            }
        }
    }

    fn table(&mut self, rules: &Arc<Rules>) -> Arc<RoutesByItem> {
        if let Some(known) = self.tables.get(&Arc::as_ptr(rules)) {
            return known.clone();
        }
        let mut found = RoutesByItem::default();
        ensure_stack(|| self.list(&rules.nodes, &Route::new(), &mut found));
        let found = Arc::new(found);
        self.tables.insert(Arc::as_ptr(rules), found.clone());
        found
    }
}

fn opposite_of_when(node: &Node) -> Option<Arc<Requirement>> {
    let formula = node.extras().when.as_ref()?.formula.clone();
    Some(Requirement::when(Formula::Not(Box::new(formula))))
}

/// Whether a rule's condition can fail although its `when` holds.
fn may_run_out(node: &Node) -> bool {
    if node.extras().exclusive.is_some() || node.deck().is_some_and(|rule| !rule.deck.refill) {
        return true;
    }
    match &node.body {
        Body::Item(drop) => drop.stock.is_some(),
        Body::Choice(choice) if choice.kind == ChoiceKind::Pick => {
            let is_conditional = |entry: &Node| entry.analysis.certainty == Certainty::Conditional;
            node.extras().skip_owned.is_some() || choice.entries.iter().all(is_conditional)
        }
        _ => false,
    }
}

/// Adds the routes of `inner`, each after `outer`. If `outer` is `None`, none of them is possible.
fn add_all(found: &mut RoutesByItem, outer: Option<&Route>, inner: &RoutesByItem, with: &With) {
    for (item, routes) in inner {
        let known = found.entry(*item).or_default();
        for rest in routes {
            if let Some(route) = outer.and_then(|outer| extended(outer, rest, with)) {
                add(known, route);
            }
        }
    }
}

/// Appends requirements that are inside `with`. `None` if `with` makes one of them false.
fn extended(outer: &Route, inner: &[Arc<Requirement>], with: &With) -> Option<Route> {
    // A chain of `with` can double a formula at every level.
    const MAX_FACTS: usize = 64;
    let mut route = outer.clone();
    for requirement in inner {
        let mut requirement = requirement.clone();
        if let Some(formula) = requirement.formula.as_ref().filter(|_| !with.is_empty()) {
            requirement = match without_rolls(substitute(formula, with)) {
                Formula::Constant(value) if value.as_bool() == Some(true) => continue,
                Formula::Constant(_) => return None,
                formula if formula.facts().len() + formula.owned_items().len() > MAX_FACTS => {
                    Requirement::several()
                }
                formula if requirement.kind == RequirementKind::When => Requirement::when(formula),
                formula => Requirement::other(requirement.kind, &requirement.words, Some(formula)),
            };
        }
        if !route.contains(&requirement) {
            route.push(requirement);
        }
    }
    Some(route)
}

/// Replaces the facts that `with` sets, and evaluates each part that no longer reads a fact.
fn substitute(formula: &Formula, with: &With) -> Formula {
    let inner = |part: &Formula| substitute(part, with);
    let set = |name: &str| {
        with.iter()
            .find(|(set, _)| *set == *name)
            .map(|(_, value)| value.clone())
    };
    let result = match formula {
        Formula::Fact(fact) if fact.owner == FactOwner::Nearest => {
            match (set(&fact.name), set(BuiltIn::Kills.name())) {
                (Some(value), _) => value,
                (None, Some(kills)) if fact.built_in == Some(BuiltIn::FirstKill) => {
                    let sides = [kills, Formula::Constant(0.into())];
                    Formula::Compare(Comparison::Equal, Box::new(sides))
                }
                _ => formula.clone(),
            }
        }
        // A condition has no random part until a `with` is put into it.
        Formula::Constant(_)
        | Formula::Fact(_)
        | Formula::Owned(_)
        | Formula::Local(..)
        | Formula::Random(..) => formula.clone(),
        Formula::Not(part) => Formula::Not(Box::new(inner(part))),
        Formula::Negate(part) => Formula::Negate(Box::new(inner(part))),
        Formula::Arithmetic(first, rest) => {
            let rest = rest.iter().map(|(operator, part)| (*operator, inner(part)));
            Formula::Arithmetic(Box::new(inner(first)), rest.collect())
        }
        Formula::Compare(comparison, sides) => {
            Formula::Compare(*comparison, Box::new(sides.each_ref().map(inner)))
        }
        Formula::Call(function, parts) => {
            Formula::Call(*function, parts.iter().map(inner).collect())
        }
        Formula::All(parts) => simplify(parts.iter().map(inner), false, Formula::All),
        Formula::Any(parts) => simplify(parts.iter().map(inner), true, Formula::Any),
    };
    if result.is_constant() {
        Formula::Constant(result.value(&DefaultFacts))
    } else {
        result
    }
}

/// Leaves out the parts that a random `with` decides. They are a chance, and not a condition.
fn without_rolls(formula: Formula) -> Formula {
    match formula {
        _ if !formula.is_random() => formula,
        Formula::All(parts) => simplify(parts.into_iter().map(without_rolls), false, Formula::All),
        _ => Formula::Constant(true.into()),
    }
}

/// Removes the constants from an "and" or an "or". One part that is `deciding` decides the whole.
fn simplify(
    parts: impl Iterator<Item = Formula>,
    deciding: bool,
    combine: fn(Vec<Formula>) -> Formula,
) -> Formula {
    let mut open = Vec::new();
    for part in parts {
        match &part {
            Formula::Constant(value) if value.as_bool() == Some(deciding) => return part,
            Formula::Constant(_) => {}
            _ => open.push(part),
        }
    }
    match open.len() {
        0 => Formula::Constant((!deciding).into()),
        1 => open.remove(0),
        _ => combine(open),
    }
}

/// Adds a route, and removes those that require more than another. If too many remain, they are
/// replaced by the requirements that they share.
fn add(routes: &mut Vec<Route>, route: Route) {
    const MAX_ROUTES: usize = 6;
    let is_subset =
        |easier: &Route, harder: &Route| easier.iter().all(|part| harder.contains(part));
    if routes.iter().any(|known| is_subset(known, &route)) {
        return;
    }
    routes.retain(|known| !is_subset(&route, known));
    routes.push(route);
    if routes.len() > MAX_ROUTES {
        let mut shared = routes[0].clone();
        shared.retain(|part| routes.iter().all(|route| route.contains(part)));
        shared.push(Requirement::several());
        *routes = vec![shared];
    }
}
