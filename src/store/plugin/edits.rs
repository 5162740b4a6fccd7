//! Repeats in the database what a method of `LootWorldExt` does to this world's copy. Each function
//! does nothing in an app without a database.

use bevy::prelude::*;
use bevy_loot_core::internal::Edit;

use super::{resource::LootStore, worker::Change};
use crate::{
    ItemId, LootId, PlayerLoot, Symbol,
    players::find_owner,
    run::{self, LootClock},
    state::PlayerState,
};

fn push(world: &mut World, edit: Edit<'static>) {
    let is_manual = matches!(world.get_resource(), Some(LootClock::Manual));
    let clock = is_manual.then(|| run::now(world));
    if let Some(mut store) = world.get_resource_mut::<LootStore>() {
        store.push_edit(edit, clock);
    }
}

fn edit_player(
    world: &mut World,
    player: Entity,
    edit: impl FnMut(&mut PlayerState, f64) + Send + 'static,
) {
    if let Some(id) = world.get::<LootId>(find_owner(world, player)).cloned() {
        push(world, Edit::Player(id, Box::new(edit)));
    }
}

pub(crate) fn claim_item(world: &mut World, player: Entity, item: ItemId) {
    edit_player(world, player, move |state, _| {
        if let Some(owned) = &mut state.owned {
            owned.insert(item);
        }
    });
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

pub(crate) fn put(world: &mut World, loot: &PlayerLoot) {
    if world.contains_resource::<LootStore>() {
        warn_once!(
            "`put_player_loot` replaces what the loot database has for {:?}; use it only to import \
             a player, because a login needs no call",
            loot.id.as_str()
        );
        // This world rolls and delivers these.
        let mut loot = loot.clone();
        loot.waiting.clear();
        loot.undelivered.clear();
        push(world, Edit::PutPlayer(Box::new(loot)));
    }
}

pub(crate) fn restart(world: &mut World, id: &LootId) {
    push(world, Edit::RestartPlayer(id.clone()));
}

pub(crate) fn erase(world: &mut World, id: &LootId) {
    if let Some(mut store) = world.get_resource_mut::<LootStore>() {
        store.push_change(Change::Erase(id.clone()));
    }
}
