//! What a step does to a player: the rules, and then bags, trades and the end of a stage.
//!
//! It mirrors [`PlanPlayer`](crate::plan::PlanPlayer), and takes every way where that takes one.

use std::{mem, rc::Rc};

use super::{
    calendar::{Change, untouched},
    records::{Outcome, PlayMoves, Setting, Situation, Step},
};
use crate::{
    ItemId,
    memory::MemoryKey,
    model::owned::OwnedItems,
    odds::{
        asking::{cut_short::CutShort, keys::Key, question::Question},
        kill::{
            distribution::Combine,
            parts::KillStep,
            state::{Offer, State},
            sums::DropSums,
        },
        math::{
            budget::{Budget, Exactly, Intractable},
            joint::Amounts,
        },
        waiting::{model::Aim, moves::Moves},
    },
    plan::{Entry, Next, Place},
    support::collections::IndexMap,
    table::fact_scope::Bindings,
};

/// The ways so far: where each ends and what it gains of the goal, with its chance.
pub(super) type Ends = IndexMap<(Situation, Amounts), f64>;
type Tallies = IndexMap<usize, f64>;

pub(super) fn add(ends: &mut Ends, situation: Situation, gains: Amounts, chance: f64) {
    *ends.entry((situation, gains)).or_default() += chance;
}

fn only(situation: Situation) -> Ends {
    Ends::from_iter([((situation, Amounts::default()), 1.0)])
}

impl<'t> PlayMoves<'_, 't> {
    pub(super) fn first_situation(&mut self, mut state: State) -> Exactly<Situation> {
        let model = self.model;
        let plan = model.plan;
        if !self.timers.pools.is_empty() {
            let pools = self.timers.pools.iter();
            let stock = pools.map(|pool| (pool.name, untouched(pool, plan.clock)));
            let stock = stock.collect();
            state = self
                .evaluator
                .change_history(state, |history| history.stock = stock)?;
        }
        // On a farm, the schedule has the `kills` of a table that only one source rolls.
        let mut kills: IndexMap<_, u64> = IndexMap::default();
        for (slot, own) in model.slots.iter().zip(&mut self.slots) {
            let id = slot.table.id();
            let rolls = model.slots.iter().filter(|other| other.table.id() == id);
            let is_scheduled = self.order.is_some() && slot.source.is_some() && rolls.count() == 1;
            if !is_scheduled && !own.kills.is_still() {
                own.count = Some(kills.insert_full(id, slot.question.options.kills).0);
            }
        }
        let owned = plan
            .encounter
            .players
            .first()
            .and_then(|own| own.owned.as_ref());
        let owned = model.holdings.reduce(&owned.cloned().unwrap_or_default());
        let others = if self.has_turns {
            plan.encounter.players.len() - 1
        } else {
            0
        };
        let next = self.order.is_none();
        Ok(Situation {
            state,
            others: vec![State::EMPTY.with_pity_of(state); others].into(),
            closed: vec![0; model.bags.len()].into(),
            kills: kills.into_values().collect(),
            next: next.then(|| plan.next(&model.pace, None, &owned, plan.clock)),
            owned,
        })
    }

    /// Every way of a step, and what it adds to the totals of a plan.
    pub(super) fn play(
        &mut self,
        step: &Step,
        mut situation: Situation,
    ) -> Exactly<(Ends, Vec<(usize, f64)>)> {
        let mut tallies = Tallies::default();
        let ends = match *step {
            Step::Rules {
                slot,
                index,
                kills,
                clock,
            } => {
                let setting = self.setting(slot, kills, clock, &situation, Bindings::new())?;
                let own = self.slots[slot].steps[index];
                let mut ends = self.run_rules(own, setting, only(situation), &mut tallies)?;
                if index + 1 == self.slots[slot].steps.len() {
                    ends = self.end_roll(setting, ends, &mut tallies)?;
                }
                ends
            }
            Step::Bags { clock, .. } => {
                self.open_bags(clock, &Bindings::new(), only(situation), &mut tallies)?
            }
            Step::Given(_, ref gains) => {
                let end = |(own, bits): &(Amounts, u64)| {
                    ((situation.clone(), own.clone()), f64::from_bits(*bits))
                };
                gains.iter().map(end).collect()
            }
            Step::Tick { clock } => self.tick(clock, situation, &mut tallies)?,
            Step::Event(ref changes) => {
                situation.state = self.change(situation.state, changes, true)?;
                for other in &mut situation.others {
                    *other = self.change(*other, changes, false)?;
                }
                only(situation)
            }
        };
        Ok((ends, tallies.into_iter().collect()))
    }

    fn change(&mut self, state: State, changes: &[Change], has_stock: bool) -> Exactly<State> {
        let all = &self.model.all;
        self.evaluator.change_history(state, |history| {
            for change in changes {
                match *change {
                    Change::Reset(MemoryKey::Variable(name)) => {
                        history.memory.reset_variable(name);
                        if let Some(own) = all.table.definitions().variable(name) {
                            all.survey.memory.store(own, own.start, &mut history.memory);
                        }
                    }
                    Change::Reset(MemoryKey::Deck(name)) => history.memory.refill_deck(name),
                    Change::Stock(pool, left) if has_stock => {
                        history.stock.insert(pool, left);
                    }
                    Change::MoreStock(pool, more) if has_stock => {
                        *history.stock.get_or_default(pool) += more;
                    }
                    _ => {}
                }
            }
        })
    }

    /// Without `kills`, the player's own count is used.
    fn setting(
        &mut self,
        slot: usize,
        kills: Option<u64>,
        clock: u64,
        situation: &Situation,
        facts: Bindings,
    ) -> Exactly<usize> {
        let own = &mut self.slots[slot];
        let earlier = self.model.slots[slot].question.options.kills;
        let count = own.count.map_or(earlier, |index| situation.kills[index]);
        let kills = match kills {
            Some(kills) => kills,
            None => own.kills.run(count, &mut Budget(u64::MAX))?.0,
        };
        let setting = Setting {
            slot,
            kills,
            clock,
            facts,
        };
        Ok(self.settings.insert_full(setting).0)
    }

    fn seconds(&self, clock: u64) -> f64 {
        self.model.plan.clock.floor() + clock as f64
    }

    /// Gives the evaluator a setting.
    fn apply(&mut self, id: usize) -> Exactly<()> {
        if self.evaluated.replace(id) == Some(id) {
            return Ok(());
        }
        let setting = &self.settings[id];
        let slot = &self.model.slots[setting.slot];
        let mut changed = None;
        if setting.clock > 0 || !setting.facts.is_empty() {
            let encounter = changed.insert(slot.question.encounter.clone());
            encounter.clock = self.seconds(setting.clock) as i64;
            for (name, value) in setting.facts.iter().cloned() {
                match slot.source {
                    Some(source) => source.set_fact_of_plan(encounter, name, value),
                    None => encounter.set_everywhere(name, value),
                }
            }
            let question = || Question::new(slot.table, encounter, slot.question.options);
            if slot.table.0.analysis.uses.open_count && CutShort::find(&question()).is_some() {
                self.evaluated = None;
                return Err(Intractable);
            }
        }
        let evaluator = &mut *self.evaluator;
        evaluator.question = &slot.question;
        evaluator.play.encounter = changed;
        evaluator.play.take = slot.source.and_then(|source| source.take.as_deref());
        evaluator.set_kills(setting.kills);
        Ok(())
    }

    pub(super) fn outcomes(
        &mut self,
        step: KillStep<'t>,
        setting: usize,
        state: State,
    ) -> Exactly<Rc<[Outcome]>> {
        let key = (step.position, setting, state);
        if let Some(known) = self.outcomes.get(&key) {
            return Ok(known.clone());
        }
        self.apply(setting)?;
        self.evaluator.play.is_one_turn = self.is_in_turns(&step);
        let drops = step.evaluate(self.evaluator, state)?;
        if self.must_restart() {
            return Err(Intractable);
        }
        let mut outcomes = Vec::new();
        for (end, sums) in drops.iter() {
            self.evaluator.budget().spend(32 + sums.joint.work())?;
            outcomes.push(self.outcome(end.state, sums));
        }
        let outcomes: Rc<[Outcome]> = outcomes.into();
        // If a situation is only a state, its moves are remembered already.
        if self.order.is_none() || self.has_turns || !self.model.bags.is_empty() {
            self.outcomes.insert(key, outcomes.clone());
        }
        Ok(outcomes)
    }

    fn outcome(&self, to: State, sums: &DropSums) -> Outcome {
        let catalog = &self.evaluator.catalog;
        let mut own = Outcome {
            to,
            chance: sums.mass,
            terms: vec![(Amounts::default(), sums.mass)],
            items: Vec::new(),
        };
        if let Aim::Key(key) = self.model.aim {
            if let Some(row) = catalog.id(key).and_then(|id| sums.row(id)) {
                own.terms[0].1 = (sums.mass - row.hit).max(0.0);
                own.terms.truncate(usize::from(!row.sure));
                own.terms.push((self.goal.amounts.clone(), row.hit));
            }
        } else if self.evaluator.states.history(to).offer.is_none() {
            own.terms = sums.joint.terms(sums.mass);
            for row in &sums.rows {
                if let Some((Key::Item(item), _)) = catalog.get(row.key) {
                    own.items.push((item, row.amount));
                }
            }
        }
        own
    }

    fn run_rules(
        &mut self,
        step: KillStep<'t>,
        setting: usize,
        ends: Ends,
        tallies: &mut Tallies,
    ) -> Exactly<Ends> {
        let model = self.model;
        let goals = if let Aim::Key(_) = model.aim {
            1
        } else {
            model.goals()
        };
        let mut after = Ends::default();
        for ((situation, so_far), chance) in ends {
            for outcome in self.outcomes(step, setting, situation.state)?.iter() {
                self.evaluator
                    .budget()
                    .spend(24 * outcome.terms.len() as u64)?;
                for (item, amount) in &outcome.items {
                    self.tally(tallies, Entry::Gained, *item, chance * amount);
                }
                for (amounts, share) in &outcome.terms {
                    let mut own = situation.clone();
                    own.state = outcome.to;
                    for (target, amount) in amounts.iter().filter(|(target, _)| *target >= goals) {
                        self.receive(&mut own, target - goals, amount);
                    }
                    let gains = amounts
                        .iter()
                        .filter(|(target, _)| *target < goals)
                        .collect();
                    add(
                        &mut after,
                        own,
                        so_far.plus(&gains, &self.goal.caps),
                        chance * share,
                    );
                }
            }
        }
        match self.is_in_turns(&step) {
            true => self.other_turns(step, setting, after),
            false => Ok(after),
        }
    }

    /// Adds to a bag, or else to a holding. They are numbered in that order.
    fn receive(&self, situation: &mut Situation, index: usize, amount: u64) {
        if let Some(closed) = situation.closed.get_mut(index) {
            *closed = closed.saturating_add(amount);
        } else if let Some((item, cap)) = self
            .model
            .holdings
            .caps
            .get_index(index - situation.closed.len())
        {
            let room = cap.saturating_sub(situation.owned.count(*item));
            situation.owned.add(*item, amount.min(room));
        }
    }

    fn tally(&mut self, tallies: &mut Tallies, entry: Entry, item: ItemId, amount: f64) {
        if let Aim::End(has_all_items) = self.model.aim
            && (has_all_items || entry != Entry::Gained)
        {
            let index = self.model.plan.stages.len() + self.entries.insert_full((entry, item)).0;
            *tallies.entry(index).or_default() += amount;
        }
    }

    /// One whole roll of a slot's table.
    fn roll(
        &mut self,
        slot: usize,
        clock: u64,
        facts: &Bindings,
        ((mut situation, gains), chance): ((Situation, Amounts), f64),
        tallies: &mut Tallies,
    ) -> Exactly<Ends> {
        let setting = self.setting(slot, None, clock, &situation, facts.clone())?;
        let model = self.model;
        let is_offer = model.slots[slot]
            .source
            .is_some_and(|own| own.take.is_some());
        if is_offer || model.holdings.is_watched() {
            situation.state = self.evaluator.change_history(situation.state, |history| {
                history.offer = is_offer.then_some(Offer::default());
                model.holdings.show(&situation.owned, &mut history.gained);
                if model.all.survey.watched.is_in_formula {
                    history.gained_before = history.gained.clone();
                }
            })?;
        }
        let mut ends = Ends::from_iter([((situation, gains), chance)]);
        for index in 0..self.slots[slot].steps.len() {
            ends = self.run_rules(self.slots[slot].steps[index], setting, ends, tallies)?;
        }
        self.end_roll(setting, ends, tallies)
    }

    /// Takes the offer, counts the kill, and forgets what lasts for one roll.
    fn end_roll(&mut self, setting: usize, ends: Ends, tallies: &mut Tallies) -> Exactly<Ends> {
        let model = self.model;
        let slot = self.settings[setting].slot;
        self.evaluator.question = &model.slots[slot].question;
        let mut after = Ends::default();
        for ((mut own, gains), chance) in ends {
            let history = self.evaluator.states.history(own.state);
            let offer = history.offer;
            let drains = !history.stock.is_empty() && !history.taken.is_empty();
            if drains || offer.is_some() || model.holdings.is_watched() {
                own.state = self.evaluator.change_history(own.state, |history| {
                    for (pool, taken) in mem::take(&mut history.taken) {
                        if let Some(left) = history.stock.get_mut(&pool) {
                            *left -= taken;
                        }
                    }
                    history.offer = None;
                    model
                        .holdings
                        .show(&OwnedItems::default(), &mut history.gained);
                })?;
            }
            if let Some((_, item, amount)) = offer.and_then(|offer| offer.best) {
                self.tally(tallies, Entry::Gained, item, chance * amount as f64);
                let bag = model.bags.iter().position(|bag| *bag == item);
                let held = model.holdings.caps.get_index_of(&item);
                for index in bag
                    .into_iter()
                    .chain(held.map(|held| model.bags.len() + held))
                {
                    self.receive(&mut own, index, amount);
                }
            }
            for state in own.others.iter_mut().chain([&mut own.state]) {
                *state = self.evaluator.end_kill(*state)?;
            }
            self.count_kill(slot, &mut own);
            add(&mut after, own, gains, chance);
        }
        if let Some(id) = self.evaluated {
            self.evaluator.question = &model.slots[self.settings[id].slot].question;
        }
        Ok(after)
    }

    fn count_kill(&self, slot: usize, situation: &mut Situation) {
        let Some(index) = self.slots[slot].count else {
            return;
        };
        // The count goes back only to one that is the same to every slot that reads it.
        let count = situation.kills[index].saturating_add(1);
        let readers = self.slots.iter().filter(|own| own.count == Some(index));
        let mut earlier = readers.map(|own| own.kills.in_first_round(count));
        let first = earlier.next().unwrap_or(count);
        situation.kills[index] = if earlier.all(|own| own == first) {
            first
        } else {
            count
        };
    }

    fn open_bags(
        &mut self,
        clock: u64,
        facts: &Bindings,
        mut ends: Ends,
        tallies: &mut Tallies,
    ) -> Exactly<Ends> {
        /// Bags that give more bags may have no end.
        const MAX_OPENINGS: usize = 5000;
        let mut done = Ends::default();
        for _ in 0..MAX_OPENINGS {
            // Those with the most bags go first, so that the others are joined by them.
            let Some(most) = ends.keys().map(|(own, _)| own.closed.clone()).max() else {
                return Ok(done);
            };
            let mut open = Ends::default();
            for ((mut own, gains), chance) in ends {
                match own.next_bag() {
                    None => add(&mut done, own, gains, chance),
                    Some(bag) if own.closed == most => {
                        own.closed[bag] -= 1;
                        let slot = self.model.source_count() + bag;
                        let way = ((own, gains), chance);
                        for ((own, gains), chance) in self.roll(slot, clock, facts, way, tallies)? {
                            add(&mut open, own, gains, chance);
                        }
                    }
                    Some(_) => add(&mut open, own, gains, chance),
                }
            }
            self.evaluator.budget().spend(24 * open.len() as u64)?;
            ends = open;
        }
        Err(Intractable)
    }

    /// Every kill that a player makes at one time.
    fn tick(&mut self, clock: u64, situation: Situation, tallies: &mut Tallies) -> Exactly<Ends> {
        let Some(Next::Kill(place, delay)) = situation.next else {
            return Ok(only(situation));
        };
        *tallies.entry(place.stage).or_default() += delay as f64;
        let mut done = Ends::default();
        let mut due = vec![(situation, place, 1.0)];
        while let Some((situation, place, chance)) = due.pop() {
            for ((mut own, _), chance) in self.turn(clock, situation, place, chance, tallies)? {
                let model = self.model;
                let next =
                    model
                        .plan
                        .next(&model.pace, Some(place), &own.owned, self.seconds(clock));
                own.next = Some(next);
                match next {
                    Next::Kill(place, 0) => due.push((own, place, chance)),
                    Next::Done => {
                        let over = self.situations[self.start as usize].clone();
                        add(&mut done, over, self.goal.amounts.clone(), chance);
                    }
                    _ => add(&mut done, own, Amounts::default(), chance),
                }
            }
        }
        Ok(done)
    }

    /// One kill with its cost, its bags and its trades.
    fn turn(
        &mut self,
        clock: u64,
        mut situation: Situation,
        place: Place,
        chance: f64,
        tallies: &mut Tallies,
    ) -> Exactly<Ends> {
        let model = self.model;
        let plan = model.plan;
        let slot = plan.source_at(place);
        let source = model.slots[slot].source.ok_or(Intractable)?;
        let facts = plan.facts_at(&situation.owned, self.seconds(clock));
        let record = |entry, item, amount| self.tally(tallies, entry, item, chance * amount as f64);
        let is_paid = plan.pay(source, &mut situation.owned, record);
        let way = ((situation, Amounts::default()), chance);
        if !is_paid {
            return Ok(Ends::from_iter([way]));
        }
        let mut ends = self.roll(slot, clock, &facts, way, tallies)?;
        let mut done = Ends::default();
        while !ends.is_empty() {
            if !model.bags.is_empty() {
                ends = self.open_bags(clock, &facts, ends, tallies)?;
            }
            for ((mut own, gains), chance) in mem::take(&mut ends) {
                self.evaluator.budget().spend(32)?;
                plan.trade(&mut own.owned, |entry, item, amount| {
                    self.tally(tallies, entry, item, chance * amount as f64);
                    let bag = model.bags.iter().position(|bag| *bag == item);
                    if let (Entry::Gained, Some(bag)) = (entry, bag) {
                        own.closed[bag] = own.closed[bag].saturating_add(amount);
                    }
                });
                own.owned = model.holdings.reduce(&own.owned);
                let has_bags = own.next_bag().is_some();
                add(
                    if has_bags { &mut ends } else { &mut done },
                    own,
                    gains,
                    chance,
                );
            }
        }
        Ok(done)
    }
}
