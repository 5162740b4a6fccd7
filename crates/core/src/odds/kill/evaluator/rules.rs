//! Lists and rules: conditions, chances, rolls and chains.

use std::sync::Arc;

use super::{Address, Evaluator, memory::guarantee_address};
use crate::{
    Limit,
    format::spelling::Span,
    odds::{
        asking::{
            keys::ContextId,
            random::{self, CountOdds},
        },
        kill::{
            distribution::{Combine, Distribution, EndState, Order},
            state::{Context, State},
        },
        math::budget::{Exactly, Intractable},
    },
    support::recursion::ensure_stack,
    table::{
        fact_scope::Bindings,
        node::{Body, Node, Outcome, RuleEvent},
    },
};

impl<'t> Evaluator<'t> {
    pub(crate) fn list(
        &mut self,
        nodes: &'t [Node],
        order: Order,
        context: ContextId,
        start: State,
    ) -> Exactly<Distribution> {
        let mut so_far = Distribution::nothing(start);
        let mut rest = nodes;
        while !rest.is_empty() {
            // Of the state, only a `limit` or a total can make a rule stateful, and they cover the
            // whole list.
            let stateless = rest
                .iter()
                .take_while(|node| self.is_stateless(node, context, start))
                .count();
            let (now, later) = rest.split_at(stateless.max(1));
            rest = later;
            so_far = self.follow(&so_far, order, |this, state| {
                if stateless == 0 {
                    return this.rule(&now[0], context, state);
                }
                let address = Address::List(now.as_ptr(), now.len(), order);
                let drops = this.remember((address, context, State::EMPTY), |this| {
                    this.stateless_list(now, order, context)
                })?;
                Ok(drops.moved_to(state))
            })?;
        }
        Ok(so_far)
    }

    /// Splits the list in halves, so that a long one takes n log n steps.
    fn stateless_list(
        &mut self,
        nodes: &'t [Node],
        order: Order,
        context: ContextId,
    ) -> Exactly<Distribution> {
        if let [node] = nodes {
            return self.rule(node, context, State::EMPTY);
        }
        let (left, right) = nodes.split_at(nodes.len() / 2);
        let left = self.stateless_list(left, order, context)?;
        if order == Order::First && left.iter().all(|(end, _)| end.succeeded) {
            return Ok(left);
        }
        let right = self.stateless_list(right, order, context)?;
        self.follow(&left, order, |_, _| Ok(right.clone()))
    }

    /// A rule with its chains. The result is shared among the states that the rule cannot tell apart.
    pub(super) fn rule(
        &mut self,
        node: &'t Node,
        outer: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if self.room(state) == Some(0) || self.skips(node, outer, state) {
            return Ok(Distribution::nothing(state));
        }
        if state != State::EMPTY && self.is_stateless(node, outer, state) {
            let key = (Address::Rule(node), outer, State::EMPTY);
            let drops = self.remember(key, |this| this.rule_from(node, outer, key.2))?;
            return Ok(drops.moved_to(state));
        }
        if state != state.without_pity() && !self.draws_pity(node) {
            let key = (Address::Rule(node), outer, state.without_pity());
            let drops = self.remember(key, |this| this.rule_from(node, outer, key.2))?;
            return Ok(drops.with_pity_of(state));
        }
        self.rule_from(node, outer, state)
    }

    fn rule_from(
        &mut self,
        node: &'t Node,
        outer: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let drops = if node.has_random_with() {
            let ways = self.list_values(outer, state, |facts, budget| {
                random::bindings(&node.extras().with, facts, budget)
            })?;
            self.mix(ways, |this, bound| {
                this.condition(node, Some(bound), outer, state)
            })?
        } else {
            self.condition(node, None, outer, state)?
        };
        self.with_event(node, RuleEvent::Reached, drops)
    }

    /// The condition, the body, and then the chains.
    fn condition(
        &mut self,
        node: &'t Node,
        rolled: Option<Bindings>,
        outer: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        self.check_party(node, outer, state)?;
        let extras = node.extras();
        let (around, inside) = self.enter(node, rolled, outer, state);
        let is_possible = self.check(inside, state, |eval| {
            eval.allows(node) && eval.is_available(&node.body)
        })?;
        if !is_possible {
            let chain = self.list(&extras.on_failed_condition, Order::All, around, state)?;
            return self.map_ends(chain, |_, end| {
                Ok(EndState {
                    succeeded: false,
                    ..end
                })
            });
        }

        let outer_room = self.room(state);
        let own_room = extras
            .limit
            .map(|limit| limit.min(outer_room.unwrap_or(u64::MAX)));
        let ends_unique = extras.unique_items && !self.context(outer).unique_items;
        let mut start = state;
        if own_room.is_some() {
            start = self.change_history(state, |history| history.room = own_room)?;
        }
        let adds_up = self.follows_amount(node);
        if adds_up {
            start = start.with_total(Some(0))?;
        }
        let body = self.chance(node, inside, start)?;
        let body = self.map_ends(body, |this, mut end| {
            end.succeeded = end.dropped;
            if own_room.is_some() || ends_unique {
                end.state = this.change_history(end.state, |history| {
                    if let (Some(given), Some(left)) = (own_room, history.room) {
                        history.room = outer_room.map(|room| room - (given - left));
                    }
                    if ends_unique {
                        history.unique.clear();
                    }
                })?;
            }
            if end.succeeded && extras.has_effects() {
                end.state = this.apply_effects(node, inside, end.state)?;
            }
            if let Some(own) = end.state.total().filter(|_| adds_up) {
                let total = state.total().map(|outer| outer + own);
                end.state = end.state.with_total(total)?;
            }
            Ok(end)
        })?;
        if !extras.has_chains() {
            return Ok(body);
        }
        self.bind(
            &body,
            |end, _| end.succeeded,
            |this, end| {
                let outcome = if end.succeeded {
                    Outcome::Success
                } else {
                    Outcome::FailedRoll
                };
                this.list(extras.chain(outcome), Order::All, around, end.state)
            },
        )
    }

    /// The chance, and then the rolls.
    fn chance(
        &mut self,
        node: &'t Node,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let Some(chance) = &node.chance else {
            return self.rolls(node, context, state);
        };
        let chance = chance.value(&self.facts(context, state)).to_f64();
        let after = |this: &mut Self, passed: bool, state: State| {
            if passed {
                this.rolls(node, context, state)
            } else {
                Ok(Distribution::nothing(state))
            }
        };
        let (Some(tier), Some(_)) = (&node.extras().pity, self.question.pity()) else {
            let ways = [(true, chance), (false, 1.0 - chance)];
            return self.mix(ways, |this, passed| after(this, passed, state));
        };
        if !self.check(context, state, |eval| eval.can_drop_from_inside(node))? {
            return Ok(Distribution::nothing(state));
        }
        let mut draw = tier.draw_on_chance(chance);
        if let Some(slice) = &mut self.slice {
            draw = slice.narrow(draw, |_| true);
        }
        self.draw(&draw, state, |this, hit, state| {
            after(this, hit.is_some(), state)
        })
    }

    fn rolls(&mut self, node: &'t Node, context: ContextId, state: State) -> Exactly<Distribution> {
        let drops = self.all_rolls(node, context, state)?;
        self.with_event(node, RuleEvent::Ran, drops)
    }

    fn all_rolls(
        &mut self,
        node: &'t Node,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if matches!(node.body, Body::Nothing) && node.extras().has_effects() {
            return Ok(Distribution::nothing(
                self.apply_effects(node, context, state)?,
            ));
        }
        let counts = self.counts(&node.rolls, context, state)?;
        if counts.largest() > Limit::Rolls.max() {
            return Err(Intractable);
        }
        if let Some(drops) = self.without_repeats(node, &counts, context, state)? {
            return Ok(drops);
        }
        let guarantee = guarantee_address(&node.body);
        if let (&CountOdds::Uniform(rolls), None) = (&counts, guarantee) {
            return self.uniform_rolls(node, rolls, context, state);
        }
        if guarantee.is_none() && !self.is_stateless(node, context, state) {
            // Each count goes on from the one before it.
            return self.repeat(counts.chances(), state, |this, state| {
                this.one_roll(node, context, state)
            });
        }
        self.mix(counts.chances(), |this, count| {
            let start = this.open_guarantee(node, count, state)?;
            let drops = this.uniform_rolls(node, Span::exactly(count), context, start)?;
            let Some(guarantee) = guarantee else {
                return Ok(drops);
            };
            // A `limit` can end the rolls early.
            this.map_ends(drops, |this, mut end| {
                end.state = this.change_history(end.state, |history| {
                    history.guarantees.remove(&guarantee);
                })?;
                Ok(end)
            })
        })
    }

    fn uniform_rolls(
        &mut self,
        node: &'t Node,
        rolls: Span,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if rolls == Span::exactly(1) {
            return self.body(node, context, state);
        }
        if rolls.max > 0 && self.is_stateless(node, context, state) {
            let once = self.body(node, context, State::EMPTY)?;
            return Ok(self.repeat_stateless(&once, rolls)?.moved_to(state));
        }
        self.repeat(CountOdds::Uniform(rolls).chances(), state, |this, state| {
            this.one_roll(node, context, state)
        })
    }

    /// One of several rolls of a rule's body.
    pub(crate) fn one_roll(
        &mut self,
        node: &'t Node,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        self.remember((Address::Body(&node.body), context, state), |this| {
            this.body(node, context, state)
        })
    }

    fn body(&mut self, node: &'t Node, context: ContextId, state: State) -> Exactly<Distribution> {
        if self.room(state) == Some(0) {
            return Ok(Distribution::nothing(state));
        }
        match &node.body {
            Body::Nothing => Ok(Distribution::nothing(state)),
            Body::Item(drop) => self.item(drop, context, state),
            Body::All(nodes) => self.list(nodes, Order::All, context, state),
            Body::First(nodes) => self.first(nodes, context, state),
            Body::Choice(choice) if node.is_round_table() => {
                let drops = self.choice(choice, context, state)?;
                self.with_event(node, RuleEvent::Rolled, drops)
            }
            Body::Choice(choice) => self.choice(choice, context, state),
            Body::Custom(custom) => self.custom(custom, context, state),
            Body::Table(rules) => {
                let address = Address::Table(Arc::as_ptr(rules));
                self.remember((address, context, state), |this| {
                    ensure_stack(|| this.list(&rules.nodes, Order::All, context, state))
                })
            }
        }
    }

    fn first(
        &mut self,
        mut nodes: &'t [Node],
        mut context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        // An entry affects only those after it.
        while let [earlier @ .., last] = nodes
            && self.skips(last, context, state)
        {
            nodes = earlier;
        }
        if self.slice.is_some() || nodes.iter().any(|node| node.analysis.uses.each_player) {
            context = self.add_context(Context {
                is_observed: true,
                ..self.context(context).clone()
            });
        }
        self.list(nodes, Order::First, context, state)
    }
}
