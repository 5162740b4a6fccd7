//! The requests that change drafts. None of them writes a table file.

use std::collections::{BTreeMap, BTreeSet};

use bevy_loot::{
    Diagnostics,
    format::{
        FilePath, Syntax,
        edit::{self, Edit},
    },
};
use serde::Deserialize;
use serde_json::json;

use super::{
    api_error::{ApiError, ApiResult},
    draft::Draft,
    file_view,
    job::Job,
    line_diff,
    workspace::Workspace,
};

#[derive(Deserialize)]
pub struct ChangeRequest {
    file: FilePath,
    /// The [`file_view::version`] that the page shows.
    version: String,
    change: Change,
    /// Changes that follow each other with the same gesture are one step to undo.
    gesture: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Edit(Edit),
    /// The whole text, which may have errors.
    Text(String),
    Undo,
    Redo,
    /// Goes back to the file on disk.
    Discard,
    /// After a conflict: lets the next save replace the file on disk.
    KeepDraft,
    /// After a conflict: makes the draft's edits in the file on disk.
    Merge,
}

/// Returns the file as it is afterwards, or `null` if a new file was discarded.
pub fn change(job: &Job, request: ChangeRequest) -> ApiResult {
    let mut workspace = job.workspace();
    let file = request.file;
    if !matches!(request.change, Change::Discard) {
        check_writable(&workspace, file)?;
    }
    let bytes = workspace.bytes(file)?;
    if request.version != file_view::version(&workspace, file) {
        return Err(changed_meanwhile());
    }
    let on_disk = workspace.on_disk(file).map(<[u8]>::to_vec);
    let rebase = |bytes: Vec<u8>, base| {
        move |draft: &mut Draft| {
            draft.set(bytes, None);
            draft.base = base;
        }
    };
    match request.change {
        Change::Edit(change) => {
            let bytes = edit::apply(file, bytes, &change).map_err(refusal)?;
            workspace.edit(file, |draft| draft.set(bytes, request.gesture));
        }
        Change::Text(text) => {
            let bytes = edit::from_text(file, bytes, &text).map_err(refusal)?;
            workspace.edit(file, |draft| draft.set(bytes, request.gesture));
        }
        Change::Undo => workspace.edit(file, Draft::undo),
        Change::Redo => workspace.edit(file, Draft::redo),
        Change::KeepDraft => workspace.edit(file, |draft| draft.base = on_disk),
        Change::Discard => match on_disk.clone() {
            Some(bytes) => workspace.edit(file, rebase(bytes, on_disk)),
            None => {
                workspace.remove_draft(file);
                return Ok(json!(null));
            }
        },
        Change::Merge => {
            let base = workspace
                .draft(file)
                .and_then(|draft| draft.base.as_deref());
            let merged = on_disk.as_deref().and_then(|on_disk| {
                line_diff::merge(file, base.unwrap_or_default(), bytes, on_disk)
            });
            let merged =
                merged.ok_or_else(|| ApiError::invalid("both versions change the same lines"))?;
            workspace.edit(file, rebase(merged, on_disk));
        }
    }
    file_view::describe(&workspace, file)
}

#[derive(Deserialize)]
pub struct ApplyRequest {
    /// The revision of the workspace that the edits were found for.
    revision: u64,
    edits: BTreeMap<FilePath, Edit>,
}

/// Makes all the edits of a solution, or none.
pub fn apply(job: &Job, request: ApplyRequest) -> ApiResult {
    let mut workspace = job.workspace();
    if request.revision != workspace.revision {
        return Err(changed_meanwhile());
    }
    let mut edited = Vec::new();
    for (&file, change) in &request.edits {
        check_writable(&workspace, file)?;
        edited.push((
            file,
            edit::apply(file, workspace.bytes(file)?, change).map_err(refusal)?,
        ));
    }
    for (file, bytes) in edited {
        workspace.edit(file, |draft| draft.set(bytes, None));
    }
    Ok(json!(null))
}

#[derive(Deserialize)]
pub struct CreateRequest {
    /// From the asset root.
    path: String,
}

/// Starts an empty table. Its file is made by the first save.
pub fn create(job: &Job, request: CreateRequest) -> ApiResult {
    let mut workspace = job.workspace();
    let file = FilePath::new(request.path.trim());
    let refuse = |reason: &str| ApiError::invalid(format!("cannot make `{file}`: {reason}"));
    let is_reserved = |c: char| c.is_control() || "#<>:\"|?*".contains(c);
    if file.as_str().contains(is_reserved) {
        return Err(refuse(
            "a game cannot load a name with any of # < > : \" | ? * on every system",
        ));
    }
    check_writable(&workspace, file)?;
    workspace.reload(&BTreeSet::from([file]));
    // On Windows and macOS, two such names are one file.
    let is_same = |other: &FilePath| other.as_str().to_lowercase() == file.as_str().to_lowercase();
    if workspace.listed().iter().any(is_same) {
        return Err(refuse("there is such a file already"));
    }
    let text = Syntax::of(file).and_then(edit::new_table);
    workspace.create(
        file,
        text.ok_or_else(|| refuse("its format cannot be written"))?
            .into(),
    );
    Ok(json!(file))
}

pub fn check_writable(workspace: &Workspace, file: FilePath) -> ApiResult<()> {
    match workspace.disk.writable(file) {
        Ok(_) => Ok(()),
        Err(reason) => Err(ApiError::forbidden(format!(
            "cannot write `{file}`: {reason}"
        ))),
    }
}

fn changed_meanwhile() -> ApiError {
    ApiError::outdated(
        "The files changed meanwhile, so that edit was not made. Check them, and try again.",
    )
}

/// The errors are in a text that was not kept, so their lines would mislead.
fn refusal(errors: Diagnostics) -> ApiError {
    let sentences = errors.iter().map(|error| match &error.help {
        Some(help) => format!("{} ({help})", error.message),
        None => error.message.clone(),
    });
    ApiError::invalid(Vec::from_iter(sentences).join("; "))
}
