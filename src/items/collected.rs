//! A collected drop, as a value of the game's item type.

use bevy::prelude::*;
use serde::de::DeserializeOwned;

use super::events::TypedEvent;
use crate::{pickups::CollectEvent, rolling::DropEvent};

/// A player has collected a drop, as a value of a type that was given to
/// [`with_item_enum`](crate::plugin::LootPlugin::with_item_enum).
///
/// Like a [`CollectEvent`], which is sent too, it is a message and an event for the player. It
/// dereferences to the drop.
#[derive(EntityEvent, Message, Deref, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Collected<T> {
    /// The item.
    pub item: T,
    /// The player.
    #[event_target]
    pub player: Entity,
    /// See [`CollectEvent::pickup`].
    pub pickup: Option<Entity>,
    /// See [`Dropped::drop`](super::Dropped::drop).
    #[deref]
    pub drop: DropEvent,
}

impl<T> Collected<T> {
    /// Creates an event for a test.
    pub fn new(item: T, player: Entity, drop: DropEvent) -> Self {
        Self {
            item,
            player,
            pickup: None,
            drop,
        }
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> TypedEvent for Collected<T> {
    type Item = T;
    type Untyped = CollectEvent;

    fn drop_of(untyped: &CollectEvent) -> &DropEvent {
        &untyped.drop
    }

    fn new(item: T, amount: u64, untyped: &CollectEvent) -> Self {
        let drop = DropEvent {
            amount,
            ..untyped.drop.clone()
        };
        Self {
            item,
            player: untyped.player,
            pickup: untyped.pickup,
            drop,
        }
    }
}
