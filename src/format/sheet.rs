//! Reads a spreadsheet as a document. Each row is a rule.

mod cells;
mod checks;
mod columns;
mod header;
mod layout;
mod numbers;
mod report;
mod row;

pub use self::columns::{SheetColumn, SheetColumns, UnknownSheetColumn};
use self::{
    layout::{RowGroup, SheetLayout},
    report::SheetReport,
    row::RowReader,
};
use super::{document::Document, rule::Rule, syntax::Syntax};
use crate::diagnostic::{Diagnostics, Source, SpanTree};

/// Returns the document and the warnings of a sheet.
pub(super) fn read(
    source: &Source,
    syntax: Syntax,
    columns: &SheetColumns,
) -> Result<(Document, Diagnostics), Diagnostics> {
    let mut report = SheetReport::new(source);
    let Some(layout) = SheetLayout::read(source, syntax, columns, &mut report) else {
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
    for (name, groups) in &layout.tables {
        let rules = groups
            .iter()
            .map(|group| group_rule(group, &reader, &mut report))
            .collect();
        match name {
            None => document.drops = Some(rules),
            Some(name) => {
                document.tables.insert(name.clone(), rules);
            }
        }
    }
    if report.error_count > 0 {
        Err(report.finish())
    } else {
        Ok((document, report.finish()))
    }
}

fn group_rule(group: &RowGroup<'_>, reader: &RowReader<'_>, report: &mut SheetReport<'_>) -> Rule {
    let mut rule = |row| reader.rule(row, report);
    match group {
        RowGroup::Alone(row) => rule(row),
        RowGroup::Pick(rows) => Rule::pick(rows.iter().map(rule)),
        RowGroup::RoundTable(rows) => Rule::round_table(rows.iter().map(rule)),
    }
}

/// Finds the cell that each key of the document came from.
pub(super) fn spans(source: &Source, syntax: Syntax, columns: &SheetColumns) -> Option<SpanTree> {
    let layout = SheetLayout::read(source, syntax, columns, &mut SheetReport::new(source))?;
    let reader = RowReader::new(&layout);
    let list = |entries: Vec<SpanTree>| {
        let value = entries.first().map_or(0..0, |first| first.value.clone());
        SpanTree {
            entries,
            ..SpanTree::new(value)
        }
    };
    let choice = |key: &str, rows: &[cells::SheetRow<'_>]| {
        let entries = list(rows.iter().map(|row| reader.spans(row)).collect());
        let value = entries.value.clone();
        SpanTree {
            fields: [(key.to_owned(), entries)].into_iter().collect(),
            ..SpanTree::new(value)
        }
    };
    let group_spans = |group: &RowGroup<'_>| match group {
        RowGroup::Alone(row) => reader.spans(row),
        RowGroup::Pick(rows) => choice("pick", rows),
        RowGroup::RoundTable(rows) => choice("round_table", rows),
    };
    let mut root = SpanTree::new(layout.header.row.bytes.clone());
    let mut tables = SpanTree::new(layout.header.row.bytes.clone());
    for (name, groups) in &layout.tables {
        let rules = list(groups.iter().map(group_spans).collect());
        match name {
            None => root.fields.insert("drops".to_owned(), rules),
            Some(name) => tables.fields.insert(name.clone(), rules),
        };
    }
    let includes = list(
        layout
            .includes
            .iter()
            .map(|cell| SpanTree::new(cell.bytes.clone()))
            .collect(),
    );
    root.fields.extend([
        ("tables".to_owned(), tables),
        ("include".to_owned(), includes),
    ]);
    Some(root)
}
