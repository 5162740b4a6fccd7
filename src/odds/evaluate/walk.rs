//! The odds of lists and rules. It follows the roll in `roll::walk` step for step.

use super::{Context, ContextId, Ending, Evaluator, Order, Place, Spread, State, StateId};
use crate::{
    Limit,
    format::{EachPlayer, spelling::Span},
    odds::{Exactly, Intractable},
    recursion::ensure_stack,
    table::{
        fact_scope::FactScope,
        node::{Body, Node, Outcome},
    },
};

impl<'t> Evaluator<'t> {
    pub(in crate::odds) fn list(
        &mut self,
        nodes: &'t [Node],
        order: Order,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        let mut spread = Spread::nothing(state);
        let mut rest = nodes;
        // A `limit` is the only state that can make a rule stateful, and it holds for the whole list.
        while !rest.is_empty() {
            let stateless = rest
                .iter()
                .take_while(|node| self.is_stateless(node, context, state))
                .count();
            let (now, later) = rest.split_at(stateless.max(1));
            rest = later;
            spread = self.follow(&spread, order, state, |this, state| match stateless {
                0 => this.rule(&now[0], context, state),
                _ if state == StateId::BLANK => this.halves(now, order, context),
                _ => {
                    let place = Place::List(now.as_ptr(), now.len(), order);
                    Ok(this
                        .remembered(place, context, StateId::BLANK, |this| {
                            this.halves(now, order, context)
                        })?
                        .moved_to(state))
                }
            })?;
        }
        Ok(spread)
    }

    /// A stateless list, by halves, so that a long one takes n log n steps.
    fn halves(&mut self, nodes: &'t [Node], order: Order, context: ContextId) -> Exactly<Spread> {
        let (left, right) = match nodes {
            [node] => return self.rule(node, context, StateId::BLANK),
            _ => nodes.split_at(nodes.len() / 2),
        };
        let left = self.halves(left, order, context)?;
        if order == Order::First && left.iter().all(|(ending, _)| ending.succeeded) {
            return Ok(left);
        }
        let right = self.halves(right, order, context)?;
        self.follow(&left, order, StateId::BLANK, |_, _| Ok(right.clone()))
    }

    /// A rule with its chains.
    pub(in crate::odds) fn rule(
        &mut self,
        node: &'t Node,
        outer: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        if self.state(state).room == Some(0) {
            return Ok(Spread::nothing(state));
        }
        if state != StateId::BLANK && self.is_stateless(node, outer, state) {
            let work_out = |this: &mut Self| this.rule(node, outer, StateId::BLANK);
            return Ok(self
                .remembered(Place::Rule(node), outer, StateId::BLANK, work_out)?
                .moved_to(state));
        }
        self.check_party(node, outer, state)?;
        let extras = node.extras();
        let (around, inside) = self.enter(node, outer, state);
        let is_possible = self.look(inside, state, |eval_context| {
            eval_context.allows(node) && eval_context.is_available(&node.body)
        })?;
        if !is_possible {
            let chain = self.list(&extras.on_failed_condition, Order::All, around, state)?;
            return self.relabel(&chain, state, |_, ending| Ending {
                succeeded: false,
                ..ending
            });
        }

        let before = self.state(state).clone();
        let limited = extras.limit.map_or(before.room, |limit| {
            Some(limit.min(before.room.unwrap_or(u64::MAX)))
        });
        let ends_unique = extras.unique_items && !self.context(outer).unique_items;
        let start = if limited == before.room {
            state
        } else {
            self.intern(State {
                room: limited,
                ..before.clone()
            })
        };
        let body = self.gate(node, inside, start)?;
        let body = self.relabel(&body, state, |this, ending| {
            let mut state = ending.state;
            if extras.limit.is_some() || ends_unique {
                let mut after = this.state(state).clone();
                let used = limited
                    .zip(after.room)
                    .map_or(0, |(limited, left)| limited - left);
                after.room = before.room.map(|room| room - used);
                after.unique.retain(|_| !ends_unique);
                state = this.intern(after);
            }
            Ending {
                state,
                dropped: ending.dropped,
                succeeded: ending.dropped,
            }
        })?;
        if !extras.has_chains() {
            return Ok(body);
        }
        self.bind(
            &body,
            state,
            |ending, _| ending.succeeded,
            |this, ending| {
                let outcome = if ending.succeeded {
                    Outcome::Success
                } else {
                    Outcome::FailedRoll
                };
                this.list(extras.chain(outcome), Order::All, around, ending.state)
            },
        )
    }

    /// The odds are the killer's. They are exact unless what the others get can change what the killer gets.
    fn check_party(&self, node: &Node, context: ContextId, state: StateId) -> Exactly<()> {
        let Some(each) = node
            .extras()
            .each_player
            .filter(|_| self.encounter.players.len() > 1)
        else {
            return Ok(());
        };
        let shares_pity =
            node.analysis.uses.pity && self.encounter.players[0].pity.is_none() && self.has_pity();
        let others_matter = self.state(state).room.is_some()
            || (each == EachPlayer::Copy && node.analysis.uses.memory)
            || self.tracks_stock
            || (each == EachPlayer::Roll && (shares_pity || self.context(context).is_observed));
        if others_matter {
            Err(Intractable)
        } else {
            Ok(())
        }
    }

    /// The contexts of a rule's chains and of its body.
    pub(in crate::odds) fn enter(
        &mut self,
        node: &Node,
        outer: ContextId,
        state: StateId,
    ) -> (ContextId, ContextId) {
        let is_first = matches!(node.body, Body::First(_) | Body::Custom(_));
        let observes = node.analysis.uses.each_player && (is_first || node.extras().has_chains());
        if node.extras.is_none() && node.rarity.is_none() && !observes {
            return (outer, outer);
        }
        let (extras, context) = (node.extras(), self.context(outer));
        let around = Context {
            is_muted: context.is_muted || (extras.hidden && !self.options.hidden),
            ..context.clone()
        };
        let bound = self.facts(outer, state).bind(&node.extras().with);
        let facts = FactScope {
            bound: &bound,
            ..self.facts(outer, state)
        };
        let inside = Context {
            scale: extras.scale.as_ref().map_or(context.scale, |scale| {
                context.scale.times(scale.value(&facts))
            }),
            rarity: node.rarity.or(context.rarity),
            unique_items: context.unique_items || extras.unique_items,
            skip_owned: context.skip_owned || extras.skip_owned,
            is_observed: context.is_observed || observes,
            is_muted: around.is_muted,
            bound,
        };
        (self.intern_context(around), self.intern_context(inside))
    }

    /// The chance, and then the rolls.
    fn gate(&mut self, node: &'t Node, context: ContextId, state: StateId) -> Exactly<Spread> {
        let Some(chance) = &node.chance else {
            return self.rolls(node, context, state);
        };
        let chance = chance.value(&self.facts(context, state)).to_f64();
        if let Some(tier) = node.extras().pity.as_ref().filter(|_| self.has_pity()) {
            if !self.look(context, state, |eval_context| {
                eval_context.can_drop_from_inside(node)
            })? {
                return Ok(Spread::nothing(state));
            }
            return self.draw(
                &tier.draw_on_chance(chance),
                state,
                |this, hit, state| match hit {
                    Some(_) => this.rolls(node, context, state),
                    None => Ok(Spread::nothing(state)),
                },
            );
        }
        self.mix(
            [(true, chance), (false, 1.0 - chance)],
            state,
            |this, passed| {
                if passed {
                    this.rolls(node, context, state)
                } else {
                    Ok(Spread::nothing(state))
                }
            },
        )
    }

    fn rolls(&mut self, node: &'t Node, context: ContextId, state: StateId) -> Exactly<Spread> {
        let rolls = node.rolls.span(&self.facts(context, state));
        match &node.body {
            _ if rolls.max > Limit::Rolls.max() => Err(Intractable),
            Body::Choice(choice) if choice.unique => {
                self.unique_rolls(choice, rolls, context, state)
            }
            body if rolls == Span::exactly(1) => self.body(body, context, state),
            body if rolls.max > 0
                && state == StateId::BLANK
                && !self.context(context).unique_items =>
            {
                let once = self.body(body, context, state)?;
                self.repeat_stateless(&once, rolls)
            }
            body => self.repeat(rolls, state, |this, state| {
                this.remembered(Place::Body(body), context, state, |this| {
                    this.body(body, context, state)
                })
            }),
        }
    }

    /// One run of a body.
    pub(in crate::odds) fn body(
        &mut self,
        body: &'t Body,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        match body {
            _ if self.state(state).room == Some(0) => Ok(Spread::nothing(state)),
            Body::Nothing => Ok(Spread::nothing(state)),
            Body::Item(drop) => self.item(drop, context, state),
            Body::All(nodes) => self.list(nodes, Order::All, context, state),
            Body::First(nodes) => self.list(nodes, Order::First, context, state),
            Body::Choice(choice) => self.choice(choice, context, state),
            Body::Custom(custom) => self.custom(custom, context, state),
            Body::Table(rules) => {
                let place = Place::List(rules.nodes.as_ptr(), rules.nodes.len(), Order::All);
                self.remembered(place, context, state, |this| {
                    ensure_stack(|| this.list(&rules.nodes, Order::All, context, state))
                })
            }
        }
    }
}
