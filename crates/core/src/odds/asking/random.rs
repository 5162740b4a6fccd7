//! Lists the values of a random formula, each with its chance.
//!
//! Each use of a random function is a separate roll, so the two sides of an operator are
//! independent. Every pair of their values is tried, and equal results are added up.
//!
//! `real` has too many values to list. It gives a *spread*, in which every number is as likely. A
//! spread stays one when it is added to or multiplied, and is cut into pieces where it is compared
//! or rounded. Anything else with it, such as the sum of two, is left to a simulation.

use std::borrow::Cow;

use crate::{
    FactValue, Limit, Symbol,
    format::spelling::Span,
    formula::{
        FactSource, Formula, FormulaScope, Function, Operator, RandomFunction,
        random::{finite, real_ends, whole_ends},
    },
    odds::math::budget::{Budget, Exactly, Intractable, STATE_BUDGET},
    support::collections::IndexMap,
    table::{
        fact_scope::{Bindings, FactScope},
        values::{Quantity, count_of},
    },
};

/// The work of finding one value.
const VALUE_COST: u64 = 32;
/// What is possible must never get a chance of 0, or its opposite would seem sure.
const LEAST_CHANCE: f64 = 1e-300;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum RolledValue {
    Exactly(FactValue),
    /// The bits of its lowest and its highest number.
    Spread([u64; 2]),
}

pub(crate) type Chances = IndexMap<RolledValue, f64>;

impl RolledValue {
    fn number(number: f64) -> Self {
        Self::Exactly(number.into())
    }

    fn between(one: f64, other: f64) -> Exactly<Self> {
        if one == other {
            Ok(Self::number(one))
        } else if (one - other).is_finite() {
            Ok(Self::Spread(
                [one.min(other), one.max(other)].map(f64::to_bits),
            ))
        } else {
            Err(Intractable)
        }
    }

    fn ends(&self) -> Option<[f64; 2]> {
        match self {
            Self::Spread(ends) => Some(ends.map(f64::from_bits)),
            Self::Exactly(_) => None,
        }
    }

    fn as_number(&self) -> Exactly<f64> {
        match self {
            Self::Exactly(value) => value.as_number().ok_or(Intractable),
            Self::Spread(_) => Err(Intractable),
        }
    }

    /// The value, or the middle of a spread.
    pub(crate) fn typical(&self) -> FactValue {
        match self {
            Self::Exactly(value) => value.clone(),
            Self::Spread([low, high]) => {
                f64::from_bits(*low).midpoint(f64::from_bits(*high)).into()
            }
        }
    }

    /// Cuts a spread at each of the rising `cuts`. Each piece comes with its share.
    pub(crate) fn pieces(&self, cuts: impl IntoIterator<Item = f64>) -> Vec<(Self, f64)> {
        let Some([low, high]) = self.ends() else {
            return vec![(self.clone(), 1.0)];
        };
        let mut pieces = Vec::new();
        let mut start = low;
        for end in cuts.into_iter().filter(|cut| *cut < high).chain([high]) {
            if end > start {
                let piece = Self::Spread([start, end].map(f64::to_bits));
                pieces.push((piece, (end - start) / (high - low)));
                start = end;
            }
        }
        pieces
    }

    /// Applies a function that is a straight line over the whole of a spread.
    fn map_line(&self, line: impl Fn(f64) -> f64) -> Exactly<Self> {
        match self.ends() {
            Some([low, high]) => Self::between(line(low), line(high)),
            None => Ok(Self::number(line(self.as_number()?))),
        }
    }
}

/// The results of an `amount` or `rolls`.
pub(crate) enum CountOdds<'a> {
    Uniform(Span),
    /// Each count with its chance, from the smallest up. It is not empty.
    Listed(Cow<'a, [(u64, f64)]>),
}

impl CountOdds<'_> {
    /// How many results [`chances`](Self::chances) gives.
    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Uniform(span) => span.width(),
            Self::Listed(counts) => counts.len() as u64,
        }
    }

    pub(crate) fn largest(&self) -> u64 {
        self.at(self.len() - 1).0
    }

    /// Each result with its chance, from the smallest up.
    pub(crate) fn chances(&self) -> impl Iterator<Item = (u64, f64)> {
        (0..self.len()).map(|index| self.at(index))
    }

    fn at(&self, index: u64) -> (u64, f64) {
        match self {
            Self::Uniform(span) => (span.min + index, 1.0 / span.width() as f64),
            Self::Listed(counts) => counts[index as usize],
        }
    }
}

/// Each way that the random formulas of a `with` can go: the facts inside it, and its chance.
pub(crate) fn bindings(
    with: &[(Symbol, Formula)],
    facts: &FactScope<'_>,
    budget: &mut Budget,
) -> Exactly<Vec<(Bindings, f64)>> {
    let mut ways = vec![(facts.bind(with), 1.0)];
    for (name, formula) in with.iter().filter(|(_, formula)| formula.is_random()) {
        let values = ValueLister::new(facts, &[], budget).values(formula)?;
        let count = ways.len() * values.len();
        if count > STATE_BUDGET {
            return Err(Intractable);
        }
        budget.spend(count as u64 * VALUE_COST * ways[0].0.len() as u64)?;
        let mut next = Vec::new();
        for (bound, chance) in &ways {
            for (value, share) in &values {
                let mut bound = bound.clone();
                if let Some((_, own)) = bound.iter_mut().find(|(own, _)| own == name) {
                    *own = value.typical().finite();
                }
                next.push((bound, (chance * share).max(LEAST_CHANCE)));
            }
        }
        ways = next;
    }
    Ok(ways)
}

pub(crate) struct ValueLister<'a> {
    facts: &'a dyn FactSource,
    /// The props that are rolled already. No formula may read a spread twice.
    props: &'a [(Symbol, RolledValue)],
    budget: &'a mut Budget,
}

impl<'a> ValueLister<'a> {
    pub(crate) fn new(
        facts: &'a dyn FactSource,
        props: &'a [(Symbol, RolledValue)],
        budget: &'a mut Budget,
    ) -> Self {
        Self {
            facts,
            props,
            budget,
        }
    }

    /// Evaluates what is not random.
    pub(crate) fn with_scope<T>(&self, evaluate: impl FnOnce(&FormulaScope<'_>) -> T) -> T {
        let prop = |name| self.prop(name).map(RolledValue::typical);
        evaluate(&FormulaScope::new(self.facts, &prop, 0))
    }

    fn prop(&self, name: Symbol) -> Option<&RolledValue> {
        let found = self.props.iter().find(|(own, _)| *own == name);
        found.map(|(_, value)| value)
    }

    fn spread_prop(&self, formula: &Formula) -> Option<&RolledValue> {
        match formula {
            Formula::Local(name, FactValue::Number(_)) => {
                self.prop(*name).filter(|value| value.ends().is_some())
            }
            _ => None,
        }
    }

    pub(crate) fn reads_spread(&self, formula: &Formula) -> bool {
        formula.any(&mut |part| self.spread_prop(part).is_some())
    }

    pub(crate) fn counts<'q>(&mut self, quantity: &'q Quantity) -> Exactly<CountOdds<'q>> {
        let formula = match quantity {
            Quantity::Random { formula, .. } => formula,
            Quantity::Constant(span) => return Ok(CountOdds::Uniform(*span)),
            Quantity::Dice(dice) => return Ok(CountOdds::Listed(dice.chances().into())),
            Quantity::Formulas { .. } => {
                return Ok(CountOdds::Uniform(
                    self.with_scope(|facts| quantity.span(facts)),
                ));
            }
        };
        let values = self.values(formula)?;
        let counts = self.sorted(&values, |number| count_of(number) as f64)?;
        let counts = counts
            .into_iter()
            .map(|(count, chance)| (count as u64, chance));
        Ok(CountOdds::Listed(counts.collect()))
    }

    pub(crate) fn values(&mut self, formula: &Formula) -> Exactly<Chances> {
        self.budget.spend(VALUE_COST)?;
        let sure = |value| Chances::from_iter([(value, 1.0)]);
        if let Some(spread) = self.spread_prop(formula) {
            return Ok(sure(spread.clone()));
        }
        let is_sure = !formula.is_random() && !self.reads_spread(formula);
        let constant = |value: FactValue| sure(RolledValue::Exactly(value));
        match formula {
            _ if is_sure => Ok(constant(self.with_scope(|facts| formula.value(facts)))),
            Formula::Random(function, arguments) => self.random(*function, arguments),
            Formula::Not(inner) => self.each(inner, &|value| {
                let holds = value.typical() == true.into();
                Ok(vec![(RolledValue::Exactly((!holds).into()), 1.0)])
            }),
            Formula::Negate(inner) => {
                self.each(inner, &|value| Ok(vec![(value.map_line(|own| -own)?, 1.0)]))
            }
            Formula::Arithmetic(first, rest) => {
                let mut so_far = self.values(first)?;
                for (operator, part) in rest {
                    so_far = self.pairs(&so_far, part, &|a, b| calculate(*operator, a, b))?;
                }
                Ok(so_far)
            }
            Formula::Compare(comparison, sides) => {
                let left = self.values(&sides[0])?;
                self.pairs(&left, &sides[1], &|left, right| {
                    let compare = |(left, right, share): (RolledValue, RolledValue, f64)| {
                        let holds = comparison.apply(&left.typical(), &right.typical());
                        (RolledValue::Exactly(holds.into()), share)
                    };
                    Ok(apart(left, right)?.into_iter().map(compare).collect())
                })
            }
            Formula::All(parts) | Formula::Any(parts) => {
                let neutral = FactValue::from(matches!(formula, Formula::All(_)));
                let mut so_far = constant(neutral.clone());
                for part in parts {
                    so_far = self.pairs(&so_far, part, &|left, right| {
                        let deciding = if left.typical() == neutral {
                            right
                        } else {
                            left
                        };
                        Ok(vec![(deciding.clone(), 1.0)])
                    })?;
                }
                Ok(so_far)
            }
            Formula::Call(function, parts) => self.call(*function, parts),
            Formula::Constant(_) | Formula::Fact(_) | Formula::Owned(_) | Formula::Local(..) => {
                Err(Intractable)
            }
        }
    }

    fn call(&mut self, function: Function, parts: &[Formula]) -> Exactly<Chances> {
        let mut all = Chances::default();
        match function {
            Function::If => {
                for (condition, chance) in self.values(&parts[0])? {
                    let branch = if condition.typical() == true.into() {
                        1
                    } else {
                        2
                    };
                    for (value, share) in self.values(&parts[branch])? {
                        self.add(&mut all, value, chance * share)?;
                    }
                }
            }
            Function::Floor | Function::Ceil | Function::Round | Function::Abs => {
                all = self.each(&parts[0], &|value| apply_to_one(function, value))?;
            }
            Function::Clamp => {
                all = self.values(&parts[0])?;
                for (function, part) in [(Function::Max, &parts[1]), (Function::Min, &parts[2])] {
                    all = self.pairs(&all, part, &|a, b| apply_to_two(function, a, b))?;
                }
            }
            Function::Min | Function::Max | Function::Mod | Function::Pow => {
                all = self.values(&parts[0])?;
                for part in &parts[1..] {
                    all = self.pairs(&all, part, &|a, b| apply_to_two(function, a, b))?;
                }
            }
        }
        Ok(all)
    }

    fn random(&mut self, function: RandomFunction, arguments: &[Formula; 2]) -> Exactly<Chances> {
        let [first, second] = arguments;
        let firsts = self.values(first)?;
        if !matches!(function, RandomFunction::Best | RandomFunction::Worst) {
            return self.pairs(&firsts, second, &|first, second| {
                roll_once(function, first.as_number()?, second.as_number()?)
            });
        }
        // Each roll would read the prop again.
        if self.reads_spread(second) {
            return Err(Intractable);
        }
        let once = self.values(second)?;
        let mut once = self.sorted(&once, |number| finite(number) + 0.0)?;
        if function == RandomFunction::Worst {
            once.reverse();
        }
        let mut all = Chances::default();
        for (count, chance) in firsts {
            let rolls = tries(function, count.as_number()?)? as f64;
            let mut reached = 0.0;
            for &(number, share) in &once {
                // No roll goes beyond this value, and not every roll falls short of it.
                reached += share;
                let not_all_short = -libm::expm1(rolls * libm::log1p(-share / reached));
                let is_kept = libm::pow(reached, rolls) * not_all_short;
                self.add(&mut all, RolledValue::number(number), chance * is_kept)?;
            }
        }
        Ok(all)
    }

    /// The numbers after `change`, from the lowest up.
    fn sorted(&mut self, values: &Chances, change: fn(f64) -> f64) -> Exactly<Vec<(f64, f64)>> {
        let mut changed = Chances::default();
        for (value, chance) in values {
            let number = change(value.as_number()?);
            self.add(&mut changed, RolledValue::number(number), *chance)?;
        }
        let mut numbers = Vec::new();
        for (value, chance) in changed {
            numbers.push((value.as_number()?, chance));
        }
        numbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Ok(numbers)
    }

    fn each(
        &mut self,
        part: &Formula,
        apply: &dyn Fn(&RolledValue) -> Results,
    ) -> Exactly<Chances> {
        let unused = Chances::from_iter([(RolledValue::number(0.0), 1.0)]);
        self.pairs(&unused, part, &|_, value| apply(value))
    }

    fn pairs(
        &mut self,
        lefts: &Chances,
        right: &Formula,
        apply: &dyn Fn(&RolledValue, &RolledValue) -> Results,
    ) -> Exactly<Chances> {
        let rights = self.values(right)?;
        // This fails at once, where most of the budget would be used up first.
        if lefts.len() as u64 * rights.len() as u64 * VALUE_COST > self.budget.0 {
            return Err(Intractable);
        }
        let mut all = Chances::default();
        for (left, left_chance) in lefts {
            for (right, right_chance) in &rights {
                for (value, share) in apply(left, right)? {
                    self.add(&mut all, value, left_chance * right_chance * share)?;
                }
            }
        }
        Ok(all)
    }

    fn add(&mut self, all: &mut Chances, value: RolledValue, chance: f64) -> Exactly<()> {
        self.budget.spend(VALUE_COST)?;
        *all.entry(value).or_default() += chance.max(LEAST_CHANCE);
        if all.len() > STATE_BUDGET {
            return Err(Intractable);
        }
        Ok(())
    }
}

/// What an operation can give for one value, or one pair of values, each with its share.
type Results = Exactly<Vec<(RolledValue, f64)>>;

fn calculate(operator: Operator, left: &RolledValue, right: &RolledValue) -> Results {
    let result = match right.as_number() {
        Ok(right) => left.map_line(|left| operator.apply(left, right))?,
        Err(_) if operator == Operator::Divide => return Err(Intractable),
        Err(_) => {
            let left = left.as_number()?;
            right.map_line(|right| operator.apply(left, right))?
        }
    };
    Ok(vec![(result, 1.0)])
}

/// Cuts a spread on one side at the number on the other. Each pair comes with its share.
fn apart(left: &RolledValue, right: &RolledValue) -> Exactly<Vec<(RolledValue, RolledValue, f64)>> {
    if left.ends().is_some() && right.ends().is_some() {
        return Err(Intractable);
    }
    let mut pairs = Vec::new();
    for (left_piece, left_share) in left.pieces(right.as_number().ok()) {
        for (right_piece, right_share) in right.pieces(left.as_number().ok()) {
            pairs.push((left_piece.clone(), right_piece, left_share * right_share));
        }
    }
    Ok(pairs)
}

fn apply_to_one(function: Function, value: &RolledValue) -> Results {
    let apply = |number| function.apply_to_one(number);
    let mut results = Vec::new();
    match value.ends() {
        Some([low, high]) if function != Function::Abs => {
            if high - low > STATE_BUDGET as f64 {
                return Err(Intractable);
            }
            let first = libm::floor(low)
                + if function == Function::Round {
                    0.5
                } else {
                    0.0
                };
            let cuts = (0..=(high - low) as u32 + 1).map(|step| first + f64::from(step));
            for (piece, share) in value.pieces(cuts) {
                let middle = RolledValue::Exactly(piece.typical());
                results.push((middle.map_line(apply)?, share));
            }
        }
        _ => {
            for (piece, share) in value.pieces([0.0]) {
                results.push((piece.map_line(apply)?, share));
            }
        }
    }
    Ok(results)
}

fn apply_to_two(function: Function, left: &RolledValue, right: &RolledValue) -> Results {
    let is_extreme = matches!(function, Function::Min | Function::Max);
    let mut results = Vec::new();
    for (left, right, share) in apart(left, right)? {
        let result = match (left.as_number(), right.as_number()) {
            (Ok(left), Ok(right)) => RolledValue::number(function.apply_to_two(left, right)),
            (Ok(own), _) if is_extreme => right.map_line(|end| function.apply_to_two(own, end))?,
            (_, Ok(own)) if is_extreme => left.map_line(|end| function.apply_to_two(end, own))?,
            _ => return Err(Intractable),
        };
        results.push((result, share));
    }
    Ok(results)
}

/// A roll with more tries than the limit is cut short, which only a simulation shows.
fn tries(function: RandomFunction, count: f64) -> Exactly<u64> {
    let tries = function.tries(count);
    (tries <= Limit::Rolls.max())
        .then_some(tries)
        .ok_or(Intractable)
}

/// The results of `uniform`, `real` or `binomial`.
fn roll_once(function: RandomFunction, first: f64, second: f64) -> Results {
    if function == RandomFunction::Real {
        let [low, high] = real_ends(first, second);
        return Ok(vec![(RolledValue::between(low, high)?, 1.0)]);
    }
    if function == RandomFunction::Binomial {
        return Ok(binomial(tries(function, first)?, finite(second)));
    }
    let [low, high] = whole_ends(first, second);
    let width = high.abs_diff(low) + 1;
    if width > STATE_BUDGET as u64 {
        return Err(Intractable);
    }
    let result = |number| (RolledValue::number(number as f64), 1.0 / width as f64);
    Ok((low..=high).map(result).collect())
}

fn binomial(tries: u64, chance: f64) -> Vec<(RolledValue, f64)> {
    if chance <= 0.0 || chance >= 1.0 {
        let hits = if chance <= 0.0 { 0 } else { tries };
        return vec![(RolledValue::number(hits as f64), 1.0)];
    }
    // Each weight follows from its neighbour. From the likeliest count outward, none overflows.
    let tries = tries as usize;
    let likeliest = (((tries + 1) as f64 * chance) as usize).min(tries);
    let ratio = |hits: usize| (tries - hits) as f64 / (hits + 1) as f64 * chance / (1.0 - chance);
    let mut weights = vec![1.0; tries + 1];
    for hits in likeliest..tries {
        weights[hits + 1] = weights[hits] * ratio(hits);
    }
    for hits in (0..likeliest).rev() {
        weights[hits] = weights[hits + 1] / ratio(hits);
    }
    let total: f64 = weights.iter().sum();
    let result = |(hits, weight): (usize, f64)| (RolledValue::number(hits as f64), weight / total);
    weights.into_iter().enumerate().map(result).collect()
}
