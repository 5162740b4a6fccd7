//! Sends the drops in the mailbox to the players who have been spawned.

use bevy::prelude::*;
use bevy_loot_core::internal::ColdSort;

use super::events::{DropEvent, LootRolled, send_events};
use crate::{
    players::{Players, with_players},
    run::{LootRun, StateKey, event_target},
    state::UndeliveredDrops,
};

pub(super) fn deliver(world: &mut World) {
    let mut recipients = std::mem::take(&mut world.resource_mut::<LootRun>().mailbox.to_check);
    recipients.cold_sort();
    recipients.dedup();
    for key in recipients {
        let mut events = Vec::new();
        with_players(world, |players| match players.holder(&key) {
            Some(entity) => {
                for drops in players.run.mailbox.take(&key) {
                    debug!("delivering the drops of roll {} to {entity}", drops.roll);
                    add_events(players, drops, (entity, &key), &mut events);
                }
            }
            // No event says when a player without an id arrives, so the check repeats.
            None if key.id().is_none() => players.run.mailbox.to_check.push(key),
            None => {}
        });
        send_events(world, &mut events);
        world.flush();
    }
}

fn add_events(
    players: &Players,
    drops: UndeliveredDrops,
    (recipient, key): (Entity, &StateKey),
    events: &mut Vec<DropEvent>,
) {
    let is_known = drops.killer.is_some() || drops.recipient.is_none();
    let killer_key = StateKey::from_saved(drops.killer);
    let killer = players.holder(&killer_key).filter(|_| is_known);
    let source = drops.source.as_ref().and_then(|id| players.index.owner(id));
    let roll = LootRolled {
        source_id: drops.source,
        killer,
        killer_id: killer_key.id().cloned(),
        table: Some(drops.table),
        roll: Some(drops.roll),
        occasion: drops.occasion,
        position: drops.position.into(),
        ..LootRolled::new(event_target(source, killer, drops.occasion))
    };
    for stack in drops.stacks {
        let id = key.id().cloned();
        events.push(DropEvent::of(
            &roll,
            drops.table_id,
            stack,
            Some(recipient),
            id,
        ));
    }
}
