//! The loot methods on `Commands` and `World`: opening, rolling offers, restarting and saving.

use bevy::prelude::*;

use super::{
    rolling::{self, LootRuntime, Opening, RollQueue},
    save,
    sealed::Sealed,
    tables::NotRolled,
};
use crate::{LootSave, LootState, Seed, Stack};

/// Loot methods on [`Commands`]. Each queues the [`LootWorldExt`] method with the same name.
pub trait LootCommandsExt: Sealed {
    /// Queues an opening.
    fn open_loot(&mut self, opening: Opening);
    /// Starts a new run.
    fn restart_loot(&mut self, seed: impl Into<Seed>);
    /// Loads a save.
    fn load_loot(&mut self, save: LootSave);
    /// Sets the loot clock.
    fn set_loot_clock(&mut self, seconds: f64);
}

impl LootCommandsExt for Commands<'_, '_> {
    fn open_loot(&mut self, opening: Opening) {
        self.queue(move |world: &mut World| world.open_loot(opening));
    }

    fn restart_loot(&mut self, seed: impl Into<Seed>) {
        let seed = seed.into();
        self.queue(move |world: &mut World| world.restart_loot(seed));
    }

    fn load_loot(&mut self, save: LootSave) {
        self.queue(move |world: &mut World| world.load_loot(save));
    }

    fn set_loot_clock(&mut self, seconds: f64) {
        self.queue(move |world: &mut World| world.set_loot_clock(seconds));
    }
}

/// Loot methods on a [`World`].
///
/// Without the [`LootPlugin`](super::LootPlugin), they log an error and do nothing.
pub trait LootWorldExt: Sealed {
    /// Queues an opening after the pending deaths. It sends the same events as a death.
    fn open_loot(&mut self, opening: Opening);

    /// Rolls immediately and without events, for a shop or a choice between rewards. It does not
    /// wait for the pending deaths.
    ///
    /// Streams, pity and stock change as in any roll, but no item becomes owned. A forced drop is
    /// not used, unless it is [`only_from`](crate::state::ForcedDrop::only_from) this table.
    fn roll_offers(&mut self, opening: Opening) -> Result<Vec<Stack>, NotRolled>;

    /// Starts a new run on the same generator.
    ///
    /// It resets streams, stock, kill counts, the clock, the pending deaths, and every entity's
    /// pity, owned items and forced drops.
    fn restart_loot(&mut self, seed: impl Into<Seed>);

    /// Returns a snapshot of all loot state.
    ///
    /// Players and sources are saved by their [`LootId`](crate::LootId). A game with one player does
    /// not need ids.
    fn save_loot(&mut self) -> LootSave;

    /// Loads a save. If no entity has a saved id, its state is kept for the first entity that gets
    /// that id.
    fn load_loot(&mut self, save: LootSave);

    /// Sets the loot clock, in seconds. Setting it back does not refill stock.
    fn set_loot_clock(&mut self, seconds: f64);
}

fn has_plugin(world: &World) -> bool {
    let has_plugin = world.contains_resource::<LootRuntime>();
    if !has_plugin {
        error_once!("the app has no `LootPlugin`");
    }
    has_plugin
}

impl LootWorldExt for World {
    fn open_loot(&mut self, opening: Opening) {
        if has_plugin(self) {
            debug!("queueing a roll for {opening:?}");
            let pending = opening.capture(self);
            self.resource_mut::<RollQueue>().push_back(pending);
        }
    }

    fn roll_offers(&mut self, opening: Opening) -> Result<Vec<Stack>, NotRolled> {
        if has_plugin(self) {
            rolling::roll_offers(self, opening)
        } else {
            Err(NotRolled::Failed(default()))
        }
    }

    fn restart_loot(&mut self, seed: impl Into<Seed>) {
        if has_plugin(self) {
            save::restart(self, seed.into());
        }
    }

    fn save_loot(&mut self) -> LootSave {
        if has_plugin(self) {
            save::save(self)
        } else {
            LootSave::new(LootState::new(0, default()), [])
        }
    }

    fn load_loot(&mut self, save: LootSave) {
        if has_plugin(self) {
            save::load(self, save);
        }
    }

    fn set_loot_clock(&mut self, seconds: f64) {
        if has_plugin(self) {
            let mut runtime = self.resource_mut::<LootRuntime>();
            runtime.roller.state_mut().set_clock(seconds);
        }
    }
}
