//! The asset, and the ways to name a table.

use bevy::{asset::AssetPath, prelude::*};

use super::LootTable;
use crate::{
    Diagnostics, Table,
    diagnostic::{FilePath, TablePath},
    format::{Document, TableFile},
};

/// A table file, or one of its named tables: `assets.load("loot/boss.loot.ron#bag")`.
///
/// A file with errors still loads as far as Bevy knows, so that the last good version can serve. Ask
/// [`Loot::status`](super::Loot::status) whether a table can be rolled. A table stays loaded once it has been used.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct DropTable {
    pub(super) path: TablePath,
    /// `None` for a named table, which is read with its file.
    pub(super) content: Option<Result<TableFile, Diagnostics>>,
}

impl DropTable {
    /// A table built in code. Streams and saves know it by `path`, which need not exist, and its references start there.
    pub fn from_document(path: impl Into<FilePath>, document: Document) -> Self {
        let file = TableFile::from_document(path, document);
        Self::of_file(file.path(), Ok(file))
    }

    /// A table from text, in the format that `path` names. Its errors are reported as a file's are.
    ///
    /// It replaces any table of that path, if its handle is held until the next frame.
    pub fn from_text(path: impl Into<FilePath>, text: impl AsRef<[u8]>) -> Self {
        let path = path.into();
        Self::of_file(path, TableFile::parse(path, text))
    }

    pub(super) fn of_file(path: FilePath, content: Result<TableFile, Diagnostics>) -> Self {
        Self {
            path: path.into(),
            content: Some(content),
        }
    }

    /// Where the table is.
    pub fn path(&self) -> TablePath {
        self.path
    }
}

/// A table, by its handle or its path. A path starts loading when it is first used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableRef {
    /// By handle.
    Handle(Handle<DropTable>),
    /// By path.
    Path(TablePath),
}

macro_rules! table_ref_from {
    ($($source:ty: $value:ident => $convert:expr),* $(,)?) => {$(
        impl From<$source> for TableRef {
            fn from($value: $source) -> Self {
                $convert
            }
        }
    )*};
}

table_ref_from! {
    Handle<DropTable>: handle => Self::Handle(handle),
    &Handle<DropTable>: handle => Self::Handle(handle.clone()),
    &LootTable: table => Self::Handle(table.0.clone()),
    TablePath: path => Self::Path(path),
    &str: path => Self::Path(path.into()),
    &Table: table => Self::Path(table.path()),
}

pub(super) fn table_path(path: &AssetPath<'_>) -> TablePath {
    TablePath {
        file: FilePath::new(&path.without_label().to_string()),
        name: path.label().map(Into::into),
    }
}
