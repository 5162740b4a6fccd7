//! What a rule depends on, and whether the question needs it.

use std::cell::Cell;

use super::Evaluator;
use crate::{
    ItemId,
    format::EachPlayer,
    odds::{
        asking::keys::{ContextId, Key},
        kill::{state::State, supply::HistorySupply},
        math::budget::{Exactly, Intractable},
    },
    support::collections::HashSet,
    table::{eval_context::EvalContext, node::Node},
};

impl Evaluator<'_> {
    pub(crate) fn draws_pity(&self, node: &Node) -> bool {
        node.analysis.uses.pity && self.question.pity().is_some()
    }

    /// Whether `node` asks what is owned, or drops an item that another rule asks about.
    pub(crate) fn involves_ownership(&self, node: &Node, context: ContextId) -> bool {
        let survey = &self.question.survey;
        if !survey.watched.has_any() {
            return false;
        }
        survey.watched.has_all()
            || node.analysis.uses.owned
            || self.context(context).skip_owned.is_some()
            || self.watched_drops.finds(node, None, &|node, _| {
                node.item().is_some_and(|drop| survey.watches(drop.item))
            })
    }

    /// Whether `node` may drop a target whose amount is followed jointly with others.
    pub(crate) fn drops_target(&self, node: &Node, context: ContextId) -> bool {
        let Some(wanted) = self.question.wanted.as_ref().filter(|own| own.is_joint) else {
            return false;
        };
        let outer = self.context(context).rarity;
        self.target_drops.finds(node, outer, &|node, rarity| {
            node.item()
                .is_some_and(|drop| wanted.covers(drop.item, rarity.or(drop.listed_rarity())))
        })
    }

    /// Whether `node` neither reads nor changes the state, so that one result holds for all states.
    pub(super) fn is_stateless(&self, node: &Node, context: ContextId, state: State) -> bool {
        let uses_state = self.draws_pity(node)
            || node.analysis.uses.memory
            || self.context(context).unique_items
            || (node.analysis.uses.stock && self.question.survey.tracks_stock)
            || self.counts_drops(state)
            || self.involves_ownership(node, context);
        !uses_state
    }

    /// Whether every stack changes the state, because of a `limit`, an offer, or an `update` that
    /// reads `amount`.
    fn counts_drops(&self, state: State) -> bool {
        let history = self.states.history(state);
        history.room.is_some() || history.offer.is_some() || state.total().is_some()
    }

    pub(super) fn room(&self, state: State) -> Option<u64> {
        self.states.history(state).room
    }

    /// Whether `node` cannot affect the slice's key, so that it need not be evaluated.
    pub(crate) fn skips(&self, node: &Node, context: ContextId, state: State) -> bool {
        let Some(slice) = &self.slice else {
            return false;
        };
        let context = self.context(context);
        !context.is_observed && !self.counts_drops(state) && !slice.has_rule(node, context.rarity)
    }

    pub(super) fn records(&self, key: Key) -> bool {
        match &self.slice {
            Some(slice) => slice.records(key),
            None if self.question.options.by_rule => key.rule().is_some(),
            None => self.question.survey.alike.evaluated_key(key) == key,
        }
    }

    /// Asks a question that rolls and odds share, such as what the entries of a pick weigh.
    ///
    /// It is not known whether an item outside the slice has dropped. If that matters, the answers
    /// for "none has" and "all have" differ, and `culprits` narrows down the items to blame.
    pub(super) fn ask<T>(
        &mut self,
        context: ContextId,
        state: State,
        question: impl Fn(&EvalContext<'_>) -> T,
        culprits: impl FnOnce(&T, &T, Vec<ItemId>) -> Vec<ItemId>,
    ) -> Exactly<T> {
        let work = Cell::new(0);
        let ask = |supply: &HistorySupply<'_>| {
            question(&EvalContext {
                facts: self.facts(context, state),
                unique_items: self.context(context).unique_items,
                skip_owned: self.context(context).skip_owned,
                // A kill with exclusions is simulated.
                excluded: &[],
                supply,
                work: &work,
            })
        };
        let history = self.states.history(state);
        let mut supply = HistorySupply::new(history, &self.question.encounter, self.slice.as_ref());
        supply.sold_out = &self.question.sold_out;
        let answer = ask(&supply);
        let pools = supply.pools.take();
        let mut needed = Vec::new();
        if !supply.unknown.get_mut().is_empty() {
            supply.assumes_dropped = true;
            let other = ask(&supply);
            needed = culprits(&answer, &other, supply.unknown.into_inner());
        }
        if let Some(slice) = &mut self.slice {
            for pool in pools
                .into_iter()
                .filter(|_| self.question.survey.tracks_stock)
            {
                slice.add_pool(pool);
            }
            let alike = &self.question.survey.alike;
            let firsts: HashSet<ItemId> = needed.iter().map(|item| alike.first(*item)).collect();
            for first in firsts {
                for item in alike.others(first).iter().chain([&first]) {
                    slice.add_item(*item);
                }
            }
        }
        self.budget.spend(work.get().saturating_mul(2))?;
        self.check_size()?;
        Ok(answer)
    }

    /// [`ask`](Self::ask) for a yes or a no.
    pub(crate) fn check(
        &mut self,
        context: ContextId,
        state: State,
        question: impl Fn(&EvalContext<'_>) -> bool,
    ) -> Exactly<bool> {
        self.ask(context, state, question, |answer, other, asked| {
            if answer == other { Vec::new() } else { asked }
        })
    }

    /// The odds are the killer's. They are exact unless the others' drops can change them.
    pub(super) fn check_party(&self, node: &Node, context: ContextId, state: State) -> Exactly<()> {
        let players = &self.question.encounter.players;
        let Some(each) = node.extras().each_player.filter(|_| players.len() > 1) else {
            return Ok(());
        };
        let shares_pity = self.draws_pity(node) && players[0].pity.is_none();
        let uses = node.analysis.uses;
        let has_own_turn = self.play.is_one_turn;
        let others_matter = self.counts_drops(state)
            || (uses.amount && uses.changes_world && !has_own_turn)
            || (uses.stock && self.question.survey.tracks_stock && !has_own_turn)
            || (each == EachPlayer::Copy && node.analysis.uses.many_states)
            || (each == EachPlayer::Roll
                && (shares_pity
                    || (uses.changes_world && !has_own_turn)
                    || self.context(context).is_observed));
        if others_matter {
            return Err(Intractable);
        }
        Ok(())
    }
}
