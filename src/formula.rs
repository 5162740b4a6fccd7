//! Formulas and conditions: typed on load, so that working one out cannot fail.

mod lexer;
mod parser;
mod range;
mod words;

pub(crate) use self::parser::{Declared, is_fact_name, parse, parse_fact};
pub(crate) use self::range::ValueRange;
use crate::{FactKind, FactValue, Symbol};

#[derive(Clone, Debug)]
pub(crate) enum Formula {
    Constant(FactValue),
    Fact(FactRef),
    Not(Box<Formula>),
    Negate(Box<Formula>),
    /// Operators of one rank, from left to right. A list keeps a long sum from being a deep tree.
    Arithmetic(Box<Formula>, Vec<(Operator, Formula)>),
    Compare(Comparison, Box<[Formula; 2]>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Call(Function, Vec<Formula>),
}

#[derive(Clone, Debug)]
pub(crate) struct FactRef {
    pub(crate) name: Symbol,
    pub(crate) holder: Holder,
    pub(crate) default: FactValue,
    pub(crate) built_in: Option<BuiltIn>,
}

/// Whose fact is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Nearest,
    Recipient,
    Source,
    World,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltIn {
    Luck,
    Players,
    Kills,
    FirstKill,
}

impl BuiltIn {
    pub(crate) const ALL: [Self; 4] = [Self::Luck, Self::Players, Self::Kills, Self::FirstKill];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|built_in| built_in.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Luck => "luck",
            Self::Players => "players",
            Self::Kills => "kills",
            Self::FirstKill => "first_kill",
        }
    }

    pub(crate) fn default_value(self) -> FactValue {
        match self {
            Self::Luck | Self::Kills => 0.into(),
            Self::Players => 1.into(),
            Self::FirstKill => true.into(),
        }
    }

    pub(crate) fn fact(self) -> FactRef {
        FactRef {
            name: self.name().into(),
            holder: Holder::Nearest,
            default: self.default_value(),
            built_in: Some(self),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Min,
    Max,
    Floor,
    Pow,
    If,
}

/// Answers for facts, always with a value of the declared type.
pub(crate) trait FactSource {
    fn fact(&self, fact: &FactRef) -> FactValue;
}

/// Every fact at its default.
pub(crate) struct Defaults;

impl FactSource for Defaults {
    fn fact(&self, fact: &FactRef) -> FactValue {
        fact.default.clone()
    }
}

impl Formula {
    pub(crate) fn kind(&self) -> FactKind {
        match self {
            Self::Constant(value) | Self::Fact(FactRef { default: value, .. }) => value.kind(),
            Self::Not(_) | Self::Compare(..) | Self::All(_) | Self::Any(_) => FactKind::Bool,
            Self::Call(Function::If, arguments) => arguments[1].kind(),
            Self::Negate(_) | Self::Arithmetic(..) | Self::Call(..) => FactKind::Number,
        }
    }

    pub(crate) fn value(&self, facts: &impl FactSource) -> FactValue {
        match self {
            Self::Constant(value) => value.clone(),
            Self::Fact(fact) => facts.fact(fact),
            Self::Not(inner) => (!inner.holds(facts)).into(),
            Self::Negate(inner) => (-inner.number(facts)).into(),
            Self::Arithmetic(first, rest) => {
                let apply = |left, (operator, right): &(Operator, Self)| {
                    operator.apply(left, right.number(facts))
                };
                rest.iter().fold(first.number(facts), apply).into()
            }
            Self::Compare(comparison, sides) => comparison
                .apply(&sides[0].value(facts), &sides[1].value(facts))
                .into(),
            Self::All(parts) => parts.iter().all(|part| part.holds(facts)).into(),
            Self::Any(parts) => parts.iter().any(|part| part.holds(facts)).into(),
            Self::Call(function, arguments) => {
                let numbers = arguments.iter().map(|argument| argument.number(facts));
                match function {
                    Function::Min => numbers.fold(f64::INFINITY, f64::min).into(),
                    Function::Max => numbers.fold(f64::NEG_INFINITY, f64::max).into(),
                    Function::Floor => {
                        crate::fraction::round_down(arguments[0].number(facts)).into()
                    }
                    Function::Pow => {
                        libm::pow(arguments[0].number(facts), arguments[1].number(facts)).into()
                    }
                    Function::If => {
                        arguments[if arguments[0].holds(facts) { 1 } else { 2 }].value(facts)
                    }
                }
            }
        }
    }

    pub(crate) fn holds(&self, facts: &impl FactSource) -> bool {
        self.value(facts).as_bool().unwrap_or_default()
    }

    pub(crate) fn number(&self, facts: &impl FactSource) -> f64 {
        self.value(facts).as_number().unwrap_or_default()
    }

    /// The result as a chance, weight or count takes it: 0 if negative or not finite.
    pub(crate) fn magnitude(&self, facts: &impl FactSource) -> f64 {
        Some(self.number(facts))
            .filter(|number| number.is_finite() && *number > 0.0)
            .unwrap_or(0.0)
    }

    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Constant(_) | Self::Fact(_) => Vec::new(),
            Self::Not(inner) | Self::Negate(inner) => vec![inner],
            Self::Arithmetic(first, rest) => std::iter::once(&**first)
                .chain(rest.iter().map(|(_, part)| part))
                .collect(),
            Self::Compare(_, sides) => sides.iter().collect(),
            Self::All(parts) | Self::Any(parts) | Self::Call(_, parts) => parts.iter().collect(),
        }
    }

    pub(crate) fn facts(&self) -> Vec<&FactRef> {
        match self {
            Self::Fact(fact) => vec![fact],
            _ => self.parts().into_iter().flat_map(Self::facts).collect(),
        }
    }

    /// The count of `kills` from which the result no longer changes. `u64::MAX` if none is known.
    pub(crate) fn kills_horizon(&self) -> u64 {
        let is_kills =
            |part: &Self| matches!(part, Self::Fact(fact) if fact.built_in == Some(BuiltIn::Kills));
        if let Self::Compare(_, sides) = self
            && let [kills, Self::Constant(FactValue::Number(bound))]
            | [Self::Constant(FactValue::Number(bound)), kills] = &**sides
            && is_kills(kills)
        {
            return (*bound as u64).saturating_add(1);
        }
        match self {
            Self::Fact(fact) if fact.built_in == Some(BuiltIn::FirstKill) => 1,
            _ if is_kills(self) => u64::MAX,
            _ => self
                .parts()
                .into_iter()
                .map(Self::kills_horizon)
                .max()
                .unwrap_or(0),
        }
    }

    /// A number that the result is plainly never below, as in `max(1, level)`.
    pub(crate) fn lower_bound(&self) -> f64 {
        match self {
            Self::Constant(FactValue::Number(number)) => *number,
            Self::Call(Function::Max, parts) => parts
                .iter()
                .map(Self::lower_bound)
                .fold(f64::NEG_INFINITY, f64::max),
            Self::Call(Function::If, parts) => parts[1].lower_bound().min(parts[2].lower_bound()),
            _ => f64::NEG_INFINITY,
        }
    }
}

impl Operator {
    fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }

    fn sign(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
        }
    }
}

impl Comparison {
    const ALL: [Self; 6] = [
        Self::Equal,
        Self::NotEqual,
        Self::Less,
        Self::AtMost,
        Self::Greater,
        Self::AtLeast,
    ];

    fn apply(self, left: &FactValue, right: &FactValue) -> bool {
        let (FactValue::Number(left), FactValue::Number(right)) = (left, right) else {
            return (left == right) == (self == Self::Equal);
        };
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Greater => left > right,
            Self::AtLeast => left >= right,
        }
    }

    fn sign(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

impl Function {
    const ALL: [Self; 5] = [Self::Min, Self::Max, Self::Floor, Self::Pow, Self::If];

    fn name(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Floor => "floor",
            Self::Pow => "pow",
            Self::If => "if",
        }
    }
}
