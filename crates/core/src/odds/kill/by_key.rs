//! Solves a part for one item, rarity or rule at a time.
//!
//! A deck of twenty entries has far too many states, but the slice of each item has few.

use num_integer::Integer;

use super::{
    evaluator::Evaluator,
    long_run::LongRun,
    parts::Part,
    sums::{DropSums, KeySums},
};
use crate::{
    Rarity,
    odds::{
        asking::{keys::Key, listing::Listing, slice::Slice},
        math::budget::{Exactly, Intractable, STATE_BUDGET, WORK_BUDGET},
    },
    support::collections::HashSet,
    table::node,
};

/// The part must have no counters, because a slice sees only some of their draws.
pub(crate) fn solve<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<LongRun> {
    let mut listing = Listing::default();
    part.list_into(&mut listing, evaluator);
    if listing.has_custom_code {
        return Err(Intractable);
    }
    let result = solve_keys(evaluator, part, &listing);
    evaluator.end_slice();
    let mut kill = result?;
    for rarity in &listing.rarities {
        add_up_amounts(evaluator, &listing, *rarity, &mut kill.sums);
        add_up_amounts(evaluator, &listing, *rarity, &mut kill.stopping);
    }
    Ok(kill)
}

fn solve_keys<'t>(
    evaluator: &mut Evaluator<'t>,
    part: &Part<'t>,
    listing: &Listing,
) -> Exactly<LongRun> {
    let survey = &evaluator.question.survey;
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
        let keys = items.map(|item| Key::Item(*item)).chain(rarities);
        keys.map(|key| Slice::new(key, survey.tracks_stock))
            .collect()
    };

    let mut rows = Vec::new();
    let mut stopping = Vec::new();
    let mut period = 1_usize;
    let mut round_trip = 1.0_f64;
    let work = WORK_BUDGET / (slices.len() as u64).clamp(4, 200);
    for mut slice in slices {
        evaluator.start_part(work);
        slice.is_for_figures = true;
        let own = evaluator.with_slice(slice, |evaluator| {
            LongRun::solve(evaluator, part, STATE_BUDGET)
        })?;
        round_trip = round_trip.max(own.round_trip);
        rows.extend(own.sums.scaled(1.0 / own.sums.mass).rows);
        stopping.extend(own.stopping.scaled(1.0 / own.stopping.mass).rows);
        period = (period / period.gcd(&own.period))
            .checked_mul(own.period)
            .ok_or(Intractable)?;
    }
    Ok(LongRun {
        period,
        round_trip,
        stopping: DropSums::of(stopping),
        ..LongRun::without_cycle(DropSums::of(rows))
    })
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
