//! `loot odds --watch`. It compares the files' bytes, so that a save by rename or onto a network drive is seen too.

use std::{collections::BTreeMap, fs, path::PathBuf, thread, time::Duration};

use bevy_loot::Odds;

use super::{ShowOdds, view};
use crate::{
    failure::{Failure, Outcome},
    output,
    page::Page,
    project::Project,
};

const PAUSE: Duration = Duration::from_millis(150);

/// Each file's bytes, or `None` if it is missing.
type Snapshot = BTreeMap<PathBuf, Option<Vec<u8>>>;

fn snapshot<'p>(files: impl IntoIterator<Item = &'p PathBuf>) -> Snapshot {
    let read = |file: &PathBuf| file.is_file().then(|| fs::read(file).ok()).flatten();
    files
        .into_iter()
        .map(|file| (file.clone(), read(file)))
        .collect()
}

pub fn run(command: &ShowOdds) -> Outcome {
    let mut seen = snapshot(
        &Project::open_at(&command.table, &command.loading)?
            .0
            .inputs(),
    );
    let mut last_good = None;
    loop {
        match refresh(command, &mut seen, last_good.as_ref()) {
            Ok(odds) => last_good = Some(odds),
            Err(Failure::PipeClosed) => return Err(Failure::PipeClosed),
            Err(failure @ Failure::Usage(_)) if last_good.is_none() => return Err(failure),
            Err(failure) => drop(failure.report()),
        }
        output::rendered("Watching for a save. Ctrl+C stops.\n");
        // An editor may write in steps, so a change counts once it has stood still.
        let mut latest = seen.clone();
        loop {
            thread::sleep(PAUSE);
            let now = snapshot(seen.keys());
            if now != seen && now == latest {
                break;
            }
            latest = now;
        }
        seen = latest;
    }
}

fn refresh(
    command: &ShowOdds,
    seen: &mut Snapshot,
    before: Option<&Odds>,
) -> Result<Odds, Failure> {
    let (project, path) = Project::open_at(&command.table, &command.loading)?;
    // Files that were known keep their bytes from before the load, so that a save during it is not missed.
    let mut earlier = std::mem::replace(seen, snapshot(&project.inputs()));
    earlier.retain(|file, _| seen.contains_key(file));
    seen.append(&mut earlier);

    let table = project.table(path)?;
    project.mention_warnings();
    let (odds, encounter) = command.odds(&project, &table)?;
    let Some(before) = before else {
        return command.show(&project, &odds, &encounter).map(|()| odds);
    };
    let changes = odds.changes_from(before);
    let mut page = Page::default();
    page.title(if changes.is_empty() {
        "Saved: no odds moved."
    } else {
        "Saved:"
    });
    changes
        .iter()
        .for_each(|change| page.text(format!("  {change}")));
    view::add_goals(&mut page, &command.setting.goals(&table));
    page.print().map(|()| odds)
}
