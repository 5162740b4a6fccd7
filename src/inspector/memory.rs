//! The rows that show variables and decks.

use bevy_loot_core::internal::{TableExt, printable};

use super::rows::{DIM, GOOD, PLAIN, Row};
use crate::{Symbol, Table, format::Per, state::DeckLevel};

pub(super) fn variable_rows(table: &Table, values: &[(Symbol, i64)], clock: f64) -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, value) in values {
        let Some(variable) = table.variable(*name) else {
            continue;
        };
        let mut line = format!(
            "{} = {value} ({} to {})",
            printable(name),
            variable.min,
            variable.max
        );
        if variable.per == Per::World {
            line += "; shared";
        }
        line += &reset_text(variable.reset.map(|reset| reset.next_after(clock)), clock);
        rows.push(Row::line(line, PLAIN));
    }
    if !rows.is_empty() {
        rows.insert(0, Row::Heading("Variables".into()));
    }
    rows
}

pub(super) fn deck_rows(name: Symbol, level: &DeckLevel, clock: f64) -> [Row; 4] {
    const MAX_ENTRIES: usize = 12;
    let mut entries = Vec::new();
    for entry in level.entries.iter().take(MAX_ENTRIES) {
        entries.push(format!(
            "{} {}/{}",
            printable(&entry.name),
            entry.left,
            entry.copies
        ));
    }
    if level.entries.len() > MAX_ENTRIES {
        entries.push(format!("and {} more", level.entries.len() - MAX_ENTRIES));
    }
    let total = format!(
        "{} left of {}{}",
        level.left(),
        level.copies(),
        reset_text(level.next_reset, clock)
    );
    [
        Row::Heading(format!("Deck: {}", printable(&name))),
        Row::Meter {
            filled: level.left() as f32 / level.copies().max(1) as f32,
            tick: None,
            colour: GOOD,
        },
        Row::line(total, PLAIN),
        Row::line(entries.join(", "), DIM),
    ]
}

fn reset_text(next_reset: Option<f64>, clock: f64) -> String {
    next_reset.map_or_else(String::new, |time| {
        format!("; resets in {:.0} s", (time - clock).ceil())
    })
}
