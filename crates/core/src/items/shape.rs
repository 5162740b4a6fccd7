//! What a game's type can be filled with.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ItemId, support::collections::IndexMap};

/// A type, as far as serde shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// It looks at the value to decide, so nothing is known.
    Any,
    Unit,
    Bool,
    Integer {
        min: i64,
        max: u64,
    },
    Float,
    Text,
    Option(Box<Shape>),
    List(Box<Shape>),
    Struct(Vec<Field>),
    Enum {
        variants: IndexMap<ItemId, Shape>,
        /// Whether a variant has `#[serde(other)]`.
        is_open: bool,
    },
    /// A tuple, a map or bytes. No table can fill it.
    Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    /// Only those of a required field are known. Any other alias is a field of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) aliases: Vec<String>,
    pub(super) shape: Shape,
    pub(super) is_required: bool,
}

impl Shape {
    /// The data of the variant that `id` chooses.
    pub(super) fn variant(&self, id: ItemId) -> Option<&Self> {
        let Self::Enum { variants, is_open } = self else {
            return None;
        };
        variants.get(&id).or(is_open.then_some(&Self::Unit))
    }

    pub(super) fn variant_ids(&self) -> Vec<ItemId> {
        match self {
            Self::Enum { variants, .. } => variants.keys().copied().collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn without_option(&self) -> &Self {
        match self {
            Self::Option(inner) => inner.without_option(),
            other => other,
        }
    }
}

impl Field {
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }
}

/// Displays as what the type needs, as in "the field takes ...".
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any value"),
            Self::Unit => f.write_str("no value"),
            Self::Bool => f.write_str("true or false"),
            Self::Integer { min, max } => write!(f, "a whole number from {min} to {max}"),
            Self::Float => f.write_str("a number"),
            Self::Text => f.write_str("text"),
            Self::Option(inner) => inner.fmt(f),
            Self::List(_) => f.write_str("a list, from `table` or `stacks`"),
            Self::Struct(_) => f.write_str("a struct"),
            Self::Enum { .. } => f.write_str("the name of a variant"),
            Self::Unsupported => f.write_str("a tuple, a map or bytes"),
        }
    }
}
