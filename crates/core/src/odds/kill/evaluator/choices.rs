//! Choices, and their pity draws.

use std::{ptr, rc::Rc};

use super::{Evaluator, PityPick};
use crate::{
    ItemId,
    chance::{Draw, Hit},
    format::spelling::Span,
    odds::{
        asking::{
            draw,
            keys::{ContextId, Key},
        },
        kill::{
            distribution::{Combine, Distribution, DistributionBuilder, EndState, Order},
            state::State,
            sums::{DropSums, KeySums},
            unique,
        },
        math::budget::Exactly,
    },
    support::collections::{HashMap, HashSet, IndexMap},
    table::{
        choice::{Group, Weights},
        eval_context::EvalContext,
        node::{self, Choice},
    },
};

impl<'t> Evaluator<'t> {
    fn weigh(&mut self, choice: &Choice, context: ContextId, state: State) -> Exactly<Weights> {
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
        for (hit, chance) in draw::results(draw, self.states.pity(state)) {
            let mut pity = self.states.pity(state).clone();
            pity.record(draw, hit);
            let pity = self.question.survey.miss_caps.apply(pity, |_| true);
            let after = self.states.with_pity(state, pity);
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

    pub(super) fn unique_rolls(
        &mut self,
        choice: &'t Choice,
        rolls: Span,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let mut entries = choice.entries.iter();
        if entries.all(|entry| self.is_stateless(entry, context, state)) {
            let weights = self.weigh(choice, context, state)?.weights;
            let mut entries = Vec::new();
            for (entry, weight) in choice.entries.iter().zip(weights) {
                if weight > 0.0 && rolls.max > 0 {
                    entries.push((weight, self.rule(entry, context, State::EMPTY)?));
                }
            }
            return Ok(unique::stateless(entries, rolls, &mut self.budget)?.moved_to(state));
        }

        let mut by_chosen = IndexMap::from_iter([(Vec::new(), Distribution::nothing(state))]);
        let mut done = 0;
        let counts = unique::roll_counts(rolls, choice.entries.len());
        self.mix(counts, |this, count| {
            while done < count {
                by_chosen = this.one_more_unique(choice, &by_chosen, context)?;
                done += 1;
            }
            this.blend(by_chosen.values().map(|ways| (ways.clone(), 1.0)))
        })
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
