//! Rolls the props of one stack.

use smallvec::SmallVec;

use super::{context::RollContext, scope::RuleScope};
use crate::{
    Limit, Symbol,
    model::props::{PropList, PropStack, PropValue, Props},
    support::recursion::ensure_stack,
    table::{
        choice::weight_value,
        node::{Node, PropRule, PropSource},
    },
};

/// Runs the rules of a prop's table.
type RunRules = fn(&mut RollContext<'_>, &[Node], &RuleScope<'_>);

/// The innermost rule for a name decides, even if its `chance` fails.
pub(super) fn roll(roll: &mut RollContext<'_>, scope: &RuleScope<'_>, run: RunRules) -> Props {
    let outer_groups = roll.scratch.closed_groups.len();
    let mut props = PropList::new();
    let mut decided = SmallVec::<[Symbol; 8]>::new();
    for layer in std::iter::successors(scope.props, |layer| layer.outer) {
        let prop_scope = RuleScope {
            bound: layer.bound,
            player: scope.player,
            prop_depth: scope.prop_depth + 1,
            ..RuleScope::new(scope.stream.details())
        };
        for rule in layer.rules {
            if decided.binary_search(&rule.name).is_err()
                && let Some(value) = prop(roll, rule, &prop_scope, run)
            {
                props.push((rule.name, value));
            }
        }
        if layer.outer.is_some() {
            decided.extend(layer.rules.iter().map(|rule| rule.name));
            decided.sort_unstable();
        }
    }
    roll.scratch.closed_groups.truncate(outer_groups);
    props.sort_unstable_by_key(|(name, _)| *name);
    Props::from_sorted(props)
}

#[inline]
fn prop(
    roll: &mut RollContext<'_>,
    rule: &PropRule,
    scope: &RuleScope<'_>,
    run: RunRules,
) -> Option<PropValue> {
    roll.add_work(rule.formula_cost);
    if let Some(chance) = &rule.chance {
        let chance = chance.value(&roll.facts(scope));
        if !roll.dice.chance(scope.stream, chance) {
            return None;
        }
    }
    let first = roll.rolled.stacks.len();
    Some(match &rule.source {
        PropSource::Formula(formula) => formula.value(&roll.facts(scope)).into(),
        PropSource::Range(range) => {
            let counts = range.counts(&roll.facts(scope));
            let number = roll.dice.count(scope.stream, counts);
            roll.clamp(Limit::Amount, number).into()
        }
        PropSource::Choose(options) => {
            let weights: SmallVec<[f64; 16]> = options
                .iter()
                .map(|(_, weight)| weight_value(weight, &roll.facts(scope)))
                .collect();
            let index = roll.dice.choose(scope.stream, weights.iter().copied())?;
            options[index].0.clone().into()
        }
        PropSource::Table(rules) => {
            let scope = RuleScope {
                keeps_only_ids: true,
                ..*scope
            };
            ensure_stack(|| run(roll, &rules.nodes, &scope));
            let stacks = roll.rolled.stacks.drain(first..);
            PropValue::List(stacks.map(|stack| stack.item).collect())
        }
        PropSource::Stacks(rules) => {
            ensure_stack(|| run(roll, &rules.nodes, scope));
            if roll.rolled.stacks.len() == first {
                return Some(PropValue::List(Vec::new()));
            }
            let stacks = roll.rolled.stacks.drain(first..).map(|stack| PropStack {
                item: stack.item,
                amount: stack.amount,
                rarity: stack.rarity,
                props: stack.props,
            });
            PropValue::Stacks(stacks.collect())
        }
    })
}
