//! Draws loot on the ground. Rarer loot has bigger effects.

use std::f32::consts::PI;

use bevy::{prelude::*, sprite::Anchor};
use bevy_loot::{
    format::printable,
    inspector::{AnyScript, rarity_colour},
    prelude::*,
};

use super::{
    AIR, Draw, GOLD, TEXT_COLOUR,
    art::{Art, pictures, tinted},
    camera::Shake,
    depth_at,
    effects::{Effect, sparks},
    item_text, tag, with_commas,
};
use crate::{
    drops::{Item, tier},
    game::position,
};

const LEGENDARY: usize = 3;

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (add_sprites, animate, spin, show_pickup_sparks)
            .chain()
            .in_set(Draw),
    );
}

#[derive(Component)]
struct PickupVisual {
    icon: Entity,
    has_landed: bool,
}

#[derive(Component)]
struct Rays;

pub fn icon(art: &Art, loot: &Loot, item: ItemId, rarity: Option<Rarity>) -> Sprite {
    match item.as_str() {
        "gold" => art.sprite(pictures::COIN),
        _ if loot.item(item).is_some_and(|info| info.opens.is_some()) => art.sprite(pictures::SACK),
        _ if tier(rarity) == LEGENDARY => art.sprite(pictures::STAR),
        _ => Sprite {
            color: rarity_colour(rarity),
            ..art.sprite(pictures::GEM)
        },
    }
}

fn add_sprites(
    pickups: Query<(Entity, &Pickup), Without<PickupVisual>>,
    art: Res<Art>,
    loot: Loot,
    mut commands: Commands,
) {
    for (entity, drop) in &pickups {
        let icon = commands
            .spawn((icon(&art, &loot, drop.item, drop.rarity), ChildOf(entity)))
            .id();
        commands
            .entity(entity)
            .insert((
                PickupVisual {
                    icon,
                    has_landed: false,
                },
                Visibility::default(),
            ))
            .with_child(art.shadow(20.0));
    }
}

fn animate(
    mut pickups: Query<(Entity, &Pickup, &mut PickupVisual, &mut Transform)>,
    mut icons: Query<&mut Transform, Without<Pickup>>,
    art: Res<Art>,
    loot: Loot,
    mut shake: ResMut<Shake>,
    mut commands: Commands,
) {
    for (entity, pickup, mut visual, mut at) in &mut pickups {
        let flown = pickup.age() / pickup.settings().flight;
        at.translation.z = depth_at(at.translation.y);
        if let Ok(mut icon) = icons.get_mut(visual.icon) {
            icon.translation.y = 14.0
                + if flown < 1.0 {
                    (flown * PI).sin() * 70.0
                } else {
                    (pickup.age() * 5.0).sin() * 2.5
                };
        }
        if flown >= 1.0 && !visual.has_landed {
            visual.has_landed = true;
            land(commands.entity(entity), pickup, &art, &loot);
            if tier(pickup.rarity) == LEGENDARY {
                shake.0 = 12.0;
                show_legendary(&mut commands, entity, position(&at), pickup, &art);
            }
        }
    }
}

/// Adds the name, and a beam if the item is rare or better.
fn land(mut pickup: EntityCommands, drop: &DropEvent, art: &Art, loot: &Loot) {
    let tier = tier(drop.rarity);
    let colour = rarity_colour(drop.rarity);
    let amount = if drop.amount > 1 {
        format!(" x{}", with_commas(drop.amount))
    } else {
        String::new()
    };
    let quality = drop
        .to_item::<Item>()
        .ok()
        .and_then(|item| item.quality)
        .map(|quality| format!(" ({})", printable(&quality)))
        .unwrap_or_default();
    let name = item_text(loot, drop.item, |name| format!("{name}{quality}{amount}"));
    if drop.item != "gold" {
        pickup.with_child(tag(
            name,
            [12.0, 13.0, 14.0, 17.0][tier],
            colour,
            Vec2::Y * -13.0,
        ));
    }
    if tier > 0 {
        let beam = Vec2::new(20.0, 110.0) * [0.0, 1.0, 1.8, 4.2][tier];
        pickup.with_child((
            tinted(&art.beam, colour, beam),
            Anchor::BOTTOM_CENTER,
            Transform::from_xyz(0.0, 0.0, -0.2),
        ));
        pickup.with_child((
            tinted(&art.glow, colour, Vec2::new(3.4, 2.2) * beam.x),
            Transform::from_xyz(0.0, 8.0, -0.3),
        ));
    }
}

fn show_legendary(commands: &mut Commands, pickup: Entity, at: Vec2, drop: &DropEvent, art: &Art) {
    let place = Transform::from_translation(at.extend(AIR));
    commands.spawn((
        Effect {
            seconds: 0.5,
            ..default()
        },
        Sprite::from_color(GOLD.with_alpha(0.22), Vec2::splat(5000.0)),
        place,
    ));
    for growth in [5.0, 9.0] {
        commands.spawn((
            Effect {
                seconds: 0.9,
                growth,
                ..default()
            },
            tinted(&art.ring, GOLD, Vec2::new(100.0, 70.0)),
            place,
        ));
    }
    sparks(commands, at, GOLD, 36, 420.0);

    let rays = commands
        .spawn((
            Rays,
            Transform::from_xyz(0.0, 14.0, -0.25),
            Visibility::default(),
            ChildOf(pickup),
        ))
        .id();
    for ray in 0..8 {
        let turned = Transform::from_rotation(Quat::from_rotation_z(ray as f32 * PI / 4.0));
        commands.spawn((
            tinted(&art.beam, GOLD.with_alpha(0.7), Vec2::new(22.0, 120.0)),
            Anchor::BOTTOM_CENTER,
            turned,
            ChildOf(rays),
        ));
    }
    let rising = || Effect {
        seconds: 3.0,
        velocity: Vec2::Y * 8.0,
        ..default()
    };
    commands.spawn((
        rising(),
        tag(
            AnyScript::new("LEGENDARY"),
            32.0,
            Color::srgb(1.0, 0.93, 0.6),
            at + Vec2::Y * 130.0,
        ),
    ));
    if let Some(pity) = drop.pity {
        commands.spawn((
            rising(),
            tag(
                AnyScript::new(format!("on draw {}", pity.draw)),
                14.0,
                TEXT_COLOUR,
                at + Vec2::Y * 102.0,
            ),
        ));
    }
}

fn spin(mut rays: Query<&mut Transform, With<Rays>>, time: Res<Time>) {
    for mut rays in &mut rays {
        rays.rotate_z(time.delta_secs() * 0.8);
    }
}

fn show_pickup_sparks(
    mut picked_up: MessageReader<CollectEvent>,
    party: Query<&Transform>,
    mut commands: Commands,
) {
    for drop in picked_up.read().filter(|got| got.pickup.is_some()) {
        if let Ok(at) = party.get(drop.player) {
            sparks(
                &mut commands,
                position(at) + Vec2::Y * 20.0,
                rarity_colour(drop.rarity),
                3 + 3 * tier(drop.rarity) as u32,
                90.0,
            );
        }
    }
}
