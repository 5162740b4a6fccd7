//! The path to a value in a document.

use bevy_loot_core::{
    format::TableFile,
    internal::{PathSegment, Problem, SpanTree},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::names::keys::Role;

/// The keys and indexes that lead to a value of a document. In JSON: `["drops", 2, "pick", 0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct KeyPath(pub Vec<PathSegment>);

pub(super) fn not_found() -> Problem {
    Problem::new("the file has nothing at this place").help("it may have changed; open it again")
}

/// The document as JSON, so that any path can be followed in it.
pub(super) fn to_json(file: &TableFile) -> Json {
    serde_json::to_value(file.document()).unwrap_or_default()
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

    /// What the format says of the value at this path.
    pub(super) fn role(&self) -> Role {
        (self.0.iter()).fold(Role::File("Document"), |role, step| match step {
            PathSegment::Key(key) => role.child(key),
            PathSegment::Index(_) => role,
        })
    }

    pub(super) fn is_in(&self, list: &Self) -> bool {
        self.split_index().is_some_and(|(own, _)| own == *list)
    }

    pub(super) fn is_in_rule(&self) -> bool {
        (self.0.iter()).any(|step| matches!(step, PathSegment::Index(_)))
    }

    pub(super) fn is_pick(&self) -> bool {
        matches!(&self.0[..], [.., PathSegment::Index(_), PathSegment::Key(key)] if key == "pick")
    }

    pub(super) fn is_goals(&self) -> bool {
        matches!(&self.0[..], [PathSegment::Key(key)] if key == "goals")
    }

    /// The path of the same value, once the entry at `removed` has left its list.
    pub(super) fn without(&self, removed: &Self) -> Self {
        let mut path = self.clone();
        if let Some((list, gone)) = removed.split_index()
            && self.0.starts_with(&list.0)
            && let Some(PathSegment::Index(index)) = path.0.get_mut(list.0.len())
            && *index > gone
        {
            *index -= 1;
        }
        path
    }

    /// In a list, a key is the text of an index.
    pub(super) fn in_spans<'a>(&self, root: &'a SpanTree) -> Option<&'a SpanTree> {
        self.0.iter().try_fold(root, |spans, step| match step {
            PathSegment::Key(key) if spans.entries.is_empty() => spans.fields.get(&**key),
            PathSegment::Key(key) => spans.entries.get(key.parse::<usize>().ok()?),
            PathSegment::Index(index) => spans.entries.get(*index),
        })
    }

    pub(super) fn in_json<'a>(&self, root: &'a mut Json) -> Option<&'a mut Json> {
        self.0.iter().try_fold(root, |value, step| match step {
            PathSegment::Key(key) if value.is_array() => value.get_mut(key.parse::<usize>().ok()?),
            PathSegment::Key(key) => value.get_mut(&**key),
            PathSegment::Index(index) => value.get_mut(index),
        })
    }
}
