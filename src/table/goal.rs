//! A compiled goal. The odds decide whether it is met.

use crate::{ItemId, LootFacts, Symbol, diagnostic::Site};

/// What a goal is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GoalSubject {
    /// An item, counted in kills.
    Item(ItemId),
    /// A pity counter, counted in draws.
    Counter(Symbol),
}

/// What a goal requires.
#[doc(alias = "threshold")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum GoalBound {
    /// `chance_min`.
    ChanceAtLeast(f64),
    /// `chance_max`.
    ChanceAtMost(f64),
    /// `p50_max`, `p90_max` or `p99_max`.
    WaitAtMost {
        /// The share of players, from 0 to 1.
        share: f64,
        /// The kills or draws by which they must have it.
        most: u64,
    },
}

pub(crate) struct GoalSpec {
    pub(crate) subject: GoalSubject,
    pub(crate) facts: LootFacts,
    pub(crate) bounds: Vec<(GoalBound, Site)>,
}
