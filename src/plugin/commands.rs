//! The loot methods on `Commands` and `World`: openings, offers, saves and players.

use bevy::prelude::*;
use bevy_loot_core::internal::TableExt;

use crate::{
    LootId, LootMemory, LootSave, LootState, Seed, Stack, Symbol, Table,
    format::Per,
    owned::Counts,
    players::{self, CountChange, find_owner, with_players},
    rolling::{self, DropEvent, Opening},
    run::{self, LootRun},
    save::{self, travel},
    state::PlayerLoot,
    support::{param::with_param, sealed::Sealed, warnings::Warnings},
    tables::{LootLibrary, NotRolled},
};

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
    /// Asks for offers, which come as an [`OffersRolled`](super::OffersRolled).
    fn request_offers(&mut self, opening: Opening);
    /// Gives an unclaimed drop to a player.
    fn claim_drop(&mut self, drop: &DropEvent, player: Entity);
    /// Brings a player's state into this world.
    fn put_player_loot(&mut self, loot: PlayerLoot);
    /// Removes all state of an id.
    fn forget_loot(&mut self, id: &LootId);
    /// Starts one player's run again.
    fn restart_player_loot(&mut self, id: &LootId);
    /// Refills a stock pool.
    fn reset_loot_pool(&mut self, pool: impl Into<Symbol>);
    /// Sets a player's variable, or with `None` one of the world.
    fn set_loot_variable(
        &mut self,
        player: impl Into<Option<Entity>>,
        name: impl Into<Symbol>,
        value: i64,
    );
    /// Refills a player's deck, or with `None` one of the world.
    fn refill_loot_deck(&mut self, player: impl Into<Option<Entity>>, name: impl Into<Symbol>);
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

    fn request_offers(&mut self, opening: Opening) {
        self.queue(move |world: &mut World| world.request_offers(opening));
    }

    fn claim_drop(&mut self, drop: &DropEvent, player: Entity) {
        let drop = drop.clone();
        self.queue(move |world: &mut World| world.claim_drop(&drop, player));
    }

    fn put_player_loot(&mut self, loot: PlayerLoot) {
        self.queue(move |world: &mut World| world.put_player_loot(loot));
    }

    fn forget_loot(&mut self, id: &LootId) {
        let id = id.clone();
        self.queue(move |world: &mut World| world.forget_loot(&id));
    }

    fn restart_player_loot(&mut self, id: &LootId) {
        let id = id.clone();
        self.queue(move |world: &mut World| world.restart_player_loot(&id));
    }

    fn reset_loot_pool(&mut self, pool: impl Into<Symbol>) {
        let pool = pool.into();
        self.queue(move |world: &mut World| world.reset_loot_pool(pool));
    }

    fn set_loot_variable(
        &mut self,
        player: impl Into<Option<Entity>>,
        name: impl Into<Symbol>,
        value: i64,
    ) {
        let (player, name) = (player.into(), name.into());
        self.queue(move |world: &mut World| world.set_loot_variable(player, name, value));
    }

    fn refill_loot_deck(&mut self, player: impl Into<Option<Entity>>, name: impl Into<Symbol>) {
        let (player, name) = (player.into(), name.into());
        self.queue(move |world: &mut World| world.refill_loot_deck(player, name));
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
    /// Streams, pity, variables, decks and stock change as in any roll, but no item becomes owned. To
    /// change only streams and stock, use [`Opening::reroll`]. A forced drop is not used, unless it is
    /// [`only_from`](crate::state::ForcedDrop::only_from) this table.
    ///
    /// With a database it fails, because it cannot wait.
    fn roll_offers(&mut self, opening: Opening) -> Result<Vec<Stack>, NotRolled>;

    /// Like [`roll_offers`](Self::roll_offers), but it waits for the table, and the offers come as an
    /// [`OffersRolled`](super::OffersRolled) in [`LootSystems::Roll`](super::LootSystems::Roll).
    fn request_offers(&mut self, opening: Opening);

    /// Adds an unclaimed drop to the player's [`OwnedItems`](crate::state::OwnedItems), if
    /// it has that component. The game decides who may claim a drop, and that only one does.
    fn claim_drop(&mut self, drop: &DropEvent, player: Entity);

    /// Starts a new run on the same generator.
    ///
    /// It resets streams, stock, kill counts, the clock, variables, decks, the pending deaths, and
    /// every entity's pity, owned items and forced drops. It discards the messages of the old run
    /// that have not been read.
    fn restart_loot(&mut self, seed: impl Into<Seed>);

    /// Returns a snapshot of all loot state.
    ///
    /// Players and sources are saved by their [`LootId`](crate::LootId). Players without one are
    /// saved in the order that they were spawned.
    fn save_loot(&mut self) -> LootSave;

    /// Loads a save. If no entity has a saved id, its state is kept for the first entity that gets
    /// that id. It discards the messages of the old run that have not been read.
    fn load_loot(&mut self, save: LootSave);

    /// Sets the loot clock, in seconds. Setting it back does not refill stock.
    fn set_loot_clock(&mut self, seconds: f64);

    /// Forgets what was taken from a stock pool, so that it is full again. Use it if a roll was made
    /// while the clock was far in the future.
    fn reset_loot_pool(&mut self, pool: impl Into<Symbol>);

    /// Sets a player's variable, or with `None` one of the world or of the kills without a killer.
    /// Deaths that are still pending read the new value. [`Loot::variable`](super::Loot::variable) reads it.
    fn set_loot_variable(
        &mut self,
        player: impl Into<Option<Entity>>,
        name: impl Into<Symbol>,
        value: i64,
    );

    /// Puts every copy back into a player's deck, or with `None` into one of the world or of the
    /// kills without a killer.
    fn refill_loot_deck(&mut self, player: impl Into<Option<Entity>>, name: impl Into<Symbol>);

    /// Removes and returns everything that decides a player's next drops. Call it at logout, before or
    /// after the despawn.
    ///
    /// The player's pending deaths are rolled first, with all that are before them in the queue. The
    /// player's drops from those go into the result, and their events are sent where it is
    /// [put](Self::put_player_loot). A death whose table is still loading goes into it unrolled.
    /// If that death has a party, each world rolls it and keeps its own players' drops, so both may
    /// take stock.
    ///
    /// With a database, a logout needs only the despawn, and this returns a copy.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_loot::prelude::*;
    /// fn transfer(from: &mut World, to: &mut World, id: &LootId) -> Result {
    ///     let row = from.take_player_loot(id).to_json();
    ///     to.put_player_loot(PlayerLoot::from_json(row)?);
    ///     Ok(())
    /// }
    /// ```
    #[doc(alias = "logout")]
    fn take_player_loot(&mut self, id: &LootId) -> PlayerLoot;

    /// Copies a player's state, with its pending deaths, and changes nothing. Use it for an autosave.
    fn player_loot(&self, id: &LootId) -> PlayerLoot;

    /// Brings a player's state into this world. Call it at login, before or after the spawn.
    ///
    /// It replaces all state that this world has for the id, even if it is empty. That includes the
    /// components that the player is spawned with, except for a [`LootSeed`](super::LootSeed).
    /// The player's pending deaths are rolled with the new state.
    ///
    /// It delivers the pending drops in `loot`, so save it together with the inventory. Putting the
    /// same pending drops again before the next logout changes nothing.
    ///
    /// With a database, a login needs no call. This imports a player whom the database does not have.
    #[doc(alias = "login")]
    fn put_player_loot(&mut self, loot: PlayerLoot);

    /// Removes all state of an id, such as a chest that will not come back or a deleted account.
    ///
    /// Its pending rolls are rolled first, so a chest can be opened and forgotten in one frame.
    ///
    /// With a database, this erases the id for every server. Do not call it at a logout.
    fn forget_loot(&mut self, id: &LootId);

    /// Starts one player's run again: streams, kill counts and [state](crate::state::PlayerState). Its
    /// pending drops are discarded, and its [`LootSeed`](super::LootSeed) stays.
    fn restart_player_loot(&mut self, id: &LootId);

    /// Forgets the position of every stream whose name matches, and returns how many there were. Use it
    /// for streams that are named after something that has ended, such as a dungeon instance.
    ///
    /// With a database, it sees only the names that this server's players have. For all names, use
    /// `LootStore::forget_streams`.
    fn forget_loot_streams(&mut self, matches: impl FnMut(&str) -> bool) -> usize;
}

fn has_plugin(world: &World) -> bool {
    let has_plugin = world.contains_resource::<LootRun>();
    if !has_plugin {
        error_once!("the app has no `LootPlugin`");
    }
    has_plugin
}

/// Returns a table that has this name, and warns if none has. It may be in one that is still loading.
fn check_name<'w>(
    world: &'w World,
    kind: &str,
    name: Symbol,
    has_name: impl Fn(&Table) -> bool,
) -> Option<&'w Table> {
    let library = world.resource::<LootLibrary>();
    let table = library.tables().find(|table| has_name(table));
    if table.is_none() && library.is_settled() && library.tables().next().is_some() {
        let message = || format!("no loaded table has a {kind} `{name}`");
        world.resource::<Warnings>().once((kind, name), message);
    }
    table
}

/// Changes the variables and decks of a player. Without one, it changes those of the world, and
/// those that the kills without a killer share, as far as `per` does not rule one out.
fn edit_memory(
    world: &mut World,
    player: Option<Entity>,
    per: Option<Per>,
    edit: impl Fn(&mut LootMemory),
) {
    if let Some(player) = player {
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        crate::store::plugin::before_edit(world, player);
        let player = find_owner(world, player);
        with_players(world, |players| players.edit_memory(player, edit));
        players::settle(world);
        players::update_cached_entities(world, [player].into_iter());
        return;
    }
    let mut run = world.resource_mut::<LootRun>();
    if per != Some(Per::Player) {
        edit(run.state_mut().memory_mut());
    }
    if per != Some(Per::World) {
        edit(&mut run.shared_state_mut().memory);
    }
}

impl LootWorldExt for World {
    fn open_loot(&mut self, opening: Opening) {
        if has_plugin(self) {
            debug!("queueing a roll for {opening:?}");
            let pending = opening.capture(self);
            rolling::enqueue(&mut self.into(), pending, false);
            self.flush();
        }
    }

    fn roll_offers(&mut self, opening: Opening) -> Result<Vec<Stack>, NotRolled> {
        if has_plugin(self) {
            let mut pending = opening.capture(self);
            rolling::roll_offers(self, &mut pending)
        } else {
            Err(NotRolled::Failed(default()))
        }
    }

    fn restart_loot(&mut self, seed: impl Into<Seed>) {
        if has_plugin(self) {
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            if crate::store::plugin::refuses(self, "restart_loot") {
                return;
            }
            #[cfg(feature = "pickups")]
            crate::pickups::despawn_all(self);
            save::restart(self, seed.into());
        }
    }

    fn save_loot(&mut self) -> LootSave {
        if has_plugin(self) {
            let save = save::save(self);
            #[cfg(feature = "pickups")]
            let save = crate::pickups::add_to_save(self, save);
            save
        } else {
            LootSave::new(LootState::new(0, default()), [])
        }
    }

    fn load_loot(&mut self, save: LootSave) {
        if has_plugin(self) {
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            if crate::store::plugin::refuses(self, "load_loot") {
                return;
            }
            #[cfg(feature = "pickups")]
            crate::pickups::load_with_pickups(self, save, save::load);
            #[cfg(not(feature = "pickups"))]
            save::load(self, save);
        }
    }

    fn set_loot_clock(&mut self, seconds: f64) {
        if has_plugin(self) {
            self.resource_mut::<LootRun>()
                .state_mut()
                .set_clock(seconds);
        }
    }

    fn request_offers(&mut self, opening: Opening) {
        if has_plugin(self) {
            let pending = opening.capture(self);
            rolling::enqueue(&mut self.into(), pending, true);
            self.flush();
        }
    }

    fn claim_drop(&mut self, drop: &DropEvent, player: Entity) {
        if has_plugin(self) {
            let owner = find_owner(self, player);
            with_param::<Counts, _>(self, |mut counts| {
                let key = counts.players.index.key(owner);
                counts.give(&key, CountChange::AddIfTracked(drop.item, drop.amount));
            });
        }
    }

    fn reset_loot_pool(&mut self, pool: impl Into<Symbol>) {
        if has_plugin(self) {
            let pool = pool.into();
            check_name(self, "pool", pool, |table| table.pools().contains(&pool));
            self.resource_mut::<LootRun>().state_mut().reset_pool(pool);
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            crate::store::plugin::reset_pool(self, pool);
        }
    }

    fn set_loot_variable(
        &mut self,
        player: impl Into<Option<Entity>>,
        name: impl Into<Symbol>,
        value: i64,
    ) {
        if has_plugin(self) {
            let clock = run::now(self);
            let (player, name) = (player.into(), name.into());
            let table = check_name(self, "variable", name, |table| {
                table.variable(name).is_some()
            });
            let per = table.and_then(|table| Some(table.variable(name)?.per));
            edit_memory(self, player, per, |memory| {
                memory.set_variable_at(name, value, clock)
            });
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            crate::store::plugin::set_variable(self, player, name, value);
        }
    }

    fn refill_loot_deck(&mut self, player: impl Into<Option<Entity>>, name: impl Into<Symbol>) {
        if has_plugin(self) {
            let (player, name) = (player.into(), name.into());
            check_name(self, "deck", name, |table| {
                table.dependencies().decks.contains(&name)
            });
            edit_memory(self, player, None, |memory| memory.refill_deck(name));
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            crate::store::plugin::refill_deck(self, player, name);
        }
    }

    fn take_player_loot(&mut self, id: &LootId) -> PlayerLoot {
        if has_plugin(self) {
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            crate::store::plugin::release(self, id);
            travel::take(self, id)
        } else {
            PlayerLoot::new(id.clone())
        }
    }

    fn player_loot(&self, id: &LootId) -> PlayerLoot {
        if has_plugin(self) {
            travel::copy(self, id)
        } else {
            PlayerLoot::new(id.clone())
        }
    }

    fn put_player_loot(&mut self, loot: PlayerLoot) {
        if has_plugin(self) {
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            let Some(loot) = crate::store::plugin::import(self, loot) else {
                return;
            };
            travel::put(self, loot);
        }
    }

    fn forget_loot(&mut self, id: &LootId) {
        if has_plugin(self) {
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            crate::store::plugin::erase(self, id);
            travel::forget(self, id);
        }
    }

    fn restart_player_loot(&mut self, id: &LootId) {
        if has_plugin(self) {
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            crate::store::plugin::restart(self, id);
            travel::restart(self, id);
        }
    }

    fn forget_loot_streams(&mut self, matches: impl FnMut(&str) -> bool) -> usize {
        if !has_plugin(self) {
            return 0;
        }
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        let matches = crate::store::plugin::forget_streams(self, matches);
        self.resource_mut::<LootRun>()
            .state_mut()
            .forget_streams(matches)
    }
}
