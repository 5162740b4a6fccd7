//! Waking, chasing and going back to sleep.

use bevy::prelude::*;

use super::{Lair, MemberOf, Members, SleepPosition};
use crate::{
    combat::{CombatRules, Fighter, FighterKind},
    drops::Inventory,
    game::{FrameStep, approach, nearest, position},
    party::Hero,
};

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (wake, chase, separate).chain().in_set(FrameStep::Move),
    );
}

fn wake(
    mut lairs: Query<(&mut Lair, &Transform), With<Members>>,
    hero: Single<&Transform, With<Hero>>,
    rules: Res<CombatRules>,
) {
    const LEASH: f32 = 200.0;
    for (mut lair, at) in lairs.iter_mut().filter(|(lair, _)| lair.is_hostile()) {
        let radius = rules.wake_radius() + if lair.is_awake { LEASH } else { 0.0 };
        let is_near = position(at).distance(position(&hero)) <= radius;
        if is_near && !lair.is_awake {
            info!("a camp wakes");
        }
        lair.is_awake = is_near;
    }
}

fn chase(
    mut monsters: Query<(
        &mut Transform,
        &mut Fighter,
        &FighterKind,
        &MemberOf,
        &SleepPosition,
    )>,
    party: Query<(Entity, &Transform), (With<Inventory>, Without<SleepPosition>)>,
    lairs: Query<&Lair>,
    rules: Res<CombatRules>,
    time: Res<Time>,
) {
    for (mut transform, mut fighter, &kind, member, post) in &mut monsters {
        let stats = rules.stats(kind, false);
        let enemy = nearest(
            position(&transform),
            party.iter().map(|(enemy, at)| (enemy, position(at))),
        );
        let enemy = enemy.filter(|_| lairs.get(member.0).is_ok_and(|lair| lair.is_awake));
        let (goal, gap) = match enemy {
            Some((_, at)) => (at, stats.reach * 0.85),
            None => (post.0, 0.0),
        };
        approach(&mut transform, goal, gap, stats.speed * time.delta_secs());
        fighter.aim = enemy.map(|(enemy, _)| enemy);
    }
}

/// Keeps monsters from standing on each other.
fn separate(mut monsters: Query<&mut Transform, With<SleepPosition>>) {
    const MIN_DISTANCE: f32 = 42.0;
    let mut pairs = monsters.iter_combinations_mut();
    while let Some([mut one, mut other]) = pairs.fetch_next() {
        let apart = position(&one) - position(&other);
        if apart.length() < MIN_DISTANCE {
            let push =
                (apart.normalize_or(Vec2::X) * (MIN_DISTANCE - apart.length()) / 2.0).extend(0.0);
            one.translation += push;
            other.translation -= push;
        }
    }
}
