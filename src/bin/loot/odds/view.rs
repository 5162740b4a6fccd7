//! A table's odds, for people and for scripts.

use bevy_loot::{
    Encounter, Odds, Table,
    odds::{GoalResult, ItemOdds, PityOdds, Wait},
};
use serde_json::{Value, json};

use crate::{
    args::facts_in_words,
    figures::{marked, number, one_in, percent, range, tries},
    page::{Grid, Page, figure, words},
    project::Project,
};

pub fn title(project: &Project, table: &Table) -> String {
    let path = project.shown(table.path());
    if path.ends_with(table.name()) {
        path
    } else {
        format!("{} ({path})", table.name())
    }
}

pub fn or_blank(text: Option<impl ToString>) -> String {
    text.map(|text| text.to_string()).unwrap_or_default()
}

/// What the figures for a kill take for granted.
pub fn assumptions(odds: &Odds, encounter: &Encounter) -> Option<String> {
    let (carried, facts) = (odds.table().carried(), &encounter.world);
    let is_first_kill =
        carried.kills && facts.get("kills").is_none() && facts.get("first_kill").is_none();
    let given = facts_in_words(facts);
    let assumed = [
        (!facts.is_empty(), given.as_str()),
        (!odds.pity.is_empty(), "pity, in the long run"),
        (carried.pity && encounter.pity(0).is_none(), "no pity"),
        (
            is_first_kill,
            "a first kill (--set kills=1 for a later one)",
        ),
        (carried.stock, "full stock"),
        (carried.owned, "nothing owned"),
    ];
    let assumed: Vec<_> = assumed
        .into_iter()
        .filter_map(|(holds, words)| holds.then_some(words))
        .collect();
    (!assumed.is_empty()).then(|| format!("Assumes {}.", assumed.join("; ")))
}

pub fn add_odds(page: &mut Page, odds: &Odds, encounter: &Encounter) {
    assumptions(odds, encounter).inspect(|assumed| page.aside(assumed));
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
        let sign = if odds.mean_value < 0.0 { "-" } else { "" };
        page.text(format!(
            "A kill is worth {sign}{} on average.",
            number(odds.mean_value.abs())
        ));
    }
    let unavailable = odds
        .unavailable
        .iter()
        .map(|item| [item.to_string(), or_blank(odds.conditions(*item))]);
    page.section(
        "Cannot drop with these facts",
        Grid::new([words("item"), words("when")], unavailable),
    );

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

    let columns = [
        words("counter"),
        figure("rate"),
        figure("mean"),
        figure("p50"),
        figure("p90"),
        figure("p99"),
        figure("worst"),
    ];
    page.section(
        "Pity, in draws from a fresh counter",
        Grid::new(columns, odds.pity.iter().flat_map(pity_rows)),
    );
    if !odds.is_exact() {
        page.aside("~ marks a simulated figure: the table has too many states to work out.");
    }
}

fn pity_rows(counter: &PityOdds) -> impl Iterator<Item = [String; 7]> {
    let row = |name: String, rate: String, wait: &Wait| {
        let [p50, p90, p99, worst] = [wait.p50, wait.p90, wait.p99, wait.worst].map(tries);
        [
            name,
            rate,
            marked(number(wait.mean), wait.exact),
            p50,
            p90,
            p99,
            worst,
        ]
    };
    let any = row(
        counter.name.to_string(),
        marked(percent(counter.rate), counter.exact),
        &counter.fresh,
    );
    let featured = counter
        .fresh_featured
        .as_ref()
        .map(|wait| row(format!("{}, featured", counter.name), String::new(), wait));
    std::iter::once(any).chain(featured)
}

pub fn add_goals(page: &mut Page, goals: &[GoalResult]) {
    if !goals.is_empty() {
        page.heading("Goals");
    }
    for goal in goals {
        page.verdict(
            goal.is_met,
            format!("{}: {goal}", if goal.is_met { "met" } else { "MISSED" }),
        );
    }
}

pub fn wait_json(wait: &Wait) -> Value {
    json!({"mean": wait.mean, "p50": wait.p50, "p90": wait.p90, "p99": wait.p99, "worst": wait.worst, "exact": wait.exact})
}

pub fn goals_json(goals: &[GoalResult]) -> Value {
    goals
        .iter()
        .map(
            |goal| json!({"goal": goal.to_string(), "met": goal.is_met, "measured": goal.measured}),
        )
        .collect()
}

pub fn json(odds: &Odds, goals: &[GoalResult]) -> Value {
    let items = odds.items.iter().map(|row| {
        json!({
            "item": row.item, "chance": row.chance, "mean": row.mean, "exact": row.exact, "rarity": row.rarity,
            "stacks": row.stacks, "min": row.amount.start(), "max": row.amount.end(),
        })
    });
    let rarities = odds
        .rarities
        .iter()
        .map(|row| json!({"rarity": row.rarity, "chance": row.chance, "stacks": row.stacks, "exact": row.exact}));
    let pity = odds.pity.iter().map(|counter| {
        let mut row = wait_json(&counter.fresh);
        row["name"] = json!(counter.name);
        row["rate"] = counter.rate.into();
        row["exact"] = counter.exact.into();
        row["featured"] = counter.fresh_featured.as_ref().map(wait_json).into();
        row
    });
    json!({
        "items": items.collect::<Value>(),
        "rarities": rarities.collect::<Value>(),
        "pity": pity.collect::<Value>(),
        "unavailable": odds.unavailable,
        "goals": goals_json(goals),
    })
}
