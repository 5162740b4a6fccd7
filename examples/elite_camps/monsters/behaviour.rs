//! Waking, chasing and going back to sleep.

use bevy::prelude::*;

use super::{Lair, MemberOf, Members, Post};
use crate::{
    combat::{CombatRules, Fighter, Kind},
    drops::Inventory,
    game::{Step, approach, nearest, spot},
    party::Hero,
};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (wake, chase, make_room).chain().in_set(Step::Move));
}

fn wake(
    mut lairs: Query<(&mut Lair, &Transform), With<Members>>,
    hero: Single<&Transform, With<Hero>>,
    rules: Res<CombatRules>,
) {
    const LEASH: f32 = 200.0;
    for (mut lair, at) in lairs.iter_mut().filter(|(lair, _)| lair.is_hostile()) {
        let radius = rules.wake_radius() + if lair.is_awake { LEASH } else { 0.0 };
        let is_near = spot(at).distance(spot(&hero)) <= radius;
        if is_near && !lair.is_awake {
            info!("a camp wakes");
        }
        lair.is_awake = is_near;
    }
}

fn chase(
    mut monsters: Query<(&mut Transform, &mut Fighter, &Kind, &MemberOf, &Post)>,
    party: Query<(Entity, &Transform), (With<Inventory>, Without<Post>)>,
    lairs: Query<&Lair>,
    rules: Res<CombatRules>,
    time: Res<Time>,
) {
    for (mut transform, mut fighter, &kind, member, post) in &mut monsters {
        let stats = rules.stats(kind, false);
        let foe = nearest(
            spot(&transform),
            party.iter().map(|(foe, at)| (foe, spot(at))),
        );
        let foe = foe.filter(|_| lairs.get(member.0).is_ok_and(|lair| lair.is_awake));
        let (goal, gap) = foe.map_or((post.0, 0.0), |(_, at)| (at, stats.reach * 0.85));
        approach(&mut transform, goal, gap, stats.speed * time.delta_secs());
        fighter.aim = foe.map(|(foe, _)| foe);
    }
}

/// Keeps monsters from standing on each other.
fn make_room(mut monsters: Query<&mut Transform, With<Post>>) {
    const ROOM: f32 = 42.0;
    let mut pairs = monsters.iter_combinations_mut();
    while let Some([mut one, mut other]) = pairs.fetch_next() {
        let apart = spot(&one) - spot(&other);
        if apart.length() < ROOM {
            let push = (apart.normalize_or(Vec2::X) * (ROOM - apart.length()) / 2.0).extend(0.0);
            one.translation += push;
            other.translation -= push;
        }
    }
}
