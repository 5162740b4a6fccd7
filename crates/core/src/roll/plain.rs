//! The inner loop of a roll, for [plain](crate::table::plain) bodies and entries.
//!
//! It uses the same random numbers as the general loop, and counts the same work.

use super::{
    context::RollContext,
    dice::{ChoiceRng, Generators},
    rolled::Rolled,
    scope::RuleScope,
};
use crate::{
    Pity, Rarity,
    chance::{Hit, RunningWeights, Tier, capped},
    model::stack::{PityDraw, Stack},
    rng::Keyed,
    table::{
        choice::{FixedPity, Group},
        node::{Node, PlainDrop},
        rule_analysis::VISIT_COST,
    },
};

/// Runs the body `rolls` times and returns true, unless it needs the general loop.
#[inline(always)]
pub(super) fn try_repeat(
    roll: &mut RollContext<'_>,
    node: &Node,
    rolls: u64,
    scope: &RuleScope<'_>,
) -> bool {
    if !node.plain.is_complete || !scope.is_plain || scope.excludes_items() {
        return false;
    }
    // Each roll after the first is a visit, and so is each chosen entry.
    let entry_visits = if node.item().is_some() { 0 } else { rolls };
    let visits = rolls.saturating_sub(1) + entry_visits;
    if !roll.is_within_limits(rolls, visits, scope) {
        return false;
    }
    let first_stack = roll.rolled.stacks.len();
    let pity = roll.encounter.pity_mut(scope.player);
    let inherited = Inherited::from(scope);
    match roll.dice.generators(scope.stream) {
        Some(Generators::Keyed(choices, details)) => {
            repeat_on(choices, details, node, rolls, pity, inherited, roll.rolled);
        }
        Some(Generators::Mulberry32(choices, details)) => {
            repeat_on(choices, details, node, rolls, pity, inherited, roll.rolled);
        }
        None => return false,
    }
    finish_stacks(roll, first_stack, scope);
    roll.add_work(visits * VISIT_COST);
    true
}

/// Runs the chosen entry of the choice in `node` and returns true, unless it needs the general walk.
///
/// An excluded item has no weight, so it cannot have been chosen.
#[inline(always)]
pub(super) fn try_entry(
    roll: &mut RollContext<'_>,
    node: &Node,
    entry: usize,
    scope: &RuleScope<'_>,
) -> bool {
    let Some(Some(drop)) = node.plain.drops.get(entry) else {
        return false;
    };
    if !scope.is_plain || !roll.is_within_limits(1, 1, scope) {
        return false;
    }
    let first_stack = roll.rolled.stacks.len();
    let details = roll.dice.details(scope.stream);
    add_stack(drop, details, scope.into(), &mut roll.rolled.stacks);
    finish_stacks(roll, first_stack, scope);
    roll.add_work(VISIT_COST);
    true
}

/// The generators are copied, so that they can stay in registers.
#[inline(never)]
fn repeat_on<R: ChoiceRng>(
    choices: &mut R,
    details: &mut Keyed,
    node: &Node,
    rolls: u64,
    pity: Option<&mut Pity>,
    inherited: Inherited,
    rolled: &mut Rolled,
) {
    let mut run = PlainRun {
        choices: choices.clone(),
        details: details.clone(),
        inherited,
        rolled,
    };
    run.repeat(node, rolls, pity);
    *choices = run.choices;
    *details = run.details;
}

/// Gives the new stacks what few scopes have.
#[inline(always)]
fn finish_stacks(roll: &mut RollContext<'_>, first_stack: usize, scope: &RuleScope<'_>) {
    roll.track_items(first_stack);
    let rolled = &mut *roll.rolled;
    if let Some(hit) = scope.hit {
        for stack in &mut rolled.stacks[first_stack..] {
            stack.pity.get_or_insert(*hit);
        }
    }
    if scope.is_personal || scope.skip_owned.is_some() {
        for index in first_stack..rolled.stacks.len() {
            rolled.personal.push(index);
        }
    }
}

/// What a stack gets from the rules around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Inherited {
    pub(super) rarity: Option<Rarity>,
    player: usize,
    hidden: bool,
    global: bool,
}

impl From<&RuleScope<'_>> for Inherited {
    #[inline(always)]
    fn from(scope: &RuleScope<'_>) -> Self {
        Self {
            rarity: scope.rarity,
            player: scope.player,
            hidden: scope.hidden,
            global: scope.global,
        }
    }
}

pub(super) struct PlainRun<'a, R> {
    pub(super) choices: R,
    pub(super) details: Keyed,
    pub(super) inherited: Inherited,
    pub(super) rolled: &'a mut Rolled,
}

impl<R: ChoiceRng> PlainRun<'_, R> {
    /// The body of `node` must be completely plain, or nothing.
    #[inline(always)]
    pub(super) fn repeat(&mut self, node: &Node, rolls: u64, pity: Option<&mut Pity>) {
        let drops = &*node.plain.drops;
        let Some(fixed) = node.body.fixed_weights() else {
            for _ in 0..rolls {
                self.drop(&drops[0]);
            }
            return;
        };
        if let Some(fixed) = &fixed.pity {
            if let Some(pity) = pity {
                self.draws(drops, fixed, rolls, pity);
                return;
            }
            self.rolled.lacked_pity |= rolls > 0;
        }
        for _ in 0..rolls {
            self.pick(drops, &fixed.plain);
        }
    }

    /// For speed, misses are counted in a local variable and written once at the end.
    #[inline(always)]
    fn draws(
        &mut self,
        drops: &[Option<PlainDrop>],
        fixed: &FixedPity,
        rolls: u64,
        pity: &mut Pity,
    ) {
        let Tier { counter, curve, .. } = &fixed.draw.tiers[0];
        let misses = &fixed.by_group[Group::MISS.0];
        let mut draw = pity.misses(counter.name);
        let mut new_misses = 0;
        for _ in 0..rolls {
            draw = draw.saturating_add(1);
            let chance = capped(curve.chance(draw));
            let is_hit = chance == 1.0 || (chance > 0.0 && self.choices.unit() < chance);
            let drawn = PityDraw {
                counter: counter.name,
                draw,
                player: self.inherited.player,
                hit: is_hit,
                featured: false,
            };
            self.rolled.draws.push(drawn);
            if !is_hit {
                new_misses += 1;
                self.pick(drops, misses);
                continue;
            }
            std::hint::cold_path();
            let hit = Some(Hit {
                tier: 0,
                featured: false,
            });
            pity.record(&fixed.draw, hit);
            draw = 0;
            new_misses = 0;
            let next_stack = self.rolled.stacks.len();
            self.pick(drops, &fixed.by_group[Group::after(&fixed.draw, hit).0]);
            if let Some(stack) = self.rolled.stacks.get_mut(next_stack) {
                stack.pity = Some(drawn);
            }
        }
        if new_misses > 0 {
            pity.add_misses(counter, new_misses);
        }
    }

    #[inline(always)]
    fn pick(&mut self, drops: &[Option<PlainDrop>], weights: &RunningWeights) {
        let chosen = weights.choose(
            #[inline(always)]
            |total| self.choices.below(total),
        );
        if let Some(index) = chosen {
            self.drop(&drops[index]);
        }
    }

    #[inline(always)]
    fn drop(&mut self, drop: &Option<PlainDrop>) {
        if let Some(drop) = drop {
            add_stack(
                drop,
                &mut self.details,
                self.inherited,
                &mut self.rolled.stacks,
            );
        }
    }
}

#[inline(always)]
fn add_stack(drop: &PlainDrop, details: &mut Keyed, inherited: Inherited, stacks: &mut Vec<Stack>) {
    let amount = drop.amount.min + details.below_branchless(drop.amount.width());
    if let Some(item) = drop.item
        && amount > 0
    {
        let stack = || Stack {
            rarity: drop.own_rarity.or(inherited.rarity).or(drop.listed_rarity),
            player: inherited.player,
            hidden: inherited.hidden,
            global: inherited.global,
            ..Stack::new(item, amount)
        };
        // After this test, the compiler builds the stack in its place and does not copy it.
        if stacks.len() < stacks.capacity() {
            stacks.push(stack());
        } else {
            grow_and_push(stacks, stack());
        }
    }
}

#[cold]
#[inline(never)]
fn grow_and_push(stacks: &mut Vec<Stack>, stack: Stack) {
    stacks.push(stack);
}
