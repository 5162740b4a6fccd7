//! The figures that follow every edit. Each is a request of its own, so a slow one holds up no other.

use std::collections::BTreeMap;

use bevy_loot_core::{
    ItemId, Rarity,
    analysis::{self, Assumption},
    internal::text::{counted, range},
    odds::{Change, ChangeKind, Figure, GoalStatus, ItemOdds},
};
use schemars::JsonSchema;
use serde::Serialize;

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

#[derive(Serialize, JsonSchema)]
pub struct RuleFigures {
    /// `None` if its turn never comes.
    share: Option<String>,
    /// The share, from 0 to 1.
    bar: f64,
    chance: String,
    one_in: String,
    /// Whether it stops dropping later, so that the chance is the next kill's.
    next_kill: bool,
}

/// Each rule's share and chance, by its place in the file.
pub fn shares(job: &Job, request: SubjectRequest) -> ApiResult<BTreeMap<String, RuleFigures>> {
    let subject = request.find(job)?;
    let mut shares = BTreeMap::new();
    for rule in analysis::rule_odds(&subject.table, &subject.encounter) {
        if rule.file == subject.table.path().file {
            let figures = RuleFigures {
                share: rule.share.map(|share| share.percent()),
                bar: rule.share.map_or(0.0, |share| share.value),
                chance: rule.chance.percent(),
                one_in: rule.chance.one_in(),
                next_kill: rule.next_kill,
            };
            shares.insert(rule.place, figures);
        }
    }
    Ok(shares)
}

#[derive(Serialize, JsonSchema)]
pub struct OddsView {
    items: Vec<ItemFigures>,
    details: Page,
}

#[derive(Serialize, JsonSchema)]
struct ItemFigures {
    item: ItemId,
    name: String,
    rarity: Option<Rarity>,
    /// Whether it is one of several rarities of the item above it.
    is_part: bool,
    chance: String,
    /// The chance in the saved file, if it differs.
    saved_chance: Option<String>,
    one_in: String,
    stack: Option<String>,
    mean: String,
    saved_mean: Option<String>,
    when: Option<String>,
    next_kill: bool,
}

/// Each item's odds, beside those of the saved table, and then the rarities and the counters.
pub fn odds(job: &Job, request: SubjectRequest) -> ApiResult<OddsView> {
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
            let mut entry = item_figures(row, is_total, &changes);
            let listed = subject
                .library
                .item(row.item)
                .filter(|_| row.info.is_none());
            if let Some(name) = listed.and_then(|info| info.name.as_deref()) {
                name.clone_into(&mut entry.name);
            }
            entry.when = odds
                .conditions(row.item)
                .filter(|_| is_total)
                .map(Into::into);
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
    Ok(OddsView { items, details })
}

fn item_figures(row: &ItemOdds, is_total: bool, changes: &[Change]) -> ItemFigures {
    let chance = match row.rarity {
        Some(rarity) if !is_total => ChangeKind::ChanceAtRarity(row.item, rarity),
        _ => ChangeKind::Chance(row.item),
    };
    let saved = |kind, now: Figure, text: fn(Figure) -> String| {
        let [before, _] = changes.iter().find(|change| change.kind == kind)?.figures();
        Some(text(before)).filter(|before| *before != text(now))
    };
    let saved_mean = saved(
        ChangeKind::Amount(row.item),
        row.mean_figure(),
        Figure::number,
    );
    ItemFigures {
        item: row.item,
        name: row.name().to_owned(),
        rarity: row.rarity.filter(|_| row.by_rarity.is_empty()),
        is_part: !is_total,
        chance: row.chance_figure().percent(),
        saved_chance: saved(chance, row.chance_figure(), Figure::percent),
        one_in: row.chance_figure().one_in(),
        stack: (row.chance > 0.0).then(|| marked(range(&row.amount), row.exact)),
        mean: row.mean_figure().number(),
        saved_mean: saved_mean.filter(|_| is_total),
        when: None,
        next_kill: row.next_kill,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct GoalView {
    goal: String,
    status: GoalStatus,
}

pub fn goals(job: &Job, request: SubjectRequest) -> ApiResult<Vec<GoalView>> {
    let subject = request.find(job)?;
    let goals = subject.table.goals_as(subject.encounter.occasion);
    let views = goals.iter().map(|goal| GoalView {
        goal: goal.to_string(),
        status: goal.status,
    });
    Ok(views.collect())
}

/// The pity curves, and the chance by kill.
pub fn plots(job: &Job, request: SubjectRequest) -> ApiResult<Page> {
    /// With pity, a wait takes far longer to compute than a chance.
    const MAX_WAITS: usize = 12;
    let subject = request.find(job)?;
    let odds = subject.table.odds(&subject.encounter);
    let mut page = Page::default();
    for counter in &odds.pity {
        page.plot(pity_curve(counter).svg_with_values());
    }
    let first_drops = FirstDrops::new(&odds, MAX_WAITS).with_names(|id| subject.item_name(id));
    match chance_by_kill(&first_drops, &subject.table.unit()) {
        Some(chart) => page.plot(chart.svg_with_values()),
        None => page.aside("No drop here is left to chance, so there is no wait to plot."),
    }
    first_drops.add_grid_to(&mut page);
    if first_drops.left_out > 0 {
        let items = counted(first_drops.left_out, "more common item");
        page.aside(format!("{items} left out. \"How long\" has every item."));
    }
    view::add_estimate_note(&mut page, &odds, &first_drops);
    Ok(page)
}
