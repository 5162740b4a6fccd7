//! The model of a plan file.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    deserializer::deserialize,
    file::{TableFile, root_site},
    parse,
    syntax::Syntax,
    value::Value,
};
use crate::{
    FactValue,
    diagnostic::{Diagnostic, Diagnostics, FilePath, Severity, Site},
};

/// The amount of each item, by id.
pub(crate) type Amounts = IndexMap<String, u64>;

/// A way to play: stages of kills, with their costs, trades and choices.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a plan file, with keys such as `stages`"
)]
pub(crate) struct PlanDocument {
    /// The JSON Schema that an editor should check this file with.
    #[serde(rename = "$schema")]
    schema: Option<String>,
    /// The format version: 1.
    version: Option<u64>,
    /// The plan's name, for people.
    pub(crate) name: Option<String>,
    /// Free text.
    note: Option<String>,
    /// Constants, or formulas that start with `=` and are read before each kill.
    #[serde(default)]
    pub(crate) facts: IndexMap<String, FactValue>,
    /// The amounts that each player owns at first.
    #[serde(default)]
    pub(crate) start: Amounts,
    /// How many players take part in each kill. The answer is about the first.
    pub(crate) party: Option<u64>,
    /// The loot clock at the start: seconds, or a time such as "3days".
    pub(crate) clock: Option<Value>,
    /// After each kill and its bags, each trade is made as often as it can be, in order.
    #[serde(default)]
    pub(crate) trades: Vec<TradeDefinition>,
    /// The items of which the player buys exactly what a `cost` lacks.
    #[serde(default)]
    pub(crate) buy: Vec<String>,
    /// The stages, which are played in order.
    pub(crate) stages: Vec<StageDefinition>,
    /// The plan ends as soon as this holds. Until then, its stages repeat.
    pub(crate) until: Option<String>,
    /// How long the plan should take.
    #[serde(default)]
    pub(crate) goals: Vec<PlanGoalDefinition>,
}

/// An entry of `stages`.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a stage, with `sources` and `until`")]
pub(crate) struct StageDefinition {
    /// The stage's name, for people.
    pub(crate) name: Option<String>,
    /// What the player kills. Kills at one time go in this order.
    pub(crate) sources: Vec<SourceDefinition>,
    /// The stage ends when this holds. It is tested at the start, and after each kill.
    pub(crate) until: Option<String>,
    /// Free text.
    note: Option<String>,
}

/// An entry of `sources`.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a source, with keys such as `table` and `rate`"
)]
pub(crate) struct SourceDefinition {
    /// The table, as `file` or `file#name`, from this file's folder.
    pub(crate) table: String,
    /// How often it is killed, such as "60/h". Either all sources have a rate, or none.
    pub(crate) rate: Option<Value>,
    /// What is paid before each kill. A kill that cannot be paid for is skipped.
    #[serde(default)]
    pub(crate) cost: Amounts,
    /// The roll is an offer. The player takes the first of these that is offered, or else the first stack.
    pub(crate) take: Option<Vec<String>>,
    /// Facts for this source.
    #[serde(default)]
    pub(crate) with: IndexMap<String, FactValue>,
    /// Free text.
    note: Option<String>,
}

/// An entry of `trades`.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a trade, with `give` and `get`")]
pub(crate) struct TradeDefinition {
    /// What the player hands over.
    pub(crate) give: Amounts,
    /// What the player gets for it.
    pub(crate) get: Amounts,
    /// Free text.
    note: Option<String>,
}

/// An entry of `goals`. With rates each bound is a time such as "40h", and without them a number of kills.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a goal, with a key such as `p90_max`"
)]
pub(crate) struct PlanGoalDefinition {
    /// The longest that the plan may take on average.
    pub(crate) mean_max: Option<Value>,
    /// Half of all players must be done by then.
    pub(crate) p50_max: Option<Value>,
    /// 90% of players must be done by then.
    pub(crate) p90_max: Option<Value>,
    /// 99% of players must be done by then.
    pub(crate) p99_max: Option<Value>,
    /// Free text.
    note: Option<String>,
}

impl PlanDocument {
    /// Returns the document, its place and its warnings.
    pub(crate) fn read(
        path: FilePath,
        bytes: &[u8],
    ) -> Result<(Self, Site, Diagnostics), Diagnostics> {
        let Some(syntax) = Syntax::of(path).filter(|syntax| !syntax.is_sheet()) else {
            let error = Diagnostic::new(Severity::Error, path, "a plan must be RON, JSON or TOML");
            let help = "end its name in .plan.ron, .plan.json or .plan.toml";
            return Err(error.with_help(help).into());
        };
        let source = TableFile::decode(path, bytes, Some(syntax))?;
        let tree = parse::tree(&source, syntax)?;
        let root = root_site(source, Some(syntax), false, &tree)?;
        let (document, warnings) = deserialize(&tree, &root)?;
        Ok((document, root, warnings))
    }
}
