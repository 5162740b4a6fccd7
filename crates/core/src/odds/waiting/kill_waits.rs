//! Exact waits, in kills.
//!
//! The parts of a kill are independent, so a player lacks a key for as long as they lack it from
//! every part. A small part has one chain for all keys. A large one is sliced for each key.

use std::sync::OnceLock;

use super::misses::{MissChain, Waiting};
use crate::{
    odds::{
        asking::{
            formulas::KillsFormulas,
            keys::{Catalog, Key},
            listing::Listing,
            question::Question,
            slice::Slice,
        },
        kill::{
            chain::{Chain, Extent},
            distribution::Combine,
            evaluator::{Evaluator, Timeline},
            parts,
            parts::Part,
        },
        math::{
            budget::{Exactly, Intractable, MAX_FAILURES, STATE_BUDGET, WORK_BUDGET},
            survival::Survival,
        },
    },
    state::Occasion,
};

/// A part with more nodes than this is quicker to slice.
const SMALL_CHAIN: usize = 512;

pub(crate) struct KillWaits {
    /// The keys of the small chains.
    catalog: Catalog,
    small: Vec<Chain>,
    large: Vec<LargePart>,
}

struct LargePart {
    /// Its index among all parts.
    index: usize,
    listing: Listing,
    /// The work that one key's slice may take.
    work_per_key: u64,
    /// The chain for all keys, which is tried when a slice exceeds its share of the budget.
    whole: OnceLock<Option<(Chain, Catalog)>>,
}

impl KillWaits {
    pub(crate) fn new(question: &Question) -> Self {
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
            if has_full_budget || failures >= MAX_FAILURES || part.reads_kills() {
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
            catalog: evaluator.catalog,
            small,
            large,
        }
    }

    /// `key` is one that is evaluated, and not one that another stands for.
    pub(crate) fn survival(&self, question: &Question, key: Key) -> Exactly<Survival> {
        let mut survival = Survival::never();
        if let Some(id) = self.catalog.id(key) {
            for chain in &self.small {
                let mut edges = chain.edges.iter().flatten();
                if edges.any(|edge| edge.sums.row(id).is_some()) {
                    survival = survival.and(&MissChain::in_kills(chain, Some(id)).survival(0));
                }
            }
        }
        for part in self.large.iter().filter(|part| part.listing.covers(key)) {
            survival = survival.and(&part.survival(question, key)?);
        }
        Ok(survival)
    }
}

impl LargePart {
    fn survival(&self, question: &Question, key: Key) -> Exactly<Survival> {
        let mut evaluator = Evaluator::new(question, Timeline::Advancing);
        let part = parts::split(&mut evaluator).swap_remove(self.index);
        evaluator.start_part(self.work_per_key);
        let sliced = with_slice(&mut evaluator, key, |evaluator| {
            sliced_survival(evaluator, &part, key)
        });
        if sliced.is_ok() || self.work_per_key == WORK_BUDGET {
            return sliced;
        }
        let whole = self.whole.get_or_init(|| {
            let mut evaluator = Evaluator::new(question, Timeline::Advancing);
            let part = parts::split(&mut evaluator).swap_remove(self.index);
            let chain = whole_chain(&mut evaluator, &part, STATE_BUDGET).ok()?;
            Some((chain, evaluator.catalog))
        });
        let (chain, catalog) = whole.as_ref().ok_or(Intractable)?;
        Ok(MissChain::in_kills(chain, catalog.id(key)).survival(0))
    }
}

/// The chain for all keys of a part whose odds do not depend on `kills`.
fn whole_chain<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>, nodes: usize) -> Exactly<Chain> {
    if part.reads_kills() {
        return Err(Intractable);
    }
    let start = part.start(evaluator);
    let extent = Extent {
        kills: u64::MAX,
        nodes,
    };
    let chain = Chain::explore(evaluator, part, [start], extent);
    if evaluator.code_reads_kills {
        // Nothing may be reused, or the next part would not notice the same of a shared table.
        evaluator.code_reads_kills = false;
        evaluator.set_kills(evaluator.question.options.kills);
        return Err(Intractable);
    }
    chain
}

/// Runs `solve` on the slice of `key`, again and again until the slice stops growing.
pub(crate) fn with_slice<'t, T>(
    evaluator: &mut Evaluator<'t>,
    key: Key,
    solve: impl Fn(&mut Evaluator<'t>) -> Exactly<T>,
) -> Exactly<T> {
    evaluator.with_slice(
        Slice::new(key, evaluator.question.survey.tracks_stock),
        solve,
    )
}

/// Follows the waiting players through each run of kills that have the same odds.
fn sliced_survival<'t>(
    evaluator: &mut Evaluator<'t>,
    part: &Part<'t>,
    key: Key,
) -> Exactly<Survival> {
    /// What setting up the chain of one run costs.
    const WORK_PER_RUN: u64 = 800;
    let mut formulas = KillsFormulas::new(evaluator.question);
    if let Some(slice) = &evaluator.slice {
        for step in &part.steps {
            for node in step.nodes {
                formulas.add(node, evaluator.context(step.context).rarity, slice);
            }
        }
    }
    // When almost nobody is waiting, this many more runs are searched for a guarantee.
    let mut extra_runs: u32 = if formulas.settles() { 20_000 } else { 2000 };
    let mut states = vec![part.start(evaluator)];
    let mut waiting = Waiting::at_node(0);
    loop {
        let done = waiting.curve.tries();
        let kills = evaluator.question.options.kills.saturating_add(done);
        evaluator.set_kills(kills);
        let run_length = formulas.run_length(kills);
        let length_for = |evaluator: &Evaluator<'_>| {
            if evaluator.question.encounter.occasion == Occasion::Reroll {
                // A reroll does not count toward `kills`.
                None
            } else if evaluator.code_reads_kills {
                Some(1)
            } else {
                run_length
            }
        };
        let extent = Extent {
            kills: length_for(evaluator).unwrap_or(u64::MAX),
            nodes: STATE_BUDGET,
        };
        let chain = match Chain::explore(evaluator, part, states, extent) {
            Ok(chain) => chain,
            Err(Intractable) if done == 0 => return Err(Intractable),
            Err(Intractable) => return Ok(waiting.curve.cut_off()),
        };
        let misses = MissChain::in_kills(&chain, evaluator.catalog.id(key));
        // It may have been seen only now that custom code reads `kills`.
        let Some(length) = length_for(evaluator) else {
            return Ok(misses.finish(waiting));
        };
        if misses.advance(&mut waiting, length).is_err() {
            return Ok(waiting.curve.cut_off());
        }
        if waiting.at.is_empty() {
            let worst = waiting.curve.tries();
            return Ok(waiting.curve.finish(1.0, Some(worst)));
        }
        if waiting.curve.is_negligible() {
            extra_runs -= 1;
        }
        if extra_runs == 0 || evaluator.budget().spend(WORK_PER_RUN).is_err() {
            return Ok(waiting.curve.cut_off());
        }
        // The next chain starts with the states that players are in now.
        states = Vec::new();
        for (index, (node, _)) in waiting.at.iter_mut().enumerate() {
            states.push(chain.nodes[*node].1);
            *node = index;
        }
    }
}
