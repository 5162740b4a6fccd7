//! A roll's walk through the rules, with each rule's keys in the order that they apply.

use super::{
    Outcome, StepKind, choose::Gate, dice::Holders, props::PropLayer, run::Run, scope::Scope,
};
use crate::{
    Encounter, Limit, TableId,
    format::EachPlayer,
    hash::hash_text,
    recursion::ensure_stack,
    table::node::{Body, Extras, Node, Rules},
};

impl Run<'_> {
    #[inline]
    pub(super) fn root(&mut self, rules: &Rules, global: bool) {
        let stream = self.dice.open(
            rules.id.as_str(),
            TableId::stable_hash(rules.id),
            holders(self.encounter, 0),
        );
        self.list(
            &rules.nodes,
            &Scope {
                global,
                ..Scope::new(stream)
            },
        );
    }

    #[inline]
    pub(super) fn list(&mut self, nodes: &[Node], scope: &Scope<'_>) {
        for node in nodes {
            self.rule(node, scope);
        }
    }

    /// Runs a rule and its chains, and says whether it succeeded.
    #[inline]
    pub(super) fn rule(&mut self, node: &Node, scope: &Scope<'_>) -> bool {
        if !self.may_go_on(scope) {
            return false;
        }
        self.note(|| StepKind::rule(node));
        self.depth += 1;
        let outcome = match &node.extras {
            None if node.rarity.is_none() => self.attempt(node, scope),
            None => self.attempt(
                node,
                &Scope {
                    rarity: node.rarity,
                    ..*scope
                },
            ),
            Some(extras) => self.for_players(node, extras, scope),
        };
        self.depth -= 1;
        outcome == Outcome::Success
    }

    fn for_players(&mut self, node: &Node, extras: &Extras, scope: &Scope<'_>) -> Outcome {
        match extras.each_player {
            None => self.with_extras(node, extras, scope),
            Some(EachPlayer::Copy) => self.with_extras(
                node,
                extras,
                &Scope {
                    copies: true,
                    ..*scope
                },
            ),
            Some(EachPlayer::Roll) => {
                let mut best = Outcome::FailedRoll;
                for player in 0..self.encounter.party_size() {
                    if player > 0 && !self.may_go_on(scope) {
                        break;
                    }
                    self.note(|| StepKind::Player(player));
                    let stream = self.dice.reopen(
                        scope.stream,
                        holders(self.encounter, player),
                        &mut self.notes.stream_name,
                    );
                    if self.with_extras(
                        node,
                        extras,
                        &Scope {
                            player,
                            stream,
                            ..*scope
                        },
                    ) == Outcome::Success
                    {
                        best = Outcome::Success;
                    }
                }
                best
            }
        }
    }

    fn with_extras(&mut self, node: &Node, extras: &Extras, outer: &Scope<'_>) -> Outcome {
        let own_bound = (!extras.with.is_empty()).then(|| self.facts(outer).bind(node));
        let bound = own_bound.as_deref().unwrap_or(outer.bound);
        let facts = self.encounter.facts(
            outer.player,
            self.notes.kills[outer.player],
            bound,
            &self.mistyped,
        );
        let held = extras
            .when
            .as_ref()
            .is_none_or(|when| when.formula.holds(&facts));
        let scale = extras
            .scale
            .as_ref()
            .map_or(outer.scale, |scale| outer.scale.times(scale.value(&facts)));

        // The chains share the rule's stream and its secrecy, and nothing else that it sets.
        let mut around = Scope {
            hidden: outer.hidden || extras.hidden,
            ..*outer
        };
        if let Some(name) = extras
            .stream
            .as_ref()
            .filter(|_| !outer.naming && (held || !extras.on_failed_condition.is_empty()))
        {
            name.write(&facts, &mut self.notes.stream_name);
            let name = &self.notes.stream_name;
            around.stream =
                self.dice
                    .open(name, hash_text(name), holders(self.encounter, outer.player));
        }
        if let Some(when) = &extras.when {
            self.note(|| StepKind::Condition {
                written: when.written.clone(),
                held,
            });
        }

        let dropped = self.rolled.stacks.len();
        let layer = PropLayer {
            rules: &extras.props,
            bound,
            outer: outer.props,
        };
        let room = extras.limit.map_or(usize::MAX, |limit| {
            usize::try_from(limit).unwrap_or(usize::MAX)
        });
        let inside = Scope {
            bound,
            scale,
            rarity: node.rarity.or(outer.rarity),
            props: if extras.props.is_empty() {
                outer.props
            } else {
                Some(&layer)
            },
            stop_at: outer.stop_at.min(dropped.saturating_add(room)),
            unique_from: outer.unique_from.or(extras.unique_items.then_some(dropped)),
            skip_owned: outer.skip_owned || extras.skip_owned,
            ..around
        };
        let outcome = if held {
            self.attempt(node, &inside)
        } else {
            Outcome::FailedCondition
        };
        let chain = extras.chain(outcome);
        if !chain.is_empty() {
            self.note(|| StepKind::Chain(outcome));
            self.list(chain, &around);
        }
        outcome
    }

    /// The rest of the condition, the chance, and the rolls.
    #[inline]
    fn attempt(&mut self, node: &Node, scope: &Scope<'_>) -> Outcome {
        let may_lack = match &node.body {
            Body::Item(drop) => drop.stock.is_some(),
            Body::Choice(choice) => !scope.uses_fixed_weights(choice),
            _ => false,
        };
        if may_lack && !self.look(scope, |eval_context| eval_context.is_supplied(&node.body)) {
            self.note(|| StepKind::Unavailable);
            return Outcome::FailedCondition;
        }
        let dropped = self.rolled.stacks.len();
        match node
            .chance
            .as_ref()
            .map(|chance| self.gate(node, chance, scope))
        {
            None | Some(Gate::Passed) => self.repeat(node, scope),
            Some(Gate::Hit(hit)) => self.repeat(
                node,
                &Scope {
                    hit: Some(&hit),
                    ..*scope
                },
            ),
            Some(Gate::Failed) => {}
        }
        if self.rolled.stacks.len() > dropped {
            Outcome::Success
        } else {
            Outcome::FailedRoll
        }
    }

    #[inline]
    fn repeat(&mut self, node: &Node, scope: &Scope<'_>) {
        let span = node
            .rolls
            .constant()
            .unwrap_or_else(|| node.rolls.span(&self.facts(scope)));
        let rolls = self.dice.within(scope.stream, span);
        let rolls = self.at_most(Limit::Rolls, rolls);
        if rolls != 1 || span.width() > 1 {
            self.note(|| StepKind::Rolls(rolls));
        }
        let chosen_before = self.notes.chosen.len();
        for roll in 0..rolls {
            let may_run = if roll == 0 {
                self.rolled.stacks.len() < scope.stop_at
            } else {
                self.may_go_on(scope)
            };
            if !may_run {
                break;
            }
            match &node.body {
                Body::Item(drop) => self.drop_item(drop, scope),
                Body::Choice(choice)
                    if choice.unique && self.notes.chosen.len() - chosen_before < roll as usize =>
                {
                    break;
                }
                Body::Choice(choice) => self.choose(choice, chosen_before, scope),
                Body::All(nodes) => self.list(nodes, scope),
                Body::First(nodes) => drop(nodes.iter().any(|node| self.rule(node, scope))),
                Body::Table(rules) => ensure_stack(|| self.list(&rules.nodes, scope)),
                Body::Custom(custom) => self.custom(custom, scope),
                Body::Nothing => break,
            }
        }
        self.notes.chosen.truncate(chosen_before);
    }
}

#[inline]
fn holders(encounter: &Encounter, player: usize) -> Holders<'_> {
    let recipient = encounter
        .players
        .get(player)
        .and_then(|player| player.id.as_ref());
    Holders {
        recipient,
        source: encounter.source.id.as_ref(),
    }
}
