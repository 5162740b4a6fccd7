//! Reading tables, odds and meters from a system.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    LootLibrary, TableRef,
    link::Sources,
    queue::{NO_ASSET, Queue, no_table},
    roster::Roster,
    run::Run,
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

/// Reads tables, odds, pity meters and the state of the run. It borrows no component, so it conflicts with no query.
///
/// It knows each player as of the latest [`LootSystems::Link`](super::LootSystems::Link) or
/// [`Roll`](super::LootSystems::Roll). A table is named by its handle, its [`LootTable`](super::LootTable) or its path.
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
    sources: Res<'w, Sources>,
    roster: Res<'w, Roster>,
    run: Res<'w, Run>,
    queue: Res<'w, Queue>,
    cache: Res<'w, OddsCache>,
}

type Question = (TablePath, Encounter, OddsOptions);

#[derive(Resource, Default)]
pub(super) struct OddsCache(Mutex<HashMap<Question, Arc<Odds>>>);

impl OddsCache {
    const MAX_KEPT: usize = 256;

    pub(super) fn clear(&mut self) {
        self.0
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }
}

impl Loot<'_> {
    fn path(&self, table: impl Into<TableRef>) -> Option<TablePath> {
        self.sources.resolve(&table.into(), &self.library)
    }

    /// Whether a table is loading, ready or failed.
    pub fn status(&self, table: impl Into<TableRef>) -> TableStatus {
        let table = table.into();
        match (self.sources.resolve(&table, &self.library), table) {
            (Some(path), _) => self.library.status(path),
            (None, TableRef::Handle(handle)) if handle == Handle::default() => {
                TableStatus::Failed(no_table(NO_ASSET))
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

    /// The errors that stand in any file. Each goes when its file is mended.
    pub fn errors(&self) -> Diagnostics {
        self.library
            .diagnostics()
            .into_iter()
            .filter(Diagnostic::is_error)
            .collect()
    }

    /// What the loaded `items` lists say of an item: its name, rarity, value and bag.
    pub fn item(&self, item: impl Into<ItemId>) -> Option<&ItemInfo> {
        self.library.item(item)
    }

    /// Whether every table that has been named is ready or has failed.
    pub fn is_settled(&self) -> bool {
        self.library.is_settled() && !self.sources.has_news()
    }

    /// How many deaths and openings have not been rolled yet.
    pub fn waiting(&self) -> usize {
        self.queue.waiting.len()
    }

    /// The run's seed, clock and kill counts.
    pub fn state(&self) -> &LootState {
        self.run.roller.state()
    }

    /// The entities with [`Pity`](crate::Pity), and those with other loot state and no table, in no order.
    pub fn players(&self) -> impl Iterator<Item = Entity> {
        self.roster.players()
    }

    /// A kill by `player`, or by nobody, with the world's facts. Add a source or a party to ask about those.
    ///
    /// A player with none of this crate's components is known from the frame after it is first asked about.
    pub fn encounter(&self, player: impl Into<Option<Entity>>) -> Encounter {
        let players = player
            .into()
            .map(|player| self.roster.actor(player))
            .into_iter()
            .collect();
        Encounter {
            world: self.roster.world.clone(),
            players,
            ..default()
        }
    }

    /// The in-game list for a player: long-run odds with their facts and pity, without hidden and global rules.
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
    /// Answers are kept until a table or the encounter changes. A new one is worked out in this call.
    pub fn odds_with(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        options: OddsOptions,
    ) -> Option<Arc<Odds>> {
        let table = self.table(table)?;
        let killer = encounter
            .players
            .first()
            .and_then(|killer| killer.id.as_ref());
        // Past the horizon no rule can tell one count from another, so they share an answer.
        let options = options.after_kills(
            self.state()
                .kills(table.id(), killer)
                .min(table.0.analysis.kills_horizon),
        );
        let question = (table.path(), encounter.clone(), options);
        let cache = || self.cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache()
            .get(&question)
            .filter(|odds| odds.table().is_same(table))
        {
            return Some(known.clone());
        }
        let odds = Arc::new(table.odds_with(encounter, options));
        let mut cache = cache();
        if cache.len() >= OddsCache::MAX_KEPT {
            cache.clear();
        }
        cache.insert(question, odds.clone());
        Some(odds)
    }

    /// A player's meter for each counter of a table: the misses so far, the next chance, and the draws to go.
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

    /// What a player's next kills of a table will drop, from sources with no id, facts or pity. Nothing changes.
    ///
    /// `None` while the table is not ready, and on a game's own generator.
    pub fn look_ahead(
        &self,
        table: impl Into<TableRef>,
        player: impl Into<Option<Entity>>,
        kills: usize,
    ) -> Option<Vec<Rolled>> {
        self.look_ahead_with(table, &self.encounter(player), kills)
    }

    /// The same for any encounter, such as one with a chest's [`LootId`](crate::LootId).
    pub fn look_ahead_with(
        &self,
        table: impl Into<TableRef>,
        encounter: &Encounter,
        kills: usize,
    ) -> Option<Vec<Rolled>> {
        let table = self.table(table).filter(|_| self.run.own_rng.is_none())?;
        let mut encounter = encounter.clone();
        // The first real drop would start this record.
        encounter
            .players
            .iter_mut()
            .for_each(|player| player.owned = Some(player.owned.take().unwrap_or_default()));
        Some(
            self.run
                .roller
                .look_ahead(table, &encounter)
                .take(kills)
                .collect(),
        )
    }
}

/// A run condition for loading screens: every table that has been named is ready or has failed.
///
/// A table is named by [`with_table`](super::LootPlugin::with_table), by a [`LootTable`](super::LootTable), or by asking
/// [`Loot`] about it.
pub fn loot_is_settled(loot: Loot) -> bool {
    loot.is_settled()
}

/// A run condition: the table can be rolled. A path starts loading when the condition is first checked.
pub fn table_is_ready(table: impl Into<TableRef>) -> impl FnMut(Loot) -> bool + Clone {
    let table = table.into();
    move |loot| loot.table(table.clone()).is_some()
}
