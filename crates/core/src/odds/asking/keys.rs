//! The events that odds are kept for.

use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use crate::{
    ItemId, Rarity, Symbol,
    support::collections::IndexMap,
    table::node::{RuleAddress, RuleEvent},
};

/// Something that can happen in a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Item(ItemId),
    Rarity(Rarity),
    /// One rarity of an item that has several.
    ItemAt(ItemId, Option<Rarity>),
    /// With the least and greatest stack of its rule, where that is known.
    Outcome(ItemId, Option<Rarity>, Option<[u64; 2]>),
    /// A draw of a pity counter.
    Draw(Symbol),
    Hit(Symbol),
    FeaturedHit(Symbol),
    /// A hit that drops nothing.
    EmptyHit(Symbol),
    /// A stack that the question's filter selects.
    Match,
    Rule(RuleAddress, RuleEvent),
}

impl Key {
    /// The keys that one stack counts for, apart from its outcome.
    pub(crate) fn of_stack(
        item: ItemId,
        rarity: Option<Rarity>,
        by_rarity: bool,
    ) -> SmallVec<[Self; 4]> {
        let mut keys = smallvec![Self::Item(item)];
        if let Some(rarity) = rarity {
            keys.push(Self::Rarity(rarity));
        }
        if by_rarity {
            keys.push(Self::ItemAt(item, rarity));
        }
        keys
    }

    pub(crate) fn item(self) -> Option<ItemId> {
        match self {
            Self::Item(item) | Self::ItemAt(item, _) | Self::Outcome(item, ..) => Some(item),
            _ => None,
        }
    }

    pub(crate) fn rule(self) -> Option<RuleAddress> {
        match self {
            Self::Rule(address, _) => Some(address),
            _ => None,
        }
    }

    pub(crate) fn counter(self) -> Option<Symbol> {
        match self {
            Self::Draw(name) | Self::Hit(name) | Self::FeaturedHit(name) | Self::EmptyHit(name) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// The same key for another item.
    pub(crate) fn with_item(self, item: ItemId) -> Self {
        match self {
            Self::Item(_) => Self::Item(item),
            Self::ItemAt(_, rarity) => Self::ItemAt(item, rarity),
            Self::Outcome(_, rarity, amounts) => Self::Outcome(item, rarity, amounts),
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KeyId(pub(crate) u32);

/// What is known of a key without arithmetic.
#[derive(Clone)]
pub(crate) struct KeyInfo {
    /// The smallest and largest stack.
    pub(crate) amount: RangeInclusive<u64>,
    /// The rarity of the first stack that was found.
    pub(crate) rarity: Option<Rarity>,
}

/// Numbers the keys in the order that they are found.
#[derive(Clone, Default)]
pub(crate) struct Catalog(IndexMap<Key, KeyInfo>);

impl Catalog {
    pub(crate) fn add(
        &mut self,
        key: Key,
        amount: RangeInclusive<u64>,
        rarity: Option<Rarity>,
    ) -> KeyId {
        let (least, most) = (*amount.start(), *amount.end());
        let entry = self.0.entry(key);
        let id = KeyId(entry.index() as u32);
        let known = &mut entry.or_insert(KeyInfo { amount, rarity }).amount;
        *known = least.min(*known.start())..=most.max(*known.end());
        id
    }

    pub(crate) fn id(&self, key: Key) -> Option<KeyId> {
        self.0.get_index_of(&key).map(|index| KeyId(index as u32))
    }

    pub(crate) fn get(&self, id: KeyId) -> Option<(Key, &KeyInfo)> {
        let (key, info) = self.0.get_index(id.0 as usize)?;
        Some((*key, info))
    }

    /// In the order of their ids.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Key, &KeyInfo)> {
        self.0.iter().map(|(key, info)| (*key, info))
    }
}

/// Names what the rules around a rule have set. The evaluator gives out the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ContextId(pub(crate) u32);
