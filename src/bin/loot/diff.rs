//! `loot diff`.

mod pairing;

use std::path::PathBuf;

use bevy_loot::{
    Table,
    analysis::{self, DiffReport, DiffStatus, TableDiff, TablePair},
    format::percent,
    odds::{Change, ChangeKind},
    text::{self, counted, number},
};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    figures::{marked, one_in},
    flags::ScenarioFlags,
    output,
    page::{Grid, Page, figure, words},
    progress::Parallel,
    project::LoadFlags,
};

/// What did this edit do to the odds, in every table that it reaches?
///
/// Compares two folders, or two versions of a file. For files, the tables under NEW's asset root
/// that use it are compared too. Each true-or-false fact is also tried with its other value.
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
            output::text(&page(&report, pairs.len()).markdown())?;
        } else {
            page(&report, pairs.len()).print()?;
        }
        Ok(ExitStatus::Success)
    }
}

fn page(report: &DiffReport, table_count: usize) -> Page {
    const MAX_LISTED: usize = 10;
    let mut page = Page::default();
    let tables = counted(table_count, "table");
    match report.tables.chunk_by(|a, b| a.table == b.table).count() {
        0 => page.text(format!("No odds moved in {tables}.")),
        count => page.text(format!("Odds moved in {count} of {tables}.")),
    }
    for entry in &report.tables {
        add_table(&mut page, entry);
    }
    let mut changes = report.tables.iter().flat_map(|entry| &entry.changes);
    if changes.any(|change| !change.exact) {
        page.aside("~ marks a simulated figure, where a small change may be noise.");
    }
    if !report.edited.is_empty() {
        page.heading("Reached by the edit, with the same chances and means on a first kill");
        for table in report.edited.iter().take(MAX_LISTED) {
            page.text(table);
        }
        if report.edited.len() > MAX_LISTED {
            page.text(format!("and {} more", report.edited.len() - MAX_LISTED));
        }
        page.aside(
            "The edit may still move ranges, props, stock, or the odds under other facts: try --set.",
        );
    }
    page
}

fn add_table(page: &mut Page, entry: &TableDiff) {
    let mut heading = entry.table.clone();
    heading += match entry.status {
        DiffStatus::Added => " (added)",
        DiffStatus::Removed => " (removed)",
        DiffStatus::Changed => "",
    };
    if !entry.with.is_empty() {
        heading += &format!(", with {}", text::facts(&entry.with));
    }
    let columns = [
        words("name"),
        words("figure"),
        figure("before"),
        figure("after"),
        figure("change"),
    ];
    page.section(heading, Grid::new(columns, entry.changes.iter().map(row)));
}

fn row(change: &Change) -> [String; 5] {
    let cell = |value: f64| {
        let text = if !matches!(change.kind, ChangeKind::Chance(_)) {
            number(value)
        } else if value == 0.0 || value == 1.0 {
            percent(value)
        } else {
            format!("{} ({})", percent(value), one_in(value))
        };
        marked(text, change.exact)
    };
    [
        change.kind.name().to_owned(),
        change.kind.label().to_owned(),
        cell(change.before),
        cell(change.after),
        relative_change(change),
    ]
}

fn relative_change(change: &Change) -> String {
    let ratio = change.after / change.before;
    if change.before == 0.0 {
        "new".to_owned()
    } else if change.after == 0.0 {
        "gone".to_owned()
    } else if ratio == 0.0 || !ratio.is_finite() {
        String::new()
    } else if ratio > 1.0 {
        format!("up {}", percent(ratio - 1.0))
    } else {
        format!("down {}", percent(1.0 - ratio))
    }
}
