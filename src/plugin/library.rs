//! The running game's files and overlays.

use bevy::prelude::*;

use crate::{
    Library,
    diagnostic::FilePath,
    format::{Document, TableFile},
};

/// Changes a running game's tables without touching a file. Each change is a reload, in the next
/// [`LootSystems::Link`](super::LootSystems::Link).
///
/// It dereferences to the [`Library`], read-only. For odds and meters, use [`Loot`](super::Loot).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn apply_download(mut library: ResMut<LootLibrary>) {
///     library.replace_text("loot/rat.loot.ron", r#"(drops: [(item: "tail", chance: "1/3")])"#);
/// }
/// ```
#[derive(Resource, Reflect, Deref)]
#[reflect(Resource)]
pub struct LootLibrary(#[reflect(ignore)] pub(super) Library);

impl LootLibrary {
    /// Adds or replaces a file, as a save of it would. Text with errors is reported, and the last good tables serve.
    #[doc(alias = "wasm")]
    pub fn replace_text(&mut self, path: impl Into<FilePath>, text: impl AsRef<[u8]>) {
        self.0.insert_bytes(path, text);
    }

    /// The same for a document that was built in code.
    pub fn replace_document(&mut self, path: impl Into<FilePath>, document: Document) {
        self.0.insert(TableFile::from_document(path, document));
    }

    /// Applies an overlay after the others, and loads its file unless that has been given.
    pub fn add_overlay(&mut self, path: impl Into<FilePath>) {
        self.0.add_overlay(path);
    }

    /// Stops applying an overlay.
    pub fn remove_overlay(&mut self, path: impl Into<FilePath>) {
        self.0.remove_overlay(path);
    }
}
