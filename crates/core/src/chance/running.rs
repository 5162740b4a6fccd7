//! Constant weights as whole numbers, for an exact choice.

use num_integer::Integer;

use crate::model::fraction::Fraction;

/// Cumulative weights, in file order.
///
/// A ticket is a random number below the total. It selects the first entry whose cumulative weight
/// exceeds it. A guide table of equal buckets finds that entry without a search in most cases.
#[derive(Debug)]
pub(crate) struct RunningWeights {
    ends: Box<[u64]>,
    total: u64,
    /// Whether at least two entries can be chosen.
    has_choice: bool,
    /// The entry of each ticket, if both are few.
    entries: Box<[u8]>,
    /// Otherwise, one for each range of `1 << shift` tickets.
    buckets: Box<[Bucket]>,
    shift: u32,
    /// How many low bits of a ticket are ignored when it is compared with a split. It is 0 unless
    /// the total is very large.
    dropped_bits: u32,
    /// The entry that has all the weight, if there is one.
    only: Option<usize>,
}

/// A range of tickets. Those below `split` select one entry, and the others select the next.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    /// The low 32 bits of a ticket, after the dropped bits are removed.
    split: u32,
    /// Twice the first entry's index, plus 1 if the tickets from `split` on need a search.
    entry: u32,
}

impl RunningWeights {
    /// Puts fractions over one denominator. `None` if they, or their sum, do not fit 64 bits.
    pub(crate) fn whole_numbers(weights: &[Fraction]) -> Option<Vec<u64>> {
        let denominator = weights.iter().try_fold(1u64, |common, weight| {
            let own = *weight.exact()?.denom();
            (common / common.gcd(&own)).checked_mul(own)
        })?;
        let scale = |weight: &Fraction| {
            weight
                .exact()
                .and_then(|ratio| ratio.numer().checked_mul(denominator / ratio.denom()))
        };
        let whole: Vec<u64> = weights.iter().map(scale).collect::<Option<_>>()?;
        whole
            .iter()
            .try_fold(0u64, |sum, weight| sum.checked_add(*weight))?;
        Some(whole)
    }

    /// The weights must have a sum that fits 64 bits.
    pub(crate) fn new(weights: impl IntoIterator<Item = u64>) -> Self {
        let mut total = 0;
        let end = |weight| {
            total += weight;
            total
        };
        let ends: Box<[u64]> = weights.into_iter().map(end).collect();
        let only = ends
            .iter()
            .position(|end| *end > 0)
            .filter(|first| ends[*first] == total);
        // More buckets mean fewer searches, until they no longer fit in the processor's cache.
        let per_entry = if ends.len() > 1 << 14 { 2 } else { 4 };
        let count = (ends.len() as u64 * per_entry).next_power_of_two().max(64);
        let shift = (u64::BITS - total.leading_zeros()).saturating_sub(count.ilog2());
        let dropped_bits = shift.saturating_sub(30);
        let mut first = 0;
        let bucket = |index: u64| {
            let start = index << shift;
            let end = start.saturating_add(1 << shift).min(total);
            first += ends[first..]
                .iter()
                .take_while(|end| **end <= start)
                .count();
            if ends[first] >= end {
                return Bucket {
                    split: ((index + 1) << (shift - dropped_bits)) as u32,
                    entry: 2 * first as u32,
                };
            }
            let needs_search = dropped_bits > 0 || ends[first + 1] < end;
            Bucket {
                split: (ends[first] >> dropped_bits) as u32,
                entry: 2 * first as u32 + u32::from(needs_search),
            }
        };
        let has_choice = total > 0 && only.is_none();
        let (mut entries, mut buckets) = (Vec::new(), Box::default());
        if has_choice && total <= 1024 && ends.len() <= 256 {
            entries.reserve_exact(total as usize);
            for (entry, end) in ends.iter().enumerate() {
                entries.resize(*end as usize, entry as u8);
            }
        } else if has_choice {
            buckets = (0..=(total - 1) >> shift).map(bucket).collect();
        }
        Self {
            ends,
            total,
            has_choice,
            entries: entries.into(),
            buckets,
            shift,
            dropped_bits,
            only,
        }
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// The chance of an entry that can be chosen.
    pub(crate) fn share(&self, entry: usize) -> f64 {
        let start = entry.checked_sub(1).map_or(0, |before| self.ends[before]);
        (self.ends[entry] - start) as f64 / self.total as f64
    }

    /// Chooses an entry. `ticket_below` is called only if at least two entries can be chosen.
    #[inline(always)]
    pub(crate) fn choose(&self, ticket_below: impl FnOnce(u64) -> u64) -> Option<usize> {
        if !self.has_choice {
            return self.only;
        }
        let ticket = ticket_below(self.total);
        if ticket < self.entries.len() as u64 {
            return Some(self.entries[ticket as usize].into());
        }
        Some(self.entry_in_bucket(ticket))
    }

    #[inline(never)]
    fn entry_in_bucket(&self, ticket: u64) -> usize {
        let Bucket { split, entry } = self.buckets[(ticket >> self.shift) as usize];
        // Arithmetic instead of a branch, because the processor cannot predict this one.
        let is_past = u32::from(
            ((ticket >> self.dropped_bits) as u32)
                .wrapping_sub(split)
                .cast_signed()
                >= 0,
        );
        if entry & is_past == 0 {
            (entry / 2 + is_past) as usize
        } else {
            self.search(entry / 2, ticket)
        }
    }

    /// A linear search is enough: the more entries a bucket has, the fewer such buckets exist.
    #[cold]
    fn search(&self, first: u32, ticket: u64) -> usize {
        first as usize
            + self.ends[first as usize..]
                .iter()
                .take_while(|end| **end <= ticket)
                .count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_holds_as_many_tickets_as_it_weighs() {
        let weights = [0, 500, 1, 0, 1, 1, 37, 4096, 0];
        let running = RunningWeights::new(weights);
        let mut counts = [0; 9];
        for ticket in 0..running.total() {
            counts[running.choose(|_| ticket).unwrap()] += 1;
        }
        assert_eq!(counts, weights);
    }

    #[test]
    fn tickets_at_every_edge_go_to_their_entry_however_large_the_weights() {
        for scale in [
            1,
            1 << 20,
            (1 << 27) + 1,
            1 << 29,
            (1 << 45) - 1,
            u64::MAX / 5000,
        ] {
            let weights = [3 * scale, 1, 0, 700 * scale, 2, scale, 4000 * scale, 1];
            let running = RunningWeights::new(weights);
            let mut start = 0;
            for (entry, weight) in weights
                .into_iter()
                .enumerate()
                .filter(|(_, weight)| *weight > 0)
            {
                for ticket in
                    (0..=100).map(|step| start + (u128::from(weight - 1) * step / 100) as u64)
                {
                    assert_eq!(
                        running.choose(|_| ticket),
                        Some(entry),
                        "{ticket} at {scale}"
                    );
                }
                start += weight;
            }
        }
    }
}
