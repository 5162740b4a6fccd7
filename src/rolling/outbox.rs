//! Turns rolls into events.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_loot_core::internal::UndeliveredDropsExt;

use super::{
    events::{BeforeDrops, DropEvent, LootRolled, send_events},
    runtime::Rolls,
};
use crate::{
    Stack, Table,
    roll::Rolled,
    run::{Delivery, Mailbox, Participant, PendingRoll},
    state::UndeliveredDrops,
};

/// Collects the events of a batch of rolls.
#[derive(Default)]
pub(super) struct Outbox {
    drops: Vec<DropEvent>,
    summaries: Vec<LootRolled>,
}

impl Outbox {
    /// Gives out the stacks of the latest roll.
    #[inline]
    pub(super) fn add_roll(&mut self, rolls: &mut Rolls, pending: &mut PendingRoll, table: &Table) {
        rolls.record_owned_items(pending, table);
        let rolled = &mut rolls.runtime.rolled;
        debug!(
            "roll {} of {:?} for {} dropped {} stacks",
            rolled.id,
            table.id(),
            pending.target(),
            rolled.stacks.len()
        );
        let players = &*pending.players;
        if players
            .iter()
            .any(|player| player.delivery != Delivery::Send)
        {
            remove_unsent_stacks(&mut rolls.players.run.mailbox, pending, table, rolled);
        }
        let summary = self
            .summaries
            .push_mut(LootRolled::of(pending, Some(table.path())));
        summary.roll = Some(rolled.id);
        summary.stacks = rolled.stacks.len();
        summary.cut_short = rolled.cut_short;
        if rolled.receipt.is_some() {
            summary.receipt = rolled.receipt.take().map(Arc::new);
        }
        summary
            .extra_tables
            .extend(table.extra_tables().iter().map(Table::path));
        let table_id = table.id();
        for stack in rolled.stacks.drain(..) {
            let recipient = players.get(stack.player).or(players.first());
            let recipient = recipient.filter(|_| !stack.is_unclaimed());
            let entity = recipient.and_then(|player| player.entity);
            let id = recipient.and_then(|player| player.id().cloned());
            self.drops
                .push(DropEvent::of(summary, table_id, stack, entity, id));
        }
    }

    pub(super) fn add_failure(&mut self, summary: LootRolled) {
        self.summaries.push(summary);
    }

    /// Sends the events, and applies the commands of their observers.
    pub(super) fn send(&mut self, world: &mut World) {
        if !self.summaries.is_empty() {
            send_events(world, &mut self.drops);
            send_events(world, &mut self.summaries);
            world.flush();
        }
    }
}

/// Moves the stacks of players without an entity to the mailbox, and removes those of players who
/// get their share in another world.
fn remove_unsent_stacks(
    mailbox: &mut Mailbox,
    pending: &PendingRoll,
    table: &Table,
    rolled: &mut Rolled,
) {
    let saved_id = |player: &Participant| player.key.as_ref()?.to_saved();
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
                drops.recipient = saved_id(player);
                drops.killer = saved_id(&pending.players[0]);
                drops.source = pending.source.id().cloned();
                drops.position = pending.finite_position();
                mailbox.add(drops);
            }
            // Unclaimed stacks drop in the killer's world.
            Delivery::Discard => rolled
                .stacks
                .retain(|stack| stack.player != index && !(index == 0 && stack.is_unclaimed())),
        }
    }
}

/// Lets the observers of [`BeforeDrops`] edit the stacks of a roll.
pub(super) fn trigger_before_drops(
    world: &mut World,
    pending: &PendingRoll,
    table: &Table,
    stacks: &mut Vec<Stack>,
) {
    let mut event = BeforeDrops {
        source: pending.target(),
        killer: pending.killer(),
        table: table.path(),
        occasion: pending.occasion,
        stacks: std::mem::take(stacks),
        participants: pending.players.iter().map(|player| player.entity).collect(),
    };
    world.trigger_ref(&mut event);
    *stacks = event.stacks;
    stacks.retain(|stack| stack.amount > 0);
}
