//! Finds the tables that lead to an item, directly or through bags.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    ItemId, Library, Odds, Symbol, Table,
    analysis::{
        assumptions::Assumption, collecting::later_items, runner::Runner, scenario::Scenario,
    },
    diagnostic::TablePath,
    odds::{Figure, Need, StackFilter, matching},
    plan::{Farm, FarmSource},
    state::Occasion,
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        sort::ColdSort,
    },
};

/// The tables that name `item` or a bag that leads to it, and the item together with those bags.
pub(super) fn tables_leading_to<'l>(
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

fn opens(library: &Library, item: ItemId) -> Option<TablePath> {
    library.item(item)?.opens
}

/// What the odds of one table say about one item. No bag is opened.
pub(super) struct Way {
    item: ItemId,
    table: TablePath,
    /// The prop that lists the item, if it is an affix.
    prop: Option<Symbol>,
    /// The items that can have it in that prop.
    pub(super) on: Vec<ItemId>,
    pub(super) chance: Figure,
    pub(super) mean: Figure,
    pub(super) next_kill: bool,
    /// It cannot drop on this kill, but it can on a later one.
    is_later: bool,
    /// Whether the figures also hold over many kills, with the bags opened.
    pub(super) is_steady: bool,
    when: Option<String>,
    pub(super) assumes: Vec<Assumption>,
    /// Its place among the table's ways.
    position: usize,
}

impl Way {
    /// The table's odds are not kept, since they have a row for each of its items.
    pub(super) fn all(
        library: &Library,
        table: &Table,
        scenario: &Scenario,
        is_wanted: impl Fn(ItemId) -> bool,
    ) -> Vec<Self> {
        let odds = table.odds(&scenario.encounter(table, library.occasion(table.path())));
        let assumes = Assumption::list(&odds, odds.encounter());
        let later: HashSet<_> = later_items(&odds).into_iter().collect();
        let depends_on = table.dependencies();
        let has_state = depends_on.pity || depends_on.owned || depends_on.has_memory();
        let mut dropped = odds.items.iter();
        let bags_matter = has_state && dropped.any(|row| opens(library, row.item).is_some());
        let never = |item| Self {
            item,
            table: table.path(),
            prop: None,
            on: Vec::new(),
            chance: Figure::exactly(0.0),
            mean: Figure::exactly(0.0),
            next_kill: false,
            is_later: later.contains(&item),
            is_steady: !(depends_on.kills || bags_matter || later.contains(&item)),
            when: None,
            assumes: assumes.clone(),
            position: 0,
        };

        let mut ways = Vec::new();
        for id in affixes(table).into_iter().filter(|id| is_wanted(*id)) {
            ways.extend(Self::in_props(&odds, id, || never(id)));
        }
        let items = odds.items.iter().map(|row| row.item);
        for item in items.chain(odds.unavailable.iter().copied()) {
            if !is_wanted(item) {
                continue;
            }
            let mut way = never(item);
            way.when = odds.conditions(item).map(str::to_owned);
            if let Some(row) = odds.item(item) {
                (way.chance, way.mean) = (row.chance_figure(), row.mean_figure());
                way.next_kill = row.next_kill;
            }
            ways.push(way);
        }
        for (position, way) in ways.iter_mut().enumerate() {
            way.position = position;
        }
        ways
    }

    /// One for each prop whose table names `id`.
    fn in_props(odds: &Odds, id: ItemId, never: impl Fn() -> Self) -> Vec<Self> {
        let table = odds.table();
        let mut rules = table.prop_rules();
        rules.retain(|rule| rule.ids().contains(&id));
        let by_item = table.props_by_item();
        let mut ways = Vec::new();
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
            let mut way = Self {
                prop: Some(prop),
                on,
                chance: found.chance,
                mean: found.mean,
                next_kill: found.next_kill,
                when: farm.plan().conditions(&Need::new(id, 1)).pop(),
                ..never()
            };
            way.assumes
                .extend(Assumption::of_props(table, odds.encounter()));
            ways.push(way);
        }
        ways
    }

    /// The most likely is first. No two ways of one item are equal.
    fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let place = |way: &Self| (way.table, way.position);
        let by_chance = other.chance.value.total_cmp(&self.chance.value);
        by_chance.then_with(|| place(self).cmp(&place(other)))
    }

    /// A number that is greater the more it gives, and 0 only if it never does.
    fn weight(&self) -> f64 {
        const TINY: f64 = 1e-30;
        let can_drop = self.is_later || self.chance.interval.high > 0.0;
        if can_drop {
            self.chance.value.max(TINY)
        } else {
            0.0
        }
    }
}

/// How one table leads to an item: by its own rules, or through a chain of bags.
#[derive(Clone)]
pub(super) struct Route<'w> {
    /// The bags, outermost first.
    pub(super) via: Vec<ItemId>,
    /// The way of the innermost table.
    pub(super) last: &'w Way,
    pub(super) when: Option<String>,
    /// It only orders routes: bags can share state, so it is not a chance.
    pub(super) weight: f64,
}

/// For each table, and each prop that lists the item: its routes, the likeliest first.
pub(super) type Routes<'w> = IndexMap<(TablePath, Option<Symbol>), Vec<Route<'w>>>;

/// Leads from an item to the tables that give it, and from a table to the bags that hold it.
pub(super) struct WayIndex<'l> {
    library: &'l Library,
    pub(super) ways: HashMap<ItemId, Vec<Way>>,
    /// The ways that are all kept. [`sorted`](Self::sorted) moves them to `ways`.
    pub(super) unlimited: Vec<Way>,
    /// The items of which some ways were left out.
    pub(super) shortened: HashSet<ItemId>,
    bags: BTreeMap<TablePath, Vec<ItemId>>,
    /// The tables that only props roll.
    hidden: BTreeSet<TablePath>,
}

impl<'l> WayIndex<'l> {
    pub(super) fn new(library: &'l Library) -> Self {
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
    pub(super) fn add(&mut self, way: Way, most: usize) {
        let (item, table) = (way.item, way.table);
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
    pub(super) fn sorted(mut self) -> Self {
        for way in self.unlimited.drain(..) {
            self.ways.entry(way.item).or_default().push(way);
        }
        for ways in self.ways.values_mut() {
            ways.cold_sort_by(Way::rank);
        }
        self
    }

    /// It searches outwards from the item, and leaves each table once, so a bag can hold itself.
    pub(super) fn routes(&self, item: ItemId, opens_bags: bool) -> Routes<'_> {
        let mut found = Routes::default();
        for way in self.ways.get(&item).into_iter().flatten() {
            found.entry((way.table, way.prop)).or_default().push(Route {
                via: Vec::new(),
                last: way,
                when: way.when.clone(),
                weight: way.weight(),
            });
        }
        // A route that can give the item goes first, so that a closed one does not hide it.
        for is_open in [true, false].into_iter().filter(|_| opens_bags) {
            self.follow_bags(is_open, &mut found);
        }
        // The props of an affix are not followed from outside, so its table is the nearest source.
        found.retain(|(table, prop), _| prop.is_some() || !self.hidden.contains(table));
        for routes in found.values_mut() {
            routes.cold_sort_by(|a, b| b.weight.total_cmp(&a.weight));
        }
        found
    }

    /// Adds the routes through bags that can give the item, or else those that cannot.
    fn follow_bags<'w>(&'w self, is_open: bool, found: &mut Routes<'w>) {
        let is_wanted = |route: &Route<'_>| (route.weight > 0.0) == is_open;
        let mut reached: IndexSet<_> = found.keys().copied().collect();
        reached.retain(|key| !is_open || found[key].iter().any(is_wanted));
        let mut next = 0;
        while let Some(&(table, prop)) = reached.get_index(next) {
            next += 1;
            let routes = found[&(table, prop)].iter();
            let Some(inner) = routes.max_by(|a, b| a.weight.total_cmp(&b.weight)).cloned() else {
                continue;
            };
            for &bag in self.bags.get(&table).into_iter().flatten() {
                let ways = self.ways.get(&bag).into_iter().flatten();
                for way in ways.filter(|way| way.prop.is_none()) {
                    let route = inner.inside(bag, way);
                    if is_wanted(&route) {
                        found.entry((way.table, prop)).or_default().push(route);
                        reached.insert((way.table, prop));
                    }
                }
            }
        }
    }
}

impl Route<'_> {
    /// The same route, from a table that drops its `bag` in this `way`.
    fn inside(&self, bag: ItemId, way: &Way) -> Self {
        let is_open = self.weight > 0.0 && way.weight() > 0.0;
        let bags = way.mean.value.max(way.weight());
        Self {
            via: [bag].into_iter().chain(self.via.iter().copied()).collect(),
            last: self.last,
            when: match (way.when.clone(), self.when.clone()) {
                (Some(outer), Some(inner)) => Some(format!("{outer}; in the bag, {inner}")),
                (outer, inner) => outer.or(inner),
            },
            weight: if is_open {
                (bags * self.weight).clamp(f64::MIN_POSITIVE, 1.0)
            } else {
                0.0
            },
        }
    }
}
