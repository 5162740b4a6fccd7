//! What the inspector shows.

use bevy::prelude::*;
use bevy_loot_core::internal::HashSet;

use crate::{Table, format::TablePath, plugin::Loot};

/// What the inspector shows. Its keys change this, and the game can too.
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::inspector"]
#[non_exhaustive]
pub struct LootInspector {
    /// Whether the panel is visible. Notices and errors are always shown.
    pub is_open: bool,
    /// The page.
    pub page: InspectorPage,
    /// The table. If this is not a loaded table, the first is shown.
    pub table: Option<TablePath>,
    /// The player. If this is not one of [`Loot::players`], the first is shown.
    pub player: Option<Entity>,
    /// The number of rows that are scrolled off the top.
    pub(super) scroll: usize,
}

impl LootInspector {
    /// The width of the open panel at the right of the window, in UI pixels.
    pub const WIDTH: f32 = 470.0;
}

/// A page of the inspector.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[type_path = "bevy_loot::inspector"]
#[non_exhaustive]
pub enum InspectorPage {
    /// Each item's odds and how often it dropped, then pity and stock.
    #[default]
    Odds,
    /// The explanation of the table's last roll.
    Receipt,
}

/// The loaded tables. Those that are nested in others come last.
pub(super) fn sorted_tables<'a>(loot: &'a Loot) -> Vec<&'a Table> {
    let nested: HashSet<_> = loot.tables().flat_map(Table::nested_tables).collect();
    let mut tables: Vec<_> = loot.tables().collect();
    tables.sort_by_cached_key(|table| (nested.contains(&table.path()), table.path().to_string()));
    tables
}

/// The players, in the same order in every frame.
pub(super) fn sorted_players(loot: &Loot) -> Vec<Entity> {
    let mut players: Vec<_> = loot.players().collect();
    players.sort_by_key(|player| player.index_u32());
    players
}

/// The index of `selected` in a list, or 0 if it is not there.
pub(super) fn selected_index<T: PartialEq>(
    selected: Option<T>,
    list: impl Iterator<Item = T>,
) -> usize {
    list.map(Some)
        .position(|listed| listed == selected)
        .unwrap_or(0)
}
