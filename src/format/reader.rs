//! Holds a [`Tree`] against the serde model, and finds every key that does not fit.

mod misfit;

use std::borrow::Cow;

use serde::{
    de::{
        self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Unexpected,
        Visitor,
    },
    forward_to_deserialize_any,
};

use self::misfit::{Misfit, one_of};
use super::tree::Tree;
use crate::{
    collections::HashSet,
    diagnostic::{Diagnostics, Problem, Site, characters::tidy_name, site::Step},
};

/// Serde stops at its first error, so each one costs another pass, with that value left out.
const MAX_ERRORS: usize = 20;

/// The keys that hold ids and names, where a stray space would silently make another one.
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

pub(super) fn read<T: DeserializeOwned>(tree: &Tree, root: &Site) -> Result<T, Diagnostics> {
    let mut left_out = Vec::new();
    let mut misfits: Vec<Misfit> = Vec::new();
    while left_out.len() < MAX_ERRORS {
        let misfit = match T::deserialize(Reader {
            tree,
            left_out: &left_out,
            holds_names: false,
            is_free_form: false,
        }) {
            Ok(value) if misfits.is_empty() => return Ok(value),
            Ok(_) => break,
            Err(misfit) => misfit,
        };
        let culprit = misfit.culprit;
        // Leaving a value out makes holes in what holds it, which are not the designer's.
        if !misfits
            .iter()
            .any(|earlier| earlier.path.ends_with(&misfit.path) && misfit.is_hole)
        {
            misfits.push(misfit);
        }
        let Some(culprit) = culprit else { break };
        left_out.push(culprit);
    }
    let locate = |misfit: Misfit| {
        let site = misfit
            .path
            .into_iter()
            .rev()
            .fold(root.clone(), |site, step| site.step(step));
        if misfit.about_key {
            site.key_error(*misfit.problem)
        } else {
            site.error(*misfit.problem)
        }
    };
    Err(misfits.into_iter().map(locate).collect())
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    tree: &'a Tree,
    left_out: &'a [*const Tree],
    holds_names: bool,
    /// Under `args` or `data`, which reach the game as they were written.
    is_free_form: bool,
}

impl<'a> Reader<'a> {
    fn keeps(self, tree: &Tree) -> bool {
        *tree != Tree::Absent && !self.left_out.contains(&std::ptr::from_ref(tree))
    }

    fn text(self, text: &'a str) -> Cow<'a, str> {
        if self.holds_names {
            tidy_name(text)
        } else {
            text.into()
        }
    }

    fn fields(self, fields: &'a [(String, Tree)], skip_note: bool) -> Fields<'a> {
        Fields {
            reader: self,
            rest: fields.iter(),
            current: None,
            seen: HashSet::default(),
            skip_note,
        }
    }

    fn mismatch(self, expected: &dyn de::Expected) -> Misfit {
        let found = match self.tree {
            Tree::Absent | Tree::Blank => Unexpected::Unit,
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

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::Absent | Tree::Blank => visitor.visit_unit(),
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

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_some(self)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::Bool(value) => visitor.visit_bool(*value),
            _ => Err(self.mismatch(&"`true` or `false`, without quotes")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match *self.tree {
            Tree::Integer(value @ 0..) => visitor.visit_u64(value as u64),
            Tree::Float(value) if value.fract() == 0.0 && (0.0..9e15).contains(&value) => {
                visitor.visit_u64(value as u64)
            }
            _ => Err(self.mismatch(&"a whole number from 0 up")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match *self.tree {
            Tree::Integer(value) => visitor.visit_f64(value as f64),
            Tree::Float(value) if value.is_finite() => visitor.visit_f64(value),
            _ => Err(self.mismatch(&"a number")),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::Text(text) => visitor.visit_str(&self.text(text)),
            // Many games number their items.
            Tree::Integer(id) => visitor.visit_string(id.to_string()),
            _ => Err(self.mismatch(&"text in quotes")),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::List(entries) => visitor.visit_seq(Entries {
                reader: self,
                rest: entries.iter().enumerate(),
            }),
            _ => Err(self.mismatch(&"a list between `[` and `]`")),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::List(entries) if entries.len() == length => self.deserialize_seq(visitor),
            _ => Err(de::Error::custom(
                "expected a value and its weight, such as [\"foil\", 50]",
            )),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::Map(fields) => visitor.visit_map(self.fields(fields, true)),
            tree if tree.is_hollow() => visitor.visit_map(self.fields(&[], true)),
            _ => Err(self.mismatch(&"names and their values between `{` and `}`")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::Map(fields) => {
                crate::recursion::ensure_stack(|| visitor.visit_map(self.fields(fields, false)))
            }
            tree if tree.is_hollow() => visitor.visit_map(self.fields(&[], false)),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match self.tree {
            Tree::Text(text) => visitor.visit_enum(text.as_str().into_deserializer()),
            _ => Err(self.mismatch(&format!("one of {}, in quotes", one_of(variants)).as_str())),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple_struct
        identifier ignored_any
    }
}

struct Entries<'a> {
    reader: Reader<'a>,
    rest: std::iter::Enumerate<std::slice::Iter<'a, Tree>>,
}

impl<'de> de::SeqAccess<'de> for Entries<'_> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        let Some((index, tree)) = self.rest.find(|(_, tree)| self.reader.keeps(tree)) else {
            return Ok(None);
        };
        seed.deserialize(Reader {
            tree,
            ..self.reader
        })
        .map(Some)
        .map_err(|misfit| misfit.under(Step::Index(index), tree))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Fields<'a> {
    reader: Reader<'a>,
    rest: std::slice::Iter<'a, (String, Tree)>,
    current: Option<&'a (String, Tree)>,
    seen: HashSet<Cow<'a, str>>,
    /// In a map of the designer's own names, a `note` is a comment and not an entry.
    skip_note: bool,
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        self.current = self.rest.find(|(key, value)| {
            self.reader.keeps(value)
                && !(self.skip_note && key == "note" && matches!(value, Tree::Text(_)))
        });
        let Some((key, value)) = self.current else {
            return Ok(None);
        };
        let name = self.reader.text(key);
        let read = if self.seen.insert(name.clone()) {
            seed.deserialize(name.into_deserializer())
        } else {
            Err(Misfit::new(
                Problem::new(format!("`{key}` is given twice")).help("keep one of them"),
            ))
        };
        read.map(Some).map_err(|misfit| {
            Misfit {
                about_key: true,
                ..misfit
            }
            .under_key(key, value)
        })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        let (key, tree) = self
            .current
            .ok_or_else(|| <Misfit as de::Error>::custom("a value without a key"))?;
        let holds_names = !self.reader.is_free_form && NAME_KEYS.contains(&key.as_str());
        let is_free_form = self.reader.is_free_form || matches!(key.as_str(), "args" | "data");
        seed.deserialize(Reader {
            tree,
            holds_names,
            is_free_form,
            ..self.reader
        })
        .map_err(|misfit| misfit.under_key(key, tree))
    }
}
