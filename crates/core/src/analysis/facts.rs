//! Which facts a table reads from outside, and which of their values are worth trying.

use std::{cmp::Ordering, collections::BTreeSet, iter, sync::Arc};

use crate::{
    FactKind, FactValue, Symbol, Table,
    formula::{BuiltIn, Comparison, FactOwner, FactRef, FactSource, Formula, Function, Operator},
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

type Values = IndexMap<Symbol, IndexSet<FactValue>>;

/// For each free fact, the values other than its default that may change the odds.
///
/// They are the other value of a true-or-false fact, each text that a fact is compared with, the
/// numbers on both sides of each comparison, and those at which a formula bends.
pub(super) fn values_to_try(table: &Table) -> Values {
    let mut values = Values::default();
    let nodes = table.nodes();
    let with = || nodes.iter().flat_map(|node| &node.extras().with);
    let all = nodes.iter().flat_map(|node| node.drop_formulas());
    let updates = nodes.iter().flat_map(|node| node.update_formulas());
    for formula in all.chain(with().map(|(_, formula)| formula)).chain(updates) {
        add_values(formula, &mut values);
    }
    // A `with` may pass a fact on under another name, or as part of a formula.
    for (name, formula) in with() {
        let inner = values.get(name).cloned().unwrap_or_default();
        if let Formula::Fact(fact) = formula {
            values.entry(fact.name).or_default().extend(inner);
        } else if formula.kind() == FactKind::Number {
            for value in inner
                .into_iter()
                .filter(|value| value.kind() == FactKind::Number)
            {
                add_bends(formula, &Formula::Constant(value), &mut values);
            }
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

fn add_values(formula: &Formula, values: &mut Values) {
    match formula {
        Formula::Compare(comparison, sides) => add_compared(*comparison, sides, values),
        Formula::Call(Function::Min | Function::Max | Function::Clamp | Function::Mod, parts) => {
            for other in &parts[1..] {
                add_bends(&parts[0], other, values);
            }
        }
        Formula::Call(Function::Abs, parts) => {
            add_bends(&parts[0], &Formula::Constant(0.into()), values);
        }
        // The first step of `floor(level / 50)`.
        Formula::Call(Function::Floor | Function::Ceil | Function::Round, parts) => {
            add_bends(&parts[0], &Formula::Constant(1.into()), values);
        }
        // A curve such as `x / (x + 250)` flattens where the terms of its divisor are equal.
        Formula::Arithmetic(_, steps) => {
            for step in steps {
                if let (Operator::Divide, Formula::Arithmetic(first, rest)) = step
                    && let [(Operator::Add, second)] = &rest[..]
                {
                    add_bends(first, second, values);
                }
            }
        }
        _ => {}
    }
    for part in formula.operands() {
        add_values(part, values);
    }
}

fn add_compared(comparison: Comparison, sides: &[Formula; 2], values: &mut Values) {
    for fact in sides.iter().flat_map(Formula::facts) {
        let own = values.entry(fact.name).or_default();
        if fact.default.kind() == FactKind::Number {
            for at in crossings(&sides[0], &sides[1], fact.name) {
                own.extend(
                    values_around(at, comparison)
                        .into_iter()
                        .map(FactValue::from),
                );
            }
            continue;
        }
        for side in sides {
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

/// Adds the values above 0 at which two formulas meet, such as 50 for `level * 10` and `500`.
fn add_bends(one: &Formula, other: &Formula, values: &mut Values) {
    for fact in one.facts().into_iter().chain(other.facts()) {
        let Some(default) = fact.default.as_number() else {
            continue;
        };
        let is_whole = default.fract() == 0.0 && fact.built_in != Some(BuiltIn::Luck);
        for at in crossings(one, other, fact.name)
            .into_iter()
            .filter(|at| *at > 0.0)
        {
            let at = if is_whole && (at > 1.0 || default >= 1.0) {
                at.ceil()
            } else {
                at
            };
            values.entry(fact.name).or_default().insert(at.into());
        }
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

/// The first few values of `fact` at which two formulas cross. It is 25 for `level + 5` and `30`,
/// and 25 and 35 for `abs(level - 30)` and `5`. Negative ones count only if there is no other.
fn crossings(one: &Formula, other: &Formula, fact: Symbol) -> Vec<f64> {
    const MAX_CROSSINGS: usize = 3;
    let order = |value| {
        let facts = OneFact(fact, value);
        one.number(&facts).partial_cmp(&other.number(&facts))
    };
    let mut found = Vec::from_iter((order(0.0) == Some(Ordering::Equal)).then_some(0.0));
    for sign in [1.0, -1.0] {
        let next = |at: &f64| Some(if *at < 128.0 { at + 1.0 } else { at * 1.5 });
        let stops = iter::successors(Some(1.0), next).take_while(|at| *at < 1e15);
        let mut last = (0.0, order(0.0));
        for stop in stops.map(|at| sign * at) {
            let here = order(stop);
            if here != last.1 {
                let at = bisect(last.0, stop, |value| order(value) == last.1);
                if found.last() != Some(&at) {
                    found.push(at);
                }
            }
            if found.len() == MAX_CROSSINGS {
                break;
            }
            last = (stop, here);
        }
        if !found.is_empty() {
            break;
        }
    }
    found
}

/// The first value on the way from `passing` to `failing` that fails the test.
fn bisect(mut passing: f64, mut failing: f64, test: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..80 {
        let middle = f64::midpoint(passing, failing);
        if test(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    if failing.abs() < 1e-12 {
        0.0
    } else {
        tidy(failing)
    }
}

/// Removes float error, so that the value prints as a person would write it.
pub(super) fn tidy(value: f64) -> f64 {
    format!("{value:.11e}").parse().unwrap_or(value)
}

fn values_around(threshold: f64, comparison: Comparison) -> Vec<f64> {
    let step = if threshold.fract() == 0.0 {
        1.0
    } else {
        10_f64.powf(threshold.abs().log10().floor().min(0.0) - 1.0)
    };
    let mut values = vec![threshold, tidy(threshold + step), tidy(threshold - step)];
    if matches!(comparison, Comparison::Greater | Comparison::AtMost) {
        values.swap(0, 1);
    }
    values
}
