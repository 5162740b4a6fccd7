//! Odds as plain data, for a client that does not have the table.

use serde::{Deserialize, Serialize};

use super::table_odds::Odds;
use crate::{ItemId, Rarity, diagnostic::TablePath, odds::math::interval::Interval};

/// The figures that a bestiary shows. Unlike [`Odds`] it can be serialized, and it holds no rules.
///
/// Make it from odds with [`OddsOptions::bestiary`](crate::odds::OddsOptions::bestiary), so that it does
/// not name hidden drops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::odds::summary"
)]
#[non_exhaustive]
pub struct OddsSummary {
    /// The table.
    pub table: TablePath,
    /// The items that can drop, in file order.
    pub items: Vec<ItemSummary>,
    /// The items that the table names, but that cannot drop with these facts.
    pub unavailable: Vec<ItemId>,
}

/// One item of an [`OddsSummary`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::odds::summary"
)]
#[non_exhaustive]
pub struct ItemSummary {
    /// The item.
    pub item: ItemId,
    /// Its name for players, or else its id.
    pub name: String,
    /// Its rarity. If it drops with several, this is the first.
    pub rarity: Option<Rarity>,
    /// The chance of at least one in a kill, from 0 to 1.
    pub chance: f64,
    /// The range of the true chance.
    pub chance_interval: Interval,
    /// The mean total amount in a kill.
    pub mean: f64,
    /// The smallest stack.
    pub min_amount: u64,
    /// The largest stack.
    pub max_amount: u64,
    /// True if computed, and false if simulated.
    pub exact: bool,
    /// Whether it stops dropping for good, so that these are the figures of the next kill.
    pub next_kill: bool,
}

impl Odds {
    /// Copies the figures of each item, to send them to a client.
    pub fn summary(&self) -> OddsSummary {
        let items = self.items.iter().map(|odds| ItemSummary {
            item: odds.item,
            name: odds.name().to_owned(),
            rarity: odds.rarity,
            chance: odds.chance,
            chance_interval: odds.chance_interval,
            mean: odds.mean,
            min_amount: *odds.amount.start(),
            max_amount: *odds.amount.end(),
            exact: odds.exact,
            next_kill: odds.next_kill,
        });
        OddsSummary {
            table: self.table().path(),
            items: items.collect(),
            unavailable: self.unavailable.clone(),
        }
    }
}
