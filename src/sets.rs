//! The plugin's system sets.

use bevy::prelude::*;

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
    /// death.
    Roll,
}
