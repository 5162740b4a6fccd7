//! The random decisions of a roll: chances, choices and pity draws.

use super::{context::RollContext, indexed::Changes, memory, receipt::StepKind, scope::RuleScope};
use crate::{
    chance::{Draw, Hit},
    model::{fraction::Fraction, stack::PityDraw},
    table::{
        choice::{ChangedWeight, FixedWeights, Group, PickIndex, draw_over},
        node::{Choice, Node},
        values::Chance,
    },
};

pub(super) enum ChanceResult {
    Failed,
    Passed,
    /// It passed as the hit of a pity counter.
    Hit(PityDraw),
}

/// The result of one roll of a choice.
pub(super) struct Chosen {
    /// An index past the entries is a round table's miss.
    pub(super) index: Option<usize>,
    pub(super) hit: Option<PityDraw>,
    /// Whether the entry counts for `at_least`.
    pub(super) is_target: bool,
}

/// Rolls a rule's `chance`, with its pity counter if it has one.
pub(super) fn chance(
    roll: &mut RollContext<'_>,
    node: &Node,
    chance: &Chance,
    scope: &RuleScope<'_>,
) -> ChanceResult {
    let chance = match chance.constant() {
        Some(Fraction::Exact(ratio)) => Fraction::Exact(ratio),
        _ => chance.value(&roll.facts(scope)),
    };
    if let Some(tier) = node.extras.as_ref().and_then(|extras| extras.pity.as_ref())
        && has_pity(roll, scope)
    {
        if !roll.query(scope, |context| context.can_drop_from_inside(node)) {
            roll.record(|| StepKind::Unavailable);
            return ChanceResult::Failed;
        }
        let (_, hit) = pity_draw(roll, &tier.draw_on_chance(chance.to_f64()), scope);
        return hit.map_or(ChanceResult::Failed, ChanceResult::Hit);
    }
    let passed = roll.dice.chance(scope.stream, chance);
    roll.record(|| StepKind::Chance {
        chance: chance.to_f64(),
        passed,
    });
    if passed {
        ChanceResult::Passed
    } else {
        ChanceResult::Failed
    }
}

/// Whether the recipient has counters. If not, the result records that.
#[inline]
fn has_pity(roll: &mut RollContext<'_>, scope: &RuleScope<'_>) -> bool {
    let has_pity = roll.encounter.pity(scope.player).is_some();
    roll.rolled.lacked_pity |= !has_pity && !roll.encounter.is_reroll();
    has_pity
}

/// Chooses an entry, except those in `scratch.chosen[chosen_from..]`.
///
/// `forced` is the number of hits that `at_least` still needs, if this roll must be one of them.
#[inline]
pub(super) fn entry(
    roll: &mut RollContext<'_>,
    choice: &Choice,
    chosen_from: usize,
    forced: Option<u64>,
    changes: &mut Changes,
    scope: &RuleScope<'_>,
) -> Chosen {
    match &choice.fixed {
        Some(fixed) if scope.uses_fixed_weights(choice) => {
            by_fixed_weights(roll, choice, fixed, scope)
        }
        _ => match changes.weigh(roll, choice, chosen_from, scope) {
            Some((pick, changes)) => by_index(roll, choice, pick, changes, scope),
            None => by_current_weights(roll, choice, chosen_from, forced, scope),
        },
    }
}

/// Gives the result of [`by_current_weights`] without weighing the constant entries.
#[inline(always)]
fn by_index(
    roll: &mut RollContext<'_>,
    choice: &Choice,
    pick: &PickIndex,
    changes: &[ChangedWeight],
    scope: &RuleScope<'_>,
) -> Chosen {
    let all = pick
        .all
        .with(changes.iter().map(|change| (change.entry, change.weight)));
    let within = |group: Group| {
        pick.by_group[group.0].with(changes.iter().map(move |change| {
            let weight = if change.group == group {
                change.weight
            } else {
                0.0
            };
            (change.entry, weight)
        }))
    };
    let (index, hit) = if !choice.tiers.is_empty()
        && has_pity(roll, scope)
        && let Some(draw) = draw_over(&choice.tiers, all.exact_total(), |group| {
            within(group).exact_total()
        }) {
        let (group, hit) = pity_draw(roll, &draw, scope);
        (within(group).choose(|| roll.dice.unit(scope.stream)), hit)
    } else {
        (all.choose(|| roll.dice.unit(scope.stream)), None)
    };
    if choice.unique {
        roll.scratch.chosen.extend(index);
    }
    Chosen {
        index,
        hit,
        is_target: false,
    }
}

#[inline]
fn by_fixed_weights(
    roll: &mut RollContext<'_>,
    choice: &Choice,
    fixed: &FixedWeights,
    scope: &RuleScope<'_>,
) -> Chosen {
    let (weights, hit) = match &fixed.pity {
        Some(pity) if has_pity(roll, scope) => {
            let (group, hit) = pity_draw(roll, &pity.draw, scope);
            (&pity.by_group[group.0], hit)
        }
        _ => (&fixed.plain, None),
    };
    let index = weights.choose(|total| roll.dice.below(scope.stream, total));
    roll.record(|| choice_step(choice, index, |index| weights.share(index)));
    Chosen {
        index,
        hit,
        is_target: false,
    }
}

#[inline(never)]
fn by_current_weights(
    roll: &mut RollContext<'_>,
    choice: &Choice,
    chosen_from: usize,
    forced: Option<u64>,
    scope: &RuleScope<'_>,
) -> Chosen {
    let mut all = std::mem::take(&mut roll.scratch.weights);
    roll.query(scope, |context| context.weigh(choice, &mut all));
    for &chosen in &roll.scratch.chosen[chosen_from..] {
        all.weights[chosen] = 0.0;
    }
    if let Some(missing) = forced
        && all.keep_targets()
    {
        roll.record(|| StepKind::Guaranteed(missing));
    }

    let (weights, hit) = if !choice.tiers.is_empty()
        && has_pity(roll, scope)
        && let Some(draw) = all.draw(&choice.tiers)
    {
        let (group, hit) = pity_draw(roll, &draw, scope);
        (all.within(Some(group)), hit)
    } else {
        (all.within(None), None)
    };
    let index = roll.dice.choose(scope.stream, weights.clone());
    let drawn = choice.deck.as_ref().zip(index);
    if let Some((rule, _)) = drawn
        && all.refills_deck
    {
        roll.record(|| StepKind::Refilled(rule.deck.name));
    }
    let share = |index: usize| all.weights[index] / weights.sum::<f64>();
    roll.record(|| choice_step(choice, index, share));
    if let Some((rule, index)) = drawn {
        memory::draw_card(roll, rule, index, all.refills_deck, scope);
    }
    if choice.unique
        && let Some(index) = index
    {
        roll.scratch.chosen.push(index);
    }
    let is_target = index.is_some_and(|index| all.is_target.get(index) == Some(&true));
    roll.scratch.weights = all;
    Chosen {
        index,
        hit,
        is_target,
    }
}

fn choice_step(
    choice: &Choice,
    index: Option<usize>,
    share: impl FnOnce(usize) -> f64,
) -> StepKind {
    StepKind::Choice {
        entry: index.filter(|index| *index < choice.entries.len()),
        chance: index.map_or(1.0, share),
    }
}

/// Rolls once for all tiers, and updates their counters. Returns the group to choose from, and
/// the hit if there was one.
#[inline]
fn pity_draw(
    roll: &mut RollContext<'_>,
    draw: &Draw,
    scope: &RuleScope<'_>,
) -> (Group, Option<PityDraw>) {
    let Some(pity) = roll.encounter.pity_mut(scope.player) else {
        return (Group::MISS, None);
    };
    let ends = draw.share_ends(|counter| pity.misses(counter));
    let is_certain = ends.iter().all(|end| *end == 0.0 || *end == 1.0);
    let ticket = if is_certain {
        0.0
    } else {
        roll.dice.unit(scope.stream)
    };
    let hit = ends.iter().position(|end| ticket < *end).map(|index| {
        let tier = &draw.tiers[index];
        let featured = tier.featured.chance(pity.owes_featured(tier.counter.name));
        Hit {
            tier: index,
            featured: roll.dice.chance(scope.stream, Fraction::Float(featured)),
        }
    });

    let first = roll.rolled.draws.len();
    for (index, tier) in draw.tiers.iter().enumerate() {
        let own_hit = hit.filter(|hit| hit.tier == index);
        roll.rolled.draws.push(PityDraw {
            counter: tier.counter.name,
            draw: pity.misses(tier.counter.name).saturating_add(1),
            player: scope.player,
            hit: own_hit.is_some(),
            featured: own_hit.is_some_and(|hit| hit.featured),
        });
    }
    pity.record(draw, hit);
    if roll.rolled.receipt.is_some() {
        record_draws(roll, first, &ends, scope);
    }
    let hit_draw = hit.map(|hit| roll.rolled.draws[first + hit.tier]);
    (Group::after(draw, hit), hit_draw)
}

fn record_draws(roll: &mut RollContext<'_>, first: usize, ends: &[f64], scope: &RuleScope<'_>) {
    let mut start = 0.0;
    for (index, &end) in ends.iter().enumerate() {
        let draw = roll.rolled.draws[first + index];
        let pity = roll.encounter.pity(scope.player);
        let after = pity.map_or(0, |pity| pity.misses(draw.counter));
        roll.record(|| StepKind::Pity {
            draw,
            chance: end - start,
            after,
        });
        start = end;
    }
}
