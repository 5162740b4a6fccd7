//! The values of variables, and the copies drawn from decks.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

#[cfg(feature = "bevy")]
use bevy_ecs::prelude::{Component, ReflectComponent};
#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{Reflect, ReflectDefault, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Serialize};

use super::definitions::{MemoryKey, Reset, Variable};
use crate::{Symbol, model::names::Lookup, support::sorted_map::SortedMap};

/// The variables and decks of one player, or those of the world. Cloning is cheap.
///
/// It needs no set-up: the plugin gives a player this component when a table first changes it.
///
/// It holds only what was stored. Tables define the bounds, resets and copies, so read live values
/// with [`LootState::variable`](crate::LootState::variable) and
/// [`LootState::deck`](crate::LootState::deck).
#[doc(alias = "variables", alias = "decks")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "StoredMemory", into = "StoredMemory")]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
    type_path = "bevy_loot::state",
    reflect(
        opaque,
        Component,
        Clone,
        Debug,
        Default,
        PartialEq,
        Serialize,
        Deserialize
    )
)]
pub struct LootMemory(
    /// `None` when empty, so that the default allocates nothing.
    Option<Arc<StoredMemory>>,
);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename = "LootMemory", deny_unknown_fields)]
struct StoredMemory {
    variables: SortedMap<Symbol, Dated<i64>>,
    /// The copies that were drawn and not what is left, so that an edit of a deck applies at once.
    decks: SortedMap<Symbol, Dated<SortedMap<Symbol, u64>>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Dated<T> {
    value: T,
    /// When it was first stored. A roll fills it in if the definition has a reset.
    since: Option<ClockTime>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
struct ClockTime(f64);

impl PartialEq for ClockTime {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for ClockTime {}

impl Hash for ClockTime {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl LootMemory {
    /// The stored value of a variable, or `None` if nothing has set it.
    pub fn variable(&self, name: impl Lookup<Symbol>) -> Option<i64> {
        Some(self.0.as_ref()?.variables.get(&name.lookup().ok()?)?.value)
    }

    /// Sets a variable. Tables clamp it to its bounds when they read it.
    ///
    /// If the variable has a reset, the value counts as set at the next roll of a table that
    /// defines it. Use [`set_variable_at`](Self::set_variable_at) if a reset can come first.
    pub fn set_variable(&mut self, name: impl Into<Symbol>, value: i64) {
        self.set_variable_at(name, value, f64::NAN);
    }

    /// Sets a variable at this time on the loot clock. It lasts until the next reset after that.
    pub fn set_variable_at(&mut self, name: impl Into<Symbol>, value: i64, clock: f64) {
        let since = clock.is_finite().then_some(ClockTime(clock));
        self.stored_mut()
            .variables
            .insert(name.into(), Dated { value, since });
    }

    /// Returns a variable to its `start`.
    pub fn reset_variable(&mut self, name: impl Lookup<Symbol>) {
        if let Ok(name) = name.lookup() {
            self.remove(MemoryKey::Variable(name));
        }
    }

    /// Puts every copy back into a deck.
    pub fn refill_deck(&mut self, name: impl Lookup<Symbol>) {
        if let Ok(name) = name.lookup() {
            self.remove(MemoryKey::Deck(name));
        }
    }

    /// Whether nothing is stored.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// How many variables and drawn entries it has.
    pub(crate) fn len(&self) -> usize {
        let Some(stored) = &self.0 else { return 0 };
        stored.variables.len()
            + stored
                .decks
                .values()
                .map(|deck| deck.value.len())
                .sum::<usize>()
    }

    /// The value that a formula reads.
    pub(crate) fn value(&self, variable: &Variable) -> i64 {
        let stored = self.variable(variable.name);
        stored.map_or(variable.start, |value| {
            value.clamp(variable.min, variable.max)
        })
    }

    /// Sets a variable in a roll, which keeps its time.
    pub(crate) fn update(&mut self, name: Symbol, value: i64) {
        if self.variable(name) != Some(value) {
            self.stored_mut().variables.get_or_default(name).value = value;
        }
    }

    pub(crate) fn drawn(&self, deck: Symbol, entry: Symbol) -> u64 {
        let deck = self.0.as_ref().and_then(|stored| stored.decks.get(&deck));
        deck.and_then(|deck| deck.value.get(&entry))
            .copied()
            .unwrap_or(0)
    }

    /// Each entry of a deck that has been drawn, with its copies.
    pub(crate) fn drawn_cards(&self, deck: Symbol) -> impl Iterator<Item = (Symbol, u64)> {
        let deck = self.0.as_ref().and_then(|stored| stored.decks.get(&deck));
        let drawn = deck.into_iter().flat_map(|deck| deck.value.iter());
        drawn.map(|(entry, copies)| (*entry, *copies))
    }

    pub(crate) fn has_drawn_from(&self, deck: Symbol) -> bool {
        self.0
            .as_ref()
            .is_some_and(|stored| stored.decks.contains_key(&deck))
    }

    pub(crate) fn draw(&mut self, deck: Symbol, entry: Symbol) {
        self.draw_copies(deck, entry, 1);
    }

    pub(crate) fn draw_copies(&mut self, deck: Symbol, entry: Symbol, count: u64) {
        let drawn = &mut self.stored_mut().decks.get_or_default(deck).value;
        let copies = drawn.get_or_default(entry);
        *copies = copies.saturating_add(count);
    }

    /// Copies a deck from `other`, without its time.
    pub(crate) fn copy_deck(&mut self, deck: Symbol, other: &Self) {
        if let Some(drawn) = other.0.as_ref().and_then(|stored| stored.decks.get(&deck)) {
            self.stored_mut()
                .decks
                .get_or_default(deck)
                .value
                .clone_from(&drawn.value);
        }
    }

    /// Removes the entries whose reset is due, and gives the time to those that need one.
    pub(crate) fn apply_resets(
        &mut self,
        clock: f64,
        reset_of: impl Fn(MemoryKey) -> Option<Reset>,
    ) {
        // It is written only if something changes, because a write may copy it.
        let mut undated = Vec::new();
        let mut expired = Vec::new();
        for (key, since) in self.entries() {
            match (reset_of(key), since) {
                (Some(_), None) => undated.push(key),
                (Some(reset), Some(since)) if reset.is_due(since.0, clock) => expired.push(key),
                _ => {}
            }
        }
        for key in undated {
            let stored = self.stored_mut();
            let since = match key {
                MemoryKey::Variable(name) => &mut stored.variables.get_or_default(name).since,
                MemoryKey::Deck(name) => &mut stored.decks.get_or_default(name).since,
                MemoryKey::Group(_) => continue,
            };
            *since = Some(ClockTime(clock));
        }
        for key in expired {
            self.remove(key);
        }
    }

    /// A copy in which nothing was stored after `clock`. `None` if nothing was.
    #[cfg(feature = "bevy")]
    pub(crate) fn with_times_up_to(&self, clock: f64) -> Option<Self> {
        let is_ahead = |since: Option<ClockTime>| since.is_some_and(|since| since.0 > clock);
        self.entries().find(|(_, since)| is_ahead(*since))?;
        let mut copy = self.clone();
        let StoredMemory { variables, decks } = copy.stored_mut();
        let variables = variables.values_mut().map(|entry| &mut entry.since);
        for since in variables.chain(decks.values_mut().map(|entry| &mut entry.since)) {
            if is_ahead(*since) {
                *since = Some(ClockTime(clock));
            }
        }
        Some(copy)
    }

    /// Adds the entries of `other`.
    pub(crate) fn merge(&mut self, other: Self) {
        if !other.is_empty() {
            let other = StoredMemory::from(other);
            let stored = self.stored_mut();
            stored.variables.merge(other.variables);
            stored.decks.merge(other.decks);
        }
    }

    /// A copy with only the entries that `keep` accepts.
    pub(crate) fn filtered(&self, keep: impl Fn(MemoryKey) -> bool) -> Self {
        let mut kept = self.clone();
        for (key, _) in self.entries() {
            if !keep(key) {
                kept.remove(key);
            }
        }
        kept
    }

    fn entries(&self) -> impl Iterator<Item = (MemoryKey, Option<ClockTime>)> {
        self.0.iter().flat_map(|stored| {
            let variables = stored.variables.iter();
            let variables =
                variables.map(|(name, entry)| (MemoryKey::Variable(*name), entry.since));
            let decks = stored.decks.iter();
            variables.chain(decks.map(|(name, entry)| (MemoryKey::Deck(*name), entry.since)))
        })
    }

    fn remove(&mut self, key: MemoryKey) {
        let Some(stored) = &mut self.0 else { return };
        match key {
            MemoryKey::Variable(name) if stored.variables.contains_key(&name) => {
                Arc::make_mut(stored).variables.remove(&name);
            }
            MemoryKey::Deck(name) if stored.decks.contains_key(&name) => {
                Arc::make_mut(stored).decks.remove(&name);
            }
            _ => {}
        }
        if **stored == StoredMemory::default() {
            self.0 = None;
        }
    }

    fn stored_mut(&mut self) -> &mut StoredMemory {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl From<StoredMemory> for LootMemory {
    fn from(stored: StoredMemory) -> Self {
        Self((stored != StoredMemory::default()).then(|| Arc::new(stored)))
    }
}

impl From<LootMemory> for StoredMemory {
    fn from(memory: LootMemory) -> Self {
        memory.0.map(Arc::unwrap_or_clone).unwrap_or_default()
    }
}
