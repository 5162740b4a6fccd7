//! Running sums of float weights, for a choice in which a few of the weights have changed.

use super::{rounding::ROUNDING, scan::choose_by_scan};

/// Whole numbers up to this add up without rounding, in any order.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

pub(crate) struct WeightSums {
    weights: Box<[f64]>,
    /// The sum of the weights before each entry, and then the total.
    starts: Box<[f64]>,
    /// How many weights are above 0.
    count: usize,
    is_whole: bool,
    /// The largest weight before the last.
    largest: f64,
    /// For each of some equal ranges of tickets, the entry in which it starts.
    guide: Box<[u32]>,
    ranges_per_ticket: f64,
}

impl WeightSums {
    pub(crate) fn new(weights: Box<[f64]>) -> Self {
        let mut total = 0.0;
        let mut starts = vec![0.0];
        for weight in &weights {
            total += weight;
            starts.push(total);
        }
        let ranges = 2 * weights.len();
        let entry_at = |range: usize| {
            let ticket = total * range as f64 / ranges as f64;
            starts[1..weights.len().max(1)].partition_point(|start| *start <= ticket) as u32
        };
        Self {
            guide: (0..=ranges + 1).map(entry_at).collect(),
            ranges_per_ticket: ranges as f64 / total,
            count: weights.iter().filter(|weight| **weight > 0.0).count(),
            is_whole: weights.iter().all(|weight| is_whole(*weight)),
            largest: weights.iter().rev().skip(1).copied().fold(0.0, f64::max),
            starts: starts.into(),
            weights,
        }
    }

    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// These weights with `changes`, which are new weights by entry, in the order of the entries.
    #[inline(always)]
    pub(crate) fn with<C>(&self, changes: C) -> ChangedSums<'_, C>
    where
        C: Iterator<Item = (usize, f64)> + Clone,
    {
        let mut changed = ChangedSums {
            sums: self,
            changes: changes.clone(),
            count: self.count,
            total: self.starts[self.weights.len()],
            largest_sum: self.starts[self.weights.len()],
        };
        for (entry, weight) in changes {
            let old = self.weights[entry];
            changed.count = changed.count + usize::from(weight > 0.0) - usize::from(old > 0.0);
            changed.total += weight - old;
            changed.largest_sum += weight;
        }
        changed
    }

    /// The entry that has `ticket`, or one near it if rounding misleads the guide.
    #[inline(always)]
    fn entry_near(&self, ticket: f64) -> usize {
        let range = ((ticket * self.ranges_per_ticket) as u32 as usize).min(self.guide.len() - 2);
        let first = self.guide[range] as usize;
        let last = self.guide[range + 1] as usize;
        if last > first + 1 {
            return first + self.starts[first + 1..=last].partition_point(|start| *start <= ticket);
        }
        // No branch, because the processor cannot predict this one.
        std::hint::select_unpredictable(self.starts[last] <= ticket, last, first)
    }
}

fn is_whole(weight: f64) -> bool {
    weight as u64 as f64 == weight
}

/// It gives the results of a scan of all the weights, in a time that depends only on the changes.
pub(crate) struct ChangedSums<'a, C> {
    sums: &'a WeightSums,
    changes: C,
    count: usize,
    /// It may differ from a scan's total by rounding.
    total: f64,
    /// No partial sum exceeds this.
    largest_sum: f64,
}

impl<C: Iterator<Item = (usize, f64)> + Clone> ChangedSums<'_, C> {
    /// The total that a scan gives. It needs a scan unless all weights are whole numbers.
    pub(crate) fn exact_total(&self) -> f64 {
        let is_exact = self.sums.is_whole
            && self.largest_sum < MAX_EXACT
            && self.changes.clone().all(|(_, weight)| is_whole(weight));
        if is_exact {
            self.total
        } else {
            self.weights().sum()
        }
    }

    /// Gives the same result as [`choose_by_scan`].
    #[inline(always)]
    pub(crate) fn choose(&self, unit: impl FnOnce() -> f64) -> Option<usize> {
        if self.count == 0 {
            return None;
        }
        let unit = if self.count == 1 { 0.5 } else { unit() };
        let entry = self.entry_at(unit * self.total, self.margin());
        entry.or_else(|| self.scan(unit))
    }

    /// Whether, as the shares of a round table, they surely leave two entries to choose from.
    pub(crate) fn has_several_shares(&self) -> bool {
        let is_partial = |share: f64| share < 1.0 - 2.0 * ROUNDING;
        let last = self.sums.weights.len().wrapping_sub(1);
        let mut changes = self.changes.clone();
        self.count > 1
            && is_partial(self.sums.largest)
            && changes.all(|(entry, share)| entry == last || is_partial(share))
    }

    /// The entry of a round table that has `unit`. An index past the entries is a miss. `None` if
    /// rounding could change the result.
    pub(crate) fn share_at(&self, unit: f64, can_miss: bool) -> Option<usize> {
        let margin = self.margin() + 4.0 * ROUNDING;
        let ticket = if can_miss {
            unit
        } else {
            unit * self.total.min(1.0)
        };
        if ticket > self.total + margin && ticket < 1.0 - margin {
            return Some(self.sums.weights.len());
        }
        self.entry_at(ticket, margin)
            .filter(|_| ticket < 1.0 - margin)
    }

    /// A scan rounds differently, by less than this.
    #[inline(always)]
    fn margin(&self) -> f64 {
        let steps = f64::from(self.sums.weights.len() as u32 + 2);
        16.0 * f64::EPSILON * steps * self.largest_sum + f64::MIN_POSITIVE
    }

    /// The entry that has `ticket`, unless that is within `margin` of its edge.
    #[inline(always)]
    fn entry_at(&self, ticket: f64, margin: f64) -> Option<usize> {
        let (entry, start, end) = self.find(ticket);
        (ticket - start > margin && end - ticket > margin).then_some(entry)
    }

    /// The entry that seems to have `ticket`, and where its tickets start and end.
    #[inline(always)]
    fn find(&self, ticket: f64) -> (usize, f64, f64) {
        let WeightSums {
            weights, starts, ..
        } = self.sums;
        let mut shift = 0.0;
        for (entry, weight) in self.changes.clone() {
            let start = starts[entry] + shift;
            // One test for both ends, since the bits of a negative number are above those of any weight.
            if (ticket - start).to_bits() < weight.to_bits() {
                return (entry, start, start + weight);
            }
            shift += std::hint::select_unpredictable(ticket < start, 0.0, weight - weights[entry]);
        }
        let entry = self.sums.entry_near(ticket - shift);
        (entry, starts[entry] + shift, starts[entry + 1] + shift)
    }

    #[cold]
    fn scan(&self, unit: f64) -> Option<usize> {
        choose_by_scan(self.weights(), || unit)
    }

    fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        let mut changes = self.changes.clone().peekable();
        let weights = self.sums.weights.iter().enumerate();
        weights.map(move |(entry, old)| {
            let change = changes.next_if(|(changed, _)| *changed == entry);
            change.map_or(*old, |(_, weight)| weight)
        })
    }
}

#[cfg(test)]
mod tests {
    use rand_core::Rng;

    use super::*;
    use crate::rng::{self, Keyed};

    #[test]
    fn it_agrees_with_a_scan_at_every_edge_and_between_them() {
        const WEIGHTS: [f64; 10] = [0.0, 1.0, 7.0, 0.1, 0.35, 1e-9, 1e15, 1e300, 1e-300, 5e-324];
        for seed in 0..3000 {
            let mut rng = Keyed::new(seed, "sums", 0);
            let kinds = 2 + rng.next_u64() % 9;
            let mut weight = || WEIGHTS[(rng.next_u64() % kinds) as usize];
            let old: Vec<f64> = (0..=seed % 40).map(|_| weight()).collect();
            let changed = (0..old.len()).step_by(1 + seed as usize % 7);
            let changes: Vec<_> = changed.map(|entry| (entry, weight())).collect();
            let mut new = old.clone();
            for (entry, weight) in &changes {
                new[*entry] = *weight;
            }
            let sums = WeightSums::new(old.into());
            let sums = sums.with(changes.iter().copied());
            let total: f64 = new.iter().sum();
            assert_eq!(sums.exact_total(), total, "seed {seed}");

            let mut cumulative = 0.0;
            for weight in &new {
                let edge = cumulative / total;
                cumulative += weight;
                for unit in [edge.next_down(), edge, edge.next_up(), rng::unit(&mut rng)] {
                    if (0.0..1.0).contains(&unit) {
                        let scanned = choose_by_scan(new.iter().copied(), || unit);
                        assert_eq!(sums.choose(|| unit), scanned, "seed {seed}, {unit}");
                    }
                }
            }
        }
    }
}
