//! The odds of choices: plain, with pity, and without replacement.

use std::{collections::BTreeMap, sync::Arc};

use super::{ContextId, Evaluator, Order, Spread, State, StateId};
use crate::{
    chance::{Draw, Hit},
    collections::IndexMap,
    format::spelling::Span,
    odds::{
        Exactly,
        catalog::Key,
        pity::ways_of_draw,
        tally::{Row, Tally},
    },
    table::{
        choice::{Group, Weights},
        node::Choice,
    },
};

/// A pity pick whose entries need no state: its draw, and each group's spread.
pub(super) struct Plan {
    draw: Draw,
    groups: Vec<Spread>,
}

impl<'t> Evaluator<'t> {
    fn weigh(&mut self, choice: &Choice, context: ContextId, state: StateId) -> Exactly<Weights> {
        let mut weighed = Weights::default();
        self.look(context, state, |eval_context| {
            eval_context.weigh(choice, &mut weighed)
        })?;
        Ok(weighed)
    }

    fn has_stateless_entries(&self, choice: &Choice, context: ContextId, state: StateId) -> bool {
        choice
            .entries
            .iter()
            .all(|entry| self.is_stateless(entry, context, state))
    }

    pub(super) fn choice(
        &mut self,
        choice: &'t Choice,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        let has_pity = !choice.tiers.is_empty() && self.has_pity();
        // The weights may read `kills`, and are then not the same from kill to kill.
        let is_steady =
            self.timeline == super::Timeline::Frozen || self.table.0.analysis.kills_horizon == 0;
        let can_plan = has_pity && is_steady && self.has_stateless_entries(choice, context, state);
        let key = (std::ptr::from_ref(choice), context);
        let plan = match self.plans.get(&key).filter(|_| can_plan) {
            Some(plan) => plan.clone(),
            None => {
                let weighed = self.weigh(choice, context, state)?;
                let Some(draw) = weighed.draw(&choice.tiers).filter(|_| has_pity) else {
                    return self.among(choice, &weighed, None, context, state);
                };
                if !can_plan {
                    return self.draw(&draw, state, |this, hit, state| {
                        this.among(
                            choice,
                            &weighed,
                            Some(Group::after(&draw, hit)),
                            context,
                            state,
                        )
                    });
                }
                let groups = (0..=2 * choice.tiers.len()).map(|group| {
                    self.among(
                        choice,
                        &weighed,
                        Some(Group(group)),
                        context,
                        StateId::BLANK,
                    )
                });
                let plan = Arc::new(Plan {
                    groups: groups.collect::<Exactly<_>>()?,
                    draw,
                });
                self.plans.entry(key).or_insert(plan).clone()
            }
        };
        self.draw(&plan.draw, state, |_, hit, state| {
            Ok(plan.groups[Group::after(&plan.draw, hit).0]
                .clone()
                .moved_to(state))
        })
    }

    fn among(
        &mut self,
        choice: &'t Choice,
        weighed: &Weights,
        group: Option<Group>,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        let total: f64 = weighed.within(group).sum();
        if total == 0.0 {
            return Ok(Spread::nothing(state));
        }
        let shares = weighed
            .within(group)
            .map(|weight| weight / total)
            .enumerate();
        self.mix(shares, state, |this, index| {
            choice
                .entries
                .get(index)
                .map_or(Ok(Spread::nothing(state)), |entry| {
                    this.rule(entry, context, state)
                })
        })
    }

    /// A pity draw, and then `next` from the state that it leaves.
    pub(super) fn draw(
        &mut self,
        draw: &Draw,
        state: StateId,
        mut next: impl FnMut(&mut Self, Option<Hit>, StateId) -> Exactly<Spread>,
    ) -> Exactly<Spread> {
        for tier in &draw.tiers {
            let met = self.draws.entry(tier.counter.name).or_default();
            if met.len() < 2 && !met.contains(draw) {
                met.push(draw.clone());
            }
        }
        let before = self.state(state).clone();
        self.mix(ways_of_draw(draw, &before.pity), state, |this, hit| {
            let mut pity = before.pity.clone();
            pity.record(draw, hit);
            let pity = pity.capped(|counter| this.settles_after.get(&counter).copied());
            let after = this.intern(State {
                pity,
                ..before.clone()
            });
            let counted = Tally::of(draw.tiers.iter().enumerate().map(|(index, tier)| {
                let sure = hit.is_some_and(|hit| hit.tier == index);
                let hits = f64::from(u8::from(sure));
                Row {
                    key: this
                        .catalog
                        .note(Key::Counter(tier.counter.name), 1..=1, None),
                    sure,
                    hit: hits,
                    amount: 1.0,
                    stacks: hits,
                }
            }));
            this.follow(
                &Spread::sure(after, false, counted),
                Order::All,
                state,
                |this, state| next(this, hit, state),
            )
        })
    }

    pub(super) fn unique_rolls(
        &mut self,
        choice: &'t Choice,
        rolls: Span,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        if self.has_stateless_entries(choice, context, state) {
            let weighed = self.weigh(choice, context, state)?;
            return Ok(self
                .unique_by_class(choice, &weighed, rolls, context)?
                .moved_to(state));
        }
        let mut by_chosen: IndexMap<Vec<usize>, Spread> =
            [(Vec::new(), Spread::nothing(state))].into_iter().collect();
        let mut results = Vec::new();
        for (count, chance) in counts_up_to(rolls, choice.entries.len()) {
            while results.len() <= count {
                if !results.is_empty() {
                    by_chosen = self.one_more_unique(choice, &by_chosen, context, state)?;
                }
                results.push((
                    self.mix(
                        by_chosen.values().map(|spread| (spread.clone(), 1.0)),
                        state,
                        |_, spread| Ok(spread),
                    )?,
                    0.0,
                ));
            }
            results[count].1 = chance;
        }
        self.mix(results, state, |_, spread| Ok(spread))
    }

    /// Entries that read the state must be followed in the order that they are chosen.
    fn one_more_unique(
        &mut self,
        choice: &'t Choice,
        by_chosen: &IndexMap<Vec<usize>, Spread>,
        context: ContextId,
        began: StateId,
    ) -> Exactly<IndexMap<Vec<usize>, Spread>> {
        let mut next: IndexMap<Vec<usize>, Vec<(Spread, f64)>> = IndexMap::default();
        for (chosen, spread) in by_chosen {
            for way in spread.ways() {
                let state = way.iter().next().map_or(began, |(ending, _)| ending.state);
                let mut weights = self.weigh(choice, context, state)?.weights;
                chosen.iter().for_each(|&index| weights[index] = 0.0);
                let total: f64 = weights.iter().sum();
                if total == 0.0 {
                    // It has stopped, and the state no longer changes, so it stays stopped.
                    next.entry(chosen.clone()).or_default().push((way, 1.0));
                    continue;
                }
                for (index, weight) in weights
                    .into_iter()
                    .enumerate()
                    .filter(|(_, weight)| *weight > 0.0)
                {
                    let after = self.follow(&way, Order::All, began, |this, state| {
                        this.rule(&choice.entries[index], context, state)
                    })?;
                    self.spend_on_state(chosen.len())?;
                    let mut chosen = chosen.clone();
                    chosen.insert(chosen.partition_point(|earlier| *earlier < index), index);
                    next.entry(chosen)
                        .or_default()
                        .push((after, weight / total));
                }
            }
        }
        next.into_iter()
            .map(|(chosen, ways)| Ok((chosen, self.mix(ways, began, |_, spread| Ok(spread))?)))
            .collect()
    }

    /// Entries of one weight are alike to the dice, so only how many of each weight were chosen needs a state.
    fn unique_by_class(
        &mut self,
        choice: &'t Choice,
        weighed: &Weights,
        rolls: Span,
        context: ContextId,
    ) -> Exactly<Spread> {
        let mut members: IndexMap<u64, Vec<usize>> = IndexMap::default();
        for (index, weight) in weighed
            .weights
            .iter()
            .enumerate()
            .filter(|(_, weight)| **weight > 0.0)
        {
            members.entry(weight.to_bits()).or_default().push(index);
        }
        let mut classes = Vec::new();
        for (weight, members) in &members {
            classes.push((
                f64::from_bits(*weight),
                members.len(),
                self.uniform_subsets(choice, members, rolls.max as usize, context)?,
            ));
        }

        type Taken = BTreeMap<usize, usize>;
        let mut chances: IndexMap<Taken, f64> = [(Taken::new(), 1.0)].into_iter().collect();
        let (mut done, mut ways) = (0, Vec::new());
        for (count, share) in counts_up_to(rolls, members.values().map(Vec::len).sum()) {
            for _ in done..count {
                let mut next: IndexMap<Taken, f64> = IndexMap::default();
                for (taken, chance) in &chances {
                    let left = classes
                        .iter()
                        .enumerate()
                        .map(|(class, (weight, size, _))| {
                            weight * (size - taken.get(&class).unwrap_or(&0)) as f64
                        });
                    let total: f64 = left.clone().sum();
                    for (class, weight) in left.enumerate().filter(|(_, weight)| *weight > 0.0) {
                        self.spend_on_state(taken.len())?;
                        let mut taken = taken.clone();
                        *taken.entry(class).or_default() += 1;
                        *next.entry(taken).or_default() += chance * weight / total;
                    }
                }
                chances = next;
            }
            done = count;
            ways.extend(
                chances
                    .iter()
                    .map(|(taken, chance)| (taken.clone(), chance * share)),
            );
        }
        self.mix(ways, StateId::BLANK, |this, taken| {
            taken
                .iter()
                .try_fold(Spread::nothing(StateId::BLANK), |so_far, (class, count)| {
                    this.both(&so_far, &classes[*class].2[*count])
                })
        })
    }

    /// For each size up to `most`, the spread of a uniform subset of `members` of that size.
    fn uniform_subsets(
        &mut self,
        choice: &'t Choice,
        members: &[usize],
        most: usize,
        context: ContextId,
    ) -> Exactly<Vec<Spread>> {
        let mut by_size = vec![Spread::nothing(StateId::BLANK)];
        for (before, &member) in members.iter().enumerate().take_while(|_| most > 0) {
            let own = self.rule(&choice.entries[member], context, StateId::BLANK)?;
            for size in (1..=most.min(before + 1)).rev() {
                let with = self.both(&by_size[size - 1], &own)?;
                let is_in = size as f64 / (before + 1) as f64;
                match by_size.get(size).cloned() {
                    Some(without) => {
                        by_size[size] = self.blend([(&without, 1.0 - is_in), (&with, is_in)])?
                    }
                    None => by_size.push(with),
                }
            }
        }
        Ok(by_size)
    }

    /// Charges for one set of chosen entries, so that about [`STATE_BUDGET`](crate::odds::STATE_BUDGET) of them fit.
    fn spend_on_state(&mut self, size: usize) -> Exactly<()> {
        self.spend(
            super::WORK_BUDGET / (4 * crate::odds::STATE_BUDGET as u64) + 16 * size as u64,
            StateId::BLANK,
        )
    }
}

/// Each count of rolls that can be made, rising, with its chance. Rolls stop when `entries` run out.
fn counts_up_to(rolls: Span, entries: usize) -> impl Iterator<Item = (usize, f64)> {
    let [least, most] = [rolls.min, rolls.max].map(|count| count.min(entries as u64));
    (least..=most).map(move |count| {
        let alike = if count == most {
            rolls.max - count.max(rolls.min) + 1
        } else {
            1
        };
        (count as usize, alike as f64 / rolls.width() as f64)
    })
}
