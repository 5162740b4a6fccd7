//! Finds the runs over which formulas of `kills`, or of `clock`, give the same odds.
//!
//! One chain then serves a whole run. `floor(kills / 500)` has runs of 500 kills, and
//! `kills >= 3` has a last run that never ends. Each formula is evaluated over a range of `kills`
//! with interval arithmetic, which may see a change where there is none, but never misses one.

use std::{cell::Cell, ptr};

use num_integer::Integer;

use super::{question::Question, slice::Slice};
use crate::{
    Rarity, Symbol,
    formula::{BuiltIn, FactOwner, FactRef, FactSource, Formula, Function, Operator, ValueRange},
    model::fraction::round_down,
    support::{collections::HashSet, recursion::ensure_stack, search::last_passing},
    table::{
        choice::Share,
        fact_scope::FactScope,
        node::{Body, Node},
        values::{Chance, Number, Quantity},
    },
};

/// Formulas see `kills` as a float, which counts no further than this.
const LAST_KILL: u64 = 1 << 53;

/// A number that rises as a player plays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Time {
    Kills,
    /// The whole seconds since the encounter's clock.
    Clock,
}

impl Time {
    fn is_read_by(self, fact: &FactRef) -> bool {
        match self {
            Self::Kills => matches!(fact.built_in, Some(BuiltIn::Kills | BuiltIn::FirstKill)),
            Self::Clock => fact.built_in == Some(BuiltIn::Clock),
        }
    }

    fn is_in(self, formula: &Formula) -> bool {
        formula.any(&mut |part| matches!(part, Formula::Fact(fact) if self.is_read_by(fact)))
    }

    /// The length of a round of a `mod` whose first side rises evenly, as in `mod(floor(kills / 5), 3)`.
    fn period(self, formula: &Formula) -> Option<u64> {
        let Formula::Call(Function::Mod, sides) = formula else {
            return None;
        };
        self.stride(&sides[0])?.checked_mul(whole(&sides[1])?)
    }

    /// A time after which `formula` has always changed by the same whole number.
    fn stride(self, formula: &Formula) -> Option<u64> {
        match formula {
            _ if !self.is_in(formula) => Some(1),
            Formula::Fact(fact) => (fact.built_in != Some(BuiltIn::FirstKill)).then_some(1),
            Formula::Negate(inner) => self.stride(inner),
            Formula::Call(Function::Floor | Function::Ceil | Function::Round, inner) => {
                self.stride(&inner[0])
            }
            Formula::Arithmetic(first, rest) => {
                rest.iter()
                    .try_fold(self.stride(first)?, |stride, (operator, right)| {
                        match operator {
                            Operator::Add | Operator::Subtract => {
                                Some(self.stride(right)?.lcm(&stride))
                            }
                            Operator::Multiply => whole(right).map(|_| stride),
                            Operator::Divide => stride.checked_mul(whole(right)?),
                        }
                        .filter(|stride| *stride <= MAX_PERIOD)
                    })
            }
            _ => None,
        }
    }
}

/// No longer round is looked for. Two of them have a common multiple that fits.
const MAX_PERIOD: u64 = 1 << 31;

fn whole(formula: &Formula) -> Option<u64> {
    let Formula::Constant(value) = formula else {
        return None;
    };
    let number = value
        .as_number()
        .filter(|own| *own >= 1.0 && own.fract() == 0.0)?;
    Some(number as u64)
}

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
    fn reads(&self, time: Time) -> bool {
        match self {
            Self::Formula(formula, _) => time.is_in(formula),
            Self::Luck(fact) => time.is_read_by(fact),
        }
    }
}

/// Whether a formula of `node` itself reads `kills`. Those inside its body are not considered.
pub(crate) fn rule_reads_kills(node: &Node) -> bool {
    let mut terms = Vec::new();
    add_conditions(node, &mut terms);
    add_counts(node, &mut terms);
    terms.iter().any(|term| term.reads(Time::Kills))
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

/// The formulas of `kills`, or of `clock`, that can affect one slice.
pub(crate) struct KillsFormulas<'t> {
    question: &'t Question,
    time: Time,
    /// The facts that may have other values than those of the question.
    varying: Vec<Symbol>,
    terms: Vec<Term<'t>>,
    /// The facts that a `with` sets somewhere.
    bound: HashSet<Symbol>,
    /// Every scale of the table.
    scales: Vec<&'t Number>,
    visited: HashSet<(*const Node, Option<Rarity>, bool)>,
}

impl<'t> KillsFormulas<'t> {
    pub(crate) fn over(question: &'t Question, time: Time, varying: &[Symbol]) -> Self {
        let mut bound = HashSet::default();
        let mut scales = Vec::new();
        let analysis = question.table.0.analysis;
        let is_read = analysis.kills_horizon > 0 || analysis.uses.clock;
        let nodes = if is_read {
            question.table.nodes()
        } else {
            Vec::new()
        };
        for node in nodes {
            bound.extend(node.extras().with.iter().map(|(name, _)| *name));
            scales.extend(&node.extras().scale);
        }
        if bound.contains(&Symbol::new(BuiltIn::Kills.name())) {
            bound.insert(Symbol::new(BuiltIn::FirstKill.name()));
        }
        Self {
            question,
            time,
            varying: varying.to_vec(),
            terms: Vec::new(),
            bound,
            scales,
            visited: HashSet::default(),
        }
    }

    /// Adds the formulas of `node` and of the rules below it that the evaluator may read.
    pub(crate) fn add(&mut self, node: &'t Node, outer: Option<Rarity>, slice: Option<&Slice>) {
        self.add_rule(node, outer, false, slice);
        self.terms.retain(|term| term.reads(self.time));
    }

    /// Adds formulas that are not those of a rule.
    pub(crate) fn add_formulas(&mut self, formulas: impl Iterator<Item = &'t Formula>) {
        let formulas = formulas.filter(|formula| self.time.is_in(formula));
        self.terms
            .extend(formulas.map(|formula| Term::Formula(formula, Role::Value)));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    fn add_rule(
        &mut self,
        node: &'t Node,
        outer: Option<Rarity>,
        is_read: bool,
        slice: Option<&Slice>,
    ) {
        let reads_time = match self.time {
            Time::Kills => node.analysis.kills_horizon > 0,
            Time::Clock => node.analysis.uses.clock,
        };
        if !reads_time
            || !(is_read || slice.is_none_or(|slice| slice.has_rule(node, outer)))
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
        while self.is_steady(first, changed, false) {
            if changed == LAST_KILL {
                return None;
            }
            steady = changed;
            changed = (first + 2 * (changed - first)).min(LAST_KILL);
        }
        let is_alike = |last: i64| self.is_steady(first, last as u64, false);
        Some(last_passing(steady as i64, changed as i64, is_alike) as u64 + 1 - first)
    }

    /// The least value from `first` on after which the odds only repeat, and the length of a round.
    pub(crate) fn repeat(&self, first: u64) -> Option<(u64, u64)> {
        let start = |but_for_rounds: bool| {
            let is_last = |start: i64| self.is_steady(start as u64, LAST_KILL, but_for_rounds);
            let late = (LAST_KILL / 2) as i64;
            let before = (first as i64).clamp(0, late) - 1;
            is_last(late).then(|| last_passing(late, before, is_last) as u64)
        };
        if let Some(start) = start(false) {
            return Some((start, 1));
        }
        let mut period = 1;
        for term in &self.terms {
            if let Term::Formula(formula, _) = term
                && formula.any(&mut |part| {
                    let own = self.time.period(part).filter(|_| self.time.is_in(part));
                    period = own.map_or(period, |own| own.min(MAX_PERIOD + 1).lcm(&period));
                    period > MAX_PERIOD
                })
            {
                return None;
            }
        }
        Some((start(true)?, period))
    }

    /// With `but_for_rounds`, a `mod` that repeats counts as steady.
    fn is_steady(&self, first: u64, last: u64, but_for_rounds: bool) -> bool {
        let kills = [first, last];
        let mut sizes_vary = false;
        for term in &self.terms {
            let (range, role) = match term {
                Term::Formula(formula, role) => (self.range(formula, kills, but_for_rounds), *role),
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
                Number::Formula(scale) => is_at_least_one(self.range(scale, kills, but_for_rounds)),
            })
    }

    fn fact(&self, fact: &FactRef, kills: [u64; 2]) -> ValueRange {
        if let Some(variable) = &fact.variable {
            // It is part of the state, and not of the run.
            return ValueRange::new(variable.min as f64, variable.max as f64, true);
        }
        let is_other_time = Time::Kills.is_read_by(fact) || self.varying.contains(&fact.name);
        if is_other_time && !self.time.is_read_by(fact) {
            return ValueRange::unknown(true);
        }
        let mistyped = Cell::new(None);
        let facts = self.question.encounter.facts(0, 0, &[], &mistyped);
        let ends = kills.map(|time| match self.time {
            Time::Kills => FactScope {
                kills: time,
                ..facts
            }
            .fact(fact),
            Time::Clock => FactScope {
                clock: facts.clock + time as f64,
                ..facts
            }
            .fact(fact),
        });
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

    fn range(&self, formula: &Formula, kills: [u64; 2], but_for_rounds: bool) -> ValueRange {
        ValueRange::of_parts(formula, &|part| match part {
            Formula::Fact(fact) => Some(self.fact(fact, kills)),
            _ if but_for_rounds && self.time.period(part).is_some() => Some(ValueRange {
                is_steady: true,
                ..self.range(part, kills, false)
            }),
            _ => None,
        })
    }
}
