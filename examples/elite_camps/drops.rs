//! Each `DropEvent` bursts out where its source died, and is then drawn to its recipient.

mod inventory;

use bevy::prelude::*;
use bevy_loot::{format::printable, prelude::*};

pub use self::inventory::Inventory;
use crate::{
    game::{OnField, Step, approach, spot},
    playtest::BulkCamp,
};

pub fn plugin(app: &mut App) {
    app.add_plugins(inventory::plugin)
        .add_message::<PickedUp>()
        .add_systems(
            PostUpdate,
            scatter
                .after(LootSystems::Roll)
                .before(TransformSystems::Propagate),
        )
        .add_systems(Update, gather.in_set(Step::Settle));
}

/// A stack on the ground.
#[derive(Component)]
#[require(OnField)]
pub struct Pickup {
    pub drop: DropEvent,
    pub age: f32,
    landing: Vec2,
}

impl Pickup {
    pub const FLIGHT_SECONDS: f32 = 0.5;

    /// Better loot lies longer, to be looked at.
    fn rest_seconds(&self) -> f32 {
        [0.9, 1.6, 2.2, 3.5][tier(self.drop.rarity)]
    }
}

#[derive(Message)]
pub struct PickedUp(pub DropEvent);

/// From 0 for common to 3 for legendary.
pub fn tier(rarity: Option<Rarity>) -> usize {
    ["rare", "epic", "legendary"]
        .iter()
        .position(|name| rarity.is_some_and(|rarity| rarity == *name))
        .map_or(0, |place| place + 1)
}

fn scatter(
    mut drops: MessageReader<DropEvent>,
    bulk: Query<(), With<BulkCamp>>,
    pickups: Query<(), With<Pickup>>,
    mut inventories: Query<&mut Inventory>,
    mut turn: Local<f32>,
    mut commands: Commands,
) {
    // An edit can make a table drop thousands of stacks. Those past this go straight to the inventory.
    const MOST_ON_THE_GROUND: usize = 80;
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let mut lying = pickups.count();
    for drop in drops.read() {
        if bulk.contains(drop.source) || lying >= MOST_ON_THE_GROUND {
            if let Some(mut inventory) = drop
                .recipient
                .and_then(|recipient| inventories.get_mut(recipient).ok())
            {
                inventory.add(drop.item, drop.amount, drop.rarity);
            }
            continue;
        }
        info!(
            "{} dropped {} x{}",
            printable(&drop.table_id),
            printable(&drop.item),
            drop.amount
        );
        (lying, *turn) = (lying + 1, (*turn + GOLDEN_ANGLE) % std::f32::consts::TAU);
        let from = drop.position.truncate();
        let landing = from + Vec2::from_angle(*turn) * Vec2::new(92.0, 66.0);
        commands.spawn((
            Pickup {
                drop: drop.clone(),
                age: 0.0,
                landing,
            },
            Transform::from_translation(from.extend(0.0)),
        ));
    }
}

fn gather(
    mut pickups: Query<(Entity, &mut Pickup, &mut Transform)>,
    mut party: Query<(&mut Inventory, &Transform), Without<Pickup>>,
    time: Res<Time>,
    mut picked_up: MessageWriter<PickedUp>,
    mut commands: Commands,
) {
    for (entity, mut pickup, mut transform) in &mut pickups {
        pickup.age += time.delta_secs();
        let drawn_for = pickup.age - Pickup::FLIGHT_SECONDS - pickup.rest_seconds();
        if drawn_for < 0.0 {
            let flown = (pickup.age / Pickup::FLIGHT_SECONDS).min(1.0);
            transform.translation = pickup
                .drop
                .position
                .truncate()
                .lerp(pickup.landing, flown)
                .extend(0.0);
            continue;
        }
        let Some((mut inventory, owner)) = pickup
            .drop
            .recipient
            .and_then(|recipient| party.get_mut(recipient).ok())
        else {
            commands.entity(entity).despawn();
            continue;
        };
        approach(
            &mut transform,
            spot(owner),
            0.0,
            (150.0 + 1200.0 * drawn_for) * time.delta_secs(),
        );
        if spot(&transform).distance(spot(owner)) < 16.0 {
            inventory.add(pickup.drop.item, pickup.drop.amount, pickup.drop.rarity);
            picked_up.write(PickedUp(pickup.drop.clone()));
            commands.entity(entity).despawn();
        }
    }
}
