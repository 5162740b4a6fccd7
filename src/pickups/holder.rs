//! Whose pickup it is, and whose owned items count it.

use bevy::{
    ecs::{entity::Entities, system::SystemParam},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::{
    LootId,
    param::with_param,
    players::{Players, with_players},
    rolling::DropEvent,
    run::{RollHandoff, StateKey},
    state::OwnedItems,
    tables::LootLibrary,
};

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub(super) struct Holder {
    /// The recipient. For a drop without one, the player or source whose rolls it blocks.
    pub(super) key: StateKey,
    /// Whether the owned items of `key` include the pickup.
    pub(super) is_counted: bool,
    /// False after a kill by nobody.
    pub(super) is_player: bool,
    pub(super) is_shared: bool,
}

pub(super) fn key_of(entity: Entity, id: Option<&LootId>) -> StateKey {
    id.cloned().map_or(StateKey::Entity(entity), StateKey::Id)
}

fn find_key(entity: Option<Entity>, id: &Option<LootId>) -> Option<StateKey> {
    id.clone()
        .map(StateKey::Id)
        .or(entity.map(StateKey::Entity))
}

impl Holder {
    /// For a drop that no roll has counted.
    pub(super) fn of_unrolled(drop: &DropEvent) -> Self {
        let recipient = find_key(drop.recipient, &drop.recipient_id);
        Self {
            is_counted: false,
            is_player: recipient.is_some(),
            is_shared: recipient.is_none(),
            key: recipient.unwrap_or(StateKey::Nobody),
        }
    }

    /// For a drop that was just rolled.
    pub(super) fn of_rolled(world: &mut World, drop: &DropEvent) -> Self {
        let mut holder = Self::of_unrolled(drop);
        let table = world.resource::<LootLibrary>().table(drop.table);
        let reads_owned = table.is_some_and(|table| table.dependencies().owned);
        with_players(world, |players| {
            let killer = find_key(drop.killer, &drop.killer_id);
            if !holder.is_shared {
                holder.is_counted = reads_owned || players.owned(&holder.key).is_some();
            } else if let Some(killer) = killer {
                // No roll counts an unclaimed drop, and it must block the killer's next copy too.
                holder.is_counted = players.owned(&killer).is_some();
                if holder.is_counted {
                    edit(players, &killer, |owned| owned.add(drop.item, drop.amount));
                }
                holder.key = killer;
                holder.is_player = true;
            } else {
                let source = key_of(drop.source, drop.source_id.as_ref());
                if players.owned(&source).is_some() {
                    holder.key = source;
                }
                let owned = players.owned(&holder.key);
                holder.is_counted = reads_owned || owned.is_some_and(|all| all.contains(drop.item));
            }
        });
        holder
    }

    /// A saved player without an id is taken to be the first such player who comes.
    fn is(&self, player: &StateKey) -> bool {
        self.key == *player
            || matches!(
                (&self.key, player),
                (StateKey::Unnamed(_), StateKey::Entity(_))
            )
    }

    /// A recipient without an id cannot come back after a despawn, so anyone may have their drops.
    pub(super) fn allows(&self, player: &StateKey, entities: &Entities) -> bool {
        self.is_shared
            || self.is(player)
            || matches!(self.key, StateKey::Entity(entity) if !entities.contains_spawned(entity))
    }

    /// Makes the owned items show that `player` has collected `drop`.
    pub(super) fn hand_to(&self, world: &mut World, player: &StateKey, drop: &DropEvent) {
        let is_their_own = self.is_counted && self.is(player);
        // A pickup that was despawned and restored without its player is no longer counted.
        let may_be_uncounted = !world.contains_resource::<RollHandoff>();
        with_players(world, |players| {
            let place = players.place_of_key(player);
            if !is_their_own {
                if self.is_counted {
                    players.track_owned(&place);
                }
                players.edit_owned(place, |owned| owned.add(drop.item, drop.amount));
            } else if may_be_uncounted
                && let Some(count) = players.owned(player).map(|owned| owned.count(drop.item))
                && count < drop.amount
            {
                players.edit_owned(place, |owned| owned.add(drop.item, drop.amount - count));
            }
        });
        // After a kill by nobody, the next such kill must still skip the item.
        if self.is_counted && self.is_player && !is_their_own {
            with_param::<Counts, _>(world, |mut counts| counts.subtract(&self.key, drop));
        }
    }
}

fn edit(players: &mut Players, key: &StateKey, edit: impl FnOnce(&mut OwnedItems)) {
    let place = players.place_of_key(key);
    players.edit_owned(place, edit);
}

/// The owned items of all players, wherever they are.
#[derive(SystemParam)]
pub(super) struct Counts<'w, 's> {
    players: Players<'w, 's>,
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    store: Option<ResMut<'w, crate::store::plugin::LootStore>>,
}

impl Counts<'_, '_> {
    pub(super) fn subtract(&mut self, key: &StateKey, drop: &DropEvent) {
        let (item, amount) = (drop.item, drop.amount);
        // Only the database has a player who has logged out.
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if let Some(store) = &mut self.store
            && self.players.holder(key).is_none()
            && let Some(id) = key.to_saved()
        {
            return store.edit_player(id, move |state| {
                if let Some(owned) = &mut state.owned {
                    owned.subtract(item, amount);
                }
            });
        }
        edit(&mut self.players, key, |owned| {
            _ = owned.subtract(item, amount)
        });
    }
}
