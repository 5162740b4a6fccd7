//! Which tables drop this item?

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{runner::Runner, scenario::Scenario};
use crate::{ItemId, Library, Odds, Table, diagnostic::TablePath, odds::ItemOdds};

/// One way in which a table gives an item.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemSource {
    /// The table.
    pub table: TablePath,
    /// The bags to open, outermost first. If a bag has several ways to the item, the most likely.
    pub via: Vec<ItemId>,
    /// The chance of at least one from a kill.
    pub chance: f64,
    /// The mean amount from a kill.
    pub mean: f64,
    /// Whether the figures are exact.
    pub exact: bool,
    /// The conditions, in English.
    pub when: Option<String>,
}

/// Finds every way to get `item` from the library's tables, the most likely first.
///
/// It looks into nested tables, and into the bags that a table drops. A table that cannot drop the
/// item in this scenario is listed with a chance of 0.
#[doc(alias = "where")]
pub fn sources(
    library: &Library,
    item: impl Into<ItemId>,
    scenario: &Scenario,
    runner: &impl Runner,
) -> Vec<ItemSource> {
    let item = item.into();
    let tables = tables_leading_to(library, item, runner);
    let odds = runner.map(&tables, "tables", |table| {
        let encounter = scenario.encounter(table, library.occasion(table.path()));
        (table.path(), table.odds(&encounter))
    });
    let mut search = SourceSearch {
        library,
        item,
        odds: odds.into_iter().collect(),
        bag_contents: BTreeMap::new(),
    };
    let mut sources = Vec::new();
    for table in tables {
        sources.extend(search.sources_in(table.path()));
    }
    sort_by_chance(&mut sources);
    sources
}

fn sort_by_chance(sources: &mut [ItemSource]) {
    sources.sort_by(|a, b| b.chance.total_cmp(&a.chance));
}

/// The tables that name the item, or a bag that leads to it.
fn tables_leading_to<'a>(
    library: &'a Library,
    item: ItemId,
    runner: &impl Runner,
) -> Vec<&'a Table> {
    let mut tables: Vec<_> = library.tables().collect();
    let items = runner.map(&tables, "tables", |table| table.items());
    let mut found = BTreeSet::new();
    loop {
        let count_before = found.len();
        for (table, items) in tables.iter().zip(&items) {
            let is_found_bag = |id| opens(library, id).is_some_and(|bag| found.contains(&bag));
            if items.iter().any(|id| *id == item || is_found_bag(*id)) {
                found.insert(table.path());
            }
        }
        if found.len() == count_before {
            break;
        }
    }
    tables.retain(|table| found.contains(&table.path()));
    tables
}

fn opens(library: &Library, item: ItemId) -> Option<TablePath> {
    library.item(item)?.opens
}

struct SourceSearch<'a> {
    library: &'a Library,
    item: ItemId,
    /// The odds of each table that leads to the item.
    odds: BTreeMap<TablePath, Odds>,
    /// What one opening of each bag gives, with all its ways combined.
    bag_contents: BTreeMap<TablePath, Option<ItemSource>>,
}

impl SourceSearch<'_> {
    fn sources_in(&mut self, table: TablePath) -> Vec<ItemSource> {
        let Some(odds) = self.odds.get(&table).cloned() else {
            return Vec::new();
        };
        let available = odds.items.iter().map(|odds| odds.item);
        let mut sources = Vec::new();
        for id in available.chain(odds.unavailable.iter().copied()) {
            if id == self.item {
                sources.push(ItemSource::direct(&odds, id));
            } else if let Some(bag) = opens(self.library, id)
                && let Some(contents) = self.open(bag)
            {
                let bags = ItemSource::direct(&odds, id);
                sources.push(bags.through_bag(id, odds.item(id), contents));
            }
        }
        sources
    }

    fn open(&mut self, bag: TablePath) -> Option<ItemSource> {
        if !self.odds.contains_key(&bag) {
            return None;
        }
        if let Some(contents) = self.bag_contents.get(&bag) {
            return contents.clone();
        }
        // A bag that contains itself finds this placeholder, which makes the result an estimate.
        let placeholder = ItemSource {
            table: bag,
            via: Vec::new(),
            chance: 0.0,
            mean: 0.0,
            exact: false,
            when: None,
        };
        self.bag_contents.insert(bag, Some(placeholder));
        let mut ways = self.sources_in(bag);
        sort_by_chance(&mut ways);
        let contents = ways.into_iter().reduce(ItemSource::or);
        self.bag_contents.insert(bag, contents.clone());
        contents
    }
}

impl ItemSource {
    fn direct(odds: &Odds, item: ItemId) -> Self {
        let figures = odds.item(item);
        Self {
            table: odds.table().path(),
            via: Vec::new(),
            chance: odds.chance(item),
            mean: figures.map_or(0.0, |figures| figures.mean),
            exact: figures.is_none_or(|figures| figures.exact),
            when: odds.conditions(item).map(str::to_owned),
        }
    }

    /// Combines two ways in one bag, as if they were independent.
    fn or(self, other: Self) -> Self {
        Self {
            chance: self.chance + other.chance * (1.0 - self.chance),
            mean: self.mean + other.mean,
            exact: self.exact && other.exact && other.chance == 0.0,
            ..self
        }
    }

    /// Combines the figures of getting a bag (`self`) with those of opening it.
    ///
    /// The chance is exact if every kill that drops the bag drops the same number of bags.
    fn through_bag(self, bag: ItemId, bag_odds: Option<&ItemOdds>, contents: Self) -> Self {
        let count = if self.chance > 0.0 {
            self.mean / self.chance
        } else {
            1.0
        };
        let is_fixed =
            bag_odds.is_none_or(|odds| (count - *odds.amount.start() as f64).abs() < 1e-9);
        // 1 − (1 − p)^count, in a form that stays accurate for a tiny p.
        let chance_in_any_bag = (count * (-contents.chance).ln_1p()).exp_m1().abs();
        Self {
            table: self.table,
            via: [vec![bag], contents.via].concat(),
            chance: self.chance * chance_in_any_bag,
            mean: self.mean * contents.mean,
            exact: self.exact && contents.exact && (is_fixed || contents.chance == 1.0),
            when: match (self.when, contents.when) {
                (Some(outer), Some(inner)) => Some(format!("{outer}; in the bag, {inner}")),
                (outer, inner) => outer.or(inner),
            },
        }
    }
}
