//! The model of a whole file.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    builder_macros::{constructors, setters, switches},
    memory::{DeckDefinition, VariableDefinition},
    rule::Rule,
    sheet_mapping::SheetMapping,
    value::Value,
};
use crate::{FactValue, diagnostic::FilePath, support::hash::hash_text};

/// The version of the table format that this build reads and writes.
pub const FORMAT_VERSION: u64 = 1;

/// The content of a table file. Every key is optional.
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
    /// Identifies the table in random streams and saves. It defaults to the file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The table's name, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What one roll of the table is called, such as `pull`. It defaults to `kill`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Files whose items, rarities, facts, variables, counters, decks and pools this file uses too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    /// A spreadsheet whose tables are this file's, and what its columns mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<Box<SheetMapping>>,
    /// The rarities, most common first. If they are listed, any other rarity is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarities: Option<Vec<String>>,
    /// The items, by id. If they are listed, any other item is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<IndexMap<String, ItemDefinition>>,
    /// The facts that conditions and formulas may read, each with its default.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub facts: IndexMap<String, FactValue>,
    /// Whole numbers that last between kills, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub variables: IndexMap<String, VariableDefinition>,
    /// Decks that are drawn without replacement, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub decks: IndexMap<String, DeckDefinition>,
    /// Pity counters, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pity: IndexMap<String, PityDefinition>,
    /// Limited pools that all players share, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub stock: IndexMap<String, StockDefinition>,
    /// The file's own table. Each rule runs, in order, independently of the others.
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
    /// Changes to this file's own tables, or in an overlay, to those of other files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
}

impl Document {
    /// Whether the file's path alone names a table. A file without any table counts as an empty one.
    pub(crate) fn has_own_table(&self) -> bool {
        self.drops.is_some() || self.tables.is_empty()
    }

    /// It is part of the names of streams, so it must stay the same in every release.
    pub(crate) fn content_hash(&self) -> u64 {
        hash_text(&serde_json::to_string(self).unwrap_or_default())
    }

    /// Creates a document whose own table is `drops`.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::format::{Document, Rule};
    /// let bandit = Document::new([
    ///     Rule::item("gold").with_amount(10..=20),
    ///     Rule::item("shackle").with_chance("1/50"),
    /// ]);
    /// ```
    pub fn new(drops: impl IntoIterator<Item = Rule>) -> Self {
        Self {
            drops: Some(drops.into_iter().collect()),
            ..Self::default()
        }
    }

    setters! {
        with_id sets id: impl Into<String>,
        with_name sets name: impl Into<String>,
        with_unit sets unit: impl Into<String>,
        with_sheet sets sheet: SheetMapping,
    }

    /// Adds to [`tables`](Self::tables).
    #[must_use]
    pub fn with_table(
        mut self,
        name: impl Into<String>,
        rules: impl IntoIterator<Item = Rule>,
    ) -> Self {
        self.tables.insert(name.into(), rules.into_iter().collect());
        self
    }

    /// Adds to [`items`](Self::items).
    #[must_use]
    pub fn with_item(mut self, id: impl Into<String>, item: ItemDefinition) -> Self {
        self.items.get_or_insert_default().insert(id.into(), item);
        self
    }

    /// Adds to [`facts`](Self::facts).
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<String>, default: impl Into<FactValue>) -> Self {
        self.facts.insert(name.into(), default.into());
        self
    }

    /// Adds to [`variables`](Self::variables).
    #[must_use]
    pub fn with_variable(mut self, name: impl Into<String>, variable: VariableDefinition) -> Self {
        self.variables.insert(name.into(), variable);
        self
    }

    /// Adds to [`decks`](Self::decks).
    #[must_use]
    pub fn with_deck(mut self, name: impl Into<String>, deck: DeckDefinition) -> Self {
        self.decks.insert(name.into(), deck);
        self
    }

    /// Adds to [`pity`](Self::pity).
    #[must_use]
    pub fn with_pity(mut self, name: impl Into<String>, counter: PityDefinition) -> Self {
        self.pity.insert(name.into(), counter);
        self
    }

    /// Adds to [`stock`](Self::stock).
    #[must_use]
    pub fn with_stock(mut self, name: impl Into<String>, pool: StockDefinition) -> Self {
        self.stock.insert(name.into(), pool);
        self
    }

    /// Adds to [`goals`](Self::goals).
    #[must_use]
    pub fn with_goal(mut self, goal: Goal) -> Self {
        self.goals.push(goal);
        self
    }

    /// Adds to [`global`](Self::global).
    #[must_use]
    pub fn with_global(mut self, rule: Rule) -> Self {
        self.global.push(rule);
        self
    }

    /// Adds to [`patches`](Self::patches).
    #[must_use]
    pub fn with_patch(mut self, patch: Patch) -> Self {
        self.patches.push(patch);
        self
    }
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
    /// Its rarity, unless a rule sets another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// The value of one item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// Names that `pick_items` selects it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Its relative weight in a `pick_items`: a number or a formula. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<Value>,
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

impl ItemDefinition {
    setters! {
        with_name sets name: impl Into<String>,
        with_rarity sets rarity: impl Into<String>,
        with_value sets value: f64,
        with_weight sets weight: impl Into<Value>,
        opens sets opens: impl Into<String>,
    }

    /// Adds to [`tags`](Self::tags).
    #[must_use]
    pub fn with_tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }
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
    /// The draw that always hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hard: Option<u64>,
    /// Instead of the ramp: the chance grows from near 0, so that the long-run rate stays `base`.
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

impl PityDefinition {
    setters! {
        with_rarity sets rarity: impl Into<String>,
        with_base sets base: impl Into<Value>,
        with_soft_start sets soft_start: u64,
        with_step sets step: impl Into<Value>,
        with_hard sets hard: u64,
        with_featured sets featured: impl Into<Value>,
    }
    switches!(keep_rate);
}

/// An entry of `stock`: a limit, shared by all players, on the amount that its rules may drop.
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
    /// Whether the stock left in a slice moves to the next slice of the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carry_over: Option<bool>,
    /// Whether a sold-out entry is removed from a choice. If not, it keeps its share and drops nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redraw: Option<bool>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl StockDefinition {
    /// Creates a pool of `total` that has no time window.
    pub fn new(total: u64) -> Self {
        Self {
            total,
            ..Self::default()
        }
    }

    setters! {
        with_start sets start: f64,
        with_slices sets slices: u64,
        with_slice_seconds sets slice_seconds: f64,
        with_repeat_seconds sets repeat_seconds: f64,
    }
    switches!(carry_over, redraw);
}

/// An entry of `goals`. Quantiles count draws for a counter, and kills for an item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a goal, with `item`, `rarity` or `pity`"
)]
#[non_exhaustive]
pub struct Goal {
    /// The counter that the goal is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pity: Option<String>,
    /// The item that the goal is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    /// The rarity that the goal is about. All its items count together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// Makes the goal about the chance that a kill drops nothing at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nothing: Option<bool>,
    /// The amount that `p50_max`, `p90_max` and `p99_max` are about. It defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<u64>,
    /// The table to measure, as `#name`. It defaults to the file's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The facts to measure with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub with: BTreeMap<String, FactValue>,
    /// The minimum chance: per kill for an item, per draw for a counter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance_min: Option<Value>,
    /// The maximum chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance_max: Option<Value>,
    /// The minimum mean amount of the item or the rarity in a kill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_min: Option<Value>,
    /// The maximum mean amount.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_max: Option<Value>,
    /// The minimum mean `value` of a whole kill. Such a goal has no `item`, `rarity` or `pity`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_min: Option<Value>,
    /// The maximum mean `value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_max: Option<Value>,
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

impl Goal {
    constructors!(pity, item, rarity;);

    /// Creates one with only [`nothing`](field@Self::nothing).
    pub fn nothing() -> Self {
        Self {
            nothing: Some(true),
            ..Self::default()
        }
    }

    setters! {
        with_chance_min sets chance_min: impl Into<Value>,
        with_chance_max sets chance_max: impl Into<Value>,
        with_mean_min sets mean_min: impl Into<Value>,
        with_mean_max sets mean_max: impl Into<Value>,
        with_value_min sets value_min: impl Into<Value>,
        with_value_max sets value_max: impl Into<Value>,
        with_amount sets amount: u64,
        with_p50_max sets p50_max: u64,
        with_p90_max sets p90_max: u64,
        with_p99_max sets p99_max: u64,
    }
}

/// An entry of `patches`: one change to tables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a patch, with `table` and one of `add`, `remove` and `set`"
)]
#[non_exhaustive]
pub struct Patch {
    /// The table to change: a path or a glob. A patch of this file's own `#name` always applies,
    /// and any other only while this file is an overlay.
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

impl Patch {
    /// Whether it changes a table of `file`, which it is written in.
    pub(crate) fn is_own(&self, file: FilePath) -> bool {
        (file.resolve(&self.table)).is_ok_and(|table| table.file == file)
    }

    /// Creates a patch for the tables that match a path or a glob.
    pub fn new(table: impl Into<String>) -> Self {
        Self {
            table: table.into(),
            ..Self::default()
        }
    }

    setters! {
        on_rule sets rule: impl Into<String>,
        on_item sets item: impl Into<String>,
        set sets set: Rule,
    }
    switches!(remove);

    /// Sets [`add`](field@Self::add).
    #[must_use]
    pub fn adding(mut self, rules: impl IntoIterator<Item = Rule>) -> Self {
        self.add = Some(rules.into_iter().collect());
        self
    }
}
