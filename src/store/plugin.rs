//! Rolls in a database instead of in this world.
//!
//! Each frame moves the pending rolls to a worker thread. Its replies become events early in a later
//! frame, so that every system has read a result when the end of that frame acknowledges it. The
//! database holds the state. The players' components and the world's stock are copies.

// Each module uses only the modules above it.
mod events;
mod protocol;

mod chores;
mod worker;

mod resource;

mod copies;
mod results;

mod submit;

mod receive;

mod edits;

use bevy::{
    app::{FixedMainScheduleOrder, MainScheduleOrder},
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};
use bevy_loot_core::{internal::SHARED_ID, store::StoreConfig};

pub(crate) use self::edits::{
    before_edit, erase, forget_streams, import, refill_deck, refuses, release, reset_pool, restart,
    set_variable,
};
pub use self::{
    events::{RollCommitted, StoreFailed, StoreStatus},
    resource::LootStore,
    submit::LootStoreExt,
};
use crate::{
    LootId, LootMemory,
    players::{IdIndex, LootSeed},
    run::RollHandoff,
    state::{ForcedDrops, OwnedItems},
    support::{
        lifecycle,
        sets::{LootSystems, add_to_roll, is_paused},
    },
};

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct AfterLast;

pub(crate) struct StorePlugin {
    pub(crate) schedule: InternedScheduleLabel,
    pub(crate) config: StoreConfig,
}

/// Runs `system` when an app with a database exits, in time for its changes to be stored.
#[cfg(feature = "pickups")]
pub(crate) fn add_to_exit(app: &mut App, system: fn(&mut World)) {
    let system = system.run_if(on_message::<AppExit>);
    app.add_systems(AfterLast, system.before(copies::mark_changed));
}

impl Plugin for StorePlugin {
    fn build(&self, app: &mut App) {
        lifecycle::on_insert::<LootId>(app, copies::on_id_inserted);
        lifecycle::on_add::<LootId>(app, copies::before_id_moves);
        lifecycle::on_discard::<LootId>(app, copies::before_id_moves);
        lifecycle::on_insert::<LootSeed>(app, copies::mark);
        lifecycle::on_remove::<LootSeed>(app, copies::mark);
        lifecycle::on_remove::<OwnedItems>(app, copies::mark);
        lifecycle::on_remove::<ForcedDrops>(app, copies::mark);
        lifecycle::on_remove::<LootMemory>(app, copies::mark);
        app.insert_resource(LootStore::start(self.config.clone()))
            .insert_resource(RollHandoff {
                take_rolls: submit::take_rolls,
                waiting: 0,
            })
            .add_message::<RollCommitted>()
            .add_message::<StoreFailed>()
            .add_message::<StoreStatus>()
            .add_systems(
                AfterLast,
                (
                    copies::mark_changed,
                    submit::end_frame,
                    (submit::submit_last, receive::finish)
                        .chain()
                        .run_if(on_message::<AppExit>),
                )
                    .chain(),
            );
        add_to_roll(app, self.schedule, || submit::submit);

        let receive = || receive::receive.ambiguous_with_all();
        let early = receive().after(LootSystems::Link);
        let fixed = app.world().get_resource::<FixedMainScheduleOrder>();
        if fixed.is_some_and(|order| order.labels.contains(&self.schedule)) {
            // The readers are in the fixed steps, which many frames do not have.
            app.add_systems(FixedFirst, receive())
                .add_systems(PreUpdate, early.run_if(is_paused));
        } else {
            app.add_systems(PreUpdate, early);
        }
        let world = app.world_mut();
        if let Some(mut order) = world.get_resource_mut::<MainScheduleOrder>() {
            order.insert_after(Last, AfterLast);
        }

        // The game may have spawned entities before it added the plugin.
        let ids: Vec<_> = world.resource::<IdIndex>().ids().cloned().collect();
        let mut store = world.resource_mut::<LootStore>();
        for id in ids {
            store.log_in(id);
        }
        let shared = store.log_in(SHARED_ID.clone());
        (shared.last, shared.is_arriving) = (Some(default()), false);
    }
}
