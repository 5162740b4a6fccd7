//! The participants and facts of one kill.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::{
    actor::{Actor, LootId, PlayerState},
    excluded,
    forced::ForcedDrops,
    pity::Pity,
};
use crate::{
    FactValue, ItemId, LootFacts, LootMemory, Symbol, Table,
    formula::{BuiltIn, FactOwner},
    memory::MemoryKey,
    memory::Per,
    model::{owned::Gained, stack::Stack},
    table::{fact_scope::FactScope, occasion::Occasion},
};

/// Everything that a roll or the odds need to know about a kill. A roll updates the players'
/// pity, variables and decks in it.
///
/// The default has no killer, and so no pity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Encounter {
    /// Why the table is rolled.
    pub occasion: Occasion,
    /// The world's facts.
    pub world: LootFacts,
    /// What died or was opened.
    pub source: Actor,
    /// The participants. The first is the killer, who gets every drop that is not `each_player`.
    pub players: Vec<Actor>,
    /// The world's variables and decks, for odds and simulations. A roll uses those of its
    /// [`LootState`](crate::LootState) instead.
    #[serde(skip)]
    pub(crate) world_memory: LootMemory,
    /// The loot clock in whole seconds, for odds and simulations too.
    #[serde(skip)]
    pub(crate) clock: i64,
}

impl Encounter {
    /// The largest party that the fact `players` makes.
    pub(crate) const MAX_PARTY: u64 = 1000;

    pub(crate) fn new(
        occasion: Occasion,
        world: LootFacts,
        source: Actor,
        players: Vec<Actor>,
    ) -> Self {
        Self {
            occasion,
            world,
            source,
            players,
            world_memory: LootMemory::default(),
            clock: 0,
        }
    }

    /// Keeps only what the long-run odds of `table` depend on.
    pub(crate) fn long_run(&self, table: &Table, kills: u64) -> (Self, u64) {
        let (mut encounter, kills) = self.reduced(table, kills);
        let updated = &table.dependencies().updated;
        let constants = |memory: &LootMemory| {
            memory.filtered(
                |key| matches!(key, MemoryKey::Variable(name) if !updated.contains(&name)),
            )
        };
        encounter.world_memory = constants(&encounter.world_memory);
        for actor in encounter.players.iter_mut().chain([&mut encounter.source]) {
            actor.owned = None;
            actor.memory = constants(&actor.memory);
            if let Some(pity) = &mut actor.pity {
                *pity = Pity::default();
            }
        }
        (encounter, kills)
    }

    /// A kill by one player with fresh pity.
    pub fn solo() -> Self {
        Self::by(Actor::player())
    }

    /// A kill by `killer`.
    pub fn by(killer: Actor) -> Self {
        Self {
            players: vec![killer],
            ..Self::default()
        }
    }

    /// Adds a participant.
    #[must_use]
    pub fn with_player(mut self, player: Actor) -> Self {
        self.players.push(player);
        self
    }

    /// Sets [`source`](Self::source).
    #[must_use]
    pub fn with_source(self, source: Actor) -> Self {
        Self { source, ..self }
    }

    /// Sets one of the world's facts.
    #[must_use]
    pub fn with_fact(self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        Self {
            world: self.world.with(name, value),
            ..self
        }
    }

    /// Leaves these items out, as `skip_owned` leaves out what is owned: their entries are removed
    /// from each choice. The odds of such an encounter are estimated.
    #[doc(alias = "banish")]
    #[must_use]
    pub fn excluding(mut self, items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        excluded::exclude(&mut self.source.facts, items);
        self
    }

    #[inline]
    pub(crate) fn has_exclusions(&self) -> bool {
        excluded::written(&self.source.facts).is_some()
    }

    pub(crate) fn excluded(&self) -> impl Iterator<Item = ItemId> {
        excluded::items(&self.source.facts)
    }

    /// Makes it an [`Occasion::Opening`].
    #[must_use]
    pub fn opening(self) -> Self {
        Self {
            occasion: Occasion::Opening,
            ..self
        }
    }

    /// Makes it an [`Occasion::Reroll`].
    #[must_use]
    pub fn reroll(self) -> Self {
        Self {
            occasion: Occasion::Reroll,
            ..self
        }
    }

    #[inline]
    pub(crate) fn is_reroll(&self) -> bool {
        self.occasion == Occasion::Reroll
    }

    /// Sets a fact on the world, the source and every player, so that a formula reads it with any
    /// prefix.
    pub fn set_everywhere(&mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) {
        let name = name.into();
        let value = value.into();
        for player in &mut self.players {
            player.facts.set(name, value.clone());
        }
        self.source.facts.set(name, value.clone());
        self.world.set(name, value);
    }

    pub(crate) fn remove_everywhere(&mut self, name: Symbol) {
        for actor in self.players.iter_mut().chain([&mut self.source]) {
            actor.facts.remove(name);
        }
        self.world.remove(name);
    }

    /// Removes a `kills` that is set as a fact, and returns it. Over many kills it is only the start.
    pub(crate) fn take_kills(&mut self) -> Option<u64> {
        let name = Symbol::new(BuiltIn::Kills.name());
        let mistyped = Cell::new(None);
        let facts = self.facts(0, 0, &[], &mistyped);
        let kills = facts.given(name, FactOwner::Nearest)?.as_number();
        let kills = kills.filter(|kills| *kills >= 0.0 && kills.fract() == 0.0)?;
        self.remove_everywhere(name);
        Some(kills as u64)
    }

    /// Sets a fact as a designer means it: `players` also makes a party of that many like the killer.
    pub(crate) fn set_for_odds(&mut self, name: Symbol, value: FactValue) {
        let size = value
            .as_number()
            .filter(|_| name == *BuiltIn::Players.name());
        self.set_everywhere(name, value);
        if let Some(size) = size.filter(|size| size.fract() == 0.0)
            && (1.0..=Self::MAX_PARTY as f64).contains(&size)
            && let Some(killer) = self.players.first().cloned()
        {
            self.players.resize(size as usize, killer);
        }
    }

    /// Sets a variable for every player and for the world, so that odds and simulations start from
    /// it, whoever it belongs to.
    pub fn set_variable(&mut self, name: impl Into<Symbol>, value: i64) {
        let name = name.into();
        for player in 0..self.party_size() {
            self.own_memory_mut(player).set_variable(name, value);
        }
        self.world_memory.set_variable(name, value);
    }

    /// A player's variables and decks. In a kill without a killer, they are the source's.
    #[inline]
    pub(crate) fn own_memory(&self, player: usize) -> &LootMemory {
        &self.players.get(player).unwrap_or(&self.source).memory
    }

    pub(crate) fn own_memory_mut(&mut self, player: usize) -> &mut LootMemory {
        &mut self
            .players
            .get_mut(player)
            .unwrap_or(&mut self.source)
            .memory
    }

    /// What `table` reads of the killer's and the world's memory together.
    pub(crate) fn used_memory_of_killer(&self, table: &Table) -> LootMemory {
        let mut used = LootMemory::default();
        Self::used_memory(table, self.own_memory(0), Per::Player, &mut used);
        Self::used_memory(table, &self.world_memory, Per::World, &mut used);
        used
    }

    /// Copies to `used` what `table` reads of `memory`, which belongs to `per`. Values are clamped and
    /// lose their times, so that memories with the same odds become equal.
    fn used_memory(table: &Table, memory: &LootMemory, per: Per, used: &mut LootMemory) {
        if memory.is_empty() {
            return;
        }
        let definitions = &table.0.definitions;
        let dependencies = table.dependencies();
        for variable in dependencies
            .variables
            .iter()
            .filter_map(|name| definitions.variable(*name))
        {
            let value = memory.value(variable);
            if variable.per == per && value != variable.start {
                used.set_variable(variable.name, value);
            }
        }
        for deck in dependencies
            .decks
            .iter()
            .filter_map(|name| definitions.deck(*name))
        {
            if deck.per == per {
                used.copy_deck(deck.name, memory);
            }
        }
    }

    /// The counters that a player's draws use: the player's own, or else the source's. A reroll
    /// uses none.
    #[inline]
    pub fn pity(&self, player: usize) -> Option<&Pity> {
        if self.is_reroll() {
            return None;
        }
        self.players
            .get(player)
            .and_then(|player| player.pity.as_ref())
            .or(self.source.pity.as_ref())
    }

    /// Like [`pity`](Self::pity), but mutable.
    #[inline]
    pub fn pity_mut(&mut self, player: usize) -> Option<&mut Pity> {
        if self.is_reroll() {
            return None;
        }
        self.players
            .get_mut(player)
            .and_then(|player| player.pity.as_mut())
            .or(self.source.pity.as_mut())
    }

    /// Adds what dropped to the [`owned`](Actor::owned) items of each recipient who tracks them.
    /// Unclaimed stacks are skipped.
    pub fn collect(&mut self, stacks: &[Stack]) {
        for stack in stacks {
            if let Some(player) = self.players.get_mut(stack.player)
                && let Some(owned) = &mut player.owned
            {
                owned.add(stack.item, stack.amount);
            }
        }
    }

    /// Removes everything that cannot change the odds of `table` from this encounter and from
    /// the killer's count of `kills`.
    ///
    /// The result has the same odds, so it is a good key for a cache of them. It is not for
    /// rolling: it has no ids, no forced drops, and no facts that only props read.
    #[doc(alias = "cache key")]
    pub fn reduced(&self, table: &Table, kills: u64) -> (Self, u64) {
        let dependencies = table.dependencies();
        let reduce_facts = |facts: &LootFacts| -> LootFacts {
            facts
                .iter()
                .filter(|(name, _)| dependencies.facts.contains(name) || *name == *excluded::FACT)
                .map(|(name, value)| (name, value.clone()))
                .collect()
        };
        let reduce_pity = |pity: Pity| {
            pity.capped(|counter| dependencies.counters.contains(&counter).then_some(u64::MAX))
        };
        let reduce_memory = |memory: &LootMemory, per: Per| {
            let mut used = LootMemory::default();
            Self::used_memory(table, memory, per, &mut used);
            used
        };
        let reduce_actor = |actor: &Actor| {
            let PlayerState {
                pity,
                owned,
                forced: _,
                memory,
            } = actor.state();
            let reduced = Actor {
                facts: reduce_facts(&actor.facts),
                ..Actor::default()
            };
            reduced.with_state(PlayerState {
                pity: pity.filter(|_| dependencies.pity).map(reduce_pity),
                owned: owned
                    .filter(|_| dependencies.owned)
                    .map(|owned| table.owned_counts().reduce(&owned)),
                forced: ForcedDrops::default(),
                memory: reduce_memory(&memory, Per::Player),
            })
        };
        let earliest_clock = |player| {
            let mistyped = Cell::new(None);
            let facts = self.facts(player, kills, &[], &mistyped);
            dependencies.clock.earliest_alike(self.clock, &facts)
        };
        let encounter = Self {
            clock: (0..self.party_size())
                .map(earliest_clock)
                .max()
                .unwrap_or(0),
            occasion: self.occasion,
            world: reduce_facts(&self.world),
            source: reduce_actor(&self.source),
            players: self.players.iter().map(reduce_actor).collect(),
            world_memory: reduce_memory(&self.world_memory, Per::World),
        };
        if dependencies.custom_code {
            // It may read the count itself.
            return (encounter, kills);
        }
        (encounter, kills.min(dependencies.kills_horizon))
    }

    /// The id of a player, if there is such a player and it has one. Player 0 is the killer.
    #[inline]
    pub(crate) fn player_id(&self, player: usize) -> Option<&LootId> {
        self.players.get(player)?.id.as_ref()
    }

    /// How many of an item a player had before the kill.
    #[inline]
    pub(crate) fn owned(&self, player: usize, item: ItemId) -> u64 {
        let owned = self.players.get(player).and_then(|own| own.owned.as_ref());
        owned.map_or(0, |owned| owned.count(item))
    }

    /// A kill without a killer counts as a party of one.
    #[inline]
    pub(crate) fn party_size(&self) -> usize {
        self.players.len().max(1)
    }

    #[inline]
    pub(crate) fn facts<'a>(
        &'a self,
        player: usize,
        kills: u64,
        bound: &'a [(Symbol, FactValue)],
        mistyped: &'a Cell<Option<Symbol>>,
    ) -> FactScope<'a> {
        static NOBODY: LootFacts = LootFacts::NONE;
        let recipient = self
            .players
            .get(player)
            .map_or(&NOBODY, |player| &player.facts);
        let players = self.party_size() as u64;
        FactScope {
            bound,
            recipient,
            source: &self.source.facts,
            world: &self.world,
            players,
            kills,
            clock: self.clock as f64,
            own_memory: self.own_memory(player),
            world_memory: &self.world_memory,
            owned: self.players.get(player).and_then(|own| own.owned.as_ref()),
            gained: Gained::NONE,
            reads: None,
            mistyped,
        }
    }
}
