//! Solves a part for one item, rarity, counter or rule at a time.
//!
//! A deck of twenty entries has far too many states, but the slice of each item has few. So has the
//! slice of a top tier of pity, however many tiers are below it.

use num_integer::Integer;

use super::{
    distribution::Combine,
    evaluator::Evaluator,
    long_run::LongRun,
    parts::Part,
    sums::{DropSums, KeySums},
};
use crate::{
    Rarity,
    odds::{
        asking::{keys::Key, listing::Listing, slice::Slice},
        math::budget::{Exactly, Intractable, MAX_FAILURES, STATE_BUDGET, WORK_BUDGET},
    },
    support::collections::HashSet,
    table::node,
};

/// The sums of the keys that could be solved, and a list of the others. The sums do not say how often
/// nothing drops.
pub(crate) fn solve<'t>(
    evaluator: &mut Evaluator<'t>,
    part: &Part<'t>,
) -> Exactly<(LongRun, Listing)> {
    let mut listing = Listing::default();
    part.list_into(&mut listing, evaluator);
    if listing.has_custom_code {
        return Err(Intractable);
    }
    // A slice sees only a part of each draw.
    let whole_draws = std::mem::take(&mut evaluator.draws);
    let result = solve_keys(evaluator, part, &listing);
    evaluator.end_slice();
    evaluator.draws = whole_draws;
    let (mut kill, unsolved) = result?;
    for rarity in listing.rarities.difference(&unsolved.rarities) {
        add_up_amounts(evaluator, &listing, *rarity, &mut kill.sums);
        add_up_amounts(evaluator, &listing, *rarity, &mut kill.stopping);
    }
    Ok((kill, unsolved))
}

fn solve_keys<'t>(
    evaluator: &mut Evaluator<'t>,
    part: &Part<'t>,
    listing: &Listing,
) -> Exactly<(LongRun, Listing)> {
    let question = evaluator.question;
    let survey = &question.survey;
    let items = listing
        .items
        .keys()
        .filter(|item| survey.alike.first(**item) == **item);
    let rarities = listing.rarities.iter().map(|rarity| Key::Rarity(*rarity));
    let slices: Vec<_> = if evaluator.question.wanted.is_some() {
        vec![Slice::for_targets(evaluator.question)]
    } else if evaluator.question.options.by_rule {
        let mut rules = node::descendants(part.steps.iter().flat_map(|step| step.nodes));
        let mut seen = HashSet::default();
        rules.retain(|rule| {
            let is_first = |item| survey.alike.first(item) == item;
            seen.insert(rule.address()) && rule.item().is_none_or(|drop| is_first(drop.item))
        });
        let slice = |rule| Slice::for_rule(rule, survey.tracks_stock);
        rules.into_iter().map(slice).collect()
    } else {
        let counters = listing
            .counters
            .iter()
            .filter(|name| part.counters.contains(name));
        let keys = items.map(|item| Key::Item(*item)).chain(rarities);
        let keys = keys.chain(counters.map(|name| Key::Hit(*name)));
        keys.map(|key| Slice::new(key, survey.tracks_stock))
            .collect()
    };

    let mut rows = Vec::new();
    let mut stopping = Vec::new();
    let mut period = 1_usize;
    let mut round_trip = 1.0_f64;
    let mut depends_on_pity = false;
    let mut unsolved = Listing::default();
    let mut failures = 0;
    let work = WORK_BUDGET / (slices.len() as u64).clamp(4, 200);
    for mut slice in slices {
        let key = slice.key;
        evaluator.start_part(work);
        slice.is_for_figures = true;
        // The amounts of a rarity come from its items.
        let lacks_item = matches!(key, Key::Rarity(rarity)
            if unsolved.items.values().any(|own| own.contains(&Some(rarity))));
        let mut result = Err(Intractable);
        if failures < MAX_FAILURES && !lacks_item {
            let given = evaluator.budget().0;
            result = evaluator.with_slice(slice, |evaluator| {
                evaluator.draws.clear();
                LongRun::solve(evaluator, part, STATE_BUDGET)
            });
            // A slice whose states were only counted has cost nothing.
            failures += usize::from(result.is_err() && evaluator.budget().0 < given - given / 20);
        }
        let Ok(own) = result else {
            match key {
                Key::Item(first) => {
                    for item in survey.alike.others(first).iter().chain([&first]) {
                        let rarities = listing.items.get(item).cloned();
                        unsolved.items.insert(*item, rarities.unwrap_or_default());
                    }
                }
                Key::Rarity(rarity) => _ = unsolved.rarities.insert(rarity),
                Key::Hit(counter) => _ = unsolved.counters.insert(counter),
                Key::Rule(rule, _) => _ = unsolved.rules.insert(rule),
                _ => return Err(Intractable),
            }
            continue;
        };
        depends_on_pity |= own.depends_on_pity;
        round_trip = round_trip.max(own.round_trip);
        rows.extend(own.sums.scaled(1.0 / own.sums.mass).rows);
        stopping.extend(own.stopping.scaled(1.0 / own.stopping.mass).rows);
        period = (period / period.gcd(&own.period))
            .checked_mul(own.period)
            .ok_or(Intractable)?;
    }
    let kill = LongRun {
        period,
        depends_on_pity,
        round_trip,
        stopping: DropSums::of(stopping),
        ..LongRun::without_cycle(DropSums::of(rows))
    };
    Ok((kill, unsolved))
}

/// The slice of a rarity treats stacks of different sizes alike, so its amounts come from its items.
fn add_up_amounts(
    evaluator: &mut Evaluator<'_>,
    listing: &Listing,
    rarity: Rarity,
    sums: &mut DropSums,
) {
    let survey = &evaluator.question.survey;
    let catalog = &mut evaluator.catalog;
    let Some(own) = catalog.id(Key::Rarity(rarity)) else {
        return;
    };
    let mut amount = 0.0;
    for (item, rarities) in &listing.items {
        if !rarities.contains(&Some(rarity)) {
            continue;
        }
        let key = if survey.listing.has_several_rarities(*item) {
            Key::ItemAt(*item, Some(rarity))
        } else {
            Key::Item(*item)
        };
        let Some(id) = catalog.id(survey.alike.evaluated_key(key)) else {
            continue;
        };
        if let (Some(row), Some((_, info))) = (sums.row(id), catalog.get(id))
            && info.rarity == Some(rarity)
        {
            amount += row.amount;
            catalog.add(Key::Rarity(rarity), info.amount.clone(), Some(rarity));
        }
    }
    if let Some(KeySums { amount: total, .. }) = sums.rows.iter_mut().find(|row| row.key == own) {
        *total = amount;
    }
}
