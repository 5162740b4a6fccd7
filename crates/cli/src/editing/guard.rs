//! The last check of an edit: the new text must differ from the old one only as the edit says.

use bevy_loot_core::{
    format::{TableFile, parse_number},
    internal::{PathSegment, Problem, TableFileExt},
};
use serde_json::{Map, Value as Json};

use super::{
    change::{Edit, Typed},
    key_path::{KeyPath, not_found, to_json},
    literal::typed_text,
};
use crate::names::keys::Role;

/// The document that an edit should give. A new value or entry is left out of it, since each format
/// spells those in its own way.
pub(super) struct Expected<'a> {
    document: Json,
    edits: &'a [&'a Edit],
    /// A sheet with one monster has its own table under that name too.
    alias: Option<String>,
}

impl<'a> Expected<'a> {
    pub(super) fn new(old: &TableFile, edits: &'a [&'a Edit]) -> Result<Self, Problem> {
        let mut expected = Self {
            document: Json::Null,
            edits,
            alias: alias(old),
        };
        let mut document = expected.json(old);
        for edit in edits {
            if let Edit::Move { path, list, .. } = edit
                && list.0.starts_with(&path.0)
            {
                return Err(Problem::new("a rule cannot move into itself"));
            }
            expected.change(edit, &mut document).ok_or_else(not_found)?;
        }
        expected.document = without_empty_keys(document);
        Ok(expected)
    }

    pub(super) fn check(&self, new: &TableFile) -> Result<(), Problem> {
        let mut document = self.json(new);
        if self
            .edits
            .iter()
            .all(|edit| self.remove_new_part(edit, &mut document) == Some(true))
            && without_empty_keys(document) == self.document
        {
            return Ok(());
        }
        let message =
            "this edit would change more than it should, because of how the file is laid out";
        Err(Problem::new(message).help("make it in the file's text"))
    }

    fn json(&self, file: &TableFile) -> Json {
        let mut document = to_json(file);
        if let Some(alias) = &self.alias {
            document["tables"][alias] = Json::Null;
        }
        document
    }

    /// Adds each key that is missing on the way, as an empty map.
    fn find<'j>(&self, path: &KeyPath, document: &'j mut Json) -> Option<&'j mut Json> {
        let (start, steps) = match &path.0[..] {
            [PathSegment::Key(first), PathSegment::Key(name), rest @ ..]
                if first == "tables" && Some(&**name) == self.alias.as_deref() =>
            {
                (document.get_mut("drops")?, rest)
            }
            all => (document, all),
        };
        steps.iter().try_fold(start, |value, step| match step {
            PathSegment::Key(key) => {
                let entry = value.as_object_mut()?.entry(&**key);
                Some(entry.or_insert(Map::new().into()))
            }
            PathSegment::Index(index) => value.get_mut(index),
        })
    }

    fn list<'j>(&self, path: &KeyPath, document: &'j mut Json) -> Option<&'j mut Vec<Json>> {
        let list = self.find(path, document)?;
        if list.as_object().is_some_and(Map::is_empty) {
            *list = Json::Array(Vec::new());
        }
        list.as_array_mut()
    }

    fn change(&self, edit: &Edit, document: &mut Json) -> Option<()> {
        match edit {
            Edit::Set { path, key, .. }
            | Edit::SetNumber { path, key, .. }
            | Edit::SetValue { path, key, .. }
            | Edit::RemoveKey { path, key } => {
                self.take_key(path, key, document)?;
            }
            Edit::Insert { list, index, .. } => {
                (*index <= self.list(list, document)?.len()).then_some(())?;
            }
            Edit::Remove { path } => {
                self.take_entry(path, document)?;
            }
            Edit::Move { path, list, to } => {
                if !path.is_in(list) {
                    self.take_key(path, "weight", document)?;
                }
                let entry = self.take_entry(path, document)?;
                let entries = self.list(&list.without(path), document)?;
                (*to <= entries.len()).then(|| entries.insert(*to, entry))?;
            }
        }
        Some(())
    }

    /// The inner `None` is for a key that was not there.
    fn take_key(&self, path: &KeyPath, key: &str, document: &mut Json) -> Option<Option<Json>> {
        match self.find(path, document)? {
            Json::Object(map) => Some(map.remove(key)),
            Json::Array(parts) => Some(Some(parts.get_mut(key.parse::<usize>().ok()?)?.take())),
            _ => None,
        }
    }

    fn take_entry(&self, path: &KeyPath, document: &mut Json) -> Option<Json> {
        let (list, index) = path.split_index()?;
        let entries = self.list(&list, document)?;
        (index < entries.len()).then(|| entries.remove(index))
    }

    /// Returns whether the new value or entry was there.
    fn remove_new_part(&self, edit: &Edit, document: &mut Json) -> Option<bool> {
        let mut take = |path, key| self.take_key(path, key, document);
        Some(match edit {
            // A sheet reads `no` as an empty cell.
            Edit::Set { path, key, .. } => take(path, key)?.is_some() || key == "featured",
            Edit::SetNumber { path, key, number } => {
                let read = parse_number(&typed_text(Role::Unknown, &take(path, key)??)?).ok()?;
                (read - number).abs() <= number * 1e-12
            }
            Edit::SetValue { path, key, value } => has_keys_of(value, &take(path, key)??),
            // The flat shape fills in an amount of 1.
            Edit::RemoveKey { path, key } => take(path, key)?.is_none() || key == "amount",
            Edit::Insert { list, index, value } => {
                has_keys_of(value, &self.take_entry(&list.index(*index), document)?)
            }
            // In a sheet, a row is in a `pick` because it has a weight.
            Edit::Move { path, list, to } if !path.is_in(list) => {
                (self.take_key(&list.without(path).index(*to), "weight", document)).is_some()
            }
            Edit::Remove { .. } | Edit::Move { .. } => true,
        })
    }
}

fn has_keys_of(typed: &Typed, read: &Json) -> bool {
    match typed {
        Typed::Map(keys) => keys.keys().all(|key| read.get(key).is_some()),
        Typed::Text(_) | Typed::List(_) => true,
    }
}

/// A document leaves out most keys whose map or list is empty, so those cannot be compared.
fn without_empty_keys(value: Json) -> Json {
    let is_empty = |value: &Json| match value {
        Json::Object(map) => map.is_empty(),
        Json::Array(entries) => entries.is_empty(),
        _ => false,
    };
    match value {
        Json::Array(entries) => entries.into_iter().map(without_empty_keys).collect(),
        Json::Object(map) => (map.into_iter())
            .map(|(key, value)| (key, without_empty_keys(value)))
            .filter(|(_, value)| !is_empty(value))
            .collect(),
        other => other,
    }
}

fn alias(file: &TableFile) -> Option<String> {
    let root = file.root().spans()?;
    let own = root.fields.get("drops")?.entries.first()?;
    let mut tables = root.fields.get("tables")?.fields.iter();
    let (name, _) = tables.find(|(_, rules)| {
        rules
            .entries
            .first()
            .is_some_and(|first| first.value == own.value)
    })?;
    Some(name.clone())
}
