//! Rolls deaths and openings in the order that they happened.

use std::{collections::VecDeque, sync::Arc};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use smallvec::SmallVec;

use super::{
    BeforeDrops, DropEvent, LootLibrary, LootRolled, NotRolled, Slain, TableRef,
    holders::{self, Holders},
    link::{self, Sources},
    roster,
    run::{Notice, Run},
};
use crate::{
    Diagnostic, Diagnostics, Encounter, ItemId, Stack, Table, TableStatus,
    format::{Severity, TablePath},
    roll::Rolled,
    state::OwnedItems,
};

#[derive(Resource, Default)]
pub(super) struct Queue {
    pub(super) waiting: VecDeque<Waiting>,
    /// Each `Slain` that is being overwritten or removed right now.
    pub(super) discarded: EntityHashMap<Slain>,
}

pub(super) struct Waiting {
    pub(super) table: Wanted,
    pub(super) encounter: Encounter,
    pub(super) clock: f64,
    pub(super) position: Vec3,
    pub(super) source: Option<Entity>,
    /// Beside the encounter's players. `None` for one from a save, until its id is found.
    pub(super) players: SmallVec<[Option<Entity>; 1]>,
}

#[derive(Clone, Debug)]
pub(super) enum Wanted {
    Table(TableRef),
    Bag(ItemId),
    /// An entity that had no `LootTable` to open.
    Missing,
}

pub(super) const NO_ASSET: &str = "the handle belongs to no `DropTable`";

pub(super) fn no_table(reason: &str) -> Diagnostics {
    Diagnostic::new(Severity::Error, "(no table)", reason).into()
}

impl Wanted {
    pub(super) fn path(&self, world: &World) -> Option<TablePath> {
        let library = world.resource::<LootLibrary>();
        match self {
            Self::Table(table) => world.resource::<Sources>().resolve(table, library),
            Self::Bag(item) => library.item(*item)?.opens,
            Self::Missing => None,
        }
    }

    pub(super) fn find(&self, world: &mut World) -> Result<Table, NotRolled> {
        let ready = |world: &World| world.resource::<LootLibrary>().table(self.path(world)?).cloned();
        if let Some(table) = ready(world) {
            return Ok(table);
        }
        link::update(world);
        if let Some(table) = ready(world) {
            return Ok(table);
        }
        let library = world.resource::<LootLibrary>();
        let fail = |message: &str| Err(NotRolled::Failed(no_table(message)));
        match (self.path(world).map(|path| library.status(path)), self) {
            (Some(TableStatus::Failed(errors)), _) => Err(NotRolled::Failed(errors)),
            (Some(_), _) => Err(NotRolled::Loading),
            (None, Self::Bag(_)) if !library.is_settled() => Err(NotRolled::Loading),
            (None, Self::Bag(item)) => fail(&format!("no loaded `items` list says what `{item}` opens")),
            (None, Self::Table(TableRef::Handle(handle)))
                if world.get_resource::<AssetServer>().is_some_and(|server| server.load_state(handle).is_loading()) =>
            {
                Err(NotRolled::Loading)
            }
            (None, Self::Table(_)) => fail(NO_ASSET),
            (None, Self::Missing) => fail("the entity that was opened has no `LootTable`"),
        }
    }
}

pub(super) fn is_waiting(queue: Res<Queue>) -> bool {
    !queue.waiting.is_empty()
}

/// What observers add meanwhile waits for the next run, so that a bag which holds itself cannot freeze a frame.
pub(super) fn roll_waiting(world: &mut World) {
    let mut rolled = Rolled::default();
    for _ in 0..world.resource::<Queue>().waiting.len() {
        let Some(mut next) = world.resource_mut::<Queue>().waiting.pop_front() else { break };
        match next.table.find(world) {
            Ok(table) => {
                next.roll(world, &table, &mut rolled);
                next.announce(world, &table, &mut rolled);
            }
            Err(NotRolled::Failed(errors)) => next.release(world, errors),
            Err(NotRolled::Loading) => {
                world.resource_mut::<Queue>().waiting.push_front(next);
                break;
            }
        }
        world.flush();
    }
    roster::refresh(world);
}

impl Waiting {
    /// Rolls with the counters as they are now, and writes them back.
    pub(super) fn roll(&mut self, world: &mut World, table: &Table, rolled: &mut Rolled) {
        let needs_owned = table.0.footprint.uses.skip_owned;
        let Encounter { source, players, .. } = &mut self.encounter;
        let source_holder = holders::check_out(world, self.source, source, false);
        let mut player_holders: SmallVec<[Option<Entity>; 1]> = SmallVec::new();
        for (captured, actor) in self.players.iter_mut().zip(players) {
            if captured.is_none() && actor.id.is_none() && (actor.pity.is_some() || actor.owned.is_some()) {
                *captured = <[Entity; 1]>::try_from(holders::unnamed_players(world)).ok().map(|[only]| only);
            }
            let holder = holders::check_out(world, *captured, actor, needs_owned);
            *captured = holder.or(*captured);
            player_holders.push(holder);
        }
        self.source = self.source.or(source_holder);
        // What killed itself must not be forced twice, nor have its counters written over by a stale copy.
        let source_is_player = source_holder.is_some() && player_holders.contains(&source_holder);
        if source_is_player {
            self.encounter.source.forced = default();
        }

        Run::roll(world, table, &mut self.encounter, self.clock, rolled);

        if !source_is_player {
            holders::check_in(world, source_holder, &self.encounter.source);
        }
        player_holders
            .iter()
            .zip(&self.encounter.players)
            .for_each(|(holder, actor)| holders::check_in(world, *holder, actor));
    }

    fn killer(&self) -> Option<Entity> {
        self.players.first().copied().flatten()
    }

    fn target(&self) -> Entity {
        let opener = || self.killer().filter(|_| self.encounter.occasion != crate::state::Occasion::Death);
        self.source.or_else(opener).unwrap_or(Entity::PLACEHOLDER)
    }

    fn announce(&self, world: &mut World, table: &Table, rolled: &mut Rolled) {
        let (source, killer, occasion) = (self.target(), self.killer(), self.encounter.occasion);
        let mut before =
            BeforeDrops { source, killer, table: table.path(), occasion, stacks: std::mem::take(&mut rolled.stacks) };
        world.trigger_ref(&mut before);
        rolled.stacks = before.stacks;
        rolled.stacks.retain(|stack| stack.amount > 0);

        let stacks = rolled.stacks.len();
        for stack in rolled.stacks.drain(..) {
            self.note_owned(world, &stack, table.0.footprint.uses.skip_owned);
            let Stack { item, amount, rarity, player, props, pity, hidden, global } = stack;
            let recipient = self.players.get(player).copied().unwrap_or(killer);
            let (table, table_id, roll, position) = (table.path(), table.id(), rolled.id, self.position);
            send(
                world,
                DropEvent {
                    source,
                    killer,
                    recipient,
                    table,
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
                },
            );
        }
        let receipt = rolled.receipt.take().map(Arc::new);
        send(
            world,
            LootRolled {
                roll: Some(rolled.id),
                stacks,
                cut_short: rolled.cut_short,
                receipt,
                ..self.summary(Some(table.path()))
            },
        );
    }

    /// A table with `skip_owned` starts the record for a player who has none.
    fn note_owned(&self, world: &mut World, stack: &Stack, starts_record: bool) {
        let Some((holder, actor)) = self.players.get(stack.player).zip(self.encounter.players.get(stack.player)) else {
            return;
        };
        match holder.and_then(|holder| world.get_entity_mut(holder).ok()) {
            Some(mut entity) => match entity.get_mut::<OwnedItems>() {
                Some(mut owned) if !owned.contains(stack.item) => drop(owned.insert(stack.item)),
                None if starts_record => drop(entity.insert(OwnedItems::from_iter([stack.item]))),
                _ => {}
            },
            None if actor.id.is_some() && actor.owned.is_some() => {
                let mut holders = world.resource_mut::<Holders>();
                let mut kept = holders.parked.get(&actor.id).unwrap_or(actor).clone();
                kept.owned.get_or_insert_default().insert(stack.item);
                holders.park(kept);
            }
            None => {}
        }
    }

    fn release(&self, world: &mut World, errors: Diagnostics) {
        let table = self.table.path(world);
        if world.resource_mut::<Run>().told.insert(Notice::Failed(table)) {
            let reported = world.resource::<LootLibrary>().diagnostics();
            errors.iter().filter(|error| !reported.contains(error)).for_each(|error| error!("{error}"));
            warn!("{} drops nothing, since its table has errors", self.target());
        }
        send(world, LootRolled { error: Some(errors), ..self.summary(table) });
    }

    fn summary(&self, table: Option<TablePath>) -> LootRolled {
        LootRolled {
            source: self.target(),
            killer: self.killer(),
            party: self.players.iter().skip(1).flatten().copied().collect(),
            table,
            roll: None,
            occasion: self.encounter.occasion,
            position: self.position,
            source_facts: self.encounter.source.facts.clone(),
            stacks: 0,
            error: None,
            cut_short: None,
            receipt: None,
        }
    }
}

fn send<E: Message + Clone + for<'a> Event<Trigger<'a>: Default>>(world: &mut World, event: E) {
    world.write_message(event.clone());
    world.trigger(event);
}
