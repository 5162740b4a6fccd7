//! Which facts a table reads from outside, and which of their values are worth trying.

use std::{collections::BTreeSet, sync::Arc};

use crate::{
    FactKind, FactValue, Symbol, Table,
    formula::{BuiltIn, Comparison, FactOwner, FactRef, FactSource, Formula},
    support::{
        collections::{HashMap, IndexMap, IndexSet},
        recursion::ensure_stack,
    },
    table::node::{Body, Node, Rules},
};

/// The facts that a game can change the odds with, and their defaults. A fact that a `with` sets
/// wherever it is read is not among them.
pub(super) fn free_facts(table: &Table) -> Vec<(Symbol, FactValue)> {
    let dependencies = table.dependencies();
    let mut facts = table.facts();
    facts.retain(|(name, _)| dependencies.facts.contains(name));
    let nodes = table.nodes();
    let set = nodes.iter().flat_map(|node| &node.extras().with);
    let set: BTreeSet<_> = set.map(|(name, _)| *name).collect();
    if !set.is_empty() && !dependencies.custom_code {
        let mut read = FactReads::new();
        let mut cache = HashMap::default();
        for node in table.lists().flat_map(|rules| &rules.nodes) {
            read.extend(reads_from_outside(node, &mut cache));
        }
        facts.retain(|(name, _)| !set.contains(name) || read.iter().any(|(read, _)| read == name));
    }
    facts
}

/// Facts, each with whether it is read by a bare name, which a `with` can set.
type FactReads = BTreeSet<(Symbol, bool)>;

fn reads_from_outside(node: &Node, cache: &mut HashMap<*const Rules, FactReads>) -> FactReads {
    let entry = |fact: &FactRef| (fact.name, fact.owner == FactOwner::Nearest);
    let mut reads = FactReads::new();
    let key = match &node.body {
        Body::Table(rules) => Some(Arc::as_ptr(rules)),
        _ => None,
    };
    if let Some(known) = key.and_then(|key| cache.get(&key)) {
        reads = known.clone();
    } else {
        for child in node.body.children() {
            reads.extend(ensure_stack(|| reads_from_outside(child, cache)));
        }
        if let Some(key) = key {
            cache.insert(key, reads.clone());
        }
    }
    let formulas = node
        .drop_formulas()
        .into_iter()
        .chain(node.update_formulas());
    reads.extend(formulas.flat_map(Formula::facts).map(entry));
    reads.extend(
        node.chances()
            .filter_map(|chance| Some(entry(&chance.luck.as_ref()?.fact))),
    );

    let extras = node.extras();
    for (name, _) in &extras.with {
        reads.remove(&(*name, true));
    }
    for (_, formula) in &extras.with {
        reads.extend(formula.facts().into_iter().map(entry));
    }
    for chained in extras.chains() {
        reads.extend(reads_from_outside(chained, cache));
    }
    reads
}

/// For each free fact, the values other than its default that may change the odds.
///
/// They are the other value of a true-or-false fact, each text that a fact is compared with, and
/// the numbers on both sides of each comparison.
pub(super) fn values_to_try(table: &Table) -> IndexMap<Symbol, IndexSet<FactValue>> {
    let mut values: IndexMap<Symbol, IndexSet<FactValue>> = IndexMap::default();
    let nodes = table.nodes();
    let with = || nodes.iter().flat_map(|node| &node.extras().with);
    let all = nodes.iter().flat_map(|node| node.drop_formulas());
    let updates = nodes.iter().flat_map(|node| node.update_formulas());
    for formula in all.chain(with().map(|(_, formula)| formula)).chain(updates) {
        add_compared_values(formula, &mut values);
    }
    // A `with` may pass a fact on under another name.
    for (name, formula) in with() {
        if let Formula::Fact(fact) = formula {
            let passed_on = values.get(name).cloned().unwrap_or_default();
            values.entry(fact.name).or_default().extend(passed_on);
        }
    }

    let mut free = IndexMap::default();
    for (name, default) in free_facts(table) {
        let mut own = values.swap_remove(&name).unwrap_or_default();
        if let Some(default) = default.as_bool() {
            own.insert((!default).into());
        }
        let min = match BuiltIn::named(&name) {
            Some(BuiltIn::Kills) => 0.0,
            Some(BuiltIn::Players) => 1.0,
            _ => f64::NEG_INFINITY,
        };
        own.retain(|value| *value != default && value.as_number().is_none_or(|value| value >= min));
        // A number that is only calculated with, such as `luck`, still gets one other value.
        if let Some(default) = default.as_number().filter(|_| own.is_empty()) {
            own.insert((default + 1.0).into());
        }
        free.insert(name, own);
    }
    free
}

fn add_compared_values(formula: &Formula, values: &mut IndexMap<Symbol, IndexSet<FactValue>>) {
    if let Formula::Compare(comparison, sides) = formula {
        for fact in formula.facts() {
            let own = values.entry(fact.name).or_default();
            if fact.default.kind() == FactKind::Number {
                let threshold = threshold(sides, fact.name);
                let around = threshold
                    .into_iter()
                    .flat_map(|at| values_around(at, *comparison));
                own.extend(around.map(FactValue::from));
                continue;
            }
            for side in sides.iter() {
                if let Formula::Constant(value) = side
                    && value.kind() == fact.default.kind()
                {
                    own.insert(value.clone());
                }
            }
            // "Any other text", for a fact whose default is the text that it is compared with.
            if fact.default.as_text().is_some() && own.contains(&fact.default) {
                own.insert("other".into());
            }
        }
    }
    for part in formula.operands() {
        add_compared_values(part, values);
    }
}

/// One fact has this value, and every other its default.
struct OneFact(Symbol, f64);

impl FactSource for OneFact {
    fn fact(&self, fact: &FactRef) -> FactValue {
        if fact.name == self.0 {
            self.1.into()
        } else {
            fact.default.clone()
        }
    }
}

/// The value of `fact` at which the two sides cross, found by bisection. It is 25 for
/// `level + 5 >= 30`.
fn threshold(sides: &[Formula; 2], fact: Symbol) -> Option<f64> {
    let order = |value| {
        let facts = OneFact(fact, value);
        sides[0]
            .number(&facts)
            .partial_cmp(&sides[1].number(&facts))
    };
    let mut low = 0.0;
    let at_zero = order(low);
    if at_zero.is_some_and(|order| order.is_eq()) {
        return Some(0.0);
    }
    let mut high = [1e15, -1e15]
        .into_iter()
        .find(|end| order(*end) != at_zero)?;
    for _ in 0..128 {
        let middle = f64::midpoint(low, high);
        if order(middle) == at_zero {
            low = middle;
        } else {
            high = middle;
        }
    }
    format!("{high:.11e}").parse().ok()
}

fn values_around(threshold: f64, comparison: Comparison) -> Vec<f64> {
    let step = if threshold.fract() == 0.0 {
        1.0
    } else {
        10_f64.powf(threshold.abs().log10().floor().min(0.0) - 1.0)
    };
    // Remove float error, so that the value prints as a person would write it.
    let tidy = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
    let mut values = vec![threshold, tidy(threshold + step), tidy(threshold - step)];
    if matches!(comparison, Comparison::Greater | Comparison::AtMost) {
        values.swap(0, 1);
    }
    values
}
