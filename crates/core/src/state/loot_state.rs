//! The state of a run that belongs to the world.

use serde::{Deserialize, Serialize, Serializer};

use super::{
    actor::{LootId, PlayerState},
    encounter::Encounter,
    id_map::{HasIds, IdMap},
    parked,
    player_loot::{PlayerLoot, PlayerStream},
    stock::{StockLedger, StockLevel},
    streams::{KeyedStream, SeedState, StoredSeed, StreamPosition, Streams, stream_key},
    turns::Turns,
    version::{AnyVersion, VersionTag, Versioned},
};
use crate::{
    LootMemory, Symbol, Table, TableId,
    memory::MemoryKey,
    model::names::Lookup,
    rng::{Generator, Mulberry32, Seed, StreamKey},
    support::sort::ColdSort,
    support::sorted_map::SortedMap,
};

/// The world's part of a run: the seed, each stream's position, the stock taken, kill counts, and
/// the world's variables and decks.
///
/// It refers to things by name, so it stays valid after any edit of the tables. The players'
/// [`Pity`](super::Pity) is not in it.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "AnyVersion<StoredState>")]
pub struct LootState {
    pub(crate) streams: Streams,
    pub(crate) stock: StockLedger,
    kills: IdMap<KillCount>,
    pub(crate) turns: Turns,
    pub(crate) memory: LootMemory,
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

impl HasIds for KillCount {
    fn key(&self) -> StreamKey {
        kills_key(self.table, self.recipient.as_ref())
    }

    fn ids(&self) -> impl Iterator<Item = &LootId> {
        self.recipient.iter()
    }
}

#[inline]
fn kills_key(table: TableId, recipient: Option<&LootId>) -> StreamKey {
    stream_key(table.stable_hash(), recipient, None)
}

impl LootState {
    /// The start of a run.
    pub fn new(seed: impl Into<Seed>, generator: Generator) -> Self {
        let streams = Streams::new(seed.into(), generator);
        Self {
            streams,
            stock: StockLedger::default(),
            kills: IdMap::default(),
            turns: Turns::default(),
            memory: LootMemory::default(),
            rolls: 0,
            clock: 0.0,
        }
    }

    /// The run's seed.
    pub fn seed(&self) -> &Seed {
        &self.streams.run.seed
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
    pub fn kills(&self, table: impl Lookup<TableId>, recipient: Option<&LootId>) -> u64 {
        let Ok(table) = table.lookup() else { return 0 };
        self.kills
            .get(kills_key(table, recipient))
            .map_or(0, |count| count.kills)
    }

    /// Sets the count of [`kills`](Self::kills), for example from the game's own records.
    pub fn set_kills(&mut self, table: impl Into<TableId>, recipient: Option<&LootId>, kills: u64) {
        *self.kills_mut(table.into(), recipient) = kills;
    }

    /// Counts one kill for each participant, and returns the killer's count from before it. For a
    /// party, `before` gets the place and the count of each.
    #[inline(always)]
    pub(crate) fn count_kill(
        &mut self,
        table: TableId,
        encounter: &Encounter,
        before: &mut Vec<(usize, u64)>,
    ) -> u64 {
        if encounter.players.len() < 2 && !encounter.is_reroll() {
            let kills = self.kills_mut(table, encounter.player_id(0));
            return std::mem::replace(kills, kills.saturating_add(1));
        }
        self.count_party_kill(table, encounter, before)
    }

    #[inline(never)]
    fn count_party_kill(
        &mut self,
        table: TableId,
        encounter: &Encounter,
        before: &mut Vec<(usize, u64)>,
    ) -> u64 {
        before.clear();
        if encounter.is_reroll() {
            let ids = (0..encounter.party_size()).map(|player| encounter.player_id(player));
            before.extend(ids.map(|id| (0, self.kills(table, id))));
            return before[0].1;
        }
        // Read every count before changing any, because players without an id share one count.
        before.extend(encounter.players.iter().map(|player| {
            let index = self.find_kills(table, player.id.as_ref());
            (index, self.kills.at(index).kills)
        }));
        for (index, kills) in &*before {
            self.kills.at_mut(*index).kills = kills.saturating_add(1);
        }
        before[0].1
    }

    #[inline(always)]
    fn kills_mut(&mut self, table: TableId, recipient: Option<&LootId>) -> &mut u64 {
        let index = self.find_kills(table, recipient);
        &mut self.kills.at_mut(index).kills
    }

    #[inline(always)]
    fn find_kills(&mut self, table: TableId, recipient: Option<&LootId>) -> usize {
        let index = self.kills.index_of(kills_key(table, recipient));
        index.unwrap_or_else(|| self.add_kills(table, recipient))
    }

    #[cold]
    fn add_kills(&mut self, table: TableId, recipient: Option<&LootId>) -> usize {
        self.kills.add(KillCount {
            table,
            recipient: recipient.cloned(),
            kills: 0,
        })
    }

    /// What is left of a pool that `table` defines or includes.
    pub fn stock(&self, table: &Table, pool: impl Lookup<Symbol>) -> Option<StockLevel> {
        Some(
            self.stock
                .level(table.pool(pool.lookup().ok()?)?, self.clock),
        )
    }

    /// The pools of `table` that were last used in a later slice than the clock is in now.
    ///
    /// Such a pool does not refill until the clock reaches that time. If the clock was wrong then,
    /// call [`reset_pool`](Self::reset_pool).
    pub fn pools_ahead_of_clock(&self, table: &Table) -> Vec<Symbol> {
        self.stock.ahead_of_clock(table, self.clock)
    }

    /// Forgets what was taken from a pool, and when. It is then as full as its schedule allows.
    #[doc(alias = "refill")]
    pub fn reset_pool(&mut self, pool: impl Lookup<Symbol>) {
        if let Ok(pool) = pool.lookup() {
            self.stock.reset(pool);
        }
    }

    /// Forgets the positions of the streams whose name `matches`, for every player and source.
    /// Returns how many positions it removed.
    ///
    /// Use it for names that will not come again, such as `"shop{day}"` for a past day. A stream
    /// that is used again repeats its drops from the start. It looks at every stream in the world.
    pub fn forget_streams(&mut self, mut matches: impl FnMut(&str) -> bool) -> usize {
        let Streams {
            run,
            player_seeds,
            keyed,
            ..
        } = &mut self.streams;
        for seed in player_seeds.values_mut().chain([run]) {
            seed.balatro.retain(|name, _| !matches(name));
        }
        keyed.remove_if(|stream| match parked::split(&stream.position.name) {
            Some((name, ..)) => !name.is_empty() && matches(name),
            None => matches(&stream.position.name),
        })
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

/// Players who come and go. Each call takes time in proportion to that player's state.
impl LootState {
    /// Removes a player's streams and kill counts from this world, as at logout, and returns them
    /// with `state`, which is [`Actor::state`](super::Actor::state).
    pub fn take_player(&mut self, id: &LootId, state: PlayerState) -> PlayerLoot {
        let loot = self.copy_player(id, state);
        self.remove_player(id);
        loot
    }

    /// Like [`take_player`](Self::take_player), but removes nothing.
    pub fn copy_player(&self, id: &LootId, state: PlayerState) -> PlayerLoot {
        let streams = self.streams.keyed.owned_by(id);
        PlayerLoot {
            id: id.clone(),
            state,
            waiting: Vec::new(),
            undelivered: Vec::new(),
            seed: self.streams.player_seeds.get(id).cloned(),
            streams: sorted(streams.map(|stream| PlayerStream::new(&stream.position))),
            kills: self
                .kills
                .owned_by(id)
                .map(|count| (count.table, count.kills))
                .collect(),
            turn: self.turns.latest.get(id).copied().unwrap_or(0),
        }
    }

    /// Replaces all that this world has of a player with `loot`, as at login. An empty `loot` also
    /// replaces it.
    ///
    /// The [`PlayerState`] is not kept here: roll with [`PlayerLoot::actor`].
    pub fn put_player(&mut self, loot: &PlayerLoot) {
        let PlayerLoot {
            id,
            state: _,
            waiting: _,
            undelivered: _,
            seed,
            streams,
            kills,
            turn,
        } = loot;
        self.remove_player(id);
        if let Some(seed) = seed {
            self.streams.player_seeds.insert(id.clone(), seed.clone());
        }
        for stream in streams {
            self.streams
                .keyed
                .insert(KeyedStream::new(stream.position(id)));
        }
        for (&table, &kills) in kills.iter() {
            self.set_kills(table, Some(id), kills);
        }
        if *turn > 0 {
            self.turns.latest.insert(id.clone(), *turn);
        }
    }

    /// Forgets a chest or an account that is gone for good.
    ///
    /// Unlike [`take_player`](Self::take_player), this also removes the streams that other players
    /// have for `id` as a source. If the id is used again, it repeats its drops from the start.
    pub fn forget(&mut self, id: &LootId) {
        self.remove_player(id);
        self.streams.keyed.remove_with_id(id);
    }

    /// Starts one player's streams and kill counts again. The player keeps their own seed.
    pub fn restart_player(&mut self, id: &LootId) {
        self.streams.restart_seed(id);
        self.kills.remove_owned_by(id);
        self.turns.latest.remove(id);
    }

    /// A player's own seed, if there is one.
    pub fn player_seed(&self, id: &LootId) -> Option<&Seed> {
        self.streams.player_seeds.get(id).map(|state| &state.seed)
    }

    /// Gives a player a seed of their own, or with `None` returns them to the run's seed.
    ///
    /// The seed replaces the run's seed and the player's id, so all players with one seed get the
    /// same random numbers, as in a daily run. The streams of the run's seed, and of the player's 32
    /// latest seeds, go on from where they were when that seed comes back. The kill counts stay.
    /// [`roll_with`](crate::Roller::roll_with) uses no seed.
    pub fn set_player_seed(&mut self, id: &LootId, seed: Option<Seed>) {
        if self.player_seed(id) != seed.as_ref() {
            self.streams.switch_seed(id, seed);
        }
    }

    fn remove_player(&mut self, id: &LootId) {
        let Self {
            streams,
            kills,
            turns,
            stock: _,
            memory: _,
            rolls: _,
            clock: _,
        } = self;
        streams.keyed.remove_owned_by(id);
        streams.player_seeds.swap_remove(id);
        kills.remove_owned_by(id);
        turns.latest.remove(id);
    }
}

/// For the playtest log.
impl LootState {
    /// The part of this state that the next roll can read, except its keyed streams.
    pub(crate) fn excerpt(&self, table: &Table, encounter: &Encounter) -> Self {
        let mut excerpt = Self {
            stock: self.stock.for_table(table),
            memory: self.memory.filtered(|key| match key {
                MemoryKey::Variable(name) => table.0.definitions.variable(name).is_some(),
                MemoryKey::Deck(name) => table.0.definitions.deck(name).is_some(),
                MemoryKey::Group(_) => false,
            }),
            rolls: self.rolls,
            clock: self.clock,
            ..Self::new(self.seed().clone(), self.generator())
        };
        excerpt.streams.run = self.streams.run.clone();
        for player in 0..encounter.party_size() {
            let id = encounter.player_id(player);
            if let Some(count) = self.kills.get(kills_key(table.id(), id)) {
                excerpt.kills.insert(count.clone());
            }
            if let Some(id) = id
                && let Some(seed) = self.streams.player_seeds.get(id)
            {
                excerpt
                    .streams
                    .player_seeds
                    .insert(id.clone(), seed.clone());
            }
        }
        excerpt
    }

    /// A hash of each stream that `player` uses, with its seed, and how far it is.
    pub(crate) fn positions_of(&self, player: Option<&LootId>) -> Vec<(u64, u64)> {
        let seed = player.and_then(|id| self.player_seed(id));
        let seed = seed.unwrap_or(self.seed()).key();
        let is_own = |stream: &&KeyedStream| {
            let recipient = stream.position.recipient.as_ref();
            recipient.is_none() || recipient == player
        };
        let own = self.streams.keyed.values().filter(is_own);
        Vec::from_iter(own.map(|own| (own.key().with_seed(seed), own.position.rolls)))
    }

    /// Completes an [`excerpt`](Self::excerpt) with the streams that the roll opened.
    pub(crate) fn set_streams(&mut self, opened: Vec<StreamPosition>) {
        let Streams {
            run,
            player_seeds,
            keyed,
            ..
        } = &mut self.streams;
        for seed in player_seeds.values_mut().chain([run]) {
            seed.balatro
                .retain(|name, _| opened.iter().any(|stream| stream.name == *name));
        }
        for position in opened {
            keyed.insert(KeyedStream::new(position));
        }
    }
}

/// For a database, which has a row for each id, and one for this part.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
impl LootState {
    /// The streams, kill counts and turns that belong to no id.
    pub(crate) fn part_without_ids(&self) -> Self {
        let mut part = Self::new(self.seed().clone(), self.generator());
        part.copy_part_without_ids(self);
        part
    }

    /// Adds what [`part_without_ids`](Self::part_without_ids) returned.
    pub(crate) fn put_part_without_ids(&mut self, part: Self) -> Result<(), &'static str> {
        if part.seed() != self.seed() || part.generator() != self.generator() {
            return Err("it has another seed or generator than the database");
        }
        self.copy_part_without_ids(&part);
        Ok(())
    }

    /// Takes the seed, the stock and the world's memory from a database's state.
    pub(crate) fn copy_shared_part(&mut self, from: &Self) {
        self.streams.generator = from.streams.generator;
        self.streams.run = from.streams.run.clone();
        self.stock = from.stock.clone();
        self.memory = from.memory.clone();
    }

    fn copy_part_without_ids(&mut self, from: &Self) {
        self.streams.run = from.streams.run.clone();
        self.turns.without_ids = from.turns.without_ids;
        for stream in from.streams.keyed.values() {
            if stream.ids().next().is_none() {
                self.streams.keyed.insert(stream.clone());
            }
        }
        for count in from.kills.values() {
            if count.recipient.is_none() {
                self.kills.insert(count.clone());
            }
        }
    }
}

impl PartialEq for LootState {
    fn eq(&self, other: &Self) -> bool {
        StoredState::from(self) == StoredState::from(other)
    }
}

impl Serialize for LootState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredState::from(self).serialize(serializer)
    }
}

fn sorted<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut values: Vec<_> = values.collect();
    values.cold_sort();
    values
}

/// A [`LootState`] in a save or a log. It is sorted, so that equal states give equal bytes.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredState {
    #[serde(default)]
    version: VersionTag,
    seed: Seed,
    generator: Generator,
    rolls: u64,
    clock: f64,
    streams: Vec<StreamPosition>,
    mulberry32: Mulberry32,
    balatro: SortedMap<Box<str>, Option<f64>>,
    stock: StockLedger,
    kills: Vec<KillCount>,
    #[serde(default)]
    player_seeds: SortedMap<LootId, SeedState>,
    #[serde(default)]
    turns: SortedMap<LootId, u64>,
    #[serde(default)]
    turns_without_ids: u64,
    #[serde(default)]
    memory: LootMemory,
}

impl Versioned for StoredState {
    const NAME: &str = "StoredState";
    const FIELDS: &[&str] = &[
        "version",
        "seed",
        "generator",
        "rolls",
        "clock",
        "streams",
        "mulberry32",
        "balatro",
        "stock",
        "kills",
        "player_seeds",
        "turns",
        "turns_without_ids",
        "memory",
    ];
    const FIELD_COUNTS: [usize; 2] = [9, 13];
    const IS_TAGGED: bool = true;
}

impl From<&LootState> for StoredState {
    fn from(state: &LootState) -> Self {
        let LootState {
            streams,
            stock,
            kills,
            turns,
            memory,
            rolls,
            clock,
        } = state;
        let run = StoredSeed::from(streams.run.clone());
        Self {
            version: VersionTag,
            seed: run.seed,
            generator: streams.generator,
            rolls: *rolls,
            clock: *clock,
            streams: sorted(streams.keyed.values().map(|stream| stream.position.clone())),
            mulberry32: run.mulberry32,
            balatro: run.balatro,
            stock: stock.clone(),
            kills: sorted(kills.values().cloned()),
            player_seeds: streams.player_seeds.clone().into_iter().collect(),
            turns: turns.latest.clone().into_iter().collect(),
            turns_without_ids: turns.without_ids,
            memory: memory.clone(),
        }
    }
}

impl TryFrom<AnyVersion<StoredState>> for LootState {
    type Error = String;

    fn try_from(AnyVersion(stored): AnyVersion<StoredState>) -> Result<Self, String> {
        if !stored.clock.is_finite() || !stored.stock.is_valid() {
            return Err("its clock or its stock is impossible".to_owned());
        }
        let mut keyed = IdMap::default();
        for position in stored.streams {
            if let Some(first) = keyed.insert(KeyedStream::new(position)) {
                return Err(format!(
                    "the stream {:?} is in it twice",
                    first.position.name
                ));
            }
        }
        let mut kills = IdMap::default();
        for count in stored.kills {
            if let Some(first) = kills.insert(count) {
                return Err(format!("the kills of {:?} are in it twice", first.table));
            }
        }
        let run = StoredSeed {
            seed: stored.seed,
            mulberry32: stored.mulberry32,
            balatro: stored.balatro,
        };
        Ok(Self {
            streams: Streams {
                generator: stored.generator,
                run: run.try_into()?,
                player_seeds: stored.player_seeds.into_iter().collect(),
                keyed,
            },
            stock: stored.stock,
            kills,
            turns: Turns {
                latest: stored.turns.into_iter().collect(),
                without_ids: stored.turns_without_ids,
            },
            memory: stored.memory,
            rolls: stored.rolls,
            clock: stored.clock,
        })
    }
}
