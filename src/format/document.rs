//! The model of a whole file.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Rule, Value};
use crate::FactValue;

/// The version of the table format that this build reads and writes.
pub const FORMAT_VERSION: u64 = 1;

/// What a table file says. Every key is optional.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a table file, with keys such as `drops`"
)]
#[non_exhaustive]
pub struct Document {
    /// The JSON Schema that an editor should check this file with.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The format version: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    /// What streams and saves call this table. It defaults to the file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The table's name, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Files whose `items`, `rarities`, `facts`, `pity` and `stock` this file uses too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    /// The rarities, commonest first. Once given, any other is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarities: Option<Vec<String>>,
    /// The items, by id. Once given, any other is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<IndexMap<String, ItemDefinition>>,
    /// The facts that conditions and formulas may read, each with its default.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub facts: IndexMap<String, FactValue>,
    /// Pity counters, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pity: IndexMap<String, PityDefinition>,
    /// World-wide pools, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub stock: IndexMap<String, StockDefinition>,
    /// The file's own table. Each rule runs, in order, whatever the others did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drops: Option<Vec<Rule>>,
    /// More tables, reached as `#name` or `file#name`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub tables: IndexMap<String, Vec<Rule>>,
    /// What the odds should be.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goals: Vec<Goal>,
    /// In an overlay: rules that run for every death, before the table's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub global: Vec<Rule>,
    /// In an overlay: changes to other files' tables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
}

/// An entry of `items`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "an item, with keys such as `name` and `rarity`"
)]
#[non_exhaustive]
pub struct ItemDefinition {
    /// The item's name, for players.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its rarity, where no rule gives another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// What one is worth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// For a bag: the table that it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opens: Option<String>,
    /// Anything that the game wants to keep with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<serde_json::Value>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// An entry of `pity`: a counter of draws since the last hit, and the chance that it gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a pity counter, with keys such as `rarity` and `hard`"
)]
#[non_exhaustive]
pub struct PityDefinition {
    /// On a `pick`: entries of this rarity are hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// On a `pick`: entries that drop these items are hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<String>>,
    /// The chance before the ramp. It defaults to the rule's own chance, or to the targets' share of the weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Value>,
    /// The first draw of the ramp, counted from 1. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soft_start: Option<u64>,
    /// What each draw of the ramp adds to the chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Value>,
    /// The draw that surely hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hard: Option<u64>,
    /// In place of the ramp: the chance grows from near 0, so that the long-run rate stays `base`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_rate: Option<bool>,
    /// The chance that a hit goes to a featured entry. After one that did not, the next does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub featured: Option<Value>,
    /// Counters whose hits also restart this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reset_by: Vec<String>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// An entry of `stock`: a world-wide limit on the amount that its rules may drop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a stock pool, with keys such as `total`"
)]
#[non_exhaustive]
pub struct StockDefinition {
    /// The amount in the whole window.
    pub total: u64,
    /// When the window opens, in seconds on the loot clock. It defaults to 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<f64>,
    /// How many time slices share the total. Without it there is one pool and no end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slices: Option<u64>,
    /// How long each slice lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice_seconds: Option<f64>,
    /// The time from one opening of the window to the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat_seconds: Option<f64>,
    /// Whether a slice's leftovers pass to the next slice of the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carry_over: Option<bool>,
    /// Whether a sold-out entry leaves a choice, rather than keep its share and drop nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redraw: Option<bool>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// An entry of `goals`. Quantiles count draws for a counter, and kills for an item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a goal, with `pity` or `item`")]
#[non_exhaustive]
pub struct Goal {
    /// The counter that the goal is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pity: Option<String>,
    /// The item that the goal is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    /// The table to measure, as `#name`. It defaults to the file's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The facts to measure with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub with: BTreeMap<String, FactValue>,
    /// The least chance: a kill for an item, a draw for a counter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance_min: Option<Value>,
    /// The greatest chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance_max: Option<Value>,
    /// Half of all players must have it by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p50_max: Option<u64>,
    /// 90% of players must have it by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p90_max: Option<u64>,
    /// 99% of players must have it by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99_max: Option<u64>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// An entry of `patches`: one change to tables in other files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a patch, with `table` and one of `add`, `remove` and `set`"
)]
#[non_exhaustive]
pub struct Patch {
    /// The table to change: a path or a glob.
    pub table: String,
    /// Selects the rules with this `id`, at any depth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Selects the rules that drop this item, at any depth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    /// Rules to add to the table, or to the selected rule's list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add: Option<Vec<Rule>>,
    /// Removes the selected rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remove: Option<bool>,
    /// Keys to set on the selected rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<Box<Rule>>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
