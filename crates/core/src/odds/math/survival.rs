//! The chance of still lacking something after each try.

use std::ops::Range;

use num_integer::Integer;

use super::budget::{Budget, CHAIN_BUDGET};
use crate::{chance::ROUNDING, support::search::last_passing};

/// When fewer players than this are still waiting, the rest of the curve changes no figure.
const NEGLIGIBLE: f64 = 1e-18;

/// A curve that has been smooth for n tries is followed in strides of n / `STRIDES`. Between two
/// strides it is then off by about 10⁻⁹.
pub(crate) const STRIDES: u64 = 8192;

/// The chance on each of `tries` that finishes this share of the waiting players in all.
pub(crate) fn hazard_of(finished: f64, tries: u64) -> f64 {
    -((-finished.clamp(0.0, 1.0)).ln_1p() / tries as f64).exp_m1()
}

/// Consecutive tries with one chance of success.
#[derive(Clone, Copy, PartialEq)]
struct Piece {
    /// The number of tries before it.
    start: u64,
    /// The chance of still lacking it after those.
    lacking: f64,
    /// The chance that one of its tries succeeds, for a player who is still waiting.
    hazard: f64,
}

impl Piece {
    /// The logarithm of the chance that `tries` of its tries all fail.
    fn log_missing(self, tries: u64) -> f64 {
        if tries == 0 {
            return 0.0;
        }
        tries as f64 * (-self.hazard).ln_1p()
    }

    fn lacking_after(self, tries: u64) -> f64 {
        self.lacking * self.log_missing(tries).exp()
    }

    /// What its first `tries` tries add to the mean wait. `None` is for ever.
    fn mean_of(self, tries: Option<u64>) -> f64 {
        if self.lacking == 0.0 {
            return 0.0;
        }
        match tries {
            None => self.lacking / self.hazard,
            Some(tries) if tries == 1 || self.hazard == 0.0 => self.lacking * tries as f64,
            Some(tries) => self.lacking * -self.log_missing(tries).exp_m1() / self.hazard,
        }
    }
}

/// Tries that come again and again, as the days of a week do.
#[derive(Clone, Copy, PartialEq)]
struct Round {
    /// The number of tries before the first round.
    start: u64,
    length: u64,
    /// The logarithm of the factor by which a round lowers the share above `floor`.
    log_left: f64,
    /// The share of players who wait for ever.
    floor: f64,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Survival {
    /// The first starts at 0, and the last goes on for ever, or to the end of the first round.
    pieces: Vec<Piece>,
    round: Option<Round>,
    /// The try by which everyone has it.
    pub(crate) worst: Option<u64>,
    /// If set, nothing is known after this many tries.
    pub(crate) known_until: Option<u64>,
}

impl Survival {
    pub(crate) fn never() -> Self {
        SurvivalBuilder::default().finish(0.0, None)
    }

    fn piece_at(&self, count: u64) -> Piece {
        self.pieces[self.pieces.partition_point(|piece| piece.start <= count) - 1]
    }

    /// The tries around `count` that have one chance of success.
    fn smooth_around(&self, count: u64) -> Range<u64> {
        let mut limits = 0..u64::MAX;
        let mut shift = 0;
        if let Some(round) = self.round {
            match count.checked_sub(round.start) {
                Some(_) if round.length == 1 => return round.start..u64::MAX,
                Some(since) => {
                    shift = since - since % round.length;
                    limits = round.start..round.start + round.length;
                }
                None => limits.end = round.start,
            }
        }
        let pieces = &self.pieces;
        let next = pieces.partition_point(|piece| piece.start <= count - shift);
        let end = pieces.get(next).map_or(u64::MAX, |piece| piece.start);
        let start = pieces[next - 1].start.max(limits.start);
        start + shift..end.min(limits.end).saturating_add(shift)
    }

    /// The chance of still lacking it after `count` tries, or at the last known try.
    pub(crate) fn at(&self, count: u64) -> f64 {
        let count = count.min(self.known_until.unwrap_or(u64::MAX));
        if self.worst.is_some_and(|worst| count >= worst) {
            return 0.0;
        }
        let listed = |count| {
            let piece = self.piece_at(count);
            piece.lacking_after(count - piece.start)
        };
        let Some(round) = self.round.filter(|round| count > round.start) else {
            return listed(count);
        };
        let (rounds, rest) = (count - round.start).div_rem(&round.length);
        let above = (listed(round.start + rest) - round.floor).max(0.0);
        match rounds {
            0 => round.floor + above,
            _ => round.floor + above * (rounds as f64 * round.log_left).exp(),
        }
    }

    /// The mean wait. Those who outlast the known tries count as if the next one succeeded.
    pub(crate) fn mean(&self) -> f64 {
        match self.round {
            None => self.sum_before(self.known_until.map(|known| known + 1).or(self.worst)),
            Some(round) if round.floor > 0.0 => f64::INFINITY,
            Some(round) => {
                let before = self.sum_before(Some(round.start));
                let first = self.sum_before(Some(round.start + round.length)) - before;
                before - first / round.log_left.exp_m1()
            }
        }
    }

    /// The sum of the shares who still wait, over the counts below `end`.
    fn sum_before(&self, end: Option<u64>) -> f64 {
        let mut sum = 0.0;
        for (index, piece) in self.pieces.iter().enumerate() {
            let next = self.pieces.get(index + 1).map(|next| next.start);
            let until = next.into_iter().chain(end).min();
            sum += piece.mean_of(until.map(|until| until.saturating_sub(piece.start)));
        }
        sum
    }

    pub(crate) fn quantile(&self, share: f64) -> Option<u64> {
        if share >= 1.0 {
            return self.worst;
        }
        if self.round.is_some() {
            let is_done = |count: i64| self.at(count as u64) <= 1.0 - share + ROUNDING;
            return is_done(1 << 62).then(|| last_passing(1 << 62, -1, is_done) as u64);
        }
        let lacking = 1.0 - share + ROUNDING;
        let index = self.pieces.partition_point(|piece| piece.lacking > lacking);
        let Some(piece) = index.checked_sub(1).map(|index| self.pieces[index]) else {
            return Some(0);
        };
        let tries = ((lacking / piece.lacking).ln() / piece.log_missing(1)).ceil();
        let inside = (piece.hazard > 0.0 && tries < u64::MAX as f64 / 4.0)
            .then(|| piece.start + (tries as u64).max(1));
        let next = self.pieces.get(index).map(|next| next.start);
        let count = [inside, next, self.worst].into_iter().flatten().min()?;
        (count <= self.known_until.unwrap_or(u64::MAX)).then_some(count)
    }

    /// Lacking it from both of two independent sources.
    pub(crate) fn and(&self, other: &Self) -> Self {
        let worst = self.worst.into_iter().chain(other.worst).min();
        if self.round.is_some() || other.round.is_some() {
            let both = vec![(self.clone(), 1.0), (other.clone(), 1.0)];
            let lacking = |logs: f64| logs.exp();
            return joined(both, f64::ln, lacking, worst, &mut Budget(CHAIN_BUDGET));
        }
        let all = self.pieces.iter().chain(&other.pieces);
        let mut starts: Vec<u64> = all.map(|piece| piece.start).collect();
        starts.sort_unstable();
        starts.dedup();
        let mut pieces = Vec::with_capacity(starts.len());
        for start in starts {
            let [a, b] = [self.piece_at(start), other.piece_at(start)];
            pieces.push(Piece {
                start,
                lacking: a.lacking_after(start - a.start) * b.lacking_after(start - b.start),
                hazard: a.hazard + b.hazard * (1.0 - a.hazard),
            });
        }
        let known_until = self.known_until.into_iter().chain(other.known_until).min();
        let mut both = Self {
            pieces,
            round: None,
            worst,
            known_until,
        };
        // It does not matter what one source does after the other has served everyone.
        if known_until.is_some_and(|known| both.at(known) <= NEGLIGIBLE) {
            both.known_until = None;
        }
        both
    }

    /// The wait until each of several independent waits has ended.
    pub(crate) fn all_of(mut curves: Vec<Self>, budget: &mut Budget) -> Self {
        if curves.len() == 1 {
            return curves.remove(0);
        }
        let mut worsts = curves.iter().map(|own| own.worst);
        let worst = worsts.try_fold(0, |worst, own| Some(own?.max(worst)));
        let mut distinct: Vec<(Self, f64)> = Vec::new();
        for curve in curves {
            match distinct.iter_mut().find(|(known, _)| *known == curve) {
                Some((_, count)) => *count += 1.0,
                None => distinct.push((curve, 1.0)),
            }
        }
        let log_done = |lacking: f64| (-lacking).ln_1p();
        joined(distinct, log_done, |logs| -logs.exp_m1(), worst, budget)
    }
}

/// A curve that is `lacking` of the sum of the `log` of each of `curves`, each so many times.
fn joined(
    mut curves: Vec<(Survival, f64)>,
    log: fn(f64) -> f64,
    lacking: fn(f64) -> f64,
    worst: Option<u64>,
    budget: &mut Budget,
) -> Survival {
    const ENDED: f64 = 1e-15;
    let known_until = curves.iter().filter_map(|(own, _)| own.known_until).min();
    let mut all = SurvivalBuilder::default();
    while !all.is_negligible() {
        let now = all.tries();
        curves.retain(|(curve, _)| curve.at(now) > NEGLIGIBLE);
        let has_ended = |(curve, _): &(Survival, f64)| {
            curve.known_until.is_none() && curve.at(now) - curve.at(u64::MAX) < ENDED
        };
        if curves.iter().all(has_ended) {
            let hazard = f64::from(all.lacking() < 1e-12);
            return all.finish(hazard, worst);
        }
        let work = 64 + 48 * curves.len() as u64;
        if known_until == Some(now) || now > 1 << 60 || budget.spend(work).is_err() {
            let mut cut = all.cut_off();
            cut.worst = worst;
            return cut;
        }
        let mut next = known_until.unwrap_or(u64::MAX);
        let mut is_flat = true;
        let mut stride = u64::MAX;
        for (curve, _) in &curves {
            let smooth = curve.smooth_around(now);
            next = next.min(smooth.end);
            if curve.at(smooth.end.min(1 << 61)) < curve.at(now) {
                is_flat = false;
                stride = stride.min((now - smooth.start) / STRIDES);
            }
        }
        if !is_flat {
            next = next.min(now + stride.max(1));
        }
        next = next.min(1 << 61);
        let logs = curves.iter().map(|(own, n)| n * log(own.at(next))).sum();
        all.push_until(next, lacking(logs));
    }
    all.finish(1.0, worst)
}

/// Builds a [`Survival`] try by try.
pub(crate) struct SurvivalBuilder {
    pieces: Vec<Piece>,
    tries: u64,
    lacking: f64,
}

impl Default for SurvivalBuilder {
    fn default() -> Self {
        Self {
            pieces: Vec::new(),
            tries: 0,
            lacking: 1.0,
        }
    }
}

impl SurvivalBuilder {
    pub(crate) fn tries(&self) -> u64 {
        self.tries
    }

    /// The share of players who are still waiting.
    pub(crate) fn lacking(&self) -> f64 {
        self.lacking
    }

    /// Whether so few players are waiting that later tries change no figure.
    pub(crate) fn is_negligible(&self) -> bool {
        self.lacking <= NEGLIGIBLE
    }

    /// Adds `count` tries that each succeed with the chance `hazard`.
    pub(crate) fn push(&mut self, hazard: f64, count: u64) {
        if count > 0 && !self.is_negligible() {
            let piece = self.start_piece(hazard.min(1.0));
            self.lacking = if count == 1 {
                self.lacking * (1.0 - piece.hazard)
            } else {
                piece.lacking_after(self.tries + count - piece.start)
            };
        }
        self.tries += count;
    }

    /// Adds tries up to number `end`, after which the share `lacking` still waits.
    pub(crate) fn push_until(&mut self, end: u64, lacking: f64) {
        let tries = end - self.tries;
        self.push(hazard_of(1.0 - lacking / self.lacking, tries), tries);
    }

    fn start_piece(&mut self, hazard: f64) -> Piece {
        if let Some(last) = self.pieces.last()
            && last.hazard == hazard
        {
            return *last;
        }
        let piece = Piece {
            start: self.tries,
            lacking: self.lacking,
            hazard,
        };
        self.pieces.push(piece);
        piece
    }

    /// Every later try succeeds with the chance `hazard`.
    pub(crate) fn finish(mut self, hazard: f64, worst: Option<u64>) -> Survival {
        if !self.is_negligible() {
            self.start_piece(hazard.min(1.0));
        }
        Survival {
            pieces: self.pieces,
            round: None,
            worst,
            known_until: None,
        }
    }

    /// The last `length` tries repeat for ever. Each time, they take the share `leaving` of the way
    /// down to `floor`.
    pub(crate) fn repeat(self, length: u64, leaving: f64, floor: f64) -> Survival {
        let round = Round {
            start: self.tries - length,
            length,
            log_left: (-leaving.min(1.0)).ln_1p(),
            floor,
        };
        Survival {
            round: (!self.is_negligible()).then_some(round),
            ..self.finish(0.0, None)
        }
    }

    /// Nothing is known of later tries.
    pub(crate) fn cut_off(self) -> Survival {
        let known_until = (!self.is_negligible()).then_some(self.tries);
        Survival {
            known_until,
            ..self.finish(0.0, None)
        }
    }
}
