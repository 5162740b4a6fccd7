//! Which tables are there, and which of them need attention?
//!
//! The report and the editor both show this. It has every figure with its text, so their script only
//! filters and sorts.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{disclosure::table_title, runner::Runner, scenario::Scenario, sources::ItemSource};
use crate::{
    Diagnostic, ItemId, Library, Odds, Rarity, Symbol, Table,
    diagnostic::{FilePath, Severity, TablePath},
    format::Document,
    odds::{Figure, GoalStatus, OddsOptions, asking::listing::Listing},
    state::Occasion,
    support::sort::ColdSort,
    table::{ItemInfo, node},
};

/// The result of [`overview`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Overview {
    /// A row for each table.
    pub tables: Vec<OverviewRow>,
    /// Every item that the tables name, affixes included, by id.
    pub items: Vec<OverviewItem>,
}

/// How much work a row of an [`Overview`] may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Enough for the exact figures of most tables. A table with much state gets rough estimates,
    /// and its row is not [final](OverviewRow::is_final).
    Quick,
    /// As much as [`Table::odds`] takes.
    Full,
}

/// One table of an [`Overview`], or a file that has none.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OverviewRow {
    /// The table.
    pub table: TablePath,
    /// The folder of its file. It is empty at the root.
    pub folder: String,
    /// Its name, for people.
    pub name: String,
    /// What one roll is called. `None` if there is no table to roll: the file has only
    /// definitions or patches, or has had errors since it was first loaded.
    pub unit: Option<String>,
    /// The mean value of a roll, unless no item has a value.
    pub value: Option<ShownFigure>,
    /// The item with the lowest chance. Of several, the first in the file.
    pub rarest: Option<RarestItem>,
    /// How many bounds of its goals are met.
    pub goals: GoalCounts,
    /// The number of errors in its file, and in the files that it needs.
    pub errors: usize,
    /// The number of warnings in its file.
    pub warnings: usize,
    /// The first error, or else missed goal, or else warning.
    pub problem: Option<Diagnostic>,
    /// Whether [`Effort::Full`] would give the same row.
    pub is_final: bool,
}

/// A figure and its text, in which `~` marks an estimate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ShownFigure {
    /// The figure.
    #[serde(flatten)]
    pub figure: Figure,
    /// Its text, such as `12.93%`.
    pub text: String,
}

/// An item, as a list shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OverviewItem {
    /// Its id.
    pub id: ItemId,
    /// Its name, if an `items` list gives it one.
    pub name: Option<String>,
    /// Its rarity.
    pub rarity: Option<Rarity>,
}

/// The rarest item of a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RarestItem {
    /// The item.
    #[serde(flatten)]
    pub item: OverviewItem,
    /// Its chance in a roll, as a percentage.
    pub chance: ShownFigure,
    /// The same as `1 in N`.
    pub odds: String,
}

/// The bounds of a table's goals, by their status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GoalCounts {
    /// Those that are met.
    pub met: usize,
    /// Those that are missed.
    pub missed: usize,
    /// Those that an estimate cannot decide, or that [`Effort::Quick`] did not measure.
    pub undecided: usize,
}

/// An [`ItemSource`] with the text of its figures, for a search by item.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OverviewSource {
    /// The table.
    pub table: TablePath,
    /// The bags to open, outermost first.
    pub via: Vec<ItemId>,
    /// The prop that lists the item, if it is an affix.
    pub prop: Option<Symbol>,
    /// The chance of at least one in a roll, as a percentage.
    pub chance: String,
    /// The same as `1 in N`.
    pub odds: String,
    /// The mean amount in a roll.
    pub mean: String,
    /// The conditions, in English.
    pub when: Option<String>,
}

/// Sums up each table of `files`.
///
/// To keep rows between edits, or to show the quick ones first, use [`Overview::paths`],
/// [`OverviewRow::new`] and [`Overview::new`].
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Library, analysis::{self, Effort, Scenario, Sequential}};
///
/// let mut library = Library::default();
/// library.insert_bytes("caves/bat.loot.ron", r#"(drops: [(item: "wing", chance: "25%")])"#);
/// library.link();
///
/// let files = library.files().collect();
/// let overview = analysis::overview(&library, &files, &Scenario::default(), Effort::Full, &Sequential);
/// assert_eq!(overview.tables[0].folder, "caves");
/// assert_eq!(overview.tables[0].rarest.as_ref().unwrap().odds, "1 in 4");
/// ```
pub fn overview(
    library: &Library,
    files: &BTreeSet<FilePath>,
    scenario: &Scenario,
    effort: Effort,
    runner: &impl Runner,
) -> Overview {
    let paths = Overview::paths(library, files);
    let rows = runner.map(&paths, "tables", |path| {
        OverviewRow::new(library, *path, scenario, effort)
    });
    Overview::new(library, rows)
}

impl Overview {
    /// Joins rows of `library`, and lists their items.
    pub fn new(library: &Library, tables: Vec<OverviewRow>) -> Self {
        let rolled = tables.iter().filter(|row| row.unit.is_some());
        let rolled = rolled.filter_map(|row| library.table(row.table));
        // All tables are walked together, so that a shared one is walked once.
        let mut tops: Vec<_> = rolled
            .flat_map(Table::lists)
            .flat_map(|rules| &rules.nodes)
            .collect();
        let props = node::descendants(tops.iter().copied()).into_iter();
        let props = props.flat_map(|node| &node.extras().props);
        let mut affix_tables: Vec<_> = props.filter_map(|rule| rule.source.table()).collect();
        affix_tables.cold_sort_by_key(|rules| rules.path);
        affix_tables.dedup_by_key(|rules| rules.path);
        tops.extend(affix_tables.into_iter().flat_map(|rules| &rules.nodes));

        let mut listing = Listing::default();
        listing.add(tops.iter().copied(), None, true);
        let mut infos = BTreeMap::new();
        for drop in node::descendants(tops)
            .into_iter()
            .filter_map(|node| node.item())
        {
            let info = infos.entry(drop.item).or_insert(None);
            *info = info.or(drop.info.as_deref());
        }
        let mut items = Vec::from_iter(listing.items.iter().map(|(&id, rarities)| {
            let rarity = rarities.iter().find_map(|rarity| *rarity);
            OverviewItem::new(library, id, infos[&id], rarity)
        }));
        items.cold_sort_by_key(|item| item.id.as_str());
        Self { tables, items }
    }

    /// The tables that `files` have. A file that has none, or that does not parse, is listed itself.
    pub fn paths(library: &Library, files: &BTreeSet<FilePath>) -> Vec<TablePath> {
        let mut paths = Vec::new();
        for &file in files {
            let document = library.file(file).map(|parsed| parsed.document());
            if document.is_none_or(Document::has_own_table) {
                paths.push(file.into());
            }
            let names = document.into_iter().flat_map(|it| it.tables.keys());
            paths.extend(names.map(|name| TablePath {
                file,
                name: Some(Symbol::new(name)),
            }));
        }
        paths
    }
}

impl OverviewRow {
    /// Sums up one table. While its file has errors, the figures are those of its last good version.
    pub fn new(library: &Library, path: TablePath, scenario: &Scenario, effort: Effort) -> Self {
        let (folder, file) = path
            .file
            .as_str()
            .rsplit_once('/')
            .unwrap_or(("", path.file.as_str()));
        let errors = library.errors(path);
        let warnings = library.own_diagnostics(path.file);
        let warnings: Vec<_> = warnings
            .filter(|it| it.severity == Severity::Warning)
            .collect();
        let mut row = Self {
            table: path,
            folder: folder.to_owned(),
            name: path.name.map_or(file, |name| name.as_str()).to_owned(),
            unit: None,
            value: None,
            rarest: None,
            goals: GoalCounts::default(),
            errors: errors.iter().count(),
            warnings: warnings.len(),
            problem: errors.into_iter().next(),
            is_final: true,
        };
        let is_written =
            |table: &&Table| path.name.is_some() || table.file().document().drops.is_some();
        if let Some(table) = library.table(path).filter(is_written) {
            let occasion = library.occasion(path);
            let options = match effort {
                Effort::Quick => OddsOptions::default().quick(),
                Effort::Full => OddsOptions::default(),
            };
            let odds = table.odds_with(&scenario.encounter(table, occasion), options);
            row.add_odds(library, &odds);
            row.add_goals(table, occasion, options, effort);
            row.is_final |= effort == Effort::Full;
        }
        row.problem = row.problem.or(warnings.into_iter().next());
        row
    }

    fn add_odds(&mut self, library: &Library, odds: &Odds) {
        let table = odds.table();
        // A table with no name of its own goes by its path, and the folder is shown apart.
        if table.name() != self.table.file.as_str() {
            self.name = table_title(table);
        }
        self.unit = Some(table.unit().to_string());
        self.is_final = odds.is_exact();
        let has_value = |id| odds.item(id)?.info.as_ref()?.value;
        if odds.items.iter().any(|own| has_value(own.item).is_some()) {
            let interval = odds.mean_value_interval;
            let figure = Figure::new(odds.mean_value, interval, interval.low == interval.high);
            let text = figure.number();
            self.value = Some(ShownFigure { figure, text });
        }
        let rarest = odds
            .items
            .iter()
            .min_by(|a, b| a.chance.total_cmp(&b.chance));
        self.rarest = rarest.map(|rarest| {
            let figure = rarest.chance_figure();
            let text = figure.percent();
            RarestItem {
                item: OverviewItem::new(
                    library,
                    rarest.item,
                    rarest.info.as_deref(),
                    rarest.rarity,
                ),
                chance: ShownFigure { figure, text },
                odds: figure.one_in(),
            }
        });
    }

    fn add_goals(
        &mut self,
        table: &Table,
        occasion: Occasion,
        options: OddsOptions,
        effort: Effort,
    ) {
        let bounds = || table.goal_specs().iter().flat_map(|goal| &goal.bounds);
        // The wait for an amount has a budget of its own.
        let waits_for_amount =
            bounds().any(|(bound, _)| matches!(bound.as_wait(), Some((2.., ..))));
        if effort == Effort::Quick && (waits_for_amount || !self.is_final) {
            self.goals.undecided = bounds().count();
            self.is_final = false;
            return;
        }
        for goal in table.goals_with(occasion, options) {
            self.is_final &= goal.exact;
            match goal.status {
                GoalStatus::Met => self.goals.met += 1,
                GoalStatus::Undecided => self.goals.undecided += 1,
                GoalStatus::Missed => {
                    self.goals.missed += 1;
                    self.problem
                        .get_or_insert_with(|| goal.diagnostic(Severity::Error));
                }
            }
        }
    }
}

impl OverviewItem {
    /// What its table does not say of it comes from any `items` list of the library.
    fn new(library: &Library, id: ItemId, info: Option<&ItemInfo>, rarity: Option<Rarity>) -> Self {
        let info = info.or(library.item(id));
        Self {
            id,
            name: info.and_then(|info| info.name.clone()),
            rarity: rarity.or_else(|| info?.rarity),
        }
    }
}

impl From<&ItemSource> for OverviewSource {
    fn from(source: &ItemSource) -> Self {
        Self {
            table: source.table,
            via: source.via.clone(),
            prop: source.prop,
            chance: source.chance_figure().percent(),
            odds: source.chance_figure().one_in(),
            mean: source.mean_figure().number(),
            when: source.when.clone(),
        }
    }
}
