//! The byte ranges of the keys and values of a file.

use std::{borrow::Cow, ops::Range};

use crate::collections::HashMap;

/// One part of the path to a value, such as `drops` or `[2]` in `drops[2].chance`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PathSegment {
    Key(Cow<'static, str>),
    Index(usize),
}

/// The byte ranges of a value and of everything inside it.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpanTree {
    pub(crate) key: Option<Range<usize>>,
    pub(crate) value: Range<usize>,
    /// If a key is repeated, this has the last one.
    pub(crate) fields: HashMap<String, SpanTree>,
    pub(crate) entries: Vec<SpanTree>,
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
}
