//! Notices the files that change on disk.
//!
//! It polls, since a watcher of the system misses a file behind a link or on a network drive.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant, SystemTime},
};

use bevy_loot_core::{ItemTypes, format::FilePath, internal::lock};

use super::{
    disk::Disk,
    files::{is_sheet_file, is_table_file},
};
use crate::failure::Failure;

/// Another thread can poll it while the project is in use.
pub struct Watcher {
    disk: Arc<Disk>,
    /// `None` for a file that is needed and missing.
    stamps: Mutex<BTreeMap<FilePath, Option<Stamp>>>,
    others: Mutex<BTreeSet<FilePath>>,
}

/// While it stays the same, so does its file.
#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    permissions: fs::Permissions,
    /// The hash of a file that was just written, since a second write may get the same time.
    content: Option<u64>,
}

impl Watcher {
    pub(super) fn new(disk: Arc<Disk>) -> Self {
        Self {
            disk,
            stamps: Mutex::default(),
            others: Mutex::default(),
        }
    }

    /// The files to watch although a search may not find them, such as a needed `gems.ron`.
    pub(super) fn others(&self) -> MutexGuard<'_, BTreeSet<FilePath>> {
        lock(&self.others)
    }

    /// The files that may have changed since the last call. The first call gives them all.
    pub fn poll(&self) -> Result<BTreeSet<FilePath>, Failure> {
        let mut stamps = lock(&self.stamps);
        let mut files = self.disk.search()?;
        files.extend(self.others().iter());
        files.push(ItemTypes::FILE_NAME.into());
        let now = BTreeMap::from_iter(files.into_iter().map(|file| (file, self.stamp(file))));
        let all = now.keys().chain(stamps.keys()).copied();
        let changed = all
            .filter(|file| now.get(file) != stamps.get(file))
            .collect();
        *stamps = now;
        Ok(changed)
    }

    /// Polls until a file may have changed.
    pub fn wait(&self) -> BTreeSet<FilePath> {
        const MIN_PAUSE: Duration = Duration::from_millis(250);
        /// So that a large folder keeps no core busy.
        const PAUSE_PER_POLL: u32 = 30;
        let mut pause = MIN_PAUSE;
        loop {
            thread::sleep(pause);
            let start = Instant::now();
            // A search fails if a folder is deleted during it. The next one will not.
            let changed = self.poll().unwrap_or_default();
            if !changed.is_empty() {
                return changed;
            }
            pause = MIN_PAUSE.max(PAUSE_PER_POLL * start.elapsed());
        }
    }

    fn stamp(&self, file: FilePath) -> Option<Stamp> {
        /// FAT keeps times to two seconds.
        const PRECISION: Duration = Duration::from_secs(2);
        let is_watched = |path: &Path| is_table_file(path) || is_sheet_file(path);
        let metadata = fs::metadata(self.disk.allowed_path(file, is_watched)?).ok()?;
        let read = || self.disk.read(file).or_else(|_| self.disk.read_sheet(file));
        let modified = metadata.modified().ok();
        let is_recent = modified.is_none_or(|time| time.elapsed().is_ok_and(|age| age < PRECISION));
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        Some(Stamp {
            length: metadata.len(),
            modified,
            permissions: metadata.permissions(),
            content: is_recent.then(|| hasher.hash_one(read().ok())),
        })
    }
}
