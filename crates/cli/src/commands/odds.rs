//! `loot odds`.

mod collecting;
mod watch;

use std::path::PathBuf;

use bevy_loot_core::{
    Encounter, Odds, Rarity, Table,
    analysis::{self, Assumption, StackFilter, StackNames},
    internal::{collectibles, collection_of, totals_of},
};
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{self, ScenarioFlags, props::PropFlags, start::StartFlags},
    project::{LoadFlags, Project, write::Destination},
    render::{
        item_sweep::SweepView,
        output,
        page::{Grid, Page, figure, words},
        progress::Parallel,
        view::{self, FirstDrops},
    },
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
  loot odds gear.loot.ron --item sword --rarity epic --has prefixes=keen,flaming
  loot odds mmo_monster.loot.ron --over level=1..60 --plot levels.svg
  loot odds boss.loot.ron --watch")]
pub struct OddsCommand {
    /// A table file, or file#name
    table: PathBuf,
    /// Also shows what this many kills give a new player, and how many items they will still lack
    #[arg(long, value_name = "N", value_parser = flags::kills(), conflicts_with_all = ["has", "lacks"])]
    kills: Option<u64>,
    /// Also shows how long it takes to get every item
    #[arg(long, conflicts_with_all = ["has", "lacks"])]
    collect: bool,
    /// Shows and collects only this item; can be repeated
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// Shows and collects only the items of this rarity; can be repeated
    #[arg(long, value_name = "NAME")]
    rarity: Vec<String>,
    #[command(flatten)]
    props: PropFlags,
    /// Gives the odds at each value of a fact: level=1..60, level=10..60:10 or luck=0,0.5,2
    #[arg(long, value_name = "FACT=VALUES", value_parser = flags::name_and_value, conflicts_with_all = ["kills", "collect", "watch"])]
    over: Option<(String, String)>,
    /// With --over, writes the odds as CSV
    #[arg(long, value_name = "FILE", requires = "over", display_order = 60)]
    csv: Option<PathBuf>,
    /// With --over, writes an SVG plot of the odds that change
    #[arg(long, value_name = "FILE", requires = "over", display_order = 60)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    start: StartFlags,
    /// Keeps running, and prints what each save changes
    #[arg(long, conflicts_with_all = ["json", "has", "lacks"])]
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
                let selected = self.selected(&odds)?;
                match &last_odds {
                    None => self.print(project, &odds, &encounter)?,
                    Some(before) => self.print_changes(&selected, before, &encounter)?,
                }
                last_odds = Some(selected);
                Ok(())
            });
        }
        let (project, table) = Project::open_table(&self.table, &self.load)?;
        if let Some((fact, values)) = &self.over {
            self.print_sweep(&project, &table, fact, values)?;
        } else {
            let (odds, encounter) = self.odds(&project, &table)?;
            self.print(&project, &odds, &encounter)?;
        }
        Ok(ExitStatus::Success)
    }

    fn encounter(&self, project: &Project, table: &Table) -> Result<Encounter, Failure> {
        let scenario = self.scenario.scenario([table])?;
        let scenario = self
            .start
            .apply(scenario, &[table], self.scenario.no_pity)?;
        Ok(scenario.encounter(table, project.library().occasion(table.path())))
    }

    /// The stacks that pass all of --item, --rarity, --has and --lacks.
    fn filter(&self, table: &Table) -> Result<StackFilter, Failure> {
        let names = StackNames::new([table]);
        let mut filter = StackFilter::default();
        for item in flags::find_items(table, &self.item)? {
            filter = filter.with_item(item);
        }
        let known = names.rarities(&StackFilter::default());
        for rarity in &self.rarity {
            filter = filter.with_rarity(flags::find("rarity", rarity, &known)?);
        }
        self.props
            .apply(std::slice::from_mut(&mut filter), &names)?;
        Ok(filter)
    }

    fn page(&self, project: &Project, table: &Table) -> Page {
        let mut page = Page::default();
        page.title(project.title(table));
        self.start.add_to(&mut page, [table]);
        page
    }

    fn print_sweep(
        &self,
        project: &Project,
        table: &Table,
        fact: &str,
        values: &str,
    ) -> Result<(), Failure> {
        let encounter = self.encounter(project, table)?;
        let (fact, values) = flags::over::parse([table], &encounter, fact, values)?;
        let filter = self.filter(table)?;
        let [csv, plot] = Destination::of([&self.csv, &self.plot], &project.inputs())?;
        output::warn_of_custom_rules(table.missing_rules());

        let sweep = analysis::sweep(table, &encounter, fact, &values, &filter, &Parallel);
        let shown = SweepView::new(&sweep, &filter, table);
        if let Some(file) = csv {
            file.write(&shown.csv())?;
        }
        if let Some(file) = plot {
            file.write(shown.chart(table.name()).svg().as_str())?;
        }
        if self.json {
            let mut document = json!(sweep);
            document["table"] = project.display_path(table.path()).into();
            return output::json(&document);
        }
        let mut page = self.page(project, table);
        view::add_assumptions(&mut page, &sweep.assumes);
        shown.add_to(&mut page);
        page.print()
    }

    /// Prints only the figures of the stacks that `filter` selects.
    fn print_match(
        &self,
        project: &Project,
        odds: &Odds,
        encounter: &Encounter,
        filter: &StackFilter,
    ) -> Result<(), Failure> {
        let table = odds.table();
        let found = analysis::matching(table, encounter, filter);
        let mut assumes = Assumption::list(odds, encounter);
        assumes.extend(Assumption::of_props(table, encounter));
        let mut page = self.page(project, table);
        view::add_assumptions(&mut page, &assumes);
        let mean = format!("mean {}", table.unit().each());
        let columns = [
            words("stack"),
            figure("chance"),
            figure("odds"),
            figure(mean),
        ];
        let row = [
            filter.to_string(),
            found.chance.percent(),
            found.chance.one_in(),
            found.mean.number(),
        ];
        page.grid(Grid::new(columns, [row]));
        if found.next_kill {
            page.aside(format!(
                "Such stacks stop dropping, so this is for the next {}.",
                table.unit()
            ));
        }
        if !found.chance.exact {
            page.aside(view::ESTIMATE_NOTE);
        }
        page.print()
    }

    fn odds(&self, project: &Project, table: &Table) -> Result<(Odds, Encounter), Failure> {
        let encounter = self.encounter(project, table)?;
        let odds = table.odds(&encounter);
        output::warn_of_custom_rules(odds.skipped_rules.iter().copied());
        Ok((odds, encounter))
    }

    fn rarities(&self) -> Vec<Rarity> {
        self.rarity.iter().map(Rarity::from).collect()
    }

    /// The odds, reduced to the items that --item and --rarity select.
    fn selected(&self, odds: &Odds) -> Result<Odds, Failure> {
        let mut odds = odds.clone();
        let items = flags::find_items(odds.table(), &self.item)?;
        let rarities = self.rarities();
        if !items.is_empty() || !rarities.is_empty() {
            let is_selected = |rarity: Rarity| rarities.contains(&rarity);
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
            let table = odds.table().clone();
            let names = StackNames::new([&table]);
            odds.unavailable.retain(|item| {
                let own = names.rarities(&StackFilter::item(*item));
                items.contains(item) || own.into_iter().any(is_selected)
            });
        }
        Ok(odds)
    }

    fn print(&self, project: &Project, all: &Odds, encounter: &Encounter) -> Result<(), Failure> {
        let table = all.table();
        let filter = self.filter(table)?;
        let odds = &self.selected(all)?;
        if !self.props.is_empty() && !self.json {
            return self.print_match(project, odds, encounter, &filter);
        }
        let goals = self.scenario.goals(table, encounter);
        let waits = FirstDrops::new(odds, MAX_WAITS);
        let (mut totals, mut collection) = (None, None);
        if self.collect || self.kills.is_some() {
            let items = flags::find_items(table, &self.item)?;
            let wanted = collectibles(all, &items, &self.rarities());
            totals = self
                .kills
                .map(|kills| totals_of(all, encounter, &wanted, kills, &Parallel));
            collection = collection_of(all, &wanted, &Parallel);
        }
        if self.json {
            let mut document = view::json(odds, encounter, &goals);
            document["table"] = project.display_path(table.path()).into();
            document["waits"] = waits.json();
            let is_match =
                !self.props.is_empty() || !(self.item.is_empty() || self.rarity.is_empty());
            document["match"] =
                json!(is_match.then(|| analysis::matching(table, encounter, &filter)));
            document["after"] = json!(totals);
            document["collect"] = json!(collection);
            return output::json(&document);
        }
        let mut page = self.page(project, table);
        view::add_odds(&mut page, odds, encounter);
        waits.add_to(&mut page);
        view::add_estimate_note(&mut page, odds, &waits);
        view::add_goals(&mut page, &goals);
        if let Some(totals) = &totals {
            collecting::add_totals(&mut page, totals, &table.unit());
        }
        if let Some(collection) = &collection {
            collecting::add_collection(&mut page, collection, &table.unit());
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
