//! Works out every way that a rule can go.

mod choice;
mod drop;
mod spread;
mod state;
mod walk;

use std::{cell::Cell, sync::Arc};

use self::choice::Plan;
pub(super) use self::{
    spread::{Ending, Spread},
    state::{Context, ContextId, State, StateId},
};
use super::{Exactly, Intractable, OddsOptions, STATE_BUDGET, catalog::Catalog};
use crate::{
    Encounter, ItemId, Symbol, Table,
    chance::Draw,
    collections::{HashMap, HashSet, IndexMap, IndexSet},
    table::{
        eval_context::EvalContext,
        fact_scope::FactScope,
        node::{self, Body, Choice, Node},
        rule_analysis::RuleAnalysis,
    },
};

/// The rows that one part may handle. Work on rules that need no state counts for a sixteenth.
const WORK_BUDGET: u64 = 16 * 20_000_000;

/// What carries from one kill to the next, besides pity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timeline {
    /// Nothing: `kills` and the owned items stay as given.
    Frozen,
    /// `kills` counts up, and dropped items become owned.
    Advancing,
}

/// Whether a list runs to its end, or only until a rule succeeds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Order {
    All,
    First,
}

/// Rules, by where they lie in memory. A shared table is one place, and so is worked out once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    List(*const Node, usize, Order),
    Body(*const Body),
    Rule(*const Node),
}

pub(super) struct Evaluator<'t> {
    pub(super) table: &'t Table,
    pub(super) encounter: &'t Encounter,
    pub(super) options: OddsOptions,
    pub(super) timeline: Timeline,
    pub(super) catalog: Catalog,
    /// Each counter's draws as met: one, or two to show that they differ.
    pub(super) draws: IndexMap<Symbol, Vec<Draw>>,
    /// For each counter, the misses past which it behaves the same.
    pub(super) settles_after: HashMap<Symbol, u64>,
    /// The items that some `skip_owned` may ask about.
    watched: HashSet<ItemId>,
    has_custom_code: bool,
    /// Whether one kill could empty a pool.
    pub(super) tracks_stock: bool,
    states: IndexSet<State>,
    contexts: IndexSet<Context>,
    known: HashMap<(Place, ContextId, StateId), Spread>,
    plans: HashMap<(*const Choice, ContextId), Arc<Plan>>,
    work: u64,
    mistyped: Cell<Option<Symbol>>,
}

impl<'t> Evaluator<'t> {
    pub(super) fn new(
        table: &'t Table,
        encounter: &'t Encounter,
        options: OddsOptions,
        timeline: Timeline,
    ) -> Self {
        let analysis = table.0.analysis;
        let nodes = if analysis.uses.pity || analysis.uses.skip_owned || analysis.uses.stock {
            table.nodes()
        } else {
            Vec::new()
        };
        let mut settles_after = HashMap::default();
        for tier in nodes.iter().flat_map(|node| node.tiers()) {
            let most: &mut u64 = settles_after.entry(tier.counter.rules.name).or_default();
            *most = tier.curve(0.0).settles_after().max(*most);
        }
        let skipping = node::descendants(
            nodes
                .iter()
                .copied()
                .filter(|node| node.extras().skip_owned),
        );
        let smallest_pool = nodes
            .iter()
            .filter_map(|node| node.item()?.stock.as_ref())
            .map(|pool| pool.schedule.full())
            .min();
        let mut evaluator = Self {
            table,
            encounter,
            options,
            timeline,
            catalog: Catalog::default(),
            draws: IndexMap::default(),
            settles_after,
            watched: skipping
                .into_iter()
                .filter_map(Node::item)
                .map(|drop| drop.item)
                .collect(),
            has_custom_code: nodes
                .iter()
                .any(|node| matches!(node.body, Body::Custom(_))),
            // Even a pool that is only just emptied matters: it is then sold out for the rules that follow.
            tracks_stock: smallest_pool.is_some_and(|pool| {
                analysis.stock_taken * encounter.party_size() as f64 >= pool as f64
            }),
            states: IndexSet::default(),
            contexts: IndexSet::default(),
            known: HashMap::default(),
            plans: HashMap::default(),
            work: 0,
            mistyped: Cell::new(None),
        };
        evaluator.start_afresh();
        evaluator
    }

    /// Gives the next part a budget of its own.
    pub(super) fn start_afresh(&mut self) {
        self.states.clear();
        self.states.insert(State::blank(self.options.kills));
        // Below `unique_items`, even the blank state leads to others, whose ids have just lapsed.
        let stays_blank = |spread: &Spread| {
            spread
                .iter()
                .all(|(ending, _)| ending.state == StateId::BLANK)
        };
        self.known
            .retain(|(.., state), spread| *state == StateId::BLANK && stays_blank(spread));
        self.work = 0;
    }

    pub(super) fn spend(&mut self, work: u64, state: StateId) -> Exactly<()> {
        self.work = self
            .work
            .saturating_add(work.saturating_mul(if state == StateId::BLANK { 1 } else { 16 }));
        let is_within =
            self.work <= WORK_BUDGET && self.states.len().max(self.contexts.len()) <= STATE_BUDGET;
        if is_within { Ok(()) } else { Err(Intractable) }
    }

    pub(super) fn has_pity(&self) -> bool {
        self.encounter.pity(0).is_some()
    }

    /// Whether any rule's drops can matter to any later rule.
    pub(super) fn is_entangled(&self) -> bool {
        self.tracks_stock || self.table.0.analysis.uses.skip_owned
    }

    /// Whether rules with this analysis differ from kill to kill.
    pub(super) fn varies(&self, analysis: &RuleAnalysis) -> bool {
        (analysis.uses.pity && self.has_pity())
            || (analysis.kills_horizon > 0 && self.timeline == Timeline::Advancing)
    }

    /// Whether `node` neither reads nor changes the state, so that it can be worked out once for all states.
    fn is_stateless(&self, node: &Node, context: ContextId, state: StateId) -> bool {
        let (uses, context) = (node.analysis.uses, self.context(context));
        let is_excluding = context.unique_items || self.table.0.analysis.uses.skip_owned;
        !(is_excluding
            || self.varies(&node.analysis)
            || (uses.stock && self.tracks_stock)
            || self.state(state).room.is_some())
    }

    pub(super) fn facts(&self, context: ContextId, state: StateId) -> FactScope<'_> {
        self.encounter.facts(
            0,
            self.state(state).kills,
            &self.context(context).bound,
            &self.mistyped,
        )
    }

    pub(super) fn look<T>(
        &mut self,
        context: ContextId,
        state: StateId,
        question: impl FnOnce(&EvalContext<'_>) -> T,
    ) -> Exactly<T> {
        let work = Cell::new(0);
        let answer = question(&EvalContext {
            facts: self.facts(context, state),
            unique_items: self.context(context).unique_items,
            skip_owned: self.context(context).skip_owned,
            supply: &state::Supplied {
                state: self.state(state),
                encounter: self.encounter,
            },
            work: &work,
        });
        self.spend(work.get(), state).map(|()| answer)
    }

    fn remembered(
        &mut self,
        place: Place,
        context: ContextId,
        state: StateId,
        work_out: impl FnOnce(&mut Self) -> Exactly<Spread>,
    ) -> Exactly<Spread> {
        if let Some(known) = self.known.get(&(place, context, state)) {
            return Ok(known.clone());
        }
        let spread = work_out(self)?;
        self.known.insert((place, context, state), spread.clone());
        Ok(spread)
    }
}
