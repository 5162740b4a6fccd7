//! Rates and lengths of time, as files and flags write them: `60/h` and `20min`.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use super::number::{NumberError, parse_number};
use crate::{
    diagnostic::characters::{normalize_symbols, trim},
    support::text::number,
};

/// A unit of time. It displays in the singular, and a longer one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum TimeUnit {
    /// `s`
    Second,
    /// `min`
    Minute,
    /// `h`
    Hour,
    /// `day`: 24 hours.
    Day,
    /// `week`: 7 days.
    Week,
}

impl TimeUnit {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => Self::Second,
            "m" | "min" | "mins" | "minute" | "minutes" => Self::Minute,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::Hour,
            "d" | "day" | "days" => Self::Day,
            "w" | "wk" | "week" | "weeks" => Self::Week,
            _ => return None,
        })
    }

    /// Its length in hours, as a fraction. One part is 1, so that a conversion rounds only once.
    fn hours(self) -> (f64, f64) {
        match self {
            Self::Second => (1.0, 3600.0),
            Self::Minute => (1.0, 60.0),
            Self::Hour => (1.0, 1.0),
            Self::Day => (24.0, 1.0),
            Self::Week => (168.0, 1.0),
        }
    }

    /// How many of it an hour has.
    pub fn per_hour(self) -> f64 {
        let (above, below) = self.hours();
        below / above
    }

    /// One of it, as in `an hour`.
    pub fn each(self) -> String {
        let article = if self == Self::Hour { "an" } else { "a" };
        format!("{article} {self}")
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Second => "second",
            Self::Minute => "minute",
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Week => "week",
        })
    }
}

/// A length of time, in the unit that it was written in.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::format::TimeSpan;
/// let span: TimeSpan = "90min".parse()?;
/// assert_eq!(span.hours(), 1.5);
/// assert_eq!(span.to_string(), "90 minutes");
/// # Ok::<(), bevy_loot::format::NumberError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeSpan {
    /// How many units it lasts.
    pub count: f64,
    /// The unit.
    pub unit: TimeUnit,
}

impl TimeSpan {
    /// Its length in hours.
    pub fn hours(self) -> f64 {
        let (above, below) = self.unit.hours();
        self.count * above / below
    }

    /// Its length in seconds.
    pub fn seconds(self) -> f64 {
        let (above, below) = self.unit.hours();
        self.count * (above * 3600.0 / below)
    }
}

impl From<TimeUnit> for TimeSpan {
    fn from(unit: TimeUnit) -> Self {
        Self { count: 1.0, unit }
    }
}

impl FromStr for TimeSpan {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let wrong = || {
            NumberError(format!(
                "`{text}` is not a time (write one number and its unit, such as 30s, 20min, 1.5h, 3days or 2weeks)"
            ))
        };
        let written = trim(text);
        let count = written.trim_end_matches(char::is_alphabetic);
        Ok(Self {
            unit: TimeUnit::named(&written[count.len()..]).ok_or_else(wrong)?,
            count: magnitude(count).ok_or_else(wrong)?,
        })
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = if self.count == 1.0 { "" } else { "s" };
        write!(f, "{} {}{ending}", number(self.count), self.unit)
    }
}

/// How often a source is killed, such as `60/h`, `1/week` or `1/20min`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    /// The kills.
    pub kills: f64,
    /// The time that they take.
    pub per: TimeSpan,
}

impl Rate {
    /// The kills an hour that a rate may have.
    pub(crate) const RANGE: RangeInclusive<f64> = 1e-6..=1e9;

    /// Its kills an hour.
    pub fn per_hour(self) -> f64 {
        let (above, below) = self.per.unit.hours();
        self.kills * below / (above * self.per.count)
    }

    /// The unit for an answer about sources with these rates: the longest that was written.
    pub(crate) fn common_unit(rates: impl IntoIterator<Item = Self>) -> Option<TimeUnit> {
        rates.into_iter().map(|rate| rate.per.unit).max()
    }

    pub(crate) fn out_of_range(per_hour: f64) -> String {
        format!(
            "a rate must be from 0.000001 to 1,000,000,000 kills an hour, and one is {per_hour}"
        )
    }
}

impl FromStr for Rate {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let wrong = || {
            NumberError(format!(
                "`{text}` is not a rate (write one such as 60/h, 2/min, 3/day or 1/week)"
            ))
        };
        let written = normalize_symbols(text);
        let (kills, per) = written.rsplit_once('/').ok_or_else(wrong)?;
        let unit = TimeUnit::named(trim(per)).map(TimeSpan::from);
        let rate = Self {
            kills: magnitude(kills).ok_or_else(wrong)?,
            per: unit.or_else(|| per.parse().ok()).ok_or_else(wrong)?,
        };
        if !Self::RANGE.contains(&rate.per_hour()) {
            return Err(NumberError(Self::out_of_range(rate.per_hour())));
        }
        Ok(rate)
    }
}

/// A number from 0 up. A plain one may have more decimals than a table allows.
fn magnitude(text: &str) -> Option<f64> {
    let number = trim(text).parse().ok().or_else(|| parse_number(text).ok());
    number.filter(|number| (0.0..1e18).contains(number))
}
