//! Rolls deaths and openings in the order that they happened, and sends their events.

mod clock;
mod events;
mod log;
mod opening;
mod outbox;
mod pending;
mod queue;
mod roll;
mod runtime;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

pub use self::{
    clock::LootClock,
    events::{BeforeDrops, DropEvent, LootRolled},
    log::LootLog,
    opening::Opening,
    pending::LootOwner,
    runtime::LootSettings,
};
pub(super) use self::{
    pending::{Participant, PendingRoll},
    queue::RollQueue,
    roll::roll_offers,
    runtime::{GameRng, LootRuntime},
};
use super::sets::LootSystems;

pub(super) struct RollingPlugin {
    pub(super) schedule: InternedScheduleLabel,
}

impl Plugin for RollingPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<LootSettings>()
            .init_resource::<RollQueue>()
            .add_message::<DropEvent>()
            .add_message::<LootRolled>()
            .register_type::<LootOwner>()
            .register_type::<LootSettings>()
            .register_type::<LootClock>()
            .register_type::<LootLog>()
            .register_type::<DropEvent>()
            .add_observer(log::record_reload)
            .add_systems(
                self.schedule,
                (
                    clock::advance.in_set(LootSystems::Detect),
                    (
                        queue::roll_pending.run_if(queue::has_pending),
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
