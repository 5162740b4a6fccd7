//! Where a chain spends its time in the long run.

use num_integer::Integer;

use super::{
    budget::{Budget, Exactly, Intractable},
    graph::Graph,
};

pub(crate) struct SteadyState {
    /// The share of time at each node that is not left for good.
    pub(crate) shares: Vec<(usize, f64)>,
    /// The least number of steps after which the cycles of all closed classes repeat.
    pub(crate) period: usize,
    /// Whether players can end up in different closed classes.
    pub(crate) depends_on_start: bool,
}

impl SteadyState {
    /// The chain starts at node 0. Each of its two steps may take `work`.
    pub(crate) fn of(graph: &Graph, work: u64) -> Exactly<Self> {
        let reversed = graph.reversed();
        let classes = closed_classes(graph, &reversed);
        let within_class = shares_within_classes(reversed, &classes, Budget(work))?;
        let class_chances = chances_of_classes(graph, &classes, Budget(work))?;

        let mut depths = vec![None; graph.len()];
        let mut steady = Self {
            shares: Vec::new(),
            period: 1,
            depends_on_start: classes.len() > 1,
        };
        for (class, chance) in classes.iter().zip(class_chances) {
            steady.shares.extend(
                class
                    .iter()
                    .map(|&node| (node, within_class[node] * chance)),
            );
            let period = period(graph, class[0], &mut depths);
            steady.period = (steady.period / steady.period.gcd(&period))
                .checked_mul(period)
                .ok_or(Intractable)?;
        }
        Ok(steady)
    }
}

/// The sets of nodes that are never left, and in which each node leads to every other.
fn closed_classes(graph: &Graph, reversed: &Graph) -> Vec<Vec<usize>> {
    // Search backwards from each node that is not marked yet. Such a root leads to no earlier root,
    // and every closed class has one.
    let mut marks = vec![false; graph.len()];
    let mut roots = Vec::new();
    for node in 0..graph.len() {
        if !marks[node] {
            reversed.mark_from(node, &mut marks);
            roots.push(node);
        }
    }
    // So a root is in a closed class, unless it leads to the class of a later one.
    let mut leads_to_class = vec![false; graph.len()];
    let mut is_in_class = vec![false; graph.len()];
    let mut classes = Vec::new();
    for root in roots.into_iter().rev() {
        if !leads_to_class[root] {
            reversed.mark_from(root, &mut leads_to_class);
            let mut class = graph.mark_from(root, &mut is_in_class);
            class.sort_unstable();
            classes.push(class);
        }
    }
    classes
}

/// The greatest number of steps that divides every round trip from `start`.
fn period(graph: &Graph, start: usize, depths: &mut [Option<usize>]) -> usize {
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
    steps.max(1)
}

/// For each node, its share of the time in its class, by Gauss-Seidel sweeps.
///
/// A counter's misses lead forward through the nodes, so one sweep covers a whole cycle.
fn shares_within_classes(
    mut inflow: Graph,
    classes: &[Vec<usize>],
    mut budget: Budget,
) -> Exactly<Vec<f64>> {
    /// The sweeps stop when they change the shares by less than this in all.
    const TOLERANCE: f64 = 1e-13;
    const MAX_ELIMINATED: usize = 1024;
    let mut leaving = vec![0.0; inflow.len()];
    for (node, sources) in inflow.0.iter_mut().enumerate() {
        sources.retain(|(from, _)| *from != node);
        for &(from, chance) in sources.iter() {
            leaving[from] += chance;
        }
    }
    let mut mass = vec![0.0; inflow.len()];
    for class in classes {
        for &node in class {
            mass[node] = 1.0 / class.len() as f64;
        }
        let sweep_cost: usize = class.iter().map(|&node| inflow.0[node].len() + 2).sum();
        let mut change = if class.len() == 1 { 0.0 } else { 1.0 };
        let mut sweeps = 0;
        while change >= TOLERANCE {
            // Sweeps are very slow to settle if players seldom leave a loop of several nodes.
            sweeps += 1;
            if sweeps > class.len().max(32) && class.len() <= MAX_ELIMINATED {
                for (&node, share) in class.iter().zip(eliminate(&inflow, class, &mut budget)?) {
                    mass[node] = share;
                }
                break;
            }
            budget.spend(sweep_cost as u64)?;
            let before: Vec<f64> = class.iter().map(|&node| mass[node]).collect();
            for &node in class {
                let sources = inflow.0[node].iter();
                let arriving: f64 = sources.map(|&(from, chance)| mass[from] * chance).sum();
                mass[node] = arriving / leaving[node];
            }
            let total: f64 = class.iter().map(|&node| mass[node]).sum();
            let changes = class.iter().zip(&before);
            change = changes
                .map(|(&node, before)| (mass[node] / total - before).abs())
                .sum();
            // Keeping a little of the last sweep stops a cycle from oscillating. At the end, it
            // would only add an error, which is large for a very small share.
            let kept = if change < TOLERANCE { 0.0 } else { 0.125 };
            for (&node, before) in class.iter().zip(before) {
                mass[node] = (1.0 - kept) * mass[node] / total + kept * before;
            }
            if change.is_nan() {
                return Err(Intractable);
            }
        }
    }
    Ok(mass)
}

/// The shares of one sorted class, by the method of Grassmann, Taksar and Heyman. It takes out one
/// node at a time and never subtracts, so even the smallest share has all its digits.
fn eliminate(inflow: &Graph, class: &[usize], budget: &mut Budget) -> Exactly<Vec<f64>> {
    budget.spend((class.len() * class.len()) as u64)?;
    let mut rows = vec![vec![0.0; class.len()]; class.len()];
    for (to, node) in class.iter().enumerate() {
        for (from, chance) in &inflow.0[*node] {
            if let Ok(from) = class.binary_search(from) {
                rows[from][to] += chance;
            }
        }
    }
    for last in (1..class.len()).rev() {
        let (earlier, later) = rows.split_at_mut(last);
        let exits = &later[0][..last];
        let leaving: f64 = exits.iter().sum();
        for row in earlier.iter_mut().filter(|row| row[last] > 0.0) {
            budget.spend(last as u64 / 4)?;
            row[last] /= leaving;
            let through = row[last];
            row.iter_mut()
                .zip(exits)
                .for_each(|(own, exit)| *own += through * exit);
        }
    }
    let mut shares = vec![1.0];
    for node in 1..class.len() {
        let arriving = shares
            .iter()
            .zip(&rows)
            .map(|(share, row)| share * row[node]);
        shares.push(arriving.sum());
    }
    let total: f64 = shares.iter().sum();
    let shares = shares.iter().map(|share| share / total);
    total
        .is_finite()
        .then(|| shares.collect())
        .ok_or(Intractable)
}

/// The chance of ending up in each class.
fn chances_of_classes(
    graph: &Graph,
    classes: &[Vec<usize>],
    mut budget: Budget,
) -> Exactly<Vec<f64>> {
    const NEGLIGIBLE: f64 = 1e-16;
    if classes.len() == 1 {
        return Ok(vec![1.0]);
    }
    let mut is_passed = vec![true; graph.len()];
    for &node in classes.iter().flatten() {
        is_passed[node] = false;
    }
    let passed: Vec<usize> = (0..graph.len()).filter(|node| is_passed[*node]).collect();
    let mut mass = vec![0.0; graph.len()];
    mass[0] = 1.0;
    while passed.iter().map(|&node| mass[node]).sum::<f64>() > NEGLIGIBLE {
        for &node in &passed {
            budget.spend(2 * graph.0[node].len() as u64)?;
            let exits = || graph.0[node].iter().filter(|(to, _)| *to != node);
            let leaving: f64 = exits().map(|(_, chance)| chance).sum();
            let moving = std::mem::take(&mut mass[node]);
            for &(to, chance) in exits() {
                mass[to] += moving * chance / leaving;
            }
        }
    }
    Ok(classes
        .iter()
        .map(|class| class.iter().map(|&node| mass[node]).sum())
        .collect())
}
