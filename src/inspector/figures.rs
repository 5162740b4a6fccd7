//! Formats figures so that an estimate never looks exact.

use crate::{
    format::percent,
    odds::{Interval, ItemOdds, Wait},
};

/// Rounds an estimate to the last digit that its interval supports.
fn estimate(value: f64, interval: Interval) -> String {
    let error = (interval.high - interval.low) / 2.0;
    // Keep at least one significant digit.
    let last_digit = error.min(value).log10().floor().clamp(-12.0, 18.0);
    let unit = 10f64.powf(last_digit);
    let decimals = (-last_digit).max(0.0) as usize;
    format!("~{:.decimals$}", (value / unit).round() * unit)
}

pub(super) fn chance_text(odds: &ItemOdds) -> String {
    let Interval { low, high } = odds.chance_interval;
    if odds.exact {
        percent(odds.chance)
    } else if odds.chance == 0.0 {
        format!("under 1 in {}", (1.0 / high).floor())
    } else if odds.chance == 1.0 {
        format!("over {}%", (low * 1e4).floor() / 100.0)
    } else {
        let in_percent = Interval {
            low: low * 100.0,
            high: high * 100.0,
        };
        estimate(odds.chance * 100.0, in_percent) + "%"
    }
}

pub(super) fn wait_text(wait: &Wait) -> String {
    let mean = if wait.known_until.is_some() {
        format!("over {} on average", wait.mean_interval.low.floor())
    } else if !wait.mean.is_finite() {
        "may never come".to_owned()
    } else if wait.exact {
        format!("{:.1} on average", wait.mean)
    } else {
        format!("{} on average", estimate(wait.mean, wait.mean_interval))
    };
    match wait.worst {
        Some(worst) if wait.exact => format!("{mean}, {worst} at worst"),
        Some(worst) => format!("{mean}, ~{worst} at worst"),
        None if wait.exact => format!("{mean}, no guarantee"),
        None => format!("{mean}, no known guarantee"),
    }
}

/// A share of players, in whole percent.
pub(super) fn share_text(share: f64, is_exact: bool) -> String {
    if share < 0.01 {
        "under 1%".to_owned()
    } else {
        let mark = if is_exact { "" } else { "~" };
        format!("{mark}{:.0}%", share * 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_keeps_only_the_digits_that_its_interval_supports() {
        for (value, low, high, text) in [
            (12.3456, 12.32, 12.37, "~12.35"),
            (1249.7, 1190.0, 1310.0, "~1250"),
            (0.0031, 0.0001, 0.09, "~0.003"),
        ] {
            assert_eq!(estimate(value, Interval { low, high }), text);
        }
    }
}
