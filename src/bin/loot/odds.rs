//! `loot odds`.

mod collecting;
mod watch;

use std::path::PathBuf;

use bevy_loot::{Encounter, Odds, Rarity, Table, analysis};
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{self, ScenarioFlags},
    output,
    page::Page,
    progress::Parallel,
    project::{LoadFlags, Project},
    view::{self, FirstDrops},
};

/// With pity, a wait takes far longer to compute than a chance.
const MAX_WAITS: usize = 100;

/// What are the exact odds?
///
/// Gives each item's chance in a kill and the kills until it first drops, the draws that each
/// pity counter takes, and the goals.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot odds assets/loot/elite_camp.loot.json
  loot odds boss.loot.ron#bag --set expert=true
  loot odds boss.loot.ron --kills 50
  loot odds shop.loot.ron --collect --rarity rare
  loot odds boss.loot.ron --watch")]
pub struct OddsCommand {
    /// A table file, or file#name
    table: PathBuf,
    /// Also shows what this many kills give a new player, and how many items they will still lack
    #[arg(long, value_name = "N", value_parser = flags::kills())]
    kills: Option<u64>,
    /// Also shows how long it takes to get every item
    #[arg(long)]
    collect: bool,
    /// Shows and collects only this item; can be repeated
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// Shows and collects only the items of this rarity; can be repeated
    #[arg(long, value_name = "NAME")]
    rarity: Vec<String>,
    /// Keeps running, and prints what each save changes
    #[arg(long, conflicts_with = "json")]
    watch: bool,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl OddsCommand {
    pub fn run(self) -> CommandResult {
        if self.watch {
            let mut last_odds = None;
            return watch::run(&self.table, &self.load, |project, table| {
                let (odds, encounter) = self.odds(project, table)?;
                match &last_odds {
                    None => self.print(project, &odds, &encounter)?,
                    Some(before) => self.print_changes(&odds, before, &encounter)?,
                }
                last_odds = Some(odds);
                Ok(())
            });
        }
        let (project, table) = Project::open_table(&self.table, &self.load)?;
        let (odds, encounter) = self.odds(&project, &table)?;
        self.print(&project, &odds, &encounter)?;
        Ok(ExitStatus::Success)
    }

    /// The odds, reduced to the items that --item and --rarity select.
    fn odds(&self, project: &Project, table: &Table) -> Result<(Odds, Encounter), Failure> {
        let encounter = self.scenario.encounter(project, table)?;
        let items = flags::find_items(table, &self.item)?;
        let mut odds = table.odds(&encounter);
        output::warn_of_custom_rules(odds.skipped_rules.iter().copied());
        for rarity in &self.rarity {
            if odds.rarity(rarity).is_none() {
                let known = odds.rarities.iter().map(|odds| odds.rarity);
                return Err(Failure::unknown("rarity", rarity, known));
            }
        }
        if !items.is_empty() || !self.rarity.is_empty() {
            let is_selected = |rarity: Rarity| self.rarity.iter().any(|name| rarity == **name);
            odds.items.retain_mut(|row| {
                if items.contains(&row.item) {
                    true
                } else if row.by_rarity.is_empty() {
                    row.rarity.is_some_and(is_selected)
                } else {
                    row.by_rarity
                        .retain(|row| row.rarity.is_some_and(is_selected));
                    !row.by_rarity.is_empty()
                }
            });
            odds.rarities.retain(|odds| is_selected(odds.rarity));
            odds.unavailable.retain(|item| items.contains(item));
        }
        Ok((odds, encounter))
    }

    fn print(&self, project: &Project, odds: &Odds, encounter: &Encounter) -> Result<(), Failure> {
        let table = odds.table();
        let goals = self.scenario.goals(table, encounter);
        let waits = FirstDrops::new(odds, MAX_WAITS);
        let totals = self
            .kills
            .map(|kills| analysis::totals(odds, encounter, kills, &Parallel));
        let collection = if self.collect || totals.is_some() {
            analysis::collection(odds, encounter, &Parallel)
        } else {
            None
        };
        if self.json {
            let mut document = view::json(odds, encounter, &goals);
            document["table"] = project.display_path(table.path()).into();
            document["waits"] = waits.json();
            document["after"] = json!(totals);
            document["collect"] = json!(collection);
            return output::json(&document);
        }
        let mut page = Page::default();
        page.title(view::title(project, table));
        view::add_odds(&mut page, odds, encounter);
        waits.add_to(&mut page);
        view::add_estimate_note(&mut page, odds, &waits);
        view::add_goals(&mut page, &goals);
        if let Some(totals) = &totals {
            collecting::add_totals(&mut page, totals);
        }
        if let Some(collection) = &collection {
            collecting::add_collection(&mut page, collection);
            if !self.rarity.is_empty() && odds.items.iter().any(|row| !row.by_rarity.is_empty()) {
                page.aside("In totals and collections, an item with several rarities counts at any of them.");
            }
        }
        page.print()
    }

    fn print_changes(
        &self,
        odds: &Odds,
        before: &Odds,
        encounter: &Encounter,
    ) -> Result<(), Failure> {
        let changes = odds.changes_from(before);
        let mut page = Page::default();
        if changes.is_empty() {
            page.title("Saved: no odds moved.");
        } else {
            page.title("Saved:");
        }
        for change in changes {
            page.text(format!("  {change}"));
        }
        view::add_goals(&mut page, &self.scenario.goals(odds.table(), encounter));
        page.print()
    }
}
