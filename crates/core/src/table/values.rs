//! The values of a compiled rule, and how they are evaluated for given facts.

use std::{fmt::Write, sync::Arc};

use crate::{
    FactValue,
    chance::{LuckCurve, capped},
    format::{dice::DiceRoll, spelling::Span},
    formula::{FactRef, FactSource, Formula, ValueRange},
    model::fraction::{Fraction, round_down_to_count},
};

/// The work of one number, fact or operation in a formula, where a visit to a rule costs 64.
pub(crate) const STEP_COST: u64 = 8;

/// The most work that one evaluation of a formula takes, without the tries of random functions.
pub(crate) fn formula_cost(formula: &Formula) -> u64 {
    let own = match formula {
        Formula::Constant(FactValue::Text(text)) => STEP_COST + text.len() as u64 / 16,
        _ => STEP_COST,
    };
    own + formula
        .operands()
        .into_iter()
        .map(formula_cost)
        .sum::<u64>()
}

/// A `when`.
pub(crate) struct When {
    pub(crate) formula: Formula,
    pub(crate) written: Arc<str>,
}

/// A weight, a scale or a chance.
pub(crate) enum Number {
    Constant(Fraction),
    Formula(Box<Formula>),
}

impl Number {
    pub(crate) fn cost(&self) -> u64 {
        match self {
            Self::Constant(_) => 0,
            Self::Formula(formula) => formula_cost(formula),
        }
    }

    pub(crate) fn value(&self, facts: &impl FactSource) -> Fraction {
        match self {
            Self::Constant(value) => *value,
            Self::Formula(formula) => Fraction::Float(formula.magnitude(facts)),
        }
    }

    pub(crate) fn constant(&self) -> Option<Fraction> {
        if let Self::Constant(value) = self {
            Some(*value)
        } else {
            None
        }
    }
}

pub(crate) struct Chance {
    /// The chance before luck.
    pub(crate) plain: Number,
    pub(crate) luck: Option<Box<LuckModifier>>,
}

pub(crate) struct LuckModifier {
    pub(crate) curve: LuckCurve,
    pub(crate) fact: FactRef,
}

impl Chance {
    pub(crate) fn value(&self, facts: &impl FactSource) -> Fraction {
        let plain = match self.plain.value(facts) {
            Fraction::Float(chance) => Fraction::Float(capped(chance)),
            exact => exact,
        };
        let Some(luck) = &self.luck else {
            return plain;
        };
        luck.curve.apply(plain, facts.number(&luck.fact))
    }

    pub(crate) fn constant(&self) -> Option<Fraction> {
        self.plain.constant().filter(|_| self.luck.is_none())
    }
}

/// An `amount` or `rolls`.
pub(crate) enum Quantity {
    Constant(Span),
    /// The minimum and the maximum.
    Formulas {
        ends: Box<[Formula; 2]>,
        cost: u64,
    },
    Dice(Box<DiceRoll>),
    /// A formula with a random function.
    Random {
        formula: Box<Formula>,
        cost: u64,
    },
}

/// A formula's result as a count. It is below `u64::MAX`, so that a span's width cannot overflow.
#[inline]
pub(crate) fn count_of(number: f64) -> u64 {
    if number.is_finite() {
        round_down_to_count(number).min(u64::MAX - 1)
    } else {
        0
    }
}

impl Quantity {
    pub(crate) const ONE: Self = Self::Constant(Span::exactly(1));

    pub(crate) fn from_formulas(ends: [Formula; 2]) -> Self {
        Self::Formulas {
            cost: ends.iter().map(formula_cost).sum(),
            ends: Box::new(ends),
        }
    }

    pub(crate) fn random(formula: Formula) -> Self {
        Self::Random {
            cost: formula_cost(&formula),
            formula: Box::new(formula),
        }
    }

    #[inline]
    pub(crate) fn cost(&self) -> u64 {
        match self {
            Self::Constant(_) => 0,
            Self::Formulas { cost, .. } | Self::Random { cost, .. } => *cost,
            Self::Dice(dice) => dice.count,
        }
    }

    /// The smallest and largest result. Dice are not uniform between them, and a random formula may
    /// not reach them.
    #[inline]
    pub(crate) fn span(&self, facts: &impl FactSource) -> Span {
        match self {
            Self::Constant(span) => *span,
            Self::Dice(dice) => dice.span(),
            Self::Formulas { ends, .. } => {
                let min = count_of(ends[0].number(facts));
                let max = count_of(ends[1].number(facts));
                Span {
                    min,
                    max: max.max(min),
                }
            }
            Self::Random { formula, .. } => span_of_rolls(formula, facts),
        }
    }

    /// The range, if it is uniform and no fact can change it.
    #[inline]
    pub(crate) fn constant(&self) -> Option<Span> {
        if let Self::Constant(span) = self {
            Some(*span)
        } else {
            None
        }
    }

    /// The smallest and largest result, if no fact can change them.
    pub(crate) fn bounds(&self) -> Option<Span> {
        match self {
            Self::Dice(dice) => Some(dice.span()),
            _ => self.constant(),
        }
    }

    #[inline]
    pub(crate) fn counts(&self, facts: &impl FactSource) -> Counts<'_> {
        match self {
            Self::Dice(dice) => Counts::Dice(dice),
            _ => Counts::Uniform(self.span(facts)),
        }
    }
}

fn span_of_rolls(formula: &Formula, facts: &dyn FactSource) -> Span {
    let ValueRange { low, high, .. } = ValueRange::of_rolls(formula, facts);
    Span {
        min: if high.is_finite() { count_of(low) } else { 0 },
        max: count_of(high.min(f64::MAX)),
    }
}

/// The results that a [`Quantity`] can have with given facts.
#[derive(Clone, Copy)]
pub(crate) enum Counts<'a> {
    Uniform(Span),
    Dice(&'a DiceRoll),
}

impl Counts<'_> {
    #[inline]
    pub(crate) fn span(self) -> Span {
        match self {
            Self::Uniform(span) => span,
            Self::Dice(dice) => dice.span(),
        }
    }
}

/// A `stream`, such as `"shop{ante}"`.
pub(crate) struct StreamName(pub(crate) Vec<StreamPiece>);

pub(crate) enum StreamPiece {
    Text(String),
    Fact(FactRef),
}

impl StreamName {
    /// The work of writing and hashing the name.
    pub(crate) fn cost(&self) -> u64 {
        let cost = |piece: &StreamPiece| match piece {
            StreamPiece::Text(text) => text.len() as u64 / 2,
            StreamPiece::Fact(_) => 2 * STEP_COST,
        };
        self.0.iter().map(cost).sum()
    }

    pub(crate) fn write(&self, facts: &impl FactSource, name: &mut String) {
        name.clear();
        for piece in &self.0 {
            match piece {
                StreamPiece::Text(text) => name.push_str(text),
                StreamPiece::Fact(fact) => write!(name, "{}", facts.fact(fact)).unwrap_or_default(),
            }
        }
    }
}
