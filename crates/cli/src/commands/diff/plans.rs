//! Finds the plans of both sides of a diff.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bevy_loot_core::{
    Library, Table,
    analysis::{PlanFile, Scenario},
    format::FilePath,
    internal::{PlanPair, PlanVersion},
};

use crate::{
    failure::Failure,
    project::{
        LoadFlags, Project,
        files::{has_plan_name, read},
    },
    render::output,
};

/// Plans that wait for the scenario, which is read only once all tables are known.
#[derive(Default)]
pub struct Plans {
    libraries: Vec<Library>,
    /// By the path to match: the name to show, and each side's file with the index of its library.
    by_path: BTreeMap<PathBuf, (String, Sides)>,
    /// The bytes of those on the old side that do not parse.
    broken: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// The names of those that do not parse, and that the edit has left alone.
    left_out: Vec<String>,
}

type Sides = [Option<(PlanFile, usize)>; 2];

pub const OLD: usize = 0;
pub const NEW: usize = 1;

impl Plans {
    /// Adds one side's plans, which are matched by their path from `folder`.
    pub fn add(&mut self, side: usize, project: &Project, files: &[PlanFile], folder: &Path) {
        for file in files {
            let path = path_from(folder, project, file.path());
            let (name, sides) = self.by_path.entry(path).or_default();
            if side == NEW || name.is_empty() {
                *name = project.display_path(file.path());
            }
            sides[side] = Some((file.clone(), self.libraries.len()));
        }
        if !files.is_empty() {
            self.libraries.push(project.library().clone());
        }
    }

    /// Adds the plans that were found in a folder, the old side first. One that does not parse is an
    /// error only if the edit is to blame.
    pub fn add_named(
        &mut self,
        side: usize,
        project: &mut Project,
        folder: &Path,
    ) -> Result<(), Failure> {
        let mut files = Vec::new();
        for (file, plan) in project.load_plans(&project.named_plans.clone()) {
            let path = path_from(folder, project, file);
            let bytes = || project.disk.read(file).ok();
            match plan {
                Ok(plan) => files.push(plan),
                Err(_) if side == OLD => _ = self.broken.insert(path, bytes()),
                Err(_) if self.broken.get(&path) == Some(&bytes()) => {
                    self.left_out.push(project.display_path(file))
                }
                Err(errors) => return Err(project.failure(&errors)),
            }
        }
        self.add(side, project, &files, folder);
        Ok(())
    }

    /// Two versions of a plan file, both with the tables under the new one's asset root.
    pub fn of_files(old: &Path, new: &Path, flags: &LoadFlags) -> Result<Self, Failure> {
        let (mut project, after) = Project::open_plan(new, flags)?;
        // In the new file's folder, the old text finds the same tables. Its ending gives its format.
        let name = old
            .file_name()
            .filter(|_| has_plan_name(old))
            .or(new.file_name());
        let path = Path::new(after.path().as_str()).with_file_name(name.unwrap_or_default());
        let before = PlanFile::parse(FilePath::new(&path.to_string_lossy()), read(old)?);
        let before = before.map_err(|errors| project.failure(&errors))?;
        project.load(before.sources().iter().map(|(table, _)| table.file));
        let name = project.display_path(after.path());
        Ok(Self {
            libraries: vec![project.library().clone()],
            by_path: [(
                new.to_owned(),
                (name, [Some((before, 0)), Some((after, 0))]),
            )]
            .into(),
            ..Self::default()
        })
    }

    /// The plans under the asset root that parse, with their tables loaded.
    pub fn under_root(
        &mut self,
        project: &mut Project,
        flags: &LoadFlags,
    ) -> Result<Vec<PlanFile>, Failure> {
        let mut files = Vec::new();
        for (file, plan) in project.load_plans(&project.plans_under_root(flags)?) {
            match plan {
                Ok(plan) => files.push(plan),
                Err(_) => self.left_out.push(project.display_path(file)),
            }
        }
        Ok(files)
    }

    pub fn warn_of_left_out(&self) {
        for name in &self.left_out {
            output::warn(&format!("`{name}` has errors, and is left out"));
        }
    }

    /// The tables that the plans may use.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.libraries.iter().flat_map(Library::tables)
    }

    pub fn pairs(&self, scenario: &Scenario) -> Vec<PlanPair> {
        let pair = |(name, sides): &(String, Sides)| {
            let [old, new] = sides.each_ref().map(|side| {
                let (file, library) = side.as_ref()?;
                Some(PlanVersion::new(file, &self.libraries[*library], scenario))
            });
            PlanPair {
                name: name.clone(),
                old,
                new,
            }
        };
        self.by_path.values().map(pair).collect()
    }
}

fn path_from(folder: &Path, project: &Project, file: FilePath) -> PathBuf {
    let path = project.disk.path(file);
    path.strip_prefix(folder).unwrap_or(&path).to_owned()
}
