//! The algebra of odds. A tally describes a set of ways that some rules can go; tallies add and follow one another.

use std::hash::Hash;

use crate::collections::IndexMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct KeyId(pub(super) u32);

#[derive(Clone, Debug)]
pub(super) struct Tally {
    /// The chance that it goes one of these ways.
    pub(super) mass: f64,
    /// Sorted by key.
    pub(super) rows: Vec<Row>,
}

/// Sums over the ways, each weighted by its chance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub(super) key: KeyId,
    /// Whether every way drops it. Floats cannot tell that from very nearly.
    pub(super) sure: bool,
    /// The chance of the ways that drop it.
    pub(super) hit: f64,
    pub(super) amount: f64,
    pub(super) stacks: f64,
}

impl Row {
    fn scaled(self, factor: f64) -> Self {
        Self {
            hit: self.hit * factor,
            amount: self.amount * factor,
            stacks: self.stacks * factor,
            ..self
        }
    }
}

impl Tally {
    /// Ways that drop nothing.
    pub(super) const fn empty(mass: f64) -> Self {
        Self {
            mass,
            rows: Vec::new(),
        }
    }

    /// One sure way.
    pub(super) fn of(rows: impl IntoIterator<Item = Row>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by_key(|row| row.key);
        Self { mass: 1.0, rows }
    }

    pub(super) fn row(&self, key: KeyId) -> Option<&Row> {
        self.rows
            .binary_search_by_key(&key, |row| row.key)
            .ok()
            .map(|index| &self.rows[index])
    }

    /// Each of these ways, followed by each of `next`.
    pub(super) fn then(&self, next: &Self) -> Self {
        let both = |a: Row, b: Row| Row {
            key: a.key,
            sure: a.sure || b.sure,
            hit: a.hit * next.mass + (self.mass - a.hit).max(0.0) * b.hit,
            amount: a.amount * next.mass + self.mass * b.amount,
            stacks: a.stacks * next.mass + self.mass * b.stacks,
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
            rows,
        }
    }

    /// These ways, or those of `other`.
    fn or(&self, other: &Self) -> Self {
        let alone = |row: Row| Row { sure: false, ..row };
        let both = |a: Row, b: Row| Row {
            key: a.key,
            sure: a.sure && b.sure,
            hit: a.hit + b.hit,
            amount: a.amount + b.amount,
            stacks: a.stacks + b.stacks,
        };
        Self {
            mass: self.mass + other.mass,
            rows: merge(&self.rows, &other.rows, alone, alone, both),
        }
    }

    pub(super) fn scaled(&self, factor: f64) -> Self {
        Self {
            mass: self.mass * factor,
            rows: self.rows.iter().map(|row| row.scaled(factor)).collect(),
        }
    }
}

fn merge(
    left: &[Row],
    right: &[Row],
    only_left: impl Fn(Row) -> Row,
    only_right: impl Fn(Row) -> Row,
    both: impl Fn(Row, Row) -> Row,
) -> Vec<Row> {
    let mut rows = Vec::with_capacity(left.len().max(right.len()));
    let (mut l, mut r) = (0, 0);
    while let (Some(&a), Some(&b)) = (left.get(l), right.get(r)) {
        rows.push(if a.key == b.key {
            both(a, b)
        } else if a.key < b.key {
            only_left(a)
        } else {
            only_right(b)
        });
        l += usize::from(a.key <= b.key);
        r += usize::from(b.key <= a.key);
    }
    rows.extend(left[l..].iter().copied().map(only_left));
    rows.extend(right[r..].iter().copied().map(only_right));
    rows
}

/// Sums tallies by where they end. Like sizes are merged first, so a list of n entries takes n log n steps.
pub(super) struct Mixer<K> {
    sums: IndexMap<K, Vec<Tally>>,
    /// The rows handled, for the budget.
    pub(super) work: u64,
}

impl<K> Default for Mixer<K> {
    fn default() -> Self {
        Self {
            sums: IndexMap::default(),
            work: 0,
        }
    }
}

impl<K: Hash + Eq> Mixer<K> {
    const OVERHEAD: u64 = 8;

    pub(super) fn add(&mut self, ending: K, mut tally: Tally) {
        let stack = self.sums.entry(ending).or_default();
        self.work += Self::OVERHEAD + tally.rows.len() as u64;
        while let Some(earlier) =
            stack.pop_if(|earlier| earlier.rows.len() <= 2 * tally.rows.len() + 4)
        {
            tally = earlier.or(&tally);
        }
        stack.push(tally);
    }

    pub(super) fn finish(self) -> impl Iterator<Item = (K, Tally)> {
        let sum = |stack: Vec<Tally>| {
            stack
                .into_iter()
                .rev()
                .reduce(|later, earlier| earlier.or(&later))
        };
        self.sums
            .into_iter()
            .filter_map(move |(ending, stack)| Some((ending, sum(stack)?)))
    }
}
