//! Answers requests for offers.

use bevy::prelude::*;

use super::{
    events::{OffersRolled, send_events},
    queue::hand_off,
    roll::with_rolls,
};
use crate::{
    Diagnostic, Stack,
    format::Severity,
    players::{settle, update_cached_entities},
    run::{LootRun, PendingRoll, RollHandoff},
    tables::NotRolled,
};

/// Rolls each request whose table is ready. The others stay in the queue.
pub(super) fn roll_requested(world: &mut World) {
    if world.resource::<LootRun>().offers.is_empty() || hand_off(world) {
        return;
    }
    let mut events = Vec::new();
    for mut request in std::mem::take(&mut world.resource_mut::<LootRun>().offers) {
        let (stacks, error) = match roll_offers(world, &mut request) {
            Ok(stacks) => (stacks, None),
            Err(NotRolled::Failed(errors)) => (Vec::new(), Some(errors)),
            Err(NotRolled::Loading) => {
                world.resource_mut::<LootRun>().offers.push_back(request);
                continue;
            }
        };
        events.push(OffersRolled {
            stacks,
            error,
            ..OffersRolled::of(&request, request.table.path(world))
        });
    }
    send_events(world, &mut events);
    world.flush();
}

pub(crate) fn roll_offers(
    world: &mut World,
    pending: &mut PendingRoll,
) -> Result<Vec<Stack>, NotRolled> {
    if world.contains_resource::<RollHandoff>() {
        let message = "`roll_offers` cannot wait for the loot database: use `request_offers`";
        let error = Diagnostic::new(Severity::Error, "(database)", message);
        return Err(NotRolled::Failed(error.into()));
    }
    let table = pending.table.find(world)?;
    settle(world);
    let mut stacks = Vec::new();
    with_rolls(world, &mut |rolls, rng| {
        stacks = rolls.roll_offers(pending, &table, rng);
    });
    settle(world);
    let participants = pending.players.iter().chain([&pending.source]);
    update_cached_entities(world, participants.filter_map(|one| one.entity));
    Ok(stacks)
}
