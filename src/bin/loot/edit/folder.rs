//! The requests about the whole folder.

use serde::de::IgnoredAny;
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
        Err(failure) => notices.push(format!("changes on disk are not followed now: {}", failure.message())),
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
