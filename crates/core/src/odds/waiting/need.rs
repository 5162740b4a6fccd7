//! The kills until a player of a farm has several amounts.
//!
//! Of a set of alike items, only the number that a player has matters, so 24 pieces take 25 nodes.

use super::{
    bounds, ceiling, closed, curve,
    model::{Group, Model},
    moves::Moves,
    sample::{Cohort, Effort, Watcher, unless_cut_off},
    wait::Wait,
};
use crate::{
    Symbol,
    odds::{
        asking::{
            conditions,
            listing::Listing,
            options::OddsOptions,
            question::Question,
            wanted::{Need, Wanted},
        },
        math::{
            budget::{Budget, CHAIN_BUDGET, Exactly, Intractable, WORK_BUDGET},
            joint::Amounts,
            survival::Survival,
        },
    },
    plan::{Plan, Turn},
    support::{collections::IndexMap, sort::ColdSort},
    table::node::Body,
};

/// Why no player gets all that is needed. A target is an index into the needs.
#[derive(Clone, Debug)]
pub(crate) enum Impossible {
    /// No rule names the target.
    NoRule(usize),
    /// The target comes only from pools that never refill, and that hold this much together.
    Stock(usize, u64, Vec<Symbol>),
    /// The rules give at most this much of the target.
    Capped(usize, u64),
    /// Each target can drop, but not all for one player.
    NotTogether,
    /// The chance is too small for a float to tell it from 0.
    Unlikely,
}

/// How much of a wait is asked for.
#[derive(Clone, Copy)]
pub(crate) struct NeedOptions {
    /// No later kill is of interest.
    pub(crate) until: u64,
    /// The work that an exact answer may take, as a part of the usual budget: 4 is a quarter.
    pub(crate) divisor: u64,
}

impl Default for NeedOptions {
    fn default() -> Self {
        Self {
            until: u64::MAX,
            divisor: 1,
        }
    }
}

/// Why `most` is less than `goal`.
fn shortfall(question: &Question, needs: &[Need], goal: &Amounts, most: &Amounts) -> Impossible {
    // Alike items are only counted, so any of them can drop if one can.
    let class = |target: usize| {
        Some(
            question
                .survey
                .alike
                .first(needs[target].filter.only_item()?),
        )
    };
    for (target, amount) in goal.iter() {
        let is_alike = |(other, _)| {
            other != target && class(target).is_some() && class(other) == class(target)
        };
        let stands_for_others = amount == 1 && most.iter().any(is_alike);
        if most.get(target) < amount && !stands_for_others {
            return Impossible::Capped(target, most.get(target));
        }
    }
    Impossible::NotTogether
}

/// Counts what a simulated player still lacks.
struct NeedWatcher {
    wanted: Wanted,
    missing: Vec<u64>,
    open_targets: usize,
}

impl Watcher for NeedWatcher {
    fn begin(&mut self) {
        self.missing = self.wanted.caps.to_vec();
        self.open_targets = self.missing.len();
    }

    fn see(&mut self, turn: &Turn) -> (u64, bool) {
        for stack in &turn.stacks {
            for target in self.wanted.covering(stack.item, stack.rarity) {
                let missing = &mut self.missing[target];
                if *missing > 0 && self.wanted.targets[target].filter.matches(stack) {
                    *missing = missing.saturating_sub(stack.amount);
                    self.open_targets -= usize::from(*missing == 0);
                }
            }
        }
        (turn.tick, self.open_targets == 0)
    }
}

fn nobody_finishes(curve: &Survival) -> bool {
    curve.at(u64::MAX) == 1.0
}

/// The wait for one group.
fn follow(
    moves: &mut dyn Moves,
    all: &Question,
    needs: &[Need],
    until: u64,
    budget: &mut Budget,
) -> Exactly<Result<Survival, Impossible>> {
    let mut half = Budget(budget.0 / 2);
    if let Ok(Some(found)) = closed::wait(moves, &mut half) {
        return Ok(Ok(found));
    }
    let goal = moves.goal().amounts.clone();
    let found = curve::wait(moves, until, budget);
    if found.as_ref().map_or(true, nobody_finishes)
        && let Some(most) = bounds::most(moves)?
        && !most.covers(&goal)
    {
        return Ok(Err(shortfall(all, needs, &goal, &most)));
    }
    let found = found?;
    if found.known_until.is_none() && nobody_finishes(&found) {
        return Ok(Err(match goal.len() {
            1 => Impossible::Unlikely,
            _ => Impossible::NotTogether,
        }));
    }
    Ok(Ok(found))
}

impl Plan {
    /// The kills of all sources together until the player has every amount.
    ///
    /// The plan must be a farm, and each amount must be at least 1.
    pub(crate) fn wait(&self, needs: &[Need], options: NeedOptions) -> Result<Wait, Impossible> {
        self.check_supply(needs)?;
        for (target, need) in needs.iter().enumerate().filter(|(_, need)| need.amount > 1) {
            let item = need.filter.only_item();
            if let Some(most) = item.and_then(|item| ceiling::below(self, item, need.amount)) {
                return Err(Impossible::Capped(target, most));
            }
        }
        let uses = self.all_rules().0.analysis.uses;
        // A formula for a set needs each piece apart, and a flow needs alike pieces counted.
        let may_be_set = needs.len() >= closed::LEAST_SET && !uses.owned;
        let set = may_be_set.then(|| self.exact_wait(needs, options, true).ok());
        let exact = set
            .flatten()
            .or_else(|| self.exact_wait(needs, options, false).ok());
        let wait = exact.transpose()?.map(Wait::from);
        Ok(unless_cut_off(wait, options.until, || {
            let mut watcher = NeedWatcher {
                wanted: Wanted::joint(needs.to_vec()),
                missing: Vec::new(),
                open_targets: 0,
            };
            let cohort = Cohort::follow(self, Effort::usual(options.until), &mut watcher);
            cohort.wait(cohort.ends.clone())
        }))
    }

    /// With `wants_sets`, it gives up unless each large group of targets has a closed form.
    fn exact_wait(
        &self,
        needs: &[Need],
        options: NeedOptions,
        wants_sets: bool,
    ) -> Exactly<Result<Survival, Impossible>> {
        const MAX_COMBINATIONS: f64 = 50_000.0;
        let model = Model::for_needs(self, needs, !wants_sets)?;
        let mut evaluator = model.evaluator();
        let mut work = WORK_BUDGET / 2 / options.divisor;
        let mut budget = Budget(CHAIN_BUDGET / options.divisor);
        let mut curves = Vec::new();
        let mut groups = model.groups(&mut evaluator);
        let is_set =
            |group: &Group<'_>| wants_sets && group.goal.amounts.len() >= closed::LEAST_SET;
        groups.cold_sort_by_key(|group| !is_set(group));
        if wants_sets && !groups.first().is_some_and(is_set) {
            return Err(Intractable);
        }
        for group in groups {
            // So many combinations fit only if the rules allow few of them, and that shows early.
            if !is_set(&group) && model.combinations(&group) > MAX_COMBINATIONS {
                work = work.min(WORK_BUDGET / 40);
                budget.0 = budget.0.min(CHAIN_BUDGET / 20);
            }
            let found = model.solve(&mut evaluator, &group, &mut work, |moves| {
                match is_set(&group) {
                    true => closed::wait(moves, &mut budget)?.map(Ok).ok_or(Intractable),
                    false => follow(moves, &model.all, needs, options.until, &mut budget),
                }
            });
            match found? {
                Ok(found) => curves.push(found),
                Err(impossible) => return Ok(Err(impossible)),
            }
        }
        Ok(Ok(Survival::all_of(curves, &mut budget)))
    }

    /// What can be told from the rules alone.
    pub(crate) fn check_supply(&self, needs: &[Need]) -> Result<(), Impossible> {
        let listing = self.listing();
        let rules = self.all_rules();
        let nodes = rules.nodes();
        let has_pools = rules.dependencies().stock && !listing.has_custom_code;
        for (target, need) in needs.iter().enumerate() {
            if !listing.may_match(&need.filter) {
                return Err(Impossible::NoRule(target));
            }
            if !has_pools {
                continue;
            }
            let mut pools = IndexMap::default();
            let mut is_unlimited = false;
            for node in &nodes {
                let Body::Item(drop) = &node.body else {
                    continue;
                };
                let mut rarities = listing.items.get(&drop.item).into_iter().flatten();
                if !rarities.any(|rarity| need.filter.covers(drop.item, *rarity)) {
                    continue;
                }
                match &drop.stock {
                    Some(pool) if pool.schedule.repeat_seconds.is_none() => {
                        pools.insert(pool.name, pool.schedule.total);
                    }
                    _ => is_unlimited = true,
                }
            }
            let total = pools.values().copied().fold(0, u64::saturating_add);
            if !is_unlimited && total < need.amount {
                return Err(Impossible::Stock(
                    target,
                    total,
                    pools.into_keys().collect(),
                ));
            }
        }
        Ok(())
    }

    fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        for source in self.sources() {
            let encounter = self.encounter_with(source);
            for (rules, _) in OddsOptions::default().lists(&source.table, &encounter) {
                listing.add(&rules.nodes, None, true);
            }
        }
        for rules in self.bags.values().flat_map(|table| table.own_lists()) {
            listing.add(&rules.nodes, None, true);
        }
        listing
    }

    /// The phrase of [`limits_on`](Self::limits_on) for a plan that has timers and no rates.
    pub(crate) const STILL_CLOCK: &str =
        "without a rate the loot clock stands still, so nothing is reset or refilled";

    /// What in the rules can keep the items of `need` from dropping, each as an English phrase.
    pub(crate) fn limits_on(&self, need: &Need) -> Vec<String> {
        let conditions = self.conditions(need).into_iter();
        let mut limits: Vec<String> = conditions
            .map(|words| format!("its condition is \"{words}\""))
            .collect();
        let rules = self.all_rules();
        for node in rules.nodes() {
            let limit = match node.deck().map(|rule| &rule.deck) {
                Some(deck) if !deck.refill => format!("the deck `{}` does not refill", deck.name),
                _ => match node.extras().skip_owned.map(u32::from) {
                    Some(1) => "`skip_owned` gives it only once".to_owned(),
                    Some(count) => format!("`skip_owned` stops it at {count}"),
                    None => continue,
                },
            };
            let mut listing = Listing::default();
            listing.add(std::slice::from_ref(node), None, true);
            if listing.may_match(&need.filter) && !limits.contains(&limit) {
                limits.push(limit);
            }
        }
        if !self.has_rates() && rules.longest_timer().is_some() {
            limits.push(Self::STILL_CLOCK.to_owned());
        }
        limits
    }

    /// The conditions under which the sources drop the items of `need`, in English.
    pub(crate) fn conditions(&self, need: &Need) -> Vec<String> {
        let mut found = Vec::new();
        let sources = self
            .sources()
            .map(|own| (&own.table, self.encounter_with(own)));
        for (table, encounter) in sources.chain(self.bags.values().map(|own| (own, self.opening())))
        {
            let all = conditions::find(table, &encounter, OddsOptions::default());
            for condition in need.filter.items.iter().filter_map(|item| all.get(item)) {
                if !found.contains(&condition.words) {
                    found.push(condition.words.clone());
                }
            }
        }
        found
    }
}
