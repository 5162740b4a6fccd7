//! The files on disk, their drafts, and the tables that both give.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::Arc,
};

use bevy_loot_core::{
    Library,
    format::{FilePath, TableFile},
};
use rayon::{ThreadPoolBuilder, prelude::*};

use super::{
    api_error::{ApiError, ApiResult},
    disk::{Disk, Stamps},
    draft::Draft,
    draft_store::DraftStore,
    row_cache::RowCache,
};
use crate::failure::Failure;

pub struct Workspace {
    pub disk: Arc<Disk>,
    /// The tables as a game has them. A slow request keeps the `Arc`, and an edit then copies it.
    pub saved: Arc<Library>,
    /// The tables with every draft.
    pub edited: Arc<Library>,
    pub rows: Arc<RowCache>,
    /// It rises with each change to a file or a draft.
    pub revision: u64,
    /// Why drafts could not be restored.
    pub restore_problems: Vec<String>,
    /// Why the last draft could not be stored.
    pub store_problem: Option<String>,
    stamps: Stamps,
    /// Each file that exists: its bytes, or why they cannot be read.
    contents: BTreeMap<FilePath, Result<Vec<u8>, String>>,
    drafts: BTreeMap<FilePath, Draft>,
    store: DraftStore,
}

impl Workspace {
    pub fn open(disk: Disk, mut store: DraftStore) -> Result<Self, Failure> {
        let (drafts, restore_problems) =
            store.restore(disk.real_root(), |file| disk.is_listed(file))?;
        let restored: Vec<_> = drafts.keys().copied().collect();
        let mut workspace = Self {
            stamps: disk.scan(&restored)?,
            disk: Arc::new(disk),
            saved: Arc::default(),
            edited: Arc::default(),
            rows: Arc::default(),
            revision: 0,
            restore_problems,
            store_problem: None,
            contents: BTreeMap::new(),
            drafts,
            store,
        };
        for file in Vec::from_iter(workspace.stamps.keys().copied()) {
            workspace.read(file);
        }
        for file in restored {
            workspace.follow_disk(file);
        }
        workspace.link_all();
        Ok(workspace)
    }

    /// The bytes that were last read from the disk.
    pub fn on_disk(&self, file: FilePath) -> Option<&[u8]> {
        self.contents.get(&file)?.as_deref().ok()
    }

    /// The draft's bytes, or else the disk's.
    pub fn bytes(&self, file: FilePath) -> ApiResult<&[u8]> {
        match (self.drafts.get(&file), self.contents.get(&file)) {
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

    pub fn draft(&self, file: FilePath) -> Option<&Draft> {
        self.drafts.get(&file)
    }

    /// The files in the editor's folder, saved or new.
    pub fn listed(&self) -> BTreeSet<FilePath> {
        let all = self.contents.keys().chain(self.drafts.keys()).copied();
        all.filter(|file| self.disk.is_listed(*file)).collect()
    }

    pub fn unsaved(&self) -> impl Iterator<Item = FilePath> {
        let unsaved = self.drafts.iter().filter(|(_, draft)| draft.is_unsaved());
        unsaved.map(|(file, _)| *file)
    }

    /// Whether the file changed on disk after its draft began.
    pub fn has_conflict(&self, file: FilePath) -> bool {
        let is_unreadable = self.contents.get(&file).is_some_and(Result::is_err);
        self.draft(file)
            .is_some_and(|draft| is_unreadable || draft.base() != self.on_disk(file))
    }

    /// The files that a scan must look for: those that exist, and those that are referred to.
    pub fn known_files(&self) -> Vec<FilePath> {
        self.saved.files().chain(self.edited.files()).collect()
    }

    /// Follows the files whose stamps have changed.
    pub fn refresh(&mut self, stamps: Stamps) {
        let mut suspects = BTreeSet::new();
        for (file, stamp) in &stamps {
            if stamp.is_none() || self.stamps.get(file) != Some(stamp) {
                suspects.insert(*file);
            }
        }
        self.stamps = stamps;
        self.reload(&suspects);
    }

    /// Reads these files again, and follows those that have changed.
    pub fn reload(&mut self, files: &BTreeSet<FilePath>) {
        let mut changed = Vec::new();
        for &file in files {
            if self.read(file) {
                self.follow_disk(file);
                changed.push(file);
            }
        }
        if !changed.is_empty() {
            self.link(&changed);
        }
    }

    /// Returns whether the content has changed.
    fn read(&mut self, file: FilePath) -> bool {
        let content = self
            .disk
            .read(file)
            .map_err(|error| error.to_string())
            .transpose();
        // A table may refer to a name that is refused, and that no file has.
        let content = content.filter(|content| content.is_ok() || self.disk.has_entry(file));
        if content.as_ref() == self.contents.get(&file) {
            return false;
        }
        match content {
            Some(content) => self.contents.insert(file, content),
            None => self.contents.remove(&file),
        };
        true
    }

    /// A draft with unsaved edits stays as it is, and so becomes a conflict.
    fn follow_disk(&mut self, file: FilePath) {
        let on_disk = self
            .contents
            .get(&file)
            .and_then(|content| content.as_deref().ok());
        let Some(draft) = self.drafts.get_mut(&file) else {
            return;
        };
        if on_disk == Some(draft.bytes()) {
            draft.mark_saved();
        } else if !draft.is_unsaved() {
            self.drafts.remove(&file);
        }
        self.store_draft(file);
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
        self.store_draft(file);
        self.link_draft(file);
    }

    /// Starts a draft that is not based on the file on disk.
    pub fn start_draft(&mut self, file: FilePath, draft: Draft) {
        self.drafts.insert(file, draft);
        self.store_draft(file);
        self.link_draft(file);
    }

    /// Forgets the draft of a file that is not on disk.
    pub fn remove_draft(&mut self, file: FilePath) {
        self.drafts.remove(&file);
        self.store_draft(file);
        self.link_all();
    }

    fn store_draft(&mut self, file: FilePath) {
        let draft = self.drafts.get(&file);
        let result = match draft.filter(|draft| draft.is_unsaved() || draft.can_redo()) {
            Some(draft) => self.store.keep(self.disk.real_root(), file, draft),
            None => self.store.forget(file),
        };
        self.store_problem = result.err().map(|error| {
            format!("cannot keep a copy of the edits to `{file}`, so save them before you stop the command: {error}")
        });
    }

    /// The tables that a game would have if the drafts of `files` were saved.
    pub fn saved_with(&self, files: &BTreeSet<FilePath>) -> ApiResult<Library> {
        let mut library = Library::clone(&self.saved);
        for &file in files {
            library.insert_bytes(file, self.bytes(file)?);
        }
        link(&mut library, &self.disk);
        Ok(library)
    }

    fn link_draft(&mut self, file: FilePath) {
        let edited = Arc::make_mut(&mut self.edited);
        edited.insert_bytes(file, self.drafts[&file].bytes());
        link(edited, &self.disk);
        self.revision += 1;
    }

    fn link(&mut self, changed: &[FilePath]) {
        // A library keeps the last good tables of a file that is gone.
        if changed.iter().any(|file| self.on_disk(*file).is_none()) {
            return self.link_all();
        }
        for &file in changed {
            let on_disk = self.contents[&file].as_deref().unwrap_or_default();
            let draft = self.drafts.get(&file).map(Draft::bytes);
            Arc::make_mut(&mut self.saved).insert_bytes(file, on_disk);
            Arc::make_mut(&mut self.edited).insert_bytes(file, draft.unwrap_or(on_disk));
        }
        link(Arc::make_mut(&mut self.saved), &self.disk);
        link(Arc::make_mut(&mut self.edited), &self.disk);
        self.revision += 1;
    }

    fn link_all(&mut self) {
        let mut library = Library::default();
        library.skip_unknown_rules();
        for overlay in &self.disk.overlays {
            library.add_overlay(*overlay);
        }
        let contents = Vec::from_iter(&self.contents);
        // The shared threads may be busy with slow odds, and every edit waits for this.
        let threads = ThreadPoolBuilder::new()
            .build()
            .expect("the system can start threads");
        let parsed: Vec<_> = threads.install(|| {
            contents
                .par_iter()
                .map(|(path, content)| {
                    content
                        .as_ref()
                        .map(|bytes| TableFile::parse(**path, bytes))
                })
                .collect()
        });
        for ((path, _), result) in contents.iter().zip(parsed) {
            match result {
                Ok(Ok(file)) => library.insert(file),
                Ok(Err(errors)) => library.reject(**path, errors),
                Err(reason) => library.mark_unreadable(**path, reason),
            }
        }
        link(&mut library, &self.disk);
        self.saved = Arc::new(library.clone());
        for (file, draft) in &self.drafts {
            library.insert_bytes(*file, draft.bytes());
        }
        link(&mut library, &self.disk);
        self.edited = Arc::new(library);
        self.revision += 1;
    }
}

/// Reads the files that tables refer to and the search did not find, and links.
fn link(library: &mut Library, disk: &Disk) {
    library.fetch(|path| {
        disk.read(path.into())?
            .ok_or(io::ErrorKind::NotFound.into())
    });
    library.link();
}
