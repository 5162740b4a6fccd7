//! Where the counters of one draw stand in the long run.
//!
//! The states are all combinations of the tiers' misses. They are numbered by arithmetic and never
//! stored, so a million of them take a few megabytes.
//!
//! The top tier's misses are the highest digit of that number. So a draw leads to a higher number
//! unless it restarts the top tier, and one sweep over the states follows a whole cycle of that tier.

use crate::{
    Pity,
    chance::{Curve, Draw, FeaturedSplit, capped},
    odds::{
        asking::draw,
        math::budget::{Budget, Exactly, Intractable},
    },
    support::search::last_passing,
};

pub(crate) struct CounterStates {
    /// For each state, its share of all draws.
    pub(crate) shares: Vec<f64>,
    tiers: usize,
    can_miss: bool,
    /// The top tier's chance, by its misses.
    top_chances: Vec<f64>,
    /// The number of combinations of the lower tiers.
    layer: usize,
    /// For each of those, the chance of each lower tier.
    lower_chances: Vec<f64>,
    /// For each of those, the combination after each result.
    next_lower: Vec<usize>,
    /// For each result, whether it restarts the top tier.
    restarts_top: Vec<bool>,
}

/// Whether a player with fresh counters can get every hit of the draw.
///
/// The top tier can then hit again and again from any state. So every player has the same long run,
/// and it has no fixed cycle.
pub(crate) fn is_regular(draw: &Draw) -> bool {
    let results = draw::results(draw, &Pity::default());
    draw.tiers.iter().enumerate().all(|(index, tier)| {
        let mut hits = results.iter().filter_map(|(hit, _)| *hit);
        tier.featured != FeaturedSplit::Chance(0.0) && hits.any(|hit| hit.tier == index)
    })
}

/// A player who repeats the draw for ever can reach at least this many states.
pub(crate) fn least_states(draw: &Draw) -> f64 {
    if !draw.can_miss || !is_regular(draw) {
        return 1.0;
    }
    let tiers = draw.tiers.len();
    let mut states = 1.0;
    for tier in &draw.tiers {
        // While each tier has less than its even part of the roll, the draw can still miss.
        let leaves_room = |draw: i64| tier.curve.chance(draw as u64) < 1.0 / tiers as f64;
        let end = tier.curve.sure_at().unwrap_or(1) as i64;
        if tier.counter.reset_by.as_deref().is_none_or(<[_]>::is_empty) {
            // No two tiers hit on the same draw, so their misses must differ.
            states *= (last_passing(0, end, leaves_room) as f64 - tiers as f64).max(1.0);
        }
        if matches!(tier.featured, FeaturedSplit::Chance(chance) if chance < 1.0) {
            states *= 2.0;
        }
    }
    states
}

impl CounterStates {
    /// The draw must be [regular](is_regular). Whether a featured hit is owed is not followed.
    pub(crate) fn solve(draw: &Draw, mut budget: Budget) -> Exactly<Self> {
        /// Few draws settle in fewer sweeps, so no work starts unless these fit.
        const USUAL_SWEEPS: f64 = 25.0;
        /// The sweeps stop when they change the starts by less than this in all.
        const TOLERANCE: f64 = 1e-13;
        let tiers = draw.tiers.len();
        let top_chances = chances_until_unlikely(&draw.tiers[0].curve, &mut budget)?;
        let mut sizes = Vec::new();
        for tier in &draw.tiers[1..] {
            let settles = (tier.curve.ramp.step == 0.0).then_some(1);
            sizes.push(tier.curve.sure_at().or(settles).ok_or(Intractable)?);
        }
        let layer: f64 = sizes.iter().map(|size| *size as f64).product();
        let sweep_work = layer * (top_chances.len() * (tiers + 1)) as f64;
        if USUAL_SWEEPS * sweep_work > budget.0 as f64 {
            return Err(Intractable);
        }
        let mut states = Self::new(draw, top_chances, &sizes);

        // Hits of the top tier lead to this state from every other, so it is never left for good.
        let mut first = 0;
        while states.next_lower[first * (tiers + 1)] != first {
            first = states.next_lower[first * (tiers + 1)];
        }
        let mut starts = vec![0.0; states.len()];
        starts[first] = 1.0;
        let mut next_starts = vec![0.0; states.len()];
        let mut visits = Vec::new();
        let mut change = 1.0;
        while change >= TOLERANCE {
            budget.spend(sweep_work as u64)?;
            visits.clone_from(&starts);
            states.sweep(&mut visits, &mut next_starts);
            let total: f64 = next_starts.iter().sum();
            change = 0.0;
            for (start, next) in starts.iter_mut().zip(&mut next_starts) {
                let step = std::mem::take(next) / total - *start;
                // Keeping a little of the last sweep stops a cycle from oscillating.
                *start += 0.875 * step;
                change += step.abs();
            }
        }
        let total: f64 = visits.iter().sum();
        visits.iter_mut().for_each(|share| *share /= total);
        states.shares = visits;
        Ok(states)
    }

    /// `sizes` is the number of states of each lower tier.
    fn new(draw: &Draw, top_chances: Vec<f64>, sizes: &[u64]) -> Self {
        let tiers = draw.tiers.len();
        let restarts = |result: usize, tier: usize| {
            let resetters = draw.tiers[tier].counter.reset_by.as_deref();
            let hit = draw.tiers.get(result).map(|hit| hit.counter.name);
            result == tier || hit.is_some_and(|hit| resetters.unwrap_or_default().contains(&hit))
        };
        let layer: u64 = sizes.iter().product();
        let mut lower_chances = Vec::new();
        let mut next_lower = vec![0; layer as usize * (tiers + 1)];
        for (lower, next) in next_lower.chunks_mut(tiers + 1).enumerate() {
            let mut digit = 1;
            for (tier, &size) in (1..).zip(sizes) {
                let misses = lower as u64 / digit % size;
                lower_chances.push(draw.tiers[tier].curve.chance(misses + 1));
                for result in (0..=tiers).filter(|result| !restarts(*result, tier)) {
                    next[result] += (digit * (misses + 1).min(size - 1)) as usize;
                }
                digit *= size;
            }
        }
        Self {
            shares: Vec::new(),
            tiers,
            can_miss: draw.can_miss,
            top_chances,
            layer: layer as usize,
            lower_chances,
            next_lower,
            restarts_top: (0..=tiers).map(|result| restarts(result, 0)).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.top_chances.len() * self.layer
    }

    /// Moves players on for as long as that leads to higher states. The others go to `next_starts`.
    fn sweep(&self, visits: &mut [f64], next_starts: &mut [f64]) {
        self.each_step(|from, _, chance, to| {
            let moving = visits[from] * chance;
            if to > from {
                visits[to] += moving;
            } else {
                next_starts[to] += moving;
            }
        });
    }

    /// Calls `visit` with each state in order, each result that is possible there, the chance of that
    /// result, and the next state. A result is the tier that hits, or the number of tiers for a miss.
    #[inline]
    pub(crate) fn each_step(&self, mut visit: impl FnMut(usize, usize, f64, usize)) {
        let tiers = self.tiers;
        let last = if self.can_miss { tiers } else { tiers - 1 };
        for (top, &top_chance) in self.top_chances.iter().enumerate() {
            let next_top = (top + 1).min(self.top_chances.len() - 1) * self.layer;
            for (lower, next) in self.next_lower.chunks_exact(tiers + 1).enumerate() {
                let chances = &self.lower_chances[lower * (tiers - 1)..];
                let mut start = 0.0;
                // The tiers share one roll, as in `Draw::share_ends`.
                for result in 0..=last {
                    let end = match result {
                        _ if result == last => 1.0,
                        0 => capped(top_chance),
                        _ => capped(start + chances[result - 1]),
                    };
                    if end > start {
                        let to = next[result]
                            + if self.restarts_top[result] {
                                0
                            } else {
                                next_top
                            };
                        visit(top * self.layer + lower, result, end - start, to);
                    }
                    start = end;
                }
            }
        }
    }

    /// The share of all draws that has each result.
    pub(crate) fn rates(&self) -> Vec<f64> {
        let mut rates = vec![0.0; self.tiers + 1];
        self.each_step(|from, result, chance, _| rates[result] += self.shares[from] * chance);
        rates
    }
}

/// The chance of each draw, until it no longer changes or almost nobody gets that far.
fn chances_until_unlikely(curve: &Curve, budget: &mut Budget) -> Exactly<Vec<f64>> {
    const NEGLIGIBLE: f64 = 1e-30;
    const WORK_PER_DRAW: u64 = 64;
    let is_flat = curve.ramp.step == 0.0 && curve.ramp.hard.is_none();
    let mut chances = Vec::new();
    let mut missing = 1.0;
    while missing > NEGLIGIBLE {
        budget.spend(WORK_PER_DRAW)?;
        let chance = curve.chance(chances.len() as u64 + 1);
        chances.push(chance);
        missing *= if is_flat { 0.0 } else { 1.0 - chance };
    }
    Ok(chances)
}
