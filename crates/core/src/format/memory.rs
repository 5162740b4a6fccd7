//! The model of variables, decks and guarantees.

use serde::{Deserialize, Serialize};

use super::builder_macros::setters;
use crate::memory::Per;

/// An entry of `variables`: a whole number that lasts between kills. Formulas read it like a fact,
/// and a rule's `update` changes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a variable, with keys such as `max`")]
#[non_exhaustive]
pub struct VariableDefinition {
    /// Its largest value.
    pub max: i64,
    /// Its smallest value. It defaults to 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<i64>,
    /// Its first value. It defaults to 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<i64>,
    /// Who it belongs to. It defaults to each player.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per: Option<Per>,
    /// How often it returns to `start`, in seconds on the loot clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_seconds: Option<f64>,
    /// The time of one of those resets. It defaults to 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_at: Option<f64>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl VariableDefinition {
    /// Creates a variable from 0 to `max`, for each player.
    pub fn new(max: i64) -> Self {
        Self {
            max,
            ..Self::default()
        }
    }

    setters! {
        with_min sets min: i64,
        with_start sets start: i64,
        per sets per: Per,
        with_reset_seconds sets reset_seconds: f64,
        with_reset_at sets reset_at: f64,
    }
}

/// An entry of `decks`. A `pick` that names it draws without replacement, across kills.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a deck, with keys such as `refill`")]
#[non_exhaustive]
pub struct DeckDefinition {
    /// Whether a draw that finds nothing first puts every copy back. It defaults to true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refill: Option<bool>,
    /// The entries whose draw puts every copy back, each by its `id`, `item` or `table`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refill_on: Vec<String>,
    /// Who it belongs to. It defaults to each player.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per: Option<Per>,
    /// How often it is refilled, in seconds on the loot clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_seconds: Option<f64>,
    /// The time of one of those refills. It defaults to 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_at: Option<f64>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl DeckDefinition {
    setters! {
        with_refill sets refill: bool,
        per sets per: Per,
        with_reset_seconds sets reset_seconds: f64,
        with_reset_at sets reset_at: f64,
    }

    /// Adds to [`refill_on`](field@Self::refill_on).
    #[must_use]
    pub fn refill_on(mut self, entry: impl Into<String>) -> Self {
        self.refill_on.push(entry.into());
        self
    }
}

/// A guarantee among the rolls of one `pick`. It has either `rarity` or `items`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a guarantee, with `rarity` or `items`"
)]
#[non_exhaustive]
pub struct AtLeast {
    /// How many rolls must choose a target. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// The targets are the entries of this rarity, or of a rarer one in `rarities`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// The targets are the entries that drop these items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<String>>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl AtLeast {
    /// Creates a guarantee of one entry of this rarity or a rarer one.
    pub fn rarity(rarity: impl Into<String>) -> Self {
        Self {
            rarity: Some(rarity.into()),
            ..Self::default()
        }
    }

    /// Creates a guarantee of one of these items.
    pub fn items(items: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            items: Some(items.into_iter().map(Into::into).collect()),
            ..Self::default()
        }
    }

    setters!(with_count sets count: u64);
}
