//! The events of a roll that the database has answered.

use bevy::prelude::*;
use bevy_loot_core::{
    internal::{EncounterExt, StoreConfigExt},
    store::{StoreError, StoredRoll},
};

use super::{
    events::{RollCommitted, StoreFailed},
    resource::{LootStore, QueuedRoll},
};
use crate::{
    Actor, Diagnostic, Diagnostics, Pity,
    format::Severity,
    players::{Changes, IdIndex, settle, with_players},
    rolling::{BeforeDrops, DropEvent, LootRolled, LootRuntime, OffersRolled, send_events},
    run::{Delivery, PendingRoll, event_target},
    state::Occasion,
};

pub(super) fn send<E>(world: &mut World, event: E)
where
    E: Message + Clone + for<'a> Event<Trigger<'a>: Default>,
{
    send_events(world, &mut vec![event]);
    world.flush();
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
        // A repeat may have come with another party.
        let at_death = |index: usize, actor: &Actor| {
            let player = pending?.players.get(index)?;
            player.entity.filter(|_| player.id() == actor.id.as_ref())
        };
        let players = roll.encounter.players.iter().enumerate();
        Self {
            source: match pending {
                Some(pending) => pending.source.entity,
                None => owner(&roll.encounter.source),
            },
            players: players
                .map(|(index, player)| owner(player).or(at_death(index, player)))
                .collect(),
            occasion: roll.encounter.occasion,
        }
    }

    fn player(&self, index: usize) -> Option<Entity> {
        *self.players.get(index)?
    }

    fn party(&self) -> Vec<Entity> {
        self.players.iter().skip(1).flatten().copied().collect()
    }

    fn target(&self) -> Entity {
        event_target(self.source, self.player(0), self.occasion)
    }
}

/// Lets the observers of [`BeforeDrops`] edit a draft. `place` finds it among the rolls that were sent.
pub(super) fn edit_draft(world: &mut World, roll: &mut StoredRoll, place: Option<usize>) {
    let sent = &world.resource::<LootStore>().sent;
    let pending = place.and_then(|index| Some(&sent.get(index)?.pending));
    let entities = Entities::of_result(world, roll, pending);
    let players = pending.iter().flat_map(|pending| &pending.players);
    let is_elsewhere: Vec<_> = players
        .map(|one| one.delivery == Delivery::Discard)
        .collect();

    let mut before = BeforeDrops {
        source: entities.target(),
        killer: entities.player(0),
        table: roll.table,
        occasion: roll.encounter.occasion,
        stacks: std::mem::take(&mut roll.stacks),
        participants: entities.players,
    };
    world.trigger_ref(&mut before);
    world.flush();
    roll.stacks = before.stacks;
    roll.stacks.retain_mut(|stack| {
        // An observer may have set an index that no player has.
        if !stack.is_unclaimed() && stack.player >= roll.encounter.players.len() {
            stack.player = 0;
        }
        // Unclaimed stacks drop in the killer's world.
        let player = if stack.is_unclaimed() {
            0
        } else {
            stack.player
        };
        stack.amount > 0 && is_elsewhere.get(player) != Some(&true)
    });
}

/// `pending` is `None` for a roll from before this server started.
pub(super) fn send_result(
    world: &mut World,
    mut roll: StoredRoll,
    pending: Option<&PendingRoll>,
    is_new: bool,
) {
    debug!("the request {:?} is committed", roll.request);
    let entities = Entities::of_result(world, &roll, pending);
    if pending.is_some() && (is_new || roll.is_offer) {
        world.resource_mut::<LootRuntime>().total_rolls += 1;
    }
    attach_pity(world, &roll, &entities);
    if roll.is_offer {
        let offers = OffersRolled {
            player: entities.player(0),
            player_id: roll.encounter.player_id(0).cloned(),
            table: Some(roll.table),
            ..OffersRolled::new(entities.target(), roll.stacks)
        };
        return send(world, offers);
    }
    let mut store = world.resource_mut::<LootStore>();
    if !store.config.acknowledges_by_hand() {
        // A game that grants what is pending must not grant a repeat.
        roll.is_pending = is_new;
        if is_new {
            store.to_acknowledge.push(roll.request.clone());
        }
    }
    if is_new {
        send_drops(world, &roll, &entities);
    }
    let is_recovered = pending.is_none();
    send(world, RollCommitted { roll, is_recovered });
}

/// As without a database, a player gets a `Pity` from the first roll that needs it.
fn attach_pity(world: &mut World, roll: &StoredRoll, entities: &Entities) {
    for draw in &roll.draws {
        let actor = roll.encounter.players.get(draw.player);
        if actor.is_some_and(|actor| actor.id.is_some() && actor.pity.is_some())
            && let Some(entity) = entities.player(draw.player)
            && world
                .get_entity(entity)
                .is_ok_and(|player| !player.contains::<Pity>())
        {
            with_players(world, |players| {
                let place = players.place_of(entity);
                let changes = Changes {
                    pity: true,
                    ..default()
                };
                players.edit(&place, changes, |actor| {
                    _ = actor.pity.get_or_insert_default()
                });
            });
            settle(world);
        }
    }
}

fn send_drops(world: &mut World, roll: &StoredRoll, entities: &Entities) {
    let encounter = &roll.encounter;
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
        stacks: roll.stacks.len(),
        cut_short: roll.cut_short,
        receipt: roll.receipt.clone(),
        request: Some(roll.request.clone()),
        ..LootRolled::new(entities.target())
    };
    let mut drops = Vec::new();
    for stack in roll.stacks.iter().cloned() {
        let (recipient, id) = (
            entities.player(stack.player),
            roll.recipient(&stack).cloned(),
        );
        drops.push(DropEvent::of(&summary, roll.table_id, stack, recipient, id));
    }
    send_events(world, &mut drops);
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
    let table = pending.table.path(world);
    if roll.is_offer {
        let offers = OffersRolled {
            error: Some(errors),
            ..OffersRolled::of(pending, table)
        };
        return send(world, offers);
    }
    let summary = LootRolled {
        extra_tables: pending.table.extra_paths(world),
        error: Some(errors),
        request: Some(roll.request.clone()),
        ..LootRolled::of(pending, table)
    };
    send(world, summary);
}
