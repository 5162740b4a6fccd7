//! Which variables are part of a state, and which of their values can be told apart.
//!
//! A variable that no rule updates is a constant. One that no formula reads, apart from its own
//! update, affects nothing. And if `pulls` is only compared with 200, every value from 200 up is
//! the same state.

use std::cell::Cell;

use crate::{
    Encounter, LootMemory, Symbol, Table,
    formula::{BuiltIn, FactRef, FactSource, Formula, ValueRange},
    memory::Variable,
    support::{
        collections::{HashMap, HashSet},
        search::last_passing,
    },
    table::{
        memory_rules::DeckRule,
        node::{Body, Node},
    },
};

#[derive(Clone, Default)]
pub(crate) struct TrackedMemory {
    /// For each tracked variable: a lower or higher value has the same effects as the nearer end.
    ranges: HashMap<Symbol, [i64; 2]>,
    /// The decks that more than one `pick` draws from.
    shared_decks: HashSet<Symbol>,
    /// The killer's and the world's memory together, before the first kill.
    pub(crate) start: LootMemory,
}

/// The formulas that mention one variable.
#[derive(Default)]
struct VariableUses<'t> {
    readers: Vec<&'t Formula>,
    /// The formulas that give its own new value.
    updates: Vec<&'t Formula>,
    is_read_by_code: bool,
}

impl TrackedMemory {
    /// `nodes` is every rule of `table`. The `varying` facts may differ from those of `encounter`.
    pub(crate) fn new(
        table: &Table,
        nodes: &[&Node],
        encounter: &Encounter,
        varying: &[Symbol],
    ) -> Self {
        let mut tracked = Self::default();
        if !table.0.analysis.uses.memory {
            return tracked;
        }
        tracked.start = encounter.used_memory_of_killer(table);

        let mut decks = HashSet::default();
        for rule in nodes.iter().filter_map(|node| node.deck()) {
            if !decks.insert(rule.deck.name) {
                tracked.shared_decks.insert(rule.deck.name);
            }
        }

        let bound = nodes
            .iter()
            .flat_map(|node| &node.extras().with)
            .map(|(name, _)| *name)
            .chain(varying.iter().copied())
            .collect();
        let search = RangeSearch { encounter, bound };
        for (name, uses) in variable_uses(nodes) {
            let Some(variable) = table.0.definitions.variable(name) else {
                continue;
            };
            let [low, high] = search.distinct_range(variable, &uses);
            if !uses.updates.is_empty() && low < high {
                tracked.ranges.insert(name, [low, high]);
                let mut start = std::mem::take(&mut tracked.start);
                tracked.store(variable, start.value(variable), &mut start);
                tracked.start = start;
            }
        }
        tracked
    }

    pub(crate) fn has(&self, variable: Symbol) -> bool {
        self.ranges.contains_key(&variable)
    }

    pub(crate) fn is_shared(&self, rule: &DeckRule) -> bool {
        self.shared_decks.contains(&rule.deck.name)
    }

    /// Draws a card. A deck that is empty, and that the next draw will refill, is stored as full.
    pub(crate) fn draw(
        &self,
        rule: &DeckRule,
        index: usize,
        refills_first: bool,
        memory: &mut LootMemory,
    ) {
        rule.draw(index, refills_first, memory);
        let mut cards = (0..rule.cards.len()).rev();
        if rule.deck.refill
            && !self.is_shared(rule)
            && cards.all(|card| rule.copies_left(card, memory) == 0)
        {
            memory.refill_deck(rule.deck.name);
        }
    }

    /// The value that stands for all with the same effects. `None` if the variable is not tracked.
    pub(crate) fn distinct_value(&self, variable: &Variable, value: i64) -> Option<i64> {
        let [low, high] = self.ranges.get(&variable.name)?;
        Some(value.clamp(*low, *high))
    }

    /// Stores a value so that memories with the same effects are equal.
    pub(crate) fn store(&self, variable: &Variable, value: i64, memory: &mut LootMemory) {
        let Some(value) = self.distinct_value(variable, value) else {
            return;
        };
        if value == variable.start {
            memory.reset_variable(variable.name);
        } else {
            memory.update(variable.name, value);
        }
    }

    /// The tracked variables that `formula` reads.
    pub(crate) fn read_by(&self, formula: &Formula) -> impl Iterator<Item = Symbol> + use<> {
        let variables = formula
            .facts()
            .into_iter()
            .filter(|fact| fact.variable.is_some());
        let names: Vec<_> = variables
            .map(|fact| fact.name)
            .filter(|name| self.has(*name))
            .collect();
        names.into_iter()
    }
}

fn variable_uses<'t>(nodes: &[&'t Node]) -> HashMap<Symbol, VariableUses<'t>> {
    let mut uses: HashMap<Symbol, VariableUses<'t>> = HashMap::default();
    for node in nodes {
        let others = node.drop_formulas().into_iter().chain(node.with_formulas());
        let mut formulas: Vec<_> = others.map(|formula| (formula, None)).collect();
        for update in &node.extras().update {
            uses.entry(update.variable.name)
                .or_default()
                .updates
                .push(&update.formula);
            formulas.push((&update.formula, Some(update.variable.name)));
        }
        for (formula, updated) in formulas {
            for fact in formula.facts() {
                if fact.variable.is_some() && Some(fact.name) != updated {
                    uses.entry(fact.name).or_default().readers.push(formula);
                }
            }
        }
        if let Body::Custom(custom) = &node.body {
            for variable in custom.call.definitions.variables() {
                uses.entry(variable.name).or_default().is_read_by_code = true;
            }
        }
    }
    uses
}

struct RangeSearch<'a> {
    encounter: &'a Encounter,
    /// The facts that a `with` sets somewhere.
    bound: HashSet<Symbol>,
}

impl RangeSearch<'_> {
    /// The two ends are equal if no value can be told from another.
    fn distinct_range(&self, variable: &Variable, uses: &VariableUses<'_>) -> [i64; 2] {
        let Variable { min, max, .. } = *variable;
        if uses.is_read_by_code {
            return [min, max];
        }
        if self.are_alike(variable, uses, [min, max]) {
            return [min, min];
        }
        let high = last_passing(max, min, |value| {
            self.are_alike(variable, uses, [value, max])
        });
        let low = last_passing(min, high, |value| {
            self.are_alike(variable, uses, [min, value])
        });
        [low, high]
    }

    /// Whether all values from `low` to `high` have the same effects, now and after any update.
    fn are_alike(
        &self,
        variable: &Variable,
        uses: &VariableUses<'_>,
        [low, high]: [i64; 2],
    ) -> bool {
        let range_of = |formula: &Formula| {
            ValueRange::of_formula(formula, &|fact| {
                if fact.name == variable.name {
                    ValueRange::new(low as f64, high as f64, false)
                } else {
                    self.other_fact(fact)
                }
            })
        };
        let is_whole_range = [low, high] == [variable.min, variable.max];
        let stays_alike = |range: ValueRange| {
            let is_finite = range.low.is_finite() && range.high.is_finite();
            range.is_steady
                || (is_finite && variable.fit(range.low) >= low && variable.fit(range.high) <= high)
        };
        uses.readers
            .iter()
            .all(|formula| range_of(formula).is_steady)
            && (is_whole_range
                || uses
                    .updates
                    .iter()
                    .all(|formula| stays_alike(range_of(formula))))
    }

    fn other_fact(&self, fact: &FactRef) -> ValueRange {
        if let Some(variable) = &fact.variable {
            return ValueRange::new(variable.min as f64, variable.max as f64, true);
        }
        let counts_kills = matches!(fact.built_in, Some(BuiltIn::Kills | BuiltIn::FirstKill));
        if counts_kills || self.bound.contains(&fact.name) {
            return ValueRange::unknown(true);
        }
        ValueRange::of_value(&self.encounter.facts(0, 0, &[], &Cell::new(None)).fact(fact))
    }
}
