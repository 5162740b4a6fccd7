//! The requests that change drafts. None of them writes a table file.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use bevy_loot_core::{
    Diagnostics,
    format::{FilePath, Syntax},
    internal::{LibraryExt, printable},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    api_error::{ApiError, ApiResult},
    draft::Draft,
    file_view::{self, FileView},
    job::Job,
    session::Session,
};
use crate::editing::{self, Edit, KeyPath, line_diff};

#[derive(Deserialize, JsonSchema)]
pub struct ChangeRequest {
    file: FilePath,
    /// The [`file_view::version`] that the page shows.
    version: String,
    /// The text that the page shows. It comes with typing, which a newer version must not lose.
    shown: Option<String>,
    change: Change,
    /// A drag, or a run of typing in one control. Each of its changes replaces the one before, so
    /// the first keys of a value leave nothing behind, and all are one step to undo.
    gesture: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Change {
    Edit(Edit),
    /// All of them or none, as one step to undo.
    Edits(Vec<Edit>),
    /// The whole text, which may have errors.
    Text(String),
    /// Ends the gesture where it began.
    TakeBack,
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
///
/// A refused change takes back its gesture. The answer is then the file, with a `refusal`.
pub fn change(job: &Job, request: ChangeRequest) -> ApiResult<Option<FileView>> {
    let mut session = job.session();
    let ChangeRequest { file, gesture, .. } = request;
    if !matches!(request.change, Change::Discard) {
        check_writable(&session, file)?;
    }
    if request.version != file_view::version(&session, file) {
        let shown = request.shown.ok_or_else(changed_meanwhile)?;
        return_to(&mut session, file, &shown)?;
    }
    let bytes = match session.draft(file) {
        Some(draft) => draft.before(gesture.as_deref()),
        None => session.bytes(file)?.to_vec(),
    };
    let on_disk = session.on_disk(file).map(<[u8]>::to_vec);
    let mut refused = None;
    let mut set = |edited: Result<Vec<u8>, Diagnostics>| {
        let edited = match edited {
            Ok(edited) => edited,
            Err(errors) if gesture.is_none() => return Err(ApiError::invalid(refusal(&errors))),
            Err(errors) => {
                refused = Some(refusal(&errors));
                bytes.clone()
            }
        };
        session.edit(file, |draft| draft.set(edited, gesture.clone()));
        Ok(())
    };
    match request.change {
        Change::Edit(change) => set(editing::apply(file, &bytes, &change))?,
        Change::Edits(edits) => {
            let apply = |bytes: Vec<u8>, edit| editing::apply(file, &bytes, edit);
            set(edits.iter().try_fold(bytes.clone(), apply))?;
        }
        Change::Text(text) => set(editing::from_text(file, &bytes, &text))?,
        Change::TakeBack => set(Ok(bytes.clone()))?,
        Change::Undo => session.edit(file, Draft::undo),
        Change::Redo => session.edit(file, Draft::redo),
        Change::KeepDraft => session.edit(file, |draft| draft.rebase(bytes, on_disk)),
        Change::Discard => match on_disk.clone() {
            Some(bytes) => session.edit(file, |draft| draft.rebase(bytes, on_disk)),
            None => {
                session.remove_draft(file);
                return Ok(None);
            }
        },
        Change::Merge => {
            let base = session.draft(file).and_then(Draft::base);
            let merged = on_disk.as_deref().and_then(|on_disk| {
                line_diff::merge(file, base.unwrap_or_default(), &bytes, on_disk)
            });
            let merged =
                merged.ok_or_else(|| ApiError::invalid("both versions change the same lines"))?;
            session.edit(file, |draft| draft.rebase(merged, on_disk));
        }
    }
    let mut view = file_view::describe(&session, file)?;
    view.refusal = refused;
    Ok(Some(view))
}

/// Gives the draft the text that the designer was typing in. If the file on disk has moved on, that
/// makes a conflict, as if the typing had come first.
fn return_to(session: &mut Session, file: FilePath, shown: &str) -> ApiResult<()> {
    let latest = session.bytes(file).unwrap_or_default();
    if editing::to_text(file, latest).is_ok_and(|text| text == shown) {
        return Ok(());
    }
    if session.draft(file).is_some_and(Draft::is_unsaved) {
        return Err(ApiError::outdated(
            "another tab has edited this file meanwhile; copy what you typed, and press Undo to see that edit",
        ));
    }
    let bytes = editing::from_text(file, latest, shown).unwrap_or_else(|_| shown.into());
    session.start_draft(file, Draft::new(Some(bytes.clone()), bytes));
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
pub struct ApplyRequest {
    /// The revision of the session that the edits were found for.
    revision: u64,
    edits: BTreeMap<FilePath, Edit>,
}

/// Makes all the edits of a solution, or none. Returns each file's version, which an undo must name.
pub fn apply(job: &Job, request: ApplyRequest) -> ApiResult<BTreeMap<FilePath, String>> {
    let mut session = job.session();
    if request.revision != session.revision {
        return Err(changed_meanwhile());
    }
    let mut versions = BTreeMap::new();
    for (file, bytes) in edited(&session, &request.edits)? {
        if session.bytes(file)? != bytes {
            session.edit(file, |draft| draft.set(bytes, None));
            versions.insert(file, file_view::version(&session, file));
        }
    }
    Ok(versions)
}

/// The bytes that each file would have after its edit.
pub fn edited(
    session: &Session,
    edits: &BTreeMap<FilePath, Edit>,
) -> ApiResult<Vec<(FilePath, Vec<u8>)>> {
    let mut edited = Vec::new();
    for (&file, change) in edits {
        check_writable(session, file)?;
        let bytes = editing::apply(file, session.bytes(file)?, change)
            .map_err(|errors| ApiError::invalid(refusal(&errors)))?;
        edited.push((file, bytes));
    }
    Ok(edited)
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateRequest {
    /// From the asset root.
    path: String,
    /// The sheet that the new file maps.
    sheet: Option<FilePath>,
}

/// Starts an empty table, or a mapping file. Its file is made by the first save.
pub fn create(job: &Job, request: CreateRequest) -> ApiResult<FilePath> {
    let mut session = job.session();
    let file = FilePath::new(request.path.trim());
    let refuse = |reason: &str| ApiError::invalid(format!("cannot make `{file}`: {reason}"));
    let is_reserved = |c: char| c.is_control() || "#<>:\"|?*".contains(c);
    if file.as_str().contains(is_reserved) {
        return Err(refuse(
            "a game cannot load a name with any of # < > : \" | ? * on every system",
        ));
    }
    check_writable(&session, file)?;
    session.reload(&BTreeSet::from([file]));
    // On Windows and macOS, two such names are one file.
    let is_same = |other: &FilePath| other.as_str().to_lowercase() == file.as_str().to_lowercase();
    if session.listed().iter().any(is_same) {
        return Err(refuse("there is such a file already"));
    }
    let text = Syntax::of(file).and_then(editing::new_table);
    let text = text.ok_or_else(|| refuse("its format cannot be written"))?;
    let mut bytes = Vec::from(text);
    for edit in request
        .sheet
        .into_iter()
        .flat_map(|sheet| mapping_edits(file, sheet))
    {
        bytes = editing::apply(file, &bytes, &edit).map_err(|errors| refuse(&refusal(&errors)))?;
    }
    session.start_draft(file, Draft::new(None, bytes));
    Ok(file)
}

/// The edits that make a new table the mapping file of `sheet`.
fn mapping_edits(file: FilePath, sheet: FilePath) -> [Edit; 2] {
    let folder = file.as_str().trim_end_matches(|c| c != '/');
    let beside = sheet.as_str().strip_prefix(folder);
    let root = KeyPath::default();
    [
        Edit::Set {
            path: root.key("sheet"),
            key: "path".to_owned(),
            text: beside.map_or_else(|| format!("/{sheet}"), str::to_owned),
        },
        Edit::RemoveKey {
            path: root,
            key: "drops".to_owned(),
        },
    ]
}

/// Returns where the file really is.
pub fn check_writable(session: &Session, file: FilePath) -> ApiResult<PathBuf> {
    if session.project.library().is_only_sheet(file) {
        return Err(ApiError::forbidden(format!(
            "`{file}` is a mapped sheet, which only a spreadsheet program changes"
        )));
    }
    let real = session.fence.writable(file);
    real.map_err(|reason| ApiError::forbidden(format!("cannot write `{file}`: {reason}")))
}

fn changed_meanwhile() -> ApiError {
    ApiError::outdated(
        "The files changed meanwhile, so that edit was not made. Check them, and try again.",
    )
}

/// The errors are in a text that was not kept, so their lines would mislead.
pub fn refusal(errors: &Diagnostics) -> String {
    let sentences = errors
        .iter()
        .filter(|own| own.is_error())
        .map(|error| match &error.help {
            Some(help) => format!("{} ({help})", error.message),
            None => error.message.clone(),
        });
    printable(&Vec::from_iter(sentences).join("; ")).into_owned()
}
