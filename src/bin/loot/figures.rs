//! Numbers as people read them.

use std::{fmt::Display, ops::RangeInclusive};

pub use bevy_loot::format::percent;

/// A whole number with its thousands grouped.
pub fn grouped(count: impl Display) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// At least four significant figures, without trailing zeros.
pub fn number(value: f64) -> String {
    if !value.is_finite() {
        "no end".to_owned()
    } else if value >= 1000.0 {
        grouped(format!("{value:.0}"))
    } else {
        percent(value / 100.0).replace('%', "")
    }
}

pub fn one_in(chance: f64) -> String {
    match chance {
        0.0 => "never".to_owned(),
        1.0 => "always".to_owned(),
        _ => format!("1 in {}", number(1.0 / chance)),
    }
}

pub fn range(amount: &RangeInclusive<u64>) -> String {
    match (amount.start(), amount.end()) {
        (least, most) if least == most => grouped(least),
        (least, most) => format!("{} to {}", grouped(least), grouped(most)),
    }
}

/// A count of tries, or a dash where there is none.
pub fn tries(count: Option<u64>) -> String {
    count.map_or_else(|| "-".to_owned(), grouped)
}

/// Marks a figure that is not exact.
pub fn marked(figure: String, exact: bool) -> String {
    if exact { figure } else { format!("~{figure}") }
}

pub fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub fn p_value(p: f64) -> String {
    match p {
        0.0 => "0".to_owned(),
        ..0.001 => format!("{p:.1e}"),
        _ => format!("{p:.3}"),
    }
}

/// Seconds as `h:mm:ss`.
pub fn clock(seconds: f64) -> String {
    let whole = seconds.abs() as u64;
    format!(
        "{}{}:{:02}:{:02}",
        if seconds < 0.0 { "-" } else { "" },
        whole / 3600,
        whole / 60 % 60,
        whole % 60
    )
}

/// Seconds, in the largest unit that divides them.
pub fn duration(seconds: f64) -> String {
    let units = [
        (86_400.0, "day"),
        (3600.0, "hour"),
        (60.0, "minute"),
        (1.0, "second"),
    ];
    let whole = units
        .into_iter()
        .find(|(length, _)| seconds % length == 0.0);
    whole.map_or_else(
        || format!("{seconds} seconds"),
        |(length, unit)| counted(seconds / length, unit),
    )
}
