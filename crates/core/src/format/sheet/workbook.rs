//! The cells of a workbook.
//!
//! They are written into one text, a row on each line. Errors quote that text, and everything
//! after this reads it like the cells of a CSV file.

use std::ops::Range;

use super::cells::{CellKind, SheetCell, SheetRow, SheetTab};
use crate::{
    Symbol,
    diagnostic::{Diagnostic, FilePath, Severity, Source},
};

#[derive(Debug, Default)]
pub(super) struct Workbook {
    tabs: Vec<(Symbol, Vec<Vec<StoredCell>>)>,
}

#[derive(Debug)]
struct StoredCell {
    bytes: Range<usize>,
    column: usize,
    kind: CellKind,
    is_merged: bool,
}

impl Workbook {
    #[cfg(not(feature = "workbooks"))]
    pub(super) fn read(path: FilePath, _: &[u8]) -> Result<(Source, Self), Diagnostic> {
        let error = Diagnostic::new(Severity::Error, path, "this build cannot read workbooks");
        Err(error
            .with_help("turn on the `workbooks` feature of bevy_loot, or save the sheet as CSV"))
    }

    #[cfg(feature = "workbooks")]
    pub(super) fn read(path: FilePath, bytes: &[u8]) -> Result<(Source, Self), Diagnostic> {
        let tabs = super::unpack::tabs(bytes)
            .map_err(|problem| Diagnostic::from_problem(Severity::Error, path, problem))?;
        let mut source = Source::new(path, String::new());
        let mut workbook = Self::default();
        for tab in tabs {
            let name = Symbol::new(&tab.name);
            let mut rows: Vec<Vec<StoredCell>> = Vec::new();
            let mut last_row = None;
            for ((row, column), cell) in tab.cells {
                if last_row.replace(row) == Some(row) {
                    source.text.push_str(" | ");
                } else {
                    rows.push(Vec::new());
                    if !source.text.is_empty() {
                        source.text.push('\n');
                    }
                }
                let start = source.text.len();
                source.text.push_str(&cell.text);
                source.cells.push(start, name, row, column);
                if let Some(cells) = rows.last_mut() {
                    cells.push(StoredCell {
                        bytes: start..source.text.len(),
                        column: column as usize,
                        kind: cell.kind,
                        is_merged: cell.is_merged,
                    });
                }
            }
            workbook.tabs.push((name, rows));
        }
        Ok((source, workbook))
    }

    /// `text` is that of the source that [`read`](Self::read) returned.
    pub(super) fn tabs<'a>(&self, text: &'a str) -> Vec<SheetTab<'a>> {
        let mut tabs = Vec::new();
        for (name, stored) in &self.tabs {
            // Many sheets leave a margin of empty columns. The first that is used starts a comment.
            let columns = || stored.iter().flatten().map(|cell| cell.column);
            let left = columns().min().unwrap_or_default();
            let width = columns().max().unwrap_or_default() - left + 1;
            let cell = |cell: &StoredCell| SheetCell {
                text: text[cell.bytes.clone()].into(),
                bytes: cell.bytes.clone(),
                index: cell.column - left,
                kind: cell.kind,
                is_merged: cell.is_merged,
            };
            let row = |cells: &Vec<StoredCell>| SheetRow {
                bytes: cells[0].bytes.start..cells[cells.len() - 1].bytes.end,
                cells: cells.iter().map(cell).collect(),
                width,
            };
            tabs.push(SheetTab {
                name: Some(*name),
                separator: None,
                rows: stored.iter().map(row).collect(),
                end: text.len(),
            });
        }
        tabs
    }
}
