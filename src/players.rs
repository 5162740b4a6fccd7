//! The state and facts of players. A source, such as a boss or a chest, can have both too.
//!
//! Each part of a player's state is in exactly one place: in a component of a living entity, or
//! else in the `LootRun`. The [`IdIndex`] and the [`PlayerCache`] only repeat what is there.

mod cache;
mod components;
mod counts;
mod despawned;
mod facts;
mod ids;
mod index;
mod seed;
mod state;

use bevy::{prelude::*, reflect::GetTypeRegistration};

pub(crate) use self::{
    cache::{PlayerCache, track_component, update_cache, update_cached_entities},
    components::state_of_entity,
    counts::CountChange,
    despawned::{MAX_OWNERS, find_owner},
    facts::FactReader,
    ids::{replace_state_of_id, settle, state_of_id},
    index::IdIndex,
    seed::restore_seed,
    state::{Changes, Place, Players, with_players},
};
pub use self::{
    components::{LootOwner, NoPity},
    facts::WorldFacts,
    seed::LootSeed,
};
use crate::{
    LootFacts, LootId, LootMemory, Pity,
    state::{ForcedDrops, OwnedItems},
    support::{lifecycle, resources::AddResource, sets::LootSystems},
};

pub(crate) struct PlayersPlugin;

impl Plugin for PlayersPlugin {
    fn build(&self, app: &mut App) {
        app.add_resource::<WorldFacts>()
            .add_resource::<FactReader>()
            .register_type::<WorldFacts>()
            .register_type::<LootOwner>()
            .register_type::<LootSeed>()
            .add_systems(
                PreUpdate,
                (settle, update_cache)
                    .chain()
                    .in_set(LootSystems::Link)
                    .ambiguous_with_all(),
            );
        cache::setup(app);
        ids::setup(app);
        seed::setup(app);
        lifecycle::on_despawn::<LootOwner>(app, despawned::remember);
        add_component::<LootId>(app);
        add_component::<LootFacts>(app);
        add_component::<NoPity>(app);

        // One line for each field of `PlayerState`.
        add_state_component::<Pity>(app);
        add_state_component::<OwnedItems>(app);
        add_state_component::<ForcedDrops>(app);
        add_state_component::<LootMemory>(app);
    }
}

fn add_component<C: Component + GetTypeRegistration>(app: &mut App) {
    app.register_type::<C>();
    track_component::<C>(app);
}

fn add_state_component<C: Component + GetTypeRegistration>(app: &mut App) {
    add_component::<C>(app);
    ids::observe_component::<C>(app);
}
