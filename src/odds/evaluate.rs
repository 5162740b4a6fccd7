//! Works out every way that a rule can go. It follows the roll in `roll::run` step for step.

mod choice;
mod drop;
mod spread;
mod state;

use std::{cell::Cell, sync::Arc};

use self::choice::Plan;
pub(super) use self::{
    spread::{Ending, Spread},
    state::{Context, ContextId, State, StateId},
};
use super::{Exactly, Intractable, OddsOptions, STATE_BUDGET, catalog::Catalog};
use crate::{
    Encounter, ItemId, Limit, Symbol, Table,
    chance::Draw,
    collections::{HashMap, HashSet, IndexMap, IndexSet},
    format::{EachPlayer, spelling::Span},
    recursion::with_room,
    table::{
        choice::Choice,
        footprint::Footprint,
        node::{self, Body, Node, Outcome},
        situation::{Facts, Situation},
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
    pub(super) fn new(table: &'t Table, encounter: &'t Encounter, options: OddsOptions, timeline: Timeline) -> Self {
        let footprint = table.0.footprint;
        let nodes = if footprint.uses.pity || footprint.uses.skip_owned || footprint.uses.stock {
            table.nodes()
        } else {
            Vec::new()
        };
        let mut settles_after = HashMap::default();
        for tier in nodes.iter().flat_map(|node| node.tiers()) {
            let most: &mut u64 = settles_after.entry(tier.counter.rules.name).or_default();
            *most = tier.curve(0.0).settles_after().max(*most);
        }
        let skipping = node::descendants(nodes.iter().copied().filter(|node| node.extras().skip_owned));
        let smallest_pool =
            nodes.iter().filter_map(|node| node.item()?.stock.as_ref()).map(|pool| pool.schedule.full()).min();
        let mut evaluator = Self {
            table,
            encounter,
            options,
            timeline,
            catalog: Catalog::default(),
            draws: IndexMap::default(),
            settles_after,
            watched: skipping.into_iter().filter_map(Node::item).map(|drop| drop.item).collect(),
            has_custom_code: nodes.iter().any(|node| matches!(node.body, Body::Custom(_))),
            // Even a pool that is only just emptied matters: it is then sold out for the rules that follow.
            tracks_stock: smallest_pool
                .is_some_and(|pool| footprint.stock_taken * encounter.party_size() as f64 >= pool as f64),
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
        let stays_blank = |spread: &Spread| spread.iter().all(|(ending, _)| ending.state == StateId::BLANK);
        self.known.retain(|(.., state), spread| *state == StateId::BLANK && stays_blank(spread));
        self.work = 0;
    }

    pub(super) fn spend(&mut self, work: u64, state: StateId) -> Exactly<()> {
        self.work = self.work.saturating_add(work.saturating_mul(if state == StateId::BLANK { 1 } else { 16 }));
        let is_within = self.work <= WORK_BUDGET && self.states.len().max(self.contexts.len()) <= STATE_BUDGET;
        if is_within { Ok(()) } else { Err(Intractable) }
    }

    pub(super) fn has_pity(&self) -> bool {
        self.encounter.pity(0).is_some()
    }

    /// Whether any rule's drops can matter to any later rule.
    pub(super) fn is_entangled(&self) -> bool {
        self.tracks_stock || self.table.0.footprint.uses.skip_owned
    }

    /// Whether rules with this footprint differ from kill to kill.
    pub(super) fn varies(&self, footprint: &Footprint) -> bool {
        (footprint.uses.pity && self.has_pity())
            || (footprint.kills_horizon > 0 && self.timeline == Timeline::Advancing)
    }

    /// Whether `node` neither reads nor changes the state, so that it can be worked out once for all states.
    fn is_stateless(&self, node: &Node, context: ContextId, state: StateId) -> bool {
        let (uses, context) = (node.footprint.uses, self.context(context));
        let is_excluding = context.unique_items || self.table.0.footprint.uses.skip_owned;
        !(is_excluding
            || self.varies(&node.footprint)
            || (uses.stock && self.tracks_stock)
            || self.state(state).room.is_some())
    }

    pub(super) fn facts(&self, context: ContextId, state: StateId) -> Facts<'_> {
        self.encounter.facts(0, self.state(state).kills, &self.context(context).bound, &self.mistyped)
    }

    pub(super) fn look<T>(
        &mut self,
        context: ContextId,
        state: StateId,
        question: impl FnOnce(&Situation<'_>) -> T,
    ) -> Exactly<T> {
        let work = Cell::new(0);
        let answer = question(&Situation {
            facts: self.facts(context, state),
            unique_items: self.context(context).unique_items,
            skip_owned: self.context(context).skip_owned,
            supply: &state::Supplied { state: self.state(state), encounter: self.encounter },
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

    pub(super) fn list(
        &mut self,
        nodes: &'t [Node],
        order: Order,
        context: ContextId,
        state: StateId,
    ) -> Exactly<Spread> {
        let mut spread = Spread::nothing(state);
        let mut rest = nodes;
        // A `limit` is the only state that can make a rule stateful, and it holds for the whole list.
        while !rest.is_empty() {
            let stateless = rest.iter().take_while(|node| self.is_stateless(node, context, state)).count();
            let (now, later) = rest.split_at(stateless.max(1));
            rest = later;
            spread = self.follow(&spread, order, state, |this, state| match stateless {
                0 => this.rule(&now[0], context, state),
                _ if state == StateId::BLANK => this.halves(now, order, context),
                _ => {
                    let place = Place::List(now.as_ptr(), now.len(), order);
                    Ok(this
                        .remembered(place, context, StateId::BLANK, |this| this.halves(now, order, context))?
                        .moved_to(state))
                }
            })?;
        }
        Ok(spread)
    }

    /// A stateless list, by halves, so that a long one takes n log n steps.
    fn halves(&mut self, nodes: &'t [Node], order: Order, context: ContextId) -> Exactly<Spread> {
        let (left, right) = match nodes {
            [node] => return self.rule(node, context, StateId::BLANK),
            _ => nodes.split_at(nodes.len() / 2),
        };
        let left = self.halves(left, order, context)?;
        if order == Order::First && left.iter().all(|(ending, _)| ending.succeeded) {
            return Ok(left);
        }
        let right = self.halves(right, order, context)?;
        self.follow(&left, order, StateId::BLANK, |_, _| Ok(right.clone()))
    }

    /// A rule with its chains.
    pub(super) fn rule(&mut self, node: &'t Node, outer: ContextId, state: StateId) -> Exactly<Spread> {
        if self.state(state).room == Some(0) {
            return Ok(Spread::nothing(state));
        }
        if state != StateId::BLANK && self.is_stateless(node, outer, state) {
            let work_out = |this: &mut Self| this.rule(node, outer, StateId::BLANK);
            return Ok(self.remembered(Place::Rule(node), outer, StateId::BLANK, work_out)?.moved_to(state));
        }
        self.check_party(node, outer, state)?;
        let extras = node.extras();
        let (around, inside) = self.enter(node, outer, state);
        let is_possible =
            self.look(inside, state, |situation| situation.allows(node) && situation.is_supplied(&node.body))?;
        if !is_possible {
            let chain = self.list(&extras.on_failed_condition, Order::All, around, state)?;
            return self.relabel(&chain, state, |_, ending| Ending { succeeded: false, ..ending });
        }

        let before = self.state(state).clone();
        let limited = extras.limit.map_or(before.room, |limit| Some(limit.min(before.room.unwrap_or(u64::MAX))));
        let ends_unique = extras.unique_items && !self.context(outer).unique_items;
        let start = if limited == before.room { state } else { self.intern(State { room: limited, ..before.clone() }) };
        let body = self.gate(node, inside, start)?;
        let body = self.relabel(&body, state, |this, ending| {
            let mut state = ending.state;
            if extras.limit.is_some() || ends_unique {
                let mut after = this.state(state).clone();
                let used = limited.zip(after.room).map_or(0, |(limited, left)| limited - left);
                after.room = before.room.map(|room| room - used);
                after.unique.retain(|_| !ends_unique);
                state = this.intern(after);
            }
            Ending { state, dropped: ending.dropped, succeeded: ending.dropped }
        })?;
        if !extras.has_chains() {
            return Ok(body);
        }
        self.bind(
            &body,
            state,
            |ending, _| ending.succeeded,
            |this, ending| {
                let outcome = if ending.succeeded { Outcome::Success } else { Outcome::FailedRoll };
                this.list(extras.chain(outcome), Order::All, around, ending.state)
            },
        )
    }

    /// The odds are the killer's. They are exact unless what the others get can change what the killer gets.
    fn check_party(&self, node: &Node, context: ContextId, state: StateId) -> Exactly<()> {
        let Some(each) = node.extras().each_player.filter(|_| self.encounter.players.len() > 1) else { return Ok(()) };
        let shares_pity = node.footprint.uses.pity && self.encounter.players[0].pity.is_none() && self.has_pity();
        let others_matter = self.state(state).room.is_some()
            || (each == EachPlayer::Copy && node.footprint.uses.memory)
            || self.tracks_stock
            || (each == EachPlayer::Roll && (shares_pity || self.context(context).is_observed));
        if others_matter { Err(Intractable) } else { Ok(()) }
    }

    /// The contexts of a rule's chains and of its body.
    pub(super) fn enter(&mut self, node: &Node, outer: ContextId, state: StateId) -> (ContextId, ContextId) {
        let is_first = matches!(node.body, Body::First(_) | Body::Custom(_));
        let observes = node.footprint.uses.each_player && (is_first || node.extras().has_chains());
        if node.extras.is_none() && node.rarity.is_none() && !observes {
            return (outer, outer);
        }
        let (extras, context) = (node.extras(), self.context(outer));
        let around =
            Context { is_muted: context.is_muted || (extras.hidden && !self.options.hidden), ..context.clone() };
        let bound = self.facts(outer, state).bind(node);
        let facts = Facts { bound: &bound, ..self.facts(outer, state) };
        let inside = Context {
            scale: extras.scale.as_ref().map_or(context.scale, |scale| context.scale.times(scale.value(&facts))),
            rarity: node.rarity.or(context.rarity),
            unique_items: context.unique_items || extras.unique_items,
            skip_owned: context.skip_owned || extras.skip_owned,
            is_observed: context.is_observed || observes,
            is_muted: around.is_muted,
            bound,
        };
        (self.intern_context(around), self.intern_context(inside))
    }

    /// The chance, and then the rolls.
    fn gate(&mut self, node: &'t Node, context: ContextId, state: StateId) -> Exactly<Spread> {
        let Some(chance) = &node.chance else { return self.rolls(node, context, state) };
        let chance = chance.value(&self.facts(context, state)).to_f64();
        if let Some(tier) = node.extras().pity.as_ref().filter(|_| self.has_pity()) {
            if !self.look(context, state, |situation| situation.can_drop_from_inside(node))? {
                return Ok(Spread::nothing(state));
            }
            return self.draw(&tier.draw_on_chance(chance), state, |this, hit, state| match hit {
                Some(_) => this.rolls(node, context, state),
                None => Ok(Spread::nothing(state)),
            });
        }
        self.mix([(true, chance), (false, 1.0 - chance)], state, |this, passed| {
            if passed { this.rolls(node, context, state) } else { Ok(Spread::nothing(state)) }
        })
    }

    fn rolls(&mut self, node: &'t Node, context: ContextId, state: StateId) -> Exactly<Spread> {
        let rolls = node.rolls.span(&self.facts(context, state));
        match &node.body {
            _ if rolls.max > Limit::Rolls.max() => Err(Intractable),
            Body::Choice(choice) if choice.unique => self.unique_rolls(choice, rolls, context, state),
            body if rolls == Span::exactly(1) => self.body(body, context, state),
            body if rolls.max > 0 && state == StateId::BLANK && !self.context(context).unique_items => {
                let once = self.body(body, context, state)?;
                self.repeat_stateless(&once, rolls)
            }
            body => self.repeat(rolls, state, |this, state| {
                this.remembered(Place::Body(body), context, state, |this| this.body(body, context, state))
            }),
        }
    }

    /// One run of a body.
    pub(super) fn body(&mut self, body: &'t Body, context: ContextId, state: StateId) -> Exactly<Spread> {
        match body {
            _ if self.state(state).room == Some(0) => Ok(Spread::nothing(state)),
            Body::Nothing => Ok(Spread::nothing(state)),
            Body::Item(drop) => self.item(drop, context, state),
            Body::All(nodes) => self.list(nodes, Order::All, context, state),
            Body::First(nodes) => self.list(nodes, Order::First, context, state),
            Body::Choice(choice) => self.choice(choice, context, state),
            Body::Custom(custom) => self.custom(custom, context, state),
            Body::Table(rules) => {
                let place = Place::List(rules.nodes.as_ptr(), rules.nodes.len(), Order::All);
                self.remembered(place, context, state, |this| {
                    with_room(|| this.list(&rules.nodes, Order::All, context, state))
                })
            }
        }
    }
}
