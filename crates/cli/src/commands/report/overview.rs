//! The overview at the top of the team's page: its data, script and style.

use std::{collections::BTreeMap, path::Path};

use bevy_loot_core::{
    analysis::{self, Effort, GoalCounts, Overview, OverviewSource, Scenario},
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
        for project in projects {
            let library = project.library();
            // Two asset roots may have the same path, so the page uses the one from the command line.
            let mut shown = BTreeMap::new();
            let overview =
                analysis::overview(library, &project.named, scenario, Effort::Full, &Parallel);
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
            for (item, found) in analysis::sources_by_item(library, scenario, &Parallel) {
                let all = sources.entry(item.as_str()).or_default();
                all.extend(found.iter().filter_map(|source| {
                    Some((
                        source.chance,
                        with_path(OverviewSource::from(source), shown.get(&source.table)?),
                    ))
                }));
            }
        }

        let (row_paths, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let overview = Overview::new(rows);
        let tables =
            (overview.tables.iter().zip(&row_paths)).map(|(row, path)| with_path(row, path));
        let sources = sources.into_iter().map(|(item, mut found)| {
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            json!([
                item,
                Value::from_iter(found.into_iter().map(|(_, source)| source))
            ])
        });
        let mut data = json!({
            "overview": {"tables": Value::from_iter(tables), "items": overview.items},
            "paths": paths,
            "sources": Value::from_iter(sources),
        });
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
