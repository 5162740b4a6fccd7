//! Spreadsheets: a row is a rule.

mod cells;
mod columns;
mod damage;
mod header;
mod layout;
mod numbers;
mod row;

use std::ops::Range;

pub use self::columns::{SheetColumn, SheetColumns, UnknownSheetColumn};
use self::{
    layout::{Block, Layout},
    row::RowReader,
};
use super::{Document, Rule, spans::Spans};
use crate::diagnostic::{Diagnostic, Diagnostics, Problem, Severity, Source};

/// The document that a sheet stands for, and its warnings.
pub(super) fn read(source: &Source) -> Result<(Document, Diagnostics), Diagnostics> {
    let mut report = Report::new(source);
    let Some(layout) = Layout::read(source, &mut report) else {
        return Err(report.finish());
    };
    let reader = RowReader::new(&layout);
    let include = layout
        .includes
        .iter()
        .map(|cell| cell.text.to_string())
        .collect();
    let mut document = Document {
        include,
        ..Document::default()
    };
    for (name, blocks) in &layout.tables {
        let rules = blocks
            .iter()
            .map(|block| block_rule(block, &reader, &mut report))
            .collect();
        match name {
            None => document.drops = Some(rules),
            Some(name) => drop(document.tables.insert(name.clone(), rules)),
        }
    }
    if report.errors > 0 {
        Err(report.finish())
    } else {
        Ok((document, report.finish()))
    }
}

fn block_rule(block: &Block<'_>, reader: &RowReader<'_>, report: &mut Report<'_>) -> Rule {
    let mut rule = |row| reader.rule(row, report);
    match block {
        Block::Alone(row) => rule(row),
        Block::Pick(rows) => Rule::pick(rows.iter().map(rule)),
        Block::RoundTable(rows) => Rule::round_table(rows.iter().map(rule)),
    }
}

/// The cell behind each key of the document.
pub(super) fn spans(source: &Source) -> Option<Spans> {
    let layout = Layout::read(source, &mut Report::new(source))?;
    let reader = RowReader::new(&layout);
    let list = |entries: Vec<Spans>| {
        let value = entries.first().map_or(0..0, |first| first.value.clone());
        Spans {
            entries,
            ..Spans::of(value)
        }
    };
    let choice = |key: &str, rows: &[cells::Row<'_>]| {
        let entries = list(rows.iter().map(|row| reader.spans(row)).collect());
        let value = entries.value.clone();
        Spans {
            fields: [(key.to_owned(), entries)].into_iter().collect(),
            ..Spans::of(value)
        }
    };
    let block_spans = |block: &Block<'_>| match block {
        Block::Alone(row) => reader.spans(row),
        Block::Pick(rows) => choice("pick", rows),
        Block::RoundTable(rows) => choice("round_table", rows),
    };
    let [mut root, mut tables] = [(); 2].map(|()| Spans::of(layout.header.row.bytes.clone()));
    for (name, blocks) in &layout.tables {
        let rules = list(blocks.iter().map(block_spans).collect());
        match name {
            None => root.fields.insert("drops".to_owned(), rules),
            Some(name) => tables.fields.insert(name.clone(), rules),
        };
    }
    let includes = list(
        layout
            .includes
            .iter()
            .map(|cell| Spans::of(cell.bytes.clone()))
            .collect(),
    );
    root.fields.extend([
        ("tables".to_owned(), tables),
        ("include".to_owned(), includes),
    ]);
    Some(root)
}

/// What reading a sheet found. A fault in a column repeats on every row, so only the first are kept.
struct Report<'s> {
    source: &'s Source,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl<'s> Report<'s> {
    const MOST: usize = 100;

    fn new(source: &'s Source) -> Self {
        Self {
            source,
            diagnostics: Vec::new(),
            errors: 0,
            warnings: 0,
        }
    }

    fn error(&mut self, bytes: &Range<usize>, problem: Problem) {
        self.errors += 1;
        if self.errors <= Self::MOST {
            self.diagnostics.push(
                self.source
                    .diagnostic(Severity::Error, bytes.clone(), problem),
            );
        }
    }

    fn warn(&mut self, bytes: &Range<usize>, problem: Problem) {
        self.warnings += 1;
        if self.warnings <= Self::MOST {
            self.diagnostics.push(self.source.diagnostic(
                Severity::Warning,
                bytes.clone(),
                problem,
            ));
        }
    }

    fn finish(self) -> Diagnostics {
        self.diagnostics.into_iter().collect()
    }
}
