//! Finds a sheet's separator and its row of headers.

use std::cmp::Reverse;

use super::{
    cells::{SheetCell, SheetRow, SheetRows},
    columns::{
        ColumnHeading, HeaderMatch, HeaderMeaning, SheetColumn, SheetColumns, is_same_header,
        list_of_columns,
    },
    report::SheetReport,
};
use crate::{
    diagnostic::{Problem, did_you_mean},
    format::syntax::Syntax,
};

/// The number of title rows allowed above the headers. Comments and empty rows do not count.
const MAX_TITLES: usize = 100;
/// As in Excel.
const MAX_COLUMNS: usize = 16_384;

pub(super) struct SheetHeader<'a> {
    pub(super) row: SheetRow<'a>,
    pub(super) separator: char,
    /// The byte after the `sep=` line, if there is one.
    pub(super) sheet_start: usize,
    /// The columns to read, each with the index of its cells.
    columns: Vec<(ColumnHeading, usize)>,
}

impl<'a> SheetHeader<'a> {
    pub(super) fn find(
        text: &'a str,
        syntax: Syntax,
        custom: &SheetColumns,
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let (separators, sheet_start) = separators(text, syntax);
        let rows = |separator| {
            let rows = SheetRows {
                text,
                at: sheet_start,
                separator,
            }
            .map_while(Result::ok);
            let is_candidate = |row: &SheetRow<'_>| {
                row.comment().is_none_or(str::is_empty) && row.cells.len() <= MAX_COLUMNS
            };
            rows.filter(is_candidate)
                .take(MAX_TITLES + 1)
                .map(move |row| (row, separator))
        };
        // A title such as `Loot` is a valid header too, so prefer a row with two known columns. Then
        // prefer the row that best names an `item` or `table` column, the first row, and the
        // separator that gives the most cells.
        let rank = |(row, _): &(SheetRow<'_>, char)| {
            let known: Vec<_> = headings(row, custom).map(|(heading, _)| heading).collect();
            let body = known
                .iter()
                .filter(|heading| is_item_or_table(heading.column))
                .map(|heading| heading.quality)
                .max();
            let quality = if known.len() > 1 {
                body.and(Some(HeaderMatch::Mapped))
            } else {
                body
            };
            Reverse((
                known.len().min(2),
                quality,
                Reverse(row.bytes.start),
                row.cells.len(),
            ))
        };
        let Some((row, separator)) = separators.into_iter().flat_map(rows).min_by_key(rank) else {
            report.error(&(0..0), no_header());
            return None;
        };
        let mut header = Self {
            row,
            separator,
            sheet_start,
            columns: Vec::new(),
        };
        header.assign_columns(custom, report);
        if !header
            .columns
            .iter()
            .any(|(heading, _)| is_item_or_table(heading.column))
        {
            report.error(&header.row.bytes, no_header());
        }
        (report.error_count == 0).then_some(header)
    }

    fn assign_columns(&mut self, custom: &SheetColumns, report: &mut SheetReport<'_>) {
        let mut known: Vec<_> = headings(&self.row, custom).collect();
        known.sort_by_key(|(heading, _)| Reverse(heading.quality));
        for (heading, cell) in known {
            let existing = self
                .columns
                .iter()
                .find(|(taken, _)| taken.column == heading.column);
            let Some((quality, first)) =
                existing.and_then(|(taken, index)| Some((taken.quality, self.row.at(*index)?)))
            else {
                self.columns.push((heading, cell.index));
                continue;
            };
            let both = format!(
                "`{}` and `{}` are both the column `{}`",
                first.text, cell.text, heading.column
            );
            let help = "start a header with `#` to ignore its column";
            if quality == heading.quality && heading.column != SheetColumn::Note {
                report.error(&cell.bytes, Problem::new(both).help(help));
            } else if quality != HeaderMatch::Mapped && heading.column != SheetColumn::Note {
                report.warn(
                    &cell.bytes,
                    Problem::new(format!("{both}, and only `{}` is read", first.text)).help(help),
                );
            }
        }
        for cell in self
            .row
            .cells
            .iter()
            .filter(|cell| custom.meaning(&cell.text) == HeaderMeaning::Unknown)
        {
            let message = format!("unknown column `{}`, which is not read", cell.text);
            let help = format!(
                "to ignore it, start the header with `#`; {}",
                list_of_columns()
            );
            let problem = Problem::new(message).help(help);
            report.warn(
                &cell.bytes,
                problem.suggest(SheetColumn::suggest(&cell.text)),
            );
        }
        for (mapped, _) in &custom.0 {
            if !self
                .row
                .cells
                .iter()
                .any(|cell| is_same_header(mapped, &cell.text))
            {
                let headers = self.row.cells.iter().map(|cell| &cell.text);
                let problem = Problem::new(format!("the sheet has no header `{mapped}`"));
                report.error(
                    &self.row.bytes,
                    problem.suggest(did_you_mean(mapped, headers)),
                );
            }
        }
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = (ColumnHeading, usize)> {
        self.columns.iter().copied()
    }

    pub(super) fn heading(&self, column: SheetColumn) -> Option<(ColumnHeading, usize)> {
        self.columns().find(|(heading, _)| heading.column == column)
    }

    /// Returns the cell of `row` in `column`. A dash counts as empty, except in a column of numbers,
    /// where it may mean 0.
    pub(super) fn cell<'r, 't>(
        &self,
        row: &'r SheetRow<'t>,
        column: SheetColumn,
    ) -> Option<&'r SheetCell<'t>> {
        let cell = row.at(self.heading(column)?.1)?;
        let is_dash = matches!(cell.text.as_ref(), "-" | "–" | "—");
        (column.holds_numbers() || !is_dash).then_some(cell)
    }
}

fn is_item_or_table(column: SheetColumn) -> bool {
    matches!(column, SheetColumn::Item | SheetColumn::Table)
}

fn headings<'r, 'a>(
    row: &'r SheetRow<'a>,
    custom: &SheetColumns,
) -> impl Iterator<Item = (ColumnHeading, &'r SheetCell<'a>)> {
    const MAX_LENGTH: usize = 200;
    row.cells
        .iter()
        .filter(|cell| cell.text.len() <= MAX_LENGTH)
        .filter_map(|cell| match custom.meaning(&cell.text) {
            HeaderMeaning::Known(heading) => Some((heading, cell)),
            HeaderMeaning::Ignored | HeaderMeaning::Unknown => None,
        })
}

/// The separators to try, most likely first, and the byte at which the rows start.
fn separators(text: &str, syntax: Syntax) -> (Vec<char>, usize) {
    let line = text.split_inclusive('\n').next().unwrap_or_default();
    let declared = line
        .trim_start_matches([' ', '"'])
        .split_at_checked(4)
        .and_then(|(start, rest)| {
            rest.chars()
                .next()
                .filter(|c| start.eq_ignore_ascii_case("sep=") && !matches!(c, '\n' | '"'))
        });
    match declared {
        Some(separator) => (vec![separator], line.len()),
        None if syntax == Syntax::Tsv => (vec!['\t', ',', ';'], 0),
        None => (vec![',', ';', '\t'], 0),
    }
}

fn no_header() -> Problem {
    Problem::new("the sheet has no `item` or `table` column")
        .help("put a row of headers above the drops, such as `item,weight,amount`, with commas, semicolons or tabs")
}
