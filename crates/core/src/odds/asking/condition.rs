//! When an item can drop, as data.

use serde::Serialize;

use crate::{
    FactValue, Symbol,
    formula::{Comparison, FactOwner, FactRef, Formula, Operator},
};

/// When an item can drop, as data that a game can show in any language.
///
/// There is no "not": a negation is applied to the fact or comparison inside it.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Table, odds::Condition};
///
/// let text = r#"(facts: {"night": false}, drops: [(item: "fang", when: "!night")])"#;
/// let odds = Table::parse("wolf.loot.ron", text)?.odds(&Encounter::solo());
/// let Some(Condition::Fact { fact, is }) = odds.condition("fang") else { panic!() };
/// assert_eq!((fact.name.as_str(), *is), ("night", false));
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// A rule has a `label`, which a game can use as a translation key.
    Label {
        /// The label.
        text: String,
        /// The rule's `when`, if it has one.
        when: Option<Box<Condition>>,
    },
    /// A true-or-false fact has this value.
    Fact {
        /// The fact.
        fact: ConditionFact,
        /// The value that it must have.
        is: bool,
    },
    /// Two values compare in this way.
    Compare {
        /// The left side.
        left: ConditionValue,
        /// One of `==`, `!=`, `<`, `<=`, `>` and `>=`.
        operator: &'static str,
        /// The right side.
        right: ConditionValue,
    },
    /// All of these hold.
    All(Vec<Condition>),
    /// At least one of these holds. If the list is empty, the item can never drop.
    Any(Vec<Condition>),
    /// The rule before it has nothing to give: its items are sold out, owned or excluded.
    NothingElseLeft,
    /// One of more conditions than can be listed.
    Several,
}

/// A fact in a [`Condition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ConditionFact {
    /// The fact's name.
    pub name: Symbol,
    /// Whose fact it is: `recipient`, `source` or `world`. `None` if the formula does not say.
    pub owner: Option<&'static str>,
}

/// One side of a [`Condition::Compare`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConditionValue {
    /// A number, a text, `true` or `false`.
    Constant(FactValue),
    /// A fact.
    Fact(ConditionFact),
    /// An operator or a function, applied to its arguments.
    Apply {
        /// One of `+`, `-`, `*` and `/`, or the name of a function, such as `min`.
        function: &'static str,
        /// The arguments. An operator applies from left to right, and `-` with one negates it.
        arguments: Vec<ConditionValue>,
    },
    /// A condition that is used as a value.
    Condition(Box<Condition>),
}

impl Condition {
    /// What must hold for `formula` to evaluate to `wanted`.
    pub(crate) fn from_formula(formula: &Formula, wanted: bool) -> Self {
        match formula {
            Formula::Not(inner) => Self::from_formula(inner, !wanted),
            Formula::Fact(fact) => Self::Fact {
                fact: ConditionFact::new(fact),
                is: wanted,
            },
            Formula::All(parts) | Formula::Any(parts) => {
                let parts = parts.iter().map(|part| Self::from_formula(part, wanted));
                if matches!(formula, Formula::All(_)) == wanted {
                    Self::All(parts.collect())
                } else {
                    Self::Any(parts.collect())
                }
            }
            Formula::Compare(comparison, sides) => Self::Compare {
                left: ConditionValue::new(&sides[0]),
                operator: match (comparison, wanted) {
                    (Comparison::Equal, true) | (Comparison::NotEqual, false) => "==",
                    (Comparison::Equal, false) | (Comparison::NotEqual, true) => "!=",
                    (Comparison::Less, true) | (Comparison::AtLeast, false) => "<",
                    (Comparison::Less, false) | (Comparison::AtLeast, true) => ">=",
                    (Comparison::Greater, true) | (Comparison::AtMost, false) => ">",
                    (Comparison::Greater, false) | (Comparison::AtMost, true) => "<=",
                },
                right: ConditionValue::new(&sides[1]),
            },
            _ => Self::Compare {
                left: ConditionValue::new(formula),
                operator: "==",
                right: ConditionValue::Constant(wanted.into()),
            },
        }
    }
}

impl ConditionFact {
    fn new(fact: &FactRef) -> Self {
        Self {
            name: fact.name,
            owner: match fact.owner {
                FactOwner::Nearest => None,
                FactOwner::Recipient => Some("recipient"),
                FactOwner::Source => Some("source"),
                FactOwner::World => Some("world"),
            },
        }
    }
}

impl ConditionValue {
    fn new(formula: &Formula) -> Self {
        match formula {
            Formula::Constant(value) => Self::Constant(value.clone()),
            Formula::Fact(fact) => Self::Fact(ConditionFact::new(fact)),
            Formula::Owned(item) => Self::Apply {
                function: "owned",
                arguments: vec![Self::Constant(item.as_str().into())],
            },
            Formula::Local(name, _) => Self::Fact(ConditionFact {
                name: *name,
                owner: None,
            }),
            Formula::Random(function, arguments) => Self::Apply {
                function: function.name(),
                arguments: arguments.iter().map(Self::new).collect(),
            },
            Formula::Negate(inner) => Self::Apply {
                function: "-",
                arguments: vec![Self::new(inner)],
            },
            Formula::Arithmetic(first, rest) => {
                let mut value = Self::new(first);
                // One node for each run of an operator keeps a long sum from becoming a deep tree.
                for run in rest.chunk_by(|a, b| a.0 == b.0) {
                    let mut arguments = vec![value];
                    arguments.extend(run.iter().map(|(_, operand)| Self::new(operand)));
                    let function = match run[0].0 {
                        Operator::Add => "+",
                        Operator::Subtract => "-",
                        Operator::Multiply => "*",
                        Operator::Divide => "/",
                    };
                    value = Self::Apply {
                        function,
                        arguments,
                    };
                }
                value
            }
            Formula::Call(function, arguments) => Self::Apply {
                function: function.name(),
                arguments: arguments.iter().map(Self::new).collect(),
            },
            Formula::Not(_) | Formula::Compare(..) | Formula::All(_) | Formula::Any(_) => {
                Self::Condition(Box::new(Condition::from_formula(formula, true)))
            }
        }
    }
}
