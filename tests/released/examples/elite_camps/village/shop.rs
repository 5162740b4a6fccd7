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
pub struct Offer {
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

fn restock(world: &mut World, hero: &mut QueryState<Entity, With<Hero>>) {
    let Ok(hero) = hero.single(world) else { return };
    // The inspector already shows the errors of a table that failed to load.
    let stacks = world
        .roll_offers(Opening::table(SHOP_TABLE).by(hero))
        .unwrap_or_default();
    let priced = |In(stacks): In<Vec<Stack>>, loot: Loot| {
        let offer = |(stack, place): (Stack, Vec2)| {
            let value = loot
                .item(stack.item)
                .and_then(|info| info.value)
                .unwrap_or(1.0);
            Offer {
                price: (value * stack.amount as f64).ceil() as u64,
                stack,
                spot: POSITION + place,
            }
        };
        stacks
            .into_iter()
            .zip(OFFER_OFFSETS)
            .map(offer)
            .collect::<Vec<_>>()
    };
    let offers = world
        .run_system_cached_with(priced, stacks)
        .unwrap_or_default();
    spawn_offers(world, offers);
}

/// Replaces the offers.
pub fn spawn_offers(world: &mut World, offers: Vec<Offer>) {
    let old: Vec<_> = world
        .query_filtered::<Entity, With<Offer>>()
        .iter(world)
        .collect();
    for offer in old {
        world.despawn(offer);
    }
    for offer in offers {
        let prompt = format!("buy for {} gold", offer.price);
        world.spawn((
            Usable { prompt },
            Transform::from_translation(offer.spot.extend(0.0)),
            offer,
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
    offers: Query<&Offer>,
    mut party: Query<&mut Inventory>,
    mut commands: Commands,
) {
    if let Ok(Offer { stack, price, .. }) = offers.get(used.entity)
        && let Ok(mut inventory) = party.get_mut(used.by)
        && pay(&mut inventory, *price, &mut commands)
    {
        inventory.add(stack.item, stack.amount, stack.rarity);
        commands.entity(used.entity).despawn();
    }
}
