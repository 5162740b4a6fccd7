//! Maps handles to table paths, and collects the tables that the game asks for.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;

use super::asset::{DropTable, table_path};
use crate::{
    collections::{HashMap, HashSet},
    diagnostic::{FilePath, TablePath},
};

#[derive(Resource, Default)]
pub(in crate::plugin) struct TablePaths {
    pub(super) by_asset: HashMap<AssetId<DropTable>, TablePath>,
    /// In a mutex, because `Loot` adds to it and has only read access.
    requested: Mutex<RequestedTables>,
}

/// The new tables that the game has asked for since the last link.
#[derive(Default)]
pub(super) struct RequestedTables {
    pub(super) handles: HashSet<Handle<DropTable>>,
    pub(super) files: HashSet<FilePath>,
}

impl TablePaths {
    /// Returns the path of a handle, if it is known yet. A new handle is read at the next link.
    pub(super) fn resolve_handle(&self, handle: &Handle<DropTable>) -> Option<TablePath> {
        if let Some(path) = self.by_asset.get(&handle.id()) {
            return Some(*path);
        }
        self.requested().handles.insert(handle.clone());
        handle.path().map(table_path)
    }

    /// Like [`resolve_handle`](Self::resolve_handle), without the cost of making a path.
    pub(super) fn request_handle(&self, handle: &Handle<DropTable>) {
        if !self.by_asset.contains_key(&handle.id()) {
            self.requested().handles.insert(handle.clone());
        }
    }

    pub(super) fn request_file(&self, file: FilePath) {
        self.requested().files.insert(file);
    }

    pub(super) fn take_requested(&self) -> RequestedTables {
        std::mem::take(&mut self.requested())
    }

    /// Whether the next link will have a new file to load.
    pub(in crate::plugin) fn has_requested_files(&self) -> bool {
        let RequestedTables { handles, files } = &*self.requested();
        !files.is_empty() || handles.iter().any(|handle| handle.path().is_some())
    }

    fn requested(&self) -> MutexGuard<'_, RequestedTables> {
        self.requested
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
