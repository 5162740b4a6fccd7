//! Rolls deaths and openings in the order that they happened, and sends their events.

mod clock;
mod events;
mod handoff;
mod log;
mod offers;
mod opening;
mod outbox;
mod pending;
mod position;
mod queue;
mod roll;
mod runtime;
mod seed;
mod undelivered;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

pub use self::{
    clock::LootClock,
    events::{BeforeDrops, DropEvent, LootRolled, OffersRolled},
    log::LootLog,
    opening::Opening,
    pending::LootOwner,
    runtime::LootSettings,
    seed::LootSeed,
};
pub(crate) use self::{
    clock::now,
    handoff::RollHandoff,
    offers::{OfferQueue, roll_offers},
    pending::{Delivery, Participant, PendingRoll},
    position::remember_parent,
    queue::{RollQueue, roll_first},
    roll::{claim_item, edit_memory},
    runtime::{GameRng, LootRuntime},
    seed::{restore_seed, sync_seed},
    undelivered::DropMailbox,
};
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) use self::{events::send_events, pending::find_owner};
use super::{lifecycle, sets::LootSystems};
use crate::LootId;

pub(crate) struct RollingPlugin {
    pub(crate) schedule: InternedScheduleLabel,
}

impl Plugin for RollingPlugin {
    fn build(&self, app: &mut App) {
        lifecycle::on_insert::<LootId>(app, undelivered::on_id_inserted);
        lifecycle::on_insert::<LootId>(app, sync_seed);
        lifecycle::on_insert::<LootSeed>(app, sync_seed);
        lifecycle::on_remove::<LootSeed>(app, seed::on_seed_removed);
        app.init_resource::<LootSettings>()
            .init_resource::<RollQueue>()
            .init_resource::<OfferQueue>()
            .init_resource::<DropMailbox>()
            .init_resource::<position::DespawnedParents>()
            .add_message::<DropEvent>()
            .add_message::<LootRolled>()
            .add_message::<OffersRolled>()
            .register_type::<LootOwner>()
            .register_type::<LootSettings>()
            .register_type::<LootClock>()
            .register_type::<LootLog>()
            .register_type::<LootSeed>()
            .register_type::<DropEvent>()
            .register_type::<LootRolled>()
            .register_type::<OffersRolled>()
            .add_observer(log::record_reload)
            .add_systems(
                self.schedule,
                (
                    clock::advance.in_set(LootSystems::Detect),
                    (
                        undelivered::deliver.run_if(undelivered::may_deliver),
                        queue::roll_pending.run_if(queue::has_pending),
                        offers::roll_requested.run_if(offers::has_requests),
                        queue::remove_temporary_state,
                    )
                        .chain()
                        .in_set(LootSystems::Roll)
                        // Observers need the whole world. A game orders its systems against the set.
                        .ambiguous_with_all(),
                ),
            );
    }
}
