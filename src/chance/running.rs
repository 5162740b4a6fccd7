//! Constant weights as whole numbers, for an exact choice.

use num_integer::Integer;

use crate::fraction::Fraction;

/// Running totals in file order: a ticket below the total belongs to the first entry whose total exceeds it.
#[derive(Debug)]
pub(crate) struct RunningWeights {
    slots: Box<[Slot]>,
    total: u64,
    /// One for each run of `1 << shift` tickets.
    guide: Box<[Cell]>,
    shift: u32,
}

/// Who holds a run of tickets: one entry up to `split`, and another from there.
#[derive(Debug)]
struct Cell {
    /// The low half of a ticket.
    split: u32,
    entries: [u32; 2],
}

/// In place of an entry, where several share that part of a run.
const SEARCH: u32 = u32::MAX;

#[derive(Debug)]
struct Slot {
    end: u64,
    entry: u32,
}

impl RunningWeights {
    /// Puts fractions over one denominator. `None` if they, or their sum, do not fit 64 bits.
    pub(crate) fn whole_numbers(weights: &[Fraction]) -> Option<Vec<u64>> {
        let denominator = weights.iter().try_fold(1u64, |common, weight| {
            let own = *weight.exact()?.denom();
            (common / common.gcd(&own)).checked_mul(own)
        })?;
        let scale =
            |weight: &Fraction| weight.exact().and_then(|ratio| ratio.numer().checked_mul(denominator / ratio.denom()));
        let whole: Vec<u64> = weights.iter().map(scale).collect::<Option<_>>()?;
        whole.iter().try_fold(0u64, |sum, weight| sum.checked_add(*weight))?;
        Some(whole)
    }

    /// The weights must have a sum that fits 64 bits.
    pub(crate) fn new(weights: impl IntoIterator<Item = u64>) -> Self {
        let mut total = 0;
        let slot = |(entry, weight): (usize, u64)| {
            total += weight;
            Slot { end: total, entry: entry as u32 }
        };
        let slots: Box<[Slot]> = weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0).map(slot).collect();
        let runs = (4 * slots.len() as u64).next_power_of_two().max(64);
        let shift = (u64::BITS - total.leading_zeros()).saturating_sub(runs.ilog2());
        let mut at = 0;
        let cell = |run: u64| {
            let (start, end) = (run << shift, (run << shift).saturating_add(1 << shift).min(total));
            at += slots[at..].iter().take_while(|slot| slot.end <= start).count();
            match &slots[at..] {
                // Low halves can be compared only within a short run.
                [first, rest @ ..] if shift < 31 => {
                    let second = rest.first().filter(|second| second.end >= end).map_or(SEARCH, |second| second.entry);
                    Cell { split: first.end.min(end) as u32, entries: [first.entry, second] }
                }
                [only, ..] if only.end >= end => Cell { split: 0, entries: [only.entry; 2] },
                _ => Cell { split: 0, entries: [SEARCH; 2] },
            }
        };
        let guide = if slots.len() < 2 { Box::default() } else { (0..=(total - 1) >> shift).map(cell).collect() };
        Self { slots, total, guide, shift }
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// The chance of an entry that can be chosen.
    pub(crate) fn share(&self, entry: usize) -> f64 {
        let at = self.slots.partition_point(|slot| (slot.entry as usize) < entry);
        let start = at.checked_sub(1).map_or(0, |before| self.slots[before].end);
        (self.slots[at].end - start) as f64 / self.total as f64
    }

    /// Chooses an entry. `ticket_below` is not called for a sure thing, nor if there is nothing to choose.
    #[inline]
    pub(crate) fn choose(&self, ticket_below: impl FnOnce(u64) -> u64) -> Option<usize> {
        if self.guide.is_empty() {
            return self.slots.first().map(|slot| slot.entry as usize);
        }
        let ticket = ticket_below(self.total);
        let cell = &self.guide[(ticket >> self.shift) as usize];
        // An index in place of a branch, which no processor could predict.
        let entry = cell.entries[usize::from((ticket as u32).wrapping_sub(cell.split).cast_signed() >= 0)];
        Some(if entry == SEARCH { self.search(ticket) } else { entry } as usize)
    }

    #[cold]
    fn search(&self, ticket: u64) -> u32 {
        self.slots[self.slots.partition_point(|slot| slot.end <= ticket)].entry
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
        for scale in [1, 1 << 20, (1 << 27) + 1, 1 << 29, (1 << 45) - 1, u64::MAX / 5000] {
            let weights = [3 * scale, 1, 0, 700 * scale, 2, scale, 4000 * scale, 1];
            let (running, mut start) = (RunningWeights::new(weights), 0);
            for (entry, weight) in weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0) {
                for ticket in (0..=100).map(|step| start + (u128::from(weight - 1) * step / 100) as u64) {
                    assert_eq!(running.choose(|_| ticket), Some(entry), "{ticket} at {scale}");
                }
                start += weight;
            }
        }
    }
}
