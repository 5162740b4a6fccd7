//! Words for variables, whose names mean nothing to a player.
//!
//! A variable is described by what moves it. These are tried in order:
//!
//! 1. A count of rewards: "after getting Pelt 5 times".
//! 2. A count of rolls: "on pull 200 of every 200", or "on pull 30 after your last Hero".
//! 3. A few numbered stages, with the rewards that lead from each to the next.
//! 4. The labels of the rules that read it.

use std::{cmp::Reverse, rc::Rc};

use super::{
    dial::{Change, Counts, Dial, DialKind, are_steady, changed},
    kills::round_dial,
    reach::{Input, Place, items_of_body},
    roll_odds::RollOdds,
    sections::cases,
    stages::{RollCount, StateGraph},
    study::{Study, Worded, labelled, needs_label},
    words::say,
};
use crate::{
    FactValue, ItemId, Symbol,
    formula::{FactRef, FactSource},
    memory::{Per, Variable},
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
        text::capitalized,
    },
    table::{
        memory_rules::Update,
        node::{self, Node},
    },
};

/// `others` are the dials of everything but variables.
pub(super) fn dials<'a>(study: &'a Study<'_>, others: &[Dial<'a>]) -> Worded<Vec<Dial<'a>>> {
    let mut dials = Vec::new();
    for group in groups(study) {
        let inputs: Vec<_> = group.iter().map(|own| Input::Variable(own.name)).collect();
        if study.items_reading(&inputs).is_empty() {
            continue;
        }
        let graph =
            StateGraph::explore(study, &group, &Vec::from_iter(others.iter().chain(&dials)));
        let tallies = group.iter().map(|own| Tally::of(study, own));
        let tallies: Option<Vec<_>> = tallies.collect();
        let mut own = Vec::new();
        // A plain count of rolls is moved by no reward, so none can be mistaken for one that does.
        let count = graph.as_ref().and_then(StateGraph::roll_count);
        let names_rewards = count.as_ref().is_none_or(|own| !own.restarting.is_empty());
        if let Some(graph) = graph
            .as_ref()
            .filter(|_| group.len() > 1 || tallies.is_none())
        {
            match count {
                Some(count) => {
                    let dial = roll_count(study, graph, count, &inputs);
                    state_last_roll(study, &dial, &group)?;
                    own.push(dial);
                }
                None => own.extend(graph.stages(study, &inputs)?),
            }
        }
        let has_words = !own.is_empty() || tallies.is_some();
        let counts_rewards = own.is_empty() && tallies.is_some();
        // The rewards that a tally's words say move it, from whichever rule they come.
        let mut told = IndexSet::default();
        for tally in tallies.iter().flatten().filter(|_| counts_rewards) {
            told.extend(&tally.counted);
            let single = graph.as_ref().filter(|_| group.len() == 1);
            if single.is_none_or(|own| own.leaves_start_with(&tally.restarting)) {
                told.extend(&tally.restarting);
            }
        }
        match tallies {
            _ if !own.is_empty() => {}
            Some(tallies) => {
                let graph = graph.as_ref().filter(|_| group.len() == 1);
                for tally in tallies {
                    own.push(tally.dial(study, graph, others)?);
                }
            }
            None => own.push(by_labels(study, &group, graph.as_ref(), &inputs)?),
        }
        for mut dial in own {
            let caveats = caveats(study, &group);
            dial.notes.extend(caveats.iter().cloned());
            if counts_rewards || (has_words && names_rewards) {
                dial.notes.extend(elsewhere_note(study, &group, &told));
            }
            if has_words {
                dial.notes.extend(label_notes(study, &dial.inputs));
            }
            dial.caveats.extend(caveats);
            dials.push(dial);
        }
    }
    Ok(dials)
}

/// The variables that must be described together, because one rule moves them or one moves another.
fn groups<'t>(study: &Study<'t>) -> Vec<Vec<&'t Variable>> {
    let names = study.table.variables().into_iter();
    let variables: Vec<_> = names.filter_map(|own| study.table.variable(own)).collect();
    let mut links: Vec<Vec<Symbol>> = Vec::new();
    for node in &study.nodes {
        let updates = node.extras().update.iter();
        links.push(updates.map(|update| update.variable.name).collect());
    }
    for variable in variables
        .iter()
        .filter(|own| Tally::of(study, own).is_none())
    {
        let writers = study.reach.writers(Input::Variable(variable.name));
        let read = writers.filter_map(|input| match input {
            Input::Variable(name) => Some(name),
            _ => None,
        });
        links.push(read.chain([variable.name]).collect());
    }
    let mut groups: Vec<_> = variables.into_iter().map(|own| vec![own]).collect();
    for link in links.iter().filter(|link| link.len() > 1) {
        let is_linked = |group: &Vec<&Variable>| group.iter().any(|own| link.contains(&own.name));
        let (linked, rest): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_linked);
        groups = rest;
        groups.push(linked.concat());
    }
    // A stage cannot stand for two variables if the clock or another player moves only one of them.
    let life = |own: &Variable| {
        (
            own.reset.map(|reset| reset.seconds.to_bits()),
            own.per == Per::World,
        )
    };
    let mut apart = Vec::new();
    for mut group in groups {
        // What the clock restarts comes first, since it often decides whether the others move.
        group.cold_sort_by_key(|own| Reverse(life(own)));
        apart.extend(group.chunk_by(|a, b| life(a) == life(b)).map(<[_]>::to_vec));
    }
    apart
}

fn caveats(study: &Study<'_>, group: &[&Variable]) -> IndexSet<String> {
    let words = &study.words;
    let mut notes = IndexSet::default();
    for variable in group {
        if let Some(reset) = variable.reset {
            let time = words.duration(reset.seconds);
            notes.insert(say!(words, "count_restarts", time = time));
        }
        if variable.per == Per::World {
            notes.insert(say!(words, "count_shared"));
        }
    }
    notes
}

/// A label can say what the rules do not, such as when the game restarts the count.
fn label_notes(study: &Study<'_>, inputs: &[Input]) -> IndexSet<String> {
    let words = &study.words;
    let readers = inputs.iter().flat_map(|input| study.readers(*input));
    let note = |(node, _)| {
        let (label, _) = labelled(node)?;
        let mut items = items_of_body(node);
        items.retain(|item| study.reach.places[item].len() == 1);
        let (rewards, label) = (words.any_of(items), words.name(label));
        (!rewards.is_empty()).then(|| say!(words, "count_label", rewards = rewards, label = label))
    };
    readers.filter_map(note).collect()
}

/// Warns if a reward that moves the variables also drops from a rule that does not.
fn elsewhere_note(
    study: &Study<'_>,
    group: &[&Variable],
    told: &IndexSet<ItemId>,
) -> Option<String> {
    let words = &study.words;
    // Stages are worded from what all rules that use the variables do together.
    let is_apart = |place: &Place<'_>| {
        let uses = |own: &&Variable| {
            place.updates.contains(&own.name) || place.reads(Input::Variable(own.name))
        };
        !group.iter().any(uses)
    };
    let mut elsewhere = Vec::new();
    for (item, places) in &study.reach.places {
        let is_mixed = |own: &&Variable| {
            let moving = places.iter().filter(|at| at.updates.contains(&own.name));
            (1..places.len()).contains(&moving.count())
        };
        if group.iter().any(is_mixed) && (told.contains(item) || places.iter().any(is_apart)) {
            elsewhere.push(*item);
        }
    }
    (!elsewhere.is_empty())
        .then(|| say!(words, "count_elsewhere", rewards = words.any_of(elsewhere)))
}

/// A variable that counts some rewards, and that others may restart.
struct Tally<'t> {
    variable: &'t Variable,
    /// What each reward adds.
    step: i64,
    counts_amount: bool,
    counted: IndexSet<ItemId>,
    restarting: IndexSet<ItemId>,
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
    fn of(study: &Study<'_>, variable: &'t Variable) -> Option<Self> {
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

    fn dial<'a>(
        self,
        study: &'a Study<'_>,
        graph: Option<&StateGraph>,
        others: &[Dial<'_>],
    ) -> Worded<Dial<'a>> {
        let words = &study.words;
        let name = self.variable.name;
        let counts = self.counts(study, graph)?;
        let change = |count| Change::Variable(name, self.value(count));
        let rewards = words.any_of(self.counted.iter().copied());
        let restart = words.any_of(self.restarting.iter().copied());

        let mut limit = None;
        for (low, _) in counts.runs.iter().rev() {
            let odds = study.odds_after(&[change(*low)])?;
            if self.counted.iter().any(|item| odds.chance(*item) > 0.0) {
                break;
            }
            limit = Some(*low);
        }
        if let Some(limit) = limit.filter(|limit| *limit > 0 && self.restarting.is_empty()) {
            // A setting is part of the limit if one of its other values lifts it.
            let mut settings = Vec::new();
            for dial in others.iter().filter(|dial| dial.is_setting()) {
                let at_limit = changed(&study.start, &[change(limit)]);
                let items = Vec::from_iter(self.counted.iter().copied());
                if cases(study, &at_limit, &[dial], &items)?.len() > 1 {
                    settings.push(dial.start_words());
                }
            }
            self.state_limit(study, &rewards, limit, settings);
        }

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
        Ok(dial)
    }

    fn state_limit(&self, study: &Study<'_>, rewards: &str, limit: u64, settings: Vec<String>) {
        let words = &study.words;
        let key = match limit {
            _ if self.counts_amount => "limit_amount",
            1 => "limit_once",
            _ => "limit_times",
        };
        let sentence = say!(words, key, rewards = rewards, count = words.whole(limit));
        let mut sentence = words.only_when(sentence, settings);
        if let Some(reset) = self.variable.reset {
            let time = words.duration(reset.seconds);
            sentence = say!(words, "restarts", sentence = sentence, time = time);
        }
        if self.variable.per == Per::World {
            sentence = format!("{sentence} {}", say!(words, "count_shared"));
        }
        study.state(&sentence);
    }
}

/// For variables that take one step on each roll.
fn roll_count<'a>(
    study: &'a Study<'_>,
    graph: &StateGraph,
    count: RollCount,
    inputs: &[Input],
) -> Dial<'a> {
    let words = &study.words;
    let positions: Vec<_> = count.path.iter().map(|own| graph.changes(*own)).collect();
    let mut dial = if count.goes_round && count.restarting.is_empty() {
        round_dial(words, inputs[0], positions)
    } else {
        let rewards = words.any_of(count.restarting);
        let end = positions.len() - 1;
        let describe = move |first: usize, last: usize| {
            let last = (last < end || count.goes_round).then_some(last as u64 + 1);
            let situation = words.rolls(first as u64 + 1, last);
            if rewards.is_empty() {
                return situation;
            }
            say!(
                words,
                "since_last",
                situation = situation,
                rewards = rewards
            )
        };
        Dial::new([], DialKind::Scale, positions, describe)
    };
    dial.inputs = inputs.to_vec();
    dial
}

/// States the rewards that drop only on the first rolls of a count.
fn state_last_roll(study: &Study<'_>, dial: &Dial<'_>, group: &[&Variable]) -> Worded<()> {
    let words = &study.words;
    let mut ending: IndexMap<usize, Vec<ItemId>> = IndexMap::default();
    let odds = dial.positions.iter().map(|own| study.odds_after(own));
    let odds = odds.collect::<Worded<Vec<_>>>()?;
    for item in study.items_reading(&dial.inputs) {
        let count = odds.iter().take_while(|own| own.chance(item) > 0.0).count();
        let is_over = odds[count..].iter().all(|own| own.chance(item) == 0.0);
        // Another setting or another rule might still give it.
        let is_plain = study.reach.places[&item].len() == 1
            && study.reach.of_item(item).iter().all(|own| own.is_history());
        if (1..odds.len()).contains(&count) && is_over && is_plain {
            ending.entry(count - 1).or_default().push(item);
        }
    }
    for (last, items) in ending {
        let (rewards, situation) = (words.any_of(items), (dial.describe)(0, last));
        let sentence = say!(
            words,
            "limit_rolls",
            rewards = rewards,
            situation = situation
        );
        study.state(&Vec::from_iter([sentence].into_iter().chain(caveats(study, group))).join(" "));
    }
    Ok(())
}

fn by_labels<'a>(
    study: &'a Study<'_>,
    group: &[&Variable],
    graph: Option<&StateGraph>,
    inputs: &[Input],
) -> Worded<Dial<'a>> {
    const MAX_EXAMPLES: usize = 5;
    let words = &study.words;
    let mut rules: Vec<&Node> = Vec::new();
    for (node, formula) in inputs.iter().flat_map(|input| study.readers(*input)) {
        // The label of an entry covers its weight.
        let entries = node.body.children().iter();
        let mut entries = entries
            .zip(node.shares())
            .filter(|(_, share)| share.formula() == Some(formula));
        let rule = entries.next().map_or(node, |(entry, _)| entry);
        if !rules.iter().any(|own| std::ptr::eq(*own, rule)) {
            rules.push(rule);
        }
    }
    let unlabelled = rules.iter().filter(|rule| rule.extras().label.is_none());
    let unlabelled: Vec<_> = unlabelled.copied().collect();
    if !unlabelled.is_empty() {
        let names: Vec<_> = group.iter().map(|own| format!("`{}`", own.name)).collect();
        let what = format!("how this depends on {}", names.join(" and "));
        return Err(needs_label(unlabelled, &what));
    }

    let mut states = vec![Vec::new()];
    match graph.filter(|graph| graph.states().count() > 1) {
        Some(graph) => states.extend((0..graph.states().count()).map(|own| graph.changes(own))),
        // The game or another table sets it, or it has too many states to follow.
        None => {
            for own in group {
                let readers = study.readers(Input::Variable(own.name));
                let formulas: Vec<_> = readers.into_iter().map(|(_, formula)| formula).collect();
                let value = |count: u64| own.min.saturating_add_unsigned(count);
                let counts = Counts::new(own.max.abs_diff(own.min).min(1 << 53), |low, high| {
                    let range = [low, high].map(|count| value(count) as f64);
                    are_steady(&formulas, |fact| (fact.name == own.name).then_some(range))
                });
                let runs = counts.runs.iter();
                states.extend(runs.map(|run| vec![Change::Variable(own.name, value(run.0))]));
            }
        }
    }
    let conditions: Vec<_> = rules.iter().filter_map(|rule| labelled(rule)).collect();
    let items = study.items_reading(inputs);
    let mut classes: IndexMap<String, Vec<(_, Rc<RollOdds>)>> = IndexMap::default();
    for changes in states {
        let truths = conditions
            .iter()
            .map(|(label, when)| words.condition(&words.name(label), study.holds(when, &changes)));
        let when = words.commas(truths.collect::<IndexSet<_>>());
        let odds = study.odds_after(&changes)?;
        let class = classes.entry(when).or_default();
        if !class
            .iter()
            .any(|(_, known)| odds.is_same_for(known, &items))
        {
            class.push((changes, odds));
        }
    }
    let mut kind = DialKind::Alone;
    let mut positions = Vec::new();
    for (when, mut class) in classes {
        if let [(changes, _)] = &class[..] {
            positions.push((when, changes.clone()));
            continue;
        }
        kind = DialKind::Examples;
        class.cold_sort_by(|a, b| a.1.chance(items[0]).total_cmp(&b.1.chance(items[0])));
        let shown = class.len().min(MAX_EXAMPLES);
        for example in 0..shown {
            let (changes, _) = &class[example * (class.len() - 1) / (shown - 1)];
            let count = words.whole(example as u64 + 1);
            let when = say!(words, "when_example", situation = when, count = count);
            positions.push((when.trim().to_owned(), changes.clone()));
        }
    }
    let others = rules.iter().filter(|rule| labelled(rule).is_none());
    let labels = others.filter_map(|rule| rule.extras().label.as_deref());
    let notes: IndexSet<_> = labels
        .map(|label| capitalized(&words.name(label)))
        .collect();
    Ok(Dial {
        notes: notes.into_iter().collect(),
        ..Dial::worded(inputs.iter().copied(), kind, positions)
    })
}
