//! Sorts the deaths that `add_loot_death` has found.
//!
//! A query finds them in an order that changes with a rollback or a load. They are sorted by what
//! was captured, which is the same on every machine.

use std::cmp::Ordering;

use bevy::prelude::*;
use bevy_loot_core::internal::{permute, sorted_order};

use super::position::world_position;
use crate::{
    LootFacts,
    run::{LootRun, Participant, PendingRoll},
};

/// The other rolls keep their places in the queue.
pub(crate) fn sort_found_deaths(world: &mut World) {
    let queue = &world.resource::<LootRun>().pending;
    let places: Vec<_> = (0..queue.len())
        .filter(|place| queue[*place].is_unordered)
        .collect();
    if places.is_empty() {
        return;
    }
    let order = sorted_order(places.len(), &|a, b| {
        compare(world, &queue[places[a]], &queue[places[b]])
    });
    let queue = &mut world.resource_mut::<LootRun>().into_inner().pending;
    permute(order, &mut |a, b| queue.swap(places[a], places[b]));
    for place in places {
        queue[place].is_unordered = false;
    }
}

fn compare(world: &World, a: &PendingRoll, b: &PendingRoll) -> Ordering {
    let players = || {
        let mut pairs = a
            .players
            .iter()
            .zip(&b.players)
            .map(|(a, b)| compare_players(world, a, b));
        pairs.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let tables = |roll: &PendingRoll| format!("{:?}", roll.table.to_paths());
    compare_positions(a.position, b.position)
        .then_with(|| a.source.id().cmp(&b.source.id()))
        .then_with(|| compare_texts(a.table == b.table, || [a, b].map(tables)))
        .then_with(|| compare_facts(&a.source.facts, &b.source.facts))
        .then_with(|| a.players.len().cmp(&b.players.len()))
        .then_with(players)
}

fn compare_players(world: &World, a: &Participant, b: &Participant) -> Ordering {
    if a.entity == b.entity {
        return Ordering::Equal;
    }
    let position = |player: &Participant| {
        let entity = player
            .entity
            .and_then(|entity| world.get_entity(entity).ok());
        entity.map_or(Vec3::ZERO, |entity| world_position(world, entity))
    };
    a.id()
        .cmp(&b.id())
        .then_with(|| compare_positions(position(a), position(b)))
        .then_with(|| compare_facts(&a.facts, &b.facts))
}

fn compare_positions(a: Vec3, b: Vec3) -> Ordering {
    let order = a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y));
    order.then(a.z.total_cmp(&b.z))
}

fn compare_facts(a: &LootFacts, b: &LootFacts) -> Ordering {
    compare_texts(a == b, || [a, b].map(|facts| format!("{facts:?}")))
}

fn compare_texts(is_same: bool, texts: impl FnOnce() -> [String; 2]) -> Ordering {
    if is_same {
        return Ordering::Equal;
    }
    let [a, b] = texts();
    a.cmp(&b)
}
