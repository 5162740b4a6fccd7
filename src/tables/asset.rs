//! The table asset.

use bevy::{asset::AssetPath, prelude::*};

use crate::{
    Diagnostics,
    format::{Document, FilePath, TableFile, TablePath},
};

/// A table file, or one of its named tables: `assets.load("loot/boss.loot.ron#bag")`.
///
/// Bevy sees a file with errors as loaded, so that its last good version can stay in use. Ask
/// [`Loot::status`](crate::plugin::Loot::status) whether a table can be rolled. A table stays
/// loaded once it has been used.
#[derive(Asset, TypePath, Clone, Debug)]
#[type_path = "bevy_loot::plugin::asset"]
pub struct DropTable {
    pub(super) path: TablePath,
    /// `None` for a named table, whose content is in the asset of its file.
    pub(super) content: Option<Result<TableFile, Diagnostics>>,
}

impl DropTable {
    /// Creates a table from a document that was built in code.
    ///
    /// `path` does not need to exist. It identifies the table in streams and saves, and the
    /// document's references are relative to it.
    pub fn from_document(path: impl Into<FilePath>, document: Document) -> Self {
        let file = TableFile::from_document(path, document);
        Self::from_file(file.path(), Ok(file))
    }

    /// Parses a table from text. The extension of `path` selects the format, and errors are
    /// reported like those of a file.
    ///
    /// It replaces any table with that path, if its handle is kept until the next frame.
    pub fn from_text(path: impl Into<FilePath>, text: impl AsRef<[u8]>) -> Self {
        let path = path.into();
        Self::from_file(path, TableFile::parse(path, text))
    }

    pub(super) fn from_file(path: FilePath, content: Result<TableFile, Diagnostics>) -> Self {
        Self {
            path: path.into(),
            content: Some(content),
        }
    }

    /// The table's path.
    pub fn path(&self) -> TablePath {
        self.path
    }
}

pub(super) fn table_path(path: &AssetPath<'_>) -> TablePath {
    TablePath {
        file: FilePath::new(&path.without_label().to_string()),
        name: path.label().map(Into::into),
    }
}
