//! What the database tells the game. Each type is sent as a message, and to observers.

use bevy::prelude::*;
use bevy_loot_core::store::{StoreError, StoredRoll};

/// The state of the connection. It is sent whenever it changes.
#[derive(Event, Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreStatus {
    /// The first attempt to connect has not ended.
    Connecting,
    /// Rolls are being committed.
    Ready,
    /// The latest attempt failed. Deaths wait in the queue, and the plugin tries again.
    Unavailable(StoreError),
}

/// A roll is in the database. It comes after the roll's [`DropEvent`](crate::plugin::DropEvent)s.
///
/// Grant the drops from this event if `roll.is_pending`, or from the `DropEvent`s. After a crash, both
/// can come again with the same request id.
#[derive(Event, Message, Clone, Debug)]
#[non_exhaustive]
pub struct RollCommitted {
    /// The result as it is stored, with the edits from observers of
    /// [`BeforeDrops`](crate::plugin::BeforeDrops).
    pub roll: StoredRoll,
    /// Whether it is from before this server started. The game may have granted it already, and its
    /// players may have no entities.
    pub is_recovered: bool,
}

/// The database did not do one thing, and it is not tried again. If that was a roll, a
/// [`LootRolled`](crate::plugin::LootRolled) with an error is sent too.
#[derive(Event, Message, Clone, Debug)]
#[non_exhaustive]
pub struct StoreFailed {
    /// The id of the request, if it was a roll.
    pub request: Option<String>,
    /// Why it failed.
    pub error: StoreError,
}
