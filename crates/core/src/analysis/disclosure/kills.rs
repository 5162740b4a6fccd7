//! The dial of a player's earlier rolls.

use super::{
    dial::{Change, Counts, Dial, DialKind, OPEN_COUNT, are_steady},
    period::{self, MAX_ROUND},
    reach::{Input, formula_inputs},
    study::{Study, labelled},
    words::{Words, say},
};
use crate::{
    formula::{BuiltIn, Formula},
    support::search::last_passing,
};

/// Rolls whose odds repeat.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// How many rolls come first, with odds of their own. It is a multiple of `length`.
    pub(super) after: u64,
    pub(super) length: u64,
}

impl Round {
    /// The round of all formulas of `kills`, if some repeat and the others stop changing.
    pub(super) fn of(study: &Study<'_>) -> Option<Self> {
        let (mut repeating, mut rest) = (Vec::new(), Vec::new());
        for formula in [Input::Kills, Input::Round]
            .into_iter()
            .flat_map(|own| formulas(study, own))
        {
            period::split(formula, &mut repeating, &mut rest);
        }
        let length = period::common(repeating).filter(|length| *length > 1)?;
        let stays_from = |first: i64| is_steady(&rest, first as u64, OPEN_COUNT);
        let after = last_passing(OPEN_COUNT as i64, -1, stays_from) as u64;
        let after = after.next_multiple_of(length);
        (after < OPEN_COUNT / 2).then_some(Self { after, length })
    }
}

fn formulas<'t>(study: &Study<'t>, input: Input) -> Vec<&'t Formula> {
    study.readers(input).into_iter().map(|own| own.1).collect()
}

fn is_steady(formulas: &[&Formula], low: u64, high: u64) -> bool {
    are_steady(formulas, |fact| match fact.built_in? {
        BuiltIn::Kills => Some([low as f64, high as f64]),
        BuiltIn::FirstKill => Some([high == 0, low == 0].map(f64::from)),
        _ => None,
    })
}

fn positions(count: u64) -> Vec<Vec<Change>> {
    (0..count).map(|kills| vec![Change::Kills(kills)]).collect()
}

/// A dial for the count and one for the round. They are one dial if a reward follows both.
pub(super) fn dials<'a>(study: &'a Study<'_>) -> Vec<Dial<'a>> {
    let both = [Input::Kills, Input::Round];
    let [counting, repeating] = both.map(|input| formulas(study, input));
    let follows_both = |item| {
        both.iter()
            .all(|own| study.reach.of_item(item).contains(own))
    };
    let is_mixed = |formula: &&Formula| period::has_repeating_part(formula);
    let length = period::common(repeating.iter().copied());
    let Some(length) =
        length.filter(|_| !study.items().any(follows_both) && !counting.iter().any(is_mixed))
    else {
        let round = Round::of(study).filter(|own| own.after <= MAX_ROUND);
        let mut dial = match round {
            Some(round) => late_round_dial(&study.words, round),
            None => count_dial(study, &[counting, repeating].concat()),
        };
        dial.inputs = both.into();
        return vec![dial];
    };
    let count = (!counting.is_empty()).then(|| count_dial(study, &counting));
    let round = (length > 1).then(|| round_dial(&study.words, Input::Round, positions(length)));
    count.into_iter().chain(round).collect()
}

fn count_dial<'a>(study: &'a Study<'_>, formulas: &[&Formula]) -> Dial<'a> {
    let words = &study.words;
    let counts_of =
        |own: &[&Formula]| Counts::new(OPEN_COUNT, |low, high| is_steady(own, low, high));
    let mut counts = counts_of(formulas);
    if !counts.is_complete {
        // Otherwise the examples might miss the one roll on which a reward drops.
        let each = formulas
            .chunks(1)
            .map(counts_of)
            .filter(|own| own.is_complete);
        counts.add_examples(each.flat_map(|own| own.runs).map(|run| run.0));
    }
    let readers = study.readers(Input::Kills);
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
    Dial::counting(Input::Kills, counts, Change::Kills, describe)
}

/// A position for each roll before the round starts, and for each of the round.
fn late_round_dial<'a>(words: &'a Words<'_>, Round { after, length }: Round) -> Dial<'a> {
    let describe = move |first: usize, last: usize| {
        let (first, last) = (first as u64, last as u64);
        if first <= after && last + 1 == after + length {
            return words.rolls(first + 1, None);
        }
        let early = (first < after).then(|| words.rolls(first + 1, Some(after.min(last + 1))));
        let later = (last >= after).then(|| {
            let situation = words.rolls(first.saturating_sub(after) + 1, Some(last - after + 1));
            let [total, count] = [length, after].map(|own| words.whole(own));
            say!(
                words,
                "in_later_cycle",
                situation = situation,
                total = total,
                count = count
            )
        });
        words.list("list_or", early.into_iter().chain(later))
    };
    Dial::new([], DialKind::Scale, positions(after + length), describe)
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
