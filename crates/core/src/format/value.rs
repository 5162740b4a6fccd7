//! Values that have more than one shape in a file. [`spelling`](super::spelling) parses their text.

use std::{fmt, ops::RangeInclusive};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{
        self, MapAccess, SeqAccess,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};

use crate::{
    FactValue,
    model::{
        facts::serialize_number,
        shape::{self, FromShape},
    },
};

/// A chance, weight, scale, condition or formula as written: a number, or text such as `"1/50"`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(untagged))]
#[non_exhaustive]
pub enum Value {
    /// A bare number.
    Number(f64),
    /// Any other spelling.
    Text(String),
}

/// An `amount` or `rolls` as written.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(
    feature = "cli",
    derive(schemars::JsonSchema),
    schemars(deny_unknown_fields)
)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Count {
    /// `3`, `"2-5"`, `"2d6+1"` or `"=formula"`.
    Single(Value),
    /// Uniform between two formulas, both ends included.
    Between {
        /// The minimum.
        min: Value,
        /// The maximum.
        max: Value,
    },
}

/// The counter that a rule names, or its tiers, highest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum CounterNames {
    /// One counter.
    One(String),
    /// Counters that share one roll.
    Tiers(Vec<String>),
}

/// A `skip_owned` as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum SkipOwned {
    /// `true` is a count of 1.
    Switch(bool),
    /// An item is skipped once the recipient has this many.
    Count(u32),
}

impl From<bool> for SkipOwned {
    fn from(is_on: bool) -> Self {
        Self::Switch(is_on)
    }
}

impl From<u32> for SkipOwned {
    fn from(count: u32) -> Self {
        Self::Count(count)
    }
}

impl<'de> Deserialize<'de> for SkipOwned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match FactValue::deserialize(deserializer)? {
            FactValue::Bool(is_on) => Ok(is_on.into()),
            FactValue::Number(count) if count == f64::from(count as u32) => {
                Ok((count as u32).into())
            }
            _ => Err(de::Error::custom(
                "expected `true`, `false` or a whole number, without quotes",
            )),
        }
    }
}

/// An entry of `props`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum Prop {
    /// The same on every stack.
    Constant(FactValue),
    /// Computed for each stack.
    Rolled(Box<RolledProp>),
}

/// A prop that is computed for each stack. It has one of `value`, `range`, `formula`, `choose`,
/// `table` and `stacks`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RolledProp {
    /// A constant, for use with `chance`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<FactValue>,
    /// A whole number, written like an `amount`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Count>,
    /// A formula's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<Value>,
    /// One of these values, each with its weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choose: Option<Vec<(FactValue, Value)>>,
    /// The ids that this table drops, as a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The stacks that this table drops, each with its amount, rarity and props.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stacks: Option<String>,
    /// The chance that a stack has the prop at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance: Option<Value>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl CounterNames {
    /// Returns the names, highest tier first.
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Tiers(names) => names,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

macro_rules! value_from {
    ($($source:ty: $value:ident => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $convert
            }
        }

        impl From<$source> for Count {
            fn from(value: $source) -> Self {
                Self::Single(value.into())
            }
        }
    )*};
}

value_from! {
    &str: text => Self::Text(text.to_owned()),
    String: text => Self::Text(text),
    f64: number => Self::Number(number),
    i32: number => Self::Number(number.into()),
    u32: number => Self::Number(number.into()),
    u64: number => Self::Number(number as f64),
}

impl From<RangeInclusive<u64>> for Count {
    fn from(range: RangeInclusive<u64>) -> Self {
        let (min, max) = range.into_inner();
        if min == max {
            min.into()
        } else {
            format!("{min}-{max}").into()
        }
    }
}

impl From<&str> for CounterNames {
    fn from(name: &str) -> Self {
        Self::One(name.to_owned())
    }
}

impl<const N: usize> From<[&str; N]> for CounterNames {
    fn from(names: [&str; N]) -> Self {
        Self::Tiers(names.map(str::to_owned).into())
    }
}

impl<T: Into<FactValue>> From<T> for Prop {
    fn from(value: T) -> Self {
        Self::Constant(value.into())
    }
}

impl From<RolledProp> for Prop {
    fn from(prop: RolledProp) -> Self {
        Self::Rolled(Box::new(prop))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serialize_number(*number, serializer),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl FromShape for Value {
    const EXPECTING: &str = "a number, or text in quotes";

    fn from_scalar(value: FactValue) -> Self {
        match value {
            FactValue::Number(number) => Self::Number(number),
            other => Self::Text(other.to_string()),
        }
    }
}

impl FromShape for Count {
    const EXPECTING: &str = "a whole number, a range in quotes such as \"2-5\", or `min` and `max`";

    fn from_scalar(value: FactValue) -> Self {
        Self::Single(Value::from_scalar(value))
    }

    fn from_map<'de, A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Between {
            min: Value,
            max: Value,
            #[serde(rename = "note")]
            _note: Option<String>,
        }
        Between::deserialize(MapAccessDeserializer::new(map))
            .map(|Between { min, max, .. }| Self::Between { min, max })
    }
}

impl FromShape for CounterNames {
    const EXPECTING: &str =
        "the name of a counter that the file's `pity` defines, or a list of them";

    fn from_scalar(value: FactValue) -> Self {
        Self::One(value.to_string())
    }

    fn from_list<'de, A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Self::Tiers)
    }
}

impl FromShape for Prop {
    const EXPECTING: &str =
        "a constant, or one of `range`, `formula`, `choose`, `table` and `stacks`";

    fn from_scalar(value: FactValue) -> Self {
        Self::Constant(value)
    }

    fn from_map<'de, A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        RolledProp::deserialize(MapAccessDeserializer::new(map)).map(Self::from)
    }
}

macro_rules! deserialize_by_shape {
    ($($shaped:ty),*) => {$(
        impl<'de> Deserialize<'de> for $shaped {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                shape::deserialize(deserializer)
            }
        }
    )*};
}

deserialize_by_shape!(Value, Count, CounterNames, Prop);
