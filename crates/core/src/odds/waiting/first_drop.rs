//! The kills until something first happens: a need for one, for any of a table's keys.
//!
//! The parts of a kill are independent, so a player lacks a key for as long as they lack it from
//! every part. A table can have thousands of keys, so they share what they can: a small part has
//! one chain for all of them, and one cohort of simulated players waits for all.

use std::sync::{Arc, Mutex, OnceLock};

use super::{
    curve,
    listed::{self, Try},
    model::{Model, has_too_many_states},
    sample::{Cohort, Effort, Watcher, unless_cut_off},
    wait::Wait,
};
use crate::{
    Symbol,
    odds::{
        asking::{
            cut_short::CutShort,
            keys::{Catalog, Key},
            listing::Listing,
            question::Question,
        },
        kill::{
            chain::Chain,
            evaluator::{Evaluator, Timeline},
            parts::{self, Part},
            sampler::{VISITS_PER_KILL, find_keys},
        },
        math::{
            budget::{
                Budget, CHAIN_BUDGET, Exactly, Intractable, MAX_FAILURES, STATE_BUDGET, WORK_BUDGET,
            },
            survival::Survival,
        },
    },
    plan::{Carry, Farm, FarmSource, Plan, Turn},
    support::{
        collections::{HashMap, HashSet},
        mutex::lock,
    },
};

/// The simulated kills for each player, and the most kills of one. A short wait needs many players,
/// and a long one needs patience. The first in which every player succeeds is used, or else the last.
const EFFORTS: [[u64; 2]; 3] = [[200, 500], [1000, 10_000], [5000, 200_000]];

impl Question {
    /// Its player, who kills its table again and again, and always finds full stock.
    pub(crate) fn plan(&self) -> Plan {
        let source = FarmSource::new(&self.table).after_kills(self.options.kills);
        let mut plan = Farm::new(self.encounter.clone()).with_source(source).plan();
        plan.carry = Carry::Player;
        plan
    }
}

#[derive(Default)]
pub(crate) struct WaitSolver {
    exact: OnceLock<Parts>,
    sampled: [OnceLock<Firsts>; EFFORTS.len()],
    /// The waits of items that stand for others, which are asked for many times.
    shared: Mutex<HashMap<Key, Arc<OnceLock<Wait>>>>,
}

impl WaitSolver {
    pub(crate) fn wait(&self, question: &Question, cut_short: Option<&CutShort>, key: Key) -> Wait {
        let survey = &question.survey;
        let listing = cut_short.map_or(&survey.listing, |cut_short| &cut_short.listing);
        let can_happen = match key.counter() {
            Some(_) => question.pity().is_some(),
            None => listing.covers(key),
        };
        if !can_happen {
            return Wait::never();
        }
        if cut_short.is_some() {
            return self.sample(question, key);
        }
        let key = survey.alike.evaluated_key(key);
        if !key
            .item()
            .is_some_and(|item| survey.alike.is_in_class(item))
        {
            return self.solve(question, key);
        }
        let mut shared = lock(&self.shared);
        let wait = shared.entry(key).or_default().clone();
        drop(shared);
        wait.get_or_init(|| self.solve(question, key)).clone()
    }

    /// The mean of a wait that has no guarantee, if it can be found without the curve.
    pub(crate) fn mean(&self, question: &Question, key: Key) -> Option<f64> {
        let key = question.survey.alike.evaluated_key(key);
        let parts = self.exact.get_or_init(|| Parts::new(question));
        let has_large = parts.large.iter().any(|part| part.listing.covers(key));
        match Vec::from_iter(parts.small_with(key))[..] {
            [chain] if !has_large => listed::mean(chain, parts.catalog.id(key)),
            _ => None,
        }
    }

    fn solve(&self, question: &Question, key: Key) -> Wait {
        let parts = self.exact.get_or_init(|| Parts::new(question));
        let exact = parts.survival(question, key).map(Wait::from);
        unless_cut_off(exact.ok(), u64::MAX, || self.sample(question, key))
    }

    fn sample(&self, question: &Question, key: Key) -> Wait {
        let listing = &question.survey.listing;
        first_that_ends(|index| {
            let firsts = self.sampled[index].get_or_init(|| {
                let mut wanted: HashSet<Key> = listing.stack_keys().map(|(key, _)| key).collect();
                if question.pity().is_some() {
                    wanted.extend(listing.counters.iter().copied().map(Key::Hit));
                }
                Firsts::new(question, EFFORTS[index], wanted, None)
            });
            firsts.wait(key)
        })
    }
}

/// The simulated draws of `counter` until `key`, which is a hit or a featured hit.
pub(super) fn sampled_draws(question: &Question, counter: Symbol, key: Key) -> Wait {
    first_that_ends(|index| {
        Firsts::new(
            question,
            EFFORTS[index],
            HashSet::from_iter([key]),
            Some(counter),
        )
        .wait(key)
    })
}

fn first_that_ends(wait_with: impl Fn(usize) -> Wait) -> Wait {
    let last = EFFORTS.len() - 1;
    let mut waits = (0..last).map(&wait_with);
    let ended = waits.find(|wait| wait.known_until.is_none());
    ended.unwrap_or_else(|| wait_with(last))
}

/// The try on which each simulated player first had each key.
struct Firsts {
    cohort: Cohort,
    tries: HashMap<Key, Vec<u64>>,
}

struct KeyWatcher<'q> {
    question: &'q Question,
    wanted: HashSet<Key>,
    /// If it is set, a try is one of its draws. Otherwise it is a kill.
    counter: Option<Symbol>,
    firsts: HashMap<Key, Vec<u64>>,
    had: HashSet<Key>,
    lacking: usize,
    tries: u64,
}

impl Firsts {
    fn new(
        question: &Question,
        effort: [u64; 2],
        wanted: HashSet<Key>,
        counter: Option<Symbol>,
    ) -> Self {
        let mut plan = question.plan();
        if counter.is_some() {
            plan.carry = Carry::Counters;
        }
        let kills = question.options.simulated_kills;
        let players = kills.div_ceil(effort[0]);
        let effort = Effort {
            players,
            least_players: players,
            kills: effort[1],
            visits: kills.saturating_mul(VISITS_PER_KILL),
        };
        let mut watcher = KeyWatcher {
            question,
            wanted,
            counter,
            firsts: HashMap::default(),
            had: HashSet::default(),
            lacking: 0,
            tries: 0,
        };
        Self {
            cohort: Cohort::follow(&plan, effort, &mut watcher),
            tries: watcher.firsts,
        }
    }

    fn wait(&self, key: Key) -> Wait {
        let firsts = self.tries.get(&key).cloned();
        self.cohort.wait(firsts.unwrap_or_default())
    }
}

impl Watcher for KeyWatcher<'_> {
    fn begin(&mut self) {
        self.had.clear();
        (self.lacking, self.tries) = (self.wanted.len(), 0);
    }

    fn see(&mut self, turn: &Turn) -> (u64, bool) {
        self.tries += u64::from(self.counter.is_none());
        find_keys(self.question, &turn.stacks, &turn.draws, |key, _, _| {
            self.tries += u64::from(self.counter.map(Key::Draw) == Some(key));
            if self.had.insert(key) {
                self.firsts.entry(key).or_default().push(self.tries);
                self.lacking -= usize::from(self.wanted.contains(&key));
            }
        });
        // Custom code may drop keys that nobody listed.
        let knows_all = self.counter.is_some() || !self.question.survey.listing.has_custom_code;
        (self.tries, self.lacking == 0 && knows_all)
    }
}

/// The parts of a kill.
struct Parts {
    plan: Plan,
    /// The keys of the small chains.
    catalog: Catalog,
    small: Vec<Chain>,
    large: Vec<LargePart>,
}

/// A part that is solved for each key, on the state that the key needs.
struct LargePart {
    /// Its index among all parts.
    index: usize,
    listing: Listing,
    /// The work that one key may take.
    work_per_key: u64,
    /// The chain for all keys, which is tried when a key exceeds its share of the budget.
    whole: OnceLock<Option<(Chain, Catalog)>>,
}

impl Parts {
    fn new(question: &Question) -> Self {
        /// A part with more nodes than this is quicker to solve for each key.
        const SMALL_CHAIN: usize = 512;
        let mut evaluator = Evaluator::new(question, Timeline::Advancing);
        let mut small = Vec::new();
        let mut large = Vec::new();
        let mut failures = 0;
        for (index, part) in parts::split(&mut evaluator).iter().enumerate() {
            // Only the number of nodes limits a part that is stateless between kills.
            let mut nodes = part.steps.iter().flat_map(|step| {
                let nodes = step.nodes.iter();
                nodes.map(|node| (node, step.context))
            });
            let has_state = !part.counters.is_empty()
                || part.has_memory
                || nodes.any(|(node, context)| evaluator.involves_ownership(node, context));
            let has_full_budget = !has_state && failures < MAX_FAILURES;
            evaluator.start_part(WORK_BUDGET / if has_full_budget { 1 } else { 100 });
            if let Ok(chain) = whole_chain(&mut evaluator, part, SMALL_CHAIN) {
                small.push(chain);
                continue;
            }
            let mut listing = Listing::default();
            part.list_into(&mut listing, &evaluator);
            let alike = &question.survey.alike;
            let items = listing.items.keys();
            let keys = items.filter(|item| alike.first(**item) == **item).count();
            let whole = OnceLock::new();
            let counters = part.counters.iter().copied();
            let definitions = counters
                .clone()
                .filter_map(|own| question.table.counter_definition(own));
            let debts = definitions.filter(|own| own.featured.is_some()).count();
            let is_too_large = has_too_many_states(question, counters, debts);
            if has_full_budget || failures >= MAX_FAILURES || part.reads_kills() || is_too_large {
                whole.get_or_init(|| None);
            }
            failures += usize::from(!part.reads_kills());
            large.push(LargePart {
                index,
                listing,
                work_per_key: WORK_BUDGET / (keys as u64 / 3).clamp(1, 200),
                whole,
            });
        }
        Self {
            plan: question.plan(),
            catalog: evaluator.catalog,
            small,
            large,
        }
    }

    fn small_with(&self, key: Key) -> impl Iterator<Item = &Chain> {
        let id = self.catalog.id(key);
        self.small.iter().filter(move |chain| {
            let mut edges = chain.edges.iter().flatten();
            id.is_some_and(|id| edges.any(|edge| edge.sums.row(id).is_some()))
        })
    }

    /// `key` is one that is evaluated, and not one that another stands for.
    fn survival(&self, question: &Question, key: Key) -> Exactly<Survival> {
        let mut curves = Vec::new();
        for chain in self.small_with(key) {
            curves.push(in_chain(chain, &self.catalog, key)?);
        }
        for part in self.large.iter().filter(|part| part.listing.covers(key)) {
            curves.push(part.survival(&self.plan, question, key)?);
        }
        let all = curves.into_iter().reduce(|all, one| all.and(&one));
        Ok(all.unwrap_or_else(Survival::never))
    }
}

fn in_chain(chain: &Chain, catalog: &Catalog, key: Key) -> Exactly<Survival> {
    let key = catalog.id(key);
    listed::wait(&[chain.steps_per_kill; 2], &mut |node| {
        Ok(Try::of_chain(chain, node, key))
    })
}

impl LargePart {
    fn survival(&self, plan: &Plan, question: &Question, key: Key) -> Exactly<Survival> {
        let model = Model::for_key(plan, question, key);
        let mut evaluator = model.evaluator();
        let group = model.groups(&mut evaluator).swap_remove(self.index);
        let mut budget = Budget(CHAIN_BUDGET / question.options.divisor);
        let own = model.solve(
            &mut evaluator,
            &group,
            &mut self.work_per_key.clone(),
            |moves| curve::wait(moves, u64::MAX, &mut budget),
        );
        let is_whole = own.as_ref().is_ok_and(|own| own.known_until.is_none());
        if is_whole || self.work_per_key == WORK_BUDGET {
            return own;
        }
        let whole = self.whole.get_or_init(|| {
            let mut evaluator = Evaluator::new(question, Timeline::Advancing);
            let part = parts::split(&mut evaluator).swap_remove(self.index);
            let chain = whole_chain(&mut evaluator, &part, STATE_BUDGET).ok()?;
            Some((chain, evaluator.catalog))
        });
        whole
            .as_ref()
            .map_or(own, |(chain, catalog)| in_chain(chain, catalog, key))
    }
}

/// The chain for all keys of a part whose odds do not depend on `kills`.
fn whole_chain<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>, nodes: usize) -> Exactly<Chain> {
    if part.reads_kills() {
        return Err(Intractable);
    }
    let chain = Chain::explore(evaluator, part, u64::MAX, nodes);
    if evaluator.code_reads_kills {
        // Nothing may be reused, or the next part would not notice the same of a shared table.
        evaluator.code_reads_kills = false;
        evaluator.set_kills(evaluator.question.options.kills);
        return Err(Intractable);
    }
    chain
}
