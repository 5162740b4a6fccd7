//! A compiled goal. The odds decide whether it is met.

use crate::{ItemId, LootFacts, Rarity, Symbol, diagnostic::Site};

/// What a goal is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GoalSubject {
    /// An item, counted in kills.
    Item(ItemId),
    /// A pity counter, counted in draws.
    Counter(Symbol),
    /// All items of a rarity together, counted in kills.
    Rarity(Rarity),
    /// The `value` of all that a kill drops.
    Value,
    /// A kill that drops nothing at all.
    Nothing,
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
    /// `p50_max`, `p90_max` or `p99_max`, with an `amount` above 1.
    AmountBy {
        /// The amount that a player must have.
        amount: u64,
        /// The share of players, from 0 to 1.
        share: f64,
        /// The kills by which they must have it.
        most: u64,
    },
    /// `mean_min`, or `value_min` if the subject is the value.
    MeanAtLeast(f64),
    /// `mean_max` or `value_max`.
    MeanAtMost(f64),
}

impl GoalBound {
    /// The bound under which `share` of all players have `amount` by kill `most`.
    pub fn wait(amount: u64, share: f64, most: u64) -> Self {
        if amount > 1 {
            Self::AmountBy {
                amount,
                share,
                most,
            }
        } else {
            Self::WaitAtMost { share, most }
        }
    }

    /// For a bound on a wait: its amount, its share of players and its last kill.
    pub fn as_wait(self) -> Option<(u64, f64, u64)> {
        match self {
            Self::WaitAtMost { share, most } => Some((1, share, most)),
            Self::AmountBy {
                amount,
                share,
                most,
            } => Some((amount, share, most)),
            _ => None,
        }
    }

    /// Whether fewer drops help to meet it.
    pub(crate) fn is_maximum(self) -> bool {
        matches!(self, Self::ChanceAtMost(_) | Self::MeanAtMost(_))
    }
}

pub(crate) struct GoalSpec {
    pub(crate) subject: GoalSubject,
    pub(crate) facts: LootFacts,
    pub(crate) bounds: Vec<(GoalBound, Site)>,
}
