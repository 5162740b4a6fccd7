//! How many kills a new player needs for each item.

use bevy_loot::{ItemId, Odds, odds::Wait};
use serde_json::Value;

use super::view::wait_json;
use crate::{
    figures::{counted, marked, number, tries},
    page::{Grid, Page, figure, words},
};

pub struct FirstDrops {
    /// The longest first.
    pub waits: Vec<(ItemId, Wait)>,
    left_out: usize,
}

impl FirstDrops {
    /// Up to `most` of the rarest items that are not sure.
    pub fn new(odds: &Odds, most: usize) -> Self {
        let mut unsure: Vec<_> = odds.items.iter().filter(|row| row.chance < 1.0).collect();
        unsure.sort_by(|a, b| a.chance.total_cmp(&b.chance));
        let mut waits: Vec<_> = unsure
            .iter()
            .take(most)
            .map(|row| (row.item, odds.wait(row.item)))
            .collect();
        waits.sort_by(|a, b| b.1.mean.total_cmp(&a.1.mean));
        Self {
            left_out: unsure.len() - waits.len(),
            waits,
        }
    }

    pub fn add_to(&self, page: &mut Page) {
        let rows = self.waits.iter().map(|(item, wait)| {
            let [p50, p90, p99, worst] = [wait.p50, wait.p90, wait.p99, wait.worst].map(tries);
            [
                item.to_string(),
                marked(number(wait.mean), wait.exact),
                p50,
                p90,
                p99,
                worst,
            ]
        });
        let columns = [
            words("item"),
            figure("mean"),
            figure("p50"),
            figure("p90"),
            figure("p99"),
            figure("worst"),
        ];
        page.section("Kills to a first drop", Grid::new(columns, rows));
        if self.left_out > 0 {
            page.aside(format!(
                "{} left out. Ask for one with --item.",
                counted(self.left_out, "commoner item")
            ));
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
