//! The chance of still lacking something after each try.

use std::ops::Range;

use crate::chance::ROUNDING;

/// When fewer players than this are still waiting, the rest of the curve changes no figure.
const NEGLIGIBLE: f64 = 1e-18;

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

#[derive(Clone, PartialEq)]
pub(crate) struct Survival {
    /// The first starts at 0, and the last goes on for ever.
    pieces: Vec<Piece>,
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
    pub(crate) fn smooth_around(&self, count: u64) -> Range<u64> {
        let next = self.pieces.partition_point(|piece| piece.start <= count);
        let end = self.pieces.get(next).map_or(u64::MAX, |piece| piece.start);
        self.pieces[next - 1].start..end
    }

    /// The chance of still lacking it after `count` tries, or at the last known try.
    pub(crate) fn at(&self, count: u64) -> f64 {
        let count = count.min(self.known_until.unwrap_or(u64::MAX));
        if self.worst.is_some_and(|worst| count >= worst) {
            return 0.0;
        }
        let piece = self.piece_at(count);
        piece.lacking_after(count - piece.start)
    }

    /// The mean wait. Those who outlast the known tries count as if the next one succeeded.
    pub(crate) fn mean(&self) -> f64 {
        let end = self.known_until.map(|known| known + 1).or(self.worst);
        let mut mean = 0.0;
        for (index, piece) in self.pieces.iter().enumerate() {
            let next = self.pieces.get(index + 1).map(|next| next.start);
            let until = next.into_iter().chain(end).min();
            mean += piece.mean_of(until.map(|until| until.saturating_sub(piece.start)));
        }
        mean
    }

    pub(crate) fn quantile(&self, share: f64) -> Option<u64> {
        if share >= 1.0 {
            return self.worst;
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
        let worst = self.worst.into_iter().chain(other.worst).min();
        let known_until = self.known_until.into_iter().chain(other.known_until).min();
        let mut both = Self {
            pieces,
            worst,
            known_until,
        };
        // It does not matter what one source does after the other has served everyone.
        if known_until.is_some_and(|known| both.at(known) <= NEGLIGIBLE) {
            both.known_until = None;
        }
        both
    }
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
            worst,
            known_until: None,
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
