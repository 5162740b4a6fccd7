//! One change to a file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key_path::KeyPath;

/// One change to a file. In JSON: `{"op": "set", "path": ["drops", 0], "key": "chance", "text": "5%"}`.
///
/// Paths and keys are those of the [`Document`](bevy_loot_core::format::Document), also for a sheet and for
/// the flat shape. A map or a list that is missing on the way to a new value is added too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Edit {
    /// Adds or replaces a key, with text as a person types it: `1/50`, `10-20`, `true` or `gold`.
    ///
    /// The text needs no quotes or escapes. For a list of names, it has commas between them. In a
    /// sheet it is read like a cell, so `25` under `Chance (%)` is 25%.
    Set {
        /// What has the key, such as a rule.
        path: KeyPath,
        /// The key, such as `chance`. In a pair of `choose`, it is `0` or `1`.
        key: String,
        /// Its new value.
        text: String,
    },
    /// Adds or replaces a key with a number, in the spelling of the value that it replaces.
    SetNumber {
        /// What has the key.
        path: KeyPath,
        /// The key, such as `chance`.
        key: String,
        /// Its new value. A chance is from 0 to 1.
        number: f64,
    },
    /// Adds or replaces a key whose value may have parts, such as a counter of `pity`.
    SetValue {
        /// What has the key.
        path: KeyPath,
        /// The key, or a name that the designer chose.
        key: String,
        /// Its new value.
        value: Typed,
    },
    /// Removes a key. It does nothing if the key is not there.
    RemoveKey {
        /// What has the key.
        path: KeyPath,
        /// The key, such as `chance`.
        key: String,
    },
    /// Adds an entry to a list, such as a rule or a goal.
    Insert {
        /// The list.
        list: KeyPath,
        /// The index that the new entry gets.
        index: usize,
        /// The entry.
        value: Typed,
    },
    /// Removes an entry of a list, with the comments directly above it and at the end of its line.
    Remove {
        /// The entry.
        path: KeyPath,
    },
    /// Moves an entry, with those same comments. A rule that leaves a `pick` loses its `weight`.
    Move {
        /// The entry.
        path: KeyPath,
        /// The list that gets it, by the path that it has before the move.
        list: KeyPath,
        /// The index that the entry has there afterwards.
        to: usize,
    },
}

/// A value as a person enters it in a form. The key that gets it decides how each text is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Typed {
    /// As for [`Edit::Set`].
    Text(String),
    /// Rules, or the two parts of a pair.
    List(Vec<Typed>),
    /// Keys, in the order to write them.
    Map(IndexMap<String, Typed>),
}
