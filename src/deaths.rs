//! Detects deaths, and queues one roll for each.

mod adapters;
mod slain;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

pub(crate) use self::adapters::add_death_adapter;
pub use self::slain::Slain;
use super::{lifecycle, tables::LootTable};

pub(crate) struct DeathsPlugin {
    pub(crate) schedule: InternedScheduleLabel,
}

impl Plugin for DeathsPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<slain::DiscardedSlain>()
            .register_type::<Slain>();
        // `Slain` may be inserted before the table.
        lifecycle::on_insert::<LootTable>(app, slain::queue_roll_once);
        adapters::setup(app, self.schedule);
    }
}
