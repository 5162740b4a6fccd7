//! Gives the editor's files to the library.

use bevy::prelude::*;
use bevy_loot_core::internal::{HashMap, LibraryExt, LiveFile, TableFileExt};

use crate::{Library, format::FilePath, tables::LootLibrary};

/// The editor's files that the game has not used so far. Each waits until the game needs it, so that
/// a table which the game never rolls costs nothing, and reports no error.
#[derive(Resource, Default)]
pub(super) struct EditorFiles {
    waiting: HashMap<FilePath, LiveFile>,
}

impl EditorFiles {
    pub(super) fn add(&mut self, files: Vec<(FilePath, LiveFile)>) {
        self.waiting.extend(files);
    }
}

/// All the files of one save are replaced in one frame, so no kill sees half of it.
pub(super) fn replace_files(mut files: ResMut<EditorFiles>, mut library: ResMut<LootLibrary>) {
    // A file can need others that the game has never had.
    while !files.waiting.is_empty() {
        let used = library.files().chain(library.sheets());
        let needed: Vec<_> = used
            .filter_map(|path| files.waiting.remove_entry(&path))
            .collect();
        if needed.is_empty() {
            return;
        }
        for (path, content) in needed {
            if !has_text(&library, path, content.as_ref()) {
                library.replace_text(path, content);
            }
        }
    }
}

/// On connecting, the game gets every file. It would be slow to parse them all again.
fn has_text(library: &Library, path: FilePath, bytes: &[u8]) -> bool {
    // A mapping file is always replaced, since the library then asks for its sheet.
    let file = library.file(path).filter(|file| file.sheet().is_none());
    file.is_some_and(|file| file.root().source().text.as_bytes() == bytes)
}
