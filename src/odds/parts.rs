//! Works out each independent part of a table, and puts the results together.

mod split;

use std::sync::Arc;

use num_integer::Integer;

use self::split::{Part, split};
use super::{
    Exactly, Intractable, STATE_BUDGET, Wait,
    catalog::{Catalog, Figures, Key},
    chain::{Chain, Edge, LongRun},
    evaluate::{ContextId, Ending, Evaluator, Order, Spread, State, StateId, Timeline},
    tally::{Mixer, Tally},
    wait::Survival,
};
use crate::{
    ItemId, Symbol,
    collections::{HashMap, HashSet, IndexMap, IndexSet},
    table::node::{self, Body, Node},
};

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
    const MAX_TRIES: usize = 3;

    pub(super) fn is_empty(&self) -> bool {
        self.parts == 0
    }

    pub(super) fn covers(&self, key: Key) -> bool {
        match key {
            Key::Item(item) | Key::Outcome(item, ..) => {
                self.has_custom_code || self.items.contains(&item)
            }
            Key::Rarity(_) => !self.is_empty(),
            Key::Counter(counter) => self.counters.contains(&counter),
        }
    }

    fn add(&mut self, part: &Part<'_>) {
        let nodes = node::descendants(part.steps.iter().flat_map(|(_, step)| step.nodes));
        self.items.extend(
            nodes
                .iter()
                .filter_map(|node| node.item())
                .map(|drop| drop.item),
        );
        self.has_custom_code |= nodes
            .iter()
            .any(|node| matches!(node.body, Body::Custom(_)));
        self.counters.extend(&part.counters);
        self.parts += 1;
    }
}

/// The exact figures of one kill, and what they leave out.
pub(super) fn one_kill(evaluator: &mut Evaluator<'_>) -> (IndexMap<Key, Figures>, Unsolved) {
    let (parts, mut unsolved) = (split(evaluator), Unsolved::default());
    let solved = each_part(evaluator, parts, &mut unsolved, solve_kill);

    // Parts whose rounds have a factor in common keep step for ever, so they are not independent after all.
    let periods: Vec<usize> = solved
        .iter()
        .map(|(_, kill)| kill.period)
        .filter(|period| *period > 1)
        .collect();
    let keeps_step =
        |period: usize| periods.iter().filter(|other| period.gcd(other) > 1).count() > 1;
    let (in_step, mut solved): (Vec<_>, Vec<_>) = solved
        .into_iter()
        .partition(|(_, kill)| keeps_step(kill.period));
    let joined = in_step.into_iter().map(|(part, _)| part).reduce(Part::join);
    solved.extend(each_part(evaluator, joined, &mut unsolved, solve_kill));

    let mut tallies: Vec<Tally> = solved.into_iter().map(|(_, kill)| kill.tally).collect();
    while tallies.len() > 1 {
        tallies = tallies
            .chunks(2)
            .map(|pair| pair[0].then(pair.get(1).unwrap_or(&Tally::empty(1.0))))
            .collect();
    }
    let mut figures = evaluator
        .catalog
        .figures(&tallies.pop().unwrap_or(Tally::empty(1.0)), true);
    figures.retain(|key, _| !unsolved.covers(*key));
    (figures, unsolved)
}

fn solve_kill<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<LongRun> {
    if evaluator.options.next_kill || part.counters.is_empty() {
        Ok(LongRun {
            tally: next_kill(evaluator, part)?,
            period: 1,
        })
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
        let chains = each_part(&mut evaluator, parts, &mut unsolved, explore)
            .into_iter()
            .map(|(_, chain)| chain)
            .collect();
        Self {
            catalog: evaluator.catalog,
            chains,
            unsolved,
        }
    }

    pub(super) fn wait(&self, key: Key) -> Exactly<Wait> {
        if self.unsolved.covers(key) {
            return Err(Intractable);
        }
        let Some(key) = self.catalog.id(key) else {
            return Ok(Wait::never());
        };
        self.chains
            .iter()
            .try_fold(Survival::never(), |all, chain| {
                Ok(all.and(&chain.survival(key)?))
            })
            .map(Wait::from)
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
        match if unsolved.parts < Unsolved::MAX_TRIES {
            solve(evaluator, &part)
        } else {
            Err(Intractable)
        } {
            Ok(result) => solved.push((part, result)),
            Err(Intractable) => unsolved.add(&part),
        }
    }
    solved
}

fn present(evaluator: &mut Evaluator<'_>, part: &Part<'_>) -> StateId {
    let pity = evaluator.encounter.pity(0).cloned().unwrap_or_default();
    let pity = pity.capped(|counter| {
        evaluator
            .settles_after
            .get(&counter)
            .copied()
            .filter(|_| part.counters.contains(&counter))
    });
    evaluator.intern(State {
        pity,
        kills: evaluator.options.kills,
        ..State::default()
    })
}

fn next_kill<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<Tally> {
    let start = present(evaluator, part);
    let mut spread = Spread::nothing(start);
    for (_, step) in &part.steps {
        spread = evaluator.follow(&spread, Order::All, start, |evaluator, state| {
            step.spread_from(evaluator, state)
        })?;
    }
    let mut all = Mixer::default();
    spread
        .iter()
        .for_each(|(_, tally)| all.add((), Tally::clone(tally)));
    all.finish()
        .next()
        .map(|((), tally)| tally)
        .ok_or(Intractable)
}

/// Finds every state that play can reach.
fn explore<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<Chain> {
    let advances = evaluator.timeline == Timeline::Advancing;
    let nodes = part.steps.iter().flat_map(|(_, step)| step.nodes);
    let horizon = nodes
        .map(|node| node.analysis.kills_horizon)
        .max()
        .filter(|_| advances)
        .unwrap_or(0);
    let mut found: IndexSet<(usize, StateId)> =
        [(0, present(evaluator, part))].into_iter().collect();
    // The rolls of a ten-pull are the same step, and share their edges' tallies.
    let mut known: HashMap<(*const Node, ContextId, StateId), Spread> = HashMap::default();
    let mut edges = Vec::new();
    while let Some(&(index, state)) = found.get_index(edges.len()) {
        if found.len() > STATE_BUDGET {
            return Err(Intractable);
        }
        let step = part.steps[index].1;
        let key = (step.nodes.as_ptr(), step.context, state);
        let spread = known
            .get(&key)
            .cloned()
            .map_or_else(|| step.spread_from(evaluator, state), Ok)?;
        let next = (index + 1) % part.steps.len();
        let edge = |(ending, tally): &(Ending, Arc<Tally>)| {
            let mut state = ending.state;
            if next == 0 {
                let State {
                    pity,
                    kills,
                    mut gained,
                    ..
                } = evaluator.state(state).clone();
                gained.retain(|_| advances);
                state = evaluator.intern(State {
                    pity,
                    kills: kills + u64::from(kills < horizon),
                    gained,
                    ..State::default()
                });
            }
            Edge {
                to: found.insert_full((next, state)).0,
                tally: tally.clone(),
            }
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
