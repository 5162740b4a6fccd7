//! Formats numbers for people, as the `loot` command and the library's messages show them.

use std::{fmt::Display, ops::RangeInclusive};

use crate::format::percent;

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

/// Seconds, in the largest unit that divides them: `6 minutes`.
pub(crate) fn duration(seconds: f64) -> String {
    let units = [
        (86_400.0, "day"),
        (3600.0, "hour"),
        (60.0, "minute"),
        (1.0, "second"),
    ];
    for (length, unit) in units {
        if seconds % length == 0.0 {
            return counted(seconds / length, unit);
        }
    }
    format!("{seconds} seconds")
}

/// A list of facts: `expert = true, level = 30`.
pub fn facts(facts: &crate::LootFacts) -> String {
    let facts = facts
        .iter()
        .map(|(name, value)| format!("{name} = {value}"));
    facts.collect::<Vec<_>>().join(", ")
}
