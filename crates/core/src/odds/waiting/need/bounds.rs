//! What the luckiest and the unluckiest player can get. Chances play no part here.

use super::moves::{Move, Moves};
use crate::{
    odds::{
        asking::schedule::KillOrder,
        kill::state::State,
        math::{
            budget::{Budget, CHAIN_BUDGET, Exactly},
            graph::Graph,
            joint::Amounts,
        },
    },
    support::collections::{HashMap, IndexMap, IndexSet},
};

const BUDGET: u64 = CHAIN_BUDGET / 3;

/// For each state that a player can be in, the least or the most that they can have of each target.
type Extremes = IndexMap<State, Amounts>;

#[derive(Clone, Copy)]
enum Luck {
    Worst,
    Best,
}

impl Luck {
    fn gain(self, way: &Move) -> &Amounts {
        match self {
            Self::Worst => &way.least,
            Self::Best => &way.most,
        }
    }

    /// Returns whether `extremes` changed.
    fn add(self, extremes: &mut Extremes, state: State, amounts: Amounts) -> bool {
        let Some(known) = extremes.get_mut(&state) else {
            extremes.insert(state, amounts);
            return true;
        };
        let extreme = match self {
            Self::Worst => known.least(&amounts),
            Self::Best => known.most(&amounts),
        };
        let has_changed = extreme != *known;
        *known = extreme;
        has_changed
    }

    /// One kill of a source, in the run that it has entered.
    fn kill(
        self,
        moves: &mut Moves<'_, '_>,
        source: usize,
        mut at: Extremes,
        budget: &mut Budget,
    ) -> Exactly<Extremes> {
        budget.spend(16)?;
        for step in moves.steps(source) {
            let mut next = Extremes::default();
            for (state, so_far) in &at {
                for way in moves.from(step, *state)?.iter() {
                    budget.spend(32 + 8 * so_far.len() as u64)?;
                    self.add(&mut next, way.to, so_far.plus(self.gain(way), moves.caps()));
                }
            }
            at = next;
        }
        Ok(at)
    }
}

/// The kill by which every player has the group's goal. `None` if there is none, or none is found.
pub(crate) fn worst(moves: &mut Moves<'_, '_>, order: KillOrder) -> Exactly<Option<u64>> {
    let result = find_worst(moves, order, &mut Budget(BUDGET));
    moves.unless_grown(result)
}

fn find_worst(
    moves: &mut Moves<'_, '_>,
    mut order: KillOrder,
    budget: &mut Budget,
) -> Exactly<Option<u64>> {
    let mut at = Extremes::from_iter([(moves.start, Amounts::default())]);
    // An earlier value of `at`, taken when the odds had stopped changing, with its kills.
    let mut earlier: Option<(Extremes, u64, Vec<u64>)> = None;
    for kill in 1_u64.. {
        let source = order.advance();
        budget.spend(16)?;
        if moves.steps(source).is_empty() {
            continue;
        }
        moves.enter_run(source, order.done[source] - 1, budget)?;
        at = Luck::Worst.kill(moves, source, at, budget)?;
        at.retain(|_, amounts| !amounts.covers(&moves.group.goal));
        if at.is_empty() {
            return Ok(Some(kill));
        }
        if let Some((before, since, done)) = &earlier {
            let mut sources = 0..moves.source_count();
            if sources.any(|own| !moves.steps(own).is_empty() && order.done[own] == done[own]) {
                continue;
            }
            // If the unluckiest players are no further than they were, that can repeat for ever.
            let is_no_further =
                |(state, had): (&State, &Amounts)| at.get(state).is_some_and(|has| had.covers(has));
            if before.iter().all(is_no_further) {
                break;
            }
            if kill < 2 * since {
                continue;
            }
        }
        if moves.enter_runs(&order.done, budget)? {
            earlier = Some((at.clone(), kill, order.done.clone()));
        }
    }
    Ok(None)
}

/// For each target, the most that the luckiest player gets of it. `None` if that takes too long.
pub(crate) fn most(moves: &mut Moves<'_, '_>, order: KillOrder) -> Exactly<Option<Amounts>> {
    let result = find_most(moves, order, &mut Budget(BUDGET / 2));
    moves.unless_grown(result)
}

fn find_most(
    moves: &mut Moves<'_, '_>,
    mut order: KillOrder,
    budget: &mut Budget,
) -> Exactly<Option<Amounts>> {
    let mut at = Extremes::from_iter([(moves.start, Amounts::default())]);
    while !moves.enter_runs(&order.done, budget)? {
        at = Luck::Best.kill(moves, order.advance(), at, budget)?;
    }
    // From here on, any source may come next, until no state can be reached with more.
    let mut improved = at.clone();
    while !improved.is_empty() {
        let mut next = Extremes::default();
        for source in 0..moves.source_count() {
            for (state, amounts) in Luck::Best.kill(moves, source, improved.clone(), budget)? {
                if Luck::Best.add(&mut at, state, amounts) {
                    next.insert(state, at[&state].clone());
                }
            }
        }
        improved = next;
    }
    Ok(at.into_values().reduce(|a, b| a.most(&b)))
}

/// From which states each target can still drop, once the odds have stopped changing.
pub(crate) struct Prospects {
    /// A state, with the step that comes next. `None` is between two kills.
    nodes: IndexSet<(Option<usize>, State)>,
    reversed: Graph,
    /// For each target, whether it can drop after each node.
    can_drop: HashMap<usize, Vec<bool>>,
}

impl Prospects {
    /// Covers `starts`, and every state that they lead to.
    pub(crate) fn new(
        moves: &mut Moves<'_, '_>,
        starts: impl IntoIterator<Item = State>,
        budget: &mut Budget,
    ) -> Exactly<Self> {
        let mut nodes: IndexSet<_> = starts.into_iter().map(|state| (None, state)).collect();
        let mut graph = Graph::default();
        let mut dropping: HashMap<usize, Vec<usize>> = HashMap::default();
        while let Some(&(next_step, state)) = nodes.get_index(graph.len()) {
            let mut edges = Vec::new();
            for source in 0..moves.source_count() {
                let steps = moves.steps(source);
                let step = next_step.unwrap_or(steps.start);
                if !steps.contains(&step) {
                    continue;
                }
                let after = (step + 1 < steps.end).then_some(step + 1);
                for way in moves.from(step, state)?.iter() {
                    budget.spend(64 + 4 * moves.group.goal.len() as u64)?;
                    edges.push((nodes.insert_full((after, way.to)).0, 1.0));
                    for (target, _) in way.most.iter() {
                        dropping.entry(target).or_default().push(graph.len());
                    }
                }
            }
            graph.0.push(edges);
        }
        let reversed = graph.reversed();
        let mut can_drop = HashMap::default();
        for (target, _) in moves.group.goal.iter() {
            let sources = dropping.remove(&target).unwrap_or_default();
            can_drop.insert(target, reversed.reachable(sources));
        }
        Ok(Self {
            nodes,
            reversed,
            can_drop,
        })
    }

    /// Whether a player between two kills lacks something that can no longer drop.
    pub(crate) fn is_hopeless(&self, state: State, amounts: &Amounts, goal: &Amounts) -> bool {
        let Some(node) = self.nodes.get_index_of(&(None, state)) else {
            return false;
        };
        goal.iter()
            .any(|(target, needed)| amounts.get(target) < needed && !self.can_drop[&target][node])
    }

    /// Whether every player ends up in a state from which the target cannot drop.
    pub(crate) fn runs_out(&self, target: usize) -> bool {
        let can_drop = &self.can_drop[&target];
        let dry = (0..can_drop.len()).filter(|node| !can_drop[*node]);
        !self.reversed.reachable(dry).contains(&false)
    }
}
