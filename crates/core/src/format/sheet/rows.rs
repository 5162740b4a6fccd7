//! Finds the rows that hold rules, and accounts for the others.

use super::{
    cells::{CellKind, SheetCell, SheetRow, SheetTab},
    checks,
    columns::{ColumnHeading, SheetColumn},
    directive::Directive,
    header::{RuleRow, SheetHeader, is_candidate},
    report::SheetReport,
    totals,
    values::{number, starts_with_digit},
};
use crate::{diagnostic::Problem, support::collections::HashSet};

/// Checks the headers and the titles above them, and returns the other rows.
pub(super) fn below_headers<'a>(
    header: &SheetHeader<'a>,
    tab: &'a SheetTab<'a>,
    report: &mut SheetReport<'_>,
) -> &'a [SheetRow<'a>] {
    // A header that starts with `#` is ignored, so a broken one would hide its column.
    for cell in &header.row.cells {
        if cell.kind == CellKind::Error || checks::is_error_value(&cell.text) {
            report.warn(&cell.bytes, checks::error_value(&cell.text));
        }
    }
    let end = (tab.rows).partition_point(|row| row.number <= header.row.number);
    check_titles(header, &tab.rows[..end - 1], report);
    &tab.rows[end..]
}

/// A drop such as `boss,loot` can look more like the headers than the real ones do.
fn check_titles<'a>(
    header: &SheetHeader<'a>,
    above: &'a [SheetRow<'a>],
    report: &mut SheetReport<'_>,
) {
    let has_numbers = |row: &&SheetRow<'_>| {
        row.cells.len() > 1 && row.cells.iter().any(|cell| number(&cell.text).is_some())
    };
    let titles = || above.iter().filter(|row| is_candidate(row));
    let is_table = titles().filter(has_numbers).count() > 1;
    let is_without_odds = !(header.columns(0).iter()).any(|read| read.heading.column.is_odds());
    // The columns in which a title is a header of odds.
    let mut odds = HashSet::default();
    for row in titles() {
        let cell = |column| header.cell(RuleRow { row, slot: 0 }, column);
        let has_number = |column| cell(column).is_some_and(|cell| starts_with_digit(&cell.text));
        let is_like_rule = row.width == header.row.width
            && cell(SheetColumn::Item).is_some_and(|item| !item.text.ends_with(':'))
            && (has_number(SheetColumn::Weight) || has_number(SheetColumn::Chance));
        let is_odds =
            |cell: &SheetCell<'_>| odds.contains(&cell.index) && starts_with_digit(&cell.text);
        let problem = Problem::new("this row is above the headers, so it is not read").help(format!(
            "move it below row {}, or start it with `#`; if the headers are above it, name them \
             in a row such as `# columns: Prize=item`",
            header.row.number
        ));
        let has_odds = row.cells.iter().any(is_odds);
        if has_odds && is_without_odds {
            return report.error(&row.bytes, problem);
        } else if has_odds || is_like_rule || (is_table && has_numbers(&row)) {
            report.warn(&row.bytes, problem);
        }
        let names_odds = |cell: &&SheetCell<'_>| {
            ColumnHeading::of(&cell.text).is_some_and(|own| own.column.is_odds())
        };
        odds.extend(
            row.cells
                .iter()
                .filter(|_| row.cells.len() > 1)
                .filter(names_odds)
                .map(|cell| cell.index),
        );
    }
}

/// Leaves out comments, notes, lines of dashes, more headers and totals. `end` is the length of the
/// file's text.
pub(super) fn with_rules<'a>(
    header: &SheetHeader<'a>,
    below: &'a [SheetRow<'a>],
    end: usize,
    report: &mut SheetReport<'_>,
) -> Vec<&'a SheetRow<'a>> {
    let mut rows = Vec::new();
    let mut has_short_rows = false;
    for (index, row) in below.iter().enumerate() {
        let is_label = checks::is_row_of_types(row) || is_translation(header, row);
        if checks::repeats_headers(row, header.row) {
            if !rows.is_empty() {
                check_heading(header, &below[index - 1], report);
            }
            continue;
        }
        if (is_label && rows.is_empty())
            || Directive::parse(row).is_some()
            || is_comment(header, row)
            || !is_rule(header, row, report)
        {
            continue;
        }
        let errors_before = report.error_count;
        if is_label {
            let problem =
                Problem::new("this row has headers or types, and rows above it are read as drops");
            report.error(&row.bytes, problem.help(checks::SECOND_HEADER_HELP));
        }
        let is_short = row.width < header.row.width;
        if is_short && !has_short_rows && row.bytes.end == end {
            let problem =
                Problem::new("the file ends in the middle of this row, as if it were cut off");
            let help = "if the row is complete, end it with a line break";
            report.error(&row.bytes, problem.help(help));
        }
        has_short_rows |= is_short;
        check_alignment(header, row, report);
        // Cells under the wrong headers would only cause misleading errors.
        if report.error_count == errors_before {
            rows.push(row);
        }
    }
    rows
}

/// Returns `true` for a second row of headers, such as the same ones in another language.
fn is_translation(header: &SheetHeader<'_>, row: &SheetRow<'_>) -> bool {
    let names_its_column = |cell: &&SheetCell<'_>| {
        let column = header.column_at(cell.index);
        column.is_some() && ColumnHeading::of(&cell.text).map(|heading| heading.column) == column
    };
    !row.cells.iter().any(|cell| starts_with_digit(&cell.text))
        && row.cells.iter().filter(names_its_column).count() > 1
}

/// `row` is just above a repeat of the headers. If it is a heading, it starts another table.
fn check_heading(header: &SheetHeader<'_>, row: &SheetRow<'_>, report: &mut SheetReport<'_>) {
    let [heading] = &row.cells[..] else { return };
    let column = header.column_at(heading.index);
    let has_source = header.column(0, SheetColumn::Source).is_some();
    let is_explained = matches!(column, Some(SheetColumn::Source | SheetColumn::Note))
        || (has_source && (column.is_none() || row.comment().is_some()))
        || checks::is_line(row)
        || header.row.cells.len() == 1;
    if is_explained {
        return;
    }
    let problem = Problem::new(format!(
        "the headers repeat below `{}`, but the rows above and below it would form one table",
        heading.text
    ))
    .help(
        "give each table a tab, or its name in a `source` column, or a mapping file with its \
         `header_row` and `last_row`; for one table, remove the second headers",
    );
    if row.comment().is_some() {
        report.warn(&heading.bytes, problem);
    } else {
        report.error(&heading.bytes, problem);
    }
}

/// `#gems` under `table` is a reference, `#N/A` is a spreadsheet's error, so neither is a comment.
pub(super) fn is_comment(header: &SheetHeader<'_>, row: &SheetRow<'_>) -> bool {
    let Some(comment) = row.comment() else {
        return false;
    };
    let is_name = row.cells[0].text.starts_with('#')
        && comment.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_reference = is_name && header.column_at(0) == Some(SheetColumn::Table);
    // Alone in a row of a wider sheet, text such as `#TODO!` is a comment.
    let is_error = if row.cells.len() == 1 && header.row.cells.len() > 1 {
        checks::is_known_error_value(&row.cells[0].text)
    } else {
        checks::is_error_value(&row.cells[0].text)
    };
    !is_reference && !is_error
}

/// Returns `false` for a row with only a note, a line of dashes, a heading, or totals.
fn is_rule<'a>(
    header: &SheetHeader<'a>,
    row: &'a SheetRow<'a>,
    report: &mut SheetReport<'_>,
) -> bool {
    let adds_something = |cell: &&SheetCell<'_>| match header.column_at(cell.index) {
        Some(column) => column != SheetColumn::Note && !cell.is_merged,
        None => cell.index >= header.row.width,
    };
    let mut filled = row.cells.iter().filter(adds_something);
    let Some(first) = filled.next().filter(|_| !checks::is_line(row)) else {
        return false;
    };
    let is_body = header
        .column_at(first.index)
        .is_some_and(SheetColumn::is_body);
    if first.is_wide && is_body && filled.next().is_none() {
        let problem = Problem::new(format!(
            "`{}` is merged across its row, so it looks like a heading",
            first.text
        ));
        let help = "if it only explains the rows below it, start it with `#`; if it names their \
                    table, put it in a `source` column; if it is an item, unmerge it";
        report.error(&first.bytes, problem.help(help));
        return false;
    }
    let item = header.cell(RuleRow { row, slot: 0 }, SheetColumn::Item);
    let label = item.unwrap_or(&row.cells[0]);
    let is_total = totals::is_label(&label.text);
    if is_total {
        report.warn(&label.bytes, totals::skipped(&label.text));
    }
    !is_total
}

/// Rejects a row whose cells are not under the right headers.
fn check_alignment(header: &SheetHeader<'_>, row: &SheetRow<'_>, report: &mut SheetReport<'_>) {
    let help = || {
        let separator = header.separator.unwrap_or_default();
        format!("a value with `{separator}` in it needs double quotes around it")
    };
    let is_split = |pair: &&[SheetCell<'_>]| {
        let [left, right] = pair else { return false };
        let is_three_digits =
            right.text.len() == 3 && right.text.bytes().all(|byte| byte.is_ascii_digit());
        let is_misplaced = row.width > header.row.width
            || right.text.starts_with('0')
            || header.column_at(right.index) == Some(SheetColumn::Note);
        header.separator == Some(',')
            && left.bytes.end + 1 == right.bytes.start
            && is_three_digits
            && is_misplaced
            && (header.column_at(left.index)).is_some_and(SheetColumn::holds_numbers)
    };
    if let Some([left, right]) = row.cells.windows(2).find(is_split) {
        let message = format!(
            "`{},{}` looks like one value that its comma has split in two",
            left.text, right.text
        );
        let bytes = left.bytes.start..right.bytes.end;
        report.error(&bytes, Problem::new(message).help(help()));
    } else if let Some(cell) = row.cells.iter().find(|cell| cell.index >= header.row.width) {
        let problem = Problem::new(format!("`{}` has no header above it", cell.text));
        report.error(&cell.bytes, problem.help(help()));
    }
}
