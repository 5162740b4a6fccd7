//! A player's inventory, and opening the bags in it.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{controls::Action, game::FrameStep, party::Hero, playtest::Switches};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, open_bags.in_set(FrameStep::Settle));
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Inventory(pub BTreeMap<ItemId, ItemCount>);

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct ItemCount {
    pub amount: u64,
    pub rarity: Option<Rarity>,
}

impl Inventory {
    pub fn add(&mut self, item: ItemId, amount: u64, rarity: Option<Rarity>) {
        let entry = self
            .0
            .entry(item)
            .or_insert(ItemCount { amount: 0, rarity });
        entry.amount = entry.amount.saturating_add(amount);
    }

    pub fn count(&self, item: impl Into<ItemId>) -> u64 {
        self.0.get(&item.into()).map_or(0, |entry| entry.amount)
    }

    /// Removes `amount` of an item. Returns `false` and removes nothing if there is not enough.
    pub fn take(&mut self, item: impl Into<ItemId>, amount: u64) -> bool {
        let item = item.into();
        let Some(left) = self.count(item).checked_sub(amount) else {
            return false;
        };
        self.0.entry(item).and_modify(|entry| entry.amount = left);
        self.0.retain(|_, entry| entry.amount > 0);
        true
    }

    /// The first item whose entry in `items` has an `opens` field.
    pub fn bag(&self, loot: &Loot) -> Option<ItemId> {
        self.0
            .keys()
            .copied()
            .find(|item| loot.item(*item).is_some_and(|info| info.opens.is_some()))
    }
}

/// The hero opens a bag when a key is pressed. The companion and the bot open theirs immediately.
fn open_bags(
    mut party: Query<(Entity, &mut Inventory, Has<Hero>)>,
    input: Single<&ActionState<Action>>,
    switches: Res<Switches>,
    loot: Loot,
    mut commands: Commands,
) {
    for (member, mut inventory, is_hero) in &mut party {
        let should_open = !is_hero || switches.autoplay || input.just_pressed(&Action::OpenBag);
        if should_open && let Some(bag) = inventory.bag(&loot) {
            inventory.take(bag, 1);
            commands.open_loot(Opening::bag(bag).by(member));
        }
    }
}
