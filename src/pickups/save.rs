//! Pickups in a [`LootSave`].
//!
//! They are one fact of an actor of their own. So the format of a save is the same with and without
//! them, in every serde format.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_loot_core::internal::{ActorExt, printable};

use super::pickup::Pickup;
use crate::{
    Actor, FactValue, LootId, LootSave,
    owned::Counts,
    players::{Players, with_players},
    run::StateKey,
    serde_json,
    support::param::with_param,
};

/// The id of that actor, and the name of its fact.
const NAME: &str = "bevy_loot:pickups";

/// Each pickup with its position.
type Saved = Vec<(Pickup, Vec3)>;

pub(crate) fn add_to_save(world: &mut World, mut save: LootSave) -> LootSave {
    let unnamed = with_players(world, |players| players.unnamed());
    let mut all = world.query_filtered::<(&Pickup, &Transform), Allow<Disabled>>();
    let mut saved = Saved::new();
    for (pickup, transform) in all.iter(world).filter(|(pickup, _)| pickup.amount > 0) {
        let mut pickup = pickup.clone();
        // No entity means anything after a load.
        pickup.drop.source = Entity::PLACEHOLDER;
        (pickup.drop.killer, pickup.drop.recipient, pickup.target) = (None, None, None);
        let holder = &mut pickup.holder;
        if let StateKey::Entity(entity) = holder.key {
            match unnamed.iter().position(|one| *one == entity) {
                Some(place) => holder.key = StateKey::Unnamed(place),
                None => {
                    (holder.key, holder.is_counted, holder.is_shared) =
                        (StateKey::Nobody, false, true)
                }
            }
        }
        // JSON has no infinity or NaN.
        let position = Some(transform.translation).filter(|position| position.is_finite());
        let position = position.unwrap_or(pickup.landing);
        saved.push((pickup, position));
    }
    if !saved.is_empty() {
        saved.sort_by_key(|(pickup, position)| pickup.order(*position));
        let text = serde_json::to_string(&saved).expect("a pickup has only text keys");
        save.actors
            .push(Actor::new(Some(NAME.into()), default()).with_fact(NAME, text));
    }
    save
}

/// Replaces the pickups with those of `save`, and gives the rest of it to `load`.
pub(crate) fn load_with_pickups(world: &mut World, save: LootSave, load: fn(&mut World, LootSave)) {
    let (save, pickups) = take_from_save(save);
    despawn_all(world);
    load(world, save);
    spawn_saved(world, pickups);
}

fn take_from_save(mut save: LootSave) -> (LootSave, Saved) {
    let is_ours = |actor: &mut Actor| actor.id.as_ref().is_some_and(|id| id.as_str() == NAME);
    let actor = save.actors.extract_if(.., is_ours).next();
    let Some(FactValue::Text(text)) = actor.as_ref().and_then(|actor| actor.facts.get(NAME)) else {
        return (save, Saved::new());
    };
    let saved = serde_json::from_str(text).unwrap_or_else(|error| {
        error!(
            "the pickups of this save are damaged: {}",
            printable(&error.to_string())
        );
        Saved::new()
    });
    (save, saved)
}

/// Call it before the run is replaced, so that the items go back to the old one.
pub(crate) fn despawn_all(world: &mut World) {
    let mut all = world.query_filtered::<Entity, (With<Pickup>, Allow<Disabled>)>();
    for entity in all.iter(world).collect::<Vec<_>>() {
        world.try_despawn(entity).ok();
    }
}

/// Takes the pickups out of the owned items of a player whose state leaves this world, and despawns
/// those that nobody else may collect.
pub(crate) fn release(world: &mut World, id: &LootId) {
    let key = StateKey::Id(id.clone());
    let mut private = Vec::new();
    with_param::<(Query<(Entity, &mut Pickup), Allow<Disabled>>, Counts), _>(
        world,
        |(mut all, mut counts)| {
            for (entity, mut pickup) in all.iter_mut().filter(|(_, one)| one.holder.key == key) {
                if std::mem::take(&mut pickup.holder.is_counted) {
                    pickup.holder.give_back(&mut counts, &pickup.drop);
                }
                if !pickup.holder.is_shared {
                    private.push(entity);
                }
            }
        },
    );
    for entity in private {
        world.try_despawn(entity).ok();
    }
}

fn spawn_saved(world: &mut World, mut saved: Saved) {
    with_players(world, |players| {
        for (pickup, _) in &mut saved {
            find_holder(pickup, players);
        }
    });
    for (pickup, position) in saved {
        world.spawn((pickup, Transform::from_translation(position)));
    }
}

/// Gives the pickups of a save to the players without an id who were spawned after the load.
pub(super) fn find_unnamed_holders(world: &mut World) {
    with_param::<(Query<&mut Pickup>, Players), _>(world, |(mut pickups, players)| {
        for mut pickup in &mut pickups {
            if matches!(pickup.holder.key, StateKey::Unnamed(_)) {
                find_holder(pickup.bypass_change_detection(), &players);
            }
        }
    });
}

fn find_holder(pickup: &mut Pickup, players: &Players) {
    let holder = &mut pickup.holder;
    if let Some(entity) = players.holder(&holder.key) {
        if holder.key.id().is_none() {
            holder.key = StateKey::Entity(entity);
        }
        if !holder.is_shared {
            pickup.drop.recipient = Some(entity);
        }
    }
}
