//! Reads a playtest log.

use std::path::Path;

use bevy_loot_core::playtest::{Replay, ReplayEvent, ReplayedRoll};

use crate::{failure::Failure, project::files, render::output};

/// Reads a log. A crash may have cut a character in two, so the text need not be valid UTF-8.
pub fn read(log: &Path) -> Result<String, Failure> {
    Ok(String::from_utf8_lossy(&files::read(log)?).into_owned())
}

/// The rolls of a replay, without its other events. It warns of lost lines unless it is `quiet`.
pub fn rolls(
    log: &Path,
    replay: Replay<'_>,
    quiet: bool,
) -> impl Iterator<Item = Result<ReplayedRoll, Failure>> {
    replay.filter_map(move |event| match event {
        Ok(ReplayEvent::Roll(roll)) => Some(Ok(*roll)),
        Ok(ReplayEvent::Lost(lost)) if !quiet => {
            output::warn(&format!(
                "{}:{}: {}",
                log.display(),
                lost.line,
                lost.message
            ));
            None
        }
        Ok(_) => None,
        Err(error) => {
            let message = format!("{}:{}: {}", log.display(), error.line, error.message);
            Some(Err(Failure::Input(message)))
        }
    })
}
