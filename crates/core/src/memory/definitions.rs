//! Compiled variables and decks.

use serde::{Deserialize, Serialize};

use crate::{Symbol, model::fraction::round_down};

/// Who a variable or a deck belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase", into = "&str")]
#[non_exhaustive]
pub enum Per {
    /// Each recipient has their own.
    #[default]
    Player,
    /// All players share one.
    World,
}

/// Used to serialize it as text. RON would write a variant without quotes.
impl From<Per> for &'static str {
    fn from(value: Per) -> Self {
        match value {
            Per::Player => "player",
            Per::World => "world",
        }
    }
}

/// The times on the loot clock at which a variable or a deck starts again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reset {
    pub(crate) seconds: f64,
    pub(crate) at: f64,
}

impl Reset {
    fn period(self, clock: f64) -> f64 {
        libm::floor((clock - self.at) / self.seconds)
    }

    /// Whether a reset lies between the two times. A clock that goes back resets nothing.
    pub(crate) fn is_due(self, since: f64, clock: f64) -> bool {
        self.period(clock) > self.period(since)
    }

    pub fn next_after(self, clock: f64) -> f64 {
        self.at + (self.period(clock) + 1.0) * self.seconds
    }
}

/// A compiled entry of `variables`. `start` is always between `min` and `max`.
#[derive(Debug, PartialEq)]
#[allow(missing_docs, reason = "only `internal` exports it")]
pub struct Variable {
    pub name: Symbol,
    pub min: i64,
    pub max: i64,
    pub start: i64,
    pub per: Per,
    pub reset: Option<Reset>,
}

impl Variable {
    /// The value to store for a formula's result. A result that is not finite counts as 0.
    pub(crate) fn fit(&self, result: f64) -> i64 {
        let whole = if result.is_finite() {
            round_down(result) as i64
        } else {
            0
        };
        whole.clamp(self.min, self.max)
    }
}

/// A compiled entry of `decks`. Its entries and copies are on the `pick` that draws from it.
#[derive(Debug, PartialEq)]
pub(crate) struct Deck {
    pub(crate) name: Symbol,
    pub(crate) refill: bool,
    /// Sorted.
    pub(crate) refill_on: Vec<Symbol>,
    pub(crate) per: Per,
    pub(crate) reset: Option<Reset>,
}

/// Something that one rule can change, and a later one can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "only `internal` exports it")]
pub enum MemoryKey {
    Variable(Symbol),
    Deck(Symbol),
    /// An `exclusive` group. It lasts for one kill.
    Group(Symbol),
}
