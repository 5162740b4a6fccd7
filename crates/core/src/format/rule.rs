//! The model of a rule.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    builder_macros::{constructors, rule_lists, setters, switches},
    memory::AtLeast,
    pick_items::PickItems,
    value::{Count, CounterNames, Prop, SkipOwned, Value},
};
use crate::FactValue;

/// A rule as written. It has exactly one body: `item`, `table`, `all`, `pick`, `pick_items`,
/// `round_table`, `first`, `custom` or `nothing`.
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
    /// The arguments of a `custom` rule.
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
    /// How luck changes the chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub luck: Option<Luck>,
    /// How many times the body runs. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rolls: Option<Count>,
    /// Multiplies each amount that the body drops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<Value>,
    /// How a scaled amount becomes a whole number. It defaults to rounding down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<Rounding>,
    /// The rarity of everything that the body drops. An inner rule overrides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// Properties of each stack that the body drops. An inner rule overrides them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub props: BTreeMap<String, Prop>,
    /// The body stops after this many stacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// Leaves the rule out of the in-game list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden: Option<bool>,
    /// The random stream of this rule and the rules inside it. Facts go in braces.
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
    /// The deck that a `pick` draws from. Each weight is then a number of copies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deck: Option<String>,
    /// A guarantee among the rolls of a `pick`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<Box<AtLeast>>,
    /// A group of rules. Once one of them has dropped, none of them runs again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclusive: Option<String>,
    /// The new value of each variable, as a formula, if the rule succeeds.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub update: BTreeMap<String, Value>,
    /// The rolls of a `pick` choose different entries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique: Option<bool>,
    /// No item drops twice inside this rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique_items: Option<bool>,
    /// Inside this rule, skips an item of which the recipient has this many. `true` is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_owned: Option<SkipOwned>,
    /// A `first` tries its entries from the lowest chance to the highest.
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
    /// Chooses one of the listed items that have these tags and this rarity, by its `weight` in
    /// `items`. It takes the keys of a `pick`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pick_items: Option<Box<PickItems>>,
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
    /// Runs afterwards, if the condition was true and the body dropped nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failed_roll: Option<Vec<Rule>>,
    /// Runs instead of the body, if the condition was false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failed_condition: Option<Vec<Rule>>,
}

impl Rule {
    constructors!(item, table, custom; all, pick, round_table, first);

    /// Creates one with only [`pick_items`](field@Self::pick_items).
    pub fn pick_items(items: PickItems) -> Self {
        Self {
            pick_items: Some(Box::new(items)),
            ..Self::default()
        }
    }

    /// Creates a rule that drops nothing.
    pub fn nothing() -> Self {
        Self {
            nothing: Some(true),
            ..Self::default()
        }
    }

    setters! {
        with_id sets id: impl Into<String>,
        with_weight sets weight: impl Into<Value>,
        with_amount sets amount: impl Into<Count>,
        with_chance sets chance: impl Into<Value>,
        with_luck sets luck: Luck,
        with_rolls sets rolls: impl Into<Count>,
        with_scale sets scale: impl Into<Value>,
        with_rarity sets rarity: impl Into<String>,
        with_limit sets limit: u64,
        with_label sets label: impl Into<String>,
        with_stream sets stream: impl Into<String>,
        with_pity sets pity: impl Into<CounterNames>,
        with_stock sets stock: impl Into<String>,
        with_deck sets deck: impl Into<String>,
        with_round sets round: Rounding,
        at_least sets at_least: AtLeast,
        exclusive sets exclusive: impl Into<String>,
        with_args sets args: serde_json::Value,
        when sets when: impl Into<Value>,
        each_player sets each_player: EachPlayer,
        with_skip_owned sets skip_owned: impl Into<SkipOwned>,
    }
    switches!(
        hidden,
        featured,
        unique,
        unique_items,
        rarest_first,
        until_hit
    );
    rule_lists!(rules, on_success, on_failed_roll, on_failed_condition);

    /// Sets [`skip_owned`](field@Self::skip_owned) to `true`.
    #[must_use]
    pub fn skip_owned(self) -> Self {
        self.with_skip_owned(true)
    }

    /// Adds a fact to [`with`](field@Self::with).
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<String>, value: impl Into<FactValue>) -> Self {
        self.with.insert(name.into(), value.into());
        self
    }

    /// Adds to [`update`](field@Self::update).
    #[must_use]
    pub fn with_update(mut self, variable: impl Into<String>, value: impl Into<Value>) -> Self {
        self.update.insert(variable.into(), value.into());
        self
    }

    /// Adds to [`props`](field@Self::props).
    #[must_use]
    pub fn with_prop(mut self, name: impl Into<String>, prop: impl Into<Prop>) -> Self {
        self.props.insert(name.into(), prop.into());
        self
    }
}

/// How a rule drops for a party.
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

/// Used to serialize it as text. RON would write a variant without quotes.
impl From<EachPlayer> for &'static str {
    fn from(value: EachPlayer) -> Self {
        match value {
            EachPlayer::Roll => "roll",
            EachPlayer::Copy => "copy",
        }
    }
}

/// How the `luck` fact changes a chance.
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

/// Used to serialize it as text. RON would write a variant without quotes.
impl From<Luck> for &'static str {
    fn from(value: Luck) -> Self {
        match value {
            Luck::Linear => "linear",
            Luck::Terraria => "terraria",
        }
    }
}

/// How a scaled amount becomes a whole number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase", into = "&str")]
#[non_exhaustive]
pub enum Rounding {
    /// 1.25 becomes 1.
    #[default]
    Down,
    /// 1.25 becomes 2 with a chance of 25%, and otherwise 1. The mean stays 1.25.
    Random,
}

/// Used to serialize it as text. RON would write a variant without quotes.
impl From<Rounding> for &'static str {
    fn from(value: Rounding) -> Self {
        match value {
            Rounding::Down => "down",
            Rounding::Random => "random",
        }
    }
}
