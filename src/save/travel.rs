//! Moves one player's state out of the world and into it.

use bevy::prelude::*;
use bevy_loot_core::internal::{ActorExt, hash_text};

use super::save_roll;
use crate::{
    Actor, LootId, Pity, deaths,
    players::{self, IdIndex},
    rolling,
    run::{self, Delivery, LootRun, PendingRoll, StateKey},
    state::{PlayerLoot, WaitingRoll},
};

pub(crate) fn copy(world: &World, id: &LootId) -> PlayerLoot {
    let state = world.resource::<LootRun>().state();
    with_pending_drops(
        world,
        state.copy_player(id, players::state_of_id(world, id)),
    )
}

pub(crate) fn take(world: &mut World, id: &LootId) -> PlayerLoot {
    debug!("taking the state of {id:?}");
    // A database still has the player, so their pickups can give an item back later.
    if world.contains_resource::<run::RollHandoff>() {
        finish_rolls(world, id);
    } else {
        finish(world, id);
    }
    let state = players::state_of_id(world, id);
    let loot = world
        .resource_mut::<LootRun>()
        .state_mut()
        .take_player(id, state);
    let loot = with_pending_drops(world, loot);
    clear(world, id);
    loot
}

fn with_pending_drops(world: &World, mut loot: PlayerLoot) -> PlayerLoot {
    let run = world.resource::<LootRun>();
    loot.undelivered = run.mailbox.get(&StateKey::Id(loot.id.clone())).to_vec();
    let shares = run
        .pending
        .iter()
        .filter_map(|pending| share_of(world, pending, &loot.id));
    loot.waiting = shares.collect();
    loot
}

pub(crate) fn put(world: &mut World, mut loot: PlayerLoot) {
    let id = loot.id.clone();
    debug!("putting the state of {id:?}");
    // A login can be retried.
    if !loot.waiting.is_empty() || !loot.undelivered.is_empty() {
        let row = format!("{:016x}", hash_text(&loot.to_json()));
        let paid_rows = &mut world.resource_mut::<LootRun>().into_inner().paid_rows;
        if paid_rows.insert(id.clone(), row.clone()) == Some(row) {
            return;
        }
    }
    // The row may be a copy from this world, whose pending drops are still here.
    let here = with_pending_drops(world, PlayerLoot::new(id.clone()));
    remove_matches(&mut loot.undelivered, &here.undelivered, PartialEq::eq);
    remove_matches(&mut loot.waiting, &here.waiting, is_same_death);

    let now = run::now(world);
    let run = world.resource_mut::<LootRun>().into_inner();
    run.state_mut().put_player(&loot);
    for drops in loot.undelivered {
        run.mailbox.add(drops);
    }
    run::import_rolls(run, loot.waiting, now);
    players::replace_state_of_id(world, &id, Some(loot.state));
}

/// Removes one item from `list` for each of `others` that it matches.
fn remove_matches<T>(list: &mut Vec<T>, others: &[T], is_same: fn(&T, &T) -> bool) {
    for other in others {
        if let Some(index) = list.iter().position(|item| is_same(item, other)) {
            list.remove(index);
        }
    }
}

/// The players' state is left out, because it changes while a death waits.
fn is_same_death(a: &WaitingRoll, b: &WaitingRoll) -> bool {
    let (first, second) = (&a.encounter, &b.encounter);
    (a.table, a.clock, a.position, &a.extra_tables)
        == (b.table, b.clock, b.position, &b.extra_tables)
        && (
            first.occasion,
            &first.world,
            &first.source.id,
            &first.source.facts,
        ) == (
            second.occasion,
            &second.world,
            &second.source.id,
            &second.source.facts,
        )
}

pub(crate) fn forget(world: &mut World, id: &LootId) {
    debug!("forgetting the state of {id:?}");
    finish(world, id);
    world.resource_mut::<LootRun>().state_mut().forget(id);
    clear(world, id);
}

pub(crate) fn restart(world: &mut World, id: &LootId) {
    debug!("restarting the run of {id:?}");
    finish(world, id);
    world
        .resource_mut::<LootRun>()
        .state_mut()
        .restart_player(id);
    clear(world, id);
}

/// Removes what the plugin keeps for an id, after the engine has removed its own part.
fn clear(world: &mut World, id: &LootId) {
    let mut run = world.resource_mut::<LootRun>();
    run.mailbox.take(&StateKey::Id(id.clone()));
    run.paid_rows.remove(id);
    run.offers
        .retain(|request| request.player_index(id).is_none());
    run.pending.retain_mut(|pending| {
        let Some(index) = pending.player_index(id) else {
            return true;
        };
        pending.players[index].make_absent();
        let mut players = pending.players.iter();
        players.any(|player| player.delivery != Delivery::Discard)
    });
    if let Some(owner) = world.resource::<IdIndex>().owner(id) {
        players::restore_seed(world, owner);
    }
    players::replace_state_of_id(world, id, None);
}

/// Brings the state of `id` up to date before it is taken or reset.
fn finish(world: &mut World, id: &LootId) {
    finish_rolls(world, id);
    #[cfg(feature = "pickups")]
    crate::pickups::release(world, id);
}

/// Rolls the queue up to the last roll that `id` takes part in, as far as its tables are loaded.
/// The drops of `id` go to the mailbox.
fn finish_rolls(world: &mut World, id: &LootId) {
    players::settle(world);
    deaths::detect_now(world);
    rolling::sort_found_deaths(world);
    let LootRun {
        pending, mailbox, ..
    } = world.resource_mut::<LootRun>().into_inner();
    let takes_part =
        |roll: &PendingRoll| roll.source.id() == Some(id) || roll.player_index(id).is_some();
    let Some(last) = pending.iter().rposition(takes_part) else {
        return;
    };
    for player in pending
        .range_mut(..=last)
        .flat_map(|roll| &mut roll.players)
    {
        // Another player's new drops must not overtake those that are in the mailbox.
        if let Some(key @ StateKey::Id(player_id)) = &player.key
            && (player_id == id || !mailbox.get(key).is_empty())
        {
            player.delivery = Delivery::Keep;
        }
    }
    rolling::roll_first(world, last + 1);
}

/// A copy of a pending roll that gives drops only to `id`. The other players stay in it without
/// their ids and state, so that the party has the same size and facts.
fn share_of(world: &World, pending: &PendingRoll, id: &LootId) -> Option<WaitingRoll> {
    let own_index = pending.player_index(id)?;
    let mut roll = save_roll(world, pending, &[])?;
    roll.absent.clear();
    for (index, player) in roll.encounter.players.iter_mut().enumerate() {
        if index != own_index {
            roll.absent.push(index);
            let pity = player.pity.as_ref().map(|_| Pity::default());
            *player = Actor::new(None, std::mem::take(&mut player.facts));
            player.pity = pity;
        }
    }
    Some(roll)
}
