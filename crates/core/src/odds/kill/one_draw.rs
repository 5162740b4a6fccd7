//! The long run of a part whose only state is the counters of one draw.
//!
//! Most pity is like this. What a step drops then depends on the counters only through the result of
//! that draw. So each step is evaluated once for each result, and not once for each state, and
//! [`CounterStates`] says how likely the results are.
//!
//! Featured hits need no state either. They do not change when the hits come, and after each other
//! hit comes a featured one. So with a split of c, a share of 1 / (2 − c) of all hits is featured.

use std::rc::Rc;

use super::{
    counters::CounterStates,
    distribution::Combine,
    evaluator::Evaluator,
    parts::Part,
    state::State,
    sums::{DropSums, KeySums, SumsByEnd, Totals},
};
use crate::{
    chance::{Draw, FeaturedSplit, Hit},
    odds::math::budget::{Budget, CHAIN_BUDGET, Exactly, Intractable},
    support::collections::IndexMap,
};

/// What one step drops.
struct StepResults {
    /// If it does not draw.
    without_draw: Option<DropSums>,
    /// After each result. Each has the chance that the step draws as its mass.
    by_result: Vec<(Option<Hit>, DropSums)>,
}

/// [`Intractable`] also if the part is not of this kind.
pub(crate) fn solve<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<DropSums> {
    let (draw, steps) = evaluate_steps(evaluator, part)?;
    let states = counter_states(evaluator, &draw)?;
    let rates = states.rates();
    let rate_of = |hit: Option<Hit>| match hit {
        None => rates[draw.tiers.len()],
        Some(Hit { tier, featured }) => {
            let split = draw.tiers[tier].featured;
            let share = split.chance(false) + share_owed(split) * (1.0 - split.chance(false));
            rates[tier] * if featured { share } else { 1.0 - share }
        }
    };
    let mut kill = DropSums::empty(1.0);
    for step in &steps {
        let mut all = SumsByEnd::default();
        let drawn = step
            .by_result
            .iter()
            .map(|(hit, sums)| (sums, rate_of(*hit)));
        for (sums, rate) in drawn.chain(step.without_draw.iter().map(|sums| (sums, 1.0))) {
            evaluator.budget().spend(sums.work() + kill.work())?;
            if rate > 0.0 {
                all.add((), sums.scaled(rate));
            }
        }
        kill = kill.then(&all.finish().next().ok_or(Intractable)?.1);
    }
    // That treats the steps as independent, which is right for the means only.
    if steps
        .iter()
        .filter(|step| !step.by_result.is_empty())
        .count()
        > 1
    {
        if evaluator
            .question
            .wanted
            .as_ref()
            .is_some_and(|own| own.is_joint)
        {
            return Err(Intractable);
        }
        follow_steps(&mut kill, &draw, &steps, &states, evaluator.budget())?;
    }
    Ok(kill)
}

/// The share of all draws at which a featured hit is owed.
fn share_owed(split: FeaturedSplit) -> f64 {
    match split {
        FeaturedSplit::Chance(chance) => (1.0 - chance) / (2.0 - chance),
        FeaturedSplit::Never | FeaturedSplit::Always => 0.0,
    }
}

fn evaluate_steps<'t>(
    evaluator: &mut Evaluator<'t>,
    part: &Part<'t>,
) -> Exactly<(Draw, Vec<StepResults>)> {
    let mut only_draw: Option<Draw> = None;
    let mut steps = Vec::new();
    for (index, step) in part.steps.iter().enumerate() {
        let drops = step.evaluate(evaluator, State::BEFORE_DRAW)?;
        let mut by_result = SumsByEnd::default();
        for (end, sums) in drops.iter() {
            let mut left = end.state.without_pity();
            if index + 1 == part.steps.len() {
                left = evaluator.end_kill(left)?;
            }
            let result = end.state.result().map(|index| &evaluator.results[index]);
            let is_other = result
                .is_some_and(|(draw, _)| only_draw.get_or_insert_with(|| draw.clone()) != draw);
            if is_other || left != State::EMPTY {
                return Err(Intractable);
            }
            let hit = result.map(|(_, hit)| hit.map(|hit| (hit.tier, hit.featured)));
            by_result.add(hit, DropSums::clone(sums));
        }
        let mut results = StepResults {
            without_draw: None,
            by_result: Vec::new(),
        };
        for (result, sums) in by_result.finish() {
            match result {
                Some(hit) => {
                    let hit = hit.map(|(tier, featured)| Hit { tier, featured });
                    results.by_result.push((hit, sums));
                }
                None => results.without_draw = Some(sums),
            }
        }
        steps.push(results);
    }
    if evaluator.slice_has_grown() {
        return Err(Intractable);
    }
    Ok((only_draw.ok_or(Intractable)?, steps))
}

/// The slices of one part ask for the same few draws again and again.
fn counter_states(evaluator: &mut Evaluator<'_>, draw: &Draw) -> Exactly<Rc<CounterStates>> {
    const MAX_KEPT: usize = 8;
    let mut draw = draw.clone();
    for tier in &mut draw.tiers {
        tier.featured = FeaturedSplit::Never;
    }
    let known = &mut evaluator.counter_states;
    if let Some((_, states)) = known.iter().find(|(own, _)| *own == draw) {
        return states.clone();
    }
    let budget = Budget(CHAIN_BUDGET / 2 / evaluator.question.options.divisor);
    let states = CounterStates::solve(&draw, budget).map(Rc::new);
    known.truncate(MAX_KEPT);
    known.insert(0, (draw, states.clone()));
    states
}

/// The figures of one key that depend on how the steps of a kill go together.
#[derive(Clone, Copy, PartialEq)]
struct Chances {
    /// The chance of the ways that drop it, and of those that do not.
    hit: f64,
    miss: f64,
    totals: Totals,
}

impl Chances {
    /// No way at all.
    const IMPOSSIBLE: Self = Self {
        hit: 0.0,
        miss: 0.0,
        totals: Totals::IMPOSSIBLE,
    };

    const NOTHING: Self = Self {
        hit: 0.0,
        miss: 1.0,
        totals: Totals::NOTHING,
    };

    /// The ways of `sums`, scaled to `mass`. Without a key, it is about any stack.
    fn of(sums: &DropSums, key: Option<&KeySums>, mass: f64) -> Self {
        let (hit, miss, totals) = match key.map(|key| sums.row(key.key)) {
            None => (0.0, sums.nothing / sums.mass, Totals::NOTHING),
            Some(None) => (0.0, 1.0, Totals::NOTHING),
            Some(Some(row)) if row.sure => (1.0, 0.0, row.totals()),
            Some(Some(row)) => {
                let hit = (row.hit / sums.mass).min(1.0);
                (hit, 1.0 - hit, row.totals())
            }
        };
        Self {
            hit: hit * mass,
            miss: miss * mass,
            totals,
        }
    }

    /// Adds the ways of `first`, with this chance, each followed by those of `then`.
    #[inline]
    fn add(&mut self, chance: f64, first: &Self, then: &Self) {
        self.hit += chance * (first.hit + first.miss * then.hit);
        self.miss += chance * first.miss * then.miss;
        self.totals = self.totals.or(first.totals.then(then.totals));
    }

    fn bits(&self) -> (u64, u64, Totals) {
        (self.hit.to_bits(), self.miss.to_bits(), self.totals)
    }
}

/// One key's [`Chances`] in one step.
struct KeyStep {
    without_draw: Option<Chances>,
    /// For each result: when it is not featured, and when it is. Empty if the step never draws.
    by_result: Vec<[Chances; 2]>,
}

impl KeyStep {
    fn new(step: &StepResults, key: Option<&KeySums>, tiers: usize) -> Self {
        let mut by_result = Vec::new();
        if let Some((_, first)) = step.by_result.first() {
            by_result = vec![[Chances::NOTHING; 2]; tiers + 1];
            // Where a result has only one of the two kinds, that stands for both.
            let mut is_set = vec![false; tiers + 1];
            for (hit, sums) in &step.by_result {
                let chances = Chances::of(sums, key, first.mass);
                let result = hit.map_or(tiers, |hit| hit.tier);
                if !std::mem::replace(&mut is_set[result], true) {
                    by_result[result] = [chances; 2];
                }
                by_result[result][usize::from(hit.is_some_and(|hit| hit.featured))] = chances;
            }
        }
        let without_draw = step.without_draw.as_ref();
        Self {
            without_draw: without_draw.map(|sums| Chances::of(sums, key, sums.mass)),
            by_result,
        }
    }
}

/// Corrects each key's chance and totals, by following the counters through the steps of a kill.
fn follow_steps(
    kill: &mut DropSums,
    draw: &Draw,
    steps: &[StepResults],
    states: &CounterStates,
    budget: &mut Budget,
) -> Exactly<()> {
    const WORK_PER_WAY: u64 = 2;
    let tiers = draw.tiers.len();
    // Keys that the steps treat alike are followed once. `None` is the key of any stack.
    let mut keys_by_steps = IndexMap::default();
    for index in (0..kill.rows.len()).map(Some).chain([None]) {
        budget.spend((8 * tiers * steps.len()) as u64)?;
        let key = index.map(|index| &kill.rows[index]);
        let own: Vec<_> = steps
            .iter()
            .map(|step| KeyStep::new(step, key, tiers))
            .collect();
        let ignores_results = |step: &KeyStep| {
            let all = step.by_result.as_flattened();
            all.iter().all(|chances| *chances == all[0])
        };
        if own.iter().all(ignores_results) {
            continue;
        }
        let all = own.iter().flat_map(|step| {
            step.by_result
                .as_flattened()
                .iter()
                .chain(&step.without_draw)
        });
        let bits: Vec<_> = all.map(Chances::bits).collect();
        let (_, keys) = keys_by_steps.entry(bits).or_insert((own, Vec::new()));
        keys.push(index);
    }
    let ways = states.len() * (tiers + 1) * steps.len();
    let mut work = 0_u64;
    for (own, _) in keys_by_steps.values() {
        let debts = 2_u64.saturating_pow(debts_that_matter(own, tiers).len() as u32);
        work = work.saturating_add(debts.saturating_mul(WORK_PER_WAY * ways as u64));
    }
    if work > budget.0 {
        return Err(Intractable);
    }

    for (own, keys) in keys_by_steps.into_values() {
        let found = follow_key(&own, draw, states, |ways| budget.spend(WORK_PER_WAY * ways))?;
        for key in keys {
            match key {
                Some(index) => kill.rows[index].set(found.hit * kill.mass, found.totals),
                None => kill.nothing = found.miss * kill.mass,
            }
        }
    }
    Ok(())
}

/// The tiers whose featured hits differ from their other hits.
fn debts_that_matter(steps: &[KeyStep], tiers: usize) -> Vec<usize> {
    let differs =
        |step: &KeyStep, tier: usize| step.by_result.get(tier).is_some_and(|[a, b]| a != b);
    (0..tiers)
        .filter(|tier| steps.iter().any(|step| differs(step, *tier)))
        .collect()
}

/// Goes backward through the kill. For each state it keeps the chances in the steps that are left.
fn follow_key(
    steps: &[KeyStep],
    draw: &Draw,
    states: &CounterStates,
    mut spend: impl FnMut(u64) -> Exactly<()>,
) -> Exactly<Chances> {
    let tiers = draw.tiers.len();
    let debts = debts_that_matter(steps, tiers);
    // Each bit of the outer index says whether one of `debts` is owed.
    let mut later = vec![vec![Chances::NOTHING; states.len()]; 1 << debts.len()];
    let mut now = later.clone();
    for step in steps.iter().rev() {
        for (owed, now) in now.iter_mut().enumerate() {
            spend((states.len() * (tiers + 1)) as u64)?;
            now.fill(Chances::IMPOSSIBLE);
            if let Some(first) = &step.without_draw {
                for (own, then) in now.iter_mut().zip(&later[owed]) {
                    own.add(1.0, first, then);
                }
            }
            // For each result: its kinds, each with its share and with what follows it.
            let mut kinds = Vec::new();
            for (result, [other, featured]) in step.by_result.iter().enumerate() {
                let mut own = vec![(1.0, other, &later[owed])];
                if let Some(bit) = debts.iter().position(|tier| *tier == result) {
                    let share = draw.tiers[result].featured.chance(owed >> bit & 1 == 1);
                    own = vec![
                        (share, featured, &later[owed & !(1 << bit)]),
                        (1.0 - share, other, &later[owed | 1 << bit]),
                    ];
                    own.retain(|(share, ..)| *share > 0.0);
                }
                kinds.push(own);
            }
            if !kinds.is_empty() {
                states.each_step(|from, result, chance, to| {
                    for (share, first, then) in &kinds[result] {
                        now[from].add(chance * share, first, &then[to]);
                    }
                });
            }
        }
        std::mem::swap(&mut now, &mut later);
    }
    let mut kill = Chances::IMPOSSIBLE;
    for (owed, by_state) in later.iter().enumerate() {
        let mut chance = 1.0;
        for (bit, tier) in debts.iter().enumerate() {
            let share = share_owed(draw.tiers[*tier].featured);
            chance *= if owed >> bit & 1 == 1 {
                share
            } else {
                1.0 - share
            };
        }
        for (own, share) in by_state.iter().zip(&states.shares) {
            if chance * share > 0.0 {
                kill.add(chance * share, &Chances::NOTHING, own);
            }
        }
    }
    Ok(kill)
}
