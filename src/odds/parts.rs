//! Splits a table into parts that cannot affect one another, so that their states add up and do not multiply.

use std::sync::Arc;

use num_integer::Integer;

use super::{
    Exactly, Intractable, STATE_BUDGET, Wait,
    catalog::{Catalog, Figures, Key},
    chain::{Chain, Edge, LongRun},
    evaluate::{Context, ContextId, Evaluator, Order, Spread, State, StateId, Timeline},
    tally::{Mixer, Tally},
    wait::Survival,
};
use crate::{
    ItemId, Symbol,
    collections::{HashMap, HashSet, IndexMap, IndexSet},
    recursion::with_room,
    table::node::{self, Body, Node},
};

/// A stretch of a kill.
#[derive(Clone, Copy)]
struct Step<'t> {
    nodes: &'t [Node],
    /// One roll of the only node's body, in place of the whole rule.
    is_one_roll: bool,
    context: ContextId,
}

#[derive(Default)]
struct Part<'t> {
    /// Each with its place in the kill.
    steps: Vec<(usize, Step<'t>)>,
    counters: HashSet<Symbol>,
}

impl Part<'_> {
    fn join(mut self, mut other: Self) -> Self {
        self.steps.append(&mut other.steps);
        self.counters.extend(other.counters);
        self
    }
}

/// What the parts that could not be worked out may drop.
#[derive(Default)]
pub(super) struct Unsolved {
    pub(super) items: IndexSet<ItemId>,
    pub(super) counters: HashSet<Symbol>,
    has_custom_code: bool,
    parts: usize,
}

impl Unsolved {
    /// Each failure uses up a whole budget, so after this many the other parts are not tried.
    const MOST_TRIES: usize = 3;

    pub(super) fn is_empty(&self) -> bool {
        self.parts == 0
    }

    pub(super) fn covers(&self, key: Key) -> bool {
        match key {
            Key::Item(item) | Key::Outcome(item, _) => self.has_custom_code || self.items.contains(&item),
            Key::Rarity(_) => !self.is_empty(),
            Key::Counter(counter) => self.counters.contains(&counter),
        }
    }

    fn add(&mut self, part: &Part<'_>) {
        let nodes = node::descendants(part.steps.iter().flat_map(|(_, step)| step.nodes));
        self.items.extend(nodes.iter().filter_map(|node| node.item()).map(|drop| drop.item));
        self.has_custom_code |= nodes.iter().any(|node| matches!(node.body, Body::Custom(_)));
        self.counters.extend(&part.counters);
        self.parts += 1;
    }
}

/// The exact figures of one kill, and what they leave out.
pub(super) fn one_kill(evaluator: &mut Evaluator<'_>) -> (IndexMap<Key, Figures>, Unsolved) {
    let (parts, mut unsolved) = (split(evaluator), Unsolved::default());
    let solved = each_part(evaluator, parts, &mut unsolved, solve_kill);

    // Parts whose rounds have a factor in common keep step for ever, so they are not independent after all.
    let periods: Vec<usize> = solved.iter().map(|(_, kill)| kill.period).filter(|period| *period > 1).collect();
    let keeps_step = |period: usize| periods.iter().filter(|other| period.gcd(other) > 1).count() > 1;
    let (in_step, mut solved): (Vec<_>, Vec<_>) = solved.into_iter().partition(|(_, kill)| keeps_step(kill.period));
    let joined = in_step.into_iter().map(|(part, _)| part).reduce(Part::join);
    solved.extend(each_part(evaluator, joined, &mut unsolved, solve_kill));

    let mut tallies: Vec<Tally> = solved.into_iter().map(|(_, kill)| kill.tally).collect();
    while tallies.len() > 1 {
        tallies = tallies.chunks(2).map(|pair| pair[0].then(pair.get(1).unwrap_or(&Tally::empty(1.0)))).collect();
    }
    let mut figures = evaluator.catalog.figures(&tallies.pop().unwrap_or(Tally::empty(1.0)), true);
    figures.retain(|key, _| !unsolved.covers(*key));
    (figures, unsolved)
}

fn solve_kill<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<LongRun> {
    if evaluator.options.next_kill || part.counters.is_empty() {
        Ok(LongRun { tally: next_kill(evaluator, part)?, period: 1 })
    } else {
        explore(evaluator, part)?.long_run()
    }
}

/// A table's chains, for waits.
pub(super) struct Solved {
    catalog: Catalog,
    chains: Vec<Chain>,
    unsolved: Unsolved,
}

impl Solved {
    pub(super) fn new(mut evaluator: Evaluator<'_>) -> Self {
        let (parts, mut unsolved) = (split(&mut evaluator), Unsolved::default());
        let chains =
            each_part(&mut evaluator, parts, &mut unsolved, explore).into_iter().map(|(_, chain)| chain).collect();
        Self { catalog: evaluator.catalog, chains, unsolved }
    }

    pub(super) fn wait(&self, key: Key) -> Exactly<Wait> {
        if self.unsolved.covers(key) {
            return Err(Intractable);
        }
        let Some(key) = self.catalog.id(key) else { return Ok(Wait::never()) };
        self.chains.iter().try_fold(Survival::never(), |all, chain| Ok(all.and(&chain.survival(key)?))).map(Wait::from)
    }
}

fn each_part<'t, T>(
    evaluator: &mut Evaluator<'t>,
    parts: impl IntoIterator<Item = Part<'t>>,
    unsolved: &mut Unsolved,
    solve: impl Fn(&mut Evaluator<'t>, &Part<'t>) -> Exactly<T>,
) -> Vec<(Part<'t>, T)> {
    let mut solved = Vec::new();
    for mut part in parts {
        part.steps.sort_by_key(|(place, _)| *place);
        evaluator.start_afresh();
        match if unsolved.parts < Unsolved::MOST_TRIES { solve(evaluator, &part) } else { Err(Intractable) } {
            Ok(result) => solved.push((part, result)),
            Err(Intractable) => unsolved.add(&part),
        }
    }
    solved
}

fn split<'t>(evaluator: &mut Evaluator<'t>) -> Vec<Part<'t>> {
    let mut steps = Vec::new();
    for (rules, counts) in evaluator.options.lists(evaluator.table, evaluator.encounter) {
        let context = evaluator.intern_context(Context::root(!counts));
        flatten(evaluator, &rules.nodes, context, &mut steps);
    }
    let mut parts: Vec<Part<'t>> = Vec::new();
    for (place, step) in steps.into_iter().enumerate() {
        let with_pity = step.nodes.iter().filter(|node| node.footprint.uses.pity && evaluator.has_pity());
        let counters = node::descendants(with_pity).into_iter().flat_map(Node::tiers).map(|tier| &tier.counter.rules);
        let counters =
            counters.flat_map(|rules| rules.reset_by.iter().flat_map(|others| others.iter()).chain([&rules.name]));
        let mut part = Part { steps: vec![(place, step)], counters: counters.copied().collect() };
        if evaluator.is_entangled() || !part.counters.is_empty() {
            let is_linked =
                |other: &mut Part<'_>| evaluator.is_entangled() || !other.counters.is_disjoint(&part.counters);
            for linked in parts.extract_if(.., is_linked).collect::<Vec<_>>() {
                part = linked.join(part);
            }
        }
        parts.push(part);
    }
    parts
}

/// Lays rules out as steps, looking through groups and tables that only wrap a counter.
fn flatten<'t>(evaluator: &mut Evaluator<'t>, nodes: &'t [Node], context: ContextId, steps: &mut Vec<Step<'t>>) {
    const MOST_STEPS: usize = 1000;
    let (varies, is_plain): (Vec<bool>, Vec<bool>) = nodes
        .iter()
        .map(|node| (evaluator.varies(&node.footprint), node.footprint.uses))
        .map(|(varies, uses)| (varies, !(varies || uses.memory || uses.unique_items || uses.each_player)))
        .unzip();
    let mut index = 0;
    while let Some(node) = nodes.get(index) {
        let length = is_plain[index..].iter().take_while(|is_plain| **is_plain).count().max(1);
        let whole = Step { nodes: &nodes[index..index + length], is_one_roll: false, context };
        let rolls = varies[index].then(|| unconditional_rolls(evaluator, node, context)).flatten();
        match (rolls.filter(|(rolls, _)| steps.len() + rolls <= MOST_STEPS), &node.body) {
            (Some((1, inside)), Body::All(_) | Body::Table(_)) => {
                with_room(|| flatten(evaluator, node.body.children(), inside, steps))
            }
            (Some((rolls, context)), _) => {
                steps.extend(std::iter::repeat_n(Step { is_one_roll: true, context, ..whole }, rolls))
            }
            (None, _) => steps.push(whole),
        }
        index += length;
    }
}

/// If a rule does no more than run its body a set number of times: that number, and the body's context.
fn unconditional_rolls(evaluator: &mut Evaluator<'_>, node: &Node, context: ContextId) -> Option<(usize, ContextId)> {
    let extras = node.extras();
    let reads_kills = node.footprint.kills_horizon > 0 && evaluator.timeline == Timeline::Advancing;
    let is_for_party = extras.each_player.is_some() && evaluator.encounter.players.len() > 1;
    let remembers =
        extras.limit.is_some() || extras.unique_items || matches!(&node.body, Body::Choice(choice) if choice.unique);
    if node.chance.is_some() || extras.has_chains() || remembers || reads_kills || is_for_party {
        return None;
    }
    let (_, inside) = evaluator.enter(node, context, StateId::BLANK);
    let rolls = node.rolls.span(&evaluator.facts(inside, StateId::BLANK));
    let holds = evaluator.look(inside, StateId::BLANK, |situation| situation.allows(node)).ok()?;
    (holds && rolls.width() == 1 && rolls.min > 0)
        .then_some((usize::try_from(rolls.min).ok()?.min(usize::MAX / 2), inside))
}

impl<'t> Step<'t> {
    fn from(&self, evaluator: &mut Evaluator<'t>, state: StateId) -> Exactly<Spread> {
        match self.is_one_roll {
            true => evaluator.body(&self.nodes[0].body, self.context, state),
            false => evaluator.list(self.nodes, Order::All, self.context, state),
        }
    }
}

fn present(evaluator: &mut Evaluator<'_>, part: &Part<'_>) -> StateId {
    let pity = evaluator.encounter.pity(0).cloned().unwrap_or_default();
    let pity = pity
        .capped(|counter| evaluator.settles_after.get(&counter).copied().filter(|_| part.counters.contains(&counter)));
    evaluator.intern(State { pity, kills: evaluator.options.kills, ..State::default() })
}

fn next_kill<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<Tally> {
    let start = present(evaluator, part);
    let mut spread = Spread::nothing(start);
    for (_, step) in &part.steps {
        spread = evaluator.follow(&spread, Order::All, start, |evaluator, state| step.from(evaluator, state))?;
    }
    let mut all = Mixer::default();
    spread.iter().for_each(|(_, tally)| all.add((), Tally::clone(tally)));
    all.finish().next().map(|((), tally)| tally).ok_or(Intractable)
}

/// Finds every state that play can reach.
fn explore<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<Chain> {
    let advances = evaluator.timeline == Timeline::Advancing;
    let nodes = part.steps.iter().flat_map(|(_, step)| step.nodes);
    let horizon = nodes.map(|node| node.footprint.kills_horizon).max().filter(|_| advances).unwrap_or(0);
    let mut found: IndexSet<(usize, StateId)> = [(0, present(evaluator, part))].into_iter().collect();
    // The rolls of a ten-pull are the same step, and share their edges' tallies.
    let mut known: HashMap<(*const Node, ContextId, StateId), Spread> = HashMap::default();
    let mut edges = Vec::new();
    while let Some(&(index, state)) = found.get_index(edges.len()) {
        if found.len() > STATE_BUDGET {
            return Err(Intractable);
        }
        let step = part.steps[index].1;
        let key = (step.nodes.as_ptr(), step.context, state);
        let spread = known.get(&key).cloned().map_or_else(|| step.from(evaluator, state), Ok)?;
        let next = (index + 1) % part.steps.len();
        let edge = |(ending, tally): &(super::evaluate::Ending, Arc<Tally>)| {
            let mut state = ending.state;
            if next == 0 {
                let State { pity, kills, mut gained, .. } = evaluator.state(state).clone();
                gained.retain(|_| advances);
                state = evaluator.intern(State {
                    pity,
                    kills: kills + u64::from(kills < horizon),
                    gained,
                    ..State::default()
                });
            }
            Edge { to: found.insert_full((next, state)).0, tally: tally.clone() }
        };
        edges.push(spread.iter().map(edge).collect());
        evaluator.spend(spread.iter().count() as u64, state)?;
        known.insert(key, spread);
    }
    Ok(Chain {
        steps_per_kill: part.steps.len(),
        edges,
        starts_kill: found.iter().map(|(index, _)| *index == 0).collect(),
    })
}
