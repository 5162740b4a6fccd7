//! The figures that follow every edit. Each is a request of its own, so a slow one holds up no other.

use bevy_loot_core::{
    analysis::{self, Assumption},
    internal::text::{counted, range},
    odds::{Change, ChangeKind, Figure, ItemOdds},
};
use serde_json::{Map, Value, json};

use super::{
    api_error::ApiResult,
    job::Job,
    subject::{SubjectRequest, add_assumptions},
};
use crate::render::{
    charts::{chance_by_kill, pity_curve},
    figures::marked,
    page::Page,
    view::{self, FirstDrops},
};

/// Each rule's share and chance, by its place in the file.
pub fn shares(job: &Job, request: SubjectRequest) -> ApiResult {
    let subject = request.find(job)?;
    let mut shares = Map::new();
    for rule in analysis::rule_odds(&subject.table, &subject.encounter) {
        if rule.file == subject.table.path().file {
            let figures = json!({
                "share": rule.share.map(|share| share.percent()),
                "bar": rule.share.map_or(0.0, |share| share.value),
                "chance": rule.chance.percent(),
                "one_in": rule.chance.one_in(),
                "next_kill": rule.next_kill,
            });
            shares.insert(rule.place, figures);
        }
    }
    Ok(shares.into())
}

/// Each item's odds, beside those of the saved table, and then the rarities and the counters.
pub fn odds(job: &Job, request: SubjectRequest) -> ApiResult {
    let subject = request.find(job)?;
    let table = &subject.table;
    let odds = table.odds(&subject.encounter);
    let changes = match subject.saved.table(table.path()) {
        Some(saved) if !saved.is_written_like(table) => {
            let encounter = request
                .scenario()
                .encounter(saved, subject.encounter.occasion);
            odds.changes_from(&saved.odds(&encounter))
        }
        _ => Vec::new(),
    };
    let mut items = Vec::new();
    for item in &odds.items {
        for row in view::item_rows(item) {
            let is_total = std::ptr::eq(row, item);
            let mut entry = item_json(row, is_total, &changes);
            let name = subject
                .library
                .item(row.item)
                .and_then(|info| info.name.as_deref());
            entry["name"] = json!(if row.info.is_some() {
                row.name()
            } else {
                name.unwrap_or(row.name())
            });
            entry["when"] = json!(odds.conditions(row.item).filter(|_| is_total));
            items.push(entry);
        }
    }

    let mut details = Page::default();
    view::add_cut_short(&mut details, &odds);
    for rule in &odds.skipped_rules {
        details.warning(format!(
            "Only the game can run the custom rule `{rule}`, so here it drops nothing."
        ));
    }
    view::add_value(&mut details, &odds);
    view::add_unavailable(&mut details, &odds);
    view::add_counters(&mut details, &odds);
    view::add_rarities(&mut details, &odds);
    add_assumptions(&mut details, &Assumption::list(&odds, &subject.encounter));
    if !odds.is_exact() {
        details.aside(view::ESTIMATE_NOTE);
    }
    Ok(json!({"items": items, "details": details}))
}

fn item_json(row: &ItemOdds, is_total: bool, changes: &[Change]) -> Value {
    let chance = match row.rarity {
        Some(rarity) if !is_total => ChangeKind::ChanceAtRarity(row.item, rarity),
        _ => ChangeKind::Chance(row.item),
    };
    let saved = |kind, now: Figure, text: fn(Figure) -> String| {
        let [before, _] = changes.iter().find(|change| change.kind == kind)?.figures();
        Some(text(before)).filter(|before| *before != text(now))
    };
    json!({
        "item": row.item,
        "rarity": row.rarity.filter(|_| row.by_rarity.is_empty()),
        "is_part": !is_total,
        "chance": row.chance_figure().percent(),
        "saved_chance": saved(chance, row.chance_figure(), Figure::percent),
        "one_in": row.chance_figure().one_in(),
        "stack": (row.chance > 0.0).then(|| marked(range(&row.amount), row.exact)),
        "mean": row.mean_figure().number(),
        "saved_mean": saved(ChangeKind::Amount(row.item), row.mean_figure(), Figure::number).filter(|_| is_total),
        "next_kill": row.next_kill,
    })
}

pub fn goals(job: &Job, request: SubjectRequest) -> ApiResult {
    let subject = request.find(job)?;
    Ok(json!(subject.table.goals_as(subject.encounter.occasion)))
}

/// The pity curves, and the chance by kill.
pub fn plots(job: &Job, request: SubjectRequest) -> ApiResult {
    /// With pity, a wait takes far longer to compute than a chance.
    const MAX_WAITS: usize = 12;
    let subject = request.find(job)?;
    let odds = subject.table.odds(&subject.encounter);
    let mut page = Page::default();
    for counter in &odds.pity {
        page.plot(pity_curve(counter).svg());
    }
    let first_drops = FirstDrops::new(&odds, MAX_WAITS);
    match chance_by_kill(&first_drops, &subject.table.unit()) {
        Some(chart) => page.plot(chart.svg()),
        None => page.aside("No drop here is left to chance, so there is no wait to plot."),
    }
    first_drops.add_grid_to(&mut page);
    if first_drops.left_out > 0 {
        let items = counted(first_drops.left_out, "more common item");
        page.aside(format!("{items} left out. \"How long\" has every item."));
    }
    view::add_estimate_note(&mut page, &odds, &first_drops);
    Ok(json!(page))
}
