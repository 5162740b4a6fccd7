//! What the luckiest and the unluckiest player can get. Chances play no part here.

use std::{collections::BTreeMap, mem};

use super::moves::{Move, Moves, StateId, StepId, unless_grown};
use crate::{
    odds::math::{
        budget::{Budget, CHAIN_BUDGET, Exactly, Intractable},
        graph::Graph,
        joint::Amounts,
    },
    support::collections::{HashMap, IndexMap, IndexSet},
};

const BUDGET: u64 = CHAIN_BUDGET / 3;

/// For each state that a player can be in, the least or the most that they can have of each target.
type Extremes = IndexMap<StateId, Amounts>;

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
    fn add(self, extremes: &mut Extremes, state: StateId, amounts: Amounts) -> bool {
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

    fn play(
        self,
        moves: &mut dyn Moves,
        steps: &[StepId],
        mut at: Extremes,
        budget: &mut Budget,
    ) -> Exactly<Extremes> {
        budget.spend(16)?;
        for step in steps {
            let mut next = Extremes::default();
            for (state, so_far) in &at {
                for way in &moves.from(*step, *state)?.moves {
                    budget.spend(32 + 8 * so_far.len() as u64)?;
                    let amounts = so_far.plus(self.gain(way), &moves.goal().caps);
                    if matches!(self, Self::Best) || !amounts.covers(&moves.goal().amounts) {
                        self.add(&mut next, way.to, amounts);
                    }
                }
            }
            at = next;
        }
        Ok(at)
    }
}

/// The players with the best or the worst luck, by the tick of their next kill.
#[derive(Clone)]
struct Crowd {
    luck: Luck,
    /// The last tick that was played.
    tick: u64,
    waiting: BTreeMap<u64, Extremes>,
}

impl Crowd {
    fn new(moves: &dyn Moves, luck: Luck) -> Self {
        let start = Extremes::from_iter([(moves.start(), Amounts::default())]);
        Self {
            luck,
            tick: 0,
            waiting: BTreeMap::from([(moves.delay(moves.start()), start)]),
        }
    }

    /// Plays the next kill. If it changes nothing, it goes on to the last kill that is like it.
    fn advance(&mut self, moves: &mut dyn Moves, budget: &mut Budget) -> Exactly<()> {
        let (&tick, _) = self.waiting.first_key_value().ok_or(Intractable)?;
        if let Some(event) = moves.event(self.tick, tick) {
            for at in self.waiting.values_mut() {
                *at = self.luck.play(moves, &[event], mem::take(at), budget)?;
            }
        }
        let kill = moves.kill(tick, budget)?;
        let before = self.waiting.remove(&tick).unwrap_or_default();
        let skips = kill
            .last
            .filter(|last| last - tick > 2 && self.waiting.is_empty());
        let kept = skips.map(|_| before.clone());
        let after = self.luck.play(moves, &kill.steps, before, budget)?;
        let is_same = kept.is_some_and(|kept| kept == after)
            && after.keys().all(|state| moves.delay(*state) == 1);
        self.tick = skips.filter(|_| is_same).unwrap_or(tick);
        for (state, amounts) in after {
            let wake = self.tick.saturating_add(moves.delay(state));
            let at = self.waiting.entry(wake).or_default();
            self.luck.add(at, state, amounts);
        }
        Ok(())
    }

    /// Whether these players are no further than those of `earlier` were.
    fn is_no_further(&self, earlier: &Self) -> bool {
        earlier.waiting.iter().all(|(wake, before)| {
            let now = self.waiting.get(&(wake - earlier.tick + self.tick));
            let has = |state| now.and_then(|now| now.get(state));
            let mut before = before.iter();
            before.all(|(state, had)| has(state).is_some_and(|has| had.covers(has)))
        })
    }
}

/// The tick by which every player has the goal. `None` if there is none, or none is found.
///
/// `followed` is the number of kills that the curve took.
pub(crate) fn worst(moves: &mut dyn Moves, followed: u64) -> Exactly<Option<u64>> {
    let result = find_worst(moves, followed, &mut Budget(BUDGET));
    unless_grown(moves, result)
}

fn find_worst(moves: &mut dyn Moves, followed: u64, budget: &mut Budget) -> Exactly<Option<u64>> {
    let cycle = moves.cycle();
    // Odds that never stop changing cost more for each kill, and have a guarantee less often.
    let is_regular = cycle.is_some_and(|cycle| cycle.length.is_some());
    let most_kills = match is_regular {
        true => 4 * followed + 20_000 + 8 * moves.pity_kills(),
        false => followed + 2000,
    };
    if can_miss_for_ever(moves, most_kills, budget)? {
        return Ok(None);
    }
    let mut crowd = Crowd::new(moves, Luck::Worst);
    // The crowd at an earlier time, after the schedule had begun to repeat, and its kills.
    let mut earlier: Option<(Crowd, u64)> = None;
    for kills in 1..most_kills {
        crowd.advance(moves, budget)?;
        if crowd.waiting.is_empty() {
            return Ok(Some(crowd.tick));
        }
        let repeating = cycle.filter(|cycle| crowd.tick >= cycle.start);
        let Some(length) = repeating.and_then(|cycle| cycle.length) else {
            continue;
        };
        if let Some((before, since)) = &earlier {
            let ticks = crowd.tick - before.tick;
            // If the unluckiest players are no further than they were, that can repeat for ever.
            if ticks.is_multiple_of(length) && crowd.is_no_further(before) {
                break;
            }
            if kills < 2 * since || ticks < length {
                continue;
            }
        }
        earlier = Some((crowd.clone(), kills));
    }
    Ok(None)
}

/// Whether one player who always takes the likeliest way that gives nothing comes back to a state.
///
/// That is the usual way to have no guarantee, and it takes far less work than to follow everyone.
fn can_miss_for_ever(moves: &mut dyn Moves, most_kills: u64, budget: &mut Budget) -> Exactly<bool> {
    let Some(kills) = moves.cycle().filter(|cycle| cycle.start == 0) else {
        return Ok(false);
    };
    let is_steady = kills.length == Some(1);
    let Ok(kills) = moves.repertoire(&mut Budget(BUDGET / 64)) else {
        return Ok(false);
    };
    let mut seen = IndexSet::from_iter([moves.start()]);
    let mut state = moves.start();
    for _ in 0..most_kills {
        for kill in &kills {
            let before = state;
            for step in kill.iter() {
                budget.spend(64)?;
                let ways = moves.from(*step, state)?;
                let misses = ways.moves.iter().filter(|way| way.least.len() == 0);
                let chance = |way: &&Move| way.gains.iter().map(|(_, p)| p).sum::<f64>();
                let Some(way) = misses.max_by(|a, b| chance(a).total_cmp(&chance(b))) else {
                    return Ok(false);
                };
                state = way.to;
            }
            // If kills differ, only a state that none of them changes is sure to come back.
            if !is_steady && state != before {
                return Ok(false);
            }
        }
        if !seen.insert(state) {
            return Ok(true);
        }
    }
    // Nobody else would get to a guarantee in time either.
    Ok(true)
}

/// For each target, the most that the luckiest player gets of it. `None` if that takes too long.
pub(crate) fn most(moves: &mut dyn Moves) -> Exactly<Option<Amounts>> {
    let result = find_most(moves, &mut Budget(BUDGET / 2));
    unless_grown(moves, result)
}

fn find_most(moves: &mut dyn Moves, budget: &mut Budget) -> Exactly<Option<Amounts>> {
    let cycle = moves.cycle().ok_or(Intractable)?;
    let kills = moves.repertoire(budget)?;
    let mut crowd = Crowd::new(moves, Luck::Best);
    while crowd.tick < cycle.start {
        crowd.advance(moves, budget)?;
    }
    let mut at = Extremes::default();
    for (state, amounts) in crowd.waiting.into_values().flatten() {
        Luck::Best.add(&mut at, state, amounts);
    }
    // From here on, any kill may come next, until no state can be reached with more.
    let mut improved = at.clone();
    while !improved.is_empty() {
        let mut next = Extremes::default();
        for kill in &kills {
            for (state, amounts) in Luck::Best.play(moves, kill, improved.clone(), budget)? {
                if Luck::Best.add(&mut at, state, amounts) {
                    next.insert(state, at[&state].clone());
                }
            }
        }
        improved = next;
    }
    Ok(at.into_values().reduce(|a, b| a.most(&b)))
}

/// From which states each target can still drop, once the schedule repeats.
pub(crate) struct Prospects {
    /// A state, with the kill and the step in it that come next. `None` is between two kills.
    nodes: IndexSet<(Option<[usize; 2]>, StateId)>,
    reversed: Graph,
    /// For each target, whether it can drop after each node.
    can_drop: HashMap<usize, Vec<bool>>,
}

impl Prospects {
    /// Covers `starts`, and every state that they lead to.
    pub(crate) fn new(
        moves: &mut dyn Moves,
        starts: impl IntoIterator<Item = StateId>,
        budget: &mut Budget,
    ) -> Exactly<Self> {
        let kills = moves.repertoire(budget)?;
        let goal = moves.goal().amounts.clone();
        let mut nodes: IndexSet<(Option<[usize; 2]>, StateId)> =
            starts.into_iter().map(|state| (None, state)).collect();
        let mut graph = Graph::default();
        let mut dropping: HashMap<usize, Vec<usize>> = HashMap::default();
        while let Some(&(place, state)) = nodes.get_index(graph.len()) {
            let mut edges = Vec::new();
            let (own, index) = place.map_or((0..kills.len(), 0), |[kill, at]| (kill..kill + 1, at));
            for kill in own.filter(|kill| !kills[*kill].is_empty()) {
                let after = (index + 1 < kills[kill].len()).then_some([kill, index + 1]);
                for way in &moves.from(kills[kill][index], state)?.moves {
                    budget.spend(256 + 4 * goal.len() as u64)?;
                    if !way.least.covers(&goal) {
                        edges.push((nodes.insert_full((after, way.to)).0, 1.0));
                    }
                    for (target, _) in way.most.iter() {
                        dropping.entry(target).or_default().push(graph.len());
                    }
                }
            }
            graph.0.push(edges);
        }
        let reversed = graph.reversed();
        let mut can_drop = HashMap::default();
        for (target, _) in goal.iter() {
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
    pub(crate) fn is_hopeless(&self, state: StateId, amounts: &Amounts, goal: &Amounts) -> bool {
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
