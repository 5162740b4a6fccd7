//! Which tables drop this item?

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, PoisonError},
};

use serde::Serialize;

use super::{assumptions::Assumption, runner::Runner, scenario::Scenario};
use crate::{
    ItemId, Library, Odds, Symbol, Table,
    diagnostic::TablePath,
    odds::{Figure, Interval, Need, StackFilter, matching},
    plan::{Farm, FarmSource},
    state::Occasion,
    support::collections::{HashMap, HashSet, IndexSet},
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
    let (tables, wanted) = tables_leading_to(library, item, runner);
    let ways = runner.map(&tables, "tables", |table| {
        Way::all(library, table, scenario, |id| wanted.contains(&id))
    });
    let mut index = WayIndex::new(library);
    index.unlimited.extend(ways.into_iter().flatten());
    index.sorted().sources(item, true)
}

/// The [`sources`] of every item that the library's tables name. Each table's odds are computed once.
///
/// Each list has at most `most` sources, so that memory does not grow as tables times items. A
/// shorter list is complete.
pub fn sources_by_item(
    library: &Library,
    scenario: &Scenario,
    most: usize,
    runner: &impl Runner,
) -> BTreeMap<ItemId, Vec<ItemSource>> {
    let tables: Vec<_> = library.tables().collect();
    let index = Mutex::new(WayIndex::new(library));
    runner.map(&tables, "tables", |table| {
        let ways = Way::all(library, table, scenario, |_| true);
        let mut index = index.lock().unwrap_or_else(PoisonError::into_inner);
        ways.into_iter().for_each(|way| index.add(way, most));
    });
    let index = index.into_inner().unwrap_or_else(PoisonError::into_inner);
    let index = index.sorted();
    let items: Vec<_> = index.ways.keys().copied().collect();
    let sources = runner.map(&items, "items", |item| {
        // What a bag gives is known only if none of its ways was left out.
        let mut sources = index.sources(*item, !index.shortened.contains(item));
        sources.truncate(most);
        sources.shrink_to_fit();
        sources
    });
    items.into_iter().zip(sources).collect()
}

/// The tables that name `item` or a bag that leads to it, and the item together with those bags.
fn tables_leading_to<'l>(
    library: &'l Library,
    item: ItemId,
    runner: &impl Runner,
) -> (Vec<&'l Table>, HashSet<ItemId>) {
    let mut rest: Vec<_> = library.tables().collect();
    let mut found = Vec::new();
    let mut wanted = HashSet::from_iter([item]);
    let mut bags = bags_by_table(library);
    loop {
        let names_wanted = runner.map(&rest, "tables", |table| {
            let mut named = table.items().into_iter().chain(affixes(table));
            named.any(|id| wanted.contains(&id))
        });
        let known = wanted.len();
        for (table, is_found) in std::mem::take(&mut rest).into_iter().zip(names_wanted) {
            if is_found {
                wanted.extend(bags.remove(&table.path()).unwrap_or_default());
                found.push(table);
            } else {
                rest.push(table);
            }
        }
        if wanted.len() == known {
            return (found, wanted);
        }
    }
}

/// For each table that items open, those items.
fn bags_by_table(library: &Library) -> BTreeMap<TablePath, Vec<ItemId>> {
    let mut bags: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for id in library.listed_items() {
        if let Some(table) = opens(library, id) {
            bags.entry(table).or_default().push(id);
        }
    }
    bags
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

fn affixes(table: &Table) -> Vec<ItemId> {
    let tables = table
        .prop_rules()
        .into_iter()
        .filter_map(|rule| rule.source.table());
    table.with_lists(tables).items()
}

fn sort_by_chance(sources: &mut [ItemSource]) {
    sources.sort_by(|a, b| b.chance.total_cmp(&a.chance));
}

fn opens(library: &Library, item: ItemId) -> Option<TablePath> {
    library.item(item)?.opens
}

/// One table's own figures for one item. No bag is opened.
struct Way {
    item: ItemId,
    source: ItemSource,
    /// Its place among the table's ways.
    position: usize,
    /// The smallest stack.
    least: u64,
}

impl Way {
    /// The table's odds are not kept, since they have a row for each of its items.
    fn all(
        library: &Library,
        table: &Table,
        scenario: &Scenario,
        is_wanted: impl Fn(ItemId) -> bool,
    ) -> Vec<Self> {
        let odds = table.odds(&scenario.encounter(table, library.occasion(table.path())));
        let assumes = Assumption::list(&odds, odds.encounter());
        let drops = TableDrops { odds, assumes };
        let mut ways = Vec::new();
        let mut add = |item, source, least| {
            ways.push(Self {
                item,
                source,
                position: ways.len(),
                least,
            });
        };
        for id in affixes(table).into_iter().filter(|id| is_wanted(*id)) {
            for source in ItemSource::in_props(&drops, id) {
                add(id, source, 1);
            }
        }
        let available = drops.odds.items.iter();
        let available = available.map(|row| (row.item, *row.amount.start()));
        let unavailable = drops.odds.unavailable.iter().map(|item| (*item, 1));
        for (item, least) in available.chain(unavailable) {
            if is_wanted(item) {
                add(item, ItemSource::direct(&drops, item), least);
            }
        }
        ways
    }

    /// The most likely is first. No two ways of one item are equal.
    fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let place = |way: &Self| (way.source.table, way.position);
        let by_chance = other.source.chance.total_cmp(&self.source.chance);
        by_chance.then_with(|| place(self).cmp(&place(other)))
    }
}

struct TableDrops {
    odds: Odds,
    assumes: Vec<Assumption>,
}

/// Leads from an item to the tables that give it, and from a table to the bags that hold it.
struct WayIndex<'l> {
    library: &'l Library,
    ways: HashMap<ItemId, Vec<Way>>,
    /// The ways that are all kept. [`sorted`](Self::sorted) moves them to `ways`.
    unlimited: Vec<Way>,
    /// The items of which some ways were left out.
    shortened: HashSet<ItemId>,
    bags: BTreeMap<TablePath, Vec<ItemId>>,
    /// The tables that only props roll.
    hidden: BTreeSet<TablePath>,
}

impl<'l> WayIndex<'l> {
    fn new(library: &'l Library) -> Self {
        Self {
            library,
            ways: HashMap::default(),
            unlimited: Vec::new(),
            shortened: HashSet::default(),
            bags: bags_by_table(library),
            hidden: prop_tables(library),
        }
    }

    /// Keeps the `most` likeliest ways of each item, in whatever order they come.
    fn add(&mut self, way: Way, most: usize) {
        let (item, table) = (way.item, way.source.table);
        let is_bag_in_bag = self.bags.contains_key(&table) && opens(self.library, item).is_some();
        // Other sources are made from these.
        if is_bag_in_bag || self.hidden.contains(&table) {
            self.unlimited.push(way);
            return;
        }
        let ways = self.ways.entry(item).or_default();
        let place = ways.partition_point(|other| other.rank(&way).is_lt());
        ways.insert(place, way);
        if ways.len() > most {
            ways.pop();
            self.shortened.insert(item);
        }
    }

    /// Ends the adding.
    fn sorted(mut self) -> Self {
        for way in self.unlimited.drain(..) {
            self.ways.entry(way.item).or_default().push(way);
        }
        for ways in self.ways.values_mut() {
            ways.sort_by(Way::rank);
        }
        self
    }

    fn sources(&self, item: ItemId, opens_bags: bool) -> Vec<ItemSource> {
        let mut by_table: BTreeMap<TablePath, Vec<&Way>> = BTreeMap::new();
        let mut waiting = vec![item];
        while let Some(id) = waiting.pop() {
            let ways = self.ways.get(&id).into_iter().flatten();
            for way in ways.filter(|way| id == item || way.source.prop.is_none()) {
                let own = by_table.entry(way.source.table).or_default();
                if own.is_empty() && opens_bags {
                    let bags = self.bags.get(&way.source.table).into_iter().flatten();
                    waiting.extend(bags.filter(|bag| **bag != item));
                }
                own.push(way);
            }
        }
        for ways in by_table.values_mut() {
            ways.sort_by_key(|way| way.position);
        }
        let mut search = SourceSearch {
            item,
            library: self.library,
            ways: &by_table,
            bag_contents: BTreeMap::new(),
        };
        let mut sources = Vec::new();
        for table in by_table.keys() {
            let mut own = search.sources_in(*table);
            // The props of an affix are not followed from outside, so its table is the nearest source.
            own.retain(|source| source.prop.is_some() || !self.hidden.contains(&source.table));
            sources.extend(own);
        }
        sort_by_chance(&mut sources);
        sources
    }
}

struct SourceSearch<'a> {
    item: ItemId,
    library: &'a Library,
    /// Each table's ways to the item, and to the bags that lead to it.
    ways: &'a BTreeMap<TablePath, Vec<&'a Way>>,
    /// What one opening of each bag gives, with all its ways combined.
    bag_contents: BTreeMap<TablePath, Option<ItemSource>>,
}

impl SourceSearch<'_> {
    fn sources_in(&mut self, table: TablePath) -> Vec<ItemSource> {
        let mut sources = Vec::new();
        for way in self.ways.get(&table).into_iter().flatten() {
            let source = way.source.clone();
            if way.item == self.item {
                sources.push(source);
            } else if let Some(contents) =
                opens(self.library, way.item).and_then(|bag| self.open(bag))
            {
                sources.push(source.through_bag(way.item, way.least, contents));
            }
        }
        sources
    }

    fn open(&mut self, bag: TablePath) -> Option<ItemSource> {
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

    fn direct(drops: &TableDrops, item: ItemId) -> Self {
        let odds = &drops.odds;
        let [chance, mean] = match odds.item(item) {
            Some(row) => [row.chance_figure(), row.mean_figure()],
            None => [Figure::exactly(0.0); 2],
        };
        Self::new(
            drops,
            chance,
            mean,
            odds.conditions(item).map(str::to_owned),
        )
    }

    /// One for each prop whose table names `id`.
    fn in_props(drops: &TableDrops, id: ItemId) -> Vec<Self> {
        let odds = &drops.odds;
        let table = odds.table();
        let mut rules = table.prop_rules();
        rules.retain(|rule| rule.ids().contains(&id));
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
            let mut source = Self::new(drops, found.chance, found.mean, when);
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

    fn new(drops: &TableDrops, chance: Figure, mean: Figure, when: Option<String>) -> Self {
        Self {
            table: drops.odds.table().path(),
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
            assumes: drops.assumes.clone(),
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
    fn through_bag(mut self, bag: ItemId, least: u64, contents: Self) -> Self {
        // 1 − (1 − p)^count, in a form that stays accurate for a tiny p.
        let in_any = |p: f64, count: f64| {
            let chance = (count * (-p).ln_1p()).exp_m1().abs();
            if p < 1.0 {
                chance.min(1.0_f64.next_down())
            } else {
                1.0
            }
        };
        let min_count = least.max(1) as f64;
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
