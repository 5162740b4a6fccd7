//! Maps handles to table paths, and collects the tables that the game asks for.

use std::sync::{Mutex, MutexGuard};

use bevy::prelude::*;
use bevy_loot_core::internal::{HashMap, HashSet, lock};

use super::{
    asset::{DropTable, table_path},
    slots::AssetSlots,
};
use crate::{
    Diagnostic,
    format::{FilePath, TablePath},
};

#[derive(Resource, Default)]
pub(crate) struct TablePaths {
    pub(super) by_asset: HashMap<AssetId<DropTable>, TablePath>,
    /// The errors of the tables without a path that did not arrive in time.
    pub(super) timed_out: HashMap<AssetId<DropTable>, Diagnostic>,
    pub(super) slots: AssetSlots,
    /// A copy, so that `Loot` does not conflict with a game's `ResMut<AssetServer>`.
    pub(super) server: Option<AssetServer>,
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

    pub(crate) fn has_requested_handles(&self) -> bool {
        !self.requested().handles.is_empty()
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
    pub(crate) fn has_requested_files(&self) -> bool {
        let found_new = self.request_new_loads();
        let RequestedTables { handles, files } = &*self.requested();
        found_new || !files.is_empty() || handles.iter().any(|handle| handle.path().is_some())
    }

    /// Requests the tables whose handles only the game has. Returns whether there are any.
    fn request_new_loads(&self) -> bool {
        let Some(server) = &self.server else {
            return false;
        };
        let mut found_new = false;
        for id in self.slots.possible_ids() {
            if !self.by_asset.contains_key(&id)
                && let Some(handle) = server.get_id_handle(id)
                && (handle.path().is_some() || self.is_loading(id))
            {
                self.requested().handles.insert(handle);
                found_new = true;
            }
        }
        found_new
    }

    /// Whether the asset server is loading this table, and the time limit has not passed.
    pub(super) fn is_loading(&self, id: AssetId<DropTable>) -> bool {
        let server = self.server.as_ref();
        server.is_some_and(|server| server.load_state(id).is_loading())
            && !self.timed_out.contains_key(&id)
    }

    fn requested(&self) -> MutexGuard<'_, RequestedTables> {
        lock(&self.requested)
    }
}
