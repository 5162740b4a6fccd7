//! The ways in which a game refers to a table.

use std::sync::Arc;

use bevy::{
    asset::AsAssetId,
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::{asset::DropTable, paths::TablePaths};
use crate::{Library, Table, format::TablePath};

/// The table that an entity drops from when it is [`Slain`](crate::plugin::Slain).
#[derive(Component, FromTemplate, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_insert = request_table)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin::components"]
pub struct LootTable(pub Handle<DropTable>);

impl AsAssetId for LootTable {
    type Asset = DropTable;

    fn as_asset_id(&self) -> AssetId<DropTable> {
        self.0.id()
    }
}

fn request_table(world: DeferredWorld, context: HookContext) {
    if let Some(table) = world.get::<LootTable>(context.entity)
        && let Some(paths) = world.get_resource::<TablePaths>()
    {
        paths.request_handle(&table.0);
    }
}

/// A table, given by its handle or its path. A path starts loading when it is first used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableRef {
    /// By handle.
    Handle(Handle<DropTable>),
    /// By path.
    Path(TablePath),
    /// Several tables that are rolled as one. See [`join`](Self::join).
    #[non_exhaustive]
    Joined(Arc<[TableRef]>),
}

impl TableRef {
    /// Adds tables that are rolled together with this one, as
    /// [`ExtraLootTables`](crate::plugin::ExtraLootTables) does for an entity.
    #[must_use]
    pub fn join(self, more: impl IntoIterator<Item: Into<Self>>) -> Self {
        let mut parts = self.parts().to_vec();
        for table in more {
            parts.extend_from_slice(table.into().parts());
        }
        if parts.len() == 1 {
            self
        } else {
            Self::Joined(parts.into())
        }
    }

    /// The table by its path, if that is known yet.
    #[inline]
    pub(super) fn pinned(handle: &Handle<DropTable>, paths: &TablePaths) -> Self {
        match paths.by_asset.get(&handle.id()) {
            Some(path) => Self::Path(*path),
            None => handle.into(),
        }
    }

    /// The single tables that it consists of. There is at least one.
    pub(crate) fn parts(&self) -> &[Self] {
        match self {
            Self::Joined(parts) => parts,
            single => std::slice::from_ref(single),
        }
    }

    /// Returns the table's path, if it is known yet. A new table starts loading at the next link.
    pub(crate) fn resolve(&self, paths: &TablePaths, library: &Library) -> Option<TablePath> {
        match self {
            Self::Handle(handle) => paths.resolve_handle(handle),
            Self::Path(path) => {
                let is_known =
                    library.table(*path).is_some() || library.files().any(|file| file == path.file);
                if !is_known {
                    paths.request_file(path.file);
                }
                Some(*path)
            }
            Self::Joined(parts) => {
                // Every part is requested, and the first gives the path.
                let resolved: Vec<_> = parts
                    .iter()
                    .map(|part| part.resolve(paths, library))
                    .collect();
                if resolved.contains(&None) {
                    None
                } else {
                    resolved[0]
                }
            }
        }
    }
}

impl From<Handle<DropTable>> for TableRef {
    fn from(handle: Handle<DropTable>) -> Self {
        Self::Handle(handle)
    }
}

impl From<&Handle<DropTable>> for TableRef {
    fn from(handle: &Handle<DropTable>) -> Self {
        Self::Handle(handle.clone())
    }
}

impl From<&LootTable> for TableRef {
    fn from(table: &LootTable) -> Self {
        Self::Handle(table.0.clone())
    }
}

impl From<TablePath> for TableRef {
    fn from(path: TablePath) -> Self {
        Self::Path(path)
    }
}

impl From<&str> for TableRef {
    fn from(path: &str) -> Self {
        Self::Path(path.into())
    }
}

impl From<&Table> for TableRef {
    fn from(table: &Table) -> Self {
        Self::Path(table.path())
    }
}
