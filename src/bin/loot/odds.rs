//! `loot odds`.

mod collecting;
pub mod first_drops;
pub mod view;
mod watch;

use std::path::PathBuf;

use bevy_loot::{Encounter, Odds, Table};

use self::{
    collecting::{Collection, Haul},
    first_drops::FirstDrops,
};
use crate::{
    args::{self, Loading, Setting},
    failure::{Failure, Outcome, Status},
    output,
    page::Page,
    project::{Project, warn_of_custom_rules},
};

/// A wait under pity takes far longer to work out than a chance does.
const MAX_WAITS: usize = 100;

/// What are the exact odds?
///
/// Gives each item's chance in a kill and the kills until it first drops, the draws that each pity counter takes, and the goals.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot odds assets/loot/elite_camp.loot.json
  loot odds boss.loot.ron#bag --set expert=true
  loot odds boss.loot.ron --kills 50
  loot odds shop.loot.ron --collect --rarity rare
  loot odds boss.loot.ron --watch")]
pub struct ShowOdds {
    /// A table file, or file#name
    table: PathBuf,
    /// Also shows what this many kills give a new player, and how many items they will still lack
    #[arg(long, value_name = "N", value_parser = args::kills())]
    kills: Option<u64>,
    /// Also shows how long it takes to get every item
    #[arg(long)]
    collect: bool,
    /// Shows and collects only this item; repeat it for more
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// Shows and collects only the items of this rarity; repeat it for more
    #[arg(long, value_name = "NAME")]
    rarity: Vec<String>,
    /// Keeps running, and prints what each save changes
    #[arg(long, conflicts_with = "json")]
    watch: bool,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl ShowOdds {
    pub fn run(self) -> Outcome {
        if self.watch {
            return watch::run(&self);
        }
        let (project, table) = Project::open_table(&self.table, &self.loading)?;
        let (odds, encounter) = self.odds(&project, &table)?;
        self.show(&project, &odds, &encounter)
            .map(|()| Status::Fine)
    }

    fn odds(&self, project: &Project, table: &Table) -> Result<(Odds, Encounter), Failure> {
        let encounter = self.setting.encounter(project, table)?;
        let mut odds = table.odds(&encounter);
        warn_of_custom_rules(odds.skipped_rules.iter().copied());
        let wanted = self
            .item
            .iter()
            .map(|item| args::item_of(table, item))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(unknown) = self
            .rarity
            .iter()
            .find(|rarity| odds.rarity(*rarity).is_none())
        {
            return Err(Failure::unknown(
                "rarity",
                unknown,
                odds.rarities.iter().map(|odds| odds.rarity),
            ));
        }
        if !wanted.is_empty() || !self.rarity.is_empty() {
            let is_wanted =
                |rarity: bevy_loot::Rarity| self.rarity.iter().any(|wanted| rarity == **wanted);
            odds.items
                .retain(|odds| wanted.contains(&odds.item) || odds.rarity.is_some_and(is_wanted));
            odds.rarities.retain(|odds| is_wanted(odds.rarity));
            odds.unavailable.retain(|item| wanted.contains(item));
        }
        Ok((odds, encounter))
    }

    fn show(&self, project: &Project, odds: &Odds, encounter: &Encounter) -> Result<(), Failure> {
        let table = odds.table();
        let goals = self.setting.goals(table);
        let haul = self.kills.map(|kills| Haul::new(odds, encounter, kills));
        let collection = (self.collect || haul.is_some())
            .then(|| Collection::new(odds, encounter))
            .flatten();
        let waits = FirstDrops::new(odds, MAX_WAITS);
        if self.json {
            let mut document = view::json(odds, &goals);
            document["table"] = project.shown(table.path()).into();
            document["waits"] = waits.json();
            document["after"] = serde_json::json!(haul);
            document["collect"] = serde_json::json!(collection);
            return output::json(&document);
        }
        let mut page = Page::default();
        page.title(view::title(project, table));
        view::add_odds(&mut page, odds, encounter);
        waits.add_to(&mut page);
        view::add_goals(&mut page, &goals);
        haul.inspect(|haul| haul.add_to(&mut page));
        collection.inspect(|collection| collection.add_to(&mut page));
        page.print()
    }
}
