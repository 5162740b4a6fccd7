//! Finds the items that a table lists, and describes when each can drop.

use std::sync::Arc;

use super::options::OddsOptions;
use crate::{
    Encounter, ItemId, Table,
    collections::{HashMap, HashSet},
    recursion::ensure_stack,
    table::{
        choice::ChoiceKind,
        node::{Body, Node, Rules},
        rule_analysis::Certainty,
    },
};

/// Describes the conditions of each item that has any.
pub(super) fn in_words(
    table: &Table,
    encounter: &Encounter,
    options: OddsOptions,
) -> HashMap<ItemId, String> {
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
    for (rules, _) in options
        .lists(table, encounter)
        .filter(|(_, counts)| *counts)
    {
        walk.list(&rules.nodes, &Route::new(), &mut all);
    }
    let sentence = |routes: &[Route]| {
        let routes = routes.iter().map(|route| {
            let is_ambiguous = |words: &str| route.len() > 1 && words.contains(" or ");
            let terms: Vec<_> = route
                .iter()
                .map(|words| {
                    if is_ambiguous(words) {
                        format!("({words})")
                    } else {
                        words.to_string()
                    }
                })
                .collect();
            terms.join(" and ")
        });
        routes.collect::<Vec<_>>().join("; or ")
    };
    all.into_iter()
        .map(|(item, routes)| (item, sentence(&routes)))
        .filter(|(_, words)| !words.is_empty())
        .collect()
}

/// The conditions on one way to an item, outermost first.
type Route = Vec<Arc<str>>;
type RoutesByItem = HashMap<ItemId, Vec<Route>>;

struct ConditionWalk {
    options: OddsOptions,
    tables: HashMap<*const Rules, Arc<RoutesByItem>>,
}

impl ConditionWalk {
    fn list(&mut self, nodes: &[Node], route: &Route, found: &mut RoutesByItem) {
        for node in nodes {
            let extras = node.extras();
            if extras.hidden && !self.options.hidden {
                continue;
            }
            let when = |wanted| {
                extras.when.as_ref().map(|when| {
                    Arc::from(crate::formula::describe_condition(&when.formula, wanted))
                })
            };
            let inside = joined(
                route,
                extras
                    .label
                    .as_deref()
                    .map(Arc::from)
                    .or_else(|| when(true))
                    .as_slice(),
            );
            match &node.body {
                Body::Item(drop) => add(found.entry(drop.item).or_default(), inside.clone()),
                Body::Table(rules) => add_all(found, &inside, &self.table(rules)),
                Body::First(entries) => self.first(entries, inside.clone(), found),
                body => self.list(body.children(), &inside, found),
            }
            self.list(&extras.on_success, &inside, found);
            self.list(&extras.on_failed_roll, &inside, found);
            if extras.on_failed_condition.is_empty() {
                continue;
            }
            let ran_out =
                (extras.when.is_none() || may_run_out(node)).then(|| "nothing else is left".into());
            let otherwise: Vec<_> = when(false).into_iter().chain(ran_out).collect();
            // Walk the chain once. One walk for each reason would double the work at every level.
            let mut below = RoutesByItem::default();
            self.list(&extras.on_failed_condition, &Route::new(), &mut below);
            for reason in otherwise {
                add_all(found, &joined(route, &[reason]), &below);
            }
        }
    }

    /// If an entry always drops when its condition holds, later entries need the opposite condition.
    fn first(&mut self, entries: &[Node], mut route: Route, found: &mut RoutesByItem) {
        const MAX_TERMS: usize = 16;
        for entry in entries {
            self.list(std::slice::from_ref(entry), &route, found);
            let extras = entry.extras();
            let is_shown = (self.options.hidden || !extras.hidden) && route.len() < MAX_TERMS;
            if let Some(when) = &extras.when
                && crate::table::analyze::certainty_once_chosen(entry) == Certainty::Sure
                && is_shown
            {
                route = joined(
                    &route,
                    &[crate::formula::describe_condition(&when.formula, false).into()],
                );
            }
        }
    }

    fn table(&mut self, rules: &Arc<Rules>) -> Arc<RoutesByItem> {
        if let Some(known) = self.tables.get(&Arc::as_ptr(rules)) {
            return known.clone();
        }
        let mut found = RoutesByItem::default();
        ensure_stack(|| self.list(&rules.nodes, &Route::new(), &mut found));
        self.tables
            .entry(Arc::as_ptr(rules))
            .or_insert(Arc::new(found))
            .clone()
    }
}

/// Whether a rule's condition can fail although its `when` holds.
fn may_run_out(node: &Node) -> bool {
    match &node.body {
        Body::Item(drop) => drop.stock.is_some(),
        Body::Choice(choice) if choice.kind == ChoiceKind::Pick => {
            node.extras().skip_owned
                || choice
                    .entries
                    .iter()
                    .all(|entry| entry.analysis.certainty == Certainty::Conditional)
        }
        _ => false,
    }
}

fn add_all(found: &mut RoutesByItem, route: &Route, below: &RoutesByItem) {
    for (item, routes) in below {
        for rest in routes {
            add(found.entry(*item).or_default(), joined(route, rest));
        }
    }
}

fn joined(outer: &Route, inner: &[Arc<str>]) -> Route {
    outer
        .iter()
        .chain(inner.iter().filter(|words| !outer.contains(words)))
        .cloned()
        .collect()
}

/// Adds a route, and removes those that require more than another. If too many remain, they are
/// replaced by the conditions that they share.
fn add(routes: &mut Vec<Route>, route: Route) {
    const MAX_ROUTES: usize = 6;
    let is_subset =
        |easier: &Route, harder: &Route| easier.iter().all(|words| harder.contains(words));
    if routes.iter().any(|known| is_subset(known, &route)) {
        return;
    }
    routes.retain(|known| !is_subset(&route, known));
    routes.push(route);
    if routes.len() > MAX_ROUTES {
        let shared: HashSet<_> = routes[0]
            .iter()
            .filter(|words| routes.iter().all(|route| route.contains(words)))
            .cloned()
            .collect();
        routes.truncate(1);
        routes[0].retain(|words| shared.contains(words));
        routes[0].push("one of several conditions".into());
    }
}
