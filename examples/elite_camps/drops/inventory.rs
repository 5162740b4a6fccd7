//! What a player carries, and opening the bags among it.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{controls::Action, game::Step, party::Hero, playtest::Switches};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, open_bags.in_set(Step::Settle));
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Inventory(pub BTreeMap<ItemId, Pile>);

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Pile {
    pub amount: u64,
    pub rarity: Option<Rarity>,
}

impl Inventory {
    pub fn add(&mut self, item: ItemId, amount: u64, rarity: Option<Rarity>) {
        let pile = self.0.entry(item).or_insert(Pile { amount: 0, rarity });
        pile.amount = pile.amount.saturating_add(amount);
    }

    pub fn count(&self, item: impl Into<ItemId>) -> u64 {
        self.0.get(&item.into()).map_or(0, |pile| pile.amount)
    }

    /// Takes all of `amount` or nothing, and says which.
    pub fn take(&mut self, item: impl Into<ItemId>, amount: u64) -> bool {
        let item = item.into();
        let Some(left) = self.count(item).checked_sub(amount) else {
            return false;
        };
        self.0.entry(item).and_modify(|pile| pile.amount = left);
        self.0.retain(|_, pile| pile.amount > 0);
        true
    }

    /// An item whose entry in `items` says what it `opens`.
    pub fn bag(&self, loot: &Loot) -> Option<ItemId> {
        self.0
            .keys()
            .copied()
            .find(|item| loot.item(*item).is_some_and(|info| info.opens.is_some()))
    }
}

/// The hero opens one on a key. The companion and the bot cannot wait.
fn open_bags(
    mut party: Query<(Entity, &mut Inventory, Has<Hero>)>,
    input: Single<&ActionState<Action>>,
    switches: Res<Switches>,
    loot: Loot,
    mut commands: Commands,
) {
    for (member, mut inventory, is_hero) in &mut party {
        let wants_to = !is_hero || switches.autoplay || input.just_pressed(&Action::OpenBag);
        if let Some(bag) = inventory.bag(&loot).filter(|_| wants_to) {
            inventory.take(bag, 1);
            commands.open_loot(Opening::bag(bag).by(member));
        }
    }
}
