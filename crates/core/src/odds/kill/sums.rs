//! The arithmetic of odds.
//!
//! A [`DropSums`] describes a set of ways that some rules can go. Two of them combine as
//! alternatives or one after the other, so the ways themselves never have to be listed.

use std::hash::Hash;

use smallvec::SmallVec;

use crate::{
    odds::{asking::keys::KeyId, math::joint::JointAmounts},
    support::collections::IndexMap,
};

#[derive(Clone, Debug)]
pub(crate) struct DropSums {
    /// The chance that the rules go one of these ways.
    pub(crate) mass: f64,
    /// The chance of the ways in which no stack drops that counts. In a slice it means nothing.
    pub(crate) nothing: f64,
    /// Sorted by key.
    pub(crate) rows: Vec<KeySums>,
    /// The amounts of the question's targets, if it follows them jointly.
    pub(crate) joint: JointAmounts,
}

/// One key's sums over the ways, each way weighted by its chance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeySums {
    pub(crate) key: KeyId,
    /// Whether every way drops it. Floats cannot tell "always" from "very nearly always".
    pub(crate) sure: bool,
    /// The chance of the ways that drop it.
    pub(crate) hit: f64,
    pub(crate) amount: f64,
    pub(crate) stacks: f64,
    /// The smallest and largest total amount in a way that drops it.
    pub(crate) least: u64,
    pub(crate) most: u64,
}

/// The bounds of one key's total amount over some ways.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Totals {
    /// The smallest in any way, which is 0 unless every way drops the key.
    floor: u64,
    /// The smallest in a way that drops it.
    least: u64,
    most: u64,
}

impl Totals {
    /// Of no way at all.
    pub(crate) const IMPOSSIBLE: Self = Self {
        floor: u64::MAX,
        ..Self::NOTHING
    };

    /// Of ways that never drop the key.
    pub(crate) const NOTHING: Self = Self {
        floor: 0,
        least: u64::MAX,
        most: 0,
    };

    #[inline]
    pub(crate) fn then(self, next: Self) -> Self {
        let dropped_first = self.least.saturating_add(next.floor);
        Self {
            floor: self.floor.saturating_add(next.floor),
            least: dropped_first.min(self.floor.saturating_add(next.least)),
            most: self.most.saturating_add(next.most),
        }
    }

    #[inline]
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            floor: self.floor.min(other.floor),
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }
}

impl KeySums {
    /// One stack, with this mean amount.
    pub(crate) fn once(key: KeyId, amount: f64) -> Self {
        Self {
            key,
            sure: true,
            hit: 1.0,
            amount,
            stacks: 1.0,
            least: 1,
            most: 1,
        }
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals {
            floor: if self.sure { self.least } else { 0 },
            least: self.least,
            most: self.most,
        }
    }

    /// Replaces all but the means.
    pub(crate) fn set(&mut self, hit: f64, totals: Totals) {
        (self.hit, self.sure) = (hit, totals.floor > 0);
        (self.least, self.most) = (totals.least, totals.most);
    }

    fn scaled(self, factor: f64) -> Self {
        Self {
            hit: self.hit * factor,
            amount: self.amount * factor,
            stacks: self.stacks * factor,
            ..self
        }
    }
}

impl DropSums {
    /// Ways that drop nothing.
    pub(crate) const fn empty(mass: f64) -> Self {
        Self {
            mass,
            nothing: mass,
            rows: Vec::new(),
            joint: JointAmounts::NONE,
        }
    }

    /// One sure way.
    pub(crate) fn of(rows: impl IntoIterator<Item = KeySums>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by_key(|row| row.key);
        Self {
            rows,
            ..Self::empty(1.0)
        }
    }

    pub(crate) fn row(&self, key: KeyId) -> Option<&KeySums> {
        self.rows
            .binary_search_by_key(&key, |row| row.key)
            .ok()
            .map(|index| &self.rows[index])
    }

    /// Each of these ways, followed by each of `next`.
    pub(crate) fn then(&self, next: &Self) -> Self {
        let both = |a: KeySums, b: KeySums| {
            let mut row = KeySums {
                amount: a.amount * next.mass + self.mass * b.amount,
                stacks: a.stacks * next.mass + self.mass * b.stacks,
                ..a
            };
            let hit = a.hit * next.mass + (self.mass - a.hit).max(0.0) * b.hit;
            row.set(hit, a.totals().then(b.totals()));
            row
        };
        let rows = merge(
            &self.rows,
            &next.rows,
            |a| a.scaled(next.mass),
            |b| b.scaled(self.mass),
            both,
        );
        Self {
            mass: self.mass * next.mass,
            nothing: self.nothing * next.nothing,
            rows,
            joint: self.joint.then(self.mass, &next.joint, next.mass),
        }
    }

    /// These ways, or those of `other`.
    fn or(&self, other: &Self) -> Self {
        let alone = |row: KeySums| KeySums { sure: false, ..row };
        let both = |a: KeySums, b: KeySums| KeySums {
            key: a.key,
            sure: a.sure && b.sure,
            hit: a.hit + b.hit,
            amount: a.amount + b.amount,
            stacks: a.stacks + b.stacks,
            least: a.least.min(b.least),
            most: a.most.max(b.most),
        };
        Self {
            mass: self.mass + other.mass,
            nothing: self.nothing + other.nothing,
            rows: merge(&self.rows, &other.rows, alone, alone, both),
            joint: self.joint.or(self.mass, &other.joint, other.mass),
        }
    }

    /// What handling these sums costs, for a budget.
    pub(crate) fn work(&self) -> u64 {
        const OVERHEAD: u64 = 8;
        OVERHEAD + self.rows.len() as u64 + self.joint.work()
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        Self {
            mass: self.mass * factor,
            nothing: self.nothing * factor,
            rows: self.rows.iter().map(|row| row.scaled(factor)).collect(),
            joint: self.joint.scaled(factor),
        }
    }
}

fn merge(
    left: &[KeySums],
    right: &[KeySums],
    only_left: impl Fn(KeySums) -> KeySums,
    only_right: impl Fn(KeySums) -> KeySums,
    both: impl Fn(KeySums, KeySums) -> KeySums,
) -> Vec<KeySums> {
    let mut rows = Vec::with_capacity(left.len().max(right.len()));
    let mut l = 0;
    let mut r = 0;
    while let (Some(&a), Some(&b)) = (left.get(l), right.get(r)) {
        if a.key == b.key {
            rows.push(both(a, b));
            l += 1;
            r += 1;
        } else if a.key < b.key {
            rows.push(only_left(a));
            l += 1;
        } else {
            rows.push(only_right(b));
            r += 1;
        }
    }
    rows.extend(left[l..].iter().copied().map(only_left));
    rows.extend(right[r..].iter().copied().map(only_right));
    rows
}

/// Adds up sums that end in the same place.
///
/// Sums of about the same size are merged first, so a list of n entries takes n log n steps.
pub(crate) struct SumsByEnd<K>(IndexMap<K, SmallVec<[DropSums; 1]>>);

impl<K> Default for SumsByEnd<K> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: Hash + Eq> SumsByEnd<K> {
    pub(crate) fn add(&mut self, end: K, mut sums: DropSums) {
        let stack = self.0.entry(end).or_default();
        while let Some(earlier) = stack.last()
            && earlier.rows.len() <= 2 * sums.rows.len() + 4
        {
            sums = earlier.or(&sums);
            stack.pop();
        }
        stack.push(sums);
    }

    pub(crate) fn finish(self) -> impl Iterator<Item = (K, DropSums)> {
        self.0.into_iter().filter_map(|(end, stack)| {
            let newest_first = stack.into_iter().rev();
            let sums = newest_first.reduce(|later, earlier| earlier.or(&later))?;
            Some((end, sums))
        })
    }
}
