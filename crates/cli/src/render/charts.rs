//! The charts of a table's odds, which the report and the editor show.

use bevy_loot_core::{odds::PityOdds, table::Unit};

use super::{
    plot::{Chart, ChartLine, MAX_LINES, curve, line_name, wait_curve},
    view::FirstDrops,
};

pub fn pity_curve(counter: &PityOdds) -> Chart {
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

/// The share of players who have each of the rarest items, by kill. `None` if nobody waits.
pub fn chance_by_kill(first_drops: &FirstDrops, unit: &Unit) -> Option<Chart> {
    // Items with the same wait share a line.
    let groups: Vec<_> = first_drops
        .rows
        .chunk_by(|a, b| {
            (a.wait.mean - b.wait.mean).abs() <= 1e-9 * a.wait.mean && a.wait.p90 == b.wait.p90
        })
        .collect();
    let rarest = &groups[..groups.len().min(MAX_LINES)];
    let last = rarest
        .iter()
        .filter_map(|group| {
            group[0]
                .wait
                .p99
                .or(group[0].wait.known_until)
                .or(group[0].wait.p50)
        })
        .max()?;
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
    let mut title = format!("Chance by {unit}");
    if rarest.len() < groups.len() {
        title += ": the rarest items";
    }
    Some(Chart {
        title,
        x_label: unit.plural(),
        y_label: "players who have it".into(),
        lines: lines.collect(),
        ..Chart::default()
    })
}
