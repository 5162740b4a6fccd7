//! Turns rolls into events.

use std::sync::Arc;

use bevy::prelude::*;

use super::{BeforeDrops, DropEvent, LootRolled, parts::Parts, queue::Waiting, rolling::Bench};
use crate::{LootFacts, Stack, Table, diagnostic::TablePath};

/// The events of one death, or of many if nothing observes them.
#[derive(Default)]
pub(super) struct Outbox {
    drops: Vec<DropEvent>,
    finished: Vec<LootRolled>,
    may_change_drops: bool,
}

fn is_observed<E: Event>(world: &World) -> bool {
    world
        .event_key::<E>()
        .is_some_and(|key| world.observers().try_get_observers(key).is_some())
}

impl Outbox {
    /// How many deaths may be rolled before [`send`](Self::send). An observer must see each before the next is rolled.
    pub(super) fn open(&mut self, world: &World) -> usize {
        const UNOBSERVED: usize = 64;
        self.may_change_drops = is_observed::<BeforeDrops>(world);
        let is_observed = self.may_change_drops
            || is_observed::<DropEvent>(world)
            || is_observed::<LootRolled>(world);
        if is_observed { 1 } else { UNOBSERVED }
    }

    #[inline]
    pub(super) fn announce(
        &mut self,
        world: &mut World,
        parts: &Parts,
        death: &Waiting,
        table: &Table,
        bench: &mut Bench,
    ) {
        let Bench {
            encounter,
            rolled,
            holders,
            ..
        } = bench;
        let (source, killer, occasion, position) = (
            death.target(),
            death.killer(),
            death.occasion,
            death.position,
        );
        let (path, table_id, roll) = (table.path(), table.id(), rolled.id);
        if self.may_change_drops {
            let stacks = std::mem::take(&mut rolled.stacks);
            let mut before = BeforeDrops {
                source,
                killer,
                table: path,
                occasion,
                stacks,
            };
            world.trigger_ref(&mut before);
            rolled.stacks = before.stacks;
            rolled.stacks.retain(|stack| stack.amount > 0);
        }
        for (index, (holder, actor)) in holders.iter().zip(&encounter.players).enumerate() {
            let items = rolled
                .stacks
                .iter()
                .filter(|stack| stack.player == index)
                .map(|stack| stack.item);
            holder.note_owned(world, parts, actor, items);
        }

        let stacks = rolled.stacks.len();
        self.drops.extend(rolled.stacks.drain(..).map(|stack| {
            let Stack {
                item,
                amount,
                rarity,
                player,
                props,
                pity,
                hidden,
                global,
            } = stack;
            DropEvent {
                source,
                killer,
                recipient: death
                    .players
                    .get(player)
                    .map_or(killer, |player| player.entity),
                table: path,
                table_id,
                roll,
                occasion,
                item,
                amount,
                rarity,
                props,
                position,
                pity,
                hidden,
                global,
            }
        }));
        self.finish(LootRolled {
            roll: Some(roll),
            stacks,
            cut_short: rolled.cut_short,
            receipt: rolled.receipt.take().map(Arc::new),
            ..death.summary(Some(path), std::mem::take(&mut encounter.source.facts))
        });
    }

    #[inline]
    pub(super) fn finish(&mut self, summary: LootRolled) {
        self.finished.push(summary);
    }

    pub(super) fn send(&mut self, world: &mut World) {
        send(world, &mut self.drops);
        send(world, &mut self.finished);
        world.flush();
    }
}

fn send<E: Message + Clone + for<'a> Event<Trigger<'a>: Default>>(
    world: &mut World,
    events: &mut Vec<E>,
) {
    if is_observed::<E>(world) {
        // Messages first, since an observer may edit the event that it is given.
        world.write_message_batch(events.iter().cloned());
        events.drain(..).for_each(|event| world.trigger(event));
    } else {
        world.write_message_batch(events.drain(..));
    }
}

impl Waiting {
    /// The summary of a roll that dropped nothing.
    #[inline]
    pub(super) fn summary(&self, table: Option<TablePath>, source_facts: LootFacts) -> LootRolled {
        LootRolled {
            source: self.target(),
            killer: self.killer(),
            party: self
                .players
                .iter()
                .skip(1)
                .filter_map(|player| player.entity)
                .collect(),
            table,
            roll: None,
            occasion: self.occasion,
            position: self.position,
            source_facts,
            stacks: 0,
            error: None,
            cut_short: None,
            receipt: None,
        }
    }
}
