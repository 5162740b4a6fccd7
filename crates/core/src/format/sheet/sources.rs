//! Decides which table each row belongs to.

use std::ops::Range;

use super::{
    cells::{SheetCell, SheetRow},
    checks,
    columns::SheetColumn,
    header::{RuleRow, SheetHeader},
    report::SheetReport,
};
use crate::{
    diagnostic::{
        Problem,
        characters::{loose_name, normalize_name, trim},
    },
    support::collections::{HashMap, IndexMap},
};

/// A table's name, and the cell that gives it.
#[derive(Clone)]
pub(super) struct TableName {
    pub(super) text: String,
    pub(super) bytes: Range<usize>,
}

impl TableName {
    fn of(cell: &SheetCell<'_>) -> Self {
        Self {
            text: trim(normalize_name(checks::unescape_name(&cell.text)).trim_start_matches('#'))
                .to_owned(),
            bytes: cell.bytes.clone(),
        }
    }
}

pub(super) struct RowTables<'a> {
    /// Each row that has rules, with its table. `None` is the tab's own.
    pub(super) rows: Vec<(RuleRow<'a>, Option<TableName>)>,
    /// If all rows have one source, they are the tab's own table, and this is another name for it.
    pub(super) only_source: Option<TableName>,
}

pub(super) fn assign<'a>(
    header: &SheetHeader<'a>,
    rows: &[RuleRow<'a>],
    report: &mut SheetReport<'_>,
) -> RowTables<'a> {
    let cell = |row, column| header.cell(row, column);
    let mut found = Vec::new();
    let mut sources: IndexMap<String, TableName> = IndexMap::default();
    let mut above: Option<TableName> = None;
    // Some sheets write each source once, above or beside its first drop. In the others, an empty
    // cell is a mistake.
    let mut is_on_every_row = false;
    let mut previous = None;
    let mut follows_merge = false;
    for &row in rows {
        let written = cell(row, SheetColumn::Source);
        let is_below_merge = follows_merge && written.is_none();
        follows_merge = written.is_some_and(|cell| cell.is_merged);
        if let Some(written) = written {
            if let Err(problem) = checks::check_cell(written, SheetColumn::Source) {
                report.error(&written.bytes, problem);
            }
            above = Some(TableName::of(written));
        }
        if is_heading(header, row.row) {
            continue;
        }
        let in_table = cell(row, SheetColumn::InTable).map(TableName::of);
        if in_table.is_none() {
            if is_below_merge && let Some(source) = &above {
                report.warn(&row.row.bytes, outside_merge(&source.text));
            }
            let text = written
                .filter(|cell| !cell.is_merged)
                .map(|cell| &cell.text);
            is_on_every_row |= text.is_some() && text == previous;
            previous = text;
            if let Some(source) = above
                .as_ref()
                .filter(|source| !sources.contains_key(&source.text))
            {
                sources.insert(source.text.clone(), source.clone());
            }
        }
        found.push((row, in_table, above.clone()));
    }
    warn_about_spellings(sources.values(), report);

    let mut tables = RowTables {
        rows: Vec::new(),
        only_source: sources
            .values()
            .next()
            .filter(|_| sources.len() == 1)
            .cloned(),
    };
    let mut owners: HashMap<String, String> = HashMap::default();
    for (row, in_table, source) in found {
        let is_written = cell(row, SheetColumn::Source).is_some();
        let needs_name = is_on_every_row || (header.is_wide && sources.len() > 1);
        if let Some(source) = source.as_ref().filter(|_| needs_name && !is_written)
            && in_table.is_none()
            && (sources.len() == 1 || !is_on_every_row)
        {
            let problem = Problem::new(format!(
                "this row has no source, so it belongs to `{}`",
                source.text
            ));
            report.warn(&row.row.bytes, problem.help("name its source"));
        }
        if sources.len() <= 1 {
            tables.rows.push((row, in_table));
        } else if let Some(table) = in_table {
            if let Some(source) = source.filter(|_| is_written) {
                let owner = owners
                    .entry(table.text.clone())
                    .or_insert(source.text.clone());
                if *owner != source.text {
                    report.error(&table.bytes, shared_table(&table.text, owner, &source.text));
                }
            }
            tables.rows.push((row, Some(table)));
        } else if source.is_some() && (is_written || !is_on_every_row) {
            tables.rows.push((row, source));
        } else {
            let problem = Problem::new("this row does not say whose drop it is");
            let help = "name its source; for drops that several share, give the rows a name of \
                        their own, and write that name under `table` for each of them";
            report.error(&row.row.bytes, problem.help(help));
        }
    }
    tables
}

/// Returns `true` for a row that only names the source of the rows below it.
fn is_heading(header: &SheetHeader<'_>, row: &SheetRow<'_>) -> bool {
    let is_name_or_note = |cell: &SheetCell<'_>| {
        matches!(
            header.column_at(cell.index),
            None | Some(SheetColumn::Source | SheetColumn::Note)
        )
    };
    // In a wide sheet, it is a monster that drops nothing.
    !header.is_wide && row.cells.iter().all(is_name_or_note)
}

fn warn_about_spellings<'n>(
    sources: impl Iterator<Item = &'n TableName>,
    report: &mut SheetReport<'_>,
) {
    let mut seen = HashMap::default();
    for source in sources {
        let first = *seen.entry(loose_name(&source.text)).or_insert(&source.text);
        if *first != source.text {
            let problem = Problem::new(format!(
                "`{}` and `{first}` count as two tables",
                source.text
            ));
            report.warn(&source.bytes, problem.help("spell them alike"));
        }
    }
}

fn outside_merge(source: &str) -> Problem {
    Problem::new(format!(
        "this row has no source, so it belongs to `{source}`, whose merged cell ends above it"
    ))
    .help("name its source, or extend the merged cell")
}

fn shared_table(table: &str, one: &str, other: &str) -> Problem {
    Problem::new(format!(
        "`{one}` and `{other}` both have rows in the table `{table}`"
    ))
    .help("give the two tables different names; for one that they share, leave the source empty")
}
