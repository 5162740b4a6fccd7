//! The state of a run that belongs to the world.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    actor::LootId,
    encounter::Encounter,
    stock::{StockLedger, StockLevel},
    streams::{KeyedStream, StreamPosition, Streams},
};
use crate::{
    Symbol, Table, TableId,
    collections::RecentMap,
    names::lookup,
    rng::{Balatro, Generator, Mulberry32, Seed, StreamKey},
};

/// The world's part of a run: the seed, each stream's position, the stock taken, and kill counts.
///
/// It refers to things by name, so it stays valid after any edit of the tables. The players'
/// [`Pity`](super::Pity) is not in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "StoredState", into = "StoredState")]
pub struct LootState {
    pub(crate) streams: Streams,
    pub(crate) stock: StockLedger,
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
            stock: StockLedger::default(),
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

    /// Sets the loot clock. Setting it back refills nothing, and a time that is not finite is
    /// ignored.
    pub fn set_clock(&mut self, seconds: f64) {
        if seconds.is_finite() {
            self.clock = seconds;
        }
    }

    /// How many times a recipient has rolled a table, not counting nested uses. All recipients
    /// without an id share one count.
    pub fn kills(&self, table: impl Into<TableId>, recipient: Option<&LootId>) -> u64 {
        self.kills
            .map
            .get(&kills_key(lookup(table), recipient))
            .map_or(0, |count| count.kills)
    }

    /// Sets the count of [`kills`](Self::kills), for example from the game's own records.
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
        Some(self.stock.level(table.pool(lookup(pool))?, self.clock))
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

/// A [`LootState`] in a save or a log. It is sorted, so that equal states give equal bytes.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredState {
    seed: Seed,
    generator: Generator,
    rolls: u64,
    clock: f64,
    streams: Vec<StreamPosition>,
    mulberry32: Mulberry32,
    balatro: BTreeMap<Box<str>, Option<f64>>,
    stock: StockLedger,
    kills: Vec<KillCount>,
}

impl From<LootState> for StoredState {
    fn from(
        LootState {
            streams,
            stock,
            kills,
            rolls,
            clock,
        }: LootState,
    ) -> Self {
        fn sorted<T: Ord>(all: impl Iterator<Item = T>) -> Vec<T> {
            let mut all: Vec<_> = all.collect();
            all.sort();
            all
        }
        Self {
            seed: streams.seed,
            generator: streams.generator,
            rolls,
            clock,
            streams: sorted(
                streams
                    .keyed
                    .map
                    .into_values()
                    .map(|stream| stream.position),
            ),
            mulberry32: streams.mulberry32,
            balatro: streams
                .balatro
                .into_iter()
                .map(|(name, stream)| (name, stream.position()))
                .collect(),
            stock,
            kills: sorted(kills.map.into_values()),
        }
    }
}

impl TryFrom<StoredState> for LootState {
    type Error = String;

    fn try_from(stored: StoredState) -> Result<Self, String> {
        if !stored.clock.is_finite() || !stored.stock.is_valid() {
            return Err("its clock or its stock is impossible".to_owned());
        }
        let mut state = Self {
            stock: stored.stock,
            rolls: stored.rolls,
            clock: stored.clock,
            ..Self::new(stored.seed, stored.generator)
        };
        let streams = &mut state.streams;
        streams.mulberry32 = stored.mulberry32;
        for position in stored.streams {
            if let Some(first) = streams.keyed.map.insert(
                position.key(),
                KeyedStream {
                    position,
                    open_index: 0,
                },
            ) {
                return Err(format!(
                    "the stream {:?} is in it twice",
                    first.position.name
                ));
            }
        }
        for (name, position) in stored.balatro {
            if position.is_some_and(|position| !(0.0..=1.0).contains(&position)) {
                return Err(format!("the position of the stream {name:?} is impossible"));
            }
            let stream = Balatro::new(streams.seed.clone(), &name).with_position(position);
            streams.balatro.insert(name, stream);
        }
        for count in stored.kills {
            if let Some(first) = state
                .kills
                .map
                .insert(kills_key(count.table, count.recipient.as_ref()), count)
            {
                return Err(format!("the kills of {:?} are in it twice", first.table));
            }
        }
        Ok(state)
    }
}
