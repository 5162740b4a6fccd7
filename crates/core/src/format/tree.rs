//! The output of any parser, before it is deserialized into a document.
//!
//! Because all formats go through this tree, they all get the same checks and the same messages.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::{cell::Cell, fmt};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::{Limit, diagnostic::Problem, support::json_number};

#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    /// RON's `None`: the same as a missing key.
    Absent,
    /// JSON's `null`, and RON's `()` or unquoted word.
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Tree>),
    /// In file order, with repeated keys kept.
    Map(Vec<(String, Tree)>),
}

impl Tree {
    /// Each level of rules is a list and a map. The other 12 levels are for `patches`, `props` and so on.
    pub(super) const MAX_DEPTH: usize = 2 * Limit::RuleNesting.max() as usize + 12;

    /// The RON parser reads `()` as null, and `( )` with a space or a comment in it as a list.
    pub(super) fn may_be_empty_map(&self) -> bool {
        *self == Self::Null || *self == Self::List(Vec::new())
    }

    pub(super) fn contains_null(&self) -> bool {
        match self {
            Self::List(entries) => entries.iter().any(Self::contains_null),
            Self::Map(fields) => fields.iter().any(|(_, value)| value.contains_null()),
            other => *other == Self::Null,
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(fields) = self else { return None };
        fields
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rules = &Cell::new(0);
        TreeVisitor { depth: 0, rules }.deserialize(deserializer)
    }
}

/// Builds a [`Tree`] within the limits on nesting and length.
#[derive(Clone, Copy)]
struct TreeVisitor<'a> {
    depth: usize,
    /// The maps in lists so far. Counting them here refuses a file before it fills the memory.
    rules: &'a Cell<u64>,
}

impl TreeVisitor<'_> {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth >= Tree::MAX_DEPTH {
            Err(limit_error(Limit::RuleNesting))
        } else {
            Ok(Self {
                depth: self.depth + 1,
                ..self
            })
        }
    }
}

fn limit_error<E: de::Error>(limit: Limit) -> E {
    E::custom(Problem::exceeds(limit).message)
}

fn push_within_limit<T, E: de::Error>(list: &mut Vec<T>, entry: T) -> Result<(), E> {
    if list.len() as u64 >= Limit::ListLength.max() {
        return Err(limit_error(Limit::ListLength));
    }
    list.push(entry);
    Ok(())
}

impl<'de> DeserializeSeed<'de> for TreeVisitor<'_> {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for TreeVisitor<'_> {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Tree, E> {
        Ok(Tree::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Tree, E> {
        Ok(Tree::Integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Tree, E> {
        Ok(Tree::Integer(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Tree, E> {
        Ok(Tree::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Tree, E> {
        Ok(Tree::Text(value.to_owned()))
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Null)
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Absent)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        self.deeper()?.deserialize(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        self.visit_some(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let inner = self.deeper()?;
        let mut entries = Vec::new();
        while let Some(entry) = access.next_element_seed(inner)? {
            if matches!(entry, Tree::Map(_)) {
                self.rules.set(self.rules.get() + 1);
                if self.rules.get() > Limit::Rules.max() {
                    return Err(limit_error(Limit::Rules));
                }
            }
            push_within_limit(&mut entries, entry)?;
        }
        Ok(Tree::List(entries))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let inner = self.deeper()?;
        let mut fields = Vec::new();
        while let Some(key) = access.next_key_seed(inner)? {
            let key = match key {
                Tree::Text(key) if key == json_number::KEY => {
                    return json_number::next_number(&mut access).map(Tree::Float);
                }
                Tree::Text(key) => key,
                Tree::Integer(key) => key.to_string(),
                _ => {
                    return Err(de::Error::custom(
                        "a name between `{` and `}` needs quotes, as in {\"name\": ...}",
                    ));
                }
            };
            push_within_limit(&mut fields, (key, access.next_value_seed(inner)?))?;
        }
        // The TOML parser passes a date as a map with this one key.
        if let [(key, date)] = fields.as_slice()
            && key == "$__toml_private_datetime"
        {
            return Ok(date.clone());
        }
        fields.shrink_to_fit();
        Ok(Tree::Map(fields))
    }
}
