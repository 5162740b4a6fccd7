//! Rules that choose at most one entry: `pick`, `round_table`, and `first` with `until_hit`.
//!
//! Rolls and odds both ask [`Choice::weigh`] what the entries weigh, and [`Choice::draw`] what pity makes of that.

use std::sync::Arc;

use super::{
    definitions::Counter,
    eval_context::EvalContext,
    node::{Chance, Node, Number},
};
use crate::{
    chance::{Curve, Draw, FeaturedSplit, Hit, ROUNDING, RunningWeights, Tier, capped},
    formula::FactSource,
    fraction::Fraction,
};

pub(crate) struct Choice {
    pub(crate) kind: ChoiceKind,
    pub(crate) entries: Vec<Node>,
    pub(crate) shares: Vec<Share>,
    pub(crate) unique: bool,
    pub(crate) tiers: Vec<TierRule>,
    /// Each entry's group. Empty without pity.
    pub(crate) groups: Vec<Group>,
    /// Set if no fact or state can move the weights.
    pub(crate) fixed: Option<Fixed>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChoiceKind {
    Pick,
    RoundTable,
    RoundTableUntilHit,
    FirstUntilHit,
}

pub(crate) enum Share {
    Weight(Number),
    Chance(Chance),
    /// All that the entries before it leave.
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

/// The most that a weight counts for, so that a million of them have a finite sum.
pub(crate) const HEAVIEST: f64 = 1e300;

pub(crate) fn weight_value(weight: &Number, facts: &impl FactSource) -> f64 {
    weight.value(facts).to_f64().min(HEAVIEST)
}

/// The entries among which a pity draw chooses: those for a miss, or one tier's featured or other targets.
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

/// A counter, on one rule.
pub(crate) struct TierRule {
    pub(crate) counter: Arc<Counter>,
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

    /// The draw of a counter that stands on a `chance`.
    pub(crate) fn draw_on_chance(&self, plain: f64) -> Draw {
        Draw {
            tiers: [self.tier(plain, FeaturedSplit::Never, 0)]
                .into_iter()
                .collect(),
            can_miss: true,
        }
    }
}

pub(crate) struct Fixed {
    /// An index past the entries is a round table's miss.
    pub(crate) plain: RunningWeights,
    pub(crate) pity: Option<FixedPity>,
}

pub(crate) struct FixedPity {
    pub(crate) draw: Draw,
    pub(crate) by_group: Vec<RunningWeights>,
}

/// A choice's weights at one moment.
#[derive(Clone, Default)]
pub(crate) struct Weighed {
    /// One for each entry, and then the weight of choosing none.
    pub(crate) weights: Vec<f64>,
    /// Each entry's group. A target that cannot drop counts with the misses.
    pub(crate) groups: Vec<Group>,
}

impl Weighed {
    /// The weights, with all outside `group` at 0.
    pub(crate) fn within(&self, group: Option<Group>) -> impl Iterator<Item = f64> + Clone {
        let kept = move |index: usize| group.is_none() || self.groups.get(index).copied() == group;
        self.weights
            .iter()
            .enumerate()
            .map(move |(index, weight)| if kept(index) { *weight } else { 0.0 })
    }
}

impl Choice {
    pub(crate) fn is_full_round_table(&self) -> bool {
        let offered = self
            .entries
            .iter()
            .zip(&self.shares)
            .filter(|(entry, _)| entry.extras().when.is_none());
        capped(
            offered
                .filter_map(|(_, share)| share.constant())
                .map(Fraction::to_f64)
                .sum(),
        ) == 1.0
    }

    /// An entry's weight or chance, or 0 if it has left the choice.
    fn offer(&self, index: usize, eval_context: &EvalContext<'_>) -> f64 {
        let entry = &self.entries[index];
        eval_context.spend(1);
        eval_context.entering(entry, |inside| {
            let share = if inside.allows(entry) {
                self.shares[index].value(&inside.facts)
            } else {
                0.0
            };
            if share > 0.0 && eval_context.removes(entry) {
                0.0
            } else {
                share
            }
        })
    }

    /// Whether a `pick` has an entry of weight above 0.
    pub(crate) fn has_entry(&self, eval_context: &EvalContext<'_>) -> bool {
        (0..self.entries.len()).any(|index| self.offer(index, eval_context) > 0.0)
    }

    pub(crate) fn weigh(&self, eval_context: &EvalContext<'_>, weighed: &mut Weighed) {
        weighed.weights.clear();
        let mut left = 1.0;
        for index in 0..self.entries.len() {
            let offer = self.offer(index, eval_context);
            let weight = match self.kind {
                ChoiceKind::Pick => offer,
                ChoiceKind::RoundTable | ChoiceKind::RoundTableUntilHit => offer.min(left),
                ChoiceKind::FirstUntilHit => offer * left,
            };
            left -= weight;
            if self.kind != ChoiceKind::FirstUntilHit && left < ROUNDING {
                left = 0.0;
            }
            weighed.weights.push(weight);
        }
        weighed
            .weights
            .push(if self.kind == ChoiceKind::RoundTable {
                left
            } else {
                0.0
            });

        weighed.groups.clear();
        weighed.groups.extend(
            self.groups
                .iter()
                .zip(&self.entries)
                .map(|(&group, entry)| {
                    if group != Group::MISS && eval_context.can_drop(entry) {
                        group
                    } else {
                        Group::MISS
                    }
                }),
        );
    }

    /// The pity draw over these weights. `None` if no tier's targets can drop, so that no counter moves.
    pub(crate) fn draw(&self, weighed: &Weighed) -> Option<Draw> {
        let weight_of = |group: Group| weighed.within(Some(group)).sum::<f64>();
        let total: f64 = weighed.weights.iter().sum();
        let tier = |(rank, rule): (usize, &TierRule)| {
            let (others, featured) = (
                weight_of(Group::target(rank, false)),
                weight_of(Group::target(rank, true)),
            );
            let split = match rule.counter.featured {
                Some(chance) if featured > 0.0 && others > 0.0 => FeaturedSplit::Chance(chance),
                Some(_) if featured > 0.0 => FeaturedSplit::Always,
                _ => FeaturedSplit::Never,
            };
            (others + featured > 0.0).then(|| rule.tier((others + featured) / total, split, rank))
        };
        let tiers: smallvec::SmallVec<_> = self.tiers.iter().enumerate().filter_map(tier).collect();
        (!tiers.is_empty()).then(|| Draw {
            tiers,
            can_miss: weight_of(Group::MISS) > 0.0,
        })
    }
}
