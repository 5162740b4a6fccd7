//! The cells of a sheet, each with what a mapping does with it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    placing::PlacedTab,
    reading::{MappedSheet, written_header},
    roles::Mapping,
};
use crate::{
    diagnostic::{Diagnostic, Diagnostics, FilePath, Site, Source, column_letters},
    format::{
        sheet::{cells::SheetTab, report::SheetReport, rows},
        sheet_mapping::SheetMapping,
    },
    support::collections::HashSet,
};

/// The tabs and the cells of a sheet, for a tool that shows them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SheetView {
    /// The sheet's path.
    pub file: FilePath,
    /// A CSV file has one.
    pub tabs: Vec<TabView>,
}

/// A tab of a [`SheetView`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TabView {
    /// `None` in a CSV file.
    pub name: Option<String>,
    /// Whether the workbook hides it.
    pub is_hidden: bool,
    /// Whether the mapping reads it.
    pub is_read: bool,
    /// The row that the mapping takes for the headers.
    pub header_row: Option<u32>,
    /// The columns that have a cell, from left to right.
    pub columns: Vec<ColumnView>,
    /// The rows that are not empty, from top to bottom.
    pub rows: Vec<RowView>,
}

/// A column of a [`TabView`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ColumnView {
    /// It starts at 1.
    pub number: u32,
    /// Such as `AB`.
    pub letters: String,
    /// The key of the mapping's `columns` that names it.
    pub key: Option<String>,
}

/// A row of a [`TabView`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RowView {
    /// It starts at 1, as in a mapping.
    pub number: u32,
    /// The cells that are not empty.
    pub cells: Vec<CellView>,
}

/// A cell of a [`RowView`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CellView {
    /// The number of its column.
    pub column: u32,
    /// Its value.
    pub text: String,
    /// What the mapping does with it.
    pub usage: CellUsage,
    /// The `line` and `column` of a diagnostic that starts at it.
    #[serde(skip)]
    start: (u32, u32),
}

/// What a mapping does with a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CellUsage {
    /// It is in the row of headers.
    Header,
    /// It is a part of a drop.
    Read,
    /// Its tab, its row or its column is left out on purpose.
    Ignored,
    /// It is not accounted for: the mapping does not name its column.
    Unread,
}

impl SheetView {
    /// Shows the `bytes` of the sheet that `mapping` names, if that is written in the file `owner`.
    ///
    /// The mapping may be incomplete, or have only a `path`. It is an error if it has a mistake of
    /// its own, or if the bytes are not a sheet. For other errors, load the mapping file.
    pub fn new(owner: FilePath, mapping: &SheetMapping, bytes: &[u8]) -> Result<Self, Diagnostics> {
        let mapping = Arc::new(Mapping::new(
            mapping,
            Site::without_text(owner).key("sheet"),
        )?);
        let (source, sheet) = MappedSheet::open(&mapping, bytes, &|_| true)?;
        let mut report = SheetReport::new(&source);
        let tabs = sheet.tabs(&source, &mut report);
        let (tabs, _) = report.finish(tabs)?;
        let placed = sheet.place(&tabs, &mut SheetReport::new(&source));
        let view = |tab: &SheetTab<'_>| {
            let placed = placed.iter().find(|placed| placed.tab.name == tab.name);
            TabView::new(tab, placed, &mapping, &source)
        };
        Ok(Self {
            file: mapping.sheet,
            tabs: tabs.iter().map(view).collect(),
        })
    }

    /// The cell that a diagnostic points at: the index of its tab, its row and its column.
    pub fn cell_of(&self, diagnostic: &Diagnostic) -> Option<(usize, u32, u32)> {
        let is_its_tab = |tab: &TabView| tab.name.as_deref() == diagnostic.tab.as_deref();
        let index = self
            .tabs
            .iter()
            .position(is_its_tab)
            .filter(|_| diagnostic.file == self.file)?;
        let start = (diagnostic.line, diagnostic.column);
        if diagnostic.tab.is_some() {
            return Some((index, start.0, start.1));
        }
        let rows = &self.tabs[index].rows;
        let row = rows[..rows.partition_point(|row| row.cells[0].start.0 <= start.0)].last()?;
        let cell = row.cells.iter().rfind(|cell| cell.start <= start);
        Some((index, row.number, cell.unwrap_or(&row.cells[0]).column))
    }
}

impl TabView {
    fn new(
        tab: &SheetTab<'_>,
        placed: Option<&PlacedTab<'_>>,
        mapping: &Mapping,
        source: &Source,
    ) -> Self {
        let header_row = placed
            .map(|placed| placed.headers.number)
            .filter(|number| *number > 0);
        let entry = |index| Some(&mapping.columns[*placed?.entries.get(&index)?]);
        let mut with_rules = HashSet::default();
        if let Some(placed) = placed {
            let header = written_header(placed, mapping);
            let rows =
                rows::with_rules(&header, placed.rows, tab.end, &mut SheetReport::new(source));
            with_rules.extend(rows.iter().map(|row| row.number));
        }
        let numbers = placed
            .and_then(|placed| Some(placed.rows.first()?.number..=placed.rows.last()?.number));
        let number = |index: usize| (index + tab.margin + 1) as u32;
        let mut used = std::collections::BTreeSet::new();
        let mut rows = Vec::new();
        for row in &tab.rows {
            let is_inside = numbers
                .as_ref()
                .is_some_and(|numbers| numbers.contains(&row.number));
            let mut cells = Vec::new();
            for cell in &row.cells {
                let usage = match entry(cell.index) {
                    _ if header_row == Some(row.number) => CellUsage::Header,
                    Some(entry) if !entry.roles.is_empty() && with_rules.contains(&row.number) => {
                        CellUsage::Read
                    }
                    None if is_inside && row.comment().is_none() => CellUsage::Unread,
                    _ => CellUsage::Ignored,
                };
                let start = source.position(cell.bytes.start);
                used.insert(cell.index);
                cells.push(CellView {
                    column: number(cell.index),
                    text: cell.text.to_string(),
                    usage,
                    start: (start.line, start.column),
                });
            }
            rows.push(RowView {
                number: row.number,
                cells,
            });
        }
        let column = |index| ColumnView {
            number: number(index),
            letters: column_letters(number(index) - 1),
            key: entry(index).map(|entry| entry.name.clone()),
        };
        Self {
            name: tab.name.map(|name| name.to_string()),
            is_hidden: tab.is_hidden,
            is_read: placed.is_some(),
            header_row,
            columns: used.into_iter().map(column).collect(),
            rows,
        }
    }
}
