//! All that the page shows of one file, apart from its figures.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use bevy_loot_core::{
    Diagnostic, Diagnostics, Library, Table,
    analysis::{self, Parameter, ParameterKey, StackFilter, StackNames},
    format::FilePath,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    api_error::{ApiError, ApiResult},
    job::Job,
    line_diff,
    session::Session,
};
use crate::editing;

#[derive(Deserialize)]
pub struct FileRequest {
    file: FilePath,
}

pub fn file(job: &Job, request: FileRequest) -> ApiResult {
    describe(&job.session(), request.file)
}

/// The items and tables that the file's rules can name.
pub fn names(job: &Job, request: FileRequest) -> ApiResult {
    let library = job.session().edited();
    let mut tables = Vec::new();
    let mut of_other_files = Vec::new();
    for path in library.tables().map(Table::path) {
        match path.name {
            _ if path.file != request.file => of_other_files.push(format!("/{path}")),
            Some(name) => tables.push(format!("#{name}")),
            None => {}
        }
    }
    tables.extend(of_other_files);
    Ok(json!({"items": analysis::item_choices(&library, request.file), "tables": tables}))
}

#[derive(Deserialize)]
pub struct ReferenceRequest {
    file: FilePath,
    reference: String,
}

/// The table that a rule's `table` leads to.
pub fn reference(job: &Job, request: ReferenceRequest) -> ApiResult {
    let table = request.file.referenced_table(&request.reference);
    let table = table.ok_or_else(|| ApiError::invalid("that is not the path of a table"))?;
    job.session().bytes(table.file)?;
    Ok(json!({"file": table.file, "name": table.name}))
}

/// Names what the page has seen of a file, both its draft and the disk. An edit must send it back.
pub fn version(session: &Session, file: FilePath) -> String {
    let mut hasher = DefaultHasher::new();
    session.bytes(file).ok().hash(&mut hasher);
    if session.has_conflict(file) {
        session.on_disk(file).hash(&mut hasher);
    }
    format!("{:x}", hasher.finish())
}

pub fn describe(session: &Session, file: FilePath) -> ApiResult {
    let bytes = session.bytes(file)?;
    let library = session.project.library();
    let draft = session.draft(file);
    let tables = library.tables().filter(|table| table.path().file == file);
    Ok(json!({
        "file": file,
        "version": version(session, file),
        "revision": session.revision,
        "text": editing::to_text(file, bytes).ok(),
        "outline": library.file(file).map(editing::outline),
        "read_only": session.fence.writable(file).err().map(|reason| reason.to_string()),
        "problems": problems_json(library, &problems(library, file)),
        "tables": Value::from_iter(tables.map(table_json)),
        "is_new": draft.is_some_and(|draft| draft.base().is_none()),
        "is_unsaved": draft.is_some_and(|draft| draft.is_unsaved()),
        "can_undo": draft.is_some_and(|draft| draft.can_undo()),
        "can_redo": draft.is_some_and(|draft| draft.can_redo()),
        "conflict": conflict_json(session, file),
    }))
}

/// The file's own errors and warnings, and the errors of the files that it needs.
fn problems(library: &Library, file: FilePath) -> Diagnostics {
    let own = library
        .diagnostics()
        .into_iter()
        .filter(|found| found.file == file);
    own.chain(analysis::edit_errors(
        library,
        library,
        &BTreeSet::from([file]),
    ))
    .collect()
}

/// Each comes with the place of the value that it is about, such as `drops[2].chance`.
pub fn problems_json(library: &Library, problems: &[Diagnostic]) -> Value {
    let entry = |problem: &Diagnostic| {
        let location = library
            .file(problem.file)
            .and_then(|file| file.location().find(problem));
        let mut entry = json!(problem);
        entry["position"] = problem.position().into();
        entry["place"] = json!(location.map(|location| location.keys()));
        entry
    };
    problems.iter().map(entry).collect()
}

/// What the last good version of a table offers to ask about.
fn table_json(table: &Table) -> Value {
    let names = StackNames::new([table]);
    let rarest = names.rarest(table.rarities()).or(names.items().pop());
    let counters = table.counters().into_iter().map(|name| {
        let written = Parameter::on_counter(table, name, ParameterKey::Hard).ok();
        json!({"name": name, "file": written.map(|written| written.location.file())})
    });
    json!({
        "name": table.path().name,
        "title": analysis::table_title(table),
        "unit": table.unit().to_string(),
        "units": table.unit().plural(),
        "each": table.unit().each(),
        "facts": analysis::fact_controls(table),
        "items": names.items(),
        "rarest": rarest,
        "rarities": names.rarities(&StackFilter::default()),
        "rarity_order": table.rarities(),
        "counters": Value::from_iter(counters),
    })
}

fn conflict_json(session: &Session, file: FilePath) -> Option<Value> {
    let draft = session.draft(file).filter(|_| session.has_conflict(file))?;
    let base = draft.base().unwrap_or_default();
    let on_disk = session.on_disk(file);
    Some(json!({
        "is_deleted": on_disk.is_none(),
        "lines": on_disk.map(|on_disk| line_diff::changed_lines(file, base, on_disk)).unwrap_or_default(),
        "can_merge": on_disk.is_some_and(|on_disk| line_diff::merge(file, base, draft.bytes(), on_disk).is_some()),
    }))
}
