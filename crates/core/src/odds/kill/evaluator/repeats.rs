//! Picks that do not repeat what they have chosen.
//!
//! `unique`, `exclusive`, `unique_items` and `skip_owned` all take entries out of the later rolls.
//! If that is all that the rolls change, and no later rule asks, the pick is a [`UniquePick`].

use super::{Evaluator, Timeline};
use crate::{
    ItemId, Symbol,
    odds::{
        asking::{keys::ContextId, lone_picks::OwnState, random::CountOdds},
        kill::{
            distribution::{Combine, Distribution, Order},
            state::State,
            unique::{self, Entry, UniquePick},
        },
        math::budget::{Exactly, Intractable, STATE_BUDGET},
    },
    support::collections::IndexMap,
    table::{
        choice::ChoiceKind,
        node::{Body, Choice, Node},
    },
};

/// What leaves the pick when an entry is chosen.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Leaving {
    Nothing,
    Entry(usize),
    Group(Symbol),
    Item(ItemId),
}

impl<'t> Evaluator<'t> {
    /// Whether the pick changes state that only its own rolls read. Those rolls must stay one step.
    pub(crate) fn keeps_own_state(&self, node: &Node, context: ContextId) -> bool {
        let own = self.question.survey.lone_picks.own_state(node);
        let forgets_items = own.items && self.timeline == Timeline::Frozen;
        self.has_plain_choices(node)
            && (own.groups || (forgets_items && self.involves_ownership(node, context)))
    }

    /// Whether `node` is a pick that moves no counter, variable or deck.
    fn has_plain_choices(&self, node: &Node) -> bool {
        let Body::Choice(choice) = &node.body else {
            return false;
        };
        let is_plain = |entry: &Node| {
            let uses = entry.analysis.uses;
            !(self.draws_pity(entry) || uses.changes_player || uses.changes_world)
        };
        choice.kind == ChoiceKind::Pick
            && (choice.tiers.is_empty() || self.question.pity().is_none())
            && choice.deck.is_none()
            && choice.guarantee.is_none()
            && choice.entries.iter().all(is_plain)
    }

    /// All the rolls of a pick. `None` if they can be evaluated like those of any rule.
    pub(super) fn without_repeats(
        &mut self,
        node: &'t Node,
        rolls: &CountOdds<'_>,
        context: ContextId,
        state: State,
    ) -> Exactly<Option<Distribution>> {
        let Body::Choice(choice) = &node.body else {
            return Ok(None);
        };
        // Each entry takes a state, which alike items would share in the usual way.
        let may_gain = rolls.largest() > 1
            && choice.entries.len() < STATE_BUDGET / 4
            && (self.context(context).unique_items || self.keeps_own_state(node, context));
        if (choice.unique || may_gain)
            && rolls.largest() > 0
            && self.has_plain_choices(node)
            && let Some(pick) = self.unique_pick(node, choice, rolls, context, state)?
        {
            // The estimate of the work is rough.
            let work = pick.work() / self.budget.0 as f64;
            if work < 1.0 || (choice.unique && work < 10.0) {
                return Ok(Some(pick.solve(&mut self.budget)?.moved_to(state)));
            } else if choice.unique {
                return Err(Intractable);
            }
        }
        if !choice.unique {
            return Ok(None);
        }
        let mut by_chosen = IndexMap::from_iter([(Vec::new(), Distribution::nothing(state))]);
        let mut done = 0;
        let counts = unique::roll_counts(rolls, choice.entries.len());
        let drops = self.mix(counts, |this, count| {
            while done < count {
                by_chosen = this.one_more_unique(choice, &by_chosen, context)?;
                done += 1;
            }
            this.blend(by_chosen.values().map(|ways| (ways.clone(), 1.0)))
        });
        drops.map(Some)
    }

    /// `None` if a roll changes more than which entries are left.
    fn unique_pick(
        &mut self,
        node: &Node,
        choice: &'t Choice,
        rolls: &CountOdds<'_>,
        context: ContextId,
        state: State,
    ) -> Exactly<Option<UniquePick>> {
        let own = self.question.survey.lone_picks.own_state(node);
        let ends_unique = node.extras().unique_items && self.context(context).starts_unique;
        let weights = self.weigh(choice, context, state)?.weights;
        let mut by_leaving: IndexMap<Leaving, Vec<(Distribution, f64)>> = IndexMap::default();
        for (index, (entry, weight)) in choice.entries.iter().zip(weights).enumerate() {
            if weight == 0.0 {
                continue;
            }
            let drops = self.rule(entry, context, state)?;
            let mut leaving = match (entry.extras().exclusive, entry.item()) {
                (Some(_), _) if choice.unique => return Ok(None),
                _ if choice.unique => Leaving::Entry(index),
                (Some(group), _) => Leaving::Group(group),
                (None, Some(drop)) => Leaving::Item(drop.item),
                (None, None) => Leaving::Nothing,
            };
            let changes_nothing = drops.iter().all(|(end, _)| end.state == state);
            if changes_nothing
                && matches!(leaving, Leaving::Item(_))
                && !self.context(context).unique_items
            {
                leaving = Leaving::Nothing;
            }
            for (end, _) in drops.iter() {
                let forgets = (own, ends_unique);
                if !self.has_left(leaving, context, end.state)?
                    || self.forgotten(entry, leaving, forgets, state, end.state)? != state
                {
                    return Ok(None);
                }
            }
            let same = by_leaving.entry(leaving).or_default();
            same.push((drops.moved_to(State::EMPTY), weight));
        }
        let repeating = by_leaving.shift_remove(&Leaving::Nothing);
        let repeating = repeating.map(|own| self.as_one(own)).transpose()?;
        let entries = by_leaving.into_values().map(|own| self.as_one(own));
        let entries = entries.collect::<Exactly<_>>()?;
        Ok(Some(UniquePick::new(entries, repeating, rolls)))
    }

    fn has_left(&mut self, leaving: Leaving, context: ContextId, state: State) -> Exactly<bool> {
        match leaving {
            Leaving::Nothing | Leaving::Entry(_) => Ok(true),
            Leaving::Group(group) => Ok(self.states.history(state).groups.contains(&group)),
            Leaving::Item(item) => self.check(context, state, |eval| eval.excludes(item)),
        }
    }

    /// The state after `entry`, without the changes that only take entries out of its own pick.
    fn forgotten(
        &mut self,
        entry: &Node,
        leaving: Leaving,
        (own, ends_unique): (OwnState, bool),
        before: State,
        after: State,
    ) -> Exactly<State> {
        if after == before {
            return Ok(after);
        }
        let start = self.states.history(before).clone();
        let is_one_item = entry.item().is_some() && !entry.extras().has_chains();
        // Otherwise the item could also take out entries that do not leave together with this one.
        let is_contained = own.items || (ends_unique && matches!(leaving, Leaving::Item(_)));
        let is_frozen = self.timeline == Timeline::Frozen;
        self.change_history(after, |history| {
            if let Leaving::Group(group) = leaving
                && own.groups
            {
                history.groups.remove(&group);
            }
            if is_one_item && is_contained {
                history.unique = start.unique;
            }
            if is_one_item && own.items && is_frozen {
                history.gained = start.gained;
            }
        })
    }

    /// Entries that leave together, as one entry.
    fn as_one(&mut self, mut entries: Vec<(Distribution, f64)>) -> Exactly<Entry> {
        let total: f64 = entries.iter().map(|(_, weight)| weight).sum();
        if entries.len() == 1 {
            return Ok((total, entries.remove(0).0));
        }
        let shares = entries
            .into_iter()
            .map(|(drops, weight)| (drops, weight / total));
        Ok((total, self.blend(shares)?))
    }

    /// Entries that read the state must be evaluated in the order that they are chosen.
    fn one_more_unique(
        &mut self,
        choice: &'t Choice,
        by_chosen: &IndexMap<Vec<usize>, Distribution>,
        context: ContextId,
    ) -> Exactly<IndexMap<Vec<usize>, Distribution>> {
        let mut next: IndexMap<Vec<usize>, Vec<(Distribution, f64)>> = IndexMap::default();
        for (chosen, ways) in by_chosen {
            for (state, way) in ways.split() {
                let mut weights = self.weigh(choice, context, state)?.weights;
                for index in chosen {
                    weights[*index] = 0.0;
                }
                let total: f64 = weights.iter().sum();
                if total == 0.0 {
                    // The pick has stopped. The state no longer changes, so it stays stopped.
                    next.entry(chosen.clone()).or_default().push((way, 1.0));
                    continue;
                }
                self.merge_alike(choice, &mut weights, state);
                for (index, entry) in choice.entries.iter().enumerate() {
                    if weights[index] == 0.0 {
                        continue;
                    }
                    self.budget.spend(unique::work_of_set(chosen.len()))?;
                    let after = self.follow(&way, Order::All, |this, state| {
                        this.rule(entry, context, state)
                    })?;
                    let mut chosen = chosen.clone();
                    chosen.insert(chosen.partition_point(|earlier| *earlier < index), index);
                    let share = weights[index] / total;
                    next.entry(chosen).or_default().push((after, share));
                }
            }
        }
        next.into_iter()
            .map(|(chosen, ways)| Ok((chosen, self.blend(ways)?)))
            .collect()
    }
}
