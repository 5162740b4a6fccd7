//! The clock that timed stock follows.

use bevy::prelude::*;

use super::run::Run;

/// What moves the loot clock. The time itself is part of the run, and is saved with it.
#[derive(Resource, Reflect, Clone, Debug, Default)]
#[reflect(Resource, Clone, Debug, Default)]
#[non_exhaustive]
pub enum LootClock {
    /// It advances with the `Time` of the plugin's schedule, and so pauses with the game.
    #[default]
    GameTime,
    /// It is what this function says, in seconds. For wall time on a server:
    ///
    /// ```
    /// # use bevy_loot::prelude::*;
    /// let clock = LootClock::Read(|| std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64());
    /// ```
    ///
    /// A scene stores the variant, but not the function.
    Read(#[reflect(ignore, default = "no_reading")] fn() -> f64),
    /// Only [`set_loot_clock`](super::LootCommandsExt::set_loot_clock) moves it.
    Manual,
}

/// A time that is not finite is ignored.
fn no_reading() -> fn() -> f64 {
    || f64::NAN
}

pub(super) fn tick(clock: Res<LootClock>, time: Option<Res<Time>>, mut run: ResMut<Run>) {
    let state = run.roller.state_mut();
    state.set_clock(match *clock {
        LootClock::GameTime => state.clock() + time.map_or(0.0, |time| time.delta_secs_f64()),
        LootClock::Read(read) => read(),
        LootClock::Manual => return,
    });
}

/// The time of a death. A function is asked directly, since the run's own clock is stale before the first tick and after a load.
pub(super) fn now(world: &World) -> f64 {
    let read = match world.get_resource() {
        Some(LootClock::Read(read)) => Some(read()).filter(|seconds| seconds.is_finite()),
        _ => None,
    };
    read.or_else(|| Some(world.get_resource::<Run>()?.roller.state().clock()))
        .unwrap_or(0.0)
}
