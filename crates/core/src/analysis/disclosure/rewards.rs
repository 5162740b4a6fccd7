//! The table of every reward: its chance on a first roll, and its long-run average.

use super::{
    dial::{Change, OPEN_COUNT, changed},
    kills::Round,
    owned,
    reach::Input,
    result::{DisclosedCase, DisclosedChance, DisclosedRarity, DisclosedReward, DisclosedSection},
    roll_odds::{Outcome, RollOdds},
    sections::{amount_words, name_at, stacks_at},
    study::{Study, Worded},
};
use crate::{
    ItemId, Rarity,
    formula::BuiltIn,
    odds::{
        OddsOptions,
        answers::one_state::Situation,
        asking::{conditions, keys::Key},
    },
    support::collections::{HashSet, IndexMap},
};

/// The odds of a player who has played for very long.
struct LongRun {
    /// One for each place in a round of `kills`.
    rounds: Vec<RollOdds>,
    /// What keeps a reward from having an average.
    unsettled: HashSet<Input>,
}

impl LongRun {
    fn new(study: &Study<'_>) -> Self {
        let table = study.table;
        let depends_on = table.dependencies();
        let mut unsettled: HashSet<_> = table.pools().into_iter().map(Input::Pool).collect();
        unsettled.insert(Input::Fact(BuiltIn::Clock.name().into()));
        let options = OddsOptions::default().by_outcome().with_simulated_kills(1);
        let odds = |situation: &Situation| RollOdds::new(situation.figures(table, options));
        let mut situation = study.start.clone();
        let round = Round::of(study).filter(|_| !depends_on.pity && !depends_on.has_memory());
        match (round, depends_on.kills_horizon) {
            (Some(round), _) => situation.kills = round.after,
            (_, horizon) if horizon <= OPEN_COUNT => situation.kills = horizon,
            _ => unsettled.extend([Input::Kills, Input::Round]),
        }

        // Whatever keeps dropping is owned in the end, unless a formula makes that depend on the order.
        let mut lacking = owned::watched(study);
        lacking.retain(|item| study.reach.places.contains_key(item));
        if table.owned_counts().is_in_formula {
            unsettled.extend(lacking.drain(..).map(Input::Owned));
        }
        let mut found = odds(&situation);
        loop {
            let keeps_dropping = |item: &ItemId| {
                let total = found.total(Key::Item(*item));
                total.is_some_and(|own| !own.stops && (own.chance > 0.0 || !own.exact))
            };
            let gained: Vec<_> = lacking
                .extract_if(.., |item| keeps_dropping(item))
                .collect();
            if gained.is_empty() {
                break;
            }
            let own = |item| Change::Owned(item, owned::horizon(study, item));
            situation = changed(&situation, &Vec::from_iter(gained.into_iter().map(own)));
            found = odds(&situation);
        }
        let is_early = |item: &ItemId| {
            study
                .reach
                .of_item(*item)
                .iter()
                .any(|own| own.follows_rolls())
        };
        unsettled.extend(lacking.into_iter().filter(is_early).map(Input::Owned));
        let later = (1..round.map_or(1, |own| own.length)).map(|more| {
            odds(&changed(
                &situation,
                &[Change::Kills(situation.kills + more)],
            ))
        });
        Self {
            rounds: [found].into_iter().chain(later).collect(),
            unsettled,
        }
    }

    /// The average of what `select` finds, for a figure about `items`.
    fn average(
        &self,
        study: &Study<'_>,
        items: &[ItemId],
        select: impl Fn(&RollOdds) -> Option<Outcome>,
    ) -> Option<f64> {
        for &item in items {
            let inputs = study.reach.of_item(item);
            let is_estimate =
                |odds: &RollOdds| odds.total(Key::Item(item)).is_some_and(|own| !own.exact);
            // What the clock restarts drops as often as a player's pace allows.
            if inputs
                .iter()
                .any(|own| self.unsettled.contains(own) || study.has_reset(*own))
                || self.rounds.iter().any(is_estimate)
            {
                return None;
            }
        }
        let mut sum = 0.0;
        for outcome in self.rounds.iter().filter_map(select) {
            if !outcome.exact {
                return None;
            }
            sum += if outcome.stops { 0.0 } else { outcome.chance };
        }
        Some(sum / self.rounds.len() as f64)
    }
}

/// For each item and rarity: the first situation in which it drops, and that in words.
pub(super) type Sightings = IndexMap<(ItemId, Option<Rarity>), (Situation, Option<String>)>;

pub(super) fn sightings<'s>(
    study: &Study<'_>,
    sections: impl Iterator<Item = &'s DisclosedSection> + Clone,
) -> Worded<Sightings> {
    let mut found = Sightings::default();
    let cases = sections.flat_map(|section| &section.cases);
    let mut note = |situation: &Situation, case: Option<&DisclosedCase>, is_strict: bool| {
        let odds = study.odds(situation)?;
        for item in study.items() {
            for outcome in odds.outcomes(item) {
                let is_about =
                    |own: &DisclosedChance| own.stacks == stacks_at(item, outcome.rarity);
                let is_new = !found.contains_key(&(item, outcome.rarity));
                if is_new
                    && (!is_strict || case.is_some_and(|own| own.chances.iter().any(is_about)))
                {
                    let when = case.map(|own| own.when.clone());
                    found.insert((item, outcome.rarity), (situation.clone(), when));
                }
            }
        }
        Worded::Ok(())
    };
    note(&study.start, None, false)?;
    // The words of a case explain a reward best if the case is about it.
    for is_strict in [true, false] {
        for case in cases.clone() {
            note(&case.situation, Some(case), is_strict)?;
        }
    }
    let order = study.table.rarities();
    found.sort_by_cached_key(|(item, rarity), _| {
        let rank = order.iter().position(|own| Some(*own) == *rarity);
        (study.reach.places.get_index_of(item), rank)
    });
    Ok(found)
}

pub(super) fn rewards(
    study: &Study<'_>,
    sightings: &Sightings,
    has_history: bool,
) -> Worded<(Vec<DisclosedReward>, Vec<DisclosedRarity>)> {
    let first = study.odds(&study.start)?;
    let long_run = has_history.then(|| LongRun::new(study));
    let chances = |items: &[ItemId], select: &dyn Fn(&RollOdds) -> Option<Outcome>| {
        let now = select(&first).map_or(0.0, |outcome| outcome.chance);
        match &long_run {
            Some(long_run) => (long_run.average(study, items, select), Some(now)),
            None => (Some(now), None),
        }
    };
    let conditions = conditions::find(study.table, &study.start.encounter, OddsOptions::default());

    let mut rewards = Vec::new();
    let mut by_rarity: IndexMap<Rarity, Vec<ItemId>> = IndexMap::default();
    for (&(item, rarity), (situation, when)) in sightings {
        let at_rarity = |odds: &RollOdds| -> Vec<Outcome> {
            let own = odds
                .outcomes(item)
                .iter()
                .filter(|own| own.rarity == rarity);
            own.cloned().collect()
        };
        let mut seen = at_rarity(&*study.odds(situation)?);
        let at_first = seen.len();
        let rounds = long_run.iter().flat_map(|own| &own.rounds);
        add_later_amounts(&mut seen, rounds.flat_map(at_rarity));
        let condition = conditions.get(&item).map(|own| own.data.clone());
        for (index, outcome) in seen.iter().enumerate() {
            let select = |odds: &RollOdds| match seen.len() {
                1 => odds
                    .total(Key::ItemAt(item, rarity))
                    .or(odds
                        .total(Key::Item(item))
                        .filter(|own| own.rarity == rarity))
                    .cloned(),
                _ => at_rarity(odds)
                    .into_iter()
                    .find(|own| own.amount == outcome.amount),
            };
            let (chance, first_chance) = chances(&[item], &select);
            let written = study.words.info(item).and_then(|info| info.name.clone());
            rewards.push(DisclosedReward {
                item: written.unwrap_or_else(|| item.to_string()),
                name: name_at(study, item, None),
                rarity,
                amount: outcome.amount.clone(),
                chance,
                first_chance,
                exact: true,
                when: when.clone().filter(|_| index < at_first),
                condition: condition.clone(),
                stacks: stacks_at(item, rarity),
                amount_words: amount_words(study, outcome),
            });
        }
        if let Some(rarity) = rarity {
            by_rarity.entry(rarity).or_default().push(item);
        }
    }

    by_rarity.retain(|_, items| items.len() > 1);
    let order = study.table.rarities();
    // Nobody hopes for the commonest.
    by_rarity.retain(|rarity, _| order.first() != Some(rarity));
    by_rarity.sort_by_cached_key(|rarity, _| {
        std::cmp::Reverse(order.iter().position(|own| own == rarity))
    });
    let total = |(rarity, items): (Rarity, Vec<ItemId>)| {
        let (chance, first_chance) =
            chances(&items, &|odds| odds.total(Key::Rarity(rarity)).cloned());
        DisclosedRarity {
            rarity,
            chance,
            first_chance,
        }
    };
    Ok((rewards, by_rarity.into_iter().map(total).collect()))
}

/// Gives each amount of the long run a row. One row has them all if they overlap, or are many.
fn add_later_amounts(rows: &mut Vec<Outcome>, later: impl Iterator<Item = Outcome>) {
    const MAX_ADDED: usize = 8;
    let most = rows.len() + MAX_ADDED;
    let mut is_one_row = false;
    for outcome in later.filter(|own| own.chance > 0.0 && !own.stops) {
        if rows.iter().all(|own| own.amount != outcome.amount) {
            is_one_row |= rows.len() == most || rows.iter().any(|own| own.overlaps(&outcome));
            rows.push(outcome);
        }
    }
    if is_one_row {
        let low = rows
            .iter()
            .map(|own| *own.amount.start())
            .min()
            .unwrap_or(0);
        let high = rows.iter().map(|own| *own.amount.end()).max().unwrap_or(0);
        rows.truncate(1);
        // No one mean is right for both columns, and one in the middle is not shown.
        (rows[0].amount, rows[0].mean) = (low..=high, f64::midpoint(low as f64, high as f64));
        rows[0].repeats = false;
    }
}
