//! Follows the players who still lack something through a chain, try by try.

use std::{mem, sync::OnceLock};

use crate::odds::{
    asking::keys::KeyId,
    kill::chain::Chain,
    math::{
        budget::{Budget, CHAIN_BUDGET, Exactly},
        graph::Graph,
        survival::{Survival, SurvivalBuilder},
    },
};

/// Two distributions of players are the same when they differ by less than this in all.
const TOLERANCE: f64 = 1e-13;

/// A chain without the ways that succeed.
#[derive(Default)]
pub(crate) struct MissChain {
    misses: Graph,
    /// The chance that each node's step succeeds.
    hits: Vec<f64>,
    /// Whether a try ends with each node's step. A kill can take several steps.
    ends_try: Vec<bool>,
    /// The most tries that can fail from each node.
    longest: OnceLock<Vec<Option<u64>>>,
}

/// The players who are still waiting.
pub(crate) struct Waiting {
    /// Their nodes, each with its share of them.
    pub(crate) at: Vec<(usize, f64)>,
    pub(crate) curve: SurvivalBuilder,
    pub(crate) budget: Budget,
}

impl Waiting {
    pub(crate) fn at_node(node: usize) -> Self {
        Self {
            at: vec![(node, 1.0)],
            curve: SurvivalBuilder::default(),
            budget: Budget(CHAIN_BUDGET),
        }
    }
}

/// Buffers for moving players. `shares` is all 0 between uses.
struct Buffers {
    shares: Vec<f64>,
    reached: Vec<usize>,
    before: Vec<(usize, f64)>,
}

impl MissChain {
    /// The wait for `key`, in which a try ends with each step that `ends_try` accepts.
    pub(crate) fn of(chain: &Chain, key: Option<KeyId>, ends_try: impl Fn(usize) -> bool) -> Self {
        let mut own = Self::default();
        for (node, edges) in chain.edges.iter().enumerate() {
            let mut hit = 0.0;
            let mut misses: Vec<(usize, f64)> = Vec::new();
            for edge in edges {
                let row = key.and_then(|key| edge.sums.row(key));
                let edge_hit = row.map_or(0.0, |row| row.hit);
                hit += edge_hit;
                if let Some(to) = edge.to
                    && !row.is_some_and(|row| row.sure)
                {
                    misses.push((to, (edge.sums.mass - edge_hit).max(0.0)));
                }
            }
            own.add_node(hit, misses, ends_try(chain.step_of(node)));
        }
        own
    }

    /// The wait for `key`, in kills.
    pub(crate) fn in_kills(chain: &Chain, key: Option<KeyId>) -> Self {
        Self::of(chain, key, |step| step + 1 == chain.steps_per_kill)
    }

    pub(crate) fn add_node(&mut self, hit: f64, mut misses: Vec<(usize, f64)>, ends_try: bool) {
        misses.sort_by_key(|(to, _)| *to);
        misses.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 += later.1;
            }
            is_same
        });
        self.misses.0.push(misses);
        self.hits.push(hit);
        self.ends_try.push(ends_try);
    }

    /// The whole wait from one node.
    pub(crate) fn survival(&self, node: usize) -> Survival {
        self.finish(Waiting::at_node(node))
    }

    /// Makes `tries` tries, or fewer if nobody is left waiting.
    ///
    /// It keeps every node that a player can be at, however unlikely, since the worst wait depends
    /// on those.
    pub(crate) fn advance(&self, waiting: &mut Waiting, tries: u64) -> Exactly<()> {
        const LEAST_SHARE: f64 = 1e-200;
        let mut buffers = self.buffers();
        for done in 1..=tries {
            buffers.before.clone_from(&waiting.at);
            let hazard = self.one_try(waiting, &mut buffers, |share| share.max(LEAST_SHARE))?;
            if waiting.at.is_empty() {
                break;
            }
            if done < tries && buffers.distance_moved(&waiting.at) < TOLERANCE {
                let mut nodes = [&waiting.at, &buffers.before]
                    .map(|at| at.iter().map(|(node, _)| *node).collect::<Vec<_>>());
                nodes[0].sort_unstable();
                nodes[1].sort_unstable();
                if nodes[0] == nodes[1] {
                    waiting.curve.push(hazard, tries - done);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Makes all remaining tries. If the budget runs out, the result is known only that far.
    pub(crate) fn finish(&self, mut waiting: Waiting) -> Survival {
        /// A smaller share of the waiting players is dropped, which keeps a wide chain fast.
        const LEAST_SHARE: f64 = 1e-30;
        /// About the relative error of the mean that ending the curve early may cause.
        const TAIL_ERROR: f64 = 1e-11;
        let worst = self.worst(&waiting);
        if self.hits.iter().all(|hit| *hit == 0.0) {
            return waiting.curve.finish(0.0, worst);
        }
        let mut buffers = self.buffers();
        let keep = |share: f64| if share < LEAST_SHARE { 0.0 } else { share };
        let mut done = 0_u64;
        while !waiting.curve.is_negligible() {
            done += 1;
            let is_checked = done.is_power_of_two() || done.is_multiple_of(16);
            if is_checked {
                buffers.before.clone_from(&waiting.at);
            }
            let Ok(hazard) = self.one_try(&mut waiting, &mut buffers, keep) else {
                let mut survival = waiting.curve.cut_off();
                survival.worst = worst;
                return survival;
            };
            if !is_checked {
                continue;
            }
            // Once the waiting players are spread the same from try to try, the rest is geometric.
            // The fewer they are, the less a small movement can change any figure.
            let moved = buffers.distance_moved(&waiting.at);
            if moved < TOLERANCE || waiting.curve.lacking() * moved < TAIL_ERROR * hazard {
                let is_hopeless = self.hopeless_share(&waiting.at) > 0.5;
                let hazard = if is_hopeless { 0.0 } else { hazard };
                return waiting.curve.finish(hazard, worst);
            }
        }
        waiting.curve.finish(0.0, worst)
    }

    fn buffers(&self) -> Buffers {
        Buffers {
            shares: vec![0.0; self.hits.len()],
            reached: Vec::new(),
            before: Vec::new(),
        }
    }

    /// Returns the chance that the try succeeded. `keep` may change each new share, or zero it.
    fn one_try(
        &self,
        waiting: &mut Waiting,
        buffers: &mut Buffers,
        keep: impl Fn(f64) -> f64,
    ) -> Exactly<f64> {
        /// Marks a node as reached, even by a chance that was rounded to 0.
        const TRACE: f64 = 1e-250;
        const WORK_PER_TRY: u64 = 128;
        let Buffers {
            shares, reached, ..
        } = buffers;
        let mut hazard = 0.0;
        let mut left = 0.0;
        let mut work = WORK_PER_TRY;
        while let Some(&(first, _)) = waiting.at.first() {
            left = 0.0;
            for &(node, share) in &waiting.at {
                hazard += share * self.hits[node];
                let misses = &self.misses.0[node];
                work += misses.len() as u64 + 2;
                for &(to, chance) in misses {
                    let moved = share * chance + TRACE;
                    left += moved;
                    let target = &mut shares[to];
                    if *target == 0.0 {
                        reached.push(to);
                    }
                    *target += moved;
                }
            }
            // All players are at the same step.
            let is_last_step = self.ends_try[first];
            let scale = if is_last_step { 1.0 / left } else { 1.0 };
            waiting.at.clear();
            for node in reached.drain(..) {
                let mut share = mem::take(&mut shares[node]) * scale;
                if is_last_step {
                    share = keep(share);
                }
                if share > 0.0 {
                    waiting.at.push((node, share));
                }
            }
            if is_last_step {
                break;
            }
        }
        if hazard > 0.5 {
            hazard = 1.0 - left;
        }
        waiting.curve.push(hazard, 1);
        waiting.budget.spend(work)?;
        Ok(hazard)
    }

    fn worst(&self, waiting: &Waiting) -> Option<u64> {
        let longest = self
            .longest
            .get_or_init(|| self.misses.longest_paths(&self.ends_try));
        let mut failures = 0;
        for (node, _) in &waiting.at {
            failures = longest[*node]?.max(failures);
        }
        Some(waiting.curve.tries() + failures + 1)
    }

    /// The share of the waiting players who have lost their chance for good.
    fn hopeless_share(&self, at: &[(usize, f64)]) -> f64 {
        let hitting = (0..self.hits.len()).filter(|node| self.hits[*node] > 0.0);
        let has_hope = self.misses.reversed().reachable(hitting);
        let hopeless = at.iter().filter(|(node, _)| !has_hope[*node]);
        hopeless.map(|(_, share)| share).sum()
    }
}

impl Buffers {
    /// How much the last try changed the distribution of the waiting players.
    fn distance_moved(&mut self, at: &[(usize, f64)]) -> f64 {
        for &(node, share) in at {
            self.shares[node] += share;
        }
        for &(node, share) in &self.before {
            self.shares[node] -= share;
        }
        let nodes = at.iter().chain(&self.before);
        nodes
            .map(|&(node, _)| mem::take(&mut self.shares[node]).abs())
            .sum()
    }
}
