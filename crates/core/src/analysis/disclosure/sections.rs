//! Turns the dials into tables of cases.
//!
//! Rewards that the same dials move share a section. It has every combination of those dials if
//! that takes few cases. Otherwise each dial gets a section, with the others left at their start.

use std::rc::Rc;

use super::{
    dial::{Dial, DialKind, changed},
    reach::{Input, Inputs},
    result::{AmountWords, DisclosedCase, DisclosedChance, DisclosedSection},
    roll_odds::{Outcome, RollOdds},
    study::{Study, Worded},
    words::say,
};
use crate::{
    ItemId, Rarity,
    odds::{StackFilter, answers::one_state::Situation},
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
        text::capitalized,
    },
};

/// The most combinations that are computed for one group of rewards.
const MAX_COMBINATIONS: usize = 1000;
/// The most cases that one section has for several dials.
const MAX_CASES: usize = 16;

#[derive(Clone)]
pub(super) struct Case {
    /// The words of each dial that matters here.
    pub(super) words: Vec<String>,
    pub(super) situation: Situation,
    pub(super) odds: Rc<RollOdds>,
}

/// Each combination of `dials` that has odds of its own for `items`.
pub(super) fn cases(
    study: &Study<'_>,
    from: &Situation,
    dials: &[&Dial<'_>],
    items: &[ItemId],
) -> Worded<Vec<Case>> {
    let Some((dial, inner)) = dials.split_first() else {
        return Ok(vec![Case {
            words: Vec::new(),
            situation: from.clone(),
            odds: study.odds(from)?,
        }]);
    };
    let is_same = |a: &[Case], b: &[Case]| {
        let mut pairs = a.iter().zip(b);
        a.len() == b.len()
            && pairs.all(|(a, b)| a.words == b.words && a.odds.is_same_for(&b.odds, items))
    };
    let mut runs: Vec<(usize, usize, Vec<Case>)> = Vec::new();
    for (position, changes) in dial.positions.iter().enumerate() {
        let found = match cases(study, &changed(from, changes), inner, items) {
            // An example can be left out.
            Err(_) if dial.kind == DialKind::Examples && dial.is_setting() => continue,
            found => found?,
        };
        match runs.last_mut() {
            Some(run) if dial.is_scale() && is_same(&run.2, &found) => run.1 = position,
            _ => runs.push((position, position, found)),
        }
    }
    if runs.iter().all(|run| is_same(&run.2, &runs[0].2)) {
        return Ok(runs.into_iter().next().map(|run| run.2).unwrap_or_default());
    }
    let mut all = Vec::new();
    for (first, last, found) in runs {
        for mut case in found {
            let also = dial.also.get(first).into_iter().flatten().cloned();
            case.words
                .splice(..0, [(dial.describe)(first, last)].into_iter().chain(also));
            all.push(case);
        }
    }
    Ok(all)
}

fn combinations(dials: &[Dial<'_>], chosen: &[usize]) -> usize {
    let sizes = chosen.iter().map(|index| dials[*index].positions.len());
    sizes.fold(1, usize::saturating_mul)
}

/// For each item, the dials that really change its odds.
fn moving_dials(study: &Study<'_>, dials: &[Dial<'_>]) -> Worded<IndexMap<ItemId, Vec<usize>>> {
    let mut groups: IndexMap<Rc<Inputs>, Vec<ItemId>> = IndexMap::default();
    for item in study.items() {
        groups
            .entry(study.reach.of_item(item))
            .or_default()
            .push(item);
    }
    let mut moving: IndexMap<_, _> = study.items().map(|item| (item, Vec::new())).collect();
    for (inputs, items) in groups {
        let is_read = |index: &usize| dials[*index].is_among(&inputs);
        let read: Vec<_> = (0..dials.len()).filter(is_read).collect();
        let combined = read.iter().copied().filter(|own| dials[*own].is_combined());
        let combined: Vec<_> = combined.collect();
        let mut settings = combined.clone();
        settings.retain(|own| dials[*own].is_setting());
        for &index in &read {
            // A dial may matter only in some positions of the others.
            let mut others = if dials[index].is_combined() {
                &combined
            } else {
                &settings
            };
            if combinations(dials, others) > MAX_COMBINATIONS {
                others = &settings;
            }
            let mut around = vec![study.start.clone()];
            for other in others.iter().filter(|other| **other != index) {
                let positions = &dials[*other].positions;
                let size = around.len() * positions.len() * dials[index].positions.len();
                if size <= MAX_COMBINATIONS {
                    let turn = |from| positions.iter().map(move |own| changed(from, own));
                    around = around.iter().flat_map(turn).collect();
                }
            }
            let mut moved: IndexSet<ItemId> = IndexSet::default();
            for from in &around {
                let found = cases(study, from, &[&dials[index]], &items)?;
                for pair in found.windows(2) {
                    let differs =
                        |item: &&ItemId| !pair[0].odds.is_same_for(&pair[1].odds, &[**item]);
                    moved.extend(items.iter().filter(differs));
                }
            }
            for item in moved {
                moving[&item].push(index);
            }
        }
    }
    Ok(moving)
}

/// The dials of each section, in the order to turn them, with its items.
fn plan(
    study: &Study<'_>,
    dials: &[Dial<'_>],
    moving: &IndexMap<ItemId, Vec<usize>>,
) -> Worded<IndexMap<Vec<usize>, Vec<ItemId>>> {
    let mut groups: IndexMap<&[usize], Vec<ItemId>> = IndexMap::default();
    for (item, own) in moving {
        groups.entry(own).or_default().push(*item);
    }
    let mut planned: IndexMap<Vec<usize>, Vec<ItemId>> = IndexMap::default();
    for (set, items) in groups {
        let (combined, alone): (Vec<usize>, Vec<usize>) =
            set.iter().partition(|own| dials[**own].is_combined());
        let (settings, history): (Vec<usize>, Vec<usize>) =
            combined.iter().partition(|own| dials[**own].is_setting());
        let with_settings = |index: usize| [&settings[..], &[index]].concat();
        let mut sets = Vec::from_iter(best_order(study, dials, &combined, &items)?);
        if sets.is_empty() {
            let mut has_settings = false;
            for &index in &history {
                let order = best_order(study, dials, &with_settings(index), &items)?;
                has_settings |= order.is_some();
                sets.push(order.unwrap_or(vec![index]));
            }
            let singles = settings.iter().filter(|_| !has_settings);
            sets.extend(singles.map(|index| vec![*index]));
        }
        for index in alone {
            let is_idle = cases(study, &study.start, &[&dials[index]], &items)?.len() < 2;
            let set = with_settings(index);
            let is_small = combinations(dials, &set) <= MAX_COMBINATIONS;
            sets.push(if is_idle && is_small {
                set
            } else {
                vec![index]
            });
        }
        for set in sets.into_iter().filter(|set| !set.is_empty()) {
            planned.entry(set).or_default().extend(&items);
        }
    }
    // What a player's own rolls change comes first.
    planned.sort_by_cached_key(|set, _| set.iter().all(|own| dials[*own].is_setting()));
    Ok(planned)
}

/// `divided` has the dials that a counter has explained, each with the items that it has shown.
pub(super) fn sections(
    study: &Study<'_>,
    dials: &[Dial<'_>],
    divided: &IndexMap<usize, Vec<ItemId>>,
) -> Worded<Vec<DisclosedSection>> {
    let moving = &moving_dials(study, dials)?;
    let mut sections = Vec::new();
    let mut explained: IndexSet<usize> = divided.keys().copied().collect();
    for (set, mut items) in plan(study, dials, moving)? {
        let own: Vec<_> = set.iter().map(|index| &dials[*index]).collect();
        items.cold_sort_by_key(|item| moving.get_index_of(item));
        let hidden: IndexSet<_> = own.iter().flat_map(|dial| &dial.hidden).collect();
        items.retain(|item| !hidden.contains(item));
        if let ([_], Some(shown)) = (&set[..], divided.get(&set[0]))
            && items.iter().all(|item| shown.contains(item))
        {
            continue;
        }
        let found = cases(study, &study.start, &own, &items)?;
        if found.len() < 2 {
            continue;
        }
        let others = items.iter().flat_map(|item| &moving[item]);
        let others: IndexSet<_> = others.filter(|index| !set.contains(index)).collect();
        let mut others: Vec<_> = others.into_iter().map(|index| &dials[*index]).collect();
        let in_words = own
            .iter()
            .filter(|dial| dial.also.iter().any(|own| !own.is_empty()));
        let in_words: Inputs = in_words.flat_map(|dial| dial.inputs.clone()).collect();
        others.retain(|dial| !dial.inputs.iter().all(|own| in_words.contains(own)));
        let follows_play = |dial: &&Dial<'_>| !dial.is_setting() && dial.is_combined();
        if own.iter().any(follows_play) {
            let caveats: Vec<_> = own.iter().flat_map(|dial| dial.caveats.clone()).collect();
            state_guarantees(study, &found, &items, &others, &caveats)?;
        }
        let words = &study.words;
        let names = items.iter().map(|item| words.item(*item)).collect();
        let title = say!(words, "section_title", rewards = words.some_of(names));
        let mut terms = Vec::new();
        for &index in &set {
            // A dial is explained once, but its caveats go with each of its tables.
            let (dial, is_new) = (&dials[index], explained.insert(index));
            let notes = dial.notes.iter();
            terms.extend(
                notes
                    .filter(|own| is_new || dial.caveats.contains(own))
                    .cloned(),
            );
        }
        let mut last = vec![say!(words, "section_next")];
        if own.iter().any(|dial| dial.kind == DialKind::Examples) {
            last.push(say!(words, "section_examples"));
        }
        if items.iter().any(|item| study.has_pity(*item)) {
            last.push(say!(words, "section_before_pity"));
        }
        if others.iter().any(|dial| !dial.is_setting()) {
            last.push(say!(words, "section_rest"));
        } else if !others.is_empty() {
            let situation = words.list("list_and", others.iter().map(|dial| dial.start_words()));
            last.push(say!(words, "chances_setting", situation = situation));
        }
        let is_told = |input| {
            own.iter()
                .chain(&others)
                .any(|dial| dial.inputs.contains(input))
        };
        let inputs = study.reach.of_items(items.iter().copied());
        if inputs
            .iter()
            .any(|input| matches!(input, Input::Deck(_)) && !is_told(input))
        {
            last.push(say!(words, "section_full_box"));
        }
        terms.push(last.join(" "));
        sections.push(section(study, &title, terms, found, &items));
    }
    Ok(sections)
}

/// The order of the dials that gives the fewest cases, if those are few enough.
fn best_order(
    study: &Study<'_>,
    dials: &[Dial<'_>],
    set: &[usize],
    items: &[ItemId],
) -> Worded<Option<Vec<usize>>> {
    if set.len() <= 1 || combinations(dials, set) > MAX_COMBINATIONS {
        return Ok((set.len() <= 1).then(|| set.to_vec()));
    }
    let mut best = (MAX_CASES + 1, None);
    let mut order = set.to_vec();
    for _ in set {
        let own: Vec<_> = order.iter().map(|index| &dials[*index]).collect();
        let count = cases(study, &study.start, &own, items)?.len();
        if count < best.0 {
            best = (count, Some(order.clone()));
        }
        order.rotate_left(1);
    }
    Ok(best.1)
}

/// States each case in which a reward is sure, if it is left to chance in another.
fn state_guarantees(
    study: &Study<'_>,
    found: &[Case],
    items: &[ItemId],
    others: &[&Dial<'_>],
    caveats: &[String],
) -> Worded<()> {
    let words = &study.words;
    let is_open = |item: &ItemId| {
        let mut chances = found.iter().map(|case| case.odds.chance(*item));
        chances.any(|chance| chance > 0.0 && chance < 1.0)
    };
    for item in items.iter().copied().filter(is_open) {
        for case in found.iter().filter(|case| case.odds.chance(item) == 1.0) {
            let needed = needed_for(study, case, item, others)?;
            let conditions = [case.words.clone(), needed].concat();
            let key = if conditions.len() > 1 {
                "guaranteed_if_all"
            } else {
                "guaranteed"
            };
            let (rewards, situation) = (words.item(item), words.list("list_and", conditions));
            let mut sentences = vec![say!(words, key, rewards = rewards, situation = situation)];
            let is_extra = |own: &Outcome| own.mean > *own.amount.end() as f64 * (1.0 + 1e-9);
            let is_single = |case: &Case| !case.odds.outcomes(item).iter().any(is_extra);
            if !is_single(case) && found.iter().any(is_single) {
                sentences.push(say!(words, "guaranteed_extra"));
            }
            study.state(&[&sentences[..], caveats].concat().join(" "));
        }
    }
    Ok(())
}

/// The dials among `others` that must stay at their start for `item` to be sure, in words.
pub(super) fn needed_for(
    study: &Study<'_>,
    case: &Case,
    item: ItemId,
    others: &[&Dial<'_>],
) -> Worded<Vec<String>> {
    let mut needed = Vec::new();
    for dial in others {
        let around = cases(study, &case.situation, &[dial], &[item])?;
        if around.iter().any(|other| other.odds.chance(item) < 1.0) {
            needed.push(dial.start_words());
        }
    }
    Ok(needed)
}

pub(super) fn section(
    study: &Study<'_>,
    title: &str,
    terms: Vec<String>,
    found: Vec<Case>,
    items: &[ItemId],
) -> DisclosedSection {
    let mut columns = IndexSet::default();
    for &item in items {
        let outcomes = found.iter().flat_map(|case| case.odds.outcomes(item));
        columns.extend(outcomes.map(|outcome| (item, outcome.rarity)));
    }
    let case = |case: Case| {
        let of_column = |&(item, rarity): &_| chances_of(study, &case.odds, item, rarity);
        DisclosedCase {
            when: study.words.list("list_and", case.words.iter().cloned()),
            chances: columns.iter().flat_map(of_column).collect(),
            situation: case.situation,
        }
    };
    DisclosedSection {
        title: capitalized(title),
        terms: terms.iter().map(|term| capitalized(term)).collect(),
        cases: found.into_iter().map(case).collect(),
    }
}

/// The name of an item, with its rarity if it drops with several.
pub(super) fn name_at(study: &Study<'_>, item: ItemId, rarity: Option<Rarity>) -> String {
    let words = &study.words;
    let mut places = study.reach.places.get(&item).into_iter().flatten();
    match rarity.filter(|_| places.any(|place| place.rarity != rarity)) {
        Some(rarity) => say!(
            words,
            "reward_at_rarity",
            reward = words.item(item),
            rarity = words.id(&rarity)
        ),
        None => words.item(item),
    }
}

pub(super) fn stacks_at(item: ItemId, rarity: Option<Rarity>) -> StackFilter {
    let filter = StackFilter::item(item);
    rarity.into_iter().fold(filter, StackFilter::with_rarity)
}

/// One figure for each range of amounts, or one of 0.
fn chances_of(
    study: &Study<'_>,
    odds: &RollOdds,
    item: ItemId,
    rarity: Option<Rarity>,
) -> Vec<DisclosedChance> {
    let figure = |outcome: Option<&Outcome>| DisclosedChance {
        name: name_at(study, item, rarity),
        amount: outcome.map(|own| own.amount.clone()),
        chance: outcome.map_or(0.0, |own| own.chance),
        stacks: stacks_at(item, rarity),
        among: None,
        counter: None,
        amount_words: outcome
            .map(|own| amount_words(study, own))
            .unwrap_or_default(),
    };
    let outcomes = odds
        .outcomes(item)
        .iter()
        .filter(|own| own.rarity == rarity);
    let mut figures: Vec<_> = outcomes.map(Some).map(figure).collect();
    if figures.is_empty() {
        figures.push(figure(None));
    }
    figures
}

/// The range of a stack, and a mean where the range alone would mislead.
pub(super) fn amount_words(study: &Study<'_>, outcome: &Outcome) -> AmountWords {
    let words = &study.words;
    let (low, high) = (*outcome.amount.start(), *outcome.amount.end());
    let mut stack = words.range(&outcome.amount);
    let is_skewed = (outcome.mean / f64::midpoint(low as f64, high as f64) - 1.0).abs() > 0.05;
    if is_skewed && !outcome.repeats {
        let mean = words.rough(outcome.mean);
        stack = say!(words, "amount_with_mean", amount = stack, mean = mean);
    }
    let mean = || words.rough(outcome.mean * outcome.chance);
    AmountWords {
        stack,
        mean: outcome.repeats.then(mean),
    }
}
