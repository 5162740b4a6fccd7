//! The ways that one pity draw can go.

use smallvec::SmallVec;

use crate::{
    Pity, Symbol,
    chance::{Draw, Hit},
    support::collections::HashMap,
    table::node::Node,
};

/// Each possible result, with its chance. `None` is a miss.
pub(crate) fn results(draw: &Draw, pity: &Pity) -> SmallVec<[(Option<Hit>, f64); 5]> {
    let mut results = SmallVec::new();
    let mut start = 0.0;
    let ends = draw.share_ends(|counter| pity.misses(counter));
    for (tier, end) in ends.into_iter().enumerate() {
        let rules = &draw.tiers[tier];
        let featured_share = rules
            .featured
            .chance(pity.owes_featured(rules.counter.name));
        for (featured, share) in [(true, featured_share), (false, 1.0 - featured_share)] {
            results.push((Some(Hit { tier, featured }), (end - start) * share));
        }
        start = end;
    }
    results.push((None, 1.0 - start));
    results.retain(|(_, chance)| *chance > 0.0);
    results
}

/// For each counter, the number of misses after which its chance no longer changes.
///
/// Capping the misses there keeps the number of states finite.
#[derive(Clone, Default)]
pub(crate) struct MissCaps(HashMap<Symbol, u64>);

impl MissCaps {
    pub(crate) fn of(nodes: &[&Node]) -> Self {
        let mut caps: HashMap<Symbol, u64> = HashMap::default();
        for tier in nodes.iter().flat_map(|node| node.tiers()) {
            let cap = caps.entry(tier.counter.rules.name).or_default();
            *cap = tier.curve(0.0).settles_after().max(*cap);
        }
        Self(caps)
    }

    pub(crate) fn get(&self, counter: Symbol) -> u64 {
        self.0.get(&counter).copied().unwrap_or(0)
    }

    /// Caps the counters that `keeps` accepts, and removes all others.
    pub(crate) fn apply(&self, pity: Pity, keeps: impl Fn(Symbol) -> bool) -> Pity {
        pity.capped(|counter| self.0.get(&counter).copied().filter(|_| keeps(counter)))
    }
}
