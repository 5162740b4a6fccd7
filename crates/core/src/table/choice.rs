//! The weights of a choice, and how pity counters divide its entries into groups.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{
    definitions::CounterSpec,
    values::{Chance, Number},
};
use crate::{
    ItemId,
    chance::{Curve, Draw, FeaturedSplit, Hit, RunningWeights, Tier, WeightSums, capped},
    formula::FactSource,
    model::fraction::Fraction,
    support::collections::IndexMap,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChoiceKind {
    Pick,
    RoundTable,
    RoundTableUntilHit,
    FirstUntilHit,
}

/// What decides how likely an entry is to be chosen.
pub(crate) enum Share {
    Weight(Number),
    Chance(Chance),
    /// The probability that remains after the earlier entries.
    Rest,
}

impl Share {
    pub(crate) fn constant(&self) -> Option<Fraction> {
        match self {
            Self::Weight(weight) => weight.constant(),
            Self::Chance(chance) => chance.constant(),
            Self::Rest => Some(Fraction::ONE),
        }
    }

    pub(crate) fn cost(&self) -> u64 {
        match self {
            Self::Weight(weight) => weight.cost(),
            Self::Chance(chance) => chance.plain.cost(),
            Self::Rest => 0,
        }
    }

    pub(crate) fn is_never(&self) -> bool {
        self.constant().is_some_and(Fraction::is_zero)
    }

    pub(crate) fn value(&self, facts: &impl FactSource) -> f64 {
        match self {
            Self::Weight(weight) => weight_value(weight, facts),
            Self::Chance(chance) => chance.value(facts).to_f64(),
            Self::Rest => 1.0,
        }
    }
}

/// The largest weight. A million of these still have a finite sum.
pub(crate) const MAX_WEIGHT: f64 = 1e300;

pub(crate) fn weight_value(weight: &Number, facts: &impl FactSource) -> f64 {
    weight.value(facts).to_f64().min(MAX_WEIGHT)
}

/// The entries that one result of a pity draw chooses from: the misses, the featured targets of
/// a tier, or its other targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Group(pub(crate) usize);

impl Group {
    pub(crate) const MISS: Self = Self(0);

    pub(crate) fn target(rank: usize, featured: bool) -> Self {
        Self(1 + 2 * rank + usize::from(featured))
    }

    #[inline]
    pub(crate) fn after(draw: &Draw, hit: Option<Hit>) -> Self {
        hit.map_or(Self::MISS, |hit| {
            Self::target(draw.tiers[hit.tier].rank, hit.featured)
        })
    }
}

/// A pity counter as one rule uses it.
pub(crate) struct TierRule {
    pub(crate) counter: Arc<CounterSpec>,
    /// The curve of a `keep_rate`, solved on load.
    pub(crate) solved: Option<Curve>,
}

impl TierRule {
    /// `plain` is the chance without pity.
    pub(crate) fn curve(&self, plain: f64) -> Curve {
        self.solved.unwrap_or(Curve {
            base: self.counter.base.unwrap_or(capped(plain)),
            ramp: self.counter.ramp,
        })
    }

    fn tier(&self, plain: f64, featured: FeaturedSplit, rank: usize) -> Tier {
        Tier {
            counter: self.counter.rules.clone(),
            curve: self.curve(plain),
            featured,
            rank,
        }
    }

    /// The draw of a counter on a `chance`.
    pub(crate) fn draw_on_chance(&self, plain: f64) -> Draw {
        Draw {
            tiers: smallvec![self.tier(plain, FeaturedSplit::Never, 0)],
            can_miss: true,
        }
    }
}

/// Weights that no fact or state can change, prepared for a fast and exact choice.
pub(crate) struct FixedWeights {
    /// The weights without pity. An index past the entries is a round table's miss.
    pub(crate) plain: RunningWeights,
    pub(crate) pity: Option<FixedPity>,
}

pub(crate) struct FixedPity {
    pub(crate) draw: Draw,
    pub(crate) by_group: Vec<RunningWeights>,
}

/// A choice's weights at one moment.
#[derive(Clone, Default)]
pub(crate) struct Weights {
    /// One for each entry, and then the weight of choosing none.
    pub(crate) weights: Vec<f64>,
    /// Each entry's group. A target that cannot drop counts as a miss.
    pub(crate) groups: Vec<Group>,
    /// With `at_least`: whether each entry is a target that can drop.
    pub(crate) is_target: Vec<bool>,
    /// Whether a deck has nothing to draw, so that these are the weights after it is refilled.
    pub(crate) refills_deck: bool,
}

impl Weights {
    /// Leaves only the targets of `at_least`. If none can be chosen, it changes nothing and returns
    /// false.
    pub(crate) fn keep_targets(&mut self) -> bool {
        let mut entries = self.weights.iter().zip(&self.is_target);
        if !entries.any(|(weight, is_target)| *is_target && *weight > 0.0) {
            return false;
        }
        for (weight, is_target) in self.weights.iter_mut().zip(&self.is_target) {
            if !is_target {
                *weight = 0.0;
            }
        }
        true
    }

    /// Leaves only the entries of a group.
    pub(crate) fn keep_group(&mut self, group: Group) {
        for (index, weight) in self.weights.iter_mut().enumerate() {
            if self.groups.get(index) != Some(&group) {
                *weight = 0.0;
            }
        }
    }

    /// The weights, with 0 for each entry outside `group`.
    pub(crate) fn within(&self, group: Option<Group>) -> impl Iterator<Item = f64> + Clone {
        let kept = move |index: usize| group.is_none() || self.groups.get(index).copied() == group;
        self.weights
            .iter()
            .enumerate()
            .map(move |(index, weight)| if kept(index) { *weight } else { 0.0 })
    }

    /// The pity draw over these weights. `None` if no tier has a target that can drop; then no
    /// counter changes.
    pub(crate) fn draw(&self, rules: &[TierRule]) -> Option<Draw> {
        let weight_of = |group: Group| self.within(Some(group)).sum();
        draw_over(rules, self.weights.iter().sum(), weight_of)
    }
}

/// [`Weights::draw`], from the total weight and that of each group.
pub(crate) fn draw_over(
    rules: &[TierRule],
    total: f64,
    weight_of: impl Fn(Group) -> f64,
) -> Option<Draw> {
    let mut tiers = SmallVec::new();
    for (rank, rule) in rules.iter().enumerate() {
        let others = weight_of(Group::target(rank, false));
        let featured = weight_of(Group::target(rank, true));
        let split = match rule.counter.featured {
            Some(chance) if featured > 0.0 && others > 0.0 => FeaturedSplit::Chance(chance),
            Some(_) if featured > 0.0 => FeaturedSplit::Always,
            _ => FeaturedSplit::Never,
        };
        if others + featured > 0.0 {
            tiers.push(rule.tier((others + featured) / total, split, rank));
        }
    }
    (!tiers.is_empty()).then(|| Draw {
        tiers,
        can_miss: weight_of(Group::MISS) > 0.0,
    })
}

/// The entries of a choice whose weights are constant, apart from those that vary.
pub(crate) struct PickIndex {
    /// The entries that each roll must weigh, in order.
    pub(crate) varying: Box<[usize]>,
    /// The work that weighing the other entries would take. A roll counts it, so that its limit on
    /// work does not depend on the index.
    pub(crate) constant_work: u64,
    /// Set if the first entry is constant and has a weight: the item whose exclusion removes it, and
    /// the work of weighing it.
    pub(crate) first_entry: Option<(Option<ItemId>, u64)>,
    /// Whether it is a `pick` with no pity, deck or `at_least`.
    pub(crate) has_only_weights: bool,
    /// The constant weights, with 0 for each varying entry.
    pub(crate) all: WeightSums,
    /// The same for each pity group. Empty without pity.
    pub(crate) by_group: Box<[WeightSums]>,
    /// Inside `unique_items` or `skip_owned`: the constant entries of each item.
    pub(crate) entries_of: IndexMap<ItemId, SmallVec<[usize; 2]>>,
}

/// An entry whose weight is not the one in the [`PickIndex`].
#[derive(Clone, Copy)]
pub(crate) struct ChangedWeight {
    pub(crate) entry: usize,
    pub(crate) weight: f64,
    pub(crate) group: Group,
    /// Whether it is a target of `at_least` that can drop.
    pub(crate) is_target: bool,
    /// Whether it is one of [`PickIndex::varying`].
    pub(crate) varies: bool,
    /// Whether it is excluded, or `unique` has chosen it.
    pub(crate) is_removed: bool,
}
