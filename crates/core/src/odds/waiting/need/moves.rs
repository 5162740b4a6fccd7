//! The ways that each step of a group can go, from each state.
//!
//! This is the only part of a need that calls the evaluator. To all others a state is only a name.

use std::{ops::Range, rc::Rc};

use super::groups::{Group, Plan};
use crate::{
    odds::{
        asking::{formulas::KillsFormulas, slice::Slice},
        kill::{distribution::Combine, evaluator::Evaluator, state::State},
        math::{
            budget::{Budget, Exactly, Intractable},
            joint::Amounts,
        },
    },
    support::collections::HashMap,
};

/// The ways of one step that end in one state.
pub(crate) struct Move {
    pub(crate) to: State,
    /// Each result, with its chance.
    pub(crate) gains: Vec<(Amounts, f64)>,
    /// For each target, the least of any result.
    pub(crate) least: Amounts,
    pub(crate) most: Amounts,
    /// The chance of all results together.
    pub(crate) chance: f64,
    /// The sum over the results of their chance times their total amount.
    pub(crate) amount: f64,
}

/// Consecutive kills of one source that have the same odds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct KillRun {
    /// The source's kills before it.
    pub(crate) start: u64,
    /// `None` for the last run.
    pub(crate) end: Option<u64>,
}

struct SourceSteps<'t> {
    steps: Range<usize>,
    /// `None` if no step reads `kills`.
    formulas: Option<KillsFormulas<'t>>,
    run: Option<KillRun>,
}

pub(crate) struct Moves<'a, 't> {
    evaluator: &'a mut Evaluator<'t>,
    plan: &'t Plan<'t>,
    pub(crate) group: &'a Group<'t>,
    pub(crate) start: State,
    sources: Vec<SourceSteps<'t>>,
    /// For each step, in the present run of its source.
    known: Vec<HashMap<State, Rc<[Move]>>>,
    /// The source that the evaluator is set to.
    evaluated: Option<usize>,
}

impl<'a, 't> Moves<'a, 't> {
    /// Runs `solve` again and again, until the state that it must follow stops growing.
    ///
    /// `work` is what the evaluator may spend, and is reduced by what it has spent.
    pub(crate) fn solve<T>(
        evaluator: &mut Evaluator<'t>,
        plan: &'t Plan<'t>,
        group: &Group<'t>,
        work: &mut u64,
        mut solve: impl FnMut(&mut Moves<'_, 't>) -> Exactly<T>,
    ) -> Exactly<T> {
        evaluator.start_part(*work);
        evaluator.slice = Some(Slice::for_targets(plan.all_sources()));
        loop {
            let result = solve(&mut Moves::new(evaluator, plan, group));
            *work = evaluator.budget().0;
            match &mut evaluator.slice {
                Some(slice) if slice.has_grown => slice.restart(),
                _ => return result,
            }
        }
    }

    fn new(evaluator: &'a mut Evaluator<'t>, plan: &'t Plan<'t>, group: &'a Group<'t>) -> Self {
        let mut sources = Vec::new();
        for (source, question) in plan.questions.iter().enumerate() {
            let first = group.sources.partition_point(|own| *own < source);
            let steps = first..group.sources.partition_point(|own| *own <= source);
            let mut formulas = None;
            for step in &group.part.steps[steps.clone()] {
                for node in step.nodes {
                    // A reroll does not count toward `kills`.
                    if node.analysis.kills_horizon > 0
                        && !question.encounter.is_reroll()
                        && let Some(slice) = &evaluator.slice
                    {
                        formulas
                            .get_or_insert_with(|| KillsFormulas::new(question))
                            .add(node, evaluator.context(step.context).rarity, slice);
                    }
                }
            }
            sources.push(SourceSteps {
                steps,
                formulas,
                run: None,
            });
        }
        evaluator.question = plan.all_sources();
        Self {
            start: group.part.start(evaluator),
            evaluator,
            plan,
            group,
            sources,
            known: vec![HashMap::default(); group.sources.len()],
            evaluated: None,
        }
    }

    pub(crate) fn caps(&self) -> &'t [u64] {
        &self.plan.wanted().caps
    }

    pub(crate) fn source_count(&self) -> usize {
        self.sources.len()
    }

    /// The steps of one kill. There are none if the source cannot affect the group.
    pub(crate) fn steps(&self, source: usize) -> Range<usize> {
        self.sources[source].steps.clone()
    }

    /// Passes on a result of a search that may give up, unless the search must be made again.
    pub(crate) fn unless_grown<T>(&self, result: Exactly<Option<T>>) -> Exactly<Option<T>> {
        let slice = self.evaluator.slice.as_ref();
        if slice.is_some_and(|slice| slice.has_grown) {
            return Err(Intractable);
        }
        Ok(result.unwrap_or(None))
    }

    /// Moves a source to the run that its next kill is in, after `done` kills.
    pub(crate) fn enter_run(
        &mut self,
        source: usize,
        done: u64,
        budget: &mut Budget,
    ) -> Exactly<KillRun> {
        /// What finding a run and evaluating it costs, in multiplications.
        const WORK_PER_RUN: u64 = 4000;
        let own = &mut self.sources[source];
        if let Some(run) = own.run
            && run.start <= done
            && run.end.is_none_or(|end| done < end)
        {
            return Ok(run);
        }
        let mut run = KillRun {
            start: 0,
            end: None,
        };
        if let Some(formulas) = &own.formulas {
            budget.spend(WORK_PER_RUN)?;
            let kills = self.plan.questions[source].options.kills;
            let length = formulas.run_length(kills.saturating_add(done));
            run.start = done;
            run.end = length.map(|length| done + length);
        }
        own.run = Some(run);
        for known in &mut self.known[own.steps.clone()] {
            known.clear();
        }
        self.evaluated = None;
        Ok(run)
    }

    /// Moves every source to its run, and returns whether no odds change after that.
    pub(crate) fn enter_runs(&mut self, done: &[u64], budget: &mut Budget) -> Exactly<bool> {
        let mut is_settled = true;
        for (source, done) in done.iter().enumerate() {
            is_settled &= self.enter_run(source, *done, budget)?.end.is_none();
        }
        Ok(is_settled)
    }

    /// The moves of a step, in the run that its source has entered.
    pub(crate) fn from(&mut self, step: usize, state: State) -> Exactly<Rc<[Move]>> {
        if let Some(known) = self.known[step].get(&state) {
            return Ok(known.clone());
        }
        let source = self.group.sources[step];
        let evaluator = &mut *self.evaluator;
        if self.evaluated != Some(source) {
            let question = &self.plan.questions[source];
            let done = self.sources[source].run.map_or(0, |run| run.start);
            evaluator.question = question;
            evaluator.set_kills(question.options.kills.saturating_add(done));
            self.evaluated = Some(source);
        }
        let drops = self.group.part.steps[step].evaluate(evaluator, state)?;
        let has_grown = evaluator.slice.as_ref().is_some_and(|own| own.has_grown);
        if has_grown || evaluator.code_reads_kills {
            return Err(Intractable);
        }
        let mut moves = Vec::new();
        for (end, sums) in drops.iter() {
            // These stay in memory, so they cost more than passing sums do.
            evaluator.budget().spend(128 + 2 * sums.joint.work())?;
            let mut to = end.state;
            if step + 1 == self.sources[source].steps.end {
                to = evaluator.end_kill(to)?;
            }
            let gains = sums.joint.terms(sums.mass);
            let amounts = || gains.iter().map(|(amounts, _)| amounts.clone());
            let total = |amounts: &Amounts| amounts.iter().map(|(_, n)| n as f64).sum::<f64>();
            moves.push(Move {
                to,
                chance: sums.mass,
                amount: gains
                    .iter()
                    .map(|(amounts, chance)| total(amounts) * chance)
                    .sum(),
                least: amounts().reduce(|a, b| a.least(&b)).unwrap_or_default(),
                most: amounts().reduce(|a, b| a.most(&b)).unwrap_or_default(),
                gains,
            });
        }
        let moves: Rc<[Move]> = moves.into();
        self.known[step].insert(state, moves.clone());
        Ok(moves)
    }
}
