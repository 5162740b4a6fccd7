//! Things that last a moment: slashes, sparks and rising numbers.

use bevy::prelude::*;
use bevy_loot::inspector::AnyScript;

use super::{
    AIR, Draw, FADED, GOLD, INK, RED,
    art::{Art, tinted},
    camera::Shake,
    writing,
};
use crate::{
    combat::{Blow, Fighter, Kind, Outcome},
    game::OnField,
};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (fade, show_blows).chain().in_set(Draw));
}

/// Moves, grows and fades until its time is up.
#[derive(Component, Default)]
#[require(OnField)]
pub struct Fleeting {
    pub seconds: f32,
    pub velocity: Vec2,
    /// Scale added each second.
    pub growth: f32,
}

pub fn sparks(commands: &mut Commands, at: Vec2, colour: Color, count: u32, speed: f32) {
    for index in 0..count {
        let turn = index as f32 * 2.4 + at.x;
        let velocity = Vec2::from_angle(turn) * speed * (0.45 + (turn * 0.37).fract().abs() * 0.55);
        commands.spawn((
            Fleeting {
                seconds: 0.25 + speed / 500.0,
                velocity,
                ..default()
            },
            Sprite::from_color(colour, Vec2::splat(5.0)),
            Transform::from_translation(at.extend(AIR)),
        ));
    }
}

fn show_blows(
    mut blows: MessageReader<Blow>,
    fighters: Query<(), With<Fighter>>,
    art: Res<Art>,
    mut shake: ResMut<Shake>,
    mut count: Local<u8>,
    mut commands: Commands,
) {
    for blow in blows.read() {
        let (way, chest) = (
            (blow.at - blow.from).normalize_or(Vec2::X),
            blow.at + Vec2::Y * 20.0,
        );
        let is_on_party = blow.target_kind == Kind::Hero;
        let (text, size, colour) = match blow.outcome {
            Outcome::Miss => ("miss".into(), 12.0, FADED),
            Outcome::Dodge => ("dodge".into(), 12.0, FADED),
            Outcome::Critical => (
                format!("{:.0}!", blow.damage),
                22.0,
                if is_on_party { RED } else { GOLD },
            ),
            Outcome::Hit => (
                format!("{:.0}", blow.damage),
                14.0,
                if is_on_party { RED } else { INK },
            ),
        };
        *count = (*count + 1) % 3;
        let velocity = Vec2::new(f32::from(*count) * 36.0 - 36.0, 70.0);
        commands.spawn((
            Fleeting {
                seconds: 0.6,
                velocity,
                ..default()
            },
            writing(AnyScript::new(text), size, colour, chest + Vec2::Y * 40.0),
        ));
        if !is_on_party {
            let place = Transform::from_translation((chest - way * 34.0).extend(AIR))
                .with_rotation(Quat::from_rotation_z(way.to_angle()));
            commands.spawn((
                Fleeting {
                    seconds: 0.16,
                    velocity: way * 90.0,
                    growth: 1.0,
                },
                tinted(&art.slash, INK, Vec2::splat(76.0)),
                place,
            ));
        }
        if !fighters.contains(blow.target) {
            sparks(&mut commands, chest, INK, 9, 150.0);
            shake.0 = shake.0.max(if blow.target_kind == Kind::Guard {
                1.5
            } else {
                4.0
            });
        }
    }
}

fn fade(
    mut things: Query<(Entity, &mut Fleeting, &mut Transform, Option<&mut Sprite>)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let seconds = time.delta_secs();
    for (entity, mut fleeting, mut transform, sprite) in &mut things {
        if fleeting.seconds <= seconds {
            commands.entity(entity).despawn();
            continue;
        }
        if let Some(mut sprite) = sprite {
            let alpha = sprite.color.alpha() * (1.0 - seconds / fleeting.seconds);
            sprite.color.set_alpha(alpha);
        }
        fleeting.seconds -= seconds;
        transform.translation += (fleeting.velocity * seconds).extend(0.0);
        transform.scale += Vec2::splat(fleeting.growth * seconds).extend(0.0);
    }
}
