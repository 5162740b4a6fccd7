//! A variable that counts some rewards, and that others may restart.

use super::notes::caveats;
use crate::{
    FactValue, ItemId, Symbol,
    analysis::disclosure::{
        dial::{Change, Counts, Dial, are_steady},
        limits::Ending,
        reach::{Input, items_of_body},
        stages::StateGraph,
        study::{Study, Worded},
        words::say,
    },
    formula::{FactRef, FactSource},
    memory::Variable,
    support::collections::IndexSet,
    table::{
        memory_rules::Update,
        node::{self, Node},
    },
};

pub(super) struct Tally<'t> {
    variable: &'t Variable,
    /// What each reward adds.
    step: i64,
    counts_amount: bool,
    pub(super) counted: IndexSet<ItemId>,
    pub(super) restarting: IndexSet<ItemId>,
}

/// The facts of an `update` that reads only its own variable and the amount.
struct Probe {
    value: i64,
    amount: u64,
}

impl FactSource for Probe {
    fn fact(&self, _: &FactRef) -> FactValue {
        self.value.into()
    }

    fn local(&self, _: Symbol) -> Option<FactValue> {
        Some(self.amount.into())
    }
}

/// What an update adds for each reward, or 0 if it restarts the variable.
fn step_of(update: &Update) -> Option<i64> {
    const PROBES: i64 = 300;
    let (variable, formula) = (&update.variable, &update.formula);
    let facts = formula.facts();
    if facts.iter().any(|fact| fact.name != variable.name) || !formula.owned_items().is_empty() {
        return None;
    }
    let after = |value, amount| variable.fit(formula.number(&Probe { value, amount }));
    let step = after(variable.start, 1).checked_sub(variable.start)?;
    if step == 0 {
        return formula.is_constant().then_some(0);
    }
    let at = |count: i64| {
        let value = variable.start.saturating_add(count.saturating_mul(step));
        value.clamp(variable.min, variable.max)
    };
    let per_two = if update.reads_amount { 2 } else { 1 };
    let mut counts = (0..PROBES).chain([i64::MAX - 2]);
    let is_linear = counts.all(|count| {
        after(at(count), 1) == at(count + 1) && after(at(count), 2) == at(count + per_two)
    });
    is_linear.then_some(step)
}

impl<'t> Tally<'t> {
    pub(super) fn of(study: &Study<'_>, variable: &'t Variable) -> Option<Self> {
        let mut ways = IndexSet::default();
        let [mut counted, mut restarting] = [IndexSet::default(), IndexSet::default()];
        for node in &study.nodes {
            let mut updates = node.extras().update.iter();
            let Some(update) = updates.find(|own| own.variable.name == variable.name) else {
                continue;
            };
            let items = items_of_body(node);
            let is_repeated = |own: &&Node| own.rolls.constant().is_none_or(|rolls| rolls.max > 1);
            let has_repeats = node::descendants([*node]).iter().any(is_repeated);
            match step_of(update)? {
                _ if items.is_empty() => return None,
                // It would count the runs of the rule, and a player counts its rewards.
                step if step != 0 && has_repeats && !update.reads_amount => return None,
                0 => restarting.extend(items),
                step => {
                    ways.insert((step, update.reads_amount));
                    counted.extend(items);
                }
            }
        }
        let &(step, counts_amount) = ways.first()?;
        (ways.len() == 1 && counted.is_disjoint(&restarting)).then_some(Self {
            variable,
            step,
            counts_amount,
            counted,
            restarting,
        })
    }

    fn value(&self, count: u64) -> i64 {
        let added = (count as i64).saturating_mul(self.step);
        let value = self.variable.start.saturating_add(added);
        value.clamp(self.variable.min, self.variable.max)
    }

    fn counts(&self, study: &Study<'_>, graph: Option<&StateGraph>) -> Worded<Counts> {
        let Variable {
            name,
            min,
            max,
            start,
            ..
        } = *self.variable;
        let end = if self.step > 0 { max } else { min };
        let top = end.abs_diff(start).div_ceil(self.step.unsigned_abs());
        let readers = study.readers(Input::Variable(name));
        let formulas: Vec<_> = readers.into_iter().map(|(_, formula)| formula).collect();
        let mut counts = Counts::new(top.min(1 << 53), |low, high| {
            let [a, b] = [low, high].map(|count| self.value(count) as f64);
            are_steady(&formulas, |fact| {
                (fact.name == name).then_some([a.min(b), a.max(b)])
            })
        });
        self.split_ends(study, &mut counts)?;
        // Stacks of 30 never lead to a count of 95, and a card that is paid at 10 never shows 10.
        let has_gaps = self.counts_amount || !self.restarting.is_empty();
        let is_alone = study.shared_with(Input::Variable(name)).is_none();
        if let Some(graph) = graph.filter(|_| has_gaps && is_alone && counts.is_complete) {
            let reached = graph
                .states()
                .map(|own| own[0].abs_diff(start) / self.step.unsigned_abs());
            let reached: Vec<_> = reached.collect();
            counts.runs.retain_mut(|(low, high)| {
                let range = *low..=high.unwrap_or(u64::MAX);
                let inside = || reached.iter().copied().filter(|own| range.contains(own));
                if high.is_some() {
                    (*low, *high) = (inside().min().unwrap_or(*low), inside().max());
                }
                inside().next().is_some()
            });
        }
        Ok(counts)
    }

    /// A rule reads what an earlier rule of the same roll has added. So the last counts of a run
    /// can have the odds of the next run.
    fn split_ends(&self, study: &Study<'_>, counts: &mut Counts) -> Worded<()> {
        const MAX_TRIED: u64 = 100;
        let name = self.variable.name;
        let items = study.items_reading(&[Input::Variable(name)]);
        let odds = |count| study.odds_after(&[Change::Variable(name, self.value(count))]);
        for (mut low, high) in std::mem::take(&mut counts.runs) {
            let (first, last) = (low, high.unwrap_or(low));
            let tried = (first + 1).max(last.saturating_sub(MAX_TRIED));
            for count in tried..=last {
                let is_same = odds(count)?.is_same_for(&*odds(low)?, &items);
                // Other dials may be needed to show it, so the last count always gets a position.
                if !is_same || count == last {
                    let is_known = is_same || count > tried || count == first + 1;
                    counts.is_complete &= is_known;
                    counts
                        .runs
                        .push((low, Some(if is_known { count - 1 } else { low })));
                    low = count;
                }
            }
            counts.runs.push((low, high));
        }
        Ok(())
    }

    pub(super) fn dial<'a>(
        self,
        study: &'a Study<'_>,
        graph: Option<&StateGraph>,
    ) -> Worded<(Dial<'a>, Option<Ending>)> {
        let words = &study.words;
        let name = self.variable.name;
        let counts = self.counts(study, graph)?;
        let change = |count| Change::Variable(name, self.value(count));
        let rewards = words.any_of(self.counted.iter().copied());
        let restart = words.any_of(self.restarting.iter().copied());

        let ending = self.ending(study, &counts)?;
        let is_carried = graph.is_some_and(|own| own.leaves_start_with(&self.restarting));
        let carried = is_carried.then(|| say!(words, "count_carried", restart = restart));
        let has_supply = |item: &ItemId| {
            let inputs = study.reach.of_item(*item);
            inputs
                .iter()
                .any(|own| matches!(own, Input::Deck(_) | Input::Pool(_)))
        };
        let can_end = self.counted.iter().all(has_supply);
        let end = can_end.then(|| say!(words, "count_while", rewards = rewards));
        let counts_amount = self.counts_amount;
        let describe = move |low: u64, high: Option<u64>| {
            let count = words.span(low, high);
            let situation = match (low, high) {
                (0, Some(0)) if restart.is_empty() => say!(words, "got_never", rewards = rewards),
                (0, Some(0)) => {
                    return say!(
                        words,
                        "got_none_since",
                        rewards = rewards,
                        restart = restart
                    );
                }
                (1, None) => say!(words, "got_any", rewards = rewards),
                _ if counts_amount => say!(words, "got_amount", count = count, rewards = rewards),
                (1, Some(1)) => say!(words, "got_once", rewards = rewards),
                _ => say!(words, "got_times", count = count, rewards = rewards),
            };
            if restart.is_empty() {
                return situation;
            }
            say!(words, "got_since", situation = situation, restart = restart)
        };
        let mut dial = Dial::counting(Input::Variable(name), counts, change, describe);
        dial.notes
            .extend(counts_amount.then(|| say!(words, "count_unspent")));
        dial.notes.extend(carried.into_iter().chain(end));
        Ok((dial, ending))
    }

    /// The count at which its rewards stop dropping, if nothing restarts it.
    fn ending(&self, study: &Study<'_>, counts: &Counts) -> Worded<Option<Ending>> {
        let (words, name) = (&study.words, self.variable.name);
        let (mut limit, mut after) = (0, Vec::new());
        for &(low, _) in counts.runs.iter().rev() {
            let changes = vec![Change::Variable(name, self.value(low))];
            let odds = study.odds_after(&changes)?;
            if self.counted.iter().any(|item| odds.chance(*item) > 0.0) {
                break;
            }
            limit = low;
            after.push(changes);
        }
        let key = match limit {
            _ if limit == 0 || !self.restarting.is_empty() => return Ok(None),
            _ if self.counts_amount => "limit_amount",
            1 => "limit_once",
            _ => "limit_times",
        };
        let rewards = words.any_of(self.counted.iter().copied());
        Ok(Some(Ending {
            items: self.counted.iter().copied().collect(),
            inputs: vec![Input::Variable(name)],
            after,
            sentence: say!(words, key, rewards = rewards, count = words.whole(limit)),
            caveats: caveats(study, &[self.variable]).into_iter().collect(),
        }))
    }
}
