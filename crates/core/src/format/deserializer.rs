//! Deserializes a [`Tree`] into a document, and reports every invalid key and value.

use std::{borrow::Cow, cell::RefCell};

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
    diagnostic::{
        Diagnostic, Diagnostics, PathSegment, Problem, Severity, Site, characters::normalize_name,
    },
    support::{
        collections::{HashMap, HashSet},
        recursion::ensure_stack,
    },
};

/// Serde stops at its first error, so each error needs another pass that skips the bad value.
const MAX_ERRORS: usize = 20;

/// The keys that hold ids and names, which are trimmed. An extra space would create a second name.
const NAME_KEYS: [&str; 20] = [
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
    "deck",
    "decks",
    "refill_on",
    "exclusive",
    "give",
    "get",
    "cost",
    "take",
    "buy",
    "start",
];

/// Returns the value and its warnings.
pub(super) fn deserialize<T: DeserializeOwned>(
    tree: &Tree,
    root: &Site,
) -> Result<(T, Diagnostics), Diagnostics> {
    let suspect_notes = RefCell::default();
    let mut skipped = Vec::new();
    let mut errors: Vec<DeserializeError> = Vec::new();
    while skipped.len() < MAX_ERRORS {
        let deserializer = TreeDeserializer {
            tree,
            skipped: &skipped,
            key: "",
            suspect_notes: &suspect_notes,
        };
        let error = match T::deserialize(deserializer) {
            Ok(value) if errors.is_empty() => {
                let notes: HashMap<_, _> =
                    suspect_notes.take().into_iter().take(MAX_ERRORS).collect();
                let mut warnings = Vec::new();
                if !notes.is_empty() {
                    warn_about_notes(tree, root, &notes, &mut warnings);
                }
                return Ok((value, warnings.into_iter().collect()));
            }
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

/// Finds each of `notes` in `tree`, and warns at its key.
fn warn_about_notes(
    tree: &Tree,
    site: &Site,
    notes: &HashMap<*const Tree, &str>,
    warnings: &mut Vec<Diagnostic>,
) {
    match tree {
        Tree::List(entries) => {
            for (index, entry) in entries.iter().enumerate() {
                warn_about_notes(entry, &site.index(index), notes, warnings);
            }
        }
        Tree::Map(fields) => {
            for (key, value) in fields {
                warn_about_notes(value, &site.name(key), notes, warnings);
            }
        }
        _ => {
            if let Some(&help) = notes.get(&std::ptr::from_ref(tree)) {
                let problem =
                    Problem::new("text under `note` is a comment, so this sets nothing").help(help);
                warnings.push(site.key_diagnostic(Severity::Warning, problem));
            }
        }
    }
}

/// What the keys of a map are.
#[derive(Clone, Copy, PartialEq)]
enum KeyKind {
    /// Keys of the format, such as `chance`.
    Format,
    /// Names that the designer chose. A `note` with text is a comment, and not an entry.
    Names,
    /// Keys that are passed on exactly as written, as in `args` and `data`.
    Raw,
}

#[derive(Clone, Copy)]
struct TreeDeserializer<'a> {
    tree: &'a Tree,
    skipped: &'a [*const Tree],
    /// The key of the format that this value is under. It is empty under a designer's own name.
    key: &'a str,
    /// The `note` comments that may be meant as values, each with its advice.
    suspect_notes: &'a RefCell<Vec<(*const Tree, &'static str)>>,
}

impl<'a> TreeDeserializer<'a> {
    fn is_included(self, tree: &Tree) -> bool {
        *tree != Tree::Absent && !self.skipped.contains(&std::ptr::from_ref(tree))
    }

    #[inline(never)]
    fn text(self, text: &'a str) -> Cow<'a, str> {
        if NAME_KEYS.contains(&self.key) {
            normalize_name(text)
        } else {
            text.into()
        }
    }

    /// Returns `true` for a `note` with text, and records it if it may be meant as a value.
    fn skip_comment(self, key: &str, value: &Tree) -> bool {
        let ("note", Tree::Text(text)) = (key, value) else {
            return false;
        };
        let help = match self.key {
            "props" => {
                "for a prop named `note`, put its text under `value`; for a comment, use the rule's own `note`"
            }
            "update" => "rename the variable",
            "with" if text.starts_with('=') => "rename the fact",
            _ => return true,
        };
        self.suspect_notes.borrow_mut().push((value, help));
        true
    }

    #[inline(never)]
    fn fields(self, fields: &'a [(String, Tree)], keys: KeyKind) -> TreeFields<'a> {
        TreeFields {
            parent: self,
            rest: fields.iter(),
            current: None,
            seen: HashSet::default(),
            keys,
        }
    }

    /// Not inline, since `ensure_stack` would copy it.
    #[inline(never)]
    fn visit_struct<'de, V: Visitor<'de>>(
        self,
        fields: &'a [(String, Tree)],
        visitor: V,
    ) -> Result<V::Value, DeserializeError> {
        visitor.visit_map(self.fields(fields, KeyKind::Format))
    }

    #[cold]
    #[inline(never)]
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
            Tree::Map(fields) => visitor.visit_map(self.fields(fields, KeyKind::Raw)),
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

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DeserializeError> {
        match *self.tree {
            Tree::Integer(value) if i64::try_from(value).is_ok() => visitor.visit_i64(value as i64),
            Tree::Float(value) if value.fract() == 0.0 && value.abs() < 9e15 => {
                visitor.visit_i64(value as i64)
            }
            _ => Err(self.mismatch(&"a whole number")),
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
            // A sheet may have a column called `note`.
            Tree::Map(fields) if self.key == "columns" => {
                visitor.visit_map(self.fields(fields, KeyKind::Raw))
            }
            Tree::Map(fields) => visitor.visit_map(self.fields(fields, KeyKind::Names)),
            tree if tree.may_be_empty_map() => visitor.visit_map(self.fields(&[], KeyKind::Names)),
            _ => Err(self.mismatch(&"names and their values between `{` and `}`")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DeserializeError> {
        let fields = match self.tree {
            Tree::Map(fields) => &fields[..],
            tree if tree.may_be_empty_map() => &[],
            _ => return Err(self.mismatch(&visitor)),
        };
        ensure_stack(|| self.visit_struct(fields, visitor))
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
        i8 i16 i32 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple_struct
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
    keys: KeyKind,
}

impl<'a> TreeFields<'a> {
    /// The part of reading a key that is the same for every struct.
    #[inline(never)]
    fn next_name(&mut self) -> Result<Option<Cow<'a, str>>, DeserializeError> {
        self.current = self.rest.find(|(key, value)| {
            self.parent.is_included(value)
                && !(self.keys == KeyKind::Names && self.parent.skip_comment(key, value))
        });
        let Some((key, _)) = self.current else {
            return Ok(None);
        };
        let name = self.parent.text(key);
        if self.seen.insert(name.clone()) {
            return Ok(Some(name));
        }
        let problem = Problem::new(format!("`{key}` is given twice")).help("keep one of them");
        Err(self.at_key(DeserializeError::new(problem)))
    }

    #[cold]
    fn at_key(&self, mut error: DeserializeError) -> DeserializeError {
        error.is_about_key = true;
        match self.current {
            Some((key, value)) => error.inside_key(key, value),
            None => error,
        }
    }
}

impl<'de> de::MapAccess<'de> for TreeFields<'_> {
    type Error = DeserializeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DeserializeError> {
        let Some(name) = self.next_name()? else {
            return Ok(None);
        };
        let key = seed.deserialize((&*name).into_deserializer());
        key.map(Some).map_err(|error| self.at_key(error))
    }

    // One copy for each type of value, and not one for each field.
    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, DeserializeError> {
        let (key, tree) = self
            .current
            .ok_or_else(|| <DeserializeError as de::Error>::custom("a value without a key"))?;
        let format_key = if self.keys == KeyKind::Format {
            key
        } else {
            ""
        };
        seed.deserialize(TreeDeserializer {
            tree,
            key: format_key,
            ..self.parent
        })
        .map_err(|error| error.inside_key(key, tree))
    }
}
