//! The part of a run that one transaction has loaded: rows to state, rolls, and state to rows.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    database::Writes,
    error::{StoreError, check_name},
    request::{Nobody, Request, SHARED_ID},
};
use crate::{
    Actor, Encounter, Generator, LootId, LootMemory, LootState, PlayerLoot, Roller, Stack, Symbol,
    Table,
    memory::{MemoryKey, Per},
    roll::Rolled,
    state::{PlayerState, StockLedger},
    support::collections::HashMap,
    table::definitions::DefinitionKind,
};

/// Names a row of `loot_state`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum RowKey {
    /// The streams and kill counts that belong to no id. Most rolls do not need them.
    Streams,
    Player(LootId),
    Pool(Symbol),
    Variable(Symbol),
    Deck(Symbol),
}

/// The keys of the rows that link a source to the players who have a stream for it start with this.
/// They let a chest be forgotten without a look at every player.
pub(super) fn link_prefix(source: &LootId) -> String {
    // The length tells where the id ends, since it can have a `/`.
    format!("link/{}/{source}/", source.as_str().len())
}

impl RowKey {
    pub(super) const PLAYERS: &str = "player/";
    pub(super) const WORLD: &str = "world/";

    /// The keys in the order that they are locked in.
    pub(super) fn by_text(keys: impl IntoIterator<Item = Self>) -> BTreeMap<String, Self> {
        keys.into_iter().map(|key| (key.to_text(), key)).collect()
    }

    pub(super) fn players(ids: &[String]) -> BTreeMap<String, Self> {
        Self::by_text(ids.iter().map(|id| Self::Player(id.as_str().into())))
    }

    /// What was taken from a pool, and when it opened.
    pub(super) fn of_pool(name: Symbol) -> [Self; 2] {
        [name, StockLedger::opening_of(name)].map(Self::Pool)
    }

    pub(super) fn to_text(&self) -> String {
        match self {
            Self::Streams => "streams".to_owned(),
            Self::Player(id) => format!("player/{id}"),
            Self::Pool(name) => format!("world/pool/{name}"),
            Self::Variable(name) => format!("world/variable/{name}"),
            Self::Deck(name) => format!("world/deck/{name}"),
        }
    }

    pub(super) fn parse_world(text: &str) -> Option<Self> {
        match text.strip_prefix("world/")?.split_once('/')? {
            ("pool", name) => Some(Self::Pool(name.into())),
            ("variable", name) => Some(Self::Variable(name.into())),
            ("deck", name) => Some(Self::Deck(name.into())),
            _ => None,
        }
    }

    /// Whether it is a row that many rolls read, and few change.
    pub(super) fn is_world(&self) -> bool {
        !matches!(self, Self::Streams | Self::Player(_))
    }

    pub(super) fn check(&self) -> Result<(), StoreError> {
        match self {
            Self::Streams => Ok(()),
            Self::Player(id) => check_name("a `LootId`", id.as_str()),
            Self::Pool(name) | Self::Variable(name) | Self::Deck(name) => {
                check_name("the name of a pool, a variable or a deck", name)
            }
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Streams => "the streams of kills without a player".to_owned(),
            Self::Player(id) => format!("the player {:?}", id.as_str()),
            Self::Pool(name) => format!("the pool {name:?}"),
            Self::Variable(name) => format!("the variable {name:?}"),
            Self::Deck(name) => format!("the deck {name:?}"),
        }
    }

    /// The rows of the world that a roll of `table` can read or change.
    pub(super) fn of_table(table: &Table) -> Vec<Self> {
        let mut keys = Vec::new();
        if table.dependencies().stock {
            for pool in table
                .pools()
                .into_iter()
                .filter_map(|name| table.pool(name))
            {
                let count = 1 + usize::from(pool.schedule.lacks_start());
                keys.extend(Self::of_pool(pool.name).into_iter().take(count));
            }
        }
        // Not only its dependencies: props read variables too, and a roll applies every reset.
        for definition in table.definitions().iter() {
            match &definition.kind {
                DefinitionKind::Variable(variable) if variable.per == Per::World => {
                    keys.push(Self::Variable(variable.name));
                }
                DefinitionKind::Deck(deck) if deck.per == Per::World => {
                    keys.push(Self::Deck(deck.name));
                }
                _ => {}
            }
        }
        keys
    }

    /// The other rows that a request needs.
    pub(super) fn of_participants(request: &Request, generator: Generator) -> Vec<Self> {
        let mut keys: Vec<_> = request.state_ids().cloned().map(Self::Player).collect();
        let encounter = &request.encounter;
        let mut players = 0..encounter.party_size();
        if generator != Generator::Keyed || players.any(|one| encounter.player_id(one).is_none()) {
            keys.push(Self::Streams);
        }
        keys
    }
}

pub(super) struct Snapshot {
    pub(super) roller: Roller,
    players: HashMap<LootId, PlayerState>,
    damaged: HashMap<RowKey, StoreError>,
    /// The players who have a row, even an empty one. It shows that an import would be out of date.
    with_row: BTreeSet<LootId>,
    /// The sources that are linked to each player in the database.
    links: HashMap<LootId, BTreeSet<LootId>>,
}

impl Snapshot {
    /// `start` is the run before its first roll. A row that cannot be read is left out, and
    /// [`check`](Self::check) reports it.
    pub(super) fn load(
        start: &LootState,
        keys: &BTreeMap<String, RowKey>,
        rows: &BTreeMap<String, String>,
    ) -> Self {
        let mut snapshot = Self {
            roller: start.clone().into(),
            players: HashMap::default(),
            damaged: HashMap::default(),
            with_row: BTreeSet::new(),
            links: HashMap::default(),
        };
        for (text, key) in keys {
            if let Some(json) = rows.get(text)
                && let Err(reason) = snapshot.read_row(key, json)
            {
                let error = StoreError::damaged(key.describe(), reason);
                snapshot.damaged.insert(key.clone(), error);
            }
        }
        snapshot
    }

    fn read_row(&mut self, key: &RowKey, json: &str) -> Result<(), Box<dyn std::error::Error>> {
        let state = self.roller.state_mut();
        match key {
            RowKey::Streams => state.put_part_without_ids(serde_json::from_str(json)?)?,
            RowKey::Player(id) => {
                // `from_json` reads the text twice, to tell a later version from damage.
                let loot = serde_json::from_str(json).or_else(|_| PlayerLoot::from_json(json))?;
                if loot.id != *id {
                    return Err(format!("it has the id {:?}", loot.id.as_str()).into());
                }
                self.links
                    .insert(id.clone(), loot.sources().cloned().collect());
                self.put_player(loot);
            }
            RowKey::Pool(name) => state.stock.put(*name, serde_json::from_str(json)?)?,
            RowKey::Variable(_) | RowKey::Deck(_) => {
                let memory: LootMemory = serde_json::from_str(json)?;
                if only(&memory, key) != memory {
                    return Err("it has the value of another name".into());
                }
                state.memory.merge(memory);
            }
        }
        Ok(())
    }

    pub(super) fn check(&self, key: &RowKey) -> Result<(), StoreError> {
        match self.damaged.get(key) {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Accepts that a damaged row is replaced.
    pub(super) fn discard_damaged(&mut self, key: &RowKey) {
        self.damaged.remove(key);
    }

    /// What differs from the rows that were `loaded`. Damaged rows are left as they are.
    pub(super) fn writes(
        &self,
        keys: &BTreeMap<String, RowKey>,
        loaded: &BTreeMap<String, String>,
        is_locked: impl Fn(&RowKey) -> bool,
    ) -> Writes<'static> {
        let mut writes = Writes::default();
        for (text, key) in keys.iter().filter(|(_, key)| self.check(key).is_ok()) {
            match self.row(key, &mut writes) {
                Some(data) if Some(&data) != loaded.get(text) => {
                    writes.state.push((text.clone(), data));
                }
                None if is_locked(key) || loaded.contains_key(text) => {
                    writes.removed.push(text.clone());
                }
                _ => {}
            }
        }
        writes
    }

    fn write_links(&self, loot: &PlayerLoot, writes: &mut Writes<'_>) {
        let none = BTreeSet::new();
        let before = self.links.get(&loot.id).unwrap_or(&none);
        let after = loot.sources().cloned().collect();
        let key = |source| format!("{}{}", link_prefix(source), loot.id);
        writes.removed.extend(before.difference(&after).map(key));
        let added = after.difference(before);
        writes
            .state
            .extend(added.map(|source| (key(source), String::new())));
    }

    /// The JSON of a row, or `None` if there is nothing to store. It adds the row's links to `writes`.
    fn row(&self, key: &RowKey, writes: &mut Writes<'_>) -> Option<String> {
        let state = self.roller.state();
        match key {
            RowKey::Streams => Some(to_json(&state.part_without_ids())),
            RowKey::Player(id) => {
                let loot = self.player(id);
                self.write_links(&loot, writes);
                (self.has_row(id) || loot != PlayerLoot::new(id.clone())).then(|| loot.to_json())
            }
            RowKey::Pool(name) => state.stock.taken(*name).map(|taken| to_json(&taken)),
            RowKey::Variable(_) | RowKey::Deck(_) => {
                let memory = only(state.memory(), key);
                (!memory.is_empty()).then(|| to_json(&memory))
            }
        }
    }

    pub(super) fn player(&self, id: &LootId) -> PlayerLoot {
        let state = self.players.get(id).cloned().unwrap_or_default();
        self.roller.state().copy_player(id, state)
    }

    pub(super) fn player_mut(&mut self, id: &LootId) -> &mut PlayerState {
        self.players.entry(id.clone()).or_default()
    }

    pub(super) fn put_player(&mut self, loot: PlayerLoot) {
        self.roller.state_mut().put_player(&loot);
        self.with_row.insert(loot.id.clone());
        self.players.insert(loot.id, loot.state);
    }

    pub(super) fn has_row(&self, id: &LootId) -> bool {
        self.with_row.contains(id)
    }

    pub(super) fn remove_player(&mut self, id: &LootId) {
        self.roller.state_mut().forget(id);
        self.players.remove(id);
        self.with_row.remove(id);
        self.discard_damaged(&RowKey::Player(id.clone()));
    }

    /// Removes the streams that the loaded players have for a source.
    pub(super) fn forget_source(&mut self, source: &LootId) {
        self.roller.state_mut().forget(source);
    }

    /// Makes [`writes`](Self::writes) write every link.
    pub(super) fn assume_no_links(&mut self) {
        self.links.clear();
    }

    /// Rolls a request whose rows are loaded.
    pub(super) fn roll(
        &mut self,
        request: &Request,
        database_clock: f64,
        counts_unclaimed: bool,
    ) -> Rolled {
        let state = self.roller.state_mut();
        state.set_clock(request.clock.unwrap_or(database_clock));
        for (id, seed) in &request.seeds {
            state.set_player_seed(id, Some(seed.clone()));
        }

        let mut encounter = request.encounter.clone();
        let Encounter {
            players, source, ..
        } = &mut encounter;
        let is_shared = request.uses_shared_state();
        let nobody = request.nobody.filter(|_| players.is_empty());
        if let Some(nobody) = nobody {
            players.push_mut(Actor::default()).pity = nobody.has_pity.then(Default::default);
        }
        // A player who kills themselves has only one state, which the roll uses as the player's.
        let is_source_a_player =
            source.id.is_some() && players.iter().any(|one| one.id == source.id);
        if is_source_a_player {
            source.take_state();
        }
        if request.table.dependencies().owned {
            for player in players.iter_mut() {
                player.owned.get_or_insert_default();
            }
        }
        for (index, actor) in actors(&mut encounter, is_source_a_player).enumerate() {
            if let Some(stored) = self.state_of(actor, is_shared && index == 0) {
                load_actor(stored, actor, request);
            }
        }

        swap_with_source(&mut encounter, nobody, request);
        self.roller.set_receipts(request.has_receipt);
        self.roller.roll(&request.table, &mut encounter);
        let rolled = self.roller.assign(&encounter, request.assignment).clone();
        if !request.is_offer && (nobody.is_none() || request.table.dependencies().owned) {
            collect(&mut encounter, &rolled.stacks, counts_unclaimed);
        }
        swap_with_source(&mut encounter, nobody, request);
        for (index, actor) in actors(&mut encounter, is_source_a_player).enumerate() {
            if let Some(stored) = self.state_of(actor, is_shared && index == 0) {
                store_actor(stored, actor, request);
            }
        }
        rolled
    }

    fn state_of(&mut self, actor: &Actor, is_shared: bool) -> Option<&mut PlayerState> {
        let id = actor.id.as_ref().or(is_shared.then(|| &*SHARED_ID))?;
        Some(self.player_mut(id))
    }
}

pub(super) fn collect(encounter: &mut Encounter, stacks: &[Stack], counts_unclaimed: bool) {
    encounter.collect(stacks);
    if counts_unclaimed
        && let Some(Actor {
            owned: Some(owned), ..
        }) = encounter.players.first_mut()
    {
        for stack in stacks.iter().filter(|stack| stack.is_unclaimed()) {
            owned.add(stack.item, stack.amount);
        }
    }
}

/// In a kill by nobody, the source's own state takes the place of the shared one.
fn swap_with_source(encounter: &mut Encounter, nobody: Option<Nobody>, request: &Request) {
    let Some(nobody) = nobody else { return };
    let (shared, source) = (&mut encounter.players[0], &mut encounter.source);
    if request.encounter.source.owned.is_some() {
        std::mem::swap(&mut shared.owned, &mut source.owned);
    }
    if nobody.has_sources_memory {
        std::mem::swap(&mut shared.memory, &mut source.memory);
    }
}

fn load_actor(stored: &mut PlayerState, actor: &mut Actor, request: &Request) {
    let mut state = stored.clone();
    state.pity = actor.pity.as_ref().map(|_| state.pity.unwrap_or_default());
    if actor.owned.is_some() {
        state.owned.get_or_insert_default();
    }
    if request.is_offer {
        // The player may decline an offer, so it uses only a forced drop that names its table.
        let offered = stored.forced.take_naming(request.table.id());
        state.forced = offered.into_iter().collect();
    }
    actor.set_state(state);
}

fn store_actor(stored: &mut PlayerState, actor: &mut Actor, request: &Request) {
    let mut state = actor.take_state();
    // A roll without pity keeps the counters.
    state.pity = state.pity.or(stored.pity.take());
    if request.is_offer {
        state.forced = std::mem::take(&mut stored.forced);
    }
    *stored = state;
}

fn actors(encounter: &mut Encounter, skips_source: bool) -> impl Iterator<Item = &mut Actor> {
    let source = (!skips_source).then_some(&mut encounter.source);
    encounter.players.iter_mut().chain(source)
}

/// The entry of `memory` that belongs in the row `key`.
fn only(memory: &LootMemory, key: &RowKey) -> LootMemory {
    memory.filtered(|entry| match entry {
        MemoryKey::Variable(name) => *key == RowKey::Variable(name),
        MemoryKey::Deck(name) => *key == RowKey::Deck(name),
        MemoryKey::Group(_) => false,
    })
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("state has only text keys")
}
