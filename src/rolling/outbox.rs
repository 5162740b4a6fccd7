//! Turns rolls into events.

use std::sync::Arc;

use bevy::prelude::*;

use bevy_loot_core::internal::UndeliveredDropsExt;

use super::{
    events::{BeforeDrops, DropEvent, LootRolled, is_observed, send_events},
    pending::{Delivery, Participant, PendingRoll},
    undelivered::DropMailbox,
};
use crate::{Diagnostics, Stack, Table, format::TablePath, roll::Rolled, state::UndeliveredDrops};

/// Collects the events of a batch of rolls.
#[derive(Default)]
pub(super) struct Outbox {
    drops: Vec<DropEvent>,
    summaries: Vec<LootRolled>,
}

impl Outbox {
    /// Adds the events of a roll, and moves its stacks into them.
    #[inline]
    pub(super) fn add_roll(
        &mut self,
        world: &mut World,
        pending: PendingRoll,
        table: &Table,
        rolled: &mut Rolled,
    ) {
        let mut players = pending.players.iter();
        if players.any(|player| player.delivery != Delivery::Send) {
            remove_unsent_stacks(world, &pending, table, rolled);
        }
        let summary = LootRolled {
            roll: Some(rolled.id),
            stacks: rolled.stacks.len(),
            cut_short: rolled.cut_short,
            receipt: rolled.receipt.take().map(Arc::new),
            ..empty_summary(world, &pending, Some(table.path()))
        };
        for stack in rolled.stacks.drain(..) {
            let players = &pending.players;
            let recipient = players.get(stack.player).or(players.first());
            let recipient = recipient.filter(|_| !stack.is_unclaimed());
            let entity = recipient.and_then(|player| player.entity);
            let id = recipient.and_then(|player| player.id().cloned());
            self.drops
                .push(DropEvent::of(&summary, table.id(), stack, entity, id));
        }
        self.summaries.push(summary);
    }

    pub(super) fn add_failure(
        &mut self,
        world: &World,
        pending: PendingRoll,
        table: Option<TablePath>,
        errors: Diagnostics,
    ) {
        self.summaries.push(LootRolled {
            error: Some(errors),
            ..empty_summary(world, &pending, table)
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
fn empty_summary(world: &World, pending: &PendingRoll, table: Option<TablePath>) -> LootRolled {
    let party = pending.players.get(1..).unwrap_or_default();
    let target = pending.target();
    LootRolled {
        source_id: pending.source.id().cloned(),
        killer: pending.killer(),
        killer_id: pending.killer_id(),
        party: party.iter().filter_map(|player| player.entity).collect(),
        party_ids: party.iter().filter_map(Participant::id).cloned().collect(),
        table,
        extra_tables: pending.table.extra_paths(world),
        occasion: pending.occasion,
        assignment: pending.assignment,
        position: pending.position,
        source_facts: pending.source.facts.clone(),
        ..LootRolled::new(target)
    }
}

/// Moves the stacks of players without an entity to the mailbox, and removes those of players who
/// get their share in another world.
fn remove_unsent_stacks(
    world: &mut World,
    pending: &PendingRoll,
    table: &Table,
    rolled: &mut Rolled,
) {
    for (index, player) in pending.players.iter().enumerate() {
        let is_theirs = |stack: &mut Stack| stack.player == index;
        match player.delivery {
            Delivery::Send => {}
            Delivery::Keep => {
                let stacks: Vec<_> = rolled.stacks.extract_if(.., is_theirs).collect();
                if stacks.is_empty() {
                    continue;
                }
                debug!(
                    "keeping {} stacks until {:?} is spawned",
                    stacks.len(),
                    player.key
                );
                let mut drops = UndeliveredDrops::of(table, rolled.id, pending.occasion, stacks);
                drops.recipient = player.id().cloned();
                drops.killer = pending.killer_id();
                drops.source = pending.source.id().cloned();
                drops.position = pending.finite_position();
                world.resource_mut::<DropMailbox>().add(drops);
            }
            // Unclaimed stacks drop in the killer's world.
            Delivery::Discard => rolled
                .stacks
                .retain(|stack| stack.player != index && !(index == 0 && stack.is_unclaimed())),
        }
    }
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
        participants: pending.players.iter().map(|player| player.entity).collect(),
    };
    world.trigger_ref(&mut event);
    rolled.stacks = event.stacks;
    rolled.stacks.retain(|stack| stack.amount > 0);
}
