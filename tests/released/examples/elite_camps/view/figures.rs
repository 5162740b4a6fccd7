//! Fighters, their health bars, and their lairs.

use bevy::{prelude::*, sprite::Anchor};
use bevy_loot::prelude::*;

use super::{
    AIR, Draw, GROUND, RED,
    art::{Art, pictures, tinted},
    depth_at,
};
use crate::{
    combat::{Attack, CombatRules, Fighter, FighterKind},
    game::position,
    monsters::Lair,
    party::Companion,
};

const BAR: Vec2 = Vec2::new(38.0, 5.0);

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (add_sprites, react, animate, add_lair_sprites, animate_lairs)
            .chain()
            .in_set(Draw),
    );
}

#[derive(Component)]
struct Figure {
    body: Entity,
    bar: Entity,
    fill: Entity,
    was_at: Vec2,
    faces_left: bool,
    /// Fades from 1 to 0 after it takes damage.
    flash: f32,
    lunge: Vec2,
    /// Grows from 0 to 1 after it spawns.
    size: f32,
}

fn add_sprites(
    fighters: Query<(Entity, &FighterKind, &Transform, Has<Companion>), Without<Figure>>,
    art: Res<Art>,
    mut commands: Commands,
) {
    for (entity, &kind, at, is_companion) in &fighters {
        let mut picture = art.standing(match kind {
            FighterKind::Hero if is_companion => pictures::COMPANION,
            FighterKind::Hero => pictures::HERO,
            FighterKind::Guard => pictures::GUARD,
            FighterKind::Chief => pictures::CHIEF,
            FighterKind::Ogre => pictures::OGRE,
            FighterKind::Pinata => pictures::PINATA,
        });
        let size = picture.0.custom_size.unwrap_or_default()
            * if kind == FighterKind::Ogre {
                4.0 / 3.0
            } else {
                1.0
            };
        picture.0.custom_size = Some(size);
        let colour = if kind == FighterKind::Hero {
            Color::srgb(0.45, 0.9, 0.45)
        } else {
            RED
        };
        let body = commands.spawn((picture, ChildOf(entity))).id();
        let bar = (
            Sprite::from_color(Color::BLACK, BAR + 3.0),
            Transform::from_xyz(0.0, size.y + 7.0, AIR),
            Visibility::Hidden,
        );
        let bar = commands.spawn((bar, ChildOf(entity))).id();
        let fill = (
            Sprite::from_color(colour, BAR),
            Anchor::CENTER_LEFT,
            Transform::from_xyz(-BAR.x / 2.0, 0.0, 0.1),
        );
        let fill = commands.spawn((fill, ChildOf(bar))).id();
        let figure = Figure {
            body,
            bar,
            fill,
            was_at: position(at),
            faces_left: false,
            flash: 0.0,
            lunge: Vec2::ZERO,
            size: 0.0,
        };
        commands
            .entity(entity)
            .insert((figure, Visibility::default()))
            .with_child(art.shadow(size.x * 0.8));
    }
}

fn react(mut attacks: MessageReader<Attack>, mut figures: Query<&mut Figure>) {
    for attack in attacks.read() {
        if let Ok(mut attacker) = figures.get_mut(attack.attacker) {
            attacker.lunge = (attack.at - attack.from).normalize_or_zero() * 14.0;
            attacker.faces_left = attack.at.x < attack.from.x;
        }
        if attack.damage > 0.0
            && let Ok(mut target) = figures.get_mut(attack.target)
        {
            target.flash = 1.0;
        }
    }
}

fn animate(
    mut fighters: Query<(&mut Figure, &Fighter, &mut Transform)>,
    mut parts: Query<(&mut Sprite, &mut Transform, &mut Visibility), Without<Figure>>,
    time: Res<Time>,
) {
    let seconds = time.delta_secs();
    for (mut figure, fighter, mut at) in &mut fighters {
        let moved = position(&at) - std::mem::replace(&mut figure.was_at, position(&at));
        at.translation.z = depth_at(at.translation.y);
        if moved.x.abs() > 30.0 * seconds {
            figure.faces_left = moved.x < 0.0;
        }
        let Ok([(mut sprite, mut body, _), (_, _, mut bar), (_, mut fill, _)]) =
            parts.get_many_mut([figure.body, figure.bar, figure.fill])
        else {
            continue;
        };
        let beat = time.elapsed_secs() + at.translation.x * 0.002;
        let hop = if moved.length() > 30.0 * seconds {
            (beat * 13.0).sin().abs() * 5.0
        } else {
            0.0
        };
        figure.size = (figure.size + seconds * 4.0).min(1.0);
        body.translation = (figure.lunge + Vec2::Y * hop).extend(0.0);
        body.scale = Vec3::new(1.0, 1.0 + (beat * 3.0).sin() * 0.025, 1.0) * figure.size;
        sprite.flip_x = figure.faces_left;
        sprite.color = LinearRgba::rgb(
            1.0 + figure.flash * 9.0,
            1.0 + figure.flash * 6.0,
            1.0 + figure.flash * 6.0,
        )
        .into();
        bar.set_if_neq(if fighter.health < 1.0 {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
        fill.scale.x = fighter.health.max(0.0);
        figure.flash = (figure.flash - seconds * 8.0).max(0.0);
        figure.lunge.smooth_nudge(&Vec2::ZERO, 14.0, seconds);
    }
}

/// The circle within which a lair wakes.
#[derive(Component)]
struct WakeRing;

#[derive(Component)]
struct Campfire;

fn add_lair_sprites(
    lairs: Query<(Entity, &Lair, &Transform, Has<LootTable>), Added<Lair>>,
    art: Res<Art>,
    mut commands: Commands,
) {
    for (entity, _, at, is_camp) in lairs.iter().filter(|(_, lair, ..)| lair.is_hostile()) {
        let mut lair = commands.entity(entity);
        lair.insert(Visibility::default());
        lair.with_child((
            WakeRing,
            tinted(&art.ring, Color::NONE, Vec2::splat(2.0)),
            Transform::from_xyz(0.0, 0.0, GROUND),
        ));
        if is_camp {
            let light = (
                tinted(
                    &art.glow,
                    Color::srgba(1.0, 0.55, 0.15, 0.4),
                    Vec2::new(190.0, 140.0),
                ),
                Transform::from_xyz(0.0, 8.0, -2.0),
            );
            let place = Transform::from_xyz(0.0, -16.0, depth_at(at.translation.y - 16.0));
            lair.with_child((
                Campfire,
                art.standing(pictures::FIRE),
                place,
                children![light],
            ));
        }
    }
}

fn animate_lairs(
    mut parts: Query<
        (
            &ChildOf,
            &mut Sprite,
            &mut Transform,
            &mut Visibility,
            Has<Campfire>,
        ),
        Or<(With<WakeRing>, With<Campfire>)>,
    >,
    lairs: Query<&Lair>,
    rules: Res<CombatRules>,
    time: Res<Time>,
) {
    for (parent, mut sprite, mut transform, mut visibility, is_fire) in &mut parts {
        let Ok(lair) = lairs.get(parent.parent()) else {
            continue;
        };
        visibility.set_if_neq(if lair.seconds_to_refill.is_none() {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
        if is_fire {
            sprite.flip_x = (time.elapsed_secs() * 5.0).fract() < 0.5;
            transform.scale.y = 1.0 + (time.elapsed_secs() * 9.0).sin() * 0.08;
        } else {
            sprite.color = if lair.is_awake {
                RED.with_alpha(0.3)
            } else {
                Color::WHITE.with_alpha(0.05)
            };
            transform.scale = Vec2::splat(rules.wake_radius()).extend(1.0);
        }
    }
}
