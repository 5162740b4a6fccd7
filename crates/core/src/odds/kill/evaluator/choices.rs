//! Choices, and their pity draws.

use std::{ptr, rc::Rc};

use smallvec::SmallVec;

use super::{Evaluator, PityPick};
use crate::{
    ItemId, Pity,
    chance::{Draw, Hit},
    odds::{
        asking::{
            draw,
            keys::{ContextId, Key},
        },
        kill::{
            counters,
            distribution::{Combine, Distribution, DistributionBuilder, EndState},
            state::State,
            sums::{DropSums, KeySums},
        },
        math::budget::{Exactly, Intractable},
    },
    support::collections::{HashMap, HashSet},
    table::{
        choice::{Group, Weights},
        eval_context::EvalContext,
        node::{self, Choice},
    },
};

/// Each result of a draw, with its chance and the state that it leaves.
type DrawResults = SmallVec<[(Option<Hit>, f64, State); 5]>;

impl<'t> Evaluator<'t> {
    pub(super) fn weigh(
        &mut self,
        choice: &Choice,
        context: ContextId,
        state: State,
    ) -> Exactly<Weights> {
        let open = self
            .states
            .history(state)
            .guarantees
            .get(&ptr::from_ref(choice).addr());
        let is_forced = open.is_some_and(|open| open.missing >= open.rolls_left);
        let weigh = |eval: &EvalContext<'_>| {
            let mut weighed = Weights::default();
            eval.weigh(choice, &mut weighed);
            if is_forced {
                weighed.keep_targets();
            }
            weighed
        };
        self.ask(context, state, weigh, |answer, other, mut asked| {
            let changed = choice.entries.iter().enumerate().filter(|(index, _)| {
                answer.weights[*index] != other.weights[*index]
                    || answer.groups.get(*index) != other.groups.get(*index)
                    || answer.is_target.get(*index) != other.is_target.get(*index)
            });
            let below = node::descendants(changed.map(|(_, entry)| entry)).into_iter();
            let items: HashSet<ItemId> = below.filter_map(|node| Some(node.item()?.item)).collect();
            asked.retain(|item| items.contains(item));
            asked
        })
    }

    pub(super) fn choice(
        &mut self,
        choice: &'t Choice,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if choice.tiers.is_empty() || self.question.pity().is_none() {
            let weighed = self.weigh(choice, context, state)?;
            return self.choose(choice, &weighed, None, context, state);
        }
        let key = (ptr::from_ref(choice), context, state.without_pity());
        if let Some(pick) = self.pity_picks.get(&key).cloned() {
            return self.draw_pick(&pick, state);
        }

        let weighed = self.weigh(choice, context, state)?;
        let draw = self.draw_of(choice, &weighed, context, state);
        if choice.entries.iter().any(|entry| self.draws_pity(entry)) {
            let Some(draw) = draw else {
                return self.choose(choice, &weighed, None, context, state);
            };
            return self.draw(&draw, state, |this, hit, state| {
                let group = Some(Group::after(&draw, hit));
                this.choose(choice, &weighed, group, context, state)
            });
        }
        let mut groups = Vec::new();
        if draw.is_some() {
            for group in 0..=2 * choice.tiers.len() {
                groups.push(self.choose(choice, &weighed, Some(Group(group)), context, key.2)?);
            }
        } else {
            groups.push(self.choose(choice, &weighed, None, context, key.2)?);
        }
        let pick = Rc::new(PityPick { draw, groups });
        self.pity_picks.insert(key, pick.clone());
        self.draw_pick(&pick, state)
    }

    /// The pick's draw, without the tiers that cannot affect the slice's key.
    fn draw_of(
        &mut self,
        choice: &Choice,
        weighed: &Weights,
        context: ContextId,
        state: State,
    ) -> Option<Draw> {
        let draw = weighed.draw(&choice.tiers)?;
        if self.slice.is_none() {
            return Some(draw);
        }
        let mut needed = HashSet::default();
        for (index, entry) in choice.entries.iter().enumerate() {
            // Under `at_least`, any entry can change the later rolls.
            let matters = choice.guarantee.is_some() || !self.skips(entry, context, state);
            if weighed.weights[index] > 0.0 && matters {
                needed.insert(weighed.groups[index]);
            }
        }
        let slice = self.slice.as_mut()?;
        Some(slice.narrow(draw, |group| needed.contains(&group)))
    }

    fn draw_pick(&mut self, pick: &PityPick, state: State) -> Exactly<Distribution> {
        let Some(draw) = &pick.draw else {
            return Ok(pick.groups[0].clone().with_pity_of(state));
        };
        self.draw(draw, state, |_, hit, state| {
            let drops = &pick.groups[Group::after(draw, hit).0];
            Ok(drops.clone().with_pity_of(state))
        })
    }

    /// A pity draw, and then `next` from the state that it leaves.
    pub(super) fn draw(
        &mut self,
        draw: &Draw,
        state: State,
        mut next: impl FnMut(&mut Self, Option<Hit>, State) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        for tier in &draw.tiers {
            let found = self.draws.entry(tier.counter.name).or_default();
            if found.len() < 2 && !found.contains(draw) {
                found.push(draw.clone());
            }
        }
        self.check_size()?;
        let mut all = DistributionBuilder::default();
        for (hit, chance, after) in self.results_of(draw, state)? {
            for (end, sums) in next(self, hit, after)?.iter() {
                let mut events = self.events_of_draw(draw, hit, end.dropped);
                events = events.scaled(chance).then(sums);
                let end = EndState {
                    succeeded: false,
                    ..*end
                };
                all.add(end, events, &mut self.budget)?;
            }
        }
        Ok(all.finish())
    }

    fn results_of(&mut self, draw: &Draw, state: State) -> Exactly<DrawResults> {
        let mut results = SmallVec::new();
        if draw.tiers.is_empty() {
            results.push((None, 1.0, state));
        } else if state.has_unknown_counters() {
            // After one draw, the chances of a second would depend on the counters.
            if state.result().is_some() || !counters::is_regular(draw) {
                return Err(Intractable);
            }
            for (hit, _) in draw::results(draw, &Pity::default()) {
                let mut known = self.results.iter();
                let index = known.rposition(|(own, own_hit)| *own_hit == hit && own == draw);
                let index = index.unwrap_or_else(|| {
                    self.results.push((draw.clone(), hit));
                    self.results.len() - 1
                });
                results.push((hit, 1.0, state.with_result(index)));
            }
        } else {
            for (hit, chance) in draw::results(draw, self.states.pity(state)) {
                let mut pity = self.states.pity(state).clone();
                pity.record(draw, hit);
                let pity = self.question.survey.miss_caps.apply(pity, |_| true);
                results.push((hit, chance, self.states.with_pity(state, pity)));
            }
        }
        Ok(results)
    }

    fn events_of_draw(&mut self, draw: &Draw, hit: Option<Hit>, dropped: bool) -> DropSums {
        let mut rows = Vec::new();
        let mut add = |key: Key| {
            if self.records(key) {
                rows.push(KeySums::once(self.catalog.add(key, 1..=1, None), 1.0));
            }
        };
        for tier in &draw.tiers {
            add(Key::Draw(tier.counter.name));
        }
        if let Some(hit) = hit {
            let name = draw.tiers[hit.tier].counter.name;
            add(Key::Hit(name));
            if hit.featured {
                add(Key::FeaturedHit(name));
            }
            if !dropped {
                add(Key::EmptyHit(name));
            }
        }
        DropSums::of(rows)
    }

    /// One entry of `group`, or of the whole choice, by weight.
    fn choose(
        &mut self,
        choice: &'t Choice,
        weighed: &Weights,
        group: Option<Group>,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let mut weights: Vec<f64> = weighed.within(group).collect();
        let mut total: f64 = weights.iter().sum();
        if choice.deck.is_some() || choice.guarantee.is_some() {
            return self.choose_and_remember(choice, weighed, weights, context, state);
        }
        if total == 0.0 {
            return Ok(Distribution::nothing(state));
        }
        if let Some(race) = self.play.races.get(&ptr::from_ref(choice).addr())
            && self.slice.as_ref().is_some_and(|slice| !slice.has_grown)
        {
            race.reweigh(&mut weights, &mut self.budget)?;
            total = 1.0;
        }
        self.merge_alike(choice, &mut weights, state);
        // The last weight is that of choosing no entry.
        let none = choice.entries.len();
        for (index, entry) in choice.entries.iter().enumerate() {
            if weights[index] > 0.0 && self.skips(entry, context, state) {
                weights[none] += weights[index];
                weights[index] = 0.0;
            }
        }
        let shares = weights.iter().map(|weight| weight / total).enumerate();
        self.mix(shares, |this, index| match choice.entries.get(index) {
            Some(entry) => this.rule(entry, context, state),
            None => Ok(Distribution::nothing(state)),
        })
    }

    /// Moves the weights of alike items to one of them, so that their states do not multiply.
    ///
    /// The item that figures are kept for stays apart.
    pub(super) fn merge_alike(&self, choice: &Choice, weights: &mut [f64], state: State) {
        let alike = &self.question.survey.alike;
        let history = self.states.history(state);
        let mut targets: HashMap<(ItemId, u64, bool, Option<u64>), usize> = HashMap::default();
        for (index, entry) in choice.entries.iter().enumerate() {
            let Some(item) = entry.item().map(|drop| drop.item) else {
                continue;
            };
            if weights[index] == 0.0 || !alike.is_in_class(item) {
                continue;
            }
            let first = alike.first(item);
            let slice = self.slice.as_ref();
            if item == first && slice.is_none_or(|slice| slice.item == Some(item)) {
                continue;
            }
            let gained = history.gained.count(item);
            let is_repeat = history.unique.contains(&item);
            let left = choice
                .deck
                .as_ref()
                .map(|rule| rule.copies_left(index, &history.memory));
            let target = *targets
                .entry((first, gained, is_repeat, left))
                .or_insert(index);
            if target != index {
                weights[target] += weights[index];
                weights[index] = 0.0;
            }
        }
    }
}
