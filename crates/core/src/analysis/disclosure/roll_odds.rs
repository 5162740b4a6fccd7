//! The figures of one roll, in the form that a disclosure compares and shows.

use std::ops::RangeInclusive;

use crate::{
    ItemId, Rarity, Symbol,
    chance::Draw,
    odds::{
        asking::keys::Key,
        kill::{figures::Figures, one_kill::OneKill},
    },
    support::{
        collections::{HashMap, IndexMap},
        sort::ColdSort,
    },
};

/// One item at one rarity and range of amounts.
#[derive(Clone)]
pub(super) struct Outcome {
    pub(super) rarity: Option<Rarity>,
    pub(super) amount: RangeInclusive<u64>,
    pub(super) chance: f64,
    /// The mean total amount of the rolls that have any.
    pub(super) mean: f64,
    /// Whether a roll often has several stacks of it.
    pub(super) repeats: bool,
    pub(super) exact: bool,
    /// In the long run: whether it stops dropping for good.
    pub(super) stops: bool,
}

impl Outcome {
    fn new(rarity: Option<Rarity>, figures: &Figures) -> Self {
        Self {
            rarity,
            amount: figures.info.amount.clone(),
            chance: figures.chance,
            mean: figures.mean / figures.chance.max(f64::MIN_POSITIVE),
            repeats: figures.stacks > figures.chance * 1.05,
            exact: figures.exact,
            stops: figures.next_kill,
        }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.amount.start() <= other.amount.end() && other.amount.start() <= self.amount.end()
    }
}

impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        (self.rarity, &self.amount) == (other.rarity, &other.amount)
            && is_near(self.chance, other.chance)
            && (self.chance == 1.0) == (other.chance == 1.0)
            && is_near(self.mean, other.mean)
    }
}

/// Whether two figures differ by no more than float error.
pub(super) fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

pub(super) struct RollOdds {
    outcomes: HashMap<ItemId, Vec<Outcome>>,
    /// The figures of each item, rarity and counter as a whole.
    totals: HashMap<Key, Outcome>,
    /// The counters that are drawn, with one draw, or two if their draws differ.
    pub(super) draws: IndexMap<Symbol, Vec<Draw>>,
}

impl RollOdds {
    pub(super) fn new(kill: OneKill) -> Self {
        let mut outcomes: HashMap<ItemId, Vec<Outcome>> = HashMap::default();
        let mut totals = HashMap::default();
        for (key, figures) in &kill.figures {
            if let Key::Outcome(item, rarity, _) = *key {
                let own = outcomes.entry(item).or_default();
                own.push(Outcome::new(rarity, figures));
            } else {
                totals.insert(*key, Outcome::new(figures.info.rarity, figures));
            }
        }
        // A player cannot tell ranges that overlap apart, so they become one.
        for (item, own) in &mut outcomes {
            own.cold_sort_by_key(|outcome| (outcome.rarity, *outcome.amount.start()));
            let mut merged = Vec::new();
            for alike in own.chunk_by(|a, b| a.rarity == b.rarity) {
                let overlaps = alike.windows(2).any(|pair| pair[0].overlaps(&pair[1]));
                let whole = totals.get(&Key::ItemAt(*item, alike[0].rarity));
                match whole.or(totals.get(&Key::Item(*item))) {
                    Some(whole) if overlaps => merged.push(whole.clone()),
                    _ => merged.extend_from_slice(alike),
                }
            }
            *own = merged;
        }
        Self {
            outcomes,
            totals,
            draws: kill.draws,
        }
    }

    pub(super) fn outcomes(&self, item: ItemId) -> &[Outcome] {
        self.outcomes.get(&item).map_or(&[], Vec::as_slice)
    }

    pub(super) fn total(&self, key: Key) -> Option<&Outcome> {
        self.totals.get(&key)
    }

    pub(super) fn chance_of(&self, key: Key) -> f64 {
        self.total(key).map_or(0.0, |total| total.chance)
    }

    pub(super) fn chance(&self, item: ItemId) -> f64 {
        self.chance_of(Key::Item(item))
    }

    pub(super) fn is_same_for(&self, other: &Self, items: &[ItemId]) -> bool {
        (items.iter()).all(|item| self.outcomes(*item) == other.outcomes(*item))
    }
}
