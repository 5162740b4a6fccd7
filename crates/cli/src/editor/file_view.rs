//! All that the page shows of one file, apart from its figures.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use bevy_loot_core::{
    Diagnostic, Diagnostics, ItemId, Library, Rarity, Symbol, Table,
    analysis::{self, FactControl, ItemChoice, Parameter, ParameterKey, StackFilter, StackNames},
    format::{FilePath, TableFile},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    job::Job,
    session::Session,
};
use crate::editing::{
    self, Outline,
    line_diff::{self, ChangedLine},
};

#[derive(Deserialize, JsonSchema)]
pub struct FileRequest {
    file: FilePath,
}

#[derive(Serialize, JsonSchema)]
pub struct FileView {
    file: FilePath,
    version: String,
    revision: u64,
    /// `None` for a workbook, and for a text in an unknown encoding.
    text: Option<String>,
    /// `None` while it does not parse.
    outline: Option<Outline>,
    /// The sheet that it maps.
    sheet: Option<FilePath>,
    /// Why it cannot be edited.
    read_only: Option<String>,
    problems: Vec<Problem>,
    tables: Vec<TableView>,
    is_new: bool,
    is_unsaved: bool,
    can_undo: bool,
    can_redo: bool,
    conflict: Option<Conflict>,
    /// Why a typed change was not made.
    pub refusal: Option<String>,
}

pub fn file(job: &Job, request: FileRequest) -> ApiResult<FileView> {
    describe(&job.session(), request.file)
}

#[derive(Serialize, JsonSchema)]
pub struct Names {
    items: Vec<ItemChoice>,
    tables: Vec<String>,
}

/// The items and tables that the file's rules can name.
pub fn names(job: &Job, request: FileRequest) -> ApiResult<Names> {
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
    let items = analysis::item_choices(&library, request.file);
    Ok(Names { items, tables })
}

#[derive(Deserialize, JsonSchema)]
pub struct ReferenceRequest {
    file: FilePath,
    reference: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Reference {
    file: FilePath,
    name: Option<Symbol>,
}

/// The table that a rule's `table` leads to.
pub fn reference(job: &Job, request: ReferenceRequest) -> ApiResult<Reference> {
    let table = request.file.referenced_table(&request.reference);
    let table = table.ok_or_else(|| ApiError::invalid("that is not the path of a table"))?;
    job.session().bytes(table.file)?;
    Ok(Reference {
        file: table.file,
        name: table.name,
    })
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

pub fn describe(session: &Session, file: FilePath) -> ApiResult<FileView> {
    let bytes = session.bytes(file)?;
    let library = session.project.library();
    let draft = session.draft(file);
    let tables = library.tables().filter(|table| table.path().file == file);
    let read_only = session.fence.writable(file).err();
    let written = session.written(file);
    let sheet = written.as_ref().and_then(TableFile::needed_sheet);
    Ok(FileView {
        file,
        version: version(session, file),
        revision: session.revision,
        text: editing::to_text(file, bytes).ok(),
        outline: written.as_ref().map(editing::outline),
        sheet,
        read_only: read_only.map(|reason| reason.to_string()),
        problems: Problem::list(library, written.as_ref(), &problems(library, file, sheet)),
        tables: tables.map(TableView::new).collect(),
        is_new: draft.is_some_and(|draft| draft.base().is_none()),
        is_unsaved: draft.is_some_and(|draft| draft.is_unsaved()),
        can_undo: draft.is_some_and(|draft| draft.can_undo()),
        can_redo: draft.is_some_and(|draft| draft.can_redo()),
        conflict: Conflict::of(session, file),
        refusal: None,
    })
}

/// The errors and warnings of the file and of its sheet, and the errors of the files that it needs.
pub fn problems(library: &Library, file: FilePath, sheet: Option<FilePath>) -> Diagnostics {
    let own = library
        .diagnostics()
        .into_iter()
        .chain(library.lint())
        .filter(|found| found.file == file || Some(found.file) == sheet);
    own.chain(analysis::edit_errors(
        library,
        library,
        &BTreeSet::from([file]),
    ))
    .collect()
}

#[derive(Serialize, JsonSchema)]
pub struct Problem {
    #[serde(flatten)]
    diagnostic: Diagnostic,
    /// Its line and column, or its cell.
    position: String,
    /// The value that it is about, such as `drops[2].chance`.
    place: Option<String>,
}

impl Problem {
    /// The library lacks a mapping file that has errors, so `written` is asked first.
    pub fn list(
        library: &Library,
        written: Option<&TableFile>,
        diagnostics: &[Diagnostic],
    ) -> Vec<Self> {
        let placed = |diagnostic: &Diagnostic| {
            let file = written.filter(|own| own.path() == diagnostic.file);
            let file = file.or(library.file(diagnostic.file));
            let location = file.and_then(|file| file.location().find(diagnostic));
            Self {
                diagnostic: diagnostic.clone(),
                position: diagnostic.position(),
                place: location.map(|location| location.keys()),
            }
        };
        diagnostics.iter().map(placed).collect()
    }
}

/// What the last good version of a table offers to ask about.
#[derive(Serialize, JsonSchema)]
struct TableView {
    name: Option<Symbol>,
    title: String,
    unit: String,
    units: String,
    each: String,
    facts: Vec<FactControl>,
    items: Vec<ItemId>,
    /// The item that a question starts with.
    rarest: Option<ItemId>,
    rarities: Vec<Rarity>,
    rarity_order: Vec<Rarity>,
    counters: Vec<CounterView>,
}

#[derive(Serialize, JsonSchema)]
struct CounterView {
    name: Symbol,
    /// The file that defines it.
    file: Option<FilePath>,
}

impl TableView {
    fn new(table: &Table) -> Self {
        let names = StackNames::new([table]);
        let counters = table.counters().into_iter().map(|name| {
            let written = Parameter::on_counter(table, name, ParameterKey::Hard).ok();
            let file = written.map(|written| written.location.file());
            CounterView { name, file }
        });
        Self {
            name: table.path().name,
            title: analysis::table_title(table),
            unit: table.unit().to_string(),
            units: table.unit().plural(),
            each: table.unit().each(),
            facts: analysis::fact_controls(table),
            items: names.items(),
            rarest: names.rarest(table.rarities()).or(names.items().pop()),
            rarities: names.rarities(&StackFilter::default()),
            rarity_order: table.rarities().to_vec(),
            counters: counters.collect(),
        }
    }
}

/// What happened on disk after a draft began.
#[derive(Serialize, JsonSchema)]
struct Conflict {
    is_deleted: bool,
    lines: Vec<ChangedLine>,
    can_merge: bool,
}

impl Conflict {
    fn of(session: &Session, file: FilePath) -> Option<Self> {
        let draft = session.draft(file).filter(|_| session.has_conflict(file))?;
        let base = draft.base().unwrap_or_default();
        let on_disk = session.on_disk(file);
        let lines = on_disk.map(|on_disk| line_diff::changed_lines(file, base, on_disk));
        let merged = on_disk.and_then(|theirs| line_diff::merge(file, base, draft.bytes(), theirs));
        Some(Self {
            is_deleted: on_disk.is_none(),
            lines: lines.unwrap_or_default(),
            can_merge: merged.is_some(),
        })
    }
}
