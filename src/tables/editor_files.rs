//! Gives the files of the live link to the library.

use bevy::prelude::*;
use bevy_loot_core::internal::{HashMap, LibraryExt, LiveFile, TableFileExt};

use crate::{Library, format::FilePath};

/// The editor's files that the game has not used so far. Each waits until the game needs it, so that
/// a table which the game never rolls costs nothing, and reports no error.
#[derive(Resource, Default)]
pub(crate) struct EditorFiles {
    waiting: HashMap<FilePath, LiveFile>,
}

impl EditorFiles {
    pub(crate) fn add(&mut self, files: Vec<(FilePath, LiveFile)>) {
        self.waiting.extend(files);
    }

    /// It only reads, so the library does not count as changed in every frame.
    pub(super) fn is_needed_by(&self, library: &Library) -> bool {
        let mut used = library.files().chain(library.sheets());
        !self.waiting.is_empty() && used.any(|path| self.waiting.contains_key(&path))
    }

    /// Call it just before linking, so that no kill sees the game's own version or half of a save.
    /// Returns the files that it replaced.
    pub(super) fn replace_in(&mut self, library: &mut Library) -> Vec<FilePath> {
        let mut replaced = Vec::new();
        // A file can need others that the game has never had.
        while self.is_needed_by(library) {
            let used = library.files().chain(library.sheets());
            let needed: Vec<_> = used
                .filter_map(|path| self.waiting.remove_entry(&path))
                .collect();
            for (path, content) in needed {
                if !has_text(library, path, content.as_ref()) {
                    library.insert_bytes(path, content);
                    replaced.push(path);
                }
            }
        }
        replaced
    }
}

/// On connecting, the game gets every file. It would be slow to parse them all again.
fn has_text(library: &Library, path: FilePath, bytes: &[u8]) -> bool {
    // A mapping file is always replaced, since the library then asks for its sheet.
    let file = library.file(path).filter(|file| file.sheet().is_none());
    file.is_some_and(|file| file.root().source().text.as_bytes() == bytes)
}
