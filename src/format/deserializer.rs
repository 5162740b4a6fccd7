//! Deserializes a [`Tree`] into a document, and reports every invalid key and value.

use std::borrow::Cow;

use serde::{
    de::{
        self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Unexpected,
        Visitor,
    },
    forward_to_deserialize_any,
};

use super::{
    deserialize_error::{DeserializeError, quoted_list},
    tree::Tree,
};
use crate::{
    collections::HashSet,
    diagnostic::{Diagnostics, PathSegment, Problem, Site, characters::normalize_name},
    recursion::ensure_stack,
};

/// Serde stops at its first error, so each error needs another pass that skips the bad value.
const MAX_ERRORS: usize = 20;

/// The keys that hold ids and names, which are trimmed. An extra space would create a second name.
const NAME_KEYS: [&str; 10] = [
    "item",
    "items",
    "rarity",
    "rarities",
    "targetRarity",
    "id",
    "rule",
    "pity",
    "reset_by",
    "stock",
];

pub(super) fn deserialize<T: DeserializeOwned>(tree: &Tree, root: &Site) -> Result<T, Diagnostics> {
    let mut skipped = Vec::new();
    let mut errors: Vec<DeserializeError> = Vec::new();
    while skipped.len() < MAX_ERRORS {
        let deserializer = TreeDeserializer {
            tree,
            skipped: &skipped,
            holds_names: false,
            is_free_form: false,
        };
        let error = match T::deserialize(deserializer) {
            Ok(value) if errors.is_empty() => return Ok(value),
            Ok(_) => break,
            Err(error) => error,
        };
        let bad_value = error.bad_value;
        // A value that an earlier pass skipped is missing now, but not in the file.
        let is_caused_by_skip = error.is_missing_value
            && errors
                .iter()
                .any(|earlier| earlier.path.ends_with(&error.path));
        if !is_caused_by_skip {
            errors.push(error);
        }
        let Some(bad_value) = bad_value else { break };
        skipped.push(bad_value);
    }
    let locate = |error: DeserializeError| {
        let mut site = root.clone();
        for segment in error.path.into_iter().rev() {
            site = site.child(segment);
        }
        if error.is_about_key {
            site.key_error(*error.problem)
        } else {
            site.error(*error.problem)
        }
    };
    Err(errors.into_iter().map(locate).collect())
}

#[derive(Clone, Copy)]
struct TreeDeserializer<'a> {
    tree: &'a Tree,
    skipped: &'a [*const Tree],
    holds_names: bool,
    /// Under `args` or `data`, which the game gets exactly as written.
    is_free_form: bool,
}

impl<'a> TreeDeserializer<'a> {
    fn is_included(self, tree: &Tree) -> bool {
        *tree != Tree::Absent && !self.skipped.contains(&std::ptr::from_ref(tree))
    }

    fn text(self, text: &'a str) -> Cow<'a, str> {
        if self.holds_names {
            normalize_name(text)
        } else {
            text.into()
        }
    }

    fn fields(self, fields: &'a [(String, Tree)], skip_note: bool) -> TreeFields<'a> {
        TreeFields {
            parent: self,
            rest: fields.iter(),
            current: None,
            seen: HashSet::default(),
            skip_note,
        }
    }

    fn mismatch(self, expected: &dyn de::Expected) -> DeserializeError {
        let found = match self.tree {
            Tree::Absent | Tree::Null => Unexpected::Unit,
            Tree::Bool(value) => Unexpected::Bool(*value),
            Tree::Integer(value) => Unexpected::Float(*value as f64),
            Tree::Float(value) => Unexpected::Float(*value),
            Tree::Text(text) => Unexpected::Str(text),
            Tree::List(_) => Unexpected::Seq,
            Tree::Map(_) => Unexpected::Map,
        };
        de::Error::invalid_type(found, expected)
    }
}

impl<'de> Deserializer<'de> for TreeDeserializer<'_> {
    type Error = DeserializeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::Absent | Tree::Null => visitor.visit_unit(),
            Tree::Bool(value) => visitor.visit_bool(*value),
            Tree::Integer(value) => match u64::try_from(*value) {
                Ok(value) => visitor.visit_u64(value),
                Err(_) => visitor.visit_i64(*value as i64),
            },
            Tree::Float(_) => self.deserialize_f64(visitor),
            Tree::Text(text) => visitor.visit_str(&self.text(text)),
            Tree::List(_) => self.deserialize_seq(visitor),
            Tree::Map(fields) => visitor.visit_map(self.fields(fields, false)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        visitor.visit_some(self)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::Bool(value) => visitor.visit_bool(*value),
            _ => Err(self.mismatch(&"`true` or `false`, without quotes")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match *self.tree {
            Tree::Integer(value @ 0..) => visitor.visit_u64(value as u64),
            Tree::Float(value) if value.fract() == 0.0 && (0.0..9e15).contains(&value) => {
                visitor.visit_u64(value as u64)
            }
            _ => Err(self.mismatch(&"a whole number that is 0 or more")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match *self.tree {
            Tree::Integer(value) => visitor.visit_f64(value as f64),
            Tree::Float(value) if value.is_finite() => visitor.visit_f64(value),
            _ => Err(self.mismatch(&"a number")),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::Text(text) => visitor.visit_str(&self.text(text)),
            // Many games number their items.
            Tree::Integer(id) => visitor.visit_string(id.to_string()),
            _ => Err(self.mismatch(&"text in quotes")),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::List(entries) => visitor.visit_seq(TreeEntries {
                parent: self,
                rest: entries.iter().enumerate(),
            }),
            _ => Err(self.mismatch(&"a list between `[` and `]`")),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::List(entries) if entries.len() == length => self.deserialize_seq(visitor),
            _ => Err(de::Error::custom(
                "expected a value and its weight, such as [\"foil\", 50]",
            )),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::Map(fields) => visitor.visit_map(self.fields(fields, true)),
            tree if tree.may_be_empty_map() => visitor.visit_map(self.fields(&[], true)),
            _ => Err(self.mismatch(&"names and their values between `{` and `}`")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::Map(fields) => ensure_stack(|| visitor.visit_map(self.fields(fields, false))),
            tree if tree.may_be_empty_map() => visitor.visit_map(self.fields(&[], false)),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DeserializeError> {
        match self.tree {
            Tree::Text(text) => visitor.visit_enum(text.as_str().into_deserializer()),
            _ => {
                Err(self.mismatch(&format!("one of {}, in quotes", quoted_list(variants)).as_str()))
            }
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple_struct
        identifier ignored_any
    }
}

struct TreeEntries<'a> {
    parent: TreeDeserializer<'a>,
    rest: std::iter::Enumerate<std::slice::Iter<'a, Tree>>,
}

impl<'de> de::SeqAccess<'de> for TreeEntries<'_> {
    type Error = DeserializeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DeserializeError> {
        let Some((index, tree)) = self.rest.find(|(_, tree)| self.parent.is_included(tree)) else {
            return Ok(None);
        };
        seed.deserialize(TreeDeserializer {
            tree,
            ..self.parent
        })
        .map(Some)
        .map_err(|error| error.inside(PathSegment::Index(index), tree))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct TreeFields<'a> {
    parent: TreeDeserializer<'a>,
    rest: std::slice::Iter<'a, (String, Tree)>,
    current: Option<&'a (String, Tree)>,
    seen: HashSet<Cow<'a, str>>,
    /// In a map of names that the designer chose, a `note` is a comment and not an entry.
    skip_note: bool,
}

impl<'de> de::MapAccess<'de> for TreeFields<'_> {
    type Error = DeserializeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DeserializeError> {
        self.current = self.rest.find(|(key, value)| {
            self.parent.is_included(value)
                && !(self.skip_note && key == "note" && matches!(value, Tree::Text(_)))
        });
        let Some((key, value)) = self.current else {
            return Ok(None);
        };
        let name = self.parent.text(key);
        let result = if self.seen.insert(name.clone()) {
            seed.deserialize(name.into_deserializer())
        } else {
            Err(DeserializeError::new(
                Problem::new(format!("`{key}` is given twice")).help("keep one of them"),
            ))
        };
        result.map(Some).map_err(|mut error| {
            error.is_about_key = true;
            error.inside_key(key, value)
        })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, DeserializeError> {
        let (key, tree) = self
            .current
            .ok_or_else(|| <DeserializeError as de::Error>::custom("a value without a key"))?;
        let holds_names = !self.parent.is_free_form && NAME_KEYS.contains(&key.as_str());
        let is_free_form = self.parent.is_free_form || matches!(key.as_str(), "args" | "data");
        seed.deserialize(TreeDeserializer {
            tree,
            holds_names,
            is_free_form,
            ..self.parent
        })
        .map_err(|error| error.inside_key(key, tree))
    }
}
