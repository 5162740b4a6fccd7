//! One kill long after the start, from the steady state of a chain.

use num_integer::Integer;

use super::{
    budget::{Budget, CHAIN_BUDGET, Exactly, Intractable},
    chain::Chain,
    graph::Graph,
    sums::{DropSums, SumsByEnd},
};

pub(super) struct LongRun {
    pub(super) sums: DropSums,
    /// The length in kills of a fixed cycle of states, as with "every tenth kill". Otherwise 1.
    pub(super) period: usize,
}

impl LongRun {
    pub(super) fn of(chain: &Chain) -> Exactly<Self> {
        let mut graph = Graph::default();
        for edges in &chain.edges {
            let edges = edges.iter();
            let chances = edges.filter_map(|edge| Some((edge.to?, edge.sums.mass)));
            graph.0.push(chances.collect());
        }
        let steady = steady_state(&graph)?;
        let period = period(&graph, steady[0].0) / chain.steps_per_kill;

        let mut at = Vec::new();
        for (node, mass) in steady {
            if chain.step_of(node) == 0 {
                at.push((Some(node), DropSums::empty(mass)));
            }
        }
        let mut budget = Budget(CHAIN_BUDGET / 4);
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
        Ok(Self { sums, period })
    }
}

/// The greatest number of steps that divides every round trip from `start`.
fn period(graph: &Graph, start: usize) -> usize {
    let mut depths = vec![None; graph.len()];
    depths[start] = Some(0);
    let mut waiting = vec![(start, 0_usize)];
    let mut steps = 0_usize;
    while let Some((node, depth)) = waiting.pop() {
        for &(to, _) in &graph.0[node] {
            if let Some(known) = depths[to] {
                steps = steps.gcd(&(depth + 1).abs_diff(known));
            } else {
                depths[to] = Some(depth + 1);
                waiting.push((to, depth + 1));
            }
        }
    }
    steps
}

/// The share of time spent at each node that is never left for good, by Gauss-Seidel sweeps.
///
/// A counter's misses lead forward through the nodes, so one sweep covers a whole cycle.
fn steady_state(graph: &Graph) -> Exactly<Vec<(usize, f64)>> {
    /// The sweeps stop when they change the shares by less than this in all.
    const TOLERANCE: f64 = 1e-13;
    let mut inflow = graph.reversed();
    let class = closed_class(graph, &inflow)?;
    if let [only] = class[..] {
        return Ok(vec![(only, 1.0)]);
    }
    let mut leaving = vec![0.0; graph.len()];
    for (node, sources) in inflow.0.iter_mut().enumerate() {
        sources.retain(|(from, _)| *from != node);
        for &(from, chance) in sources.iter() {
            leaving[from] += chance;
        }
    }
    let mut mass = vec![0.0; graph.len()];
    for &node in &class {
        mass[node] = 1.0 / class.len() as f64;
    }
    let sweep_cost: usize = class.iter().map(|&node| inflow.0[node].len() + 2).sum();
    for _ in 0..CHAIN_BUDGET / 3 / sweep_cost as u64 {
        let before = mass.clone();
        for &node in &class {
            let sources = inflow.0[node].iter();
            let arriving: f64 = sources.map(|&(from, chance)| mass[from] * chance).sum();
            mass[node] = arriving / leaving[node];
        }
        let total: f64 = mass.iter().sum();
        let mut change = 0.0;
        for &node in &class {
            // Keeping a little of the last sweep stops a cycle from oscillating.
            mass[node] = 0.875 * mass[node] / total + 0.125 * before[node];
            change += (mass[node] - before[node]).abs();
        }
        if change < TOLERANCE {
            return Ok(class.into_iter().map(|node| (node, mass[node])).collect());
        }
    }
    Err(Intractable)
}

/// The nodes that are never left for good. An error if players can end up in different such sets.
fn closed_class(graph: &Graph, reversed: &Graph) -> Exactly<Vec<usize>> {
    // Search backwards from each node that is not marked yet. The last such node leads to no
    // earlier one, and so is in a closed class.
    let mut marks = vec![false; graph.len()];
    let mut inside = 0;
    for node in 0..graph.len() {
        if !marks[node] {
            reversed.mark_from(node, &mut marks);
            inside = node;
        }
    }
    if reversed.reachable([inside]).contains(&false) {
        return Err(Intractable);
    }
    let class = graph.reachable([inside]);
    Ok((0..class.len()).filter(|node| class[*node]).collect())
}
