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
    root::{Document, Root},
};
use crate::project::files::{GUESSED_DEPTH, asset_path, is_table_file, nearest_assets};

/// What is known of where asset roots are.
#[derive(Default)]
struct Places {
    /// From `--root`.
    given: Option<PathBuf>,
    editor_folders: Vec<PathBuf>,
    /// The folders of the files that were opened outside all other roots.
    guesses: Vec<PathBuf>,
}

impl Places {
    /// The root of a file, and how deep to search it.
    fn of<'a>(&'a self, file: &'a Path) -> Option<(&'a Path, usize)> {
        let given = self.given.as_deref().filter(|root| file.starts_with(root));
        let above = || file.ancestors().skip(1);
        let nearest =
            |folders: &[PathBuf]| above().find(|own| folders.iter().any(|folder| folder == own));
        let known = given
            .or_else(|| nearest_assets(file))
            .or_else(|| nearest(&self.editor_folders));
        match known {
            Some(root) => Some((root, usize::MAX)),
            None => Some((nearest(&self.guesses)?, GUESSED_DEPTH)),
        }
    }
}

pub struct Roots {
    places: Places,
    by_root: BTreeMap<PathBuf, Root>,
    events: Sender<Event>,
}

impl Roots {
    pub fn new(given: Option<PathBuf>, events: Sender<Event>) -> Self {
        Self {
            places: Places {
                given,
                ..Places::default()
            },
            by_root: BTreeMap::new(),
            events,
        }
    }

    pub fn add_editor_folder(&mut self, folder: &Uri) {
        self.places.editor_folders.extend(folder.to_file_path());
    }

    /// Sets the editor's text of a file, or with `None` closes it. Other files than tables are ignored.
    pub fn set_document(&mut self, uri: &Uri, document: Option<Document>) {
        let Some(path) = uri.to_file_path().ok().filter(|path| is_table_file(path)) else {
            return;
        };
        if self.places.of(&path).is_none() {
            self.places
                .guesses
                .extend(path.parent().map(Path::to_owned));
        }
        if let Some((root, depth)) = self.places.of(&path) {
            let new = || Root::new(root, depth, self.events.clone());
            self.by_root.entry(root.to_owned()).or_insert_with(new);
        }
        // One root may be inside another.
        for (folder, root) in &mut self.by_root {
            if let Some(file) = asset_path(folder, &path) {
                root.set_document(file, document.clone());
            }
        }
    }

    pub fn get_mut(&mut self, folder: &Path) -> Option<&mut Root> {
        self.by_root.get_mut(folder)
    }

    pub fn find(&mut self, uri: &Uri) -> Option<(&mut Root, FilePath)> {
        let path = uri.to_file_path().ok()?;
        let (root, _) = self.places.of(&path)?;
        Some((self.by_root.get_mut(root)?, asset_path(root, &path)?))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Root> {
        self.by_root.values_mut()
    }

    pub fn publish(&mut self) {
        for (folder, root) in &mut self.by_root {
            root.publish(|path| self.places.of(path).is_some_and(|(own, _)| own == folder));
        }
    }
}
