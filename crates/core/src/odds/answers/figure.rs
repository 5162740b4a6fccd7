//! A number that is exact or estimated, and how to show it.

use serde::Serialize;

use super::{meter::PityMeter, pity::PityOdds};
use crate::{
    format::percent,
    odds::{
        kill::figures::{ItemOdds, RarityOdds},
        math::interval::Interval,
        waiting::wait::Wait,
    },
    support::text::number,
};

/// A number that is either exact, or an estimate with an interval.
///
/// Its text marks an estimate with `~`, and has only the digits that the interval supports. An
/// estimate never reads as impossible or as certain.
///
/// | | exact | estimated | not seen |
/// |---|---|---|---|
/// | [`percent`](Self::percent) | `12.93%` | `~12.9%` | `under 0.0027%` |
/// | [`one_in`](Self::one_in) | `1 in 7.734` | `~1 in 7.7` | `under 1 in 37,000` |
/// | [`number`](Self::number) | `1,254` | `~1,250` | `over 5,000` |
#[doc(alias = "estimate")]
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Figure {
    /// The number, or its best estimate.
    pub value: f64,
    /// The range of the true number.
    pub interval: Interval,
    /// Whether `value` is exact.
    pub exact: bool,
}

impl Figure {
    /// Creates a figure from its parts.
    pub fn new(value: f64, interval: Interval, exact: bool) -> Self {
        Self {
            value,
            interval,
            exact,
        }
    }

    /// Creates an exact figure.
    pub fn exactly(value: f64) -> Self {
        Self::new(value, Interval::exactly(value), true)
    }

    /// The figure times a constant, such as a price.
    #[must_use]
    pub fn times(self, factor: f64) -> Self {
        if factor == 0.0 {
            return Self::exactly(0.0);
        }
        let ends = [self.interval.low * factor, self.interval.high * factor];
        let interval = Interval {
            low: ends[0].min(ends[1]),
            high: ends[0].max(ends[1]),
        };
        Self::new(self.value * factor, interval, self.exact)
    }

    /// A chance as a percentage. Only a sure drop is `100%`, and only an impossible one is `0%`.
    pub fn percent(self) -> String {
        let Interval { low, high } = self.interval;
        if self.exact {
            let text = percent(self.value);
            if self.value < 1.0 && text == "100%" {
                return "over 99.9999%".to_owned();
            }
            return text;
        }
        let rounded = self.rounded();
        if (self.value == 0.0 && high >= 1.0) || (rounded >= 1.0 && low == 0.0) {
            "not known".to_owned()
        } else if self.value == 0.0 {
            format!("under {}", percent(two_digits(high, f64::ceil)))
        } else if rounded >= 1.0 {
            // Round the gap up to one digit, so that the text does not round it down.
            let gap = (1.0 - low).max(1e-6);
            let place = 10_f64.powf(gap.log10().floor());
            let gap = (gap / place).ceil() * place;
            format!("over {}", percent(1.0 - gap))
        } else {
            format!("~{}", percent(rounded))
        }
    }

    /// A chance as `1 in N`. Only an exact figure can be `always` or `never`.
    pub fn one_in(self) -> String {
        let Interval { low, high } = self.interval;
        if self.exact && self.value == 0.0 {
            return "never".to_owned();
        }
        if self.exact && self.value == 1.0 {
            return "always".to_owned();
        }
        if self.value == 0.0 && high >= 1.0 {
            return "not known".to_owned();
        }
        if self.value == 0.0 {
            return format!("under 1 in {}", number(two_digits(1.0 / high, f64::floor)));
        }
        let inverse = Interval {
            low: 1.0 / high,
            high: 1.0 / low,
        };
        let tries = number(Self::new(1.0 / self.value, inverse, self.exact).rounded());
        if tries == "1" && self.value > 0.99 {
            "almost always".to_owned()
        } else if self.exact {
            format!("1 in {tries}")
        } else {
            format!("~1 in {tries}")
        }
    }

    /// A mean, or a number of tries.
    pub fn number(self) -> String {
        let Interval { low, high } = self.interval;
        if self.exact {
            number(self.value)
        } else if high.is_infinite() && low > 0.0 && low.is_finite() {
            format!("over {}", number(two_digits(low, f64::floor)))
        } else if self.value == 0.0 && high.is_finite() && high > 0.0 {
            format!("under {}", number(two_digits(high, f64::ceil)))
        } else if self.value == 0.0 || !self.value.is_finite() {
            "not known".to_owned()
        } else {
            format!("~{}", number(self.rounded()))
        }
    }

    /// The value, rounded at the first digit of the interval's width. One digit is always kept.
    fn rounded(self) -> f64 {
        let width = self.interval.high - self.interval.low;
        if self.exact || self.value == 0.0 || width <= 0.0 {
            return self.value;
        }
        let place = 10_f64.powf(width.min(self.value.abs()).log10().floor());
        (self.value / place).round() * place
    }
}

/// Rounds a positive number to two significant digits.
fn two_digits(value: f64, round: fn(f64) -> f64) -> f64 {
    let place = 10_f64.powf(value.log10().floor() - 1.0);
    round(value / place) * place
}

impl ItemOdds {
    /// [`chance`](Self::chance), with its interval.
    pub fn chance_figure(&self) -> Figure {
        Figure::new(self.chance, self.chance_interval, self.exact)
    }

    /// [`mean`](Self::mean), with its interval.
    pub fn mean_figure(&self) -> Figure {
        Figure::new(self.mean, self.mean_interval, self.exact)
    }
}

impl RarityOdds {
    /// [`chance`](Self::chance), with its interval.
    pub fn chance_figure(&self) -> Figure {
        Figure::new(self.chance, self.chance_interval, self.exact)
    }
}

impl PityOdds {
    /// [`rate`](Self::rate), with its interval.
    pub fn rate_figure(&self) -> Figure {
        let exact = self.exact || self.rate_interval.low == self.rate_interval.high;
        Figure::new(self.rate, self.rate_interval, exact)
    }
}

impl PityMeter {
    /// [`next_chance`](Self::next_chance), with its interval.
    pub fn next_chance_figure(&self) -> Figure {
        match self.estimate {
            Some(interval) => Figure::new(self.next_chance, interval, false),
            None => Figure::exactly(self.next_chance),
        }
    }
}

impl Wait {
    /// [`mean`](Self::mean), with its interval.
    pub fn mean_figure(&self) -> Figure {
        Figure::new(self.mean, self.mean_interval, self.exact)
    }

    /// [`quantile`](Self::quantile), with its interval. An exact "never" is infinite.
    pub fn quantile_figure(&self, share: f64) -> Figure {
        let value = self
            .quantile(share)
            .map_or(f64::INFINITY, |count| count as f64);
        let mut interval = self.quantile_interval(share);
        // "Over n" must be true of the lowest count in the interval.
        if interval.high.is_infinite() && !self.exact {
            interval.low -= 1.0;
        }
        Figure::new(value, interval, self.exact)
    }

    /// [`chance_by`](Self::chance_by), with its interval. It is exactly 1 only with a guarantee.
    pub fn chance_by_figure(&self, count: u64) -> Figure {
        if self.worst.is_some_and(|worst| count >= worst) {
            return Figure::exactly(1.0);
        }
        let interval = self.chance_by_interval(count);
        let value = self.chance_by(count).min(1.0_f64.next_down());
        Figure::new(value, interval, interval.low == interval.high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(value: f64, low: f64, high: f64) -> [String; 3] {
        let figure = Figure::new(value, Interval { low, high }, false);
        [figure.percent(), figure.one_in(), figure.number()]
    }

    #[test]
    fn an_estimate_shows_only_supported_digits() {
        assert_eq!(
            texts(0.12934, 0.1274, 0.1313),
            ["~12.9%", "~1 in 7.7", "~0.129"]
        );
        assert_eq!(
            texts(0.000_026, 0.000_004, 0.000_07)[..2],
            ["~0.003%", "~1 in 40,000"]
        );
        assert_eq!(texts(1254.3, 1231.0, 1279.0)[2], "~1,250");
    }

    #[test]
    fn an_estimate_is_never_impossible_or_certain() {
        assert_eq!(
            texts(0.0, 0.0, 0.000_026_5)[..2],
            ["under 0.0027%", "under 1 in 37,000"]
        );
        assert_eq!(
            texts(1.0, 0.999_973_5, 1.0)[..2],
            ["over 99.997%", "almost always"]
        );
        assert_eq!(texts(5100.0, 5012.0, f64::INFINITY)[2], "over 5,000");
        let almost_sure = Figure::exactly(1.0_f64.next_down());
        assert_eq!(
            [almost_sure.percent(), almost_sure.one_in()],
            ["over 99.9999%", "almost always"]
        );
    }
}
