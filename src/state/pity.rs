//! A player's pity counters.

use std::{collections::BTreeMap, sync::Arc};

#[cfg(feature = "bevy")]
use bevy::prelude::{
    Component, Reflect, ReflectComponent, ReflectDefault, ReflectDeserialize, ReflectSerialize,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    Symbol,
    chance::{CounterRules, Draw, FeaturedSplit, Hit},
};

/// Named counters of draws since the last hit. Give one to each player, or to a source that keeps its own.
///
/// Tables say what the counters mean, so a reload changes the odds and keeps the counts.
#[doc(alias = "bad luck protection")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(
    from = "BTreeMap<Symbol, Progress>",
    into = "BTreeMap<Symbol, Progress>"
)]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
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
pub struct Pity {
    /// Sorted, and without the fresh ones, so that equal progress compares equal.
    counters: SmallVec<[(Symbol, Progress); 1]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Progress {
    misses: u64,
    owes_featured: bool,
    /// Kept from the last draw, since the hit that restarts it may come from a table that never heard of it.
    reset_by: Option<Arc<[Symbol]>>,
}

impl Pity {
    /// The draws of a counter since its last hit.
    pub fn misses(&self, counter: impl Into<Symbol>) -> u64 {
        self.progress(counter.into())
            .map_or(0, |progress| progress.misses)
    }

    /// Whether the counter's next hit is sure to be a featured one.
    pub fn owes_featured(&self, counter: impl Into<Symbol>) -> bool {
        self.progress(counter.into())
            .is_some_and(|progress| progress.owes_featured)
    }

    /// Sets the draws since the last hit.
    pub fn set_misses(&mut self, counter: impl Into<Symbol>, misses: u64) {
        self.progress_mut(counter.into()).misses = misses;
        self.forget_fresh();
    }

    /// Sets whether the next hit is sure to be featured.
    pub fn set_owes_featured(&mut self, counter: impl Into<Symbol>, owes: bool) {
        self.progress_mut(counter.into()).owes_featured = owes;
        self.forget_fresh();
    }

    /// The counters that are not fresh, by name, each with its misses.
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, u64)> {
        self.counters
            .iter()
            .map(|(name, progress)| (*name, progress.misses))
    }

    #[inline]
    fn progress(&self, counter: Symbol) -> Option<&Progress> {
        self.counters
            .iter()
            .find(|(name, _)| *name == counter)
            .map(|(_, progress)| progress)
    }

    #[inline]
    fn progress_mut(&mut self, counter: Symbol) -> &mut Progress {
        let index = self
            .counters
            .iter()
            .position(|(name, _)| *name == counter)
            .unwrap_or_else(|| {
                let index = self.counters.partition_point(|(name, _)| *name < counter);
                self.counters.insert(index, (counter, Progress::default()));
                index
            });
        &mut self.counters[index].1
    }

    fn forget_fresh(&mut self) {
        self.counters
            .retain(|(_, progress)| progress.misses > 0 || progress.owes_featured);
    }

    /// Moves a counter on by at least one draw.
    #[inline(always)]
    pub(crate) fn add_misses(&mut self, counter: &CounterRules, misses: u64) {
        let progress = self.progress_mut(counter.name);
        progress.misses = progress.misses.saturating_add(misses);
        if progress.reset_by != counter.reset_by {
            progress.reset_by.clone_from(&counter.reset_by);
        }
    }

    /// Moves every tier of a draw on, and restarts those that its hit resets.
    #[inline]
    pub(crate) fn record(&mut self, draw: &Draw, hit: Option<Hit>) {
        draw.tiers
            .iter()
            .for_each(|tier| self.add_misses(&tier.counter, 1));
        let Some(hit) = hit else { return };
        let tier = &draw.tiers[hit.tier];
        for (name, progress) in &mut self.counters {
            let is_hit = *name == tier.counter.name;
            if is_hit
                || progress
                    .reset_by
                    .as_ref()
                    .is_some_and(|others| others.contains(&tier.counter.name))
            {
                progress.misses = 0;
            }
            if is_hit && tier.featured != FeaturedSplit::Never {
                progress.owes_featured = !hit.featured;
            }
        }
        self.forget_fresh();
    }

    /// Caps each counter at `most(name)`, and drops it where that is `None`.
    pub(crate) fn capped(mut self, most: impl Fn(Symbol) -> Option<u64>) -> Self {
        self.counters.retain(|(name, progress)| {
            most(*name)
                .map(|most| progress.misses = progress.misses.min(most))
                .is_some()
        });
        self.forget_fresh();
        self
    }
}

impl From<BTreeMap<Symbol, Progress>> for Pity {
    fn from(counters: BTreeMap<Symbol, Progress>) -> Self {
        let mut pity = Self {
            counters: counters.into_iter().collect(),
        };
        pity.forget_fresh();
        pity
    }
}

impl From<Pity> for BTreeMap<Symbol, Progress> {
    fn from(pity: Pity) -> Self {
        pity.counters.into_iter().collect()
    }
}
