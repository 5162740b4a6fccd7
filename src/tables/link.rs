//! Passes Bevy's assets to the library, and publishes the tables that it links.

use std::sync::Arc;

use bevy::{
    asset::{AssetLoadError, AssetLoadFailedEvent, AssetPath, io::AssetReaderError},
    ecs::system::SystemParam,
    prelude::*,
};
use bevy_loot_core::internal::{HashMap, HashSet, LibraryExt, TableFileExt};

use super::{
    asset::{DropTable, table_path},
    background::{BackgroundLink, Urgency},
    check::Verdict,
    library::LootLibrary,
    messages::{TableDiagnostic, TableLoaded},
    paths::TablePaths,
    report::ReportTasks,
    retired::RetiredTables,
    timeout::{Load, LoadTimers},
};
use crate::{
    Diagnostic, Diagnostics, TableStatus,
    format::{FilePath, Severity, TableFile, TablePath},
    table::{LinkReport, Published},
};

type FileContent = Result<TableFile, Diagnostics>;

#[derive(Resource, Default)]
pub(super) struct LoadedFiles {
    /// Keeps each file loaded. Otherwise the death of the last monster would unload its table.
    handles: HashMap<FilePath, Handle<DropTable>>,
    /// The content of each asset when it was last read. A repeated event must not undo a change
    /// that the game has made to the library since then.
    last_read: HashMap<AssetId<DropTable>, FileContent>,
    /// What each file on disk contained when it was last read, through any asset.
    on_disk: HashMap<FilePath, FileContent>,
    /// The files that the game replaced before they had loaded, and that are not live yet.
    replaced_early: HashSet<FilePath>,
    /// The assets that were built in code, by the path that they have in the library.
    built: HashMap<FilePath, Vec<AssetId<DropTable>>>,
    /// The files for which Bevy waits to hear whether they can be rolled.
    unchecked: Vec<(FilePath, Arc<Verdict>)>,
    /// The loading tables that have no path yet.
    tasks: HashSet<AssetId<DropTable>>,
    /// Whether the app has `UnapprovedPathMode::Allow`.
    pub(super) allows_outside: bool,
    /// The files that were also looked for at an absolute path.
    absolute: HashMap<FilePath, Handle<DropTable>>,
}

/// Triggered as soon as a new version of a table is published, before any roll uses it.
#[derive(Event)]
pub(crate) struct TableReplaced(pub(crate) TablePath);

/// Links the files that have changed. It runs every frame, and when a roll needs a new table.
pub(crate) fn link_tables(world: &mut World) {
    link(world, Urgency::Reload);
}

pub(super) fn link(world: &mut World, urgency: Urgency) {
    // This fails only if the game has removed one of the plugin's resources.
    if let Err(error) = world.run_system_cached_with(read_assets.pipe(publish), urgency) {
        error_once!("loot tables cannot be linked: {error}");
    }
}

fn read_assets(
    In(urgency): In<Urgency>,
    mut linker: AssetLinker,
    mut background: ResMut<BackgroundLink>,
    mut events: Option<MessageReader<AssetEvent<DropTable>>>,
    mut failures: Option<MessageReader<AssetLoadFailedEvent<DropTable>>>,
) -> LinkReport {
    let requested = linker.paths.take_requested();
    for file in requested.files {
        linker.library.0.expect(file);
    }
    for handle in requested.handles {
        linker.add_handle(handle);
    }
    for event in events.iter_mut().flat_map(MessageReader::read) {
        match *event {
            AssetEvent::Added { id }
            | AssetEvent::Modified { id }
            | AssetEvent::LoadedWithDependencies { id } => {
                linker.paths.slots.record(id);
                linker.read(id);
            }
            AssetEvent::Unused { id } => {
                linker.paths.slots.record(id);
                linker.paths.by_asset.remove(&id);
                linker.paths.timed_out.remove(&id);
                linker.files.last_read.remove(&id);
            }
            AssetEvent::Removed { .. } => {}
        }
    }
    for failure in failures.iter_mut().flat_map(MessageReader::read) {
        linker.handle_failure(failure);
    }
    #[cfg(feature = "live")]
    linker.take_editor_files();
    linker.restore_files();
    let mut diagnostics = linker.check_timers();
    let mut report = LinkReport::default();
    if !linker.library.is_settled() {
        linker.load_awaited_files();
        report = background.link(&mut linker.library.0, urgency);
        linker.restore_files();
    }
    linker.give_verdicts();
    diagnostics.extend(report.diagnostics);
    report.diagnostics = diagnostics.into_iter().collect();
    report
}

fn is_same(a: &FileContent, b: &FileContent) -> bool {
    match (a, b) {
        (Ok(a), Ok(b)) => a.is_same_as(b),
        (Err(a), Err(b)) => a == b,
        _ => false,
    }
}

#[derive(SystemParam)]
struct AssetLinker<'w> {
    library: ResMut<'w, LootLibrary>,
    paths: ResMut<'w, TablePaths>,
    files: ResMut<'w, LoadedFiles>,
    timers: ResMut<'w, LoadTimers>,
    time: Option<Res<'w, Time<Real>>>,
    server: Option<Res<'w, AssetServer>>,
    assets: Option<Res<'w, Assets<DropTable>>>,
    #[cfg(feature = "live")]
    editor: Option<ResMut<'w, super::EditorFiles>>,
}

impl AssetLinker<'_> {
    #[cfg(feature = "live")]
    fn take_editor_files(&mut self) {
        let Some(editor) = self
            .editor
            .as_mut()
            .filter(|own| own.is_needed_by(&self.library))
        else {
            return;
        };
        for file in editor.replace_in(&mut self.library.0) {
            if self.files.on_disk.contains_key(&file) {
                self.files.replaced_early.insert(file);
            }
        }
    }

    fn add_handle(&mut self, handle: Handle<DropTable>) {
        let id = handle.id();
        let Some(asset_path) = handle.path() else {
            if self.paths.is_loading(id) {
                self.files.tasks.insert(id);
            }
            self.read(id);
            return;
        };
        let path = table_path(asset_path);
        self.add_path(id, path);
        // The game may have loaded it in a way that the plugin cannot repeat.
        if asset_path.is_unapproved() && path.name.is_none() {
            self.files.handles.entry(path.file).or_insert(handle);
        }
    }

    fn add_path(&mut self, id: AssetId<DropTable>, path: TablePath) {
        self.paths.slots.record(id);
        self.paths.by_asset.insert(id, path);
        self.expect(path.file);
    }

    /// A sheet that was loaded for a mapping file is not a table.
    fn expect(&mut self, file: FilePath) {
        if !self.library.is_only_sheet(file) {
            self.library.0.expect(file);
        }
    }

    /// Passes an asset's content to the library. One save of a file may cause several calls.
    fn read(&mut self, id: AssetId<DropTable>) {
        let Some(asset) = self.assets.as_ref().and_then(|assets| assets.get(id)) else {
            return;
        };
        let DropTable {
            mut path,
            content,
            verdict,
            sheet,
            ..
        } = asset.clone();
        if let Some(bytes) = sheet {
            self.library.0.insert_sheet(path.file, Ok(&bytes));
            if self.library.is_only_sheet(path.file) {
                return;
            }
        }
        let Some(content) = content else {
            return self.add_path(id, path);
        };
        let server = self.server.as_ref();
        let is_on_disk = server.is_some_and(|server| server.get_path(id).is_some());
        let previous = self.files.last_read.get(&id);
        let is_unchanged = previous.is_some_and(|previous| is_same(previous, &content));
        let given_path = path.file;
        if !is_on_disk {
            if is_unchanged {
                return;
            }
            path.file = self.free_path(id, path.file, &content);
        }
        self.add_path(id, path);
        self.files
            .unchecked
            .extend(verdict.map(|verdict| (path.file, verdict)));
        if let Some(server) = &self.server
            && let Some(handle) = server.get_id_handle(id)
            && handle.path().is_some()
        {
            self.files.handles.insert(path.file, handle);
        }
        let previous = self.files.last_read.insert(id, content.clone());
        if is_unchanged {
            return;
        }
        if path.file != given_path {
            // An id belongs to one file.
            return self.insert(path.file, content.map(|file| file.copy_as(path.file)));
        }
        if is_on_disk {
            // Only a change on disk replaces what the game has given to the library.
            match self.files.on_disk.insert(path.file, content.clone()) {
                None if self.library.has_content(path.file) => {
                    debug!("{:?} was replaced before it loaded", path.file.as_str());
                    self.files.replaced_early.insert(path.file);
                    return;
                }
                Some(before) if previous.is_none() && is_same(&before, &content) => return,
                _ => {}
            }
        }
        self.insert(path.file, content);
    }

    /// Finds a path for a table that was built in code. It shares none with a living asset that has
    /// other rules.
    fn free_path(
        &mut self,
        id: AssetId<DropTable>,
        given: FilePath,
        content: &FileContent,
    ) -> FilePath {
        let LoadedFiles {
            built, last_read, ..
        } = &mut *self.files;
        let mut path = given;
        for number in 2.. {
            let users = built.entry(path).or_default();
            let current =
                |user: &AssetId<DropTable>| self.paths.by_asset.get(user).map(|path| path.file);
            let is_alive = |user| {
                self.assets
                    .as_ref()
                    .is_some_and(|assets| assets.contains(user))
            };
            users.retain(|user| *user != id && is_alive(*user) && current(user) == Some(path));
            let other = users.first().and_then(|user| last_read.get(user));
            if other.is_none_or(|other| is_same(other, content)) {
                users.push(id);
                break;
            }
            path = FilePath::new(&format!("{given} ({number})"));
        }
        path
    }

    fn give_verdicts(&mut self) {
        self.files.unchecked.retain(|(file, verdict)| {
            let is_good = self.library.has_gone_live(*file);
            let is_known =
                is_good || self.library.status(TablePath::from(*file)) != TableStatus::Loading;
            if is_known {
                verdict.give(is_good);
            }
            !is_known
        });
    }

    fn insert(&mut self, file: FilePath, content: FileContent) {
        debug!("read the table file {:?}", file.as_str());
        self.files.replaced_early.remove(&file);
        match content {
            Ok(parsed) => self.library.0.insert(parsed),
            Err(errors) => self.library.0.reject(file, errors),
        }
    }

    /// If an early replacement has errors, the file on disk is its last good version.
    fn restore_files(&mut self) {
        for file in std::mem::take(&mut self.files.replaced_early) {
            if self.library.has_gone_live(file) {
                continue;
            }
            if self.library.has_own_errors(file) {
                self.insert(file, self.files.on_disk[&file].clone());
            } else {
                self.files.replaced_early.insert(file);
            }
        }
    }

    /// Fails the loads that have reached the time limit, and returns what to report.
    fn check_timers(&mut self) -> Vec<Diagnostic> {
        self.files.tasks.retain(|id| self.paths.is_loading(*id));
        let Some(time) = &self.time else {
            return Vec::new();
        };
        let files = self.library.awaited().into_iter().map(Load::File);
        let tasks = self.files.tasks.iter().copied().map(Load::Task);
        let slow = self
            .timers
            .update(time.elapsed(), files.chain(tasks).collect());
        let mut diagnostics = slow.warnings;
        for (load, limit) in slow.timed_out {
            let problem = format!("did not load within {limit:?}");
            match load {
                Load::File(file) => self
                    .library
                    .0
                    .mark_unreadable(file, format!("it {problem}")),
                Load::Task(id) => {
                    let error = load.diagnostic(Severity::Error, &problem);
                    self.paths.timed_out.insert(id, error.clone());
                    diagnostics.push(error);
                }
            }
        }
        diagnostics
    }

    /// A file that has loaded before keeps its content. Some editors delete a file while saving it.
    fn handle_failure(&mut self, failure: &AssetLoadFailedEvent<DropTable>) {
        let file = table_path(&failure.path).file;
        self.expect(file);
        if !self.library.awaited().contains(&file) {
            return;
        }
        self.start_loading(file);
        match &failure.error {
            AssetLoadError::AssetReaderError(AssetReaderError::NotFound(_)) => {
                if failure.path.path().has_root() || !self.try_absolute_path(file) {
                    let reason = match file.as_str().starts_with("assets/") {
                        true => "there is no such file; a path starts inside `assets/`",
                        false => "there is no such file",
                    };
                    self.library.0.mark_unreadable(file, reason);
                }
            }
            // If a label is missing, Bevy abandons the whole file and leaves it loading forever.
            AssetLoadError::MissingLabel { .. } => {
                if let Some(server) = &self.server {
                    server.reload(failure.path.without_label().into_owned());
                }
            }
            // Many web hosts send their index page in place of any missing file.
            AssetLoadError::DeserializeMeta { .. } if cfg!(target_family = "wasm") => {
                let reason = "what the host sent as its `.meta` file is not one; if the game has \
                              no such files, set `AssetPlugin::meta_check` to `AssetMetaCheck::Never`";
                self.library.0.mark_unreadable(file, reason);
            }
            error => {
                let message = error.to_string();
                self.library
                    .0
                    .mark_unreadable(file, message.lines().next().unwrap_or_default());
            }
        }
    }

    /// A `FilePath` has no leading `/`, so one that is not under the asset root may have been
    /// absolute. Returns whether the file may still arrive from there.
    fn try_absolute_path(&mut self, file: FilePath) -> bool {
        let Some(server) = &self.server else {
            return false;
        };
        let text = file.as_str();
        if !self.files.allows_outside || text.contains([':', '#']) || text.starts_with("../") {
            return false;
        }
        let load = || server.load(format!("/{text}"));
        let id = self.files.absolute.entry(file).or_insert_with(load).id();
        self.paths.by_asset.insert(id, file.into());
        !server.load_state(id).is_failed()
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
                self.paths.by_asset.insert(id, file.into());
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
            && path.label().is_none()
        {
            if path.is_unapproved() && !self.files.allows_outside {
                return Err(
                    "it is outside the asset folder, which needs `UnapprovedPathMode::Allow`",
                );
            }
            return Ok(server.load(path));
        }
        Err("it is not a path inside the asset folder")
    }

    /// This repeats, because a file that the game has already loaded can refer to more files.
    fn load_awaited_files(&mut self) {
        loop {
            let awaited = self.library.awaited();
            // A sheet may have loaded as a table before a mapping file named it.
            for sheet in self.library.sheets() {
                if awaited.contains(&sheet)
                    && let Some(id) = self.files.handles.get(&sheet).map(Handle::id)
                {
                    self.read(id);
                }
            }
            let started: Vec<_> = (awaited.into_iter())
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

/// The files given to `with_known_warnings` that have not been published yet.
#[derive(Resource)]
pub(super) struct KnownWarnings(pub(super) Vec<FilePath>);

#[expect(clippy::too_many_arguments, reason = "they are system parameters")]
fn publish(
    In(report): In<LinkReport>,
    mut loaded: MessageWriter<TableLoaded>,
    mut diagnostics: MessageWriter<TableDiagnostic>,
    mut reports: ResMut<ReportTasks>,
    mut retired: ResMut<RetiredTables>,
    mut known: ResMut<KnownWarnings>,
    library: Res<LootLibrary>,
    mut commands: Commands,
) {
    for diagnostic in report.diagnostics {
        match diagnostic.severity {
            Severity::Error => error!("{diagnostic}"),
            Severity::Warning if known.0.contains(&diagnostic.file) => debug!("{diagnostic}"),
            Severity::Warning => warn!("{diagnostic}"),
            _ => info!("{diagnostic}"),
        }
        diagnostics.write(TableDiagnostic(diagnostic));
    }
    let mut published = Vec::new();
    for Published {
        table, replaced, ..
    } in report.published
    {
        debug!("published the table {:?}", table.path().to_string());
        known.0.retain(|file| *file != table.path().file);
        if let Some(replaced) = &replaced {
            retired.0.push(replaced.clone());
            commands.trigger(TableReplaced(table.path()));
        }
        published.push(TableLoaded { table, replaced });
    }
    reports.start(&published, &library);
    loaded.write_batch(published);
}
