//! Each `DropEvent` spawns a pickup where its source died, which then flies to its recipient.

mod affixes;
mod inventory;

use bevy::prelude::*;
use bevy_loot::{format::printable, prelude::*};

pub use self::inventory::Inventory;
use crate::{
    game::{FrameStep, OnField, Toast, approach, position},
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
        .add_systems(Update, gather.in_set(FrameStep::Settle));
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

    /// Better loot stays on the ground longer, so that the player can see it.
    fn rest_seconds(&self) -> f32 {
        [0.9, 1.6, 2.2, 3.5][tier(self.drop.rarity)]
    }
}

#[derive(Message)]
pub struct PickedUp(pub DropEvent);

/// From 0 for common to 3 for legendary.
pub fn tier(rarity: Option<Rarity>) -> usize {
    match rarity.map(Rarity::as_str) {
        Some("rare") => 1,
        Some("epic") => 2,
        Some("legendary") => 3,
        _ => 0,
    }
}

fn scatter(
    mut drops: MessageReader<DropEvent>,
    bulk: Query<(), With<BulkCamp>>,
    pickups: Query<(), With<Pickup>>,
    mut inventories: Query<&mut Inventory>,
    mut angle: Local<f32>,
    mut commands: Commands,
) {
    // An edit can make a table drop thousands of stacks. The rest go directly to the inventory.
    const MAX_PICKUPS: usize = 80;
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let mut pickup_count = pickups.count();
    for drop in drops.read() {
        if bulk.contains(drop.source) || pickup_count >= MAX_PICKUPS {
            if let Some(recipient) = drop.recipient
                && let Ok(mut inventory) = inventories.get_mut(recipient)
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
        pickup_count += 1;
        *angle = (*angle + GOLDEN_ANGLE) % std::f32::consts::TAU;
        let from = drop.position.truncate();
        let landing = from + Vec2::from_angle(*angle) * Vec2::new(92.0, 66.0);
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
    loot: Loot,
    mut picked_up: MessageWriter<PickedUp>,
    mut toasts: MessageWriter<Toast>,
    mut commands: Commands,
) {
    for (entity, mut pickup, mut transform) in &mut pickups {
        pickup.age += time.delta_secs();
        let seconds_attracted = pickup.age - Pickup::FLIGHT_SECONDS - pickup.rest_seconds();
        if seconds_attracted < 0.0 {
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
            position(owner),
            0.0,
            (150.0 + 1200.0 * seconds_attracted) * time.delta_secs(),
        );
        if position(&transform).distance(position(owner)) < 16.0 {
            inventory.add(pickup.drop.item, pickup.drop.amount, pickup.drop.rarity);
            picked_up.write(PickedUp(pickup.drop.clone()));
            toasts.write_batch(affixes::describe(&pickup.drop, &loot));
            commands.entity(entity).despawn();
        }
    }
}
