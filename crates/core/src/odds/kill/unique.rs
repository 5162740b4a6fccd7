//! The odds of a `unique` pick whose entries read no state.
//!
//! Entries of one weight are equally likely, so only the number chosen of each weight is tracked.

use std::collections::BTreeMap;

use super::{
    distribution::{Combine, Distribution},
    state::State,
};
use crate::{
    format::spelling::Span,
    odds::math::budget::{Budget, Exactly, STATE_BUDGET, WORK_BUDGET},
    support::collections::IndexMap,
};

/// The entries of one weight.
struct WeightGroup {
    weight: f64,
    size: usize,
    /// For each count, what that many random members drop.
    subsets: Vec<Distribution>,
}

/// How many entries were chosen from each group.
type Counts = BTreeMap<usize, usize>;

/// Each entry is its weight, which is above 0, and what it drops.
pub(crate) fn stateless(
    entries: Vec<(f64, Distribution)>,
    rolls: Span,
    budget: &mut Budget,
) -> Exactly<Distribution> {
    let entry_count = entries.len();
    let mut by_weight: IndexMap<u64, Vec<Distribution>> = IndexMap::default();
    for (weight, drops) in entries {
        by_weight.entry(weight.to_bits()).or_default().push(drops);
    }
    let mut groups = Vec::new();
    for (weight, members) in &by_weight {
        groups.push(WeightGroup {
            weight: f64::from_bits(*weight),
            size: members.len(),
            subsets: random_subsets(members, rolls.max as usize, budget)?,
        });
    }

    let mut chances = IndexMap::from_iter([(Counts::new(), 1.0)]);
    let mut done = 0;
    let mut ways = Vec::new();
    for (count, share) in roll_counts(rolls, entry_count) {
        while done < count {
            chances = choose_one_more(&chances, &groups, budget)?;
            done += 1;
        }
        for (counts, chance) in &chances {
            ways.push((counts.clone(), chance * share));
        }
    }
    budget.mix(ways, |budget, counts| {
        let mut drops = Distribution::nothing(State::EMPTY);
        for (group, count) in counts {
            drops = budget.both(&drops, &groups[group].subsets[count])?;
        }
        Ok(drops)
    })
}

fn choose_one_more(
    chances: &IndexMap<Counts, f64>,
    groups: &[WeightGroup],
    budget: &mut Budget,
) -> Exactly<IndexMap<Counts, f64>> {
    let mut next: IndexMap<Counts, f64> = IndexMap::default();
    for (counts, chance) in chances {
        let weights_left = groups.iter().enumerate().map(|(index, group)| {
            group.weight * (group.size - counts.get(&index).unwrap_or(&0)) as f64
        });
        let total: f64 = weights_left.clone().sum();
        for (index, weight) in weights_left.enumerate() {
            if weight > 0.0 {
                budget.spend(work_of_set(counts.len()))?;
                let mut counts = counts.clone();
                *counts.entry(index).or_default() += 1;
                *next.entry(counts).or_default() += chance * weight / total;
            }
        }
    }
    Ok(next)
}

/// For each size up to `largest`, what a random subset of `members` of that size drops.
fn random_subsets(
    members: &[Distribution],
    largest: usize,
    budget: &mut Budget,
) -> Exactly<Vec<Distribution>> {
    let mut by_size = vec![Distribution::nothing(State::EMPTY)];
    for (index, member) in members.iter().enumerate() {
        for size in (1..=largest.min(index + 1)).rev() {
            let with = budget.both(&by_size[size - 1], member)?;
            if size == by_size.len() {
                by_size.push(with);
            } else {
                let share = size as f64 / (index + 1) as f64;
                let without = by_size[size].clone();
                by_size[size] = budget.blend([(without, 1.0 - share), (with, share)])?;
            }
        }
    }
    Ok(by_size)
}

/// The work of one set of chosen entries. About [`STATE_BUDGET`] different sets fit in a budget.
pub(crate) fn work_of_set(size: usize) -> u64 {
    WORK_BUDGET / (5 * STATE_BUDGET as u64) + 16 * size as u64
}

/// Each number of rolls that can be made, rising, with its chance. Rolls stop when entries run out.
pub(crate) fn roll_counts(rolls: Span, entries: usize) -> impl Iterator<Item = (usize, f64)> {
    let least = rolls.min.min(entries as u64);
    let most = rolls.max.min(entries as u64);
    (least..=most).map(move |count| {
        let ways = if count == most {
            rolls.max - count.max(rolls.min) + 1
        } else {
            1
        };
        (count as usize, ways as f64 / rolls.width() as f64)
    })
}
