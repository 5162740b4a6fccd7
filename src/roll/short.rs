//! A short path for simple tables. It takes the same outputs as the full walk and gives the same result, as a test holds.

use super::{PityDraw, Rolled, Roller, Stack};
use crate::{
    Encounter, Generator, Pity, Table,
    chance::{Hit, RunningWeights, Tier, capped},
    rng::{self, Keyed, Mulberry32},
    table::{
        choice::{Fixed, FixedPity, Group},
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
    let Roller {
        state,
        settings,
        rolled,
        ..
    } = roller;
    let (Some(rules), [] | [_]) = (&table.0.simple, &encounter.players[..]) else {
        return false;
    };
    let killer = encounter.players.first();
    let is_forced = !encounter.source.forced.is_empty()
        || killer.is_some_and(|killer| !killer.forced.is_empty());
    if is_forced || settings.receipts || state.generator() == Generator::Balatro {
        return false;
    }
    rolled.begin(state, false);
    (rolled.work, rolled.mistyped_fact) = (table.0.analysis.work, None);
    let (id, recipient) = (table.id(), killer.and_then(|killer| killer.id.as_ref()));
    let kills = state.kills_mut(id, recipient);
    *kills = kills.saturating_add(1);

    let seed = state.streams.seed.key();
    let (_, key, stream) = state.streams.find(
        id.as_str(),
        id.stable_hash(),
        recipient,
        encounter.source.id.as_ref(),
    );
    let mut keyed = stream.next_roll(seed, key);
    let (kill, pity) = (
        Kill {
            details: keyed.details(),
            rolled,
        },
        encounter.pity_mut(0),
    );
    match state.streams.generator {
        Generator::Mulberry32 => kill.rules(
            rules,
            &table.0.rules.nodes,
            pity,
            &mut state.streams.mulberry32,
        ),
        _ => kill.rules(rules, &table.0.rules.nodes, pity, &mut keyed),
    }
    true
}

struct Kill<'a> {
    details: Keyed,
    rolled: &'a mut Rolled,
}

impl Kill<'_> {
    #[inline(always)]
    fn rules(
        mut self,
        rules: &[SimpleRule],
        nodes: &[Node],
        mut pity: Option<&mut Pity>,
        choices: &mut impl Choices,
    ) {
        for (rule, node) in rules.iter().zip(nodes) {
            self.rule(rule, node, pity.as_deref_mut(), choices);
        }
    }

    #[inline(always)]
    fn rule(
        &mut self,
        rule: &SimpleRule,
        node: &Node,
        pity: Option<&mut Pity>,
        choices: &mut impl Choices,
    ) {
        if choices.ticket(rule.chance_of) >= rule.chance {
            return;
        }
        let rolls = rule.rolls.min + choices.ticket(rule.rolls.width());
        let fixed = if let Body::Choice(choice) = &node.body {
            choice.fixed.as_ref()
        } else {
            None
        };
        match (fixed, pity) {
            (
                Some(Fixed {
                    pity: Some(fixed), ..
                }),
                Some(pity),
            ) => self.draws(rule, fixed, rolls, pity, choices),
            (Some(fixed), _) => {
                self.rolled.lacked_pity |= fixed.pity.is_some() && rolls > 0;
                for _ in 0..rolls {
                    self.pick(rule, &fixed.plain, None, choices);
                }
            }
            (None, _) => {
                for _ in 0..rolls {
                    self.drop(rule.leaves[0], None);
                }
            }
        }
    }

    /// Misses are counted here, and written once at the end.
    #[inline(always)]
    fn draws(
        &mut self,
        rule: &SimpleRule,
        fixed: &FixedPity,
        rolls: u64,
        pity: &mut Pity,
        choices: &mut impl Choices,
    ) {
        let Tier { counter, curve, .. } = &fixed.draw.tiers[0];
        let (mut draw, mut unwritten) = (pity.misses(counter.name), 0);
        for _ in 0..rolls {
            draw = draw.saturating_add(1);
            let chance = capped(curve.chance(draw));
            let is_hit = chance == 1.0 || (chance > 0.0 && choices.unit() < chance);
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
                (draw, unwritten) = (0, 0);
                self.pick(
                    rule,
                    &fixed.by_group[Group::after(&fixed.draw, hit).0],
                    Some(drawn),
                    choices,
                );
            } else {
                unwritten += 1;
                self.pick(rule, &fixed.by_group[Group::MISS.0], None, choices);
            }
        }
        if unwritten > 0 {
            pity.add_misses(counter, unwritten);
        }
    }

    #[inline(always)]
    fn pick(
        &mut self,
        rule: &SimpleRule,
        weights: &RunningWeights,
        hit: Option<PityDraw>,
        choices: &mut impl Choices,
    ) {
        let chosen = weights.choose(
            #[inline(always)]
            |total| choices.below(total),
        );
        if let Some(index) = chosen {
            self.drop(rule.leaves[index], hit);
        }
    }

    #[inline(always)]
    fn drop(&mut self, leaf: Option<Leaf>, pity: Option<PityDraw>) {
        let Some(Leaf {
            item,
            rarity,
            amount,
        }) = leaf
        else {
            return;
        };
        let amount = amount.min + self.details.below_unless_sure(amount.width());
        if amount > 0 {
            self.rolled.stacks.push(Stack {
                rarity,
                pity,
                ..Stack::new(item, amount)
            });
        }
    }
}
