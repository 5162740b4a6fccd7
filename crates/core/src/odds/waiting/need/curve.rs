//! The share of players who still wait after each kill, for one group and for all together.

use super::{
    bounds::Prospects,
    flow::{Flow, Shares},
    moves::Moves,
};
use crate::{
    odds::{
        asking::schedule::KillOrder,
        math::{
            budget::{Budget, Exactly, Intractable},
            survival::{Survival, SurvivalBuilder},
        },
    },
    support::collections::IndexSet,
};

/// When fewer players than this can still finish, the rest of the curve changes no figure.
const NEGLIGIBLE: f64 = 1e-15;
/// Each kill that is followed adds a piece to the curve, which takes memory as well as time.
const WORK_PER_KILL: u64 = 128;
/// A curve that has been smooth for n kills is followed in strides of n / `STRIDES`. Between two
/// strides it is then off by about 10⁻⁹.
const STRIDES: u64 = 8192;

pub(crate) fn nobody_finishes(curve: &Survival) -> bool {
    curve.at(u64::MAX) == 1.0
}

/// The wait for one group. If the budget runs out, or at kill `until`, it is known only that far.
pub(crate) fn follow(
    moves: &mut Moves<'_, '_>,
    order: KillOrder,
    until: u64,
    budget: &mut Budget,
) -> Exactly<Survival> {
    let mut waiting = WaitingPlayers {
        flow: Flow::new(moves),
        order,
        curve: SurvivalBuilder::default(),
        hopeless: 0.0,
        prospects: None,
    };
    let result = waiting.run(moves, until, budget);
    match moves.unless_grown(result)? {
        Some(hazard) => Ok(waiting.curve.finish(hazard, None)),
        None if waiting.curve.tries() == 0 => Err(Intractable),
        None => Ok(waiting.curve.cut_off()),
    }
}

struct WaitingPlayers {
    flow: Flow,
    order: KillOrder,
    curve: SurvivalBuilder,
    /// The share of players who can never finish. They have left the flow.
    hopeless: f64,
    prospects: Option<Prospects>,
}

impl WaitingPlayers {
    /// Returns the chance that each later kill finishes a waiting player. `None` at `until`.
    fn run(
        &mut self,
        moves: &mut Moves<'_, '_>,
        until: u64,
        budget: &mut Budget,
    ) -> Exactly<Option<f64>> {
        let is_alone = moves.source_count() == 1;
        let mut before = Shares::new();
        let mut mass = 1.0;
        let mut mass_at_last_search = 1.0;
        for count in 1_u64.. {
            if mass < NEGLIGIBLE {
                return Ok(Some(if self.hopeless > 0.0 { 0.0 } else { 1.0 }));
            }
            if self.curve.tries() >= until {
                break;
            }
            let source = self.order.advance();
            if moves.steps(source).is_empty() {
                budget.spend(16)?;
                self.curve.push(0.0, 1);
            } else {
                let is_checked = is_alone && (count.is_power_of_two() || count.is_multiple_of(16));
                if is_checked {
                    before.clone_from(&self.flow.at);
                }
                let done = self.order.done[source] - 1;
                budget.spend(WORK_PER_KILL)?;
                let finished = self.flow.kill(moves, source, done, budget)?;
                mass = self.flow.mass();
                let hazard = finished / (finished + mass + self.hopeless);
                self.curve.push(hazard, 1);
                if is_checked && self.hopeless == 0.0 && self.is_steady(&before, hazard) {
                    let Some(end) = moves.enter_run(source, done, budget)?.end else {
                        return Ok(Some(hazard));
                    };
                    self.skip_to(end, hazard);
                    mass = self.flow.mass();
                }
            }
            if count >= 64
                && count.is_power_of_two()
                && moves.enter_runs(&self.order.done, budget)?
            {
                // A search takes every state, so it waits until hardly anyone finishes.
                if self.prospects.is_some() || mass > mass_at_last_search * (1.0 - 1e-9) {
                    self.remove_hopeless(moves, budget)?;
                    mass = self.flow.mass();
                }
                mass_at_last_search = mass;
                if is_alone
                    && count == 8 * STRIDES
                    && self.hopeless == 0.0
                    && self.stride(moves, budget)?
                {
                    return Ok(Some(1.0));
                }
            }
        }
        Ok(None)
    }

    /// Whether the last kill left the waiting players spread as they were, so that the rest of the
    /// curve is geometric. The fewer they are, the less a small movement can change any figure.
    fn is_steady(&mut self, before: &Shares, hazard: f64) -> bool {
        if self.flow.at.is_empty() {
            return false;
        }
        let moved = self.flow.distance_from(before);
        moved == 0.0
            || (moved < 1e-13 && moved < 1e-3 * hazard)
            || self.curve.lacking() * moved < 1e-11 * hazard
    }

    /// Goes on to kill `end` of the only source, with one chance to finish on each.
    fn skip_to(&mut self, end: u64, hazard: f64) {
        let kills = end - self.order.done[0];
        self.curve.push(hazard, kills);
        self.order.done[0] = end;
        let left = (kills as f64 * (-hazard).ln_1p()).exp();
        for (_, share) in &mut self.flow.at {
            *share *= left;
        }
    }

    fn remove_hopeless(&mut self, moves: &mut Moves<'_, '_>, budget: &mut Budget) -> Exactly<()> {
        let mut at = std::mem::take(&mut self.flow.at);
        let prospects = match &self.prospects {
            Some(prospects) => prospects,
            None => {
                let states = at.iter().map(|(node, _)| self.flow.node(*node).0);
                self.prospects
                    .insert(Prospects::new(moves, states, budget)?)
            }
        };
        at.retain(|&(node, share)| {
            let (state, amounts) = self.flow.node(node);
            let is_hopeless = prospects.is_hopeless(*state, amounts, &moves.group.goal);
            if is_hopeless {
                self.hopeless += share;
            }
            !is_hopeless
        });
        self.flow.at = at;
        Ok(())
    }

    /// Follows a long wait to its end in ever longer strides, by squaring the matrix of one kill.
    ///
    /// Returns false, and changes nothing, if the nodes are many or have several states. States can
    /// form a cycle, which would make the curve uneven inside a stride.
    fn stride(&mut self, moves: &mut Moves<'_, '_>, budget: &mut Budget) -> Exactly<bool> {
        const MAX_NODES: usize = 64;
        let start = self.flow.at.clone();
        let mut nodes: IndexSet<usize> = start.iter().map(|(node, _)| *node).collect();
        let mut rows: Vec<Shares> = Vec::new();
        let mut finishing = Vec::new();
        while let Some(&node) = nodes.get_index(rows.len()) {
            if nodes.len() > MAX_NODES || self.flow.node(node).0 != self.flow.node(nodes[0]).0 {
                self.flow.at = start;
                return Ok(false);
            }
            self.flow.at = vec![(node, 1.0)];
            finishing.push(self.flow.kill(moves, 0, self.order.done[0], budget)?);
            let row = self.flow.at.iter();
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

        let mut at: Shares = start.iter().map(|(_, share)| *share).enumerate().collect();
        let mut stride = 1;
        while self.curve.lacking() > NEGLIGIBLE && !at.is_empty() {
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

/// The chance on each of `kills` that finishes this share of the waiting players in all.
fn hazard_of(finished: f64, kills: u64) -> f64 {
    -((-finished.clamp(0.0, 1.0)).ln_1p() / kills as f64).exp_m1()
}

/// The wait until each of several independent waits has ended.
pub(crate) fn all_of(mut curves: Vec<Survival>, budget: &mut Budget) -> Survival {
    if curves.len() == 1 {
        return curves.remove(0);
    }
    let worst = curves
        .iter()
        .try_fold(0, |worst, own| Some(own.worst?.max(worst)));
    let known_until = curves.iter().filter_map(|own| own.known_until).min();
    let mut distinct: Vec<(Survival, f64)> = Vec::new();
    for curve in curves {
        match distinct.iter_mut().find(|(known, _)| *known == curve) {
            Some((_, count)) => *count += 1.0,
            None => distinct.push((curve, 1.0)),
        }
    }

    let mut all = SurvivalBuilder::default();
    loop {
        let now = all.tries();
        distinct.retain(|(curve, _)| curve.at(now) > 1e-3 * NEGLIGIBLE);
        if distinct.is_empty() {
            return all.finish(1.0, worst);
        }
        let has_ended = |(curve, _): &(Survival, f64)| {
            curve.known_until.is_none() && curve.at(now) - curve.at(u64::MAX) < NEGLIGIBLE
        };
        if distinct.iter().all(has_ended) {
            let hazard = if all.lacking() < 1e-12 { 1.0 } else { 0.0 };
            return all.finish(hazard, worst);
        }
        let work = WORK_PER_KILL / 2 + 48 * distinct.len() as u64;
        if known_until == Some(now) || now > 1 << 60 || budget.spend(work).is_err() {
            let mut cut = all.cut_off();
            cut.worst = worst;
            return cut;
        }
        let mut next = known_until.unwrap_or(u64::MAX);
        for (curve, _) in &distinct {
            let smooth = curve.smooth_around(now);
            let stride = ((now - smooth.start) / STRIDES).max(1);
            next = next.min(smooth.end).min(now + stride);
        }
        let logs = distinct.iter();
        let log_done: f64 = logs.map(|(own, n)| n * (-own.at(next)).ln_1p()).sum();
        let finished = 1.0 + log_done.exp_m1() / all.lacking();
        all.push(hazard_of(finished, next - now), next - now);
        if all.is_negligible() {
            return all.finish(1.0, worst);
        }
    }
}
