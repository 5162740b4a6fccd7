//! Keeps the components of each id and its row in the database equal, in both directions.
//!
//! What differs from the last look at the components is the game's change, and is sent to the
//! database. When a row arrives, the changes that are still on their way are made in it too.

use bevy::{
    ecs::{entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};
use bevy_loot_core::internal::{Difference, Edit, PlayerCopy, SHARED_ID, has_progress};

use super::resource::{LootStore, Tracked};
use crate::{
    LootId, LootMemory, Pity, PlayerLoot,
    players::{IdIndex, replace_state_of_id, restore_seed, state_of_id},
    run::{LootRun, StateKey},
    state::{ForcedDrops, OwnedItems},
};

type HasChanged = Or<(
    Changed<Pity>,
    Changed<OwnedItems>,
    Changed<ForcedDrops>,
    Changed<LootMemory>,
)>;

pub(super) fn mark_changed(
    ids: Query<&LootId, (HasChanged, Allow<Disabled>)>,
    mut store: ResMut<LootStore>,
) {
    store.to_compare.extend(ids.iter().cloned());
}

pub(super) fn mark(world: &mut DeferredWorld, entity: Entity) {
    if let Some(id) = world.get::<LootId>(entity).cloned()
        && let Some(mut store) = world.get_resource_mut::<LootStore>()
    {
        store.to_compare.insert(id);
    }
}

/// What the id's entities have changed so far must not be taken for a part of the next login.
pub(super) fn before_id_moves(world: &mut DeferredWorld, entity: Entity) {
    mark(world, entity);
    if let Some(id) = world.get::<LootId>(entity).cloned()
        && let Some(store) = world.get_resource::<LootStore>()
        && store.tracked.get(&id).is_some_and(|one| !one.is_arriving)
    {
        send_changes(world.reborrow(), &id);
    }
}

pub(super) fn on_id_inserted(world: &mut DeferredWorld, entity: Entity) {
    if let Some(id) = world.get::<LootId>(entity).cloned()
        && let Some(mut store) = world.get_resource_mut::<LootStore>()
    {
        store.log_in(id);
    }
}

fn owner(world: &World, id: &LootId) -> Option<Entity> {
    world.resource::<IdIndex>().owner(id)
}

fn has_left(world: &World, id: &LootId) -> bool {
    owner(world, id).is_none() && *id != *SHARED_ID
}

fn read(world: &World, id: &LootId) -> PlayerCopy {
    let run = world.resource::<LootRun>();
    let state = if *id == *SHARED_ID {
        run.copy_kept(&StateKey::Nobody)
    } else {
        state_of_id(world, id)
    };
    let seed = run.state().player_seed(id).cloned();
    PlayerCopy { state, seed }
}

/// Sends what the game has changed of an id.
pub(super) fn send_changes<'w>(world: impl Into<DeferredWorld<'w>>, id: &LootId) {
    let mut world = world.into();
    let mut now = read(&world, id);
    let is_spawned = owner(&world, id).is_some();
    let store = world.resource_mut::<LootStore>().into_inner();
    let Some(tracked) = store.tracked.get_mut(id) else {
        return;
    };
    // The run does not keep counters that were reset just before a despawn.
    if !is_spawned {
        now.state.pity.get_or_insert_default();
    }
    let is_new = tracked.last.is_none();
    let mut last = tracked.last.replace(now.clone()).unwrap_or_default();
    // What a player comes with may be older than the database, so it is not a change.
    if std::mem::take(&mut tracked.is_arriving) {
        tracked.is_loaded &= last.state == now.state;
        last.state = now.state.clone();
    }
    let (is_loaded, counts) = (tracked.is_loaded, std::mem::take(&mut tracked.counts));
    if is_new && has_progress(&now.state) {
        let mut loot = PlayerLoot::new(id.clone());
        loot.state = now.state.clone();
        store.push_edit(Edit::Import(Box::new(loot)), None);
    }
    if let Some(difference) = Difference::between(last, now, is_loaded) {
        let unsaved = store.unsaved.entry(id.clone()).or_default();
        unsaved.push_back(difference.clone());
        store.push_edit(Edit::Merge(id.clone(), Box::new(difference)), None);
    }
    if !counts.is_empty() {
        store.push_counts(id.clone(), counts);
    }
}

/// Sends the changes of the marked ids, and frees the copies of those that no entity has.
pub(super) fn send_all_changes(world: &mut World, is_last: bool) {
    let mut ids = std::mem::take(&mut world.resource_mut::<LootStore>().to_compare);
    ids.insert(SHARED_ID.clone());
    for id in ids {
        let has_left = has_left(world, &id);
        let mut store = world.resource_mut::<LootStore>();
        // A game may change a player in every frame, and the queue must not grow with that.
        // A login cannot wait, or the changes after it would be taken for a part of it.
        let is_arriving = store.tracked.get(&id).is_some_and(|one| one.is_arriving);
        if !is_last && !has_left && !is_arriving && store.unsaved.contains_key(&id) {
            store.to_compare.insert(id);
            continue;
        }
        send_changes(&mut *world, &id);
        if has_left {
            world.resource_mut::<LootStore>().tracked.remove(&id);
            let mut run = world.resource_mut::<LootRun>();
            let _ = run.state_mut().take_player(&id, default());
            replace_state_of_id(world, &id, None);
        }
    }
}

/// Shows a stored player in the components.
pub(super) fn copy_player(world: &mut World, mut loot: PlayerLoot) {
    let id = loot.id.clone();
    let entity = owner(world, &id);
    // A player who has logged out must leave nothing in this world.
    if has_left(world, &id) || world.resource::<LootStore>().awaits_restart(&id) {
        return;
    }
    send_changes(&mut *world, &id);
    world.resource_scope(|world, mut run: Mut<LootRun>| {
        let run = run.state_mut();
        run.put_player(&loot);
        let unsaved = world.resource::<LootStore>().unsaved.get(&id);
        for difference in unsaved.into_iter().flatten() {
            difference.apply(&id, &mut loot.state, run);
        }
    });
    // The game's observers run meanwhile, and must not make half of this look like a change.
    let tracked = world.resource_mut::<LootStore>().tracked.remove(&id);
    if let Some(entity) = entity {
        restore_seed(world, entity);
        replace_state_of_id(world, &id, Some(loot.state));
        world.flush();
    } else {
        *world.resource_mut::<LootRun>().shared_state_mut() = loot.state;
    }
    let tracked = Tracked {
        last: Some(read(world, &id)),
        ..tracked.unwrap_or_default()
    };
    let mut store = world.resource_mut::<LootStore>();
    store.tracked.insert(id, tracked);
}
