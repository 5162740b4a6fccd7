//! What a stack adds to the targets of a question.
//!
//! The props of a stack are rolled after it drops, and change nothing else. So they are evaluated
//! by themselves, once for each set of prop rules, and give the chance that each target accepts
//! the stack.

use std::{ops::RangeInclusive, ptr, rc::Rc, sync::Arc};

use super::{
    amount,
    distribution::{Combine, Order},
    evaluator::{Acceptance, Evaluator, Timeline},
    state::{Context, PropInScope, State},
    sums::{DropSums, KeySums},
};
use crate::{
    FactValue, ItemId, Limit, Rarity,
    odds::{
        asking::{
            filter::SeenProp,
            keys::{ContextId, Key},
            question::Question,
            wanted::Wanted,
        },
        math::{
            budget::{Exactly, Intractable, STATE_BUDGET},
            joint::{Amounts, JointAmounts},
        },
    },
    support::collections::{HashMap, IndexMap, IndexSet},
    table::{
        choice::weight_value,
        fact_scope::{Bindings, FactScope},
        node::{ItemDrop, Node, PropRule, PropSource},
    },
};

impl Evaluator<'_> {
    /// The props in scope inside `node` that can affect a target, innermost first.
    pub(crate) fn props_inside(
        &self,
        node: &Node,
        outer: &Context,
        bound: &Bindings,
    ) -> Vec<PropInScope> {
        let Some(wanted) = self.question.wanted.as_ref() else {
            return Vec::new();
        };
        if wanted.props.is_empty() {
            return Vec::new();
        }
        let own = &node.extras().props;
        let mut props = Vec::new();
        for rule in own {
            // The tables of one stack's props can exclude each other's entries.
            if wanted.props.contains(&rule.name) || rule.source.table().is_some() {
                props.push(PropInScope {
                    name: rule.name,
                    address: ptr::from_ref(rule).addr(),
                    bound: bound.clone(),
                });
            }
        }
        for prop in &outer.props {
            if own.iter().all(|rule| rule.name != prop.name) {
                props.push(prop.clone());
            }
        }
        props
    }

    /// The sums of one stack that surely drops, and whose amounts have this mean and range.
    pub(crate) fn track(
        &mut self,
        wanted: &Wanted,
        drop: &ItemDrop,
        mean: f64,
        range: RangeInclusive<u64>,
        context: ContextId,
        state: State,
    ) -> Exactly<DropSums> {
        let rarity: Option<Rarity> = self.context(context).rarity.or(drop.listed_rarity());
        let targets: Vec<usize> = wanted.covering(drop.item, rarity).collect();
        let Some(cap) = targets.iter().map(|target| wanted.caps[*target]).max() else {
            return Ok(DropSums::empty(1.0));
        };
        let acceptance = self.acceptance(wanted, targets, context)?;
        if !wanted.is_joint {
            let accepted = acceptance.iter().find(|(targets, _)| !targets.is_empty());
            let row = accepted.map(|&(_, chance)| KeySums {
                key: self.catalog.add(Key::Match, range, rarity),
                sure: acceptance.len() == 1,
                hit: chance,
                amount: chance * mean,
                stacks: chance,
            });
            return Ok(DropSums::of(row));
        }
        let mut terms = Vec::new();
        for (amount, share) in self.stack_amounts(drop, &range, cap, context, state)? {
            for (targets, chance) in acceptance.iter() {
                let capped = |target: &usize| (*target, amount.min(wanted.caps[*target]));
                terms.push((targets.iter().map(capped).collect(), share * chance));
            }
        }
        self.budget().spend(terms.len() as u64)?;
        Ok(DropSums {
            joint: JointAmounts::new(&wanted.caps, terms),
            ..DropSums::empty(1.0)
        })
    }

    /// Each amount of a stack that drops, with its chance. All from `cap` up count as `cap`.
    fn stack_amounts(
        &self,
        drop: &ItemDrop,
        range: &RangeInclusive<u64>,
        cap: u64,
        context: ContextId,
        state: State,
    ) -> Exactly<Vec<(u64, f64)>> {
        if range.start() == range.end() || *range.start() >= cap {
            return Ok(vec![(*range.start(), 1.0)]);
        }
        let counts = drop.amount.counts(&self.facts(context, state));
        let Context { scale, round, .. } = *self.context(context);
        let mut amounts = Vec::new();
        let mut rest = 1.0;
        for (index, (amount, chance)) in amount::outcomes(counts, scale, round).enumerate() {
            if index > STATE_BUDGET {
                return Err(Intractable);
            }
            // The amounts rise, and rounding moves one by 1 at most.
            if amount > cap {
                amounts.push((cap, f64::max(rest, chance)));
                break;
            }
            rest -= chance;
            if amount > 0 {
                amounts.push((amount, chance));
            }
        }
        let total: f64 = amounts.iter().map(|(_, ways)| ways).sum();
        for (_, ways) in &mut amounts {
            *ways /= total;
        }
        Ok(amounts)
    }

    fn acceptance(
        &mut self,
        wanted: &Wanted,
        targets: Vec<usize>,
        context: ContextId,
    ) -> Exactly<Rc<Acceptance>> {
        let has_no_test = |target: &usize| wanted.targets[*target].filter.tests.is_empty();
        if targets.iter().all(has_no_test) {
            return Ok(Rc::new(vec![(targets, 1.0)]));
        }
        let key = (self.context(context).props.clone(), targets);
        if let Some(known) = self.accepted.get(&key) {
            return Ok(known.clone());
        }
        let acceptance = Rc::new(self.roll_props(wanted, &key.0, &key.1)?);
        self.accepted.insert(key, acceptance.clone());
        Ok(acceptance)
    }

    /// Follows the props in the order that they are rolled, and drops each target that fails a test.
    fn roll_props(
        &mut self,
        wanted: &Wanted,
        props: &[PropInScope],
        targets: &[usize],
    ) -> Exactly<Acceptance> {
        let rules = self.prop_rules(props)?;
        let tests_of = |target: usize| &wanted.targets[target].filter.tests;
        let mut ids = IndexSet::default();
        let mut start = Vec::new();
        for &target in targets {
            let mut passes = true;
            for test in tests_of(target) {
                ids.extend(test.value.as_deref().map(ItemId::new));
                let is_rolled = props.iter().any(|prop| prop.name == test.prop);
                passes &= is_rolled || test.passes(SeenProp::Missing);
            }
            if passes {
                start.push(target);
            }
        }

        let tables: Vec<_> = rules
            .iter()
            .filter_map(|rule| rule.source.table())
            .collect();
        let question = Question::new(
            &self.question.table.with_lists(tables),
            &self.question.encounter,
            self.question
                .options
                .after_kills(self.kills)
                .with_hidden(true),
        )
        .wanting(Wanted::each_of(ids));
        let mut inner = Evaluator::new(&question, Timeline::Frozen);
        inner.start_part(self.budget().0);

        let mut ways = IndexMap::from_iter([((State::EMPTY, start), 1.0)]);
        let mut follow = || -> Exactly<()> {
            for (prop, rule) in props.iter().zip(&rules) {
                let mut next = IndexMap::default();
                let mut results = HashMap::default();
                for ((state, targets), chance) in &ways {
                    if !results.contains_key(state) {
                        results.insert(*state, inner.prop_results(rule, &prop.bound, *state)?);
                    }
                    for (after, result, share) in &results[state] {
                        inner.budget().spend(16)?;
                        let mut left: Vec<usize> = targets.clone();
                        left.retain(|target| {
                            let tests = tests_of(*target).iter();
                            let mut tests = tests.filter(|test| test.prop == prop.name);
                            tests.all(|test| test.passes(result.seen()))
                        });
                        *next.entry((*after, left)).or_insert(0.0) += chance * share;
                    }
                }
                ways = next;
            }
            Ok(())
        };
        let result = follow();
        self.budget().0 = inner.budget().0;
        result?;

        let mut acceptance: IndexMap<Vec<usize>, f64> = IndexMap::default();
        for ((_, targets), chance) in ways {
            *acceptance.entry(targets).or_default() += chance;
        }
        Ok(acceptance.into_iter().collect())
    }
}

impl<'t> Evaluator<'t> {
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
        state: State,
    ) -> Exactly<Vec<(State, RolledProp, f64)>> {
        let context = self.add_context(Context {
            bound: bound.clone(),
            ..Context::root(false)
        });
        let facts = self.facts(context, state);
        let chance = rule.chance.as_ref();
        let chance = chance.map_or(1.0, |chance| chance.value(&facts).to_f64());
        let mut results = vec![(state, RolledProp::Missing, 1.0 - chance)];
        if let Some(rules) = rule.source.table() {
            let wanted: Arc<Wanted> = self.question.wanted.clone().ok_or(Intractable)?;
            for (end, sums) in self.list(&rules.nodes, Order::All, context, state)?.iter() {
                if sums.joint.is_too_large() {
                    return Err(Intractable);
                }
                for (amounts, share) in sums.joint.terms(sums.mass) {
                    let list = RolledProp::List(listed_ids(&wanted, &amounts));
                    results.push((end.state, list, chance * share));
                }
            }
        } else {
            for (value, share) in single_values(&rule.source, &facts)? {
                results.push((state, value, chance * share));
            }
        }
        results.retain(|(_, _, chance)| *chance > 0.0);
        Ok(results)
    }
}

/// A list has only the ids that a test asks about.
enum RolledProp {
    Missing,
    Single(FactValue),
    List(Vec<ItemId>),
}

impl RolledProp {
    fn seen(&self) -> SeenProp<'_> {
        match self {
            Self::Missing => SeenProp::Missing,
            Self::Single(value) => SeenProp::Single(value),
            Self::List(ids) => SeenProp::List(ids),
        }
    }
}

fn listed_ids(wanted: &Wanted, amounts: &Amounts) -> Vec<ItemId> {
    let targets = amounts.iter().map(|(target, _)| &wanted.targets[target]);
    targets.filter_map(|need| need.filter.only_item()).collect()
}

/// The results of a prop that runs no table, each with its chance.
fn single_values(source: &PropSource, facts: &FactScope<'_>) -> Exactly<Vec<(RolledProp, f64)>> {
    let mut values = Vec::new();
    match source {
        PropSource::Formula(formula) => values.push((formula.value(facts).finite(), 1.0)),
        PropSource::Range(range) => {
            let counts = range.counts(facts);
            if counts.len() > STATE_BUDGET as u64 || counts.span().max > Limit::Amount.max() {
                return Err(Intractable);
            }
            values.extend(
                counts
                    .chances()
                    .map(|(number, chance)| (number.into(), chance)),
            );
        }
        PropSource::Choose(options) => {
            for (value, weight) in options {
                values.push((value.clone(), weight_value(weight, facts)));
            }
        }
        _ => return Err(Intractable),
    }
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    if total == 0.0 {
        return Ok(vec![(RolledProp::Missing, 1.0)]);
    }
    let share = |(value, weight)| (RolledProp::Single(value), weight / total);
    Ok(values.into_iter().map(share).collect())
}
