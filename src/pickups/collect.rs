//! Gives a drop to a player.

use bevy::prelude::*;

use super::{
    events::{BeforeCollect, CollectEvent},
    holder::Holder,
    pickup::Pickup,
};
use crate::{
    LootId,
    players::{find_owner, settle},
    rolling::{DropEvent, is_observed, send_events, world_position},
    run::StateKey,
};

pub(super) fn collect(world: &mut World, entity: Entity, collector: Entity) {
    let player = find_owner(world, collector);
    let Some(pickup) = world.get::<Pickup>(entity) else {
        return;
    };
    let key = StateKey::of(player, world.get(player));
    if pickup.amount == 0 || !pickup.holder.allows(&key, world.entities()) {
        return;
    }
    let (mut drop, holder) = (pickup.drop.clone(), pickup.holder.clone());
    drop.position = world_position(world, world.entity(entity));
    drop.amount = ask(world, player, &drop);

    let Some(mut pickup) = world.get_mut::<Pickup>(entity) else {
        return;
    };
    let left = pickup.amount.saturating_sub(drop.amount);
    // Otherwise the rest would follow the player for ever.
    if drop.amount > 0 || pickup.settings.is_magnetic || pickup.target.is_some() {
        pickup.drop.amount = left;
        pickup.settings.is_magnetic = false;
        pickup.target = None;
    }
    give(world, player, drop, &holder, Some(entity));
    if left == 0 {
        // An observer may have despawned it.
        world.try_despawn(entity).ok();
    }
}

/// How much of a drop a player takes.
pub(super) fn ask(world: &mut World, player: Entity, drop: &DropEvent) -> u64 {
    if world.get_entity(player).is_err() {
        return 0;
    }
    if !is_observed::<BeforeCollect>(world) {
        return drop.amount;
    }
    let mut event = BeforeCollect {
        player,
        amount: drop.amount,
        drop: drop.clone(),
    };
    world.trigger_ref(&mut event);
    event.amount.min(drop.amount)
}

pub(super) fn give(
    world: &mut World,
    player: Entity,
    mut drop: DropEvent,
    holder: &Holder,
    pickup: Option<Entity>,
) {
    if drop.amount > 0 {
        settle(world);
        drop.recipient = Some(player);
        drop.recipient_id = world.get::<LootId>(player).cloned();
        let key = StateKey::of(player, drop.recipient_id.as_ref());
        holder.hand_to(world, &key, &drop);
        settle(world);
        send_events(
            world,
            &mut vec![CollectEvent {
                player,
                pickup,
                drop,
            }],
        );
    }
    world.flush();
}
