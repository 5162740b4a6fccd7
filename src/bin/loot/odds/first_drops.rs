//! How many kills a new player needs for each item.

use bevy_loot::{ItemId, Odds, odds::Wait};
use serde_json::Value;

use super::view::wait_json;
use crate::{
    figures::{counted, marked, number, tries},
    page::{Grid, Page, figure, words},
    work,
};

/// A wait under pity takes far longer to work out than a chance does.
const MOST_ITEMS: usize = 100;

pub struct FirstDrops {
    waits: Vec<(ItemId, Wait)>,
    left_out: usize,
}

impl FirstDrops {
    /// The rarest of the items that are not sure, in the table's order.
    pub fn new(odds: &Odds) -> Self {
        let mut unsure: Vec<_> = odds.items.iter().enumerate().filter(|(_, row)| row.chance < 1.0).collect();
        let left_out = unsure.len().saturating_sub(MOST_ITEMS);
        unsure.sort_by(|(_, a), (_, b)| a.chance.total_cmp(&b.chance));
        unsure.truncate(MOST_ITEMS);
        unsure.sort_by_key(|(place, _)| *place);
        Self { waits: work::each(&unsure, "items", |(_, row)| (row.item, odds.wait(row.item))), left_out }
    }

    pub fn add_to(&self, page: &mut Page) {
        let rows = self.waits.iter().map(|(item, wait)| {
            let [p50, p90, p99, worst] = [wait.p50, wait.p90, wait.p99, wait.worst].map(tries);
            [item.to_string(), marked(number(wait.mean), wait.exact), p50, p90, p99, worst]
        });
        let columns = [words("item"), figure("mean"), figure("p50"), figure("p90"), figure("p99"), figure("worst")];
        page.section("Kills to a first drop", Grid::new(columns, rows));
        if self.left_out > 0 {
            page.aside(format!("{} left out. Ask for one with --item.", counted(self.left_out, "commoner item")));
        }
    }

    pub fn json(&self) -> Value {
        let row = |(item, wait): &(ItemId, Wait)| {
            let mut row = wait_json(wait);
            row["item"] = item.as_str().into();
            row
        };
        self.waits.iter().map(row).collect()
    }
}
