//! The share of players who still wait after each kill.

use super::{
    bounds::{self, Prospects},
    flow::{Flow, Played, Shares, Spread},
    moves::{Moves, StateId, unless_grown},
};
use crate::{
    odds::math::{
        budget::{Budget, CHAIN_BUDGET, Exactly, Intractable},
        survival::{STRIDES, Survival, SurvivalBuilder, hazard_of},
    },
    support::collections::IndexSet,
};

/// Each kill that is followed adds a piece to the curve, which takes memory as well as time.
const WORK_PER_KILL: u64 = 112;

/// The wait for a goal, with its guarantee. If the budget runs out, or at tick `until`, it is known
/// only that far.
pub(crate) fn wait(moves: &mut dyn Moves, until: u64, budget: &mut Budget) -> Exactly<Survival> {
    let flow = Flow::new(moves)?;
    Ok(wait_of(flow, moves, until, budget)?.0)
}

/// The same for the players of `flow`, and its totals.
pub(crate) fn wait_of(
    flow: Flow,
    moves: &mut dyn Moves,
    until: u64,
    budget: &mut Budget,
) -> Exactly<(Survival, Vec<f64>)> {
    let mut waiting = Waiting::new(flow);
    let result = waiting.follow(moves, until, budget);
    let tail = unless_grown(moves, result)?;
    let totals = waiting.flow.totals();
    let followed = waiting.kills;
    let mut curve = match tail {
        Some(Tail::Steady(hazard)) => waiting.curve.finish(hazard, None),
        Some(Tail::Repeats {
            length,
            leaving,
            floor,
        }) => waiting.curve.repeat(length, leaving, floor),
        None if waiting.curve.tries() == 0 => return Err(Intractable),
        None => waiting.curve.cut_off(),
    };
    let is_far = |known: u64| known >= until || curve.at(known) < 0.01;
    if waiting.hopeless == 0.0 && curve.known_until.is_none_or(is_far) {
        curve.worst = bounds::worst(moves, followed)?;
    }
    Ok((curve, totals))
}

/// How the curve goes on for ever.
enum Tail {
    /// Each kill finishes a waiting player with this chance.
    Steady(f64),
    /// The last `length` ticks come again and again. Each time, the share `leaving` of those who
    /// may still finish is decided. The share `floor` of all players never finishes.
    Repeats {
        length: u64,
        leaving: f64,
        floor: f64,
    },
}

/// The players at an earlier tick, and what has happened to them since.
struct Earlier {
    spread: Spread,
    mass: f64,
    /// The share of them who left at the kill before.
    leaving: f64,
    totals: Vec<f64>,
    finished: f64,
    lost: f64,
}

pub(crate) struct Waiting {
    pub(crate) flow: Flow,
    curve: SurvivalBuilder,
    /// The share of players who are in the flow.
    mass: f64,
    /// The share who can never finish.
    hopeless: f64,
    /// The share of those in the flow who left it at the last kill.
    leaving: f64,
    /// The kills that were followed one by one, in all and since the schedule last changed.
    kills: u64,
    alike_kills: u64,
    /// The last tick that is like the last one that was played.
    last: Option<u64>,
}

impl Waiting {
    pub(crate) fn new(flow: Flow) -> Self {
        Self {
            flow,
            curve: SurvivalBuilder::default(),
            mass: 1.0,
            hopeless: 0.0,
            leaving: 0.0,
            kills: 0,
            alike_kills: 0,
            last: Some(0),
        }
    }

    /// Replaces the players with some who have nothing yet, in these states after this tick.
    pub(crate) fn restart(
        &mut self,
        moves: &dyn Moves,
        tick: u64,
        states: impl IntoIterator<Item = (StateId, f64)>,
    ) -> Exactly<()> {
        self.last = Some(0);
        self.flow.restart(moves, tick, states)
    }

    /// Plays up to tick `until`, with players who are in step.
    pub(crate) fn play_to(
        &mut self,
        moves: &mut dyn Moves,
        until: u64,
        budget: &mut Budget,
    ) -> Exactly<()> {
        while self.flow.spread.tick < until {
            self.advance(moves, Some(until), budget)?;
        }
        Ok(())
    }

    /// `None` at `until`.
    fn follow(
        &mut self,
        moves: &mut dyn Moves,
        until: u64,
        budget: &mut Budget,
    ) -> Exactly<Option<Tail>> {
        // A curve that is cheap goes further, so that even an absurd dry streak has a chance.
        let cheap_until = budget.0.saturating_sub(CHAIN_BUDGET / 500);
        let cycle = moves.cycle();
        let mut search = RepeatSearch::default();
        let mut has_prospects = false;
        let mut last_look = (1.0, budget.0);
        while self.mass >= if budget.0 > cheap_until { 1e-18 } else { 1e-12 } {
            if self.flow.spread.tick >= until {
                return Ok(None);
            }
            let (played, tail) = self.advance(moves, None, budget)?;
            if tail.is_some() {
                return Ok(tail);
            }
            let Some(cycle) = cycle.filter(|cycle| self.flow.spread.tick >= cycle.start) else {
                continue;
            };
            if let Some(length) = cycle.length
                && let Some(tail) = search.look(self, &played, length)
            {
                return Ok(Some(tail));
            }
            if self.kills >= 16 && self.kills.is_power_of_two() {
                // A search takes every state, so it waits until few finish, and gets only as much
                // work as the flow has had.
                let (mass, left) = std::mem::replace(&mut last_look, (self.mass, budget.0));
                if !has_prospects && self.mass > 0.9 * mass {
                    let is_stuck = self.mass > mass * (1.0 - 1e-9) && self.kills >= 64;
                    let work = (left - budget.0) * if is_stuck { 64 } else { 1 };
                    has_prospects = self.find_hopeless(moves, work.min(budget.0))?;
                }
                if self.kills == 8 * STRIDES
                    && played.last.is_none()
                    && self.stride(moves, budget)?
                {
                    return Ok(Some(Tail::Steady(1.0)));
                }
            }
        }
        // The last few players go on as all did on average.
        let hazard = -(self.mass.ln() / self.flow.spread.tick as f64).exp_m1();
        Ok(Some(Tail::Steady(if self.hopeless == 0.0 {
            hazard
        } else {
            0.0
        })))
    }

    fn remember(&mut self) -> Earlier {
        Earlier {
            spread: self.flow.spread.clone(),
            mass: self.mass,
            leaving: self.leaving,
            totals: self.flow.totals(),
            finished: 0.0,
            lost: 0.0,
        }
    }

    /// Plays one kill. If that leaves the players spread as they were, it goes on to the last kill
    /// that is like it, or to `limit`. If there is no last one, it returns the tail.
    fn advance(
        &mut self,
        moves: &mut dyn Moves,
        limit: Option<u64>,
        budget: &mut Budget,
    ) -> Exactly<(Played, Option<Tail>)> {
        let tick = self.flow.spread.tick;
        let is_alike = self.last.is_none_or(|last| tick < last);
        self.alike_kills = if is_alike { self.alike_kills + 1 } else { 0 };
        self.kills += 1;
        let is_checked = (self.alike_kills.is_power_of_two() || self.alike_kills % 32 == 31)
            && self.last.is_none_or(|last| last.saturating_sub(tick) > 2)
            && self.flow.spread.is_in_step();
        let earlier = is_checked.then(|| self.remember());

        budget.spend(WORK_PER_KILL)?;
        let mut played = self.flow.kill(moves, budget)?;
        let before = self.mass;
        self.last = played.last;
        self.mass = self.flow.spread.mass();
        self.hopeless += played.lost;
        self.leaving = (played.finished + played.lost) / before;
        let hazard = played.finished / (played.finished + self.mass + self.hopeless);
        self.curve.push(0.0, self.flow.spread.tick - tick - 1);
        self.curve.push(hazard, 1);

        let Some(mut earlier) = earlier.filter(|_| self.flow.spread.is_in_step()) else {
            return Ok((played, None));
        };
        (earlier.finished, earlier.lost) = (played.finished, played.lost);
        let end = played.last.into_iter().chain(limit).min();
        let kills = end.map(|end| end - self.flow.spread.tick);
        if !self.is_spread_like(&earlier, kills) {
            return Ok((played, None));
        }
        let Some(kills) = kills else {
            return Ok((played, Some(self.tail(&earlier))));
        };
        if self.hopeless == 0.0 || self.leaving == 0.0 {
            let log_left = kills as f64 * (-hazard).ln_1p();
            let mut times = kills as f64;
            if hazard > 0.0 {
                times = -log_left.exp_m1() * (1.0 - hazard) / hazard;
            }
            self.flow.repeat_totals(&earlier.totals, times);
            self.curve.push(hazard, kills);
            self.flow.spread.tick += kills;
            self.flow.spread.scale(log_left.exp());
            played.finished -= self.mass * log_left.exp_m1();
            self.mass = self.flow.spread.mass();
        }
        Ok((played, None))
    }

    /// Whether the players are spread as they were, so that the same can repeat `times` more times,
    /// or for ever. The fewer they are, the less a small movement can change any figure.
    fn is_spread_like(&mut self, earlier: &Earlier, times: Option<u64>) -> bool {
        if self.mass == 0.0 {
            return false;
        }
        let leaving = (earlier.finished + earlier.lost) / earlier.mass;
        let moved = self.flow.distance_from(&earlier.spread);
        let is_too_short =
            times.is_some_and(|times| moved * (times as f64) < 1e-10 || moved < 1e-15);
        // All who finish may come from a state so rare that its movement is too small to see.
        let is_rate_steady = (self.leaving - earlier.leaving).abs() <= 1e-12 * self.leaving;
        moved == 0.0
            || (moved < 1e-13 && ((moved < 1e-3 * leaving && is_rate_steady) || is_too_short))
            || self.mass * moved < 1e-12 * leaving
    }

    /// The tail, if all since `earlier` repeats for ever.
    fn tail(&mut self, earlier: &Earlier) -> Tail {
        let left = earlier.finished + earlier.lost;
        if left == 0.0 {
            self.hopeless += self.mass;
            return Tail::Steady(0.0);
        }
        self.flow.repeat_totals(&earlier.totals, self.mass / left);
        let length = self.flow.spread.tick - earlier.spread.tick;
        let leaving = left / earlier.mass;
        self.hopeless += self.mass * earlier.lost / left;
        if length == 1 && self.hopeless == 0.0 {
            return Tail::Steady(leaving);
        }
        // The sum of the hopeless has rounding errors, which must not look like a small chance.
        if earlier.finished == 0.0 {
            return Tail::Steady(0.0);
        }
        Tail::Repeats {
            length,
            leaving,
            floor: self.hopeless,
        }
    }

    /// Returns false if that takes more than `work`.
    fn find_hopeless(&mut self, moves: &mut dyn Moves, work: u64) -> Exactly<bool> {
        let nodes = self.flow.spread.nodes();
        let states = nodes.map(|node| self.flow.node(node).0);
        let found = Prospects::new(moves, states, &mut Budget(work)).map(Some);
        let Some(prospects) = unless_grown(moves, found)? else {
            return Ok(false);
        };
        let goal = moves.goal().amounts.clone();
        self.flow.drop_hopeless(Box::new(move |state, amounts| {
            prospects.is_hopeless(state, amounts, &goal)
        }));
        Ok(true)
    }

    /// Follows a long wait to its end in ever longer strides, by squaring the matrix of one kill.
    ///
    /// Returns false, and changes nothing, if the nodes are many, or if players often change their
    /// state. States can form a cycle, which would then make the curve uneven inside a stride.
    fn stride(&mut self, moves: &mut dyn Moves, budget: &mut Budget) -> Exactly<bool> {
        const MAX_NODES: usize = 64;
        if self.hopeless > 0.0 || self.flow.is_counting() || !self.flow.spread.is_in_step() {
            return Ok(false);
        }
        let start = self.flow.spread.clone();
        let mut nodes: IndexSet<usize> = start.nodes().collect();
        let mut rows: Vec<Shares> = Vec::new();
        let mut finishing = Vec::new();
        while let Some(&node) = nodes.get_index(rows.len()) {
            self.flow.spread.at = vec![(node, 1.0)];
            let played = self.flow.kill(moves, budget)?;
            let is_other = |to: usize| self.flow.node(to).0 != self.flow.node(node).0;
            let changed = self.flow.spread.at.iter().filter(|(to, _)| is_other(*to));
            let is_smooth = changed.map(|(_, share)| share).sum::<f64>() <= 0.5
                && played.lost == 0.0
                && self.flow.spread.is_in_step();
            if !is_smooth || nodes.len() > MAX_NODES {
                self.flow.spread = start;
                return Ok(false);
            }
            finishing.push(played.finished);
            let row = self.flow.spread.at.iter();
            rows.push(row.map(|&(to, p)| (nodes.insert_full(to).0, p)).collect());
        }
        // The last node is that of the players who are done.
        let last = nodes.len();
        for (row, finished) in rows.iter_mut().zip(finishing) {
            row.push((last, finished));
        }
        rows.push(vec![(last, 1.0)]);
        let apply = |rows: &[Shares], from: &[(usize, f64)]| {
            let mut to = vec![0.0; last + 1];
            for &(node, share) in from {
                for &(next, chance) in &rows[node] {
                    to[next] += share * chance;
                }
            }
            let total: f64 = to.iter().sum();
            // Squaring would double any error in the sum of a row.
            let shares = to.into_iter().map(|share| share / total).enumerate();
            shares.filter(|(_, share)| *share > 0.0).collect::<Shares>()
        };

        let mut at: Shares = start.at.iter().map(|own| own.1).enumerate().collect();
        let mut stride = 1;
        while self.curve.lacking() > 1e-15 && !at.is_empty() {
            while 2 * stride * STRIDES <= self.curve.tries() {
                rows = rows.iter().map(|row| apply(&rows, row)).collect();
                stride *= 2;
            }
            if self.curve.tries() > 1 << 60 {
                return Err(Intractable);
            }
            budget.spend(WORK_PER_KILL + (last * last / 2) as u64)?;
            at = apply(&rows, &at);
            let finished = at.pop_if(|(node, _)| *node == last);
            let finished = finished.map_or(0.0, |(_, share)| share);
            self.curve.push(hazard_of(finished, stride), stride);
        }
        Ok(true)
    }
}

/// Looks for a number of ticks after which the players are spread as before, by Brent's method: it
/// compares them with one earlier time, which moves on as the wait gets longer.
#[derive(Default)]
struct RepeatSearch {
    earlier: Option<Earlier>,
    /// [`Waiting::leaving`] at that time. It is cheap to compare.
    leaving: f64,
    /// The number of kills at that time, and the comparisons since.
    kills: u64,
    compared: u64,
}

impl RepeatSearch {
    /// The schedule repeats after `length` ticks.
    fn look(&mut self, waiting: &mut Waiting, played: &Played, length: u64) -> Option<Tail> {
        if let Some(earlier) = &mut self.earlier {
            earlier.finished += played.finished;
            earlier.lost += played.lost;
        }
        // Only the first of several alike kills is sure to be played in every round.
        if played.last.is_some() && waiting.alike_kills > 0 {
            return None;
        }
        let mut has_had_round = true;
        if let Some(earlier) = &self.earlier {
            let ticks = waiting.flow.spread.tick - earlier.spread.tick;
            has_had_round = ticks >= length;
            if ticks.is_multiple_of(length)
                && (waiting.leaving - self.leaving).abs() <= 1e-4 * self.leaving
                && 16 * self.compared <= 64 + waiting.kills - self.kills
            {
                self.compared += 1;
                if waiting.is_spread_like(earlier, None) {
                    return Some(waiting.tail(earlier));
                }
            }
        }
        // A kill that some players leave at tells rounds apart best.
        let patience = if waiting.leaving > 0.0 { 2 } else { 4 };
        if has_had_round && waiting.kills >= 8 + self.kills * (patience + 1) / 2 {
            *self = Self {
                earlier: Some(waiting.remember()),
                leaving: waiting.leaving,
                kills: waiting.kills,
                compared: 0,
            };
        }
        None
    }
}
