//! Short effects: slashes, sparks and rising numbers.

use bevy::prelude::*;
use bevy_loot::inspector::AnyScript;

use super::{
    AIR, Draw, FADED, GOLD, RED, TEXT_COLOUR,
    art::{Art, tinted},
    camera::Shake,
    world_text,
};
use crate::{
    combat::{Attack, AttackOutcome, Fighter, FighterKind},
    game::OnField,
};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (fade, show_attacks).chain().in_set(Draw));
}

/// Moves, grows and fades until its time is up.
#[derive(Component, Default)]
#[require(OnField)]
pub struct Effect {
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
            Effect {
                seconds: 0.25 + speed / 500.0,
                velocity,
                ..default()
            },
            Sprite::from_color(colour, Vec2::splat(5.0)),
            Transform::from_translation(at.extend(AIR)),
        ));
    }
}

fn show_attacks(
    mut attacks: MessageReader<Attack>,
    fighters: Query<(), With<Fighter>>,
    art: Res<Art>,
    mut shake: ResMut<Shake>,
    mut count: Local<u8>,
    mut commands: Commands,
) {
    for attack in attacks.read() {
        let direction = (attack.at - attack.from).normalize_or(Vec2::X);
        let chest = attack.at + Vec2::Y * 20.0;
        let is_on_party = attack.target_kind == FighterKind::Hero;
        let (text, size, colour) = match attack.outcome {
            AttackOutcome::Miss => ("miss".into(), 12.0, FADED),
            AttackOutcome::Dodge => ("dodge".into(), 12.0, FADED),
            AttackOutcome::Critical => (
                format!("{:.0}!", attack.damage),
                22.0,
                if is_on_party { RED } else { GOLD },
            ),
            AttackOutcome::Hit => (
                format!("{:.0}", attack.damage),
                14.0,
                if is_on_party { RED } else { TEXT_COLOUR },
            ),
        };
        *count = (*count + 1) % 3;
        let velocity = Vec2::new(f32::from(*count) * 36.0 - 36.0, 70.0);
        commands.spawn((
            Effect {
                seconds: 0.6,
                velocity,
                ..default()
            },
            world_text(AnyScript::new(text), size, colour, chest + Vec2::Y * 40.0),
        ));
        if !is_on_party {
            let place = Transform::from_translation((chest - direction * 34.0).extend(AIR))
                .with_rotation(Quat::from_rotation_z(direction.to_angle()));
            commands.spawn((
                Effect {
                    seconds: 0.16,
                    velocity: direction * 90.0,
                    growth: 1.0,
                },
                tinted(&art.slash, TEXT_COLOUR, Vec2::splat(76.0)),
                place,
            ));
        }
        if !fighters.contains(attack.target) {
            sparks(&mut commands, chest, TEXT_COLOUR, 9, 150.0);
            shake.0 = shake.0.max(if attack.target_kind == FighterKind::Guard {
                1.5
            } else {
                4.0
            });
        }
    }
}

fn fade(
    mut things: Query<(Entity, &mut Effect, &mut Transform, Option<&mut Sprite>)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let seconds = time.delta_secs();
    for (entity, mut effect, mut transform, sprite) in &mut things {
        if effect.seconds <= seconds {
            commands.entity(entity).despawn();
            continue;
        }
        if let Some(mut sprite) = sprite {
            let alpha = sprite.color.alpha() * (1.0 - seconds / effect.seconds);
            sprite.color.set_alpha(alpha);
        }
        effect.seconds -= seconds;
        transform.translation += (effect.velocity * seconds).extend(0.0);
        transform.scale += Vec2::splat(effect.growth * seconds).extend(0.0);
    }
}
