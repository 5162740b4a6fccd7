//! An error or warning whose place is not known yet.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{
    fix::Replacement,
    text::{closest_name, suggestion},
};
use crate::Limit;

/// A message and its advice. The caller that knows the place turns it into a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    /// The byte offset of the problem inside a text value.
    pub(crate) offset: Option<usize>,
    pub(super) replacements: Vec<Replacement>,
}

// Hundreds of checks build one. Inlined, that code would be a large part of a game.
impl Problem {
    #[cold]
    #[inline(never)]
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            offset: None,
            replacements: Vec::new(),
        }
    }

    pub(crate) fn exceeds(limit: Limit) -> Self {
        Self::new(format!("this exceeds {limit}"))
    }

    /// `list` is the key that would declare both: `items` or `rarities`.
    pub(crate) fn two_spellings(name: &str, first: &str, list: &str) -> Self {
        Self::new(format!("`{name}` and `{first}` count as two {list}"))
            .help(format!("spell them alike, or list both in `{list}`"))
    }

    #[cold]
    #[inline(never)]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Adds to its advice.
    pub(crate) fn also(self, more: &str) -> Self {
        let help = match &self.help {
            Some(first) if first.ends_with('?') => format!("{first} {more}"),
            Some(first) => format!("{first}; {more}"),
            None => more.to_owned(),
        };
        self.help(help)
    }

    /// Replaces the general advice with a specific suggestion, if there is one.
    pub(crate) fn suggest(self, suggestion: Option<String>) -> Self {
        Self {
            help: suggestion.or(self.help),
            ..self
        }
    }

    /// Suggests the known name that is closest to `written`, if any is close.
    pub(crate) fn suggest_name<S: AsRef<str>>(
        self,
        written: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        match closest_name(written, known) {
            Some(name) => self.did_you_mean(written, name.as_ref()),
            None => self,
        }
    }

    /// Suggests `name` in place of `written`, as advice and as a fix.
    #[cold]
    #[inline(never)]
    pub(crate) fn did_you_mean(mut self, written: &str, name: &str) -> Self {
        self.replacements.push(Replacement::Name {
            old: written.to_owned(),
            new: name.to_owned(),
        });
        self.help(suggestion(name))
    }

    /// Adds a fix that replaces all of the marked text.
    pub(crate) fn fix(mut self, text: impl Into<String>) -> Self {
        self.replacements.push(Replacement::Whole(text.into()));
        self
    }

    pub(crate) fn at(self, offset: usize) -> Self {
        Self {
            offset: Some(offset),
            ..self
        }
    }
}
