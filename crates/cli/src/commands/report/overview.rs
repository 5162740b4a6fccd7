//! The overview at the top of the team's page: its data, script and style.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use bevy_loot_core::{
    analysis::{self, Effort, GoalCounts, OverviewItem, OverviewSource, Scenario},
    format::printable,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{project::Project, render::progress::Parallel};

#[derive(Serialize)]
pub struct ReportOverview {
    json: String,
    script: String,
    style: &'static str,
}

impl ReportOverview {
    /// `paths` are those of the page's sections, in order.
    pub fn new(
        projects: &[Project],
        scenario: &Scenario,
        paths: Vec<&str>,
        has_goals: bool,
    ) -> Self {
        let mut rows = Vec::new();
        let mut sources: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        let overviews = Vec::from_iter(projects.iter().map(|project| {
            let (library, files) = (project.library(), &project.named);
            analysis::overview(library, files, scenario, Effort::Full, &Parallel)
        }));
        let mut items: Vec<OverviewItem> =
            overviews.iter().flat_map(|own| own.items.clone()).collect();
        items.sort_by_key(|item| (item.id.as_str(), item.name.is_none(), item.rarity.is_none()));
        items.dedup_by_key(|item| item.id);
        let most_sources = rows_for_each(items.len());
        let mut shortened = BTreeSet::new();
        for (project, overview) in projects.iter().zip(overviews) {
            let library = project.library();
            // Two asset roots may have the same path, so the page uses the one from the command line.
            let mut shown = BTreeMap::new();
            for mut row in overview.tables.into_iter().filter(|row| row.unit.is_some()) {
                let path = project.display_path(row.table);
                let file = project.display_path(row.table.file);
                let folder = Path::new(&file).parent().map(Path::to_string_lossy);
                row.folder = folder.unwrap_or_default().replace('\\', "/");
                if !has_goals {
                    row.problem.take_if(|_| row.goals.missed > 0);
                    row.goals = GoalCounts::default();
                }
                shown.insert(row.table, path.clone());
                rows.push((path, row));
            }
            for (item, found) in
                analysis::sources_by_item(library, scenario, most_sources, &Parallel)
            {
                if !found.is_complete {
                    shortened.insert(item.as_str());
                }
                let all = sources.entry(item.as_str()).or_default();
                all.extend(found.sources.iter().filter_map(|source| {
                    Some((
                        source.chance,
                        with_path(OverviewSource::from(source), shown.get(&source.table)?),
                    ))
                }));
            }
        }

        let tables = rows.iter().map(|(path, row)| with_path(row, path));
        let sources = sources.into_iter().map(|(item, mut found)| {
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            json!([
                item,
                Value::from_iter(found.into_iter().map(|(_, source)| source))
            ])
        });
        let mut data = json!({
            "overview": {"tables": Value::from_iter(tables), "items": items},
            "paths": paths,
            "shortened": shortened,
        });
        data["sources"] = Value::from_iter(sources);
        make_printable(&mut data);
        Self {
            // Without `<`, no name can end the script element.
            json: data.to_string().replace('<', "\\u003c"),
            // The editor imports it as a module. Here it is a part of the page's one script.
            script: include_str!("../../../web/overview/overview.js").replace("\nexport ", "\n"),
            style: include_str!("../../../web/overview/overview.css"),
        }
    }
}

/// The rows that each of `lists` lists may have, so that a browser can still open the page.
pub fn rows_for_each(lists: usize) -> usize {
    const ROWS: usize = 50_000;
    const LEAST: usize = 20;
    (ROWS / lists.max(1)).max(LEAST)
}

/// The page may be printed to a terminal, and its tables show names in this way too.
fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text).into_owned(),
        Value::Array(entries) => entries.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}

fn with_path(entry: impl Serialize, path: &str) -> Value {
    let mut entry = json!(entry);
    entry["table"] = path.into();
    entry
}
