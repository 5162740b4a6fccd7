//! What must players be told?

use std::{collections::BTreeSet, ops::RangeInclusive};

use serde::Serialize;

use super::{
    assumptions::Assumption,
    terms::{item_names, memory_terms, stock_term},
};
use crate::{
    Encounter, ItemId, Library, Limit, Odds, Rarity, Symbol, Table,
    diagnostic::TablePath,
    odds::{Condition, Figure, ItemOdds, OddsOptions, PityOdds},
    state::Occasion,
    support::{
        collections::IndexMap,
        text::{counted, grouped, number, padded_percent},
    },
};

/// The result of [`disclosure`]: one table, as players should see it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Disclosure {
    /// The table's [title](table_title).
    pub name: String,
    /// Each item at each of its rarities and amounts. `hidden` items are included.
    pub outcomes: Vec<DisclosedReward>,
    /// The pity counters.
    pub counters: Vec<DisclosedCounter>,
    /// Sentences about stock limits, decks, guarantees, and anything else that the figures depend on.
    pub terms: Vec<String>,
}

/// One item at one rarity and range of amounts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedReward {
    /// The item's name for players, or else its id.
    pub item: String,
    /// Its rarity.
    pub rarity: Option<Rarity>,
    /// The smallest and largest stack. `None` if it does not drop with these facts.
    pub amount: Option<RangeInclusive<u64>>,
    /// The long-run chance of at least one in a kill.
    pub chance: f64,
    /// If the table has pity, variables or decks: the chance on a first try.
    pub first_chance: Option<f64>,
    /// Whether both chances are exact. If not, they are still right to four significant figures.
    pub exact: bool,
    /// The conditions, in English.
    pub when: Option<String>,
    /// The same conditions, as data.
    pub condition: Option<Condition>,
}

/// One pity counter.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedCounter {
    /// The counter's name.
    pub name: Symbol,
    /// The chance of a hit on each draw, for up to 1,000 different chances.
    pub steps: Vec<PityStep>,
    /// Sentences about what a hit is, the guarantees, and when the count restarts.
    pub terms: Vec<String>,
}

/// Consecutive draws that have the same chance of a hit.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PityStep {
    /// The first draw, counted from 1.
    pub first: u64,
    /// The last draw. `None` if all later draws have this chance too.
    pub last: Option<u64>,
    /// The chance.
    pub chance: f64,
}

/// A table's name in a report. A named table also gets its file's `name`: `Boss: bag`.
pub fn table_title(table: &Table) -> String {
    match &table.file().document().name {
        Some(file) if table.path().name.is_some() => format!("{file}: {}", table.name()),
        _ => table.name().to_owned(),
    }
}

/// The tables that are a part of another table, and that no item opens.
///
/// Players do not roll them, so a disclosure leaves them out. Their drops are in the figures of
/// the tables that use them.
pub fn helper_tables(library: &Library) -> BTreeSet<TablePath> {
    let nested = library.tables().flat_map(|table| table.nested_tables());
    nested
        .filter(|path| library.occasion(*path) != Occasion::Opening)
        .collect()
}

/// Why [`disclosure`] refused: some figures are only rough estimates.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{} cannot be given to four significant figures", counted(.figures.len(), "chance"))]
#[non_exhaustive]
pub struct ImpreciseDisclosure {
    /// Each item or counter that has such a figure, with the figure.
    pub figures: Vec<(String, Figure)>,
    /// A limit that kills exceed, if that is why the figures are estimates.
    #[serde(skip)]
    pub cut_short: Option<Limit>,
}

fn check_precision(odds: &Odds) -> Result<(), ImpreciseDisclosure> {
    let is_precise = |figure: Figure| {
        figure.exact || padded_percent(figure.interval.low) == padded_percent(figure.interval.high)
    };
    let mut figures = IndexMap::default();
    // An item that no simulated kill dropped has no outcome.
    for row in odds.outcomes.iter().chain(&odds.items) {
        if !is_precise(row.chance_figure()) {
            figures
                .entry(row.item.to_string())
                .or_insert(row.chance_figure());
        }
    }
    for counter in &odds.pity {
        // Only an exact wait can prove a guarantee.
        if !is_precise(counter.rate_figure()) || !counter.fresh.exact {
            figures.insert(
                format!("the counter {}", counter.name),
                counter.rate_figure(),
            );
        }
    }
    if figures.is_empty() {
        return Ok(());
    }
    Err(ImpreciseDisclosure {
        figures: figures.into_iter().collect(),
        cut_short: odds.cut_short,
    })
}

/// Lists every outcome of a table with its chance, and the table's guarantees and stock limits.
///
/// It fails if any chance is not known to four significant figures.
pub fn disclosure(table: &Table, encounter: &Encounter) -> Result<Disclosure, ImpreciseDisclosure> {
    let options = OddsOptions::default().by_outcome();
    let odds = table.odds_with(encounter, options);
    let has_state = !odds.pity.is_empty() || table.dependencies().has_memory();
    let first_kill = has_state.then(|| table.odds_with(encounter, options.next_kill()));
    check_precision(&odds)?;
    if let Some(first_kill) = &first_kill {
        check_precision(first_kill)?;
    }

    let mut outcomes = Vec::new();
    for outcome in &odds.outcomes {
        outcomes.push(DisclosedReward::new(outcome, &odds, first_kill.as_ref()));
    }
    for item in &odds.unavailable {
        outcomes.push(DisclosedReward::absent(*item, &odds));
    }

    let terms = table_terms(&odds, encounter);
    let counters = odds.pity.iter();
    Ok(Disclosure {
        name: table_title(table),
        outcomes,
        counters: counters
            .map(|counter| DisclosedCounter::new(table, counter))
            .collect(),
        terms,
    })
}

impl Disclosure {
    /// Sentences that apply to every table, to show once.
    pub const NOTES: &[&str] = &[
        "A chance is that of getting at least one, each time that a source is defeated or opened. \
         Several rewards can come at once, or none, so the chances need not add up to 100%.",
        "Percentages are rounded to at least four significant figures. The game uses the \
         unrounded values.",
    ];
}

impl DisclosedReward {
    fn new(outcome: &ItemOdds, odds: &Odds, first_kill: Option<&Odds>) -> Self {
        let mut reward = Self {
            item: outcome.name().to_owned(),
            rarity: outcome.rarity,
            amount: Some(outcome.amount.clone()),
            chance: outcome.chance,
            first_chance: None,
            exact: outcome.exact,
            when: odds.conditions(outcome.item).map(str::to_owned),
            condition: odds.condition(outcome.item).cloned(),
        };
        if let Some(first_kill) = first_kill {
            let is_alike =
                |other: &&ItemOdds| other.item == outcome.item && other.rarity == outcome.rarity;
            // If one row holds all amounts, its range may be narrower on a first kill.
            let is_only_row = odds.outcomes.iter().filter(is_alike).count() == 1;
            let mut candidates = first_kill.outcomes.iter().filter(is_alike);
            let first = candidates.find(|other| is_only_row || other.amount == outcome.amount);
            reward.first_chance = Some(first.map_or(0.0, |first| first.chance));
            reward.exact &= first.is_none_or(|first| first.exact);
        }
        reward
    }

    fn absent(item: ItemId, odds: &Odds) -> Self {
        let table = odds.table();
        Self {
            item: item_names(table, [item]),
            rarity: table.item(item).and_then(|info| info.rarity),
            amount: None,
            chance: 0.0,
            first_chance: None,
            exact: true,
            when: odds.conditions(item).map(str::to_owned),
            condition: odds.condition(item).cloned(),
        }
    }
}

fn table_terms(odds: &Odds, encounter: &Encounter) -> Vec<String> {
    let table = odds.table();
    let pools = table.pools().into_iter();
    let mut terms: Vec<_> = pools.filter_map(|pool| stock_term(table, pool)).collect();
    terms.extend(memory_terms(table));
    for assumption in Assumption::list(odds, encounter) {
        terms.push(match assumption {
            Assumption::Facts(facts) | Assumption::Defaults(facts) => {
                format!("The chances are for {facts}.")
            }
            Assumption::FirstKill => {
                "The chances are for your first time, and differ later.".into()
            }
            Assumption::FullStock => "The chances hold while stock lasts.".into(),
            Assumption::NothingOwned => "Some items that you already own do not drop again. The \
                                         chances are for a player who owns none."
                .into(),
            Assumption::NoPity => "The chances leave out guarantees.".into(),
            Assumption::LongRunMemory => {
                "Earlier tries change the chances. Those shown are averages over many tries.".into()
            }
            Assumption::Variables(values) => {
                format!("The first try is for {values}.")
            }
            Assumption::NextKill(items) => format!(
                "These rewards run out, and their chances are for the first try: {}.",
                item_names(table, items)
            ),
            Assumption::LongRunPity
            | Assumption::EarlierKills(_)
            | Assumption::DrawnDecks(_)
            | Assumption::Unsettled(_)
            | Assumption::NoResets => continue,
        });
    }
    if !odds.unavailable.is_empty() {
        terms.push(
            "A reward at 0% needs its condition. When that holds, other chances may differ too."
                .into(),
        );
    }
    if !odds.skipped_rules.is_empty() {
        terms.push("The game gives further rewards by rules that are not listed here.".into());
    }
    terms
}

impl DisclosedCounter {
    const MAX_STEPS: usize = 1000;

    fn new(table: &Table, counter: &PityOdds) -> Self {
        let mut terms = Vec::new();
        terms.extend(hit_term(table, counter.name));
        terms.push(rate_term(counter));

        let mut steps = Vec::new();
        let mut next = Some(1);
        while let Some(first) = next {
            if steps.len() == Self::MAX_STEPS {
                let rise = padded_percent(counter.chance_on(first) - counter.chance_on(first - 1));
                terms.push(format!(
                    "Past the draws that are listed, the chance goes on rising by {rise} a draw."
                ));
                break;
            }
            let chance = counter.chance_on(first);
            let last;
            if counter.sure_at() == Some(first) {
                next = None;
                last = Some(first);
            } else {
                let next_rise = counter.soft_start.map(|start| start.max(first + 1));
                next = next_rise.into_iter().chain(counter.sure_at()).min();
                last = next.map(|next| next - 1);
            }
            steps.push(PityStep {
                first,
                last,
                chance,
            });
        }

        terms.extend(guarantee_terms(table, counter));
        Self {
            name: counter.name,
            steps,
            terms,
        }
    }
}

fn hit_term(table: &Table, counter: Symbol) -> Option<String> {
    let definition = table.counter_definition(counter)?;
    if let Some(rarity) = definition.rarity {
        return Some(format!("Any reward of the rarity {rarity} is a hit."));
    }
    let items = item_names(table, definition.items?.iter().map(ItemId::from));
    Some(format!("Any of these is a hit: {items}."))
}

fn rate_term(counter: &PityOdds) -> String {
    let draws = number(counter.draws_per_kill);
    let noun = if draws == "1" { "draw" } else { "draws" };
    let rate = padded_percent(counter.rate);
    format!("Each try makes {draws} {noun}. Overall, {rate} of draws hit.")
}

fn guarantee_terms(table: &Table, counter: &PityOdds) -> Vec<String> {
    let mut terms = vec![match (counter.fresh.worst, counter.sure_at()) {
        (Some(worst), _) => format!("A hit is guaranteed within {}.", counted(worst, "draw")),
        (None, Some(draw)) => format!(
            "A hit is due on draw {}, and stays due until it comes.",
            grouped(draw)
        ),
        (None, None) => "No draw is guaranteed to hit.".to_owned(),
    }];
    if let Some(share) = counter.empty_share.filter(|share| *share > 1e-12) {
        terms.push(format!("{} of hits give no reward.", padded_percent(share)));
    }
    let first_draw_differs = (counter.fresh.chance_by(1) - counter.chance_on(1)).abs() > 1e-12;
    if counter.fresh.worst != counter.sure_at() || first_draw_differs {
        terms.push("A hit of a higher counter on the same draw comes first.".to_owned());
    }
    if let Some(chance) = counter.featured_chance {
        let featured = item_names(table, table.featured_items(counter.name));
        terms.push(format!("Featured: {featured}."));
        let mut term = format!(
            "A hit is a featured reward with a chance of {}. After one that is not, the next is.",
            padded_percent(chance)
        );
        if let Some(worst) = counter.fresh_featured.as_ref().and_then(|wait| wait.worst) {
            term += &format!(" So one is guaranteed within {}.", counted(worst, "draw"));
        }
        terms.push(term);
    }
    let mut restart = "The count restarts after a hit".to_owned();
    if !counter.reset_by.is_empty() {
        let others: Vec<_> = counter.reset_by.iter().map(|name| name.as_str()).collect();
        restart += &format!(", and after a hit of {}", others.join(", "));
    }
    terms.push(restart + ".");
    terms
}
