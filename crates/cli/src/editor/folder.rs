//! The requests about the whole folder.

use bevy_loot_core::{
    analysis,
    analysis::{Effort, Overview, OverviewRow, OverviewSource, Runner, Scenario},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{api_error::ApiResult, job::Job};

/// Follows the files on disk, and says what is unsaved.
///
/// The page asks while it is visible, so a hidden editor costs nothing. Polling also sees a save on
/// a network drive.
pub fn status(job: &Job, _: IgnoredAny) -> ApiResult {
    let (disk, known_files) = {
        let workspace = job.workspace();
        (workspace.disk.clone(), workspace.known_files())
    };
    let stamps = disk.scan(&known_files);
    let mut workspace = job.workspace();
    let mut notices = workspace.restore_problems.clone();
    notices.extend(workspace.store_problem.clone());
    match stamps {
        Ok(stamps) => workspace.refresh(stamps),
        Err(failure) => notices.push(format!(
            "changes on disk are not followed now: {}",
            failure.message()
        )),
    }
    Ok(json!({
        "revision": workspace.revision,
        "folder": disk.folder.to_string_lossy(),
        "folder_from_root": disk.folder_from_root(),
        "first_file": disk.first_file,
        "unsaved": Vec::from_iter(workspace.unsaved()),
        "notices": notices,
    }))
}

/// The files in the editor's folder.
pub fn files(job: &Job, _: IgnoredAny) -> ApiResult {
    Ok(json!(job.workspace().listed()))
}

#[derive(Deserialize)]
pub struct OverviewRequest {
    /// The page first asks for rows that are quick, and then for those that are final.
    is_final: bool,
}

pub fn overview(job: &Job, request: OverviewRequest) -> ApiResult {
    let (library, files, cache) = {
        let workspace = job.workspace();
        (
            workspace.edited.clone(),
            workspace.listed(),
            workspace.rows.clone(),
        )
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
    Ok(json!(Overview::new(rows)))
}

#[derive(Deserialize)]
pub struct SourcesRequest {
    item: String,
}

/// Every way to get an item from the tables in the editor's folder.
pub fn sources(job: &Job, request: SourcesRequest) -> ApiResult {
    let (library, disk) = {
        let workspace = job.workspace();
        (workspace.edited.clone(), workspace.disk.clone())
    };
    let mut found = analysis::sources(&library, &request.item, &Scenario::default(), job);
    found.retain(|source| disk.is_listed(source.table.file));
    Ok(json!(Vec::from_iter(
        found.iter().map(OverviewSource::from)
    )))
}
