//! `loot diff`.

mod pairing;
mod plans;

use std::path::PathBuf;

use bevy_loot_core::{
    Table,
    analysis::{self, TablePair},
    internal::{DiffReportExt, short_diff},
};

use self::plans::Plans;
use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::ScenarioFlags,
    project::{LoadFlags, files::has_plan_name},
    render::{
        changes::{Detail, diff_page},
        output,
        progress::Parallel,
    },
};

/// What did this edit do, in every table and plan that it reaches?
///
/// Compares two folders, or two versions of a file. For files, the tables under NEW's asset root
/// that use it are compared too. It lists the largest changes first, then every key that changed.
/// It warns of broken goals, and of what players would lose.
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
    /// Lists each table's own figures and each key, also where many changed alike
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
        let (pairs, plans) = match (self.old.is_dir(), self.new.is_dir()) {
            (true, true) => pairing::from_folders(&self.old, &self.new, &self.load)?,
            (false, false) if has_plan_name(&self.new) => (
                Vec::new(),
                Plans::of_files(&self.old, &self.new, &self.load)?,
            ),
            (false, false) => pairing::from_files(&self.old, &self.new, &self.load)?,
            _ => {
                return Err(Failure::usage(
                    "give two files or two folders, and check that both exist",
                ));
            }
        };
        let tables = || pairs.iter().flat_map(TablePair::tables);
        let scenario = self.scenario.scenario(tables().chain(plans.tables()))?;
        output::warn_of_custom_rules(tables().flat_map(Table::missing_rules));
        let mut report = match self.all || self.json {
            true => analysis::diff(&pairs, &scenario, &Parallel),
            false => short_diff(&pairs, &scenario, &Parallel),
        };
        report.add_plans(&plans.pairs(&scenario), &Parallel);
        if !report.is_empty() {
            plans.warn_of_left_out();
        }
        let detail = if self.all { Detail::All } else { Detail::Short };
        if self.json {
            output::json(&report)?;
        } else if self.markdown {
            output::text(&diff_page(&report, detail).markdown())?;
        } else {
            diff_page(&report, detail).print()?;
        }
        Ok(ExitStatus::Success)
    }
}
