//! Finds the asset root of each file that the editor opens, and keeps a project for each root.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::mpsc::Sender,
};

use bevy_loot_core::format::FilePath;
use gen_lsp_types::Uri;

use super::{
    event::Event,
    project::{Document, Project},
};
use crate::project::files::{asset_path, is_assets, is_table_file};

/// How deep to search a root that is only a guess, which could be as large as a home folder.
const GUESSED_DEPTH: usize = 4;

/// What is known of where asset roots are.
#[derive(Default)]
struct Roots {
    /// From `--root`.
    given: Option<PathBuf>,
    editor_folders: Vec<PathBuf>,
    /// The folders of the files that were opened outside all other roots.
    guesses: Vec<PathBuf>,
}

impl Roots {
    /// The root of a file, and how deep to search it.
    fn of<'a>(&'a self, file: &'a Path) -> Option<(&'a Path, usize)> {
        let given = self.given.as_deref().filter(|root| file.starts_with(root));
        let above = || file.ancestors().skip(1);
        let nearest =
            |folders: &[PathBuf]| above().find(|own| folders.iter().any(|folder| folder == own));
        let known = given
            .or_else(|| above().find(|folder| is_assets(folder)))
            .or_else(|| nearest(&self.editor_folders));
        match known {
            Some(root) => Some((root, usize::MAX)),
            None => Some((nearest(&self.guesses)?, GUESSED_DEPTH)),
        }
    }
}

pub struct Projects {
    roots: Roots,
    by_root: BTreeMap<PathBuf, Project>,
    events: Sender<Event>,
}

impl Projects {
    pub fn new(given: Option<PathBuf>, events: Sender<Event>) -> Self {
        Self {
            roots: Roots {
                given,
                ..Roots::default()
            },
            by_root: BTreeMap::new(),
            events,
        }
    }

    pub fn add_editor_folder(&mut self, folder: &Uri) {
        self.roots.editor_folders.extend(folder.to_file_path());
    }

    /// Sets the editor's text of a file, or with `None` closes it. Other files than tables are ignored.
    pub fn set_document(&mut self, uri: &Uri, document: Option<Document>) {
        let Some(path) = uri.to_file_path().ok().filter(|path| is_table_file(path)) else {
            return;
        };
        if self.roots.of(&path).is_none() {
            self.roots.guesses.extend(path.parent().map(Path::to_owned));
        }
        if let Some((root, depth)) = self.roots.of(&path) {
            let new = || Project::new(root.to_owned(), depth, self.events.clone());
            self.by_root.entry(root.to_owned()).or_insert_with(new);
        }
        // One root may be inside another.
        for project in self.by_root.values_mut() {
            if let Some(file) = asset_path(&project.root, &path) {
                project.set_document(file, document.clone());
            }
        }
    }

    pub fn note_disk_change(&mut self, path: &Path) {
        for project in self.by_root.values_mut() {
            if let Some(file) = asset_path(&project.root, path) {
                project.note_disk_change(file);
            }
        }
    }

    /// Treats every file as changed on disk.
    pub fn mark_all_stale(&mut self) {
        for project in self.by_root.values_mut() {
            for file in project.workspace.files().collect::<Vec<_>>() {
                project.note_disk_change(file);
            }
        }
    }

    pub fn find(&mut self, uri: &Uri) -> Option<(&mut Project, FilePath)> {
        let path = uri.to_file_path().ok()?;
        let (root, _) = self.roots.of(&path)?;
        Some((self.by_root.get_mut(root)?, asset_path(root, &path)?))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Project> {
        self.by_root.values_mut()
    }

    pub fn publish(&mut self) {
        for (root, project) in &mut self.by_root {
            project.publish(|path| self.roots.of(path).is_some_and(|(own, _)| own == root));
        }
    }
}
