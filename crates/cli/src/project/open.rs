//! Opens the paths on a command line as projects, and reports their errors.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use bevy_loot_core::{
    Diagnostic, Symbol, Table,
    format::{FilePath, Severity, TablePath},
    internal::{FilePathExt, LibraryExt},
};

use super::{
    disk::Disk,
    files::{
        GUESSED_DEPTH, absolute_path, asset_path, find_files, has_plan_name, is_assets,
        is_misnamed, is_plan_file, is_table_file, misnamed_warning, nearest_assets, not_one_table,
        outside_root, relative_path, split_table,
    },
    model::Project,
};
use crate::{failure::Failure, render::output};

#[derive(Default, clap::Args)]
pub struct LoadFlags {
    /// Applies an overlay's global rules and patches; can be repeated
    #[arg(long, value_name = "FILE", display_order = 50)]
    pub overlay: Vec<PathBuf>,
    /// The asset root [default: the nearest `assets` folder above the file, else the file's folder]
    #[arg(long, value_name = "DIR", display_order = 50)]
    pub root: Option<PathBuf>,
}

impl Project {
    /// Loads files and folders, as one project for each asset root. The projects may have errors.
    pub fn open_all(paths: &[PathBuf], flags: &LoadFlags) -> Result<Vec<Self>, Failure> {
        Self::open(paths, flags, false)
    }

    /// The same, and it also finds the [plan files](Self::named_plans).
    pub fn open_with_plans(paths: &[PathBuf], flags: &LoadFlags) -> Result<Vec<Self>, Failure> {
        Self::open(paths, flags, true)
    }

    fn open(paths: &[PathBuf], flags: &LoadFlags, takes_plans: bool) -> Result<Vec<Self>, Failure> {
        let overlays = flags
            .overlay
            .iter()
            .map(|overlay| absolute_path(overlay))
            .collect::<Result<Vec<_>, _>>()?;
        let given_root = flags.root.as_deref().map(absolute_path).transpose()?;
        let mut projects = BTreeMap::new();
        for path in paths {
            let real = absolute_path(path)?;
            let (folder, found) = match real.parent().filter(|_| !real.is_dir()) {
                Some(_) if has_plan_name(&real) && !takes_plans => {
                    let reason = "it is a plan, and this command needs a table; try `loot plan`";
                    return Err(Failure::path("use", path, reason));
                }
                Some(folder) => (folder, vec![real.clone()]),
                None => {
                    let is_wanted = |path: &Path| {
                        is_table_file(path) || is_misnamed(path) || is_plan_file(path)
                    };
                    (&*real, find_files(&real, usize::MAX, is_wanted, |_| true)?)
                }
            };
            let found = found
                .into_iter()
                .filter(|file| takes_plans || !has_plan_name(file));
            let is_named =
                |file: &PathBuf| *file == real || is_table_file(file) || has_plan_name(file);
            let (files, misnamed): (Vec<_>, Vec<_>) = found.partition(is_named);
            if files.is_empty() {
                for file in misnamed.iter().filter_map(|file| asset_path(&real, file)) {
                    output::warn(&misnamed_warning(file).to_string());
                }
                return Err(Failure::path(
                    "use",
                    path,
                    "it contains no table file, such as `boss.loot.ron`",
                ));
            }
            for (index, file) in files.iter().chain(&misnamed).enumerate() {
                let assets = || nearest_assets(file.parent()?);
                let root = given_root.as_deref().or_else(assets).unwrap_or(folder);
                let new = || {
                    let mut project = Self::new(Disk::new(root, 0));
                    project.shows_absolute = path.is_absolute();
                    project
                };
                let name = asset_path(root, file).ok_or_else(|| outside_root(file))?;
                let project = projects.entry(root.to_owned()).or_insert_with(new);
                if name.is_plan() {
                    project.named_plans.insert(name);
                } else if index < files.len() {
                    project.named.insert(name);
                } else {
                    project.misnamed.push(misnamed_warning(name));
                }
            }
        }
        for overlay in &overlays {
            // A mod that is outside every root applies to all of them.
            let is_outside = !projects.keys().any(|root| overlay.starts_with(root));
            for (root, project) in &mut projects {
                if let Some(file) = asset_path(root, overlay) {
                    project.add_overlay(file);
                } else if is_outside {
                    let file = outside_path(root, overlay).ok_or_else(|| outside_root(overlay))?;
                    project.add_overlay(file);
                }
            }
        }
        let mut projects: Vec<Self> = projects.into_values().collect();
        projects.iter_mut().for_each(Self::link);
        Ok(projects)
    }

    /// Like [`open_all`](Self::open_all), but fails if any file has an error.
    pub fn open_valid(paths: &[PathBuf], flags: &LoadFlags) -> Result<Vec<Self>, Failure> {
        let projects = Self::open_all(paths, flags)?;
        let errors: String = projects.iter().map(Self::rendered_errors).collect();
        if !errors.is_empty() {
            return Err(Failure::Tables(errors));
        }
        for project in &projects {
            project.warn_of_unused_patches(flags);
            project.print_warnings();
        }
        Ok(projects)
    }

    /// Loads the file of `file` or `file#name`. It may have errors.
    pub fn open_at(table: &Path, flags: &LoadFlags) -> Result<(Self, TablePath), Failure> {
        let (file, name) = split_table(table);
        let name = name.map(Symbol::new);
        if file.is_dir() {
            return Err(not_one_table(file));
        }
        let project = Self::open_all(&[file.to_owned()], flags)?.remove(0);
        project.warn_of_unused_patches(flags);
        let file = *project.named.first().expect("one file was named");
        Ok((project, TablePath { file, name }))
    }

    /// Loads every table under the asset root of a file, and gives the file's path there. The
    /// project may have errors.
    pub fn open_root_of(file: &Path, flags: &LoadFlags) -> Result<(Self, FilePath), Failure> {
        let (project, path) = Self::open_at(file, flags)?;
        // The file itself may be no table.
        let mut root = project.without_files();
        root.load(root.files_under_root(flags)?);
        Ok((root, path.file))
    }

    /// Loads `file` or `file#name`, and fails if any file has an error.
    pub fn open_table(table: &Path, flags: &LoadFlags) -> Result<(Self, Table), Failure> {
        let (project, path) = Self::open_at(table, flags)?;
        let table = project.table(path)?;
        project.print_warnings();
        Ok((project, table))
    }

    pub fn table(&self, path: TablePath) -> Result<Table, Failure> {
        self.fail_on_errors()?;
        let file = self
            .library()
            .file(path.file)
            .expect("a file without errors has parsed");
        let document = file.document();
        if path.name.is_none()
            && document.drops.is_none()
            && let Some(first) = document.tables.keys().next()
        {
            let tables = file.list_of_tables();
            let file = self.display_path(path.file);
            return Err(Failure::usage(format!(
                "`{file}` has no `drops`; name one of its tables, as in `{file}#{first}`; {tables}"
            )));
        }
        self.library().table(path).cloned().ok_or_else(|| {
            let name = path.name.as_deref().unwrap_or_default();
            Failure::unknown("table", name, document.tables.keys())
        })
    }

    /// The table files under the root. If the root is only a guess, the search is not deep.
    pub fn files_under_root(&self, flags: &LoadFlags) -> Result<Vec<FilePath>, Failure> {
        self.searched_root(flags).search()
    }

    /// The same for plan files.
    pub fn plans_under_root(&self, flags: &LoadFlags) -> Result<BTreeSet<FilePath>, Failure> {
        Ok(self
            .searched_root(flags)
            .search_for(is_plan_file)?
            .into_iter()
            .collect())
    }

    fn searched_root(&self, flags: &LoadFlags) -> Disk {
        let is_known = flags.root.is_some() || is_assets(&self.disk.root);
        Disk::new(
            &self.disk.root,
            if is_known { usize::MAX } else { GUESSED_DEPTH },
        )
    }

    /// The tables of the named files.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.library()
            .tables()
            .filter(|table| self.named.contains(&table.path().file))
    }

    /// Every file that was read or looked for.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let library = self.library();
        let sheets = library.sheets().into_iter();
        library
            .files()
            .chain(sheets.filter(|sheet| library.is_only_sheet(*sheet)))
            .map(|file| self.disk.path(file))
            .collect()
    }

    /// A path that leads to the file from the working directory.
    pub fn display_path(&self, path: impl Into<TablePath>) -> String {
        let TablePath { file, name } = path.into();
        let real = self.disk.path(file);
        let here = std::env::current_dir()
            .ok()
            .filter(|_| !self.shows_absolute);
        let file = here
            .and_then(|here| relative_path(&here, &real))
            .unwrap_or(real);
        format!(
            "{}{}",
            file.display(),
            name.map(|name| format!("#{name}")).unwrap_or_default()
        )
    }

    /// A table's name and path.
    pub fn title(&self, table: &Table) -> String {
        let path = self.display_path(table.path());
        if path.ends_with(table.name()) {
            path
        } else {
            format!("{} ({path})", table.name())
        }
    }

    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render_at(&self.display_path(diagnostic.file), true) + "\n\n"
    }

    /// Without this, the figures of a table that a patch has missed would look patched.
    pub(super) fn warn_of_unused_patches(&self, flags: &LoadFlags) {
        let library = self.library();
        let unused = library.unused_patches();
        if unused.is_empty() || self.fail_on_errors().is_err() {
            return;
        }
        // A patch may be meant for a table that this command does not need.
        let mut game = Self::new(Disk::clone(&self.disk));
        game.named = library.files().collect();
        game.named
            .extend(self.files_under_root(flags).unwrap_or_default());
        for overlay in library.overlays() {
            game.add_overlay(*overlay);
        }
        game.link();
        let mut warnings = game.library().unused_patches();
        for warning in &mut warnings {
            if let Some(help) = warning.help.take() {
                warning.message = format!("{}; {help}", warning.message);
            }
        }
        self.print_some(warnings.iter());
    }

    /// Without these, the figures of a misread file would look right.
    pub fn print_warnings(&self) {
        let all = self.library().diagnostics();
        let all = self.misnamed.iter().chain(all.iter());
        self.print_some(all.filter(|found| found.severity == Severity::Warning));
    }

    /// Prints the first few, each on one line.
    pub(super) fn print_some<'d>(&self, mut warnings: impl Iterator<Item = &'d Diagnostic>) {
        const MAX_SHOWN: usize = 3;
        for warning in warnings.by_ref().take(MAX_SHOWN) {
            let file = self.display_path(warning.file);
            output::warn(&format!(
                "{file}:{}: {}",
                warning.position(),
                warning.message
            ));
        }
        let more = warnings.count();
        if more > 0 {
            output::warn(&format!("and {more} more, which `loot check` shows"));
        }
    }

    pub fn fail_on_errors(&self) -> Result<(), Failure> {
        let errors = self.rendered_errors();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Failure::Tables(errors))
        }
    }

    pub fn rendered_errors(&self) -> String {
        self.library()
            .diagnostics()
            .iter()
            .filter(|found| found.is_error())
            .map(|error| self.render(error))
            .collect()
    }
}

/// The path from the asset root to a file outside it, such as `../mods/hard.loot.ron`.
fn outside_path(root: &Path, file: &Path) -> Option<FilePath> {
    // Links are resolved, because `..` starts from a link's target.
    let root = root.canonicalize().ok()?;
    let folder = file.parent()?.canonicalize().ok()?;
    let path = relative_path(&root, &folder.join(file.file_name()?))?;
    Some(FilePath::new(&path.to_string_lossy()))
}
