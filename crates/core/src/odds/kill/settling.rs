//! Whether simulated players have reached the long run.
//!
//! A variable that needs half a million kills to reach its end has not, and what those players get
//! says little about later kills.

use crate::{Symbol, support::collections::IndexMap};

/// A number that a player keeps from kill to kill.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lasting {
    /// Its misses.
    Counter(Symbol),
    Variable(Symbol),
    /// The copies that are drawn.
    Deck(Symbol),
}

/// What was seen of each such number.
#[derive(Default)]
pub(super) struct Drifts(IndexMap<Lasting, Drift>);

#[derive(Default)]
struct Drift {
    /// The present player's last value.
    last: Option<f64>,
    has_risen: bool,
    has_fallen: bool,
    /// Sums are kept of the distance from this value, since variables can be very large.
    origin: Option<f64>,
    /// For the first and the second half of each player's kills: the number of values, and their sum.
    halves: [(f64, f64); 2],
    squares: f64,
}

impl Drifts {
    pub(super) fn start_player(&mut self) {
        self.0.values_mut().for_each(|drift| drift.last = None);
    }

    pub(super) fn add(&mut self, key: Lasting, value: f64, is_second_half: bool) {
        let drift = self.0.entry(key).or_default();
        if let Some(last) = drift.last.replace(value) {
            drift.has_risen |= value > last;
            drift.has_fallen |= value < last;
        }
        let distance = value - *drift.origin.get_or_insert(value);
        let (count, sum) = &mut drift.halves[usize::from(is_second_half)];
        *count += 1.0;
        *sum += distance;
        drift.squares += distance * distance;
    }

    /// Whether it moved only one way, or was clearly higher in one half than in the other.
    pub(super) fn is_moving(&self, key: Lasting) -> bool {
        /// In standard deviations. A steady rise has 1.7.
        const LARGE_SHIFT: f64 = 0.25;
        let Some(drift) = self.0.get(&key) else {
            return false;
        };
        let [(first_count, first_sum), (second_count, second_sum)] = drift.halves;
        let count = first_count + second_count;
        let variance = drift.squares / count - ((first_sum + second_sum) / count).powi(2);
        let shift = second_sum / second_count - first_sum / first_count;
        drift.has_risen != drift.has_fallen
            || (drift.has_risen && shift.abs() > LARGE_SHIFT * variance.max(0.0).sqrt())
    }
}
