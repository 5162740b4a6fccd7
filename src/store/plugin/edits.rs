//! What the methods of `LootWorldExt` do with a database. Each function does nothing in an app
//! without one.

use bevy::prelude::*;
use bevy_loot_core::internal::{Edit, HashSet};

use super::{copies, protocol::Change, resource::LootStore, submit::take_rolls};
use crate::{
    LootId, PlayerLoot, Symbol, deaths,
    players::find_owner,
    run::{self, LootClock, LootRun},
    state::PlayerState,
};

fn push(world: &mut World, edit: Edit<'static>) {
    let is_manual = matches!(world.get_resource(), Some(LootClock::Manual));
    let clock = is_manual.then(|| run::now(world));
    if let Some(mut store) = world.get_resource_mut::<LootStore>() {
        store.push_edit(edit, clock);
    }
}

/// Call it before a method changes a player, so that the change is not taken for a part of what
/// the player logged in with.
pub(crate) fn before_edit(world: &mut World, player: Entity) {
    if let Some(id) = id_of(world, player) {
        copies::send_changes(&mut *world, &id);
    }
}

fn id_of(world: &World, player: Entity) -> Option<LootId> {
    world.get_resource::<LootStore>()?;
    world.get(find_owner(world, player)).cloned()
}

/// The copy may have had this value already, and it does not have the database's clock. So the
/// change of the component is not enough.
fn edit_player(
    world: &mut World,
    player: Entity,
    edit: impl FnMut(&mut PlayerState, f64) + Send + 'static,
) {
    if let Some(id) = id_of(world, player) {
        copies::send_changes(&mut *world, &id);
        push(world, Edit::Player(id, Box::new(edit)));
    }
}

pub(crate) fn set_variable(world: &mut World, player: Option<Entity>, name: Symbol, value: i64) {
    match player {
        Some(player) => edit_player(world, player, move |state, clock| {
            state.memory.set_variable_at(name, value, clock);
        }),
        None => push(world, Edit::SetVariable(name, value)),
    }
}

pub(crate) fn refill_deck(world: &mut World, player: Option<Entity>, name: Symbol) {
    match player {
        Some(player) => edit_player(world, player, move |state, _| {
            state.memory.refill_deck(name)
        }),
        None => push(world, Edit::RefillDeck(name)),
    }
}

pub(crate) fn reset_pool(world: &mut World, pool: Symbol) {
    push(world, Edit::ResetPool(pool));
}

/// Returns the row if there is no database. Otherwise this world gets only what the database accepts.
pub(crate) fn import(world: &mut World, loot: PlayerLoot) -> Option<PlayerLoot> {
    if !world.contains_resource::<LootStore>() {
        return Some(loot);
    }
    push(world, Edit::Import(Box::new(loot)));
    None
}

/// Call it before the components of `id` are emptied, so that this does not count as the game's change.
pub(crate) fn release(world: &mut World, id: &LootId) {
    if world.contains_resource::<LootStore>() {
        deaths::detect_now(world);
        take_rolls(world);
        copies::send_changes(&mut *world, id);
        let store = world.resource_mut::<LootStore>().into_inner();
        if let Some(tracked) = store.tracked.get_mut(id) {
            (tracked.last, tracked.is_loaded) = (Some(default()), false);
            store.to_load.insert(id.clone());
        }
    }
}

/// Call it before this world's copy is restarted.
pub(crate) fn restart(world: &mut World, id: &LootId) {
    release(world, id);
    push(world, Edit::RestartPlayer(id.clone()));
    if let Some(mut store) = world.get_resource_mut::<LootStore>() {
        store.discard_run(id);
    }
}

/// Call it before this world's copy is forgotten.
pub(crate) fn erase(world: &mut World, id: &LootId) {
    release(world, id);
    if let Some(mut store) = world.get_resource_mut::<LootStore>() {
        store.push_change(Change::Erase(id.clone()));
    }
}

/// `matches` cannot go to another thread, so the database gets the names that it accepts in this world.
pub(crate) fn forget_streams<F: FnMut(&str) -> bool>(world: &mut World, mut matches: F) -> F {
    if world.contains_resource::<LootStore>() {
        take_rolls(world);
        let mut names = HashSet::default();
        let mut run = world.resource_mut::<LootRun>();
        run.state_mut().forget_streams(|name| {
            names.extend(matches(name).then(|| name.to_owned()));
            false
        });
        if !names.is_empty() {
            let mut store = world.resource_mut::<LootStore>();
            store.forget_streams(move |name| names.contains(name));
        }
    }
    matches
}

/// Whether `method`, which replaces the whole run, must do nothing. It would drop the pending deaths,
/// and take back every player who is on this server.
pub(crate) fn refuses(world: &World, method: &str) -> bool {
    let has_store = world.contains_resource::<LootStore>();
    if has_store {
        error!("`{method}` does nothing, because the loot database has the run");
    }
    has_store
}
