//! Renders a table's odds as page blocks and as JSON. Several commands share this.

use bevy_loot::{
    Encounter, ItemId, Odds, Table,
    analysis::Assumption,
    format::percent,
    odds::{GoalResult, ItemOdds, Wait},
    text::{counted, number, range},
};
use serde_json::{Value, json};

use crate::{
    figures::{marked, one_in, or_blank, tries},
    page::{Grid, Page, figure, words},
    project::Project,
};

pub fn title(project: &Project, table: &Table) -> String {
    let path = project.display_path(table.path());
    if path.ends_with(table.name()) {
        path
    } else {
        format!("{} ({path})", table.name())
    }
}

pub fn add_assumptions(page: &mut Page, odds: &Odds, encounter: &Encounter) {
    let mut phrases = Vec::new();
    for assumption in Assumption::list(odds, encounter) {
        phrases.push(match assumption {
            Assumption::FirstKill => format!("{assumption} (--set kills=1 for a later one)"),
            _ => assumption.to_string(),
        });
    }
    if !phrases.is_empty() {
        page.aside(format!("Assumes {}.", phrases.join("; ")));
    }
}

pub fn add_odds(page: &mut Page, odds: &Odds, encounter: &Encounter) {
    add_assumptions(page, odds, encounter);
    add_items(page, odds);
    add_rarities(page, odds);
    add_counters(page, odds);
    if !odds.is_exact() {
        page.aside("~ marks a simulated figure: the table has too many states to compute exactly.");
    }
}

fn add_items(page: &mut Page, odds: &Odds) {
    if odds.items.is_empty() {
        page.text("Nothing drops.");
    }
    let item = |row: &ItemOdds| {
        [
            row.item.to_string(),
            or_blank(row.info.as_ref().and_then(|info| info.name.as_ref())),
            or_blank(row.rarity),
            marked(percent(row.chance), row.exact),
            if row.exact || row.chance > 0.0 {
                one_in(row.chance)
            } else {
                "not seen".to_owned()
            },
            range(&row.amount),
            marked(number(row.mean), row.exact),
            or_blank(odds.conditions(row.item)),
        ]
    };
    let columns = [
        words("item"),
        words("name"),
        words("rarity"),
        figure("chance"),
        figure("odds"),
        figure("stack"),
        figure("mean a kill"),
        words("when"),
    ];
    page.grid(Grid::new(columns, odds.items.iter().map(item)));
    if odds.mean_value != 0.0 {
        let value = number(odds.mean_value);
        page.text(format!("A kill is worth {value} on average."));
    }
    let unavailable = odds
        .unavailable
        .iter()
        .map(|item| [item.to_string(), or_blank(odds.conditions(*item))]);
    page.section(
        "Cannot drop with these facts",
        Grid::new([words("item"), words("when")], unavailable),
    );
}

fn add_rarities(page: &mut Page, odds: &Odds) {
    let rarities = odds.rarities.iter().map(|row| {
        [
            row.rarity.to_string(),
            marked(percent(row.chance), row.exact),
            one_in(row.chance),
            number(row.stacks),
        ]
    });
    let columns = [
        words("rarity"),
        figure("chance"),
        figure("odds"),
        figure("stacks a kill"),
    ];
    page.section("By rarity", Grid::new(columns, rarities));
}

fn add_counters(page: &mut Page, odds: &Odds) {
    let row = |name: String, rate: String, wait: &Wait| {
        let [mean, p50, p90, p99, worst] = wait_cells(wait);
        [name, rate, mean, p50, p90, p99, worst]
    };
    let mut rows = Vec::new();
    for counter in &odds.pity {
        let rate = marked(percent(counter.rate), counter.exact);
        rows.push(row(counter.name.to_string(), rate, &counter.fresh));
        if let Some(wait) = &counter.fresh_featured {
            rows.push(row(
                format!("{}, featured", counter.name),
                String::new(),
                wait,
            ));
        }
    }
    let [rate, mean, p50, p90, p99, worst] =
        ["rate", "mean", "p50", "p90", "p99", "worst"].map(figure);
    let columns = [words("counter"), rate, mean, p50, p90, p99, worst];
    page.section(
        "Pity, in draws from a fresh counter",
        Grid::new(columns, rows),
    );
}

/// The mean, p50, p90, p99 and worst case.
pub fn wait_cells(wait: &Wait) -> [String; 5] {
    let [p50, p90, p99, worst] = [wait.p50, wait.p90, wait.p99, wait.worst].map(tries);
    [marked(number(wait.mean), wait.exact), p50, p90, p99, worst]
}

/// A grid of [`wait_cells`], each row with a label.
pub fn wait_grid(
    first_column: &'static str,
    rows: impl IntoIterator<Item = (String, [String; 5])>,
) -> Grid {
    let [mean, p50, p90, p99, worst] = ["mean", "p50", "p90", "p99", "worst"].map(figure);
    let rows = rows
        .into_iter()
        .map(|(label, [mean, p50, p90, p99, worst])| [label, mean, p50, p90, p99, worst]);
    Grid::new([words(first_column), mean, p50, p90, p99, worst], rows)
}

/// The kills that a new player needs for each item that is not a sure drop.
pub struct FirstDrops {
    /// The longest wait is first.
    pub waits: Vec<(ItemId, Wait)>,
    left_out: usize,
}

impl FirstDrops {
    /// Computes the waits of the `max_items` rarest items.
    pub fn new(odds: &Odds, max_items: usize) -> Self {
        let mut uncertain: Vec<_> = odds.items.iter().filter(|row| row.chance < 1.0).collect();
        uncertain.sort_by(|a, b| a.chance.total_cmp(&b.chance));
        let rarest = uncertain.iter().take(max_items);
        let mut waits: Vec<_> = rarest.map(|row| (row.item, odds.wait(row.item))).collect();
        waits.sort_by(|(_, a), (_, b)| b.mean.total_cmp(&a.mean));
        Self {
            left_out: uncertain.len() - waits.len(),
            waits,
        }
    }

    pub fn add_to(&self, page: &mut Page) {
        let rows = self
            .waits
            .iter()
            .map(|(item, wait)| (item.to_string(), wait_cells(wait)));
        page.section("Kills to a first drop", wait_grid("item", rows));
        if self.left_out > 0 {
            let items = counted(self.left_out, "more common item");
            page.aside(format!("{items} left out. Ask for one with --item."));
        }
    }

    pub fn json(&self) -> Value {
        let rows = self.waits.iter().map(|(item, wait)| {
            let mut row = json!(wait);
            row["item"] = json!(item);
            row
        });
        rows.collect()
    }
}

pub fn add_goals(page: &mut Page, goals: &[GoalResult]) {
    if !goals.is_empty() {
        page.heading("Goals");
    }
    for goal in goals {
        let verdict = if goal.is_met { "met" } else { "MISSED" };
        page.verdict(goal.is_met, format!("{verdict}: {goal}"));
    }
}

pub fn json(odds: &Odds, goals: &[GoalResult]) -> Value {
    let items = odds.items.iter().map(|row| {
        json!({
            "item": row.item,
            "chance": row.chance,
            "mean": row.mean,
            "exact": row.exact,
            "rarity": row.rarity,
            "stacks": row.stacks,
            "min": row.amount.start(),
            "max": row.amount.end(),
        })
    });
    let rarities = odds.rarities.iter().map(|row| {
        json!({
            "rarity": row.rarity,
            "chance": row.chance,
            "stacks": row.stacks,
            "exact": row.exact,
        })
    });
    let pity = odds.pity.iter().map(|counter| {
        let mut row = json!(counter.fresh);
        row["name"] = json!(counter.name);
        row["rate"] = counter.rate.into();
        row["exact"] = counter.exact.into();
        row["featured"] = json!(counter.fresh_featured);
        row
    });
    json!({
        "items": items.collect::<Value>(),
        "rarities": rarities.collect::<Value>(),
        "pity": pity.collect::<Value>(),
        "unavailable": odds.unavailable,
        "goals": goals,
    })
}
