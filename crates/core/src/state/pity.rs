//! A player's pity counters.

use std::sync::Arc;

#[cfg(feature = "bevy")]
use bevy_ecs::prelude::Component;
#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{Reflect, ReflectDefault, TypePath};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    Symbol,
    chance::{CounterRules, Draw, FeaturedSplit, Hit},
    model::names::Lookup,
    support::sorted_map::SortedMap,
};

/// Named counters of draws since the last hit. Give one to each player, or to a source that keeps
/// its own.
///
/// Tables define what the counters mean, so a reload changes the odds and keeps the counts.
#[doc(alias = "bad luck protection")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(
    from = "SortedMap<Symbol, CounterState>",
    into = "SortedMap<Symbol, CounterState>"
)]
// `plugin/reflection.rs` implements `Reflect`.
#[cfg_attr(
    feature = "bevy",
    derive(Component, TypePath),
    type_path = "bevy_loot::state::pity"
)]
pub struct Pity {
    /// Sorted, and without counters in their initial state, so that equal states compare equal.
    counters: SmallVec<[(Symbol, CounterState); 1]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
// RON can store the name of a struct.
#[serde(rename = "Progress", deny_unknown_fields)]
#[cfg_attr(
    feature = "bevy",
    derive(Reflect),
    type_path = "bevy_loot::state::pity",
    reflect(Clone, Debug, Default, PartialEq)
)]
pub(crate) struct CounterState {
    misses: u64,
    owes_featured: bool,
    /// Copied from the definition at the last draw, because the hit that resets this counter may
    /// come from a table that does not define it.
    reset_by: Option<Arc<[Symbol]>>,
}

impl Pity {
    /// The draws of a counter since its last hit.
    pub fn misses(&self, counter: impl Lookup<Symbol>) -> u64 {
        self.state(counter).map_or(0, |state| state.misses)
    }

    /// Whether the counter's next hit is sure to be a featured one.
    pub fn owes_featured(&self, counter: impl Lookup<Symbol>) -> bool {
        self.state(counter).is_some_and(|state| state.owes_featured)
    }

    /// Sets the draws since the last hit.
    pub fn set_misses(&mut self, counter: impl Into<Symbol>, misses: u64) {
        self.state_mut(counter.into()).misses = misses;
        self.remove_fresh();
    }

    /// Leaves a counter as that many draws would, so that another counter's hit restarts it.
    pub(crate) fn set_drawn(&mut self, counter: &CounterRules, misses: u64) {
        self.add_miss(counter);
        self.set_misses(counter.name, misses);
    }

    /// Sets whether the next hit is sure to be featured.
    pub fn set_owes_featured(&mut self, counter: impl Into<Symbol>, owes: bool) {
        self.state_mut(counter.into()).owes_featured = owes;
        self.remove_fresh();
    }

    /// The name and misses of each counter that is not in its initial state, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, u64)> {
        self.counters
            .iter()
            .map(|(name, state)| (*name, state.misses))
    }

    #[inline]
    fn state(&self, counter: impl Lookup<Symbol>) -> Option<&CounterState> {
        let counter = counter.lookup().ok()?;
        self.counters
            .iter()
            .find(|(name, _)| *name == counter)
            .map(|(_, state)| state)
    }

    #[inline(never)]
    fn state_mut(&mut self, counter: Symbol) -> &mut CounterState {
        let index = self.counters.partition_point(|(name, _)| *name < counter);
        if self
            .counters
            .get(index)
            .is_none_or(|(name, _)| *name != counter)
        {
            self.counters
                .insert(index, (counter, CounterState::default()));
        }
        &mut self.counters[index].1
    }

    fn remove_fresh(&mut self) {
        self.counters
            .retain(|(_, state)| state.misses > 0 || state.owes_featured);
    }

    /// Returns the number of this draw since the last hit.
    #[inline(always)]
    pub(crate) fn add_miss(&mut self, counter: &CounterRules) -> u64 {
        let state = match self
            .counters
            .iter_mut()
            .find(|(name, _)| *name == counter.name)
        {
            Some((_, state)) => state,
            None => self.state_mut(counter.name),
        };
        state.misses = state.misses.saturating_add(1);
        if state.reset_by != counter.reset_by {
            state.reset_by.clone_from(&counter.reset_by);
        }
        state.misses
    }

    /// Adds a miss to every tier of a draw, and then applies its hit.
    pub(crate) fn record(&mut self, draw: &Draw, hit: Option<Hit>) {
        for tier in &draw.tiers {
            self.add_miss(&tier.counter);
        }
        if let Some(hit) = hit {
            self.record_hit(draw, hit);
        }
    }

    /// Resets the counters that a hit resets.
    pub(crate) fn record_hit(&mut self, draw: &Draw, hit: Hit) {
        let tier = &draw.tiers[hit.tier];
        for (name, state) in &mut self.counters {
            let is_hit = *name == tier.counter.name;
            if is_hit
                || state
                    .reset_by
                    .as_ref()
                    .is_some_and(|others| others.contains(&tier.counter.name))
            {
                state.misses = 0;
            }
            if is_hit && tier.featured != FeaturedSplit::Never {
                state.owes_featured = !hit.featured;
            }
        }
        self.remove_fresh();
    }

    /// Limits each counter to `max(name)` misses, and removes it if that is `None`.
    pub(crate) fn capped(mut self, max: impl Fn(Symbol) -> Option<u64>) -> Self {
        self.counters.retain(|(name, state)| {
            let Some(max) = max(*name) else {
                return false;
            };
            state.misses = state.misses.min(max);
            true
        });
        self.remove_fresh();
        self
    }
}

impl From<SortedMap<Symbol, CounterState>> for Pity {
    fn from(counters: SortedMap<Symbol, CounterState>) -> Self {
        let mut pity = Self {
            counters: counters.into_iter().collect(),
        };
        pity.remove_fresh();
        pity
    }
}

impl From<Pity> for SortedMap<Symbol, CounterState> {
    fn from(pity: Pity) -> Self {
        pity.counters.into_vec().into()
    }
}

#[cfg(feature = "bevy")]
impl Pity {
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&Symbol, &CounterState)> {
        self.counters.iter().map(|(name, state)| (name, state))
    }

    pub(crate) fn entry_mut(&mut self, counter: Symbol) -> Option<&mut CounterState> {
        let entry = self.counters.iter_mut().find(|(name, _)| *name == counter);
        entry.map(|(_, state)| state)
    }
}
