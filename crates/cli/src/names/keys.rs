//! The keys of the format, as its JSON Schema describes them.

use std::sync::LazyLock;

use super::entries::Entry;
use bevy_loot_core::internal::{HashMap, IndexMap, json_schema};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// A key of the format.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Key {
    /// The schema's name for what has this key, such as `Rule`.
    pub(crate) owner: String,
    pub(crate) name: String,
    pub(crate) description: String,
    is_required: bool,
    /// Whether its value has names that the designer chose as keys. The fields below are then about
    /// the value of each name.
    is_map: bool,
    /// Whether the value of each of those names has names as keys too.
    has_inner_maps: bool,
    /// Whether its value may be a list.
    pub(crate) is_list: bool,
    /// Whether that list has only names.
    pub(crate) is_name_list: bool,
    /// The owner of the keys inside its value, or inside each entry of its list.
    nested: Option<String>,
    /// Whether its value may be one text. A formula does not count.
    pub(crate) takes_text: bool,
    takes_number: bool,
    /// Whether its text may be a formula.
    pub(crate) takes_formula: bool,
    pub(crate) is_switch: bool,
    /// The texts that it allows, each with its meaning.
    pub(crate) choices: Vec<(String, String)>,
}

/// The keys of each owner.
pub(crate) static KEYS: LazyLock<HashMap<String, IndexMap<String, Key>>> = LazyLock::new(|| {
    let schema = json_schema();
    let definitions = &schema["definitions"];
    let mut all = HashMap::default();
    for (owner, definition) in definitions.as_object().into_iter().flatten() {
        let shapes = [definition].into_iter().chain(alternatives(definition));
        let mut keys = IndexMap::default();
        let properties = shapes.filter_map(|shape| Some((shape, shape["properties"].as_object()?)));
        let properties =
            properties.flat_map(|(shape, all)| all.iter().map(move |own| (shape, own)));
        for (shape, (name, property)) in properties {
            let required = shape["required"].as_array();
            let mut key = Key {
                owner: owner.clone(),
                name: name.clone(),
                description: description(property),
                is_required: required.is_some_and(|all| all.iter().any(|own| own == name)),
                ..Key::default()
            };
            key.add_shape(property, owner, definitions);
            keys.insert(name.clone(), key);
        }
        all.insert(owner.clone(), keys);
    }
    all
});

fn alternatives(shape: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["anyOf", "oneOf", "allOf"].map(|key| shape[key].as_array());
    lists.into_iter().flatten().flatten()
}

fn description(shape: &Value) -> String {
    let text = shape["description"].as_str().unwrap_or_default();
    text.replace('\n', " ")
}

impl Key {
    /// Whether the schema allows any value, as for an item's `data`.
    fn takes_anything(&self) -> bool {
        let takes_single = self.takes_text || self.takes_number || self.takes_formula;
        !takes_single && !self.is_switch && !self.is_list && self.nested.is_none()
    }

    /// Notes what a value of this shape may be. `name` is the definition that the shape is in.
    fn add_shape(&mut self, shape: &Value, name: &str, definitions: &Value) {
        if let Some((_, target)) = shape["$ref"]
            .as_str()
            .and_then(|path| path.rsplit_once('/'))
        {
            if target == "Value" {
                self.takes_formula = true;
            } else {
                self.add_shape(&definitions[target], target, definitions);
            }
            return;
        }
        if shape["properties"].is_object() {
            self.nested = Some(name.to_owned());
            return;
        }
        if let Some(text) = shape["const"].as_str() {
            self.choices.push((text.to_owned(), description(shape)));
        }
        let is_a = |kind: &str| shape["type"] == kind || shape["type"][0] == kind;
        self.is_switch |= is_a("boolean");
        self.takes_text |= is_a("string");
        self.takes_number |= is_a("number") || is_a("integer");
        self.is_list |= is_a("array");
        if shape["items"]["type"] == "string" {
            self.is_name_list = true;
            return;
        }
        self.has_inner_maps |= shape["additionalProperties"]["additionalProperties"].is_object();
        self.is_map |= shape["additionalProperties"].is_object();
        let inner = [&shape["items"], &shape["additionalProperties"]];
        let tuple = shape["items"].as_array().into_iter().flatten();
        for inner in alternatives(shape).chain(inner).chain(tuple) {
            if inner.is_object() {
                self.add_shape(inner, name, definitions);
            }
        }
    }
}

/// What an entry of a file is.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The file, by the owner of its keys.
    File(&'static str),
    /// A key of the format, or an element of its list.
    Key(&'static Key),
    /// A name that the designer chose under this key, or an element of its list.
    Named(&'static Key),
    Unknown,
}

impl Role {
    /// The keys of the format that may be written inside it.
    pub(crate) fn keys(self) -> Option<&'static IndexMap<String, Key>> {
        match self {
            Self::File(owner) => KEYS.get(owner),
            Self::Key(key) if key.is_map => None,
            Self::Key(key) | Self::Named(key) => KEYS.get(key.nested.as_ref()?),
            Self::Unknown => None,
        }
    }

    /// The key that describes its value.
    pub(crate) fn key(self) -> Option<&'static Key> {
        match self {
            Self::Key(key) | Self::Named(key) => Some(key),
            Self::File(_) | Self::Unknown => None,
        }
    }

    /// Whether the keys inside it are names that the designer chose.
    pub(crate) fn has_names(self) -> bool {
        match self {
            Self::Key(key) => key.is_map || key.takes_anything(),
            Self::Unknown => true,
            Self::Named(key) => key.has_inner_maps,
            Self::File(_) => false,
        }
    }

    /// Whether its value is text even if it looks like a number, as the item `1001` is.
    pub(crate) fn holds_text(self) -> bool {
        self.key().is_some_and(|key| {
            (key.takes_text || key.is_name_list) && !key.takes_number && !key.takes_formula
        })
    }

    /// The role of the key `name` inside it.
    pub(crate) fn child(self, name: &str) -> Self {
        match self {
            Self::Key(key) if key.is_map => Self::Named(key),
            _ => {
                let key = self.keys().and_then(|keys| keys.get(name));
                key.map_or(Self::Unknown, Self::Key)
            }
        }
    }
}

/// The role of each of `entries`.
pub(crate) fn roles(entries: &[Entry]) -> Vec<Role> {
    let is_flat = entries.iter().any(|entry| {
        entry.parent == 0
            && entry
                .key
                .as_ref()
                .is_some_and(|key| key.text == "dropTable")
    });
    let mut roles = vec![Role::File(if is_flat { "FlatFile" } else { "Document" })];
    for entry in entries.iter().skip(1) {
        let outer = roles[entry.parent];
        roles.push(
            entry
                .key
                .as_ref()
                .map_or(outer, |key| outer.child(&key.text)),
        );
    }
    roles
}
