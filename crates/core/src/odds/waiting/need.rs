//! The kills until a player has several amounts, from one or more sources.
//!
//! 1. The rules of all sources are split into **groups** that share no state and no target. A
//!    player is done when every group is, and the groups are independent.
//! 2. The evaluator gives each step of a group its **moves**: from a state, the next state and the
//!    joint amounts of the targets. It follows only the state that can affect a target.
//! 3. A **flow** carries the players through those moves, kill by kill. A node is a state with the
//!    amounts so far. The share of players who are not done is the curve of the wait.
//!
//! Of a set of alike items, only the number that a player has matters, so 24 pieces take 25 nodes.
//! What exceeds a budget is simulated.

mod bounds;
mod curve;
mod flow;
mod groups;
mod moves;
mod sample;
mod totals;

pub(crate) use self::totals::{ItemHour, hourly_amounts, mean_totals};
use self::{groups::Plan, moves::Moves};
use super::wait::Wait;
use crate::{
    Symbol,
    odds::{
        asking::{
            conditions, farm::Farm, listing::Listing, options::OddsOptions, question::Question,
            wanted::Need,
        },
        math::{
            budget::{Budget, CHAIN_BUDGET, Exactly, WORK_BUDGET},
            joint::Amounts,
            survival::Survival,
        },
    },
    support::collections::IndexMap,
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

impl Farm {
    /// The kills of all sources together until the player has every amount.
    ///
    /// The farm must have been [checked](Self::check), and each amount must be at least 1.
    pub(crate) fn wait(&self, needs: &[Need], options: NeedOptions) -> Result<Wait, Impossible> {
        self.check_supply(needs)?;
        let Ok(exact) = self.exact_wait(needs, options) else {
            return Ok(sample::wait(self, needs, options.until));
        };
        let wait = Wait::from(exact?);
        let reach = |wait: &Wait| wait.known_until.unwrap_or(u64::MAX);
        // If the budget ran out only in the last 1% of players, a sample would miss that tail.
        if reach(&wait) >= options.until || wait.p99.is_some() {
            return Ok(wait);
        }
        let sampled = sample::wait(self, needs, options.until);
        Ok(if reach(&sampled) > reach(&wait) {
            sampled
        } else {
            wait
        })
    }

    fn exact_wait(
        &self,
        needs: &[Need],
        options: NeedOptions,
    ) -> Exactly<Result<Survival, Impossible>> {
        const MAX_COMBINATIONS: f64 = 50_000.0;
        let plan = Plan::new(self, needs)?;
        let mut evaluator = plan.evaluator();
        let mut work = WORK_BUDGET / 2 / options.divisor;
        let mut budget = Budget(CHAIN_BUDGET / options.divisor);
        let mut curves = Vec::new();
        for group in plan.groups(&mut evaluator) {
            // So many combinations fit only if the rules allow few of them, and that shows early.
            if plan.combinations(&group) > MAX_COMBINATIONS {
                work = work.min(WORK_BUDGET / 40);
                budget.0 = budget.0.min(CHAIN_BUDGET / 20);
            }
            let solve = |moves: &mut Moves<'_, '_>| {
                let found = curve::follow(moves, self.order(), options.until, &mut budget);
                let may_be_capped = found.as_ref().map_or(true, curve::nobody_finishes);
                if may_be_capped
                    && let Some(most) = bounds::most(moves, self.order())?
                    && !most.covers(&group.goal)
                {
                    return Ok(Err(shortfall(
                        plan.all_sources(),
                        needs,
                        &group.goal,
                        &most,
                    )));
                }
                let mut found = found?;
                if found.known_until.is_none() && curve::nobody_finishes(&found) {
                    return Ok(Err(match group.goal.len() {
                        1 => Impossible::Unlikely,
                        _ => Impossible::NotTogether,
                    }));
                }
                if found
                    .known_until
                    .is_none_or(|known| known >= options.until || found.at(known) < 0.01)
                {
                    found.worst = bounds::worst(moves, self.order())?;
                }
                Ok(Ok(found))
            };
            match Moves::solve(&mut evaluator, &plan, &group, &mut work, solve)? {
                Ok(found) => curves.push(found),
                Err(impossible) => return Ok(Err(impossible)),
            }
        }
        Ok(Ok(curve::all_of(curves, &mut budget)))
    }

    /// What can be told from the rules alone.
    fn check_supply(&self, needs: &[Need]) -> Result<(), Impossible> {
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
        for source in &self.sources {
            let encounter = self.encounter_with(source);
            for (rules, _) in OddsOptions::default().lists(&source.table, &encounter) {
                listing.add(&rules.nodes, None, true);
            }
        }
        listing
    }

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
        if rules.0.has_resets {
            limits.push("the loot clock stands still here, so nothing is reset".to_owned());
        }
        limits
    }

    /// The conditions under which the sources drop the items of `need`, in English.
    pub(crate) fn conditions(&self, need: &Need) -> Vec<String> {
        let mut found = Vec::new();
        for source in &self.sources {
            let encounter = self.encounter_with(source);
            let all = conditions::find(&source.table, &encounter, OddsOptions::default());
            for condition in need.filter.items.iter().filter_map(|item| all.get(item)) {
                if !found.contains(&condition.words) {
                    found.push(condition.words.clone());
                }
            }
        }
        found
    }
}
