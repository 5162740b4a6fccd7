//! The table asset.

use std::{fmt, sync::Arc};

use bevy::{asset::AssetPath, prelude::*};
use bevy_loot_core::internal::DocumentExt;

use super::check::{TableCheck, Verdict};
use crate::{
    Diagnostics,
    format::{Document, FilePath, TableFile, TablePath},
};

/// A table file, or one of its named tables: `assets.load("loot/boss.loot.ron#bag")`.
///
/// It is loaded with its dependencies once it can be rolled, so a loading screen waits for the files
/// that it needs. If it has errors and no earlier good version, its dependencies have failed. A table
/// stays loaded once it has been used.
#[derive(Asset, TypePath, Clone)]
#[type_path = "bevy_loot::plugin::asset"]
pub struct DropTable {
    pub(super) path: TablePath,
    /// `None` for a named table, whose content is in the asset of its file.
    pub(super) content: Option<Result<TableFile, Diagnostics>>,
    /// The bytes of a spreadsheet, for a mapping file that the game gave as text or as a document.
    pub(super) sheet: Option<Arc<[u8]>>,
    #[dependency]
    pub(super) check: Option<Handle<TableCheck>>,
    pub(super) verdict: Option<Arc<Verdict>>,
}

impl fmt::Debug for DropTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DropTable")
            .field("path", &self.path)
            .field("content", &self.content)
            .finish_non_exhaustive()
    }
}

impl DropTable {
    /// Creates a table from a document that was built in code.
    ///
    /// `path` does not need to exist. It identifies the table in streams and saves, and the
    /// document's references are relative to it. If another table that was built in code has this
    /// path and other rules, the new one is called `path (2)`, so each handle rolls its own table.
    pub fn from_document(path: impl Into<FilePath>, document: Document) -> Self {
        let file = TableFile::from_document(path, document);
        Self::from_file(file.path(), Ok(file))
    }

    /// Parses a table from text. The extension of `path` selects the format, and errors are
    /// reported like those of a file.
    ///
    /// It replaces a file with that path, if its handle is kept until the next frame.
    pub fn from_text(path: impl Into<FilePath>, text: impl AsRef<[u8]>) -> Self {
        let path = path.into();
        Self::from_file(path, TableFile::parse(path, text))
    }

    pub(super) fn from_file(path: FilePath, content: Result<TableFile, Diagnostics>) -> Self {
        Self {
            path: path.into(),
            content: Some(content),
            sheet: None,
            check: None,
            verdict: None,
        }
    }

    /// The table's path.
    pub fn path(&self) -> TablePath {
        self.path
    }
}

/// A table that was built in code, without a path: `tables.add(document)`.
///
/// Streams and saves know it by its `id`, or else by its rules. Its references are relative to the
/// asset folder.
impl From<Document> for DropTable {
    fn from(document: Document) -> Self {
        let name = document
            .id
            .clone()
            .unwrap_or_else(|| format!("{:016x}", document.content_hash()));
        let name = name.replace(['/', '\\', '#', ':'], "_");
        Self::from_document(format!("(code) {name}").as_str(), document)
    }
}

pub(super) fn table_path(path: &AssetPath<'_>) -> TablePath {
    TablePath {
        file: FilePath::new(&path.without_label().to_string()),
        name: path.label().map(Into::into),
    }
}
