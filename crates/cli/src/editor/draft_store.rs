//! Keeps drafts outside the asset folder, so that they outlive the command.
//!
//! Each draft is a JSON file with a random name. The command that uses it holds a lock on the
//! `.lock` file beside it, so that two editors on one folder never replace each other's drafts.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use bevy_loot_core::format::FilePath;
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use crate::failure::Failure;

pub struct DraftStore {
    folder: PathBuf,
    /// For each table file: the path of its lock, and the open lock.
    locks: BTreeMap<FilePath, (PathBuf, File)>,
}

#[derive(Deserialize, Serialize)]
struct StoredDraft<D> {
    root: String,
    file: FilePath,
    draft: D,
}

impl DraftStore {
    pub fn open(folder: &Path) -> Result<Self, Failure> {
        fs::create_dir_all(folder).map_err(|error| {
            Failure::path(
                "keep unsaved edits in",
                folder,
                format!("{error}; give another folder with --drafts"),
            )
        })?;
        Ok(Self {
            folder: folder.to_owned(),
            locks: BTreeMap::new(),
        })
    }

    /// Takes over the drafts under `root` that no running editor has, and that `is_wanted` accepts.
    /// Of two for one file, it takes the newer. Also returns what could not be read.
    pub fn restore(
        &mut self,
        root: &Path,
        is_wanted: impl Fn(FilePath) -> bool,
    ) -> Result<(BTreeMap<FilePath, Draft>, Vec<String>), Failure> {
        let entries = fs::read_dir(&self.folder)
            .map_err(|error| Failure::path("read", &self.folder, error))?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "lock"));
        paths.sort_by_cached_key(|lock| {
            fs::metadata(lock.with_extension("json"))
                .and_then(|found| found.modified())
                .ok()
        });

        let mut drafts = BTreeMap::new();
        let mut problems = Vec::new();
        for lock_path in paths.into_iter().rev() {
            let Some(lock) = File::open(&lock_path)
                .ok()
                .filter(|lock| lock.try_lock().is_ok())
            else {
                continue;
            };
            let path = lock_path.with_extension("json");
            match read(&path) {
                Ok(StoredDraft { root: own_root, file, draft }) => {
                    if own_root == root.to_string_lossy() && is_wanted(file) && !drafts.contains_key(&file) {
                        drafts.insert(file, draft);
                        self.locks.insert(file, (lock_path, lock));
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => problems.push(format!(
                    "cannot read the unsaved edits in `{}`: {error}; delete that file to forget them",
                    path.display()
                )),
            }
        }
        Ok((drafts, problems))
    }

    pub fn keep(&mut self, root: &Path, file: FilePath, draft: &Draft) -> io::Result<()> {
        let (lock_path, _) = match self.locks.entry(file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut builder = tempfile::Builder::new();
                let (lock, path) = builder
                    .prefix("draft-")
                    .suffix(".lock")
                    .tempfile_in(&self.folder)?
                    .keep()?;
                lock.lock()?;
                unknown.insert((path, lock))
            }
        };
        let root = root.to_string_lossy().into_owned();
        let mut temporary = tempfile::NamedTempFile::new_in(&self.folder)?;
        temporary.write_all(&serde_json::to_vec(&StoredDraft { root, file, draft })?)?;
        temporary.persist(lock_path.with_extension("json"))?;
        Ok(())
    }

    pub fn forget(&mut self, file: FilePath) -> io::Result<()> {
        if let Some((lock_path, _lock)) = self.locks.remove(&file) {
            fs::remove_file(lock_path.with_extension("json"))?;
            fs::remove_file(lock_path)?;
        }
        Ok(())
    }
}

fn read(path: &Path) -> io::Result<StoredDraft<Draft>> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}
