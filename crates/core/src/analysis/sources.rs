//! Which tables drop this item?

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{assumptions::Assumption, runner::Runner, scenario::Scenario};
use crate::{
    ItemId, Library, Odds, Symbol, Table,
    diagnostic::TablePath,
    odds::{Farm, FarmSource, Figure, Interval, ItemOdds, Need, StackFilter, matching},
    state::Occasion,
    support::collections::IndexSet,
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
    let tables: Vec<_> = library.tables().collect();
    let paths = ItemIndex::new(library, &tables, runner).tables_leading_to(item);
    let tables: Vec<_> = tables
        .into_iter()
        .filter(|table| paths.contains(&table.path()))
        .collect();
    let drops = TableDrops::of_each(library, &tables, scenario, runner);
    SourceSearch::run(item, &paths, &drops, &prop_tables(library))
}

/// The [`sources`] of every item that the library's tables name. Each table's odds are computed once.
pub fn sources_by_item(
    library: &Library,
    scenario: &Scenario,
    runner: &impl Runner,
) -> BTreeMap<ItemId, Vec<ItemSource>> {
    let tables: Vec<_> = library.tables().collect();
    let index = ItemIndex::new(library, &tables, runner);
    let drops = TableDrops::of_each(library, &tables, scenario, runner);
    let hidden = prop_tables(library);
    let items: Vec<_> = index.naming.keys().copied().collect();
    let sources = runner.map(&items, "items", |item| {
        SourceSearch::run(*item, &index.tables_leading_to(*item), &drops, &hidden)
    });
    items.into_iter().zip(sources).collect()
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
pub(super) fn items_and_affixes(table: &Table) -> Vec<ItemId> {
    [table.items(), affixes(table)].concat()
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

/// Leads from an item to the tables that name it, and from a table to the bags that hold it.
#[derive(Default)]
struct ItemIndex {
    naming: BTreeMap<ItemId, Vec<TablePath>>,
    bags: BTreeMap<TablePath, Vec<ItemId>>,
}

impl ItemIndex {
    fn new(library: &Library, tables: &[&Table], runner: &impl Runner) -> Self {
        let mut index = Self::default();
        let items = runner.map(tables, "tables", |table| items_and_affixes(table));
        for (table, items) in tables.iter().zip(items) {
            for item in items {
                index.naming.entry(item).or_default().push(table.path());
            }
        }
        for &item in index.naming.keys() {
            if let Some(table) = opens(library, item) {
                index.bags.entry(table).or_default().push(item);
            }
        }
        index
    }

    /// The tables that name the item, or a bag that leads to it.
    fn tables_leading_to(&self, item: ItemId) -> BTreeSet<TablePath> {
        let mut found = BTreeSet::new();
        let mut wanted = vec![item];
        while let Some(item) = wanted.pop() {
            for table in self.naming.get(&item).into_iter().flatten() {
                if found.insert(*table) {
                    wanted.extend(self.bags.get(table).into_iter().flatten());
                }
            }
        }
        found
    }
}

fn opens(library: &Library, item: ItemId) -> Option<TablePath> {
    library.item(item)?.opens
}

/// What all searches need of one table, so that none has to read all its rules.
struct TableDrops {
    odds: Odds,
    assumes: Vec<Assumption>,
    /// Those that can drop, and then those that cannot with these facts.
    items: IndexSet<ItemId>,
    bags: Vec<(ItemId, TablePath)>,
    affixes: IndexSet<ItemId>,
}

impl TableDrops {
    fn of_each(
        library: &Library,
        tables: &[&Table],
        scenario: &Scenario,
        runner: &impl Runner,
    ) -> BTreeMap<TablePath, Self> {
        let drops = runner.map(tables, "tables", |table| {
            let odds = table.odds(&scenario.encounter(table, library.occasion(table.path())));
            let available = odds.items.iter().map(|odds| odds.item);
            let items: IndexSet<_> = available.chain(odds.unavailable.iter().copied()).collect();
            let bags = items
                .iter()
                .filter_map(|id| Some((*id, opens(library, *id)?)));
            Self {
                assumes: Assumption::list(&odds, odds.encounter()),
                bags: bags.collect(),
                affixes: affixes(table).into_iter().collect(),
                items,
                odds,
            }
        });
        tables.iter().map(|table| table.path()).zip(drops).collect()
    }
}

struct SourceSearch<'a> {
    item: ItemId,
    /// The tables that lead to the item.
    paths: &'a BTreeSet<TablePath>,
    drops: &'a BTreeMap<TablePath, TableDrops>,
    /// What one opening of each bag gives, with all its ways combined.
    bag_contents: BTreeMap<TablePath, Option<ItemSource>>,
}

impl<'a> SourceSearch<'a> {
    /// `hidden` is the tables that only props roll.
    fn run(
        item: ItemId,
        paths: &'a BTreeSet<TablePath>,
        drops: &'a BTreeMap<TablePath, TableDrops>,
        hidden: &BTreeSet<TablePath>,
    ) -> Vec<ItemSource> {
        let mut search = Self {
            item,
            paths,
            drops,
            bag_contents: BTreeMap::new(),
        };
        let mut sources = Vec::new();
        for table in paths {
            let mut own = search.sources_in(*table);
            // The props of an affix are not followed from outside, so its table is the nearest source.
            own.retain(|source| source.prop.is_some() || !hidden.contains(&source.table));
            sources.extend(own);
        }
        sort_by_chance(&mut sources);
        sources
    }

    fn sources_in(&mut self, table: TablePath) -> Vec<ItemSource> {
        let Some(drops) = self.drops.get(&table) else {
            return Vec::new();
        };
        let item = self.item;
        let mut sources = Vec::new();
        if drops.affixes.contains(&item) {
            sources = ItemSource::in_props(drops, item);
        }
        let mut ways = Vec::new();
        if let Some(position) = drops.items.get_index_of(&item) {
            ways.push((Some(position), ItemSource::direct(drops, item)));
        }
        for &(id, bag) in drops.bags.iter().filter(|(id, _)| *id != item) {
            if let Some(contents) = self.open(bag) {
                let way =
                    ItemSource::direct(drops, id).through_bag(id, drops.odds.item(id), contents);
                ways.push((drops.items.get_index_of(&id), way));
            }
        }
        ways.sort_by_key(|(position, _)| *position);
        sources.extend(ways.into_iter().map(|(_, way)| way));
        sources
    }

    fn open(&mut self, bag: TablePath) -> Option<ItemSource> {
        if !self.paths.contains(&bag) {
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
