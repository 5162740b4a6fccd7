//! The playtest log.

use bevy::prelude::*;

use crate::{LootState, playtest::PlaytestLog, tables::TableReplaced};

/// While this resource exists, every roll is recorded for `loot audit` and `loot roll --replay`.
///
/// The text is JSON Lines, and grows until the game takes it. The plugin writes no file.
#[derive(Resource, Reflect, Debug, Default)]
#[reflect(Resource, Debug, Default)]
#[type_path = "bevy_loot::plugin::run"]
pub struct LootLog(#[reflect(ignore)] Option<PlaytestLog>);

impl LootLog {
    /// The lines that have not been taken. It is empty until the first roll.
    pub fn text(&self) -> &str {
        self.0.as_ref().map_or("", PlaytestLog::text)
    }

    /// Takes the lines so far. Append them to one file, because later lines depend on them.
    pub fn take_text(&mut self) -> String {
        self.0
            .as_mut()
            .map(PlaytestLog::take_text)
            .unwrap_or_default()
    }

    pub(super) fn get_or_start(&mut self, state: &LootState) -> &mut PlaytestLog {
        self.0.get_or_insert_with(|| PlaytestLog::new(state))
    }

    /// Records that the state of the run was replaced.
    pub(crate) fn record_state(&mut self, state: &LootState) {
        if let Some(log) = &mut self.0 {
            log.note_state(state);
        }
    }
}

pub(super) fn record_reload(replaced: On<TableReplaced>, log: Option<ResMut<LootLog>>) {
    if let Some(mut log) = log
        && let Some(log) = &mut log.0
    {
        log.note_reload(replaced.0);
    }
}
