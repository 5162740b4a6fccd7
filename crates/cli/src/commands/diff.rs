//! `loot diff`.

mod pairing;

use std::{collections::HashSet, path::PathBuf};

use bevy_loot_core::{
    Table,
    analysis::{self, ChangeGroup, DiffReport, DiffStatus, TableDiff, TablePair},
    internal::text::counted,
    odds::{Change, Figure},
};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::ScenarioFlags,
    project::LoadFlags,
    render::{
        output,
        page::{Grid, Page, figure, words},
        progress::Parallel,
        view,
    },
};

/// What did this edit do to the odds, in every table that it reaches?
///
/// Compares two folders, or two versions of a file. For files, the tables under NEW's asset root
/// that use it are compared too. Facts are also tried at the values that the rules
/// compare them with.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot diff old/assets assets
  git show main:assets/loot/gems.loot.ron > old.loot.ron
  loot diff old.loot.ron assets/loot/gems.loot.ron --markdown")]
pub struct DiffCommand {
    /// The file or folder before the edit
    old: PathBuf,
    /// The file or folder after it
    new: PathBuf,
    /// Prints Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Lists every table's own figures, also for changes that many tables share
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl DiffCommand {
    pub fn run(self) -> CommandResult {
        let pairs = match (self.old.is_dir(), self.new.is_dir()) {
            (true, true) => pairing::from_folders(&self.old, &self.new, &self.load)?,
            (false, false) => pairing::from_files(&self.old, &self.new, &self.load)?,
            _ => {
                return Err(Failure::usage(
                    "give two files or two folders, and check that both exist",
                ));
            }
        };
        let tables = || pairs.iter().flat_map(TablePair::tables);
        let scenario = self.scenario.scenario(tables())?;
        output::warn_of_custom_rules(tables().flat_map(Table::missing_rules));
        let report = analysis::diff(&pairs, &scenario, &Parallel);
        if self.json {
            output::json(&report)?;
        } else if self.markdown {
            output::text(&page(&report, pairs.len(), self.all).markdown())?;
        } else {
            page(&report, pairs.len(), self.all).print()?;
        }
        Ok(ExitStatus::Success)
    }
}

fn page(report: &DiffReport, table_count: usize, list_all: bool) -> Page {
    let hint =
        "The edit may still move ranges, props, stock, or the odds under other facts: try --set.";
    changes_page(report, table_count, list_all, hint)
}

/// `unchanged_hint` follows the list of the tables in which no change was found.
pub fn changes_page(
    report: &DiffReport,
    table_count: usize,
    list_all: bool,
    unchanged_hint: &str,
) -> Page {
    let mut page = Page::default();
    let tables = counted(table_count, "table");
    match report.tables.chunk_by(|a, b| a.table == b.table).count() {
        0 if report.estimated.is_empty() => page.text(format!("No odds moved in {tables}.")),
        0 => page.text(format!("No change was found in {tables}.")),
        count => page.text(format!("Odds moved in {count} of {tables}.")),
    }
    view::add_assumptions(&mut page, &report.assumes);

    if !report.groups.is_empty() {
        page.heading("Changes that several tables share");
    }
    let mut grouped = HashSet::new();
    for group in &report.groups {
        page.text(describe_group(group));
        for table in group.tables.iter().filter(|_| !list_all) {
            grouped.insert((table, &group.with, group.example.kind));
        }
    }
    if !grouped.is_empty() {
        page.aside("--all lists each of those tables.");
    }
    for entry in &report.tables {
        let is_own =
            |change: &&Change| !grouped.contains(&(&entry.table, &entry.with, change.kind));
        add_table(&mut page, entry, entry.changes.iter().filter(is_own));
    }

    if !report.edited.is_empty() {
        page.heading("Reached by the edit, with no change found");
        add_names(&mut page, &report.edited);
        page.aside(unchanged_hint);
    }
    if !report.estimated.is_empty() {
        page.heading("Estimated, so a small change cannot be seen");
        add_names(&mut page, &report.estimated);
    }
    let mut changes = report.tables.iter().flat_map(|entry| &entry.changes);
    if changes.any(|change| !change.exact) {
        page.aside(view::ESTIMATE_NOTE);
    }
    page
}

fn add_names(page: &mut Page, tables: &[String]) {
    const MAX_LISTED: usize = 10;
    for table in tables.iter().take(MAX_LISTED) {
        page.text(table);
    }
    if tables.len() > MAX_LISTED {
        page.text(format!("and {} more", tables.len() - MAX_LISTED));
    }
}

fn describe_group(group: &ChangeGroup) -> String {
    let kind = group.example.kind;
    let tables = counted(group.tables.len(), "table");
    let mut line = format!("{} {} in {tables}", kind.subject(), group.summary);
    if !group.with.is_empty() {
        line += &format!(", with {}", group.with);
    }
    let [before, after] = group
        .example
        .figures()
        .map(|figure| cell(&group.example, figure));
    format!(
        "{line}: {} from {before} to {after} in {}",
        kind.label(),
        group.tables[0]
    )
}

fn add_table<'a>(page: &mut Page, entry: &TableDiff, changes: impl Iterator<Item = &'a Change>) {
    let mut heading = entry.table.clone();
    heading += match entry.status {
        DiffStatus::Added => " (added)",
        DiffStatus::Removed => " (removed)",
        DiffStatus::Changed => "",
    };
    if !entry.with.is_empty() {
        heading += &format!(", with {}", entry.with);
    }
    let rows = changes.map(|change| {
        let [before, after] = change.figures().map(|figure| cell(change, figure));
        [
            change.kind.subject(),
            change.kind.label().to_owned(),
            before,
            after,
            change.summary(),
        ]
    });
    let columns = [
        words("name"),
        words("figure"),
        figure("before"),
        figure("after"),
        figure("change"),
    ];
    page.section(heading, Grid::new(columns, rows));
}

fn cell(change: &Change, figure: Figure) -> String {
    if !change.kind.is_chance() {
        figure.number()
    } else if figure.value == 0.0 || figure.value == 1.0 {
        figure.percent()
    } else {
        format!("{} ({})", figure.percent(), figure.one_in())
    }
}
