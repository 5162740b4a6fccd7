//! Describes a condition in English, for rules that have no `label`.

use super::expression::{Comparison, FactOwner, FactRef, Formula};

/// Describes what must be true for `condition` to evaluate to `wanted`.
pub(crate) fn describe_condition(condition: &Formula, wanted: bool) -> String {
    match condition {
        Formula::Not(inner) => describe_condition(inner, !wanted),
        Formula::All(parts) | Formula::Any(parts) => {
            let needs_all = matches!(condition, Formula::All(_)) == wanted;
            let describe_part = |part: &Formula| match without_nots(part) {
                Formula::All(_) | Formula::Any(_) => {
                    format!("({})", describe_condition(part, wanted))
                }
                _ => describe_condition(part, wanted),
            };
            let parts: Vec<_> = parts.iter().map(describe_part).collect();
            parts.join(if needs_all { " and " } else { " or " })
        }
        Formula::Compare(comparison, sides) => {
            let [left, right] = sides.each_ref().map(describe_value);
            format!(
                "{left} {} {right}",
                describe_comparison(*comparison, wanted)
            )
        }
        _ if wanted => describe_value(condition),
        _ => format!("not {}", describe_value(condition)),
    }
}

fn without_nots(formula: &Formula) -> &Formula {
    match formula {
        Formula::Not(inner) => without_nots(inner),
        _ => formula,
    }
}

fn describe_value(formula: &Formula) -> String {
    let operand = |part: &Formula| match part {
        Formula::Arithmetic(..) => format!("({})", describe_value(part)),
        _ => describe_value(part),
    };
    match formula {
        Formula::Constant(value) => value.to_string(),
        Formula::Fact(fact) => describe_fact(fact),
        Formula::Owned(item) => format!("your {} count", item.replace('_', " ")),
        Formula::Local(name, _) => name.replace('_', " "),
        Formula::Random(function, arguments) => {
            let [first, second] = arguments.each_ref().map(describe_value);
            format!("{}({first}, {second})", function.name())
        }
        Formula::Negate(inner) => format!("-{}", operand(inner)),
        Formula::Arithmetic(first, rest) => {
            let mut text = operand(first);
            for (operator, part) in rest {
                text += &format!(" {} {}", operator.symbol(), operand(part));
            }
            text
        }
        Formula::Call(function, arguments) => {
            let arguments: Vec<_> = arguments.iter().map(describe_value).collect();
            format!("{}({})", function.name(), arguments.join(", "))
        }
        Formula::Not(_) | Formula::Compare(..) | Formula::All(_) | Formula::Any(_) => {
            format!("({})", describe_condition(formula, true))
        }
    }
}

fn describe_fact(fact: &FactRef) -> String {
    let owner = match fact.owner {
        FactOwner::Nearest => "",
        FactOwner::Recipient => "your ",
        FactOwner::Source => "its ",
        FactOwner::World => "the world's ",
    };
    format!("{owner}{}", fact.name.replace('_', " "))
}

fn describe_comparison(comparison: Comparison, wanted: bool) -> &'static str {
    match (comparison, wanted) {
        (Comparison::Equal, true) | (Comparison::NotEqual, false) => "is",
        (Comparison::Equal, false) | (Comparison::NotEqual, true) => "is not",
        (Comparison::Less, true) | (Comparison::AtLeast, false) => "is below",
        (Comparison::Less, false) | (Comparison::AtLeast, true) => "is at least",
        (Comparison::Greater, true) | (Comparison::AtMost, false) => "is above",
        (Comparison::Greater, false) | (Comparison::AtMost, true) => "is at most",
    }
}
