//! The ways that rules can go, grouped by how they end, and how such groups combine.
//!
//! Each combinator takes the state that the rules began in, which decides what its work costs.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Evaluator, Order, StateId};
use crate::{
    format::spelling::Span,
    odds::{
        Exactly,
        tally::{Mixer, Tally},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::odds) struct Ending {
    pub(in crate::odds) state: StateId,
    /// Whether anything dropped, chains included.
    pub(super) dropped: bool,
    /// Whether the rule's outcome was success, or in a `first`, any entry's.
    pub(super) succeeded: bool,
}

#[derive(Clone)]
pub(in crate::odds) struct Spread(SmallVec<[(Ending, Arc<Tally>); 2]>);

impl Spread {
    pub(in crate::odds) fn nothing(state: StateId) -> Self {
        Self::sure(state, false, Tally::empty(1.0))
    }

    pub(super) fn sure(state: StateId, dropped: bool, tally: Tally) -> Self {
        Self(smallvec![(
            Ending {
                state,
                dropped,
                succeeded: false
            },
            Arc::new(tally)
        )])
    }

    pub(in crate::odds) fn iter(&self) -> impl Iterator<Item = &(Ending, Arc<Tally>)> {
        self.0.iter()
    }

    /// Each ending as a spread of its own.
    pub(super) fn ways(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|way| Self(smallvec![way.clone()]))
    }

    /// A stateless rule's spread, as it is from `state`.
    pub(super) fn moved_to(mut self, state: StateId) -> Self {
        self.0
            .iter_mut()
            .for_each(|(ending, _)| ending.state = state);
        self
    }

    fn is_nothing(&self) -> bool {
        matches!(&self.0[..], [(Ending { dropped: false, succeeded: false, .. }, tally)] if tally.rows.is_empty() && tally.mass == 1.0)
    }
}

impl Evaluator<'_> {
    fn add(
        &mut self,
        mixer: &mut Mixer<Ending>,
        ending: Ending,
        tally: Tally,
        began: StateId,
    ) -> Exactly<()> {
        mixer.add(ending, tally);
        self.spend(std::mem::take(&mut mixer.work), began)
    }

    fn finish(mixer: Mixer<Ending>) -> Spread {
        Spread(
            mixer
                .finish()
                .map(|(ending, tally)| (ending, Arc::new(tally)))
                .collect(),
        )
    }

    /// One of several things happens, each with its chance. Those that cannot are not worked out.
    pub(super) fn mix<T>(
        &mut self,
        options: impl IntoIterator<Item = (T, f64)>,
        began: StateId,
        mut work_out: impl FnMut(&mut Self, T) -> Exactly<Spread>,
    ) -> Exactly<Spread> {
        let mut mixer = Mixer::default();
        for (option, chance) in options.into_iter().filter(|(_, chance)| *chance > 0.0) {
            for (ending, tally) in work_out(self, option)?.iter() {
                self.add(&mut mixer, *ending, tally.scaled(chance), began)?;
            }
        }
        Ok(Self::finish(mixer))
    }

    /// After each ending comes `next`. `succeeded` joins the two endings' outcomes.
    pub(super) fn bind(
        &mut self,
        first: &Spread,
        began: StateId,
        succeeded: impl Fn(Ending, Ending) -> bool,
        mut next: impl FnMut(&mut Self, Ending) -> Exactly<Spread>,
    ) -> Exactly<Spread> {
        let mut mixer = Mixer::default();
        for (before, so_far) in first.iter() {
            for (after, tally) in next(self, *before)?.iter() {
                let ending = Ending {
                    state: after.state,
                    dropped: before.dropped || after.dropped,
                    succeeded: succeeded(*before, *after),
                };
                self.add(&mut mixer, ending, so_far.then(tally), began)?;
            }
        }
        Ok(Self::finish(mixer))
    }

    /// The next rule of a list.
    pub(in crate::odds) fn follow(
        &mut self,
        first: &Spread,
        order: Order,
        began: StateId,
        mut next: impl FnMut(&mut Self, StateId) -> Exactly<Spread>,
    ) -> Exactly<Spread> {
        if first.is_nothing() {
            return next(self, first.0[0].0.state);
        }
        let stops = |ending: Ending| order == Order::First && ending.succeeded;
        // The two endings of a stateless rule share a state, and so what follows them.
        let mut last: Option<(StateId, Spread)> = None;
        self.bind(
            first,
            began,
            |before, after| stops(before) || stops(after),
            |this, ending| match &last {
                _ if stops(ending) => Ok(Spread::nothing(ending.state)),
                Some((state, spread)) if *state == ending.state => Ok(spread.clone()),
                _ => Ok(last
                    .insert((ending.state, next(this, ending.state)?))
                    .1
                    .clone()),
            },
        )
    }

    pub(super) fn relabel(
        &mut self,
        spread: &Spread,
        began: StateId,
        mut label: impl FnMut(&mut Self, Ending) -> Ending,
    ) -> Exactly<Spread> {
        let relabelled = Spread(
            spread
                .iter()
                .map(|(ending, tally)| (label(self, *ending), tally.clone()))
                .collect(),
        );
        match &relabelled.0[..] {
            [_] => Ok(relabelled),
            [(a, _), (b, _)] if a != b => Ok(relabelled),
            _ => self.mix([(relabelled, 1.0)], began, |_, spread| Ok(spread)),
        }
    }

    /// A uniform count of runs, one after another.
    pub(super) fn repeat(
        &mut self,
        rolls: Span,
        began: StateId,
        mut once: impl FnMut(&mut Self, StateId) -> Exactly<Spread>,
    ) -> Exactly<Spread> {
        let (mut spread, mut done) = (Spread::nothing(began), 0);
        let counts = (rolls.min..=rolls.max).map(|count| (count, 1.0 / rolls.width() as f64));
        self.mix(counts, began, |this, count| {
            while done < count {
                spread = this.follow(&spread, Order::All, began, &mut once)?;
                done += 1;
            }
            Ok(spread.clone())
        })
    }

    pub(super) fn both(&mut self, first: &Spread, second: &Spread) -> Exactly<Spread> {
        self.follow(first, Order::All, StateId::BLANK, |_, _| Ok(second.clone()))
    }

    pub(super) fn blend<const N: usize>(&mut self, parts: [(&Spread, f64); N]) -> Exactly<Spread> {
        self.mix(parts, StateId::BLANK, |_, spread| Ok(spread.clone()))
    }

    /// The same for a stateless body, by doubling.
    pub(super) fn repeat_stateless(&mut self, once: &Spread, rolls: Span) -> Exactly<Spread> {
        let least = self.power(once, rolls.min)?;
        let more = self.uniform_below(once, rolls.width())?;
        self.both(&least, &more)
    }

    fn power(&mut self, once: &Spread, count: u64) -> Exactly<Spread> {
        if count == 0 {
            return Ok(Spread::nothing(StateId::BLANK));
        }
        let half = self.power(once, count / 2)?;
        let even = self.both(&half, &half)?;
        if count % 2 == 1 {
            self.both(&even, once)
        } else {
            Ok(even)
        }
    }

    /// From 0 up to, but not including, `count` runs, each as likely.
    fn uniform_below(&mut self, once: &Spread, count: u64) -> Exactly<Spread> {
        let nothing = Spread::nothing(StateId::BLANK);
        if count == 1 {
            return Ok(nothing);
        }
        let lower = if count % 2 == 1 { 1 } else { count / 2 };
        let (upper, skipped) = (
            self.uniform_below(once, count - lower)?,
            self.power(once, lower)?,
        );
        let shifted = self.both(&skipped, &upper)?;
        let share = lower as f64 / count as f64;
        self.blend([
            (if count % 2 == 1 { &nothing } else { &upper }, share),
            (&shifted, 1.0 - share),
        ])
    }
}
