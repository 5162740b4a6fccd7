//! Properties that are rolled for each stack, such as affixes.

use std::{collections::BTreeMap, fmt, sync::Arc};

#[cfg(feature = "bevy")]
use bevy::prelude::{ReflectDefault, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{FactValue, ItemId, Symbol, names::lookup};

/// The value of one prop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PropValue {
    /// A boolean, a number or text.
    Single(FactValue),
    /// The ids that a prop's `table` dropped.
    List(Vec<ItemId>),
}

/// The form used in text formats: the plain value or list.
#[derive(Serialize, Deserialize)]
#[serde(remote = "PropValue", untagged)]
enum UntaggedPropValue {
    Single(FactValue),
    List(Vec<ItemId>),
}

/// The form used in binary formats, which need a tag to tell the variants apart.
#[derive(Serialize, Deserialize)]
#[serde(remote = "PropValue")]
enum TaggedPropValue {
    Single(FactValue),
    List(Vec<ItemId>),
}

impl Serialize for PropValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            UntaggedPropValue::serialize(self, serializer)
        } else {
            TaggedPropValue::serialize(self, serializer)
        }
    }
}

impl<'de> Deserialize<'de> for PropValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            UntaggedPropValue::deserialize(deserializer)
        } else {
            TaggedPropValue::deserialize(deserializer)
        }
    }
}

/// A stack's props, by name. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(
    from = "BTreeMap<Symbol, PropValue>",
    into = "BTreeMap<Symbol, PropValue>"
)]
// Scenes store the type path, so it must not follow this file.
#[cfg_attr(
    feature = "bevy",
    derive(bevy::reflect::Reflect),
    type_path = "bevy_loot::roll::props",
    reflect(opaque, Clone, Debug, Default, PartialEq, Serialize, Deserialize)
)]
pub struct Props(Option<Arc<BTreeMap<Symbol, PropValue>>>);

impl Props {
    /// A prop, if the stack has it.
    pub fn get(&self, name: impl Into<Symbol>) -> Option<&PropValue> {
        self.0.as_ref()?.get(&lookup(name))
    }

    fn single(&self, name: impl Into<Symbol>) -> Option<&FactValue> {
        if let PropValue::Single(value) = self.get(name)? {
            Some(value)
        } else {
            None
        }
    }

    /// A prop that is a number.
    pub fn number(&self, name: impl Into<Symbol>) -> Option<f64> {
        self.single(name)?.as_number()
    }

    /// A prop that is text.
    pub fn text(&self, name: impl Into<Symbol>) -> Option<&str> {
        self.single(name)?.as_text()
    }

    /// Whether a prop is set to `true`.
    pub fn is(&self, name: impl Into<Symbol>) -> bool {
        self.single(name)
            .and_then(FactValue::as_bool)
            .unwrap_or_default()
    }

    /// The ids of a prop that is a list, or an empty list.
    pub fn list(&self, name: impl Into<Symbol>) -> &[ItemId] {
        if let Some(PropValue::List(ids)) = self.get(name) {
            ids
        } else {
            &[]
        }
    }

    /// Sets a prop.
    pub fn set(&mut self, name: impl Into<Symbol>, value: impl Into<PropValue>) {
        Arc::make_mut(self.0.get_or_insert_default()).insert(name.into(), value.into());
    }

    /// Every prop, by name.
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &PropValue)> {
        self.0
            .iter()
            .flat_map(|props| props.iter())
            .map(|(name, value)| (*name, value))
    }

    /// Whether there are no props.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl<T: Into<FactValue>> From<T> for PropValue {
    fn from(value: T) -> Self {
        Self::Single(value.into().finite())
    }
}

impl From<BTreeMap<Symbol, PropValue>> for Props {
    fn from(props: BTreeMap<Symbol, PropValue>) -> Self {
        Self((!props.is_empty()).then(|| Arc::new(props)))
    }
}

impl From<Props> for BTreeMap<Symbol, PropValue> {
    fn from(props: Props) -> Self {
        props.0.map(Arc::unwrap_or_clone).unwrap_or_default()
    }
}

impl fmt::Display for PropValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(value) => value.fmt(f),
            Self::List(ids) => write!(
                f,
                "[{}]",
                ids.iter()
                    .map(|id| id.as_str())
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        }
    }
}
