//! Drops that lie on the ground until a player collects them.
//!
//! A roll counts its stacks among the recipient's owned items at once, so an item on the ground
//! blocks a second copy. A pickup remembers whose count that is, and gives it back if it is
//! despawned without being collected.

mod collect;
mod collector;
mod events;
mod holder;
mod merge;
mod motion;
mod pickup;
mod save;
mod settings;
mod spawn;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

use self::events::has_pickups;
pub(crate) use self::save::{add_to_save, despawn_all, load_with_pickups, release};
pub use self::{
    collector::Collector,
    events::{BeforeCollect, BeforePickup, CollectEvent},
    pickup::Pickup,
    settings::{PickupPlane, PickupSettings},
};
use crate::{
    rolling::{DropEvent, Follower},
    run::RunReplaced,
    support::{lifecycle, sealed::Sealed, sets::LootSystems},
};

pub(crate) struct PickupPlugin {
    pub(crate) schedule: InternedScheduleLabel,
    pub(crate) settings: PickupSettings,
}

impl Plugin for PickupPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.settings)
            .add_message::<CollectEvent>()
            .register_type::<Pickup>()
            .register_type::<Collector>()
            .register_type::<PickupSettings>()
            .register_type::<CollectEvent>()
            .add_observer(discard_messages)
            .configure_sets(
                self.schedule,
                LootSystems::Collect
                    .after(LootSystems::Roll)
                    .before(TransformSystems::Propagate),
            )
            .add_systems(
                self.schedule,
                collector::find_collectors
                    .pipe(motion::move_pickups)
                    .in_set(LootSystems::Collect)
                    // It reads the whole world. A game orders its systems against the set.
                    .ambiguous_with_all(),
            );
        // A database outlives the pickups, and would keep their items as owned.
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        crate::store::plugin::add_to_exit(app, despawn_all);
        lifecycle::on_remove_with::<Pickup, pickup::Removal>(app, pickup::give_back);
        let follower = Follower {
            run: spawn::after_events,
            // The next roll must know what is on the ground.
            is_observed: |_| true,
        };
        follower.add_to(app);
    }
}

fn discard_messages(_: On<RunReplaced>, mut collected: ResMut<Messages<CollectEvent>>) {
    collected.clear();
}

/// Methods for pickups on [`Commands`].
pub trait PickupCommandsExt: Sealed {
    /// Collects a pickup for a player, or for the [owner](crate::plugin::LootOwner) of a pet, at any
    /// distance and at any age. Call it on a click or a collision.
    ///
    /// It does nothing if the pickup is gone or belongs to another player.
    fn collect_pickup(&mut self, pickup: Entity, player: Entity);

    /// Puts an item on the ground without a roll, such as one that a player throws away. It counts as
    /// owned once it is collected.
    fn spawn_pickup(&mut self, drop: DropEvent);
}

impl PickupCommandsExt for Commands<'_, '_> {
    fn collect_pickup(&mut self, pickup: Entity, player: Entity) {
        self.queue(move |world: &mut World| {
            if has_pickups(world) {
                collect::collect(world, pickup, player);
            }
        });
    }

    fn spawn_pickup(&mut self, drop: DropEvent) {
        self.queue(move |world: &mut World| {
            if has_pickups(world) {
                spawn::spawn_unrolled(world, drop);
            }
        });
    }
}
