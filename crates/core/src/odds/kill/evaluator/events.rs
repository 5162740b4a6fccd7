//! Counts what happens to the rules themselves.

use super::Evaluator;
use crate::{
    odds::{
        asking::keys::{ContextId, Key},
        kill::{
            distribution::{Distribution, DistributionBuilder},
            state::State,
            sums::{DropSums, KeySums},
        },
        math::budget::Exactly,
    },
    support::collections::IndexMap,
    table::node::{Node, RuleEvent},
};

impl Evaluator<'_> {
    /// Adds `event` to each of the ways in `drops`, if figures are kept for it.
    pub(super) fn with_event(
        &mut self,
        node: &Node,
        event: RuleEvent,
        drops: Distribution,
    ) -> Exactly<Distribution> {
        let key = Key::Rule(node.address(), event);
        if !self.question.options.by_rule || !self.records(key) {
            return Ok(drops);
        }
        let once = DropSums::of([KeySums::once(self.catalog.add(key, 1..=1, None), 1.0)]);
        let mut all = DistributionBuilder::default();
        for (end, sums) in drops.iter() {
            all.add(*end, once.then(sums), &mut self.budget)?;
        }
        Ok(all.finish())
    }

    /// Adds the events of a rule whose rolls are steps of their own to the first of them.
    pub(crate) fn after_first_roll(
        &mut self,
        node: &Node,
        context: ContextId,
        state: State,
        mut drops: Distribution,
    ) -> Exactly<Distribution> {
        if !self.question.options.by_rule {
            return Ok(drops);
        }
        if self.check(context, state, |eval| eval.is_available(&node.body))? {
            drops = self.with_event(node, RuleEvent::Ran, drops)?;
        }
        self.with_event(node, RuleEvent::Reached, drops)
    }

    /// The events of the rules in [`flattened`](Self::flattened).
    pub(crate) fn events_of_flattened(&mut self) -> DropSums {
        // A shared table may be there several times.
        let mut counts: IndexMap<Key, f64> = IndexMap::default();
        for node in &self.flattened {
            for event in [RuleEvent::Reached, RuleEvent::Ran] {
                *counts.entry(Key::Rule(node.address(), event)).or_default() += 1.0;
            }
        }
        DropSums::of(counts.into_iter().map(|(key, count)| KeySums {
            stacks: count,
            ..KeySums::once(self.catalog.add(key, 1..=1, None), count)
        }))
    }
}
