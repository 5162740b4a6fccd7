//! Splits a table into parts that cannot affect one another, so that their states add up and do not multiply.

use crate::{
    Symbol,
    collections::HashSet,
    odds::{
        Exactly,
        evaluate::{Context, ContextId, Evaluator, Order, Spread, StateId, Timeline},
    },
    recursion::ensure_stack,
    table::node::{self, Body, Node},
};

/// A stretch of a kill.
#[derive(Clone, Copy)]
pub(super) struct Step<'t> {
    pub(super) nodes: &'t [Node],
    /// One roll of the only node's body, in place of the whole rule.
    is_one_roll: bool,
    pub(super) context: ContextId,
}

#[derive(Default)]
pub(super) struct Part<'t> {
    /// Each with its place in the kill.
    pub(super) steps: Vec<(usize, Step<'t>)>,
    pub(super) counters: HashSet<Symbol>,
}

impl Part<'_> {
    pub(super) fn join(mut self, mut other: Self) -> Self {
        self.steps.append(&mut other.steps);
        self.counters.extend(other.counters);
        self
    }
}

pub(super) fn split<'t>(evaluator: &mut Evaluator<'t>) -> Vec<Part<'t>> {
    let mut steps = Vec::new();
    for (rules, counts) in evaluator
        .options
        .lists(evaluator.table, evaluator.encounter)
    {
        let context = evaluator.intern_context(Context::root(!counts));
        flatten(evaluator, &rules.nodes, context, &mut steps);
    }
    let mut parts: Vec<Part<'t>> = Vec::new();
    for (place, step) in steps.into_iter().enumerate() {
        let with_pity = step
            .nodes
            .iter()
            .filter(|node| node.analysis.uses.pity && evaluator.has_pity());
        let counters = node::descendants(with_pity)
            .into_iter()
            .flat_map(Node::tiers)
            .map(|tier| &tier.counter.rules);
        let counters = counters.flat_map(|rules| {
            rules
                .reset_by
                .iter()
                .flat_map(|others| others.iter())
                .chain([&rules.name])
        });
        let mut part = Part {
            steps: vec![(place, step)],
            counters: counters.copied().collect(),
        };
        if evaluator.is_entangled() || !part.counters.is_empty() {
            let is_linked = |other: &mut Part<'_>| {
                evaluator.is_entangled() || !other.counters.is_disjoint(&part.counters)
            };
            for linked in parts.extract_if(.., is_linked).collect::<Vec<_>>() {
                part = linked.join(part);
            }
        }
        parts.push(part);
    }
    parts
}

/// Lays rules out as steps, looking through groups and tables that only wrap a counter.
fn flatten<'t>(
    evaluator: &mut Evaluator<'t>,
    nodes: &'t [Node],
    context: ContextId,
    steps: &mut Vec<Step<'t>>,
) {
    const MAX_STEPS: usize = 1000;
    let (varies, is_plain): (Vec<bool>, Vec<bool>) = nodes
        .iter()
        .map(|node| (evaluator.varies(&node.analysis), node.analysis.uses))
        .map(|(varies, uses)| {
            (
                varies,
                !(varies || uses.memory || uses.unique_items || uses.each_player),
            )
        })
        .unzip();
    let mut index = 0;
    while let Some(node) = nodes.get(index) {
        let length = is_plain[index..]
            .iter()
            .take_while(|is_plain| **is_plain)
            .count()
            .max(1);
        let whole = Step {
            nodes: &nodes[index..index + length],
            is_one_roll: false,
            context,
        };
        let rolls = varies[index]
            .then(|| unconditional_rolls(evaluator, node, context))
            .flatten();
        match (
            rolls.filter(|(rolls, _)| steps.len() + rolls <= MAX_STEPS),
            &node.body,
        ) {
            (Some((1, inside)), Body::All(_) | Body::Table(_)) => {
                ensure_stack(|| flatten(evaluator, node.body.children(), inside, steps))
            }
            (Some((rolls, context)), _) => steps.extend(std::iter::repeat_n(
                Step {
                    is_one_roll: true,
                    context,
                    ..whole
                },
                rolls,
            )),
            (None, _) => steps.push(whole),
        }
        index += length;
    }
}

/// If a rule does no more than run its body a set number of times: that number, and the body's context.
fn unconditional_rolls(
    evaluator: &mut Evaluator<'_>,
    node: &Node,
    context: ContextId,
) -> Option<(usize, ContextId)> {
    let extras = node.extras();
    let reads_kills = node.analysis.kills_horizon > 0 && evaluator.timeline == Timeline::Advancing;
    let is_for_party = extras.each_player.is_some() && evaluator.encounter.players.len() > 1;
    let remembers = extras.limit.is_some()
        || extras.unique_items
        || matches!(&node.body, Body::Choice(choice) if choice.unique);
    if node.chance.is_some() || extras.has_chains() || remembers || reads_kills || is_for_party {
        return None;
    }
    let (_, inside) = evaluator.enter(node, context, StateId::BLANK);
    let rolls = node.rolls.span(&evaluator.facts(inside, StateId::BLANK));
    let holds = evaluator
        .look(inside, StateId::BLANK, |eval_context| {
            eval_context.allows(node)
        })
        .ok()?;
    (holds && rolls.width() == 1 && rolls.min > 0)
        .then_some((usize::try_from(rolls.min).ok()?.min(usize::MAX / 2), inside))
}

impl<'t> Step<'t> {
    pub(super) fn spread_from(
        &self,
        evaluator: &mut Evaluator<'t>,
        state: StateId,
    ) -> Exactly<Spread> {
        match self.is_one_roll {
            true => evaluator.body(&self.nodes[0].body, self.context, state),
            false => evaluator.list(self.nodes, Order::All, self.context, state),
        }
    }
}
