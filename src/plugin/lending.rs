//! Lends a participant's state to a roll, and takes it back.

use bevy::{ecs::component::Mutable, prelude::*};

use super::{
    holders::{self, Holders},
    parts::Parts,
};
use crate::{Actor, ItemId, state::OwnedItems};

/// Where a participant's state is now.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Entity(Entity),
    /// In [`Holders::parked`].
    Parked,
    /// In [`Holders::departed`].
    Departed(Entity),
    Nobody,
}

impl Holder {
    #[inline]
    pub(super) fn find(world: &World, captured: Option<Entity>, actor: &Actor) -> Self {
        let is_alive = |entity: &Entity| world.get_entity(*entity).is_ok();
        match (captured, &actor.id) {
            (Some(entity), _) if is_alive(&entity) => Self::Entity(entity),
            (_, Some(id)) => world
                .resource::<Holders>()
                .of(id)
                .filter(is_alive)
                .map_or(Self::Parked, Self::Entity),
            (Some(entity), None) if has_state(actor) => Self::Departed(entity),
            _ => Self::Nobody,
        }
    }

    /// The same for a player. One from a save has no entity, and is the nameless player if it has no id.
    #[inline]
    pub(super) fn of_player(world: &mut World, captured: Option<Entity>, actor: &Actor) -> Self {
        if captured.is_some() || actor.id.is_some() || !has_state(actor) {
            return Self::find(world, captured, actor);
        }
        match holders::unnamed_players(world)[..] {
            [] => Self::Parked,
            [only] => Self::Entity(only),
            _ => Self::Nobody,
        }
    }

    #[inline]
    pub(super) fn entity(self) -> Option<Entity> {
        if let Self::Entity(entity) = self {
            Some(entity)
        } else {
            None
        }
    }

    /// Gives a player the record that `skip_owned` needs, and with it any state that was kept for them.
    pub(super) fn start_owning(self, world: &mut World, parts: &Parts) {
        if let Some(mut entity) = self
            .entity()
            .and_then(|entity| world.get_entity_mut(entity).ok())
            && !parts.owned.is_on(entity.as_readonly())
        {
            entity.insert(OwnedItems::default());
        }
    }

    /// Brings a captured actor up to date, since earlier rolls may have moved its state.
    #[inline]
    pub(super) fn check_out(
        self,
        world: &World,
        parts: &Parts,
        actor: &mut Actor,
        needs_owned: bool,
    ) {
        let kept = match self {
            Self::Entity(entity) => {
                let Ok(entity) = world.get_entity(entity) else {
                    return;
                };
                follow(&mut actor.pity, parts.pity.of(entity));
                follow(
                    &mut actor.owned,
                    needs_owned.then(|| parts.owned.of(entity)).flatten(),
                );
                match parts.forced.of(entity) {
                    None if actor.forced.is_empty() => {}
                    forced => actor.forced = forced.cloned().unwrap_or_default(),
                }
                return;
            }
            Self::Parked => world
                .resource::<Holders>()
                .parked
                .get(&actor.id)
                .cloned()
                .or_else(|| Some(default())),
            Self::Departed(entity) => world.resource::<Holders>().departed.get(&entity).cloned(),
            Self::Nobody => None,
        };
        if let Some(kept) = kept {
            actor.pity = actor.pity.take().map(|_| kept.pity.unwrap_or_default());
            (actor.owned, actor.forced) = (
                kept.owned.or(needs_owned.then(OwnedItems::default)),
                kept.forced,
            );
        }
    }

    /// Writes back the counters and forced drops that a roll moved.
    #[inline]
    pub(super) fn check_in(self, world: &mut World, parts: &Parts, actor: &Actor) {
        match self {
            Self::Entity(entity) => {
                if let Some(pity) = &actor.pity {
                    update(world, entity, pity);
                }
                if world
                    .get_entity(entity)
                    .is_ok_and(|entity| parts.forced.is_on(entity))
                {
                    update(world, entity, &actor.forced);
                }
            }
            Self::Parked => world.resource_mut::<Holders>().keep(actor.clone()),
            Self::Departed(entity) => {
                _ = world
                    .resource_mut::<Holders>()
                    .departed
                    .insert(entity, actor.clone())
            }
            Self::Nobody => {}
        }
    }

    /// Adds drops to what a player owns, if they keep such a record.
    #[inline]
    pub(super) fn note_owned(
        self,
        world: &mut World,
        parts: &Parts,
        actor: &Actor,
        items: impl Iterator<Item = ItemId>,
    ) {
        match self {
            Self::Entity(entity)
                if world
                    .get_entity(entity)
                    .is_ok_and(|entity| parts.owned.is_on(entity)) =>
            {
                let Some(mut owned) = world.get_mut::<OwnedItems>(entity) else {
                    return;
                };
                for item in items {
                    // Only a new item marks the component as changed.
                    if !owned.contains(item) {
                        owned.insert(item);
                    }
                }
            }
            Self::Parked | Self::Departed(_) if actor.owned.is_some() => {
                let mut owner = actor.clone();
                owner.owned.get_or_insert_default().extend(items);
                self.check_in(world, parts, &owner);
            }
            _ => {}
        }
    }
}

#[inline]
fn has_state(actor: &Actor) -> bool {
    actor.pity.is_some() || actor.owned.is_some() || !actor.forced.is_empty()
}

#[inline]
fn follow<C: Clone>(copy: &mut Option<C>, original: Option<&C>) {
    if copy.is_some() || original.is_some() {
        *copy = original.cloned();
    }
}

fn update<C: Component<Mutability = Mutable> + Clone + PartialEq>(
    world: &mut World,
    entity: Entity,
    value: &C,
) {
    if let Some(mut own) = world.get_mut::<C>(entity).filter(|own| **own != *value) {
        own.clone_from(value);
    }
}
