//! Renders one table for the team's page.

use bevy_loot_core::{
    Encounter, ItemId, Odds, Table, analysis,
    internal::{HashSet, TableExt, text::counted},
    odds::GoalResult,
};

use super::document::ReportSection;
use crate::render::{
    charts::{chance_by_kill, pity_curve},
    page::Page,
    view::{self, FirstDrops},
};

/// It lists at most `most_shared` of the items that come from other tables.
pub fn section(
    table: &Table,
    path: &str,
    encounter: &Encounter,
    goals: &[GoalResult],
    most_shared: usize,
) -> ReportSection {
    let mut odds = table.odds(encounter);
    let left_out = shared_items_beyond(&odds, most_shared);
    odds.items.retain(|row| !left_out.contains(&row.item));
    odds.unavailable.retain(|item| !left_out.contains(item));
    let mut section = ReportSection::new(&analysis::table_title(table));
    let page = &mut section.page;
    page.aside(path);
    if !left_out.is_empty() {
        page.aside(format!(
            "This page has no room for {} from other tables. \"loot odds\" lists them all.",
            counted(left_out.len(), "more item")
        ));
    }
    view::add_odds(page, &odds, encounter);
    for counter in &odds.pity {
        page.plot(pity_curve(counter).svg());
    }
    add_waits(page, &odds);
    view::add_goals(page, goals);
    section
}

/// The items from other tables, without the `most` rarest.
fn shared_items_beyond(odds: &Odds, most: usize) -> HashSet<ItemId> {
    let own = odds.table().own_items();
    let mut rows: Vec<_> = odds.items.iter().collect();
    rows.sort_by(|a, b| a.chance.total_cmp(&b.chance));
    let items = rows
        .iter()
        .map(|row| row.item)
        .chain(odds.unavailable.iter().copied());
    items
        .filter(|item| !own.contains(item))
        .skip(most)
        .collect()
}

fn add_waits(page: &mut Page, odds: &Odds) {
    let first_drops = FirstDrops::new(odds, usize::MAX);
    first_drops.add_to(page);
    view::add_estimate_note(page, odds, &first_drops);
    if let Some(chart) = chance_by_kill(&first_drops, &odds.table().unit()) {
        page.plot(chart.svg());
    }
}
