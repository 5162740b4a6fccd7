//! The ways that play can go, from each state. To all who use them, a state is only a number.

use std::{rc::Rc, sync::Arc};

use crate::{
    odds::math::{
        budget::{Budget, Exactly, Intractable, STATE_BUDGET},
        joint::Amounts,
    },
    support::collections::IndexSet,
};

pub(crate) type StateId = u32;
/// Some rules with the facts of one kill, or what the clock does between two kills.
pub(crate) type StepId = usize;

/// The ways of one step that end in one state.
pub(crate) struct Move {
    pub(crate) to: StateId,
    /// Each result, with its chance.
    pub(crate) gains: Vec<(Amounts, f64)>,
    /// For each target, the least of any result.
    pub(crate) least: Amounts,
    pub(crate) most: Amounts,
}

impl Move {
    pub(crate) fn new(to: StateId, gains: Vec<(Amounts, f64)>) -> Self {
        let amounts = || gains.iter().map(|(amounts, _)| amounts.clone());
        Self {
            to,
            least: amounts().reduce(|a, b| a.least(&b)).unwrap_or_default(),
            most: amounts().reduce(|a, b| a.most(&b)).unwrap_or_default(),
            gains,
        }
    }
}

/// Every way of one step from one state.
#[derive(Default)]
pub(crate) struct Ways {
    pub(crate) moves: Vec<Move>,
    /// The mean that the step adds to each total that is counted, by the total's number.
    pub(crate) tallies: Vec<(usize, f64)>,
}

/// What a player must have to be done.
#[derive(Clone, Default)]
pub(crate) struct Goal {
    pub(crate) amounts: Amounts,
    /// For each target, the amount above which more makes no difference.
    pub(crate) caps: Arc<[u64]>,
    /// The sets of targets that can be swapped.
    pub(crate) symmetric: Vec<Vec<usize>>,
}

impl Goal {
    /// One of the only target.
    pub(crate) fn once() -> Self {
        Self {
            amounts: Amounts::from_iter([(0, 1)]),
            caps: Arc::new([1]),
            symmetric: Vec::new(),
        }
    }
}

/// What happens at one tick.
#[derive(Clone)]
pub(crate) struct Kill {
    pub(crate) steps: Rc<[StepId]>,
    /// The last tick that has these steps, with no event in between. `None` if all later ones do.
    pub(crate) last: Option<u64>,
}

/// When the schedule begins to repeat.
#[derive(Clone, Copy)]
pub(crate) struct Cycle {
    /// The ticks before that.
    pub(crate) start: u64,
    /// `None` if only the order of the sources never repeats.
    pub(crate) length: Option<u64>,
}

/// A chain over states, whose steps follow a schedule. The first tick is 1.
pub(crate) trait Moves {
    fn goal(&self) -> &Goal;

    fn start(&self) -> StateId;

    fn kill(&mut self, tick: u64, budget: &mut Budget) -> Exactly<Kill>;

    fn from(&mut self, step: StepId, state: StateId) -> Exactly<Rc<Ways>>;

    /// `None` if the schedule is not known to repeat.
    fn cycle(&self) -> Option<Cycle>;

    /// The ticks from one kill that ends in `state` to the next.
    fn delay(&self, _: StateId) -> u64 {
        1
    }

    /// What the clock does to every player after one tick and up to a later one.
    fn event(&mut self, _after: u64, _until: u64) -> Option<StepId> {
        None
    }

    /// The kills that pity counters may take to fill, which a search for a guarantee must allow for.
    fn pity_kills(&self) -> u64 {
        STATE_BUDGET as u64
    }

    /// Whether more state has turned out to matter, so that all that was found so far is wrong.
    fn must_restart(&self) -> bool {
        false
    }

    /// Every kill and event that comes once the schedule repeats.
    fn repertoire(&mut self, budget: &mut Budget) -> Exactly<Vec<Rc<[StepId]>>> {
        let cycle = self.cycle().ok_or(Intractable)?;
        list_kills(self, cycle.start, cycle.length.ok_or(Intractable)?, budget)
    }
}

/// The distinct kills and events of `length` ticks after tick `start`.
pub(crate) fn list_kills(
    moves: &mut (impl Moves + ?Sized),
    start: u64,
    length: u64,
    budget: &mut Budget,
) -> Exactly<Vec<Rc<[StepId]>>> {
    let mut found = IndexSet::default();
    let mut tick = start;
    while tick - start < length {
        budget.spend(64)?;
        found.extend(moves.event(tick, tick + 1).map(|step| Rc::from([step])));
        let kill = moves.kill(tick + 1, budget)?;
        found.insert(kill.steps);
        tick = kill.last.unwrap_or(u64::MAX);
    }
    Ok(found.into_iter().collect())
}

/// Passes on the result of a search that may give up, unless the search must be made again.
pub(crate) fn unless_grown<T>(moves: &dyn Moves, result: Exactly<Option<T>>) -> Exactly<Option<T>> {
    if moves.must_restart() {
        return Err(Intractable);
    }
    Ok(result.unwrap_or(None))
}
