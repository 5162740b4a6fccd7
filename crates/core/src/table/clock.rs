//! Which times of the loot clock a table can tell apart.
//!
//! The clock changes in every frame, and a banner's odds change on two dates. So a cache of odds
//! takes the earliest time that has the same odds as the present.

use super::node::Node;
use crate::{
    Symbol,
    formula::{BuiltIn, FactRef, FactSource, Formula, ValueRange},
    support::search::last_passing,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ClockFormulas {
    formulas: Vec<Formula>,
    /// The facts that a `with` sets somewhere.
    bound: Vec<Symbol>,
}

impl ClockFormulas {
    /// `nodes` is every rule of a table.
    pub(super) fn new(nodes: &[&Node]) -> Self {
        let formulas = nodes.iter().flat_map(|node| node.all_formulas());
        let with = nodes.iter().flat_map(|node| &node.extras().with);
        Self {
            formulas: formulas.filter(|own| own.reads_clock()).cloned().collect(),
            bound: with.map(|(name, _)| *name).collect(),
        }
    }

    /// The earliest time from 0 on since which nothing has changed for a player with these facts.
    pub(crate) fn earliest_alike(&self, now: i64, facts: &dyn FactSource) -> i64 {
        let is_alike_since = |time: i64| {
            let range_of = |fact: &FactRef| match fact.built_in {
                Some(BuiltIn::Clock) if self.bound.contains(&fact.name) => {
                    ValueRange::unknown(time == now)
                }
                Some(BuiltIn::Clock) => ValueRange::new(time as f64, now as f64, false),
                Some(BuiltIn::Kills | BuiltIn::FirstKill) => ValueRange::unknown(true),
                _ if fact.variable.is_some() || self.bound.contains(&fact.name) => {
                    ValueRange::unknown(true)
                }
                _ => ValueRange::of_value(&facts.fact(fact)),
            };
            let mut formulas = self.formulas.iter();
            formulas.all(|formula| ValueRange::of_formula(formula, &range_of).is_steady)
        };
        if self.formulas.is_empty() {
            return 0;
        }
        last_passing(now, now.min(0).saturating_sub(1), is_alike_since)
    }
}
