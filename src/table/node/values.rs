//! The values on a compiled rule, and what facts make of them.

use std::{fmt::Write, sync::Arc};

use crate::{
    chance::{LuckCurve, capped},
    format::spelling::Span,
    formula::{FactRef, FactSource, Formula},
    fraction::{Fraction, round_down},
};

pub(crate) struct Condition {
    pub(crate) formula: Formula,
    pub(crate) written: Arc<str>,
}

pub(crate) enum Number {
    Constant(Fraction),
    Formula(Box<Formula>),
}

impl Number {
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
    pub(crate) plain: Number,
    pub(crate) luck: Option<Box<Lucky>>,
}

pub(crate) struct Lucky {
    pub(crate) curve: LuckCurve,
    pub(crate) fact: FactRef,
}

impl Chance {
    pub(crate) fn value(&self, facts: &impl FactSource) -> Fraction {
        let plain = match self.plain.value(facts) {
            Fraction::Float(chance) => Fraction::Float(capped(chance)),
            exact => exact,
        };
        self.luck.as_ref().map_or(plain, |luck| {
            luck.curve
                .bend(plain, facts.fact(&luck.fact).as_number().unwrap_or(0.0))
        })
    }

    pub(crate) fn constant(&self) -> Option<Fraction> {
        self.plain.constant().filter(|_| self.luck.is_none())
    }
}

/// An `amount` or `rolls`.
pub(crate) enum Quantity {
    Constant(Span),
    Formulas(Box<[Formula; 2]>),
}

impl Quantity {
    pub(crate) const ONE: Self = Self::Constant(Span::exactly(1));

    #[inline]
    pub(crate) fn span(&self, facts: &impl FactSource) -> Span {
        match self {
            Self::Constant(span) => *span,
            Self::Formulas(ends) => {
                // One short of the largest, so that the span's width cannot wrap.
                let [min, max] = ends
                    .each_ref()
                    .map(|end| (round_down(end.magnitude(facts)) as u64).min(u64::MAX - 1));
                Span {
                    min,
                    max: max.max(min),
                }
            }
        }
    }

    #[inline]
    pub(crate) fn constant(&self) -> Option<Span> {
        if let Self::Constant(span) = self {
            Some(*span)
        } else {
            None
        }
    }
}

pub(crate) struct StreamName(pub(crate) Vec<StreamPiece>);

pub(crate) enum StreamPiece {
    Text(String),
    Fact(FactRef),
}

impl StreamName {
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
