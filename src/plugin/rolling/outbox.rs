//! Turns rolls into events.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    events::{BeforeDrops, DropEvent, LootRolled},
    pending::PendingRoll,
};
use crate::{Diagnostics, Table, diagnostic::TablePath, roll::Rolled};

/// Collects the events of a batch of rolls.
#[derive(Default)]
pub(super) struct Outbox {
    drops: Vec<DropEvent>,
    summaries: Vec<LootRolled>,
}

impl Outbox {
    /// Adds the events of a roll, and moves its stacks into them.
    #[inline]
    pub(super) fn add_roll(&mut self, pending: PendingRoll, table: &Table, rolled: &mut Rolled) {
        let stacks = rolled.stacks.len();
        let source = pending.target();
        let killer = pending.killer();
        for stack in rolled.stacks.drain(..) {
            let recipient = pending.players.get(stack.player);
            self.drops.push(DropEvent {
                source,
                killer,
                recipient: recipient.map_or(killer, |player| player.entity),
                table: table.path(),
                table_id: table.id(),
                roll: rolled.id,
                occasion: pending.occasion,
                item: stack.item,
                amount: stack.amount,
                rarity: stack.rarity,
                props: stack.props,
                position: pending.position,
                pity: stack.pity,
                hidden: stack.hidden,
                global: stack.global,
            });
        }
        self.summaries.push(LootRolled {
            roll: Some(rolled.id),
            stacks,
            cut_short: rolled.cut_short,
            receipt: rolled.receipt.take().map(Arc::new),
            ..empty_summary(pending, Some(table.path()))
        });
    }

    pub(super) fn add_failure(
        &mut self,
        pending: PendingRoll,
        table: Option<TablePath>,
        errors: Diagnostics,
    ) {
        self.summaries.push(LootRolled {
            error: Some(errors),
            ..empty_summary(pending, table)
        });
    }

    /// Sends the events, and applies the commands of their observers.
    pub(super) fn send(&mut self, world: &mut World) {
        send_events(world, &mut self.drops);
        send_events(world, &mut self.summaries);
        world.flush();
    }
}

#[inline]
fn empty_summary(pending: PendingRoll, table: Option<TablePath>) -> LootRolled {
    let party = pending.players.iter().skip(1);
    LootRolled {
        source: pending.target(),
        killer: pending.killer(),
        party: party.filter_map(|player| player.entity).collect(),
        table,
        roll: None,
        occasion: pending.occasion,
        position: pending.position,
        source_facts: pending.source.facts,
        stacks: 0,
        error: None,
        cut_short: None,
        receipt: None,
    }
}

fn send_events<E>(world: &mut World, events: &mut Vec<E>)
where
    E: Message + Clone + for<'a> Event<Trigger<'a>: Default>,
{
    if is_observed::<E>(world) {
        // The messages go first, because an observer may edit the event that it gets.
        world.write_message_batch(events.iter().cloned());
        for event in events.drain(..) {
            world.trigger(event);
        }
    } else {
        world.write_message_batch(events.drain(..));
    }
}

fn is_observed<E: Event>(world: &World) -> bool {
    world
        .event_key::<E>()
        .is_some_and(|key| world.observers().try_get_observers(key).is_some())
}

/// Whether any event of a roll has an observer.
pub(super) fn has_observers(world: &World) -> bool {
    is_observed::<BeforeDrops>(world)
        || is_observed::<DropEvent>(world)
        || is_observed::<LootRolled>(world)
}

/// Lets the observers of [`BeforeDrops`] edit the stacks of a roll.
pub(super) fn trigger_before_drops(
    world: &mut World,
    pending: &PendingRoll,
    table: &Table,
    rolled: &mut Rolled,
) {
    let mut event = BeforeDrops {
        source: pending.target(),
        killer: pending.killer(),
        table: table.path(),
        occasion: pending.occasion,
        stacks: std::mem::take(&mut rolled.stacks),
    };
    world.trigger_ref(&mut event);
    rolled.stacks = event.stacks;
    rolled.stacks.retain(|stack| stack.amount > 0);
}
