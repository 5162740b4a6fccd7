//! A playtest's drops beside those that were expected, and the verdict.

use std::cmp::Reverse;

use bevy_loot_core::{
    analysis::{AuditReport, AuditedItem},
    format::percent,
    internal::text::{counted, grouped, number},
};

use super::{
    figures::{marked, one_in, p_value},
    page::{Grid, Page, figure, words},
};

pub fn add_tables(page: &mut Page, items: &[AuditedItem]) {
    let mut tables: Vec<_> = items.chunk_by(|a, b| a.table == b.table).collect();
    tables.sort_by_key(|items| Reverse(items[0].kills));
    for items in tables {
        add_table(page, items);
    }
    if items.iter().any(|item| item.longest_dry > 0) {
        page.aside(
            "A streak's odds are counted from one given kill. Long play has many starting points, \
             so it has rare streaks.",
        );
    }
}

fn add_table(page: &mut Page, items: &[AuditedItem]) {
    let rows = items.iter().map(|item| {
        let luck = match item.luckier_than {
            None => String::new(),
            Some(share) if share < 0.1 => format!("unlucky: bottom {}", rough_percent(share)),
            Some(share) if share > 0.9 => format!("lucky: top {}", rough_percent(1.0 - share)),
            Some(_) => "ordinary".to_owned(),
        };
        let (streak, streak_odds) = if item.longest_dry > 0 {
            let odds = marked(one_in(item.dry_chance), item.p_value.is_some());
            (counted(item.longest_dry, "kill"), odds)
        } else {
            Default::default()
        };
        [
            item.item.to_string(),
            grouped(item.seen),
            marked(number(item.expected), item.p_value.is_some()),
            luck,
            streak,
            streak_odds,
        ]
    });
    let columns = [
        words("item"),
        figure("kills with it"),
        figure("expected"),
        words("luck"),
        figure("driest streak"),
        figure("such a streak"),
    ];
    let heading = format!("{}, {}", items[0].table, counted(items[0].kills, "kill"));
    page.section(heading, Grid::new(columns, rows));
}

/// It names lines only if the log `is_file`.
pub fn add_verdict(page: &mut Page, report: &AuditReport, is_file: bool) {
    let first_on = |line: usize| match is_file {
        true => format!(", first on line {line}"),
        false => String::new(),
    };
    page.heading("Verdict");
    if report.left_out > 0 {
        page.aside(format!(
            "Not in the counts: {} with forced drops, custom rules or stock that was not full.",
            counted(report.left_out, "roll")
        ));
    }
    if report.repeated > 0 {
        page.aside(format!(
            "Not in the counts: {} with the random numbers of an earlier one, as after a load or a restart with the same seed.",
            counted(report.repeated, "roll")
        ));
    }
    if !report.missing_rules.is_empty() {
        page.warning(
            "From the first roll with a custom rule, drops were not compared with the seed.",
        );
    }
    for (table, lines) in &report.edits {
        page.aside(format!(
            "{table} changed {}{}. Each roll counts with the odds that it had.",
            counted(lines.len(), "time"),
            first_on(lines[0])
        ));
    }
    if report.without_pity > 0 {
        page.warning(format!(
            "Pity was off in {}, because the player had no `Pity`. If nobody turned it off, that is a bug.",
            counted(report.without_pity, "roll")
        ));
    }
    for item in report.items.iter().filter(|item| item.is_suspicious()) {
        page.bad(format!(
            "Too unlikely to be luck: `{}` from {} in {}, against {} expected (p = {}).",
            item.item,
            item.table,
            counted(item.seen, "kill"),
            number(item.expected),
            p_value(item.p_value.unwrap_or(1.0)),
        ));
    }
    if let Some(first) = report.differing_lines.first() {
        page.bad(format!(
            "The seed and the tables do not give the logged drops in {}{}.",
            counted(report.differing_lines.len(), "roll"),
            first_on(*first)
        ));
        page.text(match is_file {
            true => "`loot roll --replay` shows them side by side.",
            false => "Have the game write a playtest log. `loot roll --replay` then shows them side by side.",
        });
    }
    if report.rolls == 0 {
        page.text(if is_file {
            "The log has no rolls."
        } else {
            "Nothing has been killed yet."
        });
    } else if !report.suspicious {
        page.good("Nothing here is too unlikely to be luck.");
    }
}

/// A percentage with two significant figures, and at least 0.01%.
fn rough_percent(share: f64) -> String {
    let rounded = format!("{:.1e}", share.max(1e-4));
    percent(rounded.parse().unwrap_or(share))
}
