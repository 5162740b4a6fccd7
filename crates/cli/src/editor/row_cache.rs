//! Keeps the overview's final rows, so that an edit costs only the tables that it reaches.

use std::{collections::HashMap, sync::Mutex};

use bevy_loot_core::{
    Library,
    analysis::{OverviewRow, TableVersion},
    format::TablePath,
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
        let occasion = library.occasion(path);
        let rows = || {
            self.0
                .lock()
                .expect("nothing panics while it holds the lock")
        };
        if let Some((known, row)) = rows().get(&path)
            && known.table.is_same(table)
            && known.occasion == occasion
        {
            return row.clone();
        }
        let row = compute();
        if row.is_final {
            rows().insert(
                path,
                (TableVersion::new(table.clone(), occasion), row.clone()),
            );
        }
        row
    }
}
