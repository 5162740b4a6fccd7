//! The requests about the whole folder.

use std::collections::BTreeSet;

use bevy_loot_core::{
    ItemId, Symbol,
    analysis::{self, Effort, Overview, OverviewRow, OverviewSource, Runner, Scenario},
    format::{FilePath, TablePath},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::ApiResult,
    games::Live,
    job::{EmptyRequest, Job},
    plans::{NamedPlan, PlansRequest, plans},
};

#[derive(Serialize, JsonSchema)]
pub struct Status {
    revision: u64,
    folder: String,
    folder_from_root: Option<FilePath>,
    /// The file that the command was given.
    first_file: Option<FilePath>,
    unsaved: Vec<FilePath>,
    notices: Vec<String>,
    /// How many games are connected, if the live link is on.
    games: Option<usize>,
}

/// Follows the files on disk, and says what is unsaved.
///
/// The page asks while it is visible, so a hidden editor costs nothing. Polling also sees a save on
/// a network drive.
pub fn status(job: &Job, _: EmptyRequest) -> ApiResult<Status> {
    let watcher = job.session().project.watcher.clone();
    let changed = watcher.poll();
    let mut session = job.session();
    let mut notices = session.restore_problems.clone();
    notices.extend(session.store_problem.clone());
    notices.extend(session.live.iter().flat_map(Live::notices));
    match changed {
        Ok(changed) => session.reload(&changed),
        Err(failure) => notices.push(format!(
            "changes on disk are not followed now: {}",
            failure.message()
        )),
    }
    Ok(Status {
        revision: session.revision,
        folder: session.fence.folder.to_string_lossy().into_owned(),
        folder_from_root: session.fence.folder_from_root(),
        first_file: session.fence.first_file,
        unsaved: session.unsaved().collect(),
        notices,
        games: session.live.as_ref().map(Live::connected_games),
    })
}

/// All that a search can find by name.
#[derive(Serialize, JsonSchema)]
pub struct Directory {
    /// The files in the editor's folder.
    files: BTreeSet<FilePath>,
    /// The workbooks and the CSV files under the root that need a mapping file.
    sheets: Vec<FilePath>,
    plans: Vec<NamedPlan>,
    tables: Vec<NamedTable>,
    items: Vec<NamedItem>,
}

#[derive(Serialize, JsonSchema)]
struct NamedTable {
    file: FilePath,
    name: Option<Symbol>,
    title: String,
}

#[derive(Serialize, JsonSchema)]
struct NamedItem {
    item: ItemId,
    name: Option<String>,
}

pub fn directory(job: &Job, _: EmptyRequest) -> ApiResult<Directory> {
    let (library, files, disk) = {
        let session = job.session();
        (
            session.edited(),
            session.listed(),
            session.project.disk.clone(),
        )
    };
    let mut tables = Vec::new();
    let mut items = BTreeSet::new();
    for table in library.tables() {
        let TablePath { file, name } = table.path();
        if files.contains(&file) {
            let title = analysis::table_title(table);
            tables.push(NamedTable { file, name, title });
            items.extend(table.items());
        }
    }
    let items = items.into_iter().map(|item| NamedItem {
        item,
        name: library.item(item).and_then(|info| info.name.clone()),
    });
    let items = items.collect();
    Ok(Directory {
        sheets: disk.search_sheets()?,
        plans: plans(job, PlansRequest::default())?,
        files,
        tables,
        items,
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct OverviewRequest {
    /// The page first asks for rows that are quick, and then for those that are final.
    is_final: bool,
}

pub fn overview(job: &Job, request: OverviewRequest) -> ApiResult<Overview> {
    let (library, files, cache) = {
        let session = job.session();
        (session.edited(), session.listed(), session.rows.clone())
    };
    let effort = if request.is_final {
        Effort::Full
    } else {
        Effort::Quick
    };
    let rows = job.map(&Overview::paths(&library, &files), "tables", |&path| {
        cache.get_or_compute(&library, path, || {
            OverviewRow::new(&library, path, &Scenario::default(), effort)
        })
    });
    Ok(Overview::new(&library, rows))
}

#[derive(Deserialize, JsonSchema)]
pub struct SourcesRequest {
    item: String,
}

/// Every way to get an item from the tables in the editor's folder.
pub fn sources(job: &Job, request: SourcesRequest) -> ApiResult<Vec<OverviewSource>> {
    let (library, fence) = {
        let session = job.session();
        (session.edited(), session.fence.clone())
    };
    let mut found = analysis::sources(&library, &request.item, &Scenario::default(), job);
    found.retain(|source| fence.is_listed(source.table.file));
    Ok(found.iter().map(OverviewSource::from).collect())
}
