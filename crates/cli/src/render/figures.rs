//! Formats for table cells. [`bevy_loot_core::internal::text`] has those that the library needs too.

use bevy_loot_core::{internal::text::grouped, odds::Figure};

pub fn one_in(chance: f64) -> String {
    Figure::exactly(chance).one_in()
}

/// A number of tries, or a dash if there is none.
pub fn tries(count: Option<u64>) -> String {
    count.map_or_else(|| "-".to_owned(), grouped)
}

/// Marks a figure that is not exact.
pub fn marked(figure: String, exact: bool) -> String {
    if exact { figure } else { format!("~{figure}") }
}

pub fn or_blank(text: Option<impl ToString>) -> String {
    text.map(|text| text.to_string()).unwrap_or_default()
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
    let sign = if seconds < 0.0 { "-" } else { "" };
    let whole = seconds.abs() as u64;
    format!(
        "{sign}{}:{:02}:{:02}",
        whole / 3600,
        whole / 60 % 60,
        whole % 60
    )
}
