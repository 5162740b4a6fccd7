//! Carries the players through their moves, one kill at a time.

use std::{collections::BTreeMap, mem, rc::Rc};

use super::moves::{Moves, StateId, StepId, Ways};
use crate::{
    odds::math::{
        budget::{Budget, Exactly},
        joint::Amounts,
    },
    support::collections::IndexSet,
};

/// The node of all players who have the goal.
const DONE: usize = 0;
/// The bytes that the nodes and edges may take. Vectors that grow can take twice as many.
const MAX_BYTES: u64 = 160 << 20;
/// Finding an edge takes about as long as this many multiplications.
const WORK_PER_NEW_EDGE: u64 = 40;

/// Nodes, each with the share of all players who are at it.
pub(crate) type Shares = Vec<(usize, f64)>;

/// The edges of one step, found when a player first takes them.
#[derive(Default)]
struct StepEdges {
    /// For each node, its range in `edges`. Empty if it is not known yet.
    ranges: Vec<[u32; 2]>,
    edges: Vec<(usize, f64)>,
    /// If totals are counted: each node's ways, and the players who took them since the last count.
    visits: Vec<(Option<Rc<Ways>>, f64)>,
}

impl StepEdges {
    fn bytes(&self) -> u64 {
        (8 * self.ranges.len() + 16 * self.edges.len() + 16 * self.visits.len()) as u64
    }
}

/// Where the players are who still wait.
#[derive(Clone, Default)]
pub(crate) struct Spread {
    /// The last tick that was played.
    pub(crate) tick: u64,
    /// Those whose next kill is at the next tick.
    pub(crate) at: Shares,
    /// The others, by the tick of their next kill, with the sum of their shares.
    later: BTreeMap<u64, (Shares, f64)>,
}

impl Spread {
    pub(crate) fn mass(&self) -> f64 {
        let later = self.later.values().map(|(_, mass)| mass);
        sum(&self.at) + later.sum::<f64>()
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = usize> {
        let later = self.later.values().flat_map(|(shares, _)| shares);
        self.at.iter().chain(later).map(|(node, _)| *node)
    }

    /// Whether all players make their next kill at the next tick.
    pub(crate) fn is_in_step(&self) -> bool {
        self.later.is_empty()
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        for (_, share) in &mut self.at {
            *share *= factor;
        }
    }

    fn after(&self, delay: u64) -> &[(usize, f64)] {
        match self.later.get(&(self.tick + delay)) {
            _ if delay == 1 => &self.at,
            Some((shares, _)) => shares,
            None => &[],
        }
    }
}

fn sum(shares: &[(usize, f64)]) -> f64 {
    // Four sums do not wait for each other.
    let (fours, rest) = shares.as_chunks::<4>();
    let add = |sums: [f64; 4], four: &[(usize, f64); 4]| {
        std::array::from_fn(|own| sums[own] + four[own].1)
    };
    let sums = fours.iter().fold([0.0; 4], add);
    sums.into_iter()
        .chain(rest.iter().map(|(_, share)| *share))
        .sum()
}

/// What one tick did.
pub(crate) struct Played {
    /// The share of all players whom it finished.
    pub(crate) finished: f64,
    /// The share who can now never finish. They have left the flow.
    pub(crate) lost: f64,
    /// The last tick that is like it. `None` if all later ones are.
    pub(crate) last: Option<u64>,
}

/// Tells whether a player in this state, with these amounts, can never finish.
pub(crate) type IsHopeless = Box<dyn Fn(StateId, &Amounts) -> bool>;

pub(crate) struct Flow {
    /// A state, and the amounts so far.
    nodes: IndexSet<(StateId, Amounts)>,
    /// For each node, the ticks until its next kill. It is 0 if it is hopeless.
    delays: Vec<u64>,
    /// Whether some node has a delay other than 1.
    has_delays: bool,
    is_hopeless: Option<IsHopeless>,
    steps: Vec<StepEdges>,
    pub(crate) spread: Spread,
    /// If false, gains are left out and nobody finishes. A mean needs no more.
    follows_amounts: bool,
    /// The totals so far, if they are counted, and the visits that they do not have yet.
    totals: Option<Vec<f64>>,
    visited: Vec<(StepId, usize)>,
    /// One for each node, and all 0 between uses.
    buffer: Vec<f64>,
    reached: Vec<usize>,
    bytes_left: Budget,
}

impl Flow {
    pub(crate) fn new(moves: &dyn Moves) -> Exactly<Self> {
        let mut flow = Self {
            nodes: IndexSet::from_iter([(StateId::MAX, Amounts::default())]),
            delays: vec![1],
            has_delays: false,
            is_hopeless: None,
            steps: Vec::new(),
            spread: Spread::default(),
            follows_amounts: true,
            totals: None,
            visited: Vec::new(),
            buffer: vec![0.0],
            reached: Vec::new(),
            bytes_left: Budget(MAX_BYTES),
        };
        flow.restart(moves, 0, [(moves.start(), 1.0)])?;
        Ok(flow)
    }

    /// Also adds up the tallies of the moves.
    pub(crate) fn counting(mut self) -> Self {
        self.totals = Some(Vec::new());
        self
    }

    pub(crate) fn without_amounts(mut self) -> Self {
        self.follows_amounts = false;
        self
    }

    /// Replaces the players with some who have nothing yet, in these states after this tick.
    pub(crate) fn restart(
        &mut self,
        moves: &dyn Moves,
        tick: u64,
        states: impl IntoIterator<Item = (StateId, f64)>,
    ) -> Exactly<()> {
        self.spread = Spread::default();
        self.spread.tick = tick;
        for (state, share) in states {
            let node = self.add_node(moves, state, Amounts::default())?;
            self.add_share(node, share);
        }
        self.spread.at = self.empty_buffer(Vec::new(), false);
        self.sort_by_delay();
        Ok(())
    }

    pub(crate) fn node(&self, index: usize) -> &(StateId, Amounts) {
        &self.nodes[index]
    }

    /// From now on, players who can never finish leave the flow after their next kill.
    pub(crate) fn drop_hopeless(&mut self, is_hopeless: IsHopeless) {
        for ((state, amounts), delay) in self.nodes.iter().zip(&mut self.delays).skip(1) {
            if is_hopeless(*state, amounts) {
                *delay = 0;
                self.has_delays = true;
            }
        }
        self.is_hopeless = Some(is_hopeless);
    }

    /// Plays the next tick at which someone has a kill.
    pub(crate) fn kill(&mut self, moves: &mut dyn Moves, budget: &mut Budget) -> Exactly<Played> {
        let before = self.spread.tick;
        let mut at = mem::take(&mut self.spread.at);
        let mut tick = before + 1;
        if at.is_empty()
            && let Some((first, (shares, _))) = self.spread.later.pop_first()
        {
            (tick, at) = (first, shares);
        }
        budget.spend(16 + 4 * self.spread.later.len() as u64)?;
        if let Some(event) = moves.event(before, tick) {
            at = self.step(moves, event, at, budget)?;
            for (wake, (shares, mass)) in mem::take(&mut self.spread.later) {
                let shares = self.step(moves, event, shares, budget)?;
                self.spread.later.insert(wake, (shares, mass));
            }
        }
        let kill = moves.kill(tick, budget)?;
        for step in kill.steps.iter() {
            at = self.step(moves, *step, at, budget)?;
        }
        self.spread.tick = tick;
        self.spread.at = at;
        Ok(Played {
            finished: mem::take(&mut self.buffer[DONE]),
            lost: self.sort_by_delay(),
            last: kill.last,
        })
    }

    /// Puts each player of `at` at the tick of their next kill. Returns the hopeless share.
    fn sort_by_delay(&mut self) -> f64 {
        let mut lost = 0.0;
        if self.has_delays {
            let Spread { tick, at, later } = &mut self.spread;
            at.retain(|&(node, share)| {
                match self.delays[node] {
                    1 => return true,
                    0 => lost += share,
                    delay => {
                        let (shares, mass) = later.entry(tick.saturating_add(delay)).or_default();
                        shares.push((node, share));
                        *mass += share;
                    }
                }
                false
            });
            at.extend(later.remove(&(*tick + 1)).unwrap_or_default().0);
        }
        lost
    }

    fn step(
        &mut self,
        moves: &mut dyn Moves,
        step: StepId,
        at: Shares,
        budget: &mut Budget,
    ) -> Exactly<Shares> {
        if self.steps.len() <= step {
            // Steps that differ from kill to kill are never used again.
            if self.bytes_left.0 < MAX_BYTES * 3 / 4 {
                self.totals();
                for own in &mut self.steps {
                    self.bytes_left.0 += mem::take(own).bytes();
                }
            }
            self.steps.resize_with(step + 1, StepEdges::default);
        }
        let mut own = mem::take(&mut self.steps[step]);
        let mut work = 16;
        // If most nodes have players, it is quicker to look at all than to list those that are reached.
        let is_dense = 4 * at.len() > self.buffer.len();
        for &(node, share) in &at {
            if own.ranges.get(node).is_none_or(|[start, end]| start == end) {
                self.find_edges(moves, step, node, &mut own, budget)?;
            }
            let [start, end] = own.ranges[node];
            work += u64::from(end - start) + 3;
            let edges = &own.edges[start as usize..end as usize];
            if is_dense {
                let buffer = &mut self.buffer[..];
                edges
                    .iter()
                    .for_each(|&(to, chance)| buffer[to] += share * chance);
            } else {
                edges
                    .iter()
                    .for_each(|&(to, chance)| self.add_share(to, share * chance));
            }
            if let Some((_, visits)) = own.visits.get_mut(node) {
                if *visits == 0.0 {
                    self.visited.push((step, node));
                }
                *visits += share;
            }
        }
        self.steps[step] = own;
        let after = self.empty_buffer(at, is_dense);
        budget.spend(work)?;
        Ok(after)
    }

    #[inline(always)]
    fn add_share(&mut self, node: usize, share: f64) {
        let sum = &mut self.buffer[node];
        if *sum == 0.0 {
            self.reached.push(node);
        }
        *sum += share;
    }

    /// Those who are done stay in the buffer until the kill ends.
    fn empty_buffer(&mut self, mut shares: Shares, is_dense: bool) -> Shares {
        // A smaller share of all players is dropped, which keeps a wide flow fast. A budget has too
        // few steps for these to add up to 10⁻¹¹.
        let least = if shares.len() > 1000 { 1e-20 } else { 1e-27 };
        shares.clear();
        if is_dense {
            shares.resize(self.buffer.len(), (0, 0.0));
            let mut count = 0;
            for (node, sum) in self.buffer.iter_mut().enumerate().skip(1) {
                shares[count] = (node, *sum);
                count += usize::from(mem::take(sum) > least);
            }
            shares.truncate(count);
        }
        for node in self.reached.drain(..).filter(|node| *node != DONE) {
            let share = mem::take(&mut self.buffer[node]);
            if share > least {
                shares.push((node, share));
            }
        }
        shares
    }

    #[cold]
    fn find_edges(
        &mut self,
        moves: &mut dyn Moves,
        step: StepId,
        node: usize,
        own: &mut StepEdges,
        budget: &mut Budget,
    ) -> Exactly<()> {
        let (state, so_far) = self.nodes[node].clone();
        let ways = moves.from(step, state)?;
        let goal = moves.goal();
        let mut edges: Vec<(usize, f64)> = Vec::new();
        for way in &ways.moves {
            let work = WORK_PER_NEW_EDGE + 8 * so_far.len() as u64;
            budget.spend(work * way.gains.len() as u64)?;
            for (gain, chance) in &way.gains {
                let mut amounts = Amounts::default();
                if self.follows_amounts {
                    amounts = so_far.plus(gain, &goal.caps);
                }
                for set in &goal.symmetric {
                    amounts.sort_within(set);
                }
                if amounts == goal.amounts {
                    edges.push((DONE, *chance));
                } else {
                    edges.push((self.add_node(moves, way.to, amounts)?, *chance));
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
        let before = own.bytes();
        own.ranges.resize(own.ranges.len().max(node + 1), [0, 0]);
        let start = own.edges.len() as u32;
        own.edges.extend(edges);
        own.ranges[node] = [start, own.edges.len() as u32];
        if self.totals.is_some() {
            own.visits.resize(own.ranges.len(), (None, 0.0));
            own.visits[node].0 = Some(ways);
        }
        budget.spend((own.bytes() - before) / 16)?;
        self.bytes_left.spend(own.bytes() - before)
    }

    fn add_node(&mut self, moves: &dyn Moves, state: StateId, amounts: Amounts) -> Exactly<usize> {
        let bytes = 96 + 24 * amounts.len() as u64;
        let (index, is_new) = self.nodes.insert_full((state, amounts));
        if is_new {
            let is_hopeless = (self.is_hopeless.as_ref())
                .is_some_and(|is_hopeless| is_hopeless(state, &self.nodes[index].1));
            let delay = if is_hopeless { 0 } else { moves.delay(state) };
            self.has_delays |= delay != 1;
            self.delays.push(delay);
            self.buffer.push(0.0);
            self.bytes_left.spend(bytes)?;
        }
        Ok(index)
    }

    /// The mean of each total so far. It is empty if they are not counted.
    pub(crate) fn totals(&mut self) -> Vec<f64> {
        let Some(totals) = &mut self.totals else {
            return Vec::new();
        };
        for (step, node) in self.visited.drain(..) {
            let Some((Some(ways), visits)) = self.steps[step].visits.get_mut(node) else {
                continue;
            };
            let share = mem::take(visits);
            for &(total, mean) in &ways.tallies {
                totals.resize(totals.len().max(total + 1), 0.0);
                totals[total] += share * mean;
            }
        }
        totals.clone()
    }

    /// Adds to each total what it has gained since it was `before`, so many times more.
    pub(crate) fn repeat_totals(&mut self, before: &[f64], times: f64) {
        self.totals();
        for (index, total) in self.totals.iter_mut().flatten().enumerate() {
            *total += (*total - before.get(index).unwrap_or(&0.0)) * times;
        }
    }

    pub(crate) fn is_counting(&self) -> bool {
        self.totals.is_some()
    }

    /// How differently the players are spread than `before`, whatever their number.
    pub(crate) fn distance_from(&mut self, before: &Spread) -> f64 {
        let sides = [(&self.spread, 1.0), (before, -1.0)];
        let sides = sides.map(|(spread, sign)| (spread, sign / spread.mass()));
        let delays = sides.iter().flat_map(|(own, _)| {
            let ticks = own.later.keys();
            ticks.map(|tick| tick - own.tick)
        });
        let mut distance = 0.0;
        for delay in delays.chain([1]).collect::<IndexSet<u64>>() {
            for (spread, factor) in sides {
                for &(node, share) in spread.after(delay) {
                    self.buffer[node] += share * factor;
                }
            }
            for &(node, _) in sides.iter().flat_map(|(spread, _)| spread.after(delay)) {
                distance += mem::take(&mut self.buffer[node]).abs();
            }
        }
        distance
    }
}
