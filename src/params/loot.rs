//! The system parameter that reads tables, odds and pity meters.

use std::{borrow::Cow, sync::Arc};

use bevy::{ecs::system::SystemParam, prelude::*, tasks::Task};

use bevy_loot_core::internal::EncounterExt;

use super::{
    meter_cache::{MeterCache, TableMeters},
    odds_cache::{OddsCache, OddsRequest},
};
use crate::{
    Actor, Diagnostic, Diagnostics, Encounter, ItemId, Lookup, LootState, Odds, Pity, Symbol,
    Table, TableStatus,
    format::TablePath,
    odds::{OddsOptions, PityMeter, PityOdds},
    players::PlayerCache,
    roll::Rolled,
    rolling::LootRuntime,
    run::{LootRun, RollHandoff, StateKey},
    state::{DeckLevel, LootMemory, StockLevel},
    support::warnings::Warnings,
    table::ItemInfo,
    tables::{JoinedTables, LootLibrary, TablePaths, TableRef, no_asset_error},
};

/// Reads tables, odds, pity meters and the state of the run.
///
/// It borrows no component, so it does not conflict with any query.
/// It sees each player as of the latest [`LootSystems::Link`](crate::plugin::LootSystems::Link) or
/// [`Roll`](crate::plugin::LootSystems::Roll). Give a table by its handle, its
/// [`LootTable`](crate::plugin::LootTable) or its path.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn bestiary(loot: Loot, hero: Single<Entity, With<Pity>>) {
///     let Some(odds) = loot.odds("loot/elite_camp.loot.json", *hero) else { return };
///     for item in &odds.items {
///         info!("{}: {:.2}% a kill", item.name(), item.chance * 100.0);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Loot<'w> {
    library: Res<'w, LootLibrary>,
    paths: Res<'w, TablePaths>,
    joined: Res<'w, JoinedTables>,
    players: Res<'w, PlayerCache>,
    runtime: Res<'w, LootRuntime>,
    run: Res<'w, LootRun>,
    warnings: Res<'w, Warnings>,
    handoff: Option<Res<'w, RollHandoff>>,
    odds: Res<'w, OddsCache>,
    meters: Res<'w, MeterCache>,
}

impl Loot<'_> {
    fn path(&self, table: impl Into<TableRef>) -> Option<TablePath> {
        table.into().resolve(&self.paths, &self.library)
    }

    /// Whether a table is loading, ready or failed.
    pub fn status(&self, table: impl Into<TableRef>) -> TableStatus {
        let table = table.into();
        if let TableRef::Joined(parts) = &table {
            let statuses: Vec<_> = parts.iter().map(|part| self.status(part.clone())).collect();
            if let Some(status) = statuses
                .into_iter()
                .find(|status| *status != TableStatus::Ready)
            {
                return status;
            }
            if let Some(Err(errors)) = self.join(parts) {
                return TableStatus::Failed(errors);
            }
        }
        match (table.resolve(&self.paths, &self.library), table) {
            (Some(path), _) => self.library.status(path),
            (None, TableRef::Handle(handle)) if handle == Handle::default() => {
                TableStatus::Failed(no_asset_error())
            }
            (None, _) => TableStatus::Loading,
        }
    }

    /// A table's last good version. For joined tables, it is the first.
    pub fn table(&self, table: impl Into<TableRef>) -> Option<&Table> {
        self.library.table(self.path(table)?)
    }

    /// Like [`table`](Self::table), but it joins joined tables.
    pub(crate) fn whole_table(&self, table: impl Into<TableRef>) -> Option<Cow<'_, Table>> {
        match table.into() {
            TableRef::Joined(parts) => self.join(&parts)?.ok().map(Cow::Owned),
            single => self.table(single).map(Cow::Borrowed),
        }
    }

    fn join(&self, parts: &[TableRef]) -> Option<Result<Table, Diagnostics>> {
        // All are looked up before any result is used, so that they load at the same time.
        let tables: Vec<_> = parts
            .iter()
            .map(|part| self.table(part.clone()).cloned())
            .collect();
        Some(self.joined.join(tables.into_iter().collect::<Option<_>>()?))
    }

    /// Every table that is ready, by path.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.library.tables()
    }

    /// The current errors in all files. Each is cleared when its file is fixed.
    pub fn errors(&self) -> Diagnostics {
        self.library
            .diagnostics()
            .into_iter()
            .filter(Diagnostic::is_error)
            .collect()
    }

    /// An item's name, rarity, value and bag table, from the loaded `items` lists.
    pub fn item(&self, item: impl Lookup<ItemId>) -> Option<&ItemInfo> {
        self.library.item(item)
    }

    /// Whether every requested table is ready or has failed.
    #[doc(alias = "is_loaded")]
    pub fn is_settled(&self) -> bool {
        self.library.is_settled() && !self.paths.has_requested_files()
    }

    /// The number of deaths and openings that have not been rolled yet.
    #[doc(alias = "pending")]
    pub fn waiting(&self) -> usize {
        self.run.pending.len() + self.handoff.as_ref().map_or(0, |handoff| handoff.waiting)
    }

    /// Whether a table is normally rolled as a death or as an opening.
    #[cfg(feature = "inspector")]
    pub(crate) fn occasion(&self, table: &Table) -> crate::state::Occasion {
        self.library.occasion(table.path())
    }

    /// The run's seed, clock and kill counts.
    pub fn state(&self) -> &LootState {
        self.run.state()
    }

    /// The entities with [`Pity`], and those with other loot components and no table.
    /// The order is not specified.
    pub fn players(&self) -> impl Iterator<Item = Entity> {
        self.players.players()
    }

    /// A kill by `player`, or by nobody, with the world's facts. Add a source or a party to it for
    /// [`odds_with`](Self::odds_with).
    ///
    /// If the player has none of this crate's components, its facts are known from the frame after
    /// the first call.
    pub fn encounter(&self, player: impl Into<Option<Entity>>) -> Encounter {
        let players = player
            .into()
            .map(|player| {
                self.players
                    .actor(player)
                    .cloned()
                    .unwrap_or_else(Actor::player)
            })
            .into_iter()
            .collect();
        Encounter::new(
            default(),
            self.players.world_facts.clone(),
            default(),
            players,
        )
    }

    /// Gives a kill without a killer the state that such kills share, as a real roll does.
    fn with_killer(&self, encounter: &Encounter) -> Encounter {
        let mut encounter = encounter.clone();
        if encounter.players.is_empty() {
            let source = &encounter.source;
            let mut state = self.run.copy_kept(&StateKey::Nobody);
            state.pity = source
                .pity
                .is_none()
                .then(|| state.pity.unwrap_or_default());
            state.owned = source.owned.clone().or(state.owned);
            if !source.memory.is_empty() {
                state.memory = source.memory.clone();
            }
            encounter.players.push(Actor::default().with_state(state));
        }
        encounter
    }

    /// Warns about a name that a table does not have.
    fn warn_about(&self, table: &Table, kind: &str, name: &str) {
        let path = table.path();
        let message = || format!("{path} has no {kind} `{name}`");
        self.warnings.once((path, kind, name), message);
    }

    /// Looks something up by its name, with a warning if the table does not have it.
    fn look_up<T>(
        &self,
        table: impl Into<TableRef>,
        kind: &str,
        name: impl Lookup<Symbol>,
        find: impl FnOnce(&Table, Symbol) -> Option<T>,
    ) -> Option<T> {
        let table = &*self.whole_table(table)?;
        let found = name.lookup().ok().and_then(|name| find(table, name));
        if found.is_none() {
            self.warn_about(table, kind, text_of(&name));
        }
        found
    }

    /// The odds to show in the game: long-run odds with this player's facts and pity, without hidden
    /// and global rules.
    ///
    /// The first call computes them. [`odds_if_ready`](Self::odds_if_ready) never delays a frame.
    #[doc(alias = "bestiary", alias = "drop rates")]
    pub fn odds(
        &self,
        table: impl Into<TableRef>,
        player: impl Into<Option<Entity>>,
    ) -> Option<Arc<Odds>> {
        self.odds_with(table, &self.encounter(player), OddsOptions::bestiary())
    }

    /// The odds of any encounter, with the killer's real count of `kills`.
    ///
    /// The result is cached by the facts and state that the table reads, so similar players share
    /// it. The first call computes it, which can take longer than a frame for a complex table.
    pub fn odds_with(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        options: OddsOptions,
    ) -> Option<Arc<Odds>> {
        Some(self.request(table, encounter, options)?.odds())
    }

    /// Like [`odds`](Self::odds), but it computes new odds in the background, and returns `None`
    /// until they are ready. Call it again in a later frame.
    ///
    /// A change of the player's pity counters needs no new computation. A change of a fact, a
    /// variable or a deck that the table reads does.
    #[doc(alias = "try_odds", alias = "async")]
    pub fn odds_if_ready(
        &self,
        table: impl Into<TableRef>,
        player: impl Into<Option<Entity>>,
    ) -> Option<Arc<Odds>> {
        let request = self.request(table, &self.encounter(player), OddsOptions::bestiary())?;
        self.odds.poll(request)
    }

    /// Gets [`odds_with`](Self::odds_with) in a background task, and calls `then` there. Use it for
    /// waits, which can be slow too. Returns `None` if the table is not ready.
    ///
    /// ```
    /// # use bevy::{prelude::*, tasks::{Task, futures::check_ready}};
    /// # use bevy_loot::{odds::OddsOptions, prelude::*};
    /// fn show_wait(loot: Loot, hero: Single<Entity, With<Pity>>, mut task: Local<Option<Task<f64>>>) {
    ///     let Some(running) = &mut *task else {
    ///         let encounter = loot.encounter(*hero);
    ///         let options = OddsOptions::bestiary();
    ///         *task = loot.odds_task("boss.loot.ron", &encounter, options, |odds| odds.wait("pet").mean);
    ///         return;
    ///     };
    ///     if let Some(kills) = check_ready(running) {
    ///         info!("the pet is {kills:.0} kills away on average");
    ///         *task = None;
    ///     }
    /// }
    /// ```
    pub fn odds_task<T: Send + 'static>(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        options: OddsOptions,
        then: impl FnOnce(Arc<Odds>) -> T + Send + 'static,
    ) -> Option<Task<T>> {
        Some(self.request(table, encounter, options)?.spawn(then))
    }

    fn request(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        options: OddsOptions,
    ) -> Option<OddsRequest> {
        let table = &*self.whole_table(table)?;
        let kills = self.state().kills(table.id(), encounter.player_id(0));
        let encounter = self
            .state()
            .encounter_for_odds(table, &self.with_killer(encounter));
        Some(self.odds.request(table, &encounter, options, kills))
    }

    /// A player's pity meter for one counter: the misses, the next chance and the draws that remain.
    ///
    /// It solves no odds, so it can be called for every player in every frame. Returns `None` if the
    /// table is not ready, the player has [`NoPity`](crate::plugin::NoPity), or no rule
    /// can draw the counter.
    #[doc(alias = "pity meter", alias = "pity bar")]
    pub fn meter(
        &self,
        table: impl Into<TableRef>,
        player: Entity,
        counter: impl Lookup<Symbol>,
    ) -> Option<PityMeter> {
        let table = &*self.whole_table(table)?;
        let (prepared, pity) = self.prepare_meters(table, player)?;
        if !counter
            .lookup()
            .is_ok_and(|name| prepared.counters.contains(&name))
        {
            self.warn_about(table, "pity counter", text_of(&counter));
        }
        prepared.meters.meter(counter, pity)
    }

    /// A player's [`meter`](Self::meter) for each counter of a table.
    pub fn meters(&self, table: impl Into<TableRef>, player: Entity) -> Vec<PityMeter> {
        let table = self.whole_table(table);
        let Some((prepared, pity)) = table.and_then(|table| self.prepare_meters(&table, player))
        else {
            return Vec::new();
        };
        let counters = prepared.counters.iter();
        counters
            .filter_map(|counter| prepared.meters.meter(*counter, pity))
            .collect()
    }

    fn prepare_meters(&self, table: &Table, player: Entity) -> Option<(Arc<TableMeters>, &Pity)> {
        let actor = self.players.actor(player)?;
        let pity = actor.pity.as_ref()?;
        let kills = self.state().kills(table.id(), actor.id.as_ref());
        if table.dependencies().has_memory() {
            let encounter = self
                .state()
                .encounter_for_odds(table, &self.encounter(player));
            return Some((self.meters.get_shared(table, &encounter, kills), pity));
        }
        let world_facts = &self.players.world_facts;
        let prepared = self.meters.get(table, player, actor, world_facts, kills);
        Some((prepared, pity))
    }

    /// The full figures of each counter of a table for a player, such as the mean draws to a hit.
    ///
    /// They need the table's [`odds`](Self::odds), so the first call can be slow. Later calls are
    /// fast, also after the counters change. For a bar on the screen, use [`meter`](Self::meter).
    pub fn pity(&self, table: impl Into<TableRef>, player: Entity) -> Vec<PityOdds> {
        let mut encounter = self.encounter(player);
        let Some(pity) = encounter.pity_mut(0).map(std::mem::take) else {
            return Vec::new();
        };
        let Some(request) = self.request(table, &encounter, OddsOptions::bestiary()) else {
            return Vec::new();
        };
        let odds = request.long_run();
        let counters = odds.pity.iter();
        counters
            .filter_map(|counter| odds.counter_at(counter.name, &pity))
            .collect()
    }

    /// What is left of a pool that `table` defines or includes.
    pub fn stock(
        &self,
        table: impl Into<TableRef>,
        pool: impl Lookup<Symbol>,
    ) -> Option<StockLevel> {
        self.look_up(table, "pool", pool, |table, pool| {
            self.state().stock(table, pool)
        })
    }

    /// The value that a roll of `table` would now read from a variable. For one of the world, `player`
    /// makes no difference. Returns `None` if the table is not ready or does not define it.
    pub fn variable(
        &self,
        table: impl Into<TableRef>,
        player: impl Into<Option<Entity>>,
        name: impl Lookup<Symbol>,
    ) -> Option<i64> {
        let own = self.memory(player.into());
        self.look_up(table, "variable", name, |table, name| {
            self.state().variable(table, name, &own)
        })
    }

    /// What is left in a deck that `table` draws from.
    #[doc(alias = "box", alias = "bag")]
    pub fn deck(
        &self,
        table: impl Into<TableRef>,
        player: impl Into<Option<Entity>>,
        name: impl Lookup<Symbol>,
    ) -> Option<DeckLevel> {
        let own = self.memory(player.into());
        self.look_up(table, "deck", name, |table, name| {
            self.state().deck(table, name, &own)
        })
    }

    fn memory(&self, player: Option<Entity>) -> LootMemory {
        let Some(player) = player else {
            return self.run.copy_kept(&StateKey::Nobody).memory;
        };
        let actor = self.players.actor(player);
        actor.map(|actor| actor.memory.clone()).unwrap_or_default()
    }

    /// Predicts a player's next kills of a table, for sources without an id, facts or pity. It
    /// changes no state.
    ///
    /// Returns `None` if the table is not ready, or if the game uses its own generator.
    pub fn look_ahead(
        &self,
        table: impl Into<TableRef>,
        player: impl Into<Option<Entity>>,
        kills: usize,
    ) -> Option<Vec<Rolled>> {
        self.look_ahead_with(table, &self.encounter(player), kills)
    }

    /// Predicts the next kills for any encounter, such as one with a chest's
    /// [`LootId`](crate::LootId).
    pub fn look_ahead_with(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        kills: usize,
    ) -> Option<Vec<Rolled>> {
        if self.runtime.game_rng.is_some() {
            return None;
        }
        let table = &*self.whole_table(table)?;
        let mut encounter = self.with_killer(encounter);
        // A real roll would give the players `OwnedItems`.
        for player in &mut encounter.players {
            player.owned.get_or_insert_default();
        }
        Some(
            self.run
                .roller
                .look_ahead(table, &encounter)
                .take(kills)
                .collect(),
        )
    }
}

fn text_of(name: &impl Lookup<Symbol>) -> &str {
    match name.lookup() {
        Ok(name) => name.as_str(),
        Err(text) => text,
    }
}

/// A run condition for loading screens: every requested table is ready or has failed.
///
/// A table is requested by [`with_table`](crate::plugin::LootPlugin::with_table), by a
/// [`LootTable`](crate::plugin::LootTable), or by asking [`Loot`] about it.
#[doc(alias = "loot_is_loaded")]
pub fn loot_is_settled(loot: Loot) -> bool {
    loot.is_settled()
}

/// A run condition: the table can be rolled. A path starts loading when this is first checked.
pub fn table_is_ready(table: impl Into<TableRef>) -> impl FnMut(Loot) -> bool + Clone {
    let table = table.into();
    move |loot| loot.whole_table(table.clone()).is_some()
}
