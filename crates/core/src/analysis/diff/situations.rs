//! The facts with which the two versions of a table are compared.

use super::{pairs::TablePair, scope::Relevant};
use crate::{
    FactValue, LootFacts, Symbol,
    analysis::{
        fact_controls::{FactRange, fact_controls},
        facts::tidy,
        scenario::Scenario,
    },
    support::collections::IndexSet,
};

const MAX_COMBINATIONS: usize = 256;

/// The values to try, of the facts that the scenario leaves open.
#[derive(Default)]
pub(super) struct Situations {
    /// Those that the rules and the goals name, and the top of each number's range.
    main: IndexSet<(Symbol, FactValue)>,
    /// Points on the way there, for curves.
    between: IndexSet<(Symbol, FactValue)>,
}

impl Situations {
    pub(super) fn of(pair: &TablePair, scenario: &Scenario, relevant: &Relevant) -> Self {
        let mut found = Self::default();
        let mut tops = Vec::new();
        for table in pair.tables() {
            let mut controls = fact_controls(table);
            controls
                .retain(|control| relevant.has(control.name) && !scenario.has_fact(control.name));
            for control in controls {
                let name = control.name;
                let goals = table.goal_specs().iter();
                let of_goals = goals.filter_map(|goal| goal.facts.get(name)).cloned();
                let named = control.choices.into_iter().skip(1).chain(of_goals);
                found.main.extend(named.map(|value| (name, value)));
                if let Some(range) = control.range {
                    tops.push((name, tidy(range.max).into()));
                    found
                        .between
                        .extend(spread(range).map(|at| (name, at.into())));
                }
            }
        }
        found.main.extend(tops);
        found.between.retain(|value| !found.main.contains(value));
        found
    }

    /// Each main value alone.
    pub(super) fn singles(&self) -> impl Iterator<Item = LootFacts> {
        self.main.iter().map(alone)
    }

    /// The other values alone, then pairs of main values, and so on.
    pub(super) fn others(&self) -> impl Iterator<Item = LootFacts> {
        // Each set comes with the index of the first value that may be added to it.
        let mut sets = Vec::from_iter(self.singles().zip(1..));
        let max_sets = sets.len() + MAX_COMBINATIONS;
        let mut next = 0;
        while next < sets.len() && sets.len() < max_sets {
            let (facts, first) = sets[next].clone();
            for (index, (name, value)) in self.main.iter().enumerate().skip(first) {
                if facts.get(*name).is_none() {
                    sets.push((facts.clone().with(*name, value.clone()), index + 1));
                }
            }
            next += 1;
        }
        let combinations = sets.into_iter().take(max_sets).skip(self.main.len());
        (self.between.iter().map(alone)).chain(combinations.map(|(facts, _)| facts))
    }
}

fn alone((name, value): &(Symbol, FactValue)) -> LootFacts {
    LootFacts::default().with(*name, value.clone())
}

fn spread(FactRange { min, max, step }: FactRange) -> impl Iterator<Item = f64> {
    let points = [max / 10.0, max / 4.0, max / 2.0, min / 2.0];
    let on_steps = points.map(|at| tidy((at / step).round() * step));
    on_steps.into_iter().filter(move |at| *at > min)
}

/// Which facts a set has, whatever the values of its numbers.
pub(super) type FactShape = Vec<(Symbol, Option<FactValue>)>;

pub(super) fn shape(facts: &LootFacts) -> FactShape {
    let unless_number = |value: &FactValue| value.as_number().is_none().then(|| value.clone());
    let all = facts.iter();
    all.map(|(name, value)| (name, unless_number(value)))
        .collect()
}
