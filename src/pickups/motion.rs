//! One frame of each pickup: its flight, a magnet, a collector's touch, and its end.

use bevy::{ecs::entity::Entities, math::FloatPow, prelude::*};

use super::{
    collect::collect,
    collector::Reach,
    merge::{Square, merge},
    pickup::Pickup,
    save::find_unnamed_holders,
};
use crate::{LootId, players::IdIndex, run::StateKey};

pub(super) fn move_pickups(
    In(collectors): In<Vec<Reach>>,
    mut pickups: Query<(Entity, &mut Pickup, &mut Transform)>,
    new_ids: Query<&LootId, Added<LootId>>,
    ids: Res<IdIndex>,
    entities: &Entities,
    time: Option<Res<Time>>,
    mut commands: Commands,
) {
    let seconds = time.map_or(0.0, |time| time.delta_secs());
    let mut landed = Vec::new();
    let mut touches = Vec::new();
    let mut awaits_players = false;
    let has_new_ids = !new_ids.is_empty();
    for (entity, mut pickup, mut transform) in &mut pickups {
        // A scene that was saved while a pickup was collected has an empty one.
        if pickup.amount == 0 {
            commands.entity(entity).try_despawn();
            continue;
        }
        if has_new_ids
            && let StateKey::Entity(player) = pickup.holder.key
            && let Ok(id) = new_ids.get(player)
        {
            pickup.holder.key = StateKey::Id(id.clone());
        }
        if pickup.settings.is_direct {
            if let Some(player) = pickup.recipient_id.as_ref().and_then(|id| ids.owner(id)) {
                pickup.settings.is_direct = false;
                commands.queue(move |world: &mut World| collect(world, entity, player));
            }
            continue;
        }
        pickup.bypass_change_detection().age += seconds;
        awaits_players |= matches!(pickup.holder.key, StateKey::Unnamed(_));
        if !pickup.has_landed {
            fly(&mut pickup, &mut transform.translation);
            landed.extend(Square::of(&pickup, transform.translation));
        }
        let mut is_touched = false;
        if pickup.is_ready() && is_near_any(&pickup, transform.translation, &collectors) {
            let allowed =
                |pickup: &Pickup, one: &Reach| pickup.holder.allows(&one.player, entities);
            attract(&mut pickup, &mut transform, &collectors, allowed, seconds);
            let position = transform.translation;
            for (rank, one) in collectors.iter().enumerate() {
                let distance = distance_squared(&pickup, position, one);
                if distance <= (one.collector.radius + pickup.settings.radius).squared()
                    && allowed(&pickup, one)
                {
                    touches.push((pickup.order(position), distance.to_bits(), rank, entity));
                    is_touched = true;
                }
            }
        }
        let is_old = pickup
            .settings
            .lifetime
            .is_some_and(|end| pickup.age >= end);
        if is_old && pickup.target.is_none() {
            // A collector that touches it in its last frame comes first.
            if is_touched {
                touches.push((
                    pickup.order(transform.translation),
                    u32::MAX,
                    usize::MAX,
                    entity,
                ));
            } else {
                commands.entity(entity).try_despawn();
                pickup.settings.merge = 0.0;
            }
        }
    }
    if !landed.is_empty() {
        merge(landed, &mut pickups, &mut commands);
    }
    if awaits_players {
        commands.queue(find_unnamed_holders);
    }
    touches.sort_unstable();
    for (.., rank, pickup) in touches {
        match collectors.get(rank) {
            Some(&Reach { entity, .. }) => {
                commands.queue(move |world: &mut World| collect(world, pickup, entity));
            }
            None => commands.entity(pickup).try_despawn(),
        }
    }
}

fn fly(pickup: &mut Pickup, position: &mut Vec3) {
    let settings = &pickup.settings;
    pickup.has_landed = pickup.age >= settings.flight;
    // Without a flight it was spawned where it lands, and the game's physics may have moved it.
    if settings.flight > 0.0 {
        let flown = (pickup.age / settings.flight).min(1.0);
        let goal = pickup.drop.position.lerp(pickup.landing, flown);
        *position = settings.plane.reached(*position, goal);
    }
}

#[inline]
fn distance_squared(pickup: &Pickup, position: Vec3, one: &Reach) -> f32 {
    position.distance_squared(pickup.settings.plane.reached(position, one.position))
}

/// Most pickups are far from everyone, and need no more work.
#[inline]
fn is_near_any(pickup: &Pickup, position: Vec3, collectors: &[Reach]) -> bool {
    pickup.target.is_some()
        || collectors.iter().any(|one| {
            let reach = one.collector.radius + pickup.settings.radius;
            let reach = reach.max(one.collector.magnet_radius);
            distance_squared(pickup, position, one) <= reach * reach
        })
}

/// Keeps or chooses the magnet that has caught a pickup, and moves the pickup toward it.
fn attract(
    pickup: &mut Mut<Pickup>,
    transform: &mut Mut<Transform>,
    collectors: &[Reach],
    allowed: impl Fn(&Pickup, &Reach) -> bool,
    seconds: f32,
) {
    let position = transform.translation;
    let distance = |one: &Reach| distance_squared(pickup, position, one);
    let magnets = collectors
        .iter()
        .filter(|one| one.collector.magnet_speed > 0.0 && allowed(pickup, one));
    let current = magnets
        .clone()
        .find(|one| Some(one.entity) == pickup.target);
    let magnet = current.or_else(|| {
        magnets
            .filter(|one| {
                pickup.settings.is_magnetic
                    && distance(one) <= one.collector.magnet_radius.squared()
            })
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    });
    let target = magnet.map(|one| one.entity);
    if pickup.target != target {
        pickup.target = target;
    }
    if let Some(magnet) = magnet {
        let goal = pickup.settings.plane.reached(position, magnet.position);
        let step = magnet.collector.magnet_speed * seconds;
        transform.translation = position.move_towards(goal, step);
    }
}
