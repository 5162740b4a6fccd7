//! The model of a rule.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Count, CounterNames, Prop, Value};
use crate::FactValue;

/// A rule as written. It has exactly one body: `item`, `table`, `all`, `pick`, `round_table`, `first`, `custom` or
/// `nothing`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a rule, with keys such as `item` and `chance`"
)]
#[non_exhaustive]
pub struct Rule {
    /// A name for patches and receipts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// In a `pick`: this entry's relative weight. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<Value>,
    /// Drops one stack of this item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    /// Runs another table: `file`, `file#name` or `#name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// Drops nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nothing: Option<bool>,
    /// Runs a rule that the game registered under this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<String>,
    /// What a `custom` rule is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Box<serde_json::Value>>,
    /// The size of an `item`'s stack. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Count>,
    /// Runs the rule for every participant, or gives each a copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each_player: Option<EachPlayer>,
    /// Facts to set for this rule. Text that starts with `=` is a formula.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub with: BTreeMap<String, FactValue>,
    /// A condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Value>,
    /// The condition in words, for players.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The chance that the body runs. In a `round_table`, the entry's share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance: Option<Value>,
    /// How luck bends the chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub luck: Option<Luck>,
    /// How many times the body runs. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rolls: Option<Count>,
    /// Multiplies each amount that the body drops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<Value>,
    /// The rarity of all that the body drops. The innermost wins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// Properties of each stack that the body drops. The innermost wins.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub props: BTreeMap<String, Prop>,
    /// The body stops after this many stacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// Leaves the rule out of the in-game list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden: Option<bool>,
    /// The random stream of this rule and all below it. Facts go in braces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    /// The pity counter; on a `pick` also a list of tiers, highest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pity: Option<CounterNames>,
    /// Marks an entry as the featured hit of its pity counter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub featured: Option<bool>,
    /// The pool that an `item` is taken from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stock: Option<String>,
    /// The rolls of a `pick` choose different entries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique: Option<bool>,
    /// No item drops twice below this rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique_items: Option<bool>,
    /// No item that the recipient owns, or was just dropped, drops below this rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_owned: Option<bool>,
    /// A `first` tries its entries by rising chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarest_first: Option<bool>,
    /// Each roll of a `first` or `round_table` is repeated until it hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until_hit: Option<bool>,
    /// Runs each rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all: Option<Vec<Rule>>,
    /// Chooses one rule by weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pick: Option<Vec<Rule>>,
    /// Chooses at most one rule, each with its `chance` as an absolute share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round_table: Option<Vec<Rule>>,
    /// Runs the rules in order until one succeeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<Vec<Rule>>,
    /// The rules that a `custom` rule may run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<Rule>>,
    /// Runs afterwards, if the body dropped anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_success: Option<Vec<Rule>>,
    /// Runs afterwards, if the condition held and the body dropped nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failed_roll: Option<Vec<Rule>>,
    /// Runs in place of the body, if the condition failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failed_condition: Option<Vec<Rule>>,
}

/// How a rule serves a party.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase", into = "&str")]
#[non_exhaustive]
pub enum EachPlayer {
    /// The rule and its chains run for each participant, with that player's facts, pity and streams.
    Roll,
    /// The rule and its chains run once, for the killer, and each participant gets a copy.
    Copy,
}

/// Serialised as text, which RON would otherwise write without quotes.
impl From<EachPlayer> for &'static str {
    fn from(value: EachPlayer) -> Self {
        match value {
            EachPlayer::Roll => "roll",
            EachPlayer::Copy => "copy",
        }
    }
}

/// How the `luck` fact bends a chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase", into = "&str")]
#[non_exhaustive]
pub enum Luck {
    /// The chance is multiplied by 1 + luck.
    Linear,
    /// Luck is the chance of a smaller denominator, and bad luck of a larger one.
    Terraria,
}

/// Serialised as text, which RON would otherwise write without quotes.
impl From<Luck> for &'static str {
    fn from(value: Luck) -> Self {
        match value {
            Luck::Linear => "linear",
            Luck::Terraria => "terraria",
        }
    }
}
