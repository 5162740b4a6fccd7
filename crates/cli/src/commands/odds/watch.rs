//! `loot odds --watch`.

use std::{path::Path, thread, time::Duration};

use bevy_loot_core::Table;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    project::{LoadFlags, Project},
    render::{output, progress},
};

/// Calls `show` with the table now, and again after each save.
pub fn run(
    table: &Path,
    flags: &LoadFlags,
    mut show: impl FnMut(&Project, &Table) -> Result<(), Failure>,
) -> CommandResult {
    let (mut project, mut path) = Project::open_at(table, flags)?;
    let mut opened = Ok(());
    let mut has_shown = false;
    loop {
        let shown = opened.and_then(|()| project.table(path)).and_then(|table| {
            project.print_warnings();
            show(&project, &table)
        });
        match shown {
            Ok(()) if output::is_closed() => return Ok(ExitStatus::Success),
            Ok(()) => has_shown = true,
            Err(failure @ Failure::Usage(_)) if !has_shown => return Err(failure),
            Err(failure) => output::failure(&failure),
        }
        progress::finish();
        output::message("Watching for a save. Ctrl+C stops.\n");
        wait_for_save(&mut project);
        progress::start();
        // A new project has no errors of a file that the table no longer uses.
        opened = Project::open_at(table, flags).map(|new| (project, path) = new);
    }
}

fn wait_for_save(project: &mut Project) {
    let watcher = project.watcher.clone();
    while project.reload(watcher.wait()).is_empty() {}
    // An editor may write a file in steps, so a change counts only when two polls agree.
    loop {
        thread::sleep(Duration::from_millis(100));
        if project
            .reload(watcher.poll().unwrap_or_default())
            .is_empty()
        {
            return;
        }
    }
}
