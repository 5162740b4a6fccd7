//! Each drop lands where its source died, rests for a moment, and then flies to its recipient.

mod inventory;

use bevy::prelude::*;
use bevy_loot::{format::printable, prelude::*};
use serde::Deserialize;

pub use self::inventory::Inventory;
use crate::{game::Toast, playtest::BulkCamp};

pub fn plugin(app: &mut App) {
    app.add_plugins(inventory::plugin)
        .add_observer(throw)
        .add_observer(collect);
}

/// It is a struct and not an enum, so that a designer can add items while the game runs. A table
/// whose props do not fit it is refused.
#[derive(Deserialize)]
pub struct Item {
    pub quality: Option<String>,
    #[serde(default)]
    affixes: Vec<Affix>,
}

#[derive(Deserialize)]
struct Affix {
    item: ItemId,
    amount: u64,
}

pub fn on_the_ground() -> PickupSettings {
    PickupSettings {
        scatter: 90.0,
        flight: 0.5,
        // Only the drops of a companion who has left lie there for this long.
        lifetime: Some(20.0),
        ..default()
    }
}

/// Its magnet covers the whole field.
pub fn collector() -> Collector {
    Collector::new(16.0).with_magnet(f32::MAX, 700.0)
}

/// From 0 for common to 3 for legendary.
pub fn tier(rarity: Option<Rarity>) -> usize {
    match rarity.map(Rarity::as_str) {
        Some("rare") => 1,
        Some("epic") => 2,
        Some("legendary") => 3,
        _ => 0,
    }
}

fn throw(
    mut new: On<BeforePickup>,
    bulk: Query<(), With<BulkCamp>>,
    pickups: Query<(), With<Pickup>>,
) {
    // An edit can make a table drop thousands of stacks. The rest go directly to the inventory.
    const MAX_PICKUPS: usize = 80;
    let drop = new.drop();
    if bulk.contains(drop.source) || pickups.count() >= MAX_PICKUPS {
        new.settings.is_direct = true;
        return;
    }
    info!(
        "{} dropped {} x{}",
        printable(&drop.table_id),
        printable(&drop.item),
        drop.amount
    );
    // Better loot stays on the ground longer, so that the player can see it.
    new.settings.delay = [0.9, 1.6, 2.2, 3.5][tier(drop.rarity)];
}

fn collect(
    got: On<Collected<Item>>,
    mut party: Query<&mut Inventory>,
    loot: Loot,
    mut toasts: MessageWriter<Toast>,
) {
    if let Ok(mut inventory) = party.get_mut(got.player) {
        inventory.add(got.drop.item, got.amount, got.rarity);
    }
    if got.pickup.is_some() && !got.item.affixes.is_empty() {
        let name = |item: ItemId| {
            loot.item(item)
                .and_then(|info| info.name.as_deref())
                .unwrap_or(item.as_str())
        };
        let affixes = got.item.affixes.iter();
        let lines: Vec<_> = affixes
            .map(|affix| format!("+{} {}", affix.amount, name(affix.item)))
            .collect();
        toasts.write(Toast(format!(
            "{}: {}",
            name(got.drop.item),
            lines.join(", ")
        )));
    }
}
