//! Moves one player's state out of the world and into it.

use bevy::prelude::*;

use bevy_loot_core::internal::ActorExt;

use super::{
    players::{self, StateStore},
    rolling::{self, Delivery, DropMailbox, LootRuntime, OfferQueue, PendingRoll, RollQueue},
    save,
};
use crate::{
    Actor, LootId, Pity,
    state::{PlayerLoot, WaitingRoll},
};

pub(crate) fn copy(world: &World, id: &LootId) -> PlayerLoot {
    let run = world.resource::<LootRuntime>().roller.state();
    let loot = run.copy_player(id, players::state_of_id(world, id));
    with_pending_drops(world, loot)
}

pub(crate) fn take(world: &mut World, id: &LootId) -> PlayerLoot {
    debug!("taking the state of {id:?}");
    finish_rolls(world, id);
    let state = players::state_of_id(world, id);
    let mut runtime = world.resource_mut::<LootRuntime>();
    let loot = runtime.roller.state_mut().take_player(id, state);
    let loot = with_pending_drops(world, loot);
    clear(world, id);
    loot
}

fn with_pending_drops(world: &World, mut loot: PlayerLoot) -> PlayerLoot {
    loot.undelivered = world.resource::<DropMailbox>().get(&loot.id).to_vec();
    let queue = world.resource::<RollQueue>().iter();
    let shares = queue.filter_map(|pending| share_of(world, pending, &loot.id));
    loot.waiting = shares.collect();
    loot
}

pub(crate) fn put(world: &mut World, loot: PlayerLoot) {
    let id = &loot.id;
    debug!("putting the state of {id:?}");
    world.resource_mut::<DropMailbox>().remove(id);
    // The row's pending deaths may be copies of this world's. If it has none, these are new kills.
    if !loot.waiting.is_empty() {
        remove_from_rolls(world, id);
    }
    let mut runtime = world.resource_mut::<LootRuntime>();
    runtime.roller.state_mut().put_player(&loot);
    players::replace_state_of_id(world, id, Some(loot.state));
    if let Some(owner) = world.resource::<StateStore>().owner(id) {
        rolling::sync_seed(&mut world.into(), owner);
    }

    let mut mailbox = world.resource_mut::<DropMailbox>();
    for drops in loot.undelivered {
        mailbox.add(drops);
    }
    for mut roll in loot.waiting {
        // The other world's clock may be far ahead, which would empty this world's pools.
        roll.clock = roll.clock.min(rolling::now(world));
        let pending = save::load_roll(&mut world.resource_mut(), roll);
        world.resource_mut::<RollQueue>().push_back(pending);
    }
    world.flush();
}

pub(crate) fn forget(world: &mut World, id: &LootId) {
    debug!("forgetting the state of {id:?}");
    finish_rolls(world, id);
    let mut runtime = world.resource_mut::<LootRuntime>();
    runtime.roller.state_mut().forget(id);
    clear(world, id);
}

pub(crate) fn restart(world: &mut World, id: &LootId) {
    debug!("restarting the run of {id:?}");
    finish_rolls(world, id);
    let mut runtime = world.resource_mut::<LootRuntime>();
    runtime.roller.state_mut().restart_player(id);
    clear(world, id);
}

/// Removes what the plugin keeps for an id, after the engine has removed its own part.
fn clear(world: &mut World, id: &LootId) {
    world.resource_mut::<DropMailbox>().remove(id);
    let mut offers = world.resource_mut::<OfferQueue>();
    offers.retain(|request| request.player_index(id).is_none());
    remove_from_rolls(world, id);
    players::replace_state_of_id(world, id, None);
    if let Some(owner) = world.resource::<StateStore>().owner(id) {
        rolling::restore_seed(world, owner);
    }
}

/// Rolls the queue up to the last roll that `id` takes part in, as far as its tables are loaded.
/// The drops of `id` go to the mailbox.
fn finish_rolls(world: &mut World, id: &LootId) {
    let takes_part =
        |roll: &PendingRoll| roll.source.id() == Some(id) || roll.player_index(id).is_some();
    let Some(last) = world.resource::<RollQueue>().iter().rposition(takes_part) else {
        return;
    };
    world.resource_scope(|world, mut queue: Mut<RollQueue>| {
        let mailbox = world.resource::<DropMailbox>();
        for player in queue.range_mut(..=last).flat_map(|roll| &mut roll.players) {
            // Another player's new drops must not overtake those that are in the mailbox.
            if let Some(player_id) = player.id()
                && (player_id == id || !mailbox.get(player_id).is_empty())
            {
                player.delivery = Delivery::Keep;
            }
        }
    });
    rolling::roll_first(world, last + 1);
}

/// Removes a player's share of each pending roll.
fn remove_from_rolls(world: &mut World, id: &LootId) {
    world.resource_mut::<RollQueue>().retain_mut(|pending| {
        let Some(index) = pending.player_index(id) else {
            return true;
        };
        pending.players[index].make_absent();
        let mut players = pending.players.iter();
        players.any(|player| player.delivery != Delivery::Discard)
    });
}

/// A copy of a pending roll that gives drops only to `id`. The other players stay in it without
/// their ids and state, so that the party has the same size and facts.
fn share_of(world: &World, pending: &PendingRoll, id: &LootId) -> Option<WaitingRoll> {
    let own_index = pending.player_index(id)?;
    let mut roll = save::save_roll(world, pending)?;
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
