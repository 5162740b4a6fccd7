//! Finds the table for a roll, or the reason why there is none.

use bevy::prelude::*;

use bevy_loot_core::internal::LibraryExt;
use serde::{Deserialize, Serialize};

use super::{
    asset::table_path,
    background::Urgency,
    joined::JoinedTables,
    library::LootLibrary,
    link::{link, link_tables},
    paths::TablePaths,
    table_ref::TableRef,
};
use crate::{
    Diagnostic, Diagnostics, ItemId, Table, TableStatus,
    format::{Severity, TablePath},
};

/// Why a table was not rolled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotRolled {
    /// The table has not loaded yet. Try again in a later frame.
    #[error("the table is still loading")]
    Loading,
    /// The table has errors, and no earlier good version.
    #[error("{0}")]
    Failed(Diagnostics),
}

/// The table that a death or an opening asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<TablePath>", into = "Vec<TablePath>")]
pub(crate) enum TableRequest {
    Table(TableRef),
    /// The table that this item `opens`.
    Bag(ItemId),
    /// An entity without a `LootTable` was opened.
    Missing,
}

/// In a save, the file of a bag whose table is not known yet.
const BAG_FILE: &str = "(bag)";

impl From<Vec<TablePath>> for TableRequest {
    fn from(paths: Vec<TablePath>) -> Self {
        match paths[..] {
            [] => Self::Missing,
            [
                TablePath {
                    file,
                    name: Some(item),
                },
            ] if file.as_str() == BAG_FILE => Self::Bag(item.as_str().into()),
            [first, ref rest @ ..] => Self::Table(TableRef::from(first).join(rest.iter().copied())),
        }
    }
}

impl From<TableRequest> for Vec<TablePath> {
    fn from(request: TableRequest) -> Self {
        request.to_paths()
    }
}

impl TableRequest {
    /// The form for a save. It is empty if a table has no path.
    pub(crate) fn to_paths(&self) -> Vec<TablePath> {
        let path = |part: &TableRef| match part {
            TableRef::Handle(handle) => handle.path().map(table_path),
            TableRef::Path(path) => Some(*path),
            TableRef::Joined(_) => None,
        };
        match self {
            Self::Table(table) => {
                let paths = table.parts().iter().map(path);
                paths.collect::<Option<_>>().unwrap_or_default()
            }
            Self::Bag(item) => vec![format!("{BAG_FILE}#{item}").as_str().into()],
            Self::Missing => Vec::new(),
        }
    }

    /// Whether [`to_paths`](Self::to_paths) knows each of its tables.
    #[inline]
    pub(crate) fn is_savable(&self) -> bool {
        let Self::Table(table) = self else {
            return true;
        };
        let mut parts = table.parts().iter();
        !parts.any(|part| matches!(part, TableRef::Handle(handle) if handle.path().is_none()))
    }

    /// Replaces handles with their paths, and requests the unknown ones. Returns whether it is
    /// savable now.
    pub(crate) fn pin(&mut self, paths: &TablePaths) -> bool {
        if let Self::Table(table) = self {
            let mut parts = table.parts().iter().map(|part| match part {
                TableRef::Handle(handle) => {
                    paths.request_handle(handle);
                    TableRef::pinned(handle, paths)
                }
                path => path.clone(),
            });
            if let Some(first) = parts.next() {
                *table = first.join(parts);
            }
        }
        self.is_savable()
    }

    /// Returns the table's path, if it is known yet.
    pub(crate) fn path(&self, world: &World) -> Option<TablePath> {
        let library = world.resource::<LootLibrary>();
        match self {
            Self::Table(table) => table.resolve(world.resource(), library),
            Self::Bag(item) => library.item(*item)?.opens,
            Self::Missing => None,
        }
    }

    /// The paths of the tables that are joined to the first.
    pub(crate) fn extra_paths(&self, world: &World) -> Vec<TablePath> {
        let Self::Table(TableRef::Joined(parts)) = self else {
            return Vec::new();
        };
        let library = world.resource::<LootLibrary>();
        let paths = parts[1..]
            .iter()
            .map(|part| part.resolve(world.resource(), library));
        paths.flatten().collect()
    }

    /// Returns the table. If it is not ready, this links first, since it may have just been added.
    pub(crate) fn find(&self, world: &mut World) -> Result<Table, NotRolled> {
        if let Self::Table(TableRef::Joined(parts)) = self {
            // All are looked up before any result is used, so that they load at the same time.
            let find = |part: &TableRef| Self::Table(part.clone()).find(world);
            let results: Vec<_> = parts.iter().map(find).collect();
            let tables = results.into_iter().collect::<Result<_, _>>()?;
            return world
                .resource::<JoinedTables>()
                .join(tables)
                .map_err(NotRolled::Failed);
        }
        if let Some(table) = self.ready_table(world) {
            return Ok(table);
        }
        link_tables(world);
        let library = world.resource::<LootLibrary>();
        if let Some(path) = self.path(world)
            && library.table(path).is_none()
            && library.needs_only_link(path.file)
        {
            link(world, Urgency::Now);
        }
        self.ready_table(world)
            .ok_or_else(|| self.why_not_ready(world))
    }

    fn ready_table(&self, world: &World) -> Option<Table> {
        let path = self.path(world)?;
        world.resource::<LootLibrary>().table(path).cloned()
    }

    fn why_not_ready(&self, world: &World) -> NotRolled {
        let library = world.resource::<LootLibrary>();
        if let Some(path) = self.path(world) {
            return match library.status(path) {
                TableStatus::Failed(errors) => NotRolled::Failed(errors),
                TableStatus::Loading | TableStatus::Ready => NotRolled::Loading,
            };
        }
        let paths = world.resource::<TablePaths>();
        match self {
            Self::Table(TableRef::Handle(handle)) if paths.is_loading(handle.id()) => {
                NotRolled::Loading
            }
            Self::Table(TableRef::Handle(handle)) => {
                let timeout = paths.timed_out.get(&handle.id()).cloned();
                NotRolled::Failed(timeout.map_or_else(no_asset_error, Into::into))
            }
            Self::Table(_) => NotRolled::Failed(no_asset_error()),
            Self::Bag(_) if !library.is_settled() || paths.has_requested_files() => {
                NotRolled::Loading
            }
            Self::Bag(_) | Self::Missing => self.without_table(),
        }
    }

    /// The error of a bag or an entity that has no table.
    pub(crate) fn without_table(&self) -> NotRolled {
        NotRolled::Failed(error_without_table(&match self {
            Self::Bag(item) => format!("no loaded `items` list says what `{item}` opens"),
            _ => "the entity that was opened has no `LootTable`".to_owned(),
        }))
    }
}

pub(crate) fn no_asset_error() -> Diagnostics {
    error_without_table("the handle belongs to no `DropTable`")
}

fn error_without_table(message: &str) -> Diagnostics {
    Diagnostic::new(Severity::Error, "(no table)", message).into()
}
