//! The clock that timed stock follows.

use bevy::prelude::*;

use super::LootRun;

/// What advances the loot clock. The time itself is part of the run, and is saved with it.
#[derive(Resource, Reflect, Clone, Debug, Default)]
#[reflect(Resource, Clone, Debug, Default)]
#[type_path = "bevy_loot::plugin::clock"]
#[non_exhaustive]
pub enum LootClock {
    /// It advances with the `Time` of the plugin's schedule, so it pauses with the game.
    #[default]
    GameTime,
    /// This function returns the time in seconds. For real time on a server:
    ///
    /// ```
    /// # use bevy_loot::prelude::*;
    /// # use std::time::UNIX_EPOCH;
    /// let clock = LootClock::Read(|| UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64());
    /// ```
    ///
    /// A scene stores the variant, but not the function.
    Read(#[reflect(ignore, default = "missing_function")] fn() -> f64),
    /// Only [`set_loot_clock`](crate::plugin::LootCommandsExt::set_loot_clock) changes it.
    Manual,
}

/// A time that is not finite is ignored.
fn missing_function() -> fn() -> f64 {
    || f64::NAN
}

pub(crate) fn advance_clock(
    clock: Res<LootClock>,
    time: Option<Res<Time>>,
    mut run: ResMut<LootRun>,
) {
    let state = run.state_mut();
    state.set_clock(match *clock {
        LootClock::GameTime => state.clock() + time.map_or(0.0, |time| time.delta_secs_f64()),
        LootClock::Read(read) => read(),
        LootClock::Manual => return,
    });
}

impl LootClock {
    /// The current time. A `Read` function is called directly, because the stored time is outdated
    /// before the first frame and after a load.
    #[inline]
    pub(crate) fn now(clock: Option<&Self>, run: &LootRun) -> f64 {
        if let Some(Self::Read(read)) = clock {
            let seconds = read();
            if seconds.is_finite() {
                return seconds;
            }
        }
        run.state().clock()
    }
}

#[inline]
pub(crate) fn now(world: &World) -> f64 {
    LootClock::now(world.get_resource(), world.resource())
}
