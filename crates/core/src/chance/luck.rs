//! How luck changes a chance.

use super::rounding::capped;
use crate::{format::spelling::WholeOdds, model::fraction::Fraction};

#[derive(Clone, Copy, Debug)]
pub(crate) enum LuckCurve {
    Linear,
    /// The chances at a luck of 1 and of -1. Terraria first rolls a new denominator. One roll
    /// of the blended chance gives the same odds.
    Terraria {
        best: f64,
        worst: f64,
    },
}

impl LuckCurve {
    pub(crate) fn terraria(odds: WholeOdds) -> Self {
        let hits = u128::from(odds.hits);
        let out_of = u128::from(odds.out_of);
        Self::Terraria {
            best: mean_chance(hits, out_of / 2, out_of),
            worst: mean_chance(hits, out_of, 2 * out_of),
        }
    }

    pub(crate) fn apply(self, chance: Fraction, luck: f64) -> Fraction {
        if luck == 0.0 {
            return chance;
        }
        let plain = chance.to_f64();
        Fraction::Float(capped(match self {
            Self::Linear => (plain * (1.0 + luck)).max(0.0),
            Self::Terraria { best, worst } => {
                let extreme = if luck > 0.0 { best } else { worst };
                plain + luck.abs().min(1.0) * (extreme - plain)
            }
        }))
    }
}

/// The mean of min(1, hits / m) over the whole numbers m from `from` up to, but not including,
/// `to`.
fn mean_chance(hits: u128, from: u128, to: u128) -> f64 {
    let unsure_from = (hits + 1).clamp(from, to);
    ((unsure_from - from) as f64 + hits as f64 * reciprocals(unsure_from, to)) / (to - from) as f64
}

/// The sum of 1/m over `from..to`. After the first terms it uses the digamma series, which is
/// accurate to the last digit of an f64.
fn reciprocals(from: u128, to: u128) -> f64 {
    let split = to.min(from.max(128));
    let head: f64 = (from..split).map(|m| 1.0 / m as f64).sum();
    if split == to {
        return head;
    }
    let correction = |x: f64| {
        let square = x * x;
        1.0 / (2.0 * x) + (1.0 / 12.0 - (1.0 / 120.0 - 1.0 / (252.0 * square)) / square) / square
    };
    head + libm::log1p((to - split) as f64 / split as f64) + correction(split as f64)
        - correction(to as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agrees_with_the_plain_sum() {
        for (from, to) in [(1, 2), (50, 100), (100, 200), (500, 1000), (32_768, 65_536)] {
            let plain: f64 = (from..to).map(|m| 1.0 / m as f64).sum();
            assert!(
                (reciprocals(from, to) - plain).abs() < 1e-13,
                "{from}..{to}"
            );
        }
    }
}
