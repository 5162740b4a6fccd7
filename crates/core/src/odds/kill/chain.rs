//! The Markov chain of one part: every state that play can reach, and the steps between them.

use std::sync::Arc;

use super::{
    distribution::Combine, evaluator::Evaluator, parts::Part, state::State, sums::DropSums,
};
use crate::{
    odds::math::budget::{Exactly, Intractable},
    support::collections::IndexSet,
};

/// One way that a step can end.
pub(crate) struct Edge {
    /// The next node. `None` where a slice's key has surely dropped, so that the wait is over.
    pub(crate) to: Option<usize>,
    pub(crate) sums: Arc<DropSums>,
}

pub(crate) struct Chain {
    pub(crate) steps_per_kill: usize,
    /// The index of the next step, and the state before it. The start comes first, and the others
    /// in the order that they were found.
    pub(crate) nodes: IndexSet<(usize, State)>,
    /// Each node's edges.
    pub(crate) edges: Vec<Vec<Edge>>,
}

impl Chain {
    /// Nodes that are `max_kills` from the part's start get no edges.
    ///
    /// It is [`Intractable`] with more than `max_nodes`, or when the evaluator's slice grows.
    pub(crate) fn explore<'t>(
        evaluator: &mut Evaluator<'t>,
        part: &Part<'t>,
        max_kills: u64,
        max_nodes: usize,
    ) -> Exactly<Self> {
        let steps_per_kill = part.steps.len();
        let max_depth = max_kills.saturating_mul(steps_per_kill as u64);
        let mut nodes = IndexSet::from_iter([(0, part.start(evaluator))]);
        let mut edges = Vec::new();
        // The search is breadth first, so the nodes of one depth are neighbours.
        let mut depth = 0;
        let mut depth_end = nodes.len();
        while let Some(&(step, state)) = nodes.get_index(edges.len()) {
            if edges.len() == depth_end {
                depth += 1;
                depth_end = nodes.len();
            }
            if depth == max_depth {
                edges.resize_with(nodes.len(), Vec::new);
                break;
            }
            let drops = part.steps[step].evaluate(evaluator, state)?;
            if nodes.len() > max_nodes || evaluator.slice_has_grown() {
                return Err(Intractable);
            }
            let slice = evaluator.slice.as_ref();
            let key = slice
                .filter(|slice| !slice.is_for_figures)
                .and_then(|slice| evaluator.catalog.id(slice.key));
            let next_step = (step + 1) % steps_per_kill;
            let mut own = Vec::new();
            for (end, sums) in drops.iter() {
                evaluator.budget().spend(16)?;
                let mut to = None;
                if !key
                    .and_then(|key| sums.row(key))
                    .is_some_and(|row| row.sure)
                {
                    let mut state = end.state;
                    if next_step == 0 {
                        state = evaluator.end_kill(state)?;
                    }
                    to = Some(nodes.insert_full((next_step, state)).0);
                }
                let sums = sums.clone();
                own.push(Edge { to, sums });
            }
            edges.push(own);
        }
        Ok(Self {
            steps_per_kill,
            nodes,
            edges,
        })
    }

    /// The index of the step that runs from `node`.
    pub(crate) fn step_of(&self, node: usize) -> usize {
        self.nodes[node].0
    }
}
