//! `loot odds --watch`.
//!
//! It polls the contents of the files, so it also sees a save by rename, or on a network drive.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use bevy_loot_core::Table;

use crate::{
    failure::{CommandResult, Failure},
    project::{LoadFlags, Project},
    render::{output, progress},
};

const POLL_INTERVAL: Duration = Duration::from_millis(150);

/// Each file's bytes, or `None` if it is missing.
type FileContents = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// Calls `show` with the table now, and again after each save.
pub fn run(
    table: &Path,
    flags: &LoadFlags,
    mut show: impl FnMut(&Project, &Table) -> Result<(), Failure>,
) -> CommandResult {
    let (project, _) = Project::open_at(table, flags)?;
    let mut contents = read_all(&project.inputs());
    let mut has_shown = false;
    loop {
        let loaded = reload(table, flags, &mut contents);
        match loaded.and_then(|(project, table)| show(&project, &table)) {
            Ok(()) => has_shown = true,
            Err(Failure::PipeClosed) => return Err(Failure::PipeClosed),
            Err(failure @ Failure::Usage(_)) if !has_shown => return Err(failure),
            Err(failure) => output::failure(&failure),
        }
        progress::finish();
        output::message("Watching for a save. Ctrl+C stops.\n");
        contents = wait_for_save(&contents);
        progress::start();
    }
}

/// Loads the table, and updates the set of watched files.
fn reload(
    table: &Path,
    flags: &LoadFlags,
    contents: &mut FileContents,
) -> Result<(Project, Table), Failure> {
    let (project, path) = Project::open_at(table, flags)?;
    // Known files keep their bytes from before the load, so that a save during it is not missed.
    let mut earlier = std::mem::replace(contents, read_all(&project.inputs()));
    earlier.retain(|file, _| contents.contains_key(file));
    contents.append(&mut earlier);

    let table = project.table(path)?;
    project.print_warnings();
    Ok((project, table))
}

/// An editor may write a file in steps, so a change counts only when two polls agree.
fn wait_for_save(contents: &FileContents) -> FileContents {
    let mut previous = contents.clone();
    loop {
        thread::sleep(POLL_INTERVAL);
        let now = read_all(contents.keys());
        if now != *contents && now == previous {
            return now;
        }
        previous = now;
    }
}

fn read_all<'p>(files: impl IntoIterator<Item = &'p PathBuf>) -> FileContents {
    let mut contents = FileContents::new();
    for file in files {
        let bytes = if file.is_file() {
            fs::read(file).ok()
        } else {
            None
        };
        contents.insert(file.clone(), bytes);
    }
    contents
}
