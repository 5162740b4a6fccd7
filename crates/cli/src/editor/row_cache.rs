//! Keeps the overview's final rows, so that an edit costs only the tables that it reaches.

use std::{collections::HashMap, sync::Mutex};

use bevy_loot_core::{
    Library,
    analysis::{OverviewRow, TableVersion},
    format::TablePath,
    internal::{TableVersionExt, lock},
};

#[derive(Default)]
pub struct RowCache(Mutex<HashMap<TablePath, (TableVersion, OverviewRow)>>);

impl RowCache {
    pub fn get_or_compute(
        &self,
        library: &Library,
        path: TablePath,
        compute: impl FnOnce() -> OverviewRow,
    ) -> OverviewRow {
        // Errors change a row, but leave its last good table in place.
        let Some(table) = library
            .table(path)
            .filter(|_| library.errors(path).is_empty())
        else {
            return compute();
        };
        let version = TableVersion::new(table.clone(), library.occasion(path));
        if let Some((known, row)) = lock(&self.0).get(&path)
            && known.is_same(&version)
        {
            return row.clone();
        }
        let row = compute();
        if row.is_final {
            lock(&self.0).insert(path, (version, row.clone()));
        }
        row
    }
}
