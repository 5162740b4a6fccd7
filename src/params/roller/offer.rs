//! A stack that a player can choose.

use bevy::{
    prelude::*,
    reflect::serde::{ReflectDeserializeWithRegistry, ReflectSerializeWithRegistry},
};
use serde::{Deserialize, Serialize};

use crate::{
    LootId, Stack,
    format::TablePath,
    rolling::{DropEvent, LootRolled, OffersRolled, send_events, world_position},
    state::Occasion,
    support::reflection::reflect_as_json,
    tables::LootLibrary,
};

/// A stack that a player can [take](super::LootRoller::take), such as a card at a level-up. It
/// dereferences to the stack, so [`to_item`](Stack::to_item) gives the game's own type.
///
/// It holds no entity, so it can be saved, or put on a button.
#[derive(Component, Reflect, Serialize, Deserialize, Deref, DerefMut, Clone, Debug, PartialEq)]
#[reflect(opaque, Component, Clone, Debug, PartialEq)]
#[reflect(SerializeWithRegistry, DeserializeWithRegistry)]
#[type_path = "bevy_loot::plugin"]
#[non_exhaustive]
pub struct Offer {
    /// What is offered.
    #[deref]
    pub stack: Stack,
    /// The table that it came from.
    pub table: TablePath,
    /// The number of its roll in the run, or 0 if that is not known.
    pub roll: u64,
}

reflect_as_json!(Offer);

impl Offer {
    /// An offer that the game makes itself.
    pub fn new(table: impl Into<TablePath>, stack: Stack) -> Self {
        Self {
            stack,
            table: table.into(),
            roll: 0,
        }
    }

    /// Sends the drop of an offer that `player` has taken.
    pub(super) fn send(self, world: &mut World, player: Entity, id: Option<LootId>) {
        let entity = world.get_entity(player);
        let roll = LootRolled {
            killer: Some(player),
            killer_id: id.clone(),
            table: Some(self.table),
            roll: Some(self.roll),
            occasion: Occasion::Offer,
            position: entity.map_or(Vec3::ZERO, |entity| world_position(world, entity)),
            ..LootRolled::new(player)
        };
        let table = world.resource::<LootLibrary>().table(self.table);
        let table_id = table.map_or_else(|| self.table.to_string().into(), |table| table.id());
        let drop = DropEvent::of(&roll, table_id, self.stack, Some(player), id);
        send_events(world, &mut vec![drop]);
        world.flush();
    }
}

/// The item's id, for [`Opening::excluding`](crate::plugin::Opening::excluding).
impl AsRef<str> for Offer {
    fn as_ref(&self) -> &str {
        self.item.as_str()
    }
}

impl OffersRolled {
    /// Its stacks as offers that a player can [take](super::LootRoller::take).
    pub fn offers(&self) -> Vec<Offer> {
        let table = self.table.unwrap_or_else(|| "".into());
        let stacks = self.stacks.iter().cloned();
        stacks.map(|stack| Offer::new(table, stack)).collect()
    }
}
