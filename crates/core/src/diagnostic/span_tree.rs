//! The byte ranges of the keys and values of a file.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::{borrow::Cow, ops::Range};

use crate::support::{collections::HashMap, sort::ColdSort};

/// One part of the path to a value, such as `drops` or `[2]` in `drops[2].chance`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "cli",
    derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema),
    serde(untagged)
)]
pub enum PathSegment {
    Key(Cow<'static, str>),
    Index(usize),
}

/// The byte ranges of a value and of everything inside it.
#[derive(Clone, Debug, Default)]
pub struct SpanTree {
    pub key: Option<Range<usize>>,
    pub value: Range<usize>,
    /// If a key is repeated, this has the last one.
    pub fields: HashMap<String, SpanTree>,
    pub entries: Vec<SpanTree>,
    /// In a mapped sheet: the mapping gives this value, or several drops share its cell.
    pub(crate) is_indirect: bool,
}

impl SpanTree {
    pub(crate) fn new(value: Range<usize>) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    /// Returns the value at `path`. If it is missing, returns the closest value that would contain it.
    pub(super) fn find(&self, path: &[PathSegment]) -> &Self {
        let Some((first, rest)) = path.split_first() else {
            return self;
        };
        let child = match first {
            PathSegment::Key(key) => self.fields.get(key.as_ref()),
            PathSegment::Index(index) => self.entries.get(*index),
        };
        child.map_or(self, |child| child.find(rest))
    }

    /// Returns the length of the shortest value that contains `byte`, and its path in reverse.
    ///
    /// It searches every value, since a sheet's rows and a TOML table lie outside their parent.
    pub(super) fn shortest_around(&self, byte: usize) -> Option<(usize, Vec<PathSegment>)> {
        let contains = |bytes: &Range<usize>| bytes.contains(&byte) || bytes.start == byte;
        let is_here = contains(&self.value) || self.key.as_ref().is_some_and(contains);
        let mut shortest = is_here.then(|| (self.value.len(), Vec::new()));
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.cold_sort_by_key(|(key, _)| *key);
        let fields = fields
            .into_iter()
            .map(|(key, child)| (PathSegment::Key(key.clone().into()), child));
        let entries = self
            .entries
            .iter()
            .enumerate()
            .map(|(index, child)| (PathSegment::Index(index), child));
        for (segment, child) in fields.chain(entries) {
            if let Some((length, mut path)) = child.shortest_around(byte)
                && shortest.as_ref().is_none_or(|(known, deepest)| {
                    length < *known || (length == *known && path.len() >= deepest.len())
                })
            {
                path.push(segment);
                shortest = Some((length, path));
            }
        }
        shortest
    }
}
