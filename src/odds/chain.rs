//! A Markov chain of kills. A kill takes a fixed number of steps, so that a ten-pull needs no step of its own size.

use std::sync::Arc;

use num_integer::Integer;

use super::{
    Exactly, Intractable,
    tally::{KeyId, Mixer, Tally},
    wait::Survival,
};

/// The multiplications that one question of a chain may take.
const STEP_BUDGET: usize = 200_000_000;
/// Two distributions are the same when they differ by less than this in all.
const SETTLED: f64 = 1e-13;

pub(super) struct Edge {
    pub(super) to: usize,
    pub(super) tally: Arc<Tally>,
}

/// Node 0 is the present. Nodes are in the order that they were found from it.
pub(super) struct Chain {
    pub(super) steps_per_kill: usize,
    pub(super) edges: Vec<Vec<Edge>>,
    /// Whether each node stands between two kills.
    pub(super) starts_kill: Vec<bool>,
}

/// One kill, long after the start.
pub(super) struct LongRun {
    pub(super) tally: Tally,
    /// The kills in each round, where the states come round like clockwork, as with "every tenth kill". Otherwise 1.
    pub(super) period: usize,
}

impl Chain {
    pub(super) fn long_run(&self) -> Exactly<LongRun> {
        let steady = self.steady_state()?;
        let period = self.period(steady[0].0);
        let starts = steady
            .into_iter()
            .filter(|(node, _)| self.starts_kill[*node]);
        let mut at: Vec<(usize, Tally)> = starts
            .map(|(node, mass)| (node, Tally::empty(mass)))
            .collect();
        let mut work = 0;
        for step in 1..=self.steps_per_kill {
            let mut mixer = Mixer::default();
            for (node, so_far) in &at {
                for edge in &self.edges[*node] {
                    mixer.add(
                        if step == self.steps_per_kill {
                            0
                        } else {
                            edge.to
                        },
                        so_far.then(&edge.tally),
                    );
                }
                if work + mixer.work > STEP_BUDGET as u64 / 4 {
                    return Err(Intractable);
                }
            }
            work += mixer.work;
            at = mixer.finish().collect();
        }
        at.pop()
            .map(|(_, tally)| LongRun { tally, period })
            .ok_or(Intractable)
    }

    /// The greatest count of kills that divides every round trip from `start`, a node that is never left for good.
    fn period(&self, start: usize) -> usize {
        let mut depths = vec![None; self.edges.len()];
        depths[start] = Some(0);
        let (mut waiting, mut steps) = (vec![(start, 0usize)], 0usize);
        while let Some((node, depth)) = waiting.pop() {
            for edge in &self.edges[node] {
                match depths[edge.to] {
                    Some(known) => steps = steps.gcd(&(depth + 1).abs_diff(known)),
                    None => waiting.push((edge.to, *depths[edge.to].insert(depth + 1))),
                }
            }
        }
        steps / self.steps_per_kill
    }

    /// Gauss-Seidel sweeps. A counter's misses lead forward through the nodes, so one sweep covers a whole cycle.
    fn steady_state(&self) -> Exactly<Vec<(usize, f64)>> {
        let mut inflow: Vec<Vec<(usize, f64)>> = vec![Vec::new(); self.edges.len()];
        let mut leaving = vec![0.0; self.edges.len()];
        for (from, edges) in self.edges.iter().enumerate() {
            for edge in edges.iter().filter(|edge| edge.to != from) {
                inflow[edge.to].push((from, edge.tally.mass));
                leaving[from] += edge.tally.mass;
            }
        }
        let class = self.closed_class(&inflow)?;
        if let [only] = class[..] {
            return Ok(vec![(only, 1.0)]);
        }
        let mut mass = vec![0.0; self.edges.len()];
        class
            .iter()
            .for_each(|&node| mass[node] = 1.0 / class.len() as f64);
        let sweep_cost: usize = class.iter().map(|&node| inflow[node].len() + 2).sum();
        for _ in 0..STEP_BUDGET / sweep_cost {
            let before = mass.clone();
            for &node in &class {
                mass[node] = inflow[node]
                    .iter()
                    .map(|&(from, chance)| mass[from] * chance)
                    .sum::<f64>()
                    / leaving[node];
            }
            let total: f64 = mass.iter().sum();
            let mut change = 0.0;
            for &node in &class {
                // Keeping a little of the last sweep stops a cycle from ringing for ever.
                mass[node] = 0.875 * mass[node] / total + 0.125 * before[node];
                change += (mass[node] - before[node]).abs();
            }
            if change < SETTLED {
                return Ok(class.into_iter().map(|node| (node, mass[node])).collect());
            }
        }
        Err(Intractable)
    }

    /// The nodes that are never left, if every start ends up among the same ones.
    fn closed_class(&self, inflow: &[Vec<(usize, f64)>]) -> Exactly<Vec<usize>> {
        let fresh = || vec![false; self.edges.len()];
        let sources = |node: usize| inflow[node].iter().map(|(from, _)| *from);
        // Flooding backwards from each node not yet reached, the last to start a flood leads to no earlier one.
        let (mut seen, mut inside) = (fresh(), 0);
        for node in 0..self.edges.len() {
            if flood(node, &mut seen, sources) > 0 {
                inside = node;
            }
        }
        if flood(inside, &mut fresh(), sources) < self.edges.len() {
            return Err(Intractable);
        }
        let mut class = fresh();
        flood(inside, &mut class, |node| {
            self.edges[node].iter().map(|edge| edge.to)
        });
        Ok((0..class.len()).filter(|node| class[*node]).collect())
    }

    /// The chance of still lacking `key` after each kill.
    pub(super) fn survival(&self, key: KeyId) -> Exactly<Survival> {
        let hit_of = |edge: &Edge| edge.tally.row(key).map_or(0.0, |row| row.hit);
        let hits: Vec<f64> = self
            .edges
            .iter()
            .map(|edges| edges.iter().map(hit_of).sum())
            .collect();
        let miss_of = |edge: &Edge| match edge.tally.row(key) {
            Some(row) if row.sure => None,
            _ => Some((edge.to, (edge.tally.mass - hit_of(edge)).max(0.0))),
        };
        let misses: Vec<Vec<(usize, f64)>> = self
            .edges
            .iter()
            .map(|edges| edges.iter().filter_map(miss_of).collect())
            .collect();
        let worst = longest_path(&misses).map(|steps| (steps / self.steps_per_kill + 1) as u64);
        let mut survival = Survival {
            head: vec![1.0],
            tail_hazard: 0.0,
            worst,
        };
        if hits.iter().all(|hit| *hit == 0.0) {
            return Ok(survival);
        }

        let (mut at, mut scratch, mut work) = (vec![(0, 1.0)], vec![0.0; self.edges.len()], 0);
        while work < STEP_BUDGET {
            let (before, mut hazard) = (at.clone(), 0.0);
            for _ in 0..self.steps_per_kill {
                let mut reached = Vec::with_capacity(at.len() + 4);
                for &(node, mass) in &at {
                    hazard += mass * hits[node];
                    work += misses[node].len() + 8;
                    for &(to, chance) in misses[node]
                        .iter()
                        .filter(|(_, chance)| mass * chance > 0.0)
                    {
                        reached.extend((scratch[to] == 0.0).then_some(to));
                        scratch[to] += mass * chance;
                    }
                }
                at = reached
                    .into_iter()
                    .map(|node| (node, std::mem::take(&mut scratch[node])))
                    .collect();
            }
            let left: f64 = at.iter().map(|(_, mass)| mass).sum();
            if !survival.push(left) {
                return Ok(survival);
            }
            at.iter_mut().for_each(|(_, mass)| *mass /= left);
            // Once those who still lack it are spread the same from kill to kill, the rest is geometric.
            if distance(&before, &at, &mut scratch) < SETTLED {
                // Those who have lost their chance for good outlast all others.
                let hopeful = leading_to(&misses, |node| hits[node] > 0.0);
                let hopeless: f64 = at
                    .iter()
                    .filter(|(node, _)| !hopeful[*node])
                    .map(|(_, mass)| mass)
                    .sum();
                survival.tail_hazard = if hopeless > 0.5 { 0.0 } else { hazard.min(1.0) };
                return Ok(survival);
            }
        }
        Err(Intractable)
    }
}

/// Marks all that `start` leads to, and counts the newly marked.
fn flood<I: Iterator<Item = usize>>(
    start: usize,
    seen: &mut [bool],
    next: impl Fn(usize) -> I,
) -> usize {
    let (mut waiting, mut count) = (vec![start], 0);
    while let Some(node) = waiting.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            count += 1;
            waiting.extend(next(node));
        }
    }
    count
}

/// Whether each node is wanted, or has a path to one that is.
fn leading_to(edges: &[Vec<(usize, f64)>], is_wanted: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut sources = vec![Vec::new(); edges.len()];
    for (from, edges) in edges.iter().enumerate() {
        edges.iter().for_each(|(to, _)| sources[*to].push(from));
    }
    let mut leads = vec![false; edges.len()];
    for node in (0..edges.len()).filter(|node| is_wanted(*node)) {
        flood(node, &mut leads, |node| sources[node].iter().copied());
    }
    leads
}

/// `scratch` is all 0 before and after.
fn distance(a: &[(usize, f64)], b: &[(usize, f64)], scratch: &mut [f64]) -> f64 {
    a.iter().for_each(|&(node, mass)| scratch[node] += mass);
    b.iter().for_each(|&(node, mass)| scratch[node] -= mass);
    a.iter()
        .chain(b)
        .map(|&(node, _)| std::mem::take(&mut scratch[node]).abs())
        .sum()
}

/// The most edges on a path from node 0. `None` if it can go round for ever.
fn longest_path(edges: &[Vec<(usize, f64)>]) -> Option<usize> {
    let mut reachable = vec![false; edges.len()];
    let mut left = flood(0, &mut reachable, |node| {
        edges[node].iter().map(|(to, _)| *to)
    });
    let mut unmet = vec![0usize; edges.len()];
    edges
        .iter()
        .zip(&reachable)
        .filter(|(_, reachable)| **reachable)
        .flat_map(|(edges, _)| edges)
        .for_each(|(to, _)| unmet[*to] += 1);
    let mut depth = vec![0; edges.len()];
    let mut ready = if unmet[0] == 0 { vec![0] } else { Vec::new() };
    while let Some(node) = ready.pop() {
        left -= 1;
        for &(to, _) in &edges[node] {
            depth[to] = depth[to].max(depth[node] + 1);
            unmet[to] -= 1;
            ready.extend((unmet[to] == 0).then_some(to));
        }
    }
    depth.into_iter().max().filter(|_| left == 0)
}
