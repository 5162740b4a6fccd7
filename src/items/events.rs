//! The events that hold a value of the game's item type.

use bevy::{ecs::event::EntityTrigger, prelude::*};
use serde::de::DeserializeOwned;

use crate::rolling::DropEvent;

/// An event that follows an untyped one.
pub(super) trait TypedEvent: Message + for<'a> Event<Trigger<'a>: Default> {
    type Item: DeserializeOwned + 'static;
    type Untyped: 'static;

    fn drop_of(untyped: &Self::Untyped) -> &DropEvent;
    fn new(item: Self::Item, amount: u64, untyped: &Self::Untyped) -> Self;
}

/// One stack dropped, as a value of a type that was given to
/// [`with_item_enum`](crate::plugin::LootPlugin::with_item_enum).
///
/// Like a [`DropEvent`], it is a message and an event for the source. It dereferences to that event,
/// which is sent too. Observers get it first, so message readers see any change that they make.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// #[derive(serde::Deserialize)]
/// #[serde(rename_all = "snake_case")]
/// enum Item { Potion, Gold(u32) }
///
/// fn show(drop: On<Dropped<Item>>) {
///     match drop.item {
///         Item::Potion => info!("{} potions at {}", drop.amount, drop.position),
///         Item::Gold(gold) => info!("{gold} gold for {:?}", drop.recipient),
///     }
/// }
/// ```
#[derive(Message, Deref, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dropped<T> {
    /// The item.
    pub item: T,
    /// The rest of the drop. If an amount is too large for its field, the stack comes as several
    /// events, and each has its own share as the `amount`.
    #[deref]
    pub drop: DropEvent,
}

impl<T> Dropped<T> {
    /// Creates an event for a test.
    pub fn new(item: T, drop: DropEvent) -> Self {
        Self { item, drop }
    }
}

impl<T: Send + Sync + 'static> Event for Dropped<T> {
    type Trigger<'a> = EntityTrigger;
}

impl<T: Send + Sync + 'static> EntityEvent for Dropped<T> {
    fn event_target(&self) -> Entity {
        self.drop.source
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> TypedEvent for Dropped<T> {
    type Item = T;
    type Untyped = DropEvent;

    fn drop_of(untyped: &DropEvent) -> &DropEvent {
        untyped
    }

    #[inline]
    fn new(item: T, amount: u64, untyped: &DropEvent) -> Self {
        let drop = DropEvent {
            amount,
            ..untyped.clone()
        };
        Self { item, drop }
    }
}
