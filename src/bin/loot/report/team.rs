//! Renders one table for the team's page.

use bevy_loot::{
    Encounter, Odds, Table, analysis,
    odds::{GoalResult, PityOdds},
};

use super::document::ReportSection;
use crate::{
    page::Page,
    plot::{Chart, ChartLine, MAX_LINES, curve, line_name, wait_curve},
    view::{self, FirstDrops},
};

pub fn section(
    table: &Table,
    path: &str,
    encounter: &Encounter,
    goals: &[GoalResult],
) -> ReportSection {
    let odds = table.odds(encounter);
    let mut section = ReportSection::new(&analysis::table_title(table));
    let page = &mut section.page;
    page.aside(path);
    view::add_odds(page, &odds, encounter);
    for counter in &odds.pity {
        page.plot(pity_curve(counter).svg());
    }
    add_waits(page, &odds);
    view::add_goals(page, goals);
    section
}

fn pity_curve(counter: &PityOdds) -> Chart {
    let last = counter
        .fresh
        .worst
        .or(counter.fresh.quantile(0.999))
        .unwrap_or(100);
    let line = |name: &str, points| ChartLine {
        name: name.to_owned(),
        points,
        expected: Vec::new(),
    };
    let lines = vec![
        line(
            "chance on this draw",
            curve(1, last, |draw| counter.chance_on(draw)),
        ),
        line(
            &line_name("players who hit by then", &counter.fresh),
            wait_curve(&counter.fresh, last),
        ),
    ];
    Chart {
        title: format!("Pity curve: {}", counter.name),
        x_label: "draws since the last hit".into(),
        y_label: "chance".into(),
        lines,
        ..Chart::default()
    }
}

fn add_waits(page: &mut Page, odds: &Odds) {
    let first_drops = FirstDrops::new(odds, usize::MAX);
    first_drops.add_to(page);
    view::add_estimate_note(page, odds, &first_drops);

    // Items with the same wait share a line.
    let groups: Vec<_> = first_drops
        .rows
        .chunk_by(|a, b| {
            (a.wait.mean - b.wait.mean).abs() <= 1e-9 * a.wait.mean && a.wait.p90 == b.wait.p90
        })
        .collect();
    let rarest = &groups[..groups.len().min(MAX_LINES)];
    let Some(last) = rarest
        .iter()
        .filter_map(|group| {
            group[0]
                .wait
                .p99
                .or(group[0].wait.known_until)
                .or(group[0].wait.p50)
        })
        .max()
    else {
        return;
    };
    let lines = rarest.iter().map(|group| {
        let item = group[0].label();
        let wait = &group[0].wait;
        let name = if group.len() == 1 {
            item
        } else {
            format!("{item} and {} more", group.len() - 1)
        };
        ChartLine {
            name: line_name(&name, wait),
            points: wait_curve(wait, last),
            expected: Vec::new(),
        }
    });
    let unit = odds.table().unit();
    let mut title = format!("Chance by {unit}");
    if rarest.len() < groups.len() {
        title += ": the rarest items";
    }
    page.plot(
        Chart {
            title,
            x_label: unit.plural(),
            y_label: "players who have it".into(),
            lines: lines.collect(),
            ..Chart::default()
        }
        .svg(),
    );
}
