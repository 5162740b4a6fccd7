//! What any format's parser makes of a file, before it is held against the model.
//!
//! Going through this tree gives every format the same checks and the same messages.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Limit;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    /// RON's `None`: as if the key were left out.
    Absent,
    /// JSON's `null`, and RON's `()` or unquoted word.
    Blank,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Tree>),
    /// In file order, with repeated keys kept.
    Map(Vec<(String, Tree)>),
}

impl Tree {
    /// Each level of rules is a list and a map. The rest is room for what stands above and in a rule.
    pub(super) const MAX_DEPTH: usize = 2 * Limit::RuleNesting.max() as usize + 12;

    /// Whether it may stand for no keys. RON's parser takes `( )`, with a space or a comment in it, for a list.
    pub(super) fn is_hollow(&self) -> bool {
        *self == Self::Blank || *self == Self::List(Vec::new())
    }

    pub(super) fn has_blank(&self) -> bool {
        match self {
            Self::List(entries) => entries.iter().any(Self::has_blank),
            Self::Map(fields) => fields.iter().any(|(_, value)| value.has_blank()),
            other => *other == Self::Blank,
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
        Depth(0).deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct Depth(usize);

impl Depth {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.0 >= Tree::MAX_DEPTH {
            Err(past(Limit::RuleNesting))
        } else {
            Ok(Self(self.0 + 1))
        }
    }
}

fn past<E: de::Error>(limit: Limit) -> E {
    E::custom(crate::diagnostic::Problem::exceeds(limit).message)
}

fn push_within_limit<T, E: de::Error>(list: &mut Vec<T>, entry: T) -> Result<(), E> {
    if list.len() as u64 >= Limit::ListLength.max() {
        return Err(past(Limit::ListLength));
    }
    list.push(entry);
    Ok(())
}

impl<'de> DeserializeSeed<'de> for Depth {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Depth {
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
        Ok(Tree::Blank)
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
        let (inner, mut entries) = (self.deeper()?, Vec::new());
        while let Some(entry) = access.next_element_seed(inner)? {
            push_within_limit(&mut entries, entry)?;
        }
        Ok(Tree::List(entries))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let (inner, mut fields) = (self.deeper()?, Vec::new());
        while let Some(key) = access.next_key_seed(inner)? {
            let key = match key {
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
        // TOML hands over a date as a map with this one key.
        if let [(key, date)] = fields.as_slice()
            && key == "$__toml_private_datetime"
        {
            return Ok(date.clone());
        }
        fields.shrink_to_fit();
        Ok(Tree::Map(fields))
    }
}
