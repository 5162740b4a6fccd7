//! The project that the editor shows, and the drafts of its files.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_loot_core::{
    Library,
    format::{FilePath, TableFile},
    internal::{Cancellation, TableFileExt},
};

use super::{
    api_error::{ApiError, ApiResult},
    draft::Draft,
    draft_store::DraftStore,
    games::Live,
    plan_cache::PlanCache,
    row_cache::RowCache,
};
use crate::{
    failure::Failure,
    project::{Disk, Fence, Project},
};

pub struct Session {
    /// Its unsaved texts are the bytes of `drafts`.
    pub project: Project,
    pub fence: Fence,
    pub rows: Arc<RowCache>,
    pub plans: Arc<PlanCache>,
    /// It rises with each change to a file or a draft.
    pub revision: u64,
    /// Why drafts could not be restored.
    pub restore_problems: Vec<String>,
    /// Why the last draft could not be stored.
    pub store_problem: Option<String>,
    pub live: Option<Live>,
    /// The revision at which games were first offered each file, as it now is on disk.
    pub offered: BTreeMap<FilePath, u64>,
    drafts: BTreeMap<FilePath, Draft>,
    store: DraftStore,
}

impl Session {
    pub fn open(
        fence: Fence,
        overlays: &[FilePath],
        mut store: DraftStore,
    ) -> Result<Self, Failure> {
        let (drafts, restore_problems) =
            store.restore(&fence.real_root, |file| fence.is_listed(file))?;
        let restored = BTreeSet::from_iter(drafts.keys().copied());
        let mut project = Project::new(Disk {
            fence: Some(fence.clone()),
            ..Disk::new(&fence.root, fence.depth)
        });
        for &overlay in overlays {
            project.add_overlay(overlay);
        }
        project.load(&project.watcher.poll()? | &restored);
        project.keep_saved();
        let mut session = Self {
            project,
            fence,
            rows: Arc::default(),
            plans: Arc::default(),
            revision: 0,
            restore_problems,
            store_problem: None,
            live: None,
            offered: BTreeMap::new(),
            drafts,
            store,
        };
        for file in restored {
            session.follow_disk(file);
        }
        session.link();
        Ok(session)
    }

    /// The tables with every draft. A slow request keeps them, and releases the session.
    pub fn edited(&self) -> Arc<Library> {
        self.project.workspace().snapshot().library
    }

    /// The tables as a game has them.
    pub fn saved(&self) -> Arc<Library> {
        self.project.saved().snapshot().library
    }

    /// The tables that a game would have if the drafts of `files` were saved.
    pub fn saved_with(&self, files: &BTreeSet<FilePath>) -> ApiResult<Library> {
        for &file in files {
            self.bytes(file)?;
        }
        Ok(self.project.saved_with(files))
    }

    /// The bytes that were last read from the disk.
    pub fn on_disk(&self, file: FilePath) -> Option<&[u8]> {
        self.project.on_disk(file)?.ok()
    }

    /// The draft's bytes, or else the disk's.
    pub fn bytes(&self, file: FilePath) -> ApiResult<&[u8]> {
        match (self.drafts.get(&file), self.project.on_disk(file)) {
            (Some(draft), _) => Ok(draft.bytes()),
            (None, Some(Ok(bytes))) => Ok(bytes),
            (None, Some(Err(reason))) => Err(ApiError::forbidden(format!(
                "cannot read `{file}`: {reason}"
            ))),
            (None, None) => Err(ApiError::invalid(format!(
                "there is no table file `{file}`"
            ))),
        }
    }

    /// The file as it is written, if it parses. The library has a mapping file joined with its sheet.
    pub fn written(&self, file: FilePath) -> Option<TableFile> {
        match self.project.library().file(file) {
            Some(linked) if linked.sheet().is_none() => Some(linked.clone()),
            _ => TableFile::parse(file, self.bytes(file).ok()?).ok(),
        }
    }

    pub fn draft(&self, file: FilePath) -> Option<&Draft> {
        self.drafts.get(&file)
    }

    /// The files in the editor's folder, saved or new.
    pub fn listed(&self) -> BTreeSet<FilePath> {
        let all = self.project.existing();
        all.filter(|file| self.fence.is_listed(*file)).collect()
    }

    pub fn unsaved(&self) -> impl Iterator<Item = FilePath> {
        let unsaved = self.drafts.iter().filter(|(_, draft)| draft.is_unsaved());
        unsaved.map(|(file, _)| *file)
    }

    /// Whether the file changed on disk after its draft began.
    pub fn has_conflict(&self, file: FilePath) -> bool {
        let is_unreadable = matches!(self.project.on_disk(file), Some(Err(_)));
        self.draft(file)
            .is_some_and(|draft| is_unreadable || draft.base() != self.on_disk(file))
    }

    /// Reads these files again, and follows those that have changed.
    pub fn reload(&mut self, files: &BTreeSet<FilePath>) {
        let changed = self.project.reload(files.iter().copied());
        for &file in &changed {
            self.offered.remove(&file);
            self.follow_disk(file);
        }
        if !changed.is_empty() {
            self.link();
        }
    }

    /// A draft with unsaved edits stays as it is, and so becomes a conflict.
    fn follow_disk(&mut self, file: FilePath) {
        let on_disk = self.project.on_disk(file).and_then(Result::ok);
        let Some(draft) = self.drafts.get_mut(&file) else {
            return;
        };
        if on_disk == Some(draft.bytes()) {
            draft.mark_saved();
        } else if !draft.is_unsaved() {
            self.drafts.remove(&file);
        }
        self.publish_draft(file);
    }

    /// Changes the file's draft, and starts one if there is none.
    pub fn edit(&mut self, file: FilePath, change: impl FnOnce(&mut Draft)) {
        let on_disk = self.on_disk(file).map(<[u8]>::to_vec);
        let start = || Draft::new(on_disk.clone(), on_disk.clone().unwrap_or_default());
        let draft = self.drafts.entry(file).or_insert_with(start);
        change(draft);
        if on_disk.as_deref() == Some(draft.bytes()) {
            draft.mark_saved();
        }
        self.publish_draft(file);
        self.link();
    }

    /// Starts a draft that is not based on the file on disk.
    pub fn start_draft(&mut self, file: FilePath, draft: Draft) {
        self.drafts.insert(file, draft);
        self.publish_draft(file);
        self.link();
    }

    /// Forgets the draft of a file that is not on disk.
    pub fn remove_draft(&mut self, file: FilePath) {
        self.drafts.remove(&file);
        self.publish_draft(file);
        self.link();
    }

    /// Gives a changed or removed draft to the project and to the store.
    fn publish_draft(&mut self, file: FilePath) {
        let draft = self.drafts.get(&file);
        let bytes = draft.map(|draft| draft.bytes().to_vec());
        self.project.set_unsaved(file, bytes);
        let result = match draft.filter(|draft| draft.is_unsaved() || draft.can_redo()) {
            Some(draft) => self.store.keep(&self.fence.real_root, file, draft),
            None => self.store.forget(file),
        };
        self.store_problem = result.err().map(|error| {
            format!("cannot keep a copy of the edits to `{file}`, so save them before you stop the command: {error}")
        });
    }

    fn link(&mut self) {
        // A request that is cancelled must not leave its change half made.
        Cancellation::default().run(|| self.project.link());
        self.revision += 1;
    }
}
