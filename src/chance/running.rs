//! Constant weights as whole numbers, for an exact choice.

use num_integer::Integer;

use crate::fraction::Fraction;

/// Running totals in file order: a ticket below the total belongs to the first entry whose total exceeds it.
#[derive(Debug)]
pub(crate) struct RunningWeights {
    slots: Box<[Slot]>,
    total: u64,
    /// For each run of `1 << shift` tickets, the first slot that holds one of them.
    guide: Box<[u32]>,
    shift: u32,
}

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
        let runs = (4 * slots.len() as u64).next_power_of_two();
        let shift = (u64::BITS - total.leading_zeros()).saturating_sub(runs.ilog2());
        let first_slot = |run: u64| slots.partition_point(|slot| slot.end <= run << shift) as u32;
        let guide = (0..=total >> shift).map(first_slot).collect();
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
        if self.slots.len() < 2 {
            return self.slots.first().map(|slot| slot.entry as usize);
        }
        let ticket = ticket_below(self.total);
        let mut at = self.guide[(ticket >> self.shift) as usize] as usize;
        // One step is common and cannot be predicted, so it is taken without a branch. More are rare.
        at += usize::from(self.slots[at].end <= ticket);
        while self.slots[at].end <= ticket {
            at += 1;
        }
        Some(self.slots[at].entry as usize)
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
}
