//! Several tables that are rolled as one.

use std::sync::Mutex;

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_loot_core::internal::{HashMap, lock};

use super::{
    asset::DropTable,
    paths::TablePaths,
    table_ref::{LootTable, TableRef},
};
use crate::{Diagnostics, Table, format::TablePath};

/// More tables that an entity drops from after its [`LootTable`], such as those of its zone and of
/// an elite modifier.
///
/// They are all rolled as one: with one roll number, one
/// [`LootRolled`](crate::plugin::LootRolled), and the `kills` of the `LootTable`. Insert this before
/// [`Slain`](crate::plugin::Slain), or in the same bundle. For the joint odds, give
/// [`Loot`](crate::plugin::Loot) the pair `(&table, &extra_tables)`.
#[doc(alias = "zone table", alias = "multiple tables")]
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_insert = request_tables)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin"]
pub struct ExtraLootTables(pub Vec<Handle<DropTable>>);

fn request_tables(world: DeferredWorld, context: HookContext) {
    if let Some(tables) = world.get::<ExtraLootTables>(context.entity)
        && let Some(paths) = world.get_resource::<TablePaths>()
    {
        for handle in &tables.0 {
            paths.request_handle(handle);
        }
    }
}

impl From<(&LootTable, &ExtraLootTables)> for TableRef {
    fn from((table, extra): (&LootTable, &ExtraLootTables)) -> Self {
        Self::from(table).join(&extra.0)
    }
}

/// All the tables that an entity drops from.
#[inline(always)]
pub(crate) fn tables_of(world: &World, entity: Entity) -> Option<TableRef> {
    let entity = world.get_entity(entity).ok()?;
    let table = entity.get::<LootTable>()?;
    let paths = world.get_resource::<TablePaths>()?;
    Some(match entity.get::<ExtraLootTables>() {
        Some(extra) => (table, extra).into(),
        None => TableRef::pinned(&table.0, paths),
    })
}

/// Joining visits every rule, so each combination of tables is joined once.
#[derive(Resource, Default)]
pub(crate) struct JoinedTables(Mutex<HashMap<Vec<TablePath>, JoinResult>>);

struct JoinResult {
    parts: Vec<Table>,
    joined: Result<Table, Diagnostics>,
}

impl JoinedTables {
    /// `parts` must not be empty.
    pub(crate) fn join(&self, parts: Vec<Table>) -> Result<Table, Diagnostics> {
        let paths: Vec<_> = parts.iter().map(Table::path).collect();
        let mut cache = lock(&self.0);
        if let Some(cached) = cache.get(&paths)
            && cached.parts.iter().zip(&parts).all(|(a, b)| a.is_same(b))
        {
            return cached.joined.clone();
        }
        let joined = parts[0].join(&parts[1..]);
        let result = JoinResult {
            parts,
            joined: joined.clone(),
        };
        cache.insert(paths, result);
        joined
    }
}
