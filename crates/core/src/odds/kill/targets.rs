//! What a stack adds to the targets of a question.

use std::{ops::RangeInclusive, ptr, rc::Rc};

use super::{
    amount,
    distribution::Combine,
    evaluator::{Acceptance, Evaluator},
    state::{Context, PropInScope, State},
    sums::{DropSums, KeySums},
};
use crate::{
    Rarity,
    odds::{
        asking::{
            keys::{ContextId, Key},
            wanted::Wanted,
        },
        math::{
            budget::{Exactly, Intractable, STATE_BUDGET},
            joint::JointAmounts,
        },
    },
    table::{
        fact_scope::Bindings,
        node::{ItemDrop, Node},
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
        let filter = |target: usize| &wanted.targets[target].filter;
        let told_apart = |target: &usize| {
            if filter(*target).tests_amount() {
                u64::MAX
            } else {
                wanted.caps[*target]
            }
        };
        let Some(cap) = targets.iter().map(told_apart).max() else {
            return Ok(DropSums::empty(1.0));
        };
        let acceptance = self.acceptance(wanted, targets, context)?;
        if !wanted.is_joint {
            let accepted = acceptance.iter().find(|(targets, _)| !targets.is_empty());
            let row = accepted.map(|&(_, chance)| KeySums {
                least: *range.start(),
                most: *range.end(),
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
                let targets = targets.iter();
                let targets = targets.filter(|target| filter(**target).allows_amount(amount));
                terms.push((targets.map(capped).collect(), share * chance));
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
        &mut self,
        drop: &ItemDrop,
        range: &RangeInclusive<u64>,
        cap: u64,
        context: ContextId,
        state: State,
    ) -> Exactly<Vec<(u64, f64)>> {
        if range.start() == range.end() || *range.start() >= cap {
            return Ok(vec![(*range.start(), 1.0)]);
        }
        let counts = &self.counts(&drop.amount, context, state)?;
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
}
