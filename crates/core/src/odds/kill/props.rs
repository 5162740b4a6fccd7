//! The chance that the props of a stack pass the tests of each target.
//!
//! The props of a stack are rolled after it drops, and change nothing else. So they are evaluated
//! by themselves, once for each set of prop rules. A test inside a prop's `stacks` becomes a target
//! of that prop's table, which another evaluator follows in the same way.

use std::{collections::hash_map::Entry, ptr, sync::Arc};

use super::{
    distribution::{Combine, Order},
    evaluator::{Acceptance, Evaluator, Timeline},
    state::{Context, PropInScope, State},
};
use crate::{
    Limit, Symbol,
    odds::{
        asking::{
            filter::{PropTest, SeenProp, StackFilter, path_inside},
            lone_picks::LonePicks,
            question::Question,
            random::{RolledValue, ValueLister},
            wanted::Wanted,
        },
        math::budget::{Exactly, Intractable, STATE_BUDGET},
    },
    support::collections::{HashMap, IndexMap, IndexSet},
    table::{
        choice::weight_value,
        fact_scope::Bindings,
        node::{PropRule, PropSource},
    },
};

/// The props that are rolled already, as far as a later one reads them.
type Earlier = Vec<(Symbol, RolledValue)>;

/// One result of a prop.
enum RolledProp {
    Missing,
    Single(RolledValue),
    /// The targets of the inner evaluator that the prop's table has met.
    List(Vec<usize>),
}

/// A target's test of one prop.
struct PlacedTest<'w> {
    target: usize,
    test: &'w PropTest,
    /// For a prop with a table: the inner targets, any one of which is what the test looks for.
    inner: Option<Vec<usize>>,
}

impl PlacedTest<'_> {
    fn passes(&self, prop: &RolledProp) -> bool {
        self.test.passes(match (prop, &self.inner) {
            (RolledProp::Missing, _) => false,
            (RolledProp::Single(value), _) => self.test.finds(SeenProp::Single(&value.typical())),
            (RolledProp::List(_), None) => true,
            (RolledProp::List(met), Some(inner)) => inner.iter().any(|own| met.contains(own)),
        })
    }
}

impl<'t> Evaluator<'t> {
    /// Follows the props in the order that they are rolled, and drops each target that fails a test.
    pub(super) fn roll_props(
        &mut self,
        wanted: &Wanted,
        props: &[PropInScope],
        targets: &[usize],
    ) -> Exactly<Acceptance> {
        let rules = self.prop_rules(props)?;
        let mut filters: IndexSet<StackFilter> = IndexSet::default();
        let mut tests: Vec<Vec<PlacedTest<'_>>> = rules.iter().map(|_| Vec::new()).collect();
        let mut start = targets.to_vec();
        for &target in targets {
            for test in &wanted.targets[target].filter.tests {
                let Some(index) = tested_prop(test, &rules) else {
                    start.retain(|own| *own != target || test.passes(false));
                    continue;
                };
                let rule = rules[index];
                let inner = rule.source.table().and_then(|_| test.inner_filters(rule));
                let inner = inner.map(|own| {
                    own.into_iter()
                        .map(|own| filters.insert_full(own).0)
                        .collect()
                });
                tests[index].push(PlacedTest {
                    target,
                    test,
                    inner,
                });
            }
        }

        let tables = rules.iter().filter_map(|rule| rule.source.table());
        let mut question = Question::new(
            &self.question.table.with_lists(tables.clone()),
            self.encounter(),
            self.question
                .options
                .after_kills(self.kills)
                .with_hidden(true),
        )
        .wanting(Wanted::each_of(filters));
        // A table that two props roll is there only once, so its picks would seem to run once.
        if question.table.parts().len() < tables.count() {
            Arc::make_mut(&mut question.survey).lone_picks = LonePicks::default();
        }
        let mut inner = Evaluator::new(&question, Timeline::Frozen);
        inner.start_part(self.budget().0);
        let result = inner.follow_props(props, &rules, &tests, start);
        self.budget().0 = inner.budget().0;
        result
    }

    fn follow_props(
        &mut self,
        props: &[PropInScope],
        rules: &[&'t PropRule],
        tests: &[Vec<PlacedTest<'_>>],
        targets: Vec<usize>,
    ) -> Exactly<Acceptance> {
        let mut ways = IndexMap::from_iter([((State::EMPTY, Earlier::new(), targets), 1.0)]);
        for (index, (prop, tests)) in props.iter().zip(tests).enumerate() {
            let later = rules[index + 1..].iter().flat_map(|rule| &rule.reads);
            let later: Vec<Symbol> = later.copied().collect();
            let reads = later.iter().filter(|name| **name == prop.name).count();
            let mut next = IndexMap::default();
            let mut results = HashMap::default();
            for ((state, earlier, targets), chance) in &ways {
                if let Entry::Vacant(unknown) = results.entry((state, earlier)) {
                    let found = self.prop_results(rules[index], &prop.bound, earlier, *state)?;
                    unknown.insert(cut_for_tests(found, tests));
                }
                for (after, result, share) in &results[&(state, earlier)] {
                    self.budget().spend(16 + 64 * later.len() as u64)?;
                    let mut left = targets.clone();
                    for test in tests.iter().filter(|test| !test.passes(result)) {
                        left.retain(|target| *target != test.target);
                    }
                    let mut known = earlier.clone();
                    known.retain(|(name, _)| later.contains(name));
                    match result {
                        // Two reads of a spread would be taken for two rolls.
                        RolledProp::Single(RolledValue::Spread(_)) if reads > 1 => {
                            return Err(Intractable);
                        }
                        RolledProp::Single(value) if reads > 0 => {
                            known.push((prop.name, value.clone()));
                        }
                        _ => {}
                    }
                    *next.entry((*after, known, left)).or_insert(0.0) += chance * share;
                }
                if next.len() > STATE_BUDGET {
                    return Err(Intractable);
                }
            }
            ways = next;
        }
        let mut acceptance: IndexMap<Vec<usize>, f64> = IndexMap::default();
        for ((_, _, targets), chance) in ways {
            *acceptance.entry(targets).or_default() += chance;
        }
        Ok(acceptance.into_iter().collect())
    }

    /// An error if a prop can change from kill to kill, which the states of a chain do not show.
    fn prop_rules(&mut self, props: &[PropInScope]) -> Exactly<Vec<&'t PropRule>> {
        let nodes = self.question.table.nodes();
        self.budget().spend(nodes.len() as u64)?;
        let mut rules = Vec::new();
        for prop in props {
            let mut all = nodes.iter().flat_map(|node| &node.extras().props);
            let rule = all.find(|rule| ptr::from_ref(*rule).addr() == prop.address);
            let rule = rule.ok_or(Intractable)?;
            let counts_kills = self.timeline == Timeline::Advancing;
            if rule.reads_state() || (counts_kills && rule.reads_kills()) {
                return Err(Intractable);
            }
            rules.push(rule);
        }
        Ok(rules)
    }

    /// Each result of one prop, with the state that it leaves and its chance.
    fn prop_results(
        &mut self,
        rule: &'t PropRule,
        bound: &Bindings,
        earlier: &Earlier,
        state: State,
    ) -> Exactly<Vec<(State, RolledProp, f64)>> {
        let context = self.add_context(Context {
            bound: bound.clone(),
            ..Context::root(false)
        });
        let (chance, singles) = self.list_values(context, state, |facts, budget| {
            single_values(rule, &mut ValueLister::new(facts, earlier, budget))
        })?;
        let mut results = vec![(state, RolledProp::Missing, 1.0 - chance)];
        for (value, share) in singles {
            results.push((state, value, chance * share));
        }
        if let Some(rules) = rule.source.table() {
            for (end, sums) in self.list(&rules.nodes, Order::All, context, state)?.iter() {
                if sums.joint.is_too_large() {
                    return Err(Intractable);
                }
                for (amounts, share) in sums.joint.terms(sums.mass) {
                    let met = amounts.iter().map(|(target, _)| target).collect();
                    results.push((end.state, RolledProp::List(met), chance * share));
                }
            }
        }
        results.retain(|(_, _, chance)| *chance > 0.0);
        Ok(results)
    }
}

/// The index of the prop that a test is about.
fn tested_prop(test: &PropTest, rules: &[&PropRule]) -> Option<usize> {
    let leads_inside = |rule: &&PropRule| {
        rule.source.table().is_some() && path_inside(&test.prop, &rule.name).is_some()
    };
    let by_name = rules.iter().position(|rule| rule.name == test.prop);
    by_name.or_else(|| rules.iter().position(leads_inside))
}

/// Cuts each spread where a test begins or ends, so that its middle stands for all of it.
fn cut_for_tests(
    mut results: Vec<(State, RolledProp, f64)>,
    tests: &[PlacedTest<'_>],
) -> Vec<(State, RolledProp, f64)> {
    for [low, high] in tests.iter().filter_map(|own| own.test.numbers()) {
        for (state, result, chance) in std::mem::take(&mut results) {
            let RolledProp::Single(value) = &result else {
                results.push((state, result, chance));
                continue;
            };
            for (piece, share) in value.pieces([low, high]) {
                results.push((state, RolledProp::Single(piece), chance * share));
            }
        }
    }
    results
}

/// The chance of a prop, and each of its values with its share. A prop with a table has no values.
fn single_values(
    rule: &PropRule,
    lister: &mut ValueLister<'_>,
) -> Exactly<(f64, Vec<(RolledProp, f64)>)> {
    let mut others = rule.formulas();
    if let PropSource::Formula(value) = &rule.source {
        others.retain(|formula| !ptr::eq(*formula, value));
    }
    if others.iter().any(|formula| lister.reads_spread(formula)) {
        return Err(Intractable);
    }
    let chance = rule.chance.as_ref();
    let chance = lister.with_scope(|facts| chance.map_or(1.0, |own| own.value(facts).to_f64()));
    let mut values = Vec::new();
    match &rule.source {
        PropSource::Formula(formula) => values.extend(lister.values(formula)?),
        PropSource::Range(range) => {
            let counts = lister.counts(range)?;
            if counts.len() > STATE_BUDGET as u64 || counts.largest() > Limit::Amount.max() {
                return Err(Intractable);
            }
            for (number, chance) in counts.chances() {
                values.push((RolledValue::Exactly(number.into()), chance));
            }
        }
        PropSource::Choose(options) => {
            for (value, weight) in options {
                let weight = lister.with_scope(|facts| weight_value(weight, facts));
                values.push((RolledValue::Exactly(value.clone()), weight));
            }
        }
        PropSource::Table(_) | PropSource::Stacks(_) => return Ok((chance, Vec::new())),
    }
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    if total == 0.0 {
        return Ok((0.0, Vec::new()));
    }
    let share = |(value, weight): (RolledValue, f64)| {
        let value = match value {
            RolledValue::Exactly(value) => RolledValue::Exactly(value.finite()),
            spread => spread,
        };
        (RolledProp::Single(value), weight / total)
    };
    Ok((chance, values.into_iter().map(share).collect()))
}
