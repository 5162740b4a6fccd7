//! The state and facts of players. A source, such as a boss or a chest, can have both too.
//!
//! A player's state is in exactly one place: in the components of a living entity, or else in the
//! [`StateStore`]. The [`PlayerCache`] is a read-only copy for `Loot`, and no roll reads it.

mod cache;
mod facts;
mod state;
mod store;

use bevy::{prelude::*, reflect::GetTypeRegistration};

pub use self::facts::WorldFacts;
pub(crate) use self::{
    cache::{PlayerCache, add_owned_items, track_component, update_cache, update_cached_entities},
    facts::FactReader,
    store::{
        StateKey, StateLocation, StateStore, replace_state_of_id, reset_all_entities,
        restore_players, save_players, state_of_id, transfer_ownership, unnamed_players,
    },
};
use super::sets::LootSystems;
use crate::{
    LootFacts, LootId, LootMemory, Pity,
    state::{ForcedDrops, OwnedItems},
};

pub(crate) struct PlayersPlugin;

impl Plugin for PlayersPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<WorldFacts>()
            .init_resource::<FactReader>()
            .register_type::<WorldFacts>()
            .register_type::<LootId>()
            .register_type::<LootFacts>()
            .add_systems(
                PreUpdate,
                update_cache.in_set(LootSystems::Link).ambiguous_with_all(),
            );
        store::setup(app);
        cache::setup(app);
        track_component::<LootId>(app);
        track_component::<LootFacts>(app);

        // One line for each field of `PlayerState`.
        add_state_component::<Pity>(app);
        add_state_component::<OwnedItems>(app);
        add_state_component::<ForcedDrops>(app);
        add_state_component::<LootMemory>(app);
    }
}

fn add_state_component<C: Component + GetTypeRegistration>(app: &mut App) {
    app.register_type::<C>();
    store::observe_component::<C>(app);
    track_component::<C>(app);
}
