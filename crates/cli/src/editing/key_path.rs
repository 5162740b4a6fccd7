//! The path to a value in a document.

use bevy_loot_core::internal::{PathSegment, Problem, SpanTree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The keys and indexes that lead to a value of a document. In JSON: `["drops", 2, "pick", 0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct KeyPath(pub Vec<PathSegment>);

pub(super) fn not_found() -> Problem {
    Problem::new("the file has nothing at this place").help("it may have changed; open it again")
}

impl KeyPath {
    /// Returns the path to a key inside this value.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[PathSegment::Key(key.to_owned().into())]].concat())
    }

    /// Returns the path to an entry of this list.
    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[PathSegment::Index(index)]].concat())
    }

    /// The list and the index, if this path ends in an index.
    pub(super) fn split_index(&self) -> Option<(Self, usize)> {
        match self.0.split_last()? {
            (PathSegment::Index(index), list) => Some((Self(list.to_vec()), *index)),
            _ => None,
        }
    }

    /// The map and the key, if this path ends in a key.
    pub(super) fn split_key(&self) -> Option<(Self, &str)> {
        match self.0.split_last()? {
            (PathSegment::Key(key), map) => Some((Self(map.to_vec()), key)),
            _ => None,
        }
    }

    pub(super) fn in_spans<'a>(&self, root: &'a SpanTree) -> Option<&'a SpanTree> {
        self.0.iter().try_fold(root, |spans, step| match step {
            PathSegment::Key(key) => spans.fields.get(&**key),
            PathSegment::Index(index) => spans.entries.get(*index),
        })
    }

    pub(super) fn in_json<'a>(&self, root: &'a mut Json) -> Option<&'a mut Json> {
        self.0.iter().try_fold(root, |value, step| match step {
            PathSegment::Key(key) => value.get_mut(&**key),
            PathSegment::Index(index) => value.get_mut(index),
        })
    }
}
