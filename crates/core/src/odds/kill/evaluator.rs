//! Evaluates every way that a rule can go. It mirrors the walk that rolls, step for step.

use std::{
    cell::{Cell, RefCell},
    ops::RangeInclusive,
    ptr,
    rc::Rc,
    sync::Arc,
};

use super::{
    amount,
    distribution::{Combine, Distribution, DistributionBuilder, EndState, Order},
    state::{Context, ContextId, History, OpenGuarantee, PropInScope, State, States},
    sums::{DropSums, KeySums},
    supply::HistorySupply,
    unique,
};
use crate::{
    ItemId, Limit, Symbol,
    chance::{Draw, Hit, ROUNDING},
    format::{EachPlayer, spelling::Span},
    memory::MemoryKey,
    model::fraction::Fraction,
    odds::{
        asking::{
            cards,
            cards::{CardClasses, CardEffect},
            draw,
            keys::{Catalog, Key},
            listing::RuleSearch,
            question::Question,
            slice::Slice,
        },
        math::budget::{Budget, Exactly, Intractable, STATE_BUDGET, WORK_BUDGET},
    },
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        recursion::ensure_stack,
    },
    table::{
        CustomQuery, CustomStep,
        choice::{Group, Weights},
        eval_context::EvalContext,
        fact_scope::FactScope,
        node,
        node::{Body, Choice, Custom, ItemDrop, Node, Outcome, RuleEvent, Rules},
        rule_analysis::Certainty,
        values::Counts,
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

pub(crate) struct Evaluator<'t> {
    pub(crate) question: &'t Question,
    pub(crate) timeline: Timeline,
    pub(crate) catalog: Catalog,
    pub(crate) states: States,
    /// Each counter's draws as they were found: one, or two to show that they differ.
    pub(crate) draws: IndexMap<Symbol, Vec<Draw>>,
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
    /// What rules have read from memory since the slice last grew.
    reads: RefCell<HashSet<MemoryKey>>,
}

impl Combine for Evaluator<'_> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.budget
    }
}

// Set-up, states and contexts.
impl<'t> Evaluator<'t> {
    pub(crate) fn new(question: &'t Question, timeline: Timeline) -> Self {
        Self {
            question,
            timeline,
            catalog: Catalog::default(),
            states: States::new(&question.survey.memory.start),
            draws: IndexMap::default(),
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
        self.reads.get_mut().clear();
        loop {
            self.set_kills(self.question.options.kills);
            let result = solve(self);
            match &mut self.slice {
                Some(slice) if slice.has_grown => slice.restart(),
                _ => return result,
            }
        }
    }

    /// Goes back to evaluating every rule for every key.
    pub(crate) fn end_slice(&mut self) {
        self.slice = None;
        self.forget_results();
    }

    /// Adds to the slice what its rules have read from memory.
    pub(crate) fn grow_slice(&mut self) {
        let Some(slice) = &mut self.slice else { return };
        for key in self.reads.get_mut().drain() {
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
        if is_clean && (keeps_items || history.gained.is_empty()) {
            return Ok(state);
        }
        self.change_history(state, |history| {
            history.taken.clear();
            history.groups.clear();
            if is_reroll {
                history.memory.clone_from(&question.survey.memory.start);
            }
            if !keeps_items {
                history.gained.clear();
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
            reads: self.slice.is_some().then_some(&self.reads),
            ..self
                .question
                .encounter
                .facts(0, self.kills, bound, &self.mistyped)
        }
    }

    /// The contexts of a rule's chains and of its body.
    pub(crate) fn enter(
        &mut self,
        node: &Node,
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
        let bound = self.facts(outer, state).bind(&node.extras().with);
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
            skip_owned: context.skip_owned || extras.skip_owned,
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

// What a rule depends on.
impl Evaluator<'_> {
    pub(crate) fn draws_pity(&self, node: &Node) -> bool {
        node.analysis.uses.pity && self.question.pity().is_some()
    }

    /// Whether `node` asks what is owned, or drops an item that another rule asks about.
    pub(crate) fn involves_ownership(&self, node: &Node, context: ContextId) -> bool {
        let survey = &self.question.survey;
        if !survey.watches_any() {
            return false;
        }
        survey.watches_all
            || node.analysis.uses.skip_owned
            || self.context(context).skip_owned
            || self.watched_drops.finds(node, None, &|node, _| {
                node.item().is_some_and(|drop| survey.watches(drop.item))
            })
    }

    /// Whether `node` may drop a target whose amount is followed jointly with others.
    pub(crate) fn drops_target(&self, node: &Node, context: ContextId) -> bool {
        let Some(wanted) = self.question.wanted.as_ref().filter(|own| own.is_joint) else {
            return false;
        };
        let outer = self.context(context).rarity;
        self.target_drops.finds(node, outer, &|node, rarity| {
            node.item()
                .is_some_and(|drop| wanted.covers(drop.item, rarity.or(drop.listed_rarity())))
        })
    }

    /// Whether `node` neither reads nor changes the state, so that one result holds for all states.
    fn is_stateless(&self, node: &Node, context: ContextId, state: State) -> bool {
        let uses_state = self.draws_pity(node)
            || node.analysis.uses.memory
            || self.context(context).unique_items
            || (node.analysis.uses.stock && self.question.survey.tracks_stock)
            || self.room(state).is_some()
            || self.involves_ownership(node, context);
        !uses_state
    }

    fn room(&self, state: State) -> Option<u64> {
        self.states.history(state).room
    }

    /// Whether `node` cannot affect the slice's key, so that it need not be evaluated.
    pub(crate) fn skips(&self, node: &Node, context: ContextId, state: State) -> bool {
        let Some(slice) = &self.slice else {
            return false;
        };
        let context = self.context(context);
        !context.is_observed && self.room(state).is_none() && !slice.has_rule(node, context.rarity)
    }

    fn records(&self, key: Key) -> bool {
        match &self.slice {
            Some(slice) => slice.records(key),
            None if self.question.options.by_rule => key.rule().is_some(),
            None => self.question.survey.alike.evaluated_key(key) == key,
        }
    }

    /// Asks a question that rolls and odds share, such as what the entries of a pick weigh.
    ///
    /// It is not known whether an item outside the slice has dropped. If that matters, the answers
    /// for "none has" and "all have" differ, and `culprits` narrows down the items to blame.
    fn ask<T>(
        &mut self,
        context: ContextId,
        state: State,
        question: impl Fn(&EvalContext<'_>) -> T,
        culprits: impl FnOnce(&T, &T, Vec<ItemId>) -> Vec<ItemId>,
    ) -> Exactly<T> {
        let work = Cell::new(0);
        let ask = |supply: &HistorySupply<'_>| {
            question(&EvalContext {
                facts: self.facts(context, state),
                unique_items: self.context(context).unique_items,
                skip_owned: self.context(context).skip_owned,
                supply,
                work: &work,
            })
        };
        let history = self.states.history(state);
        let mut supply = HistorySupply::new(history, &self.question.encounter, self.slice.as_ref());
        let answer = ask(&supply);
        let mut needed = Vec::new();
        if !supply.unknown.get_mut().is_empty() {
            supply.assumes_dropped = true;
            let other = ask(&supply);
            needed = culprits(&answer, &other, supply.unknown.into_inner());
        }
        if let Some(slice) = &mut self.slice {
            let alike = &self.question.survey.alike;
            let firsts: HashSet<ItemId> = needed.iter().map(|item| alike.first(*item)).collect();
            for first in firsts {
                for item in alike.others(first).iter().chain([&first]) {
                    slice.add_item(*item);
                }
            }
        }
        self.budget.spend(work.get().saturating_mul(2))?;
        self.check_size()?;
        Ok(answer)
    }

    /// [`ask`](Self::ask) for a yes or a no.
    pub(crate) fn check(
        &mut self,
        context: ContextId,
        state: State,
        question: impl Fn(&EvalContext<'_>) -> bool,
    ) -> Exactly<bool> {
        self.ask(context, state, question, |answer, other, asked| {
            if answer == other { Vec::new() } else { asked }
        })
    }

    /// The odds are the killer's. They are exact unless the others' drops can change them.
    fn check_party(&self, node: &Node, context: ContextId, state: State) -> Exactly<()> {
        let players = &self.question.encounter.players;
        let Some(each) = node.extras().each_player.filter(|_| players.len() > 1) else {
            return Ok(());
        };
        let shares_pity = self.draws_pity(node) && players[0].pity.is_none();
        let others_matter = self.room(state).is_some()
            || self.question.survey.tracks_stock
            || (each == EachPlayer::Copy && node.analysis.uses.many_states)
            || (each == EachPlayer::Roll
                && (shares_pity
                    || node.analysis.uses.changes_world
                    || self.context(context).is_observed));
        if others_matter {
            return Err(Intractable);
        }
        Ok(())
    }
}

// Lists and rules.
impl<'t> Evaluator<'t> {
    pub(crate) fn list(
        &mut self,
        nodes: &'t [Node],
        order: Order,
        context: ContextId,
        start: State,
    ) -> Exactly<Distribution> {
        let mut so_far = Distribution::nothing(start);
        let mut rest = nodes;
        while !rest.is_empty() {
            // Of the state, only a `limit` can make a rule stateful, and it covers the whole list.
            let stateless = rest
                .iter()
                .take_while(|node| self.is_stateless(node, context, start))
                .count();
            let (now, later) = rest.split_at(stateless.max(1));
            rest = later;
            so_far = self.follow(&so_far, order, |this, state| {
                if stateless == 0 {
                    return this.rule(&now[0], context, state);
                }
                let address = Address::List(now.as_ptr(), now.len(), order);
                let drops = this.remember((address, context, State::EMPTY), |this| {
                    this.stateless_list(now, order, context)
                })?;
                Ok(drops.moved_to(state))
            })?;
        }
        Ok(so_far)
    }

    /// Splits the list in halves, so that a long one takes n log n steps.
    fn stateless_list(
        &mut self,
        nodes: &'t [Node],
        order: Order,
        context: ContextId,
    ) -> Exactly<Distribution> {
        if let [node] = nodes {
            return self.rule(node, context, State::EMPTY);
        }
        let (left, right) = nodes.split_at(nodes.len() / 2);
        let left = self.stateless_list(left, order, context)?;
        if order == Order::First && left.iter().all(|(end, _)| end.succeeded) {
            return Ok(left);
        }
        let right = self.stateless_list(right, order, context)?;
        self.follow(&left, order, |_, _| Ok(right.clone()))
    }

    /// A rule with its chains. The result is shared among the states that the rule cannot tell apart.
    fn rule(&mut self, node: &'t Node, outer: ContextId, state: State) -> Exactly<Distribution> {
        if self.room(state) == Some(0) || self.skips(node, outer, state) {
            return Ok(Distribution::nothing(state));
        }
        if state != State::EMPTY && self.is_stateless(node, outer, state) {
            let key = (Address::Rule(node), outer, State::EMPTY);
            let drops = self.remember(key, |this| this.rule_from(node, outer, key.2))?;
            return Ok(drops.moved_to(state));
        }
        if state != state.without_pity() && !self.draws_pity(node) {
            let key = (Address::Rule(node), outer, state.without_pity());
            let drops = self.remember(key, |this| this.rule_from(node, outer, key.2))?;
            return Ok(drops.with_pity_of(state));
        }
        self.rule_from(node, outer, state)
    }

    fn rule_from(
        &mut self,
        node: &'t Node,
        outer: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let drops = self.condition(node, outer, state)?;
        self.with_event(node, RuleEvent::Reached, drops)
    }

    /// The condition, the body, and then the chains.
    fn condition(
        &mut self,
        node: &'t Node,
        outer: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        self.check_party(node, outer, state)?;
        let extras = node.extras();
        let (around, inside) = self.enter(node, outer, state);
        let is_possible = self.check(inside, state, |eval| {
            eval.allows(node) && eval.is_available(&node.body)
        })?;
        if !is_possible {
            let chain = self.list(&extras.on_failed_condition, Order::All, around, state)?;
            return self.map_ends(chain, |_, end| {
                Ok(EndState {
                    succeeded: false,
                    ..end
                })
            });
        }

        let outer_room = self.room(state);
        let own_room = extras
            .limit
            .map(|limit| limit.min(outer_room.unwrap_or(u64::MAX)));
        let ends_unique = extras.unique_items && !self.context(outer).unique_items;
        let mut start = state;
        if own_room.is_some() {
            start = self.change_history(state, |history| history.room = own_room)?;
        }
        let body = self.chance(node, inside, start)?;
        let body = self.map_ends(body, |this, mut end| {
            end.succeeded = end.dropped;
            if own_room.is_some() || ends_unique {
                end.state = this.change_history(end.state, |history| {
                    if let (Some(given), Some(left)) = (own_room, history.room) {
                        history.room = outer_room.map(|room| room - (given - left));
                    }
                    if ends_unique {
                        history.unique.clear();
                    }
                })?;
            }
            if end.succeeded && extras.has_effects() {
                end.state = this.apply_effects(node, inside, end.state)?;
            }
            Ok(end)
        })?;
        if !extras.has_chains() {
            return Ok(body);
        }
        self.bind(
            &body,
            |end, _| end.succeeded,
            |this, end| {
                let outcome = if end.succeeded {
                    Outcome::Success
                } else {
                    Outcome::FailedRoll
                };
                this.list(extras.chain(outcome), Order::All, around, end.state)
            },
        )
    }

    /// The chance, and then the rolls.
    fn chance(
        &mut self,
        node: &'t Node,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let Some(chance) = &node.chance else {
            return self.rolls(node, context, state);
        };
        let chance = chance.value(&self.facts(context, state)).to_f64();
        let after = |this: &mut Self, passed: bool, state: State| {
            if passed {
                this.rolls(node, context, state)
            } else {
                Ok(Distribution::nothing(state))
            }
        };
        let (Some(tier), Some(_)) = (&node.extras().pity, self.question.pity()) else {
            let ways = [(true, chance), (false, 1.0 - chance)];
            return self.mix(ways, |this, passed| after(this, passed, state));
        };
        if !self.check(context, state, |eval| eval.can_drop_from_inside(node))? {
            return Ok(Distribution::nothing(state));
        }
        let mut draw = tier.draw_on_chance(chance);
        if let Some(slice) = &mut self.slice {
            draw = slice.narrow(draw, |_| true);
        }
        self.draw(&draw, state, |this, hit, state| {
            after(this, hit.is_some(), state)
        })
    }

    fn rolls(&mut self, node: &'t Node, context: ContextId, state: State) -> Exactly<Distribution> {
        let drops = self.all_rolls(node, context, state)?;
        self.with_event(node, RuleEvent::Ran, drops)
    }

    fn all_rolls(
        &mut self,
        node: &'t Node,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if matches!(node.body, Body::Nothing) && node.extras().has_effects() {
            return Ok(Distribution::nothing(
                self.apply_effects(node, context, state)?,
            ));
        }
        let counts = node.rolls.counts(&self.facts(context, state));
        if counts.span().max > Limit::Rolls.max() {
            return Err(Intractable);
        }
        let guarantee = guarantee_address(&node.body);
        if let (Counts::Uniform(rolls), None) = (counts, guarantee) {
            return self.uniform_rolls(node, rolls, context, state);
        }
        self.mix(counts.chances(), |this, count| {
            let start = this.open_guarantee(node, count, state)?;
            let drops = this.uniform_rolls(node, Span::exactly(count), context, start)?;
            let Some(guarantee) = guarantee else {
                return Ok(drops);
            };
            // A `limit` can end the rolls early.
            this.map_ends(drops, |this, mut end| {
                end.state = this.change_history(end.state, |history| {
                    history.guarantees.remove(&guarantee);
                })?;
                Ok(end)
            })
        })
    }

    fn uniform_rolls(
        &mut self,
        node: &'t Node,
        rolls: Span,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if let Body::Choice(choice) = &node.body
            && choice.unique
        {
            return self.unique_rolls(choice, rolls, context, state);
        }
        if rolls == Span::exactly(1) {
            return self.body(node, context, state);
        }
        if rolls.max > 0 && self.is_stateless(node, context, state) {
            let once = self.body(node, context, State::EMPTY)?;
            return Ok(self.repeat_stateless(&once, rolls)?.moved_to(state));
        }
        self.repeat(rolls, state, |this, state| {
            this.one_roll(node, context, state)
        })
    }

    /// One of several rolls of a rule's body.
    pub(crate) fn one_roll(
        &mut self,
        node: &'t Node,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        self.remember((Address::Body(&node.body), context, state), |this| {
            this.body(node, context, state)
        })
    }

    fn body(&mut self, node: &'t Node, context: ContextId, state: State) -> Exactly<Distribution> {
        if self.room(state) == Some(0) {
            return Ok(Distribution::nothing(state));
        }
        match &node.body {
            Body::Nothing => Ok(Distribution::nothing(state)),
            Body::Item(drop) => self.item(drop, context, state),
            Body::All(nodes) => self.list(nodes, Order::All, context, state),
            Body::First(nodes) => self.first(nodes, context, state),
            Body::Choice(choice) if node.is_round_table() => {
                let drops = self.choice(choice, context, state)?;
                self.with_event(node, RuleEvent::Rolled, drops)
            }
            Body::Choice(choice) => self.choice(choice, context, state),
            Body::Custom(custom) => self.custom(custom, context, state),
            Body::Table(rules) => {
                let address = Address::Table(Arc::as_ptr(rules));
                self.remember((address, context, state), |this| {
                    ensure_stack(|| this.list(&rules.nodes, Order::All, context, state))
                })
            }
        }
    }

    fn first(
        &mut self,
        mut nodes: &'t [Node],
        mut context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        // An entry affects only those after it.
        while let [earlier @ .., last] = nodes
            && self.skips(last, context, state)
        {
            nodes = earlier;
        }
        if self.slice.is_some() || nodes.iter().any(|node| node.analysis.uses.each_player) {
            context = self.add_context(Context {
                is_observed: true,
                ..self.context(context).clone()
            });
        }
        self.list(nodes, Order::First, context, state)
    }
}

// What happens to the rules themselves.
impl Evaluator<'_> {
    /// Adds `event` to each of the ways in `drops`, if figures are kept for it.
    fn with_event(
        &mut self,
        node: &Node,
        event: RuleEvent,
        drops: Distribution,
    ) -> Exactly<Distribution> {
        let key = Key::Rule(node.address(), event);
        if !self.question.options.by_rule || !self.records(key) {
            return Ok(drops);
        }
        let once = DropSums::of([KeySums::once(self.catalog.add(key, 1..=1, None), 1.0)]);
        let mut all = DistributionBuilder::default();
        for (end, sums) in drops.iter() {
            all.add(*end, once.then(sums), &mut self.budget)?;
        }
        Ok(all.finish())
    }

    /// Adds the events of a rule whose rolls are steps of their own to the first of them.
    pub(crate) fn after_first_roll(
        &mut self,
        node: &Node,
        context: ContextId,
        state: State,
        mut drops: Distribution,
    ) -> Exactly<Distribution> {
        if !self.question.options.by_rule {
            return Ok(drops);
        }
        if self.check(context, state, |eval| eval.is_available(&node.body))? {
            drops = self.with_event(node, RuleEvent::Ran, drops)?;
        }
        self.with_event(node, RuleEvent::Reached, drops)
    }

    /// The events of the rules in [`flattened`](Self::flattened).
    pub(crate) fn events_of_flattened(&mut self) -> DropSums {
        // A shared table may be there several times.
        let mut counts: IndexMap<Key, f64> = IndexMap::default();
        for node in &self.flattened {
            for event in [RuleEvent::Reached, RuleEvent::Ran] {
                *counts.entry(Key::Rule(node.address(), event)).or_default() += 1.0;
            }
        }
        DropSums::of(counts.into_iter().map(|(key, count)| KeySums {
            stacks: count,
            ..KeySums::once(self.catalog.add(key, 1..=1, None), count)
        }))
    }
}

// Choices and pity draws.
impl<'t> Evaluator<'t> {
    fn weigh(&mut self, choice: &Choice, context: ContextId, state: State) -> Exactly<Weights> {
        let open = self
            .states
            .history(state)
            .guarantees
            .get(&ptr::from_ref(choice).addr());
        let is_forced = open.is_some_and(|open| open.missing >= open.rolls_left);
        let weigh = |eval: &EvalContext<'_>| {
            let mut weighed = Weights::default();
            eval.weigh(choice, &mut weighed);
            if is_forced {
                weighed.keep_targets();
            }
            weighed
        };
        self.ask(context, state, weigh, |answer, other, mut asked| {
            let changed = choice.entries.iter().enumerate().filter(|(index, _)| {
                answer.weights[*index] != other.weights[*index]
                    || answer.groups.get(*index) != other.groups.get(*index)
                    || answer.is_target.get(*index) != other.is_target.get(*index)
            });
            let below = node::descendants(changed.map(|(_, entry)| entry)).into_iter();
            let items: HashSet<ItemId> = below.filter_map(|node| Some(node.item()?.item)).collect();
            asked.retain(|item| items.contains(item));
            asked
        })
    }

    fn choice(
        &mut self,
        choice: &'t Choice,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        if choice.tiers.is_empty() || self.question.pity().is_none() {
            let weighed = self.weigh(choice, context, state)?;
            return self.choose(choice, &weighed, None, context, state);
        }
        let key = (ptr::from_ref(choice), context, state.without_pity());
        if let Some(pick) = self.pity_picks.get(&key).cloned() {
            return self.draw_pick(&pick, state);
        }

        let weighed = self.weigh(choice, context, state)?;
        let draw = self.draw_of(choice, &weighed, context, state);
        if choice.entries.iter().any(|entry| self.draws_pity(entry)) {
            let Some(draw) = draw else {
                return self.choose(choice, &weighed, None, context, state);
            };
            return self.draw(&draw, state, |this, hit, state| {
                let group = Some(Group::after(&draw, hit));
                this.choose(choice, &weighed, group, context, state)
            });
        }
        let mut groups = Vec::new();
        if draw.is_some() {
            for group in 0..=2 * choice.tiers.len() {
                groups.push(self.choose(choice, &weighed, Some(Group(group)), context, key.2)?);
            }
        } else {
            groups.push(self.choose(choice, &weighed, None, context, key.2)?);
        }
        let pick = Rc::new(PityPick { draw, groups });
        self.pity_picks.insert(key, pick.clone());
        self.draw_pick(&pick, state)
    }

    /// The pick's draw, without the tiers that cannot affect the slice's key.
    fn draw_of(
        &mut self,
        choice: &Choice,
        weighed: &Weights,
        context: ContextId,
        state: State,
    ) -> Option<Draw> {
        let draw = weighed.draw(&choice.tiers)?;
        if self.slice.is_none() {
            return Some(draw);
        }
        let mut needed = HashSet::default();
        for (index, entry) in choice.entries.iter().enumerate() {
            // Under `at_least`, any entry can change the later rolls.
            let matters = choice.guarantee.is_some() || !self.skips(entry, context, state);
            if weighed.weights[index] > 0.0 && matters {
                needed.insert(weighed.groups[index]);
            }
        }
        let slice = self.slice.as_mut()?;
        Some(slice.narrow(draw, |group| needed.contains(&group)))
    }

    fn draw_pick(&mut self, pick: &PityPick, state: State) -> Exactly<Distribution> {
        let Some(draw) = &pick.draw else {
            return Ok(pick.groups[0].clone().with_pity_of(state));
        };
        self.draw(draw, state, |_, hit, state| {
            let drops = &pick.groups[Group::after(draw, hit).0];
            Ok(drops.clone().with_pity_of(state))
        })
    }

    /// A pity draw, and then `next` from the state that it leaves.
    fn draw(
        &mut self,
        draw: &Draw,
        state: State,
        mut next: impl FnMut(&mut Self, Option<Hit>, State) -> Exactly<Distribution>,
    ) -> Exactly<Distribution> {
        for tier in &draw.tiers {
            let found = self.draws.entry(tier.counter.name).or_default();
            if found.len() < 2 && !found.contains(draw) {
                found.push(draw.clone());
            }
        }
        self.check_size()?;
        let mut all = DistributionBuilder::default();
        for (hit, chance) in draw::results(draw, self.states.pity(state)) {
            let mut pity = self.states.pity(state).clone();
            pity.record(draw, hit);
            let pity = self.question.survey.miss_caps.apply(pity, |_| true);
            let after = self.states.with_pity(state, pity);
            for (end, sums) in next(self, hit, after)?.iter() {
                let mut events = self.events_of_draw(draw, hit, end.dropped);
                events = events.scaled(chance).then(sums);
                let end = EndState {
                    succeeded: false,
                    ..*end
                };
                all.add(end, events, &mut self.budget)?;
            }
        }
        Ok(all.finish())
    }

    fn events_of_draw(&mut self, draw: &Draw, hit: Option<Hit>, dropped: bool) -> DropSums {
        let mut rows = Vec::new();
        let mut add = |key: Key| {
            if self.records(key) {
                rows.push(KeySums::once(self.catalog.add(key, 1..=1, None), 1.0));
            }
        };
        for tier in &draw.tiers {
            add(Key::Draw(tier.counter.name));
        }
        if let Some(hit) = hit {
            let name = draw.tiers[hit.tier].counter.name;
            add(Key::Hit(name));
            if hit.featured {
                add(Key::FeaturedHit(name));
            }
            if !dropped {
                add(Key::EmptyHit(name));
            }
        }
        DropSums::of(rows)
    }

    /// One entry of `group`, or of the whole choice, by weight.
    fn choose(
        &mut self,
        choice: &'t Choice,
        weighed: &Weights,
        group: Option<Group>,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let mut weights: Vec<f64> = weighed.within(group).collect();
        let total: f64 = weights.iter().sum();
        if choice.deck.is_some() || choice.guarantee.is_some() {
            return self.choose_and_remember(choice, weighed, weights, context, state);
        }
        if total == 0.0 {
            return Ok(Distribution::nothing(state));
        }
        self.merge_alike(choice, &mut weights, state);
        // The last weight is that of choosing no entry.
        let none = choice.entries.len();
        for (index, entry) in choice.entries.iter().enumerate() {
            if weights[index] > 0.0 && self.skips(entry, context, state) {
                weights[none] += weights[index];
                weights[index] = 0.0;
            }
        }
        let shares = weights.iter().map(|weight| weight / total).enumerate();
        self.mix(shares, |this, index| match choice.entries.get(index) {
            Some(entry) => this.rule(entry, context, state),
            None => Ok(Distribution::nothing(state)),
        })
    }

    /// Moves the weights of alike items to one of them, so that their states do not multiply.
    ///
    /// The item that figures are kept for stays apart.
    fn merge_alike(&self, choice: &Choice, weights: &mut [f64], state: State) {
        let alike = &self.question.survey.alike;
        let history = self.states.history(state);
        let mut targets: HashMap<(ItemId, bool, bool, Option<u64>), usize> = HashMap::default();
        for (index, entry) in choice.entries.iter().enumerate() {
            let Some(item) = entry.item().map(|drop| drop.item) else {
                continue;
            };
            if weights[index] == 0.0 || !alike.is_in_class(item) {
                continue;
            }
            let first = alike.first(item);
            let slice = self.slice.as_ref();
            if item == first && slice.is_none_or(|slice| slice.item == Some(item)) {
                continue;
            }
            let is_gained = history.gained.contains(&item);
            let is_repeat = history.unique.contains(&item);
            let left = choice
                .deck
                .as_ref()
                .map(|rule| rule.copies_left(index, &history.memory));
            let target = *targets
                .entry((first, is_gained, is_repeat, left))
                .or_insert(index);
            if target != index {
                weights[target] += weights[index];
                weights[index] = 0.0;
            }
        }
    }

    fn unique_rolls(
        &mut self,
        choice: &'t Choice,
        rolls: Span,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let mut entries = choice.entries.iter();
        if entries.all(|entry| self.is_stateless(entry, context, state)) {
            let weights = self.weigh(choice, context, state)?.weights;
            let mut entries = Vec::new();
            for (entry, weight) in choice.entries.iter().zip(weights) {
                if weight > 0.0 && rolls.max > 0 {
                    entries.push((weight, self.rule(entry, context, State::EMPTY)?));
                }
            }
            return Ok(unique::stateless(entries, rolls, &mut self.budget)?.moved_to(state));
        }

        let mut by_chosen = IndexMap::from_iter([(Vec::new(), Distribution::nothing(state))]);
        let mut done = 0;
        let counts = unique::roll_counts(rolls, choice.entries.len());
        self.mix(counts, |this, count| {
            while done < count {
                by_chosen = this.one_more_unique(choice, &by_chosen, context)?;
                done += 1;
            }
            this.blend(by_chosen.values().map(|ways| (ways.clone(), 1.0)))
        })
    }

    /// Entries that read the state must be evaluated in the order that they are chosen.
    fn one_more_unique(
        &mut self,
        choice: &'t Choice,
        by_chosen: &IndexMap<Vec<usize>, Distribution>,
        context: ContextId,
    ) -> Exactly<IndexMap<Vec<usize>, Distribution>> {
        let mut next: IndexMap<Vec<usize>, Vec<(Distribution, f64)>> = IndexMap::default();
        for (chosen, ways) in by_chosen {
            for (state, way) in ways.split() {
                let mut weights = self.weigh(choice, context, state)?.weights;
                for index in chosen {
                    weights[*index] = 0.0;
                }
                let total: f64 = weights.iter().sum();
                if total == 0.0 {
                    // The pick has stopped. The state no longer changes, so it stays stopped.
                    next.entry(chosen.clone()).or_default().push((way, 1.0));
                    continue;
                }
                self.merge_alike(choice, &mut weights, state);
                for (index, entry) in choice.entries.iter().enumerate() {
                    if weights[index] == 0.0 {
                        continue;
                    }
                    self.budget.spend(unique::work_of_set(chosen.len()))?;
                    let after = self.follow(&way, Order::All, |this, state| {
                        this.rule(entry, context, state)
                    })?;
                    let mut chosen = chosen.clone();
                    chosen.insert(chosen.partition_point(|earlier| *earlier < index), index);
                    let share = weights[index] / total;
                    next.entry(chosen).or_default().push((after, share));
                }
            }
        }
        next.into_iter()
            .map(|(chosen, ways)| Ok((chosen, self.blend(ways)?)))
            .collect()
    }
}

/// The key of a `pick` in [`History::guarantees`], if it has `at_least`.
fn guarantee_address(body: &Body) -> Option<usize> {
    match body {
        Body::Choice(choice) if choice.guarantee.is_some() => Some(ptr::from_ref(&**choice).addr()),
        _ => None,
    }
}

// Variables, decks and guarantees.
impl<'t> Evaluator<'t> {
    fn follows(&self, key: MemoryKey) -> bool {
        self.slice
            .as_ref()
            .is_none_or(|slice| slice.has_memory(key))
    }

    /// The state after a rule's `update` and `exclusive`. `context` is that of its body.
    fn apply_effects(&mut self, node: &Node, context: ContextId, state: State) -> Exactly<State> {
        let tracked = &self.question.survey.memory;
        let extras = node.extras();
        let mut values = Vec::new();
        for update in &extras.update {
            let variable = &update.variable;
            if tracked.has(variable.name) && self.follows(MemoryKey::Variable(variable.name)) {
                values.push((
                    variable,
                    variable.fit(update.formula.number(&self.facts(context, state))),
                ));
            }
        }
        let group = extras
            .exclusive
            .filter(|group| self.follows(MemoryKey::Group(*group)));
        self.change_history(state, |history| {
            history.groups.extend(group);
            for (variable, value) in values {
                tracked.store(variable, value, &mut history.memory);
            }
        })
    }

    /// The state before the first of a rule's `rolls`.
    pub(crate) fn open_guarantee(
        &mut self,
        node: &Node,
        rolls: u64,
        state: State,
    ) -> Exactly<State> {
        let Body::Choice(choice) = &node.body else {
            return Ok(state);
        };
        let Some(guarantee) = choice.guarantee.as_ref().filter(|_| rolls > 0) else {
            return Ok(state);
        };
        let open = OpenGuarantee {
            missing: guarantee.count,
            rolls_left: rolls,
        };
        self.change_history(state, |history| {
            history
                .guarantees
                .insert(ptr::from_ref(&**choice).addr(), open);
        })
    }

    /// Like [`choose`](Self::choose), where the choice itself changes the state.
    fn choose_and_remember(
        &mut self,
        choice: &'t Choice,
        weighed: &Weights,
        mut weights: Vec<f64>,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let address = ptr::from_ref(choice).addr();
        let tracked = &self.question.survey.memory;
        let total: f64 = weights.iter().sum();
        if total == 0.0 {
            let after = self.change_history(state, |history| history.count_roll(address, false))?;
            return Ok(Distribution::nothing(after));
        }
        if let Some(classes) = self.card_classes(choice, context, state) {
            cards::merge(&classes, &mut weights);
        }
        self.merge_alike(choice, &mut weights, state);
        let shares = weights.iter().map(|weight| weight / total).enumerate();
        self.mix(shares, |this, index| {
            let after = this.change_history(state, |history| {
                history.count_roll(address, weighed.is_target.get(index) == Some(&true));
                if let Some(rule) = &choice.deck {
                    tracked.draw(rule, index, weighed.refills_deck, &mut history.memory);
                }
            })?;
            this.rule(&choice.entries[index], context, after)
        })
    }

    /// The entries of a deck that the slice need not tell apart.
    fn card_classes(
        &mut self,
        choice: &Choice,
        context: ContextId,
        state: State,
    ) -> Option<CardClasses> {
        let deck = choice.deck.as_ref()?.deck.name;
        let slice = self.slice.as_ref()?;
        let uses = self.question.table.0.analysis.uses;
        // With these, any entry may be removed from the choice.
        if uses.skip_owned
            || uses.unique_items
            || slice.has_grown
            || !slice.deck_classes.can_merge(deck)
        {
            return None;
        }
        // A `limit` changes the classes, and is not part of the context.
        let known = slice
            .deck_classes
            .get(choice, context)
            .filter(|_| !uses.many_states);
        if known.is_some() {
            return known;
        }
        let classes = cards::classes(choice, |entry| {
            self.card_effect(entry, slice, context, state)
        });
        let slice = self.slice.as_mut()?;
        slice.has_grown |= !slice.deck_classes.add(deck, choice, context, &classes);
        Some(classes)
    }

    fn card_effect(
        &self,
        entry: &Node,
        slice: &Slice,
        context: ContextId,
        state: State,
    ) -> Option<CardEffect> {
        if self.question.options.by_rule && slice.has_rule(entry, self.context(context).rarity) {
            return None;
        }
        if cards::is_blank(entry) {
            return Some(CardEffect::Nothing);
        }
        if entry.analysis.certainty == Certainty::Sure && self.skips(entry, context, state) {
            return Some(CardEffect::Unseen);
        }
        let amount = cards::plain_amount(entry)?;
        let context = self.context(context);
        let is_key = slice.has_rule(entry, context.rarity);
        // The mean amount of a rarity is added up from its items afterwards.
        let ignores_amount =
            !is_key || (slice.is_for_figures && matches!(slice.key, Key::Rarity(_)));
        let wanted = self.question.wanted.as_ref().filter(|_| is_key);
        if wanted.is_some_and(|wanted| !wanted.props.is_empty()) {
            return None;
        }
        let item = entry.item()?.item;
        Some(CardEffect::Stack {
            is_key,
            target: wanted.and_then(|wanted| wanted.is_joint_target(item).then_some(item)),
            is_hidden: entry.extras().hidden,
            rarity: entry
                .rarity
                .or(context.rarity)
                .or(entry.item()?.listed_rarity())
                .filter(|_| is_key),
            amount: (!ignores_amount || context.scale != Fraction::ONE).then_some(amount),
        })
    }
}

// Stacks and custom rules.
impl<'t> Evaluator<'t> {
    fn item(&mut self, drop: &ItemDrop, context: ContextId, state: State) -> Exactly<Distribution> {
        let nothing = Distribution::nothing(state);
        if self.room(state) == Some(0)
            || self.check(context, state, |eval| eval.excludes(drop.item))?
        {
            return Ok(nothing);
        }
        let counts = drop.amount.counts(&self.facts(context, state));
        let Context { scale, round, .. } = *self.context(context);
        if let Some(pool) = &drop.stock
            && self.question.survey.tracks_stock
        {
            // A pool that can run out is evaluated amount by amount.
            if counts.len() > STATE_BUDGET as u64 {
                return Err(Intractable);
            }
            let left = self.states.history(state).stock_left(pool);
            let amounts = amount::outcomes(counts, scale, round)
                .map(|(amount, chance)| (amount.min(left), chance));
            return self.mix(amounts, |this, amount| {
                if amount == 0 {
                    return Ok(nothing.clone());
                }
                let after = this.change_history(state, |history| {
                    *history.taken.entry(pool.name).or_default() += amount;
                })?;
                this.stack(drop, amount as f64, amount..=amount, context, after)
            });
        }
        let Some(stacks) = amount::scaled(counts, scale, round)? else {
            return Ok(nothing);
        };
        let dropped = self.stack(drop, stacks.mean, stacks.range, context, state)?;
        if stacks.chance == 1.0 {
            return Ok(dropped);
        }
        self.blend([(dropped, stacks.chance), (nothing, 1.0 - stacks.chance)])
    }

    /// One stack surely drops.
    fn stack(
        &mut self,
        drop: &ItemDrop,
        mean: f64,
        range: RangeInclusive<u64>,
        context: ContextId,
        mut state: State,
    ) -> Exactly<Distribution> {
        let survey = &self.question.survey;
        let item = drop.item;
        let tracked = match &self.question.wanted {
            Some(wanted) => Some(self.track(wanted, drop, mean, range.clone(), context, state)?),
            None => None,
        };
        let context = self.context(context);
        let rarity = context.rarity.or(drop.listed_rarity());
        let is_muted = context.is_muted;
        let is_followed = self.slice.as_ref().is_none_or(|slice| slice.has_item(item));
        let is_unique = is_followed && context.unique_items;
        let is_watched = is_followed && survey.watches(item);
        if is_unique || is_watched || self.room(state).is_some() {
            state = self.change_history(state, |history| {
                if is_unique {
                    history.unique.insert(item);
                }
                if is_watched {
                    history.gained.insert(item);
                }
                history.room = history.room.map(|room| room - 1);
            })?;
        }

        let mut keys = Key::of_stack(item, rarity, survey.listing.has_several_rarities(item));
        if self.question.options.by_outcome {
            let has_own_range = drop.stock.is_none() || !survey.tracks_stock;
            let amounts = has_own_range.then_some([*range.start(), *range.end()]);
            keys.push(Key::Outcome(item, rarity, amounts));
        }
        let mut rows = Vec::new();
        for key in keys {
            if !is_muted && self.records(key) {
                let id = self.catalog.add(key, range.clone(), rarity);
                rows.push(KeySums::once(id, mean));
            }
        }
        let mut sums = DropSums::of(rows);
        if let Some(tracked) = tracked.filter(|_| !is_muted) {
            sums = sums.then(&tracked);
        }
        Ok(Distribution::sure(state, true, sums))
    }

    fn custom(
        &mut self,
        custom: &'t Custom,
        context: ContextId,
        state: State,
    ) -> Exactly<Distribution> {
        let nothing = Distribution::nothing(state);
        let Some(code) = &custom.code else {
            return Ok(nothing);
        };
        let query = CustomQuery::new(&custom.call, self.facts(context, state));
        let outcomes = code.odds(&query).ok_or(Intractable)?;
        self.code_reads_kills |= query.read_kills.get();
        let total: f64 = outcomes.iter().map(|outcome| outcome.chance).sum();
        let are_chances = outcomes.iter().all(|outcome| outcome.chance >= 0.0);
        if !are_chances || total > 1.0 + 1e-9 {
            return Err(Intractable);
        }
        let mut ways: Vec<(&[CustomStep], f64)> = outcomes
            .iter()
            .map(|outcome| (&outcome.steps[..], outcome.chance))
            .collect();
        if total < 1.0 - ROUNDING {
            ways.push((&[], 1.0 - total));
        }
        self.mix(ways, |this, steps| {
            let mut so_far = nothing.clone();
            for step in steps {
                so_far = this.follow(&so_far, Order::All, |this, state| match *step {
                    CustomStep::Drop(item, amount) => {
                        this.item(&ItemDrop::plain(item, amount), context, state)
                    }
                    CustomStep::Run(index) => match custom.rules.get(index) {
                        Some(rule) => this.rule(rule, context, state),
                        None => Ok(Distribution::nothing(state)),
                    },
                })?;
            }
            Ok(so_far)
        })
    }
}
