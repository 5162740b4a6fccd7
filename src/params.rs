//! The system parameters [`Loot`] and [`LootRoller`], and the caches behind them.

mod loot;
mod meter_cache;
mod odds_cache;
mod roller;
mod usage_cache;

use bevy::prelude::*;
use bevy_loot_core::internal::HashSet;

pub use self::{
    loot::{Loot, loot_is_settled, table_is_ready},
    roller::{LootRoller, Offer},
};
use self::{meter_cache::MeterCache, odds_cache::OddsCache};
use crate::{
    support::{resources::AddResource, sets::LootSystems},
    tables::{TableLoaded, link_tables},
};

pub(crate) struct CachesPlugin;

impl Plugin for CachesPlugin {
    fn build(&self, app: &mut App) {
        app.add_resource::<OddsCache>()
            .add_resource::<MeterCache>()
            .add_systems(
                PreUpdate,
                trim_caches
                    .after(link_tables)
                    .in_set(LootSystems::Link)
                    .ambiguous_with_all(),
            );
    }
}

/// Frees the results that are no longer used, and those of replaced tables.
fn trim_caches(
    mut loaded: MessageReader<TableLoaded>,
    odds: Res<OddsCache>,
    meters: Res<MeterCache>,
) {
    let reloaded: HashSet<_> = loaded.read().map(|loaded| loaded.table.path()).collect();
    odds.trim(&reloaded);
    meters.trim(&reloaded);
}
