//! Finds where a goal changes between missed and met, among the values of one key.
//!
//! The odds need not move one way: a rule in a `rarest_first` list gets later as it gets likelier,
//! and at 100% may never drop. So the search has three steps.
//!
//! 1. It probes outward from the present value in growing steps, first in the direction that helps.
//! 2. It probes beside each known jump on the way. If no probe differs from the start, it climbs each
//!    hill that the probes show.
//! 3. It narrows the gap between two probes that differ, by interpolation.
//!
//! Most goals take about ten trials.

use std::collections::BTreeMap;

use super::{grid::Grid, outcome::Trial};
use crate::{odds::GoalStatus, support::sort::ColdSort};

/// What the search found. Each number is an index into the grid.
pub(super) enum Found {
    /// The goal is met at `met`, and not at its neighbour `missed`.
    Edge {
        met: usize,
        missed: usize,
    },
    MetEverywhere,
    /// The closest, if the table compiles with any value.
    MetNowhere(Option<usize>),
}

pub(super) struct Search<'a> {
    grid: Grid,
    /// `None` if the table does not compile with the value.
    try_value: &'a mut dyn FnMut(f64) -> Option<Trial>,
    /// How far a trial is on the good side of the goal.
    margin: &'a dyn Fn(Trial) -> f64,
    tried: BTreeMap<usize, Option<Trial>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        grid: Grid,
        try_value: &'a mut dyn FnMut(f64) -> Option<Trial>,
        margin: &'a dyn Fn(Trial) -> f64,
    ) -> Self {
        Self {
            grid,
            try_value,
            margin,
            tried: BTreeMap::new(),
        }
    }

    pub(super) fn trial(&mut self, index: usize) -> Option<Trial> {
        let value = self.grid.value(index);
        *(self.tried.entry(index)).or_insert_with(|| (self.try_value)(value))
    }

    /// Records a trial that the caller has already made.
    pub(super) fn know(&mut self, index: usize, trial: Trial) {
        self.tried.insert(index, Some(trial));
    }

    fn is_met(&mut self, index: usize) -> Option<bool> {
        Some(self.trial(index)?.status == GoalStatus::Met)
    }

    /// The edge nearest to `start`. `jumps` are the values at which the odds may jump.
    pub(super) fn run(&mut self, start: usize, jumps: &[f64]) -> Found {
        let was_met = self.is_met(start) == Some(true);
        let probed = self.probe(start, was_met);
        let other = (self.probe_jumps(start, probed, was_met, jumps))
            .or(probed)
            .or_else(|| self.climb_hills(was_met));
        match other {
            Some(other) => self.narrow(start, other, was_met),
            None if was_met => Found::MetEverywhere,
            None => {
                let mut heights = self.heights(false);
                heights.cold_sort_by_key(|(index, _)| index.abs_diff(start));
                let higher = |best: (usize, f64), own: (usize, f64)| {
                    if is_above(own.1, best.1) { own } else { best }
                };
                Found::MetNowhere(heights.into_iter().reduce(higher).map(|best| best.0))
            }
        }
    }

    /// Rises toward the other side of the goal.
    fn height(&mut self, index: usize, was_met: bool) -> f64 {
        match self.trial(index) {
            Some(trial) if was_met => -(self.margin)(trial),
            Some(trial) => (self.margin)(trial),
            None => f64::NEG_INFINITY,
        }
    }

    /// The height of each trial so far, in order.
    fn heights(&mut self, was_met: bool) -> Vec<(usize, f64)> {
        let compiled = self.tried.iter().filter(|(_, trial)| trial.is_some());
        let indices: Vec<_> = compiled.map(|(index, _)| *index).collect();
        let with_height = |index| (index, self.height(index, was_met));
        indices.into_iter().map(with_height).collect()
    }

    fn probe(&mut self, start: usize, was_met: bool) -> Option<usize> {
        let [mut up, mut down] = self.grid.probes_around(start).map(Vec::into_iter);
        let mut heights = [self.height(start, was_met); 2];
        // Each side gets a turn, and keeps it for as long as it comes closer.
        let mut side = 0;
        while up.len() + down.len() > 0 {
            let probes = if side == 0 { &mut up } else { &mut down };
            let Some(index) = probes.next() else {
                side = 1 - side;
                continue;
            };
            if self.is_met(index) == Some(!was_met) {
                return Some(index);
            }
            let height = self.height(index, was_met);
            let before = std::mem::replace(&mut heights[side], height);
            if !is_above(height, before) {
                side = 1 - side;
            }
        }
        None
    }

    /// Probes beside each jump, or only beside those on the way to `end`.
    fn probe_jumps(
        &mut self,
        start: usize,
        end: Option<usize>,
        was_met: bool,
        jumps: &[f64],
    ) -> Option<usize> {
        const MAX_PROBES: usize = 150;
        let last = self.grid.last();
        let jumps = jumps.iter().map(|own| self.grid.index_of(*own));
        let around = |index: usize| [index.saturating_sub(1), index, (index + 1).min(last)];
        let mut probes: Vec<_> = jumps.flat_map(around).collect();
        probes.retain(|own| end.is_none_or(|end| (start.min(end)..=start.max(end)).contains(own)));
        probes.cold_sort_by_key(|index| (index.abs_diff(start), *index));
        probes.dedup();
        let mut probes = probes.into_iter().take(MAX_PROBES);
        probes.find(|index| self.is_met(*index) == Some(!was_met))
    }

    fn climb_hills(&mut self, was_met: bool) -> Option<usize> {
        const MAX_HILLS: usize = 3;
        let heights = self.heights(was_met);
        let is_level =
            |a: &(usize, f64), b: &(usize, f64)| !is_above(a.1, b.1) && !is_above(b.1, a.1);
        let levels: Vec<_> = heights.chunk_by(is_level).collect();
        let mut hills = Vec::new();
        for three in levels.windows(3) {
            let [left, top, right] = [three[0][three[0].len() - 1], three[1][0], three[2][0]];
            if top.1 > left.1 && top.1 > right.1 {
                hills.push((top.1, [left.0, top.0, right.0]));
            }
        }
        hills.cold_sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut hills = hills.into_iter().take(MAX_HILLS);
        hills.find_map(|(_, hill)| self.climb(hill, was_met))
    }

    /// Halves the wider side of the highest trial, until it is the top.
    fn climb(
        &mut self,
        [mut left, mut top, mut right]: [usize; 3],
        was_met: bool,
    ) -> Option<usize> {
        while right - left > 2 {
            let is_left = top - left > right - top;
            let index = usize::midpoint(top, if is_left { left } else { right });
            if self.is_met(index) == Some(!was_met) {
                return Some(index);
            }
            let is_higher = self.height(index, was_met) > self.height(top, was_met);
            match (is_higher, is_left) {
                (true, true) => (right, top) = (top, index),
                (true, false) => (left, top) = (top, index),
                (false, true) => left = index,
                (false, false) => right = index,
            }
        }
        None
    }

    /// `other` differs from `start`, and every trial between them is like `start`.
    fn narrow(&mut self, start: usize, other: usize, was_met: bool) -> Found {
        let between = self.tried.range(start.min(other)..=start.max(other));
        let between = between.filter(|(index, trial)| **index != other && trial.is_some());
        let nearest = between
            .map(|(index, _)| *index)
            .min_by_key(|own| own.abs_diff(other));
        let mut ends = [nearest.unwrap_or(start), other];
        let mut latest = ends;
        let mut gaps = Vec::new();
        while let gap @ 2.. = ends[0].abs_diff(ends[1]) {
            let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
            // Interpolation can crawl, as on a step. Halving cannot.
            let is_slow = gaps.len() >= 3 && gap > gaps[gaps.len() - 3] / 2;
            let guess = self
                .crossing(latest)
                .filter(|own| !is_slow && (low..=high).contains(own));
            let index = guess.map_or(usize::midpoint(low, high), |own| {
                own.clamp(low + 1, high - 1)
            });
            let is_met = self.is_met(index) == Some(true);
            ends[usize::from(is_met != was_met)] = index;
            latest = [latest[1], index];
            gaps.push(gap);
        }
        let [missed, met] = if was_met { [ends[1], ends[0]] } else { ends };
        Found::Edge { met, missed }
    }

    /// Where the line through two trials meets the goal.
    fn crossing(&mut self, [a, b]: [usize; 2]) -> Option<usize> {
        let [from, to] = [a, b].map(|index| self.grid.value(index));
        let [before, after] = [a, b].map(|index| self.height(index, false));
        let value = from + (to - from) * before / (before - after);
        value.is_finite().then(|| self.grid.index_of(value))
    }
}

/// Whether `a` is above `b` by more than float error.
fn is_above(a: f64, b: f64) -> bool {
    a > b && (b.is_infinite() || a - b > 1e-12 * a.abs().max(b.abs()))
}
