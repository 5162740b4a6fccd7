//! Words for variables, whose names mean nothing to a player.
//!
//! A variable is described by what moves it. These are tried in order:
//!
//! 1. A count of rewards: "after getting Pelt 5 times".
//! 2. A count of rolls: "on pull 200 of every 200", or "on pull 30 after your last Hero".
//! 3. A few numbered stages, with the rewards that lead from each to the next.
//! 4. The labels of the rules that read it.

mod labels;
mod notes;
mod tally;

use std::cmp::Reverse;

use self::{
    labels::by_labels,
    notes::{caveats, elsewhere_note, label_notes},
    tally::Tally,
};
use super::{
    dial::{Dial, DialKind},
    kills::round_dial,
    limits::Ending,
    reach::Input,
    stages::{RollCount, StateGraph},
    study::{Study, Worded},
    words::say,
};
use crate::{
    ItemId, Symbol,
    memory::{Per, Variable},
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
    },
};

/// `others` are the dials of everything but variables.
pub(super) fn dials<'a>(study: &'a Study<'_>, others: &[Dial<'a>]) -> Worded<Vec<Dial<'a>>> {
    let mut dials = Vec::new();
    let mut endings = Vec::new();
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
                    endings.extend(last_rolls(study, &dial, &group)?);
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
                    let (dial, ending) = tally.dial(study, graph)?;
                    own.push(dial);
                    endings.extend(ending);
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
    let all = Vec::from_iter(others.iter().chain(&dials));
    for ending in endings {
        ending.state(study, &all);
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

/// The rewards that drop only on the first rolls of a count.
fn last_rolls(study: &Study<'_>, dial: &Dial<'_>, group: &[&Variable]) -> Worded<Vec<Ending>> {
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
    let claim = |(last, items): (usize, Vec<ItemId>)| {
        let (rewards, situation) = (
            words.any_of(items.iter().copied()),
            (dial.describe)(0, last),
        );
        Ending {
            items,
            inputs: dial.inputs.clone(),
            after: [last + 1, odds.len() - 1]
                .map(|at| dial.positions[at].clone())
                .into(),
            sentence: say!(
                words,
                "limit_rolls",
                rewards = rewards,
                situation = situation
            ),
            caveats: caveats(study, group).into_iter().collect(),
        }
    };
    Ok(ending.into_iter().map(claim).collect())
}
