//! Frees replaced tables in a background task. Freeing hundreds of them takes milliseconds.

use bevy::{
    prelude::*,
    tasks::{AsyncComputeTaskPool, TaskPool},
};

use bevy_loot_core::internal::TableExt;

use crate::Table;

/// Holds each replaced table until messages, reports and the game have let go of it.
#[derive(Resource, Default)]
pub(super) struct RetiredTables(pub(super) Vec<Table>);

pub(super) fn free_unused(mut retired: ResMut<RetiredTables>) {
    let is_unused = |table: &mut Table| !table.is_shared();
    let unused: Vec<_> = retired.0.extract_if(.., is_unused).collect();
    if !unused.is_empty() {
        let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
        pool.spawn(async move { drop(unused) }).detach();
    }
}
