//! Turns the worker's replies into events, and into copies of the stored state.

use bevy::prelude::*;
use bevy_loot_core::{
    internal::{EncounterExt, LootStateExt},
    store::{StoreError, StoredRoll},
};

use super::{
    events::{RollCommitted, StoreFailed, StoreStatus},
    resource::{LootStore, QueuedRoll},
    worker::Reply,
};
use crate::{
    Actor, Diagnostic, Diagnostics, LootState, PlayerLoot,
    format::Severity,
    players::{IdIndex, replace_state_of_id},
    rolling::{
        BeforeDrops, DropEvent, LootRolled, LootRuntime, OffersRolled,
        send_drops as send_drop_events, send_events,
    },
    run::{Delivery, LootClock, LootRun, Participant, PendingRoll},
    state::Occasion,
};

/// Spreads the results over several frames when many come at once, as after an outage.
const REPLIES_IN_A_FRAME: usize = 1024;

pub(super) fn receive(world: &mut World) {
    for _ in 0..REPLIES_IN_A_FRAME {
        let mut store = world.resource_mut::<LootStore>();
        let Some(reply) = store.next_reply() else {
            return;
        };
        match reply {
            Reply::Status(status) => {
                match &status {
                    StoreStatus::Unavailable(error) => error!("{error}"),
                    _ => info!("the loot database is ready"),
                }
                store.status = status.clone();
                send(world, status);
            }
            Reply::Rolled { result, is_new } => {
                let Some(queued) = store.sent.pop_front() else {
                    continue;
                };
                store.rolls -= 1;
                match result {
                    Ok(roll) => send_result(world, roll, Some(&queued.pending), is_new),
                    Err(error) => {
                        error!("{error}");
                        send_failure(world, Some(queued), error);
                    }
                }
            }
            Reply::Recovered(roll) => send_result(world, roll, None, true),
            Reply::Changed => store.changes -= 1,
            Reply::Loaded => store.is_loading = false,
            Reply::Player(loot) => copy_player(world, loot),
            Reply::World(state) => copy_world(world, &state),
            Reply::Failed(error) => {
                error!("{error}");
                send_failure(world, None, error);
            }
        }
    }
}

fn send<E>(world: &mut World, event: E)
where
    E: Message + Clone + for<'a> Event<Trigger<'a>: Default>,
{
    send_events(world, &mut vec![event]);
    world.flush();
}

fn copy_player(world: &mut World, loot: PlayerLoot) {
    // A player who has logged out must leave nothing in this world.
    if world.resource::<IdIndex>().owner(&loot.id).is_some() {
        let mut run = world.resource_mut::<LootRun>();
        run.state_mut().put_player(&loot);
        replace_state_of_id(world, &loot.id, Some(loot.state));
    }
}

fn copy_world(world: &mut World, stored: &LootState) {
    let is_manual = matches!(world.get_resource(), Some(LootClock::Manual));
    let mut run = world.resource_mut::<LootRun>();
    let state = run.state_mut();
    state.copy_shared_part(stored);
    if !is_manual {
        state.set_clock(stored.clock());
    }
}

/// The entities of a roll's participants.
struct Entities {
    source: Option<Entity>,
    players: Vec<Option<Entity>>,
    occasion: Occasion,
}

impl Entities {
    /// An entity that has an id now is preferred to the one that had it at the death.
    fn of_result(world: &World, roll: &StoredRoll, pending: Option<&PendingRoll>) -> Self {
        let states = world.resource::<IdIndex>();
        let owner = |actor: &Actor| states.owner(actor.id.as_ref()?);
        let at_death = |index: usize| pending?.players.get(index)?.entity;
        let players = roll.encounter.players.iter().enumerate();
        Self {
            source: match pending {
                Some(pending) => pending.source.entity,
                None => owner(&roll.encounter.source),
            },
            players: players
                .map(|(index, player)| owner(player).or(at_death(index)))
                .collect(),
            occasion: roll.encounter.occasion,
        }
    }

    fn at_death(pending: &PendingRoll) -> Self {
        Self {
            source: pending.source.entity,
            players: pending.players.iter().map(|one| one.entity).collect(),
            occasion: pending.occasion,
        }
    }

    fn player(&self, index: usize) -> Option<Entity> {
        *self.players.get(index)?
    }

    fn party(&self) -> Vec<Entity> {
        self.players.iter().skip(1).flatten().copied().collect()
    }

    fn target(&self) -> Entity {
        let opener = self.player(0).filter(|_| self.occasion != Occasion::Death);
        self.source.or(opener).unwrap_or(Entity::PLACEHOLDER)
    }
}

/// `pending` is `None` for a roll from before this server started.
fn send_result(world: &mut World, roll: StoredRoll, pending: Option<&PendingRoll>, is_new: bool) {
    debug!("the request {:?} is committed", roll.request);
    let entities = Entities::of_result(world, &roll, pending);
    if pending.is_some() && (is_new || roll.is_offer) {
        world.resource_mut::<LootRuntime>().total_rolls += 1;
    }
    if roll.is_offer {
        let offers = OffersRolled {
            player: entities.player(0),
            player_id: roll.encounter.player_id(0).cloned(),
            table: Some(roll.table),
            ..OffersRolled::new(entities.target(), roll.stacks)
        };
        return send(world, offers);
    }
    if is_new {
        send_drops(world, &roll, &entities, pending);
    }
    let is_recovered = pending.is_none();
    send(world, RollCommitted { roll, is_recovered });
}

fn send_drops(
    world: &mut World,
    roll: &StoredRoll,
    entities: &Entities,
    pending: Option<&PendingRoll>,
) {
    let encounter = &roll.encounter;
    let mut before = BeforeDrops {
        source: entities.target(),
        killer: entities.player(0),
        table: roll.table,
        occasion: encounter.occasion,
        stacks: roll.stacks.clone(),
        participants: entities.players.clone(),
    };
    world.trigger_ref(&mut before);

    let mut drops = Vec::new();
    for stack in before.stacks {
        // An observer may have set an index that no player has.
        let is_known = stack.is_unclaimed() || stack.player < encounter.players.len();
        let player = if is_known { stack.player } else { 0 };
        let participant = pending.and_then(|pending| pending.players.get(player));
        if stack.amount == 0 || participant.is_some_and(|one| one.delivery == Delivery::Discard) {
            continue;
        }
        drops.push(DropEvent {
            source_id: encounter.source.id.clone(),
            killer: entities.player(0),
            killer_id: encounter.player_id(0).cloned(),
            recipient: entities.player(player),
            recipient_id: encounter.player_id(player).cloned(),
            table: roll.table,
            table_id: roll.table_id,
            roll: roll.number,
            occasion: encounter.occasion,
            position: roll.position.into(),
            rarity: stack.rarity,
            props: stack.props,
            pity: stack.pity,
            hidden: stack.hidden,
            global: stack.global,
            ..DropEvent::new(entities.target(), stack.item, stack.amount)
        });
    }
    let party = encounter.players.iter().skip(1);
    let summary = LootRolled {
        source_id: encounter.source.id.clone(),
        killer: entities.player(0),
        killer_id: encounter.player_id(0).cloned(),
        party: entities.party(),
        party_ids: party.filter_map(|player| player.id.clone()).collect(),
        table: Some(roll.table),
        extra_tables: roll.extra_tables.clone(),
        roll: Some(roll.number),
        occasion: encounter.occasion,
        assignment: roll.assignment,
        position: roll.position.into(),
        source_facts: encounter.source.facts.clone(),
        stacks: drops.len(),
        cut_short: roll.cut_short,
        receipt: roll.receipt.clone(),
        ..LootRolled::new(entities.target())
    };
    send_drop_events(world, &mut drops);
    send(world, summary);
}

/// `roll` is `None` if something else failed.
pub(super) fn send_failure(world: &mut World, roll: Option<QueuedRoll>, error: StoreError) {
    if let Some(roll) = &roll {
        let diagnostic = Diagnostic::new(Severity::Error, "(database)", error.to_string());
        send_unrolled(world, roll, diagnostic.into());
    }
    let request = roll.map(|roll| roll.request);
    send(world, StoreFailed { request, error });
}

pub(super) fn send_unrolled(world: &mut World, roll: &QueuedRoll, errors: Diagnostics) {
    let pending = &roll.pending;
    let entities = Entities::at_death(pending);
    let table = pending.table.path(world);
    let killer_id = pending.players.first().and_then(Participant::id).cloned();
    if roll.is_offer {
        let offers = OffersRolled {
            player: entities.player(0),
            player_id: killer_id,
            table,
            error: Some(errors),
            ..OffersRolled::new(entities.target(), Vec::new())
        };
        return send(world, offers);
    }
    let party = pending.players.iter().skip(1);
    let summary = LootRolled {
        source_id: pending.source.id().cloned(),
        killer: entities.player(0),
        killer_id,
        party: entities.party(),
        party_ids: party.filter_map(Participant::id).cloned().collect(),
        table,
        extra_tables: pending.table.extra_paths(world),
        occasion: pending.occasion,
        assignment: pending.assignment,
        position: pending.position,
        source_facts: pending.source.facts.clone(),
        error: Some(errors),
        ..LootRolled::new(entities.target())
    };
    send(world, summary);
}
