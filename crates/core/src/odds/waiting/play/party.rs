//! The other players of a party, where they can take what the first would have got.
//!
//! Each has a state of their own. Only the first player's holds what belongs to the world.

use super::{
    kill::{Ends, add},
    records::PlayMoves,
};
use crate::{
    Actor,
    format::EachPlayer,
    memory::{MemoryKey, Per},
    odds::{
        kill::{
            parts::{KillStep, Part},
            state::State,
        },
        math::budget::{Exactly, Intractable},
        waiting::model::Model,
    },
    table::node::{self, Node},
};

/// Whether the others must be followed. It is an error if they should be, and cannot.
pub(super) fn has_turns(model: &Model<'_>, part: &Part<'_>) -> Exactly<bool> {
    let players = &model.plan.encounter.players;
    if players.len() < 2 || !model.all.table.0.analysis.uses.each_player {
        return Ok(false);
    }
    let is_shared = |node: &Node| {
        let uses = node.analysis.uses;
        uses.changes_world || (uses.stock && model.all.survey.tracks_stock)
    };
    let mut bags = model.slots[model.source_count()..].iter();
    if bags.any(|bag| {
        bag.table
            .own_lists()
            .flat_map(|own| &own.nodes)
            .any(is_shared)
    }) {
        return Err(Intractable);
    }
    let nodes = || part.steps.iter().flat_map(|step| step.nodes);
    let mut all = node::descendants(nodes()).into_iter();
    if !all.any(|node| node.extras().each_player.is_some() && is_shared(node)) {
        return Ok(false);
    }
    let unnamed =
        |player: &Actor| Actor::new(None, player.facts.clone()).with_state(player.state());
    let is_turn = |node: &Node| node.extras().each_player == Some(EachPlayer::Roll);
    let can_follow = players
        .iter()
        .all(|own| unnamed(own) == unnamed(&players[0]))
        && (players[0].pity.is_some() || model.plan.encounter.source.pity.is_none())
        && model.bags.is_empty()
        && !model.holdings.is_watched()
        && nodes().all(|node| is_turn(node) || !node.analysis.uses.each_player);
    can_follow.then_some(true).ok_or(Intractable)
}

impl<'t> PlayMoves<'_, 't> {
    /// Whether each player of the party runs this step in turn.
    pub(super) fn is_in_turns(&self, step: &KillStep<'_>) -> bool {
        self.has_turns && step.nodes[0].extras().each_player.is_some()
    }

    /// Runs a step for each player after the first.
    pub(super) fn other_turns(
        &mut self,
        step: KillStep<'t>,
        setting: usize,
        mut ends: Ends,
    ) -> Exactly<Ends> {
        for player in 0..self.model.plan.encounter.players.len() - 1 {
            let mut after = Ends::default();
            for ((situation, gains), chance) in ends {
                let start = self.with_world_of(situation.others[player], situation.state)?;
                for outcome in self.outcomes(step, setting, start)?.iter() {
                    let mut own = situation.clone();
                    own.state = self.with_world_of(own.state, outcome.to)?;
                    own.others[player] = self.with_world_of(outcome.to, State::EMPTY)?;
                    add(&mut after, own, gains.clone(), chance * outcome.chance);
                }
            }
            ends = after;
        }
        Ok(ends)
    }

    /// A player's own state, with the stock, variables and decks of the world in `world`.
    fn with_world_of(&mut self, own: State, world: State) -> Exactly<State> {
        let definitions = self.model.all.table.definitions();
        let is_shared = |key| match key {
            MemoryKey::Variable(name) => definitions
                .variable(name)
                .is_some_and(|own| own.per == Per::World),
            MemoryKey::Deck(name) => definitions
                .deck(name)
                .is_some_and(|own| own.per == Per::World),
            MemoryKey::Group(_) => false,
        };
        let world = self.evaluator.states.history(world).clone();
        self.evaluator.change_history(own, |history| {
            history.memory = history.memory.filtered(|key| !is_shared(key));
            history.memory.merge(world.memory.filtered(is_shared));
            history.taken = world.taken;
            history.stock = world.stock;
        })
    }
}
