//! What outlives a kill: pity counters, stock, stream positions, and the save that holds them.

mod actor;
mod encounter;
mod forced;
mod pity;
mod save;
mod stock;
mod stored;
pub(crate) mod streams;

use serde::{Deserialize, Serialize};

pub(crate) use self::stock::Ledger;
pub use self::{
    actor::{Actor, LootId, OwnedItems, PlayerState},
    encounter::Encounter,
    forced::{ForcedDrop, ForcedDrops},
    pity::Pity,
    save::{LootSave, SAVE_VERSION, SaveError, WaitingRoll},
    stock::StockLevel,
};
use self::{stored::StoredState, streams::Streams};
pub use crate::table::occasion::Occasion;
use crate::{
    Symbol, Table, TableId,
    collections::RecentMap,
    rng::{Generator, Seed, StreamKey},
};

/// The world's part of a run: the seed, each stream's position, the stock taken, and kill counts.
///
/// It names things and never numbers them, so it outlasts any edit of the tables. Players' [`Pity`] is not in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "StoredState", into = "StoredState")]
pub struct LootState {
    pub(crate) streams: Streams,
    pub(crate) stock: Ledger,
    kills: RecentMap<StreamKey, KillCount>,
    pub(crate) rolls: u64,
    clock: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct KillCount {
    table: TableId,
    recipient: Option<LootId>,
    kills: u64,
}

#[inline]
fn kills_key(table: TableId, recipient: Option<&LootId>) -> StreamKey {
    StreamKey::new(
        table.stable_hash(),
        recipient.map(LootId::stable_hash),
        None,
    )
}

impl LootState {
    /// The start of a run.
    pub fn new(seed: impl Into<Seed>, generator: Generator) -> Self {
        let streams = Streams::new(seed.into(), generator);
        Self {
            streams,
            stock: Ledger::default(),
            kills: RecentMap::default(),
            rolls: 0,
            clock: 0.0,
        }
    }

    /// The run's seed.
    pub fn seed(&self) -> &Seed {
        &self.streams.seed
    }

    /// The run's generator.
    pub fn generator(&self) -> Generator {
        self.streams.generator
    }

    /// How many rolls the run has made, which is also the id of the next.
    pub fn rolls(&self) -> u64 {
        self.rolls
    }

    /// The loot clock, in seconds. Stock windows open and close by it.
    pub fn clock(&self) -> f64 {
        self.clock
    }

    /// Sets the loot clock. Setting it back refills nothing, and a time that is not finite is ignored.
    pub fn set_clock(&mut self, seconds: f64) {
        if seconds.is_finite() {
            self.clock = seconds;
        }
    }

    /// How often a recipient has rolled a root table. Those without an id share one count.
    pub fn kills(&self, table: impl Into<TableId>, recipient: Option<&LootId>) -> u64 {
        self.kills
            .map
            .get(&kills_key(table.into(), recipient))
            .map_or(0, |count| count.kills)
    }

    /// Sets that count, as when a game brings its own records.
    pub fn set_kills(&mut self, table: impl Into<TableId>, recipient: Option<&LootId>, kills: u64) {
        *self.kills_mut(table.into(), recipient) = kills;
    }

    #[inline]
    pub(crate) fn kills_mut(&mut self, table: TableId, recipient: Option<&LootId>) -> &mut u64 {
        let fresh = || KillCount {
            table,
            recipient: recipient.cloned(),
            kills: 0,
        };
        &mut self.kills.find(kills_key(table, recipient), fresh).1.kills
    }

    /// What is left of a pool that `table` defines or includes.
    pub fn stock(&self, table: &Table, pool: impl Into<Symbol>) -> Option<StockLevel> {
        Some(self.stock.level(table.pool(pool.into())?, self.clock))
    }

    /// Whether the stock cannot affect a roll now: each pool of `table` is full, as the odds
    /// assume, or has more left than this roll could take.
    pub(crate) fn has_full_stock(&self, table: &Table, encounter: &Encounter) -> bool {
        if !table.dependencies().stock {
            return true;
        }
        let max_taken = table.max_stock_taken() * encounter.party_size() as f64;
        let mut pools = table
            .pools()
            .into_iter()
            .filter_map(|name| table.pool(name));
        pools.all(|pool| {
            let left = self.stock.left(pool, self.clock);
            let full = pool.schedule.full();
            left == full || left.min(full) as f64 > max_taken
        })
    }
}

impl PartialEq for LootState {
    fn eq(&self, other: &Self) -> bool {
        StoredState::from(self.clone()) == StoredState::from(other.clone())
    }
}
