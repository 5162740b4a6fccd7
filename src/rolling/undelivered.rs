//! Keeps the drops of a player who has no entity, until that player is spawned.

use std::collections::BTreeMap;

use bevy::{ecs::world::DeferredWorld, prelude::*};

use super::events::{DropEvent, LootRolled, send_events};
use crate::{
    LootId,
    players::{StateStore, unnamed_players},
    state::{Occasion, UndeliveredDrops},
};

#[derive(Resource, Default)]
pub(crate) struct DropMailbox {
    /// The key `None` is the only player without an id.
    by_recipient: BTreeMap<Option<LootId>, Vec<UndeliveredDrops>>,
    /// The recipients who may have an entity now.
    to_check: Vec<Option<LootId>>,
}

impl DropMailbox {
    pub(crate) fn add(&mut self, drops: UndeliveredDrops) {
        self.to_check.push(drops.recipient.clone());
        let waiting = self.by_recipient.entry(drops.recipient.clone());
        waiting.or_default().push(drops);
    }

    pub(crate) fn get(&self, id: &LootId) -> &[UndeliveredDrops] {
        let waiting = self.by_recipient.get(&Some(id.clone()));
        waiting.map_or(&[], Vec::as_slice)
    }

    pub(crate) fn remove(&mut self, id: &LootId) {
        self.by_recipient.remove(&Some(id.clone()));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &UndeliveredDrops> {
        self.by_recipient.values().flatten()
    }
}

pub(super) fn on_id_inserted(world: &mut DeferredWorld, entity: Entity) {
    let id = world.get::<LootId>(entity).cloned();
    if let Some(mut mailbox) = world.get_resource_mut::<DropMailbox>()
        && mailbox.by_recipient.contains_key(&id)
    {
        mailbox.to_check.push(id);
    }
}

pub(super) fn may_deliver(mailbox: Res<DropMailbox>) -> bool {
    !mailbox.to_check.is_empty()
}

pub(super) fn deliver(world: &mut World) {
    let mut recipients = std::mem::take(&mut world.resource_mut::<DropMailbox>().to_check);
    recipients.sort();
    recipients.dedup();
    for id in recipients {
        let entity = match &id {
            Some(id) => world.resource::<StateStore>().owner(id),
            None => match unnamed_players(world)[..] {
                [only] => Some(only),
                _ => None,
            },
        };
        let mut mailbox = world.resource_mut::<DropMailbox>();
        let Some(entity) = entity else {
            // No event says when a player without an id arrives, so the check repeats.
            if id.is_none() {
                mailbox.to_check.push(None);
            }
            continue;
        };
        let mut events = Vec::new();
        for drops in mailbox.by_recipient.remove(&id).unwrap_or_default() {
            debug!("delivering the drops of roll {} to {entity}", drops.roll);
            events.extend(to_events(world.resource(), drops, entity));
        }
        send_events(world, &mut events);
        world.flush();
    }
}

fn to_events(store: &StateStore, drops: UndeliveredDrops, recipient: Entity) -> Vec<DropEvent> {
    let find = |id: &Option<LootId>| store.owner(id.as_ref()?);
    let killer = if drops.killer == drops.recipient {
        Some(recipient)
    } else {
        find(&drops.killer)
    };
    let opener = killer.filter(|_| drops.occasion != Occasion::Death);
    let source = find(&drops.source).or(opener);
    let roll = LootRolled {
        source_id: drops.source,
        killer,
        killer_id: drops.killer,
        table: Some(drops.table),
        roll: Some(drops.roll),
        occasion: drops.occasion,
        position: drops.position.into(),
        ..LootRolled::new(source.unwrap_or(Entity::PLACEHOLDER))
    };
    let id = &drops.recipient;
    let to_event = |stack| DropEvent::of(&roll, drops.table_id, stack, Some(recipient), id.clone());
    drops.stacks.into_iter().map(to_event).collect()
}
