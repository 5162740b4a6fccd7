//! The figures of one item, or one rarity, for a kill.

use std::{ops::RangeInclusive, sync::Arc};

use super::sums::KeySums;
use crate::{
    ItemId, Rarity,
    odds::{
        asking::keys::{Key, KeyInfo},
        math::interval::Interval,
    },
    support::collections::IndexMap,
    table::ItemInfo,
};

/// One item's figures for a kill.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemOdds {
    /// The item.
    pub item: ItemId,
    /// What the `items` list says of it.
    pub info: Option<Arc<ItemInfo>>,
    /// Its rarity. If it drops with several, this is the first, and `by_rarity` has them all.
    pub rarity: Option<Rarity>,
    /// The chance of at least one, from 0 to 1. An exact chance is 1 only for a sure drop.
    pub chance: f64,
    /// The range of the true chance. An item that no simulated kill dropped has a `chance` of 0,
    /// and only this says how rare it is.
    pub chance_interval: Interval,
    /// The mean total amount.
    pub mean: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// The mean count of stacks.
    pub stacks: f64,
    /// The smallest and largest stack.
    pub amount: RangeInclusive<u64>,
    /// The smallest and largest total amount in a kill that drops it. An estimate has those that were seen.
    pub total: RangeInclusive<u64>,
    /// True if computed, and false if simulated.
    pub exact: bool,
    /// Whether it stops dropping for good, as after a quest's cap or a lockout. It then has no long
    /// run, and these are the figures of the next kill.
    #[doc(alias = "stops")]
    pub next_kill: bool,
    /// The figures at each of its rarities. Empty unless it drops with several.
    pub by_rarity: Vec<ItemOdds>,
}

impl ItemOdds {
    /// The item's name for players, or else its id.
    pub fn name(&self) -> &str {
        self.info
            .as_ref()
            .and_then(|info| info.name.as_deref())
            .unwrap_or(self.item.as_str())
    }
}

/// The figures of all items of one rarity together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RarityOdds {
    /// The rarity.
    pub rarity: Rarity,
    /// The chance of at least one in a kill, from 0 to 1.
    pub chance: f64,
    /// The range of the true chance.
    pub chance_interval: Interval,
    /// The mean total amount.
    pub mean: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// The mean count of stacks.
    pub stacks: f64,
    /// The smallest and largest stack.
    pub amount: RangeInclusive<u64>,
    /// True if computed, and false if simulated.
    pub exact: bool,
    /// Whether it stops dropping for good, so that these are the figures of the next kill.
    pub next_kill: bool,
}

/// One key's figures for a kill.
#[derive(Clone)]
pub(crate) struct Figures {
    pub(crate) chance: f64,
    pub(crate) chance_interval: Interval,
    pub(crate) mean: f64,
    pub(crate) mean_interval: Interval,
    pub(crate) stacks: f64,
    pub(crate) total: RangeInclusive<u64>,
    pub(crate) info: KeyInfo,
    pub(crate) exact: bool,
    pub(crate) next_kill: bool,
}

pub(crate) type FiguresByKey = IndexMap<Key, Figures>;

impl Figures {
    /// From the sums of a whole kill, whose ways have the chance `mass` together.
    pub(crate) fn exact(sums: &KeySums, mass: f64, info: &KeyInfo) -> Self {
        let chance = if sums.sure {
            1.0
        } else {
            (sums.hit / mass).min(1.0_f64.next_down())
        };
        let mean = sums.amount / mass;
        Self {
            chance,
            chance_interval: Interval::exactly(chance),
            mean,
            mean_interval: Interval::exactly(mean),
            stacks: sums.stacks / mass,
            total: sums.least..=sums.most,
            info: info.clone(),
            exact: true,
            next_kill: false,
        }
    }

    pub(crate) fn for_item(&self, item: ItemId, info: Option<Arc<ItemInfo>>) -> ItemOdds {
        ItemOdds {
            item,
            info,
            rarity: self.info.rarity,
            chance: self.chance,
            chance_interval: self.chance_interval,
            mean: self.mean,
            mean_interval: self.mean_interval,
            stacks: self.stacks,
            amount: self.info.amount.clone(),
            total: self.total.clone(),
            exact: self.exact,
            next_kill: self.next_kill,
            by_rarity: Vec::new(),
        }
    }

    pub(crate) fn for_rarity(&self, rarity: Rarity) -> RarityOdds {
        RarityOdds {
            rarity,
            chance: self.chance,
            chance_interval: self.chance_interval,
            mean: self.mean,
            mean_interval: self.mean_interval,
            stacks: self.stacks,
            amount: self.info.amount.clone(),
            exact: self.exact,
            next_kill: self.next_kill,
        }
    }
}
