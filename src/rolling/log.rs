//! The playtest log.

use bevy::{ecs::system::SystemParam, prelude::*};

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

    fn get_or_start(&mut self, state: &LootState) -> &mut PlaytestLog {
        self.0.get_or_insert_with(|| PlaytestLog::new(state))
    }
}

/// The log that the live link sends. The game may take the lines of its own at any time.
#[cfg(feature = "live")]
#[derive(Resource, Default)]
pub(crate) struct LiveLog(pub(crate) LootLog);

#[derive(SystemParam)]
pub(super) struct Logs<'w> {
    game: Option<ResMut<'w, LootLog>>,
    #[cfg(feature = "live")]
    live: Option<ResMut<'w, LiveLog>>,
}

impl Logs<'_> {
    /// The logs that record the next roll.
    #[inline]
    pub(super) fn started(&mut self, state: &LootState) -> [Option<&mut PlaytestLog>; 2] {
        let logs = [
            self.game.as_deref_mut(),
            #[cfg(feature = "live")]
            self.live.as_mut().map(|live| &mut live.0),
            #[cfg(not(feature = "live"))]
            None,
        ];
        logs.map(|log| Some(log?.get_or_start(state)))
    }
}

/// Records that the state of the run was replaced.
pub(crate) fn record_state(world: &mut World, state: &LootState) {
    let record = |log: &mut LootLog| log.0.iter_mut().for_each(|log| log.note_state(state));
    if let Some(mut log) = world.get_resource_mut::<LootLog>() {
        record(&mut log);
    }
    #[cfg(feature = "live")]
    if let Some(mut live) = world.get_resource_mut::<LiveLog>() {
        record(&mut live.0);
    }
}

pub(super) fn record_reload(replaced: On<TableReplaced>, log: Option<ResMut<LootLog>>) {
    if let Some(mut log) = log
        && let Some(log) = &mut log.0
    {
        log.note_reload(replaced.0);
    }
}
