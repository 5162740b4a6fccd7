//! What the library keeps for one file.

use std::sync::Arc;

use crate::{
    Symbol, Table, TableId,
    compile::{
        declarations::Declarations,
        files::{Content, table_id},
        findings::Findings,
    },
    diagnostic::FilePath,
    support::collections::IndexMap,
};

pub(super) type LiveTables = Arc<IndexMap<Option<Symbol>, Table>>;

#[derive(Clone)]
pub(super) struct FileEntry {
    pub(super) content: Content,
    pub(super) needs: Vec<FilePath>,
    /// From its last link, good or bad. The tables have been moved to `live`.
    pub(super) findings: Findings,
    /// Whether its last link had no error, in this file or in those that it needs.
    pub(super) is_good: bool,
    /// The tables of its last good version.
    pub(super) live: LiveTables,
    pub(super) live_declarations: Option<Arc<Declarations>>,
    /// The table ids that the library has reserved for it.
    pub(super) owned_ids: Vec<TableId>,
}

impl FileEntry {
    pub(super) fn new(path: FilePath) -> Self {
        Self {
            content: Content::Awaited,
            needs: Vec::new(),
            findings: Findings::new(path),
            is_good: false,
            live: Arc::default(),
            live_declarations: None,
            owned_ids: Vec::new(),
        }
    }

    /// Whether the file still has the id of its live version, or is too broken to tell.
    pub(super) fn claims_its_live_id(&self) -> bool {
        let Some(live) = &self.live_declarations else {
            return false;
        };
        match &self.content {
            Content::Parsed(now) => table_id(&now.file, None) == table_id(&live.file, None),
            _ => true,
        }
    }
}
