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
        math::{
            budget::{Exactly, Intractable, MAX_FAILURES, STATE_BUDGET, WORK_BUDGET},
            interval::Interval,
        },
    },
    support::collections::{HashMap, HashSet, IndexMap},
};

pub(crate) struct OneKill {
    pub(crate) figures: FiguresByKey,
    /// Each counter's draws as they were found: one, or two to show that they differ.
    pub(crate) draws: IndexMap<Symbol, Vec<Draw>>,
    /// The counters that were simulated or solved in slices, so that `draws` may lack some of theirs.
    pub(crate) partly_seen: HashSet<Symbol>,
    /// The chance that no stack drops, and its interval. `None` if that needs a question of its own.
    pub(crate) nothing: Option<(f64, Interval)>,
    /// If simulated players had not reached the long run, the most kills that one of them made.
    pub(crate) unsettled_after: Option<u64>,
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
            partly_seen: HashSet::default(),
            is_sliced: false,
            nothing: None,
            depends_on_pity: false,
            round_trips: HashMap::default(),
        };
        let mut figures = FiguresByKey::default();
        let mut listing = &question.survey.listing;
        if let Some(cut_short) = cut_short {
            listing = &cut_short.listing;
            solver.unsolved = listing.clone();
            solver.partly_seen.extend(&listing.counters);
            solver.failures = 1;
        } else {
            figures = solver.solve_all();
        }

        let mut nothing = solver
            .nothing
            .map(|chance| (chance, Interval::exactly(chance)));
        let mut exceeded = None;
        let mut unsettled_after = None;
        if solver.failures > 0 {
            let sample = KillSample::of(question);
            figures.retain(|key, _| !solver.unsolved.covers(*key));
            let mut estimates = sample.figures(listing);
            let moving = solver.still_moving(&sample);
            for (key, estimate) in &mut estimates {
                if moving.covers(*key) && solver.unsolved.covers(*key) {
                    // Later kills may give anything.
                    estimate.chance_interval = Interval::ANY_CHANCE;
                    estimate.mean_interval = Interval::ANY_COUNT;
                    unsettled_after = Some(sample.longest_play);
                }
            }
            // Where slices have helped, the slice of any stack may still be exact.
            if nothing.is_none() && (!solver.is_sliced || unsettled_after.is_some()) {
                let (share, interval) = sample.nothing();
                nothing = Some((
                    share,
                    unsettled_after.map_or(interval, |_| Interval::ANY_CHANCE),
                ));
            }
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
            partly_seen: solver.partly_seen,
            nothing,
            unsettled_after,
            cut_short: exceeded,
            depends_on_pity: solver.depends_on_pity,
            round_trips: solver.round_trips,
        }
    }
}

struct PartSolver<'t> {
    evaluator: Evaluator<'t>,
    /// What has to be simulated.
    unsolved: Listing,
    failures: usize,
    partly_seen: HashSet<Symbol>,
    /// Whether any part was solved in slices.
    is_sliced: bool,
    /// The exact chance that no stack drops, if the parts show it.
    nothing: Option<f64>,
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
        // matters only for a key that they share, and for the chance that nothing drops.
        let mut is_in_step = Vec::new();
        let mut are_independent = true;
        for (index, (_, kill)) in periodic.iter().enumerate() {
            let others = periodic
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != index);
            let others = others.map(|(_, (_, other))| other);
            let mut others = others
                .filter(|other| kill.period.gcd(&other.period) > 1)
                .peekable();
            are_independent &= others.peek().is_none();
            let rows = &kill.sums.rows;
            is_in_step
                .push(others.any(|other| rows.iter().any(|row| other.sums.row(row.key).is_some())));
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
        let kill = product(&sums);
        // A part that is not known counts as dropping nothing, so a 0 is right in any case.
        if kill.nothing == 0.0 || (are_independent && !self.is_sliced && self.failures == 0) {
            self.nothing = Some((kill.nothing / kill.mass).min(1.0));
        }
        self.add_figures(&kill, false, &mut figures);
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

    /// What the parts may drop whose state had not settled in the sample.
    fn still_moving(&mut self, sample: &KillSample) -> Listing {
        let mut listing = Listing::default();
        for part in parts::split(&mut self.evaluator) {
            let mut state = part.lasting_state(&self.evaluator).into_iter();
            if state.any(|key| sample.drifts.is_moving(key)) {
                part.list_into(&mut listing, &self.evaluator);
            }
        }
        listing
    }

    /// `None` if all of the part has to be simulated.
    fn solve(&mut self, part: &Part<'t>) -> Option<LongRun> {
        let mut result = Err(Intractable);
        if self.failures < MAX_FAILURES {
            result = self.solve_somehow(part);
        }
        if result.is_err() {
            self.failures += 1;
            self.partly_seen.extend(&part.counters);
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

    /// Solves the part whole, or else as many of its keys as fit.
    fn solve_somehow(&mut self, part: &Part<'t>) -> Exactly<LongRun> {
        /// With variables and decks, a part with more nodes is quicker to solve for one key at a time.
        const SMALL_CHAIN: usize = 4000;
        let evaluator = &mut self.evaluator;
        let mut sliced = Err(Intractable);
        if part.has_memory && part.counters.is_empty() {
            evaluator.start_part(WORK_BUDGET / 100);
            if let Ok(kill) = LongRun::solve(evaluator, part, SMALL_CHAIN) {
                return Ok(kill);
            }
            evaluator.start_part(WORK_BUDGET / 4);
            if !evaluator.question.options.next_kill
                && let Ok(kill) = LongRun::after_counting(evaluator, part)
            {
                return Ok(kill);
            }
            sliced = by_key::solve(evaluator, part);
        }
        if !sliced
            .as_ref()
            .is_ok_and(|(_, unsolved)| unsolved.is_empty())
        {
            evaluator.start_part(WORK_BUDGET);
            if let Ok(kill) = LongRun::solve(evaluator, part, STATE_BUDGET) {
                return Ok(kill);
            }
            if !part.counters.is_empty() {
                sliced = by_key::solve(evaluator, part);
            }
        }
        let (kill, unsolved) = sliced?;
        self.is_sliced = true;
        self.partly_seen.extend(&part.counters);
        self.failures += usize::from(!unsolved.is_empty());
        self.unsolved.merge(unsolved);
        Ok(kill)
    }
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
