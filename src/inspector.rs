//! An on-screen panel with odds, pity, stock and receipts, and notices about reloaded tables.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_loot::prelude::*;
//! App::new()
//!     .add_plugins((DefaultPlugins, LootPlugin::default(), LootInspectorPlugin::default()))
//!     .run();
//! ```

mod any_script;
mod figures;
mod history;
mod keys;
mod memory;
mod notices;
mod page;
mod panel;
mod rows;
mod selection;

use bevy::{
    camera::visibility::VisibilitySystems, prelude::*, text::load_font_assets_into_font_collection,
    ui::UiSystems,
};

pub use self::{
    any_script::AnyScript,
    keys::InspectorKeys,
    rows::rarity_colour,
    selection::{InspectorPage, LootInspector},
};
pub use crate::analysis::consistency::normal_range;
use crate::plugin::{LootLibrary, LootPlugin, LootSettings, LootSystems};

/// Adds the inspector to a game that has the [`LootPlugin`] and a camera. F1 opens it.
///
/// It turns on [`LootSettings::receipts`], and does not change any drop.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LootInspectorPlugin {}

impl Plugin for LootInspectorPlugin {
    fn build(&self, app: &mut App) {
        let mut settings = app.world_mut().get_resource_or_init::<LootSettings>();
        settings.receipts = true;
        app.init_resource::<LootInspector>()
            .init_resource::<InspectorKeys>()
            .init_resource::<history::RollHistory>()
            .register_type::<LootInspector>()
            .register_type::<InspectorKeys>()
            .register_type::<AnyScript>()
            .add_systems(Startup, panel::spawn)
            .add_systems(
                PostUpdate,
                (
                    history::record_rolls,
                    keys::handle_input,
                    panel::refresh,
                    notices::refresh,
                    rows::spawn_changed_rows,
                    any_script::update_spans,
                )
                    .chain()
                    .run_if(resource_exists::<LootLibrary>)
                    .run_if(resource_exists::<Time<Real>>)
                    .after(LootSystems::Roll)
                    // A row that is spawned after any of these is blank for one frame.
                    .before(UiSystems::Prepare)
                    .before(UiSystems::Stack)
                    .before(VisibilitySystems::VisibilityPropagate)
                    .before(load_font_assets_into_font_collection)
                    .ambiguous_with_all(),
            );
    }

    fn finish(&self, app: &mut App) {
        if !app.is_plugin_added::<LootPlugin>() {
            error!("`LootInspectorPlugin` shows nothing, because the app has no `LootPlugin`");
        }
    }
}
