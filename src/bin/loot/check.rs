//! `loot check`.

use std::path::PathBuf;

use bevy_loot::{
    Diagnostic, Diagnostics,
    format::{FilePath, Severity},
};
use serde_json::json;

use crate::{
    args::Loading,
    failure::{Failure, Outcome, Status},
    figures::counted,
    output,
    page::Page,
    project::{Project, is_assets},
    work,
};

/// Is anything wrong in these files or folders?
///
/// Reports every error, warning and missed goal at once.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot check assets
  loot check assets --deny-warnings
  loot check assets/loot/bat.loot.ron --overlay assets/mods/hard.loot.ron")]
pub struct Check {
    /// Table files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fails on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> Outcome {
        let mut projects = Project::open_all(&self.paths, &self.loading)?;
        let (mut files, mut goals, mut by_project) = (0, 0, Vec::new());
        for project in &mut projects {
            files += project
                .library
                .files()
                .filter(|file| project.root.join(file.as_str()).exists())
                .count();
            let tables: Vec<_> = project.library.tables().collect();
            let results: Vec<_> = work::each(&tables, "tables", |table| table.goals())
                .into_iter()
                .flatten()
                .collect();
            let missed = results
                .iter()
                .filter(|goal| !goal.is_met)
                .map(|goal| goal.diagnostic(Severity::Error));
            goals += results.iter().filter(|goal| goal.is_met).count();
            by_project.push(
                self.findings(project)?
                    .into_iter()
                    .chain(missed)
                    .collect::<Diagnostics>(),
            );
        }
        let found = || {
            projects
                .iter()
                .zip(&by_project)
                .flat_map(|(project, all)| all.iter().map(move |one| (project, one)))
        };
        let count = |severity| found().filter(|(_, one)| one.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let status = Status::fine_if(errors == 0 && !(self.deny_warnings && warnings > 0));

        let printed = if self.json {
            let entry = |(project, one): (&Project, &Diagnostic)| {
                let mut entry = json!(one);
                entry["file"] = project.shown(one.file).into();
                entry
            };
            output::json(
                &json!({"diagnostics": found().map(entry).collect::<Vec<_>>(), "files": files}),
            )
        } else {
            found().for_each(|(project, one)| output::rendered(&project.render(one)));
            let [files, errors, warnings, goals] = [
                (files, "file"),
                (errors, "error"),
                (warnings, "warning"),
                (goals, "goal"),
            ]
            .map(|(n, noun)| counted(n, noun));
            let mut page = Page::default();
            page.verdict(
                status == Status::Fine,
                format!("Checked {files}: {errors}, {warnings}, {goals} met."),
            );
            page.print()
        };
        // A closed pipe must not turn a failed check into a pass.
        printed.or_else(|failure| {
            if matches!(failure, Failure::PipeClosed) {
                Ok(())
            } else {
                Err(failure)
            }
        })?;
        Ok(status)
    }

    fn findings(&self, project: &mut Project) -> Result<Vec<Diagnostic>, Failure> {
        let library = &project.library;
        let given = library.overlays().to_vec();
        let has_patches = |file: &FilePath| {
            library
                .file(*file)
                .is_some_and(|file| !file.document().patches.is_empty())
        };
        let unapplied: Vec<_> = project
            .named
            .iter()
            .copied()
            .filter(|file| has_patches(file) && !given.contains(file))
            .collect();

        // A file that was only pulled in may have users that are not loaded, so nothing in it counts as unused.
        let lint = library
            .lint()
            .into_iter()
            .filter(|one| project.named.contains(&one.file) && !given.contains(&one.file));
        let mut found: Vec<_> = library.diagnostics().into_iter().chain(lint).collect();
        if unapplied.is_empty() && !given.iter().any(has_patches) {
            return Ok(found);
        }

        // A patch can only be judged against every table that it might reach.
        let is_known_root = self.loading.root.is_some() || is_assets(&project.root);
        project.load(project.neighbours(if is_known_root { usize::MAX } else { 4 })?);
        let library = &mut project.library;
        found.extend(
            library
                .lint()
                .into_iter()
                .filter(|one| given.contains(&one.file)),
        );
        for overlay in unapplied {
            library.add_overlay(overlay);
            let caused = library.link().diagnostics;
            found.extend(
                caused
                    .into_iter()
                    .chain(library.lint().into_iter().filter(|one| one.file == overlay)),
            );
            library.remove_overlay(overlay);
            library.link();
        }
        Ok(found)
    }
}
