//! Finds a sheet's separator and its row of headers.

use super::{
    Report, SheetColumn, SheetColumns,
    cells::{Cell, Row, Rows},
    columns::{Fit, Heading, Meaning, is_same_header, list_of_columns},
};
use crate::{
    diagnostic::{Problem, Source},
    format::Syntax,
};

/// Title rows that may stand above the headers. Comments and empty rows do not count.
const MAX_TITLES: usize = 100;
/// As in Excel.
const MAX_COLUMNS: usize = 16_384;

pub(super) struct Header<'a> {
    pub(super) row: Row<'a>,
    pub(super) separator: char,
    /// The byte after the `sep=` line, if there is one.
    pub(super) sheet_start: usize,
    /// What is read, each with the index of its cells.
    columns: Vec<(Heading, usize)>,
}

impl<'a> Header<'a> {
    pub(super) fn find(source: &'a Source, report: &mut Report<'_>) -> Option<Self> {
        let (separators, sheet_start) = separators(source);
        let rows = |separator| {
            let rows = Rows {
                text: &source.text,
                at: sheet_start,
                separator,
            }
            .map_while(Result::ok);
            let is_candidate = |row: &Row<'_>| {
                row.comment().is_none_or(str::is_empty) && row.cells.len() <= MAX_COLUMNS
            };
            rows.filter(is_candidate)
                .take(MAX_TITLES + 1)
                .map(move |row| (row, separator))
        };
        // A title such as `Loot` passes for a header too, so the first row with two columns is preferred.
        let rank = |(row, _): &(Row<'_>, char)| {
            let known: Vec<_> = headings(row, &source.columns)
                .map(|(heading, _)| heading)
                .collect();
            let body = known
                .iter()
                .filter(|heading| is_body(heading.column))
                .map(|heading| heading.fit)
                .max();
            let fit = if known.len() > 1 {
                body.and(Some(Fit::Mapped))
            } else {
                body
            };
            std::cmp::Reverse((
                known.len().min(2),
                fit,
                std::cmp::Reverse(row.bytes.start),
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
        header.assign(&source.columns, report);
        if !header
            .columns
            .iter()
            .any(|(heading, _)| is_body(heading.column))
        {
            report.error(&header.row.bytes, no_header());
        }
        (report.errors == 0).then_some(header)
    }

    fn assign(&mut self, extra: &SheetColumns, report: &mut Report<'_>) {
        let mut known: Vec<_> = headings(&self.row, extra).collect();
        known.sort_by_key(|(heading, _)| std::cmp::Reverse(heading.fit));
        for (heading, cell) in known {
            let rival = self
                .columns
                .iter()
                .find(|(taken, _)| taken.column == heading.column);
            let Some((fit, first)) =
                rival.and_then(|(taken, index)| Some((taken.fit, self.row.at(*index)?)))
            else {
                self.columns.push((heading, cell.index));
                continue;
            };
            let both = format!(
                "`{}` and `{}` are both the column `{}`",
                first.text, cell.text, heading.column
            );
            let help = "start a header with `#` to leave its column unread";
            if fit == heading.fit && heading.column != SheetColumn::Note {
                report.error(&cell.bytes, Problem::new(both).help(help));
            } else if fit != Fit::Mapped && heading.column != SheetColumn::Note {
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
            .filter(|cell| extra.meaning(&cell.text) == Meaning::Unknown)
        {
            let problem =
                Problem::new(format!("unknown column `{}`, which is not read", cell.text)).help(
                    format!(
                        "start the header with `#` if that is meant; {}",
                        list_of_columns()
                    ),
                );
            report.warn(
                &cell.bytes,
                problem.suggest(SheetColumn::suggest(&cell.text)),
            );
        }
        for (mapped, _) in &extra.0 {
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
                    problem.suggest(crate::format::did_you_mean(mapped, headers)),
                );
            }
        }
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = (Heading, usize)> {
        self.columns.iter().copied()
    }

    pub(super) fn heading(&self, column: SheetColumn) -> Option<(Heading, usize)> {
        self.columns().find(|(heading, _)| heading.column == column)
    }

    /// What `row` has in `column`. A dash stands for nothing, except among numbers, where it may be a 0.
    pub(super) fn cell<'r, 't>(
        &self,
        row: &'r Row<'t>,
        column: SheetColumn,
    ) -> Option<&'r Cell<'t>> {
        let cell = row.at(self.heading(column)?.1)?;
        (column.holds_numbers() || !matches!(cell.text.as_ref(), "-" | "–" | "—")).then_some(cell)
    }
}

fn is_body(column: SheetColumn) -> bool {
    matches!(column, SheetColumn::Item | SheetColumn::Table)
}

fn headings<'r, 'a>(
    row: &'r Row<'a>,
    extra: &SheetColumns,
) -> impl Iterator<Item = (Heading, &'r Cell<'a>)> {
    const LONGEST: usize = 200;
    row.cells
        .iter()
        .filter(|cell| cell.text.len() <= LONGEST)
        .filter_map(|cell| match extra.meaning(&cell.text) {
            Meaning::Known(heading) => Some((heading, cell)),
            Meaning::Ignored | Meaning::Unknown => None,
        })
}

/// The separators to try, likeliest first, and the byte at which the rows start.
fn separators(source: &Source) -> (Vec<char>, usize) {
    let line = source.text.split_inclusive('\n').next().unwrap_or_default();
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
        None if source.syntax == Some(Syntax::Tsv) => (vec!['\t', ',', ';'], 0),
        None => (vec![',', ';', '\t'], 0),
    }
}

fn no_header() -> Problem {
    Problem::new("the sheet has no `item` or `table` column")
        .help("put a row of headers above the drops, such as `item,weight,amount`, with commas, semicolons or tabs")
}
