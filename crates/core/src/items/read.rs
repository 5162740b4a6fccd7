//! Deserializes a game's type from a stack.

use std::cell::Cell;

use serde::{
    Deserializer,
    de::{
        self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor,
        value::{SeqDeserializer, StrDeserializer},
    },
    forward_to_deserialize_any,
};

use super::error::ItemError;
use crate::{
    FactValue, ItemId, Limit,
    model::{
        fraction::round_down,
        props::{PropValue, Props},
        stack::Stack,
    },
    roll::Rolled,
};

static NO_PROPS: Props = Props::NONE;

impl ItemId {
    /// Converts the id to the variant of the game's enum that has this name in serde. For a variant
    /// with data, use [`Stack::to_item`].
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::ItemId;
    /// #[derive(serde::Deserialize, Debug, PartialEq)]
    /// #[serde(rename_all = "snake_case")]
    /// enum Item { Gold, HeroShard }
    ///
    /// assert_eq!(ItemId::new("hero_shard").to_enum(), Ok(Item::HeroShard));
    /// let error = ItemId::new("glod").to_enum::<Item>().unwrap_err();
    /// assert_eq!(error.to_string(), "no variant is spelt `glod`; did you mean `gold`?");
    /// ```
    pub fn to_enum<T: DeserializeOwned>(self) -> Result<T, ItemError> {
        T::deserialize(StrDeserializer::new(self.as_str()))
    }
}

impl Stack {
    /// The stack as a value of the game's type.
    ///
    /// The id chooses the variant. A single unnamed field takes the amount. Named fields take the
    /// props, and one called `amount` takes the amount.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::Stack;
    /// #[derive(serde::Deserialize, Debug, PartialEq)]
    /// #[serde(rename_all = "snake_case")]
    /// enum Item { Gold(u32), Sword { level: u8 } }
    ///
    /// assert_eq!(Stack::new("gold", 25).to_item(), Ok(Item::Gold(25)));
    /// let mut sword = Stack::new("sword", 1);
    /// sword.props.set("level", 3);
    /// assert_eq!(sword.to_item(), Ok(Item::Sword { level: 3 }));
    /// ```
    pub fn to_item<T: DeserializeOwned>(&self) -> Result<T, ItemError> {
        let notes = Notes::default();
        let value = read(self.item, self.amount, &self.props, &notes)?;
        match (notes.clamped.take(), notes.taken.get()) {
            (Some(error), _) => Err(error),
            (_, Some(max)) if max < self.amount => Err(too_large(self.amount, max)),
            _ => Ok(value),
        }
    }
}

impl Rolled {
    /// What dropped, as values of the game's type. See [`Stack::to_item`].
    ///
    /// No amount is lost: a stack of three `bat`s gives three values, unless the variant has a field
    /// for the amount.
    pub fn to_items<T: DeserializeOwned>(&self) -> Result<Vec<T>, ItemError> {
        match to_items(&self.stacks)? {
            (values, None) => Ok(values),
            (_, Some(clamped)) => Err(clamped),
        }
    }
}

/// The values of whole stacks. A value that has no field for the amount is repeated.
///
/// A number that is outside its field becomes the nearest that fits, and its error comes with the values.
pub fn to_items<T: DeserializeOwned>(
    stacks: &[Stack],
) -> Result<(Vec<T>, Option<ItemError>), ItemError> {
    let (mut values, mut first_clamped) = (Vec::new(), None);
    for stack in stacks {
        let push = |value, _| values.push(value);
        let named = |error| ItemError::new(format!("the item `{}`: {error}", stack.item));
        let clamped = read_parts(stack.item, stack.amount, &stack.props, 1, push).map_err(named)?;
        first_clamped = first_clamped.or(clamped.map(named));
    }
    Ok((values, first_clamped))
}

/// Gives `each` the value of a stack, with its amount. It gives several if the amount is too large
/// for its field.
///
/// A number that is outside its field becomes the nearest that fits. The value is then given, and
/// the error is returned too.
#[inline]
pub fn read_values<T: DeserializeOwned>(
    item: ItemId,
    amount: u64,
    props: &Props,
    each: impl FnMut(T, u64),
) -> Result<(), ItemError> {
    read_parts(item, amount, props, u64::MAX, each)?.map_or(Ok(()), Err)
}

/// A value without a field for the amount stands for at most `plain_part`.
#[inline]
fn read_parts<T: DeserializeOwned>(
    item: ItemId,
    amount: u64,
    props: &Props,
    plain_part: u64,
    mut each: impl FnMut(T, u64),
) -> Result<Option<ItemError>, ItemError> {
    let notes = Notes::default();
    let mut left = amount;
    while left > 0 {
        let value = read(item, left, props, &notes)?;
        let part = notes.taken.get().unwrap_or(plain_part).min(left);
        if part < left && left / part > Limit::Stacks.max() {
            return Err(too_large(left, part));
        }
        each(value, part);
        left -= part;
    }
    Ok(notes.clamped.take())
}

#[inline]
fn read<T: DeserializeOwned>(
    item: ItemId,
    amount: u64,
    props: &Props,
    notes: &Notes,
) -> Result<T, ItemError> {
    let stack = StackRef {
        id: item.as_str(),
        amount,
        props,
        is_outermost: true,
    };
    T::deserialize(Reader {
        part: Part::Stack(stack),
        notes,
    })
}

#[cold]
fn too_large(amount: u64, max: u64) -> ItemError {
    ItemError::new(format!(
        "the amount is {amount}, and one value holds at most {max}"
    ))
}

/// What reading found, besides the value.
#[derive(Default)]
struct Notes {
    /// How much of the amount went into a field.
    taken: Cell<Option<u64>>,
    clamped: Cell<Option<ItemError>>,
}

#[derive(Clone, Copy)]
struct StackRef<'a> {
    id: &'a str,
    amount: u64,
    props: &'a Props,
    is_outermost: bool,
}

impl<'a> StackRef<'a> {
    fn of_id(id: &'a str) -> Self {
        Self {
            id,
            amount: 1,
            props: &NO_PROPS,
            is_outermost: false,
        }
    }
}

#[derive(Clone, Copy)]
enum Part<'a> {
    /// A whole stack, whose id is not used yet.
    Stack(StackRef<'a>),
    /// The amount and the props of a stack.
    Data(StackRef<'a>),
    Prop(&'a PropValue),
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    part: Part<'a>,
    notes: &'a Notes,
}

impl<'a> Reader<'a> {
    fn at(self, part: Part<'a>) -> Self {
        Self { part, ..self }
    }

    #[inline]
    fn amount(self, stack: StackRef<'_>, max: u64) -> u64 {
        let amount = stack.amount.min(max);
        if stack.is_outermost {
            self.notes.taken.set(Some(amount));
        } else if amount < stack.amount {
            self.notes.clamped.set(Some(too_large(stack.amount, max)));
        }
        amount
    }

    /// The result of a formula is rounded down, as an amount is.
    fn whole_number(self, number: f64, min: i64, max: u64) -> i64 {
        let whole = round_down(number);
        let fitted = whole.clamp(min as f64, max as f64);
        if fitted != whole {
            let message = format!("a prop is {number}, and its field holds {min} to {max}");
            self.notes.clamped.set(Some(ItemError::new(message)));
        }
        fitted as i64
    }

    #[inline]
    fn integer<'de, V: Visitor<'de>>(
        self,
        min: i64,
        max: u64,
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        match self.part {
            Part::Data(stack) => visitor.visit_u64(self.amount(stack, max)),
            Part::Prop(&PropValue::Single(FactValue::Number(number))) => {
                visitor.visit_i64(self.whole_number(number, min, max))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn list<'de, V: Visitor<'de>>(
        self,
        stacks: impl Iterator<Item = StackRef<'a>>,
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        let readers = stacks.map(|stack| self.at(Part::Stack(stack)));
        visitor.visit_seq(SeqDeserializer::new(readers))
    }
}

macro_rules! integers {
    ($($method:ident: $integer:ty),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ItemError> {
            self.integer(<$integer>::MIN as i64, <$integer>::MAX as u64, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = ItemError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ItemError> {
        match self.part {
            Part::Stack(stack) => visitor.visit_str(stack.id),
            Part::Data(stack) => visitor.visit_u64(self.amount(stack, u64::MAX)),
            Part::Prop(PropValue::Single(value)) => match *value {
                FactValue::Bool(value) => visitor.visit_bool(value),
                FactValue::Number(number) if number == number as i64 as f64 => {
                    visitor.visit_i64(number as i64)
                }
                FactValue::Number(number) => visitor.visit_f64(number),
                FactValue::Text(ref text) => visitor.visit_str(text),
            },
            Part::Prop(PropValue::List(ids)) => {
                self.list(ids.iter().map(|id| StackRef::of_id(id)), visitor)
            }
            Part::Prop(PropValue::Stacks(stacks)) => {
                let stacks = stacks.iter().map(|stack| StackRef {
                    amount: stack.amount,
                    props: &stack.props,
                    ..StackRef::of_id(&stack.item)
                });
                self.list(stacks, visitor)
            }
        }
    }

    integers! {
        deserialize_u8: u8, deserialize_u16: u16, deserialize_u32: u32, deserialize_u64: u64,
        deserialize_i8: i8, deserialize_i16: i16, deserialize_i32: i32, deserialize_i64: i64,
        deserialize_u128: u64, deserialize_i128: i64
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf seq tuple tuple_struct map identifier ignored_any
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        let stack = match self.part {
            Part::Stack(stack) => stack,
            Part::Prop(PropValue::Single(FactValue::Text(text))) => StackRef::of_id(text),
            _ => return self.deserialize_any(visitor),
        };
        visitor.visit_enum(Variant(stack, self.notes))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        let (Part::Stack(stack) | Part::Data(stack)) = self.part else {
            return self.deserialize_any(visitor);
        };
        visitor.visit_map(Fields {
            stack,
            has_id: matches!(self.part, Part::Stack(_)),
            names: names.iter(),
            current: ("", self),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ItemError> {
        visitor.visit_some(self)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ItemError> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        visitor.visit_newtype_struct(self)
    }
}

impl<'de> IntoDeserializer<'de, ItemError> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Variant<'a>(StackRef<'a>, &'a Notes);

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = ItemError;
    type Variant = Reader<'a>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Reader<'a>), ItemError> {
        let Self(stack, notes) = self;
        let variant = seed.deserialize(StrDeserializer::<ItemError>::new(stack.id))?;
        let part = Part::Data(stack);
        Ok((variant, Reader { part, notes }))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = ItemError;

    #[inline]
    fn unit_variant(self) -> Result<(), ItemError> {
        Ok(())
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, ItemError> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Result<V::Value, ItemError> {
        let message = "a stack cannot fill several unnamed fields";
        Err(ItemError::new(message.to_owned()))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ItemError> {
        self.deserialize_struct("", names, visitor)
    }
}

/// Gives each named field that the stack has a value for.
struct Fields<'a> {
    stack: StackRef<'a>,
    /// Whether a field called `item` takes the id, because it has chosen no variant.
    has_id: bool,
    names: std::slice::Iter<'static, &'static str>,
    current: (&'static str, Reader<'a>),
}

impl<'a> Fields<'a> {
    #[inline]
    fn part(&self, field: &str) -> Option<Part<'a>> {
        let stack = self.stack;
        match field {
            "amount" => Some(Part::Data(stack)),
            "item" if self.has_id => Some(Part::Stack(stack)),
            _ => {
                let prop = stack.props.iter().find(|(name, _)| *name == field);
                prop.map(|(_, value)| Part::Prop(value))
            }
        }
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = ItemError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ItemError> {
        while let Some(&name) = self.names.next() {
            if let Some(part) = self.part(name) {
                self.current = (name, self.current.1.at(part));
                return seed.deserialize(StrDeserializer::new(name)).map(Some);
            }
        }
        Ok(None)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, ItemError> {
        let (name, reader) = self.current;
        seed.deserialize(reader)
            .map_err(|error| error.in_field(name))
    }
}
