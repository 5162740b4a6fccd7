//! One thing that changes the odds, with its positions and the words for each.

use crate::{
    FactValue, ItemId, Symbol,
    chance::CounterRules,
    formula::{FactOwner, FactRef, Formula, ValueRange},
    odds::answers::one_state::Situation,
    support::search::last_passing,
};

use super::reach::{Input, Inputs};

/// One difference from a new player's situation.
#[derive(Clone)]
pub(super) enum Change {
    Fact(Symbol, FactOwner, FactValue),
    Kills(u64),
    Owned(ItemId, u64),
    Variable(Symbol, i64),
    /// So many copies of an entry are drawn from a deck.
    Drawn(Symbol, Symbol, u64),
    Misses(CounterRules, u64),
    OwesFeatured(Symbol),
    SoldOut(Symbol),
}

pub(super) fn changed(situation: &Situation, changes: &[Change]) -> Situation {
    let mut situation = situation.clone();
    for change in changes {
        change.apply(&mut situation);
    }
    situation
}

impl Change {
    fn apply(&self, situation: &mut Situation) {
        let encounter = &mut situation.encounter;
        let killer = encounter.players.first_mut();
        match *self {
            Self::Fact(name, owner, ref value) => match (owner, killer) {
                (FactOwner::Recipient, Some(killer)) => killer.facts.set(name, value.clone()),
                (FactOwner::Source, _) => encounter.source.facts.set(name, value.clone()),
                _ => encounter.world.set(name, value.clone()),
            },
            Self::Kills(kills) => situation.kills = kills,
            Self::Owned(item, count) => {
                if let Some(killer) = killer.filter(|_| count > 0) {
                    let owned = killer.owned.get_or_insert_default();
                    owned.remove(item);
                    owned.add(item, count);
                }
            }
            Self::Variable(name, value) => encounter.set_variable(name, value),
            Self::Drawn(deck, card, copies) => {
                encounter.own_memory_mut(0).draw_copies(deck, card, copies);
                encounter.world_memory.draw_copies(deck, card, copies);
            }
            Self::Misses(ref counter, misses) => {
                if let Some(pity) = encounter.pity_mut(0) {
                    pity.set_drawn(counter, misses);
                }
            }
            Self::OwesFeatured(counter) => {
                if let Some(pity) = encounter.pity_mut(0) {
                    pity.set_owes_featured(counter, true);
                }
            }
            Self::SoldOut(pool) => situation.sold_out.push(pool),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DialKind {
    /// Each position is a case of its own.
    Choice,
    /// The positions are in order, and neighbours with the same odds are one case.
    Scale,
    /// Its positions do not cover every value. It is never combined with another dial.
    Examples,
    /// Like `Choice`, but it is never combined with another dial.
    Alone,
}

/// The words for the positions from the first to the last given.
type Describe<'a> = Box<dyn Fn(usize, usize) -> String + 'a>;

pub(super) struct Dial<'a> {
    pub(super) inputs: Vec<Input>,
    pub(super) kind: DialKind,
    pub(super) positions: Vec<Vec<Change>>,
    /// The position of a new player.
    pub(super) start: usize,
    pub(super) describe: Describe<'a>,
    /// For each position, the words of other dials whose facts it sets too. It can be empty.
    pub(super) also: Vec<Vec<String>>,
    /// Sentences that explain the positions.
    pub(super) notes: Vec<String>,
    /// Sentences that a guarantee in one of its positions must come with.
    pub(super) caveats: Vec<String>,
    /// The rewards whose chance the words do not decide, and that its table must not show.
    pub(super) hidden: Vec<ItemId>,
}

impl<'a> Dial<'a> {
    pub(super) fn new(
        inputs: impl IntoIterator<Item = Input>,
        kind: DialKind,
        positions: impl IntoIterator<Item = Vec<Change>>,
        describe: impl Fn(usize, usize) -> String + 'a,
    ) -> Self {
        Self {
            inputs: inputs.into_iter().collect(),
            kind,
            positions: positions.into_iter().collect(),
            start: 0,
            describe: Box::new(describe),
            also: Vec::new(),
            notes: Vec::new(),
            caveats: Vec::new(),
            hidden: Vec::new(),
        }
    }

    /// A dial whose positions each come with their words.
    pub(super) fn worded(
        inputs: impl IntoIterator<Item = Input>,
        kind: DialKind,
        positions: Vec<(String, Vec<Change>)>,
    ) -> Self {
        let (words, positions): (Vec<_>, Vec<_>) = positions.into_iter().unzip();
        Self::new(inputs, kind, positions, move |first, _| {
            words[first].clone()
        })
    }

    /// A dial over a count. `describe` gets the lowest count of a case, and its highest if it has one.
    pub(super) fn counting(
        input: Input,
        counts: Counts,
        change: impl Fn(u64) -> Change,
        describe: impl Fn(u64, Option<u64>) -> String + 'a,
    ) -> Self {
        let positions: Vec<_> = counts.runs.iter().map(|run| vec![change(run.0)]).collect();
        let kind = if counts.is_complete {
            DialKind::Scale
        } else {
            DialKind::Examples
        };
        Self::new([input], kind, positions, move |first, last| {
            describe(counts.runs[first].0, counts.runs[last].1)
        })
    }

    pub(super) fn is_among(&self, inputs: &Inputs) -> bool {
        self.inputs.iter().any(|own| inputs.contains(own))
    }

    pub(super) fn is_combined(&self) -> bool {
        matches!(self.kind, DialKind::Choice | DialKind::Scale)
    }

    pub(super) fn is_scale(&self) -> bool {
        self.kind == DialKind::Scale
    }

    /// Whether the game decides it, and not the player's earlier rolls.
    pub(super) fn is_setting(&self) -> bool {
        !self.inputs.iter().any(|input| input.is_history())
    }

    pub(super) fn start_words(&self) -> String {
        (self.describe)(self.start, self.start)
    }
}

/// The counts that are worth a row: runs with the same odds, each with its first and last count.
pub(super) struct Counts {
    pub(super) runs: Vec<(u64, Option<u64>)>,
    pub(super) is_complete: bool,
}

impl Counts {
    /// More rows than this are not read, so examples stand for them.
    const MAX_RUNS: usize = 120;

    /// Splits the counts up to `top`. `is_steady` says whether all in a range have the same odds.
    /// The last run has no end.
    pub(super) fn new(top: u64, is_steady: impl Fn(u64, u64) -> bool) -> Self {
        let run_from = |first: u64| {
            let is_in_run = |last: i64| is_steady(first, last as u64);
            let last = last_passing(first as i64, top as i64 + 1, is_in_run) as u64;
            (first, (last < top).then_some(last))
        };
        let mut runs = vec![run_from(0)];
        while let Some(&(_, Some(last))) = runs.last() {
            if runs.len() == Self::MAX_RUNS {
                break;
            }
            runs.push(run_from(last + 1));
        }
        let is_complete = runs.last().is_some_and(|run| run.1.is_none());
        if !is_complete {
            runs.truncate(5);
            let is_in_last = |first: i64| is_steady(first as u64, top);
            let last_run = last_passing(top as i64, 0, is_in_last) as u64;
            let listed = runs[4].1.unwrap_or(top);
            // Close to the top of an open count, a formula that never settles looks steady too.
            let has_end = top < OPEN_COUNT || last_run < top / 2;
            let gap = if has_end { last_run - listed } else { 10_000 };
            let steps = [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9];
            let mut examples = steps
                .map(|part| listed + (gap as f64 * part) as u64)
                .to_vec();
            examples.dedup();
            examples.retain(|count| *count > listed);
            runs.extend(examples.into_iter().map(|count| (count, Some(count))));
            runs.extend(has_end.then_some((last_run, None)));
        }
        Self { runs, is_complete }
    }

    pub(super) fn add_examples(&mut self, counts: impl Iterator<Item = u64>) {
        for count in counts {
            let place = self.runs.partition_point(|run| run.0 <= count);
            if self.runs[place - 1].1.is_some_and(|last| last < count) {
                self.runs.insert(place, (count, Some(count)));
            }
        }
    }
}

/// Stands for a count that has no upper end.
pub(super) const OPEN_COUNT: u64 = 1 << 40;

/// Whether no formula changes while the facts that `range` knows move within their ranges.
pub(super) fn are_steady(
    formulas: &[&Formula],
    range: impl Fn(&FactRef) -> Option<[f64; 2]>,
) -> bool {
    let of_fact = |fact: &FactRef| match range(fact) {
        Some([low, high]) => ValueRange::new(low, high, false),
        None => ValueRange::unknown(true),
    };
    let mut formulas = formulas.iter();
    formulas.all(|formula| ValueRange::of_formula(formula, &of_fact).is_steady)
}
