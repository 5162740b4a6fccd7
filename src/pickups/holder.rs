//! Whose pickup it is, and whose owned items count it.

use bevy::{ecs::entity::Entities, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    LootId,
    owned::Counts,
    players::CountChange,
    rolling::DropEvent,
    run::{RollHandoff, StateKey},
    support::param::with_param,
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
        let has_database = world.contains_resource::<RollHandoff>();
        with_param::<Counts, _>(world, |mut counts| {
            let killer = find_key(drop.killer, &drop.killer_id);
            let is_unclaimed = holder.is_shared && killer.is_some();
            if let Some(killer) = killer.clone().filter(|_| is_unclaimed) {
                (holder.key, holder.is_player) = (killer, true);
            }
            if holder.is_player {
                // To take an item from a player who tracks none does no harm.
                let key = counts.counted_under(&holder.key);
                let is_tracked = counts.players.owned(&key).is_some() || counts.is_elsewhere(&key);
                // A database has no state for a party member without an id.
                let has_state = key == holder.key || killer.as_ref() == Some(&holder.key);
                holder.is_counted = has_state && (reads_owned || is_tracked);
                // An unclaimed drop must block the killer's next copy too. A database has counted it.
                if is_unclaimed && holder.is_counted && !has_database {
                    counts.change(&key, CountChange::AddIfTracked(drop.item, drop.amount));
                }
            } else {
                let source = StateKey::of(drop.source, drop.source_id.as_ref());
                if counts.players.owned(&source).is_some() {
                    holder.key = source;
                }
                let owned = counts.players.owned(&holder.key);
                holder.is_counted = reads_owned
                    || owned.is_some_and(|all| all.contains(drop.item))
                    || counts.is_elsewhere(&holder.key);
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
        let (item, amount) = (drop.item, drop.amount);
        with_param::<Counts, _>(world, |mut counts| {
            if is_their_own {
                if may_be_uncounted
                    && let Some(count) = counts.players.owned(player).map(|all| all.count(item))
                    && count < amount
                {
                    counts.change(player, CountChange::AddIfTracked(item, amount - count));
                }
            } else if self.is_counted {
                counts.give(player, CountChange::Add(item, amount));
                // After a kill by nobody, the next such kill must still skip the item.
                if self.is_player {
                    self.give_back(&mut counts, drop);
                }
            } else {
                counts.give(player, CountChange::AddIfTracked(item, amount));
            }
        });
    }

    /// Takes `drop` out of the owned items that count it.
    pub(super) fn give_back(&self, counts: &mut Counts, drop: &DropEvent) {
        let key = if self.is_player {
            counts.counted_under(&self.key)
        } else {
            self.key.clone()
        };
        counts.change(&key, CountChange::Subtract(drop.item, drop.amount));
    }
}
