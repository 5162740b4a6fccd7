//! Stacks and custom rules.

use std::ops::RangeInclusive;

use super::Evaluator;
use crate::{
    ItemId,
    chance::ROUNDING,
    odds::{
        asking::keys::{ContextId, Key},
        kill::{
            amount,
            distribution::{Combine, Distribution, Order},
            state::{Context, State},
            sums::{DropSums, KeySums},
        },
        math::budget::{Exactly, Intractable, STATE_BUDGET},
    },
    plan::FarmSource,
    table::{
        CustomQuery, CustomStep,
        node::{Custom, ItemDrop},
    },
};

impl<'t> Evaluator<'t> {
    pub(super) fn item(
        &mut self,
        drop: &ItemDrop,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let nothing = Distribution::nothing(state);
        if self.room(state) == Some(0)
            || self.check(context, state, |eval| eval.excludes(drop.item))?
        {
            return Ok(nothing);
        }
        let counts = &self.counts(&drop.amount, context, state)?;
        let Context { scale, round, .. } = *self.context(context);
        let each_amount = || match counts.len() > STATE_BUDGET as u64 {
            true => Err(Intractable),
            false => Ok(amount::outcomes(counts, scale, round)),
        };
        let stack_of = |this: &mut Self, amount: u64, rule_range: &RangeInclusive<u64>, state| {
            let range = amount..=amount;
            this.stack(drop, amount as f64, range, rule_range, context, state)
        };
        if let Some(pool) = &drop.stock
            && self.question.survey.tracks_stock
        {
            if let Some(slice) = &mut self.slice {
                slice.add_pool(pool.name);
            }
            // A pool that can run out is evaluated amount by amount.
            let left = self.states.history(state).stock_left(pool);
            let amounts = each_amount()?.map(|(amount, chance)| (amount.min(left), chance));
            return self.mix(amounts, |this, amount| {
                if amount == 0 {
                    return Ok(nothing.clone());
                }
                let after = this.change_history(state, |history| {
                    *history.taken.get_or_default(pool.name) += amount;
                })?;
                stack_of(this, amount, &(amount..=amount), after)
            });
        }
        let Some(stacks) = amount::scaled(counts, scale, round)? else {
            return Ok(nothing);
        };
        let is_offered = self.states.history(state).offer.is_some();
        if is_offered || state.total().is_some() || self.counts_amount(drop.item, &stacks.range) {
            return self.mix(each_amount()?, |this, amount| match amount {
                0 => Ok(nothing.clone()),
                _ => stack_of(this, amount, &stacks.range, state),
            });
        }
        let range = stacks.range;
        let dropped = self.stack(drop, stacks.mean, range.clone(), &range, context, state)?;
        if stacks.chance == 1.0 {
            return Ok(dropped);
        }
        self.blend([(dropped, stacks.chance), (nothing, 1.0 - stacks.chance)])
    }

    fn follows_item(&self, item: ItemId) -> bool {
        self.slice.as_ref().is_none_or(|slice| slice.has_item(item))
    }

    /// Whether a later rule can tell these amounts apart.
    fn counts_amount(&self, item: ItemId, range: &RangeInclusive<u64>) -> bool {
        let horizon = self.question.survey.watched.horizon(item);
        *range.start() < horizon.min(*range.end()) && self.follows_item(item)
    }

    /// One stack surely drops. `range` is all or a part of `rule_range`.
    fn stack(
        &mut self,
        drop: &ItemDrop,
        mean: f64,
        range: RangeInclusive<u64>,
        rule_range: &RangeInclusive<u64>,
        context: ContextId,
        mut state: State,
    ) -> Exactly<Distribution> {
        let survey = &self.question.survey;
        let item = drop.item;
        let tracked = match &self.question.wanted {
            Some(wanted) => Some(self.track(wanted, drop, mean, range.clone(), context, state)?),
            None => None,
        };
        let context = self.context(context);
        let rarity = context.rarity.or(drop.listed_rarity());
        let is_muted = context.is_muted;
        let is_followed = self.follows_item(item);
        let is_unique = is_followed && context.unique_items;
        let is_watched = is_followed && survey.watches(item);
        let history = self.states.history(state);
        if is_unique || is_watched || history.room.is_some() || history.offer.is_some() {
            let rank = FarmSource::rank(self.play.take.unwrap_or_default(), item);
            state = self.change_history(state, |history| {
                if let Some(offer) = &mut history.offer
                    && offer.best.is_none_or(|(best, ..)| rank < best)
                {
                    offer.best = Some((rank, item, *range.start()));
                }
                if is_unique {
                    history.unique.insert(item);
                }
                if is_watched {
                    let horizon = survey.watched.horizon(item);
                    history.gained.add(item, *range.start(), horizon);
                }
                history.room = history.room.map(|room| room - 1);
            })?;
        }

        state = state.with_total(state.total().map(|total| total + range.start()))?;

        let mut keys = Key::of_stack(item, rarity, survey.listing.has_several_rarities(item));
        if self.question.options.by_outcome {
            let has_own_range = drop.stock.is_none() || !survey.tracks_stock;
            let amounts = has_own_range.then_some([*rule_range.start(), *rule_range.end()]);
            keys.push(Key::Outcome(item, rarity, amounts));
        }
        let mut rows = Vec::new();
        for key in keys {
            if !is_muted && self.records(key) {
                let id = self.catalog.add(key, range.clone(), rarity);
                rows.push(KeySums {
                    least: *range.start(),
                    most: *range.end(),
                    ..KeySums::once(id, mean)
                });
            }
        }
        let mut sums = DropSums::of(rows);
        sums.nothing = f64::from(is_muted);
        if let Some(tracked) = tracked.filter(|_| !is_muted) {
            sums = sums.then(&tracked);
        }
        Ok(Distribution::sure(state, true, sums))
    }

    pub(super) fn custom(
        &mut self,
        custom: &'t Custom,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let nothing = Distribution::nothing(state);
        let Some(code) = &custom.code else {
            return Ok(nothing);
        };
        let query = CustomQuery::new(&custom.call, self.facts(context, state));
        let outcomes = code.odds(&query).ok_or(Intractable)?;
        self.code_reads_kills |= query.read_kills.get();
        let total: f64 = outcomes.iter().map(|outcome| outcome.chance).sum();
        let are_chances = outcomes.iter().all(|outcome| outcome.chance >= 0.0);
        if !are_chances || total > 1.0 + 1e-9 {
            return Err(Intractable);
        }
        let mut ways: Vec<(&[CustomStep], f64)> = outcomes
            .iter()
            .map(|outcome| (&outcome.steps[..], outcome.chance))
            .collect();
        if total < 1.0 - ROUNDING {
            ways.push((&[], 1.0 - total));
        }
        self.mix(ways, |this, steps| {
            let mut so_far = nothing.clone();
            for step in steps {
                so_far = this.follow(&so_far, Order::All, |this, state| match *step {
                    CustomStep::Drop(item, amount) => {
                        this.item(&ItemDrop::plain(item, amount), context, state)
                    }
                    CustomStep::Run(index) => match custom.rules.get(index) {
                        Some(rule) => this.rule(rule, context, state),
                        None => Ok(Distribution::nothing(state)),
                    },
                })?;
            }
            Ok(so_far)
        })
    }
}
