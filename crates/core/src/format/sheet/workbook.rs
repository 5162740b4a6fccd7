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
    tabs: Vec<StoredTab>,
}

#[derive(Debug)]
struct StoredTab {
    name: Symbol,
    is_hidden: bool,
    /// The rows that are not empty, each with its number.
    rows: Vec<(u32, Vec<StoredCell>)>,
}

#[derive(Debug)]
struct StoredCell {
    bytes: Range<usize>,
    column: usize,
    kind: CellKind,
    is_merged: bool,
    is_wide: bool,
}

/// Whether a tab's name says that it is not to be read.
pub(super) fn is_skipped(name: &str) -> bool {
    name.starts_with(['#', '＃'])
}

impl Workbook {
    #[cfg(not(feature = "workbooks"))]
    pub(super) fn read(
        path: FilePath,
        _: &[u8],
        _: &dyn Fn(&str) -> bool,
    ) -> Result<(Source, Self), Diagnostic> {
        let error = Diagnostic::new(Severity::Error, path, "this build cannot read workbooks");
        Err(error
            .with_help("turn on the `workbooks` feature of bevy_loot, or save the sheet as CSV"))
    }

    /// A tab whose name is not wanted has no rows.
    #[cfg(feature = "workbooks")]
    pub(super) fn read(
        path: FilePath,
        bytes: &[u8],
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<(Source, Self), Diagnostic> {
        let tabs = super::unpack::tabs(bytes, is_wanted)
            .map_err(|problem| Diagnostic::from_problem(Severity::Error, path, problem))?;
        let mut source = Source::new(path, String::new());
        let mut workbook = Self::default();
        for tab in tabs {
            let name = Symbol::new(&tab.name);
            let mut rows: Vec<(u32, Vec<StoredCell>)> = Vec::new();
            let mut last_row = None;
            for ((row, column), cell) in tab.cells {
                if last_row.replace(row) == Some(row) {
                    source.text.push_str(" | ");
                } else {
                    rows.push((row.saturating_add(1), Vec::new()));
                    if !source.text.is_empty() {
                        source.text.push('\n');
                    }
                }
                let start = source.text.len();
                source.text.push_str(&cell.text);
                source.cells.push(start, name, row, column);
                if let Some((_, cells)) = rows.last_mut() {
                    cells.push(StoredCell {
                        bytes: start..source.text.len(),
                        column: column as usize,
                        kind: cell.kind,
                        is_merged: cell.is_merged,
                        is_wide: cell.is_wide,
                    });
                }
            }
            rows.retain(|(_, cells)| cells.iter().any(|cell| cell.kind != CellKind::Blank));
            workbook.tabs.push(StoredTab {
                name,
                is_hidden: tab.is_hidden,
                rows,
            });
        }
        Ok((source, workbook))
    }

    /// `text` is that of the source that [`read`](Self::read) returned.
    pub(super) fn tabs<'a>(&self, text: &'a str) -> Vec<SheetTab<'a>> {
        let mut tabs = Vec::new();
        for tab in &self.tabs {
            // Many sheets leave a margin of empty columns. The first that is used starts a comment.
            let columns = || {
                let cells = tab.rows.iter().flat_map(|(_, cells)| cells);
                let filled = cells.filter(|cell| cell.kind != CellKind::Blank);
                filled.map(|cell| cell.column)
            };
            let margin = columns().min().unwrap_or_default();
            let width = columns().max().unwrap_or_default() - margin + 1;
            let cell = |cell: &StoredCell| {
                Some(SheetCell {
                    is_indirect: false,
                    text: text[cell.bytes.clone()].into(),
                    bytes: cell.bytes.clone(),
                    index: cell.column.checked_sub(margin)?,
                    kind: cell.kind,
                    is_merged: cell.is_merged,
                    is_wide: cell.is_wide,
                })
            };
            let row = |(number, stored): &(u32, Vec<StoredCell>)| {
                let (blanks, cells): (Vec<_>, Vec<_>) =
                    (stored.iter().filter_map(cell)).partition(|cell| cell.kind == CellKind::Blank);
                SheetRow {
                    bytes: cells[0].bytes.start..cells[cells.len() - 1].bytes.end,
                    cells,
                    blanks,
                    number: *number,
                    width,
                }
            };
            tabs.push(SheetTab {
                name: Some(tab.name),
                separator: None,
                rows: tab.rows.iter().map(row).collect(),
                end: text.len(),
                margin,
                is_hidden: tab.is_hidden,
            });
        }
        tabs
    }
}
