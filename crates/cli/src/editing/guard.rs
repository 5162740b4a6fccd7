//! The last check of an edit: the new text must differ from the old one only as the edit says.

use bevy_loot_core::{
    format::{TableFile, parse_number},
    internal::{PathSegment, Problem, TableFileExt},
};
use serde_json::Value as Json;

use super::{
    change::Edit,
    key_path::{KeyPath, not_found},
    literal::{RULE_LISTS, typed_text},
    outline::to_json,
};

/// The document that an edit should give. A new value or rule is left out of it, since each format
/// spells those in its own way.
pub(super) struct Expected<'a> {
    document: Json,
    edit: &'a Edit,
    /// A sheet with one monster has its own table under that name too.
    alias: Option<String>,
}

impl<'a> Expected<'a> {
    pub(super) fn new(old: &TableFile, edit: &'a Edit) -> Result<Self, Problem> {
        let mut expected = Self {
            document: Json::Null,
            edit,
            alias: alias(old),
        };
        let mut document = expected.json(old);
        expected.change(&mut document).ok_or_else(not_found)?;
        expected.document = document;
        Ok(expected)
    }

    pub(super) fn check(&self, new: &TableFile) -> Result<(), Problem> {
        let mut document = self.json(new);
        if self.remove_new_part(&mut document) == Some(true) && document == self.document {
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
        // These two are left out when they are empty.
        for key in ["global", "goals"] {
            if document[key].is_null() {
                document[key] = Json::Array(Vec::new());
            }
        }
        document
    }

    fn find<'j>(&self, path: &KeyPath, document: &'j mut Json) -> Option<&'j mut Json> {
        match &path.0[..] {
            [PathSegment::Key(first), PathSegment::Key(name), rest @ ..]
                if first == "tables" && Some(&**name) == self.alias.as_deref() =>
            {
                KeyPath(rest.to_vec()).in_json(document.get_mut("drops")?)
            }
            _ => path.in_json(document),
        }
    }

    fn change(&self, document: &mut Json) -> Option<()> {
        match self.edit {
            Edit::Set { path, key, .. }
            | Edit::SetNumber { path, key, .. }
            | Edit::RemoveKey { path, key } => {
                self.find(path, document)?.as_object_mut()?.remove(key);
            }
            Edit::InsertRule { list, index, .. } => {
                let (parent, key) = list.split_key()?;
                if key == "drops" || RULE_LISTS.contains(&key) {
                    let parent = self.find(&parent, document)?.as_object_mut()?;
                    parent.entry(key).or_insert(Json::Array(Vec::new()));
                }
                (*index <= self.find(list, document)?.as_array()?.len()).then_some(())?;
            }
            Edit::RemoveRule { path } => {
                self.take_rule(path, document)?;
            }
            Edit::MoveRule { path, to } => {
                let rule = self.take_rule(path, document)?;
                let rules = self
                    .find(&path.split_index()?.0, document)?
                    .as_array_mut()?;
                (*to <= rules.len()).then(|| rules.insert(*to, rule))?;
            }
        }
        Some(())
    }

    fn take_rule(&self, path: &KeyPath, document: &mut Json) -> Option<Json> {
        let (list, index) = path.split_index()?;
        let rules = self.find(&list, document)?.as_array_mut()?;
        (index < rules.len()).then(|| rules.remove(index))
    }

    /// Returns whether the new value or rule was there.
    fn remove_new_part(&self, document: &mut Json) -> Option<bool> {
        let mut take = |path, key| Some(self.find(path, document)?.as_object_mut()?.remove(key));
        Some(match self.edit {
            // A sheet reads `no` as an empty cell.
            Edit::Set { path, key, .. } => take(path, key)?.is_some() || key == "featured",
            Edit::SetNumber { path, key, number } => {
                let read = parse_number(&typed_text(&take(path, key)??)?).ok()?;
                (read - number).abs() <= number * 1e-12
            }
            // The flat shape fills in an amount of 1.
            Edit::RemoveKey { path, key } => take(path, key)?.is_none() || key == "amount",
            Edit::InsertRule { list, index, keys } => {
                let rule = self.take_rule(&list.index(*index), document)?;
                keys.keys().all(|key| rule.get(key).is_some())
            }
            Edit::RemoveRule { .. } | Edit::MoveRule { .. } => true,
        })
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
