//! The sums of one kill of one part: the next kill, or one long after the start.

use super::{
    chain::Chain,
    counters, counting,
    distribution::{Combine, Distribution, Order},
    evaluator::Evaluator,
    one_draw,
    parts::Part,
    state::State,
    sums::{DropSums, SumsByEnd},
};
use crate::{
    odds::{
        asking::keys::KeyId,
        math::{
            budget::{Budget, CHAIN_BUDGET, Exactly, Intractable},
            graph::Graph,
            steady::SteadyState,
        },
    },
    support::collections::HashSet,
    table::node::Body,
};

pub(crate) struct LongRun {
    pub(crate) sums: DropSums,
    /// The length in kills of a fixed cycle of states, as with "every tenth kill". Otherwise 1.
    pub(crate) period: usize,
    /// The next kill's sums of the keys that stop for good, and so are not in `sums`.
    pub(crate) stopping: DropSums,
    /// Whether other counters at the start could give other figures.
    pub(crate) depends_on_pity: bool,
    /// The most kills in one round of the states. Infinite if players leave the first state for good.
    pub(crate) round_trip: f64,
}

impl LongRun {
    /// A part with more than `max_nodes` nodes is [`Intractable`].
    pub(crate) fn solve<'t>(
        evaluator: &mut Evaluator<'t>,
        part: &Part<'t>,
        max_nodes: usize,
    ) -> Exactly<Self> {
        let has_state = !part.counters.is_empty() || part.has_memory;
        if evaluator.question.options.next_kill || !has_state {
            return Ok(Self::without_cycle(next_kill(evaluator, part)?));
        }
        if !part.has_memory {
            let result = one_draw::solve(evaluator, part);
            if result.is_ok() || evaluator.slice_has_grown() {
                return result.map(Self::without_cycle);
            }
        }
        if !part.counters.is_empty() {
            // One kill shows the draws, and they may show that the chain cannot fit.
            Chain::explore(evaluator, part, 1, max_nodes)?;
            if least_nodes(evaluator, part) > max_nodes as f64 {
                return Err(Intractable);
            }
        }
        let chain = Chain::explore(evaluator, part, u64::MAX, max_nodes)?;
        let mut kill = Self::of_chain(&chain, CHAIN_BUDGET / evaluator.question.options.divisor)?;
        if part.has_memory {
            let rows = chain
                .edges
                .iter()
                .flatten()
                .flat_map(|edge| &edge.sums.rows);
            let mut stopping: HashSet<KeyId> = rows.map(|row| row.key).collect();
            stopping.retain(|key| kill.sums.row(*key).is_none());
            if !stopping.is_empty() {
                kill.stopping = next_kill(evaluator, part)?;
                kill.stopping.rows.retain(|row| stopping.contains(&row.key));
                kill.depends_on_pity = true;
            }
        }
        kill.depends_on_pity &= !part.counters.is_empty();
        Ok(kill)
    }

    /// For a part whose variables only count toward an end. Any other is [`Intractable`].
    pub(crate) fn after_counting<'t>(
        evaluator: &mut Evaluator<'t>,
        part: &Part<'t>,
    ) -> Exactly<Self> {
        let last = counting::last_state(evaluator, part)?;
        let sums = kill_from(evaluator, part, last)?;
        let mut stopping = next_kill(evaluator, part)?;
        stopping.rows.retain(|row| sums.row(row.key).is_none());
        Ok(Self {
            stopping,
            round_trip: f64::INFINITY,
            ..Self::without_cycle(sums)
        })
    }

    pub(crate) fn without_cycle(sums: DropSums) -> Self {
        Self {
            sums,
            period: 1,
            stopping: DropSums::empty(1.0),
            depends_on_pity: false,
            round_trip: 1.0,
        }
    }

    fn of_chain(chain: &Chain, work: u64) -> Exactly<Self> {
        let mut graph = Graph::default();
        for edges in &chain.edges {
            let edges = edges.iter();
            let chances = edges.filter_map(|edge| Some((edge.to?, edge.sums.mass)));
            graph.0.push(chances.collect());
        }
        let steady = SteadyState::of(&graph, work / 3)?;

        let returns_to_start = steady.shares.iter().any(|(node, _)| *node == 0);
        let mut at = Vec::new();
        for (node, mass) in steady.shares {
            if chain.step_of(node) == 0 {
                at.push((Some(node), DropSums::empty(mass)));
            }
        }
        let mut budget = Budget(work / 4);
        for step in 1..=chain.steps_per_kill {
            let mut next = SumsByEnd::default();
            for (node, so_far) in &at {
                for edge in node.iter().flat_map(|node| &chain.edges[*node]) {
                    let sums = so_far.then(&edge.sums);
                    budget.spend(sums.work())?;
                    // After the last step, all ways are added up.
                    next.add(edge.to.filter(|_| step < chain.steps_per_kill), sums);
                }
            }
            at = next.finish().collect();
        }
        let (_, sums) = at.pop().ok_or(Intractable)?;
        Ok(Self {
            period: steady.period / chain.steps_per_kill,
            depends_on_pity: steady.depends_on_start,
            round_trip: if returns_to_start {
                (chain.nodes.len() / chain.steps_per_kill) as f64
            } else {
                f64::INFINITY
            },
            ..Self::without_cycle(sums)
        })
    }
}

/// The chain has at least this many nodes, because of the draws that were found.
fn least_nodes(evaluator: &Evaluator<'_>, part: &Part<'_>) -> f64 {
    // A variable or a deck can end the draws of a rule, unless every kill surely makes them.
    let mut repeated: HashSet<_> = part.counters.iter().copied().collect();
    if part.has_memory {
        let nodes = part
            .steps
            .iter()
            .filter(|step| step.is_one_roll)
            .flat_map(|step| step.nodes);
        let fixed = nodes
            .filter(|node| matches!(&node.body, Body::Choice(choice) if choice.fixed.is_some()));
        let tiers = fixed.flat_map(|node| node.tiers());
        repeated = tiers.map(|tier| tier.counter.rules.name).collect();
    }
    let draws = repeated
        .iter()
        .filter_map(|name| match &evaluator.draws.get(name)?[..] {
            [draw] => Some(counters::least_states(draw)),
            _ => None,
        });
    draws.fold(1.0, f64::max) * part.steps.len() as f64
}

fn next_kill<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<DropSums> {
    let start = part.start(evaluator);
    kill_from(evaluator, part, start)
}

fn kill_from<'t>(
    evaluator: &mut Evaluator<'t>,
    part: &Part<'t>,
    start: State,
) -> Exactly<DropSums> {
    let mut drops = Distribution::nothing(start);
    for step in &part.steps {
        drops = evaluator.follow(&drops, Order::All, |evaluator, state| {
            step.evaluate(evaluator, state)
        })?;
    }
    Ok(drops.total())
}
