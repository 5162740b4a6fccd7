//! Groups the rows of a sheet into tables and choices, and skips rows that are not rules.

use super::{
    cells::{SheetCell, SheetRow, SheetRows, UnclosedQuote},
    checks,
    columns::{SheetColumn, SheetColumns},
    header::SheetHeader,
    report::SheetReport,
};
use crate::{
    Limit,
    collections::{HashMap, IndexMap},
    diagnostic::{
        Problem, Source,
        characters::{loose_name, normalize_name, trim},
    },
    format::syntax::Syntax,
};

pub(super) struct SheetLayout<'a> {
    pub(super) header: SheetHeader<'a>,
    pub(super) includes: Vec<SheetCell<'a>>,
    /// By `in_table`, in the order that they start.
    pub(super) tables: IndexMap<Option<String>, Vec<RowGroup<'a>>>,
    /// The index of each choice in its table.
    choices: HashMap<ChoiceKey, usize>,
}

/// The rows of one rule of a table.
pub(super) enum RowGroup<'a> {
    Alone(SheetRow<'a>),
    Pick(Vec<SheetRow<'a>>),
    RoundTable(Vec<SheetRow<'a>>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ChoiceKey {
    table: usize,
    group: Option<String>,
    is_weighted: bool,
}

impl<'a> RowGroup<'a> {
    pub(super) fn rows(&self) -> &[SheetRow<'a>] {
        match self {
            Self::Alone(row) => std::slice::from_ref(row),
            Self::Pick(rows) | Self::RoundTable(rows) => rows,
        }
    }
}

impl<'a> SheetLayout<'a> {
    pub(super) fn read(
        source: &'a Source,
        syntax: Syntax,
        columns: &SheetColumns,
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let header = SheetHeader::find(&source.text, syntax, columns, report)?;
        let rows = SheetRows {
            text: &source.text,
            at: header.sheet_start,
            separator: header.separator,
        };
        let mut layout = Self {
            header,
            includes: Vec::new(),
            tables: IndexMap::default(),
            choices: HashMap::default(),
        };
        let mut has_short_rows = false;
        for row in rows {
            let row = match row {
                Ok(row) => row,
                Err(UnclosedQuote(at)) => {
                    report.error(&(at..at + 1), unclosed_quote());
                    return None;
                }
            };
            if row.bytes.start == layout.header.row.bytes.start {
                // A header that starts with `#` is ignored, so a broken one would hide its column.
                for cell in row
                    .cells
                    .iter()
                    .filter(|cell| checks::is_error_value(&cell.text))
                {
                    report.warn(&cell.bytes, checks::error_value(&cell.text));
                }
            }
            if row.bytes.start <= layout.header.row.bytes.start {
                layout.read_title(&row, report);
            } else if layout.is_comment(&row) {
                layout.read_comment(&row);
            } else if layout.is_rule(&row, report) {
                let is_short = row.width < layout.header.row.width;
                if is_short && !has_short_rows && row.bytes.end == source.text.len() {
                    let problem = Problem::new(
                        "the file ends in the middle of this row, as if it were cut off",
                    );
                    report.error(
                        &row.bytes,
                        problem.help("if the row is complete, end it with a line break"),
                    );
                }
                has_short_rows |= is_short;
                let errors_before = report.error_count;
                checks::check_alignment(&layout.header, &row, report);
                // Cells under the wrong headers would only cause misleading errors.
                if report.error_count == errors_before {
                    layout.add_row(row, report)?;
                }
            }
        }
        if layout.tables.is_empty() && report.error_count == 0 {
            let problem = Problem::new("the sheet has no rows below its headers");
            report.error(
                &layout.header.row.bytes,
                problem.help("for a table that drops nothing, add the item `nothing`"),
            );
        }
        layout.warn_about_merged_groups(report);
        Some(layout)
    }

    /// A merged cell is saved only in its first row. That row is then alone in its group, and
    /// always drops.
    fn warn_about_merged_groups(&self, report: &mut SheetReport<'_>) {
        let group_cell = |row| self.header.cell(row, SheetColumn::Group);
        for groups in self.tables.values() {
            let picks = || {
                groups
                    .iter()
                    .filter(|group| matches!(group, RowGroup::Pick(_)))
                    .map(RowGroup::rows)
            };
            if picks().all(|rows| group_cell(&rows[0]).is_some()) {
                continue;
            }
            for cell in picks()
                .filter(|rows| rows.len() == 1)
                .filter_map(|rows| group_cell(&rows[0]))
            {
                let problem = Problem::new(format!(
                    "this row is alone in the group `{}`, so it is always chosen",
                    cell.text
                ));
                report.warn(
                    &cell.bytes,
                    problem
                        .help("write the group on each of its rows; a merged cell is not enough"),
                );
            }
        }
    }

    fn read_title(&mut self, row: &SheetRow<'a>, report: &mut SheetReport<'_>) {
        let has_number = |column| {
            self.header
                .cell(row, column)
                .is_some_and(|cell| cell.text.starts_with(|c: char| c.is_ascii_digit()))
        };
        let is_like_rule = row.width == self.header.row.width
            && self
                .header
                .cell(row, SheetColumn::Item)
                .is_some_and(|item| !item.text.ends_with(':'))
            && (has_number(SheetColumn::Weight) || has_number(SheetColumn::Chance));
        if row.comment().is_some() {
            self.read_comment(row);
        } else if is_like_rule {
            let problem = Problem::new("this row is above the headers, so it is not read");
            report.warn(
                &row.bytes,
                problem.help("move it below them, or start it with `#`"),
            );
        }
    }

    /// `#gems` under `table` is a reference, `#N/A` is a spreadsheet's error, so neither is a comment.
    fn is_comment(&self, row: &SheetRow<'_>) -> bool {
        let Some(comment) = row.comment() else {
            return false;
        };
        let starts_with_table = self
            .header
            .heading(SheetColumn::Table)
            .is_some_and(|(_, index)| index == 0);
        let is_name = row.cells[0].text.starts_with('#')
            && comment.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let is_reference = starts_with_table && is_name && include_path(comment).is_none();
        // Alone in a row of a wider sheet, text such as `#TODO!` is a comment.
        let is_error = if row.cells.len() == 1 && self.header.row.cells.len() > 1 {
            checks::is_known_error_value(&row.cells[0].text)
        } else {
            checks::is_error_value(&row.cells[0].text)
        };
        !is_reference && !is_error
    }

    fn read_comment(&mut self, row: &SheetRow<'a>) {
        let Some(path) = row.comment().and_then(include_path) else {
            return;
        };
        let first = SheetCell {
            text: path.to_owned().into(),
            ..row.cells[0].clone()
        };
        let more = row.cells[1..]
            .iter()
            .filter(|cell| cell.text.contains(".loot."))
            .cloned();
        if !path.is_empty() {
            self.includes.push(first);
        }
        self.includes.extend(more);
    }

    /// Returns `false` for a row with only a note, repeated headers, a line of dashes, or totals.
    fn is_rule(&self, row: &SheetRow<'_>, report: &mut SheetReport<'_>) -> bool {
        let header = &self.header;
        let is_unread = |cell: &SheetCell<'_>| {
            let read = header.columns().find(|(_, index)| *index == cell.index);
            read.map_or(cell.index < header.row.width, |(heading, _)| {
                heading.column == SheetColumn::Note
            })
        };
        let repeats = |cell: &SheetCell<'_>| {
            header
                .row
                .at(cell.index)
                .is_some_and(|above| above.text == cell.text)
        };
        if row.cells.iter().all(is_unread)
            || (row.cells.len() == header.row.cells.len() && row.cells.iter().all(repeats))
        {
            return false;
        }
        if row
            .cells
            .iter()
            .all(|cell| cell.text.chars().all(|c| "`-–—=_*".contains(c)))
        {
            return false;
        }
        let label = header.cell(row, SheetColumn::Item).unwrap_or(&row.cells[0]);
        if checks::is_total(&label.text) {
            let problem = Problem::new(format!(
                "`{}` looks like a row of totals, so it is not read",
                label.text
            ));
            report.warn(&label.bytes, problem.help("start the row with `#`"));
            return false;
        }
        true
    }

    /// Adds a row to its table and group. Returns `None` if a list exceeds its limit.
    fn add_row(&mut self, row: SheetRow<'a>, report: &mut SheetReport<'_>) -> Option<()> {
        let name = |column| {
            self.header
                .cell(&row, column)
                .map(|cell| normalize_name(&cell.text).into_owned())
        };
        let table = name(SheetColumn::InTable).map(|name| name.trim_start_matches('#').to_owned());
        let group = name(SheetColumn::Group).map(|name| loose_name(&name).into_owned());
        let bytes = row.bytes.clone();
        let is_weighted = self.header.cell(&row, SheetColumn::Weight).is_some();
        let entry = self.tables.entry(table);
        let key = ChoiceKey {
            table: entry.index(),
            group,
            is_weighted,
        };
        let groups = entry.or_default();
        let mut longest = 0;
        match self.choices.get(&key).map(|index| &mut groups[*index]) {
            Some(RowGroup::Pick(rows) | RowGroup::RoundTable(rows)) => {
                rows.push(row);
                longest = rows.len();
            }
            _ if !is_weighted && key.group.is_none() => groups.push(RowGroup::Alone(row)),
            _ => {
                if let Some(group) = &key.group
                    && self.choices.contains_key(&ChoiceKey {
                        is_weighted: !is_weighted,
                        ..key.clone()
                    })
                {
                    let message = format!(
                        "the group `{group}` has rows with a `weight` and without, which are rolled separately"
                    );
                    report.warn(
                        &bytes,
                        Problem::new(message).help("give every row a weight, or use two groups"),
                    );
                }
                self.choices.insert(key, groups.len());
                groups.push(if is_weighted {
                    RowGroup::Pick(vec![row])
                } else {
                    RowGroup::RoundTable(vec![row])
                });
            }
        }
        if longest.max(groups.len()).max(self.tables.len()) as u64 > Limit::ListLength.max() {
            report.error(&bytes, Problem::exceeds(Limit::ListLength));
            return None;
        }
        Some(())
    }
}

/// The path in a comment that reads `include: path`.
fn include_path(comment: &str) -> Option<&str> {
    let (word, rest) = trim(comment).split_at_checked("include".len())?;
    let rest = trim(rest);
    let is_bare_path = rest.contains(".loot.") && !rest.contains(' ');
    let path = rest
        .strip_prefix([':', '：'])
        .or(is_bare_path.then_some(rest))?;
    word.eq_ignore_ascii_case("include")
        .then(|| trim(path).trim_matches('"'))
}

fn unclosed_quote() -> Problem {
    Problem::new("this quote is never closed, so the cell has no end").help(
        "close it; inside quotes, a quote is written twice. If the file was cut off, save it again",
    )
}
