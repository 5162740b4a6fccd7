//! Renders a table's odds as page blocks and as JSON. Several commands share this.

use std::fmt::Display;

use bevy_loot_core::{
    Encounter, FactValue, ItemId, Odds, Rarity, Symbol,
    analysis::{self, Assumption, Runner},
    format::percent,
    internal::text::{capitalized, counted, range},
    odds::{Figure, GoalResult, GoalStatus, ItemOdds, Wait},
    table::Unit,
};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{
    figures::{marked, or_blank, tries},
    page::{Grid, Page, figure, words},
    progress::Parallel,
};

pub const ESTIMATE_NOTE: &str = "~ marks an estimate, shown with the digits that its 99% interval supports. \"under\" and \"over\" give an end of that interval.";

/// Adds one line that lists the assumptions of one or more tables, each once.
pub fn add_assumptions<'a>(page: &mut Page, assumptions: impl IntoIterator<Item = &'a Assumption>) {
    let mut given = IndexSet::new();
    let mut defaults = IndexSet::new();
    let mut others = IndexSet::new();
    let fact = |(name, value): (Symbol, &FactValue)| format!("{name} = {value}");
    for assumption in assumptions {
        match assumption {
            Assumption::Facts(facts) => given.extend(facts.iter().map(fact)),
            Assumption::Defaults(facts) => defaults.extend(facts.iter().map(fact)),
            Assumption::FirstKill => {
                others.extend([format!("{assumption} (--set kills=1 for a later one)")])
            }
            _ => others.extend([assumption.to_string()]),
        }
    }
    let mut phrases = Vec::new();
    if !given.is_empty() {
        phrases.push(Vec::from_iter(given).join(", "));
    }
    if !defaults.is_empty() {
        phrases.push(Vec::from_iter(defaults).join(", ") + " (by default)");
    }
    phrases.extend(others);
    if !phrases.is_empty() {
        page.aside(format!("Assumes {}.", phrases.join("; ")));
    }
}

pub fn add_odds(page: &mut Page, odds: &Odds, encounter: &Encounter) {
    add_assumptions(page, &Assumption::list(odds, encounter));
    add_cut_short(page, odds);
    add_items(page, odds);
    add_unavailable(page, odds);
    add_rarities(page, odds);
    add_counters(page, odds);
}

pub fn add_cut_short(page: &mut Page, odds: &Odds) {
    if let Some(limit) = odds.cut_short {
        page.warning(format!(
            "With these facts, kills exceed {limit}, and the rest of their rules do not run."
        ));
    }
}

/// Explains `~`, if any figure on the page is an estimate.
pub fn add_estimate_note(page: &mut Page, odds: &Odds, first_drops: &FirstDrops) {
    if !odds.is_exact()
        || shown_chance_of_nothing(odds).is_some_and(|nothing| !nothing.exact)
        || first_drops.rows.iter().any(|row| !row.wait.exact)
    {
        page.aside(ESTIMATE_NOTE);
    }
}

/// An item's row, followed by one for each of its rarities. If `--rarity` has left only one
/// rarity, that row is alone.
pub fn item_rows(item: &ItemOdds) -> impl Iterator<Item = &ItemOdds> {
    let total = (item.by_rarity.len() != 1).then_some(item);
    total.into_iter().chain(&item.by_rarity)
}

fn add_items(page: &mut Page, odds: &Odds) {
    let each = odds.table().unit().each();
    if odds.items.is_empty() {
        page.text("Nothing drops.");
    }
    // The column is left out if it would only repeat the stacks.
    let has_totals = odds
        .items
        .iter()
        .flat_map(item_rows)
        .any(|row| row.total != row.amount);
    let total_range = |row: &ItemOdds| {
        (has_totals && row.chance > 0.0).then(|| marked(range(&row.total), row.exact))
    };
    let cells = |row: &ItemOdds| {
        [
            row.item.to_string(),
            or_blank(row.info.as_ref().and_then(|info| info.name.as_ref())),
            if row.by_rarity.is_empty() {
                or_blank(row.rarity)
            } else {
                "(any)".to_owned()
            },
            row.chance_figure().percent(),
            row.chance_figure().one_in(),
            or_blank((row.chance > 0.0).then(|| marked(range(&row.amount), row.exact))),
            or_blank(total_range(row)),
            row.mean_figure().number(),
            or_blank(
                row.next_kill
                    .then(|| format!("next {}", odds.table().unit())),
            ),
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
        figure(format!("total {each}")),
        figure(format!("mean {each}")),
        words("only for"),
        words("when"),
    ];
    page.grid(Grid::new(
        columns,
        odds.items.iter().flat_map(item_rows).map(cells),
    ));
    add_value(page, odds);
}

/// `None` if it would say nothing: it is 0, it is not known, or the only item's row shows it.
fn shown_chance_of_nothing(odds: &Odds) -> Option<Figure> {
    let nothing = (odds.items.len() > 1).then(|| odds.chance_of_nothing())?;
    (nothing.interval.high > 0.0 && odds.unsettled_after.is_none()).then_some(nothing)
}

/// What a whole kill is worth, and how often it drops nothing.
pub fn add_value(page: &mut Page, odds: &Odds) {
    if odds.mean_value != 0.0 {
        let interval = odds.mean_value_interval;
        let value = Figure::new(odds.mean_value, interval, interval.low == interval.high);
        page.text(format!(
            "{} is worth {} on average.",
            capitalized(&odds.table().unit().each()),
            value.number()
        ));
    }
    if let Some(nothing) = shown_chance_of_nothing(odds) {
        let has_next_kill = odds.items.iter().any(|row| row.next_kill);
        let when = if has_next_kill {
            "in the long run, "
        } else {
            ""
        };
        let kills = odds.table().unit().plural();
        page.text(capitalized(&format!(
            "{when}{} of {kills} drop nothing.",
            nothing.percent()
        )));
    }
}

pub fn add_unavailable(page: &mut Page, odds: &Odds) {
    let later = analysis::later_items(odds);
    let mut never = odds.unavailable.clone();
    never.retain(|item| !later.contains(item));
    for (heading, items) in [
        (format!("Only on a later {}", odds.table().unit()), later),
        ("Cannot drop with these facts".to_owned(), never),
    ] {
        let rows = items
            .iter()
            .map(|item| [item.to_string(), or_blank(odds.conditions(*item))]);
        page.section(heading, Grid::new([words("item"), words("when")], rows));
    }
}

pub fn add_rarities(page: &mut Page, odds: &Odds) {
    let rows = odds.rarities.iter().map(|row| {
        // The stacks have no interval of their own. They are about as precise as the amount.
        let scale = if row.mean > 0.0 {
            row.stacks / row.mean
        } else {
            1.0
        };
        let mut interval = row.mean_interval;
        interval.low *= scale;
        interval.high *= scale;
        [
            row.rarity.to_string(),
            row.chance_figure().percent(),
            row.chance_figure().one_in(),
            Figure::new(row.stacks, interval, row.exact).number(),
        ]
    });
    let columns = [
        words("rarity"),
        figure("chance"),
        figure("odds"),
        figure(format!("stacks {}", odds.table().unit().each())),
    ];
    page.section("By rarity", Grid::new(columns, rows));
}

pub fn add_counters(page: &mut Page, odds: &Odds) {
    let row = |name: String, rate: String, wait: &Wait| {
        let [mean, p50, p90, p99, worst] = wait_cells(wait);
        [name, rate, mean, p50, p90, p99, worst]
    };
    let mut rows = Vec::new();
    for counter in &odds.pity {
        let rate = counter.rate_figure().percent();
        rows.push(row(counter.name.to_string(), rate, &counter.remaining));
        if let Some(wait) = &counter.remaining_featured {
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
    let is_fresh = odds
        .pity
        .iter()
        .all(|own| own.misses == 0 && !own.owes_featured);
    let start = if is_fresh {
        "a fresh counter"
    } else {
        "the start"
    };
    page.section(
        format!("Pity, in draws from {start}"),
        Grid::new(columns, rows),
    );
    for counter in &odds.pity {
        if let Some(share) = counter.empty_share.filter(|share| *share > 1e-12) {
            page.warning(format!(
                "{} of the hits of {} drop nothing.",
                percent(share),
                counter.name
            ));
        }
    }
}

/// The mean, p50, p90, p99 and worst case. A dash means "never", and `?` means "not known".
pub fn wait_cells(wait: &Wait) -> [String; 5] {
    let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| {
        if wait.exact {
            tries(wait.quantile(share))
        } else {
            wait.quantile_figure(share).number()
        }
    });
    let worst = if wait.exact || wait.worst.is_some() {
        tries(wait.worst)
    } else {
        "?".to_owned()
    };
    [wait.mean_figure().number(), p50, p90, p99, worst]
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
    pub rows: Vec<FirstDrop>,
    pub left_out: usize,
    unit: Unit,
}

pub struct FirstDrop {
    item: ItemId,
    /// What to call the item.
    name: String,
    /// Set if the item has several rarities, and the wait is for one of them.
    rarity: Option<Rarity>,
    pub wait: Wait,
}

impl FirstDrop {
    pub fn label(&self) -> String {
        match self.rarity {
            Some(rarity) => format!("{} ({rarity})", self.name),
            None => self.name.clone(),
        }
    }
}

impl FirstDrops {
    /// Computes the waits of the `max_items` rarest items.
    pub fn new(odds: &Odds, max_items: usize) -> Self {
        let later = analysis::later_items(odds).into_iter();
        let mut candidates: Vec<_> = later.map(|item| (item, None, 0.0)).collect();
        for item in &odds.items {
            if item.by_rarity.len() != 1 {
                candidates.push((item.item, None, item.chance));
            }
            for row in item.by_rarity.iter().filter(|row| row.rarity.is_some()) {
                candidates.push((row.item, row.rarity, row.chance));
            }
        }
        candidates.retain(|(_, _, chance)| *chance < 1.0);
        candidates.sort_by(|(_, _, a), (_, _, b)| a.total_cmp(b));
        let left_out = candidates.len().saturating_sub(max_items);
        candidates.truncate(max_items);
        let mut rows = Parallel.map(&candidates, "items", |&(item, rarity, _)| FirstDrop {
            item,
            name: item.to_string(),
            rarity,
            wait: match rarity {
                Some(rarity) => odds.wait_at_rarity(item, rarity),
                None => odds.wait(item),
            },
        });
        rows.sort_by(|a, b| b.wait.mean.total_cmp(&a.wait.mean));
        Self {
            rows,
            left_out,
            unit: odds.table().unit(),
        }
    }

    /// Calls the items by these names, and not by their ids.
    pub fn with_names(mut self, name: impl Fn(ItemId) -> String) -> Self {
        for row in &mut self.rows {
            row.name = name(row.item);
        }
        self
    }

    pub fn add_grid_to(&self, page: &mut Page) {
        let rows = self
            .rows
            .iter()
            .map(|row| (row.label(), wait_cells(&row.wait)));
        let heading = format!("{} to a first drop", capitalized(&self.unit.plural()));
        page.section(heading, wait_grid("item", rows));
    }

    pub fn add_to(&self, page: &mut Page) {
        self.add_grid_to(page);
        if self.left_out > 0 {
            let items = counted(self.left_out, "more common item");
            page.aside(format!("{items} left out. Ask for one with --item."));
        }
    }

    pub fn json(&self) -> Value {
        let rows = self.rows.iter().map(|row| {
            let mut entry = json!(row.wait);
            entry["item"] = json!(row.item);
            entry["rarity"] = json!(row.rarity);
            entry
        });
        rows.collect()
    }
}

pub fn add_goals(page: &mut Page, goals: &[GoalResult]) {
    add_verdicts(page, goals.iter().map(|goal| (goal.status, goal)));
}

/// The goals of a table or a plan, each as a sentence.
pub fn add_verdicts(page: &mut Page, goals: impl Iterator<Item = (GoalStatus, impl Display)>) {
    for (index, (status, goal)) in goals.enumerate() {
        if index == 0 {
            page.heading("Goals");
        }
        match status {
            GoalStatus::Met => page.good(format!("met: {goal}")),
            GoalStatus::Missed => page.bad(format!("MISSED: {goal}")),
            GoalStatus::Undecided => page.warning(format!("undecided: {goal}")),
        }
    }
}

fn item_json(row: &ItemOdds) -> Value {
    json!({
        "item": row.item,
        "chance": row.chance,
        "low": row.chance_interval.low,
        "high": row.chance_interval.high,
        "mean": row.mean,
        "mean_interval": row.mean_interval,
        "exact": row.exact,
        "rarity": row.rarity.filter(|_| row.by_rarity.is_empty()),
        "by_rarity": row.by_rarity.iter().map(item_json).collect::<Value>(),
        "stacks": row.stacks,
        "next_kill": row.next_kill,
        "min": row.amount.start(),
        "max": row.amount.end(),
        "total_min": row.total.start(),
        "total_max": row.total.end(),
    })
}

pub fn json(odds: &Odds, encounter: &Encounter, goals: &[GoalResult]) -> Value {
    let items = odds
        .items
        .iter()
        .filter_map(|item| item_rows(item).next())
        .map(|row| {
            let mut entry = item_json(row);
            entry["condition"] = json!(odds.condition(row.item));
            entry
        });
    let rarities = odds.rarities.iter().map(|row| {
        json!({
            "rarity": row.rarity,
            "chance": row.chance,
            "low": row.chance_interval.low,
            "high": row.chance_interval.high,
            "stacks": row.stacks,
            "mean": row.mean,
            "next_kill": row.next_kill,
            "exact": row.exact,
        })
    });
    let pity = odds.pity.iter().map(|counter| {
        let mut row = json!(counter.remaining);
        row["misses"] = counter.misses.into();
        row["name"] = json!(counter.name);
        row["rate"] = counter.rate.into();
        row["rate_interval"] = json!(counter.rate_interval);
        row["empty_share"] = json!(counter.empty_share);
        row["exact"] = counter.exact.into();
        row["featured"] = json!(counter.remaining_featured);
        row
    });
    let nothing = odds.chance_of_nothing();
    json!({
        "items": items.collect::<Value>(),
        "rarities": rarities.collect::<Value>(),
        "pity": pity.collect::<Value>(),
        "kill": odds.table().unit().to_string(),
        "value": odds.mean_value,
        "nothing": {
            "chance": nothing.value,
            "low": nothing.interval.low,
            "high": nothing.interval.high,
            "exact": nothing.exact,
        },
        "unavailable": odds.unavailable,
        "later": analysis::later_items(odds),
        "cut_short": odds.cut_short.map(|limit| limit.to_string()),
        "assumes": Assumption::list(odds, encounter),
        "goals": goals,
    })
}
