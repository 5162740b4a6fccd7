//! Rolls the props of one stack.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    context::Roll,
    dice::{ChoiceRng, Chooser},
    scope::{PropLayer, Scope},
};
use crate::{
    Limit, Symbol,
    chance::choose_by_scan,
    formula::FormulaScope,
    model::props::{PropList, PropStack, PropValue, Props},
    table::{
        choice::weight_value,
        node::{PropRule, PropSource, Rules},
        op::Mode,
        values::{Quantity, count_of},
    },
};

impl Roll<'_> {
    /// The innermost rule for a name decides, even if its `chance` fails.
    #[inline(never)]
    pub(super) fn props(&mut self, innermost: &PropLayer<'_>, outer: &Scope<'_>) -> Props {
        let outer_groups = self.scratch.closed_groups.len();
        self.scratch.is_used = true;
        let mut shared = self.scratch.spare_props.take();
        let props = Arc::make_mut(&mut shared);
        props.clear();
        let mut scope = Scope {
            player: outer.player,
            prop_depth: outer.prop_depth + 1,
            mode: Mode::PLAIN.with(Mode::TRACED, self.is_traced),
            ..Scope::EMPTY
        };
        // One bit for each name so far, so that most names need no search.
        let mut seen = 0u64;
        let mut next = Some(innermost);
        while let Some(layer) = next {
            scope.bound = layer.bound;
            for rule in &layer.node.extras().props {
                let bit = 1 << (rule.name.stable_hash() % 64);
                if seen & bit == 0 || !is_decided(rule.name, innermost, layer) {
                    self.add_prop(rule, props, &scope);
                }
                seen |= bit;
            }
            next = layer.outer;
        }
        self.scratch.closed_groups.truncate(outer_groups);
        props.sort_unstable_by_key(|(name, _)| *name);
        self.scratch.spare_props.finish(shared)
    }

    #[inline(always)]
    fn add_prop(&mut self, rule: &PropRule, props: &mut PropList, scope: &Scope<'_>) {
        self.add_work(rule.formula_cost);
        match &rule.source {
            PropSource::Range(Quantity::Constant(span)) if rule.chance.is_none() => {
                let number = self.dice.details().within(*span);
                props.push((rule.name, PropValue::Single(number.into())));
            }
            _ => {
                if let Some(value) = self.prop(rule, props, scope) {
                    props.push((rule.name, value));
                }
            }
        }
    }

    /// Rolls a prop. Its formulas can read the `earlier` ones.
    #[inline(never)]
    fn prop(
        &mut self,
        rule: &PropRule,
        earlier: &[(Symbol, PropValue)],
        scope: &Scope<'_>,
    ) -> Option<PropValue> {
        self.add_work((rule.reads.len() * earlier.len()) as u64);
        let locals = |name| match earlier.iter().find(|(own, _)| *own == name)? {
            (_, PropValue::Single(value)) => Some(value.clone()),
            _ => None,
        };
        if let Some(chance) = &rule.chance {
            let chance = chance.value(&FormulaScope::new(&self.facts(scope), &locals, 0));
            if !self.dice.details().chance(chance) {
                return None;
            }
        }
        let seed = if rule.is_random {
            self.dice.details().seed()
        } else {
            0
        };
        Some(match &rule.source {
            PropSource::Formula(formula) => self.roll_formula(formula, seed, &locals, scope).into(),
            PropSource::Range(range) => {
                let number = if let Quantity::Random { formula, .. } = range {
                    let value = self.roll_formula(formula, seed, &locals, scope);
                    value.as_number().map_or(0, count_of)
                } else {
                    let counts = range.counts(&FormulaScope::new(&self.facts(scope), &locals, 0));
                    self.dice.details().count(counts)
                };
                self.clamp(Limit::Amount, number).into()
            }
            PropSource::Choose(options) => {
                let facts = self.facts(scope);
                let facts = FormulaScope::new(&facts, &locals, 0);
                let weights: SmallVec<[f64; 16]> = options
                    .iter()
                    .map(|(_, weight)| weight_value(weight, &facts))
                    .collect();
                let details = self.dice.details();
                let index = choose_by_scan(weights.iter().copied(), || details.unit())?;
                options[index].0.clone().into()
            }
            PropSource::Table(rules) => self.prop_table(rules, true, scope),
            PropSource::Stacks(rules) => self.prop_table(rules, false, scope),
        })
    }

    #[inline(never)]
    fn prop_table(&mut self, rules: &Rules, keeps_only_ids: bool, scope: &Scope<'_>) -> PropValue {
        let first = self.stacks();
        let mapped = self.mapped_stacks.replace(first);
        let scope = Scope {
            keeps_only_ids,
            ..*scope
        };
        let chooser = std::mem::replace(&mut self.dice.chooser, Chooser::Details);
        self.call(rules, &scope);
        self.dice.chooser = chooser;
        self.mapped_stacks.set(mapped);
        let stacks = self.rolled.stacks.drain(first..);
        if keeps_only_ids || stacks.len() == 0 {
            return PropValue::List(stacks.map(|stack| stack.item).collect());
        }
        let stacks = stacks.map(|stack| PropStack {
            item: stack.item,
            amount: stack.amount,
            rarity: stack.rarity,
            props: stack.props,
        });
        PropValue::Stacks(stacks.collect())
    }
}

/// Whether a layer inside `layer` has a rule for the name.
#[inline(never)]
fn is_decided(name: Symbol, innermost: &PropLayer<'_>, layer: &PropLayer<'_>) -> bool {
    let layers = std::iter::successors(Some(innermost), |inner| inner.outer);
    let mut inside = layers.take_while(|inner| !std::ptr::eq(*inner, layer));
    inside.any(|inner| inner.node.program.prop_names.binary_search(&name).is_ok())
}
