//! Why a stack is not a value of the game's type.

use std::fmt::Display;

use serde::de;

use crate::diagnostic::{did_you_mean, printable};

/// A stack does not fit the game's item type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", printable(.0))]
pub struct ItemError(Box<str>);

impl ItemError {
    pub(super) fn new(message: String) -> Self {
        Self(message.into())
    }

    #[cold]
    pub(super) fn in_field(self, name: &str) -> Self {
        Self::new(format!("in the field `{name}`: {}", self.0))
    }
}

impl de::Error for ItemError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn unknown_variant(id: &str, variants: &'static [&'static str]) -> Self {
        let advice = did_you_mean(id, variants).map(|advice| format!("; {advice}"));
        Self::new(format!(
            "no variant is spelt `{id}`{}",
            advice.unwrap_or_default()
        ))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("the stack has no prop `{field}`"))
    }
}
