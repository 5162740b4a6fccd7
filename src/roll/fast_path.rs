//! A fast path for simple tables.
//!
//! It uses the same random numbers as the general walk and gives the same result. A property test
//! checks that.

use super::rolled::Rolled;
use crate::{
    Encounter, Generator, LootState, Pity, Table,
    chance::{Hit, RunningWeights, Tier, capped},
    rng::{self, Keyed, Mulberry32},
    stack::{PityDraw, Stack},
    table::{
        choice::{FixedPity, FixedWeights, Group},
        node::{Body, Node},
        simple::{SimpleDrop, SimpleRule},
    },
};

/// The generator for choices. It is a type parameter, so it is selected once for the whole roll.
trait ChoiceRng {
    fn below(&mut self, bound: u64) -> u64;
    fn unit(&mut self) -> f64;

    /// Like `below`, but a certain result uses no random number.
    #[inline(always)]
    fn ticket(&mut self, bound: u64) -> u64 {
        if bound < 2 { 0 } else { self.below(bound) }
    }
}

impl ChoiceRng for Keyed {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        rng::below(self, bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        rng::unit(self)
    }
}

impl ChoiceRng for Mulberry32 {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        Mulberry32::below(self, bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        Mulberry32::unit(self)
    }
}

/// Rolls and returns true, unless the table or the encounter needs the general walk.
pub(super) fn try_roll(
    table: &Table,
    encounter: &mut Encounter,
    state: &mut LootState,
    rolled: &mut Rolled,
) -> bool {
    let Some(rules) = &table.0.simple else {
        return false;
    };
    let killer = encounter.players.first();
    let is_forced = !encounter.source.forced.is_empty()
        || killer.is_some_and(|killer| !killer.forced.is_empty());
    let recipient = encounter.player_id(0);
    if encounter.players.len() > 1
        || is_forced
        || encounter.is_reroll()
        || state.generator() == Generator::Balatro
        || state.streams.seed_index(recipient).is_some()
    {
        return false;
    }
    rolled.begin(state, false);
    rolled.work = table.0.analysis.work;
    rolled.mistyped_fact = None;
    let id = table.id();
    let kills = state.kills_mut(id, recipient);
    *kills = kills.saturating_add(1);

    let streams = &mut state.streams;
    let seed = streams.run.seed.key();
    let source = encounter.source.id.as_ref();
    let (_, key, stream) = streams.find(id.as_str(), id.stable_hash(), recipient, source);
    let mut keyed = stream.next_roll(seed, key);
    let roll = FastRoll {
        details: keyed.details(),
        rolled,
    };
    let nodes = &table.0.rules.nodes;
    let pity = encounter.pity_mut(0);
    match streams.generator {
        Generator::Mulberry32 => roll.rules(rules, nodes, pity, &mut streams.run.mulberry32),
        _ => roll.rules(rules, nodes, pity, &mut keyed),
    }
    true
}

struct FastRoll<'a> {
    details: Keyed,
    rolled: &'a mut Rolled,
}

impl FastRoll<'_> {
    #[inline(always)]
    fn rules(
        mut self,
        rules: &[SimpleRule],
        nodes: &[Node],
        mut pity: Option<&mut Pity>,
        rng: &mut impl ChoiceRng,
    ) {
        for (rule, node) in rules.iter().zip(nodes) {
            self.rule(rule, node, pity.as_deref_mut(), rng);
        }
    }

    #[inline(always)]
    fn rule(
        &mut self,
        rule: &SimpleRule,
        node: &Node,
        pity: Option<&mut Pity>,
        rng: &mut impl ChoiceRng,
    ) {
        if rng.ticket(rule.chance_of) >= rule.chance {
            return;
        }
        let rolls = rule.rolls.min + rng.ticket(rule.rolls.width());
        let fixed = if let Body::Choice(choice) = &node.body {
            choice.fixed.as_ref()
        } else {
            None
        };
        match (fixed, pity) {
            (
                Some(FixedWeights {
                    pity: Some(fixed), ..
                }),
                Some(pity),
            ) => self.draws(rule, fixed, rolls, pity, rng),
            (Some(fixed), _) => {
                self.rolled.lacked_pity |= fixed.pity.is_some() && rolls > 0;
                for _ in 0..rolls {
                    self.pick(rule, &fixed.plain, None, rng);
                }
            }
            (None, _) => {
                for _ in 0..rolls {
                    self.drop(rule.drops[0], None);
                }
            }
        }
    }

    /// For speed, misses are counted in a local variable and written once at the end.
    #[inline(always)]
    fn draws(
        &mut self,
        rule: &SimpleRule,
        fixed: &FixedPity,
        rolls: u64,
        pity: &mut Pity,
        rng: &mut impl ChoiceRng,
    ) {
        let Tier { counter, curve, .. } = &fixed.draw.tiers[0];
        let mut draw = pity.misses(counter.name);
        let mut new_misses = 0;
        for _ in 0..rolls {
            draw = draw.saturating_add(1);
            let chance = capped(curve.chance(draw));
            let is_hit = chance == 1.0 || (chance > 0.0 && rng.unit() < chance);
            let drawn = PityDraw {
                counter: counter.name,
                draw,
                player: 0,
                hit: is_hit,
                featured: false,
            };
            self.rolled.draws.push(drawn);
            if is_hit {
                let hit = Some(Hit {
                    tier: 0,
                    featured: false,
                });
                pity.record(&fixed.draw, hit);
                draw = 0;
                new_misses = 0;
                self.pick(
                    rule,
                    &fixed.by_group[Group::after(&fixed.draw, hit).0],
                    Some(drawn),
                    rng,
                );
            } else {
                new_misses += 1;
                self.pick(rule, &fixed.by_group[Group::MISS.0], None, rng);
            }
        }
        if new_misses > 0 {
            pity.add_misses(counter, new_misses);
        }
    }

    #[inline(always)]
    fn pick(
        &mut self,
        rule: &SimpleRule,
        weights: &RunningWeights,
        hit: Option<PityDraw>,
        rng: &mut impl ChoiceRng,
    ) {
        let chosen = weights.choose(
            #[inline(always)]
            |total| rng.below(total),
        );
        if let Some(index) = chosen {
            self.drop(rule.drops[index], hit);
        }
    }

    #[inline(always)]
    fn drop(&mut self, drop: Option<SimpleDrop>, pity: Option<PityDraw>) {
        let Some(SimpleDrop {
            item,
            rarity,
            amount,
        }) = drop
        else {
            return;
        };
        let amount = amount.min + self.details.below_branchless(amount.width());
        if amount > 0 {
            self.rolled.stacks.push(Stack {
                rarity,
                pity,
                ..Stack::new(item, amount)
            });
        }
    }
}
