//! An on-screen panel of odds, pity, stock and receipts, and notices of what a save changed.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_loot::prelude::*;
//! App::new().add_plugins((DefaultPlugins, LootPlugin::default(), LootInspectorPlugin::default())).run();
//! ```

mod keys;
mod lettering;
mod notices;
mod page;
mod panel;
mod range;
mod rows;
mod seen;

use bevy::{
    camera::visibility::VisibilitySystems, prelude::*, text::load_font_assets_into_font_collection,
    ui::UiSystems,
};

pub use self::{
    keys::InspectorKeys, lettering::AnyScript, range::normal_range, rows::rarity_colour,
};
use crate::{
    Table,
    diagnostic::TablePath,
    plugin::{Loot, LootLibrary, LootPlugin, LootSettings, LootSystems},
};

/// Adds the inspector to a game that has the [`LootPlugin`] and a camera. F1 opens it.
///
/// It turns on [`LootSettings::receipts`], and changes no roll.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LootInspectorPlugin {}

/// What the inspector shows. Its keys change this, and so may the game.
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LootInspector {
    /// Whether the panel is on screen. Notices and errors show either way.
    pub is_open: bool,
    /// The page.
    pub page: InspectorPage,
    /// The table. If this names no loaded table, the first is shown.
    pub table: Option<TablePath>,
    /// The player. If this is none of [`Loot::players`], the first is shown.
    pub player: Option<Entity>,
    /// How many rows are scrolled off the top.
    scroll: usize,
}

/// A page of the inspector.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InspectorPage {
    /// Each item's odds beside what was seen, then pity and stock.
    #[default]
    Odds,
    /// Why the table's last roll went as it did.
    Receipt,
}

impl LootInspector {
    /// The width that the open panel takes at the right of the window, in UI pixels.
    pub const WIDTH: f32 = 470.0;
}

/// The loaded tables, with those that run inside others last.
fn tables<'a>(loot: &'a Loot) -> Vec<&'a Table> {
    let nested: crate::collections::HashSet<_> =
        loot.tables().flat_map(Table::nested_tables).collect();
    let mut tables: Vec<_> = loot.tables().collect();
    tables.sort_by_cached_key(|table| (nested.contains(&table.path()), table.path().to_string()));
    tables
}

/// The players, in an order that holds from frame to frame.
fn players(loot: &Loot) -> Vec<Entity> {
    let mut players: Vec<_> = loot.players().collect();
    players.sort_by_key(|player| player.index_u32());
    players
}

/// The place of the wanted one in a list, or else of the first.
fn place_of<T: PartialEq>(wanted: Option<T>, mut list: impl Iterator<Item = T>) -> usize {
    wanted
        .and_then(|wanted| list.position(|listed| listed == wanted))
        .unwrap_or(0)
}

impl Plugin for LootInspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<LootInspector>()
            .init_resource::<InspectorKeys>()
            .init_resource::<seen::Seen>();
        app.register_type::<LootInspector>()
            .register_type::<InspectorKeys>()
            .register_type::<AnyScript>();
        app.world_mut()
            .get_resource_or_init::<LootSettings>()
            .receipts = true;
        app.add_systems(Startup, panel::spawn).add_systems(
            PostUpdate,
            (
                seen::count,
                keys::read,
                panel::refresh,
                notices::refresh,
                rows::draw,
                lettering::letter,
            )
                .chain()
                .run_if(resource_exists::<LootLibrary>)
                .run_if(resource_exists::<Time<Real>>)
                .after(LootSystems::Roll)
                // A row that is spawned after any of these is blank for a frame.
                .before(UiSystems::Prepare)
                .before(UiSystems::Stack)
                .before(VisibilitySystems::VisibilityPropagate)
                .before(load_font_assets_into_font_collection)
                .ambiguous_with_all(),
        );
    }

    fn finish(&self, app: &mut App) {
        if !app.is_plugin_added::<LootPlugin>() {
            error!("`LootInspectorPlugin` shows nothing, since the app has no `LootPlugin`");
        }
    }
}
