//! Formats numbers for people, as the `loot` command and the library's messages show them.

use std::{fmt::Display, ops::RangeInclusive};

/// A whole number with commas between the thousands: `12,500`.
pub fn grouped(count: impl Display) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A count and an English noun: `1 kill`, `2,000 kills`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    let ending = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// Makes the first letter a capital.
pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// The first `max` of a list, and how many more there are: `gem, ore and 3 more`.
pub fn some_of(all: &[impl Display], max: usize) -> String {
    let shown = Vec::from_iter(all.iter().take(max).map(ToString::to_string)).join(", ");
    match all.len().saturating_sub(max) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A number with at least four significant figures, and no trailing zeros: `24.51`, `1,174`.
pub fn number(value: f64) -> String {
    if !value.is_finite() {
        "no end".to_owned()
    } else if value < 0.0 {
        format!("-{}", number(-value))
    } else if value >= 1000.0 {
        grouped(format!("{value:.0}"))
    } else {
        percent(value / 100.0).replace('%', "")
    }
}

/// A range of whole numbers: `2 to 5`, or `3` if both ends are the same.
pub fn range(range: &RangeInclusive<u64>) -> String {
    if range.start() == range.end() {
        grouped(range.start())
    } else {
        format!("{} to {}", grouped(range.start()), grouped(range.end()))
    }
}

/// A percentage that keeps trailing zeros, so that it shows four significant figures: `12.50%`.
pub fn padded_percent(chance: f64) -> String {
    if chance == 0.0 || chance == 1.0 {
        return percent(chance);
    }
    let mut digits = percent(chance).replace('%', "");
    let significant = digits.replace('.', "").trim_start_matches('0').len();
    if significant < 4 {
        if !digits.contains('.') {
            digits.push('.');
        }
        digits += &"0".repeat(4 - significant);
    }
    digits + "%"
}

/// Formats a chance from 0 to 1 as a percentage with four significant digits: `12.9%`, `0.003052%`.
///
/// Only 0 gives `0%`, and only 1 gives `100%`.
pub fn percent(chance: f64) -> String {
    let value = chance * 100.0;
    if value == 0.0 || !value.is_finite() {
        return format!("{}%", value.abs());
    }
    let mut decimals = (3.0 - value.abs().log10().floor()).max(0.0) as usize;
    let below_100 = 100.0 - value;
    if below_100 > 1e-10 {
        decimals = decimals.max(-below_100.log10().floor().min(0.0) as usize);
    }
    let digits = format!("{value:.decimals$}");
    if decimals == 0 {
        return format!("{digits}%");
    }
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::percent;

    #[test]
    fn percentages_keep_four_digits_and_never_round_to_100() {
        let shown = [0.0, 1.0, 0.129, 1.0 / 3.0, 1.0 / 32768.0, 0.999999, 1.15].map(percent);
        assert_eq!(
            shown,
            [
                "0%",
                "100%",
                "12.9%",
                "33.33%",
                "0.003052%",
                "99.9999%",
                "115%"
            ]
        );
    }
}
