//! The odds of one stack, and of a game's own rules.

use std::ops::RangeInclusive;

use super::{ContextId, Evaluator, Order, Spread, StateId, Timeline};
use crate::{
    chance::ROUNDING,
    odds::{
        Exactly, Intractable, STATE_BUDGET, amount,
        catalog::Key,
        tally::{Row, Tally},
    },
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
        state: StateId,
    ) -> Exactly<Spread> {
        if self.state(state).room == Some(0)
            || self.look(context, state, |eval_context| {
                eval_context.excludes(drop.item)
            })?
        {
            return Ok(Spread::nothing(state));
        }
        let (span, scale) = (
            drop.amount.span(&self.facts(context, state)),
            self.context(context).scale,
        );
        if let Some(pool) = drop.stock.as_ref().filter(|_| self.tracks_stock) {
            if span.width() > STATE_BUDGET as u64 {
                return Err(Intractable);
            }
            let left = self.state(state).stock_left(pool);
            let amounts = (span.min..=span.max)
                .map(|amount| (scale.scale(amount).min(left), 1.0 / span.width() as f64));
            return self.mix(amounts, state, |this, amount| {
                if amount == 0 {
                    return Ok(Spread::nothing(state));
                }
                let mut after = this.state(state).clone();
                *after.taken.entry(pool.name).or_default() += amount;
                let after = this.intern(after);
                Ok(this.stack(drop, amount as f64, amount..=amount, context, after))
            });
        }
        let Some(stacks) = amount::scaled(span, scale)? else {
            return Ok(Spread::nothing(state));
        };
        let dropped = self.stack(drop, stacks.mean, stacks.range, context, state);
        if stacks.chance == 1.0 {
            return Ok(dropped);
        }
        self.mix(
            [
                (dropped, stacks.chance),
                (Spread::nothing(state), 1.0 - stacks.chance),
            ],
            state,
            |_, spread| Ok(spread),
        )
    }

    /// One stack surely drops.
    fn stack(
        &mut self,
        drop: &ItemDrop,
        mean: f64,
        range: RangeInclusive<u64>,
        context: ContextId,
        mut state: StateId,
    ) -> Spread {
        let context = self.context(context);
        let (rarity, is_muted, is_unique) = (
            context.rarity.or(drop.listed_rarity()),
            context.is_muted,
            context.unique_items,
        );
        // A custom rule may drop any item, so there is no telling which ones it would be asked about.
        let is_watched = self.watched.contains(&drop.item)
            || (self.table.0.analysis.uses.skip_owned && self.has_custom_code);
        if is_unique || is_watched || self.state(state).room.is_some() {
            let mut after = self.state(state).clone();
            after.unique.extend(is_unique.then_some(drop.item));
            after.gained.extend(is_watched.then_some(drop.item));
            after.room = after.room.map(|room| room - 1);
            state = self.intern(after);
        }
        // A pool that can run out is worked out amount by amount.
        let amounts =
            (drop.stock.is_none() || !self.tracks_stock).then_some([*range.start(), *range.end()]);
        let keys = Key::of_stack(drop.item, rarity, amounts, self.options.by_outcome)
            .filter(|_| !is_muted);
        let row = |key| Row {
            key: self.catalog.note(key, range.clone(), rarity),
            sure: true,
            hit: 1.0,
            amount: mean,
            stacks: 1.0,
        };
        Spread::sure(state, true, Tally::of(keys.map(row)))
    }

    pub(super) fn custom(
        &mut self,
        custom: &'t Custom,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        let Some(code) = &custom.code else {
            return Ok(Spread::nothing(state));
        };
        let outcomes = {
            let query = CustomQuery::new(&custom.call, self.facts(context, state));
            // There is no telling from which kill on such code behaves the same.
            let can_follow = |_: &_| self.timeline == Timeline::Frozen || !query.read_kills.get();
            code.odds(&query).filter(can_follow).ok_or(Intractable)?
        };
        let total: f64 = outcomes.iter().map(|outcome| outcome.chance).sum();
        if !(outcomes.iter().all(|outcome| outcome.chance >= 0.0) && total <= 1.0 + 1e-9) {
            return Err(Intractable);
        }
        let rest = (
            &[][..],
            if total < 1.0 - ROUNDING {
                1.0 - total
            } else {
                0.0
            },
        );
        let ways = outcomes
            .iter()
            .map(|outcome| (&outcome.steps[..], outcome.chance))
            .chain([rest]);
        self.mix(ways, state, |this, steps| {
            steps
                .iter()
                .try_fold(Spread::nothing(state), |so_far, step| {
                    this.follow(&so_far, Order::All, state, |this, state| match *step {
                        CustomStep::Drop(item, amount) => {
                            this.item(&ItemDrop::plain(item, amount), context, state)
                        }
                        CustomStep::Run(index) => custom
                            .rules
                            .get(index)
                            .map_or(Ok(Spread::nothing(state)), |rule| {
                                this.rule(rule, context, state)
                            }),
                    })
                })
        })
    }
}
