//! The dial of a player's earlier rolls.

use num_integer::Integer;

use super::{
    dial::{Change, Counts, Dial, DialKind, OPEN_COUNT, are_steady},
    reach::{Input, formula_inputs},
    study::{Study, labelled},
    words::{Words, say},
};
use crate::formula::{BuiltIn, Formula, Function, Operator};

/// The longest round that gets a row for each roll.
pub(super) const MAX_ROUND: u64 = 1000;

pub(super) fn dial<'a>(study: &'a Study<'_>) -> Option<Dial<'a>> {
    let words = &study.words;
    let readers = study.readers(Input::Kills);
    let formulas: Vec<_> = readers.iter().map(|(_, formula)| *formula).collect();
    if formulas.is_empty() {
        return None;
    }
    if let Some(total) = round_length(study) {
        let positions = (0..total).map(|kills| vec![Change::Kills(kills)]);
        return Some(round_dial(words, Input::Kills, positions.collect()));
    }
    let counts = Counts::new(OPEN_COUNT, |low, high| {
        are_steady(&formulas, |fact| match fact.built_in? {
            BuiltIn::Kills => Some([low as f64, high as f64]),
            BuiltIn::FirstKill => Some([high == 0, low == 0].map(f64::from)),
            _ => None,
        })
    });
    let mut labels: Vec<_> = readers.iter().filter_map(|own| labelled(own.0)).collect();
    labels.retain(|(_, when)| formula_inputs(when).all(|input| input == Input::Kills));
    let describe = move |low: u64, high: Option<u64>| {
        let situation = words.rolls(low + 1, high.map(|high| high + 1));
        let ends = [low, high.unwrap_or(OPEN_COUNT)];
        let holds = |when| (ends.iter()).all(|kills| study.holds(when, &[Change::Kills(*kills)]));
        match labels.iter().find(|(_, when)| holds(when)) {
            Some((label, _)) => {
                let label = words.name(label);
                say!(words, "when_labelled", situation = situation, label = label)
            }
            None => situation,
        }
    };
    Some(Dial::counting(
        Input::Kills,
        counts,
        Change::Kills,
        describe,
    ))
}

/// A dial that goes round, one position on each roll.
pub(super) fn round_dial<'a>(
    words: &'a Words<'_>,
    input: Input,
    positions: Vec<Vec<Change>>,
) -> Dial<'a> {
    let total = words.whole(positions.len() as u64);
    let note = say!(words, "cycle", total = total);
    let describe = move |first: usize, last: usize| {
        let situation = words.rolls(first as u64 + 1, Some(last as u64 + 1));
        say!(words, "in_cycle", situation = situation, total = total)
    };
    Dial {
        notes: vec![note.clone()],
        caveats: vec![note],
        ..Dial::new([input], DialKind::Scale, positions, describe)
    }
}

/// After how many rolls the formulas of `kills` repeat, if they only read it through `mod`.
pub(super) fn round_length(study: &Study<'_>) -> Option<u64> {
    let readers = study.readers(Input::Kills);
    common_period(readers.into_iter().map(|(_, formula)| formula)).filter(|length| *length > 1)
}

fn common_period<'f>(formulas: impl IntoIterator<Item = &'f Formula>) -> Option<u64> {
    formulas.into_iter().try_fold(1_u64, |so_far, formula| {
        Some(so_far.lcm(&period(formula)?)).filter(|length| *length <= MAX_ROUND)
    })
}

fn period(formula: &Formula) -> Option<u64> {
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
        Formula::Fact(_) if formula_inputs(formula).any(|own| own == Input::Kills) => None,
        _ => common_period(formula.operands()),
    }
}
