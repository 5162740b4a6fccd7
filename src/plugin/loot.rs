//! The system parameter that reads tables, odds and pity meters.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    players::PlayerCache,
    rolling::{LootRuntime, RollQueue},
    tables::{LootLibrary, TableLoaded, TablePaths, TableRef, no_asset_error},
};
use crate::{
    Diagnostic, Diagnostics, Encounter, ItemId, LootState, Odds, Symbol, Table, TableStatus,
    collections::HashMap,
    diagnostic::TablePath,
    odds::{OddsOptions, PityOdds},
    roll::Rolled,
    state::StockLevel,
    table::ItemInfo,
};

/// Reads tables, odds, pity meters and the state of the run.
///
/// It borrows no component, so it does not conflict with any query.
/// It sees each player as of the latest [`LootSystems::Link`](super::LootSystems::Link) or
/// [`Roll`](super::LootSystems::Roll). Give a table by its handle, its
/// [`LootTable`](super::LootTable) or its path.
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
    players: Res<'w, PlayerCache>,
    runtime: Res<'w, LootRuntime>,
    queue: Res<'w, RollQueue>,
    cache: Res<'w, OddsCache>,
}

type OddsKey = (TablePath, Encounter, OddsOptions);

const MAX_CACHED_ODDS: usize = 256;

#[derive(Resource, Default)]
pub(super) struct OddsCache(Mutex<HashMap<OddsKey, Arc<Odds>>>);

/// Frees the odds of replaced tables.
pub(super) fn clear_odds_cache(
    mut loaded: MessageReader<TableLoaded>,
    mut cache: ResMut<OddsCache>,
) {
    if loaded.read().count() > 0 {
        *cache = OddsCache::default();
    }
}

impl Loot<'_> {
    fn path(&self, table: impl Into<TableRef>) -> Option<TablePath> {
        table.into().resolve(&self.paths, &self.library)
    }

    /// Whether a table is loading, ready or failed.
    pub fn status(&self, table: impl Into<TableRef>) -> TableStatus {
        let table = table.into();
        match (table.resolve(&self.paths, &self.library), table) {
            (Some(path), _) => self.library.status(path),
            (None, TableRef::Handle(handle)) if handle == Handle::default() => {
                TableStatus::Failed(no_asset_error())
            }
            (None, _) => TableStatus::Loading,
        }
    }

    /// A table's last good version.
    pub fn table(&self, table: impl Into<TableRef>) -> Option<&Table> {
        self.library.table(self.path(table)?)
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
    pub fn item(&self, item: impl Into<ItemId>) -> Option<&ItemInfo> {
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
        self.queue.len()
    }

    /// Whether a table is normally rolled as a death or as an opening.
    #[cfg(feature = "inspector")]
    pub(crate) fn occasion(&self, table: &Table) -> crate::state::Occasion {
        self.library.occasion(table.path())
    }

    /// The run's seed, clock and kill counts.
    pub fn state(&self) -> &LootState {
        self.runtime.roller.state()
    }

    /// The entities with [`Pity`](crate::Pity), and those with other loot components and no table.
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
            .map(|player| self.players.actor(player))
            .into_iter()
            .collect();
        Encounter {
            world: self.players.world_facts.clone(),
            players,
            ..default()
        }
    }

    /// The odds to show in the game: long-run odds with this player's facts and pity, without hidden
    /// and global rules.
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
    /// Results are cached until a table or the encounter changes. A new result is computed in this
    /// call.
    pub fn odds_with(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        options: OddsOptions,
    ) -> Option<Arc<Odds>> {
        let table = self.table(table)?;
        let kills = self.state().kills(table.id(), encounter.player_id(0));
        let (encounter, kills) = encounter.reduced(table, kills);
        let options = options.after_kills(kills);
        let key = (table.path(), encounter.clone(), options);
        let cache = || self.cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(&key).filter(|odds| odds.table().is_same(table)) {
            return Some(known.clone());
        }
        let odds = Arc::new(table.odds_with(&encounter, options));
        let mut cache = cache();
        if cache.len() >= MAX_CACHED_ODDS {
            cache.clear();
        }
        cache.insert(key, odds.clone());
        Some(odds)
    }

    /// A player's progress on each counter of a table: the misses so far, the next chance, and the
    /// draws that remain.
    #[doc(alias = "pity meter")]
    pub fn pity(&self, table: impl Into<TableRef>, player: Entity) -> Vec<PityOdds> {
        self.odds(table, player)
            .map(|odds| odds.pity.clone())
            .unwrap_or_default()
    }

    /// What is left of a pool that `table` defines or includes.
    pub fn stock(&self, table: impl Into<TableRef>, pool: impl Into<Symbol>) -> Option<StockLevel> {
        self.state().stock(self.table(table)?, pool)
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
        let table = self
            .table(table)
            .filter(|_| self.runtime.game_rng.is_none())?;
        let mut encounter = encounter.clone();
        // A real roll would give the players `OwnedItems`.
        for player in &mut encounter.players {
            player.owned.get_or_insert_default();
        }
        Some(
            self.runtime
                .roller
                .look_ahead(table, &encounter)
                .take(kills)
                .collect(),
        )
    }
}

/// A run condition for loading screens: every requested table is ready or has failed.
///
/// A table is requested by [`with_table`](super::LootPlugin::with_table), by a
/// [`LootTable`](super::LootTable), or by asking [`Loot`] about it.
#[doc(alias = "loot_is_loaded")]
pub fn loot_is_settled(loot: Loot) -> bool {
    loot.is_settled()
}

/// A run condition: the table can be rolled. A path starts loading when this is first checked.
pub fn table_is_ready(table: impl Into<TableRef>) -> impl FnMut(Loot) -> bool + Clone {
    let table = table.into();
    move |loot| loot.table(table.clone()).is_some()
}
