//! A short path for simple tables. It takes the same outputs as the full walk and gives the same result, as a test holds.

use super::{PityDraw, Rolled, Roller, Stack};
use crate::{
    Encounter, Generator, Pity, Table,
    chance::{Hit, RunningWeights},
    rng::{self, Keyed, Mulberry32},
    table::{
        choice::{FixedPity, Group},
        node::{Body, Node},
        simple::{Leaf, SimpleRule},
    },
};

/// A generator of choices, chosen once for the whole roll.
trait Choices {
    fn below(&mut self, bound: u64) -> u64;
    fn unit(&mut self) -> f64;

    /// A sure thing takes no output.
    #[inline(always)]
    fn ticket(&mut self, bound: u64) -> u64 {
        if bound < 2 { 0 } else { self.below(bound) }
    }
}

impl Choices for Keyed {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        rng::below(self, bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        rng::unit(self)
    }
}

impl Choices for Mulberry32 {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        Mulberry32::below(self, bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        Mulberry32::unit(self)
    }
}

/// Rolls, unless the table or the encounter needs the full walk.
pub(super) fn try_roll(roller: &mut Roller, table: &Table, encounter: &mut Encounter) -> bool {
    let Roller { state, settings, rolled, .. } = roller;
    let (Some(rules), [] | [_]) = (&table.0.simple, &encounter.players[..]) else { return false };
    let killer = encounter.players.first();
    let is_forced = !encounter.source.forced.is_empty() || killer.is_some_and(|killer| !killer.forced.is_empty());
    if is_forced || settings.receipts || state.generator() == Generator::Balatro {
        return false;
    }
    rolled.begin(state, false);
    (rolled.work, rolled.mistyped_fact) = (table.0.footprint.work, None);
    let (id, recipient) = (table.id(), killer.and_then(|killer| killer.id.as_ref()));
    let kills = state.kills_mut(id, recipient);
    *kills = kills.saturating_add(1);

    let seed = state.streams.seed.key();
    let (_, key, stream) = state.streams.find(id.as_str(), id.stable_hash(), recipient, encounter.source.id.as_ref());
    let mut keyed = stream.next_roll(seed, key);
    let mut kill = Kill { details: keyed.details(), pity: encounter.pity_mut(0), rolled };
    let rules = rules.iter().zip(&table.0.rules.nodes);
    match state.streams.generator {
        Generator::Mulberry32 => rules.for_each(|(rule, node)| kill.rule(rule, node, &mut state.streams.mulberry32)),
        _ => rules.for_each(|(rule, node)| kill.rule(rule, node, &mut keyed)),
    }
    true
}

struct Kill<'a> {
    details: Keyed,
    pity: Option<&'a mut Pity>,
    rolled: &'a mut Rolled,
}

impl Kill<'_> {
    #[inline(always)]
    fn rule(&mut self, rule: &SimpleRule, node: &Node, choices: &mut impl Choices) {
        if choices.ticket(rule.chance_of) >= rule.chance {
            return;
        }
        let rolls = rule.rolls.min + choices.ticket(rule.rolls.width());
        let fixed = if let Body::Choice(choice) = &node.body { choice.fixed.as_ref() } else { None };
        let Some(fixed) = fixed else { return (0..rolls).for_each(|_| self.drop(rule.leaves[0], None)) };
        match &fixed.pity {
            Some(pity) if self.pity.is_some() => (0..rolls).for_each(|_| self.draw(rule, pity, choices)),
            pity => {
                self.rolled.lacked_pity |= pity.is_some() && rolls > 0;
                (0..rolls).for_each(|_| self.pick(rule, &fixed.plain, None, choices));
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, rule: &SimpleRule, fixed: &FixedPity, choices: &mut impl Choices) {
        let Some(pity) = self.pity.as_deref_mut() else { return };
        let tier = &fixed.draw.tiers[0];
        let draw = pity.misses(tier.counter.name).saturating_add(1);
        let chance = crate::chance::capped(tier.curve.chance(draw));
        let is_hit = chance == 1.0 || (chance > 0.0 && choices.unit() < chance);
        let hit = is_hit.then_some(Hit { tier: 0, featured: false });
        pity.record(&fixed.draw, hit);
        let drawn = PityDraw { counter: tier.counter.name, draw, player: 0, hit: is_hit, featured: false };
        self.rolled.draws.push(drawn);
        self.pick(rule, &fixed.by_group[Group::after(&fixed.draw, hit).0], is_hit.then_some(drawn), choices);
    }

    #[inline(always)]
    fn pick(&mut self, rule: &SimpleRule, weights: &RunningWeights, hit: Option<PityDraw>, choices: &mut impl Choices) {
        if let Some(index) = weights.choose(|total| choices.below(total)) {
            self.drop(rule.leaves[index], hit);
        }
    }

    #[inline(always)]
    fn drop(&mut self, leaf: Option<Leaf>, pity: Option<PityDraw>) {
        let Some(Leaf { item, rarity, amount }) = leaf else { return };
        let amount = amount.min + self.details.below_unless_sure(amount.width());
        if amount > 0 {
            self.rolled.stacks.push(Stack { rarity, pity, ..Stack::new(item, amount) });
        }
    }
}
