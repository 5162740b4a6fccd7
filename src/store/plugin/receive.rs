//! Takes the worker's replies.

use std::time::Instant;

use bevy::prelude::*;
use bevy_loot_core::internal::LootStateExt;

use super::{
    copies,
    events::StoreStatus,
    protocol::{Order, Reply},
    resource::LootStore,
    results::{edit_draft, send, send_failure, send_result},
    submit::submit_last,
};
use crate::{
    LootState,
    run::{self, LootClock, LootRun},
};

/// Spreads the results over several frames when many come at once, as after an outage.
const REPLIES_IN_A_FRAME: usize = 1024;

pub(super) fn receive(world: &mut World) {
    while let Some(reply) = world.resource_mut::<LootStore>().next_reply() {
        match reply {
            Reply::Status(_) | Reply::Name { .. } => handle(world, reply),
            _ => world.resource_mut::<LootStore>().backlog().push_back(reply),
        }
    }
    // A game that keeps `LootSystems::Roll` from running gets no drops.
    if !std::mem::take(&mut world.resource_mut::<LootStore>().has_rolled) {
        return;
    }
    for _ in 0..REPLIES_IN_A_FRAME {
        let mut store = world.resource_mut::<LootStore>();
        // Without the name, another server may be paying these results.
        if Instant::now() >= store.named_until {
            return;
        }
        let Some(reply) = store.backlog().pop_front() else {
            return;
        };
        handle(world, reply);
    }
}

/// Waits for the last jobs, while observers can still edit their drops. No system would read the
/// results, so they stay pending until the next start.
pub(super) fn finish(world: &mut World) {
    let end = world.resource_mut::<LootStore>().start_closing();
    loop {
        let mut store = world.resource_mut::<LootStore>();
        let reply = store.backlog().pop_front().or_else(|| {
            let is_done = store.rolls + store.changes == 0;
            (!is_done).then(|| store.wait_for_reply(end)).flatten()
        });
        match reply {
            Some(Reply::Rolled { result: Ok(_), .. }) => {
                store.sent.pop_front();
                store.rolls -= 1;
            }
            Some(Reply::Recovered(_)) => {}
            Some(reply) => {
                // An observer of a draft may change any player.
                if matches!(reply, Reply::Drafts(_)) {
                    let store = store.into_inner();
                    store.to_compare.extend(store.tracked.keys().cloned());
                }
                handle(world, reply);
                submit_last(world);
            }
            None => return,
        }
    }
}

fn handle(world: &mut World, reply: Reply) {
    let mut store = world.resource_mut::<LootStore>();
    match reply {
        Reply::Status(status) => {
            match &status {
                StoreStatus::Unavailable(error) => error!("{error}"),
                _ => info!("the loot database is ready"),
            }
            store.status = status.clone();
            send(world, status);
        }
        Reply::Name { until, is_new } => {
            store.named_until = until;
            if is_new {
                // Those that are still pending are recovered.
                store.backlog().retain_mut(|reply| {
                    if let Reply::Rolled { is_new, .. } = reply {
                        *is_new = false;
                    }
                    !matches!(reply, Reply::Recovered(_))
                });
            }
        }
        Reply::Drafts(mut drafts) => {
            for (place, roll) in &mut drafts {
                edit_draft(world, roll, *place);
            }
            let drafts = drafts.into_iter().map(|(_, roll)| roll).collect();
            world.resource::<LootStore>().send(Order::Settle(drafts));
        }
        Reply::Rolled { result, is_new } => {
            let Some(queued) = store.sent.pop_front() else {
                return;
            };
            store.rolls -= 1;
            match result {
                Ok(roll) if roll.is_offer && !queued.restarted.is_empty() => {}
                Ok(mut roll) => {
                    let mut stacks = std::mem::take(&mut roll.stacks);
                    stacks.retain(|stack| {
                        let recipient = roll.recipient(stack);
                        recipient.is_none_or(|id| !queued.restarted.contains(id))
                    });
                    roll.stacks = stacks;
                    send_result(world, roll, Some(&queued.pending), is_new);
                }
                Err(error) => {
                    error!("{error}");
                    send_failure(world, Some(queued), error);
                }
            }
        }
        Reply::Recovered(roll) => send_result(world, roll, None, true),
        Reply::Changed(merged, player) => {
            store.count_change(merged);
            if let Some(loot) = player {
                copies::copy_player(world, loot);
            }
        }
        Reply::Imported(rolls) => {
            let now = run::now(world);
            run::import_rolls(&mut world.resource_mut(), rolls, now);
        }
        Reply::Loaded(ids) => {
            store.is_loading = false;
            for id in ids {
                store
                    .tracked
                    .entry(id)
                    .and_modify(|one| one.is_loaded = true);
            }
        }
        Reply::Player(loot) => copies::copy_player(world, loot),
        Reply::World(state) => copy_world(world, &state),
        Reply::Failed(error) => {
            error!("{error}");
            send_failure(world, None, error);
        }
    }
}

fn copy_world(world: &mut World, stored: &LootState) {
    let is_manual = matches!(world.get_resource(), Some(LootClock::Manual));
    let state = world.resource_mut::<LootRun>().into_inner().state_mut();
    state.copy_shared_part(stored);
    if !is_manual {
        state.set_clock(stored.clock());
    }
}
