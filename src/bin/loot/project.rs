//! From paths on the command line to linked tables.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use bevy_loot::{
    Diagnostic, Library, Limit, Symbol, Table,
    format::{FilePath, Severity, Syntax, TableFile, TablePath},
};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::{args::Loading, failure::Failure, output};

/// The files under one asset root.
pub struct Project {
    pub root: PathBuf,
    /// Whether the user's paths were absolute, so that those shown should be too.
    shows_absolute: bool,
    /// The files that the command line named, itself or by their folder.
    pub named: BTreeSet<FilePath>,
    pub library: Library,
}

impl Project {
    /// A project with nothing read yet.
    fn new(root: PathBuf, shows_absolute: bool, overlays: &[PathBuf]) -> Self {
        let mut library = Library::default();
        library.skip_unknown_rules();
        overlays
            .iter()
            .filter_map(|overlay| inside(&root, overlay))
            .for_each(|overlay| library.add_overlay(overlay));
        Self {
            root,
            shows_absolute,
            named: BTreeSet::new(),
            library,
        }
    }

    /// The same root, overlays and named files, with nothing read yet.
    pub fn blank(&self) -> Self {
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
    pub fn open_all(paths: &[PathBuf], loading: &Loading) -> Result<Vec<Self>, Failure> {
        let overlays = loading
            .overlay
            .iter()
            .map(|overlay| located(overlay))
            .collect::<Result<Vec<_>, _>>()?;
        let given_root = loading.root.as_deref().map(located).transpose()?;
        let mut projects = BTreeMap::new();
        for path in paths {
            let real = located(path)?;
            let (files, folder) = match real.parent().filter(|_| !real.is_dir()) {
                Some(folder) => (vec![real.clone()], folder),
                None => (table_files(&real, usize::MAX)?, real.as_path()),
            };
            if files.is_empty() {
                return Err(Failure::path(
                    "use",
                    path,
                    "it holds no table file, such as `boss.loot.ron`",
                ));
            }
            for file in &files {
                let assets = || file.ancestors().skip(1).find(|above| is_assets(above));
                let root = given_root.as_deref().or_else(assets).unwrap_or(folder);
                let new = || Self::new(root.to_owned(), path.is_absolute(), &overlays);
                let name = inside(root, file).ok_or_else(|| outside(file))?;
                projects
                    .entry(root.to_owned())
                    .or_insert_with(new)
                    .named
                    .insert(name);
            }
        }
        if let Some(stray) = overlays
            .iter()
            .find(|overlay| !projects.keys().any(|root| overlay.starts_with(root)))
        {
            return Err(outside(stray));
        }
        let mut projects: Vec<Self> = projects.into_values().collect();
        projects
            .iter_mut()
            .for_each(|project| project.load(project.named.clone()));
        Ok(projects)
    }

    /// The same, refusing any error.
    pub fn open_good(paths: &[PathBuf], loading: &Loading) -> Result<Vec<Self>, Failure> {
        let projects = Self::open_all(paths, loading)?;
        let errors: String = projects.iter().map(Self::rendered_errors).collect();
        if !errors.is_empty() {
            return Err(Failure::Tables(errors));
        }
        projects.iter().for_each(Self::mention_warnings);
        Ok(projects)
    }

    /// Loads the file of `file` or `file#name`. It may have errors.
    pub fn open_at(table: &Path, loading: &Loading) -> Result<(Self, TablePath), Failure> {
        let split = table
            .to_str()
            .and_then(|text| text.rsplit_once('#'))
            .filter(|_| !table.exists());
        let (file, name) = split.map_or((table, None), |(file, name)| {
            (Path::new(file), Some(Symbol::new(name)))
        });
        if file.is_dir() {
            return Err(Failure::path(
                "use",
                file,
                "it is a folder; name one table file in it",
            ));
        }
        let project = Self::open_all(&[file.to_owned()], loading)?.remove(0);
        let file = *project.named.first().expect("one file was named");
        Ok((project, TablePath { file, name }))
    }

    /// Loads `file` or `file#name`, refusing any error.
    pub fn open_table(table: &Path, loading: &Loading) -> Result<(Self, Table), Failure> {
        let (project, path) = Self::open_at(table, loading)?;
        let table = project.table(path)?;
        project.mention_warnings();
        Ok((project, table))
    }

    pub fn table(&self, path: TablePath) -> Result<Table, Failure> {
        self.refuse_errors()?;
        let file = self
            .library
            .file(path.file)
            .expect("a file without errors has parsed");
        let (names, has_drops) = (
            file.document().tables.keys(),
            file.document().drops.is_some(),
        );
        let table = self
            .library
            .table(path)
            .filter(|_| path.name.is_some() || has_drops || names.len() == 0);
        table
            .cloned()
            .ok_or_else(|| match (path.name, names.clone().next()) {
                (None, Some(first)) => {
                    let file = self.shown(path.file);
                    Failure::usage(format!(
                        "`{file}` has no `drops`; name one of its tables, as in `{file}#{first}`"
                    ))
                }
                (name, _) => Failure::unknown("table", name.as_deref().unwrap_or_default(), names),
            })
    }

    /// Reads `files` and all that they need, on every core, and links them.
    pub fn load(&mut self, files: impl IntoIterator<Item = FilePath>) {
        files.into_iter().for_each(|file| self.library.expect(file));
        while let awaited @ [_, ..] = &self.library.awaited()[..] {
            let root = &self.root;
            let parse = |path: &FilePath| {
                read(&root.join(path.as_str())).map(|bytes| TableFile::parse(*path, bytes))
            };
            for (path, parsed) in awaited
                .iter()
                .zip(awaited.par_iter().map(parse).collect::<Vec<_>>())
            {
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

    /// The table files down to `depth` below the root.
    pub fn neighbours(&self, depth: usize) -> Result<Vec<FilePath>, Failure> {
        Ok(table_files(&self.root, depth)?
            .iter()
            .filter_map(|file| inside(&self.root, file))
            .collect())
    }

    /// The tables of the named files.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.library
            .tables()
            .filter(|table| self.named.contains(&table.path().file))
    }

    /// The tables that an item opens into. Global rules do not run for them.
    pub fn bags(&self) -> BTreeSet<TablePath> {
        let library = &self.library;
        let listed = library
            .files()
            .filter_map(|file| library.file(file)?.document().items.as_ref())
            .flatten();
        listed
            .filter(|(_, item)| item.opens.is_some())
            .filter_map(|(id, _)| library.item(id)?.opens)
            .collect()
    }

    /// Every file that was read or looked for.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.library
            .files()
            .map(|file| self.root.join(file.as_str()))
            .collect()
    }

    /// A path that leads to the file from the working directory.
    pub fn shown(&self, path: impl Into<TablePath>) -> String {
        let TablePath { file, name } = path.into();
        let real = self.root.join(file.as_str());
        let here = std::env::current_dir()
            .ok()
            .filter(|_| !self.shows_absolute);
        let file = here.and_then(|here| relative(&here, &real)).unwrap_or(real);
        format!(
            "{}{}",
            file.display(),
            name.map(|name| format!("#{name}")).unwrap_or_default()
        )
    }

    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render_at(&self.shown(diagnostic.file), true) + "\n\n"
    }

    /// A line for each of the first warnings, since figures from a misread file look like any others.
    pub fn mention_warnings(&self) {
        const MAX_SHOWN: usize = 3;
        let found = self.library.diagnostics();
        let mut warnings = found
            .iter()
            .filter(|found| found.severity == Severity::Warning);
        for Diagnostic {
            file,
            line,
            column,
            message,
            ..
        } in warnings.by_ref().take(MAX_SHOWN)
        {
            output::warn(&format!("{}:{line}:{column}: {message}", self.shown(*file)));
        }
        if let more @ 1.. = warnings.count() {
            output::warn(&format!("and {more} more, which `loot check` shows"));
        }
    }

    pub fn refuse_errors(&self) -> Result<(), Failure> {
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

/// Says that figures leave out what only the game can run.
pub fn warn_of_custom_rules(names: impl IntoIterator<Item = Symbol>) {
    for name in names.into_iter().collect::<BTreeSet<_>>() {
        output::warn(&format!(
            "only the game can run the custom rule `{name}`, so here it drops nothing"
        ));
    }
}

pub fn is_assets(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name == "assets")
}

pub fn is_table_file(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    Syntax::ALL.iter().any(|syntax| {
        name.strip_suffix(syntax.extension())
            .is_some_and(|stem| stem.ends_with('.'))
    })
}

/// Stops just past the size limit, which the parser then reports.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(Limit::FileSize.max() + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Skips what is hidden, as editors' lock files are, and build folders, which a `CACHEDIR.TAG` marks.
fn table_files(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Failure> {
    let walk = WalkDir::new(folder)
        .max_depth(depth)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| {
            let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0
                || !(is_cache || entry.file_name().as_encoded_bytes().starts_with(b"."))
        });
    let mut files = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_table_file(entry.path()) => {
                files.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => match error.path() {
                // A link that loops or dangles hides no table, unless it is named like one.
                Some(path) if path.is_symlink() => {
                    let is_hidden = path
                        .file_name()
                        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                    files.extend((is_table_file(path) && !is_hidden).then(|| path.to_owned()));
                }
                path => return Err(Failure::path("read", path.unwrap_or(folder), &error)),
            },
        }
    }
    Ok(files)
}

/// An existing path, made absolute. Links are kept, since a linked file belongs to the folder that it is seen in.
pub fn located(path: &Path) -> Result<PathBuf, Failure> {
    let refuse = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => Failure::path("read", path, "there is no such file or folder"),
        _ => Failure::path("read", path, error),
    };
    fs::metadata(path).map_err(refuse)?;
    let mut tidy = PathBuf::new();
    for part in std::path::absolute(path).map_err(refuse)?.components() {
        if part == Component::ParentDir {
            if tidy.is_symlink() {
                tidy = fs::canonicalize(&tidy).map_err(refuse)?;
            }
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    Ok(tidy)
}

pub fn inside(root: &Path, file: &Path) -> Option<FilePath> {
    Some(FilePath::new(
        &file.strip_prefix(root).ok()?.to_string_lossy(),
    ))
}

fn outside(file: &Path) -> Failure {
    Failure::path(
        "use",
        file,
        "it is outside the asset root; give a --root that holds every file",
    )
}

fn relative(from: &Path, to: &Path) -> Option<PathBuf> {
    let (ups, rest) = from
        .ancestors()
        .enumerate()
        .find_map(|(ups, above)| Some((ups, to.strip_prefix(above).ok()?)))?;
    Some(
        std::iter::repeat_n(Component::ParentDir, ups)
            .chain(rest.components())
            .collect(),
    )
}
