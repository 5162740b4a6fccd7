//! The draws of pity counters in a roll.

use std::num::NonZeroUsize;

use super::{
    context::Roll,
    dice::{ChoiceRng, Dice},
    receipt::StepKind,
    rolled::Rolled,
    scope::Scope,
};
use crate::{
    Pity,
    chance::{Draw, Hit, Tier, capped},
    model::{fraction::Fraction, stack::PityDraw},
    table::choice::Group,
};

/// The group to choose from. For a hit, also the number of its draw in [`Rolled::draws`], from 1.
pub(super) type Drawn = (Group, Option<NonZeroUsize>);

/// Rolls once for all tiers, and updates their counters. The shares are those of
/// [`Draw::share_ends`], and a certain result uses no random number.
///
/// `tiers` are those of `draw`. A caller that knows how many there are gets faster code.
#[inline(always)]
pub(super) fn draw(
    draw: &Draw,
    tiers: &[Tier],
    pity: &mut Pity,
    player: usize,
    rng: &mut Dice<'_>,
    rolled: &mut Rolled,
) -> Drawn {
    let (mut end, mut ticket, mut hit_tier) = (0.0, None, None);
    for (index, tier) in tiers.iter().enumerate() {
        let number = pity.add_miss(&tier.counter);
        rolled.draws.push(PityDraw {
            counter: tier.counter.name,
            draw: number,
            player,
            hit: false,
            featured: false,
        });
        end = capped(end + tier.curve.chance(number));
        let is_sure = end == 1.0 || (!draw.can_miss && index + 1 == tiers.len());
        if hit_tier.is_none()
            && (is_sure || (end > 0.0 && *ticket.get_or_insert_with(|| rng.unit()) < end))
        {
            hit_tier = Some(index);
        }
    }
    let Some(tier) = hit_tier else {
        return (Group::MISS, None);
    };
    hit(draw, tier, pity, rng, rolled)
}

#[cold]
#[inline(never)]
fn hit(
    draw: &Draw,
    tier: usize,
    pity: &mut Pity,
    rng: &mut Dice<'_>,
    rolled: &mut Rolled,
) -> Drawn {
    let own = &draw.tiers[tier];
    let featured = own.featured.chance(pity.owes_featured(own.counter.name));
    let featured = rng.chance(Fraction::Float(featured));
    let hit = Hit { tier, featured };
    pity.record_hit(draw, hit);
    let index = rolled.draws.len() - draw.tiers.len() + tier;
    (rolled.draws[index].hit, rolled.draws[index].featured) = (true, featured);
    (Group::after(draw, Some(hit)), NonZeroUsize::new(index + 1))
}

impl Roll<'_> {
    /// Whether the recipient has counters. If not, the result records that.
    #[inline(always)]
    pub(super) fn has_pity(&mut self, scope: &Scope<'_>) -> bool {
        let has_pity = self.encounter.pity(scope.player).is_some();
        if !has_pity && !self.encounter.is_reroll() {
            self.rolled.lacked_pity = true;
        }
        has_pity
    }

    #[inline(never)]
    pub(super) fn draw_pity(&mut self, tiers: &Draw, scope: &Scope<'_>) -> Drawn {
        let Some(pity) = self.encounter.pity_mut(scope.player) else {
            return (Group::MISS, None);
        };
        let first = self.rolled.draws.len();
        let drawn = draw(
            tiers,
            &tiers.tiers,
            pity,
            scope.player,
            &mut self.dice,
            self.rolled,
        );
        if self.is_traced {
            self.record_draws(tiers, first, scope);
        }
        drawn
    }

    #[cold]
    fn record_draws(&mut self, tiers: &Draw, first: usize, scope: &Scope<'_>) {
        let draws = self.rolled.draws[first..].to_vec();
        let draw_of = |counter| draws.iter().find(|draw| draw.counter == counter);
        let ends = tiers.share_ends(|counter| draw_of(counter).map_or(0, |own| own.draw - 1));
        let mut start = 0.0;
        for (&draw, end) in draws.iter().zip(ends) {
            let pity = self.encounter.pity(scope.player);
            let after = pity.map_or(0, |pity| pity.misses(draw.counter));
            self.record(|| StepKind::Pity {
                draw,
                chance: end - start,
                after,
            });
            start = end;
        }
    }
}
