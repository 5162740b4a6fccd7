//! The files under one asset root, the unsaved texts over them, and the tables that they give.

use std::{
    collections::{BTreeMap, BTreeSet},
    io, iter,
    sync::Arc,
    thread,
};

use bevy_loot_core::{
    Diagnostic, ItemTypes, Library,
    format::{FilePath, TableFile},
    internal::{FileSet, LibraryExt},
};
use rayon::{ThreadPoolBuilder, prelude::*};

use super::{
    disk::Disk,
    files::is_table_file,
    watch::Watcher,
    workspace::{Version, Workspace},
};

/// A change has no effect on the tables until [`link`](Self::link).
pub struct Project {
    pub disk: Arc<Disk>,
    pub watcher: Arc<Watcher>,
    /// The files that the command line named, directly or through their folder.
    pub named: BTreeSet<FilePath>,
    /// The same for plan files, if the command reads those.
    pub named_plans: BTreeSet<FilePath>,
    /// Warnings about the files in the named folders that look like tables and are skipped.
    pub misnamed: Vec<Diagnostic>,
    /// Whether the user's paths were absolute, in which case the output's are too.
    pub(super) shows_absolute: bool,
    /// Each file that existed when it was last read: its bytes, or why they cannot be read.
    on_disk: BTreeMap<FilePath, Result<Vec<u8>, String>>,
    unsaved: BTreeMap<FilePath, Vec<u8>>,
    /// The same as `on_disk`, for the game's item types.
    types: Option<Result<Vec<u8>, String>>,
    workspace: Workspace,
    /// The tables without the unsaved texts, once [`keep_saved`](Self::keep_saved) asks for them.
    saved: Option<Workspace>,
}

impl Project {
    /// It has read no table yet.
    pub fn new(disk: Disk) -> Self {
        let disk = Arc::new(disk);
        let mut project = Self {
            watcher: Arc::new(Watcher::new(disk.clone())),
            disk,
            named: BTreeSet::new(),
            named_plans: BTreeSet::new(),
            misnamed: Vec::new(),
            shows_absolute: false,
            on_disk: BTreeMap::new(),
            unsaved: BTreeMap::new(),
            types: None,
            workspace: Workspace::default(),
            saved: None,
        };
        project.read_types();
        project
    }

    /// A project with the same root, overlays and named files, which reads `file` in place of the
    /// one on disk. It has read no other file yet.
    pub fn with_file(&self, file: TableFile) -> Self {
        let mut copy = self.without_files();
        copy.named.clone_from(&self.named);
        copy.workspace.put(Version::Parsed(file));
        copy
    }

    /// A project with the same root and overlays.
    pub(super) fn without_files(&self) -> Self {
        let mut copy = Self::new(Disk::clone(&self.disk));
        copy.shows_absolute = self.shows_absolute;
        for &overlay in self.library().overlays() {
            copy.add_overlay(overlay);
        }
        copy
    }

    /// Reads the texts of these plans, in place of any others, so that a rename covers them.
    pub fn read_plan_texts(&mut self, files: impl IntoIterator<Item = FilePath>) {
        let read = |file| Some((file, self.disk.read(file).ok()?));
        self.workspace
            .texts
            .set_plans(files.into_iter().filter_map(read));
    }

    pub fn add_overlay(&mut self, file: FilePath) {
        self.workspaces()
            .for_each(|own| own.library.add_overlay(file));
    }

    /// From now on, also keeps the tables as a game has them. Call it before there is an unsaved text.
    pub fn keep_saved(&mut self) {
        self.saved = Some(self.workspace.fork());
    }

    /// The tables with every unsaved text.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn library(&self) -> &Library {
        &self.workspace.library
    }

    /// The tables on disk.
    pub fn saved(&self) -> &Workspace {
        self.saved.as_ref().expect("`keep_saved` was called")
    }

    /// The tables that a game would have if the unsaved texts of `files` were saved.
    pub fn saved_with(&self, files: &BTreeSet<FilePath>) -> Library {
        let mut library = self.saved().library.clone();
        for (file, bytes) in self.unsaved.iter().filter(|(file, _)| files.contains(file)) {
            library.insert_bytes(*file, bytes);
        }
        while !library.awaited().is_empty() {
            let sheets = library.sheets();
            for file in library.awaited() {
                let bytes = match sheets.contains(&file) {
                    true => self.disk.read_sheet(file),
                    false => self.disk.read(file),
                };
                match bytes {
                    Ok(bytes) => library.insert_bytes(file, bytes),
                    Err(error) => library.mark_failed_read(file, &error),
                }
            }
        }
        library.link();
        library
    }

    /// The files that are on disk or have an unsaved text. One may come twice.
    pub fn existing(&self) -> impl Iterator<Item = FilePath> {
        self.on_disk.keys().chain(self.unsaved.keys()).copied()
    }

    /// What was last read from the disk. `None` if there was no such file.
    pub fn on_disk(&self, file: FilePath) -> Option<Result<&[u8], &String>> {
        self.on_disk.get(&file).map(Result::as_deref)
    }

    /// Lays a text over the file on disk, or with `None` takes it away. Returns `false` if the
    /// tables will stay as they are.
    pub fn set_unsaved(&mut self, file: FilePath, bytes: Option<Vec<u8>>) -> bool {
        let Some(bytes) = bytes else {
            self.unsaved.remove(&file);
            self.read(vec![file], true);
            return self.workspace.changed.contains(&file);
        };
        let bytes = (self.disk.convert)(file, bytes);
        let has_changed = self.workspace.insert(file, &bytes);
        self.unsaved.insert(file, bytes);
        self.watcher.others().insert(file);
        has_changed
    }

    /// Reads these files again, and returns those that have changed on disk.
    pub fn reload(&mut self, files: impl IntoIterator<Item = FilePath>) -> Vec<FilePath> {
        let (types, tables): (Vec<_>, _) = files.into_iter().partition(is_types);
        let mut changed = self.read(tables, false);
        changed.extend(types.into_iter().filter(|_| self.read_types()));
        changed
    }

    /// Reads those of `files` that it does not have, and links.
    pub fn load(&mut self, files: impl IntoIterator<Item = FilePath>) {
        let is_new = |file: &FilePath| self.workspace.texts.get(*file).is_none() && !is_types(file);
        self.read(files.into_iter().filter(is_new).collect(), false);
        self.link();
    }

    /// Reads the files that are named or needed, and compiles what has changed.
    pub fn link(&mut self) {
        // These get an error if they cannot be read, even if no table needs them.
        let unreadable = self.on_disk.iter().filter(|(_, content)| content.is_err());
        let mut wanted = Vec::from_iter(unreadable.map(|(file, _)| *file));
        wanted.extend(self.named.iter().chain(self.library().overlays()));
        self.workspaces().for_each(|own| own.expect_only(&wanted));
        loop {
            let awaited = self.workspaces().flat_map(|own| own.library.awaited());
            let awaited = BTreeSet::from_iter(awaited);
            self.watch(&awaited);
            if awaited.is_empty() {
                break;
            }
            self.read(Vec::from_iter(awaited), true);
        }
        self.workspaces().for_each(Workspace::compile);
    }

    /// Watches files that a search may not find, for as long as the project has or needs them.
    fn watch(&mut self, files: &BTreeSet<FilePath>) {
        let mut known = BTreeSet::from_iter(self.workspaces().flat_map(|own| own.library.files()));
        known.extend(self.workspaces().flat_map(|own| own.library.sheets()));
        let mut others = self.watcher.others();
        others.retain(|file| known.contains(file));
        others.extend(files);
    }

    fn workspaces(&mut self) -> impl Iterator<Item = &mut Workspace> {
        iter::once(&mut self.workspace).chain(&mut self.saved)
    }

    /// Returns whether they have changed.
    fn read_types(&mut self) -> bool {
        let content = self.disk.read_types();
        let has_changed = content != self.types;
        if has_changed {
            self.workspaces()
                .for_each(|own| own.put_types(content.as_ref()));
            self.types = content;
        }
        has_changed
    }

    /// Returns the files that have changed. One that is as it was is skipped, unless `is_forced`.
    fn read(&mut self, mut files: Vec<FilePath>, is_forced: bool) -> Vec<FilePath> {
        let sheets = BTreeSet::from_iter(self.workspaces().flat_map(|own| own.library.sheets()));
        let mut changed = Vec::new();
        for &file in files.iter().filter(|file| sheets.contains(file)) {
            changed.extend(self.read_sheet(file).then_some(file));
        }
        // A sheet may be a table file too.
        let is_searched = self.disk.depth > 0;
        files.retain(|file| {
            !sheets.contains(file)
                || (is_searched && is_table_file(file.as_str().as_ref()))
                || self
                    .workspaces()
                    .any(|own| own.library.content(*file).is_some())
        });
        changed.retain(|file| !files.contains(file));
        changed.extend(self.read_tables(files, is_forced));
        changed
    }

    /// Gives a sheet to the mapping files that name it, and returns whether it has changed.
    fn read_sheet(&mut self, file: FilePath) -> bool {
        let on_disk = self.disk.read_sheet(file);
        if let Some(saved) = &mut self.saved {
            saved.put_sheet(file, on_disk.as_deref());
        }
        let unsaved = self.unsaved.get(&file).map(|bytes| Ok(&bytes[..]));
        (self.workspace).put_sheet(file, unsaved.unwrap_or(on_disk.as_deref()))
    }

    /// Reads and parses on every core.
    fn read_tables(&mut self, files: Vec<FilePath>, is_forced: bool) -> Vec<FilePath> {
        let read = |&file: &FilePath| {
            let bytes = self.disk.read(file);
            let content = match &bytes {
                Ok(bytes) => Some(Ok(bytes.clone())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                // A table may refer to a name that is refused, and that no file has.
                Err(error) => self.disk.has_entry(file).then(|| Err(error.to_string())),
            };
            let is_wanted = is_forced || content.as_ref() != self.on_disk.get(&file);
            is_wanted.then(|| (file, content, bytes.map(|own| Version::parse(file, &own))))
        };
        // Threads of its own, since the shared ones may be busy with slow odds.
        let readers = (files.len() > 1).then(|| {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            ThreadPoolBuilder::new()
                .num_threads(cores.min(files.len()))
                .build()
        });
        let results: Vec<_> = match readers {
            Some(Ok(readers)) => readers.install(|| files.par_iter().filter_map(read).collect()),
            _ => files.iter().filter_map(read).collect(),
        };

        let mut changed = Vec::new();
        for (file, content, version) in results {
            match content {
                Some(content) => self.on_disk.insert(file, content),
                None => self.on_disk.remove(&file),
            };
            let is_covered = self.unsaved.contains_key(&file);
            for workspace in self.workspaces().skip(usize::from(is_covered)) {
                match &version {
                    Ok(version) => _ = workspace.put(version.clone()),
                    Err(error) => workspace.put_error(file, error),
                }
            }
            changed.push(file);
        }
        changed
    }
}

fn is_types(file: &FilePath) -> bool {
    file.as_str() == ItemTypes::FILE_NAME
}
