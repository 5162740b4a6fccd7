//! After how many rolls a formula of `kills` repeats, if it reads that only through `mod`.

use num_integer::Integer;

use crate::formula::{BuiltIn, Formula, Function, Operator};

/// The longest round that gets a row for each roll.
pub(super) const MAX_ROUND: u64 = 1000;

pub(super) fn common<'f>(formulas: impl IntoIterator<Item = &'f Formula>) -> Option<u64> {
    formulas.into_iter().try_fold(1_u64, |so_far, formula| {
        Some(so_far.lcm(&of(formula)?)).filter(|length| *length <= MAX_ROUND)
    })
}

/// It is 1 for a formula that does not read `kills`.
pub(super) fn of(formula: &Formula) -> Option<u64> {
    let is_kills = |part: &Formula| matches!(part, Formula::Fact(fact) if fact.built_in == Some(BuiltIn::Kills));
    let is_shifted = |part: &Formula| match part {
        Formula::Arithmetic(first, rest) => {
            let is_shift = |(operator, by): &(Operator, Formula)| {
                matches!(operator, Operator::Add | Operator::Subtract) && by.is_constant()
            };
            is_kills(first) && rest.iter().all(is_shift)
        }
        _ => is_kills(part),
    };
    match formula {
        Formula::Call(Function::Mod, parts) if is_shifted(&parts[0]) => {
            let Formula::Constant(divisor) = &parts[1] else {
                return None;
            };
            let divisor = divisor.as_number()?;
            let is_short = (1.0..=MAX_ROUND as f64).contains(&divisor);
            (is_short && divisor.fract() == 0.0).then_some(divisor as u64)
        }
        Formula::Fact(fact)
            if matches!(fact.built_in, Some(BuiltIn::Kills | BuiltIn::FirstKill)) =>
        {
            None
        }
        _ => common(formula.operands()),
    }
}

pub(super) fn repeats(formula: &Formula) -> bool {
    of(formula).is_some_and(|length| length > 1)
}

pub(super) fn has_repeating_part(formula: &Formula) -> bool {
    formula.any(&mut |part| repeats(part))
}

/// Splits a formula into the parts that repeat, and those that read `kills` in another way.
pub(super) fn split<'f>(
    formula: &'f Formula,
    repeating: &mut Vec<&'f Formula>,
    rest: &mut Vec<&'f Formula>,
) {
    if of(formula).is_some() {
        repeating.push(formula);
    } else if has_repeating_part(formula) {
        for part in formula.operands() {
            split(part, repeating, rest);
        }
    } else {
        rest.push(formula);
    }
}
