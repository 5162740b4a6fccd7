//! Facts: the named values that conditions and formulas read.

use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

#[cfg(feature = "bevy")]
use bevy_ecs::prelude::Component;
#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{Reflect, ReflectDeserialize, ReflectSerialize, TypePath};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::names::Lookup;
use crate::{Symbol, support::json_number, support::sorted_map::SortedMap};

/// The value of a fact.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(untagged))]
#[cfg_attr(
    feature = "bevy",
    derive(Reflect),
    type_path = "bevy_loot::facts",
    reflect(Clone, Debug, PartialEq, Serialize, Deserialize)
)]
#[non_exhaustive]
pub enum FactValue {
    /// True or false.
    Bool(bool),
    /// A number.
    Number(f64),
    /// Text.
    Text(Arc<str>),
}

/// The type of a fact or a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FactKind {
    /// True or false.
    Bool,
    /// A number.
    Number,
    /// Text.
    Text,
}

impl FactValue {
    /// Returns the type of the value.
    pub fn kind(&self) -> FactKind {
        match self {
            Self::Bool(_) => FactKind::Bool,
            Self::Number(_) => FactKind::Number,
            Self::Text(_) => FactKind::Text,
        }
    }

    /// Returns the boolean, or `None` for another type.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// Returns the number, or `None` for another type.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// Returns the text, or `None` for another type.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// Replaces -0 and any number that is not finite with 0. JSON cannot store infinity or NaN.
    pub(crate) fn finite(self) -> Self {
        match self {
            Self::Number(value) if !value.is_finite() || value == 0.0 => Self::Number(0.0),
            other => other,
        }
    }
}

impl PartialEq for FactValue {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for FactValue {}

impl Hash for FactValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => value.hash(state),
            Self::Number(value) => value.to_bits().hash(state),
            Self::Text(value) => value.hash(state),
        }
    }
}

impl fmt::Display for FactValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

impl fmt::Display for FactKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::Text => "text",
        })
    }
}

impl From<bool> for FactValue {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for FactValue {
    fn from(value: &str) -> Self {
        Self::Text(value.into())
    }
}

impl From<String> for FactValue {
    fn from(value: String) -> Self {
        Self::Text(value.into())
    }
}

impl From<f32> for FactValue {
    /// Keeps the decimal that was written, so that `0.1_f32` equals a table's `0.1`.
    fn from(value: f32) -> Self {
        Self::Number(value.to_string().parse().unwrap_or_default())
    }
}

macro_rules! fact_from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for FactValue {
            fn from(value: $number) -> Self {
                Self::Number(value as f64)
            }
        }
    )*};
}

fact_from_numbers!(f64, i8, i16, i32, i64, u8, u16, u32, u64, usize);

/// The form used in binary formats, which need a tag to tell the types apart.
#[derive(Serialize, Deserialize)]
#[serde(remote = "FactValue")]
enum TaggedFactValue {
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
}

impl Serialize for FactValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return TaggedFactValue::serialize(self, serializer);
        }
        match self {
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(value) => serialize_number(*value, serializer),
            Self::Text(value) => serializer.serialize_str(value),
        }
    }
}

/// Writes a whole number without a decimal point, as a designer would.
pub(crate) fn serialize_number<S: Serializer>(
    value: f64,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 && value.abs() <= (1u64 << 53) as f64 {
        serializer.serialize_i64(value as i64)
    } else {
        serializer.serialize_f64(value)
    }
}

impl<'de> Deserialize<'de> for FactValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(FactVisitor)
        } else {
            TaggedFactValue::deserialize(deserializer)
        }
    }
}

struct FactVisitor;

impl<'de> de::Visitor<'de> for FactVisitor {
    type Value = FactValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, text, true or false")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<FactValue, E> {
        Ok(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<FactValue, E> {
        Ok(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<FactValue, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<FactValue, E> {
        if value.is_finite() {
            Ok(value.into())
        } else {
            Err(E::custom(format!("`{value}` is not a finite number")))
        }
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<FactValue, A::Error> {
        match map.next_key::<String>() {
            Ok(Some(key)) if key == json_number::KEY => {
                self.visit_f64(json_number::next_number(&mut map)?)
            }
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<FactValue, E> {
        Ok(value.into())
    }
}

/// Facts about a player, a monster or the world. Cloning is cheap.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::LootFacts;
/// let facts = LootFacts::default().with("level", 12).with("biome", "swamp");
/// assert_eq!(facts.get("level"), Some(&12.into()));
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(
    from = "SortedMap<Symbol, FactValue>",
    into = "SortedMap<Symbol, FactValue>"
)]
// `plugin/reflection.rs` implements `Reflect`.
#[cfg_attr(
    feature = "bevy",
    derive(Component, TypePath),
    type_path = "bevy_loot::facts"
)]
pub struct LootFacts(
    /// Sorted by name. `None` when empty, so that the default allocates nothing.
    Option<Arc<Vec<(Symbol, FactValue)>>>,
);

impl LootFacts {
    pub(crate) const NONE: Self = Self(None);

    /// Sets a fact and returns `self`, so that calls can be chained.
    #[must_use]
    pub fn with(mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        self.set(name, value);
        self
    }

    /// Sets a fact. A number that is not finite is stored as 0.
    pub fn set(&mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) {
        let (name, value) = (name.into(), value.into().finite());
        let facts = Arc::make_mut(self.0.get_or_insert_default());
        match search(facts, name) {
            Ok(index) => facts[index].1 = value,
            Err(index) => facts.insert(index, (name, value)),
        }
    }

    /// Removes a fact and returns its value. A formula then reads the fact from the next scope:
    /// the recipient, the source, the world, and last the default.
    pub fn remove(&mut self, name: impl Lookup<Symbol>) -> Option<FactValue> {
        let facts = Arc::make_mut(self.0.as_mut()?);
        let (_, removed) = facts.remove(search(facts, name.lookup().ok()?).ok()?);
        if facts.is_empty() {
            self.0 = None;
        }
        Some(removed)
    }

    /// Returns the value of a fact, if it is set here.
    #[inline(always)]
    pub fn get(&self, name: impl Lookup<Symbol>) -> Option<&FactValue> {
        let (facts, name) = (self.0.as_ref()?, name.lookup().ok()?);
        // Testing names for equality is so much faster than ordering them that it wins for any usual count.
        Some(&facts.iter().find(|(own, _)| *own == name)?.1)
    }

    /// Iterates over the facts, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &FactValue)> {
        self.0
            .iter()
            .flat_map(|facts| facts.iter())
            .map(|(name, value)| (*name, value))
    }

    /// Returns `true` if no fact is set.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

#[inline(never)]
fn search(facts: &[(Symbol, FactValue)], name: Symbol) -> Result<usize, usize> {
    facts.binary_search_by_key(&name, |(name, _)| *name)
}

#[cfg(feature = "bevy")]
impl LootFacts {
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&Symbol, &FactValue)> {
        let facts = self.0.iter().flat_map(|facts| facts.iter());
        facts.map(|(name, value)| (name, value))
    }

    pub(crate) fn entry_mut(&mut self, name: Symbol) -> Option<&mut FactValue> {
        let facts = Arc::make_mut(self.0.as_mut()?);
        let index = search(facts, name).ok()?;
        Some(&mut facts[index].1)
    }
}

impl<N: Into<Symbol>, V: Into<FactValue>> FromIterator<(N, V)> for LootFacts {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(facts: I) -> Self {
        facts
            .into_iter()
            .fold(Self::default(), |all, (name, value)| all.with(name, value))
    }
}

impl From<SortedMap<Symbol, FactValue>> for LootFacts {
    fn from(facts: SortedMap<Symbol, FactValue>) -> Self {
        facts.into_iter().collect()
    }
}

impl From<LootFacts> for SortedMap<Symbol, FactValue> {
    fn from(facts: LootFacts) -> Self {
        facts.0.map(Arc::unwrap_or_clone).unwrap_or_default().into()
    }
}

impl fmt::Debug for LootFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// The facts as a list: `expert = true, level = 30`.
impl fmt::Display for LootFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts = self.iter().map(|(name, value)| format!("{name} = {value}"));
        f.write_str(&facts.collect::<Vec<_>>().join(", "))
    }
}
