//! One roll: lends the participants' state to the engine, rolls the table, and puts the state back.

use std::mem::{swap, take};

use bevy::{
    ecs::{component::Mutable, query::QueryFilter},
    prelude::*,
};
use bevy_loot_core::internal::{ForcedDropsExt, RollerExt};
use rand_core::Rng;

use super::runtime::{Loan, LootRuntime, Rolls, UseRolls};
use crate::{
    Actor, Stack, Table,
    players::{Changes, Place, Players},
    run::{Participant, PendingRoll, StateKey},
    state::Assignment,
    support::param::with_param,
};

pub(crate) fn with_game_rng<R, F>(world: &mut World, use_rolls: UseRolls)
where
    R: Component<Mutability = Mutable> + Rng,
    F: QueryFilter + 'static,
{
    with_param::<(Rolls, Query<&mut R, F>), _>(world, |(mut rolls, mut generators)| {
        let rng = generators.single_mut().ok();
        if rng.is_none() {
            rolls.warnings.once("with_rng", || {
                "`LootPlugin::with_rng` did not find exactly one generator, so loot uses its own seed"
                    .to_owned()
            });
        }
        use_rolls(&mut rolls, rng.map(|rng| rng.into_inner() as _));
    });
}

/// Calls `use_rolls` with the game's own generator, if it has one.
#[inline]
pub(crate) fn with_rolls(world: &mut World, use_rolls: UseRolls) {
    match world.resource::<LootRuntime>().game_rng {
        Some(with_rng) => with_rng(world, use_rolls),
        None => with_param::<Rolls, _>(world, |mut rolls| use_rolls(&mut rolls, None)),
    }
}

impl Rolls<'_, '_> {
    /// Rolls a death or an opening. The result is in [`LootRuntime::rolled`].
    ///
    /// If `next` is given, it must be rolled next: the players' state may stay in the engine for it.
    #[inline]
    pub(super) fn roll(
        &mut self,
        pending: &mut PendingRoll,
        next: Option<&PendingRoll>,
        table: &Table,
        rng: Option<&mut (dyn Rng + 'static)>,
    ) {
        if self.runtime.loans.is_empty() {
            self.lend(pending, table);
        }
        self.roll_table(pending, table, rng);
        if !next.is_some_and(|next| self.can_share_loan(pending, next)) {
            self.put_back(pending, table);
        }
    }

    /// Whether the same players have killed two ordinary monsters, as one explosion does.
    #[inline]
    fn can_share_loan(&self, pending: &PendingRoll, next: &PendingRoll) -> bool {
        let players = &pending.players;
        self.runtime.loans.len() == players.len()
            && (&pending.table, players) == (&next.table, &next.players)
            && !players.iter().any(|player| player.has_owned_items)
            && !self.players.may_have_state(&next.source)
    }

    /// Rolls offers, which nobody owns until the game hands one out.
    pub(crate) fn roll_offers(
        &mut self,
        pending: &mut PendingRoll,
        table: &Table,
        rng: Option<&mut (dyn Rng + 'static)>,
    ) -> Vec<Stack> {
        self.lend(pending, table);
        // The player may decline an offer, so it uses only a forced drop that names its table.
        let mut withheld = Vec::new();
        for actor in self.runtime.actors() {
            let offered = actor.forced.take_naming(table.id()).into_iter().collect();
            withheld.push(std::mem::replace(&mut actor.forced, offered));
        }
        self.roll_table(pending, table, rng);
        for (actor, forced) in self.runtime.actors().zip(withheld) {
            actor.forced = forced;
        }
        self.put_back(pending, table);
        take(&mut self.runtime.rolled.stacks)
    }

    /// Builds the encounter.
    #[inline]
    fn lend(&mut self, pending: &mut PendingRoll, table: &Table) {
        let needs = table.dependencies();
        let LootRuntime {
            encounter, loans, ..
        } = &mut *self.runtime;
        let size = pending.players.len().max(1);
        encounter.players.resize_with(size, Actor::default);

        // An ordinary monster has no state, and a roll gives it none.
        let source_has_state = self.players.may_have_state(&pending.source);
        let mut lend = |participant: &mut Participant, is_player: bool, actor: &mut Actor| {
            let mut place = self.players.locate(participant, is_player);
            // An entity that killed itself has only one state, which the roll uses as the player's.
            if loans.iter().any(|loan| loan.place == place) {
                place = Place::Nowhere;
            }
            if is_player && let Place::Entity(entity) = place {
                self.players.claim_unnamed_state(entity);
            }
            self.players.lend(&place, actor);
            let mut unused_pity = None;
            if !participant.has_pity {
                unused_pity = actor.pity.take().map(Box::new);
            } else if needs.pity {
                actor.pity.get_or_insert_default();
            }
            let is_tracked = participant.has_owned_items && !matches!(place, Place::Entity(_));
            if is_tracked || (is_player && needs.owned) {
                actor.owned.get_or_insert_default();
            }
            participant.has_owned_items = actor.owned.is_some();
            participant.has_memory |= !actor.memory.is_empty();
            loans.push(Loan {
                place,
                unused_pity,
                had_forced: !actor.forced.is_empty(),
            });
            // A copy of a shared pointer costs more than this test.
            if actor.id.as_ref() != participant.id() {
                actor.id = participant.id().cloned();
            }
            actor.facts.clone_from(&participant.facts);
        };
        for (player, actor) in pending.players.iter_mut().zip(&mut encounter.players) {
            lend(player, true, actor);
        }
        if pending.players.is_empty() {
            let source = &pending.source;
            let mut nobody = Participant {
                key: Some(StateKey::Nobody),
                has_pity: !source.has_pity && !source.refuses_pity,
                ..default()
            };
            lend(&mut nobody, true, &mut encounter.players[0]);
        }
        if source_has_state {
            lend(&mut pending.source, false, &mut encounter.source);
        } else {
            encounter.source.id = None;
        }
        self.swap_with_source(pending);
    }

    /// In a kill without a killer, the source's own state replaces the shared one.
    #[inline]
    fn swap_with_source(&mut self, pending: &PendingRoll) {
        if pending.players.is_empty() {
            let encounter = &mut self.runtime.encounter;
            let (nobody, source) = (&mut encounter.players[0], &mut encounter.source);
            if pending.source.has_owned_items {
                swap(&mut nobody.owned, &mut source.owned);
            }
            if pending.source.has_memory {
                swap(&mut nobody.memory, &mut source.memory);
            }
        }
    }

    /// Rolls the encounter, with the clock at the time of the death.
    #[inline]
    fn roll_table(
        &mut self,
        pending: &mut PendingRoll,
        table: &Table,
        rng: Option<&mut (dyn Rng + 'static)>,
    ) {
        let runtime = &mut *self.runtime;
        let encounter = &mut runtime.encounter;
        encounter.occasion = pending.occasion;
        encounter.world = take(&mut pending.world_facts);
        encounter.source.facts.clone_from(&pending.source.facts);
        let roller = &mut *self.players.run.roller;
        let now = roller.state().clock();
        roller.state_mut().set_clock(pending.clock);
        roller.set_receipts(
            self.settings
                .as_ref()
                .is_some_and(|settings| settings.receipts),
        );
        match (self.logs.started(roller.state()), rng) {
            ([None, None], None) => roller.roll(table, encounter),
            ([None, None], Some(rng)) => roller.roll_with(table, encounter, rng),
            (mut logs, rng) => {
                let rng = rng.map(|rng| rng as &mut dyn Rng);
                bevy_loot_core::internal::roll_for_logs(&mut logs, roller, table, encounter, rng)
            }
        };
        if pending.assignment != Assignment::Killer {
            roller.assign(encounter, pending.assignment);
        }
        roller.swap_result(&mut runtime.rolled);
        // A `Read` clock can be ahead of the stored one.
        roller.state_mut().set_clock(now.max(pending.clock));
        runtime.log_mistakes(table, roller.state(), &self.warnings);
        roller.state_mut().set_clock(now);
        runtime.total_rolls += 1;
        runtime.has_drawn |= !runtime.rolled.draws.is_empty();
    }

    #[inline]
    fn put_back(&mut self, pending: &PendingRoll, table: &Table) {
        self.swap_with_source(pending);
        let LootRuntime {
            encounter,
            loans,
            has_drawn,
            ..
        } = &mut *self.runtime;
        let actors = encounter.players.iter_mut().chain([&mut encounter.source]);
        let has_memory = table.dependencies().has_memory();
        for (actor, loan) in actors.zip(loans.iter_mut()) {
            let changes = Changes {
                pity: actor.pity.is_some() && *has_drawn,
                forced: loan.had_forced,
                memory: has_memory,
            };
            if let Some(pity) = loan.unused_pity.take() {
                actor.pity = Some(*pity);
            }
            self.players.put_back(&loan.place, actor, changes);
        }
        loans.clear();
        *has_drawn = false;
    }

    /// Adds the stacks of the latest roll to the owned items of each recipient who tracks them.
    #[inline]
    pub(super) fn record_owned_items(&mut self, pending: &mut PendingRoll, table: &Table) {
        let stacks = &self.runtime.rolled.stacks;
        let add = |players: &mut Players, place: Place, index: usize| {
            let mut received = stacks
                .iter()
                .filter(|stack| stack.player == index)
                .peekable();
            if received.peek().is_some() {
                players.edit_owned(place, |owned| {
                    received.for_each(|stack| owned.add(stack.item, stack.amount));
                });
            }
        };
        for (index, player) in pending.players.iter_mut().enumerate() {
            if player.has_owned_items {
                let place = self.players.locate(player, true);
                add(&mut self.players, place, index);
            }
        }
        if pending.players.is_empty() && table.dependencies().owned {
            let place = if pending.source.has_owned_items {
                self.players.locate(&mut pending.source, false)
            } else {
                Place::Kept(StateKey::Nobody)
            };
            add(&mut self.players, place, 0);
        }
    }
}
