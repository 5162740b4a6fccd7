//! Feeds Bevy's assets to the library, and publishes what it links.

use std::sync::{Mutex, PoisonError};

use bevy::{
    asset::{AssetLoadError, AssetLoadFailedEvent, AssetPath, io::AssetReaderError},
    ecs::{message::MessageCursor, system::SystemParam},
    prelude::*,
};

use super::{
    DropTable, LootLibrary, TableDiagnostic, TableLoaded, TableRef, asset::table_path,
    loot::OddsCache, report::Reports, run::LootLog,
};
use crate::{
    Diagnostics, Library,
    collections::{HashMap, HashSet},
    diagnostic::{FilePath, Severity, TablePath},
    format::TableFile,
    library::{LinkReport, Published},
};

#[derive(Resource, Default)]
pub(super) struct Sources {
    /// If only monsters held these, the last one's death would unload its table.
    held: HashMap<FilePath, Handle<DropTable>>,
    paths: HashMap<AssetId<DropTable>, TablePath>,
    /// What each asset held when it was last read. A late event must not undo a change made to the library since.
    last_read: HashMap<AssetId<DropTable>, Result<TableFile, Diagnostics>>,
    /// Tables that the game has named since the last link. [`Loot`](super::Loot) adds to it while only reading.
    noticed: Mutex<Noticed>,
    asset_events: MessageCursor<AssetEvent<DropTable>>,
    failures: MessageCursor<AssetLoadFailedEvent<DropTable>>,
}

#[derive(Default)]
struct Noticed {
    handles: HashSet<Handle<DropTable>>,
    files: HashSet<FilePath>,
}

impl Sources {
    pub(super) fn notice(&mut self, handle: Handle<DropTable>) {
        if !self.paths.contains_key(&handle.id()) {
            self.noticed
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .handles
                .insert(handle);
        }
    }

    /// The table's path, if that is known yet. A table that is new to the library is loaded at the next link.
    pub(super) fn resolve(&self, table: &TableRef, library: &Library) -> Option<TablePath> {
        let noticed = || self.noticed.lock().unwrap_or_else(PoisonError::into_inner);
        match table {
            TableRef::Handle(handle) => self.paths.get(&handle.id()).copied().or_else(|| {
                noticed().handles.insert(handle.clone());
                handle.path().map(table_path)
            }),
            TableRef::Path(path) => {
                if library.table(*path).is_none() && !library.files().any(|file| file == path.file)
                {
                    noticed().files.insert(path.file);
                }
                Some(*path)
            }
        }
    }

    pub(super) fn has_news(&self) -> bool {
        let noticed = self.noticed.lock().unwrap_or_else(PoisonError::into_inner);
        !noticed.files.is_empty() || noticed.handles.iter().any(|handle| handle.path().is_some())
    }
}

#[derive(SystemParam)]
struct Linking<'w> {
    library: ResMut<'w, LootLibrary>,
    sources: ResMut<'w, Sources>,
    server: Option<Res<'w, AssetServer>>,
    assets: Option<Res<'w, Assets<DropTable>>>,
}

/// Also called by a roll that meets a table which has not been linked.
pub(super) fn update(world: &mut World) {
    // It can fail only if the game removed one of the plugin's resources.
    if let Err(error) = world.run_system_cached(take_in.pipe(publish)) {
        error_once!("loot tables cannot be linked: {error}");
    }
}

fn take_in(
    mut linking: Linking,
    events: Option<Res<Messages<AssetEvent<DropTable>>>>,
    failures: Option<Res<Messages<AssetLoadFailedEvent<DropTable>>>>,
) -> LinkReport {
    let noticed = std::mem::take(
        linking
            .sources
            .noticed
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner),
    );
    noticed
        .files
        .into_iter()
        .for_each(|file| linking.library.0.expect(file));
    for handle in noticed.handles {
        match handle.path().map(table_path) {
            Some(path) => linking.name(handle.id(), path),
            None => linking.read(handle.id()),
        }
    }
    let events: Vec<_> = events
        .iter()
        .flat_map(|events| {
            linking
                .sources
                .asset_events
                .read(events)
                .copied()
                .collect::<Vec<_>>()
        })
        .collect();
    for event in events {
        match event {
            AssetEvent::Added { id }
            | AssetEvent::Modified { id }
            | AssetEvent::LoadedWithDependencies { id } => linking.read(id),
            AssetEvent::Unused { id } => {
                linking.sources.paths.remove(&id);
                linking.sources.last_read.remove(&id);
            }
            AssetEvent::Removed { .. } => {}
        }
    }
    let failures: Vec<_> = failures
        .iter()
        .flat_map(|failures| {
            linking
                .sources
                .failures
                .read(failures)
                .cloned()
                .collect::<Vec<_>>()
        })
        .collect();
    failures.iter().for_each(|failure| linking.fail(failure));
    if linking.library.is_settled() {
        return default();
    }
    while linking.request_awaited() {}
    linking.library.0.link()
}

impl Linking<'_> {
    fn name(&mut self, id: AssetId<DropTable>, path: TablePath) {
        self.sources.paths.insert(id, path);
        self.library.0.expect(path.file);
    }

    /// Gives the library an asset's content. One save may come here several times.
    fn read(&mut self, id: AssetId<DropTable>) {
        let Some(DropTable { path, content }) = self
            .assets
            .as_ref()
            .and_then(|assets| assets.get(id))
            .cloned()
        else {
            return;
        };
        self.name(id, path);
        let Some(content) = content else { return };
        let loaded = self
            .server
            .as_ref()
            .and_then(|server| server.get_id_handle(id))
            .filter(|handle| handle.path().is_some());
        self.sources
            .held
            .extend(loaded.map(|handle| (path.file, handle)));
        let is_repeat = match (self.sources.last_read.insert(id, content.clone()), &content) {
            (Some(Ok(before)), Ok(now)) => before.is_same_as(now),
            (Some(Err(before)), Err(now)) => before == *now,
            _ => false,
        };
        match content {
            _ if is_repeat => {}
            Ok(file) => self.library.0.insert(file),
            Err(errors) => self.library.0.reject(path.file, errors),
        }
    }

    /// A file that fails after it has loaded, as when an editor has it deleted for a moment, keeps its content.
    fn fail(&mut self, failure: &AssetLoadFailedEvent<DropTable>) {
        let path = table_path(&failure.path);
        self.library.0.expect(path.file);
        if !self.library.awaited().contains(&path.file) {
            return;
        }
        self.hold(path.file);
        match &failure.error {
            AssetLoadError::AssetReaderError(AssetReaderError::NotFound(_)) => self
                .library
                .0
                .mark_unreadable(path.file, "there is no such file"),
            // Bevy gives up on the whole file when a label is missing, and leaves it loading for ever.
            AssetLoadError::MissingLabel { .. } => self
                .server
                .iter()
                .for_each(|server| server.reload(failure.path.without_label().into_owned())),
            error => self.library.0.mark_unreadable(
                path.file,
                error.to_string().lines().next().unwrap_or_default(),
            ),
        }
    }

    /// Starts loading a file, and gives its id, unless it is held already.
    fn hold(&mut self, file: FilePath) -> Option<AssetId<DropTable>> {
        if self.sources.held.contains_key(&file) {
            return None;
        }
        let server = self
            .server
            .as_ref()
            .filter(|_| self.assets.is_some())
            .ok_or("the app has no `AssetPlugin`");
        let path = AssetPath::try_parse(file.as_str())
            .ok()
            .filter(|path| !path.is_unapproved() && path.label().is_none());
        let path = path
            .filter(|_| !file.as_str().is_empty())
            .ok_or("it is not a path inside the asset folder");
        match server.and_then(|server| Ok(server.load(path?))) {
            Ok(handle) => Some(self.sources.held.entry(file).or_insert(handle).id()),
            Err(reason) => {
                self.library.0.mark_unreadable(file, reason);
                None
            }
        }
    }

    /// Says whether any file was new. One that the game had loaded already may name more.
    fn request_awaited(&mut self) -> bool {
        let requested: Vec<_> = self
            .library
            .awaited()
            .into_iter()
            .filter_map(|file| self.hold(file))
            .collect();
        requested.iter().for_each(|id| self.read(*id));
        !requested.is_empty()
    }
}

fn publish(
    In(report): In<LinkReport>,
    mut loaded: MessageWriter<TableLoaded>,
    mut diagnostics: MessageWriter<TableDiagnostic>,
    mut reports: ResMut<Reports>,
    mut cache: ResMut<OddsCache>,
    mut log: Option<ResMut<LootLog>>,
) {
    for diagnostic in report.diagnostics {
        match diagnostic.severity {
            Severity::Error => error!("{diagnostic}"),
            Severity::Warning => warn!("{diagnostic}"),
            Severity::Note => info!("{diagnostic}"),
        }
        diagnostics.write(TableDiagnostic(diagnostic));
    }
    if report.published.is_empty() {
        return;
    }
    let published: Vec<_> = report
        .published
        .into_iter()
        .map(|Published { table, replaced }| TableLoaded { table, replaced })
        .collect();
    if let Some(log) = log.as_mut().and_then(|log| log.0.as_mut()) {
        published
            .iter()
            .filter(|loaded| loaded.replaced.is_some())
            .for_each(|loaded| log.note_reload(loaded.table.path()));
    }
    cache.clear();
    reports.start(&published);
    loaded.write_batch(published);
}
