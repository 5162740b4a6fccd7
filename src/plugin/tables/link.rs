//! Passes Bevy's assets to the library, and publishes the tables that it links.

use bevy::{
    asset::{AssetLoadError, AssetLoadFailedEvent, AssetPath, io::AssetReaderError},
    ecs::system::SystemParam,
    prelude::*,
};

use super::{
    asset::{DropTable, table_path},
    library::LootLibrary,
    messages::{TableDiagnostic, TableLoaded},
    paths::TablePaths,
    report::ReportTasks,
};
use crate::{
    Diagnostics,
    collections::HashMap,
    diagnostic::{FilePath, Severity, TablePath},
    format::TableFile,
    library::{LinkReport, Published},
};

#[derive(Resource, Default)]
pub(super) struct LoadedFiles {
    /// Keeps each file loaded. Otherwise the death of the last monster would unload its table.
    handles: HashMap<FilePath, Handle<DropTable>>,
    /// The content of each asset when it was last read. A repeated event must not undo a change
    /// that the game has made to the library since then.
    last_read: HashMap<AssetId<DropTable>, Result<TableFile, Diagnostics>>,
}

/// Triggered as soon as a new version of a table is published, before any roll uses it.
#[derive(Event)]
pub(in crate::plugin) struct TableReplaced(pub(in crate::plugin) TablePath);

/// Links the files that have changed. It runs every frame, and when a roll needs a new table.
pub(in crate::plugin) fn link_tables(world: &mut World) {
    // This fails only if the game has removed one of the plugin's resources.
    if let Err(error) = world.run_system_cached(read_assets.pipe(publish)) {
        error_once!("loot tables cannot be linked: {error}");
    }
}

fn read_assets(
    mut linker: AssetLinker,
    mut events: Option<MessageReader<AssetEvent<DropTable>>>,
    mut failures: Option<MessageReader<AssetLoadFailedEvent<DropTable>>>,
) -> LinkReport {
    let requested = linker.paths.take_requested();
    for file in requested.files {
        linker.library.0.expect(file);
    }
    for handle in requested.handles {
        match handle.path() {
            Some(path) => linker.add_path(handle.id(), table_path(path)),
            None => linker.read(handle.id()),
        }
    }
    for event in events.iter_mut().flat_map(MessageReader::read) {
        match *event {
            AssetEvent::Added { id }
            | AssetEvent::Modified { id }
            | AssetEvent::LoadedWithDependencies { id } => linker.read(id),
            AssetEvent::Unused { id } => {
                linker.paths.by_asset.remove(&id);
                linker.files.last_read.remove(&id);
            }
            AssetEvent::Removed { .. } => {}
        }
    }
    for failure in failures.iter_mut().flat_map(MessageReader::read) {
        linker.handle_failure(failure);
    }
    if linker.library.is_settled() {
        return LinkReport::default();
    }
    linker.load_awaited_files();
    linker.library.0.link()
}

#[derive(SystemParam)]
struct AssetLinker<'w> {
    library: ResMut<'w, LootLibrary>,
    paths: ResMut<'w, TablePaths>,
    files: ResMut<'w, LoadedFiles>,
    server: Option<Res<'w, AssetServer>>,
    assets: Option<Res<'w, Assets<DropTable>>>,
}

impl AssetLinker<'_> {
    fn add_path(&mut self, id: AssetId<DropTable>, path: TablePath) {
        self.paths.by_asset.insert(id, path);
        self.library.0.expect(path.file);
    }

    /// Passes an asset's content to the library. One save of a file may cause several calls.
    fn read(&mut self, id: AssetId<DropTable>) {
        let Some(asset) = self.assets.as_ref().and_then(|assets| assets.get(id)) else {
            return;
        };
        let DropTable { path, content } = asset.clone();
        self.add_path(id, path);
        let Some(content) = content else { return };
        if let Some(server) = &self.server
            && let Some(handle) = server.get_id_handle(id)
            && handle.path().is_some()
        {
            self.files.handles.insert(path.file, handle);
        }
        let previous = self.files.last_read.insert(id, content.clone());
        let is_unchanged = match (&previous, &content) {
            (Some(Ok(previous)), Ok(file)) => previous.is_same_as(file),
            (Some(Err(previous)), Err(errors)) => previous == errors,
            _ => false,
        };
        if is_unchanged {
            return;
        }
        debug!("read the table file {:?}", path.file.as_str());
        match content {
            Ok(file) => self.library.0.insert(file),
            Err(errors) => self.library.0.reject(path.file, errors),
        }
    }

    /// A file that has loaded before keeps its content. Some editors delete a file while saving it.
    fn handle_failure(&mut self, failure: &AssetLoadFailedEvent<DropTable>) {
        let file = table_path(&failure.path).file;
        self.library.0.expect(file);
        if !self.library.awaited().contains(&file) {
            return;
        }
        self.start_loading(file);
        let library = &mut self.library.0;
        match &failure.error {
            AssetLoadError::AssetReaderError(AssetReaderError::NotFound(_)) => {
                library.mark_unreadable(file, "there is no such file");
            }
            // If a label is missing, Bevy abandons the whole file and leaves it loading forever.
            AssetLoadError::MissingLabel { .. } => {
                if let Some(server) = &self.server {
                    server.reload(failure.path.without_label().into_owned());
                }
            }
            error => {
                let message = error.to_string();
                library.mark_unreadable(file, message.lines().next().unwrap_or_default());
            }
        }
    }

    /// Starts loading a file, and returns its asset id. Returns `None` if it was started before, or
    /// if it cannot be loaded.
    fn start_loading(&mut self, file: FilePath) -> Option<AssetId<DropTable>> {
        if self.files.handles.contains_key(&file) {
            return None;
        }
        match self.load(file) {
            Ok(handle) => {
                debug!("loading the table file {:?}", file.as_str());
                let id = handle.id();
                self.files.handles.insert(file, handle);
                Some(id)
            }
            Err(reason) => {
                self.library.0.mark_unreadable(file, reason);
                None
            }
        }
    }

    fn load(&self, file: FilePath) -> Result<Handle<DropTable>, &'static str> {
        let (Some(server), Some(_)) = (&self.server, &self.assets) else {
            return Err("the app has no `AssetPlugin`");
        };
        if let Ok(path) = AssetPath::try_parse(file.as_str())
            && !file.as_str().is_empty()
            && !path.is_unapproved()
            && path.label().is_none()
        {
            return Ok(server.load(path));
        }
        Err("it is not a path inside the asset folder")
    }

    /// This repeats, because a file that the game has already loaded can refer to more files.
    fn load_awaited_files(&mut self) {
        loop {
            let awaited = self.library.awaited().into_iter();
            let started: Vec<_> = awaited
                .filter_map(|file| self.start_loading(file))
                .collect();
            if started.is_empty() {
                return;
            }
            for id in started {
                self.read(id);
            }
        }
    }
}

fn publish(
    In(report): In<LinkReport>,
    mut loaded: MessageWriter<TableLoaded>,
    mut diagnostics: MessageWriter<TableDiagnostic>,
    mut reports: ResMut<ReportTasks>,
    mut commands: Commands,
) {
    for diagnostic in report.diagnostics {
        match diagnostic.severity {
            Severity::Error => error!("{diagnostic}"),
            Severity::Warning => warn!("{diagnostic}"),
            Severity::Note => info!("{diagnostic}"),
        }
        diagnostics.write(TableDiagnostic(diagnostic));
    }
    let mut published = Vec::new();
    for Published { table, replaced } in report.published {
        debug!("published the table {:?}", table.path().to_string());
        if replaced.is_some() {
            commands.trigger(TableReplaced(table.path()));
        }
        published.push(TableLoaded { table, replaced });
    }
    reports.start(&published);
    loaded.write_batch(published);
}
