//! The plan files of a project. They are read when asked for, and are not in its library.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use bevy_loot_core::{
    Diagnostic, Diagnostics,
    analysis::PlanFile,
    format::{FilePath, Severity},
};

use super::{
    LoadFlags, Project,
    files::{self, has_plan_name, is_table_file},
};
use crate::failure::Failure;

impl Project {
    /// Loads one plan file and its tables, and fails if any of them has an error.
    pub fn open_plan(path: &Path, flags: &LoadFlags) -> Result<(Self, PlanFile), Failure> {
        if !has_plan_name(path) {
            files::absolute_path(path)?;
            let reason = if is_table_file(path) {
                "it is a table; for the wait on one table, use `loot need ITEM --from TABLE`"
            } else {
                "name one file that ends in .plan.ron, .plan.json or .plan.toml"
            };
            return Err(Failure::path("use", path, reason));
        }
        let mut project = Self::open_with_plans(&[PathBuf::from(path)], flags)?.remove(0);
        let file = match project.load_plans(&project.named_plans.clone()).pop() {
            Some((_, file)) => file.map_err(|errors| project.failure(&errors))?,
            None => return Err(Failure::path("use", path, "it is a folder")),
        };
        project.fail_on_errors()?;
        project.print_warnings();
        project.print_some(file.warnings().iter());
        project.warn_of_unused_patches(flags);
        Ok((project, file))
    }

    /// Reads these plan files from the disk, and loads the tables that they name.
    pub fn load_plans(
        &mut self,
        files: &BTreeSet<FilePath>,
    ) -> Vec<(FilePath, Result<PlanFile, Diagnostics>)> {
        let plans = Vec::from_iter(files.iter().map(|file| (*file, self.read_plan(*file))));
        let parsed = plans.iter().flat_map(|(_, plan)| plan);
        let tables = parsed.flat_map(PlanFile::sources);
        let tables = BTreeSet::from_iter(tables.map(|(table, _)| table.file));
        if !tables.is_empty() {
            self.load(tables);
        }
        plans
    }

    pub fn read_plan(&self, file: FilePath) -> Result<PlanFile, Diagnostics> {
        let bytes = self.disk.read(file).map_err(|error| {
            let message = format!("cannot read this file: {error}");
            Diagnostic::new(Severity::Error, file, message)
        })?;
        PlanFile::parse(file, bytes)
    }

    /// How a command ends that has found these errors in the project's files.
    pub fn failure(&self, errors: &Diagnostics) -> Failure {
        Failure::Tables(errors.iter().map(|error| self.render(error)).collect())
    }
}
