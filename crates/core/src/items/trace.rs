//! Finds the [`Shape`] of a type through its `Deserialize`.
//!
//! Serde has no reflection, but a type says what it wants when it is deserialized. So the type is
//! given one [`Sample`] for each of its parts. A sample leads to that part, and there the
//! deserializer stops with the request that it got. A field is required if the type misses it.

use std::fmt::Display;

use serde::{
    Deserializer,
    de::{
        self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor,
        value::{MapDeserializer, SeqDeserializer, StrDeserializer},
    },
};

use super::shape::{Field, Shape};

/// How deeply options, lists and structs are followed.
const MAX_DEPTH: usize = 12;

type Names = &'static [&'static str];

/// Gives a sample to one part of the type.
type Run<'a> = &'a dyn Fn(Sample) -> Stop;

#[derive(Clone)]
enum Sample {
    /// Stop here, with the type's request.
    Ask,
    /// Any value of the kind that is asked for, or none for an option or a list.
    Plain,
    /// The content of an option or a list.
    Inner(Box<Sample>),
    Variant(&'static str, Box<Sample>),
    Fields(Vec<(&'static str, Sample)>),
    /// Like `Fields`, but it stops once the struct is made.
    Trial(Vec<(&'static str, Sample)>),
}

#[derive(Debug, thiserror::Error)]
#[error("the trace stopped")]
enum Stop {
    Leaf(Shape),
    Option,
    List,
    Struct(Names),
    Enum(Names),
    Missing(&'static str),
    Accepted,
    Refused,
}

impl de::Error for Stop {
    fn custom<T: Display>(_: T) -> Self {
        Self::Refused
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }
}

pub(super) fn shape_of<T: DeserializeOwned>() -> Shape {
    let run = |sample| T::deserialize(sample).err().unwrap_or(Stop::Accepted);
    shape(&run, &[])
}

/// `outer` has the names of each type around this one, so that a recursive type ends.
fn shape(run: Run<'_>, outer: &[Names]) -> Shape {
    let inside = |names: Names| [outer, &[names]].concat();
    let content = || {
        let run = |sample| run(Sample::Inner(Box::new(sample)));
        Box::new(shape(&run, &inside(&[])))
    };
    match run(Sample::Ask) {
        Stop::Leaf(shape) => shape,
        _ if outer.len() == MAX_DEPTH => Shape::Any,
        Stop::Option => Shape::Option(content()),
        Stop::List => Shape::List(content()),
        Stop::Struct(names) if !outer.contains(&names) => {
            Shape::Struct(fields(run, names, &inside(names)))
        }
        Stop::Enum(names) if !outer.contains(&names) => {
            let variant = |name| {
                let run = |sample| run(Sample::Variant(name, Box::new(sample)));
                shape(&run, &inside(names))
            };
            let variants = names.iter().map(|&name| (name.into(), variant(name)));
            Shape::Enum {
                variants: variants.collect(),
                is_open: matches!(variant("\0"), Shape::Unit),
            }
        }
        _ => Shape::Any,
    }
}

fn fields(run: Run<'_>, names: Names, outer: &[Names]) -> Vec<Field> {
    let field = |&name: &&'static str| Field {
        name: name.to_owned(),
        aliases: Vec::new(),
        shape: shape(&|sample| run(Sample::Fields(vec![(name, sample)])), outer),
        is_required: false,
    };
    let mut fields: Vec<Field> = names.iter().map(field).collect();

    // Serde misses one field at a time. If it refuses a sample, the later fields stay optional.
    let mut given = Vec::new();
    let mut aliases = Vec::new();
    while let Stop::Missing(missing) = run(Sample::Trial(given.clone()))
        && let Some(field) = fields.iter_mut().find(|field| field.name == missing)
        && !field.is_required
    {
        field.is_required = true;
        let value = sample(&field.shape);
        for &other in names.iter().filter(|&&other| other != missing) {
            let mut with_other = given.clone();
            with_other.push((other, value.clone()));
            match run(Sample::Trial(with_other)) {
                Stop::Missing(still) if still == missing => {}
                Stop::Missing(_) | Stop::Accepted => {
                    field.aliases.push(other.to_owned());
                    aliases.push(other);
                }
                _ => {}
            }
        }
        given.push((missing, value));
    }
    fields.retain(|field| !aliases.contains(&field.name.as_str()));
    fields
}

/// A value that a prop could give.
fn sample(shape: &Shape) -> Sample {
    match shape.variant_ids().first() {
        Some(id) => Sample::Variant(id.as_str(), Box::new(Sample::Plain)),
        None => Sample::Plain,
    }
}

impl<'de> IntoDeserializer<'de, Stop> for Sample {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl Sample {
    fn leaf<T>(self, shape: Shape, visit: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
        match self {
            Self::Ask => Err(Stop::Leaf(shape)),
            _ => visit(),
        }
    }
}

macro_rules! leaves {
    ($($($method:ident)+: $shape:expr => $visit:ident($($value:expr)?);)*) => {$(
        leaves!(@each $($method)+: $shape => $visit, ($($value)?));
    )*};
    (@each $($method:ident)+: $shape:expr => $visit:ident, $arguments:tt) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
            self.leaf($shape, || visitor.$visit$arguments)
        }
    )+};
}

fn integer(min: impl Into<i64>, max: impl Into<u64>) -> Shape {
    Shape::Integer {
        min: min.into(),
        max: max.into(),
    }
}

impl<'de> Deserializer<'de> for Sample {
    type Error = Stop;

    leaves! {
        deserialize_any deserialize_ignored_any: Shape::Any => visit_u64(1);
        deserialize_unit: Shape::Unit => visit_unit();
        deserialize_bool: Shape::Bool => visit_bool(false);
        deserialize_u8: integer(0, u8::MAX) => visit_u64(1);
        deserialize_u16: integer(0, u16::MAX) => visit_u64(1);
        deserialize_u32: integer(0, u32::MAX) => visit_u64(1);
        deserialize_u64 deserialize_u128: integer(0, u64::MAX) => visit_u64(1);
        deserialize_i8: integer(i8::MIN, i8::MAX as u64) => visit_u64(1);
        deserialize_i16: integer(i16::MIN, i16::MAX as u64) => visit_u64(1);
        deserialize_i32: integer(i32::MIN, i32::MAX as u64) => visit_u64(1);
        deserialize_i64 deserialize_i128: integer(i64::MIN, i64::MAX as u64) => visit_u64(1);
        deserialize_f32 deserialize_f64: Shape::Float => visit_f64(1.0);
        deserialize_char deserialize_str deserialize_string deserialize_identifier:
            Shape::Text => visit_str("a");
        deserialize_bytes deserialize_byte_buf deserialize_map: Shape::Unsupported => visit_unit();
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        match self {
            Self::Ask => Err(Stop::Option),
            Self::Inner(inner) => visitor.visit_some(*inner),
            _ => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        let element = match self {
            Self::Ask => return Err(Stop::List),
            Self::Inner(inner) => Some(*inner),
            _ => None,
        };
        visitor.visit_seq(SeqDeserializer::new(element.into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let (fields, is_trial) = match self {
            Self::Ask => return Err(Stop::Struct(names)),
            Self::Fields(fields) => (fields, false),
            Self::Trial(fields) => (fields, true),
            _ => return Err(Stop::Refused),
        };
        let value = visitor.visit_map(MapDeserializer::new(fields.into_iter()))?;
        if is_trial {
            Err(Stop::Accepted)
        } else {
            Ok(value)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        match self {
            Self::Ask => Err(Stop::Enum(names)),
            variant => visitor.visit_enum(variant),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Stop> {
        self.deserialize_map(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_map(visitor)
    }
}

impl<'de> de::EnumAccess<'de> for Sample {
    type Error = Stop;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Stop> {
        let Self::Variant(name, data) = self else {
            return Err(Stop::Refused);
        };
        Ok((seed.deserialize(StrDeserializer::<Stop>::new(name))?, *data))
    }
}

impl<'de> de::VariantAccess<'de> for Sample {
    type Error = Stop;

    fn unit_variant(self) -> Result<(), Stop> {
        self.leaf(Shape::Unit, || Ok(()))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Stop> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Stop> {
        self.deserialize_map(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Stop> {
        self.deserialize_struct("", names, visitor)
    }
}
