//! The ways that rules can go, grouped by how they end, and how such groups combine.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{
    state::State,
    sums::{DropSums, SumsByEnd},
};
use crate::{
    format::spelling::Span,
    odds::math::budget::{Budget, Exactly},
};

/// All that later rules can know of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EndState {
    pub(crate) state: State,
    /// Whether anything dropped, chains included.
    pub(crate) dropped: bool,
    /// Whether the rule's outcome was success, or in a `first`, any entry's.
    pub(crate) succeeded: bool,
}

/// Whether a list runs to its end, or only until a rule succeeds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    All,
    First,
}

/// Each end state, with the sums of the ways that lead to it.
#[derive(Clone)]
pub(crate) struct Distribution(SmallVec<[(EndState, Arc<DropSums>); 2]>);

impl Distribution {
    pub(crate) fn nothing(state: State) -> Self {
        Self::sure(state, false, DropSums::empty(1.0))
    }

    pub(crate) fn sure(state: State, dropped: bool, sums: DropSums) -> Self {
        let end = EndState {
            state,
            dropped,
            succeeded: false,
        };
        Self(smallvec![(end, Arc::new(sums))])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(EndState, Arc<DropSums>)> {
        self.0.iter()
    }

    /// Each end state with a distribution that has only its ways.
    pub(crate) fn split(&self) -> impl Iterator<Item = (State, Self)> {
        self.0
            .iter()
            .map(|way| (way.0.state, Self(smallvec![way.clone()])))
    }

    /// The distribution of a rule that reads no state, when it starts from `state`.
    pub(crate) fn moved_to(mut self, state: State) -> Self {
        for (end, _) in &mut self.0 {
            end.state = state;
        }
        self
    }

    /// The distribution of a rule that draws no counter, when it starts with those of `state`.
    pub(crate) fn with_pity_of(mut self, state: State) -> Self {
        for (end, _) in &mut self.0 {
            end.state = end.state.with_pity_of(state);
        }
        self
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let ends = self.iter();
        Self(
            ends.map(|(end, sums)| (*end, Arc::new(sums.scaled(factor))))
                .collect(),
        )
    }

    /// The sums over all end states.
    pub(crate) fn total(&self) -> DropSums {
        let mut total = SumsByEnd::default();
        for (_, sums) in self.iter() {
            total.add((), DropSums::clone(sums));
        }
        let total = total.finish().next();
        total.map_or(DropSums::empty(1.0), |((), sums)| sums)
    }

    /// The state, if surely nothing happens.
    pub(crate) fn as_nothing(&self) -> Option<State> {
        let [(end, sums)] = &self.0[..] else {
            return None;
        };
        let is_nothing = !end.dropped && !end.succeeded && sums.rows.is_empty() && sums.mass == 1.0;
        is_nothing.then_some(end.state)
    }
}

/// A distribution that is being added up.
#[derive(Default)]
pub(crate) struct DistributionBuilder(SumsByEnd<EndState>);

impl DistributionBuilder {
    pub(crate) fn add(
        &mut self,
        end: EndState,
        sums: DropSums,
        budget: &mut Budget,
    ) -> Exactly<()> {
        // Sums that end in a state are kept for each state, so they also cost memory.
        let factor = if end.state == State::EMPTY { 1 } else { 16 };
        budget.spend(factor * sums.work())?;
        self.0.add(end, sums);
        Ok(())
    }

    /// Adds all the ways of `drops`, which happen with this chance.
    pub(crate) fn add_all(
        &mut self,
        drops: &Distribution,
        chance: f64,
        budget: &mut Budget,
    ) -> Exactly<()> {
        let mut ways = drops.iter();
        ways.try_for_each(|(end, sums)| self.add(*end, sums.scaled(chance), budget))
    }

    /// Adds the ways of two stateless distributions, one after the other.
    pub(crate) fn add_both(
        &mut self,
        first: &Distribution,
        second: &Distribution,
        budget: &mut Budget,
    ) -> Exactly<()> {
        for (before, so_far) in first.iter() {
            for (after, sums) in second.iter() {
                let end = EndState {
                    state: after.state,
                    dropped: before.dropped || after.dropped,
                    succeeded: false,
                };
                self.add(end, so_far.then(sums), budget)?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Distribution {
        let ends = self.0.finish();
        Distribution(ends.map(|(end, sums)| (end, Arc::new(sums))).collect())
    }
}

/// Combines distributions within a budget. The closures get `self` back, so they can evaluate rules.
pub(crate) trait Combine: Sized {
    fn budget(&mut self) -> &mut Budget;

    /// One of several options happens, each with its chance. Impossible ones are not evaluated.
    fn mix<T>(
        &mut self,
        options: impl IntoIterator<Item = (T, f64)>,
        mut evaluate: impl FnMut(&mut Self, T) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        let mut mixed = DistributionBuilder::default();
        for (option, chance) in options {
            if chance > 0.0 {
                mixed.add_all(&evaluate(self, option)?, chance, self.budget())?;
            }
        }
        Ok(mixed.finish())
    }

    /// The same, for options that are already evaluated.
    fn blend(
        &mut self,
        options: impl IntoIterator<Item = (Distribution, f64)>,
    ) -> Exactly<Distribution> {
        self.mix(options, |_, option| Ok(option))
    }

    /// After each end state of `first` comes `next`. `succeeded` joins the two outcomes.
    fn bind(
        &mut self,
        first: &Distribution,
        succeeded: impl Fn(EndState, EndState) -> bool,
        mut next: impl FnMut(&mut Self, EndState) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        let mut joined = DistributionBuilder::default();
        for (before, so_far) in first.iter() {
            for (after, sums) in next(self, *before)?.iter() {
                let end = EndState {
                    state: after.state,
                    dropped: before.dropped || after.dropped,
                    succeeded: succeeded(*before, *after),
                };
                joined.add(end, so_far.then(sums), self.budget())?;
            }
        }
        Ok(joined.finish())
    }

    /// Adds the next rule of a list.
    fn follow(
        &mut self,
        first: &Distribution,
        order: Order,
        mut next: impl FnMut(&mut Self, State) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        if let Some(state) = first.as_nothing() {
            return next(self, state);
        }
        let stops = |end: EndState| order == Order::First && end.succeeded;
        // Neighbouring end states often differ only in `dropped`, and share what follows them.
        let mut last: Option<(State, Distribution)> = None;
        self.bind(
            first,
            |before, after| stops(before) || stops(after),
            |this, end| {
                if stops(end) {
                    return Ok(Distribution::nothing(end.state));
                }
                if let Some((state, known)) = &last
                    && *state == end.state
                {
                    return Ok(known.clone());
                }
                let found = next(this, end.state)?;
                last = Some((end.state, found.clone()));
                Ok(found)
            },
        )
    }

    /// Changes each end state, and merges those that become equal.
    fn map_ends(
        &mut self,
        mut distribution: Distribution,
        mut change: impl FnMut(&mut Self, EndState) -> Exactly<EndState>,
    ) -> Exactly<Distribution> {
        for (end, _) in &mut distribution.0 {
            *end = change(self, *end)?;
        }
        match &distribution.0[..] {
            [_] => Ok(distribution),
            [(a, _), (b, _)] if a != b => Ok(distribution),
            _ => self.blend([(distribution, 1.0)]),
        }
    }

    /// Runs `once` some number of times. `counts` rise, and each has its chance.
    fn repeat(
        &mut self,
        counts: impl Iterator<Item = (u64, f64)>,
        start: State,
        mut once: impl FnMut(&mut Self, State) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        let mut so_far = Distribution::nothing(start);
        let mut done = 0;
        self.mix(counts, |this, count| {
            while done < count {
                so_far = this.follow(&so_far, Order::All, &mut once)?;
                done += 1;
            }
            Ok(so_far.clone())
        })
    }

    /// Two stateless distributions, one after the other.
    fn both(&mut self, first: &Distribution, second: &Distribution) -> Exactly<Distribution> {
        self.follow(first, Order::All, |_, _| Ok(second.clone()))
    }

    /// [`repeat`](Self::repeat) for a stateless body. Doubling takes log n steps.
    fn repeat_stateless(&mut self, once: &Distribution, rolls: Span) -> Exactly<Distribution> {
        let least = self.power(once, rolls.min)?;
        let more = self.uniform_below(once, rolls.width())?;
        self.both(&least, &more)
    }

    /// Exactly `count` runs.
    fn power(&mut self, once: &Distribution, count: u64) -> Exactly<Distribution> {
        if count == 0 {
            return Ok(Distribution::nothing(State::EMPTY));
        }
        let half = self.power(once, count / 2)?;
        let even = self.both(&half, &half)?;
        if count % 2 == 1 {
            self.both(&even, once)
        } else {
            Ok(even)
        }
    }

    /// From 0 to `count - 1` runs, each as likely.
    fn uniform_below(&mut self, once: &Distribution, count: u64) -> Exactly<Distribution> {
        let nothing = Distribution::nothing(State::EMPTY);
        if count == 1 {
            return Ok(nothing);
        }
        // An even range is two equal halves. An odd one is 0, and an even range that starts at 1.
        let is_odd = count % 2 == 1;
        let lower_count = if is_odd { 1 } else { count / 2 };
        let rest = self.uniform_below(once, count - lower_count)?;
        let skipped = self.power(once, lower_count)?;
        let upper = self.both(&skipped, &rest)?;
        let lower = if is_odd { nothing } else { rest };
        let share = lower_count as f64 / count as f64;
        self.blend([(lower, share), (upper, 1.0 - share)])
    }
}

impl Combine for Budget {
    fn budget(&mut self) -> &mut Budget {
        self
    }
}
