//! What a game does to loot besides killing: opening, drawing offers, restarting, saving.

use bevy::prelude::*;

use super::{
    TableRef,
    capture::{self, Capture},
    queue::{Queue, Waiting, Wanted},
    rolling::Bench,
    roster,
    run::{Records, Run},
    save,
    sealed::Sealed,
};
use crate::{
    Diagnostics, FactValue, ItemId, LootFacts, LootSave, Seed, Stack, Symbol, state::Occasion,
};

/// A roll with no death: a bag, a chest, a shop. The overlays' global rules do not run.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn open(mut commands: Commands, hero: Entity, chest: Entity) {
///     commands.open_loot(Opening::entity(chest).by(hero));
///     commands.open_loot(Opening::bag("treasure_bag").by(hero));
///     commands.open_loot(Opening::table("loot/fishing.loot.ron").by(hero).with_fact("bait", 2));
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Opening {
    /// `None` for the source's own table.
    table: Option<Wanted>,
    source: Option<Entity>,
    players: Vec<Entity>,
    facts: LootFacts,
}

impl Opening {
    fn new(table: Option<Wanted>) -> Self {
        Self {
            table,
            source: None,
            players: Vec::new(),
            facts: default(),
        }
    }

    /// Opens a table.
    pub fn table(table: impl Into<TableRef>) -> Self {
        Self::new(Some(Wanted::Table(table.into())))
    }

    /// Opens the table that an item's `opens` names. Taking the bag from the inventory is up to the game.
    pub fn bag(item: impl Into<ItemId>) -> Self {
        Self::new(Some(Wanted::Bag(item.into())))
    }

    /// Opens an entity's [`LootTable`](super::LootTable), with that entity as the source. It can be opened again.
    pub fn entity(source: Entity) -> Self {
        Self::new(None).with_source(source)
    }

    /// Says who opens it, and so gets the drops.
    pub fn by(mut self, opener: Entity) -> Self {
        self.players.insert(0, opener);
        self
    }

    /// Adds the participants that `each_player` rules serve.
    pub fn with_party(mut self, party: impl IntoIterator<Item = Entity>) -> Self {
        self.players.extend(party);
        self
    }

    /// Takes the position, id, facts and pity of this entity as the source's.
    pub fn with_source(self, source: Entity) -> Self {
        Self {
            source: Some(source),
            ..self
        }
    }

    /// Sets one of the source's facts, for this opening alone.
    pub fn with_fact(self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        Self {
            facts: self.facts.with(name, value),
            ..self
        }
    }

    fn capture(self, world: &World) -> Waiting {
        let own_table = || capture::table_of(world, self.source?).map(Wanted::Table);
        let table = self.table.or_else(own_table).unwrap_or(Wanted::Missing);
        let mut waiting = world.resource::<Capture>().waiting(
            world,
            table,
            Occasion::Opening,
            self.source,
            self.players.into_iter(),
        );
        self.facts.iter().for_each(|(name, value)| {
            waiting
                .source
                .actor
                .get_or_insert_default()
                .facts
                .set(name, value.clone())
        });
        waiting
    }
}

/// Why a table was not rolled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotRolled {
    /// It has not arrived. Try again in a later frame.
    #[error("the table is still loading")]
    Loading,
    /// It has never been good.
    #[error("{0}")]
    Failed(Diagnostics),
}

/// Loot actions on [`Commands`]. Each does what [`LootWorldExt`]'s method of that name does.
pub trait LootCommandsExt: Sealed {
    /// Queues an opening.
    fn open_loot(&mut self, opening: Opening);
    /// Starts a new run.
    fn restart_loot(&mut self, seed: impl Into<Seed>);
    /// Goes back to a save.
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

/// Loot actions on a [`World`] that has the [`LootPlugin`](super::LootPlugin). Without it, they log an error and do nothing.
pub trait LootWorldExt: Sealed {
    /// Queues an opening behind the waiting deaths. Its drops come as events, as a death's do.
    fn open_loot(&mut self, opening: Opening);

    /// Rolls now, with no events, for a shop or a choice of one in three. It does not wait for the queue.
    ///
    /// Streams, pity and stock move as in any roll, but nothing becomes owned. A forced drop waits, unless it is
    /// [`only_from`](crate::state::ForcedDrop::only_from) this table.
    fn roll_offers(&mut self, opening: Opening) -> Result<Vec<Stack>, NotRolled>;

    /// Starts a new run on the same generator: streams, stock, kill counts, the clock, waiting deaths, and every
    /// entity's pity, owned items and forced drops.
    fn restart_loot(&mut self, seed: impl Into<Seed>);

    /// A snapshot of all loot state.
    ///
    /// Players and sources are saved by [`LootId`](crate::LootId). A game with one player needs none.
    fn save_loot(&mut self) -> LootSave;

    /// Goes back to a save. State for an id that no entity has is kept, and given to the first entity that gets that id.
    fn load_loot(&mut self, save: LootSave);

    /// Sets the loot clock, in seconds. Setting it back refills no stock.
    fn set_loot_clock(&mut self, seconds: f64);
}

fn has_plugin(world: &World) -> bool {
    let has_plugin = world.contains_resource::<Run>();
    if !has_plugin {
        error_once!("the app has no `LootPlugin`");
    }
    has_plugin
}

impl LootWorldExt for World {
    fn open_loot(&mut self, opening: Opening) {
        if has_plugin(self) {
            let waiting = opening.capture(self);
            self.resource_mut::<Queue>().waiting.push_back(waiting);
        }
    }

    fn roll_offers(&mut self, opening: Opening) -> Result<Vec<Stack>, NotRolled> {
        if !has_plugin(self) {
            return Err(NotRolled::Failed(default()));
        }
        let (mut waiting, mut bench) = (opening.capture(self), Bench::for_offers());
        let table = waiting.table.find(self)?;
        let parts = self.resource::<Capture>().parts;
        bench.roll(self, &parts, Records::of(self), &mut waiting, &table);
        roster::refresh(self);
        Ok(bench.rolled.stacks)
    }

    fn restart_loot(&mut self, seed: impl Into<Seed>) {
        if has_plugin(self) {
            save::restart(self, seed.into());
        }
    }

    fn save_loot(&mut self) -> LootSave {
        if has_plugin(self) {
            save::snapshot(self)
        } else {
            LootSave::new(crate::LootState::new(0, default()), [])
        }
    }

    fn load_loot(&mut self, save: LootSave) {
        if has_plugin(self) {
            save::restore(self, save);
        }
    }

    fn set_loot_clock(&mut self, seconds: f64) {
        if has_plugin(self) {
            self.resource_mut::<Run>()
                .roller
                .state_mut()
                .set_clock(seconds);
        }
    }
}
