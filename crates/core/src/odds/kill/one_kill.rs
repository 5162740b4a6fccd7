//! The figures of one kill: each independent part is solved, and the results are multiplied.

use num_integer::Integer;

use super::{
    by_key,
    estimate::KillSample,
    evaluator::{Evaluator, Timeline},
    figures::{Figures, FiguresByKey},
    long_run::LongRun,
    parts,
    parts::Part,
    sums::DropSums,
};
use crate::{
    ItemId, Limit, Symbol,
    chance::Draw,
    odds::{
        asking::{cut_short::CutShort, listing::Listing, question::Question},
        math::budget::{Exactly, Intractable, MAX_FAILURES, STATE_BUDGET, WORK_BUDGET},
    },
    support::collections::{HashMap, IndexMap},
};

pub(crate) struct OneKill {
    pub(crate) figures: FiguresByKey,
    /// Each counter's draws as they were found: one, or two to show that they differ.
    pub(crate) draws: IndexMap<Symbol, Vec<Draw>>,
    /// What was simulated.
    pub(crate) unsolved: Listing,
    /// A limit that a simulated kill exceeded.
    pub(crate) cut_short: Option<Limit>,
    /// Whether other counters at the start could give other figures.
    pub(crate) depends_on_pity: bool,
    /// For each item that variables or decks affect, the [`LongRun::round_trip`] of its parts.
    pub(crate) round_trips: HashMap<ItemId, f64>,
}

impl OneKill {
    pub(crate) fn of(question: &Question, cut_short: Option<&CutShort>) -> Self {
        let mut solver = PartSolver {
            evaluator: Evaluator::new(question, Timeline::Frozen),
            unsolved: Listing::default(),
            failures: 0,
            depends_on_pity: false,
            round_trips: HashMap::default(),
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
            let mut estimates = sample.figures(listing);
            let stopping = sample.stopping_keys();
            if !stopping.is_empty() {
                let next = Question {
                    options: question.options.next_kill(),
                    ..question.clone()
                };
                for (key, estimate) in KillSample::of(&next).figures(listing) {
                    if stopping.contains(&key) {
                        estimates.insert(
                            key,
                            Figures {
                                next_kill: true,
                                ..estimate
                            },
                        );
                    }
                }
                solver.depends_on_pity |= question.pity().is_some();
            }
            for (key, estimate) in estimates {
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
            depends_on_pity: solver.depends_on_pity,
            round_trips: solver.round_trips,
        }
    }
}

struct PartSolver<'t> {
    evaluator: Evaluator<'t>,
    unsolved: Listing,
    failures: usize,
    depends_on_pity: bool,
    round_trips: HashMap<ItemId, f64>,
}

impl<'t> PartSolver<'t> {
    fn solve_all(&mut self) -> FiguresByKey {
        let mut kills = Vec::new();
        let mut periodic = Vec::new();
        for part in parts::split(&mut self.evaluator) {
            match self.solve(&part) {
                Some(kill) if kill.period > 1 => periodic.push((part, kill)),
                Some(kill) => kills.push(kill),
                None => {}
            }
        }
        if self.evaluator.question.options.by_rule {
            kills.push(LongRun::without_cycle(self.evaluator.events_of_flattened()));
        }

        // Cycles whose lengths share a factor stay in step, so those parts are not independent. That
        // matters only for a key that they share.
        let mut is_in_step = Vec::new();
        for (index, (_, kill)) in periodic.iter().enumerate() {
            let mut others = periodic
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != index);
            is_in_step.push(others.any(|(_, (_, other))| {
                kill.period.gcd(&other.period) > 1
                    && kill
                        .sums
                        .rows
                        .iter()
                        .any(|row| other.sums.row(row.key).is_some())
            }));
        }
        let mut in_step = Part::default();
        for ((part, kill), is_in_step) in periodic.into_iter().zip(is_in_step) {
            if is_in_step {
                in_step.join(part);
            } else {
                kills.push(kill);
            }
        }
        if !in_step.steps.is_empty() {
            kills.extend(self.solve(&in_step));
        }

        self.depends_on_pity = kills.iter().any(|kill| kill.depends_on_pity);
        let (sums, stopping): (Vec<_>, Vec<_>) = kills
            .into_iter()
            .map(|kill| (kill.sums, kill.stopping))
            .unzip();
        let mut figures = FiguresByKey::default();
        self.add_figures(&product(&sums), false, &mut figures);
        self.add_figures(&product(&stopping), true, &mut figures);
        figures
    }

    /// Adds the keys that `figures` does not have yet.
    fn add_figures(&self, total: &DropSums, next_kill: bool, figures: &mut FiguresByKey) {
        let alike = &self.evaluator.question.survey.alike;
        for row in &total.rows {
            let Some((key, info)) = self.evaluator.catalog.get(row.key) else {
                continue;
            };
            if figures.contains_key(&key) {
                continue;
            }
            let found = Figures {
                next_kill,
                ..Figures::exact(row, total.mass, info)
            };
            for other in key.item().map_or(&[][..], |item| alike.others(item)) {
                figures.insert(key.with_item(*other), found.clone());
            }
            figures.insert(key, found);
        }
    }

    /// `None` if the part has to be simulated.
    fn solve(&mut self, part: &Part<'t>) -> Option<LongRun> {
        let mut result = Err(Intractable);
        if self.failures < MAX_FAILURES {
            result = solve_part(&mut self.evaluator, part);
        }
        if result.is_err() {
            self.failures += 1;
            part.list_into(&mut self.unsolved, &self.evaluator);
        }
        if let Ok(kill) = &result
            && part.has_memory
        {
            let mut listing = Listing::default();
            part.list_into(&mut listing, &self.evaluator);
            for item in listing.items.into_keys() {
                let longest = self.round_trips.entry(item).or_default();
                *longest = kill.round_trip.max(*longest);
            }
        }
        result.ok()
    }
}

fn solve_part<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<LongRun> {
    /// A part with more nodes than this is quicker to solve for one key at a time.
    const SMALL_CHAIN: usize = 4000;
    if part.has_memory && part.counters.is_empty() {
        evaluator.start_part(WORK_BUDGET / 100);
        let result = LongRun::solve(evaluator, part, SMALL_CHAIN)
            .or_else(|_| by_key::solve(evaluator, part));
        if result.is_ok() {
            return result;
        }
    }
    evaluator.start_part(WORK_BUDGET);
    LongRun::solve(evaluator, part, STATE_BUDGET)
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
