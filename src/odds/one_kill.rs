//! The figures of one kill: each independent part is solved, and the results are multiplied.

use num_integer::Integer;

use super::{
    budget::{Exactly, Intractable, MAX_FAILURES, STATE_BUDGET, WORK_BUDGET},
    chain::{Chain, Extent},
    cut_short::CutShort,
    distribution::{Combine, Distribution, Order},
    estimate::KillSample,
    evaluator::{Evaluator, Timeline},
    figures::{Figures, FiguresByKey},
    listing::Listing,
    long_run::LongRun,
    parts::{self, Part},
    question::Question,
    sums::DropSums,
};
use crate::{Limit, Symbol, chance::Draw, collections::IndexMap};

pub(super) struct OneKill {
    pub(super) figures: FiguresByKey,
    /// Each counter's draws as they were found: one, or two to show that they differ.
    pub(super) draws: IndexMap<Symbol, Vec<Draw>>,
    /// What was simulated.
    pub(super) unsolved: Listing,
    /// A limit that a simulated kill exceeded.
    pub(super) cut_short: Option<Limit>,
}

impl OneKill {
    pub(super) fn of(question: &Question, cut_short: Option<&CutShort>) -> Self {
        let mut solver = PartSolver {
            evaluator: Evaluator::new(question, Timeline::Frozen),
            unsolved: Listing::default(),
            failures: 0,
        };
        let mut figures = FiguresByKey::default();
        let mut listing = &question.survey.listing;
        if let Some(cut_short) = cut_short {
            listing = &cut_short.listing;
            solver.unsolved = listing.clone();
            solver.failures = 1;
        } else {
            figures = solver.solve_all();
        }

        let mut exceeded = None;
        if solver.failures > 0 {
            let sample = KillSample::of(question);
            figures.retain(|key, _| !solver.unsolved.covers(*key));
            for (key, estimate) in sample.figures(listing) {
                if solver.unsolved.covers(key) {
                    figures.insert(key, estimate);
                }
            }
            exceeded = sample.cut_short;
        }
        Self {
            figures,
            draws: solver.evaluator.draws,
            unsolved: solver.unsolved,
            cut_short: exceeded,
        }
    }
}

struct PartSolver<'t> {
    evaluator: Evaluator<'t>,
    unsolved: Listing,
    failures: usize,
}

impl<'t> PartSolver<'t> {
    fn solve_all(&mut self) -> FiguresByKey {
        let mut sums = Vec::new();
        let mut periodic = Vec::new();
        for part in parts::split(&mut self.evaluator) {
            match self.solve(&part) {
                Some(kill) if kill.period > 1 => periodic.push((part, kill)),
                Some(kill) => sums.push(kill.sums),
                None => {}
            }
        }

        // Cycles whose lengths share a factor stay in step, so those parts are not independent.
        let periods: Vec<usize> = periodic.iter().map(|(_, kill)| kill.period).collect();
        let mut in_step = Part::default();
        for (part, kill) in periodic {
            let related = periods.iter().filter(|other| kill.period.gcd(other) > 1);
            if related.count() > 1 {
                in_step.join(part);
            } else {
                sums.push(kill.sums);
            }
        }
        if !in_step.steps.is_empty() {
            sums.extend(self.solve(&in_step).map(|kill| kill.sums));
        }

        let total = product(&sums);
        let alike = &self.evaluator.question.survey.alike;
        let mut figures = FiguresByKey::default();
        for row in &total.rows {
            let Some((key, info)) = self.evaluator.catalog.get(row.key) else {
                continue;
            };
            let found = Figures::exact(row, total.mass, info);
            for other in key.item().map_or(&[][..], |item| alike.others(item)) {
                figures.insert(key.with_item(*other), found.clone());
            }
            figures.insert(key, found);
        }
        figures
    }

    /// `None` if the part has to be simulated.
    fn solve(&mut self, part: &Part<'t>) -> Option<LongRun> {
        self.evaluator.start_part(WORK_BUDGET);
        let mut result = Err(Intractable);
        if self.failures < MAX_FAILURES {
            result = solve_part(&mut self.evaluator, part);
        }
        if result.is_err() {
            self.failures += 1;
            part.list_into(&mut self.unsolved, &self.evaluator);
        }
        result.ok()
    }
}

fn solve_part<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<LongRun> {
    let start = part.start(evaluator);
    if !evaluator.question.options.next_kill && !part.counters.is_empty() {
        let extent = Extent {
            kills: u64::MAX,
            nodes: STATE_BUDGET,
        };
        return LongRun::of(&Chain::explore(evaluator, part, [start], extent)?);
    }
    let mut drops = Distribution::nothing(start);
    for step in &part.steps {
        drops = evaluator.follow(&drops, Order::All, |evaluator, state| {
            step.evaluate(evaluator, state)
        })?;
    }
    Ok(LongRun {
        sums: drops.total(),
        period: 1,
    })
}

/// All of `parts`, one after another. Halving takes n log n steps.
fn product(parts: &[DropSums]) -> DropSums {
    match parts {
        [] => DropSums::empty(1.0),
        [only] => only.clone(),
        _ => {
            let (left, right) = parts.split_at(parts.len() / 2);
            product(left).then(&product(right))
        }
    }
}
