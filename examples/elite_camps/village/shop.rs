//! A shop: offers are rolled, but nobody owns them until they are bought.

use bevy::prelude::*;
use bevy_loot::{Stack, prelude::*};
use serde::{Deserialize, Serialize};

use super::{Usable, Used};
use crate::{
    drops::Inventory,
    game::{FieldReset, SHOP_TABLE, Toast},
    party::Hero,
};

pub const POSITION: Vec2 = Vec2::new(-140.0, 140.0);
const OFFER_OFFSETS: [Vec2; 3] = [
    Vec2::new(-95.0, -60.0),
    Vec2::new(0.0, -95.0),
    Vec2::new(95.0, -60.0),
];
const REROLL_PRICE: u64 = 10;

pub fn plugin(app: &mut App) {
    app.add_observer(spawn_shop)
        .add_observer(reroll)
        .add_observer(buy);
}

#[derive(Component)]
pub struct Merchant;

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Ware {
    pub stack: Stack,
    pub price: u64,
    spot: Vec2,
}

fn spawn_shop(_: On<FieldReset>, mut commands: Commands) {
    let prompt = format!("reroll for {REROLL_PRICE} gold");
    commands.spawn((
        Merchant,
        Usable { prompt },
        Transform::from_translation(POSITION.extend(0.0)),
    ));
    commands.run_system_cached(restock);
}

fn restock(mut roller: LootRoller, hero: Single<Entity, With<Hero>>, mut commands: Commands) {
    // The inspector already shows the errors of a table that failed to load.
    let offers = roller
        .offers(Opening::table(SHOP_TABLE).by(*hero))
        .unwrap_or_default();
    let loot = roller.loot();
    let wares = offers.into_iter().zip(OFFER_OFFSETS).map(|(offer, place)| {
        let value = loot.item(offer.item).and_then(|info| info.value);
        Ware {
            price: (value.unwrap_or(1.0) * offer.amount as f64).ceil() as u64,
            stack: offer.stack,
            spot: POSITION + place,
        }
    });
    commands.run_system_cached_with(spawn_wares, wares.collect());
}

/// Replaces the wares.
pub fn spawn_wares(
    In(wares): In<Vec<Ware>>,
    old: Query<Entity, With<Ware>>,
    mut commands: Commands,
) {
    for ware in old {
        commands.entity(ware).despawn();
    }
    for ware in wares {
        let prompt = format!("buy for {} gold", ware.price);
        commands.spawn((
            Usable { prompt },
            Transform::from_translation(ware.spot.extend(0.0)),
            ware,
        ));
    }
}

fn pay(inventory: &mut Inventory, price: u64, commands: &mut Commands) -> bool {
    let is_paid = inventory.take("gold", price);
    if !is_paid {
        commands.write_message(Toast(format!(
            "That costs {price} gold, and you have {}",
            inventory.count("gold")
        )));
    }
    is_paid
}

fn reroll(
    used: On<Used>,
    merchants: Query<(), With<Merchant>>,
    mut party: Query<&mut Inventory>,
    mut commands: Commands,
) {
    if merchants.contains(used.entity)
        && let Ok(mut inventory) = party.get_mut(used.by)
        && pay(&mut inventory, REROLL_PRICE, &mut commands)
    {
        commands.run_system_cached(restock);
    }
}

fn buy(
    used: On<Used>,
    wares: Query<&Ware>,
    mut roller: LootRoller,
    mut party: Query<&mut Inventory>,
    mut commands: Commands,
) {
    if let Ok(Ware { stack, price, .. }) = wares.get(used.entity)
        && let Ok(mut inventory) = party.get_mut(used.by)
        && pay(&mut inventory, *price, &mut commands)
    {
        roller.take(Offer::new(SHOP_TABLE, stack.clone()), used.by);
        commands.entity(used.entity).despawn();
    }
}
