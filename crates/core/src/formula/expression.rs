//! The syntax tree of a formula, and its evaluation.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::sync::Arc;

use crate::{
    FactKind, FactValue, ItemId, Symbol, memory::Variable, model::fraction::round_down,
    support::named_enum::named_enum,
};

/// A parsed formula whose types have been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Formula {
    Constant(FactValue),
    Fact(FactRef),
    /// `owned('item')`.
    Owned(ItemId),
    /// `amount` in an `update`, or another prop in a prop, with its value where it is missing.
    Local(Symbol, FactValue),
    Not(Box<Formula>),
    Negate(Box<Formula>),
    /// Operators of equal precedence, applied from left to right. They are a list so that a long
    /// sum is not a deep tree.
    Arithmetic(Box<Formula>, Vec<(Operator, Formula)>),
    Compare(Comparison, Box<[Formula; 2]>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Call(Function, Vec<Formula>),
    Random(RandomFunction, Box<[Formula; 2]>),
}

/// A fact as a formula refers to it, such as `level` or `source.level`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FactRef {
    pub(crate) name: Symbol,
    pub(crate) owner: FactOwner,
    pub(crate) default: FactValue,
    pub(crate) built_in: Option<BuiltIn>,
    /// Set if the name is that of a variable. `default` is then its start.
    pub(crate) variable: Option<Arc<Variable>>,
}

/// The times of a variable's reset are finite.
impl Eq for FactRef {}

/// Where a fact is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FactOwner {
    /// The first that sets it: `with`, the recipient, the source, then the world.
    Nearest,
    Recipient,
    Source,
    World,
}

/// A fact that needs no declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Luck,
    Players,
    Kills,
    FirstKill,
    Clock,
}

impl BuiltIn {
    /// The names that a file cannot define otherwise. It can define `clock`.
    pub const ALL: [Self; 4] = [Self::Luck, Self::Players, Self::Kills, Self::FirstKill];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|built_in| built_in.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Luck => "luck",
            Self::Players => "players",
            Self::Kills => "kills",
            Self::FirstKill => "first_kill",
            Self::Clock => "clock",
        }
    }

    pub(crate) fn default_value(self) -> FactValue {
        match self {
            Self::Luck | Self::Kills | Self::Clock => 0.into(),
            Self::Players => 1.into(),
            Self::FirstKill => true.into(),
        }
    }

    pub(crate) fn fact(self) -> FactRef {
        FactRef {
            name: self.name().into(),
            owner: FactOwner::Nearest,
            default: self.default_value(),
            built_in: Some(self),
            variable: None,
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

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) enum Comparison {
        Equal = "==",
        NotEqual = "!=",
        Less = "<",
        AtMost = "<=",
        Greater = ">",
        AtLeast = ">=",
    }
    pub(super) const ALL;
    pub(super) const fn symbol;
}

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) enum Function {
        Min = "min",
        Max = "max",
        Floor = "floor",
        Ceil = "ceil",
        Round = "round",
        Abs = "abs",
        Mod = "mod",
        Clamp = "clamp",
        Pow = "pow",
        If = "if",
    }
    pub(super) const ALL;
    pub(crate) const fn name;
}

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) enum RandomFunction {
        Uniform = "uniform",
        Binomial = "binomial",
        Best = "best",
        Worst = "worst",
        Real = "real",
    }
    pub(super) const ALL;
    pub(crate) const fn name;
}

/// Provides the values of facts. Each value must have the declared type.
pub(crate) trait FactSource {
    fn fact(&self, fact: &FactRef) -> FactValue;

    /// A fact that is a number. A source can make this faster than [`fact`](Self::fact).
    fn number(&self, fact: &FactRef) -> f64 {
        self.fact(fact).as_number().unwrap_or_default()
    }

    /// The same for a fact that is true or false.
    fn flag(&self, fact: &FactRef) -> bool {
        self.fact(fact).as_bool().unwrap_or_default()
    }

    /// How many of an item the recipient has.
    fn owned(&self, _: ItemId) -> u64 {
        0
    }

    fn local(&self, _: Symbol) -> Option<FactValue> {
        None
    }

    /// Rolls a random function. Only a [`FormulaScope`](super::FormulaScope) can, so what reads
    /// other facts must not rely on the result.
    fn random(&self, _: RandomFunction, _: &[Formula; 2]) -> f64 {
        0.0
    }
}

/// Gives every fact its default value.
pub(crate) struct DefaultFacts;

impl FactSource for DefaultFacts {
    fn fact(&self, fact: &FactRef) -> FactValue {
        fact.default.clone()
    }
}

impl Formula {
    #[inline]
    pub(crate) fn kind(&self) -> FactKind {
        match self {
            Self::Constant(value)
            | Self::Local(_, value)
            | Self::Fact(FactRef { default: value, .. }) => value.kind(),
            Self::Not(_) | Self::Compare(..) | Self::All(_) | Self::Any(_) => FactKind::Bool,
            Self::Call(Function::If, arguments) => arguments[1].kind(),
            Self::Owned(_)
            | Self::Negate(_)
            | Self::Arithmetic(..)
            | Self::Call(..)
            | Self::Random(..) => FactKind::Number,
        }
    }

    pub(crate) fn value(&self, facts: &impl FactSource) -> FactValue {
        match self {
            Self::Constant(value) => value.clone(),
            Self::Fact(fact) => facts.fact(fact),
            Self::Local(name, missing) => {
                let found = facts.local(*name);
                let found = found.filter(|value| value.kind() == missing.kind());
                found.unwrap_or_else(|| missing.clone())
            }
            Self::Call(Function::If, arguments) => branch(arguments, facts).value(facts),
            Self::Not(_) | Self::Compare(..) | Self::All(_) | Self::Any(_) => {
                self.holds(facts).into()
            }
            Self::Owned(_)
            | Self::Negate(_)
            | Self::Arithmetic(..)
            | Self::Call(..)
            | Self::Random(..) => self.number(facts).into(),
        }
    }

    /// Evaluates a condition.
    #[inline(always)]
    pub(crate) fn holds(&self, facts: &impl FactSource) -> bool {
        match self {
            Self::Fact(fact) => facts.flag(fact),
            Self::Not(inner) if let Self::Fact(fact) = &**inner => !facts.flag(fact),
            _ => self.test(facts),
        }
    }

    /// The recursive part of [`holds`](Self::holds), so that the rest can be inlined.
    fn test(&self, facts: &impl FactSource) -> bool {
        match self {
            Self::Constant(value) => value.as_bool().unwrap_or_default(),
            Self::Fact(fact) => facts.flag(fact),
            Self::Local(..) => self.value(facts).as_bool().unwrap_or_default(),
            Self::Not(inner) => !inner.holds(facts),
            Self::Compare(comparison, sides) => match &**sides {
                [left, right] if left.kind() == FactKind::Number => {
                    comparison.of_numbers(left.number(facts), right.number(facts))
                }
                [left, right] => comparison.apply(&left.value(facts), &right.value(facts)),
            },
            Self::All(parts) => parts.iter().all(|part| part.holds(facts)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(facts)),
            Self::Call(Function::If, arguments) => branch(arguments, facts).holds(facts),
            Self::Owned(_)
            | Self::Negate(_)
            | Self::Arithmetic(..)
            | Self::Call(..)
            | Self::Random(..) => false,
        }
    }

    #[inline(always)]
    pub(crate) fn number(&self, facts: &impl FactSource) -> f64 {
        match self {
            Self::Constant(value) => value.as_number().unwrap_or_default(),
            Self::Fact(fact) => facts.number(fact),
            _ => self.calculate(facts),
        }
    }

    /// The recursive part of [`number`](Self::number), so that the rest can be inlined.
    fn calculate(&self, facts: &impl FactSource) -> f64 {
        match self {
            Self::Owned(item) => facts.owned(*item) as f64,
            Self::Local(..) => self.value(facts).as_number().unwrap_or_default(),
            Self::Random(function, arguments) => facts.random(*function, arguments),
            Self::Negate(inner) => -inner.number(facts),
            Self::Arithmetic(first, rest) => {
                let mut result = first.number(facts);
                for (operator, right) in rest {
                    result = operator.apply(result, right.number(facts));
                }
                result
            }
            Self::Call(function, arguments) => {
                let number = |index: usize| arguments[index].number(facts);
                let numbers = (0..arguments.len()).map(number);
                match function {
                    Function::Min => numbers.fold(f64::INFINITY, f64::min),
                    Function::Max => numbers.fold(f64::NEG_INFINITY, f64::max),
                    Function::Floor | Function::Ceil | Function::Round | Function::Abs => {
                        function.apply_to_one(number(0))
                    }
                    Function::Mod | Function::Pow => function.apply_to_two(number(0), number(1)),
                    Function::Clamp => number(0).max(number(1)).min(number(2)),
                    Function::If => branch(arguments, facts).number(facts),
                }
            }
            _ => 0.0,
        }
    }

    /// Evaluates a chance, weight or count. A result that is negative or not finite becomes 0.
    pub(crate) fn magnitude(&self, facts: &impl FactSource) -> f64 {
        let number = self.number(facts);
        if number.is_finite() && number > 0.0 {
            number
        } else {
            0.0
        }
    }

    pub(crate) fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Constant(_) | Self::Fact(_) | Self::Owned(_) | Self::Local(..) => Vec::new(),
            Self::Not(inner) | Self::Negate(inner) => vec![inner],
            Self::Arithmetic(first, rest) => std::iter::once(&**first)
                .chain(rest.iter().map(|(_, part)| part))
                .collect(),
            Self::Compare(_, sides) | Self::Random(_, sides) => sides.iter().collect(),
            Self::All(parts) | Self::Any(parts) | Self::Call(_, parts) => parts.iter().collect(),
        }
    }

    /// Every fact that the formula reads.
    pub(crate) fn facts(&self) -> Vec<&FactRef> {
        match self {
            Self::Fact(fact) => vec![fact],
            _ => self.operands().into_iter().flat_map(Self::facts).collect(),
        }
    }

    /// Whether `test` holds for the formula or for any part of it. It allocates nothing.
    pub(crate) fn any<'f>(&'f self, test: &mut dyn FnMut(&'f Self) -> bool) -> bool {
        if test(self) {
            return true;
        }
        match self {
            Self::Constant(_) | Self::Fact(_) | Self::Owned(_) | Self::Local(..) => false,
            Self::Not(inner) | Self::Negate(inner) => inner.any(test),
            Self::Arithmetic(first, rest) => {
                first.any(test) || rest.iter().any(|(_, part)| part.any(test))
            }
            Self::Compare(_, sides) | Self::Random(_, sides) => {
                sides.iter().any(|side| side.any(test))
            }
            Self::All(parts) | Self::Any(parts) | Self::Call(_, parts) => {
                parts.iter().any(|part| part.any(test))
            }
        }
    }

    /// Whether it reads nothing and rolls nothing.
    pub(crate) fn is_constant(&self) -> bool {
        !self.any(&mut |part| {
            matches!(
                part,
                Self::Fact(_) | Self::Owned(_) | Self::Local(..) | Self::Random(..)
            )
        })
    }

    pub(crate) fn is_random(&self) -> bool {
        self.any(&mut |part| matches!(part, Self::Random(..)))
    }

    pub(crate) fn reads_clock(&self) -> bool {
        self.any(
            &mut |part| matches!(part, Self::Fact(fact) if fact.built_in == Some(BuiltIn::Clock)),
        )
    }

    /// Whether a `with` that sets one of `names` can change it.
    pub(crate) fn reads_any(&self, names: &[Symbol]) -> bool {
        self.any(&mut |part| {
            let Self::Fact(fact) = part else { return false };
            let from_kills = |name: &Symbol| {
                fact.built_in == Some(BuiltIn::FirstKill) && *name == *BuiltIn::Kills.name()
            };
            fact.owner == FactOwner::Nearest
                && (names.contains(&fact.name) || names.iter().any(from_kills))
        })
    }

    /// The name of each [`Local`](Self::Local), as often as it is written.
    pub(crate) fn locals(&self) -> Vec<Symbol> {
        let mut names = Vec::new();
        self.any(&mut |part| {
            if let Self::Local(name, _) = part {
                names.push(*name);
            }
            false
        });
        names
    }

    /// Each item that `owned` counts, with the count from which the result stays the same. That is
    /// `u64::MAX` if none is known.
    pub(crate) fn owned_items(&self) -> Vec<(ItemId, u64)> {
        let pair = match self {
            Self::Owned(item) => return vec![(*item, u64::MAX)],
            Self::Compare(_, sides) => &sides[..],
            Self::Call(Function::Min, parts) => parts,
            _ => &[],
        };
        if let [Self::Owned(item), Self::Constant(FactValue::Number(bound))]
        | [Self::Constant(FactValue::Number(bound)), Self::Owned(item)] = pair
        {
            return vec![(*item, (*bound as u64).saturating_add(1))];
        }
        let operands = self.operands().into_iter();
        operands.flat_map(Self::owned_items).collect()
    }

    /// The value of `kills` from which the result stays the same, or `u64::MAX` if none is known.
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
                .operands()
                .into_iter()
                .map(Self::kills_horizon)
                .max()
                .unwrap_or(0),
        }
    }

    /// A lower bound that needs no facts. For example, it is 1 for `max(1, level)`.
    pub(crate) fn lower_bound(&self) -> f64 {
        match self {
            Self::Constant(FactValue::Number(number)) => *number,
            Self::Call(Function::Max, parts) => parts
                .iter()
                .map(Self::lower_bound)
                .fold(f64::NEG_INFINITY, f64::max),
            Self::Call(Function::If | Function::Clamp, parts) => {
                parts[1].lower_bound().min(parts[2].lower_bound())
            }
            _ => f64::NEG_INFINITY,
        }
    }
}

/// The argument of an `if` that its condition selects.
fn branch<'a>(arguments: &'a [Formula], facts: &impl FactSource) -> &'a Formula {
    if arguments[0].holds(facts) {
        &arguments[1]
    } else {
        &arguments[2]
    }
}

impl Operator {
    pub(crate) fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }

    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
        }
    }
}

impl Comparison {
    pub(crate) fn apply(self, left: &FactValue, right: &FactValue) -> bool {
        let (FactValue::Number(left), FactValue::Number(right)) = (left, right) else {
            return (left == right) == (self == Self::Equal);
        };
        self.of_numbers(*left, *right)
    }

    #[inline]
    fn of_numbers(self, left: f64, right: f64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Greater => left > right,
            Self::AtLeast => left >= right,
        }
    }
}

impl Function {
    /// Applies a function of one number. `round` takes a half up.
    pub(crate) fn apply_to_one(self, value: f64) -> f64 {
        match self {
            Self::Ceil => 0.0 - round_down(-value),
            Self::Round => round_down(value + 0.5) + 0.0,
            Self::Abs => value.abs(),
            _ => round_down(value),
        }
    }

    /// Applies `min`, `max`, `mod` or `pow`.
    pub(crate) fn apply_to_two(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            Self::Mod => modulo(left, right),
            _ => libm::pow(left, right),
        }
    }
}

/// The remainder with the sign of `divisor`, so that a rotation can also count down.
pub(super) fn modulo(value: f64, divisor: f64) -> f64 {
    let rest = libm::fmod(value, divisor);
    if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) {
        rest + divisor
    } else {
        rest + 0.0
    }
}
