//! Properties that are rolled for each stack, such as affixes.

use std::{cell::Cell, fmt, sync::Arc};

#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{ReflectDefault, ReflectDeserialize, ReflectSerialize};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned, MapAccess, SeqAccess, value::MapAccessDeserializer},
};
use smallvec::SmallVec;

use super::{
    names::Lookup,
    shape::{self, FromShape},
};
use crate::{FactValue, ItemId, Limit, Rarity, Symbol, support::sorted_map::SortedMap};

/// The value of one prop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PropValue {
    /// A boolean, a number or text.
    Single(FactValue),
    /// The ids that a prop's `table` dropped.
    List(Vec<ItemId>),
    /// The stacks that a prop's `stacks` table dropped. If it dropped none, the prop is an empty
    /// [`List`](Self::List), since a text format cannot tell the two apart.
    Stacks(Vec<PropStack>),
}

/// One stack inside a prop, such as an affix with its rolled value.
#[doc(alias = "affix")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PropStack {
    /// Its id.
    pub item: ItemId,
    /// Its amount: at least 1.
    pub amount: u64,
    /// Its rarity, if the table gives one.
    pub rarity: Option<Rarity>,
    /// Its own props.
    #[serde(deserialize_with = "deserialize_nested")]
    pub props: Props,
}

impl PropStack {
    /// A stack without a rarity or props.
    pub fn new(item: impl Into<ItemId>, amount: u64) -> Self {
        Self {
            item: item.into(),
            amount,
            rarity: None,
            props: Props::default(),
        }
    }
}

/// Binary formats have no limit on nesting, so damaged input could overflow the call stack.
fn deserialize_nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Props, D::Error> {
    thread_local! {
        static DEPTH: Cell<u64> = const { Cell::new(0) };
    }
    let depth = DEPTH.get();
    if depth == Limit::PropNesting.max() {
        return Err(de::Error::custom(format!(
            "this exceeds {}",
            Limit::PropNesting
        )));
    }
    DEPTH.set(depth + 1);
    let props = Props::deserialize(deserializer);
    DEPTH.set(depth);
    props
}

/// The form used in text formats: the plain value or list.
#[derive(Serialize)]
#[serde(remote = "PropValue", untagged)]
enum UntaggedPropValue {
    Single(FactValue),
    List(Vec<ItemId>),
    Stacks(Vec<PropStack>),
}

/// The form used in binary formats, which need a tag to tell the variants apart.
#[derive(Serialize, Deserialize)]
#[serde(remote = "PropValue")]
enum TaggedPropValue {
    Single(FactValue),
    List(Vec<ItemId>),
    Stacks(Vec<PropStack>),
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
            shape::deserialize(deserializer)
        } else {
            TaggedPropValue::deserialize(deserializer)
        }
    }
}

impl FromShape for PropValue {
    const EXPECTING: &str = "a value, a list of ids, or a list of stacks";

    fn from_scalar(value: FactValue) -> Self {
        Self::Single(value)
    }

    fn from_list<'de, A: SeqAccess<'de>>(mut list: A) -> Result<Self, A::Error> {
        let (mut ids, mut stacks) = (Vec::new(), Vec::new());
        while let Some(entry) = list.next_element()? {
            match entry {
                ListEntry::Scalar(FactValue::Text(id)) if stacks.is_empty() => {
                    ids.push(ItemId::from(&*id))
                }
                ListEntry::Stack(stack) if ids.is_empty() => stacks.push(stack),
                _ => {
                    return Err(de::Error::custom(
                        "a prop's list must have only ids, or only stacks",
                    ));
                }
            }
        }
        Ok(if stacks.is_empty() {
            Self::List(ids)
        } else {
            Self::Stacks(stacks)
        })
    }
}

enum ListEntry {
    Scalar(FactValue),
    Stack(PropStack),
}

impl FromShape for ListEntry {
    const EXPECTING: &str = "an id or a stack";

    fn from_scalar(value: FactValue) -> Self {
        Self::Scalar(value)
    }

    fn from_map<'de, A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        PropStack::deserialize(MapAccessDeserializer::new(map)).map(Self::Stack)
    }
}

impl<'de> Deserialize<'de> for ListEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        shape::deserialize(deserializer)
    }
}

/// A stack's props, by name. Cloning is cheap.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(
    from = "SortedMap<Symbol, PropValue>",
    into = "SortedMap<Symbol, PropValue>"
)]
// Scenes store the type path, so it must not follow this file.
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::roll::props",
    reflect(opaque, Clone, Debug, Default, PartialEq, Serialize, Deserialize)
)]
pub struct Props(Option<Arc<PropList>>);

/// Sorted by name. A few props fit in the one allocation of their `Arc`.
pub(crate) type PropList = SmallVec<[(Symbol, PropValue); 4]>;

/// The allocations of the props of earlier rolls, for later rolls to fill again.
#[derive(Clone, Default)]
pub(crate) struct SpareProps(Vec<Arc<PropList>>);

impl SpareProps {
    #[inline]
    pub(crate) fn keep(&mut self, props: Props) {
        if let Some(list) = props.0 {
            self.0.push(list);
        }
    }

    /// A list that nothing else has. It may still have old props.
    #[inline]
    pub(crate) fn take(&mut self) -> Arc<PropList> {
        let mut lists = std::iter::from_fn(|| self.0.pop());
        let unshared = lists.find(|list| Arc::strong_count(list) == 1);
        unshared.unwrap_or_default()
    }

    /// Makes props of a sorted list.
    #[inline]
    pub(crate) fn finish(&mut self, list: Arc<PropList>) -> Props {
        if list.is_empty() {
            self.0.push(list);
            return Props::NONE;
        }
        Props(Some(list))
    }
}

impl Props {
    pub(crate) const NONE: Self = Self(None);

    /// A prop, if the stack has it.
    pub fn get(&self, name: impl Lookup<Symbol>) -> Option<&PropValue> {
        let props = self.0.as_ref()?;
        let index = props.binary_search_by_key(&name.lookup().ok()?, |(name, _)| *name);
        Some(&props[index.ok()?].1)
    }

    fn single(&self, name: impl Lookup<Symbol>) -> Option<&FactValue> {
        if let PropValue::Single(value) = self.get(name)? {
            Some(value)
        } else {
            None
        }
    }

    /// A prop that is a number.
    pub fn number(&self, name: impl Lookup<Symbol>) -> Option<f64> {
        self.single(name)?.as_number()
    }

    /// A prop that is text.
    pub fn text(&self, name: impl Lookup<Symbol>) -> Option<&str> {
        self.single(name)?.as_text()
    }

    /// Whether a prop is set to `true`.
    pub fn is(&self, name: impl Lookup<Symbol>) -> bool {
        self.single(name)
            .and_then(FactValue::as_bool)
            .unwrap_or_default()
    }

    /// The ids of a prop that is a list, or an empty list.
    pub fn list(&self, name: impl Lookup<Symbol>) -> &[ItemId] {
        if let Some(PropValue::List(ids)) = self.get(name) {
            ids
        } else {
            &[]
        }
    }

    /// The stacks of a `stacks` prop, or an empty list.
    pub fn stacks(&self, name: impl Lookup<Symbol>) -> &[PropStack] {
        if let Some(PropValue::Stacks(stacks)) = self.get(name) {
            stacks
        } else {
            &[]
        }
    }

    /// Reads all props into the game's own type. A stack has the fields of [`PropStack`].
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::{Encounter, Roller, Table};
    /// #[derive(serde::Deserialize)]
    /// struct Sword { quality: u32, prefixes: Vec<Affix> }
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Affix { item: String, amount: u32 }
    ///
    /// let table = Table::parse("chest.loot.ron", r##"(
    ///     drops: [(item: "sword", props: {"quality": 20, "prefixes": (stacks: "#prefixes")})],
    ///     tables: {"prefixes": [(item: "life", amount: "10-19")]},
    /// )"##)?;
    /// let mut roller = Roller::new(1);
    /// let sword: Sword = roller.roll(&table, &mut Encounter::solo()).stacks[0].props.to_struct()?;
    /// assert_eq!((sword.quality, sword.prefixes[0].item.as_str()), (20, "life"));
    /// assert!((10..=19).contains(&sword.prefixes[0].amount));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "deserialize")]
    pub fn to_struct<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_value(serde_json::to_value(self)?)
    }

    /// Sets a prop.
    pub fn set(&mut self, name: impl Into<Symbol>, value: impl Into<PropValue>) {
        let name = name.into();
        let props = Arc::make_mut(self.0.get_or_insert_default());
        match props.binary_search_by_key(&name, |(name, _)| *name) {
            Ok(index) => props[index].1 = value.into(),
            Err(index) => props.insert(index, (name, value.into())),
        }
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

impl From<SortedMap<Symbol, PropValue>> for Props {
    fn from(props: SortedMap<Symbol, PropValue>) -> Self {
        Self((!props.is_empty()).then(|| Arc::new(props.into_iter().collect())))
    }
}

impl From<Props> for SortedMap<Symbol, PropValue> {
    fn from(props: Props) -> Self {
        let props = props.0.map(Arc::unwrap_or_clone).unwrap_or_default();
        props.into_vec().into()
    }
}

impl fmt::Debug for Props {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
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
            Self::Stacks(stacks) => {
                let stacks: Vec<_> = stacks.iter().map(PropStack::to_string).collect();
                write!(f, "[{}]", stacks.join(", "))
            }
        }
    }
}

/// Displays as `life x14 (tier = 2)`.
impl fmt::Display for PropStack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.item)?;
        if self.amount != 1 {
            write!(f, " x{}", self.amount)?;
        }
        let props = self
            .props
            .iter()
            .map(|(name, value)| format!("{name} = {value}"));
        let rarity = self.rarity.map(|rarity| rarity.to_string());
        let details: Vec<_> = rarity.into_iter().chain(props).collect();
        if !details.is_empty() {
            write!(f, " ({})", details.join(", "))?;
        }
        Ok(())
    }
}
