//! Which tables drop this item?

mod ways;

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use serde::Serialize;

use self::ways::{Route, Way, WayIndex, tables_leading_to};
use super::{
    assumptions::Assumption, income::per_kill, need::assumptions, runner::Runner,
    scenario::Scenario,
};
use crate::{
    ItemId, Library, Symbol,
    diagnostic::TablePath,
    odds::{Figure, Interval, MatchOdds, StackFilter},
    plan::{Farm, FarmSource},
    support::{collections::IndexSet, mutex::lock, sort::ColdSort},
};

/// What one table gives of an item: its own drops and the contents of its bags together.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemSource {
    /// The table.
    pub table: TablePath,
    /// The bags to open, outermost first. Of several such chains, the most likely.
    pub via: Vec<ItemId>,
    /// The outermost bags of the other chains.
    pub other_bags: Vec<ItemId>,
    /// The prop that lists it, if it is an affix. The figures are then those of the stacks that have it.
    pub prop: Option<Symbol>,
    /// The items that can have it in that prop.
    pub on: Vec<ItemId>,
    /// The chance of at least one from a kill and its bags, in the long run.
    pub chance: f64,
    /// The lowest that the true chance may be.
    pub low: f64,
    /// The highest that it may be.
    pub high: f64,
    /// The mean amount from a kill and its bags.
    pub mean: f64,
    /// The range of the true mean.
    pub mean_interval: Interval,
    /// Whether the chance is exact.
    pub exact: bool,
    /// Whether it stops dropping for good, so that the figures are those of the next kill.
    pub next_kill: bool,
    /// The figures with the bags left closed, if it comes both with and without a bag.
    pub direct: Option<MatchOdds>,
    /// The table's kills an hour, if `loot where` was given a rate for it.
    pub rate: Option<f64>,
    /// The mean amount an hour, at that rate.
    pub per_hour: Option<f64>,
    /// The conditions, in English.
    pub when: Option<String>,
    /// What the figures assume.
    pub assumes: Vec<Assumption>,
}

/// What [`sources_with`] counts. The default counts every stack, and opens bags.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceQuery {
    /// What the stacks must have besides the item, such as a prop.
    pub filter: StackFilter,
    /// The kills an hour of some tables. For those the loot clock runs.
    pub rates: BTreeMap<TablePath, f64>,
    /// The loot clock at the start, in seconds.
    pub clock: Option<f64>,
    /// Leaves the bags closed.
    pub closed_bags: bool,
}

/// Finds each of the library's tables that gives `item`, the most likely first.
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
    sources_with(library, item, scenario, &SourceQuery::default(), runner)
}

/// Like [`sources`], for some stacks or at some rates. The tables with a rate come first, by what
/// they give an hour.
pub fn sources_with(
    library: &Library,
    item: impl Into<ItemId>,
    scenario: &Scenario,
    query: &SourceQuery,
    runner: &impl Runner,
) -> Vec<ItemSource> {
    let item = item.into();
    let (tables, wanted) = tables_leading_to(library, item, runner);
    let ways = runner.map(&tables, "tables", |table| {
        Way::all(library, table, scenario, |id| wanted.contains(&id))
    });
    let mut index = WayIndex::new(library);
    index.unlimited.extend(ways.into_iter().flatten());
    let index = index.sorted();
    let routes = Vec::from_iter(index.routes(item, !query.closed_bags));
    let search = Search {
        library,
        item,
        scenario,
        query,
    };
    let mut sources = runner.map(&routes, "tables", |(key, own)| search.source(*key, own));
    sources.cold_sort_by(ItemSource::rank);
    sources
}

/// The likeliest [`sources`] of one item.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceList {
    /// The most likely is first.
    pub sources: Vec<ItemSource>,
    /// False if less likely ones are left out.
    pub is_complete: bool,
}

/// The [`sources`] of every item that the library's tables name. Each table's odds are computed once.
///
/// Each list has at most `most` sources, so that memory does not grow as tables times items. Where
/// many tables drop large bags, a list can end sooner, so that the time does not either.
pub fn sources_by_item(
    library: &Library,
    scenario: &Scenario,
    most: usize,
    runner: &impl Runner,
) -> BTreeMap<ItemId, SourceList> {
    /// The rules that may be walked for all items together: a few seconds.
    const BUDGET: usize = 3_000_000;
    const LEAST: usize = 3;
    let tables: Vec<_> = library.tables().collect();
    let index = Mutex::new(WayIndex::new(library));
    runner.map(&tables, "tables", |table| {
        let ways = Way::all(library, table, scenario, |_| true);
        let mut index = lock(&index);
        ways.into_iter().for_each(|way| index.add(way, most));
    });
    let index = index.into_inner().unwrap_or_else(PoisonError::into_inner);
    let index = index.sorted();
    let items: Vec<_> = index.ways.keys().copied().collect();
    let sources = runner.map(&items, "items", |item| {
        // What a bag gives is known only if none of its ways was left out.
        let mut routes = Vec::from_iter(index.routes(*item, !index.shortened.contains(item)));
        routes.cold_sort_by(|(_, a), (_, b)| b[0].weight.total_cmp(&a[0].weight));
        let search = Search {
            library,
            item: *item,
            scenario,
            query: &SourceQuery::default(),
        };
        let mut work = 0;
        let mut sources = Vec::new();
        for (key, own) in routes.iter().take(most) {
            if work > BUDGET / items.len() && sources.len() >= LEAST {
                break;
            }
            work += search.work(own);
            sources.push(search.source(*key, own));
        }
        sources.cold_sort_by(ItemSource::rank);
        SourceList {
            is_complete: sources.len() == routes.len() && !index.shortened.contains(item),
            sources,
        }
    });
    items.into_iter().zip(sources).collect()
}

struct Search<'a> {
    library: &'a Library,
    item: ItemId,
    scenario: &'a Scenario,
    query: &'a SourceQuery,
}

impl Search<'_> {
    /// `routes` has the likeliest first, and is not empty.
    fn source(
        &self,
        (table, prop): (TablePath, Option<Symbol>),
        routes: &[Route<'_>],
    ) -> ItemSource {
        // What cannot drop is described only if nothing can.
        let open = routes.iter().take_while(|route| route.weight > 0.0).count();
        let routes = if open > 0 { &routes[..open] } else { routes };
        let mut chains = routes.iter().filter(|route| !route.via.is_empty());
        let via = chains
            .next()
            .map(|route| route.via.clone())
            .unwrap_or_default();
        let other_bags = chains
            .map(|route| route.via[0])
            .filter(|bag| *bag != via[0]);
        let other_bags: IndexSet<_> = other_bags.collect();
        let conditions: Option<IndexSet<_>> = routes.iter().map(|own| own.when.clone()).collect();
        let on: IndexSet<_> = routes
            .iter()
            .flat_map(|own| &own.last.on)
            .copied()
            .collect();

        let way = routes[0].last;
        let rate = self.query.rates.get(&table).copied();
        let is_plain =
            via.is_empty() && way.is_steady && self.query.filter == StackFilter::default();
        let has_clock = rate.is_some() || self.query.clock.is_some();
        let mut direct = None;
        let mut found = MatchOdds {
            chance: Figure::exactly(0.0),
            mean: Figure::exactly(0.0),
            next_kill: false,
        };
        let mut assumes = way.assumes.clone();
        if is_plain && !has_clock {
            (found.chance, found.mean, found.next_kill) = (way.chance, way.mean, way.next_kill);
        } else if (open > 0 || has_clock)
            && let Some(closed) = self.farm(table, rate)
        {
            let filter = self.filter(prop);
            let mut farm = closed.clone();
            if !self.query.closed_bags {
                farm = farm.opening_bags(self.library);
                farm.encounter = self.scenario.encounter_for(farm.tables());
            }
            if farm.plan().endless_bag().is_some() {
                // A kill whose bags never end has no figures.
                found.chance = Figure::new(0.0, Interval::ANY_CHANCE, false);
                found.mean = Figure::new(0.0, Interval::ANY_COUNT, false);
            } else {
                found = per_kill(&farm, &filter).unwrap_or(found);
            }
            if !via.is_empty() && routes.iter().any(|route| route.via.is_empty()) {
                direct = per_kill(&closed, &filter);
            }
            assumes = assumptions(&farm.plan());
        }
        ItemSource {
            table,
            other_bags: other_bags.into_iter().collect(),
            via,
            prop,
            on: on.into_iter().collect(),
            chance: found.chance.value,
            low: found.chance.interval.low,
            high: found.chance.interval.high,
            mean: found.mean.value,
            mean_interval: found.mean.interval,
            exact: found.chance.exact,
            next_kill: found.next_kill,
            direct,
            rate,
            per_hour: rate.map(|rate| {
                if found.next_kill {
                    0.0
                } else {
                    rate * found.mean.value
                }
            }),
            when: conditions.map(|all| Vec::from_iter(all).join("; or ")),
            assumes,
        }
    }

    /// About how many rules are walked to open the bags of these routes.
    fn work(&self, routes: &[Route<'_>]) -> usize {
        const STATES: usize = 30;
        let bags = routes.iter().flat_map(|route| &route.via);
        let tables = bags.filter_map(|bag| self.library.table(self.library.item(*bag)?.opens?));
        let walks = tables.map(|table| {
            let depends_on = table.dependencies();
            let has_state = depends_on.pity || depends_on.owned || depends_on.has_memory();
            table.nodes().len() * if has_state { STATES } else { 1 }
        });
        walks.sum()
    }

    fn farm(&self, table: TablePath, rate: Option<f64>) -> Option<Farm> {
        let mut source = FarmSource::new(self.library.table(table)?);
        source.rate = rate;
        source.occasion = Some(self.library.occasion(table));
        let farm = self.scenario.farm([source]);
        Some(match self.query.clock {
            Some(seconds) => farm.at_clock(seconds),
            None => farm,
        })
    }

    fn filter(&self, prop: Option<Symbol>) -> StackFilter {
        let mut filter = self.query.filter.clone();
        filter.items.clear();
        match prop {
            Some(prop) => filter.has(prop, self.item),
            None => filter.with_item(self.item),
        }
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

    /// Whether the table cannot give the item at all, in this scenario.
    pub(crate) fn never_drops(&self) -> bool {
        self.high == 0.0
    }

    /// Orders sources from the best: by what an hour gives, and then by the chance.
    pub(crate) fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let hourly = |own: &Self| own.per_hour.unwrap_or(-1.0);
        (self.never_drops().cmp(&other.never_drops()))
            .then(hourly(other).total_cmp(&hourly(self)))
            .then(other.chance.total_cmp(&self.chance))
            .then((self.table, self.prop).cmp(&(other.table, other.prop)))
    }
}
