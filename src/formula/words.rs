//! A condition in words, for rules that have no `label`.

use super::{Comparison, FactRef, Formula, Holder};

impl Formula {
    /// What must hold for the condition to come out as `wanted`.
    pub(crate) fn in_words(&self, wanted: bool) -> String {
        match self {
            Self::Not(inner) => inner.in_words(!wanted),
            Self::All(parts) | Self::Any(parts) => {
                let joiner = if matches!(self, Self::All(_)) == wanted {
                    " and "
                } else {
                    " or "
                };
                let part = |part: &Self| match part.without_nots() {
                    Self::All(_) | Self::Any(_) => format!("({})", part.in_words(wanted)),
                    _ => part.in_words(wanted),
                };
                parts.iter().map(part).collect::<Vec<_>>().join(joiner)
            }
            Self::Compare(comparison, sides) => {
                format!(
                    "{} {} {}",
                    sides[0].term(),
                    comparison.in_words(wanted),
                    sides[1].term()
                )
            }
            _ if wanted => self.term(),
            _ => format!("not {}", self.term()),
        }
    }

    fn without_nots(&self) -> &Self {
        if let Self::Not(inner) = self {
            inner.without_nots()
        } else {
            self
        }
    }

    fn term(&self) -> String {
        let operand = |part: &Self| match part {
            Self::Arithmetic(..) => format!("({})", part.term()),
            _ => part.term(),
        };
        match self {
            Self::Constant(value) => value.to_string(),
            Self::Fact(fact) => fact.in_words(),
            Self::Negate(inner) => format!("-{}", operand(inner)),
            Self::Arithmetic(first, rest) => {
                rest.iter().fold(operand(first), |text, (operator, part)| {
                    text + " " + operator.sign() + " " + &operand(part)
                })
            }
            Self::Call(function, arguments) => {
                format!(
                    "{}({})",
                    function.name(),
                    arguments
                        .iter()
                        .map(Self::term)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Self::Not(_) | Self::Compare(..) | Self::All(_) | Self::Any(_) => {
                format!("({})", self.in_words(true))
            }
        }
    }
}

impl FactRef {
    fn in_words(&self) -> String {
        let holder = match self.holder {
            Holder::Nearest => "",
            Holder::Recipient => "your ",
            Holder::Source => "its ",
            Holder::World => "the world's ",
        };
        format!("{holder}{}", self.name.replace('_', " "))
    }
}

impl Comparison {
    fn in_words(self, wanted: bool) -> &'static str {
        match (self, wanted) {
            (Self::Equal, true) | (Self::NotEqual, false) => "is",
            (Self::Equal, false) | (Self::NotEqual, true) => "is not",
            (Self::Less, true) | (Self::AtLeast, false) => "is below",
            (Self::Less, false) | (Self::AtLeast, true) => "is at least",
            (Self::Greater, true) | (Self::AtMost, false) => "is above",
            (Self::Greater, false) | (Self::AtMost, true) => "is at most",
        }
    }
}
