//! The moves toward a first success in a chain of hits and misses, such as one that serves many keys.

use std::rc::Rc;

use super::{
    curve,
    moves::{Cycle, Goal, Kill, Move, Moves, StateId, StepId, Ways},
};
use crate::{
    odds::{
        asking::keys::KeyId,
        kill::chain::Chain,
        math::{
            budget::{Budget, CHAIN_BUDGET, Exactly},
            graph::Graph,
            joint::Amounts,
            steady::SteadyState,
            survival::{Survival, SurvivalBuilder},
        },
    },
    support::collections::IndexSet,
};

/// One node's step: the chance that it succeeds, and the node after each way that it fails.
#[derive(Default)]
pub(crate) struct Try {
    pub(crate) hit: f64,
    pub(crate) misses: Vec<(usize, f64)>,
}

impl Try {
    pub(crate) fn of_chain(chain: &Chain, node: usize, key: Option<KeyId>) -> Self {
        let mut own = Self::default();
        for edge in &chain.edges[node] {
            let row = key.and_then(|key| edge.sums.row(key));
            let hit = row.map_or(0.0, |row| row.hit);
            own.hit += hit;
            if let Some(to) = edge.to.filter(|_| !row.is_some_and(|row| row.sure)) {
                own.misses.push((to, (edge.sums.mass - hit).max(0.0)));
            }
        }
        own
    }
}

struct ListedMoves<'a> {
    goal: Goal,
    node: &'a mut dyn FnMut(usize) -> Exactly<Try>,
    /// The steps of the first try, and then those of the tries that repeat.
    tries: Vec<Rc<[StepId]>>,
    known: Vec<Option<Rc<Ways>>>,
}

/// The wait from node 0. `steps` is how many the first try takes, and then each try of a round.
pub(crate) fn wait(
    steps: &[usize],
    node: &mut dyn FnMut(usize) -> Exactly<Try>,
) -> Exactly<Survival> {
    let first = node(0)?;
    if steps == [1, 1] && first.misses.iter().all(|(to, _)| *to == 0) {
        let worst = first.misses.is_empty().then_some(1);
        let hazard = if worst.is_some() { 1.0 } else { first.hit };
        return Ok(SurvivalBuilder::default().finish(hazard, worst));
    }
    let mut moves = ListedMoves {
        goal: Goal::once(),
        node,
        tries: steps.iter().map(|count| vec![0; *count].into()).collect(),
        known: Vec::new(),
    };
    curve::wait(&mut moves, u64::MAX, &mut Budget(CHAIN_BUDGET))
}

/// The mean kills until `key`, as the kills between two hits if a player starts again after each.
///
/// It is for a chain in which a kill can leave a new player as they were, so that it has no
/// guarantee. The curve of such a chain can take millions of kills to settle.
pub(crate) fn mean(chain: &Chain, key: Option<KeyId>) -> Option<f64> {
    let hit = chain.edges.len();
    let mut graph = Graph::default();
    for node in 0..hit {
        let mut own = Try::of_chain(chain, node, key);
        own.misses.push((hit, own.hit));
        own.misses.retain(|(_, chance)| *chance > 0.0);
        graph.0.push(own.misses);
    }
    graph.0.push(vec![(0, 1.0)]);

    let mut lacking = IndexSet::from_iter([0]);
    for _ in 0..chain.steps_per_kill {
        let edges = lacking.iter().flat_map(|node| &graph.0[*node]);
        lacking = edges.map(|(to, _)| *to).filter(|to| *to != hit).collect();
    }
    if !lacking.contains(&0) {
        return None;
    }
    let shares = SteadyState::of(&graph, CHAIN_BUDGET / 100).ok()?.shares;
    let (_, hits) = shares.iter().find(|(node, _)| *node == hit)?;
    let starts_kill = |node: usize| node != hit && chain.step_of(node) == 0;
    let kills = shares.iter().filter(|(node, _)| starts_kill(*node));
    Some(kills.map(|(_, share)| share).sum::<f64>() / hits)
}

impl Moves for ListedMoves<'_> {
    fn goal(&self) -> &Goal {
        &self.goal
    }

    fn start(&self) -> StateId {
        0
    }

    fn kill(&mut self, tick: u64, _: &mut Budget) -> Exactly<Kill> {
        let round = self.tries.len() as u64 - 1;
        let index = tick.checked_sub(2).map_or(0, |later| 1 + later % round);
        let steps = self.tries[index as usize].clone();
        let is_endless = round == 1 && steps.len() == self.tries[1].len();
        Ok(Kill {
            steps,
            last: (!is_endless).then_some(tick),
        })
    }

    fn from(&mut self, _: StepId, state: StateId) -> Exactly<Rc<Ways>> {
        let index = state as usize;
        if self.known.len() <= index {
            self.known.resize(index + 1, None);
        }
        if let Some(known) = &self.known[index] {
            return Ok(known.clone());
        }
        let Try { hit, misses } = (self.node)(index)?;
        let miss = |(to, p)| Move::new(to as StateId, vec![(Amounts::default(), p)]);
        let hit = (hit > 0.0).then(|| Move::new(state, vec![(self.goal.amounts.clone(), hit)]));
        let ways = Rc::new(Ways {
            moves: misses.into_iter().map(miss).chain(hit).collect(),
            tallies: Vec::new(),
        });
        Ok(self.known[index].insert(ways).clone())
    }

    fn cycle(&self) -> Option<Cycle> {
        Some(Cycle {
            start: u64::from(self.tries[0].len() != self.tries[self.tries.len() - 1].len()),
            length: Some(self.tries.len() as u64 - 1),
        })
    }
}
