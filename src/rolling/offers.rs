//! Rolls offers, which nobody owns until the game hands one out.

use std::collections::VecDeque;

use bevy::prelude::*;

use bevy_loot_core::internal::ForcedDropsExt;

use super::{
    events::{OffersRolled, send_events},
    pending::PendingRoll,
    roll::RollBuffers,
    runtime::Recording,
};
use crate::{Stack, players::update_cached_entities, tables::NotRolled};

/// The requested offers, oldest first. They are not saved: a game asks again after a load.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct OfferQueue(VecDeque<PendingRoll>);

pub(super) fn has_requests(queue: Res<OfferQueue>) -> bool {
    !queue.is_empty()
}

/// Rolls each request whose table is ready. The others stay in the queue.
pub(super) fn roll_requested(world: &mut World) {
    if super::handoff::hand_off(world) {
        return;
    }
    let requests = std::mem::take(&mut world.resource_mut::<OfferQueue>().0);
    let mut events = Vec::new();
    for mut request in requests {
        let (stacks, error) = match roll_offers(world, &mut request) {
            Ok(stacks) => (stacks, None),
            Err(NotRolled::Failed(errors)) => (Vec::new(), Some(errors)),
            Err(NotRolled::Loading) => {
                world.resource_mut::<OfferQueue>().push_back(request);
                continue;
            }
        };
        events.push(OffersRolled {
            source: request.target(),
            player: request.killer(),
            player_id: request.killer_id(),
            table: request.table.path(world),
            stacks,
            error,
        });
    }
    send_events(world, &mut events);
    world.flush();
}

pub(crate) fn roll_offers(
    world: &mut World,
    pending: &mut PendingRoll,
) -> Result<Vec<Stack>, NotRolled> {
    super::handoff::check_local(world)?;
    let table = pending.table.find(world)?;
    let mut buffers = RollBuffers::default();
    buffers.load_state(world, pending, &table);

    // The player may decline an offer, so it uses only a forced drop that names its table.
    let mut withheld = Vec::new();
    for actor in buffers.actors() {
        let for_this_table = actor.forced.take_naming(table.id());
        let offered = for_this_table.into_iter().collect();
        withheld.push(std::mem::replace(&mut actor.forced, offered));
    }
    buffers.roll_table(world, Recording::read(world), pending, &table);
    for (actor, forced) in buffers.actors().zip(withheld) {
        actor.forced = forced;
    }

    buffers.store_state(world);
    let participants = pending.players.iter().chain([&pending.source]);
    update_cached_entities(world, participants.filter_map(|one| one.entity));
    Ok(buffers.rolled.stacks)
}
