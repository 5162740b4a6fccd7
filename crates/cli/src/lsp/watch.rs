//! Notices the files that change on disk.
//!
//! It polls, since not every editor reports such changes, and a watcher of the system misses those
//! behind a link or on a network drive.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc::Sender},
    thread,
    time::{Duration, Instant, SystemTime},
};

use super::event::Event;
use crate::{failure::Failure, project::files::table_files};

const MIN_PAUSE: Duration = Duration::from_millis(250);

/// The pause is this many times as long as a search, so that a large folder keeps no core busy.
const PAUSE_PER_SEARCH: u32 = 30;

/// The size and the time of each file that exists.
type Stamps = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

/// Watches the table files in a folder until the program ends.
#[derive(Clone)]
pub struct Watcher {
    root: PathBuf,
    depth: usize,
    others: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Watcher {
    pub fn new(root: &Path, depth: usize) -> Self {
        Self {
            root: root.to_owned(),
            depth,
            others: Arc::default(),
        }
    }

    /// The files to watch although a search may not find them, such as a needed `gems.ron`.
    pub fn others(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.others.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the files that are there now. Any later change is sent to `events`.
    pub fn start(&self, events: Sender<Event>) -> Result<Vec<PathBuf>, Failure> {
        let first = self.search();
        let mut known = first.as_ref().cloned().unwrap_or_default();
        let watcher = self.clone();
        thread::spawn(move || {
            let mut pause = MIN_PAUSE;
            loop {
                thread::sleep(pause);
                let start = Instant::now();
                // A search fails if a folder is deleted during it. The next one will not.
                if let Ok(now) = watcher.search() {
                    let all = now.keys().chain(known.keys());
                    let changed: BTreeSet<_> = all
                        .filter(|path| now.get(*path) != known.get(*path))
                        .cloned()
                        .collect();
                    if !changed.is_empty() {
                        _ = events.send(Event::DiskChanged(changed.into_iter().collect()));
                    }
                    known = now;
                }
                pause = MIN_PAUSE.max(PAUSE_PER_SEARCH * start.elapsed());
            }
        });
        Ok(first?.into_keys().collect())
    }

    fn search(&self) -> Result<Stamps, Failure> {
        // An editor can open a new file before its folder exists.
        if !self.root.exists() {
            return Ok(Stamps::new());
        }
        let mut files = table_files(&self.root, self.depth)?;
        files.extend(self.others().iter().cloned());
        let stamp = |path: PathBuf| {
            let metadata = fs::metadata(&path).ok()?;
            Some((path, (metadata.len(), metadata.modified().ok())))
        };
        Ok(files.into_iter().filter_map(stamp).collect())
    }
}
