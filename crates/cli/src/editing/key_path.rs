//! The path to a value in a document.

use bevy_loot_core::internal::{PathSegment, Problem, SpanTree};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The keys and indexes that lead to a value of a document. In JSON: `["drops", 2, "pick", 0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct KeyPath(pub Vec<PathStep>);

/// One part of a [`KeyPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathStep {
    /// A key, or the name of a table or a counter.
    Key(String),
    /// An index in a list, starting at 0.
    Index(usize),
}

pub(super) fn not_found() -> Problem {
    Problem::new("the file has nothing at this place").help("it may have changed; open it again")
}

impl KeyPath {
    /// Returns the path to a key inside this value.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[PathStep::Key(key.to_owned())]].concat())
    }

    /// Returns the path to an entry of this list.
    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[PathStep::Index(index)]].concat())
    }

    /// The list and the index, if this path ends in an index.
    pub(super) fn split_index(&self) -> Option<(Self, usize)> {
        match self.0.split_last()? {
            (PathStep::Index(index), list) => Some((Self(list.to_vec()), *index)),
            _ => None,
        }
    }

    /// The map and the key, if this path ends in a key.
    pub(super) fn split_key(&self) -> Option<(Self, &str)> {
        match self.0.split_last()? {
            (PathStep::Key(key), map) => Some((Self(map.to_vec()), key)),
            _ => None,
        }
    }

    pub(super) fn segments(&self) -> Vec<PathSegment> {
        let segment = |step: &PathStep| match step {
            PathStep::Key(key) => PathSegment::Key(key.clone().into()),
            PathStep::Index(index) => PathSegment::Index(*index),
        };
        self.0.iter().map(segment).collect()
    }

    pub(crate) fn from_segments(segments: Vec<PathSegment>) -> Self {
        let step = |segment| match segment {
            PathSegment::Key(key) => PathStep::Key(key.into_owned()),
            PathSegment::Index(index) => PathStep::Index(index),
        };
        Self(segments.into_iter().map(step).collect())
    }

    pub(super) fn in_spans<'a>(&self, root: &'a SpanTree) -> Option<&'a SpanTree> {
        self.0.iter().try_fold(root, |spans, step| match step {
            PathStep::Key(key) => spans.fields.get(key),
            PathStep::Index(index) => spans.entries.get(*index),
        })
    }

    pub(super) fn in_json<'a>(&self, root: &'a mut Json) -> Option<&'a mut Json> {
        self.0.iter().try_fold(root, |value, step| match step {
            PathStep::Key(key) => value.get_mut(key),
            PathStep::Index(index) => value.get_mut(index),
        })
    }
}
