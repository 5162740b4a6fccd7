//! `loot where`.

use std::{collections::BTreeSet, path::PathBuf};

use bevy_loot_core::{
    Table,
    analysis::{self, ItemSource},
    internal::text::some_of,
};
use indexmap::IndexSet;
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::ScenarioFlags,
    project::{LoadFlags, Project},
    render::{
        figures::or_blank,
        output,
        page::{Grid, Page, figure, words},
        progress::Parallel,
        view,
    },
};

/// Which tables drop this, and how often?
///
/// Looks through nested tables and props, and into the bags that a table drops.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot where heroShard assets
  loot where twin_mask assets --set expert=true")]
pub struct WhereCommand {
    /// The item's id
    item: String,
    /// Table files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl WhereCommand {
    pub fn run(self) -> CommandResult {
        let projects = Project::open_valid(&self.paths, &self.load)?;
        let tables = || {
            projects
                .iter()
                .flat_map(|project| project.library().tables())
        };
        let scenario = self.scenario.scenario(tables())?;
        let mut sources = Vec::new();
        let mut missing_rules = Vec::new();
        let mut is_known = false;
        for project in &projects {
            let library = project.library();
            let found = analysis::sources(library, &self.item, &scenario, &Parallel);
            is_known |= !found.is_empty() || library.item(&self.item).is_some();
            for source in found {
                let table = library.table(source.table);
                missing_rules.extend(table.into_iter().flat_map(Table::missing_rules));
                if project.named.contains(&source.table.file) {
                    sources.push((project.display_path(source.table), source));
                }
            }
        }
        if !is_known {
            return Err(self.unknown(&projects));
        }
        output::warn_of_custom_rules(missing_rules);
        sources.sort_by(|(_, a), (_, b)| b.chance.total_cmp(&a.chance));
        if self.json {
            let mut entries = Vec::new();
            for (table, source) in sources {
                let mut entry = json!(source);
                entry["table"] = table.into();
                entries.push(entry);
            }
            output::json(&json!({"item": self.item, "sources": entries}))?;
        } else {
            page(&self.item, &sources).print()?;
        }
        Ok(ExitStatus::Success)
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

/// Each source comes with the path to show for its table.
fn page(item: &str, sources: &[(String, ItemSource)]) -> Page {
    let mut page = Page::default();
    if sources.is_empty() {
        page.title(format!("No table here drops {item}"));
    } else {
        page.title(format!("Where {item} drops"));
    }
    view::add_assumptions(
        &mut page,
        sources.iter().flat_map(|(_, source)| &source.assumes),
    );
    let rows = sources.iter().map(|(table, source)| {
        let bags: Vec<_> = source.via.iter().map(|bag| bag.as_str()).collect();
        [
            table.clone(),
            bags.join(" > "),
            or_blank(
                source
                    .prop
                    .map(|prop| format!("{prop} of {}", some_of(&source.on, 3))),
            ),
            source.chance_figure().percent(),
            source.chance_figure().one_in(),
            source.mean_figure().number(),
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
        words("when"),
    ];
    page.grid(Grid::new(columns, rows));
    if sources.iter().any(|(_, source)| !source.exact) {
        page.aside(view::ESTIMATE_NOTE);
    }
    page
}
