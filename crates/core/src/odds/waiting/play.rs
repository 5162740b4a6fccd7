//! The moves of a group of a plan. This is the only part of a wait that calls the evaluator.
//!
//! This file makes the schedule of steps. `calendar` says when formulas and the clock change,
//! `rota` takes out the state that is the same for everyone, and `kill` says what a step does.

mod calendar;
mod kill;
mod party;
mod records;
mod rota;

use std::rc::Rc;

pub(crate) use self::records::PlayMoves;
use self::{
    calendar::{Axis, Timers},
    records::{Rota, Situation, SlotRules, Step},
};
use super::{
    model::{Aim, Group, Model, has_too_many_states},
    moves::{Cycle, Goal, Kill, Move, Moves, StateId, StepId, Ways, list_kills},
};
use crate::{
    odds::{
        asking::{
            formulas::{KillsFormulas, Time},
            slice::Slice,
        },
        kill::{
            distribution::Combine,
            evaluator::Evaluator,
            parts::{KillStep, Part},
        },
        math::{
            budget::{Budget, Exactly, Intractable, STATE_BUDGET, WORK_BUDGET},
            joint::Amounts,
        },
    },
    plan::{Next, Pace, common_period},
    support::collections::{HashMap, IndexSet},
};

impl Model<'_> {
    /// Runs `solve` on a group's moves, again and again until the state to follow stops growing.
    ///
    /// `work` is what the evaluator may spend, and is reduced by what it has spent.
    pub(crate) fn solve<'t, T>(
        &'t self,
        evaluator: &mut Evaluator<'t>,
        group: &Group<'t>,
        work: &mut u64,
        mut solve: impl FnMut(&mut PlayMoves<'_, 't>) -> Exactly<T>,
    ) -> Exactly<T> {
        evaluator.start_part(*work);
        evaluator.slice = match self.aim {
            Aim::Key(key) => Some(Slice::new(key, false)),
            Aim::End(true) => None,
            Aim::Needs(_) | Aim::End(false) => Some(Slice::for_targets(&self.all)),
        };
        loop {
            // So many states fit only if players reach few of them, and that shows early.
            let counters = evaluator.slice.as_ref().map(Slice::counters);
            let is_large =
                counters.is_some_and(|(own, debts)| has_too_many_states(&self.all, own, debts));
            if is_large && matches!(self.aim, Aim::Key(_)) {
                evaluator.budget().0 = evaluator.budget().0.min(WORK_BUDGET / 50);
            }
            let read_kills = evaluator.code_reads_kills;
            let result = PlayMoves::new(evaluator, self, group).and_then(|mut own| solve(&mut own));
            *work = evaluator.budget().0;
            match &mut evaluator.slice {
                Some(slice) if slice.has_grown => slice.restart(),
                _ if evaluator.code_reads_kills != read_kills => {}
                _ => return result,
            }
        }
    }
}

impl<'a, 't> PlayMoves<'a, 't> {
    pub(crate) fn new(
        evaluator: &'a mut Evaluator<'t>,
        model: &'t Model<'t>,
        group: &'a Group<'t>,
    ) -> Exactly<Self> {
        evaluator.question = &model.all;
        // Any stack of an offer may be the one that is taken.
        let is_offer = |slot: usize| {
            model.slots[slot]
                .source
                .is_some_and(|own| own.take.is_some())
        };
        let matters =
            |step: &&KillStep<'t>| is_offer(group.slots[step.position]) || step.matters(evaluator);
        let mut whole = Part::default();
        for part in &group.parts {
            whole.steps.extend(part.steps.iter().filter(matters));
            whole.counters.extend(&part.counters);
        }
        whole.steps.sort_by_key(|step| step.position);

        let mut clock = KillsFormulas::over(&model.all, Time::Clock, &model.differing);
        let mut slots = Vec::new();
        for (index, slot) in model.slots.iter().enumerate() {
            let own = whole.steps.iter().copied();
            let steps: Vec<_> = own
                .filter(|step| group.slots[step.position] == index)
                .collect();
            let mut kills = KillsFormulas::over(&slot.question, Time::Kills, &model.varying);
            for step in &steps {
                let rarity = evaluator.context(step.context).rarity;
                for node in step.nodes {
                    let slice = evaluator.slice.as_ref().filter(|_| !is_offer(index));
                    kills.add(node, rarity, slice);
                    clock.add(node, rarity, slice);
                }
            }
            let first = slot.question.options.kills;
            // A reroll does not count toward `kills`.
            let kills = match (
                slot.question.encounter.is_reroll(),
                evaluator.code_reads_kills,
            ) {
                (true, _) => Axis::still(first),
                (false, true) => Axis::restless(),
                (false, false) => Axis::new(kills, first),
            };
            slots.push(SlotRules {
                steps,
                kills,
                count: None,
                rotas: Vec::new(),
                latest: None,
            });
        }
        clock.add_formulas(model.plan.formulas());
        let mut moves = Self {
            clock: match model.plan.has_rates() {
                true => Axis::new(clock, 0),
                false => Axis::still(0),
            },
            timers: Timers::new(model, &whole, evaluator.slice.as_ref())?,
            has_turns: party::has_turns(model, &whole)?,
            code_reads_kills: evaluator.code_reads_kills,
            order: match &model.pace {
                Pace::Farm(order) => Some((order.clone(), 0, 0)),
                Pace::Stages { .. } => None,
            },
            cycle: None,
            start: 0,
            steps: IndexSet::default(),
            situations: IndexSet::default(),
            settings: IndexSet::default(),
            evaluated: None,
            known: HashMap::default(),
            outcomes: HashMap::default(),
            entries: IndexSet::default(),
            goal: &group.goal,
            evaluator,
            model,
            slots,
        };
        let state = whole.start(moves.evaluator);
        let start = moves.first_situation(state)?;
        moves.find_rotas(group, &start)?;
        moves.start = moves.name(start)?;
        moves.cycle = moves.find_cycle();
        Ok(moves)
    }

    fn name(&mut self, situation: Situation) -> Exactly<StateId> {
        if self.situations.len() > 2 * STATE_BUDGET {
            return Err(Intractable);
        }
        Ok(self.situations.insert_full(situation).0 as StateId)
    }

    fn step_id(&mut self, step: Step) -> StepId {
        const MAX_KNOWN: usize = 100_000;
        let (id, is_new) = self.steps.insert_full(step);
        // Steps that differ from kill to kill are never used again.
        if is_new && self.known.len() > MAX_KNOWN {
            self.known.clear();
            self.outcomes.clear();
        }
        id
    }

    fn is_timed(&self) -> bool {
        !self.clock.is_still() || self.timers.runs()
    }

    /// Whether a kill of this source can change anything.
    fn is_active(&self, slot: usize) -> bool {
        !self.slots[slot].steps.is_empty() || !self.slots[slot].rotas.is_empty()
    }

    /// The source of a tick on a farm, and its earlier kills.
    fn seek(&mut self, tick: u64) -> Option<(usize, u64)> {
        let (order, at, source) = self.order.as_mut()?;
        if *at != tick {
            if *at + 1 != tick {
                *order = order.at(tick - 1);
            }
            (*at, *source) = (tick, order.advance());
        }
        Some((*source, order.done[*source] - 1))
    }

    fn clock_at(&self, tick: u64) -> f64 {
        let hours = match &self.order {
            Some((order, at, _)) if *at == tick => order.hours(),
            _ => self.model.pace.hours_at(tick),
        };
        self.model.plan.clock_after(hours)
    }

    /// The clock's name at a tick, and the last tick that has that name with no event in between.
    fn clock_run(&mut self, tick: u64, budget: &mut Budget) -> Exactly<(u64, Option<u64>)> {
        if !self.is_timed() {
            return Ok((0, None));
        }
        let (start, now) = (self.model.plan.clock, self.clock_at(tick));
        let seconds = now.floor() - start.floor();
        let (name, length) = self.clock.run(seconds as u64, budget)?;
        let changes = length.map(|length| now.floor() + length as f64);
        let ends = changes.into_iter().chain(self.timers.next_after(now));
        let Some(end) = ends.reduce(f64::min) else {
            return Ok((name, None));
        };
        let mut last = self.model.pace.ticks_by((end - start) / 3600.0);
        while last > tick && self.clock_at(last) >= end {
            last -= 1 + (last >> 48);
        }
        Ok((name, Some(last.max(tick))))
    }

    /// The steps of a source's kill after `done` others, and the kills of it that have the same.
    fn farm_kill(
        &mut self,
        slot: usize,
        done: u64,
        clock: u64,
        budget: &mut Budget,
    ) -> Exactly<(Rc<[StepId]>, Option<u64>)> {
        let own = &mut self.slots[slot];
        let (mut kills, mut length) = (0, None);
        if own.count.is_none() {
            let earlier = self.model.slots[slot].question.options.kills;
            (kills, length) = own.kills.run(earlier.saturating_add(done), budget)?;
        }
        let is_known = |(key, _): &([u64; 2], _)| *key == [kills, clock];
        let rules = match own.latest.clone().filter(is_known) {
            Some((_, steps)) => steps,
            None => {
                let (count, given) = (own.steps.len(), own.count.is_none().then_some(kills));
                let rules = (0..count).map(|index| Step::Rules {
                    slot,
                    index,
                    kills: given,
                    clock,
                });
                let has_bags = count > 0 && !self.model.bags.is_empty();
                let all = rules.chain(has_bags.then_some(Step::Bags { slot, clock }));
                let steps: Rc<[StepId]> = all.map(|step| self.step_id(step)).collect();
                self.slots[slot].latest = Some(([kills, clock], steps.clone()));
                steps
            }
        };
        if self.slots[slot].rotas.is_empty() {
            return Ok((rules, length));
        }
        let mut steps = rules.to_vec();
        for rota in &self.slots[slot].rotas {
            let (more, alike) = rota.after(done);
            steps.extend(more);
            length = length.into_iter().chain(alike).min();
        }
        Ok((steps.into(), length))
    }

    /// The last tick before the next kill of a source that can change anything.
    fn last_idle_tick(&self, tick: u64) -> Option<u64> {
        let (order, ..) = self.order.as_ref()?;
        let active = (0..order.done.len()).filter(|slot| self.is_active(*slot));
        let hours = active.map(|slot| (order.done[slot] + 1) as f64 / order.rates()[slot]);
        let kills = order.kills_by(hours.reduce(f64::min)?);
        Some(kills.saturating_sub(order.done.len() as u64).max(tick))
    }

    fn find_cycle(&self) -> Option<Cycle> {
        let Model { pace, plan, .. } = self.model;
        // In hours: when each thing begins to repeat, and how long its round is.
        let (clock_start, clock_period) = self.clock.repeat?;
        let mut starts = Vec::from_iter((clock_start > 0).then_some(clock_start as f64 / 3600.0));
        let mut periods =
            Vec::from_iter((clock_period > 1).then_some(clock_period as f64 / 3600.0));
        starts.extend(self.timers.starts().map(|at| (at - plan.clock) / 3600.0));
        periods.extend(self.timers.periods().map(|seconds| seconds / 3600.0));
        let mut repeats = !periods.is_empty();
        match pace {
            Pace::Stages { ticks_per_hour, .. } => periods.push(1.0 / ticks_per_hour),
            Pace::Farm(order) => {
                for (slot, rate) in order.rates().iter().enumerate() {
                    let own = &self.slots[slot];
                    let earlier = self.model.slots[slot].question.options.kills;
                    let (start, period) = own.count.map_or(own.kills.repeat, |_| Some((0, 1)))?;
                    let rotas = own.rotas.iter().map(Rota::repeat);
                    for (start, period) in rotas.chain([(start.saturating_sub(earlier), period)]) {
                        starts.extend((start > 0).then_some(start as f64 / rate));
                        periods.push(period as f64 / rate);
                        repeats |= period > 1;
                    }
                }
            }
        }
        let ticks = common_period(&periods).map(|hours| (hours * pace.ticks_per_hour()).round());
        let length = ticks
            .filter(|ticks| *ticks < 1e15)
            .map(|ticks| ticks as u64);
        let starts = starts.into_iter().filter(|hours| *hours > 0.0);
        let start = starts.reduce(f64::max).map_or(0, |hours| {
            let ticks = pace.ticks_by(hours);
            // The event at that time may come before the next tick.
            ticks.saturating_add(self.is_timed().into())
        });
        (length.is_some() || !repeats).then_some(Cycle { start, length })
    }
}

impl Moves for PlayMoves<'_, '_> {
    fn goal(&self) -> &Goal {
        self.goal
    }

    fn start(&self) -> StateId {
        self.start
    }

    fn kill(&mut self, tick: u64, budget: &mut Budget) -> Exactly<Kill> {
        let farmed = self.seek(tick);
        let (clock, same_clock) = self.clock_run(tick, budget)?;
        let Some((slot, done)) = farmed else {
            return Ok(Kill {
                steps: Rc::new([self.step_id(Step::Tick { clock })]),
                last: same_clock,
            });
        };
        let (steps, length) = self.farm_kill(slot, done, clock, budget)?;
        let last = match self.model.source_count() {
            1 => length.map(|length| tick.saturating_add(length - 1)),
            _ if self.is_active(slot) => Some(tick),
            _ => self.last_idle_tick(tick),
        };
        Ok(Kill {
            steps,
            last: last.into_iter().chain(same_clock).min(),
        })
    }

    fn from(&mut self, step: StepId, state: StateId) -> Exactly<Rc<Ways>> {
        if let Some(known) = self.known.get(&(step, state)) {
            return Ok(known.clone());
        }
        let situation = self.situations[state as usize].clone();
        let own = self.steps[step].clone();
        let (ends, mut tallies) = self.play(&own, situation)?;
        let mut moves: Vec<(StateId, (Amounts, f64))> = Vec::new();
        for ((situation, gains), chance) in ends {
            moves.push((self.name(situation)?, (gains, chance)));
        }
        // These stay in memory, so they cost more than passing sums do.
        self.evaluator
            .budget()
            .spend(96 + 48 * moves.len() as u64)?;
        if let (
            Aim::Needs(1),
            Step::Rules { slot, .. } | Step::Bags { slot, .. } | Step::Given(slot, _),
        ) = (self.model.aim, own)
        {
            let amounts = moves.iter().map(|(_, (gains, p))| gains.get(0) as f64 * p);
            tallies.push((slot, amounts.sum()));
        }
        moves.sort_by_key(|(to, _)| *to);
        let moves = moves.chunk_by(|a, b| a.0 == b.0);
        let moves =
            moves.map(|all| Move::new(all[0].0, all.iter().map(|own| own.1.clone()).collect()));
        let ways = Rc::new(Ways {
            moves: moves.collect(),
            tallies,
        });
        self.known.insert((step, state), ways.clone());
        Ok(ways)
    }

    fn cycle(&self) -> Option<Cycle> {
        self.cycle
    }

    fn delay(&self, state: StateId) -> u64 {
        match self.situations[state as usize].next {
            Some(Next::Kill(_, delay)) => delay,
            _ => 1,
        }
    }

    fn event(&mut self, after: u64, until: u64) -> Option<StepId> {
        if !self.timers.runs() {
            return None;
        }
        let before = self.clock_at(after);
        self.seek(until);
        let changes = self.timers.between(before, self.clock_at(until));
        (!changes.is_empty()).then(|| self.step_id(Step::Event(changes)))
    }

    fn pity_kills(&self) -> u64 {
        let Model { all, .. } = self.model;
        let counters = all.table.dependencies().counters.iter();
        let caps = counters.map(|own| all.survey.miss_caps.get(*own));
        caps.fold(0, u64::saturating_add).min(STATE_BUDGET as u64)
    }

    fn must_restart(&self) -> bool {
        self.evaluator.slice_has_grown() || self.evaluator.code_reads_kills != self.code_reads_kills
    }

    fn repertoire(&mut self, budget: &mut Budget) -> Exactly<Vec<Rc<[StepId]>>> {
        let Cycle { start, length } = self.cycle.ok_or(Intractable)?;
        if let Some(length) = length {
            return list_kills(self, start, length, budget);
        }
        let (clock, _) = self.clock_run(start + 1, budget)?;
        let sources = 0..self.model.source_count();
        sources
            .map(|slot| Ok(self.farm_kill(slot, u64::MAX / 2, clock, budget)?.0))
            .collect()
    }
}
