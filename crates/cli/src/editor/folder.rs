//! The requests about the whole folder.

use bevy_loot_core::analysis::{
    self, Effort, Overview, OverviewRow, OverviewSource, Runner, Scenario,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{api_error::ApiResult, job::Job};

/// Follows the files on disk, and says what is unsaved.
///
/// The page asks while it is visible, so a hidden editor costs nothing. Polling also sees a save on
/// a network drive.
pub fn status(job: &Job, _: IgnoredAny) -> ApiResult {
    let watcher = job.session().project.watcher.clone();
    let changed = watcher.poll();
    let mut session = job.session();
    let mut notices = session.restore_problems.clone();
    notices.extend(session.store_problem.clone());
    match changed {
        Ok(changed) => session.reload(&changed),
        Err(failure) => notices.push(format!(
            "changes on disk are not followed now: {}",
            failure.message()
        )),
    }
    Ok(json!({
        "revision": session.revision,
        "folder": session.fence.folder.to_string_lossy(),
        "folder_from_root": session.fence.folder_from_root(),
        "first_file": session.fence.first_file,
        "unsaved": Vec::from_iter(session.unsaved()),
        "notices": notices,
    }))
}

/// The files in the editor's folder.
pub fn files(job: &Job, _: IgnoredAny) -> ApiResult {
    Ok(json!(job.session().listed()))
}

#[derive(Deserialize)]
pub struct OverviewRequest {
    /// The page first asks for rows that are quick, and then for those that are final.
    is_final: bool,
}

pub fn overview(job: &Job, request: OverviewRequest) -> ApiResult {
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
    Ok(json!(Overview::new(rows)))
}

#[derive(Deserialize)]
pub struct SourcesRequest {
    item: String,
}

/// Every way to get an item from the tables in the editor's folder.
pub fn sources(job: &Job, request: SourcesRequest) -> ApiResult {
    let (library, fence) = {
        let session = job.session();
        (session.edited(), session.fence.clone())
    };
    let mut found = analysis::sources(&library, &request.item, &Scenario::default(), job);
    found.retain(|source| fence.is_listed(source.table.file));
    Ok(json!(Vec::from_iter(
        found.iter().map(OverviewSource::from)
    )))
}
