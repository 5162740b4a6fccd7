//! An error or warning whose place is not known yet.

use crate::Limit;

/// A message and its advice. The caller that knows the place turns it into a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    /// The byte offset of the problem inside a text value.
    pub(crate) offset: Option<usize>,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            offset: None,
        }
    }

    pub(crate) fn exceeds(limit: Limit) -> Self {
        Self::new(format!("this exceeds {limit}"))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Replaces the general advice with a specific suggestion, if there is one.
    pub(crate) fn suggest(self, suggestion: Option<String>) -> Self {
        Self {
            help: suggestion.or(self.help),
            ..self
        }
    }

    pub(crate) fn at(self, offset: usize) -> Self {
        Self {
            offset: Some(offset),
            ..self
        }
    }
}
