//! Interval arithmetic: the values that a formula can have when each fact is a range.
//!
//! A result may be wider than the truth, but is never narrower.

use super::{
    expression::{
        Comparison, FactRef, FactSource, Formula, Function, Operator, RandomFunction, modulo,
    },
    random::{FormulaScope, whole_ends},
};
use crate::{FactValue, Limit};

/// The values that a formula can have while its facts vary. False is 0, and true is 1.
#[derive(Clone, Copy)]
pub(crate) struct ValueRange {
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// Whether it has only one value, even if that value is not known. A random formula is steady
    /// if its odds are.
    pub(crate) is_steady: bool,
}

impl ValueRange {
    pub(crate) fn new(low: f64, high: f64, is_steady: bool) -> Self {
        Self {
            low,
            high,
            is_steady: is_steady || low == high,
        }
    }

    fn point(value: f64) -> Self {
        Self::new(value, value, true)
    }

    pub(crate) fn unknown(is_steady: bool) -> Self {
        Self::new(f64::NEG_INFINITY, f64::INFINITY, is_steady)
    }

    pub(crate) fn of_value(value: &FactValue) -> Self {
        let number = value.as_number().or(value.as_bool().map(f64::from));
        number.map_or(Self::unknown(true), Self::point)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            is_steady: self.is_steady && other.is_steady,
        }
    }

    /// Applies a function that only rises or only falls with each argument.
    fn monotone(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let is_steady = self.is_steady && other.is_steady;
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for a in [self.low, self.high] {
            for b in [other.low, other.high] {
                let corner = function(a, b);
                if corner.is_nan() {
                    return Self::unknown(is_steady);
                }
                low = low.min(corner);
                high = high.max(corner);
            }
        }
        Self::new(low, high, is_steady)
    }

    fn apply(self, operator: Operator, right: Self) -> Self {
        if operator == Operator::Divide && right.low <= 0.0 && right.high >= 0.0 {
            return Self::unknown(self.is_steady && right.is_steady);
        }
        self.monotone(right, |left, right| operator.apply(left, right))
    }

    fn pow(self, exponent: Self) -> Self {
        if self.low > 0.0 || (self.low == 0.0 && exponent.low > 0.0) {
            return self.monotone(exponent, libm::pow);
        }
        Self::unknown(self.is_steady && exponent.is_steady)
    }

    fn abs(self) -> Self {
        let ends = self.monotone(Self::point(0.0), |number, _| number.abs());
        if self.low < 0.0 && self.high > 0.0 {
            return Self::new(0.0, ends.high, self.is_steady);
        }
        ends
    }

    fn modulo(self, divisor: Self) -> Self {
        let is_steady = self.is_steady && divisor.is_steady;
        let is_finite = self.low.is_finite() && self.high.is_finite() && divisor.high.is_finite();
        if !is_finite || divisor.low <= 0.0 {
            return Self::unknown(is_steady);
        }
        let [low, high] = [self.low, self.high].map(|end| modulo(end, divisor.low));
        let is_in_one_cycle = self.high - self.low < divisor.low && low <= high;
        if divisor.low == divisor.high && is_in_one_cycle {
            return Self::new(low, high, is_steady);
        }
        Self::new(0.0, divisor.high, is_steady)
    }

    fn compare(self, comparison: Comparison, right: Self) -> Self {
        let is_steady = self.is_steady && right.is_steady;
        // An unknown value may be no number at all, which fails every comparison.
        let is_unknown =
            |range: Self| range.low == f64::NEG_INFINITY && range.high == f64::INFINITY;
        if is_unknown(self) || is_unknown(right) {
            return Self::new(0.0, 1.0, is_steady);
        }
        let is_apart = self.high < right.low || self.low > right.high;
        let is_one_pair = self.low == self.high && right.low == right.high;
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if is_equality && !is_apart && !is_one_pair {
            return Self::new(0.0, 1.0, is_steady);
        }
        self.monotone(right, |left, right| {
            comparison.apply(&left.into(), &right.into()).into()
        })
    }

    /// The range once a value that is not finite has become 0.
    fn finite(self) -> Self {
        if self.low.is_finite() && self.high.is_finite() {
            return self;
        }
        self.or(Self::point(0.0))
    }

    fn random(function: RandomFunction, first: Self, second: Self) -> Self {
        let (first, second) = (first.finite(), second.finite());
        let most = Limit::Amount.max() as f64;
        let [low, high] = match function {
            RandomFunction::Uniform => {
                let ends = [first.low, first.high.max(second.high)];
                let [low, high] = ends.map(|end| end.clamp(-most, most));
                whole_ends(low, high).map(|end| end as f64)
            }
            RandomFunction::Real => [first.low, first.high.max(second.high)],
            RandomFunction::Binomial => {
                let tries = |count: f64| function.tries(count.clamp(0.0, most)) as f64;
                let sure = tries(first.low).min(Limit::Rolls.max() as f64);
                let low = if second.low >= 1.0 { sure } else { 0.0 };
                let high = if second.high > 0.0 {
                    tries(first.high)
                } else {
                    0.0
                };
                [low, high]
            }
            RandomFunction::Best | RandomFunction::Worst => [second.low, second.high],
        };
        Self::new(low, high, first.is_steady && second.is_steady)
    }

    pub(crate) fn of_formula(formula: &Formula, facts: &dyn Fn(&FactRef) -> Self) -> Self {
        Self::of_parts(formula, &|part| match part {
            Formula::Fact(fact) => Some(facts(fact)),
            _ => None,
        })
    }

    /// What a random formula can roll with these facts.
    pub(crate) fn of_rolls(formula: &Formula, facts: &dyn FactSource) -> Self {
        let facts = FormulaScope::new(facts, &|_| None, 0);
        Self::of_parts(formula, &|part| {
            let is_open =
                part.any(&mut |part| matches!(part, Formula::Random(..) | Formula::Local(..)));
            (!is_open).then(|| match part.value(&facts) {
                FactValue::Number(number) if number.is_nan() => Self::unknown(true),
                value => Self::of_value(&value),
            })
        })
    }

    /// The most steps that the tries of a random formula take with these facts.
    pub(crate) fn most_steps(formula: &Formula, facts: &dyn FactSource) -> f64 {
        let steps = |part: &Formula| Self::most_steps(part, facts);
        let Formula::Random(function, arguments) = formula else {
            return formula.operands().into_iter().map(steps).sum();
        };
        let [first, second] = &**arguments;
        let most = Self::of_rolls(first, facts).high;
        let tries = function.tries(most.min(Limit::Rolls.max() as f64)) as f64;
        let repeats = match function {
            RandomFunction::Best | RandomFunction::Worst => tries,
            _ => 1.0,
        };
        steps(first) + tries * function.steps_of_try(second) as f64 + repeats * steps(second)
    }

    /// `known` gives the range of each fact, and may give that of any larger part.
    pub(crate) fn of_parts(formula: &Formula, known: &dyn Fn(&Formula) -> Option<Self>) -> Self {
        if let Some(range) = known(formula) {
            return range;
        }
        let of = |part: &Formula| Self::of_parts(part, known);
        let fold = |parts: &[Formula], join: fn(f64, f64) -> f64| {
            let ranges = parts.iter().map(of);
            let joined = ranges.reduce(|a, b| a.monotone(b, join));
            joined.unwrap_or(Self::unknown(true))
        };
        match formula {
            Formula::Constant(value) => Self::of_value(value),
            // The formulas that decide a local are tested by themselves.
            Formula::Fact(_) | Formula::Local(..) => Self::unknown(true),
            Formula::Random(function, parts) => {
                Self::random(*function, of(&parts[0]), of(&parts[1]))
            }
            // It is part of the state, like a variable.
            Formula::Owned(_) => Self::new(0.0, u64::MAX as f64, true),
            Formula::Not(inner) => Self::point(1.0).monotone(of(inner), |a, b| a - b),
            Formula::Negate(inner) => Self::point(0.0).monotone(of(inner), |a, b| a - b),
            Formula::Arithmetic(first, rest) => {
                let mut range = of(first);
                for (operator, right) in rest {
                    range = range.apply(*operator, of(right));
                }
                range
            }
            Formula::Compare(comparison, sides) => {
                of(&sides[0]).compare(*comparison, of(&sides[1]))
            }
            Formula::All(parts) | Formula::Call(Function::Min, parts) => fold(parts, f64::min),
            Formula::Any(parts) | Formula::Call(Function::Max, parts) => fold(parts, f64::max),
            Formula::Call(
                function @ (Function::Floor | Function::Ceil | Function::Round),
                parts,
            ) => {
                of(&parts[0]).monotone(Self::point(0.0), |number, _| function.apply_to_one(number))
            }
            Formula::Call(Function::Abs, parts) => of(&parts[0]).abs(),
            Formula::Call(Function::Mod, parts) => of(&parts[0]).modulo(of(&parts[1])),
            Formula::Call(Function::Clamp, parts) => {
                let raised = of(&parts[0]).monotone(of(&parts[1]), f64::max);
                raised.monotone(of(&parts[2]), f64::min)
            }
            Formula::Call(Function::Pow, parts) => of(&parts[0]).pow(of(&parts[1])),
            Formula::Call(Function::If, parts) => {
                let condition = of(&parts[0]);
                if condition.low == 1.0 {
                    return of(&parts[1]);
                }
                if condition.high == 0.0 {
                    return of(&parts[2]);
                }
                let either = of(&parts[1]).or(of(&parts[2]));
                Self::new(
                    either.low,
                    either.high,
                    either.is_steady && condition.is_steady,
                )
            }
        }
    }
}
