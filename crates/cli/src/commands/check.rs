//! `loot check`.

use std::path::PathBuf;

use bevy_loot_core::{
    Diagnostics,
    analysis::{self, Runner},
    format::Severity,
    internal::{check_plan, text::counted},
};
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus},
    project::{LoadFlags, Project},
    render::{output, page::Page, progress::Parallel},
};

/// Is anything wrong in these files or folders?
///
/// Reports every error, warning and missed goal at once.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot check assets
  loot check assets --deny-warnings
  loot check assets/loot/bat.loot.ron --overlay assets/mods/hard.loot.ron")]
pub struct CheckCommand {
    /// Table files and plan files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fails on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl CheckCommand {
    pub fn run(self) -> CommandResult {
        let mut projects = Project::open_with_plans(&self.paths, &self.load)?;
        let mut files = 0;
        let mut goals_met = 0;
        let mut found = Vec::new();
        for project in &mut projects {
            let plans = project.load_plans(&project.named_plans.clone());
            files += plans.len() + project.inputs().iter().filter(|file| file.exists()).count();
            let mut report = analysis::check(project.library(), &project.named, &Parallel);
            goals_met += report.goals_met;
            let library = project.library();
            let of_plans = Parallel.map(&plans, "plans", |(_, file)| match file {
                Ok(file) => {
                    let report = check_plan(file, library);
                    (report.diagnostics, report.goals_met)
                }
                Err(errors) => (errors.to_vec(), 0),
            });
            for (diagnostics, met) in of_plans {
                report.diagnostics.extend(diagnostics);
                goals_met += met;
            }
            report.diagnostics.extend(project.misnamed.iter().cloned());
            let has_patches = analysis::has_patches(project.library(), &project.named);
            // Any file of the game may be patched, or may drop an item that seems unused.
            if has_patches || !analysis::unused_items(project.library(), &project.named).is_empty()
            {
                project.load(project.files_under_root(&self.load)?);
                report
                    .diagnostics
                    .extend(analysis::unused_items(project.library(), &project.named));
            }
            if has_patches {
                let of_patches =
                    analysis::check_patches(&mut project.library().clone(), &project.named);
                report.diagnostics.extend(of_patches);
            }
            let project = &*project;
            for diagnostic in Diagnostics::from_iter(report.diagnostics) {
                found.push((project, diagnostic));
            }
        }
        let count = |severity| {
            found
                .iter()
                .filter(|(_, one)| one.severity == severity)
                .count()
        };
        let errors = count(Severity::Error);
        let warnings = count(Severity::Warning);
        let passed = errors == 0 && !(self.deny_warnings && warnings > 0);

        if self.json {
            let mut diagnostics = Vec::new();
            for (project, diagnostic) in &found {
                let mut entry = json!(diagnostic);
                entry["file"] = project.display_path(diagnostic.file).into();
                diagnostics.push(entry);
            }
            output::json(&json!({"diagnostics": diagnostics, "files": files}))?;
        } else {
            for (project, diagnostic) in &found {
                output::message(&project.render(diagnostic));
            }
            let summary = format!(
                "Checked {}: {}, {}, {} met.",
                counted(files, "file"),
                counted(errors, "error"),
                counted(warnings, "warning"),
                counted(goals_met, "goal"),
            );
            let mut page = Page::default();
            page.verdict(passed, summary);
            page.print()?;
        }
        Ok(ExitStatus::success_if(passed))
    }
}
