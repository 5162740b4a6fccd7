//! The chance of a hit on each draw since the last one.

use super::rounding::{ROUNDING, capped};

/// How the chance rises with misses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ramp {
    pub(crate) soft_start: u64,
    pub(crate) step: f64,
    pub(crate) hard: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Curve {
    pub(crate) base: f64,
    pub(crate) ramp: Ramp,
}

impl Curve {
    /// The curve `C·n` whose long-run rate is `rate`. `None` if `hard` alone gives more than that.
    pub(crate) fn keeping_rate(rate: f64, hard: Option<u64>) -> Option<Self> {
        if hard.is_some_and(|hard| rate * (hard as f64) < 1.0 - ROUNDING) {
            return None;
        }
        let with_step = |step| Self {
            base: 0.0,
            ramp: Ramp {
                soft_start: 1,
                step,
                hard,
            },
        };
        // Only `+ - * /`, in a fixed order, because seeded rolls depend on the result.
        let mut low = 0.0;
        let mut high = rate;
        for _ in 0..72 {
            let middle = (low + high) / 2.0;
            if with_step(middle).mean_draws() * rate > 1.0 {
                low = middle
            } else {
                high = middle
            }
        }
        Some(with_step(high))
    }

    /// The chance on draw `n`, counted from 1.
    #[inline]
    pub(crate) fn chance(&self, n: u64) -> f64 {
        let Ramp {
            soft_start,
            step,
            hard,
        } = self.ramp;
        if hard.is_some_and(|hard| n >= hard) {
            1.0
        } else if n >= soft_start {
            capped(self.base + step * (n - soft_start + 1) as f64)
        } else {
            self.base
        }
    }

    /// The first draw that cannot miss.
    pub(crate) fn sure_at(&self) -> Option<u64> {
        let mut unsure = 0;
        let mut sure = 1 << 53;
        if self.chance(sure) < 1.0 {
            return None;
        }
        while sure - unsure > 1 {
            let middle = u64::midpoint(unsure, sure);
            if self.chance(middle) < 1.0 {
                unsure = middle
            } else {
                sure = middle
            }
        }
        Some(sure)
    }

    /// The number of misses after which the chance no longer changes, whatever the base.
    pub(crate) fn settles_after(&self) -> u64 {
        match (Self { base: 0.0, ..*self }).sure_at() {
            Some(draw) => draw - 1,
            None if self.ramp.step == 0.0 => 0,
            None => u64::MAX,
        }
    }

    /// The mean number of draws to a hit. The curve must rise, or have a `hard`.
    fn mean_draws(&self) -> f64 {
        let mut mean = 0.0;
        let mut still_missing = 1.0;
        let mut n = 1;
        while still_missing > 1e-18 {
            mean += still_missing;
            still_missing *= 1.0 - self.chance(n);
            n += 1;
        }
        mean
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keep_rate_finds_the_known_constants() {
        let known = [
            (0.05, 0.003801658303553),
            (0.1, 0.014745844781073),
            (0.25, 0.084744091852317),
            (0.5, 0.302103025348742),
        ];
        for (rate, constant) in known {
            let step = Curve::keeping_rate(rate, None).unwrap().ramp.step;
            assert!((step - constant).abs() < 1e-14, "{rate}: {step}");
        }
    }
}
