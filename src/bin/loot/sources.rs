//! `loot where`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use bevy_loot::{ItemId, Odds, Table, format::TablePath, odds::ItemOdds};
use serde::Serialize;

use crate::{
    args::{Loading, Setting},
    failure::{Failure, Outcome, Status},
    figures::{marked, number, one_in, percent},
    odds::view::or_blank,
    output,
    page::{Grid, Page, figure, words},
    project::{Project, warn_of_custom_rules},
    work,
};

/// Which tables drop this, and how often?
///
/// Looks through nested tables, and into the bags that a table drops.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot where heroShard assets
  loot where twin_mask assets --set expert=true")]
pub struct Where {
    /// The item's id
    item: String,
    /// Table files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

/// One way in which a table gives the item.
#[derive(Clone, Serialize)]
struct Source {
    table: String,
    /// The bags to open, outermost first. Where a bag has several ways, the likeliest.
    via: Vec<ItemId>,
    chance: f64,
    mean: f64,
    exact: bool,
    when: Option<String>,
}

impl Where {
    pub fn run(self) -> Outcome {
        let projects = Project::open_good(&self.paths, &self.loading)?;
        let tables = || projects.iter().flat_map(|project| project.library.tables());
        self.setting.check(tables())?;
        let (item, mut sources, mut is_named) = (ItemId::new(&self.item), Vec::new(), false);
        for project in &projects {
            let mut search = Search::new(project, item, &self.setting)?;
            is_named |= !search.odds.is_empty() || project.library.item(item).is_some();
            sources.extend(
                project
                    .tables()
                    .flat_map(|table| search.sources(table.path())),
            );
        }
        if !is_named {
            return Err(Failure::unknown(
                "item",
                &item,
                tables().flat_map(Table::items).collect::<BTreeSet<_>>(),
            ));
        }
        sources.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        if self.json {
            return output::json(&serde_json::json!({"item": item, "sources": sources}))
                .map(|()| Status::Fine);
        }
        let rows = sources.iter().map(|source| {
            let via: Vec<_> = source.via.iter().map(|bag| bag.as_str()).collect();
            let [chance, odds] = [percent, one_in].map(|shown| shown(source.chance));
            let when = or_blank(source.when.as_ref());
            [
                source.table.clone(),
                via.join(" > "),
                marked(chance, source.exact),
                odds,
                number(source.mean),
                when,
            ]
        });
        let mut page = Page::default();
        page.title(if sources.is_empty() {
            format!("No table here drops {item}")
        } else {
            format!("Where {item} drops")
        });
        let columns = [
            words("table"),
            words("in bag"),
            figure("chance"),
            figure("odds"),
            figure("mean"),
            words("when"),
        ];
        page.grid(Grid::new(columns, rows));
        if sources.iter().any(|source| !source.exact) {
            page.aside("~ marks an estimate.");
        }
        page.print().map(|()| Status::Fine)
    }
}

struct Search<'p> {
    project: &'p Project,
    item: ItemId,
    /// Of each table that names the item, or a bag that leads to it.
    odds: BTreeMap<TablePath, Odds>,
    /// What one opening gives, all ways together. `None` while that is being worked out.
    contents: BTreeMap<TablePath, Option<Source>>,
}

impl<'p> Search<'p> {
    fn new(project: &'p Project, item: ItemId, setting: &Setting) -> Result<Self, Failure> {
        let (library, bags) = (&project.library, project.bags());
        let tables: Vec<_> = library.tables().collect();
        let named = work::each(&tables, "tables", |table| table.items());
        let mut leading = BTreeSet::new();
        loop {
            let is_bag_for_it = |id: ItemId| {
                library
                    .item(id)
                    .and_then(|info| info.opens)
                    .is_some_and(|bag| leading.contains(&bag))
            };
            let leads = |items: &[ItemId]| items.iter().any(|id| *id == item || is_bag_for_it(*id));
            let found: BTreeSet<_> = tables
                .iter()
                .zip(&named)
                .filter(|(_, items)| leads(items))
                .map(|(table, _)| table.path())
                .collect();
            if std::mem::replace(&mut leading, found).len() == leading.len() {
                break;
            }
        }
        let tables: Vec<_> = tables
            .into_iter()
            .filter(|table| leading.contains(&table.path()))
            .collect();
        warn_of_custom_rules(tables.iter().flat_map(|table| table.missing_rules()));
        let odds = work::each(&tables, "tables", |table| {
            Ok((table.path(), table.odds(&setting.occasion(table, &bags)?)))
        });
        Ok(Self {
            project,
            item,
            odds: odds.into_iter().collect::<Result<_, Failure>>()?,
            contents: BTreeMap::new(),
        })
    }

    fn sources(&mut self, path: TablePath) -> Vec<Source> {
        let Some(odds) = self.odds.get(&path).cloned() else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for id in odds
            .items
            .iter()
            .map(|odds| odds.item)
            .chain(odds.unavailable.iter().copied())
        {
            let own = odds.item(id);
            let source = || Source {
                table: self.project.shown(path),
                via: Vec::new(),
                chance: own.map_or(0.0, |own| own.chance),
                mean: own.map_or(0.0, |own| own.mean),
                exact: own.is_none_or(|own| own.exact),
                when: odds.conditions(id).map(str::to_owned),
            };
            if id == self.item {
                found.push(source());
            } else if let Some(bag) = self.project.library.item(id).and_then(|info| info.opens) {
                let outer = source();
                found.extend(self.opened(bag).map(|inner| outer.through(id, own, inner)));
            }
        }
        found
    }

    fn opened(&mut self, bag: TablePath) -> Option<Source> {
        if let Some(known) = self.contents.get(&bag) {
            // A bag that holds itself is not opened again, so whatever leads through it is an estimate.
            let is_loop = known.is_none() && self.odds.contains_key(&bag);
            let looped = Source {
                table: String::new(),
                via: Vec::new(),
                chance: 0.0,
                mean: 0.0,
                exact: false,
                when: None,
            };
            return known.clone().or(is_loop.then_some(looped));
        }
        self.contents.insert(bag, None);
        let mut ways = self.sources(bag);
        ways.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        let all = ways.into_iter().reduce(|best, other| Source {
            chance: best.chance + other.chance * (1.0 - best.chance),
            mean: best.mean + other.mean,
            exact: best.exact && other.exact && other.chance == 0.0,
            ..best
        });
        self.contents.insert(bag, all.clone());
        all
    }
}

impl Source {
    /// From the figures of a bag and those of opening it. The chance is exact if a kill that drops the bag always
    /// drops the same number of them.
    fn through(self, bag: ItemId, bags: Option<&ItemOdds>, inner: Self) -> Self {
        let count = bags
            .filter(|bags| bags.chance > 0.0)
            .map_or(1.0, |bags| bags.mean / bags.chance);
        let is_fixed = bags.is_none_or(|bags| (count - *bags.amount.start() as f64).abs() < 1e-9);
        let when: Vec<_> = self.when.into_iter().chain(inner.when).collect();
        Self {
            table: self.table,
            via: std::iter::once(bag).chain(inner.via).collect(),
            chance: self.chance * (count * (-inner.chance).ln_1p()).exp_m1().abs(),
            mean: self.mean * inner.mean,
            exact: self.exact && inner.exact && (is_fixed || inner.chance == 1.0),
            when: (!when.is_empty()).then(|| when.join("; in the bag, ")),
        }
    }
}
