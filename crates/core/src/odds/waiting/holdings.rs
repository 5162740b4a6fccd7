//! The items whose amounts a plan reads or changes, and which of their amounts it can tell apart.

use std::sync::Arc;

use crate::{
    Encounter, ItemId, Table,
    formula::{Formula, ValueRange},
    model::owned::{Gained, OwnedItems},
    plan::Plan,
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        search::last_passing,
    },
    table::node::{self, Body, Node},
};

#[derive(Default)]
pub(crate) struct Holdings {
    /// Each item, with the amount above which more makes no difference.
    pub(crate) caps: IndexMap<ItemId, u64>,
    /// Those that the tables read too: the amount above which they see no difference, and whether
    /// they see none below it either.
    watched: Vec<(ItemId, u64, bool)>,
}

impl Holdings {
    /// `rules` has those of all the plan's tables.
    pub(crate) fn of(plan: &Plan, rules: &Table) -> Self {
        let counts = rules.owned_counts();
        let mut caps = IndexMap::default();
        for (item, _) in plan.formulas().flat_map(Formula::owned_items) {
            caps.entry(item).or_insert_with(|| horizon(plan, item));
        }
        // The tables take all that drops as owned, so what an offer or a trade decides is kept here.
        let offers = plan.sources().filter(|source| source.take.is_some());
        let traded = plan.trades.iter().flat_map(|trade| &trade.get);
        let offered = offers.flat_map(|source| source.table.items());
        for item in offered.chain(traded.map(|(item, _)| *item)) {
            if counts.horizon(item) > 0 {
                caps.entry(item).or_default();
            }
        }
        let costs = plan.sources().flat_map(|source| &source.cost);
        for (item, _) in costs.chain(plan.trades.iter().flat_map(|trade| &trade.give)) {
            caps.insert(*item, u64::MAX);
        }

        let mut watched = Vec::new();
        if caps.keys().any(|item| counts.horizon(*item) > 0) {
            let stepped = items_with_one_step(plan, rules);
            for (item, cap) in &mut caps {
                let horizon = counts.horizon(*item);
                *cap = horizon.max(*cap);
                watched.extend((horizon > 0).then_some((*item, horizon, stepped.contains(item))));
            }
        }
        Self { caps, watched }
    }

    /// The encounter, with a first player who owns none of these items.
    pub(crate) fn without(&self, mut encounter: Encounter) -> Encounter {
        if let Some(owned) = encounter
            .players
            .first_mut()
            .and_then(|own| own.owned.as_mut())
        {
            for item in self.caps.keys() {
                owned.remove(*item);
            }
        }
        encounter
    }

    /// Only these items, each up to its cap.
    pub(crate) fn reduce(&self, owned: &OwnedItems) -> OwnedItems {
        let is_kept = |(item, count)| self.caps.get(&item).is_some_and(|cap| count <= *cap);
        if owned.unsorted().all(is_kept) {
            return owned.clone();
        }
        let caps = self.caps.iter();
        OwnedItems::from_counts(caps.map(|(item, cap)| (*item, owned.count(*item).min(*cap))))
    }

    pub(crate) fn is_watched(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Tells the tables what the player has.
    pub(crate) fn show(&self, owned: &OwnedItems, gained: &mut Gained) {
        for &(item, horizon, has_one_step) in &self.watched {
            let count = owned.count(item).min(horizon);
            gained.set(
                item,
                if has_one_step && count < horizon {
                    0
                } else {
                    count
                },
            );
        }
    }
}

/// The amount of an item from which no formula of the plan changes.
fn horizon(plan: &Plan, item: ItemId) -> u64 {
    const MOST: i64 = 1 << 53;
    let is_steady_from = |low: i64| {
        let range_of = |part: &Formula| match part {
            Formula::Owned(own) if *own == item => {
                Some(ValueRange::new(low as f64, u64::MAX as f64, false))
            }
            _ => None,
        };
        let mut formulas = plan.formulas();
        formulas.all(|formula| ValueRange::of_parts(formula, &range_of).is_steady)
    };
    match is_steady_from(MOST) {
        true => last_passing(MOST, -1, is_steady_from) as u64,
        false => u64::MAX,
    }
}

/// The items of which a roll only asks whether the player has reached the limit of `skip_owned`.
///
/// That holds if the item drops once at most, since no later rule then sees the new amount.
fn items_with_one_step(plan: &Plan, rules: &Table) -> HashSet<ItemId> {
    let nodes = rules.nodes();
    let limits: IndexSet<_> = nodes
        .iter()
        .filter_map(|own| own.extras().skip_owned)
        .collect();
    let reads = rules.dependencies();
    if limits.len() > 1 || reads.custom_code {
        return HashSet::default();
    }
    let mut items: HashSet<ItemId> = rules.items().into_iter().collect();
    for (item, _) in nodes
        .iter()
        .flat_map(|own| own.all_formulas())
        .flat_map(Formula::owned_items)
    {
        items.remove(&item);
    }
    for table in plan.tables() {
        let nodes = table.nodes();
        let mut uses: HashMap<usize, usize> = HashMap::default();
        let is_repeated = |node: &&Node| match &node.body {
            Body::Table(rules)
                if {
                    let count = uses.entry(Arc::as_ptr(rules).addr()).or_default();
                    *count += 1;
                    *count > 1
                } =>
            {
                true
            }
            Body::Choice(choice) if choice.unique => false,
            _ => node.rolls.constant().is_none_or(|rolls| rolls.max > 1),
        };
        let repeated = node::descendants(nodes.iter().copied().filter(is_repeated));
        let mut named: HashSet<ItemId> = repeated
            .iter()
            .filter_map(|own| Some(own.item()?.item))
            .collect();
        for drop in nodes.iter().filter_map(|node| node.item()) {
            if !named.insert(drop.item) {
                items.remove(&drop.item);
            }
        }
    }
    items
}
