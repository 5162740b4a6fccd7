//! Loads the paths on the command line into linked tables.

pub(crate) mod files;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use bevy_loot_core::{
    Diagnostic, Library, Symbol, Table,
    format::{FilePath, Severity, TableFile, TablePath},
};
use rayon::prelude::*;

use self::files::{
    absolute_path, asset_path, is_assets, misnamed_files, misnamed_warning, read_table,
    relative_path, table_files,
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

/// The files under one asset root.
pub struct Project {
    pub root: PathBuf,
    /// Whether the user's paths were absolute, in which case the output's are too.
    shows_absolute: bool,
    /// The files that the command line named, directly or through their folder.
    pub named: BTreeSet<FilePath>,
    /// Warnings about the files in the named folders that look like tables and are skipped.
    pub misnamed: Vec<Diagnostic>,
    pub library: Library,
}

impl Project {
    /// Creates a project that has read no file yet.
    fn new(root: PathBuf, shows_absolute: bool, overlays: &[PathBuf]) -> Self {
        let mut library = Library::default();
        library.skip_unknown_rules();
        for overlay in overlays {
            if let Some(overlay) = asset_path(&root, overlay) {
                library.add_overlay(overlay);
            }
        }
        Self {
            root,
            shows_absolute,
            named: BTreeSet::new(),
            misnamed: Vec::new(),
            library,
        }
    }

    /// A project with the same root, overlays and named files, that has read no file yet.
    pub fn unloaded_copy(&self) -> Self {
        let overlays: Vec<_> = self
            .library
            .overlays()
            .iter()
            .map(|file| self.root.join(file.as_str()))
            .collect();
        Self {
            named: self.named.clone(),
            ..Self::new(self.root.clone(), self.shows_absolute, &overlays)
        }
    }

    /// Loads files and folders, as one project for each asset root. The projects may have errors.
    pub fn open_all(paths: &[PathBuf], flags: &LoadFlags) -> Result<Vec<Self>, Failure> {
        let overlays = flags
            .overlay
            .iter()
            .map(|overlay| absolute_path(overlay))
            .collect::<Result<Vec<_>, _>>()?;
        let given_root = flags.root.as_deref().map(absolute_path).transpose()?;
        let mut projects = BTreeMap::new();
        for path in paths {
            let real = absolute_path(path)?;
            let (files, folder) = match real.parent().filter(|_| !real.is_dir()) {
                Some(folder) => (vec![real.clone()], folder),
                None => (table_files(&real, usize::MAX)?, real.as_path()),
            };
            let misnamed = if real.is_dir() {
                misnamed_files(&real)?
            } else {
                Vec::new()
            };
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
                let assets = || file.ancestors().skip(1).find(|above| is_assets(above));
                let root = given_root.as_deref().or_else(assets).unwrap_or(folder);
                let new = || Self::new(root.to_owned(), path.is_absolute(), &[]);
                let name = asset_path(root, file).ok_or_else(|| outside_root(file))?;
                let project = projects.entry(root.to_owned()).or_insert_with(new);
                if index < files.len() {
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
                    project.library.add_overlay(file);
                } else if is_outside {
                    let file = outside_path(root, overlay).ok_or_else(|| outside_root(overlay))?;
                    project.library.add_overlay(file);
                }
            }
        }
        let mut projects: Vec<Self> = projects.into_values().collect();
        for project in &mut projects {
            project.load(project.named.clone());
        }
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
            project.print_warnings();
        }
        Ok(projects)
    }

    /// Loads the file of `file` or `file#name`. It may have errors.
    pub fn open_at(table: &Path, flags: &LoadFlags) -> Result<(Self, TablePath), Failure> {
        let split = table
            .to_str()
            .and_then(|text| text.rsplit_once('#'))
            .filter(|_| !table.exists());
        let (file, name) = match split {
            Some((file, name)) => (Path::new(file), Some(Symbol::new(name))),
            None => (table, None),
        };
        if file.is_dir() {
            return Err(Failure::path(
                "use",
                file,
                "it is a folder; name one table file in it",
            ));
        }
        let project = Self::open_all(&[file.to_owned()], flags)?.remove(0);
        let file = *project.named.first().expect("one file was named");
        Ok((project, TablePath { file, name }))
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
            .library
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
        self.library.table(path).cloned().ok_or_else(|| {
            let name = path.name.as_deref().unwrap_or_default();
            Failure::unknown("table", name, document.tables.keys())
        })
    }

    /// Reads `files` and all that they need, on every core, and links them.
    pub fn load(&mut self, files: impl IntoIterator<Item = FilePath>) {
        for file in files {
            self.library.expect(file);
        }
        loop {
            let awaited = self.library.awaited();
            if awaited.is_empty() {
                break;
            }
            let root = &self.root;
            let parse = |path: &FilePath| {
                read_table(&root.join(path.as_str())).map(|bytes| TableFile::parse(*path, bytes))
            };
            let results: Vec<_> = awaited.par_iter().map(parse).collect();
            for (path, parsed) in awaited.iter().zip(results) {
                match parsed {
                    Ok(Ok(file)) => self.library.insert(file),
                    Ok(Err(errors)) => self.library.reject(*path, errors),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        self.library.mark_unreadable(*path, "there is no such file");
                    }
                    Err(error) => self.library.mark_unreadable(*path, error.to_string()),
                }
            }
        }
        self.library.link();
    }

    /// The table files under the root. If the root is only a guess, which could be as large as a
    /// home folder, the search stops at `guessed_depth`.
    pub fn files_under_root(
        &self,
        flags: &LoadFlags,
        guessed_depth: usize,
    ) -> Result<Vec<FilePath>, Failure> {
        let is_known = flags.root.is_some() || is_assets(&self.root);
        let depth = if is_known { usize::MAX } else { guessed_depth };
        let files = table_files(&self.root, depth)?;
        Ok(files
            .iter()
            .filter_map(|file| asset_path(&self.root, file))
            .collect())
    }

    /// The tables of the named files.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.library
            .tables()
            .filter(|table| self.named.contains(&table.path().file))
    }

    /// Every file that was read or looked for.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.library
            .files()
            .map(|file| self.root.join(file.as_str()))
            .collect()
    }

    /// A path that leads to the file from the working directory.
    pub fn display_path(&self, path: impl Into<TablePath>) -> String {
        let TablePath { file, name } = path.into();
        let real = self.root.join(file.as_str());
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

    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render_at(&self.display_path(diagnostic.file), true) + "\n\n"
    }

    /// Prints the first few warnings. Without them, the figures of a misread file would look right.
    pub fn print_warnings(&self) {
        const MAX_SHOWN: usize = 3;
        let all = self.library.diagnostics();
        let mut warnings = (self.misnamed.iter().chain(all.iter()))
            .filter(|found| found.severity == Severity::Warning);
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
        self.library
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

fn outside_root(file: &Path) -> Failure {
    let reason = "it is outside the asset root; give a --root that contains every file";
    Failure::path("use", file, reason)
}
