//! The odds of a pick that chooses each entry at most once, and whose entries read no state.
//!
//! Entries of one weight are equally likely, so only the number chosen of each weight matters. With few
//! weights, those numbers are listed.
//!
//! With many, each entry gets a random time of arrival, which is exponential with its weight as the
//! rate. The order of arrival is then the order of the pick. At any one time the entries are
//! independent, so what has arrived is a product of polynomials, in which the power counts the entries.
//! The first k entries are those that are there when one more arrives. That is an integral over time,
//! and on a logarithmic scale a sum over evenly spaced times gives it to about 13 digits.

use std::collections::BTreeMap;

use super::{
    distribution::{Combine, Distribution, DistributionBuilder},
    state::State,
};
use crate::{
    odds::{
        asking::random::CountOdds,
        math::budget::{Budget, Exactly, Intractable, STATE_BUDGET, WORK_BUDGET},
    },
    support::collections::IndexMap,
};

/// An entry: its weight, which is above 0, and what it drops.
pub(crate) type Entry = (f64, Distribution);

pub(crate) struct UniquePick {
    groups: Vec<WeightGroup>,
    /// Each number of rolls, rising, with its chance.
    counts: Vec<(usize, f64)>,
}

/// The entries of one weight.
struct WeightGroup {
    /// Of each member, as a share of the whole pick.
    weight: f64,
    members: Vec<Distribution>,
    /// Whether its one member stays in the pick when it is chosen.
    repeats: bool,
    /// For each count, what that many random members drop.
    subsets: Vec<Distribution>,
}

/// How many entries were chosen from each group.
type Counts = BTreeMap<usize, usize>;

impl UniquePick {
    /// `repeating` is an entry that can be chosen any number of times.
    pub(crate) fn new(
        entries: Vec<Entry>,
        repeating: Option<Entry>,
        rolls: &CountOdds<'_>,
    ) -> Self {
        let most = repeating.as_ref().map_or(entries.len(), |_| usize::MAX);
        let mut by_weight: IndexMap<(u64, bool), Vec<Distribution>> = IndexMap::default();
        let mut total = 0.0;
        let once = entries.into_iter().map(|entry| (entry, false));
        for ((weight, drops), repeats) in once.chain(repeating.map(|entry| (entry, true))) {
            total += weight;
            let members = by_weight.entry((weight.to_bits(), repeats)).or_default();
            members.push(drops);
        }
        let groups = by_weight
            .into_iter()
            .map(|((weight, repeats), members)| WeightGroup {
                weight: (f64::from_bits(weight) / total).max(f64::MIN_POSITIVE),
                members,
                repeats,
                subsets: Vec::new(),
            });
        Self {
            groups: groups.collect(),
            counts: roll_counts(rolls, most),
        }
    }

    /// About the work that [`solve`](Self::solve) takes.
    pub(crate) fn work(&self) -> f64 {
        self.work_of_listing().min(self.work_of_integral())
    }

    pub(crate) fn solve(mut self, budget: &mut Budget) -> Exactly<Distribution> {
        let most = self.most_rolls();
        for group in &mut self.groups {
            group.subsets = group.random_subsets(most, budget)?;
        }
        // A short list has no error but that of rounding.
        let listing = self.work_of_listing();
        if listing <= 1e6 || listing <= self.work_of_integral() {
            self.by_listing(budget)
        } else {
            self.by_integral(budget)
        }
    }

    fn most_rolls(&self) -> usize {
        self.counts.last().map_or(0, |(count, _)| *count)
    }

    fn work_of_listing(&self) -> f64 {
        // For each number of rolls, the ways to spread them over the groups.
        let mut ways = vec![0.0; self.most_rolls() + 1];
        ways[0] = 1.0;
        let mut total = 1.0;
        for group in &self.groups {
            let (before, mut sum) = (ways.clone(), 0.0);
            for (rolls, own) in ways.iter_mut().enumerate() {
                sum += before[rolls];
                if rolls > group.size() {
                    sum -= before[rolls - group.size() - 1];
                }
                *own = sum;
            }
            total = ways.iter().sum();
            if total > WORK_BUDGET as f64 {
                return f64::INFINITY;
            }
        }
        let size = self.groups.len().min(self.most_rolls());
        total * (size as u64 * work_of_set(size)) as f64
    }

    fn work_of_integral(&self) -> f64 {
        const WORK_PER_PRODUCT: f64 = 40.0;
        // Of the products of polynomials, about 2n / k are of full length.
        let length = self.most_rolls() + 1;
        let products = 3 * length * (length + 2 * self.groups.len());
        self.times().len() as f64 * products as f64 * WORK_PER_PRODUCT
    }

    fn by_listing(&self, budget: &mut Budget) -> Exactly<Distribution> {
        let mut chances = IndexMap::from_iter([(Counts::new(), 1.0)]);
        let mut done = 0;
        let mut ways = Vec::new();
        for &(count, share) in &self.counts {
            while done < count {
                chances = self.choose_one_more(&chances, budget)?;
                done += 1;
            }
            for (counts, chance) in &chances {
                ways.push((counts.clone(), chance * share));
            }
        }
        budget.mix(ways, |budget, counts| self.drops_of(counts, budget))
    }

    fn drops_of(
        &self,
        counts: impl IntoIterator<Item = (usize, usize)>,
        budget: &mut Budget,
    ) -> Exactly<Distribution> {
        let mut drops = Distribution::nothing(State::EMPTY);
        for (group, count) in counts {
            drops = budget.both(&drops, &self.groups[group].subsets[count])?;
        }
        Ok(drops)
    }

    fn choose_one_more(
        &self,
        chances: &IndexMap<Counts, f64>,
        budget: &mut Budget,
    ) -> Exactly<IndexMap<Counts, f64>> {
        let mut next: IndexMap<Counts, f64> = IndexMap::default();
        for (counts, chance) in chances {
            let groups = self.groups.iter().enumerate();
            let weights_left =
                groups.map(|(index, group)| group.weight_left(*counts.get(&index).unwrap_or(&0)));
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

    /// Whether the rolls surely choose every entry. No entry is then left to arrive.
    fn takes_all(&self, rolls: usize) -> bool {
        let sizes = self.groups.iter().map(WeightGroup::size);
        rolls == sizes.fold(0, usize::saturating_add)
    }

    /// The distance between the logarithms of the times. Later arrivals vary less, relative to their time.
    fn spacing(&self) -> f64 {
        (0.6 / (self.most_rolls() as f64 + 1.0).sqrt()).min(0.22)
    }

    /// The times at which the entry after the last roll has a real chance to arrive.
    fn times(&self) -> Vec<f64> {
        let counts = self.counts.iter().map(|(count, _)| *count);
        let mut counts = counts.filter(|count| *count > 0 && !self.takes_all(*count));
        let Some(fewest) = counts.next() else {
            return Vec::new();
        };
        let most = counts.next_back().unwrap_or(fewest);
        // With a total rate of 1, n entries arrive by the time t with a chance below tⁿ / n!.
        let ln_factorial: f64 = (1..=fewest + 1).map(|n| (n as f64).ln()).sum();
        let first = (1e-16_f64.ln() + ln_factorial) / (fewest + 1) as f64;
        // Arrivals are slowest when the heaviest entries have gone.
        let mut heaviest_first: Vec<_> = self.groups.iter().collect();
        heaviest_first.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (mut to_choose, mut slowest) = (most, 0.0);
        for group in heaviest_first {
            let chosen = if group.repeats {
                0
            } else {
                to_choose.min(group.size())
            };
            to_choose -= chosen;
            slowest += group.weight_left(chosen);
        }
        let arrivals = most as f64 + 1.0;
        let last = (arrivals + 10.0 * arrivals.sqrt() + 40.0).ln() - slowest.ln();
        let steps = ((last - first) / self.spacing()) as usize + 1;
        let time = |step| (first + step as f64 * self.spacing()).exp();
        (0..=steps).map(time).collect()
    }

    fn by_integral(&self, budget: &mut Budget) -> Exactly<Distribution> {
        // Most entries of a slice drop nothing, and plain numbers are much faster.
        let (blank, others): (Vec<&WeightGroup>, Vec<_>) = self.groups.iter().partition(|group| {
            let mut members = group.members.iter();
            members.all(|drops| drops.as_nothing().is_some())
        });
        let length = self.most_rolls() + 1;
        let mut all = DistributionBuilder::default();
        for time in self.times() {
            budget.spend((blank.len() * length) as u64)?;
            let mut factors = vec![Arrivals::of_blank(&blank, time, length)];
            factors.extend(others.iter().map(|group| Arrivals::of(group, time)));
            while factors.len() > 1 {
                let pairs = factors.chunks(2).map(|pair| match pair {
                    [left, right] => left.times(right, length, budget),
                    _ => Ok(pair[0].clone()),
                });
                factors = pairs.collect::<Exactly<_>>()?;
            }
            for &(count, share) in &self.counts {
                if count > 0 && !self.takes_all(count) {
                    all.add_all(&factors[0].0[count][1], share * self.spacing(), budget)?;
                }
            }
        }
        for &(count, share) in &self.counts {
            if count == 0 || self.takes_all(count) {
                let sizes = self.groups.iter().map(|group| group.size().min(count));
                all.add_all(&self.drops_of(sizes.enumerate(), budget)?, share, budget)?;
            }
        }
        let all = all.finish();
        // The chances add up to 1 only if the times were enough, and no number was out of range.
        let mass: f64 = all.iter().map(|(_, sums)| sums.mass).sum();
        if (mass - 1.0).abs() < 1e-11 {
            Ok(all.scaled(1.0 / mass))
        } else {
            Err(Intractable)
        }
    }
}

impl WeightGroup {
    /// The most times that it can be chosen.
    fn size(&self) -> usize {
        if self.repeats {
            usize::MAX
        } else {
            self.members.len()
        }
    }

    fn weight_left(&self, chosen: usize) -> f64 {
        let left = if self.repeats {
            1
        } else {
            self.members.len() - chosen
        };
        self.weight * left as f64
    }

    /// For each size up to `largest`, what a random subset of that size drops.
    fn random_subsets(&self, largest: usize, budget: &mut Budget) -> Exactly<Vec<Distribution>> {
        let mut by_size = vec![Distribution::nothing(State::EMPTY)];
        if self.repeats {
            for size in 0..largest {
                by_size.push(budget.both(&by_size[size], &self.members[0])?);
            }
            return Ok(by_size);
        }
        for (index, member) in self.members.iter().enumerate() {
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

    /// For each count: the chance that so many have arrived, and that times the rate of one more,
    /// on the logarithmic scale.
    fn arrivals(&self, time: f64) -> impl Iterator<Item = [f64; 2]> {
        let rate = self.weight * time;
        let ln_arrived = if self.repeats {
            rate.ln()
        } else {
            (-(-rate).exp_m1()).ln()
        };
        let mut ln_ways = 0.0;
        (0..self.subsets.len()).map(move |count| {
            let left = self.weight_left(count) / self.weight;
            let chance = (ln_ways - left * rate).exp();
            ln_ways += ln_arrived + (left / (count + 1) as f64).ln();
            [chance, chance * left * rate]
        })
    }
}

/// [`WeightGroup::arrivals`] of one or more groups, with what the arrived entries drop.
#[derive(Clone)]
struct Arrivals(Vec<[Distribution; 2]>);

impl Arrivals {
    fn of(group: &WeightGroup, time: f64) -> Self {
        let terms = group.arrivals(time).zip(&group.subsets);
        Self(Vec::from_iter(terms.map(|(chances, drops)| {
            chances.map(|own| drops.scaled(own))
        })))
    }

    /// Of groups that drop nothing.
    fn of_blank(groups: &[&WeightGroup], time: f64, length: usize) -> Self {
        let mut terms = vec![[1.0, 0.0]];
        for group in groups {
            let mut next = vec![[0.0; 2]; length.min(terms.len() + group.subsets.len() - 1)];
            for (count, [chance, rate]) in group.arrivals(time).enumerate() {
                for (sum, [other_chance, other_rate]) in next[count..].iter_mut().zip(&terms) {
                    sum[0] += chance * other_chance;
                    sum[1] += chance * other_rate + rate * other_chance;
                }
            }
            terms = next;
        }
        let nothing = Distribution::nothing(State::EMPTY);
        Self(Vec::from_iter(
            terms.iter().map(|term| term.map(|own| nothing.scaled(own))),
        ))
    }

    /// The next entry arrives either among these or among the others.
    fn times(&self, other: &Self, length: usize, budget: &mut Budget) -> Exactly<Self> {
        let mut terms = Vec::new();
        for count in 0..length.min(self.0.len() + other.0.len() - 1) {
            let [mut chances, mut rates] = <[DistributionBuilder; 2]>::default();
            for (own, [chance, rate]) in self.0.iter().enumerate().take(count + 1) {
                if let Some([other_chance, other_rate]) = other.0.get(count - own) {
                    chances.add_both(chance, other_chance, budget)?;
                    rates.add_both(chance, other_rate, budget)?;
                    rates.add_both(rate, other_chance, budget)?;
                }
            }
            terms.push([chances.finish(), rates.finish()]);
        }
        Ok(Self(terms))
    }
}

/// The work of one set of chosen entries. About [`STATE_BUDGET`] different sets fit in a budget.
pub(crate) fn work_of_set(size: usize) -> u64 {
    WORK_BUDGET / (5 * STATE_BUDGET as u64) + 16 * size as u64
}

/// Each number of rolls that can be made, rising, with its chance. Rolls stop when entries run out.
pub(crate) fn roll_counts(rolls: &CountOdds<'_>, entries: usize) -> Vec<(usize, f64)> {
    let mut counts = BTreeMap::new();
    for (count, chance) in rolls.chances() {
        *counts.entry((count as usize).min(entries)).or_default() += chance;
    }
    counts.into_iter().collect()
}
