//! Turns drops into pickups.

use bevy::prelude::*;
use rand_core::Rng;

use super::{
    collect::{ask, give},
    events::{BeforePickup, CollectEvent},
    holder::Holder,
    pickup::Pickup,
    settings::{PickupSettings, check_point},
};
use crate::{
    rng::Keyed,
    rolling::{DropEvent, send_events},
    run::LootRun,
    state::Occasion,
    support::warnings::Warnings,
};

/// Spawns the pickups of these drops when their events have been sent.
pub(super) fn after_events(world: &mut World, drops: &[DropEvent]) {
    let drops = drops.to_vec();
    world.commands().queue(move |world: &mut World| {
        let mut scatter: Option<Scatter> = None;
        for drop in drops {
            if let (Occasion::Offer, Some(player)) = (drop.occasion, drop.recipient) {
                send_events(world, &mut vec![CollectEvent::new(player, drop)]);
                continue;
            }
            scatter.take_if(|scatter| scatter.roll != drop.roll);
            let scatter = scatter.get_or_insert_with(|| Scatter::new(world, drop.roll));
            let holder = Holder::of_rolled(world, &drop);
            spawn(world, drop, holder, scatter);
        }
    });
}

pub(super) fn spawn_unrolled(world: &mut World, drop: DropEvent) {
    let (holder, mut scatter) = (Holder::of_unrolled(&drop), Scatter::new(world, drop.roll));
    spawn(world, drop, holder, &mut scatter);
}

fn spawn(world: &mut World, drop: DropEvent, mut holder: Holder, scatter: &mut Scatter) {
    let settings = world
        .get_resource::<PickupSettings>()
        .copied()
        .unwrap_or_default();
    let mut event = BeforePickup { settings, drop };
    world.trigger_ref(&mut event);
    let BeforePickup {
        mut settings,
        mut drop,
    } = event;
    if settings.is_direct
        && let Some(player) = drop.recipient
        && world.get_entity(player).is_ok()
    {
        settings.is_direct = false;
        let amount = ask(world, player, &drop);
        drop.amount -= amount;
        give(
            world,
            player,
            DropEvent {
                amount,
                ..drop.clone()
            },
            &holder,
            None,
        );
    }
    // Only a pickup that waits for its recipient stays direct.
    settings.is_direct &= drop.recipient_id.is_some();

    let warnings = world.resource::<Warnings>();
    let settings = settings.checked(warnings);
    drop.position = check_point(
        drop.position + settings.offset,
        "DropEvent::position",
        warnings,
    );
    holder.is_shared |= settings.is_shared;
    let pieces = u64::from(settings.pieces.max(1)).min(drop.amount);
    for piece in 0..pieces {
        let amount = drop.amount / pieces + u64::from(piece < drop.amount % pieces);
        let landing = drop.position
            + settings
                .plane
                .extend(scatter.next_point() * settings.scatter);
        let landing = landing.clamp(Vec3::MIN, Vec3::MAX);
        let start = if settings.flight > 0.0 {
            drop.position
        } else {
            landing
        };
        let pickup = Pickup {
            drop: DropEvent {
                amount,
                ..drop.clone()
            },
            settings,
            holder: holder.clone(),
            index: scatter.count,
            landing,
            age: 0.0,
            has_landed: false,
            target: None,
        };
        world.spawn((pickup, Transform::from_translation(start)));
    }
}

/// The places of one roll's pickups. It needs no saved state, and changes no drop.
struct Scatter {
    roll: u64,
    rng: Keyed,
    count: u32,
}

impl Scatter {
    fn new(world: &World, roll: u64) -> Self {
        let seed = world.resource::<LootRun>().state().seed().clone();
        let rng = Keyed::new(seed, "bevy_loot:pickups", roll);
        Self {
            roll,
            rng,
            count: 0,
        }
    }

    /// A uniform point in the unit circle. It uses no sine, whose result differs between platforms.
    fn next_point(&mut self) -> Vec2 {
        self.count = self.count.wrapping_add(1);
        loop {
            let bits = self.rng.next_u64();
            let point =
                Vec2::new((bits as i32) as f32, ((bits >> 32) as i32) as f32) / i32::MAX as f32;
            if point.length_squared() <= 1.0 {
                return point;
            }
        }
    }
}
