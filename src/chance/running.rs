//! Constant weights as whole numbers, for an exact choice.

use num_integer::Integer;

use crate::fraction::Fraction;

/// Running totals in file order: a ticket below the total belongs to the first entry whose total exceeds it.
#[derive(Debug)]
pub(crate) struct RunningWeights {
    ends: Box<[u64]>,
    total: u64,
    /// One for each run of `1 << shift` tickets. Empty unless at least two entries can be chosen.
    guide: Box<[Cell]>,
    shift: u32,
    /// The low bits that a ticket loses to be compared with a split. It is 0 unless the total is vast.
    coarseness: u32,
    only: Option<usize>,
}

/// Who holds a run of tickets: one entry up to `split`, and the next from there.
#[derive(Clone, Copy, Debug)]
struct Cell {
    /// The low half of a coarse ticket.
    split: u32,
    /// Twice the first entry, plus 1 if the tickets from `split` on need a search.
    holder: u32,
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
        // More runs mean fewer searches, until the guide outgrows the processor's cache.
        let runs = (ends.len() as u64 * if ends.len() > 1 << 14 { 2 } else { 4 })
            .next_power_of_two()
            .max(64);
        let shift = (u64::BITS - total.leading_zeros()).saturating_sub(runs.ilog2());
        let coarseness = shift.saturating_sub(30);
        let mut first = 0;
        let cell = |run: u64| {
            let (start, end) = (
                run << shift,
                (run << shift).saturating_add(1 << shift).min(total),
            );
            first += ends[first..]
                .iter()
                .take_while(|end| **end <= start)
                .count();
            if ends[first] >= end {
                return Cell {
                    split: ((run + 1) << (shift - coarseness)) as u32,
                    holder: 2 * first as u32,
                };
            }
            let needs_search = coarseness > 0 || ends[first + 1] < end;
            Cell {
                split: (ends[first] >> coarseness) as u32,
                holder: 2 * first as u32 + u32::from(needs_search),
            }
        };
        let has_choice = total > 0 && only.is_none();
        let guide = if has_choice {
            (0..=(total - 1) >> shift).map(cell).collect()
        } else {
            Box::default()
        };
        Self {
            ends,
            total,
            guide,
            shift,
            coarseness,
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

    /// Chooses an entry. `ticket_below` is not called for a sure thing, nor if there is nothing to choose.
    #[inline(always)]
    pub(crate) fn choose(&self, ticket_below: impl FnOnce(u64) -> u64) -> Option<usize> {
        if self.guide.is_empty() {
            return self.only;
        }
        let ticket = ticket_below(self.total);
        let Cell { split, holder } = self.guide[(ticket >> self.shift) as usize];
        // A sum in place of a branch, which no processor could predict.
        let is_past = u32::from(
            ((ticket >> self.coarseness) as u32)
                .wrapping_sub(split)
                .cast_signed()
                >= 0,
        );
        Some(if holder & is_past == 0 {
            (holder / 2 + is_past) as usize
        } else {
            self.search(holder / 2, ticket)
        })
    }

    /// A crowded run is as seldom drawn as it is long to search.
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
        let mut held = [0; 9];
        for ticket in 0..running.total() {
            held[running.choose(|_| ticket).unwrap()] += 1;
        }
        assert_eq!(held, weights);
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
            let (running, mut start) = (RunningWeights::new(weights), 0);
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
