//! An amount after it is scaled and rounded.

use std::ops::RangeInclusive;

use crate::{
    Limit,
    format::{Rounding, spelling::Span},
    model::fraction::Fraction,
    odds::{
        asking::random::CountOdds,
        math::budget::{Exactly, Intractable},
    },
    support::search::last_passing,
};

const MAX_ENUMERATED: u64 = 1_000_000;

/// The amounts that are not 0.
pub(crate) struct Stacks {
    /// Their share of all amounts.
    pub(crate) chance: f64,
    pub(crate) mean: f64,
    pub(crate) range: RangeInclusive<u64>,
}

/// Each final amount with its chance, which is above 0. An amount may come more than once.
pub(crate) fn outcomes(
    counts: &CountOdds<'_>,
    scale: Fraction,
    round: Rounding,
) -> impl Iterator<Item = (u64, f64)> {
    let outcomes = counts.chances().flat_map(move |(count, chance)| {
        let down = scale.scale(count);
        let up = if round == Rounding::Random {
            scale.remainder(count).to_f64()
        } else {
            0.0
        };
        [
            (down, chance * (1.0 - up)),
            (down.saturating_add(1), chance * up),
        ]
    });
    outcomes.filter(|(_, chance)| *chance > 0.0)
}

/// `None` if every amount becomes 0.
pub(crate) fn scaled(
    counts: &CountOdds<'_>,
    scale: Fraction,
    round: Rounding,
) -> Exactly<Option<Stacks>> {
    if let (CountOdds::Uniform(span), Rounding::Down) = (counts, round) {
        return rounded_down(*span, scale);
    }
    if counts.len() > MAX_ENUMERATED {
        return Err(Intractable);
    }
    let mut can_be_empty = false;
    let mut chance = 0.0;
    let mut total = 0.0;
    let mut least = u64::MAX;
    let mut most = 0;
    for (amount, share) in outcomes(counts, scale, round) {
        if amount == 0 {
            can_be_empty = true;
            continue;
        }
        chance += share;
        total += amount as f64 * share;
        least = least.min(amount);
        most = most.max(amount);
    }
    if most > Limit::Amount.max() {
        return Err(Intractable);
    }
    Ok((most > 0).then(|| Stacks {
        chance: if can_be_empty {
            chance.min(1.0_f64.next_down())
        } else {
            1.0
        },
        mean: total / chance,
        range: least..=most,
    }))
}

fn rounded_down(span: Span, scale: Fraction) -> Exactly<Option<Stacks>> {
    let largest = scale.scale(span.max);
    if largest == 0 {
        return Ok(None);
    }
    if largest.max(span.max) > Limit::Amount.max() {
        return Err(Intractable);
    }
    // Finds the first amount that is not 0 after scaling.
    let is_kept = |amount| scale.scale(amount as u64) > 0;
    let first = last_passing(span.max as i64, span.min as i64 - 1, is_kept) as u64;
    let count = span.max - first + 1;
    let total = match scale {
        Fraction::Exact(ratio) => {
            let step = u128::from(*ratio.numer());
            let divisor = u128::from(*ratio.denom());
            floor_sum(count.into(), divisor, step, step * u128::from(first))
        }
        Fraction::Float(_) if count <= MAX_ENUMERATED => (first..=span.max)
            .map(|amount| u128::from(scale.scale(amount)))
            .sum(),
        Fraction::Float(_) => return Err(Intractable),
    };
    let chance = count as f64 / span.width() as f64;
    Ok(Some(Stacks {
        chance,
        mean: total as f64 / count as f64,
        range: scale.scale(first)..=largest,
    }))
}

/// The sum of ⌊(step·i + offset) / divisor⌋ for i below `count`, by Euclid's algorithm.
fn floor_sum(count: u128, divisor: u128, step: u128, offset: u128) -> u128 {
    let whole = count * count.saturating_sub(1) / 2 * (step / divisor) + count * (offset / divisor);
    let step = step % divisor;
    let end = step * count + offset % divisor;
    // The rest is the number of grid points under a line. Count them along the other axis.
    if end < divisor {
        whole
    } else {
        whole + floor_sum(end / divisor, step, divisor, end % divisor)
    }
}

#[cfg(test)]
mod tests {
    use super::floor_sum;

    #[test]
    fn floor_sums_agree_with_adding_up() {
        for (count, divisor, step, offset) in [
            (101, 5, 8, 800),
            (1, 20, 23, 2300),
            (1000, 97, 13, 5),
            (50, 3, 0, 7),
            (7, 1, 4, 0),
        ] {
            let plain: u128 = (0..count)
                .map(|index| (step * index + offset) / divisor)
                .sum();
            assert_eq!(floor_sum(count, divisor, step, offset), plain);
        }
    }
}
