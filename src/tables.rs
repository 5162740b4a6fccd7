//! Loads table files as assets, links them, and reports what a reload changed.

mod asset;
mod background;
mod check;
#[cfg(feature = "live")]
mod editor_files;
mod joined;
mod library;
mod link;
mod loader;
mod messages;
mod paths;
mod report;
mod request;
mod retired;
mod slots;
mod table_ref;
mod timeout;

use std::{sync::Mutex, time::Duration};

use bevy::{asset::UnapprovedPathMode, prelude::*};
use bevy_loot_core::internal::lock;

#[cfg(feature = "live")]
pub(crate) use self::editor_files::EditorFiles;
pub use self::{
    asset::DropTable,
    joined::ExtraLootTables,
    library::LootLibrary,
    loader::RawTable,
    messages::{TableDiagnostic, TableLoaded, TableReport},
    request::NotRolled,
    table_ref::{LootTable, TableRef},
};
pub(crate) use self::{
    joined::{JoinedTables, tables_of},
    link::{TableReplaced, link_tables},
    loader::FileFormat,
    paths::TablePaths,
    report::{SpawnReport, spawn_report},
    request::{TableRequest, no_asset_error},
};
use crate::{
    format::FilePath,
    support::{resources::AddResource, sets::LootSystems},
};

pub(crate) struct TablesPlugin {
    /// In a mutex, because `Plugin::finish` cannot move out of the plugin.
    pub(crate) formats: Mutex<Vec<FileFormat>>,
    pub(crate) load_timeout: Option<Duration>,
    pub(crate) known_warnings: Vec<FilePath>,
    pub(crate) reports: Option<SpawnReport>,
}

impl Plugin for TablesPlugin {
    fn build(&self, app: &mut App) {
        app.add_resource::<TablePaths>()
            .add_resource::<JoinedTables>()
            .add_resource::<background::BackgroundLink>()
            .add_resource::<link::LoadedFiles>()
            .insert_resource(timeout::LoadTimers::new(self.load_timeout))
            .insert_resource(link::KnownWarnings(self.known_warnings.clone()))
            .insert_resource(report::ReportTasks::new(self.reports))
            .add_resource::<retired::RetiredTables>()
            .add_message::<TableLoaded>()
            .add_message::<TableDiagnostic>()
            .add_message::<TableReport>()
            .register_type::<LootTable>()
            .register_type::<ExtraLootTables>()
            .register_type::<LootLibrary>()
            .add_systems(
                PreUpdate,
                (link_tables, report::send_reports, retired::free_unused)
                    .chain()
                    .in_set(LootSystems::Link)
                    // They use only loot state. A game orders its systems against the set.
                    .ambiguous_with_all(),
            );
        self.register_loader(app);
    }

    fn finish(&self, app: &mut App) {
        self.register_loader(app);
    }
}

impl TablesPlugin {
    /// Registers the loader once, whether `AssetPlugin` was added before or after this plugin.
    fn register_loader(&self, app: &mut App) {
        let world = app.world();
        if world.contains_resource::<AssetServer>()
            && !world.contains_resource::<Assets<DropTable>>()
        {
            let mut formats = lock(&self.formats);
            loader::register(app, std::mem::take(&mut formats));

            let allows_outside = app
                .get_added_plugins::<AssetPlugin>()
                .iter()
                .any(|assets| matches!(assets.unapproved_path_mode, UnapprovedPathMode::Allow));
            let world = app.world_mut();
            world.resource_mut::<link::LoadedFiles>().allows_outside = allows_outside;
            let server = world.resource::<AssetServer>().clone();
            world.resource_mut::<TablePaths>().server = Some(server);
        }
    }
}
