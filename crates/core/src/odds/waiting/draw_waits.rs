//! The draws that a counter takes to hit, from any state of a player's counters.

use std::sync::{Arc, Mutex, OnceLock};

use super::{
    first_drop::sampled_draws,
    listed::{self, Try},
    wait::Wait,
};
use crate::{
    Pity, Symbol,
    chance::{Curve, Draw, FeaturedSplit, Hit},
    odds::{
        asking::{draw, keys::Key, question::Question, slice::Slice},
        kill::{
            chain::Chain,
            evaluator::{Evaluator, Timeline},
            parts,
        },
        math::{
            budget::{Exactly, Intractable, STATE_BUDGET, WORK_BUDGET},
            survival::{Survival, SurvivalBuilder},
        },
    },
    support::{
        collections::{HashMap, IndexSet},
        mutex::lock,
    },
};

/// The waits from one state.
#[derive(Clone)]
pub(crate) struct HitWaits {
    pub(crate) hit: Wait,
    pub(crate) featured: Option<Wait>,
}

pub(crate) struct DrawWaits {
    question: Question,
    counter: Symbol,
    has_featured: bool,
    /// Whether kills can be evaluated. They cannot if they may exceed a limit.
    can_evaluate: bool,
    /// The only draw that moves the counter, if there is one. Kills can then be ignored.
    only_draw: Option<Draw>,
    known: Mutex<HashMap<Pity, Arc<OnceLock<HitWaits>>>>,
}

impl DrawWaits {
    /// More states than this are not remembered.
    const MAX_KNOWN: usize = 4096;

    pub(crate) fn new(
        question: &Question,
        counter: Symbol,
        has_featured: bool,
        can_evaluate: bool,
        only_draw: Option<&Draw>,
    ) -> Self {
        Self {
            question: question.clone(),
            counter,
            has_featured,
            can_evaluate,
            only_draw: only_draw.map(|draw| narrowed(draw, counter)),
            known: Mutex::default(),
        }
    }

    /// Whether the counter starts afresh after each hit, whatever other counters do.
    pub(crate) fn renews(&self) -> bool {
        let draw = self.only_draw.as_ref();
        draw.is_some_and(|draw| draw.tiers.len() == 1)
    }

    pub(crate) fn from(&self, pity: &Pity) -> HitWaits {
        let pity = self.relevant(pity.clone());
        let mut known = lock(&self.known);
        if known.len() >= Self::MAX_KNOWN {
            known.clear();
        }
        let waits = known.entry(pity.clone()).or_default().clone();
        drop(known);
        waits.get_or_init(|| self.solve(&pity)).clone()
    }

    /// Only what can affect the waits.
    fn relevant(&self, pity: Pity) -> Pity {
        let caps = &self.question.survey.miss_caps;
        let Some(draw) = &self.only_draw else {
            return caps.apply(pity, |_| true);
        };
        let mut names = draw.tiers.iter().map(|tier| tier.counter.name);
        let mut pity = caps.apply(pity, |name| names.clone().any(|drawn| drawn == name));
        for other in names.by_ref().filter(|name| *name != self.counter) {
            pity.set_owes_featured(other, false);
        }
        pity
    }

    fn solve(&self, pity: &Pity) -> HitWaits {
        if let Some(draw) = &self.only_draw
            && let Ok(waits) = self.by_draws(draw, pity)
        {
            return waits;
        }
        let question = self.question.with_pity(pity);
        let wait = |key: Key| {
            if self.can_evaluate
                && let Ok(survival) = by_steps(&question, self.counter, key)
                && survival.known_until.is_none()
            {
                return survival.into();
            }
            sampled_draws(&question, self.counter, key)
        };
        HitWaits {
            hit: wait(Key::Hit(self.counter)),
            featured: self
                .has_featured
                .then(|| wait(Key::FeaturedHit(self.counter))),
        }
    }

    fn by_draws(&self, draw: &Draw, pity: &Pity) -> Exactly<HitWaits> {
        let mut tiers = draw.tiers.iter();
        let is_featured = tiers.any(|tier| tier.featured != FeaturedSplit::Never);
        if let [tier] = &draw.tiers[..]
            && draw.can_miss
            && !is_featured
        {
            return Ok(HitWaits {
                hit: along_curve(&tier.curve, pity.misses(self.counter)).into(),
                featured: None,
            });
        }
        let wait = |only_featured: bool| {
            let mut states = IndexSet::from_iter([pity.clone()]);
            let mut try_from = |node: usize| {
                if states.len() > STATE_BUDGET {
                    return Err(Intractable);
                }
                let (pity, mut own) = (states[node].clone(), Try::default());
                for (hit, chance) in draw::results(draw, &pity) {
                    let is_own = |hit: Hit| draw.tiers[hit.tier].counter.name == self.counter;
                    if hit.is_some_and(|hit| is_own(hit) && (hit.featured || !only_featured)) {
                        own.hit += chance;
                        continue;
                    }
                    let mut after = pity.clone();
                    after.record(draw, hit);
                    let after = self.question.survey.miss_caps.apply(after, |_| true);
                    own.misses.push((states.insert_full(after).0, chance));
                }
                Ok(own)
            };
            let found = listed::wait(&[1, 1], &mut try_from)?;
            found
                .known_until
                .is_none()
                .then(|| Wait::from(found))
                .ok_or(Intractable)
        };
        Ok(HitWaits {
            hit: wait(false)?,
            featured: is_featured.then(|| wait(true)).transpose()?,
        })
    }
}

/// `draw` without what cannot affect `counter`: lower tiers that reset nothing above them, and the
/// other tiers' featured splits.
fn narrowed(draw: &Draw, counter: Symbol) -> Draw {
    let mut draw = draw.clone();
    let mut needed = vec![counter];
    let mut kept = 0;
    while let Some(last) = draw.tiers[kept..]
        .iter()
        .rposition(|tier| needed.contains(&tier.counter.name))
    {
        kept += last + 1;
        for tier in &draw.tiers[..kept] {
            needed.extend(tier.counter.reset_by.as_deref().unwrap_or_default());
        }
    }
    draw.can_miss |= kept < draw.tiers.len();
    draw.tiers.truncate(kept);
    for tier in &mut draw.tiers {
        if tier.counter.name != counter {
            tier.featured = FeaturedSplit::Never;
        }
    }
    draw
}

fn along_curve(curve: &Curve, misses: u64) -> Survival {
    const MAX_DRAWS: u64 = 5_000_000;
    let sure_at = curve.sure_at();
    let worst = sure_at.map(|draw| draw.saturating_sub(misses).max(1));
    let rises_at = (curve.ramp.step > 0.0).then_some(curve.ramp.soft_start);
    let mut survival = SurvivalBuilder::default();
    let Some(changes_at) = rises_at.into_iter().chain(sure_at).min() else {
        return survival.finish(curve.base, None);
    };
    survival.push(
        curve.base,
        changes_at.saturating_sub(misses).saturating_sub(1),
    );
    for _ in 0..MAX_DRAWS {
        if survival.is_negligible() {
            return survival.finish(1.0, worst);
        }
        let draw = misses.saturating_add(survival.tries() + 1);
        survival.push(curve.chance(draw), 1);
    }
    let mut survival = survival.cut_off();
    survival.worst = worst;
    survival
}

/// Counts draws along the steps of kills, which works if each step draws the counter once or never.
fn by_steps(question: &Question, counter: Symbol, key: Key) -> Exactly<Survival> {
    let mut evaluator = Evaluator::new(question, Timeline::Frozen);
    let mut parts = parts::split(&mut evaluator).into_iter();
    let part = parts.find(|part| part.counters.contains(&counter));
    let part = part.ok_or(Intractable)?;
    evaluator.start_part(WORK_BUDGET / 4);
    let chain = evaluator
        .with_slice(Slice::new(key, question.survey.tracks_stock), |evaluator| {
            Chain::explore(evaluator, &part, u64::MAX, STATE_BUDGET)
        })?;

    let draws = evaluator
        .catalog
        .id(Key::Draw(counter))
        .ok_or(Intractable)?;
    let mut step_draws: Vec<Option<bool>> = vec![None; chain.steps_per_kill];
    for (node, edges) in chain.edges.iter().enumerate() {
        for edge in edges {
            let row = edge.sums.row(draws);
            let is_once =
                row.is_some_and(|row| row.sure && row.stacks < edge.sums.mass * (1.0 + 1e-12));
            let expected = *step_draws[chain.step_of(node)].get_or_insert(is_once);
            if is_once != row.is_some() || is_once != expected {
                return Err(Intractable);
            }
        }
    }
    // Each try ends with a step that draws. The first has only the steps up to there.
    let drawing = (0..chain.steps_per_kill).filter(|step| step_draws[*step] == Some(true));
    let mut ends: Vec<usize> = drawing.map(|step| step + 1).collect();
    ends.push(ends.first().ok_or(Intractable)? + chain.steps_per_kill);
    let later = ends.windows(2).map(|pair| pair[1] - pair[0]);
    let steps: Vec<usize> = ends[..1].iter().copied().chain(later).collect();
    let key = evaluator.catalog.id(key);
    listed::wait(&steps, &mut |node| Ok(Try::of_chain(&chain, node, key)))
}
