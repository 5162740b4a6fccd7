//! Rolls in a database instead of in this world.
//!
//! Each frame moves the pending rolls to a worker thread, and turns the replies that have come into
//! events. The database holds the state. The players' components and the world's stock are copies,
//! which the replies keep up to date.

// Each module uses only the modules above it.
mod events;
mod worker;

mod resource;

mod receive;
mod submit;

mod edits;

use bevy::{
    app::MainScheduleOrder,
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};
use bevy_loot_core::store::StoreConfig;

pub(crate) use self::edits::{
    claim_item, erase, put, refill_deck, reset_pool, restart, set_variable,
};
pub use self::{
    events::{RollCommitted, StoreFailed, StoreStatus},
    resource::LootStore,
    submit::LootStoreExt,
};
use crate::{LootId, lifecycle, run::RollHandoff, sets::LootSystems};

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct AfterLast;

pub(crate) struct StorePlugin {
    pub(crate) schedule: InternedScheduleLabel,
    pub(crate) config: StoreConfig,
}

impl Plugin for StorePlugin {
    fn build(&self, app: &mut App) {
        let mut store = LootStore::start(self.config.clone());
        // The game may have spawned entities before it added the plugin.
        let world = app.world_mut();
        let mut ids = world.query::<&LootId>();
        store.to_load.extend(ids.iter(world).cloned());

        lifecycle::on_insert::<LootId>(app, submit::load_player);
        app.insert_resource(store)
            .insert_resource(RollHandoff {
                take_rolls: submit::take_rolls,
                waiting: 0,
            })
            .add_message::<RollCommitted>()
            .add_message::<StoreFailed>()
            .add_message::<StoreStatus>()
            .add_systems(
                self.schedule,
                (receive::receive, submit::submit)
                    .chain()
                    .in_set(LootSystems::Roll)
                    .ambiguous_with_all(),
            )
            // No later frame would send the deaths that came after `LootSystems::Roll`.
            .add_systems(AfterLast, submit::submit.run_if(on_message::<AppExit>));
        if let Some(mut order) = app.world_mut().get_resource_mut::<MainScheduleOrder>() {
            order.insert_after(Last, AfterLast);
        }
    }
}
