//! Reads what a roll needs, at the moment of the death or the opening.

use bevy::{ecs::world::DeferredWorld, prelude::*};

use super::position::world_position;
use crate::{
    LootFacts,
    players::{FactReader, find_owner},
    run::{LootClock, LootRun, Participant, PendingRoll},
    state::Occasion,
    tables::{TablePaths, TableRequest, link_tables},
};

impl PendingRoll {
    /// A roll without a source and without players.
    #[inline]
    pub(crate) fn new(
        table: TableRequest,
        occasion: Occasion,
        world_facts: LootFacts,
        clock: f64,
    ) -> Self {
        Self {
            table,
            occasion,
            assignment: default(),
            world_facts,
            clock,
            position: Vec3::ZERO,
            is_unordered: false,
            source: default(),
            players: default(),
        }
    }

    #[inline]
    pub(crate) fn capture(
        world: &World,
        table: TableRequest,
        occasion: Occasion,
        source: Option<Entity>,
        participants: impl Iterator<Item = Entity>,
    ) -> Self {
        let reader = world.resource::<FactReader>();
        let run = world.resource::<LootRun>();
        let of_despawned = |entity| match run.despawned.get(&entity) {
            Some(despawned) => despawned.participant.clone(),
            None => Participant::plain(entity),
        };
        let clock = LootClock::now(world.get_resource(), run);
        let mut roll = Self::new(table, occasion, reader.world_facts(world), clock);
        let mut origin = None;
        if let Some(source) = source {
            origin = world.get_entity(source).ok();
            roll.source =
                origin.map_or_else(|| of_despawned(source), |one| reader.participant(one));
        }
        for mut entity in participants {
            let mut player = world.get_entity(entity).ok();
            if player.is_none_or(|player| reader.has_owner(player)) {
                entity = find_owner(world, entity);
                player = world.get_entity(entity).ok();
            }
            if source.is_none() && roll.players.is_empty() {
                origin = player;
            }
            roll.add_player(
                player.map_or_else(|| of_despawned(entity), |one| reader.participant(one)),
            );
        }
        if let Some(origin) = origin {
            roll.position = world_position(world, origin);
        }
        roll
    }

    /// A player without counters uses those of the source, and else gets their own.
    #[inline(always)]
    pub(crate) fn add_player(&mut self, mut player: Participant) {
        if self
            .players
            .iter()
            .all(|other| other.entity != player.entity)
        {
            let is_refused = player.refuses_pity || self.source.refuses_pity;
            player.has_pity = !is_refused && (player.has_pity || !self.source.has_pity);
            self.players.push(player);
        }
    }
}

/// Queues a roll, in a form that can be saved.
#[inline(always)]
pub(crate) fn enqueue(world: &mut DeferredWorld, mut roll: PendingRoll, is_offer: bool) {
    if !roll.table.is_savable() && !roll.table.pin(world.resource()) {
        world.commands().queue(pin_tables);
    }
    world.resource_mut::<LootRun>().push(roll, is_offer);
}

/// A save can come at any time, and needs the path of each table. One that was built in code gets
/// its path in a link.
pub(crate) fn pin_tables(world: &mut World) {
    if !world.resource::<TablePaths>().has_requested_handles() {
        return;
    }
    link_tables(world);
    world.resource_scope(|world, run: Mut<LootRun>| {
        let run = run.into_inner();
        for roll in run.pending.iter_mut().chain(&mut run.offers) {
            roll.table.pin(world.resource());
        }
    });
}
