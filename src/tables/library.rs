//! The files and overlays of the running game.

use bevy::prelude::*;

use crate::{
    Library, Lookup,
    format::{Document, FilePath, TableFile},
};

/// Changes the tables of a running game without writing a file. Each change is applied like a
/// reload, in the next [`LootSystems::Link`](crate::plugin::LootSystems::Link). A change that is slow
/// to compile goes live some frames later; [`is_settled`](Library::is_settled) tells when.
///
/// It dereferences to a read-only [`Library`]. For odds and pity meters, use
/// [`Loot`](crate::plugin::Loot).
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
#[type_path = "bevy_loot::plugin::library"]
pub struct LootLibrary(#[reflect(ignore)] pub(crate) Library);

impl LootLibrary {
    /// Adds or replaces a file. If the text has errors, they are reported, and the last good tables
    /// stay in use.
    ///
    /// Loading the same path does not undo this. Saving a change to the file on disk does.
    #[doc(alias = "wasm")]
    pub fn replace_text(&mut self, path: impl Into<FilePath>, text: impl AsRef<[u8]>) {
        self.0.insert_bytes(path, text);
    }

    /// Adds or replaces a file with a document that was built in code.
    pub fn replace_document(&mut self, path: impl Into<FilePath>, document: Document) {
        self.0.insert(TableFile::from_document(path, document));
    }

    /// Applies an overlay after the others, and loads its file if the library does not have it.
    pub fn add_overlay(&mut self, path: impl Into<FilePath>) {
        self.0.add_overlay(path);
    }

    /// Stops applying an overlay.
    pub fn remove_overlay(&mut self, path: impl Lookup<FilePath>) {
        self.0.remove_overlay(path);
    }
}
