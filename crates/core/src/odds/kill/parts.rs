//! Splits a kill into parts that cannot affect one another, so that their states add up and do not
//! multiply.

use std::{iter, ptr};

use super::{
    distribution::{Combine, Distribution, Order},
    evaluator::{Evaluator, Timeline},
    settling::Lasting,
    state::{Context, State},
};
use crate::{
    ItemId, Symbol, Table,
    formula::Formula,
    memory::MemoryKey,
    odds::{
        asking::{formulas, keys::ContextId, listing::Listing, tracked::TrackedMemory},
        math::budget::Exactly,
    },
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        recursion::ensure_stack,
        sort::ColdSort,
    },
    table::node::{self, Body, Node},
};

/// Some consecutive rules, or one roll of a rule.
///
/// Each roll of a ten-pull is a step, so that no step has the end states of all ten.
#[derive(Clone, Copy)]
pub(crate) struct KillStep<'t> {
    /// Its place in the kill.
    pub(crate) position: usize,
    pub(crate) nodes: &'t [Node],
    /// Whether it is one roll of the only node's body, and `context` is that of the body.
    pub(super) is_one_roll: bool,
    /// Whether the enclosing `unique_items` ends with it.
    ends_unique: bool,
    /// On the first roll of a `pick`: how many it has, for its `at_least`.
    starts_rolls: Option<u64>,
    pub(crate) context: ContextId,
}

impl<'t> KillStep<'t> {
    /// Whether it can affect what the evaluator's slice follows.
    pub(crate) fn matters(&self, evaluator: &Evaluator<'t>) -> bool {
        let mut nodes = self.nodes.iter();
        self.ends_unique || nodes.any(|node| !evaluator.skips(node, self.context, State::EMPTY))
    }

    pub(crate) fn evaluate(
        &self,
        evaluator: &mut Evaluator<'t>,
        state: State,
    ) -> Exactly<Distribution> {
        let drops = if !self.is_one_roll {
            evaluator.list(self.nodes, Order::All, self.context, state)?
        } else if evaluator.skips(&self.nodes[0], self.context, state) {
            Distribution::nothing(state)
        } else {
            let start = match self.starts_rolls {
                Some(rolls) => evaluator.open_guarantee(&self.nodes[0], rolls, state)?,
                None => state,
            };
            let drops = evaluator.one_roll(&self.nodes[0], self.context, start)?;
            match self.starts_rolls {
                Some(_) => {
                    evaluator.after_first_roll(&self.nodes[0], self.context, state, drops)?
                }
                None => drops,
            }
        };
        evaluator.grow_slice();
        if !self.ends_unique {
            return Ok(drops);
        }
        evaluator.map_ends(drops, |evaluator, mut end| {
            end.state = evaluator.change_history(end.state, |history| history.unique.clear())?;
            Ok(end)
        })
    }
}

/// Steps that share state with each other, and with no other step.
#[derive(Default)]
pub(crate) struct Part<'t> {
    /// In the order that they run.
    pub(crate) steps: Vec<KillStep<'t>>,
    pub(crate) counters: HashSet<Symbol>,
    /// Whether it changes a variable or a deck that a later kill reads.
    pub(crate) has_memory: bool,
}

impl Part<'_> {
    pub(crate) fn join(&mut self, other: Self) {
        self.steps.extend(other.steps);
        self.steps.cold_sort_by_key(|step| step.position);
        self.counters.extend(other.counters);
        self.has_memory |= other.has_memory;
    }

    /// The state in which the killer starts this part of their next kill.
    pub(crate) fn start(&self, evaluator: &mut Evaluator<'_>) -> State {
        let question = evaluator.question;
        let present = question.pity().cloned().unwrap_or_default();
        let pity = question.survey.miss_caps.apply(present, |counter| {
            let slice = evaluator.slice.as_ref();
            self.counters.contains(&counter) && slice.is_none_or(|slice| slice.has_counter(counter))
        });
        evaluator.states.with_pity(State::EMPTY, pity)
    }

    /// Adds what this part may drop to `listing`.
    pub(crate) fn list_into(&self, listing: &mut Listing, evaluator: &Evaluator<'_>) {
        for step in &self.steps {
            listing.add(step.nodes, evaluator.context(step.context).rarity, true);
            if evaluator.question.options.by_rule {
                listing.add_rules(step.nodes);
            }
        }
    }

    /// Its variables, if its steps share nothing else.
    pub(super) fn only_variables(&self, evaluator: &Evaluator<'_>) -> Option<IndexSet<Symbol>> {
        let is_unique = |step: &KillStep<'_>| evaluator.context(step.context).unique_items;
        if self.steps.iter().any(is_unique) {
            return None;
        }
        let links = self.steps.iter().flat_map(|step| links_of(step, evaluator));
        let names = links.map(|link| match link {
            Link::Memory(MemoryKey::Variable(name)) => Some(name),
            _ => None,
        });
        names.collect()
    }

    /// The counters, variables and decks that it reads or changes.
    pub(super) fn lasting_state(&self, evaluator: &Evaluator<'_>) -> HashSet<Lasting> {
        let links = self.steps.iter().flat_map(|step| links_of(step, evaluator));
        let lasting = links.filter_map(|link| match link {
            Link::Counter(name) => Some(Lasting::Counter(name)),
            Link::Memory(MemoryKey::Variable(name)) => Some(Lasting::Variable(name)),
            Link::Memory(MemoryKey::Deck(name)) => Some(Lasting::Deck(name)),
            _ => None,
        });
        lasting.collect()
    }

    pub(crate) fn reads_kills(&self) -> bool {
        let mut nodes = self.steps.iter().flat_map(|step| step.nodes);
        nodes.any(|node| node.analysis.kills_horizon > 0)
    }
}

/// State that two steps can share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    Counter(Symbol),
    Item(ItemId),
    AnyItem,
    Stock,
    Memory(MemoryKey),
    /// The rolls of one `at_least`.
    Guarantee(*const Node),
    /// One `unique_items`, by the number that ended before it.
    Unique(usize),
}

pub fn split<'t>(evaluator: &mut Evaluator<'t>) -> Vec<Part<'t>> {
    let steps = steps(evaluator, &evaluator.question.table);
    group(evaluator, steps)
}

/// Lays out one kill of `table`, whose rules must be among those of the evaluator's question.
pub(crate) fn steps<'t>(evaluator: &mut Evaluator<'t>, table: &'t Table) -> Vec<KillStep<'t>> {
    let question = evaluator.question;
    let mut steps = Vec::new();
    for (rules, counts) in question.options.lists(table, &question.encounter) {
        let context = evaluator.add_context(Context::root(!counts));
        flatten(evaluator, &rules.nodes, context, &mut steps);
    }

    steps
}

/// Puts the steps that share state into one part. A step's position becomes its index in `steps`.
pub(crate) fn group<'t>(evaluator: &Evaluator<'t>, mut steps: Vec<KillStep<'t>>) -> Vec<Part<'t>> {
    // Union-find: each step points to an earlier step of its part, and the first one to itself.
    let mut parents: Vec<usize> = (0..steps.len()).collect();
    let mut first_users: HashMap<Link, usize> = HashMap::default();
    let mut ended_uniques = 0;
    for (position, step) in steps.iter_mut().enumerate() {
        step.position = position;
        let mut links = links_of(step, evaluator);
        if evaluator.context(step.context).unique_items {
            links.push(Link::Unique(ended_uniques));
        }
        ended_uniques += usize::from(step.ends_unique);
        for link in links {
            let other = first_of_part(&mut parents, *first_users.entry(link).or_insert(position));
            let own = first_of_part(&mut parents, position);
            parents[own.max(other)] = own.min(other);
        }
    }

    let mut parts: IndexMap<usize, Part<'t>> = IndexMap::default();
    for step in steps {
        let first = first_of_part(&mut parents, step.position);
        parts.entry(first).or_default().steps.push(step);
    }
    for (link, position) in first_users {
        let part = &mut parts[&first_of_part(&mut parents, position)];
        match link {
            Link::Counter(counter) => {
                part.counters.insert(counter);
            }
            Link::Memory(MemoryKey::Variable(_) | MemoryKey::Deck(_)) => part.has_memory = true,
            _ => {}
        }
    }
    parts.into_values().collect()
}

fn first_of_part(parents: &mut [usize], mut step: usize) -> usize {
    while parents[step] != step {
        parents[step] = parents[parents[step]];
        step = parents[step];
    }
    step
}

fn links_of(step: &KillStep<'_>, evaluator: &Evaluator<'_>) -> Vec<Link> {
    let survey = &evaluator.question.survey;
    let mut links = Vec::new();
    if survey.watched.has_all() {
        links.push(Link::AnyItem);
    }
    let with_state = step.nodes.iter().filter(|node| {
        evaluator.draws_pity(node)
            || evaluator.involves_ownership(node, step.context)
            || (survey.tracks_stock && node.analysis.uses.stock)
            || node.analysis.uses.memory
    });
    if step.is_one_roll
        && matches!(&step.nodes[0].body, Body::Choice(choice) if choice.guarantee.is_some())
    {
        links.push(Link::Guarantee(ptr::from_ref(&step.nodes[0])));
    }
    for node in node::descendants(with_state) {
        if node.analysis.uses.memory {
            links.extend(
                memory_of(node, &survey.memory)
                    .into_iter()
                    .map(Link::Memory),
            );
        }
        for tier in node.tiers().iter().filter(|_| evaluator.draws_pity(node)) {
            let rules = &tier.counter.rules;
            let resetters = rules.reset_by.as_deref().unwrap_or_default();
            links.push(Link::Counter(rules.name));
            links.extend(resetters.iter().copied().map(Link::Counter));
        }
        if node.analysis.uses.owned {
            let counted = node.all_formulas().flat_map(Formula::owned_items);
            links.extend(counted.map(|(item, _)| Link::Item(item)));
        }
        let Some(drop) = node.item() else { continue };
        if survey.watches(drop.item) {
            links.push(Link::Item(drop.item));
        }
        if survey.tracks_stock && drop.stock.is_some() {
            links.push(Link::Stock);
        }
    }
    links
}

/// What `node` itself reads or changes, as far as that is part of a state.
fn memory_of(node: &Node, tracked: &TrackedMemory) -> Vec<MemoryKey> {
    let extras = node.extras();
    let mut variables: Vec<_> = node
        .all_formulas()
        .flat_map(|formula| tracked.read_by(formula))
        .collect();
    variables.extend(extras.update.iter().map(|update| update.variable.name));
    if let Body::Custom(custom) = &node.body {
        variables.extend(
            custom
                .call
                .definitions
                .variables()
                .map(|variable| variable.name),
        );
    }
    variables.retain(|name| tracked.has(*name));
    let deck = node.deck().map(|rule| MemoryKey::Deck(rule.deck.name));
    let group = extras.exclusive.map(MemoryKey::Group);
    variables
        .into_iter()
        .map(MemoryKey::Variable)
        .chain(deck)
        .chain(group)
        .collect()
}

/// Lays rules out as steps. It looks through groups and tables that only wrap rules with state.
fn flatten<'t>(
    evaluator: &mut Evaluator<'t>,
    nodes: &'t [Node],
    context: ContextId,
    steps: &mut Vec<KillStep<'t>>,
) {
    const MAX_STEPS: usize = 1000;
    let mut rest = nodes;
    while let Some(node) = rest.first() {
        let plain = rest
            .iter()
            .take_while(|node| is_plain(evaluator, node, context))
            .count();
        let (now, later) = rest.split_at(plain.max(1));
        rest = later;
        let whole = KillStep {
            position: 0,
            nodes: now,
            is_one_roll: false,
            ends_unique: false,
            starts_rolls: None,
            context,
        };
        let Some((rolls, inside)) = fixed_rolls(evaluator, node, context)
            .filter(|(rolls, _)| steps.len() + rolls <= MAX_STEPS)
        else {
            steps.push(whole);
            continue;
        };
        let before = steps.len();
        if rolls == 1 && matches!(node.body, Body::All(_) | Body::Table(_)) {
            evaluator.flattened.push(node);
            ensure_stack(|| flatten(evaluator, node.body.children(), inside, steps));
        } else {
            let roll = KillStep {
                is_one_roll: true,
                context: inside,
                ..whole
            };
            steps.extend(iter::repeat_n(roll, rolls));
            steps[before].starts_rolls = Some(rolls as u64);
        }
        if let Some(last) = steps[before..].last_mut()
            && node.extras().unique_items
            && !evaluator.context(context).unique_items
        {
            last.ends_unique = true;
        }
    }
}

/// Whether `node` can differ from kill to kill, or drops a target. Such rules get their own steps.
fn varies(evaluator: &Evaluator<'_>, node: &Node, context: ContextId) -> bool {
    evaluator.draws_pity(node)
        || node.analysis.uses.memory
        || evaluator.involves_ownership(node, context)
        || (evaluator.timeline == Timeline::Advancing && node.analysis.kills_horizon > 0)
        || evaluator.drops_target(node, context)
}

/// Plain rules are cheap and cannot exceed a budget, so neighbours share a step.
fn is_plain(evaluator: &Evaluator<'_>, node: &Node, context: ContextId) -> bool {
    let uses = node.analysis.uses;
    !(varies(evaluator, node, context)
        || uses.many_states
        || uses.unique_items
        || uses.each_player
        || uses.random)
}

/// If a varying rule only runs its body a fixed number of times: that number, and the body's context.
fn fixed_rolls(
    evaluator: &mut Evaluator<'_>,
    node: &Node,
    context: ContextId,
) -> Option<(usize, ContextId)> {
    let extras = node.extras();
    let is_for_party =
        extras.each_player.is_some() && evaluator.question.encounter.players.len() > 1;
    let is_unique_pick = matches!(&node.body, Body::Choice(choice) if choice.unique);
    let does_more = node.chance.is_some()
        || extras.has_chains()
        || extras.has_effects()
        || extras.limit.is_some()
        || node.has_random_with();
    if !varies(evaluator, node, context) || does_more || is_unique_pick || is_for_party {
        return None;
    }
    if evaluator.keeps_own_state(node, context) {
        return None;
    }
    if evaluator.timeline == Timeline::Advancing && formulas::rule_reads_kills(node) {
        return None;
    }
    let changing = &evaluator.play.changing;
    let changes = |formula: &Formula| {
        formula
            .facts()
            .iter()
            .any(|own| changing.contains(&own.name))
    };
    if !changing.is_empty() && node.all_formulas().any(changes) {
        return None;
    }
    let tracked = &evaluator.question.survey.memory;
    let mut own_formulas = node
        .entry_formulas()
        .into_iter()
        .chain(node.with_formulas());
    if own_formulas
        .any(|own| tracked.read_by(own).next().is_some() || !own.owned_items().is_empty())
    {
        return None;
    }
    let (_, inside) = evaluator.enter(node, None, context, State::EMPTY);
    let rolls = node.rolls.span(&evaluator.facts(inside, State::EMPTY));
    let holds = evaluator.check(inside, State::EMPTY, |eval| eval.allows(node));
    let count = u16::try_from(rolls.min).ok()?;
    (holds.ok()? && rolls.width() == 1 && count > 0).then_some((count.into(), inside))
}
