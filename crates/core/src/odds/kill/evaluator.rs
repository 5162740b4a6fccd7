//! Evaluates every way that a rule can go. It mirrors the walk that rolls, step for step.
//!
//! This file keeps the states, the contexts and the results that are known. Each file below it
//! evaluates one part of a rule, starting from `rules`.

mod choices;
mod events;
mod memory;
mod relevance;
mod repeats;
mod rules;
mod stacks;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use super::{
    counters::CounterStates,
    distribution::{Combine, Distribution, Order},
    race::Races,
    state::{Context, History, PropInScope, State, States},
};
use crate::{
    Encounter, ItemId, Symbol,
    chance::{Draw, Hit},
    memory::MemoryKey,
    odds::{
        asking::{
            keys::{Catalog, ContextId},
            listing::RuleSearch,
            question::Question,
            random::{CountOdds, ValueLister},
            slice::Slice,
        },
        math::budget::{Budget, Exactly, Intractable, STATE_BUDGET, WORK_BUDGET},
    },
    support::collections::{HashMap, IndexMap, IndexSet},
    table::{
        fact_scope::{Bindings, FactScope, StateReads},
        node::{Body, Choice, Node, Rules},
        values::Quantity,
    },
};

/// What carries over from one kill to the next, besides pity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timeline {
    /// Nothing: `kills` and the owned items stay as given.
    Frozen,
    /// `kills` counts up, and dropped items become owned.
    Advancing,
}

/// Rules, by their address. A shared table has one address, and so is evaluated once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Address {
    List(*const Node, usize, Order),
    Body(*const Body),
    Rule(*const Node),
    Table(*const Rules),
}

/// A pity pick whose entries draw no counter: its draw, and what each group drops.
struct PityPick {
    draw: Option<Draw>,
    groups: Vec<Distribution>,
}

/// Each set of targets that can accept a stack together, with its chance.
pub(crate) type Acceptance = Vec<(Vec<usize>, f64)>;

/// What a plan changes about the kill that is evaluated.
#[derive(Default)]
pub(crate) struct PlaySettings<'t> {
    /// The facts and the clock, if they are not those of the question.
    pub(crate) encounter: Option<Encounter>,
    /// The facts that change from kill to kill.
    pub(crate) changing: Vec<Symbol>,
    /// Whether an `each_player` rule is evaluated for one player, since the others get turns too.
    pub(crate) is_one_turn: bool,
    /// The items that the player likes best in an offer.
    pub(crate) take: Option<&'t [ItemId]>,
    pub(crate) races: Races,
}

pub(crate) struct Evaluator<'t> {
    pub(crate) play: PlaySettings<'t>,
    pub(crate) question: &'t Question,
    pub(crate) timeline: Timeline,
    pub(crate) catalog: Catalog,
    pub(crate) states: States,
    /// Each counter's draws as they were found: one, or two to show that they differ.
    pub(crate) draws: IndexMap<Symbol, Vec<Draw>>,
    /// The results of the draws that were made with unknown counters.
    pub(crate) results: Vec<(Draw, Option<Hit>)>,
    /// The long runs of the latest draws.
    pub(super) counter_states: Vec<(Draw, Exactly<Rc<CounterStates>>)>,
    /// If set, only what can affect one key is evaluated.
    pub(crate) slice: Option<Slice>,
    /// Whether a custom rule has read `kills` or `first_kill`.
    pub(crate) code_reads_kills: bool,
    pub(crate) kills: u64,
    /// For the props in scope and some targets, which of those accept a stack, and how likely that is.
    pub(crate) accepted: HashMap<(Vec<PropInScope>, Vec<usize>), Rc<Acceptance>>,
    /// The groups and tables that a kill surely runs, and whose rules became steps of their own.
    pub(crate) flattened: Vec<&'t Node>,
    budget: Budget,
    contexts: IndexSet<Context>,
    known: HashMap<(Address, ContextId, State), Distribution>,
    pity_picks: HashMap<(*const Choice, ContextId, State), Rc<PityPick>>,
    watched_drops: RuleSearch,
    target_drops: RuleSearch,
    mistyped: Cell<Option<Symbol>>,
    /// The state that rules have read since the slice last grew.
    reads: RefCell<StateReads>,
}

impl Combine for Evaluator<'_> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.budget
    }
}

impl<'t> Evaluator<'t> {
    pub(crate) fn new(question: &'t Question, timeline: Timeline) -> Self {
        Self {
            play: PlaySettings::default(),
            question,
            timeline,
            catalog: Catalog::default(),
            states: States::new(&question.survey.memory.start),
            draws: IndexMap::default(),
            results: Vec::new(),
            counter_states: Vec::new(),
            slice: None,
            code_reads_kills: false,
            kills: question.options.kills,
            accepted: HashMap::default(),
            flattened: Vec::new(),
            budget: Budget(WORK_BUDGET / question.options.divisor),
            contexts: IndexSet::default(),
            known: HashMap::default(),
            pity_picks: HashMap::default(),
            watched_drops: RuleSearch::default(),
            target_drops: RuleSearch::default(),
            mistyped: Cell::new(None),
            reads: RefCell::default(),
        }
    }

    /// Gives the next part a budget of its own. Earlier states are no longer valid.
    pub(crate) fn start_part(&mut self, work: u64) {
        // Small results are kept, since parts may share tables.
        const MAX_KEPT_STATES: usize = 1000;
        if self.states.len() > MAX_KEPT_STATES {
            self.states = States::new(&self.question.survey.memory.start);
            self.forget_results();
        }
        self.budget = Budget(work / self.question.options.divisor);
    }

    /// Moves to another kill.
    pub(crate) fn set_kills(&mut self, kills: u64) {
        self.kills = kills;
        self.forget_results();
    }

    /// Runs `solve` on a slice, again and again until the slice stops growing.
    pub(crate) fn with_slice<T>(
        &mut self,
        slice: Slice,
        solve: impl Fn(&mut Self) -> Exactly<T>,
    ) -> Exactly<T> {
        self.slice = Some(slice);
        self.reads.take();
        loop {
            self.set_kills(self.question.options.kills);
            let result = solve(self);
            match &mut self.slice {
                Some(slice) if slice.has_grown => slice.restart(),
                _ => return result,
            }
        }
    }

    pub(crate) fn slice_has_grown(&self) -> bool {
        self.slice.as_ref().is_some_and(|slice| slice.has_grown)
    }

    /// Goes back to evaluating every rule for every key.
    pub(crate) fn end_slice(&mut self) {
        self.slice = None;
        self.forget_results();
    }

    /// Adds to the slice the state that its rules have read.
    pub(crate) fn grow_slice(&mut self) {
        let Some(slice) = &mut self.slice else { return };
        let reads = self.reads.get_mut();
        for item in reads.owned.drain() {
            slice.add_item(item);
        }
        for key in reads.memory.drain() {
            if !matches!(key, MemoryKey::Variable(name) if !self.question.survey.memory.has(name)) {
                slice.add_memory(key);
            }
        }
    }

    fn forget_results(&mut self) {
        self.known.clear();
        self.accepted.clear();
        self.pity_picks.clear();
    }

    /// The state in which the next kill starts, after one that ended in `state`.
    pub(crate) fn end_kill(&mut self, state: State) -> Exactly<State> {
        let keeps_items = self.timeline == Timeline::Advancing;
        let history = self.states.history(state);
        let question = self.question;
        let is_reroll = question.encounter.is_reroll();
        let is_clean = history.taken.is_empty() && history.groups.is_empty() && !is_reroll;
        let is_counted = keeps_items && question.survey.watched.is_in_formula;
        let is_behind = is_counted && history.gained_before != history.gained;
        if is_clean && !is_behind && (keeps_items || history.gained.is_empty()) {
            return Ok(state);
        }
        self.change_history(state, |history| {
            history.taken = Default::default();
            history.groups.clear();
            if is_reroll {
                history.memory.clone_from(&question.survey.memory.start);
            }
            if !keeps_items {
                history.gained.clear();
            } else if is_counted {
                history.gained_before = history.gained.clone();
            }
        })
    }

    pub(crate) fn change_history(
        &mut self,
        state: State,
        change: impl FnOnce(&mut History),
    ) -> Exactly<State> {
        let mut history = self.states.history(state).clone();
        change(&mut history);
        let size = history.gained.len()
            + history.unique.len()
            + history.groups.len()
            + 4 * history.memory.len();
        self.budget.spend(8 * size as u64)?;
        self.check_size()?;
        Ok(self.states.with_history(state, history))
    }

    fn check_size(&self) -> Exactly<()> {
        if self.states.len().max(self.contexts.len()) > STATE_BUDGET {
            return Err(Intractable);
        }
        Ok(())
    }

    pub(crate) fn context(&self, id: ContextId) -> &Context {
        &self.contexts[id.0 as usize]
    }

    pub(crate) fn add_context(&mut self, context: Context) -> ContextId {
        ContextId(self.contexts.insert_full(context).0 as u32)
    }

    pub(crate) fn facts(&self, context: ContextId, state: State) -> FactScope<'_> {
        let bound = &self.context(context).bound;
        let memory = &self.states.history(state).memory;
        FactScope {
            own_memory: memory,
            world_memory: memory,
            gained: &self.states.history(state).gained_before,
            reads: self.slice.is_some().then_some(&self.reads),
            ..self.encounter().facts(0, self.kills, bound, &self.mistyped)
        }
    }

    pub(crate) fn encounter(&self) -> &Encounter {
        let changed = self.play.encounter.as_ref();
        changed.unwrap_or(&self.question.encounter)
    }

    /// Calls `list` with the facts and the budget together.
    pub(crate) fn list_values<T>(
        &mut self,
        context: ContextId,
        state: State,
        list: impl FnOnce(&FactScope<'_>, &mut Budget) -> Exactly<T>,
    ) -> Exactly<T> {
        let mut budget = Budget(self.budget.0);
        let result = list(&self.facts(context, state), &mut budget);
        self.budget = budget;
        result
    }

    pub(crate) fn counts<'q>(
        &mut self,
        quantity: &'q Quantity,
        context: ContextId,
        state: State,
    ) -> Exactly<CountOdds<'q>> {
        self.list_values(context, state, |facts, budget| {
            ValueLister::new(facts, &[], budget).counts(quantity)
        })
    }

    /// The contexts of a rule's chains and of its body. `rolled` is the facts inside a random `with`.
    pub(crate) fn enter(
        &mut self,
        node: &Node,
        rolled: Option<Bindings>,
        outer: ContextId,
        state: State,
    ) -> (ContextId, ContextId) {
        let extras = node.extras();
        let context = self.context(outer);
        let has_observer =
            extras.has_chains() || extras.has_effects() || matches!(node.body, Body::Custom(_));
        let mut observes = node.analysis.uses.each_player && has_observer;
        if let Some(slice) = &self.slice {
            let mut chains = extras.chains();
            observes |= slice.has_effects_of(node)
                || chains.any(|chained| slice.has_rule(chained, context.rarity));
        }
        if node.extras.is_none() && node.rarity.is_none() && !observes {
            return (outer, outer);
        }
        let around = Context {
            is_muted: context.is_muted || (extras.hidden && !self.question.options.hidden),
            ..context.clone()
        };
        let bound = rolled.unwrap_or_else(|| self.facts(outer, state).bind(&extras.with));
        let mut scale = context.scale;
        if let Some(factor) = &extras.scale {
            scale = scale.times(factor.value(&FactScope {
                bound: &bound,
                ..self.facts(outer, state)
            }));
        }
        let inside = Context {
            props: self.props_inside(node, context, &bound),
            bound,
            scale,
            round: extras.round.unwrap_or(context.round),
            rarity: node.rarity.or(context.rarity),
            unique_items: context.unique_items || extras.unique_items,
            starts_unique: extras.unique_items && !context.unique_items,
            skip_owned: extras.skip_owned_inside(context.skip_owned),
            is_muted: around.is_muted,
            is_observed: context.is_observed || observes,
        };
        (self.add_context(around), self.add_context(inside))
    }

    fn remember(
        &mut self,
        key: (Address, ContextId, State),
        evaluate: impl FnOnce(&mut Self) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let distribution = evaluate(self)?;
        self.known.insert(key, distribution.clone());
        Ok(distribution)
    }
}
