//! The questions that a workspace and its snapshots answer.

use bevy_loot_core::format::{FilePath, TextPosition, TextRange};

use super::{
    completion::{self, Completion},
    hints::{self, Hint},
    hover::{self, Hover},
    rename::{self, Rename, RenameError},
    search::Occurrence,
};
use crate::project::{Snapshot, Workspace};

impl Workspace {
    /// What may be typed at a position. The caller filters it by what is typed already.
    pub fn completions(&self, file: FilePath, position: TextPosition) -> Vec<Completion> {
        completion::find(&self.texts, file, position).unwrap_or_default()
    }

    /// Where the table, file, item, rarity, counter, deck or pool at a position is defined.
    pub fn definitions(&self, file: FilePath, position: TextPosition) -> Vec<Occurrence> {
        self.texts.definitions(file, position)
    }

    /// Where the name at a position is used, in sheets too.
    pub fn references(
        &self,
        file: FilePath,
        position: TextPosition,
        with_definitions: bool,
    ) -> Vec<Occurrence> {
        self.texts.references(file, position, with_definitions)
    }

    /// The name that [`rename`](Self::rename) would change at a position, with its range.
    pub fn name_to_rename(
        &self,
        file: FilePath,
        position: TextPosition,
    ) -> Result<(TextRange, String), RenameError> {
        rename::prepare(&self.texts, file, position)
    }

    /// The edits that rename the item or the named table at a position. It changes nothing itself.
    pub fn rename(
        &self,
        file: FilePath,
        position: TextPosition,
        new_name: &str,
    ) -> Result<Rename, RenameError> {
        rename::rename(&self.texts, file, position, new_name)
    }
}

impl Snapshot {
    /// The chance a kill of each rule of a RON, JSON or TOML file. There are none while the file, or
    /// one that it needs, has errors.
    pub fn hints(&self, file: FilePath) -> Vec<Hint> {
        let file = self
            .texts
            .get(file)
            .filter(|file| file.text_syntax().is_some());
        match file.and_then(|file| file.parsed()) {
            Some(file) => hints::find(&self.library, file),
            None => Vec::new(),
        }
    }

    /// The meaning of the key at a position, or the odds, wait and other sources of the item there.
    pub fn hover(&self, file: FilePath, position: TextPosition) -> Option<Hover> {
        hover::find(&self.library, self.texts.get(file)?, position)
    }
}
