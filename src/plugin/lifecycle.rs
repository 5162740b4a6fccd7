//! Every lifecycle observer, in one place: their spelling changes between Bevy versions.

use bevy::{ecs::world::DeferredWorld, prelude::*};

use super::holders::{self, Holders};
use crate::{LootId, Pity};

#[cfg(not(feature = "bevy_0_20"))]
macro_rules! On {
    ($event:ident, $component:ty) => { On<$event, $component> };
}

#[cfg(feature = "bevy_0_20")]
macro_rules! On {
    ($event:ident, $component:ty) => { On<$event<$component>> };
}

/// Runs `react` when `C` is inserted.
pub(super) fn on_insert<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |insert: On![Insert, C], mut world: DeferredWorld| react(&mut world, insert.entity));
}

/// Runs `react` just before `C` is removed or its entity despawned.
pub(super) fn on_remove<C: Component>(
    app: &mut App,
    react: impl Fn(&mut DeferredWorld, Entity) + Send + Sync + 'static,
) {
    app.add_observer(move |remove: On![Remove, C], mut world: DeferredWorld| react(&mut world, remove.entity));
}

/// Keeps the state of a [`LootId`] while no entity has that id.
pub(super) fn observe_holders(app: &mut App) {
    on_insert::<Pity>(app, offer_parked_state);
    on_insert::<LootId>(app, |world, entity| {
        let id = world.get::<LootId>(entity).cloned();
        if let Some((mut holders, id)) = world.get_resource_mut::<Holders>().zip(id) {
            holders.by_id.insert(id, entity);
        }
        offer_parked_state(world, entity);
    });
    app.add_observer(|discard: On![Discard, LootId], mut world: DeferredWorld| {
        let Ok(entity) = world.get_entity(discard.entity) else { return };
        let (id, state) = (entity.get::<LootId>().cloned(), holders::state_of(entity));
        if let Some((mut holders, id)) = world.get_resource_mut::<Holders>().zip(id)
            && holders.by_id.get(&id) == Some(&discard.entity)
        {
            holders.by_id.remove(&id);
            if let Some(mut state) = state {
                state.pity = state.pity.or_else(|| holders.parked.get(&state.id)?.pity.clone());
                holders.park(state);
            }
        }
    });
}

fn offer_parked_state(world: &mut DeferredWorld, entity: Entity) {
    if world.get_resource::<Holders>().is_some_and(|holders| !holders.parked.is_empty()) {
        world.commands().queue(move |world: &mut World| holders::claim(world, entity));
    }
}
