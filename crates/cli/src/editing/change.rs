//! One change to a file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key_path::KeyPath;

/// One change to a file. In JSON: `{"op": "set", "path": ["drops", 0], "key": "chance", "text": "5%"}`.
///
/// Paths and keys are those of the [`Document`](bevy_loot_core::format::Document), also for a sheet and for
/// the flat shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Edit {
    /// Adds or replaces a key, with text as a person types it: `1/50`, `10-20`, `true` or `gold`.
    ///
    /// The text needs no quotes or escapes. For a list of names, it has commas between them. In a
    /// sheet it is read like a cell, so `25` under `Chance (%)` is 25%.
    Set {
        /// The rule, counter or goal.
        path: KeyPath,
        /// The key, such as `chance`.
        key: String,
        /// Its new value.
        text: String,
    },
    /// Adds or replaces a key with a number, in the spelling of the value that it replaces.
    SetNumber {
        /// The rule, counter or goal.
        path: KeyPath,
        /// The key, such as `chance`.
        key: String,
        /// Its new value. A chance is from 0 to 1.
        number: f64,
    },
    /// Removes a key. It does nothing if the key is not there.
    RemoveKey {
        /// The rule, counter or goal.
        path: KeyPath,
        /// The key, such as `chance`.
        key: String,
    },
    /// Adds a rule to a list. A missing list, such as a rule's `on_success`, is added too.
    InsertRule {
        /// The list.
        list: KeyPath,
        /// The index that the new rule gets.
        index: usize,
        /// Its keys, each with text as for [`Set`](Self::Set). A key that holds rules, such as
        /// `pick`, gets an empty list.
        keys: IndexMap<String, String>,
    },
    /// Removes a rule, with the comments directly above it and at the end of its line.
    RemoveRule {
        /// The rule.
        path: KeyPath,
    },
    /// Moves a rule within its list, with those same comments.
    MoveRule {
        /// The rule.
        path: KeyPath,
        /// The index that it has afterwards.
        to: usize,
    },
}
