//! The dice of a roll: chances, choices and pity draws.

use super::{PityDraw, StepKind, run::Run, scope::Scope};
use crate::{
    chance::{Draw, Hit, RunningWeights},
    fraction::Fraction,
    table::{
        choice::{Choice, Fixed, Group},
        node::{Chance, Node},
    },
};

/// How a rule's `chance` went.
pub(super) enum Gate {
    Failed,
    Passed,
    Hit(PityDraw),
}

/// How a pity draw went.
struct Drawn {
    group: Group,
    hit: Option<PityDraw>,
}

impl Scope<'_> {
    #[inline]
    pub(super) fn uses_fixed_weights(&self, choice: &Choice) -> bool {
        choice.fixed.is_some() && !choice.unique && self.unique_from.is_none() && !self.skip_owned
    }
}

impl Run<'_> {
    pub(super) fn gate(&mut self, node: &Node, chance: &Chance, scope: &Scope<'_>) -> Gate {
        let chance = chance.value(&self.facts(scope));
        if let Some(tier) = node.extras.as_ref().and_then(|extras| extras.pity.as_ref())
            && self.has_pity(scope)
        {
            if !self.look(scope, |eval_context| {
                eval_context.can_drop_from_inside(node)
            }) {
                self.note(|| StepKind::Unavailable);
                return Gate::Failed;
            }
            return self
                .draw(&tier.draw_on_chance(chance.to_f64()), scope)
                .hit
                .map_or(Gate::Failed, Gate::Hit);
        }
        let passed = self.dice.chance(scope.stream, chance);
        self.note(|| StepKind::Chance {
            chance: chance.to_f64(),
            passed,
        });
        if passed { Gate::Passed } else { Gate::Failed }
    }

    #[inline]
    fn has_pity(&mut self, scope: &Scope<'_>) -> bool {
        let has_pity = self.encounter.pity(scope.player).is_some();
        self.rolled.lacked_pity |= !has_pity;
        has_pity
    }

    /// One roll of a choice. The entries noted as chosen from `chosen_from` on are out of it.
    #[inline]
    pub(super) fn choose(&mut self, choice: &Choice, chosen_from: usize, scope: &Scope<'_>) {
        let (index, hit) = match &choice.fixed {
            Some(fixed) if scope.uses_fixed_weights(choice) => {
                self.choose_fixed(choice, fixed, scope)
            }
            _ => self.choose_weighed(choice, chosen_from, scope),
        };
        let Some(entry) = index.and_then(|index| choice.entries.get(index)) else {
            return;
        };
        match &hit {
            Some(hit) => self.rule(
                entry,
                &Scope {
                    hit: Some(hit),
                    ..*scope
                },
            ),
            None => self.rule(entry, scope),
        };
    }

    #[inline]
    fn choose_fixed(
        &mut self,
        choice: &Choice,
        fixed: &Fixed,
        scope: &Scope<'_>,
    ) -> (Option<usize>, Option<PityDraw>) {
        let (weights, hit): (&RunningWeights, _) = match &fixed.pity {
            Some(pity) if self.has_pity(scope) => {
                let drawn = self.draw(&pity.draw, scope);
                (&pity.by_group[drawn.group.0], drawn.hit)
            }
            _ => (&fixed.plain, None),
        };
        let index = weights.choose(|total| self.dice.below(scope.stream, total));
        self.note(|| {
            choice_step(
                choice,
                index,
                index.map_or(1.0, |index| weights.share(index)),
            )
        });
        (index, hit)
    }

    fn choose_weighed(
        &mut self,
        choice: &Choice,
        chosen_from: usize,
        scope: &Scope<'_>,
    ) -> (Option<usize>, Option<PityDraw>) {
        let mut weighed = std::mem::take(&mut self.notes.weighed);
        self.look(scope, |eval_context| {
            choice.weigh(eval_context, &mut weighed)
        });
        self.notes.chosen[chosen_from..]
            .iter()
            .for_each(|&chosen| weighed.weights[chosen] = 0.0);

        let draw = (!choice.tiers.is_empty() && self.has_pity(scope))
            .then(|| choice.draw(&weighed))
            .flatten();
        let drawn = draw.map(|draw| self.draw(&draw, scope));
        let weights = weighed.within(drawn.as_ref().map(|drawn| drawn.group));
        let index = self.dice.choose(scope.stream, weights.clone());
        self.note(|| {
            choice_step(
                choice,
                index,
                index.map_or(1.0, |index| weighed.weights[index] / weights.sum::<f64>()),
            )
        });
        self.notes.chosen.extend(index.filter(|_| choice.unique));
        self.notes.weighed = weighed;
        (index, drawn.and_then(|drawn| drawn.hit))
    }

    /// Rolls once for all tiers, and moves their counters.
    #[inline]
    fn draw(&mut self, draw: &Draw, scope: &Scope<'_>) -> Drawn {
        let Some(pity) = self.encounter.pity_mut(scope.player) else {
            return Drawn {
                group: Group::MISS,
                hit: None,
            };
        };
        let ends = draw.share_ends(|counter| pity.misses(counter));
        let is_sure = ends.iter().all(|end| *end == 0.0 || *end == 1.0);
        let ticket = if is_sure {
            0.0
        } else {
            self.dice.unit(scope.stream)
        };
        let hit = ends.iter().position(|end| ticket < *end).map(|index| {
            let tier = &draw.tiers[index];
            let featured = tier.featured.chance(pity.owes_featured(tier.counter.name));
            Hit {
                tier: index,
                featured: self.dice.chance(scope.stream, Fraction::Float(featured)),
            }
        });

        let first = self.rolled.draws.len();
        self.rolled
            .draws
            .extend(draw.tiers.iter().enumerate().map(|(index, tier)| {
                let own = hit.filter(|hit| hit.tier == index);
                let counter = tier.counter.name;
                let (hit, featured) = (own.is_some(), own.is_some_and(|hit| hit.featured));
                PityDraw {
                    counter,
                    draw: pity.misses(counter).saturating_add(1),
                    player: scope.player,
                    hit,
                    featured,
                }
            }));
        pity.record(draw, hit);
        if self.rolled.receipt.is_some() {
            self.note_draws(first, &ends, scope);
        }
        Drawn {
            group: Group::after(draw, hit),
            hit: hit.map(|hit| self.rolled.draws[first + hit.tier]),
        }
    }

    fn note_draws(&mut self, first: usize, share_ends: &[f64], scope: &Scope<'_>) {
        let mut start = 0.0;
        for (index, &end) in share_ends.iter().enumerate() {
            let draw = self.rolled.draws[first + index];
            let after = self
                .encounter
                .pity(scope.player)
                .map_or(0, |pity| pity.misses(draw.counter));
            self.note(|| StepKind::Pity {
                draw,
                chance: end - start,
                after,
            });
            start = end;
        }
    }
}

fn choice_step(choice: &Choice, index: Option<usize>, chance: f64) -> StepKind {
    StepKind::Choice {
        entry: index.filter(|index| *index < choice.entries.len()),
        chance,
    }
}
