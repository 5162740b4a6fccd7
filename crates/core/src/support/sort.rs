//! Sorting for code that is not hot.
//!
//! The standard library compiles about 7 KB for each comparison that it sorts by, also inside
//! `collect` into a `BTreeMap`. Here all callers share one copy, and pay a call for each comparison.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::cmp::Ordering;

/// Stable sorts, with the same results as those of a slice.
pub trait ColdSort<T> {
    fn cold_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// It computes each key once.
    fn cold_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    fn cold_sort(&mut self)
    where
        T: Ord,
    {
        self.cold_sort_by(T::cmp);
    }
}

impl<T> ColdSort<T> for [T] {
    fn cold_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.len() > 1 {
            let order = sorted_order(self.len(), &|a, b| compare(&self[a], &self[b]));
            permute(order, &mut |a, b| self.swap(a, b));
        }
    }

    fn cold_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        if self.len() > 1 {
            let keys: Vec<K> = self.iter().map(key).collect();
            let order = sorted_order(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
            permute(order, &mut |a, b| self.swap(a, b));
        }
    }
}

/// The indices below `len`, sorted. Equal ones keep their order.
#[inline(never)]
pub fn sorted_order(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..len).collect();
    order.sort_by(|a, b| compare(*a, *b));
    order
}

/// Brings the element at `order[place]` to each place, by following each cycle.
#[inline(never)]
pub fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut at = start;
        while order[at] != start && order[at] != at {
            let from = std::mem::replace(&mut order[at], at);
            swap(at, from);
            at = from;
        }
        order[at] = at;
    }
}

/// Like `collect`, but it fills a `BTreeMap` or a `BTreeSet` without a sort.
pub fn inserted<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut all = C::default();
    all.extend(items);
    all
}

#[cfg(test)]
mod tests {
    use super::ColdSort;

    #[test]
    fn every_short_list_is_sorted_as_a_slice_sorts_it() {
        for len in 0..=6 {
            for digits in 0..4u32.pow(len) {
                let entry = |place| (digits / 4u32.pow(place) % 4, place);
                let mut expected: Vec<_> = (0..len).map(entry).collect();
                let (mut by_key, mut by_order) = (expected.clone(), expected.clone());
                expected.sort_by_key(|entry| entry.0);
                by_key.cold_sort_by_key(|entry| entry.0);
                by_order.cold_sort_by(|a, b| a.0.cmp(&b.0));
                assert_eq!((&by_key, &by_order), (&expected, &expected));
            }
        }
    }
}
