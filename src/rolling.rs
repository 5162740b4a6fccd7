//! Rolls deaths and openings in the order that they happened, and sends their events.

mod capture;
mod events;
mod followers;
mod log;
mod offers;
mod opening;
mod order;
mod outbox;
mod position;
mod queue;
mod roll;
mod runtime;
mod undelivered;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

#[cfg(feature = "live")]
pub(crate) use self::log::LiveLog;
pub(crate) use self::{
    capture::{enqueue, pin_tables},
    events::{is_observed, send_events},
    followers::Follower,
    log::record_state,
    offers::roll_offers,
    order::sort_found_deaths,
    position::{remember_parent, world_position},
    queue::roll_first,
    roll::with_game_rng,
    runtime::{GameRng, LootRuntime, Rolls},
};
pub use self::{
    events::{BeforeDrops, DropEvent, LootRolled, OffersRolled},
    log::LootLog,
    opening::Opening,
    runtime::LootSettings,
};
use crate::{
    players::settle,
    run::{LootClock, LootRun, RunReplaced, advance_clock},
    support::{
        resources::AddResource,
        sets::{LootSystems, add_to_roll, is_fixed},
    },
};

pub(crate) struct RollingPlugin {
    pub(crate) schedule: InternedScheduleLabel,
}

impl Plugin for RollingPlugin {
    fn build(&self, app: &mut App) {
        app.add_resource::<LootSettings>()
            .add_resource::<position::DespawnedParents>()
            .add_message::<DropEvent>()
            .add_message::<LootRolled>()
            .add_message::<OffersRolled>()
            .register_type::<LootRun>()
            .register_type::<LootSettings>()
            .register_type::<LootClock>()
            .register_type::<LootLog>()
            .add_observer(log::record_reload)
            .add_observer(runtime::check_facts_again)
            .add_observer(discard_messages)
            .add_systems(self.schedule, advance_clock.in_set(LootSystems::Detect));
        // A hit can come a frame after its arrow is despawned, and a frame can have many fixed steps.
        let is_fixed = is_fixed(self.schedule);
        let is_new_frame = move |time: Option<Res<Time<Real>>>| {
            !is_fixed || time.is_none_or(|time| time.is_changed())
        };
        let forget_despawned = |mut run: ResMut<LootRun>| run.forget_despawned();
        add_to_roll(app, self.schedule, || {
            (roll_all, forget_despawned.run_if(is_new_frame)).chain()
        });
    }
}

/// This needs the whole world, because it triggers observers between the rolls.
fn roll_all(world: &mut World) {
    settle(world);
    undelivered::deliver(world);
    queue::roll_pending(world);
    offers::roll_requested(world);
    world.resource_mut::<position::DespawnedParents>().0.clear();
}

/// A reader that runs early in the frame must not give the new run a drop of the old one.
fn discard_messages(
    _: On<RunReplaced>,
    mut drops: ResMut<Messages<DropEvent>>,
    mut rolls: ResMut<Messages<LootRolled>>,
    mut offers: ResMut<Messages<OffersRolled>>,
) {
    drops.clear();
    rolls.clear();
    offers.clear();
}
