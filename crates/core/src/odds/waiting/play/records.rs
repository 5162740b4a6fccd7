//! What the moves of a group are made from, and what is remembered of them.

use std::rc::Rc;

use super::calendar::{Axis, Change, Timers};
use crate::{
    ItemId,
    model::owned::OwnedItems,
    odds::{
        kill::{evaluator::Evaluator, parts::KillStep, state::State},
        math::joint::Amounts,
        waiting::{
            model::Model,
            moves::{Cycle, Goal, StateId, StepId, Ways},
        },
    },
    plan::{Entry, KillOrder, Next},
    support::collections::{HashMap, IndexSet},
    table::fact_scope::Bindings,
};

/// What a [`StepId`] stands for. A clock is in seconds since the start, as its [`Axis`] names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// One step of a kill on a farm. Without `kills`, the player's own count is read.
    Rules {
        slot: usize,
        index: usize,
        kills: Option<u64>,
        clock: u64,
    },
    /// The bags of a kill of this source.
    Bags {
        slot: usize,
        clock: u64,
    },
    /// Gains of a kill of this source that no state affects, with the bits of their chances.
    Given(usize, Vec<(Amounts, u64)>),
    /// Every kill that a player makes at one tick of a plan with stages.
    Tick {
        clock: u64,
    },
    Event(Vec<Change>),
}

/// The rules of one source or bag that matter to the group.
pub(super) struct SlotRules<'t> {
    pub(super) steps: Vec<KillStep<'t>>,
    pub(super) kills: Axis<'t>,
    /// If players differ in their `kills` of its table: the place of that count in a situation.
    pub(super) count: Option<usize>,
    pub(super) rotas: Vec<Rota>,
    /// The last kill that was made of it, with its `kills` and its clock.
    pub(super) latest: Option<([u64; 2], Rc<[StepId]>)>,
}

pub(crate) struct PlayMoves<'a, 't> {
    pub(super) evaluator: &'a mut Evaluator<'t>,
    pub(super) model: &'t Model<'t>,
    pub(super) goal: &'a Goal,
    pub(super) slots: Vec<SlotRules<'t>>,
    pub(super) clock: Axis<'t>,
    pub(super) timers: Timers<'t>,
    /// Whether the other players of a party must be followed too.
    pub(super) has_turns: bool,
    /// Whether a custom rule was known to read `kills` when this began.
    pub(super) code_reads_kills: bool,
    /// On a farm, the order after the last tick that was asked for, and that tick's source.
    pub(super) order: Option<(KillOrder, u64, usize)>,
    pub(super) cycle: Option<Cycle>,
    pub(super) start: StateId,
    pub(super) steps: IndexSet<Step>,
    pub(super) situations: IndexSet<Situation>,
    pub(super) settings: IndexSet<Setting>,
    /// The setting that the evaluator has.
    pub(super) evaluated: Option<usize>,
    pub(super) known: HashMap<(StepId, StateId), Rc<Ways>>,
    pub(super) outcomes: HashMap<(usize, usize, State), Rc<[Outcome]>>,
    /// The totals of a plan. They are numbered after its stages.
    pub(crate) entries: IndexSet<(Entry, ItemId)>,
}

/// All that the future of a player depends on, apart from the time and what they have of a need.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub(super) state: State,
    /// The other players, if they are followed.
    pub(super) others: Box<[State]>,
    /// How many of each bag wait to be opened.
    pub(super) closed: Box<[u64]>,
    /// The counts of kills that differ from player to player.
    pub(super) kills: Box<[u64]>,
    /// The plan's holdings.
    pub(super) owned: OwnedItems,
    /// `None` on a farm.
    pub(super) next: Option<Next>,
}

impl Situation {
    pub(super) fn next_bag(&self) -> Option<usize> {
        self.closed.iter().position(|count| *count > 0)
    }
}

/// What the rules of a slot read, apart from the state.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Setting {
    pub(super) slot: usize,
    pub(super) kills: u64,
    pub(super) clock: u64,
    pub(super) facts: Bindings,
}

/// The ways of some rules that end in one state.
pub(super) struct Outcome {
    pub(super) to: State,
    pub(super) chance: f64,
    /// The amounts of all targets, with their chances.
    pub(super) terms: Vec<(Amounts, f64)>,
    /// If every item is counted: each one's amount, times its chance.
    pub(super) items: Vec<(ItemId, f64)>,
}

/// What some rules give on each kill of their source.
pub(super) struct Rota {
    /// The steps of each kill, and how many kills from it on have the same.
    pub(super) kills: Vec<(Vec<StepId>, u64)>,
    /// The kill that comes again after the last one.
    pub(super) start: usize,
}

impl Rota {
    /// The kills before it repeats, and the length of a round.
    pub(super) fn repeat(&self) -> (u64, u64) {
        (self.start as u64, (self.kills.len() - self.start) as u64)
    }

    /// The steps of the kill after `done` others, and how many kills have them. `None` is all.
    pub(super) fn after(&self, done: u64) -> (&[StepId], Option<u64>) {
        let (start, period) = self.repeat();
        let later = done.checked_sub(start);
        let (steps, alike) = &self.kills[later.map_or(done, |own| start + own % period) as usize];
        (steps, (later.is_none() || period > 1).then_some(*alike))
    }
}
