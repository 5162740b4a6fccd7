//! The figures of a kill in one given state, without waits. A disclosure asks for many of them.

use crate::{
    Encounter, ItemId, Symbol, Table,
    odds::{
        asking::{
            cut_short::CutShort, filter::StackFilter, keys::Key, options::OddsOptions,
            question::Question, wanted::Wanted,
        },
        kill::{
            distribution::{Combine, Distribution, Order},
            evaluator::{Evaluator, Timeline},
            one_kill::OneKill,
            parts::{self, Part},
        },
    },
    support::collections::IndexMap,
    table::node,
};

/// Where a player stands before a roll.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Situation {
    /// The facts, and the player's counters, variables, decks and owned items.
    pub encounter: Encounter,
    /// The player's earlier rolls of the table.
    pub kills: u64,
    /// The stock pools that are sold out. All others are full.
    pub sold_out: Vec<Symbol>,
}

/// For each set of values that a kill can leave some variables with: the items that may drop on
/// that way, each with its chance if the kill goes that way.
pub(crate) type VariableMoves = IndexMap<Vec<i64>, IndexMap<ItemId, f64>>;

impl Situation {
    fn question(&self, table: &Table, options: OddsOptions) -> Question {
        let mut question = Question::new(table, &self.encounter, options.after_kills(self.kills));
        question.sold_out.clone_from(&self.sold_out);
        question
    }

    pub(crate) fn figures(&self, table: &Table, options: OddsOptions) -> OneKill {
        let question = self.question(table, options);
        OneKill::of(&question, CutShort::find(&question).as_ref())
    }

    /// The chance of a stack that `filter` selects in the next kill, and the mean number of them.
    /// `None` if they cannot be computed.
    pub(crate) fn matching(&self, table: &Table, filter: &StackFilter) -> Option<[f64; 2]> {
        let options = OddsOptions::default().next_kill().with_simulated_kills(1);
        let question = self.question(table, options);
        let figures = OneKill::of(&question.wanting(Wanted::matching(filter)), None).figures;
        match figures.get(&Key::Match) {
            Some(found) => found.exact.then_some([found.chance, found.stacks]),
            None => figures.values().all(|own| own.exact).then_some([0.0; 2]),
        }
    }

    /// How the next kill can change `variables`, if that can be computed.
    pub(crate) fn moves(&self, table: &Table, variables: &[Symbol]) -> Option<VariableMoves> {
        let question = self.question(table, OddsOptions::default().next_kill());
        let mut evaluator = Evaluator::new(&question, Timeline::Frozen);
        let mut changing = Part::default();
        for part in parts::split(&mut evaluator) {
            let rules = node::descendants(part.steps.iter().flat_map(|step| step.nodes));
            let mut updates = rules.iter().flat_map(|rule| &rule.extras().update);
            if updates.any(|update| variables.contains(&update.variable.name)) {
                changing.join(part);
            }
        }
        let mut drops = Distribution::nothing(changing.start(&mut evaluator));
        for step in &changing.steps {
            let next = evaluator.follow(&drops, Order::All, |evaluator, state| {
                step.evaluate(evaluator, state)
            });
            drops = next.ok()?;
        }

        let mut moves = VariableMoves::default();
        let mut masses: IndexMap<Vec<i64>, f64> = IndexMap::default();
        for (end, sums) in drops.iter() {
            let memory = &evaluator.states.history(end.state).memory;
            let value = |name: &Symbol| Some(memory.value(table.variable(*name)?));
            let values: Vec<_> = variables.iter().filter_map(value).collect();
            *masses.entry(values.clone()).or_default() += sums.mass;
            let items = moves.entry(values).or_default();
            for row in &sums.rows {
                if let Some((Key::Item(item), _)) = evaluator.catalog.get(row.key) {
                    for item in [&item]
                        .into_iter()
                        .chain(question.survey.alike.others(item))
                    {
                        *items.entry(*item).or_default() += row.hit;
                    }
                }
            }
        }
        for (values, items) in &mut moves {
            items.values_mut().for_each(|hit| *hit /= masses[values]);
        }
        Some(moves)
    }
}
