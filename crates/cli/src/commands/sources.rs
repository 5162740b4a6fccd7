//! `loot where`.

use std::{collections::BTreeSet, path::PathBuf};

use bevy_loot_core::{
    Table,
    analysis::{self, Assumption, ItemSource, StackFilter, StackNames},
    format::{Rate, TablePath, TimeUnit},
    internal::{
        ItemSourceExt, RateExt, SourceQuery, sources_with,
        text::{counted, some_of},
    },
    state::Occasion,
};
use indexmap::IndexSet;
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{
        ScenarioFlags,
        farm::{PlayFlags, path_and_rate},
        props::PropFlags,
    },
    project::{LoadFlags, Project, files},
    render::{
        figures::or_blank,
        output,
        page::{Grid, Page, figure, words},
        progress::Parallel,
        view,
        wait::GIVE_A_RATE,
    },
};

/// Which tables drop this, and how often?
///
/// Looks through nested tables and props. Each table's own drops and its bags are counted together.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot where heroShard assets
  loot where twin_mask assets --set expert=true
  loot where gold assets/wolves@60/h assets/ogre.loot.ron@2/h
  loot where sword assets --has prefixes=keen")]
pub struct WhereCommand {
    /// The item's id
    item: String,
    /// Table files, or folders to search for them. With rates, as in bosses@2/h, the list is ranked by the hour
    #[arg(required = true, value_name = "PATH[@RATE]", value_parser = path_and_rate)]
    paths: Vec<(PathBuf, Option<Rate>)>,
    #[command(flatten)]
    props: PropFlags,
    /// Also lists the tables that cannot drop it with these facts
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    play: PlayFlags,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

/// The tables that one path on the command line names.
struct Selection {
    /// An absolute path to a file or a folder.
    path: PathBuf,
    /// The name after `#`.
    name: Option<String>,
    rate: Option<Rate>,
}

impl Selection {
    fn has(&self, project: &Project, table: TablePath) -> bool {
        project.disk.path(table.file).starts_with(&self.path)
            && (self.name.is_none() || self.name.as_deref() == table.name.as_deref())
    }

    /// Its rate is not for a bag, nor for the named tables that a file's `drops` are made of, unless it names them.
    fn rate_for(&self, project: &Project, table: &Table) -> Option<Rate> {
        let path = table.path();
        let is_part = path.name.is_some() && table.file().document().drops.is_some();
        let is_bag = project.library().occasion(path) == Occasion::Opening;
        let is_named = self.name.is_some() || (path.name.is_none() && self.path.is_file());
        self.rate
            .filter(|_| self.has(project, path) && (is_named || !(is_part || is_bag)))
    }
}

impl WhereCommand {
    pub fn run(self) -> CommandResult {
        let (mut paths, mut selections) = (Vec::new(), Vec::new());
        for (path, rate) in &self.paths {
            let (file, name) = files::split_table(path);
            paths.push(file.to_owned());
            selections.push(Selection {
                path: files::absolute_path(file)?,
                name: name.map(str::to_owned),
                rate: *rate,
            });
        }
        let projects = Project::open_valid(&paths, &self.load)?;
        for selection in selections.iter().filter(|own| own.name.is_some()) {
            let mut tables = projects
                .iter()
                .flat_map(|own| own.tables().map(move |table| (own, table.path())));
            if !tables.any(|(project, table)| selection.has(project, table)) {
                let names = projects
                    .iter()
                    .flat_map(Project::tables)
                    .filter_map(|own| own.path().name);
                return Err(Failure::unknown(
                    "table",
                    selection.name.as_deref().unwrap_or_default(),
                    names,
                ));
            }
        }
        let tables = || projects.iter().flat_map(|own| own.library().tables());
        let scenario = self.scenario.scenario(tables())?;
        let mut query = SourceQuery::default();
        query.filter = self.filter(tables())?;
        query.clock = self.play.clock;
        query.closed_bags = self.play.closed_bags;

        let mut sources = Vec::new();
        let mut missing_rules = Vec::new();
        let mut is_known = false;
        for project in &projects {
            let library = project.library();
            let rates = project.tables().filter_map(|table| {
                let mut latest_first = selections.iter().rev();
                let rate = latest_first.find_map(|own| own.rate_for(project, table))?;
                Some((table.path(), rate.per_hour()))
            });
            query.rates = rates.collect();
            let found = sources_with(library, &self.item, &scenario, &query, &Parallel);
            is_known |= !found.is_empty() || library.item(&self.item).is_some();
            for source in found {
                let table = library.table(source.table);
                missing_rules.extend(table.into_iter().flat_map(Table::missing_rules));
                let is_selected = selections.iter().any(|own| own.has(project, source.table));
                if is_selected && project.named.contains(&source.table.file) {
                    sources.push((project.display_path(source.table), source));
                }
            }
        }
        if !is_known {
            return Err(self.unknown(&projects));
        }
        output::warn_of_custom_rules(missing_rules);
        sources.sort_by(|(_, a), (_, b)| a.rank(b));
        if self.json {
            let mut entries = Vec::new();
            for (table, source) in sources {
                let mut entry = json!(source);
                entry["table"] = table.into();
                entries.push(entry);
            }
            output::json(&json!({"item": self.item, "sources": entries}))?;
        } else {
            let unit = Rate::common_unit(selections.iter().filter_map(|own| own.rate));
            self.page(&query.filter, &sources, unit.unwrap_or(TimeUnit::Hour))
                .print()?;
        }
        Ok(ExitStatus::Success)
    }

    fn filter<'t>(&self, tables: impl Iterator<Item = &'t Table>) -> Result<StackFilter, Failure> {
        let mut filter = [StackFilter::default()];
        if !self.props.is_empty() {
            let names = StackNames::new(tables);
            // An affix has no props of its own: the tests are about the stack that has it.
            if names.items().iter().any(|item| *item == *self.item) {
                filter = [StackFilter::item(&self.item)];
            }
            self.props.apply(&mut filter, &names)?;
        }
        let [filter] = filter;
        Ok(filter)
    }

    /// Each source comes with the path to show for its table.
    fn page(&self, filter: &StackFilter, sources: &[(String, ItemSource)], unit: TimeUnit) -> Page {
        let dropping = sources.partition_point(|(_, source)| !source.never_drops());
        let shown = if self.all {
            sources
        } else {
            &sources[..dropping]
        };
        let subject = match filter.to_string() {
            _ if self.props.is_empty() => self.item.clone(),
            stacks if stacks.starts_with(&self.item) => stacks,
            stacks => format!("{} on {stacks}", self.item),
        };
        let mut page = Page::default();
        if dropping == 0 {
            page.title(format!("No table here drops {subject}"));
        } else {
            page.title(format!("Where {subject} drops"));
        }
        // The facts of a table that is left out may be why it never drops.
        let left_out = sources[shown.len()..]
            .iter()
            .flat_map(|(_, own)| &own.assumes);
        let facts =
            left_out.filter(|own| matches!(own, Assumption::Facts(_) | Assumption::Defaults(_)));
        let assumes = shown.iter().flat_map(|(_, own)| &own.assumes);
        view::add_assumptions(&mut page, assumes.chain(facts));
        page.grid(grid(shown, unit));
        if shown.len() < sources.len() {
            let tables = counted(sources.len() - shown.len(), "table");
            page.aside(format!(
                "Left out: {tables} that cannot drop it with these facts. --all gives the conditions."
            ));
        }
        let is_timed =
            |own: &ItemSource| own.next_kill && own.assumes.contains(&Assumption::NoResets);
        if let Some((table, _)) = shown.iter().find(|(_, own)| is_timed(own)) {
            page.aside(format!("{GIVE_A_RATE}, as in {table}@1/h."));
        }
        if shown.iter().any(|(_, source)| !source.exact) {
            page.aside(view::ESTIMATE_NOTE);
        }
        page
    }

    fn unknown(&self, projects: &[Project]) -> Failure {
        const MAX_SUGGESTED: usize = 5;
        let libraries = projects.iter().map(|project| project.library());
        let similar = libraries
            .clone()
            .flat_map(|own| analysis::similar_items(own, &self.item));
        let similar: IndexSet<_> = similar.map(|item| format!("`{item}`")).collect();
        let similar: Vec<_> = similar.into_iter().take(MAX_SUGGESTED).collect();
        if similar.is_empty() {
            let tables = libraries.flat_map(|library| library.tables());
            let items: BTreeSet<_> = tables.flat_map(Table::items).collect();
            return Failure::unknown("item", &self.item, items);
        }
        let similar = similar.join(" or ");
        Failure::usage(format!(
            "there is no item `{}`; did you mean {similar}?",
            self.item
        ))
    }
}

fn grid(sources: &[(String, ItemSource)], unit: TimeUnit) -> Grid {
    let rows = sources.iter().map(|(table, source)| {
        let chain: Vec<_> = source.via.iter().map(|bag| bag.as_str()).collect();
        let mut bags = vec![chain.join(" > ")];
        bags.extend(source.other_bags.iter().map(ToString::to_string));
        let prop = source.prop;
        let rate = source.rate.filter(|_| !source.next_kill);
        [
            table.clone(),
            some_of(&bags, 3),
            or_blank(prop.map(|prop| format!("{prop} of {}", some_of(&source.on, 3)))),
            source.chance_figure().percent(),
            source.chance_figure().one_in(),
            source.mean_figure().number(),
            or_blank(rate.map(|rate| source.mean_figure().times(rate / unit.per_hour()).number())),
            or_blank(source.direct.map(|direct| direct.chance.percent())),
            or_blank(source.next_kill.then_some("next kill")),
            or_blank(source.when.as_ref()),
        ]
    });
    let columns = [
        words("table"),
        words("in bag"),
        words("in prop"),
        figure("chance"),
        figure("odds"),
        figure("mean"),
        figure(unit.each()),
        figure("without bags"),
        words("only for"),
        words("when"),
    ];
    Grid::new(columns, rows)
}
