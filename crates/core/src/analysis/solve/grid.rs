//! The values that a search may try, in rising order.

use crate::support::sort::ColdSort;

/// The numbers with four significant figures in each power of ten.
const PER_DECADE: usize = 9000;

#[derive(Clone, Copy, Debug)]
pub(super) enum Grid {
    /// 0, and every number with four significant figures between these two powers of ten.
    Digits { lowest: i32, highest: i32 },
    /// The whole numbers between these two.
    Whole { lowest: usize, highest: usize },
}

impl Grid {
    pub(super) fn last(self) -> usize {
        match self {
            Self::Digits { lowest, highest } => 1 + PER_DECADE * highest.abs_diff(lowest) as usize,
            Self::Whole { lowest, highest } => highest - lowest,
        }
    }

    pub(super) fn value(self, index: usize) -> f64 {
        match (self, index.checked_sub(1)) {
            (Self::Whole { lowest, .. }, _) => (lowest + index) as f64,
            (_, None) => 0.0,
            (Self::Digits { lowest, .. }, Some(step)) => {
                let power = lowest + (step / PER_DECADE) as i32 - 3;
                // Parsing gives the float that prints as exactly these digits.
                let text = format!("{}e{power}", 1000 + step % PER_DECADE);
                text.parse().expect("it is a number")
            }
        }
    }

    /// The index of the nearest value.
    pub(super) fn index_of(self, value: f64) -> usize {
        let index = match self {
            Self::Whole { lowest, .. } => value.round() - lowest as f64,
            Self::Digits { .. } if value <= 0.0 => 0.0,
            Self::Digits { lowest, .. } => {
                let power = value.log10().floor();
                let digits = (value / 10_f64.powf(power - 3.0)).round() - 1000.0;
                (1.0 + (power - f64::from(lowest)) * PER_DECADE as f64 + digits).max(1.0)
            }
        };
        (index as usize).min(self.last())
    }

    /// The indices to try above `start` and below it, each from the nearest to the end of the grid.
    pub(super) fn probes_around(self, start: usize) -> [Vec<usize>; 2] {
        const FACTORS: [f64; 8] = [1.2, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0];
        let from = self.value(start.max(usize::from(self.value(start) == 0.0)));
        let factors = FACTORS
            .into_iter()
            .chain((2..19).map(|power| 10_f64.powi(power)));
        let mut values: Vec<_> = factors.flat_map(|own| [from * own, from / own]).collect();
        // Steps of ten are too coarse where a chance competes with others.
        if self.value(self.last()) == 1.0 {
            values.extend([0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99]);
        }
        let mut all: Vec<_> = values.into_iter().map(|own| self.index_of(own)).collect();
        all.extend([0, self.last()]);
        all.cold_sort();
        all.dedup();
        let below = all
            .iter()
            .copied()
            .filter(|index| *index < start)
            .rev()
            .collect();
        all.retain(|index| *index > start);
        [all, below]
    }
}
