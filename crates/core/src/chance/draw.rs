//! One pity draw: its tiers, and each one's share of the roll.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{curve::Curve, rounding::capped};
use crate::Symbol;

/// The parts of a counter that are the same on every rule that uses it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CounterRules {
    pub(crate) name: Symbol,
    pub(crate) reset_by: Option<Arc<[Symbol]>>,
}

/// How a hit divides between featured entries and the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FeaturedSplit {
    /// The counter features nothing, or nothing featured can drop. A featured hit that is owed
    /// stays owed.
    Never,
    /// Only featured entries can drop.
    Always,
    Chance(f64),
}

impl FeaturedSplit {
    pub(crate) fn chance(self, owed: bool) -> f64 {
        match self {
            Self::Never => 0.0,
            Self::Chance(chance) if !owed => chance,
            _ => 1.0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tier {
    pub(crate) counter: CounterRules,
    pub(crate) curve: Curve,
    pub(crate) featured: FeaturedSplit,
    /// Its index in the rule's list, which also has the tiers that cannot drop now.
    pub(crate) rank: usize,
}

/// The tiers that can drop, highest first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Draw {
    pub(crate) tiers: SmallVec<[Tier; 2]>,
    /// False if there is nothing else to choose. The last tier then takes what is left.
    pub(crate) can_miss: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hit {
    /// An index into [`Draw::tiers`].
    pub(crate) tier: usize,
    pub(crate) featured: bool,
}

impl Draw {
    /// Where each tier's share of the roll ends. A roll above the last end is a miss.
    #[inline]
    pub(crate) fn share_ends(&self, misses: impl Fn(Symbol) -> u64) -> SmallVec<[f64; 2]> {
        let mut end = 0.0;
        let mut ends = SmallVec::new();
        for tier in &self.tiers {
            end = capped(
                end + tier
                    .curve
                    .chance(misses(tier.counter.name).saturating_add(1)),
            );
            ends.push(end);
        }
        if !self.can_miss
            && let Some(last) = ends.last_mut()
        {
            *last = 1.0;
        }
        ends
    }
}
