//! Reads a playtest log.

use std::path::Path;

use bevy_loot::playtest::{Replay, ReplayEvent, ReplayedRoll};
use serde_json::Value;

use crate::{failure::Failure, files, output};

/// Reads a log. If the game crashed in the middle of the last line, that line is left out.
pub fn read(log: &Path) -> Result<String, Failure> {
    let mut text = String::from_utf8_lossy(&files::read(log)?).into_owned();
    if let Some((complete, last)) = text.rsplit_once('\n')
        && !last.trim().is_empty()
        && serde_json::from_str::<Value>(last).is_err_and(|error| error.is_eof())
    {
        let line = text.lines().count();
        output::warn(&format!(
            "{}:{line}: the last line is cut off, and left out",
            log.display()
        ));
        text.truncate(complete.len());
    }
    Ok(text)
}

/// The rolls of a replay, without its other events.
pub fn rolls(
    log: &Path,
    replay: Replay<'_>,
) -> impl Iterator<Item = Result<ReplayedRoll, Failure>> {
    replay.filter_map(move |event| match event {
        Ok(ReplayEvent::Roll(roll)) => Some(Ok(*roll)),
        Ok(_) => None,
        Err(error) => {
            let message = format!("{}:{}: {}", log.display(), error.line, error.message);
            Some(Err(Failure::Input(message)))
        }
    })
}
