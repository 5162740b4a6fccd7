//! Finds the runs of kills over which formulas of `kills` give the same odds.
//!
//! One chain then serves a whole run. `floor(kills / 500)` has runs of 500 kills, and
//! `kills >= 3` has a last run that never ends. Each formula is evaluated over a range of `kills`
//! with interval arithmetic, which may see a change where there is none, but never misses one.

use std::{cell::Cell, ptr};

use super::{question::Question, slice::Slice};
use crate::{
    Rarity, Symbol,
    formula::{BuiltIn, FactOwner, FactRef, FactSource, Formula, ValueRange},
    model::fraction::round_down,
    support::{collections::HashSet, recursion::ensure_stack},
    table::{
        choice::Share,
        node::{Body, Node},
        values::{Chance, Number, Quantity},
    },
};

/// Formulas see `kills` as a float, which counts no further than this.
const LAST_KILL: u64 = 1 << 53;

/// What a formula's result is used as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Chance,
    Weight,
    Rolls,
    /// An amount or a scale. A wait depends only on whether these leave a stack.
    Size,
}

impl Role {
    /// Whether every value in `range` has the same effect.
    fn is_steady(self, range: ValueRange) -> bool {
        let is_zero = range.high <= 0.0;
        range.is_steady
            || match self {
                Self::Value => false,
                Self::Chance => is_zero || is_at_least_one(range),
                Self::Weight | Self::Size => is_zero,
                Self::Rolls => is_zero || round_down(range.low.max(0.0)) == round_down(range.high),
            }
    }
}

/// An infinite result counts as 0.
fn is_at_least_one(range: ValueRange) -> bool {
    range.low >= 1.0 && range.high.is_finite()
}

/// A formula, or the fact that a luck curve reads.
enum Term<'t> {
    Formula(&'t Formula, Role),
    Luck(&'t FactRef),
}

impl Term<'_> {
    fn reads_kills(&self) -> bool {
        match self {
            Self::Formula(formula, _) => formula.kills_horizon() > 0,
            Self::Luck(fact) => fact.built_in == Some(BuiltIn::Kills),
        }
    }
}

/// Whether a formula of `node` itself reads `kills`. Those inside its body are not considered.
pub(crate) fn rule_reads_kills(node: &Node) -> bool {
    let mut terms = Vec::new();
    add_conditions(node, &mut terms);
    add_counts(node, &mut terms);
    terms.iter().any(Term::reads_kills)
}

fn add_conditions<'t>(node: &'t Node, terms: &mut Vec<Term<'t>>) {
    let extras = node.extras();
    let with = extras.with.iter().map(|(_, formula)| formula);
    for formula in with.chain(extras.when.as_ref().map(|when| &when.formula)) {
        terms.push(Term::Formula(formula, Role::Value));
    }
}

fn add_counts<'t>(node: &'t Node, terms: &mut Vec<Term<'t>>) {
    if let Some(chance) = &node.chance {
        add_chance(chance, terms);
    }
    add_quantity(&node.rolls, Role::Rolls, terms);
    if let Some(Number::Formula(scale)) = &node.extras().scale {
        terms.push(Term::Formula(scale, Role::Size));
    }
}

fn add_chance<'t>(chance: &'t Chance, terms: &mut Vec<Term<'t>>) {
    if let Number::Formula(formula) = &chance.plain {
        terms.push(Term::Formula(formula, Role::Chance));
    }
    if let Some(luck) = &chance.luck {
        terms.push(Term::Luck(&luck.fact));
    }
}

fn add_quantity<'t>(quantity: &'t Quantity, role: Role, terms: &mut Vec<Term<'t>>) {
    let formulas = quantity.formulas().iter();
    terms.extend(formulas.map(|formula| Term::Formula(formula, role)));
}

/// The formulas of `kills` that can affect one slice.
pub(crate) struct KillsFormulas<'t> {
    question: &'t Question,
    terms: Vec<Term<'t>>,
    /// The facts that a `with` sets somewhere.
    bound: HashSet<Symbol>,
    /// Every scale of the table.
    scales: Vec<&'t Number>,
    visited: HashSet<(*const Node, Option<Rarity>, bool)>,
}

impl<'t> KillsFormulas<'t> {
    pub(crate) fn new(question: &'t Question) -> Self {
        let mut bound = HashSet::default();
        let mut scales = Vec::new();
        for node in question.table.nodes() {
            bound.extend(node.extras().with.iter().map(|(name, _)| *name));
            scales.extend(&node.extras().scale);
        }
        if bound.contains(&Symbol::new(BuiltIn::Kills.name())) {
            bound.insert(Symbol::new(BuiltIn::FirstKill.name()));
        }
        Self {
            question,
            terms: Vec::new(),
            bound,
            scales,
            visited: HashSet::default(),
        }
    }

    /// Adds the formulas of `node` and of the rules below it that the evaluator may read.
    pub(crate) fn add(&mut self, node: &'t Node, outer: Option<Rarity>, slice: &Slice) {
        self.add_rule(node, outer, false, slice);
        self.terms.retain(Term::reads_kills);
    }

    fn add_rule(&mut self, node: &'t Node, outer: Option<Rarity>, is_read: bool, slice: &Slice) {
        if node.analysis.kills_horizon == 0
            || !(is_read || slice.has_rule(node, outer))
            || !self.visited.insert((ptr::from_ref(node), outer, is_read))
        {
            return;
        }
        add_conditions(node, &mut self.terms);
        add_counts(node, &mut self.terms);
        let extras = node.extras();
        self.terms.extend(
            node.update_formulas()
                .map(|formula| Term::Formula(formula, Role::Value)),
        );
        let uses = self.question.table.0.analysis.uses;
        // Whether the rules inside matter even if they are outside the slice.
        let mut reads_all = is_read
            || extras.has_chains()
            || extras.has_effects()
            || extras.limit.is_some()
            || !node.tiers().is_empty()
            || matches!(node.body, Body::First(_) | Body::Custom(_));
        match &node.body {
            Body::Item(drop) => add_quantity(&drop.amount, Role::Size, &mut self.terms),
            Body::Choice(choice) => {
                reads_all |= uses.owned || uses.unique_items || choice.guarantee.is_some();
                for (entry, share) in choice.entries.iter().zip(&choice.shares) {
                    add_conditions(entry, &mut self.terms);
                    match share {
                        Share::Weight(Number::Formula(weight)) => {
                            self.terms.push(Term::Formula(weight, Role::Weight));
                        }
                        Share::Chance(chance) => add_chance(chance, &mut self.terms),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        ensure_stack(|| {
            for child in node.body.children() {
                self.add_rule(child, node.rarity.or(outer), reads_all, slice);
            }
            for chained in extras.chains() {
                self.add_rule(chained, outer, is_read, slice);
            }
        });
    }

    /// The number of kills from `first` on that have the same odds. `None` if all later ones do.
    pub(crate) fn run_length(&self, first: u64) -> Option<u64> {
        if first >= LAST_KILL {
            return None;
        }
        let mut steady = first;
        let mut changed = first + 1;
        while self.is_steady(first, changed) {
            if changed == LAST_KILL {
                return None;
            }
            steady = changed;
            changed = (first + 2 * (changed - first)).min(LAST_KILL);
        }
        while changed - steady > 1 {
            let middle = u64::midpoint(steady, changed);
            if self.is_steady(first, middle) {
                steady = middle;
            } else {
                changed = middle;
            }
        }
        Some(changed - first)
    }

    /// Whether there is a last run.
    pub(crate) fn settles(&self) -> bool {
        self.is_steady(LAST_KILL / 2, LAST_KILL)
    }

    fn is_steady(&self, first: u64, last: u64) -> bool {
        let kills = [first, last];
        let mut sizes_vary = false;
        for term in &self.terms {
            let (range, role) = match term {
                Term::Formula(formula, role) => (self.range(formula, kills), *role),
                Term::Luck(fact) => (self.fact(fact, kills), Role::Value),
            };
            if role.is_steady(range) {
                continue;
            }
            // A need or an `update` can count amounts, and then any change in them matters.
            let counts_amounts =
                self.question.wanted.is_some() || self.question.table.0.analysis.uses.amount;
            if role != Role::Size || counts_amounts || !is_at_least_one(range) {
                return false;
            }
            sizes_vary = true;
        }
        if !sizes_vary {
            return true;
        }
        // Sizes of at least 1 always leave a stack, unless a scale or a pool can take it away.
        !self.question.survey.tracks_stock
            && self.scales.iter().all(|scale| match scale {
                Number::Constant(scale) => scale.to_f64() >= 1.0,
                Number::Formula(scale) => is_at_least_one(self.range(scale, kills)),
            })
    }

    fn fact(&self, fact: &FactRef, kills: [u64; 2]) -> ValueRange {
        if let Some(variable) = &fact.variable {
            // It is part of the state, and not of the run.
            return ValueRange::new(variable.min as f64, variable.max as f64, true);
        }
        let mistyped = Cell::new(None);
        let encounter = &self.question.encounter;
        let ends = kills.map(|kills| encounter.facts(0, kills, &[], &mistyped).fact(fact));
        let range = ValueRange::of_value(&ends[0]).or(ValueRange::of_value(&ends[1]));
        if fact.owner == FactOwner::Nearest && self.bound.contains(&fact.name) {
            // The formula that sets it is tested by itself.
            return ValueRange::unknown(ends[0] == ends[1]);
        }
        ValueRange {
            is_steady: ends[0] == ends[1],
            ..range
        }
    }

    fn range(&self, formula: &Formula, kills: [u64; 2]) -> ValueRange {
        ValueRange::of_formula(formula, &|fact| self.fact(fact, kills))
    }
}
