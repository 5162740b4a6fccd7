//! The dials of the items that a player owns, and the rules for duplicates.

use super::{
    dial::{Change, Counts, Dial, DialKind, OPEN_COUNT},
    reach::Input,
    roll_odds::is_near,
    study::{Study, Worded},
    words::say,
};
use crate::{
    ItemId,
    support::collections::{HashSet, IndexSet},
};

const MAX_RULES_ON_TOP: usize = 8;

/// The items whose ownership a rule asks about.
pub(super) fn watched(study: &Study<'_>) -> Vec<ItemId> {
    let mut sets = HashSet::default();
    let mut asked = IndexSet::default();
    for inputs in study.items().map(|item| study.reach.of_item(item)) {
        if sets.insert(std::rc::Rc::as_ptr(&inputs)) {
            asked.extend(inputs.iter().filter_map(|input| match input {
                Input::Owned(item) => Some(*item),
                _ => None,
            }));
        }
    }
    asked.retain(|item| study.table.owned_counts().horizon(*item) > 0);
    let places = &study.reach.places;
    asked.sort_by_cached_key(|item| places.get_index_of(item));
    asked.into_iter().collect()
}

/// The count from which owning more of an item changes nothing.
pub(super) fn horizon(study: &Study<'_>, item: ItemId) -> u64 {
    study
        .table
        .owned_counts()
        .horizon(item)
        .clamp(1, OPEN_COUNT)
}

pub(super) fn dials<'a>(study: &'a Study<'_>) -> Worded<Vec<Dial<'a>>> {
    /// Up to this many items that take each other's share are shown in every combination.
    const MAX_COMBINED: usize = 2;
    let mut dials = Vec::new();
    let mut left = watched(study);
    let start = study.odds(&study.start)?;
    while let Some(&item) = left.first() {
        let owning = study.odds_after(&[Change::Owned(item, horizon(study, item))])?;
        let gains = |other: &ItemId| {
            let [before, after] = [&start, &owning].map(|odds| odds.chance(*other));
            before > 0.0 && after > before && !is_near(before, after)
        };
        let is_skipped = start.chance(item) > 0.0 && owning.chance(item) == 0.0;
        let is_plain = |other: &ItemId| study.readers(Input::Owned(*other)).is_empty();
        let mut set = vec![item];
        if is_skipped && is_plain(&item) {
            let has_formulas = study.table.owned_counts().is_in_formula;
            let others = left[1..].iter().filter(|other| gains(other));
            set.extend(others.filter(|other| !has_formulas || is_plain(other)));
        }
        if set.len() > MAX_COMBINED {
            let members: HashSet<_> = set.iter().copied().collect();
            left.retain(|other| !members.contains(other));
            dials.push(set_dial(study, &set)?);
        } else {
            left.remove(0);
            dials.push(item_dial(study, item)?);
        }
    }
    Ok(dials)
}

/// `Archer`, or `5 of Whip` if a rule counts to 5.
fn owned_words(study: &Study<'_>, item: ItemId, count: u64) -> String {
    let words = &study.words;
    if count == 1 {
        return words.item(item);
    }
    words.with_amount(&words.item(item), &words.whole(count))
}

/// Adds to a rule for duplicates that some rules give `items` to their owners too.
fn with_exceptions(study: &Study<'_>, rule: String, items: &[ItemId]) -> String {
    let repeats = |item: &ItemId| {
        study.reach.places[item]
            .iter()
            .any(|place| !place.skips_owned)
    };
    let rewards = study.words.any_of(items.iter().copied().filter(repeats));
    if rewards.is_empty() {
        return rule;
    }
    format!(
        "{rule} {}",
        say!(study.words, "duplicate_elsewhere", rewards = rewards)
    )
}

fn item_dial<'a>(study: &'a Study<'_>, item: ItemId) -> Worded<Dial<'a>> {
    let words = &study.words;
    let top = horizon(study, item);
    let is_counted = !study.readers(Input::Owned(item)).is_empty();
    let skips = study.nodes.iter().filter_map(|own| own.extras().skip_owned);
    let limits: IndexSet<u64> = skips.map(|count| count.get().into()).collect();
    let counts = Counts::new(top, |low, high| {
        let crosses = |limit: &u64| low < *limit && *limit <= high;
        low == high || !(is_counted || limits.iter().any(crosses))
    });
    let describe = move |low: u64, high: Option<u64>| {
        let reward = words.item(item);
        match (low, high) {
            (0, Some(0)) => say!(words, "owning_none", reward = reward),
            (1, None) => say!(words, "owning_any", reward = reward),
            _ => say!(
                words,
                "owning_count",
                count = words.span(low, high),
                reward = reward
            ),
        }
    };
    let change = |count| Change::Owned(item, count);
    let mut dial = Dial::counting(Input::Owned(item), counts, change, describe);

    let before = study.odds(&study.start)?;
    let after = study.odds_after(&[change(top)])?;
    if before.chance(item) == 0.0 || after.chance(item) > 0.0 || is_counted {
        return Ok(dial);
    }
    let mut instead = Vec::new();
    let mut is_replaced = true;
    for other in study.items().filter(|other| *other != item) {
        if before.outcomes(other) == after.outcomes(other) {
            continue;
        }
        let mut outcomes = after.outcomes(other).iter();
        let new = outcomes.find(|own| !before.outcomes(other).contains(own));
        let is_new = before.chance(other) == 0.0;
        // Whatever else it depends on could keep it away.
        let follows_item = study
            .reach
            .of_item(other)
            .is_subset(&study.reach.of_item(item));
        is_replaced &= is_new && follows_item && is_near(after.chance(other), before.chance(item));
        instead.extend(
            new.map(|outcome| words.with_amount(&words.item(other), &words.range(&outcome.amount))),
        );
    }
    let owned = owned_words(study, item, top);
    let rule = if is_replaced && !instead.is_empty() {
        let rewards = words.list("list_and", instead);
        say!(words, "duplicate_instead", owned = owned, rewards = rewards)
    } else {
        say!(words, "duplicate_stops", owned = owned)
    };
    let rule = with_exceptions(study, rule, &[item]);
    // A hundred such sentences would hide the guarantees.
    if watched(study).len() <= MAX_RULES_ON_TOP {
        study.state(&rule);
    } else {
        dial.notes.push(rule);
    }
    Ok(dial)
}

/// For a set whose pieces leave the choice once they are owned.
fn set_dial<'a>(study: &'a Study<'_>, set: &[ItemId]) -> Worded<Dial<'a>> {
    const MAX_ROWS: usize = 12;
    let words = &study.words;
    let own = |items: &[ItemId]| -> Vec<Change> {
        let change = |item: &ItemId| Change::Owned(*item, horizon(study, *item));
        items.iter().map(change).collect()
    };
    let pieces = set
        .iter()
        .map(|item| owned_words(study, *item, horizon(study, *item)));
    let with_all = study.odds_after(&own(set))?;
    let comes_again = set.iter().any(|item| with_all.chance(*item) > 0.0);
    let key = if comes_again { "set_until_all" } else { "set" };
    let rule = say!(words, key, rewards = words.list("list_and", pieces));
    let mut notes = vec![if comes_again {
        rule
    } else {
        with_exceptions(study, rule, set)
    }];
    let start = study.odds(&study.start)?;
    let is_like_first = |item: &ItemId| is_near(start.chance(*item), start.chance(set[0]));
    let mut positions = vec![(say!(words, "owning_none_of"), Vec::new())];
    let mut hidden = Vec::new();
    let mut is_complete = false;
    if set.iter().all(is_like_first)
        && let [others @ .., last] = set
    {
        let (reward, total) = (words.item(*last), words.whole(set.len() as u64));
        let step = others.len().div_ceil(MAX_ROWS);
        for count in (1..set.len()).rev().step_by(step).rev() {
            let number = words.whole(count as u64);
            let when = say!(
                words,
                "owning_some",
                count = number,
                total = total,
                reward = reward
            );
            positions.push((when, own(&others[..count])));
        }
        notes.push(say!(words, "set_alike", reward = reward));
        hidden = others.to_vec();
        is_complete = step == 1;
    } else {
        for &item in set.iter().take(3) {
            let reward = owned_words(study, item, horizon(study, item));
            positions.push((say!(words, "owning_only", reward = reward), own(&[item])));
        }
    }
    positions.push((say!(words, "owning_all"), own(set)));
    let kind = if is_complete {
        DialKind::Alone
    } else {
        DialKind::Examples
    };
    let inputs = set.iter().map(|item| Input::Owned(*item));
    Ok(Dial {
        notes,
        hidden,
        ..Dial::worded(inputs, kind, positions)
    })
}
