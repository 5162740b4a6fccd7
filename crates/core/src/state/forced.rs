//! Drops that the game has promised.

use std::collections::VecDeque;

#[cfg(feature = "bevy")]
use bevy_ecs::prelude::{Component, ReflectComponent};
#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{Reflect, ReflectDefault, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Serialize};

use crate::{ItemId, Rarity, Table, TableId};

/// A drop that a roll must give, such as in a tutorial.
///
/// It takes no stock, changes no counter, and is not part of the odds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ForcedDrop {
    /// The item.
    pub item: ItemId,
    /// The size of its stack.
    pub amount: u64,
    /// Its rarity. Without one, it has the rarity that the table gives that item.
    pub rarity: Option<Rarity>,
    /// If set, it waits for a roll of the table with this id.
    pub table: Option<TableId>,
    /// Whether it replaces the roll. Only the killer's and the source's can.
    pub instead: bool,
}

impl ForcedDrop {
    /// One of `item`, in addition to whatever the next roll drops.
    pub fn new(item: impl Into<ItemId>) -> Self {
        Self {
            item: item.into(),
            amount: 1,
            rarity: None,
            table: None,
            instead: false,
        }
    }

    /// Sets [`amount`](Self::amount).
    #[must_use]
    pub fn with_amount(self, amount: u64) -> Self {
        Self { amount, ..self }
    }

    /// Sets [`rarity`](Self::rarity).
    #[must_use]
    pub fn with_rarity(self, rarity: impl Into<Rarity>) -> Self {
        Self {
            rarity: Some(rarity.into()),
            ..self
        }
    }

    /// Sets [`table`](Self::table).
    #[must_use]
    pub fn only_from(self, table: impl Into<TableId>) -> Self {
        Self {
            table: Some(table.into()),
            ..self
        }
    }

    /// Turns on [`instead`](field@Self::instead).
    #[must_use]
    pub fn instead(self) -> Self {
        Self {
            instead: true,
            ..self
        }
    }
}

/// The [`ForcedDrop`]s of a player or a source. Each roll takes the first one that is allowed
/// for its table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
    type_path = "bevy_loot::state::forced",
    reflect(
        opaque,
        Component,
        Clone,
        Debug,
        Default,
        PartialEq,
        Serialize,
        Deserialize
    )
)]
pub struct ForcedDrops(VecDeque<ForcedDrop>);

impl ForcedDrops {
    /// Adds a drop after the others.
    pub fn push(&mut self, drop: ForcedDrop) {
        self.0.push_back(drop);
    }

    /// The drops still to come, in order.
    pub fn iter(&self) -> impl Iterator<Item = &ForcedDrop> {
        self.0.iter()
    }

    /// Whether there are no drops.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes the first drop that is only for `table`.
    pub(crate) fn take_naming(&mut self, table: TableId) -> Option<ForcedDrop> {
        self.0
            .remove(self.0.iter().position(|drop| drop.table == Some(table))?)
    }

    /// Removes the first drop that a roll of `table` may give.
    #[inline]
    pub(crate) fn take_for(&mut self, table: &Table) -> Option<ForcedDrop> {
        let index = self
            .0
            .iter()
            .position(|drop| drop.table.is_none_or(|wanted| table.has_part(wanted)))?;
        self.0.remove(index)
    }
}

impl From<ForcedDrop> for ForcedDrops {
    fn from(drop: ForcedDrop) -> Self {
        Self([drop].into())
    }
}

impl FromIterator<ForcedDrop> for ForcedDrops {
    fn from_iter<I: IntoIterator<Item = ForcedDrop>>(drops: I) -> Self {
        Self(drops.into_iter().collect())
    }
}
