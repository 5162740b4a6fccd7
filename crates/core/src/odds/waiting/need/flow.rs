//! Carries the players through the moves of a group, one kill at a time.

use std::mem;

use super::moves::{KillRun, Moves};
use crate::{
    odds::{
        kill::state::State,
        math::{
            budget::{Budget, Exactly},
            joint::Amounts,
        },
    },
    support::collections::IndexSet,
};

/// The node of all players who have the group's goal.
const DONE: usize = 0;
/// A smaller share of all players is dropped, which keeps a wide flow fast.
const LEAST_SHARE: f64 = 1e-24;
/// The bytes that the nodes and edges may take. Vectors that grow can take twice as many.
const MAX_BYTES: u64 = 160 << 20;
/// Finding an edge takes about as long as this many multiplications.
const WORK_PER_NEW_EDGE: u64 = 40;

/// Nodes, each with the share of all players who are at it.
pub(crate) type Shares = Vec<(usize, f64)>;

/// The edges of one step, found when a player first takes them.
#[derive(Clone, Default)]
struct StepEdges {
    run: Option<KillRun>,
    /// For each node, its range in `edges`. Empty if it is not known yet.
    ranges: Vec<[u32; 2]>,
    edges: Vec<(usize, f64)>,
}

pub(crate) struct Flow {
    /// A state, and the amounts so far.
    nodes: IndexSet<(State, Amounts)>,
    steps: Vec<StepEdges>,
    /// The players who are not done.
    pub(crate) at: Shares,
    /// One for each node, and all 0 between uses.
    buffer: Vec<f64>,
    reached: Vec<usize>,
    bytes_left: Budget,
}

impl Flow {
    pub(crate) fn new(moves: &Moves<'_, '_>) -> Self {
        let done = (State::EMPTY, moves.group.goal.clone());
        Self {
            nodes: IndexSet::from_iter([done, (moves.start, Amounts::default())]),
            steps: vec![StepEdges::default(); moves.group.sources.len()],
            at: vec![(DONE + 1, 1.0)],
            buffer: vec![0.0; 2],
            reached: Vec::new(),
            bytes_left: Budget(MAX_BYTES),
        }
    }

    pub(crate) fn node(&self, index: usize) -> &(State, Amounts) {
        &self.nodes[index]
    }

    /// The share of players who are not done.
    pub(crate) fn mass(&self) -> f64 {
        self.at.iter().map(|(_, share)| share).sum()
    }

    /// Makes one kill of a source that has had `done`. Returns the share of players whom it finishes.
    pub(crate) fn kill(
        &mut self,
        moves: &mut Moves<'_, '_>,
        source: usize,
        done: u64,
        budget: &mut Budget,
    ) -> Exactly<f64> {
        const WORK_PER_STEP: u64 = 16;
        let run = Some(moves.enter_run(source, done, budget)?);
        let mut finished = 0.0;
        for step in moves.steps(source) {
            let mut own = mem::take(&mut self.steps[step]);
            if own.run != run {
                self.bytes_left.0 += (8 * own.ranges.len() + 16 * own.edges.len()) as u64;
                own = StepEdges {
                    run,
                    ..StepEdges::default()
                };
            }
            let mut at = mem::take(&mut self.at);
            let mut work = WORK_PER_STEP;
            for &(node, share) in &at {
                if own.ranges.get(node).is_none_or(|[start, end]| start == end) {
                    self.find_edges(moves, step, node, &mut own, budget)?;
                }
                let [start, end] = own.ranges[node];
                work += u64::from(end - start) + 3;
                for &(to, chance) in &own.edges[start as usize..end as usize] {
                    if self.buffer[to] == 0.0 {
                        self.reached.push(to);
                    }
                    self.buffer[to] += share * chance;
                }
            }
            finished += mem::take(&mut self.buffer[DONE]);
            at.clear();
            self.at = at;
            self.steps[step] = own;
            self.empty_buffer();
            budget.spend(work)?;
        }
        Ok(finished)
    }

    fn empty_buffer(&mut self) {
        for node in self.reached.drain(..) {
            let share = mem::take(&mut self.buffer[node]);
            if share > LEAST_SHARE {
                self.at.push((node, share));
            }
        }
    }

    fn find_edges(
        &mut self,
        moves: &mut Moves<'_, '_>,
        step: usize,
        node: usize,
        own: &mut StepEdges,
        budget: &mut Budget,
    ) -> Exactly<()> {
        let (state, so_far) = self.nodes[node].clone();
        let mut edges: Vec<(usize, f64)> = Vec::new();
        for way in moves.from(step, state)?.iter() {
            let work = WORK_PER_NEW_EDGE + 8 * so_far.len() as u64;
            budget.spend(work * way.gains.len() as u64)?;
            for (gain, chance) in &way.gains {
                let mut amounts = so_far.plus(gain, moves.caps());
                for set in &moves.group.symmetric {
                    amounts.sort_within(set);
                }
                if amounts == moves.group.goal {
                    edges.push((DONE, *chance));
                } else {
                    edges.push((self.add_node(way.to, amounts)?, *chance));
                }
            }
        }
        edges.sort_by_key(|(to, _)| *to);
        edges.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 += later.1;
            }
            is_same
        });
        let new_ranges = (node + 1).saturating_sub(own.ranges.len());
        self.bytes_left
            .spend((8 * new_ranges + 16 * edges.len()) as u64)?;
        own.ranges.resize(own.ranges.len() + new_ranges, [0, 0]);
        let start = own.edges.len() as u32;
        own.edges.extend(edges);
        own.ranges[node] = [start, own.edges.len() as u32];
        Ok(())
    }

    fn add_node(&mut self, state: State, amounts: Amounts) -> Exactly<usize> {
        let bytes = 96 + 24 * amounts.len() as u64;
        let (index, is_new) = self.nodes.insert_full((state, amounts));
        if is_new {
            self.buffer.push(0.0);
            self.bytes_left.spend(bytes)?;
        }
        Ok(index)
    }

    /// Replaces the players with some who have nothing yet, in these states.
    pub(crate) fn restart(&mut self, states: impl Iterator<Item = (State, f64)>) -> Exactly<()> {
        self.at.clear();
        for (state, share) in states {
            let node = self.add_node(state, Amounts::default())?;
            self.at.push((node, share));
        }
        Ok(())
    }

    /// How differently the players are spread than `before`, whatever their number.
    pub(crate) fn distance_from(&mut self, before: &Shares) -> f64 {
        let mass = self.mass();
        let mass_before: f64 = before.iter().map(|(_, share)| share).sum();
        for &(node, share) in &self.at {
            self.buffer[node] += share / mass;
        }
        for &(node, share) in before {
            self.buffer[node] -= share / mass_before;
        }
        let nodes = self.at.iter().chain(before);
        nodes
            .map(|&(node, _)| mem::take(&mut self.buffer[node]).abs())
            .sum()
    }
}
