//! The plugin's system sets.

use bevy::{
    ecs::{
        schedule::{InternedScheduleLabel, ScheduleLabel},
        system::ScheduleSystem,
    },
    prelude::*,
};

/// The plugin's system sets.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LootSystems {
    /// Reads loaded and changed files, publishes their tables, and updates what
    /// [`Loot`](crate::plugin::Loot) knows about the players.
    ///
    /// Runs in `PreUpdate`, after Bevy has applied reloaded assets.
    Link,
    /// Advances the [`LootClock`](crate::plugin::LootClock), and inserts [`Slain`](crate::plugin::Slain) where the
    /// game's own components say that an entity is dead.
    ///
    /// Runs in the plugin's schedule, before [`Roll`](Self::Roll).
    Detect,
    /// Rolls the pending deaths and openings in order, and sends their events.
    ///
    /// Runs in the plugin's schedule. Order a system after it to read drops in the frame of the
    /// death. If that is a fixed schedule, it runs in `PostUpdate` while time is paused.
    Roll,
    /// Moves, merges, collects and despawns the pickups.
    ///
    /// Runs in the plugin's schedule, after [`Roll`](Self::Roll). A run condition on it pauses them.
    #[cfg(feature = "pickups")]
    Collect,
}

/// Adds systems to [`LootSystems::Roll`].
pub(crate) fn add_to_roll<M, S: IntoScheduleConfigs<ScheduleSystem, M>>(
    app: &mut App,
    schedule: InternedScheduleLabel,
    systems: impl Fn() -> S,
) {
    // They trigger observers, which need the whole world. A game orders its systems against the set.
    let in_set = || systems().in_set(LootSystems::Roll).ambiguous_with_all();
    app.add_systems(schedule, in_set());

    // A fixed schedule does not run on a pause screen, where a game still opens chests and shops.
    if is_fixed(schedule) {
        app.add_systems(PostUpdate, in_set().run_if(is_paused));
    }
}

pub(crate) fn is_fixed(schedule: InternedScheduleLabel) -> bool {
    [
        FixedFirst.intern(),
        FixedPreUpdate.intern(),
        FixedUpdate.intern(),
        FixedPostUpdate.intern(),
        FixedLast.intern(),
    ]
    .contains(&schedule)
}

pub(crate) fn is_paused(time: Option<Res<Time<Virtual>>>) -> bool {
    time.is_some_and(|time| time.effective_speed() == 0.0)
}
