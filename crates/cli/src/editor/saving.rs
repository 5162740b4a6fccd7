//! Shows what a save would do, and saves.

use std::collections::BTreeSet;

use bevy_loot_core::{
    analysis::{self, Assumption, GoalChange, Impact},
    format::FilePath,
    odds::GoalStatus,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    editing::check_writable,
    file_view::Problem,
    job::Job,
};
use crate::{
    editing::line_diff::{ChangedLine, changed_lines},
    project::write::{Replacement, replace_files},
    render::{
        changes::{add_overlays, add_warnings, changes_page},
        page::Page,
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct ReviewRequest {
    /// The drafts to save together.
    files: BTreeSet<FilePath>,
}

#[derive(Serialize, JsonSchema)]
pub struct Review {
    revision: u64,
    files: Vec<ReviewedFile>,
    errors: Vec<Problem>,
}

#[derive(Serialize, JsonSchema)]
struct ReviewedFile {
    file: FilePath,
    is_new: bool,
    has_conflict: bool,
    lines: Vec<ChangedLine>,
}

/// The changed lines, and the errors that would refuse the save.
pub fn review(job: &Job, request: ReviewRequest) -> ApiResult<Review> {
    let session = job.session();
    let after = session.saved_with(&request.files)?;
    let errors = analysis::edit_errors(&session.saved(), &after, &request.files);
    let mut files = Vec::new();
    for file in session.unsaved() {
        let on_disk = session.on_disk(file);
        files.push(ReviewedFile {
            file,
            is_new: on_disk.is_none(),
            has_conflict: session.has_conflict(file),
            lines: changed_lines(file, on_disk.unwrap_or_default(), session.bytes(file)?),
        });
    }
    Ok(Review {
        revision: session.revision,
        files,
        errors: Problem::list(&after, None, &errors),
    })
}

#[derive(Serialize, JsonSchema)]
pub struct ImpactView {
    breaks_goals: bool,
    /// Whether players would lose something that they have saved. `goals` says what.
    loses_progress: bool,
    goals: Page,
    odds: Page,
}

/// What the save would change in the odds and the goals of every table.
pub fn impact(job: &Job, request: ReviewRequest) -> ApiResult<ImpactView> {
    let (before, after) = {
        let session = job.session();
        (session.saved(), session.saved_with(&request.files)?)
    };
    let mut impact = analysis::impact(&before, &after, &request.files, job);
    // Its text names a flag of `loot diff`. Later kills are compared in any case.
    impact
        .diff
        .assumes
        .retain(|one| *one != Assumption::FirstKill);
    let is_broken = |goal: &GoalChange| goal.after.status != GoalStatus::Met;
    Ok(ImpactView {
        breaks_goals: impact.goals.iter().any(is_broken),
        loses_progress: !impact.diff.losses.is_empty(),
        goals: goals_page(&impact),
        odds: changes_page(&impact.diff),
    })
}

fn goals_page(impact: &Impact) -> Page {
    let mut page = Page::default();
    add_overlays(&mut page, impact);
    add_warnings(&mut page, &impact.diff, usize::MAX);
    if impact
        .goals
        .iter()
        .all(|goal| goal.after.status == GoalStatus::Met)
    {
        page.good("No goal of a table is broken.");
    }
    page
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveRequest {
    files: BTreeSet<FilePath>,
    /// That of the review, so that what is saved is what was shown.
    revision: u64,
}

pub fn save(job: &Job, request: SaveRequest) -> ApiResult<()> {
    let mut session = job.session();
    let files = &request.files;
    for &file in files {
        check_writable(&session, file)?;
        if !session.unsaved().any(|unsaved| unsaved == file) {
            return Err(ApiError::invalid(format!("`{file}` has no unsaved edits")));
        }
    }
    let errors = analysis::edit_errors(&session.saved(), &session.saved_with(files)?, files);
    if let Some(error) = errors.first() {
        return Err(ApiError::invalid(format!(
            "nothing was saved, because of an error: {error}"
        )));
    }

    // This comes last, to leave another program the least time to write in between.
    session.reload(files);
    if let Some(file) = files.iter().find(|file| session.has_conflict(**file)) {
        return Err(ApiError::outdated(format!(
            "nothing was saved, because `{file}` changed on disk"
        )));
    }
    if request.revision != session.revision {
        return Err(ApiError::outdated(
            "nothing was saved, because the files changed after this review",
        ));
    }
    let mut replacements = Vec::new();
    for &file in files {
        replacements.push(Replacement {
            path: check_writable(&session, file)?,
            old: session.on_disk(file),
            new: session.bytes(file)?,
        });
    }
    let result = replace_files(&replacements).map_err(ApiError::invalid);
    session.reload(files);
    result
}
