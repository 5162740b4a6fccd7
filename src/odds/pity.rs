//! A counter's figures, in draws.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    Exactly, Intractable, STATE_BUDGET, Wait,
    catalog::{Figures, Key},
    chain::{Chain, Edge},
    estimate::Sample,
    evaluate::Evaluator,
    parts::Unsolved,
    tally::{KeyId, Row, Tally},
    wait::Survival,
};
use crate::{
    Pity, Symbol,
    chance::{Curve, Draw, FeaturedSplit, Hit},
    collections::{IndexMap, IndexSet},
    table::choice::TierRule,
};

/// One pity counter: its rules, where the player stands, and the draws that a hit takes.
#[doc(alias = "PityMeter")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PityOdds {
    /// The counter.
    pub name: Symbol,
    /// The draws to a hit from a fresh counter.
    pub fresh: Wait,
    /// The draws to a hit from the encounter's present counters.
    pub remaining: Wait,
    /// The draws to a featured hit from a fresh counter, if it has `featured`.
    pub fresh_featured: Option<Wait>,
    /// The same from the present counters.
    pub remaining_featured: Option<Wait>,
    /// The share of draws that hit.
    pub rate: f64,
    /// The mean count of draws in a kill.
    pub draws_per_kill: f64,
    /// The present count of draws since the last hit.
    pub misses: u64,
    /// Whether the next hit is sure to be featured.
    pub owes_featured: bool,
    /// The chance that a hit is featured when none is owed.
    pub featured_chance: Option<f64>,
    /// The first draw on which the chance rises, if it does.
    pub soft_start: Option<u64>,
    /// The draw that is written to be sure.
    pub hard: Option<u64>,
    /// The counters whose hits also restart this one.
    pub reset_by: Vec<Symbol>,
    /// True if worked out, and false if simulated.
    pub exact: bool,
    curve: Curve,
}

impl PityOdds {
    /// The counter's own chance on a draw, counted from 1. A higher tier may take part of it.
    ///
    /// If rules with different chances share the counter, this is the first one's.
    pub fn chance_on(&self, draw: u64) -> f64 {
        self.curve.chance(draw)
    }

    /// The first draw on which its own chance is 100%.
    pub fn sure_at(&self) -> Option<u64> {
        self.curve.sure_at()
    }

    /// The chance that the next draw hits.
    pub fn next_chance(&self) -> f64 {
        self.remaining.chance_by(1)
    }
}

/// Each way that a draw can go, with its chance.
pub(super) fn ways_of_draw(draw: &Draw, pity: &Pity) -> SmallVec<[(Option<Hit>, f64); 5]> {
    let (mut ways, mut start) = (SmallVec::new(), 0.0);
    for (index, (tier, end)) in draw
        .tiers
        .iter()
        .zip(draw.share_ends(|counter| pity.misses(counter)))
        .enumerate()
    {
        let featured = tier.featured.chance(pity.owes_featured(tier.counter.name));
        ways.push((
            Some(Hit {
                tier: index,
                featured: true,
            }),
            (end - start) * featured,
        ));
        ways.push((
            Some(Hit {
                tier: index,
                featured: false,
            }),
            (end - start) * (1.0 - featured),
        ));
        start = end;
    }
    ways.push((None, 1.0 - start));
    ways.retain(|(_, chance)| *chance > 0.0);
    ways
}

/// The waits from one state of the counters.
struct Waits {
    hit: Wait,
    featured: Option<Wait>,
}

pub(super) fn rows<'s>(
    evaluator: &Evaluator<'_>,
    figures: &IndexMap<Key, Figures>,
    unsolved: &Unsolved,
    sample: impl Fn() -> &'s Sample,
) -> Vec<PityOdds> {
    let Some(present) = evaluator
        .encounter
        .pity(0)
        .filter(|_| evaluator.table.0.analysis.uses.pity)
    else {
        return Vec::new();
    };
    let mut sites: IndexMap<Symbol, Vec<&TierRule>> = IndexMap::default();
    for tier in evaluator
        .table
        .nodes()
        .into_iter()
        .flat_map(|node| node.tiers())
    {
        sites.entry(tier.counter.rules.name).or_default().push(tier);
    }
    let row = |(&name, own_sites): (&Symbol, &Vec<&TierRule>)| {
        let (counter, counted) = (&own_sites[0].counter, figures.get(&Key::Counter(name))?);
        let met = evaluator.draws.get(&name).and_then(|draws| draws.first());
        let tier = met.and_then(|draw| draw.tiers.iter().find(|tier| tier.counter.name == name));
        // Where the budget ran out, not every draw was met. One rule that no state can change has only one.
        let uses = evaluator.table.0.analysis.uses;
        let is_all_met = !unsolved.counters.contains(&name)
            || (own_sites.len() == 1 && !evaluator.is_entangled() && !uses.unique_items);
        let exact = met
            .filter(|draw| is_all_met && is_only_mover(evaluator, draw))
            .and_then(|draw| {
                let [fresh, remaining] =
                    [&Pity::default(), present].map(|pity| waits(evaluator, draw, name, pity).ok());
                fresh.zip(remaining)
            });
        let (fresh, remaining) = exact.unwrap_or_else(|| {
            let (hit, featured) = sample().draws_to_hit(name);
            let featured = featured.filter(|_| counter.featured.is_some());
            let remaining = hit.after(present.misses(name));
            let owed = present
                .owes_featured(name)
                .then(|| remaining.clone())
                .or(featured.clone())
                .filter(|_| featured.is_some());
            (
                Waits { hit, featured },
                Waits {
                    hit: remaining,
                    featured: owed,
                },
            )
        });
        let curve = tier.map_or_else(|| own_sites[0].curve(0.0), |tier| tier.curve);
        // A counter that only its own hits restart begins afresh at each, so its rate needs no chain.
        let renews = fresh.hit.exact
            && !evaluator.options.next_kill
            && met.is_some_and(|draw| is_alone(draw, name));
        Some(PityOdds {
            name,
            rate: if renews {
                1.0 / fresh.hit.mean
            } else {
                counted.stacks / counted.mean
            },
            exact: fresh.hit.exact && (renews || counted.exact),
            draws_per_kill: counted.mean,
            fresh: fresh.hit,
            remaining: remaining.hit,
            fresh_featured: fresh.featured,
            remaining_featured: remaining.featured,
            misses: present.misses(name),
            owes_featured: present.owes_featured(name),
            featured_chance: counter.featured,
            soft_start: (curve.ramp.step > 0.0).then_some(curve.ramp.soft_start),
            hard: curve.ramp.hard,
            reset_by: counter
                .rules
                .reset_by
                .as_deref()
                .unwrap_or_default()
                .to_vec(),
            curve,
        })
    };
    sites.iter().filter_map(row).collect()
}

/// Whether nothing but `draw` moves its counters, so that draws can be counted without kills.
fn is_only_mover(evaluator: &Evaluator<'_>, draw: &Draw) -> bool {
    let resetters = draw
        .tiers
        .iter()
        .flat_map(|tier| tier.counter.reset_by.as_deref().unwrap_or_default());
    let mut involved = draw
        .tiers
        .iter()
        .map(|tier| &tier.counter.name)
        .chain(resetters);
    involved.all(|counter| {
        evaluator
            .draws
            .get(counter)
            .is_none_or(|met| met[..] == *std::slice::from_ref(draw))
    })
}

/// Whether no other tier of `draw` can take a counter's share or restart it.
fn is_alone(draw: &Draw, name: Symbol) -> bool {
    let top = &draw.tiers[0].counter;
    let is_reset = draw.tiers.iter().any(|tier| {
        top.reset_by
            .as_deref()
            .unwrap_or_default()
            .contains(&tier.counter.name)
    });
    top.name == name && !is_reset
}

fn waits(evaluator: &Evaluator<'_>, draw: &Draw, name: Symbol, pity: &Pity) -> Exactly<Waits> {
    let index = draw
        .tiers
        .iter()
        .position(|tier| tier.counter.name == name)
        .ok_or(Intractable)?;
    let tier = &draw.tiers[index];
    let is_featured = tier.featured != FeaturedSplit::Never;
    let alone = is_alone(draw, name).then(|| Draw {
        tiers: [tier.clone()].into_iter().collect(),
        can_miss: draw.can_miss || draw.tiers.len() > 1,
    });
    if let Some(alone) = alone
        .as_ref()
        .filter(|alone| !is_featured && alone.can_miss)
    {
        return Ok(Waits {
            hit: along_curve(&alone.tiers[0].curve, pity.misses(name))?.into(),
            featured: None,
        });
    }
    let chain = draw_chain(evaluator, alone.as_ref().unwrap_or(draw), index, pity)?;
    let featured = is_featured.then(|| chain.survival(FEATURED)).transpose()?;
    Ok(Waits {
        hit: chain.survival(HIT)?.into(),
        featured: featured.map(Wait::from),
    })
}

fn along_curve(curve: &Curve, misses: u64) -> Exactly<Survival> {
    const MAX_DRAWS: u64 = 5_000_000;
    let worst = curve
        .sure_at()
        .map(|sure_at| sure_at.saturating_sub(misses).max(1));
    let mut survival = Survival {
        worst,
        ..Survival::never()
    };
    for draw in (1..=MAX_DRAWS).map(|count| misses.saturating_add(count)) {
        if worst.is_none() && curve.ramp.step == 0.0 {
            return Ok(Survival {
                tail_hazard: curve.base,
                ..survival
            });
        }
        if !survival.push(1.0 - curve.chance(draw)) {
            return Ok(survival);
        }
    }
    Err(Intractable)
}

const HIT: KeyId = KeyId(0);
const FEATURED: KeyId = KeyId(1);

/// A chain whose steps are draws, and whose keys are the hits of the tier at `index`.
fn draw_chain(
    evaluator: &Evaluator<'_>,
    draw: &Draw,
    index: usize,
    start: &Pity,
) -> Exactly<Chain> {
    let is_drawn = |counter| draw.tiers.iter().any(|tier| tier.counter.name == counter);
    let capped = |pity: Pity| {
        pity.capped(|counter| {
            evaluator
                .settles_after
                .get(&counter)
                .copied()
                .filter(|_| is_drawn(counter))
        })
    };
    let mut found: IndexSet<Pity> = [capped(start.clone())].into_iter().collect();
    let mut edges = Vec::new();
    while let Some(pity) = found.get_index(edges.len()).cloned() {
        if found.len() > STATE_BUDGET {
            return Err(Intractable);
        }
        let edge = |(hit, chance): (Option<Hit>, f64)| {
            let mut after = pity.clone();
            after.record(draw, hit);
            let own = hit.filter(|hit| hit.tier == index);
            let keys = [
                own.map(|_| HIT),
                own.filter(|hit| hit.featured).map(|_| FEATURED),
            ];
            let rows = keys.into_iter().flatten().map(|key| Row {
                key,
                sure: true,
                hit: 1.0,
                amount: 1.0,
                stacks: 1.0,
            });
            Edge {
                to: found.insert_full(capped(after)).0,
                tally: Arc::new(Tally::of(rows).scaled(chance)),
            }
        };
        edges.push(ways_of_draw(draw, &pity).into_iter().map(edge).collect());
    }
    Ok(Chain {
        steps_per_kill: 1,
        starts_kill: vec![true; edges.len()],
        edges,
    })
}
