//! The input of linking: the files, and the game's own code.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::{collections::BTreeMap, sync::Arc};

use super::{declarations::Declarations, findings::Findings};
use crate::{
    ItemId, Symbol, Table, TableId,
    diagnostic::{Diagnostics, FilePath, Problem, Site, TablePath},
    format::{Rule, TableFile},
    support::collections::HashMap,
    table::CustomRule,
};

/// The latest state of a file.
#[derive(Clone)]
pub enum Content {
    Awaited,
    Parsed(Arc<Declarations>),
    Rejected(Diagnostics),
    Unreadable(String),
}

/// The files to link. The library implements it.
pub trait FileSet {
    fn paths(&self) -> Vec<FilePath>;
    fn content(&self, file: FilePath) -> Option<&Content>;
    /// A table, only if the latest text of its file is the live one.
    fn current(&self, path: TablePath) -> Option<&Table>;
    fn overlays(&self) -> &[FilePath];
    fn options(&self) -> &CompileOptions;

    fn file(&self, path: FilePath) -> Option<&TableFile> {
        match self.content(path)? {
            Content::Parsed(parsed) => Some(&parsed.file),
            _ => None,
        }
    }
}

type ItemCheck = dyn Fn(&str) -> Result<(), String> + Send + Sync;

/// The game's item types. It is a trait so that a game without any does not link the checks.
pub(crate) trait TypeCheck: Send + Sync {
    /// Adds to the findings of the files that were just linked.
    fn check(&self, files: &dyn FileSet, linked: &mut HashMap<FilePath, Findings>);
    /// The ids that the tables of `file` may drop.
    fn ids(&self, file: FilePath) -> Vec<ItemId>;
}

#[derive(Clone, Default)]
pub struct CompileOptions {
    pub(crate) custom_rules: BTreeMap<String, Arc<dyn CustomRule>>,
    pub(crate) skips_unknown_rules: bool,
    pub(crate) item_check: Option<Arc<ItemCheck>>,
    pub(crate) type_check: Option<Arc<dyn TypeCheck>>,
}

impl CompileOptions {
    pub(super) fn check_item(&self, item: ItemId) -> Result<(), Problem> {
        let Some(check) = &self.item_check else {
            return Ok(());
        };
        check(&item).map_err(|reason| {
            Problem::new(format!(
                "the game does not take the item `{item}`: {reason}"
            ))
        })
    }
}

/// The rules of a table in `file`. A file without any table counts as one empty table.
pub(crate) fn written_table<'a>(
    file: &'a TableFile,
    name: Option<&str>,
) -> Result<(&'a [Rule], Site), Problem> {
    let document = file.document();
    let path = file.path();
    let Some(name) = name else {
        return match (&document.drops, document.tables.keys().next()) {
            (None, Some(first)) => Err(Problem::new(format!("`{path}` has no `drops` of its own"))
                .help(format!(
                    "name one of its tables, as in `{path}#{first}`; {}",
                    file.list_of_tables()
                ))),
            (drops, _) => Ok((
                drops.as_deref().unwrap_or_default(),
                file.root().key("drops"),
            )),
        };
    };
    let rules = document.tables.get(name).ok_or_else(|| {
        Problem::new(format!("`{path}` has no table `{name}`"))
            .help("add it to that file's `tables`")
            .suggest_name(name, document.tables.keys())
    })?;
    Ok((rules, file.root().key("tables").name(name)))
}

pub fn table_id(file: &TableFile, name: Option<Symbol>) -> TableId {
    let id = file
        .document()
        .id
        .as_deref()
        .unwrap_or(file.path().as_str());
    name.map_or_else(|| id.into(), |name| format!("{id}#{name}").into())
}
