//! Renders simulated drops beside the expected ones.

use bevy_loot_core::{
    ItemId, Table,
    analysis::DropComparison,
    format::percent,
    internal::text::{grouped, number},
    odds::{Figure, Interval},
    table::Unit,
};

use crate::render::{
    figures::{or_blank, p_value},
    page::{Grid, Page, figure, words},
    plot::{Chart, ChartLine, MAX_LINES},
};

pub fn add_to(page: &mut Page, drops: &DropComparison, unit: &Unit) {
    let kills = drops.kills as f64;
    let rows = drops.items.iter().map(|row| {
        [
            row.item.to_string(),
            grouped(row.kills),
            grouped(row.stacks),
            if row.kills == 0 {
                "none".to_owned()
            } else {
                percent(row.kills as f64 / kills)
            },
            Figure::new(
                row.chance,
                Interval {
                    low: row.low,
                    high: row.high,
                },
                row.exact,
            )
            .percent(),
            if row.kills == 0 {
                format!("under {}", percent(row.interval[1]))
            } else {
                row.interval.map(percent).join(" to ")
            },
            number(row.amount as f64 / kills),
            Figure::new(row.mean, row.mean_interval, row.exact).number(),
        ]
    });
    let columns = [
        words("item"),
        figure(unit.plural()),
        figure("stacks"),
        figure("seen"),
        figure("expected"),
        figure("95% interval of seen"),
        figure("mean seen"),
        figure("expected"),
    ];
    page.grid(Grid::new(columns, rows));
    if let Some(verdict) = &drops.verdict {
        let text = format!(
            "The drops {} with the odds (p = {}). Furthest out: {}, chi-square {}.",
            if verdict.agrees { "agree" } else { "DISAGREE" },
            p_value(verdict.p_value),
            verdict.furthest,
            number(verdict.chi_square),
        );
        page.verdict(verdict.agrees, text);
    } else if drops.items.is_empty() {
        page.text("Nothing dropped.");
    } else if drops.is_comparable {
        page.text(
            "No verdict: the expected chances are estimates, or depend on variables or decks.",
        );
    } else {
        page.text("No verdict: the odds are for a first kill, with full stock, nothing owned and no reset.");
    }
}

pub fn csv(drops: &DropComparison) -> String {
    let rows = drops.items.iter().map(|row| {
        [
            row.item.to_string(),
            row.kills.to_string(),
            row.stacks.to_string(),
            row.amount.to_string(),
            (row.kills as f64 / drops.kills as f64).to_string(),
            row.chance.to_string(),
            row.interval[0].to_string(),
            row.interval[1].to_string(),
            row.mean.to_string(),
            or_blank(row.p_value),
            row.exact.to_string(),
        ]
    });
    let columns = [
        "item", "kills", "stacks", "amount", "seen", "chance", "low", "high", "mean", "p_value",
        "exact",
    ];
    Grid::new(columns.map(words), rows).csv()
}

/// Plots each item's running share divided by its chance, so that all items fit one scale.
pub fn chart(drops: &DropComparison, selected: &[ItemId], table: &Table) -> Chart {
    let mut items: Vec<_> = drops.items.iter().filter(|row| row.chance > 0.0).collect();
    items.retain(|row| selected.is_empty() || selected.contains(&row.item));
    items.sort_by(|a, b| a.chance.total_cmp(&b.chance));
    let lines = items.into_iter().take(MAX_LINES).map(|row| {
        let shares = drops.running_share(row.item).into_iter();
        ChartLine {
            name: if row.exact {
                row.item.to_string()
            } else {
                format!("{} (estimate)", row.item)
            },
            points: shares
                .map(|(kills, share)| (kills as f64, share / row.chance))
                .collect(),
            expected: vec![(0.0, 1.0), (drops.kills as f64, 1.0)],
        }
    });
    Chart {
        title: format!("Convergence: {}", table.name()),
        x_label: table.unit().plural(),
        y_label: "seen, as a share of expected".into(),
        lines: lines.collect(),
        ..Chart::default()
    }
}
