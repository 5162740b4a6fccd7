//! Detects deaths, and queues one roll for each.

mod adapters;
mod slain;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

pub(crate) use self::adapters::{add_death_adapter, detect_now};
pub use self::slain::Slain;
use crate::{
    support::{lifecycle, resources::AddResource, sets::LootSystems},
    tables::LootTable,
};

pub(crate) struct DeathsPlugin {
    pub(crate) schedule: InternedScheduleLabel,
}

impl Plugin for DeathsPlugin {
    fn build(&self, app: &mut App) {
        app.add_resource::<slain::SlainChanges>()
            .register_type::<Slain>()
            .add_systems(
                self.schedule,
                slain::warn_about_missing_tables.in_set(LootSystems::Detect),
            );
        // `Slain` may be inserted before the table.
        lifecycle::on_insert::<LootTable>(app, slain::on_table_inserted);
        adapters::setup(app, self.schedule);
    }
}
