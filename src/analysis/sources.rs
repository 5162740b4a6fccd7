//! Which tables drop this item?

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{assumptions::Assumption, runner::Runner, scenario::Scenario};
use crate::{
    ItemId, Library, Odds, Symbol, Table,
    collections::IndexSet,
    diagnostic::TablePath,
    odds::{Farm, FarmSource, Figure, Interval, ItemOdds, Need, StackFilter, matching},
    state::Occasion,
};

/// One way in which a table gives an item.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemSource {
    /// The table.
    pub table: TablePath,
    /// The bags to open, outermost first. If a bag has several ways to the item, the most likely.
    pub via: Vec<ItemId>,
    /// The prop that lists it, if it is an affix. The figures are then those of the stacks that have it.
    pub prop: Option<Symbol>,
    /// The items that can have it in that prop.
    pub on: Vec<ItemId>,
    /// The chance of at least one from a kill.
    pub chance: f64,
    /// The lowest that the true chance may be.
    pub low: f64,
    /// The highest that it may be.
    pub high: f64,
    /// The mean amount from a kill.
    pub mean: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// Whether the chance is exact.
    pub exact: bool,
    /// The conditions, in English.
    pub when: Option<String>,
    /// What the figures assume.
    pub assumes: Vec<Assumption>,
}

/// Finds every way to get `item` from the library's tables, the most likely first.
///
/// It looks into nested tables, into props, and into the bags that a table drops. A table that cannot
/// drop the item in this scenario is listed with a chance of 0. A table that only props roll is not
/// listed, since no player meets it.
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
    let hidden = prop_tables(library);
    for table in tables {
        let mut own = search.sources_in(table.path());
        // The props of an affix are not followed from outside, so its table is the nearest source.
        own.retain(|source| source.prop.is_some() || !hidden.contains(&source.table));
        sources.extend(own);
    }
    sort_by_chance(&mut sources);
    sources
}

/// The tables that props roll, and that nothing else leads to.
fn prop_tables(library: &Library) -> BTreeSet<TablePath> {
    let mut found = BTreeSet::new();
    for table in library.tables() {
        let rules = table.prop_rules().into_iter();
        found.extend(rules.filter_map(|rule| Some(rule.source.table()?.path)));
    }
    for table in found
        .clone()
        .into_iter()
        .filter_map(|path| library.table(path))
    {
        found.extend(table.nested_tables());
    }
    let mut met = BTreeSet::new();
    for table in library.tables() {
        if library.occasion(table.path()) == Occasion::Opening {
            met.insert(table.path());
        }
        if !found.is_empty() && (met.contains(&table.path()) || !found.contains(&table.path())) {
            met.extend(table.nested_tables());
        }
    }
    &found - &met
}

/// The items that `table` names, and the ids that its props may list.
fn items_and_affixes(table: &Table) -> Vec<ItemId> {
    let tables = table
        .prop_rules()
        .into_iter()
        .filter_map(|rule| rule.source.table());
    [table.items(), table.with_lists(tables).items()].concat()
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
    let items = runner.map(&tables, "tables", |table| items_and_affixes(table));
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
        let mut sources = ItemSource::in_props(&odds, self.item);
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
            prop: None,
            on: Vec::new(),
            chance: 0.0,
            low: 0.0,
            high: 1.0,
            mean: 0.0,
            mean_interval: Interval {
                low: 0.0,
                high: f64::INFINITY,
            },
            exact: false,
            when: None,
            assumes: Vec::new(),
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
    /// [`chance`](Self::chance), with its interval.
    pub fn chance_figure(&self) -> Figure {
        let interval = Interval {
            low: self.low,
            high: self.high,
        };
        Figure::new(self.chance, interval, self.exact)
    }

    /// [`mean`](Self::mean), with its interval.
    pub fn mean_figure(&self) -> Figure {
        Figure::new(
            self.mean,
            self.mean_interval,
            self.mean_interval.low == self.mean_interval.high,
        )
    }

    fn direct(odds: &Odds, item: ItemId) -> Self {
        let [chance, mean] = match odds.item(item) {
            Some(row) => [row.chance_figure(), row.mean_figure()],
            None => [Figure::exactly(0.0); 2],
        };
        Self::new(odds, chance, mean, odds.conditions(item).map(str::to_owned))
    }

    /// One for each prop whose table names `id`.
    fn in_props(odds: &Odds, id: ItemId) -> Vec<Self> {
        let table = odds.table();
        let mut rules = table.prop_rules();
        rules.retain(|rule| rule.ids().contains(&id));
        if rules.is_empty() {
            return Vec::new();
        }
        let by_item = table.props_by_item();
        let mut sources = Vec::new();
        for prop in rules.iter().map(|rule| rule.name).collect::<IndexSet<_>>() {
            let own: Vec<_> = rules.iter().filter(|rule| rule.name == prop).collect();
            let mut on = table.items();
            on.retain(|item| {
                let mut rules = by_item.get(item).into_iter().flatten();
                rules.any(|rule| own.iter().any(|own| std::ptr::eq(**own, *rule)))
            });
            let affixes = table.with_lists(own.iter().filter_map(|rule| rule.source.table()));
            let farm = Farm::new(odds.encounter().clone()).with_source(FarmSource::new(&affixes));
            let found = matching(
                table,
                odds.encounter(),
                &StackFilter::default().has(prop, id),
            );
            let when = farm.conditions(&Need::new(id, 1)).pop();
            let mut source = Self::new(odds, found.chance, found.mean, when);
            source
                .assumes
                .extend(Assumption::of_props(table, odds.encounter()));
            sources.push(Self {
                prop: Some(prop),
                on,
                ..source
            });
        }
        sources
    }

    fn new(odds: &Odds, chance: Figure, mean: Figure, when: Option<String>) -> Self {
        Self {
            table: odds.table().path(),
            via: Vec::new(),
            prop: None,
            on: Vec::new(),
            chance: chance.value,
            low: chance.interval.low,
            high: chance.interval.high,
            mean: mean.value,
            mean_interval: mean.interval,
            exact: chance.exact,
            when,
            assumes: Assumption::list(odds, odds.encounter()),
        }
    }

    /// Combines two ways in one bag. The estimate treats them as independent, and the interval
    /// holds however they depend on each other.
    fn or(self, other: Self) -> Self {
        let low = self.low.max(other.low);
        let high = (self.high + other.high).min(1.0);
        Self {
            chance: self.chance + other.chance * (1.0 - self.chance),
            low,
            high,
            mean: self.mean + other.mean,
            mean_interval: Interval {
                low: self.mean_interval.low + other.mean_interval.low,
                high: self.mean_interval.high + other.mean_interval.high,
            },
            exact: low == high,
            ..self
        }
    }

    /// Combines the figures of getting a bag (`self`) with those of opening it.
    ///
    /// The chance is exact if every kill that drops the bag drops the same number of bags.
    /// Otherwise the smallest number gives a lower bound, and the mean number an upper bound.
    fn through_bag(mut self, bag: ItemId, bag_odds: Option<&ItemOdds>, contents: Self) -> Self {
        // 1 − (1 − p)^count, in a form that stays accurate for a tiny p.
        let in_any = |p: f64, count: f64| {
            let chance = (count * (-p).ln_1p()).exp_m1().abs();
            if p < 1.0 {
                chance.min(1.0_f64.next_down())
            } else {
                1.0
            }
        };
        let min_count = bag_odds.map_or(1.0, |odds| (*odds.amount.start()).max(1) as f64);
        let mut count = (self.mean / self.chance).max(min_count);
        if count - min_count < 1e-9 {
            count = min_count;
        }
        let low = self.low * in_any(contents.low, min_count);
        let high = if self.exact {
            self.high * in_any(contents.high, count)
        } else {
            self.high.min(self.mean_interval.high * contents.high)
        };
        // An infinite bound times 0 is 0 here.
        let times = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        self.assumes.extend(contents.assumes);
        Self {
            table: self.table,
            via: [vec![bag], contents.via].concat(),
            prop: contents.prop,
            on: contents.on,
            chance: self.chance * in_any(contents.chance, count),
            low,
            high,
            mean: self.mean * contents.mean,
            mean_interval: Interval {
                low: self.mean_interval.low * contents.mean_interval.low,
                high: times(self.mean_interval.high, contents.mean_interval.high),
            },
            exact: low == high,
            when: match (self.when, contents.when) {
                (Some(outer), Some(inner)) => Some(format!("{outer}; in the bag, {inner}")),
                (outer, inner) => outer.or(inner),
            },
            assumes: self.assumes,
        }
    }
}
