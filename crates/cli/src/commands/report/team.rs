//! Renders one table for the team's page.

use bevy_loot_core::{Encounter, Odds, Table, analysis, odds::GoalResult};

use super::document::ReportSection;
use crate::render::{
    charts::{chance_by_kill, pity_curve},
    page::Page,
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

fn add_waits(page: &mut Page, odds: &Odds) {
    let first_drops = FirstDrops::new(odds, usize::MAX);
    first_drops.add_to(page);
    view::add_estimate_note(page, odds, &first_drops);
    if let Some(chart) = chance_by_kill(&first_drops, &odds.table().unit()) {
        page.plot(chart.svg());
    }
}
